"""A glyph function in the live zsh, as the commands see it."""

from collections.abc import Callable, Iterable, Iterator

from sigil_pty.calls import Call
from sigil_sh.render.staged import show_if_too_tall

_DEFAULT_SIZE = (80, 24)


class _Stream:
    def __init__(self, call: Call, descriptor: int) -> None:
        self._call = call
        self._descriptor = descriptor

    def write(self, text: str) -> None:
        if text:
            self._call.write(self._descriptor, text)

    def isatty(self) -> bool:
        return self._descriptor in self._call.terminals


class LiveCaller:
    def __init__(
        self,
        call: Call,
        size: Callable[[], tuple[int, int]],
        stage: Callable[[str], bool],
        tell_later: Callable[[str], None],
    ) -> None:
        from sigil_sh.config.secrets import without_lent_secrets  # Not before the first prompt.

        self.cwd = call.cwd
        self.env = without_lent_secrets(call.env)
        self.stdout = _Stream(call, 1)
        self.stderr = _Stream(call, 2)
        self.tell_later = tell_later
        self._call = call
        self._size = size
        self._stage = stage
        self._input_is_pending = 0 not in call.terminals
        self._child_has_the_terminal = False

    @property
    def is_alone_in_foreground(self) -> bool:
        """No other program of this command line can be waiting for keys."""
        shares_it = self._call.in_subshell or self._input_is_pending or self._child_has_the_terminal
        return not (shares_it or self._call.disconnected)

    def interrupt(self) -> None:
        """A subshell gets the signal as any program does, and may well be in the background."""
        if not self._call.in_subshell:
            self._call.hang_up()

    def terminal_size(self) -> tuple[int, int]:
        size = self._size()
        return size if all(size) else _DEFAULT_SIZE

    def piped_input(self) -> Iterable[bytes]:
        return self._chunks() if self._input_is_pending else ()

    def _chunks(self) -> Iterator[bytes]:
        while self._input_is_pending and (chunk := self._call.read()):
            yield chunk
        self._input_is_pending = False

    def definitions(self) -> str:
        return self._call.definitions()

    def stage(self, line: str) -> bool:
        if not self._stage(line):
            return False
        show_if_too_tall(self, line)
        return True

    def run_in_terminal(self, argv: list[str]) -> int | None:
        if self._call.in_subshell or not self.stderr.isatty():
            return None
        self._child_has_the_terminal = True
        try:
            return self._call.run_sigil(argv)
        finally:
            self._child_has_the_terminal = False

    def on_interrupt(self, cancel: Callable[[], None]) -> None:
        self._call.on_disconnect(cancel)
