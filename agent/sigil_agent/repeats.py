"""Stopping a model that makes the same call again when nothing can have changed."""

from sigil_agent.tools.base import Tool
from sigil_agent.tools.job import JobTool
from sigil_agent.workspace import ToolError

_MOST_REFUSALS = 3


class GoingInCircles(Exception):
    """The model has not heeded the refusals."""


class Repeats:
    def __init__(self) -> None:
        self._made: list[Tool] = []
        self._refusals = 0

    def admit(self, call: Tool) -> None:
        if call in self._made:
            self._refusals += 1
            raise ToolError("Not run: it repeats an earlier call. Use that result, or answer now.")
        self._refusals = 0
        # Time passes while a job is watched, so anything may have changed.
        self._made = [] if isinstance(call, JobTool) else [*self._made, call]

    def forget(self, *, but_the_last: bool = False) -> None:
        self._made = self._made[-1:] if but_the_last else []

    @property
    def is_circling(self) -> bool:
        return self._refusals >= _MOST_REFUSALS

    def require_progress(self) -> None:
        if self.is_circling:
            raise GoingInCircles("the model kept repeating one call")
