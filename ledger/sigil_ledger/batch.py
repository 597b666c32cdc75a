"""Lines of the journal as rows for the index: many at a time, and only each turn's last."""

import json
import os
import threading
import time
from collections.abc import Iterator
from itertools import count, islice
from operator import itemgetter
from typing import Any, Final
from zlib import crc32

from jiter import from_json

from sigil_ledger.encoding import sql_text
from sigil_ledger.journal import Journal, Position
from sigil_ledger.lookup import place_of
from sigil_ledger.records import EFFECT_SCHEMA, TURN_SCHEMA, refuse_if_newer, was_carried_out
from sigil_ledger.tables import LATEST_SECOND, TEXT_END, searchable, workflow_tag

BLOCKS_PER_BATCH = 80
_BLOCKS_MORE_PER_BATCH = 4

# In the order of the table's columns. Named tuples would make a rebuild a tenth slower.
TurnRow = tuple[int, str, str, str, str, str, str, int, int]
MOMENT: Final = 0
TURN_ID: Final = 1
WORKFLOW: Final = 3
OUTCOME: Final = 4
TEXT: Final = 6
CHECKSUM: Final = 8

_Record = dict[str, Any]
_turn_texts = itemgetter("turn_id", "session", "workflow", "outcome", "objective")
_effect_texts = itemgetter("turn_id", "effect_id", "kind")
_require_texts = "".join


class Batch:
    def __init__(self, journal_path: str) -> None:
        self._journal_path = journal_path
        self._last_turn_id = self._last_objective = ""
        self.turns: dict[str, TurnRow] = {}
        self.effects: list[tuple[object, ...]] = []
        self.prompts_so_far: dict[str, list[str]] = {}
        self.changed_files: set[str] = set()
        self.other_events: list[tuple[object, ...]] = []

    def add_lines(self, lines: list[bytes], place: int) -> None:
        """Torn and malformed lines stay in the journal and are passed over."""
        for line in lines:
            try:
                try:
                    record = from_json(line, cache_mode="keys")
                except ValueError:
                    record = _decoded_with_surrogates(line)
                schema = record.get("schema")
                if schema == TURN_SCHEMA:
                    self._add_turn(record, place, crc32(line))
                elif schema == EFFECT_SCHEMA:
                    self._add_effect(record, place, crc32(line))
                else:
                    refuse_if_newer(str(schema), f"a record in {self._journal_path}")
                    self.other_events.append((sql_text(record["id"]), place, crc32(line)))
            except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
                pass
            place += len(line)

    def _add_turn(self, turn: _Record, place: int, checksum: int) -> None:
        turn_id, session, workflow, outcome, objective = texts = _turn_texts(turn)
        _require_texts(texts)
        if turn.get("in_progress"):
            outcome = "running"
            prompts = map(sql_text, turn.get("prompt_object_ids", ()))
            self.prompts_so_far.setdefault(turn_id, []).extend(prompts)
        has_succeeded = workflow == "run" and outcome == "executed"
        cwd = sql_text(turn.get("cwd") or "") if has_succeeded else ""
        text = f"{workflow_tag(workflow)}{searchable(objective)}{TEXT_END}"
        row = _moment(turn), turn_id, session, workflow, outcome, cwd, text, place, checksum
        self.turns[turn_id] = row
        self._last_turn_id, self._last_objective = turn_id, objective

    def _add_effect(self, effect: _Record, place: int, checksum: int) -> None:
        turn_id, effect_id, _ = texts = _effect_texts(effect)
        _require_texts(texts)
        path, changed_path = effect.get("path"), ""
        if path and was_carried_out(effect):
            # A bundle from another tool may hold a relative path.
            changed_path = os.path.normpath(os.path.join(effect.get("cwd") or "", path))
            self.changed_files.add(turn_id)
        said = effect.get("command") or path or ""
        is_objective = turn_id == self._last_turn_id and said == self._last_objective
        text = "" if is_objective else searchable(said)
        has_hashes = 1 if "before_hash" in effect or "after_hash" in effect else 0
        moment = _moment(effect)
        row = turn_id, effect_id, place, moment, changed_path, text, has_hashes, place, checksum
        self.effects.append(row)


Batches = Iterator[tuple[Batch, Position]]
"""Each with the position after it."""


def batches_after(journal: Journal, start: Position) -> Batches:
    """The first are small, so that their writer need not wait long to begin."""
    blocks = journal.read_after(start)
    for size in count(_BLOCKS_MORE_PER_BATCH, _BLOCKS_MORE_PER_BATCH):
        batch, end = Batch(journal.path), None
        for lines, end in islice(blocks, min(size, BLOCKS_PER_BATCH)):
            batch.add_lines(lines, place_of(end.segment, end.offset - sum(map(len, lines))))
            if threading.active_count() > 1:
                time.sleep(0)  # Hands the GIL to the thread that relays keys.
        if end is None:
            return
        yield batch, end


def _decoded_with_surrogates(line: bytes) -> _Record:
    """Undecodable bytes are stored as lone surrogates, which jiter and SQLite refuse."""
    fields = json.loads(line.decode()).items()
    return {key: sql_text(value) if isinstance(value, str) else value for key, value in fields}


def _moment(record: _Record) -> int:
    if not 0 <= (seconds := record["time"]) < LATEST_SECOND:
        raise ValueError("no such time")
    return int(seconds * 1_000_000)
