"""Where the text of one reply goes, by the kind of stream that standard output is."""

import re
from typing import Protocol

from sigil_sh.caller import Caller, Stream
from sigil_sh.render.live import LiveRows, usable_size
from sigil_sh.render.style import Painter, takes_escapes
from sigil_sh.render.text import safe

_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Answer(Protocol):
    def write(self, text: str) -> None: ...

    def finish(self) -> None:
        """Write whatever is held back, and end the last line."""


def open_answer(caller: Caller) -> Answer:
    if not takes_escapes(caller.stdout, caller.env):
        return _PlainAnswer(caller.stdout)
    return _MarkdownAnswer(caller)


def load_renderer(caller: Caller) -> None:
    """Ahead of the answer, and only where it will be needed."""
    if takes_escapes(caller.stdout, caller.env):
        import sigil_sh.render.markdown  # noqa: F401


class _MarkdownAnswer:
    def __init__(self, caller: Caller) -> None:
        from sigil_sh.render.markdown import MarkdownStream

        self._caller = caller
        self._live = LiveRows(caller.stdout)
        self._markdown = MarkdownStream(Painter(caller.stdout, caller.env))

    def write(self, text: str) -> None:
        width, height = usable_size(self._caller.terminal_size())
        final = self._markdown.feed(_for_terminal(text), width)
        self._live.show(final, self._markdown.draft()[-height:])

    def finish(self) -> None:
        width, _ = usable_size(self._caller.terminal_size())
        self._live.show(self._markdown.finish(width), [])


class _PlainAnswer:
    """The model's own text: untouched for a file or a pipe, made safe for a dumb terminal."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._is_terminal = stream.isatty()
        self._line_is_open = False

    def write(self, text: str) -> None:
        if self._is_terminal:
            text = _for_terminal(text)
        if text:
            self._line_is_open = not text.endswith("\n")
            self._stream.write(_SURROGATE.sub("\ufffd", text))  # UTF-8 has no form for them.

    def finish(self) -> None:
        if self._line_is_open:
            self._stream.write("\n")


def _for_terminal(text: str) -> str:
    # Dropping every carriage return treats a CRLF alike whether or not a chunk ends inside it.
    return safe(text.replace("\r", ""))
