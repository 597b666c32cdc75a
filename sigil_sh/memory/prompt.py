"""The memories that go with a question."""

import re
from collections.abc import Iterable, Iterator

from sigil_agent.context.conversation import Conversation
from sigil_agent.context.prompt import as_data, escaped
from sigil_agent.workspace import Workspace
from sigil_sh.memory.entry import Memory
from sigil_sh.memory.store import Memories, MemoryStore

_MOST_PREFERENCES = 100
_MOST_MATCHES = 8
_PATIENCE_SECONDS = 0.25
_TOLD = re.compile(r"^\[(?:user preference|project fact), id (\d{1,12})\] ", re.MULTILINE)


def recalled(
    conversation: Conversation, question: str, workspace: Workspace, budget_bytes: int
) -> tuple[str, str]:
    """What holds whatever is asked, and what bears on the question. Raises LedgerError."""

    def lines(memories: Iterable[Memory]) -> list[str]:
        return [workspace.mask(line_for(each)) for each in memories]

    def block(lines: list[str]) -> str:
        unseen = [each for each in lines if not conversation.mentions(each)]
        return as_data("memory", "\n".join(unseen)) if unseen else ""

    room = min(budget_bytes, workspace.budget.result_bytes)
    with MemoryStore(workspace.env, workspace.cwd).reading(_PATIENCE_SECONDS) as memories:
        standing, left = _fitting(lines(memories.preferences(_MOST_PREFERENCES)), room // 2)
        found = lines(memories.search(question, _MOST_MATCHES + len(standing)))
        withdrawn = list(_withdrawals(conversation, memories))
    others = [each for each in found if each not in standing][:_MOST_MATCHES]
    relevant, _ = _fitting(others, room - room // 2 + left)
    return block([*standing[::-1], *withdrawn]), block(relevant)


def line_for(memory: Memory) -> str:
    kind = "project fact" if memory.project else "user preference"
    return f"[{kind}, id {memory.id}] {escaped(memory.text)}"


def _fitting(lines: list[str], room: int) -> tuple[list[str], int]:
    """Also the bytes that are left."""
    kept = []
    for line in lines:
        if (size := len(line.encode()) + 1) <= room:
            kept.append(line)
            room -= size
    return kept, room


def _withdrawals(conversation: Conversation, memories: Memories) -> Iterator[str]:
    """The conversation still holds what was forgotten since, and the model would go by it."""
    texts = (each["content"] for each in conversation.messages if ", id " in each["content"])
    for memory_id in sorted({int(found) for text in texts for found in _TOLD.findall(text)}):
        if not memories.with_id(memory_id):
            yield f"Memory {memory_id} was forgotten and no longer holds."
