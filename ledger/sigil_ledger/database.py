"""A private, versioned SQLite file. It has a rollback journal, so no WAL keeps what was deleted."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from sigil_ledger.errors import DamagedError, NewerFormatError, StorageError
from sigil_ledger.files import open_private, storage_errors

# Closing any descriptor of a file drops the locks that SQLite holds on it in other threads.
_creating = threading.Lock()
_PATIENCE_SECONDS, _PATIENCE_ONCE_LOCKED = 5.0, 0.05
# A turn writes many times, and would wait for a suspended holder at each.
_found_locked: set[str] = set()


class Format(NamedTuple):
    version: int
    schema: tuple[str, ...]
    content: str
    """What the file holds, in the user's words."""
    writing_pragma: str

    @contextmanager
    def writing(self, path: str) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._translated_errors(path):
            with _creating:
                if not os.path.exists(path):  # SQLite would make it readable by others.
                    os.close(open_private(path, os.O_RDWR))
            patience = _PATIENCE_ONCE_LOCKED if path in _found_locked else _PATIENCE_SECONDS
            with closing(sqlite3.connect(path, timeout=patience)) as db:
                db.executescript(f"PRAGMA {self.writing_pragma}; BEGIN IMMEDIATE")
                if self._version_of(db, path) == 0:
                    self._create_tables(db)
                yield db
                db.commit()
            _found_locked.discard(path)

    @contextmanager
    def reading(
        self, path: str, patience_seconds: float = _PATIENCE_SECONDS
    ) -> Iterator[sqlite3.Connection]:
        """Changes nothing and makes no file: a store that was never written reads as empty."""
        with self._translated_errors(path):
            with _creating:
                exists = os.path.exists(path)
            if exists:
                # Not `mode=ro`, which could not roll back what a killed writer left half done.
                with closing(sqlite3.connect(path, timeout=patience_seconds)) as db:
                    db.executescript("PRAGMA query_only = ON; BEGIN")
                    if self._version_of(db, path):
                        yield db
                        return
            with closing(sqlite3.connect(":memory:")) as db:
                self._create_tables(db)
                yield db

    def vacuum(self, path: str) -> None:
        """Write the file anew, with nothing left of deleted rows."""
        with self._translated_errors(path), closing(sqlite3.connect(path)) as db:
            db.executescript("PRAGMA temp_store = MEMORY; VACUUM")

    def _version_of(self, db: sqlite3.Connection, path: str) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > self.version:
            raise NewerFormatError(path, version, self.version)
        return version

    def _create_tables(self, db: sqlite3.Connection) -> None:
        for statement in self.schema:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {self.version}")

    @contextmanager
    def _translated_errors(self, path: str) -> Iterator[None]:
        try:
            with storage_errors(path):
                yield
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                _found_locked.add(path)
                message = f"another process has locked {path}; resume or end it"
                raise StorageError(message) from error
            raise StorageError(
                f"cannot use {path}: {error}; check the free space and its permissions"
            ) from error
        except sqlite3.DatabaseError as error:
            raise DamagedError(
                f"{path} is damaged ({error}); delete it to start {self.content} afresh"
            ) from error
