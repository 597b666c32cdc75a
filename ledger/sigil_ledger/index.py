"""`ledger.sqlite3`: a disposable view of the journal, brought up to date by whoever asks."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TypeVar

from sigil_ledger import tables
from sigil_ledger.errors import IndexBusyError, LedgerError, NewerFormatError, StorageError
from sigil_ledger.files import LockHeldError, locked, open_private, remove_if_present
from sigil_ledger.journal import START, Journal, JournalReplacedError, Position
from sigil_ledger.liveness import is_alive
from sigil_ledger.lookup import Lookup
from sigil_ledger.seal import unsealed
from sigil_ledger.tables import Database

LOCK_PATIENCE_SECONDS = 10.0
HURRIED_SECONDS = 0.5
_BATCHES_PER_COMMIT = 25
_RECENT_BYTES = 1_000_000
_UNAVAILABLE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
_SIGNS_OF_GARBLED_ROWS = (AttributeError, LookupError, TypeError, ValueError)
_ABORT_IF_RUNNING = "UPDATE turns SET outcome = 'aborted' WHERE turn_id = ? AND outcome = 'running'"

_Answer = TypeVar("_Answer")
_Question = Callable[[Database], _Answer]
Progress = Callable[[float], None]
"""Told the share of a long job that is done. It may raise to stop the job."""


def unobserved(_share: float) -> None:
    """The progress of a job that nobody watches."""


class Index:
    def __init__(self, state_dir: str, journal: Journal) -> None:
        self._state_dir = state_dir
        self._journal = journal
        self._path = os.path.join(state_dir, "ledger.sqlite3")
        self._lock_path = os.path.join(state_dir, "ledger.lock")

    def query(self, question: _Question[_Answer], progress: Progress = unobserved) -> _Answer:
        """Where the file is locked or cannot be written, an index in memory answers instead."""
        with (
            suppress(OSError, StorageError, sqlite3.DatabaseError, JournalReplacedError),
            self._held(progress) as announcing,
        ):
            return self._ask_or_rebuild(question, announcing)
        return self._ask_in_memory(question, progress, START)

    def query_hurriedly(self, question: _Question[_Answer]) -> _Answer:
        """For the prompt: a long rebuild is left to a thread, and IndexBusyError says so."""
        deadline = time.monotonic() + HURRIED_SECONDS

        def give_up_when_late(share: float) -> None:
            if time.monotonic() >= deadline:
                raise IndexBusyError(share)

        try:
            return self.query(question, give_up_when_late)
        except IndexBusyError:
            with suppress(RuntimeError):  # No thread to be had: the next query goes on from here.
                threading.Thread(target=self._catch_up_if_free, daemon=True).start()
            raise

    def query_recent(self, question: _Question[_Answer]) -> _Answer:
        """From the journal's last lines alone, which needs no index."""
        start = self._journal.near_end(_RECENT_BYTES)
        return self._ask_in_memory(question, unobserved, start)

    @contextmanager
    def discarded(self, progress: Progress) -> Iterator[Progress]:
        """Nobody builds it anew meanwhile. Others wait for as long as they are told of progress."""
        with self._held(progress) as announcing:
            self._remove()
            yield announcing

    def _catch_up_if_free(self) -> None:
        with (
            suppress(OSError, LedgerError, sqlite3.DatabaseError, JournalReplacedError),
            locked(self._lock_path, 0),
        ):
            self._ask_or_rebuild(lambda db: None, self._announce)

    @contextmanager
    def _held(self, progress: Progress) -> Iterator[Progress]:
        """Waits for as long as the holder's rebuild moves on. Gives a way to announce ours."""

        def announcing(share: float) -> None:
            self._announce(share)
            progress(share)

        with ExitStack() as stack:
            share, moved = 0.0, time.monotonic()
            while True:
                try:
                    stack.enter_context(locked(self._lock_path, 0.05))
                    break
                except LockHeldError:
                    if (latest := self._announced()) != share:
                        share, moved = latest, time.monotonic()
                    if time.monotonic() - moved >= LOCK_PATIENCE_SECONDS:
                        raise
                progress(share)
            if self._announced():
                self._announce(0)
            yield announcing

    def _announce(self, share: float) -> None:
        with suppress(OSError), open(self._lock_path, "r+") as file:
            file.write(f"{share:.6f}")

    def _announced(self) -> float:
        with suppress(OSError, ValueError), open(self._lock_path) as file:
            return float(file.read())
        return 0.0

    def _ask_or_rebuild(self, question: _Question[_Answer], progress: Progress) -> _Answer:
        try:
            return self._ask_file(question, progress)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNAVAILABLE:
                raise
        except (JournalReplacedError, *_SIGNS_OF_GARBLED_ROWS):
            pass
        self._remove()
        return self._ask_file(question, progress)

    def _remove(self) -> None:
        for ending in ("-journal", "", ".seal"):
            remove_if_present(self._path + ending)

    def _ask_file(self, question: _Question[_Answer], progress: Progress) -> _Answer:
        os.close(open_private(self._path, os.O_RDWR))  # SQLite would make it readable by others.
        with unsealed(self._path) as is_intact, self._connected(self._path) as db:
            if not is_intact:
                raise ValueError("something else has changed the index")
            return self._ask(db, question, progress, START)

    def _ask_in_memory(
        self, question: _Question[_Answer], progress: Progress, start: Position
    ) -> _Answer:
        try:
            with self._connected(":memory:") as db:
                return self._ask(db, question, progress, start)
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"SQLite {sqlite3.sqlite_version} cannot index the ledger: {error}; "
                "use a Python with SQLite 3.34 or later and FTS5"
            ) from error
        except (JournalReplacedError, ValueError) as error:
            raise StorageError(f"{self._journal.path} changed meanwhile; try again") from error

    @contextmanager
    def _connected(self, path: str) -> Iterator[Database]:
        with closing(sqlite3.connect(path, timeout=0.25, factory=Database)) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > tables.VERSION:
                raise NewerFormatError(self._path, version, tables.VERSION)
            db.execute("PRAGMA synchronous = OFF")
            if version < tables.VERSION:
                db.executescript(tables.SCHEMA)  # Fails on an older index, which is then rebuilt.
            db.executescript("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -98304")
            yield db

    def _ask(
        self, db: Database, question: _Question[_Answer], progress: Progress, start: Position
    ) -> _Answer:
        self._catch_up(db, progress, start)
        running = db.execute("SELECT turn_id FROM turns WHERE outcome = 'running'").fetchall()
        if gone := [turn_id for (turn_id,) in running if not is_alive(self._state_dir, turn_id)]:
            self._catch_up(db, progress, start)  # One may have ended properly meanwhile.
            db.executemany(_ABORT_IF_RUNNING, [(turn_id,) for turn_id in gone])
            db.commit()
        return question(db)

    def _catch_up(self, db: Database, progress: Progress, start: Position) -> None:
        row = db.execute("SELECT * FROM progress").fetchone()
        start = Position(*row) if row else start
        db.lookup = Lookup(self._journal)
        if any(self._journal.read_after(start)):
            self._take_in(db, progress, start)

    def _take_in(self, db: Database, progress: Progress, start: Position) -> None:
        from sigil_ledger.indexing import BatchWriter
        from sigil_ledger.reading_ahead import batches_read_ahead

        for count, (batch, position) in enumerate(batches_read_ahead(self._journal, start), 1):
            db.lookup = Lookup(self._journal)
            BatchWriter(db, batch).write()
            db.execute("DELETE FROM progress")
            db.execute("INSERT INTO progress VALUES (?, ?, ?, ?)", position)
            if count % _BATCHES_PER_COMMIT == 0:
                db.commit()
            try:
                if (share := self._journal.share_before(position)) < 1:
                    progress(share)
            except IndexBusyError:
                db.commit()
                raise
        db.commit()
