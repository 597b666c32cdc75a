"""The lines of a file that a failed edit most likely meant."""

from collections import Counter
from difflib import SequenceMatcher, get_close_matches

_MOST_LINES_SEARCHED = 100_000
_MOST_LINES_RANKED = 500
_MOST_LINES_COMPARED = 30
_PIECE_CHARS = 3
_MOST_PIECES = 12
_MOST_CHARS_COMPARED = 200
_MOST_ANCHORS = 3


def nearest_lines(wanted: str, text: str) -> tuple[int, str] | None:
    """The number of the first, and the lines as they are."""
    lines, wanted_lines = text.replace("\r\n", "\n").split("\n"), wanted.strip("\r\n").split("\n")
    keys, wanted_keys = _keys(lines), _keys(wanted_lines)
    starts = []
    for offset, key in sorted(enumerate(wanted_keys), key=lambda e: -len(e[1]))[:_MOST_ANCHORS]:
        alike = [each for each in keys if key and key in each][:1]
        for match in alike or get_close_matches(key, _likeliest(key, keys), 1, 0.5):
            starts += [max(n - offset, 0) for n, each in enumerate(keys) if each == match][:20]

    def likeness(start: int) -> float:
        pairs = zip(wanted_keys, keys[start : start + 20], strict=False)
        return sum(SequenceMatcher(None, *pair).ratio() for pair in pairs)

    if not starts:
        return None
    start = max(starts, key=likeness)
    return start + 1, "\n".join(lines[start : start + len(wanted_lines)])


def _likeliest(key: str, keys: list[str]) -> list[str]:
    """Those that hold the most pieces of `key`. A full comparison is too slow for every line."""
    distinct = dict.fromkeys(keys[:_MOST_LINES_SEARCHED])
    shared = Counter[str]()
    for start in range(0, len(key), max(len(key) // _MOST_PIECES, 1)):
        piece = key[start : start + _PIECE_CHARS]
        shared.update([each for each in distinct if piece in each])
    ranked = [each for each, _ in shared.most_common(_MOST_LINES_RANKED)]
    ranked.sort(key=lambda each: -shared[each] / max(len(each), len(key)))
    return ranked[:_MOST_LINES_COMPARED]


def _keys(lines: list[str]) -> list[str]:
    return [" ".join(line[: 2 * _MOST_CHARS_COMPARED].split()) for line in lines]
