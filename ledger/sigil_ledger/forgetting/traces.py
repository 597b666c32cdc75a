"""Cutting a session's trace at the first copy of something that is to go.

Each request extends the one before, and a summary or an answer may repeat anything in it. So from
the first copy on no prompt is kept, while all before it still verifies.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sigil_ledger.encoding import sql_text
from sigil_ledger.forgetting.wanted import Test
from sigil_ledger.trace import TraceStore
from sigil_ledger.trace_database import reading, vacuum, writing
from sigil_ledger.trace_graph import graph_of

_PROMPT_PARTS = ("message", "tool_list", "request_fields")
_STEPS = ("assistant_message", "tool_result")
_WHOLES = ("prompt", "turn", *_STEPS)


class Doomed(NamedTuple):
    """What is to go from one trace."""

    turn_ids: Collection[str]
    prompt_ids: Collection[str]
    is_copy: Test
    keeps_later_steps: bool
    """Later replies and tool results can stay where `is_copy` would find the secret in them."""


class _Row(NamedTuple):
    id: str
    kind: str
    is_doomed: bool


def turns_holding(store: TraceStore, holds: Test, owners: Mapping[str, str]) -> set[str]:
    """The turns whose own replies or tool results pass the test. `owners` maps prompts to turns."""
    found = set()
    with reading(store.path) as db:
        rows = db.execute("SELECT id, kind, body FROM objects WHERE kind IN (?, ?)", _STEPS)
        for step, kind, _ in [row for row in rows if holds(row[2])]:
            replies = _linked(db, [step]) if kind == "tool_result" else {step}
            found |= {owners.get(prompt, "") for prompt in _linked(db, replies)}
    return found - {""}


def replays(store: TraceStore) -> list[set[str]]:
    """For each, the ids of the prompt that was asked for and of the one that was sent."""
    with graph_of(store) as graph:
        made = graph.derivations()
    return [set(each["input_ids"]) for each in made if each["producer"] == "replay"]


def absent(store: TraceStore, object_ids: Iterable[str]) -> set[str]:
    query = "SELECT 1 FROM objects WHERE id = ?"
    with reading(store.path) as db:
        return {each for each in object_ids if not db.execute(query, [sql_text(each)]).fetchone()}


def doomed_objects(store: TraceStore, doomed: Doomed) -> dict[str, str]:
    """The kind of each object that `cut` would remove, by its id."""
    with reading(store.path) as db:
        return _doomed_objects(db, doomed)


def cut(store: TraceStore, doomed: Doomed) -> None:
    with writing(store.path) as db:
        db.execute("PRAGMA secure_delete = ON")
        gone = _doomed_objects(db, doomed)
        db.execute("CREATE TABLE IF NOT EXISTS forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID")
        for statement in (
            "INSERT OR IGNORE INTO forgotten VALUES (?)",
            "DELETE FROM objects WHERE id = ?",
            "DELETE FROM edges WHERE source = ?",
        ):
            db.executemany(statement, [(object_id,) for object_id in gone])
        # The same content can be stored again later, and is then no longer forgotten.
        db.execute("DELETE FROM forgotten WHERE id IN (SELECT id FROM objects)")
        for table, column in (
            ("derivations", "output_id"),
            ("refs", "object_id"),
            ("prompt_shortcuts", "prompt_id"),
        ):
            db.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT id FROM objects)")
    vacuum(store.path)


def _doomed_objects(db: sqlite3.Connection, doomed: Doomed) -> dict[str, str]:
    own = _own_objects(db, doomed)
    rows = [
        _Row(object_id, kind, object_id in own or doomed.is_copy(body))
        for object_id, kind, body in db.execute("SELECT id, kind, body FROM objects ORDER BY rowid")
    ]
    first = next((number for number, row in enumerate(rows) if row.is_doomed), None)
    if first is None:
        return {}
    spared = ("turn", *_STEPS) if doomed.keeps_later_steps else ("turn",)
    gone = {row.id: row.kind for row in rows[first:] if row.is_doomed or row.kind not in spared}
    needed = _linked(db, (row.id for row in rows[:first] if row.kind == "prompt"))
    # Another tool has its own kinds for the parts of a prompt.
    released = _linked(db, (object_id for object_id, kind in gone.items() if kind == "prompt"))
    parts = (
        row
        for row in rows[:first]
        if row.kind in _PROMPT_PARTS or (row.id in released and row.kind not in _WHOLES)
    )
    return gone | {row.id: row.kind for row in parts if row.id not in needed}


def _own_objects(db: sqlite3.Connection, doomed: Doomed) -> set[str]:
    """A turn that was killed has no object of its own, so its steps are found from its prompts."""
    replies = _products(db, doomed.prompt_ids, "assistant_message")
    own = {*doomed.prompt_ids, *replies, *_products(db, replies, "tool_result")}
    for object_id, body in db.execute("SELECT id, body FROM objects WHERE kind = 'turn'"):
        if _turn_id_in(body) in doomed.turn_ids:
            own |= {object_id, *_linked(db, [object_id])}
    return own


def _turn_id_in(body: bytes) -> str:
    try:
        return str(json.loads(body)["data"]["turn_id"])
    except (ValueError, LookupError, TypeError):
        return ""


def _linked(db: sqlite3.Connection, sources: Iterable[str]) -> set[str]:
    query = "SELECT target FROM edges WHERE source = ?"
    return {target for source in sources for (target,) in db.execute(query, [source])}


def _products(db: sqlite3.Connection, targets: Iterable[str], kind: str) -> set[str]:
    query = "SELECT id FROM edges CROSS JOIN objects ON id = source WHERE target = ? AND kind = ?"
    return {each for target in targets for (each,) in db.execute(query, [sql_text(target), kind])}
