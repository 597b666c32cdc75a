"""The effects that a tool can ask for. Policy decides whether they happen."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from sigil_agent import safe_write
from sigil_agent.workspace import ToolError

if TYPE_CHECKING:
    from sigil_agent.tools.base import Result

MAX_FILE_BYTES = 4_000_000


@dataclass(frozen=True)
class Command:
    line: str
    wait_seconds: float


@dataclass(frozen=True)
class FileChange:
    kind: Literal["file_edit", "file_write"]
    path: str
    before: bytes | None
    """None for a file that does not exist yet."""
    after: bytes

    def apply(self) -> None:
        if current_content(self.path) != self.before:
            raise ToolError(f"{self.path} has changed since this change was prepared.")
        write = safe_write.create if self.before is None else safe_write.overwrite
        write(self.path, self.after)


@dataclass(frozen=True)
class Operation:
    """An effect that a tool carries out by itself, such as a call to an MCP server."""

    line: str
    """The command that does the same. It is what the user reviews, and what gets staged."""
    perform: Callable[[], "Result"]
    gap: str
    """What undo will not cover."""
    may_change_files: bool = False
    about: str = ""
    """What a reviewer needs beyond the line. It is not recorded."""


Action = Command | FileChange | Operation


def require_regular_file(path: str) -> int:
    """Its size. Opening a FIFO or reading a device could block for ever."""
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        raise ToolError(f"{path} is a directory; list it with ls.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{path} is a pipe, socket or device, not a regular file.")
    return status.st_size


def current_content(path: str) -> bytes | None:
    try:
        size = require_regular_file(path)
    except FileNotFoundError:
        return None
    if size > MAX_FILE_BYTES:
        raise ToolError(f"{path} has {size:,} bytes; the limit for changes is {MAX_FILE_BYTES:,}.")
    with open(path, "rb") as file:
        return file.read()
