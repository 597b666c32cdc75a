"""The questions that the index answers."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, cast

from sigil_ledger.encoding import json_line, sql_text
from sigil_ledger.errors import AmbiguousIdError, NotFoundError
from sigil_ledger.masking import OPENING
from sigil_ledger.records import (
    EFFECT_SCHEMA,
    TURN_SCHEMA,
    Cost,
    Effect,
    Outcome,
    Turn,
    TurnWithEffects,
    no_cost,
    resolve_path,
)
from sigil_ledger.search import TurnFilter, as_stored, row_limit, select_turns
from sigil_ledger.tables import Database, moment_of

_TURN = "outcome, place, checksum"
_RUNS_PER_SUGGESTION = 3
_MOST_ANCESTORS = 2  # A sub-agent of the planner of a task.


class Change(NamedTuple):
    effect: Effect
    turn: Turn | None  # A bundle from another tool may hold an effect of no turn.


def turns(db: Database, filters: TurnFilter) -> list[Turn]:
    return [_turn(db, *row) for row in select_turns(db, _TURN, filters)]


def running_turns(db: Database) -> list[Turn]:
    rows = db.execute(f"SELECT {_TURN} FROM turns WHERE outcome = 'running'").fetchall()
    return [_turn(db, *row) for row in rows]


def last_turns(db: Database, sessions: Sequence[str]) -> dict[str, Turn]:
    return {name: turn for name in sessions for turn in turns(db, {"session": name, "limit": 1})}


def last_delegation(db: Database, session: str) -> Turn | None:
    turn = next(iter(turns(db, {"session": session, "delegated": True, "limit": 1})), None)
    with suppress(NotFoundError, AmbiguousIdError):
        for _ in range(_MOST_ANCESTORS):
            if turn and "parent_turn_id" in turn:
                turn = turn_with_effects(db, turn["parent_turn_id"])["turn"]
    return turn


def turn_with_effects(db: Database, id_or_prefix: str) -> TurnWithEffects:
    prefix = sql_text(id_or_prefix)
    rows = db.execute(
        f"SELECT turn_id, {_TURN} FROM turns WHERE turn_id >= ? AND turn_id < ? "
        "ORDER BY turn_id LIMIT 2",
        (prefix, prefix + "\U0010ffff"),
    ).fetchall()
    if not rows or not prefix:
        raise NotFoundError(f"no turn has the id {id_or_prefix!r}; `sigil log` lists them")
    turn_id, *row = rows[0]
    if len(rows) > 1 and turn_id != prefix:
        raise AmbiguousIdError(
            f"several turns start with {id_or_prefix!r}, such as {turn_id} and {rows[1][0]}; "
            "give more of the id"
        )
    return {"turn": _turn(db, *row), "effects": _effects(db, turn_id)}


def changes_to(db: Database, path: str, limit: int | None) -> list[Change]:
    rows = db.execute(
        "SELECT effects.place, effects.checksum, outcome, turns.place, turns.checksum "
        "FROM effects LEFT JOIN turns USING (turn_id) WHERE changed_path = ? "
        "AND changed_path != '' ORDER BY effects.moment DESC LIMIT ?",
        (as_stored(resolve_path(path)), row_limit(limit)),
    )
    return [Change(db.record(*row[:2]), row[2] and _turn(db, *row[2:])) for row in rows]


def cost_since(db: Database, session: str, since: float) -> Cost:
    found = turns(db, {"session": session, "delegated": True, "since": since})
    costs = [cast(dict[str, int], turn.get("cost") or {}) for turn in found]
    names = [*no_cost(), *["dollars"] * any("dollars" in cost for cost in costs)]
    return cast(Cost, {name: sum(cost.get(name) or 0 for cost in costs) for name in names})


def commands(db: Database, session: str, since: float, limit: int) -> list[Effect]:
    rows = db.execute(
        "SELECT effects.place, effects.checksum "
        "FROM turns INDEXED BY by_session CROSS JOIN effects USING (turn_id) "
        "WHERE session = ? AND turns.moment >= ? AND workflow = 'run' "
        "AND outcome NOT IN ('running', 'aborted') ORDER BY turns.moment DESC",
        (as_stored(session), moment_of(since)),
    )
    effects = (db.record(*row) for row in rows)
    finished = (each for each in effects if each["kind"] == "command" and "exit_status" in each)
    return list(islice(finished, row_limit(limit)))[::-1]


def succeeded_in(db: Database, cwd: str, limit: int) -> list[str]:
    # Grouping by the searchable text spares decoding the records of repeated lines.
    rows = db.execute(
        "SELECT place, checksum, max(moment) FROM (SELECT * FROM turns WHERE succeeded_in = ? "
        "AND succeeded_in != '' ORDER BY moment DESC LIMIT ?) "
        "GROUP BY text ORDER BY 3 DESC LIMIT ?",
        (as_stored(resolve_path(cwd)), row_limit(limit * _RUNS_PER_SUGGESTION), row_limit(limit)),
    )
    lines = (db.record(*row[:2])["objective"] for row in rows)
    return [line for line in lines if OPENING not in line]  # A masked line would not run again.


def verify(db: Database) -> None:
    """Reads every page, and compares each table with its indexes. A fault has the index rebuilt."""
    (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict)
    db.execute("INSERT INTO search (search) VALUES ('integrity-check')")


def record_counts(db: Database) -> tuple[int, int]:
    """Turns and effects."""
    row = db.execute("SELECT count(*), (SELECT count(*) FROM effects) FROM turns").fetchone()
    return row[0], row[1]


def stored_lines(db: Database, filters: TurnFilter) -> list[list[bytes]]:
    """For each matching turn, oldest first: its journal line, then those of its effects."""
    rows = select_turns(db, "turns.turn_id, place, checksum", filters)
    return [
        [_whole_line(db, db.line(*turn)), *(db.line(*row) for row in _effect_rows(db, turn_id))]
        for turn_id, *turn in reversed(rows)
    ]


def stored_version(db: Database, record: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The latest record of the same turn, effect or other event."""
    if record["schema"] == TURN_SCHEMA:
        where, keys = "turns WHERE turn_id = ?", ["turn_id"]
    elif record["schema"] == EFFECT_SCHEMA:
        where, keys = "effects WHERE turn_id = ? AND effect_id = ?", ["turn_id", "effect_id"]
    else:
        known = db.execute("SELECT 1 FROM other_events WHERE id = ?", [as_stored(record["id"])])
        return record if known.fetchone() else None
    values = [as_stored(record[key]) for key in keys]
    row = db.execute(f"SELECT place, checksum FROM {where}", values).fetchone()
    return db.record(*row) if row else None


def _turn(db: Database, outcome: Outcome, place: int, checksum: int) -> Turn:
    turn: Turn = db.record(place, checksum)
    if turn.pop("in_progress", False):
        turn["outcome"] = outcome
        turn["prompt_object_ids"] = _prompts_so_far(db, turn)
        turn["effect_ids"] = [each["effect_id"] for each in _effects(db, sql_text(turn["turn_id"]))]
    return turn


def _whole_line(db: Database, line: bytes) -> bytes:
    """An unfinished turn's own record names only its latest prompt."""
    if b'"in_progress"' in line and (turn := json.loads(line)).get("in_progress"):
        return json_line({**turn, "prompt_object_ids": _prompts_so_far(db, turn)})
    return line


def _prompts_so_far(db: Database, turn: Turn) -> list[str]:
    query = "SELECT prompt_id FROM prompts_so_far WHERE turn_id = ? ORDER BY rowid"
    return [prompt_id for (prompt_id,) in db.execute(query, [sql_text(turn["turn_id"])])]


def _effects(db: Database, turn_id: str) -> list[Effect]:
    return [db.record(*row) for row in _effect_rows(db, turn_id)]


def _effect_rows(db: Database, turn_id: str) -> sqlite3.Cursor:
    return db.execute(
        "SELECT place, checksum FROM effects WHERE turn_id = ? ORDER BY first_place", [turn_id]
    )
