"""The caller of every request that one chat makes."""

from collections.abc import Iterator
from contextlib import contextmanager

from sigil_sh.cli.process import ProcessCaller


class ChatCaller(ProcessCaller):
    def piped_input(self) -> Iterator[bytes]:
        """Standard input holds the next messages."""
        return iter(())

    @contextmanager
    def one_request(self) -> Iterator[None]:
        """Afterwards, a signal raises KeyboardInterrupt again."""
        self.signal_number = None
        try:
            yield
        finally:
            self._cancels.clear()
