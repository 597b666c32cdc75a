"""Full-text ranking, with work that hardly grows with the store.

FTS5's BM25 visits every row that holds a word of the query. So it is given the rarest words only,
which in a store of ordinary size are all of them.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import accumulate

# An index row's number is its scope's, then its memory's id. That makes each scope one range.
ID_BITS = 40
_LAST_ID = (1 << ID_BITS) - 1
_MOST_SCORED_ROWS = 800
_WORDS_WANTED_TOGETHER = 3


def index_row(scope: int, memory_id: int) -> int:
    return scope << ID_BITS | memory_id


def ranked_ids(
    db: sqlite3.Connection, words: Sequence[str], scopes: Sequence[int], limit: int | None
) -> list[int]:
    """The memories that hold any of the words, the best first."""
    ids: dict[int, None] = {}
    for rows in _tiers(db, [f'"{word}"' for word in words], scopes, limit or -1):
        ids |= {row & _LAST_ID: None for (row,) in rows}
        if limit and len(ids) >= limit:
            break
    return list(ids)[:limit]


def _tiers(
    db: sqlite3.Connection, phrases: list[str], scopes: Sequence[int], limit: int
) -> Iterator[sqlite3.Cursor]:
    def newest(query: str) -> Iterator[sqlite3.Cursor]:
        for scope in scopes:
            yield db.execute(
                "SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ? "
                "ORDER BY rowid DESC LIMIT ?",
                (query, index_row(scope, 0), index_row(scope, _LAST_ID), limit),
            )

    counts = _counts_from_the_rarest(db, phrases)
    phrases = list(counts)
    scored = sum(total <= _MOST_SCORED_ROWS for total in accumulate(counts.values()))
    if scored < min(len(phrases), _WORDS_WANTED_TOGETHER):
        yield from newest(" AND ".join(phrases[:_WORDS_WANTED_TOGETHER]))
    if scored:
        yield db.execute(
            f"SELECT rowid FROM search WHERE search MATCH ? "
            f"AND rowid >> {ID_BITS} IN ({', '.join('?' * len(scopes))}) "
            "ORDER BY bm25(search), rowid DESC LIMIT ?",
            (" OR ".join(phrases[:scored]), *scopes, limit),
        )
    for phrase in phrases[scored:]:
        yield from newest(phrase)


def _counts_from_the_rarest(db: sqlite3.Connection, phrases: list[str]) -> dict[str, int]:
    """Counting stops early. The further it has got by then, the rarer the word."""
    query = "SELECT count(*), -max(rowid) FROM (SELECT rowid FROM search(?) LIMIT ?)"
    found = {each: db.execute(query, (each, _MOST_SCORED_ROWS + 1)).fetchone() for each in phrases}
    return {each: found[each][0] for each in sorted(found, key=found.__getitem__) if found[each][0]}
