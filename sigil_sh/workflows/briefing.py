"""What the model is told about the shell: with a question, and when a task is taken up again."""

import os
import time
from collections.abc import Callable, Sequence

from sigil_agent.context.conversation import Conversation
from sigil_agent.context.excerpt import excerpt
from sigil_agent.context.instructions import load_instructions
from sigil_agent.context.prompt import as_data
from sigil_agent.workspace import Workspace
from sigil_ledger.errors import LedgerError
from sigil_ledger.masking import KEYLESS
from sigil_ledger.records import Effect
from sigil_sh.config.places import memory_path, places
from sigil_sh.config.sections.memory import MemorySettings
from sigil_sh.workflows.commands import runs_sigil
from sigil_sh.workflows.session import (
    Handoff,
    Session,
    State,
    Task,
    handoff_of,
    has_failed,
    is_pending,
    last_failure,
)

MAX_COMMANDS_SINCE = 100
_MAX_LINE_BYTES = 1000


def brief_question(
    conversation: Conversation,
    question: str,
    workspace: Workspace,
    state: State,
    piped: str,
    memories: tuple[str, str] = ("", ""),
) -> None:
    """What depends on the question comes last, so that a prefill is a prefix of the request."""
    standing_memories, relevant_memories = memories
    if (handoff := handoff_of(state)) and not is_pending(handoff):
        conversation.revise_result(handoff["effect"]["tool_call_id"], _fate_of(handoff))
    unseen = [each for each in state["commands"] if not _was_told(conversation, each)]
    shell = [f"directory: {workspace.cwd}", *_describe_all(unseen, workspace)]
    if failure := last_failure(state):
        shell.append(f"The last command failed: {_line(failure)}")
    unread = [each for each in instructions_for(workspace) if not conversation.mentions(each)]
    parts = [
        *unread,
        standing_memories,
        as_data("shell", "\n".join(shell)),
        piped and as_data("stdin", piped),
        relevant_memories,
        question,
    ]
    conversation.add_question("\n\n".join(filter(None, parts)))


def brief_resumption(
    conversation: Conversation, task: Task, session: Session, workspace: Workspace, piped: str
) -> None:
    handoff = task["handoff"]
    parts = [
        _fate_of(handoff) if handoff else "",
        _commands_since(task, session, workspace),
        piped and as_data("stdin", piped),
    ]
    news = "\n\n".join(filter(None, parts))
    if not (handoff and conversation.revise_result(handoff["effect"]["tool_call_id"], news)):
        objective = task.get("wording", task["objective"])
        conversation.add_question(f"{news}\n\nContinue with: {objective}".lstrip())


def instructions_for(workspace: Workspace) -> list[str]:
    return load_instructions(workspace.cwd, workspace.budget.result_bytes, workspace.mask)


def memories_for(
    conversation: Conversation,
    question: str,
    workspace: Workspace,
    settings: MemorySettings,
    warn: Callable[[str], None],
) -> tuple[str, str]:
    state_dir = places(workspace.env, workspace.cwd).state_dir
    if settings.enabled and os.path.exists(memory_path(state_dir)):
        from sigil_sh.memory.prompt import recalled

        try:
            return recalled(conversation, question, workspace, settings.prompt_bytes)
        except LedgerError as error:
            warn(f"sigil: warning: going on without memory: {error}")
    return "", ""


def _was_told(conversation: Conversation, command: Effect) -> bool:
    return conversation.mentions(_describe(command)) or conversation.mentions(_abridge(command))


def _fate_of(handoff: Handoff) -> str:
    effect = handoff["effect"]
    if effect["kind"] == "handoff":
        if handoff["run"]:
            return f"The user ran it.\n{as_data('shell', _describe(handoff['run']))}"
        return f"The user did not run this to its end: {handoff['line']}"
    if effect.get("resolved_outcome") == "executed":
        return f"The user applied the change to {effect['path']}."
    reason = effect.get("error", "The user declined it.")
    return f"The change to {effect['path']} was not applied. {reason}"


def _commands_since(task: Task, session: Session, workspace: Workspace) -> str:
    staged_run = task["handoff"] and task["handoff"]["run"]
    since = session.ledger.commands(session.id, since=task["paused"], limit=MAX_COMMANDS_SINCE + 1)
    lines = _describe_all(
        [
            each
            for each in since[-MAX_COMMANDS_SINCE:]
            if not (staged_run and staged_run["effect_id"] == each["effect_id"])
            and not runs_sigil(each["command"])
        ],
        workspace,
    )
    if len(since) > MAX_COMMANDS_SINCE:
        lines.insert(0, "[earlier commands left out]")
    return "Since then the user ran:\n" + as_data("shell", "\n".join(lines)) if lines else ""


def _describe_all(commands: Sequence[Effect], workspace: Workspace) -> list[str]:
    """The newest commands keep their output, for as long as the budget lasts."""
    room = workspace.budget.result_bytes
    described = []
    for command in reversed(commands):
        has_room = room > 0 or not command.get("output")
        described.append(_describe(command) if has_room else _abridge(command))
        room -= len(command.get("output", ""))
    return described[::-1]


def _describe(command: Effect) -> str:
    if "output" in command:
        output = command["output"].rstrip("\n") or "[no output]"
    else:
        output = "[output not captured]" if has_failed(command) else ""
    return f"{_heading(command)}\n{output}".rstrip("\n")


def _abridge(command: Effect) -> str:
    return f"{_heading(command)}\n[output left out]"


def _heading(command: Effect) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(command["time"]))
    return f"$ {_line(command)}\n[exit {command['exit_status']} at {clock} in {command['cwd']}]"


def _line(command: Effect) -> str:
    return excerpt(command["command"], _MAX_LINE_BYTES, KEYLESS.mask)
