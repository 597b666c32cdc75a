"""Which tools a turn is offered, and whether their effects run, are staged, or wait for a yes."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from sigil_agent.actions import Action, Command, FileChange
from sigil_agent.tools.base import Tool
from sigil_agent.tools.bash import Bash
from sigil_agent.tools.change import Edit, Write
from sigil_agent.tools.grep import Grep
from sigil_agent.tools.job import JobTool
from sigil_agent.tools.ls import Ls
from sigil_agent.tools.query_log import QueryLog
from sigil_agent.tools.read import Read
from sigil_agent.workspace import ToolError

# Python calls these printable, yet they leave no mark.
_BLANK_LOOKING = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_QUOTED_OR_HEREDOC = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|<<(?!<).*""", re.DOTALL)
_SUDO = re.compile(
    r"(?:^|[;&|({`\n]|\b(?:then|do|else|if|env|exec|time|command|xargs) )"
    r" *(?:\w+=\S* +)*(?:/[\w/]*/)?(sudo|doas)\s"
)


class Gate(StrEnum):
    """What becomes of an effect."""

    ABSENT = auto()
    STAGED = auto()
    ASKS = auto()
    RUNS = auto()


@dataclass(frozen=True)
class Policy:
    tools: tuple[type[Tool], ...]
    gate: Gate
    max_steps: int = 40
    has_jobs: bool = True

    @property
    def stages(self) -> bool:
        return self.gate is Gate.STAGED

    def with_jobs(self) -> "Policy":
        """The tool for jobs costs tokens, so it is offered only once there is a job."""
        is_of_use = Bash in self.tools and not self.stages and JobTool not in self.tools
        return replace(self, tools=(*self.tools, JobTool)) if is_of_use and self.has_jobs else self

    def gate_of(self, name: str) -> Gate:
        for tool in self.tools:
            if tool.name == name:
                return self.gate if tool.has_effects else Gate.RUNS
        return Gate.ABSENT

    def tool_named(self, name: str) -> type[Tool]:
        for tool in self.tools:
            if tool.name == name:
                return tool
        offered = ", ".join(tool.name for tool in self.tools)
        raise ToolError(f"There is no tool {name!r} in this turn. The tools are: {offered}.")

    def vet(self, action: Action) -> None:
        """Raises ToolError for an action that must be neither run nor staged."""
        if self.gate is not Gate.RUNS and not isinstance(action, FileChange):
            _require_reviewable(action.line)
        if isinstance(action, Command) and not self.stages:
            _require_unattended(action.line)


def _require_reviewable(line: str) -> None:
    for char in set(line) - {"\n", "\t"}:
        if not char.isprintable() or _BLANK_LOOKING.match(char):
            raise ToolError(
                f"Refused: the command holds U+{ord(char):04X}, which the user could not see. "
                "Write it as an escape, such as $'\\r'."
            )


def _require_unattended(line: str) -> None:
    if found := _SUDO.search(_QUOTED_OR_HEREDOC.sub("''", line)):
        raise ToolError(
            f"Refused: {found[1]} cannot run unattended. Tell the user the command to run."
        )


_READING = (Read, Ls, Grep, QueryLog)
_EVERYTHING = (*_READING, Edit, Write, Bash)

POLICIES = {
    "ask": Policy(_READING, Gate.ABSENT),
    "propose": Policy(_EVERYTHING, Gate.STAGED),
    "do": Policy(_EVERYTHING, Gate.RUNS),
    "chat": Policy(_EVERYTHING, Gate.ASKS),
    "plan": Policy(_READING, Gate.ABSENT),
    "task": Policy(_EVERYTHING, Gate.ASKS),
    "explore": Policy(_READING, Gate.ABSENT),
}
