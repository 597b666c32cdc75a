"""The caller of every request that one chat makes."""

from collections.abc import Iterator
from contextlib import contextmanager

from sigil_pty.framing import to_text
from sigil_sh.cli.process import ProcessCaller


class ChatCaller(ProcessCaller):
    def __init__(self, *, input_is_data: bool) -> None:
        super().__init__()
        self.input_is_data = input_is_data
        self._definitions = b""
        if descriptor := self.env.pop("_SIGIL_DEFINITIONS", None):  # From `sigil` in glyphs.zsh.
            with open(int(descriptor), "rb") as pipe:
                self._definitions = pipe.read()

    def definitions(self) -> str:
        return to_text(self._definitions)

    def piped_input(self) -> Iterator[bytes]:
        """Nothing, where standard input holds the next messages."""
        return super().piped_input() if self.input_is_data else iter(())

    @contextmanager
    def one_request(self) -> Iterator[None]:
        """Afterwards, a signal raises KeyboardInterrupt again."""
        self.signal_number = None
        try:
            yield
        finally:
            self._cancels.clear()
