"""Records that belong to no turn here. A bundle from another tool may have brought them."""

from collections.abc import Mapping
from typing import Any

from sigil_ledger.records import resolve_path
from sigil_ledger.search import TurnFilter, as_stored, needle_of
from sigil_ledger.tables import Database

_FILTERS_OF_TURNS = ("workflow", "failed", "delegated", "limit")
_LOOSE = """
SELECT first_place, text, changed_path, place, checksum FROM effects
WHERE turn_id NOT IN (SELECT turn_id FROM turns)
UNION ALL SELECT place, '', '', place, checksum FROM other_events ORDER BY 1
"""


def loose_lines(db: Database, filters: TurnFilter) -> list[bytes]:
    """Those that pass the filters, in the order written. None passes a filter of turns alone."""
    if any(filters.get(name) for name in _FILTERS_OF_TURNS):
        return []
    touched = filters.get("touched")
    folder = as_stored(resolve_path(touched)).rstrip("/") + "/" if touched else ""
    return [
        db.line(*line)
        for _, text, path, *line in db.execute(_LOOSE)
        if needle_of(filters) in text
        and (path and path + "/").startswith(folder)
        and _is_within(db.record(*line), filters)
    ]


def _is_within(record: Mapping[str, Any], filters: TurnFilter) -> bool:
    """Also false for what is no event, and so would have its bundle refused."""
    time, session = record.get("time"), filters.get("session")
    if not (isinstance(time, int | float) and record.keys() >= {"session", "type", "schema"}):
        return False
    return time >= (filters.get("since") or 0) and (not session or record["session"] == session)
