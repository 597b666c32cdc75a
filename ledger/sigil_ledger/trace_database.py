"""The SQLite file behind a session's trace store."""

from sigil_ledger.database import Format

VERSION = 1
_SCHEMA = (
    "CREATE TABLE objects (id TEXT UNIQUE, kind TEXT, created_at REAL, body BLOB)",
    "CREATE TABLE derivations (id TEXT UNIQUE, output_id TEXT, body BLOB)",
    "CREATE TABLE edges (source TEXT, target TEXT, PRIMARY KEY (source, target)) WITHOUT ROWID",
    "CREATE TABLE refs (name TEXT PRIMARY KEY, object_id TEXT) WITHOUT ROWID",
    "CREATE TABLE prompt_shortcuts (digest TEXT PRIMARY KEY, prompt_id TEXT) WITHOUT ROWID",
    "CREATE INDEX by_output ON derivations (output_id)",
    "CREATE INDEX by_target ON edges (target)",
)
_FORMAT = Format(VERSION, _SCHEMA, "this session's trace", "synchronous = OFF")

writing, reading, vacuum = _FORMAT.writing, _FORMAT.reading, _FORMAT.vacuum
