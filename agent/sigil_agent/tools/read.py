from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from pydantic import Field

from sigil_agent.actions import require_regular_file
from sigil_agent.context.excerpt import excerpt
from sigil_agent.tools.base import Result, Tool, counted
from sigil_agent.workspace import ToolError, Workspace

MAX_SCAN_BYTES = 32_000_000
_NEARBY_LINES = 120  # More than a private key takes.
_NEARBY_BYTES = 10_000
_BLOCK_BYTES = 1 << 16


class Read(Tool):
    """Read a text file."""

    name = "read"
    path: str
    offset: int = Field(1, ge=0, description="first line")
    limit: int = Field(2000, ge=1, description="number of lines")

    @property
    def subject(self) -> str:
        return self.path

    def call(self, workspace: Workspace) -> Result:
        path = workspace.resolve(self.path)
        size = require_regular_file(path)
        first = max(self.offset, 1)
        window = read_window(path, first, self.limit, workspace)
        if not window.lines:
            if first > 1:
                raise ToolError(f"{self.path} has no line {first}.")
            return Result("[empty file]", "empty")
        text = window.masked(workspace)
        if window.after:
            last = first + len(window.lines) - 1
            text += f"\n[lines {first}-{last} of a {size:,}-byte file; next offset: {last + 1}]"
        elif size > MAX_SCAN_BYTES:
            text += f"\n[only the first {MAX_SCAN_BYTES:,} of {size:,} bytes can be read]"
        return Result(text, counted(len(window.lines), "line"))


@dataclass(frozen=True)
class Window:
    before: str
    lines: list[str]
    after: str

    def cuts_a_secret(self, workspace: Workspace) -> bool:
        parts = (self.before, "".join(self.lines), self.after)
        if not (self.before or self.after):
            return False
        return workspace.mask("".join(parts)) != "".join(map(workspace.mask, parts))

    def masked(self, workspace: Workspace) -> str:
        text = "".join(self.lines)
        if self.cuts_a_secret(workspace):
            text = f"[with nearby lines]\n{self.before}{text}{self.after}"
        return excerpt(text, workspace.budget.result_bytes, workspace.mask)


def read_window(path: str, first: int, limit: int, workspace: Workspace) -> Window:
    """As many of the wanted lines as fit a result, and the text on either side of them."""
    with open(path, "rb") as file:
        if b"\0" in file.read(8000):
            raise ToolError(f"{path} is a binary file; its content is left out.")
        file.seek(0)
        skipped = _skip_lines(file, first - 1 - _NEARBY_LINES, workspace)
        source = _lines(file, workspace)
        before = deque(islice(source, min(first - 1 - skipped, MAX_SCAN_BYTES)), _NEARBY_LINES)
        lines: list[bytes] = []
        after: list[bytes] = []
        size = 0
        for line in source:
            size += len(line)
            if lines and (len(lines) == limit or size > workspace.budget.result_bytes):
                after = [line, *islice(source, _NEARBY_LINES)]
                break
            lines.append(line)
    return Window(
        _decode(b"".join(before)[-_NEARBY_BYTES:]),
        [_decode(line) for line in lines],
        _decode(b"".join(after)[:_NEARBY_BYTES]),
    )


def _skip_lines(file: BinaryIO, most: int, workspace: Workspace) -> int:
    """Move on by whole blocks of lines, but by `most` lines at most. Returns how many."""
    skipped = line_start = 0
    while skipped < most and (block := file.read(min(_BLOCK_BYTES, MAX_SCAN_BYTES - file.tell()))):
        workspace.interrupt.check()
        lines = block.count(b"\n")
        if skipped + lines > most:
            break
        if lines:
            skipped += lines
            line_start = file.tell() - len(block) + block.rindex(b"\n") + 1
    file.seek(line_start)
    return skipped


def _lines(file: BinaryIO, workspace: Workspace) -> Iterator[bytes]:
    room = MAX_SCAN_BYTES - file.tell()
    while line := file.readline(room):
        workspace.interrupt.check()
        room -= len(line)
        yield line


def _decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace")
