"""Finding turns by filters, with work that does not grow with the history."""

import sqlite3
from typing import Any, TypedDict

from sigil_ledger.encoding import sql_text
from sigil_ledger.errors import InputError
from sigil_ledger.masking import mask_name
from sigil_ledger.records import WORKFLOWS, resolve_path
from sigil_ledger.tables import moment_of, searchable, workflow_tag

_MOST_ROWS = 2**62
_MOST_TRIGRAMS = 32
_MOST_ALTERNATIVES = 200
_SAMPLED_TURNS = 1000
_COMMON_IN_SAMPLE = 5


class TurnFilter(TypedDict, total=False):
    """None means no filter."""

    touched: str | None  # An absolute path: a file, or a folder for all that is under it.
    workflow: str | None
    since: float | None
    failed: bool | None  # Failed or aborted.
    session: str | None
    delegated: bool | None  # Any workflow but `run`.
    text: str | None  # Part of the objective, a command or a path, in any letter case.
    limit: int | None


def select_turns(db: sqlite3.Connection, columns: str, filters: TurnFilter) -> list[Any]:
    """`columns` of the turns that pass every filter, newest first."""
    conditions = _conditions(filters)
    source, order = f"turns {_narrowest_index(filters)}", "turns.moment"
    if touched := filters.get("touched"):
        source, order = "touches CROSS JOIN turns USING (moment)", "touches.moment"
        conditions |= _touch_conditions(as_stored(resolve_path(touched)).rstrip("/"))
    elif not filters.get("session") and (match := _search_query(db, needle_of(filters))):
        source, order = "search CROSS JOIN turns ON moment = search.rowid", "search.rowid"
        if workflow := filters.get("workflow"):
            match = f'({match}) AND "{workflow_tag(workflow)}"'
        conditions["search MATCH ?"] = [match]
    conditions[f"{order} >= ?"] = [moment_of(filters.get("since") or 0)]
    values = [value for values in conditions.values() for value in values]
    return db.execute(
        f"SELECT {columns} FROM {source} WHERE {' AND '.join(conditions)} "
        f"ORDER BY {order} DESC LIMIT ?",
        [*values, row_limit(filters.get("limit"))],
    ).fetchall()


def row_limit(limit: int | None) -> int:
    if limit is not None and limit < 0:
        raise InputError(f"the limit is {limit}; give a number that is 0 or more")
    return _MOST_ROWS if limit is None else min(limit, _MOST_ROWS)


def as_stored(text: str) -> str:
    return sql_text(mask_name(text))


def _conditions(filters: TurnFilter) -> dict[str, list[object]]:
    conditions: dict[str, list[object]] = {}
    if workflow := filters.get("workflow"):
        if workflow not in WORKFLOWS:
            raise InputError(f"{workflow!r} is no workflow; use one of {', '.join(WORKFLOWS)}")
        conditions["workflow = ?"] = [workflow]
    if _wants_delegations(filters):
        conditions["workflow != 'run'"] = []
    if filters.get("failed"):
        conditions["outcome IN ('failed', 'aborted')"] = []
    if session := filters.get("session"):
        conditions["session = ?"] = [as_stored(session)]
    if needle := needle_of(filters):
        conditions["instr(turns.text, ?)"] = [needle]
    return conditions


def _touch_conditions(path: str) -> dict[str, list[object]]:
    """`touches` only gives candidates: a change that was begun may have failed since."""
    return {
        "touches.path = ?": [path],
        "EXISTS (SELECT 1 FROM effects "
        "WHERE turn_id = turns.turn_id AND +changed_path != '' "
        "AND instr(changed_path || '/', ?) = 1)": [path + "/"],
    }


def _wants_delegations(filters: TurnFilter) -> bool:
    return bool(filters.get("delegated")) or filters.get("workflow") not in (None, "run")


def _narrowest_index(filters: TurnFilter) -> str:
    """SQLite has no statistics to choose by."""
    if filters.get("session"):
        return "INDEXED BY delegations" if _wants_delegations(filters) else "INDEXED BY by_session"
    if filters.get("failed"):
        return "INDEXED BY failures"
    return ""


def needle_of(filters: TurnFilter) -> str:
    return searchable(sql_text(filters.get("text") or ""))


def _search_query(db: sqlite3.Connection, needle: str) -> str | None:
    """None when reading the newest turns will find enough sooner."""
    if len(needle) >= 3:
        trigrams = list(dict.fromkeys(needle[at : at + 3] for at in range(len(needle) - 2)))
        return " ".join(map(_quoted, trigrams[:: len(trigrams) // _MOST_TRIGRAMS + 1]))
    if not needle or _is_common(db, needle):
        return None
    rows = db.execute(
        "SELECT term FROM trigrams WHERE term >= ? AND term <= ? LIMIT ?",
        (needle, needle + "\U0010ffff" * 2, _MOST_ALTERNATIVES),
    ).fetchall()
    if len(rows) == _MOST_ALTERNATIVES:
        return None
    return " OR ".join(_quoted(term) for (term,) in rows or [(needle.ljust(3),)])


def _is_common(db: sqlite3.Connection, needle: str) -> bool:
    matches = db.execute(
        "SELECT 1 FROM (SELECT text FROM turns ORDER BY moment DESC LIMIT ?) "
        "WHERE instr(text, ?) LIMIT ?",
        (_SAMPLED_TURNS, needle, _COMMON_IN_SAMPLE),
    )
    return len(matches.fetchall()) == _COMMON_IN_SAMPLE


def _quoted(trigram: str) -> str:
    return '"' + trigram.replace('"', '""') + '"'
