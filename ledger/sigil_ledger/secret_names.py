"""Which names announce a secret, and which values are worth hiding behind one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Literal

SHORTEST_VALUE = 6
# Every secret-looking name holds one of these. secrets.zsh has the same list.
STEMS = ("pass", "pwd", "secret", "token", "key", "credential", "auth")

Meaning = Literal["password", "secret", "token", "key"]
"""From the surest to the least sure: "key" stands for any name that only may mean a secret."""

_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
_SWITCH = r"[0-9][A-Za-z]|[a-z][A-Z](?![a-z]{2})|[A-Z]{2}[a-z]"
_PASSWORDS = ("password", "passwd", "passphrase", "passcode")
_SHORT_PASSWORDS = ("pass", "pwd", "sshpass")
_SECRET_KEYS = tuple(
    f"{use}key"
    for use in ("api", "secret", "private", "access", "signing", "encryption", "master", "auth")
)
_MAYBE = {"key", "keys", "auth", "credential", "credentials", "secret", "secrets", "token"}
_MAYBE |= {"apikey", *_PASSWORDS, *_SHORT_PASSWORDS}
_ABOUT_A_SECRET = set(
    """id ids file path dir url uri endpoint host name names type kind length size count limit ttl
    timeout expiry expires prefix suffix header field label pattern regex re format method mode sock
    algorithm fingerprint command cmd helper store env var arn version prompt chars user username
    domain""".split()  # noqa: SIM905
)
_NOT_SECRET = {"public", "pub", "publishable", "cache", "primary", "foreign", "sort", "idempotency"}
_NOT_SECRET |= {"page", "next", "continuation", "gpg", "host"}


@lru_cache(4096)
def meaning_of(name: str) -> Meaning | None:
    words = [word.lower() for word in re.findall(_WORD, name)]
    if not words or words[-1] in _ABOUT_A_SECRET or name in ("PWD", "OLDPWD"):
        return None
    last = words[-1]
    if last.endswith(_PASSWORDS) or (last in _SHORT_PASSWORDS and name.isupper()):
        return "password"
    if last.endswith("secret") or "".join(words).endswith(_SECRET_KEYS):
        return "secret"
    if not _NOT_SECRET.isdisjoint(words):
        return None
    if last.endswith("token") or last in _SHORT_PASSWORDS:
        return "token"
    return None if _MAYBE.isdisjoint(words) else "key"


def secret_values(variables: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Those of secret-looking variables, but for any that would also hide ordinary text."""
    for name, value in variables:
        lowered, value = name.lower(), value.strip()
        if len(value) >= SHORTEST_VALUE and any(stem in lowered for stem in STEMS):
            meaning = meaning_of(name)
            if meaning and _stands_out(value) and (meaning != "key" or looks_random(value)):
                yield value


def looks_random(value: str) -> bool:
    """Long, in one piece, and switching between digits and letters, or cases, all along."""
    if len(value) < 16 or not compiled(r"[\w+/=.:~-]+").fullmatch(value):
        return False
    return len(compiled(_SWITCH).findall(value, 0, 64)) >= 3


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """At first use, and then quicker to reach than in the cache of `re`."""
    return re.compile(pattern, re.ASCII)


def is_path(value: str) -> bool:
    if not value.startswith(("/", "~/", "./", "../")):
        return False
    is_base64 = "." not in value and ("+" in value or value.endswith("="))
    return not is_base64


def _stands_out(value: str) -> bool:
    is_a_word = value.isalpha() and (value.islower() or value.isupper()) and len(value) < 12
    is_a_number = value.isdecimal() and len(value) < 10
    return not (is_a_word or is_a_number or is_path(value) or "[masked:" in value)
