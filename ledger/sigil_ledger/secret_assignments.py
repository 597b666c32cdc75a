"""Values given to secret-looking names, in shell lines, settings files, headers, URLs and code.

Each stem is found by fast search, and all that is then read around it is bounded.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, get_args

from sigil_ledger.secret_names import STEMS, Meaning, is_path, looks_random, meaning_of
from sigil_ledger.secret_shapes import Found

_LONGEST_NAME = 64
_NAMES_IN_A_CROWD = 8
_GLANCE_CHARS = 64
_PLACEHOLDER_KINDS = tuple(f"[masked:{kind}" for kind in get_args(Meaning))
_AFTER_STEM = rb"""[\w-]{0,32}+(?=\\?["']?\]?[ \t]{0,40}+(?::(?!:)|=(?![=~]))[^\n]{4}| [^\s=-])"""
_NAME_BACKWARDS = r"[\w.-]*"
_VALUE = r"""(?x)
    \\?["']?\]?
    (?P<operator> (?::[ ]?(?:str|string|SecretStr))? [ \t]*+ (?:=>|:=|[=:]) [ \t]{0,40}+ | [ ] )
    (?: [bru]?(?P<quote>\\?["']) (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\r\n])){1,4096}+) (?P=quote)
      | ["']?(?P<bare>(?:[^\s"'`\\;&\x00-\x1f] | ["'`](?=\w) | \\(?![nrt"'])
                         | [;&](?![\w ]{1,32}=|[\s&])){1,4096}+) )"""
_REFERENCE = r"""(?x) \$[({] | \$[A-Z_a-z]+$ | \$[A-Z_][A-Z_0-9]*\b | [<\[{(*%#!&@=]\D*$ | [<\[{(]
    | .*(?:\[masked:|\$\{|\{\{|\{\w*\}|%s|%\(|\.\.\.|…) | (.)\1*$ | \w+:// | \\"""
_CODE = r"[-*&!@]*(?:[^\W\d]\w*(?:\.|->|::|\?\.))*[^\W\d]\w*(?:[(\[<]|$)"
_WORDS = r"(?:[^\W\d]|[ .:/-])+"
_WORDS_WITH_A_NUMBER = r"(?:[A-Za-z]+[0-9]{0,3}(?:[_.:/ -]+|$))+"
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


def assigned_secrets(text: str) -> Iterator[Found]:
    # One byte for each character, which `str.lower` does not promise.
    lowered = text.encode("latin-1", "replace").lower()
    stems = (stem for stem in map(str.encode, STEMS) if stem in lowered)
    ends = {found.end() for stem in stems for found in _name_ends(stem).finditer(lowered)}
    done, in_order = 0, sorted(ends)
    for number, name_end in enumerate(in_order):
        if name_end <= done or text.endswith(_PLACEHOLDER_KINDS, 0, name_end):
            continue
        # With no space between many names, each one's value would run on over all the others.
        is_crowded = number >= _NAMES_IN_A_CROWD and not _compiled(r"\s").search(
            text, in_order[number - _NAMES_IN_A_CROWD], name_end
        )
        if is_crowded and not _secret_after(text, name_end, name_end + _GLANCE_CHARS):
            continue
        if found := _secret_after(text, name_end, len(text)):
            yield found
            done = found[2]


@cache
def _name_ends(stem: bytes) -> re.Pattern[bytes]:
    return re.compile(stem + _AFTER_STEM)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _secret_after(text: str, name_end: int, limit: int) -> Found | None:
    before = text[max(name_end - _LONGEST_NAME, 0) : name_end]
    if text[name_end] == " " and "--" not in before and text[name_end + 1] not in " \t:=":
        return None
    backwards = _compiled(_NAME_BACKWARDS).match(before[::-1])
    name = backwards[0][::-1] if backwards else ""
    meaning = meaning_of(name.rpartition(".")[2] if name.endswith(".PWD") else name)
    if not meaning or before.endswith((f"[masked:{name}", f"${{{name}", f"/{name}")):
        return None
    if not (found := _compiled(_VALUE).match(text, name_end, limit)):
        return None
    start = found.start("quoted" if found["quote"] else "bare")
    value = found["quoted"] or found["bare"].rstrip(",;:)]}")
    ends_line = bool(_compiled(_REST_OF_LINE).match(text, start + len(value)))
    assignment = _Assignment(name, found["operator"], value, bool(found["quote"]), ends_line)
    return (meaning, start, start + len(value)) if _is_secret(assignment, meaning) else None


def _is_secret(assignment: _Assignment, meaning: Meaning) -> bool:
    name, operator, value, is_quoted, _ = assignment
    if operator == " " and not name.startswith("--"):
        return False
    if len(value) < 4 or value.lower() in _NO_SECRET or is_path(value) or "[masked:" in value:
        return False
    if _compiled(_REFERENCE).match(value):
        return False
    if not is_quoted and _is_code(assignment):
        return False
    if meaning == "key":
        return looks_random(value) and not _is_plain_key(name)
    if _is_setting(assignment):
        return meaning == "password" or not (value.isdecimal() and len(value) < 10)
    if meaning == "password":
        return " " not in value and not _repeats_the_name(assignment)
    words = _WORDS if meaning == "secret" else _WORDS_WITH_A_NUMBER
    is_opaque = len(value) >= 8 and " " not in value and any(map(str.isdigit, value))
    return looks_random(value) or (is_opaque and not _compiled(words).fullmatch(value))


def _is_setting(assignment: _Assignment) -> bool:
    """`NAME=value`, as in a shell or a .env file."""
    return assignment.operator == "=" and assignment.name[-3:].isupper()


def _is_plain_key(name: str) -> bool:
    """Dictionaries and caches have keys too, and those are often hashes or UUIDs."""
    return name.rpartition(".")[2] in ("key", "keys", "Key")


def _repeats_the_name(assignment: _Assignment) -> bool:
    value = assignment.value.lower()
    return bool(_compiled(_WORDS).fullmatch(value)) and any(stem in value for stem in STEMS)


def _is_code(assignment: _Assignment) -> bool:
    """Whether a value with no quotes is an expression, a type or the next word of a sentence."""
    name, operator, value, _, ends_line = assignment
    if not (expression := _compiled(_CODE).match(value)):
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
    return not (ends_line and is_plain_setting and value.islower() and len(value) >= 6)


def _repeats_the_name_with_a_number(value: str) -> bool:
    return value[-1].isdigit() and value[:-1].lower() in ("password", "passwd", "pwd", "token")
