"""Which shapes a text may hold, told by the literal that each opens with."""

import re
from functools import cache
from typing import Any

from sigil_ledger.secret_shapes import CREDENTIALS, TOKENS

_STARTS = [shape.start for shape in TOKENS + CREDENTIALS]
_WORTH_LOADING_RE2 = 8192


def starts_in(text: str) -> set[str]:
    if len(text) < _WORTH_LOADING_RE2:
        return {start for start in _STARTS if start in text}
    found = _all_in_one_pass().Match(text.encode("utf-8", "surrogatepass"))
    return {_STARTS[number] for number in found or ()}


@cache
def _all_in_one_pass() -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    starts = re2.Set.SearchSet(options)
    for start in _STARTS:
        starts.Add(re.escape(start).encode())
    starts.Compile()
    return starts
