"""Values given to secret-looking names, in shell lines, settings files, headers, URLs and code.

Each stem is found by fast search, and all that is then read around it is bounded.
"""

import re
import string
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from sigil_ledger.secret_names import STEMS, Meaning, compiled, is_path, looks_random, meaning_of
from sigil_ledger.secret_shapes import Found

_LONGEST_NAME = 64
_NAMES_IN_A_CROWD = 8
_GLANCE_CHARS = 64
_LONGEST_ASSIGNMENT = 4200
_NAME_CHARS = f"{string.ascii_letters}{string.digits}_.-"
# A diff's sign may stand before the indentation.
_NEXT_LINE = r"\r?\n[+-]?[ \t]{1,40}+"
# A YAML block, or a string that a formatter moved down, but no key of a nested mapping.
_DOWN_A_LINE = rf"""[ ]?(?: [|>][+-]?{_NEXT_LINE}
    | \(?{_NEXT_LINE} (?=["'][^\s"']{{4,4096}}+["'](?![ ]?:)) )"""
# From the name to the value of `name: X, value: Y`, as Kubernetes and its kin list variables.
_TO_PAIRED_VALUE = rf"""["']?(?:,[ ]?|,?{_NEXT_LINE})["']?[Vv]alue(?=["']?:)"""
# Turns away what it can: a stem in a placeholder, and a value that is masked or too short.
_AFTER_STEM = r"""(?<!\[masked:.{%d}) [\w-]{0,32}+
    (?= \\?["']?\]?[ \t]{0,40}+ (?::(?!:)|=(?![=~]))
        (?![ \t]{0,40}+ (?: ["']?\[masked: | (?!str)\w{1,3}\s )) (?:[^\n]{4}|%s)
      | [ ][^\s=-] | %s )"""
_VALUE = rf"""(?x)
    \\?["']?\]?
    (?P<operator> (?::[ ]?(?:str|string|SecretStr))? [ \t]*+ (?:=>|:=|[=:])
                  (?:{_DOWN_A_LINE}|[ \t]{{0,40}}+) | [ ] )
    (?: [bru]?(?P<quote>\\?["'])
        (?P<quoted>(?:[^\\\r\n"']++ | (?!(?P=quote))(?:\\.|["']))++) (?P=quote)
      | ["']?(?P<bare>(?:[^\s"'`\\;&\x00-\x1f]++ | ["'`](?=\w) | \\(?![nrt"'])
                         | [;&](?![\w ]{{1,32}}=|[\s&]))++) )"""
_REFERENCE = r"""(?x) \$[({] | \$[A-Z_a-z]+$ | \$[A-Z_][A-Z_0-9]*\b | [<\[{(*%#!&@=]\D*$ | [<\[{(]
    | (.)\1*$ | \w++:// | \\"""
_HOLE = r"\[masked:|\$\{|\{\{|\{\w*\}|%s|%\(|\.\.\.|…"
_CODE = r"[-*&!@]*(?:[^\W\d]\w*+(?:\.|->|::|\?\.))*[^\W\d]\w*+(?:[(\[<]|$)"
_WORDS = r"[A-Za-z_ .:/-]++"
_WORDS_WITH_A_NUMBER = r"(?:[A-Za-z]+[0-9]{0,3}(?:[_.:/ -]+|$))+"
# Acronyms, and words that have a vowel or are short enough to do without.
_CAMEL_CASE = r"""(?x) [A-Z]?
    (?: [A-Z]{2,}(?![a-z]) | (?=[AEIOU]|[A-Z]?[a-z]*?[aeiouy]) [A-Za-z][a-z]++
      | [A-Za-z][a-z]{1,2}(?![a-z]) )++"""
_REST_OF_LINE = r"[ \t]*(?:[\r\n#]|\\[rn]|$)"
_NO_SECRET = set(
    """true false none null nil yes no on off undefined required optional string bytes boolean
    number object unknown""".split()  # noqa: SIM905
)


class _Assignment(NamedTuple):
    name: str
    operator: str
    value: str
    is_quoted: bool
    ends_line: bool


def assigned_secrets(stems: Iterable[str], text: str) -> Iterator[Found]:
    # One byte for each character, which `str.lower` does not promise.
    lowered = text.encode("latin-1", "replace").lower()
    ends = {found.end() for stem in stems for found in _name_ends(stem).finditer(lowered)}
    done, in_order = 0, sorted(ends)
    for number, name_end in enumerate(in_order):
        if name_end <= done:
            continue
        # With no space between many names, each one's value would run on over all the others.
        is_crowded = number >= _NAMES_IN_A_CROWD and not compiled(r"\s").search(
            text, in_order[number - _NAMES_IN_A_CROWD], name_end
        )
        if is_crowded and not _secret_after(text, name_end, name_end + _GLANCE_CHARS):
            continue
        if found := _secret_after(text, name_end, name_end + _LONGEST_ASSIGNMENT):
            yield found
            done = found[2]


@cache
def _name_ends(stem: str) -> re.Pattern[bytes]:
    pattern = stem + _AFTER_STEM % (len(stem), _DOWN_A_LINE, _TO_PAIRED_VALUE)
    return re.compile(pattern.encode(), re.VERBOSE)


def _secret_after(text: str, name_end: int, limit: int) -> Found | None:
    before = text[max(name_end - _LONGEST_NAME, 0) : name_end]
    if text[name_end] == " " and "--" not in before and text[name_end + 1] not in " \t:=":
        return None
    name = before[len(before.rstrip(_NAME_CHARS)) :]
    meaning = _meaning_here(name)
    if not meaning or before.endswith(("[masked:", "${", "/"), 0, -len(name)):
        return None
    pair = compiled(_TO_PAIRED_VALUE).match(text, name_end)
    if not (found := compiled(_VALUE).match(text, pair.end() if pair else name_end, limit)):
        return None
    operator, quote, quoted, bare = found.groups()
    value = quoted or bare.rstrip(",;:)]}")
    if meaning == "key" and not looks_random(value):
        return None
    start = found.start("quoted" if quote else "bare")
    end = start + len(value)
    ends_line = compiled(_REST_OF_LINE).match(text, end) is not None
    assignment = _Assignment(name, operator, value, quote is not None, ends_line)
    return (meaning, start, end) if _is_secret(assignment, meaning) else None


@lru_cache(4096)
def _meaning_here(name: str) -> Meaning | None:
    last = name.rpartition(".")[2]
    meaning = meaning_of(last if last == "PWD" else name)
    # Dictionaries and caches have keys too, and those are often hashes or UUIDs.
    return None if meaning == "key" and last in ("key", "keys", "Key") else meaning


def _is_secret(assignment: _Assignment, meaning: Meaning) -> bool:
    name, operator, value, is_quoted, _ = assignment
    if operator == " " and not name.startswith("--"):
        return False
    if len(value) < 4 or value.lower() in _NO_SECRET or is_path(value):
        return False
    if compiled(_REFERENCE).match(value) or compiled(_HOLE).search(value):
        return False
    if not is_quoted and _is_code(assignment):
        return False
    if meaning == "key":
        return True
    if _is_setting(assignment):
        return meaning == "password" or not (value.isdecimal() and len(value) < 10)
    if meaning == "password":
        return " " not in value and not _repeats_the_name(assignment)
    words = _WORDS if meaning == "secret" else _WORDS_WITH_A_NUMBER
    is_opaque = len(value) >= 8 and " " not in value and any(map(str.isdigit, value))
    return looks_random(value) or (is_opaque and not compiled(words).fullmatch(value))


def _is_setting(assignment: _Assignment) -> bool:
    """`NAME=value`, as in a shell or a .env file."""
    return assignment.operator == "=" and assignment.name[-3:].isupper()


def _repeats_the_name(assignment: _Assignment) -> bool:
    value = assignment.value.lower()
    if not any(map(value.__contains__, STEMS)) or looks_random(assignment.value):
        return False
    return bool(compiled(_WORDS).fullmatch(value))


def _is_code(assignment: _Assignment) -> bool:
    """Whether a value with no quotes is an expression, a type or the next word of a sentence."""
    name, operator, value, _, ends_line = assignment
    if not (expression := compiled(_CODE).match(value)):
        return operator not in ("=", " ") and not ends_line and not looks_random(value)
    if expression[0].endswith(("(", "[", "<")):
        return not (_is_setting(assignment) and ends_line and expression[0] != value)
    if _is_setting(assignment) or looks_random(value):
        return False
    if "." in value or "_" in value:
        return not (name.startswith("--") and operator == "=")
    has_a_digit = any(map(str.isdigit, value))
    if name.startswith("--"):
        return operator == " " and not (has_a_digit or (ends_line and value.islower()))
    if has_a_digit:
        return not (ends_line or operator == "=") or _repeats_the_name_with_a_number(value)
    is_plain_setting = operator.strip() == ":" or operator == "=" or name.isupper()
    if not (ends_line and is_plain_setting and len(value) >= 6):
        return True
    return not value.islower() and (not value.isalpha() or _is_camel_case(value))


def _is_camel_case(value: str) -> bool:
    return compiled(_CAMEL_CASE).fullmatch(value) is not None


def _repeats_the_name_with_a_number(value: str) -> bool:
    return value[-1].isdigit() and value[:-1].lower() in ("password", "passwd", "pwd", "token")
