"""Text as the words that are indexed and looked up. None of them can be FTS5 syntax."""

import re
import unicodedata

_MOST_KEYWORDS = 24
_END_CHARS = 1000
_LONGEST_WORD = 64
# Thai, Lao, kana, Han and Hangul do not part their stems with spaces, so pairs stand for words.
# It takes milliseconds to compile, so that is left until it is needed.
_UNSPACED = "([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)"
_FILLERS = frozenset(
    """a about after again all also am an and any are as at be been before being but by can could d
    did do does doing don for from had has have he her here him his how i if in into is it its just
    ll m me my no not now of on or our please re s she should so some t than that the their them
    then there these they this those to too up us ve very was we were what when where which while
    who whom why will with would you your""".split()  # noqa: SIM905
)


def words_of(text: str) -> list[str]:
    words: list[str] = []
    for run in re.findall(r"[^\W_]+", re.sub(r"[^\w\0-~]", _unless_a_mark, folded(text))):
        parts = [run] if run.isascii() else re.split(_UNSPACED, run)
        words += (word[:_LONGEST_WORD] for word in parts[::2] if word)
        words += (part[at : at + 2] for part in parts[1::2] for at in range(max(len(part) - 1, 1)))
    return words


def _unless_a_mark(found: re.Match[str]) -> str:
    """A vowel sign, or the dot that İ leaves behind in lower case, would cut its word in two."""
    return "" if unicodedata.category(found[0]).startswith("M") else found[0]


def keywords_of(question: str) -> list[str]:
    """Of a long question, the longest words near its start and its end."""
    if len(question) > 2 * _END_CHARS:
        question = f"{question[:_END_CHARS]} {question[-_END_CHARS:]}"
    words = dict.fromkeys(word for word in words_of(question) if word not in _FILLERS)
    return sorted(words, key=len, reverse=True)[:_MOST_KEYWORDS]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
