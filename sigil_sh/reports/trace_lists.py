"""`sigil trace log`, `grep`, `prompts`, `refs` and `closure`."""

import re
from collections.abc import Callable, Collection, Sequence

from sigil_ledger.errors import InputError
from sigil_ledger.forgetting.wanted import texts_in
from sigil_ledger.trace import TraceObject
from sigil_ledger.trace_graph import Entry, TraceGraph
from sigil_sh.render.style import BOLD, MUTED
from sigil_sh.reports.objects import cells_of, summary_of, text_of
from sigil_sh.reports.table import Cell, table
from sigil_sh.reports.trace_scope import Scope
from sigil_sh.reports.words import ID_STYLE, short_id, time_in

CONVERSATION_KINDS = ("prompt", "assistant_message")
_CONTEXT_CHARACTERS = 20

_Found = Sequence[tuple[str, Entry]]


def show_objects(scope: Scope, kinds: Collection[str], limit: int | None, *, as_json: bool) -> int:
    found = _newest(scope, lambda graph: graph.newest(kinds, limit), limit)
    return _show(scope, found, summary_of, limit, as_json=as_json)


def grep(
    scope: Scope, text: str, kinds: Collection[str], limit: int | None, *, as_json: bool
) -> int:
    if not text:
        raise InputError("the pattern is empty; `sigil trace log --all` lists everything")
    found = _newest(scope, lambda graph: graph.newest(kinds, limit, text), limit)
    _show(scope, found, lambda each: _around(text, each), limit, as_json=as_json)
    return 0 if found else 1


def show_closure(scope: Scope, name: str, *, as_json: bool) -> int:
    session, root = scope.find(name)
    with scope.graph(session) as graph:
        found = [(session, graph.entry(each)) for each in graph.closure([root["id"]])]
    return _show(scope, found, summary_of, None, as_json=as_json)


def show_refs(scope: Scope, *, as_json: bool) -> int:
    output = scope.output
    found = scope.gather(
        lambda graph: [(name, graph.get(target)) for name, target in reversed(graph.refs().items())]
    )
    if as_json:
        refs = [{"session": s, "name": name, "object_id": each["id"]} for s, (name, each) in found]
        output.json({"refs": refs})
        return 0
    rows: list[list[Cell]] = [
        [
            (session * scope.everywhere, MUTED),
            (name, BOLD),
            (short_id(each["id"]), ID_STYLE),
            (summary_of(each),),
        ]
        for session, (name, each) in found
    ]
    output.lines(table(rows, output.columns, output.paint), if_none="no refs found")
    return 0


def _newest(scope: Scope, ask: Callable[[TraceGraph], list[Entry]], limit: int | None) -> _Found:
    return sorted(scope.gather(ask), key=lambda each: -each[1].created_at)[:limit]


def _show(
    scope: Scope,
    found: _Found,
    describe: Callable[[TraceObject], str],
    limit: int | None,
    *,
    as_json: bool,
) -> int:
    output = scope.output
    if as_json:
        objects = [{"session": s, "created_at": when, **each} for s, (when, each) in found]
        output.json({"objects": objects})
        return 0
    rows = []
    for session, (when, each) in found:
        name, kind, _ = cells_of(each)
        prefix = (session * scope.everywhere, MUTED)
        rows.append([prefix, name, (time_in(output.columns, when), MUTED), kind, (describe(each),)])
    nothing = "no objects found" + "; --all-sessions looks further" * (not scope.everywhere)
    output.lines(table(rows, output.columns, output.paint), if_none=nothing)
    output.note_if_cut(len(found), limit)
    return 0


def _around(needle: str, found: TraceObject) -> str:
    """The object's text from just before the match."""
    for text in (summary_of(found), text_of(found), *texts_in(found["data"]), str(found["data"])):
        if match := re.search(re.escape(needle), text, re.IGNORECASE):
            start = match.start() - _CONTEXT_CHARACTERS
            return "…" + text[start:] if start > _CONTEXT_CHARACTERS // 2 else text
    return summary_of(found)
