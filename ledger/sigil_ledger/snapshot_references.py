"""Which copies of files the ledger's turns still need."""

from collections.abc import Collection

from sigil_ledger.ledger import Ledger
from sigil_ledger.snapshots import SnapshotStore
from sigil_ledger.tables import Database


def drop_snapshots(ledger: Ledger, turn_ids: Collection[str] = ()) -> int:
    """Delete the copies that no turn but these refers to, and count them.

    That includes copies of no turn at all, taken before a command that then left the file alone.
    It may be called before or after the turns themselves are removed.
    """
    needed = ledger.ask(lambda db: _hashes_of_other_turns(db, set(turn_ids)))
    return SnapshotStore(ledger.state_dir).keep_only(needed)


def _hashes_of_other_turns(db: Database, turn_ids: set[str]) -> set[str]:
    rows = db.execute(
        "SELECT turn_id, place, checksum FROM effects WHERE has_hashes ORDER BY place"
    )
    effects = (db.record(*row) for turn_id, *row in rows if turn_id not in turn_ids)
    return {each.get(side) or "" for each in effects for side in ("before_hash", "after_hash")}
