"""What one [[models]] table may hold. A fault never quotes a value that could be a key."""

import re
from collections.abc import Iterator
from typing import Any

Table = dict[str, Any]

CHAT_API = "chat-completions"
CODEX_API = "codex-responses"
SMALLEST_CONTEXT = 512
LOOPBACK_URL = r"http://127\.0\.0\.1:[0-9]+(/.*)?"

_TEXT = ((str,), "text in quotes")
_PRICE = ((int, float), "a number of dollars for a million tokens, without quotes")
_FIELDS: dict[str, tuple[tuple[type, ...], str]] = {
    "name": _TEXT,
    "model": _TEXT,
    "url": _TEXT,
    "api": _TEXT,
    "thinking": _TEXT,
    "default": ((bool,), "true or false, without quotes"),
    "api_key_env": _TEXT,
    "context": ((int,), "a whole number of tokens, without quotes"),
    "input_price": _PRICE,
    "output_price": _PRICE,
    "cached_price": _PRICE,
    "gguf": _TEXT,
    "server": _TEXT,
}
_CHOICES = {"thinking": ("none", "minimal", "low", "medium", "high"), "api": (CHAT_API, CODEX_API)}
_URL = r"https?://([^\s/@]*@)?([\w.-]+|\[[0-9a-fA-F:.]+\])(:(?P<port>[0-9]{1,5}))?([/?]\S*)?"


def faults_in(table: Table) -> list[str]:
    return list(_shape_faults(table)) or [*_value_faults(table), *_pairing_faults(table)]


def is_url(text: str) -> bool:
    url = re.fullmatch(_URL, text)
    return url is not None and int(url["port"] or 0) <= 65535


def _shape_faults(table: Table) -> Iterator[str]:
    for field, value in table.items():
        if field in ("api_key", "key"):
            yield f"{field} does not belong in a file; export it, and name it in api_key_env"
        elif field not in _FIELDS:
            yield f"unknown field {field!r}; the fields are {', '.join(_FIELDS)}"
        elif type(value) not in _FIELDS[field][0]:
            yield f"{field} must be {_FIELDS[field][1]}"
        elif isinstance(value, str) and not value.isprintable():
            yield f"{field} holds an invisible character; type it again"
    for field in ("name", "model"):
        if not table.get(field):
            yield f'{field} is missing; add {field} = "..."'


def _value_faults(table: Table) -> Iterator[str]:
    for field, choices in _CHOICES.items():
        if table.get(field, choices[0]) not in choices:
            yield f"{field} is {table[field]!r}; use one of {', '.join(choices)}"
    if not is_url(table.get("url", "http://localhost")):
        yield "url must look like http://127.0.0.1:8080/v1"
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", table.get("api_key_env", "_")):
        yield 'api_key_env must name a variable, as in "OPENAI_API_KEY", and not hold the key'
    if table.get("context", SMALLEST_CONTEXT) < SMALLEST_CONTEXT:
        yield f"context is in tokens, and must be at least {SMALLEST_CONTEXT}"
    for field in table:
        if _FIELDS[field] is _PRICE and not 0 <= table[field] < float("inf"):
            yield f"{field} must be zero or more"


def _pairing_faults(table: Table) -> Iterator[str]:
    if any(_FIELDS[field] is _PRICE for field in table):
        for field in ("input_price", "output_price"):
            if field not in table:
                yield f"{field} is missing; a cost needs both input_price and output_price"
    if table.get("api") == CODEX_API:
        for field in sorted(table.keys() & {"api_key_env", "gguf"}):
            yield f"{field} does not go with {CODEX_API}; remove it"
    if "gguf" in table and not re.fullmatch(LOOPBACK_URL, table.get("url", "")):
        yield "gguf needs a url such as http://127.0.0.1:18400/v1, where Sigil will serve it"
    if "server" in table and "gguf" not in table:
        yield "server is the llama-server program for a gguf; give an address as url"
