"""Whoever asked for a command: this process's own user, or a glyph function in a live zsh.

Several callers share the warm process, so a command takes its directory, variables and streams
from here and never from `os` or `sys`.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol, runtime_checkable


class Stream(Protocol):
    def write(self, text: str) -> None:
        """Deliver `text` at once. Raises BrokenPipeError when the reader is gone."""

    def isatty(self) -> bool: ...


@runtime_checkable
class ReachableLater(Protocol):
    """A caller whose streams close at Ctrl-C, while its user stays at the terminal."""

    def tell_later(self, line: str) -> None: ...


class Caller(Protocol):
    @property
    def cwd(self) -> str: ...

    @property
    def env(self) -> Mapping[str, str]: ...

    @property
    def stdout(self) -> Stream: ...

    @property
    def stderr(self) -> Stream: ...

    def terminal_size(self) -> tuple[int, int]:
        """Columns and rows, as they are now."""

    def piped_input(self) -> Iterable[bytes]:
        """Standard input in chunks, which may never end. It is `()` when known to be empty."""

    def definitions(self) -> str:
        """zsh source that restores the live shell's aliases and functions; empty without one."""

    def stage(self, line: str) -> bool:
        """Put `line` in the next prompt. False when there is no prompt to put it in."""

    def run_in_terminal(self, argv: list[str]) -> int | None:
        """The status of `sigil ARGV` on the user's terminal, or None when nobody is at one."""

    def on_interrupt(self, cancel: Callable[[], None]) -> None:
        """Have `cancel` called from another thread at Ctrl-C or hangup; now, if that is past."""
