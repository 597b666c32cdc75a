"""What is known of a skill or a command before it is used. A file is read again once it changes."""

import os
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from sigil_sh.render.text import safe
from sigil_sh.skills.document import Document, Fault, read_document
from sigil_sh.skills.shelves import Shelf

MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 1024
_NAME = re.compile(rf"\w[\w.:+-]{{0,{MAX_NAME_CHARS - 1}}}")


class Entry(NamedTuple):
    name: str
    path: str
    shelf: Shelf
    description: str = ""
    fault: str = ""
    """Why it cannot be used."""
    warning: str = ""
    is_for_model: bool = False
    is_for_user: bool = True

    def read(self) -> Document:
        """Raises Fault."""
        if not self.shelf.may_read(self.path):
            raise Fault(
                f"it links to {os.path.realpath(self.path)}, which is no {self.shelf.kind}; "
                "copy the text here if it is meant for the model"
            )
        document = read_document(self.path)
        if body := document.body or document.fields.get("description", "").strip():
            return document._replace(body=body)
        raise Fault("it is empty; write in it what the model is to do")


def as_name(text: str) -> str:
    return unicodedata.normalize("NFC", "-".join(text.lower().split()))


def entry_at(path: str, name: str, shelf: Shelf) -> Entry:
    """`name` is the one that its place gives it."""
    try:
        status = os.stat(path)
    except OSError:
        return _read_entry.__wrapped__(path, name, shelf, ())
    version = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _read_entry(path, name, shelf, version)


@lru_cache(maxsize=8192)
def _read_entry(path: str, name: str, shelf: Shelf, _version: tuple[int, ...]) -> Entry:
    entry = Entry(as_name(name), path, shelf)
    try:
        entry = _described(entry, entry.read())
    except Fault as fault:
        return entry._replace(fault=str(fault))
    if not _NAME.fullmatch(entry.name):
        advice = f"rename it, with up to {MAX_NAME_CHARS} letters, digits and hyphens"
        return entry._replace(fault=f"its name cannot be typed as /name; {advice}")
    return entry


def _described(entry: Entry, document: Document) -> Entry:
    fields = document.fields
    given = fields.get("description", "").strip()
    description = given or document.body.lstrip("#- \t\n").partition("\n")[0]
    entry = entry._replace(description=_on_one_line(description))
    if entry.shelf.kind == "command":
        return entry
    name = as_name(fields.get("name", ""))
    return entry._replace(
        name=name if _NAME.fullmatch(name) else entry.name,
        warning="" if given else "it has no description, so its first line stands in; give it one",
        is_for_model=not _is_yes(fields.get("disable-model-invocation", "no")),
        is_for_user=_is_yes(fields.get("user-invocable", "yes")),
    )


def _on_one_line(text: str) -> str:
    """Cut between words, since half a secret would get past the mask."""
    line = safe(" ".join(text.split()))
    if len(line) <= MAX_DESCRIPTION_CHARS:
        return line
    return re.sub(r"[!-~]+\Z", "", line[:MAX_DESCRIPTION_CHARS]).rstrip() + "…"


def _is_yes(text: str) -> bool:
    return text.strip().lower() in ("true", "yes", "on", "1")
