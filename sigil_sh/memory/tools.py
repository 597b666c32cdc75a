"""The model's two ways to change memory. The store is imported only when one is called."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from sigil_agent.actions import Operation
from sigil_agent.tools.base import Result, Tool
from sigil_agent.workspace import ToolError, Workspace
from sigil_ledger.errors import LedgerError
from sigil_sh.memory.entry import COPIES_REMAIN, checked_text

_GAP = "a change to memory"


class Remember(Tool):
    """Keep a user preference or project fact for later conversations, if asked to."""

    name = "remember"
    has_effects = leaves_sandbox = True
    text: str
    scope: Literal["project", "user"] = "project"

    @property
    def subject(self) -> str:
        return self.text

    def call(self, workspace: Workspace) -> Operation:
        from sigil_sh.memory.prompt import line_for
        from sigil_sh.memory.store import MemoryStore

        with _refusals():
            text, is_preference = checked_text(self.text, workspace.mask), self.scope == "user"

        def perform() -> Result:
            with _refusals(), MemoryStore(workspace.env, workspace.cwd).writing() as memories:
                memory, _ = memories.add(text, is_preference=is_preference)
            return Result(f"Remembered: {memory.receipt}.\n{line_for(memory)}", memory.receipt)

        options = " --user" * is_preference + " --" * text.startswith("-")
        quoted = text.replace("'", "'\\''")  # shlex leaves =word bare, which zsh expands.
        return Operation(f"sigil memory add{options} '{quoted}'", perform, _GAP)


class Forget(Tool):
    """Delete a memory by its id."""

    name = "forget"
    has_effects = leaves_sandbox = True
    id: int

    @property
    def subject(self) -> str:
        return f"memory {self.id}"

    def call(self, workspace: Workspace) -> Operation:
        from sigil_sh.memory.prompt import line_for
        from sigil_sh.memory.store import MemoryStore

        store = MemoryStore(workspace.env, workspace.cwd)
        with _refusals():
            memory = store.get(self.id)
        if memory.project not in (None, store.project):
            raise ToolError(f"Refused: memory {self.id} belongs to another project.")

        def perform() -> Result:
            with _refusals():
                store.forget([self.id])
            return Result(f"Forgot: {memory.receipt}; {COPIES_REMAIN}.", memory.receipt)

        about = workspace.mask(line_for(memory))
        return Operation(f"sigil memory forget {self.id}", perform, _GAP, about=about)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except LedgerError as error:
        raise ToolError(f"Refused: {error}.") from error
