"""The SQLite file of memories. Everything here may raise a LedgerError."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from sigil_ledger.database import Format
from sigil_ledger.errors import NotFoundError
from sigil_sh.config.places import memory_path, places
from sigil_sh.config.project import project_of
from sigil_sh.config.settings import Env
from sigil_sh.memory.entry import Memory
from sigil_sh.memory.ranking import ID_BITS, index_row, ranked_ids
from sigil_sh.memory.words import folded, keywords_of, words_of

_USER = 0
_SCHEMA = (
    "CREATE TABLE projects (scope INTEGER PRIMARY KEY, path BLOB UNIQUE)",
    # No id is used twice, or a staged `forget` could hit another memory.
    "CREATE TABLE memories (id INTEGER PRIMARY KEY AUTOINCREMENT, scope INTEGER, text TEXT, "
    "version INTEGER, time REAL, fingerprint BLOB, UNIQUE (scope, fingerprint))",
    "CREATE INDEX by_scope ON memories (scope)",
    "CREATE VIRTUAL TABLE search USING fts5(words, tokenize = 'porter unicode61')",
)
_FORMAT = Format(1, _SCHEMA, "your memory", "secure_delete = ON")
_SELECT = "SELECT id, path, text, version, time FROM memories LEFT JOIN projects USING (scope)"


class Memories:
    """The store as it is seen from one project, within one transaction."""

    def __init__(self, db: sqlite3.Connection, project: str) -> None:
        self._db = db
        self._project = os.fsencode(project)

    def preferences(self, limit: int | None) -> list[Memory]:
        return self._newest("scope = ?", [_USER], limit)

    def here(self, limit: int | None) -> list[Memory]:
        """Preferences, then this project's facts."""
        return [
            each for scope in self._scopes() for each in self._newest("scope = ?", [scope], limit)
        ][:limit]

    def everywhere(self, limit: int | None) -> list[Memory]:
        return self._newest("1", [], limit)

    def with_id(self, memory_id: int) -> Memory | None:
        found = self._newest("id = ?", [memory_id], 1) if 0 < memory_id < 1 << ID_BITS else []
        return found[0] if found else None

    def search(self, question: str, limit: int | None) -> list[Memory]:
        ids = ranked_ids(self._db, keywords_of(question), self._scopes(), limit)
        return list(filter(None, map(self.with_id, ids)))

    def add(self, text: str, *, is_preference: bool) -> tuple[Memory, bool]:
        """Also whether anything changed. Another spelling of a known text is its next version."""
        scope = _USER if is_preference else self._project_scope()
        key = [scope, hashlib.sha256(folded(text).rstrip(".!。 ").encode()).digest()[:16]]
        is_same = "scope = ? AND fingerprint = ?"
        known = self._newest(is_same, key, 1)
        if known and known[0].text == text:
            return known[0], False
        memory_id, version = (known[0].id, known[0].version + 1) if known else (None, 1)
        self._db.execute(
            "REPLACE INTO memories (id, text, version, time, scope, fingerprint) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (memory_id, text, version, time.time(), *key),
        )
        (memory,) = self._newest(is_same, key, 1)
        self._db.execute(
            "REPLACE INTO search (rowid, words) VALUES (?, ?)",
            (index_row(scope, memory.id), " ".join(words_of(text))),
        )
        return memory, True

    def remove(self, ids: Collection[int]) -> None:
        execute = self._db.execute
        for memory_id in ids:
            for (scope,) in execute("SELECT scope FROM memories WHERE id = ?", [memory_id]):
                execute("DELETE FROM search WHERE rowid = ?", [index_row(scope, memory_id)])
            execute("DELETE FROM memories WHERE id = ?", [memory_id])
        execute("DELETE FROM projects WHERE scope NOT IN (SELECT scope FROM memories)")
        # Until its segments are merged, the index keeps a deleted row's words.
        execute("INSERT INTO search (search) VALUES ('optimize')")

    def _scopes(self) -> list[int]:
        rows = self._db.execute("SELECT scope FROM projects WHERE path = ?", [self._project])
        return [_USER, *(scope for (scope,) in rows)]

    def _project_scope(self) -> int:
        self._db.execute("INSERT OR IGNORE INTO projects (path) VALUES (?)", [self._project])
        return self._scopes()[-1]

    def _newest(self, condition: str, values: list[Any], limit: int | None) -> list[Memory]:
        query = f"{_SELECT} WHERE {condition} ORDER BY id DESC LIMIT ?"
        return [
            Memory(memory_id, path and os.fsdecode(path), *rest)
            for memory_id, path, *rest in self._db.execute(query, [*values, limit or -1])
        ]


class MemoryStore:
    def __init__(self, env: Env, cwd: str) -> None:
        self.path = memory_path(places(env, cwd).state_dir)
        self.project = project_of(cwd, env)

    @contextmanager
    def reading(self, patience_seconds: float = 5.0) -> Iterator[Memories]:
        with _FORMAT.reading(self.path, patience_seconds) as db:
            yield Memories(db, self.project)

    @contextmanager
    def writing(self) -> Iterator[Memories]:
        with _FORMAT.writing(self.path) as db:
            yield Memories(db, self.project)

    def get(self, memory_id: int) -> Memory:
        with self.reading() as memories:
            if memory := memories.with_id(memory_id):
                return memory
        raise NotFoundError(f"there is no memory {memory_id}; `sigil memory list` shows the ids")

    def ids_holding(self, is_wanted: Callable[[str], bool]) -> list[int]:
        with self.reading() as memories:
            return [each.id for each in memories.everywhere(None) if is_wanted(each.text)]

    def forget(self, ids: Collection[int]) -> None:
        """Leaves none of their bytes in the file."""
        with self.writing() as memories:
            memories.remove(ids)
        _FORMAT.vacuum(self.path)
