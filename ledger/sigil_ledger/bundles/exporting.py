"""Writing a bundle. Snapshots hold true bytes, so they are never part of it."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sigil_ledger import queries
from sigil_ledger.bundles.checksum import VERSION, Checksum
from sigil_ledger.bundles.loose import loose_lines
from sigil_ledger.encoding import compact_json
from sigil_ledger.index import Progress, unobserved
from sigil_ledger.ledger import Ledger
from sigil_ledger.records import Turn
from sigil_ledger.search import TurnFilter
from sigil_ledger.trace import Derivation, TraceStore
from sigil_ledger.trace_graph import Entry, TraceGraph, graph_of

StoreOf = Callable[[str], TraceStore]
"""A session's trace store, by the session's id."""


class _Trace(NamedTuple):
    entries: list[Entry]
    derivations: list[Derivation]
    refs: dict[str, str]


class Export:
    """The counts are complete once `chunks` has been read to its end."""

    def __init__(
        self, ledger: Ledger, filters: TurnFilter, store_of: StoreOf, sessions: Iterable[str] = ()
    ) -> None:
        """With no filter, each trace goes whole, and also those of `sessions` that have no turn."""
        masked = ledger.masked(filters)
        self._lines, self._loose = ledger.ask(
            lambda db: (queries.stored_lines(db, masked), loose_lines(db, masked))
        )
        self._is_whole = not any(filters.values())
        self._traced: dict[str, list[bytes]] = {name: [] for name in sessions if self._is_whole}
        self._store_of = store_of
        self._checksum = Checksum()
        self.turns = len(self._lines)
        self.objects = 0

    def chunks(self, progress: Progress = unobserved) -> Iterator[bytes]:
        """UTF-8 JSON, with each record and object on a line of its own."""
        yield b'{"sigil_bundle":%d,"records":' % VERSION
        yield from _array(self._records(lambda share: progress(share / 2)))
        yield b',"sessions":{'
        for number, (session, trace) in enumerate(self._traces(progress)):
            objects = ({**found, "created_at": at} for at, found in trace.entries)
            yield b"," * bool(number) + b"\n" + compact_json(session) + b':{"objects":'
            yield from _array(self._counted("objects", session, objects))
            yield b',"derivations":'
            yield from _array(self._counted("derivations", session, trace.derivations))
            yield b',"refs":' + compact_json(trace.refs) + b"}"
            for ref in trace.refs.items():
                self._checksum.add("refs", session, ref)
            self.objects += len(trace.entries)
        yield b'},\n"checksum":' + compact_json(self._checksum.value()) + b"}\n"

    def _records(self, progress: Progress) -> Iterator[bytes]:
        """Notes each session's turns that may have a trace."""
        for number, lines in enumerate(self._lines):
            records = [json.loads(line) for line in lines]
            if records[0]["workflow"] != "run" or records[0].get("prompt_object_ids"):
                self._traced.setdefault(records[0]["session"], []).append(lines[0])
            for record, line in zip(records, lines, strict=True):
                self._checksum.add("records", "", record)
                yield line.rstrip()
            progress(number / self.turns)
        yield from self._counted("records", "", map(json.loads, self._loose))

    def _traces(self, progress: Progress) -> Iterator[tuple[str, _Trace]]:
        for number, (session, lines) in enumerate(sorted(self._traced.items()), 1):
            with graph_of(self._store_of(session)) as graph:
                if self._is_whole:
                    trace = _Trace(list(graph.entries()), graph.derivations(), graph.refs())
                else:
                    trace = _trace_of_turns(graph, map(json.loads, lines))
            if trace.entries:
                yield session, trace
            progress((1 + number / len(self._traced)) / 2)

    def _counted(self, section: str, session: str, items: Iterable[object]) -> Iterator[bytes]:
        for item in items:
            self._checksum.add(section, session, item)
            yield compact_json(item)


def _trace_of_turns(graph: TraceGraph, turns: Iterable[Turn]) -> _Trace:
    trace, roots = _Trace([], [], {}), []
    for turn in turns:
        roots += turn.get("prompt_object_ids", [])
        if object_id := graph.turn_object_id(turn["turn_id"]):
            trace.refs[f"turn/{turn['turn_id']}"] = object_id
        roots += [step["id"] for step in graph.steps_of(turn) or ()]
    for object_id in graph.closure([*roots, *trace.refs.values()]):
        trace.entries.append(graph.entry(object_id))
        trace.derivations.extend(graph.derivations_of(object_id))
    return trace


def _array(items: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for number, item in enumerate(items):
        yield (b",\n" if number else b"\n") + item
    yield b"]"
