"""Finds the skills and commands on the shelves, and settles who gets a name."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sigil_sh.config.settings import Env
from sigil_sh.skills.entry import Entry, as_name, entry_at
from sigil_sh.skills.shelves import SKILL_FILE, Shelf, is_markdown, is_skill_file, shelves

MAX_DEPTH = 4
MAX_NAMES_A_SHELF = 5000
_SKIPPED = ("node_modules", "__pycache__", "readme.md")


def everything(env: Env, cwd: str) -> list[Entry]:
    return entries_on(shelves(env, cwd, "command", "skill"))


def entries_on(found: Iterable[Shelf]) -> list[Entry]:
    """Faulty and hidden ones too. An earlier one wins a name."""
    distinct: dict[tuple[str, str], Shelf] = {}
    for shelf in found:
        distinct.setdefault((os.path.realpath(shelf.path), shelf.kind), shelf)
    return [entry for shelf in distinct.values() for entry in _Search(shelf).entries()]


def by_name(entries: Iterable[Entry]) -> dict[str, Entry]:
    winners: dict[str, Entry] = {}
    for entry in entries:
        if not entry.fault:
            winners.setdefault(entry.name, entry)
    return winners


def for_user(entries: Iterable[Entry]) -> dict[str, Entry]:
    return {name: entry for name, entry in by_name(entries).items() if entry.is_for_user}


def for_model(entries: Iterable[Entry]) -> dict[str, Entry]:
    skills = by_name(entry for entry in entries if entry.shelf.kind == "skill")
    return {name: entry for name, entry in skills.items() if entry.is_for_model}


class _Folder(NamedTuple):
    path: str
    real: str
    names: tuple[str, ...] = ()
    """Its path from the shelf."""


class _Search:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._room = MAX_NAMES_A_SHELF
        self._searched: set[str] = set()

    def entries(self) -> Iterator[Entry]:
        search = self._skills if self._shelf.kind == "skill" else self._commands
        yield from search(_Folder(self._shelf.path, os.path.realpath(self._shelf.path)))
        if self._room < 0:
            fault = f"only its first {MAX_NAMES_A_SHELF:,} names are looked at; move the rest away"
            yield self._faulty(self._shelf.path, fault)

    def _commands(self, folder: _Folder) -> Iterator[Entry]:
        for item in self._items(folder):
            if is_markdown(item.name):
                yield entry_at(item.path, ":".join((*folder.names, item.name[:-3])), self._shelf)
            elif inner := self._enter(folder, item):
                yield from self._commands(inner)

    def _skills(self, folder: _Folder) -> Iterator[Entry]:
        for item in self._items(folder):
            if file := _skill_file(item.path):
                yield entry_at(file, item.name, self._shelf)
            elif (inner := self._enter(folder, item)) and (found := list(self._skills(inner))):
                yield from found
            elif not folder.names:
                yield from self._misplaced(item.path)

    def _misplaced(self, path: str) -> Iterator[Entry]:
        if os.path.isdir(path):
            yield self._faulty(path, f"it holds no {SKILL_FILE} that can be read; add one")
        elif not os.path.exists(path):
            yield entry_at(path, os.path.basename(path), self._shelf)
        elif is_markdown(path):
            yield self._faulty(path, f"a skill is a folder; move it to NAME/{SKILL_FILE}")

    def _enter(self, folder: _Folder, item: os.DirEntry[str]) -> _Folder | None:
        names = (*folder.names, item.name)
        if len(names) >= MAX_DEPTH or not os.path.isdir(item.path):
            return None
        real = os.path.join(folder.real, item.name)
        real = os.path.realpath(real) if item.is_symlink() else real
        return _Folder(item.path, real, names) if self._shelf.reaches(real) else None

    def _items(self, folder: _Folder) -> list[os.DirEntry[str]]:
        if folder.real in self._searched or self._room < 0:
            return []
        self._searched.add(folder.real)
        items = visible_items(folder.path)
        room, self._room = self._room, self._room - len(items)
        return items[:room]

    def _faulty(self, path: str, fault: str) -> Entry:
        name = as_name(os.path.basename(path)).removesuffix(".md")
        return Entry(name, path, self._shelf, fault=fault)


def visible_items(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            kept = [i for i in items if i.name[0] != "." and i.name.lower() not in _SKIPPED]
    except OSError:
        return []
    return sorted(kept, key=lambda item: item.name)


def _skill_file(folder: str) -> str | None:
    if os.path.lexists(usual := f"{folder}/{SKILL_FILE}"):
        return usual
    return next((item.path for item in visible_items(folder) if is_skill_file(item.name)), None)
