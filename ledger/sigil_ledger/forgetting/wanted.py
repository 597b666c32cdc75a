"""The text that is to go."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from sigil_ledger.errors import InputError

SHORTEST_TEXT = 4
LONGEST_TEXT = 10_000
# What Sigil itself writes in these could match a pattern that was meant for something else.
_BOOKKEEPING = {"id", "links", "schema", "type", "kind", "role", "workflow", "outcome", "contract"}
_BOOKKEEPING |= {"resolved_outcome", "extends", "fields", "tools"}
_BOOKKEEPING_ENDINGS = ("_id", "_ids", "_hash")

Test = Callable[[bytes], bool]
"""Of stored JSON."""


class Pattern:
    """Literal text in any letter case, or a regular expression."""

    def __init__(self, text: str, *, is_regex: bool = False) -> None:
        if not SHORTEST_TEXT <= len(text) <= LONGEST_TEXT:
            raise InputError(
                f"give a pattern of {SHORTEST_TEXT} to {LONGEST_TEXT:,} characters, not {len(text)}"
            )
        self._literal = "" if is_regex else text.casefold()
        self._regex = _compiled(text) if is_regex else None

    def is_in(self, text: str) -> bool:
        return bool(self._regex.search(text)) if self._regex else self._literal in text.casefold()

    def is_in_json(self, stored: bytes) -> bool:
        if (
            self._literal
            and b"\\" not in stored
            and not self.is_in(stored.decode(errors="replace"))
        ):
            return False  # With no escapes, each of its texts is there as it stands.
        return any(map(self.is_in, texts_in_json(stored)))


def texts_in_json(stored: bytes) -> Iterator[str]:
    """What is torn or damaged is searched as it stands."""
    try:
        yield from texts_in(json.loads(stored))
    except (ValueError, RecursionError):
        text = stored.decode(errors="replace")
        yield from (text, re.sub(r'\\(["\\])', r"\1", text))


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "arguments" and isinstance(item, str):
                with suppress(ValueError, TypeError, RecursionError):
                    yield from texts_in(list(dict(json.loads(item)).values()))
            if not (key in _BOOKKEEPING or key.endswith(_BOOKKEEPING_ENDINGS)):
                yield from texts_in(item)


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        regex = re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"that is no regular expression ({error}); mend it, or use --grep for plain text"
        ) from None
    if regex.search(""):
        raise InputError("that expression matches empty text, and so every turn; narrow it")
    return regex
