"""Reading a trace as a graph: each object comes of its links and its derivations' inputs."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sigil_ledger.encoding import compact_json, sql_text
from sigil_ledger.masking import Masker
from sigil_ledger.prompts import prompt_parts
from sigil_ledger.records import Turn
from sigil_ledger.search import row_limit
from sigil_ledger.trace import (
    Derivation,
    TraceObject,
    TraceStore,
    load_derivations,
    load_object,
    refuse_if_forgotten,
    resolve_name,
    verified,
)
from sigil_ledger.trace_database import reading

_STEPS = ("assistant_message", "tool_result")
_ENDED_BY_A_REPLY = ("answered", "staged", "executed")


class Entry(NamedTuple):
    created_at: float
    object: TraceObject


@contextmanager
def graph_of(store: TraceStore) -> Iterator["TraceGraph"]:
    """Keep it short: the session's own turns cannot write meanwhile."""
    with reading(store.path) as db:
        yield TraceGraph(db, store.masker)


class TraceGraph:
    def __init__(self, db: sqlite3.Connection, masker: Masker) -> None:
        self._masker = masker
        self._db = db

    def get(self, name: str) -> TraceObject:
        return load_object(self._db, resolve_name(self._db, name))

    def entry(self, object_id: str) -> Entry:
        return Entry(self._created_at(object_id) or 0, load_object(self._db, object_id))

    def newest(self, kinds: Collection[str], limit: int | None, text: str = "") -> list[Entry]:
        """Objects of any of `kinds`, or of all, whose data holds `text` in any letter case."""
        rows = self._db.execute("SELECT id, kind FROM objects ORDER BY created_at DESC, rowid DESC")
        needle = compact_json(self._masker.mask(text)).decode()[1:-1].casefold()
        most, found = row_limit(limit), list[Entry]()
        for object_id, kind in rows:
            if len(found) == most:
                break
            if (not kinds or kind in kinds) and (not needle or self._holds(object_id, needle)):
                found.append(self.entry(object_id))
        return found

    def entries(self) -> Iterator[Entry]:
        """All of them, oldest first."""
        rows = self._db.execute("SELECT created_at, id, body FROM objects ORDER BY 1, rowid")
        return (Entry(created_at, verified(id, body)) for created_at, id, body in rows)

    def derivations(self) -> list[Derivation]:
        rows = self._db.execute("SELECT body FROM derivations ORDER BY rowid")
        return [json.loads(body) for (body,) in rows]

    def counts(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT kind, count(*) FROM objects GROUP BY kind"))

    def refs(self) -> dict[str, str]:
        """Oldest object first."""
        query = "SELECT name, id FROM refs JOIN objects ON id = object_id ORDER BY created_at"
        return dict(self._db.execute(query))

    def sources(self, object_id: str) -> list[str]:
        """What the object came of, oldest first."""
        return self._neighbours("target", "source", object_id)

    def products(self, object_id: str) -> list[str]:
        """What came of the object, oldest first."""
        return self._neighbours("source", "target", object_id)

    def derivations_of(self, object_id: str) -> list[Derivation]:
        return load_derivations(self._db, object_id)

    def derivations_from(self, object_id: str) -> list[Derivation]:
        made = (each for other in self.products(object_id) for each in self.derivations_of(other))
        return [each for each in made if object_id in each["input_ids"]]

    def closure(self, roots: Iterable[str]) -> list[str]:
        """The roots that are here and all that they came of, oldest first."""
        waiting = [root for root in roots if self._created_at(root) is not None]
        seen = dict.fromkeys(waiting)
        while waiting:
            new = [source for source in self.sources(waiting.pop()) if source not in seen]
            seen |= dict.fromkeys(new)
            waiting += new
        return sorted(seen, key=lambda object_id: self._created_at(object_id) or 0)

    def prompt_parts(self, prompt_id: str) -> list[str]:
        return prompt_parts(self._db, prompt_id)

    def prompt_of(self, found: TraceObject) -> str:
        """A prompt itself, the one behind a reply, or a turn's last."""
        if found["kind"] not in ("assistant_message", "turn"):
            return found["id"]
        prompts = self._of_kind(self.sources(found["id"]), ["prompt"])
        own = [each["id"] for each in prompts if each["id"] in found["links"]]
        for link in () if own else found["links"]:
            refuse_if_forgotten(self._db, link)
        return max(own, key=found["links"].index, default=found["id"])

    def replies_to(self, prompt_id: str) -> list[TraceObject]:
        """Oldest first, so the turn's own comes before any replay's."""
        return self._of_kind(self.products(prompt_id), ["assistant_message"])

    def turn_object_id(self, turn_id: str) -> str | None:
        query = "SELECT object_id FROM refs WHERE name = ?"
        row = self._db.execute(query, [sql_text(f"turn/{turn_id}")]).fetchone()
        return row[0] if row else None

    def steps_of(self, turn: Turn) -> list[TraceObject] | None:
        """The turn's replies and tool results, in order. None if the trace does not know it."""
        if object_id := self.turn_object_id(turn["turn_id"]):
            links = load_object(self._db, object_id)["links"]
            steps = self._of_kind([id for id in links if self._created_at(id) is not None], _STEPS)
            has_reply = any(step["kind"] == "assistant_message" for step in steps)
            if has_reply or turn["outcome"] not in _ENDED_BY_A_REPLY:
                return steps
        # A turn that is running or was killed has no object, and another tool's links no reply.
        named = turn.get("prompt_object_ids", [])
        prompts = [id for id in named if self._created_at(id) is not None]
        steps = []
        for reply in (reply for prompt in prompts for reply in self.replies_to(prompt)[:1]):
            steps += [reply, *self._of_kind(self.products(reply["id"]), ["tool_result"])]
        return steps if prompts or object_id else None

    def _of_kind(self, object_ids: Iterable[str], kinds: Collection[str]) -> list[TraceObject]:
        objects = (load_object(self._db, object_id) for object_id in object_ids)
        return [each for each in objects if each["kind"] in kinds]

    def _neighbours(self, wanted: str, given: str, object_id: str) -> list[str]:
        rows = self._db.execute(
            f"SELECT id FROM edges CROSS JOIN objects ON id = {wanted} WHERE {given} = ? "
            "ORDER BY created_at, objects.rowid",
            [object_id],
        )
        return [other for (other,) in rows]

    def _holds(self, object_id: str, needle: str) -> bool:
        (body,) = self._db.execute("SELECT body FROM objects WHERE id = ?", [object_id]).fetchone()
        if needle not in body.decode(errors="replace").casefold():
            return False
        return needle in compact_json(load_object(self._db, object_id)["data"]).decode().casefold()

    def _created_at(self, object_id: str) -> float | None:
        query = "SELECT created_at FROM objects WHERE id = ?"
        row = self._db.execute(query, [sql_text(object_id)]).fetchone()
        return row[0] if row else None
