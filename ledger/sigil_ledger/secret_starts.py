"""Which shapes a text may hold, told by the literal that each opens with, and which stems."""

import re
from functools import cache
from typing import Any

from sigil_ledger.secret_names import STEMS
from sigil_ledger.secret_shapes import CREDENTIALS, TOKENS

_STARTS = [shape.start for shape in TOKENS + CREDENTIALS]
_ALL = [*_STARTS, *STEMS]
_WORTH_LOADING_RE2 = 8192


def starts_in(text: str) -> set[str]:
    if len(text) < _WORTH_LOADING_RE2:
        lowered = text.lower()
        return {*filter(text.__contains__, _STARTS), *filter(lowered.__contains__, STEMS)}
    found = _all_in_one_pass().Match(text.encode("utf-8", "surrogatepass"))
    return {_ALL[number] for number in found or ()}


@cache
def _all_in_one_pass() -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    starts = re2.Set.SearchSet(options)
    for start in _STARTS:
        starts.Add(re.escape(start).encode())
    for stem in STEMS:
        starts.Add(f"(?i){stem}".encode())
    starts.Compile()
    return starts
