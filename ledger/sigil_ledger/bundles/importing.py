"""Taking a bundle in: all of it, or none."""

import json
import os
import sqlite3
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from sigil_ledger import queries
from sigil_ledger.bundles.exporting import StoreOf
from sigil_ledger.bundles.reading import Bundle, Trace, body_of
from sigil_ledger.encoding import compact_json, sql_text
from sigil_ledger.errors import LedgerError
from sigil_ledger.files import locked, storage_errors
from sigil_ledger.index import Progress, unobserved
from sigil_ledger.ledger import Ledger
from sigil_ledger.tables import Database
from sigil_ledger.trace import insert_body, insert_derivation
from sigil_ledger.trace_database import writing

_LOCK_PATIENCE_SECONDS = 10.0
_Added = dict[str, list[tuple[str]]]


class Imported(NamedTuple):
    """Records and objects that were new, and records that were here already."""

    records: int
    objects: int
    known_records: int


def import_bundle(
    ledger: Ledger, bundle: Bundle, store_of: StoreOf, progress: Progress = unobserved
) -> Imported:
    """The records go last, in one step: until then no query can see a part of the bundle."""
    lock_path = os.path.join(ledger.state_dir, "import.lock")
    objects = 0
    with (
        storage_errors(lock_path),
        locked(lock_path, _LOCK_PATIENCE_SECONDS),
        ExitStack() as undo,
    ):
        new = ledger.ask(lambda db: [line for line in bundle.records if _is_news(db, line)])
        for number, (session, trace) in enumerate(bundle.traces.items()):
            path = store_of(session).path
            if not os.path.exists(path):
                undo.callback(_remove_store, path)
            with writing(path) as db:
                added = _add_trace(db, trace)
            undo.callback(_take_back, path, added)
            objects += len(added["objects"])
            progress(number / len(bundle.traces))
        if new:
            ledger.journal.append_atomically(map(json.loads, new))
        undo.pop_all()
    return Imported(len(new), objects, len(bundle.records) - len(new))


def _is_news(db: Database, line: bytes) -> bool:
    record = json.loads(line)
    stored = queries.stored_version(db, record)
    return stored is None or _how_settled(record) > _how_settled(stored)


def _how_settled(record: Mapping[str, Any]) -> tuple[bool, ...]:
    """Orders the records of one turn or effect, so that an old bundle undoes no later result."""
    resolved = record.get("resolved_outcome")
    return (
        not record.get("in_progress"),
        resolved == "executed",
        resolved not in (None, "started"),
        "output" in record,
    )


def _add_trace(db: sqlite3.Connection, trace: Trace) -> _Added:
    added: _Added = {"objects": [], "derivations": [], "refs": []}
    for found in map(json.loads, trace.objects):
        created_at, body = found.get("created_at") or time.time(), compact_json(body_of(found))
        if insert_body(db, found["id"], found["kind"], created_at, body, found["links"]):
            added["objects"].append((found["id"],))
    for derivation in map(json.loads, trace.derivations):
        if insert_derivation(db, derivation):
            added["derivations"].append((sql_text(derivation["id"]),))
    for name, object_id in trace.refs.items():
        row = (sql_text(name), object_id)
        if db.execute("INSERT OR IGNORE INTO refs VALUES (?, ?)", row).rowcount:
            added["refs"].append(row[:1])
    return added


def _take_back(path: str, added: _Added) -> None:
    with suppress(LedgerError), writing(path) as db:
        db.executemany("DELETE FROM edges WHERE source = ?", added["objects"])
        db.executemany("DELETE FROM objects WHERE id = ?", added["objects"])
        db.executemany("DELETE FROM derivations WHERE id = ?", added["derivations"])
        db.executemany("DELETE FROM refs WHERE name = ?", added["refs"])


def _remove_store(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
        os.rmdir(os.path.dirname(path))
