"""The index's tables, and the forms that values take in them."""

import json
import sqlite3
from functools import lru_cache
from typing import Any
from zlib import crc32

from sigil_ledger.lookup import Lookup

VERSION = 3
LATEST_SECOND = 9e12  # Still fits 63 bits as microseconds.
# Lets a text's last two characters each start a trigram. Capitals match no `searchable` text.
TEXT_END = "ZZ"

# A turn's key is its start in microseconds, so the table, every index on it and the text search
# all give the newest turns first with no sorting. Records stay in the journal: a row has the place
# and checksum of its line. No column is NULL, which Python is slow to bind.
SCHEMA = f"""
PRAGMA page_size = 16384;
BEGIN;
CREATE TABLE progress (segment, offset, line, earlier_segments);
CREATE TABLE turns (
    moment INTEGER PRIMARY KEY, turn_id TEXT UNIQUE, session TEXT, workflow TEXT, outcome TEXT,
    succeeded_in TEXT, text TEXT, place INTEGER, checksum INTEGER
);
CREATE INDEX by_session ON turns (session);
CREATE INDEX by_workflow ON turns (workflow) WHERE workflow != 'run';
CREATE INDEX delegations ON turns (session) WHERE workflow != 'run';
CREATE INDEX failures ON turns (moment) WHERE outcome IN ('failed', 'aborted');
CREATE INDEX running ON turns (turn_id) WHERE outcome = 'running';
CREATE INDEX successes ON turns (succeeded_in) WHERE succeeded_in != '';
CREATE VIRTUAL TABLE search USING fts5 (
    text, content = '', columnsize = 0, detail = none, tokenize = 'trigram case_sensitive 1'
);
INSERT INTO search (search, rank) VALUES ('automerge', 8);
CREATE VIRTUAL TABLE trigrams USING fts5vocab (search, row);
CREATE TABLE effects (
    turn_id TEXT, effect_id TEXT, first_place INTEGER, moment INTEGER, changed_path TEXT, text TEXT,
    has_hashes INTEGER, place INTEGER, checksum INTEGER, PRIMARY KEY (turn_id, effect_id)
) WITHOUT ROWID;
CREATE INDEX by_path ON effects (changed_path, moment) WHERE changed_path != '';
CREATE TABLE touches (path TEXT, moment INTEGER, PRIMARY KEY (path, moment)) WITHOUT ROWID;
CREATE TABLE prompts_so_far (turn_id TEXT, prompt_id TEXT, UNIQUE (turn_id, prompt_id));
CREATE TABLE other_events (id TEXT UNIQUE, place INTEGER, checksum INTEGER);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Database(sqlite3.Connection):
    """The index, and the journal that its rows point into."""

    lookup: Lookup

    def line(self, place: int, checksum: int) -> bytes:
        line = self.lookup.line_at(place)
        if crc32(line) != checksum:
            raise ValueError("the index and the journal disagree about a record")
        return line

    def record(self, place: int, checksum: int) -> Any:
        return json.loads(self.line(place, checksum))


def moment_of(seconds: float) -> int:
    return int(min(max(seconds, 0), LATEST_SECOND) * 1_000_000)


def searchable(text: str) -> str:
    return text.casefold().replace("\0", " ")


@lru_cache
def workflow_tag(workflow: str) -> str:
    """Opens a turn's text, for search to narrow by. Its capitals match no `searchable` text."""
    return (workflow.upper() * 2)[:3]
