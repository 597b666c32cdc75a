import os
import re

from sigil_agent.actions import require_regular_file
from sigil_agent.context.excerpt import excerpt
from sigil_agent.tools.base import Result, Tool, counted
from sigil_agent.tools.process import Ending, find_program, run_process
from sigil_agent.tools.read import read_window
from sigil_agent.workspace import ToolError, Workspace

MAX_MATCHES = 100
MAX_SECONDS = 20
_MAX_OUTPUT_BYTES = 200_000
_MAX_LINE_BYTES = 300
_MATCH = re.compile(r"([^\0]+)\0(\d+):(.*)")
_KEY_MATERIAL = re.compile(r"\s*[A-Za-z0-9+/=]{20,}\s*")
_SEARCHERS = {
    "rg": "--no-config --no-heading --color=never",
    "grep": "-rIE -D skip --exclude-dir=.git --exclude-dir=.venv --exclude-dir=node_modules",
}


class Grep(Tool):
    """Search files for a regular expression."""

    name = "grep"
    pattern: str
    path: str = "."

    @property
    def subject(self) -> str:
        return self.pattern if self.path in ("", ".") else f"{self.pattern} in {self.path}"

    def call(self, workspace: Workspace) -> Result:
        output = bytearray()

        def collect(chunk: bytes) -> bool:
            output.extend(chunk)
            return len(output) > _MAX_OUTPUT_BYTES or output.count(b"\n") > MAX_MATCHES

        end = run_process(self._argv(workspace), workspace, MAX_SECONDS, collect)
        workspace.interrupt.check()
        text = output.decode(errors="replace")
        if end.ending is not Ending.EXITED and "\n" in text:
            text = text.rpartition("\n")[0]  # Half a secret would get past the mask.
        matches = [found for line in text.split("\n") if (found := _MATCH.match(line))]
        if end.status == 2 and not matches:
            raise ToolError(excerpt(text.strip(), _MAX_LINE_BYTES, workspace.mask))
        here = workspace.resolve(".") + os.sep
        lines = [_shown(found, here, workspace) for found in matches[:MAX_MATCHES]]
        summary = counted(len(lines), "match", "matches")
        if end.ending is Ending.TIMED_OUT:
            lines.append(f"[the search was stopped after {MAX_SECONDS} s; narrow the path]")
        elif end.ending is Ending.ENOUGH_OUTPUT:
            lines.append("[more matches left out; narrow the pattern or the path]")
        listing = excerpt("\n".join(lines), workspace.budget.result_bytes, workspace.mask)
        return Result(listing or "No matches.", summary)

    def _argv(self, workspace: Workspace) -> list[str]:
        path = workspace.resolve(self.path)
        if not os.path.isdir(path):
            require_regular_file(path)
        for name, options in _SEARCHERS.items():
            if program := find_program(name, workspace):
                return [program, *options.split(), "-nH", "--null", "-e", self.pattern, "--", path]
        raise ToolError("Neither rg nor grep is on PATH.")


def _shown(found: re.Match[str], here: str, workspace: Workspace) -> str:
    path, number, line = found.groups()
    # One line of a private key is recognisable only by the lines around it.
    if _KEY_MATERIAL.fullmatch(line):
        in_a_key = read_window(path, int(number), 1, workspace).cuts_a_secret(workspace)
        line = "[part of a secret, left out]" if in_a_key else line
    name = path.removeprefix(here)
    shown = excerpt(line.rstrip("\r"), _MAX_LINE_BYTES, workspace.mask)
    return f"{name}:{number}:" + shown.replace("\n", " ")
