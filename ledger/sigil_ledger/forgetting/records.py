"""Which turns of the journal are to go. Every record counts, also one that a later one replaced."""

import json
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sigil_ledger.encoding import compact_json
from sigil_ledger.forgetting.wanted import Pattern, Test, texts_in_json
from sigil_ledger.index import Progress
from sigil_ledger.journal import BLOCK_BYTES, START, Journal
from sigil_ledger.ledger import Ledger
from sigil_ledger.snapshots import SnapshotStore

_TURN_ID = re.compile(rb'"turn_id": ?("(?:[^"\\]|\\.)*")')
_HASH = re.compile(rb"sha256:[0-9a-f]{64}")
_SHORT_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}")


class Matches(NamedTuple):
    turn_ids: set[str]
    stray_lines: int
    """Torn ones, and events of no turn."""


def turn_id_of(line: bytes) -> str:
    """Also of a torn line."""
    try:
        return json.loads(found[1].decode()) if (found := _TURN_ID.search(line)) else ""
    except ValueError:
        return ""


def watched(journal: Journal, test: Test, progress: Progress) -> Test:
    """`test`, telling what share of the journal it has been put to."""
    size, seen, due = max(journal.bytes_after(START), 1), 0, 0

    def watched_test(line: bytes) -> bool:
        nonlocal seen, due
        if (seen := seen + len(line)) >= due:
            due = seen + BLOCK_BYTES
            progress(seen / max(size, seen + 1))
        return test(line)

    return watched_test


def matching(ledger: Ledger, test: Test) -> Matches:
    matches = watched(ledger.journal, test, ledger.progress)
    ids = [turn_id_of(line) for line in ledger.journal.newest_first(torn=True) if matches(line)]
    return Matches(set(filter(None, ids)), ids.count(""))


def holding(pattern: Pattern, copies: Collection[str]) -> Test:
    """Whether a record holds the pattern, or refers to one of these copies of files."""

    def holds(line: bytes) -> bool:
        named = _HASH.findall(line) if copies else ()
        return any(each.decode() in copies for each in named) or pattern.is_in_json(line)

    return holds


def copies_holding(snapshots: SnapshotStore, pattern: Pattern) -> set[str]:
    return {
        hash
        for hash, content in snapshots.contents()
        if pattern.is_in(content.decode(errors="surrogateescape"))
    }


def naming(turn_ids: Iterable[str]) -> Test:
    """Whether stored JSON has one of these turns' ids in its text, as a listing of the log does."""
    starts = {turn_id[:8] for turn_id in turn_ids}

    def names(stored: bytes) -> bool:
        if starts.isdisjoint(_SHORT_ID.findall(stored.replace(b"\\n", b" ").decode("latin-1"))):
            return False
        return not starts.isdisjoint(_SHORT_ID.findall(" ".join(texts_in_json(stored))))

    return names


def referring_to(turn_ids: Iterable[str]) -> Test:
    """Whether stored JSON has one of these ids as a whole string. An imported one may be short."""
    encoded = set(map(compact_json, turn_ids))
    return lambda stored: any(each in stored for each in encoded)


def quoting(texts: Iterable[str]) -> Test:
    """Whether stored JSON has one of these texts in a string."""
    encoded = {compact_json(text)[1:-1] for text in texts}
    return lambda stored: any(each in stored for each in encoded)
