"""Untrusted text, made harmless to a terminal.

A dangerous character is spelled out (`^[`, `<U+202E>`) rather than parsed away with the sequence
it starts. So no state is kept between chunks, and an unfinished sequence hides nothing.
"""

import re
from functools import lru_cache

_DANGEROUS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_COLOUR_CODE = r"\x1b\[[0-9;:]*[mK]"
# Python calls these printable, yet they leave no mark.
_BLANK_LOOKING = (
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U000e0100-\U000e01ef]"
)


def safe(text: str) -> str:
    """`text` with nothing that drives a terminal. Newlines and tabs stay; CRLF is a newline."""
    if text.replace("\n", "").isprintable():  # Spares most commands compiling the pattern.
        return text
    return re.sub(_DANGEROUS, lambda found: _spell(found[0]), text.replace("\r\n", "\n"))


def visible(text: str) -> str:
    """Like `safe`, for text under review: carriage returns and invisible characters show too."""
    shown = "".join(char if char.isprintable() or char in "\n\t" else _spell(char) for char in text)
    return re.sub(_BLANK_LOOKING, lambda found: _spell(found[0]), shown)


def without_colour(text: str) -> str:
    return re.sub(_COLOUR_CODE, "", text)


def one_line(text: str, width: int) -> str:
    """A safe summary of `text` on one line of at most `width` columns."""
    line = safe(" ".join(without_colour(text).split()))
    if len(clip(line, width)) == len(line):
        return line
    return clip(line, width - 1) + "…" if width > 0 else ""


def width_of(text: str) -> int:
    """The columns that safe text without tabs or newlines takes."""
    return len(text) if text.isascii() else sum(map(_char_width, text))


def clip(text: str, width: int) -> str:
    """The longest start of safe `text` that fits in `width` columns."""
    if text.isascii():
        return text[: max(width, 0)]
    for index, char in enumerate(text):
        width -= _char_width(char)
        if width < 0:
            return text[:index]
    return text


@lru_cache(maxsize=4096)
def _char_width(char: str) -> int:
    if char < "\u0300":
        return 1
    # Some terminals widen the character before an emoji selector. Counting too much only wraps
    # early, while counting too little would leave stale rows behind a redraw.
    if char == "\ufe0f":
        return 1
    from wcwidth import wcwidth  # Its tables are slow to load, and most text never needs them.

    return max(wcwidth(char), 0)


def _spell(char: str) -> str:
    code = ord(char)
    return f"^{chr(code ^ 0x40)}" if code < 0x20 or code == 0x7F else f"<U+{code:04X}>"
