"""One session's content-addressed objects, what each was derived from, and names for them."""

import json
import os
import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from sigil_ledger.encoding import canonical_json, compact_json, content_hash, sql_text
from sigil_ledger.errors import (
    AmbiguousIdError,
    DamagedError,
    ForgottenError,
    NotFoundError,
)
from sigil_ledger.masking import KEYLESS, Masker, mask_name
from sigil_ledger.trace_database import reading, writing


class TraceObject(TypedDict):
    id: str
    kind: str
    schema: str
    data: Any
    links: list[str]


class Derivation(TypedDict):
    id: str
    producer: str
    output_id: str
    input_ids: list[str]
    params: dict[str, Any]
    created_at: float


class TraceStore:
    """Holds nothing open, so any thread may use it. All that it stores is masked, then hashed."""

    def __init__(self, folder: str, masker: Masker = KEYLESS) -> None:
        self.masker = masker
        self.path = os.path.join(os.path.abspath(folder), "trace.sqlite3")

    def put(self, kind: str, data: object, links: Sequence[str] = ()) -> str:
        """Store a JSON value with the schema `sigil.KIND.v1`, and give its id."""
        masked = self.masker.mask_value(data)
        with writing(self.path) as db:
            return insert_object(db, mask_name(kind), masked, list(map(mask_name, links)))

    def get(self, name: str) -> TraceObject:
        """`name` is a ref, an id or a unique prefix of an object's or a turn's id."""
        with reading(self.path) as db:
            return load_object(db, resolve_name(db, name))

    def set_ref(self, name: str, object_id: str) -> None:
        with writing(self.path) as db:
            db.execute(
                "INSERT OR REPLACE INTO refs VALUES (?, ?)",
                (sql_text(mask_name(name)), resolve_name(db, object_id)),
            )

    def derive(
        self,
        producer: str,
        output_id: str,
        input_ids: Sequence[str],
        params: Mapping[str, object] | None = None,
    ) -> str:
        """Note that `producer` made one object from others, and give the note's id."""
        content = {"producer": producer, "output_id": output_id, "input_ids": list(input_ids)}
        masked = self.masker.mask_value({**content, "params": dict(params or {})})
        derivation_id = content_hash(canonical_json(masked))
        with writing(self.path) as db:
            insert_derivation(db, {"id": derivation_id, **masked, "created_at": time.time()})
        return derivation_id

    def derivations_of(self, output_id: str) -> list[Derivation]:
        with reading(self.path) as db:
            return load_derivations(db, output_id)


def insert_object(
    db: sqlite3.Connection, kind: str, masked_data: object, links: Sequence[str] = ()
) -> str:
    body = {"kind": kind, "schema": f"sigil.{kind}.v1", "data": masked_data, "links": links}
    # The id ignores key order, but the body keeps it: a model sees the order of a tool's schema.
    stored = compact_json(body)
    object_id = content_hash(canonical_json(json.loads(stored)))
    insert_body(db, object_id, kind, time.time(), stored, links)
    return object_id


def insert_body(
    db: sqlite3.Connection,
    object_id: str,
    kind: str,
    created_at: float,
    body: bytes,
    links: Sequence[str],
) -> bool:
    """False if the store held the object already."""
    _insert_edges(db, object_id, links)
    row = (object_id, sql_text(kind), created_at, body)
    return db.execute("INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?)", row).rowcount > 0


def insert_derivation(db: sqlite3.Connection, masked: Mapping[str, Any]) -> bool:
    """False if the store held it already."""
    _insert_edges(db, masked["output_id"], masked["input_ids"])
    row = (sql_text(masked["id"]), sql_text(masked["output_id"]), compact_json(masked))
    return db.execute("INSERT OR IGNORE INTO derivations VALUES (?, ?, ?)", row).rowcount > 0


def load_derivations(db: sqlite3.Connection, output_id: str) -> list[Derivation]:
    rows = db.execute(
        "SELECT body FROM derivations WHERE output_id = ? ORDER BY rowid", [sql_text(output_id)]
    )
    return [json.loads(body) for (body,) in rows]


def _insert_edges(db: sqlite3.Connection, source: str, targets: Sequence[str]) -> None:
    edges = [(sql_text(source), sql_text(target)) for target in targets]
    db.executemany("INSERT OR IGNORE INTO edges VALUES (?, ?)", edges)


def load_object(db: sqlite3.Connection, object_id: str) -> TraceObject:
    row = db.execute("SELECT body FROM objects WHERE id = ?", [sql_text(object_id)]).fetchone()
    if row is None:
        refuse_if_forgotten(db, object_id)
        raise NotFoundError(f"{object_id} is no longer in this session's trace")
    return verified(object_id, row[0])


def verified(object_id: str, stored: bytes) -> TraceObject:
    try:
        body: TraceObject = json.loads(stored)
        if content_hash(canonical_json(body)) == object_id:
            return {**body, "id": object_id}
    except ValueError:
        pass
    raise DamagedError(f"{object_id} no longer matches its id; restore the trace from a backup")


def refuse_if_forgotten(db: sqlite3.Connection, id_start: str) -> None:
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'forgotten'").fetchone():
        query = "SELECT id FROM forgotten WHERE id >= ?1 AND id < ?1 || 'g'"
        if row := db.execute(query, [sql_text(id_start)]).fetchone():
            raise ForgottenError(row[0])


def resolve_name(db: sqlite3.Connection, name: str) -> str:
    stored = sql_text(mask_name(name))
    if ref := db.execute("SELECT object_id FROM refs WHERE name = ?", [stored]).fetchone():
        return str(ref[0])
    digits = stored.lower().removeprefix("sha256:")
    turn_digits = stored.removeprefix("turn/")
    rows = db.execute(
        "SELECT id FROM objects WHERE id >= ?1 AND id < ?1 || 'g' UNION "
        "SELECT object_id FROM refs WHERE name >= ?2 AND name < ?2 || char(1114111) LIMIT 2",
        ("sha256:" + digits, "turn/" + turn_digits),
    ).fetchall()
    if not (rows and digits and turn_digits):
        refuse_if_forgotten(db, "sha256:" + (digits or "?"))
        raise NotFoundError(f"this session's trace has no {name!r}; `sigil trace log` lists it")
    if len(rows) > 1:
        raise AmbiguousIdError(f"several trace objects start with {name!r}; give more of the id")
    return str(rows[0][0])
