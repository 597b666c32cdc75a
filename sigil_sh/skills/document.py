"""A Markdown file with optional YAML front matter, as people really write it."""

import os
import re
import stat
from contextlib import suppress
from textwrap import dedent
from typing import NamedTuple

MAX_FILE_BYTES = 500_000
MAX_FRONT_MATTER_CHARS = 20_000
_MAX_NESTING = 20
_OPENING = re.compile(r"\s*---+[ \t]*\n")
_CLOSING = re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"""^[ \t{]*["']?[\w-]+["']?[ \t]*:""", re.MULTILINE)
_NO_COMMENT = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)
_FIELD_START = re.compile(r"^(?=[\w-]+[ \t]*:)", re.MULTILINE)


class Fault(Exception):
    """The file cannot be used. The message says why, and what would do."""


class Document(NamedTuple):
    fields: dict[str, str]
    """The front matter's texts, by their names in lower case."""
    body: str
    body_line: int


def read_document(path: str) -> Document:
    text = _read(path)
    fields, start = {}, 0
    if opening := _OPENING.match(text):
        if not (closing := _CLOSING.search(text, opening.end())):
            raise Fault("its front matter never ends; close it with a line of ---")
        between = text[opening.end() : closing.start()]
        if not _is_prose(between):
            fields, start = _fields(between), closing.end()
    body = text[start:].lstrip("\n")
    return Document(fields, body.rstrip(), text.count("\n", 0, len(text) - len(body)) + 1)


def _is_prose(text: str) -> bool:
    """Markdown may open with a rule, too. Front matter has a field, or nothing but comments."""
    return not _FIELD.search(text) and _NO_COMMENT.search(text) is not None


def _read(path: str) -> str:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Fault("it is not a regular file; replace it with one")
        if status.st_size > MAX_FILE_BYTES:
            raise Fault(
                f"it has {status.st_size:,} bytes, and the limit is {MAX_FILE_BYTES:,}; "
                "move the details to files that it names"
            )
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_FILE_BYTES)
    except OSError as error:
        if os.path.islink(path) and not os.path.exists(path):
            raise Fault("it is a link to nothing; mend or remove it") from None
        raise Fault(f"it cannot be read ({error.strerror}); check its permissions") from None
    if "\0" in text:
        raise Fault("it is not UTF-8 text; save it as that")
    return text


def _fields(front_matter: str) -> dict[str, str]:
    if len(front_matter) > MAX_FRONT_MATTER_CHARS:
        raise Fault(
            f"its front matter has over {MAX_FRONT_MATTER_CHARS:,} characters; "
            "move the details below it"
        )
    with suppress(ValueError):
        return _texts_in(front_matter)
    # Much front matter is not quite YAML, as with `description: Use when: ...`.
    fields: dict[str, str] = {}
    for field in _FIELD_START.split(dedent(front_matter)):
        try:
            fields |= _texts_in(field)
        except ValueError:
            name, _, text = field.partition(":")
            fields[name.strip().lower()] = re.sub(r"\A[>|][-+]?\s", "", text.strip())
    return fields


def _texts_in(source: str) -> dict[str, str]:
    """The top mapping's scalars. Nothing is constructed, so tags and aliases do nothing."""
    import yaml

    items: list[str | None] = []
    depth = 0
    try:
        for event in yaml.parse(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                items.append(getattr(event, "value", None))
            elif isinstance(event, yaml.ScalarEvent) and not depth:
                raise ValueError("no mapping")
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_NESTING:
                raise ValueError("nested too deeply")
    except yaml.YAMLError as error:
        raise ValueError("no YAML") from error
    fields = {
        name.lower(): text for name, text in zip(items[::2], items[1::2], strict=False) if name
    }
    if fields.get("description", "") is None:
        raise ValueError("the description only looks like a list or a mapping")
    return {name: text for name, text in fields.items() if text}
