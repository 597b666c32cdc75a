"""How a batch of rows enters the index's tables."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from sigil_ledger.batch import CHECKSUM, MOMENT, OUTCOME, TEXT, TURN_ID, WORKFLOW, Batch, TurnRow
from sigil_ledger.tables import TEXT_END, Database

_Rows = Sequence[tuple[object, ...]]
_ROWS_PER_STATEMENT = 100
# With OR IGNORE no statement can stop halfway, so SQLite keeps no copies of pages for it.
_INSERT_TURNS = "INSERT OR IGNORE INTO turns VALUES {}"
_UPSERT_EFFECTS = (
    "INSERT OR IGNORE INTO effects VALUES {} ON CONFLICT (turn_id, effect_id) DO UPDATE "
    "SET changed_path = excluded.changed_path, text = excluded.text, "
    "has_hashes = excluded.has_hashes, place = excluded.place, checksum = excluded.checksum"
)


class BatchWriter:
    def __init__(self, db: Database, batch: Batch) -> None:
        self._db = db
        self._batch = batch
        self._free_after: dict[int, int] = {}

    def write(self) -> None:
        db, batch = self._db, self._batch
        _insert(db, _UPSERT_EFFECTS, batch.effects)
        _insert(db, "INSERT OR IGNORE INTO other_events VALUES {}", batch.other_events)
        self._add_turns_of_late_changes()
        _insert(db, "INSERT OR IGNORE INTO prompts_so_far VALUES {}", self._prompts_so_far())
        touched = self._add_effects_to_texts()
        # Out of order, each row would make the text search write a segment of its own.
        texts = sorted(self._store_turns(list(batch.turns.values())))
        moments = _select(db, "SELECT turn_id, moment FROM turns", touched)
        touches = [(path, moment) for turn_id, moment in moments for path in touched[turn_id]]
        _insert(db, "INSERT OR IGNORE INTO touches VALUES {}", touches)
        db.executemany("INSERT INTO search (rowid, text) VALUES (?, ?)", texts)

    def _add_turns_of_late_changes(self) -> None:
        earlier = self._batch.changed_files - self._batch.turns.keys()
        for place, checksum in _select(self._db, "SELECT place, checksum FROM turns", earlier):
            self._batch.add_lines([self._db.line(place, checksum)], place)

    def _prompts_so_far(self) -> _Rows:
        """Each record of an unfinished turn names only its latest prompt."""
        return [
            (turn_id, prompt_id)
            for turn_id, row in self._batch.turns.items()
            if row[OUTCOME] == "running"
            for prompt_id in self._batch.prompts_so_far.get(turn_id, ())
        ]

    def _add_effects_to_texts(self) -> dict[str, set[str]]:
        """Gives the files and folders that each turn touched."""
        turns, changed = self._batch.turns, self._batch.changed_files
        texts = {
            turn_id: [row[TEXT]]
            for turn_id, row in turns.items()
            if row[WORKFLOW] != "run" or turn_id in changed
        }
        touched: dict[str, set[str]] = {}
        query = "SELECT turn_id, text, changed_path FROM effects"
        for turn_id, text, path in _select(self._db, query, texts):
            texts[turn_id] += text, TEXT_END
            if path:
                touched.setdefault(turn_id, set()).update(_path_and_folders(path))
        for turn_id, parts in texts.items():
            row = turns[turn_id]
            turns[turn_id] = (*row[:6], "".join(parts), *row[7:])
        return touched

    def _store_turns(self, rows: list[TurnRow]) -> list[tuple[int, str]]:
        """The texts that are new to the search, each with its turn's key."""
        (latest,) = self._db.execute("SELECT coalesce(max(moment), -1) FROM turns").fetchone()
        known = self._checksums([row for row in rows if row[MOMENT] <= latest])
        new = [row for row in rows if row[TURN_ID] not in known] if known else rows
        if _insert(self._db, _INSERT_TURNS, new) < len(new):  # An id or a moment was taken.
            stored = self._checksums(new)
            new = [row for row in new if stored.get(row[TURN_ID]) == row[CHECKSUM]]
        texts = [(row[MOMENT], row[TEXT]) for row in new]
        if len(new) < len(rows):
            placed = {row[TURN_ID] for row in new}
            others = [row for row in rows if row[TURN_ID] not in placed]
            texts += filter(None, map(self._replace_or_move, others))
        return texts

    def _checksums(self, rows: list[TurnRow]) -> dict[str, int]:
        """Of those among `rows` that are stored, by their ids."""
        turn_ids = (row[TURN_ID] for row in rows)
        return dict(_select(self._db, "SELECT turn_id, checksum FROM turns", turn_ids))

    def _replace_or_move(self, row: TurnRow) -> tuple[int, str] | None:
        db = self._db
        old = next(_select(db, "SELECT moment, text FROM turns", [row[TURN_ID]]), None)
        moment = old[0] if old else self._next_free_moment(row[MOMENT])
        _insert(db, "INSERT OR REPLACE INTO turns VALUES {}", [(moment, *row[1:])])
        if old and old[1] == row[TEXT]:
            return None
        if old:
            db.execute("INSERT INTO search (search, rowid, text) VALUES ('delete', ?, ?)", old)
        return moment, row[TEXT]

    def _next_free_moment(self, taken: int) -> int:
        moment = self._free_after.get(taken, taken)
        later = self._db.execute("SELECT moment FROM turns WHERE moment >= ? ORDER BY 1", [moment])
        for (other,) in later:
            if other != moment:
                break
            moment += 1
        self._free_after[taken] = moment
        return moment


def _insert(db: sqlite3.Connection, statement: str, rows: _Rows) -> int:
    return sum(cursor.rowcount for cursor in _run_in_groups(db, statement, rows))


def _select(db: sqlite3.Connection, query: str, turn_ids: Iterable[str]) -> Iterator[Any]:
    query += " WHERE turn_id IN (VALUES {})"
    return chain.from_iterable(_run_in_groups(db, query, [(each,) for each in turn_ids]))


def _run_in_groups(db: sqlite3.Connection, statement: str, rows: _Rows) -> Iterator[sqlite3.Cursor]:
    """Many rows in each statement's `{}`, since starting one costs more than a row does."""
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        group = rows[start : start + _ROWS_PER_STATEMENT]
        places = ",".join([f"({','.join('?' * len(group[0]))})"] * len(group))
        yield db.execute(statement.format(places), list(chain.from_iterable(group)))


def _path_and_folders(path: str) -> Iterator[str]:
    """The root is the empty string."""
    yield path
    while path:
        path = path.rpartition("/")[0]
        yield path
