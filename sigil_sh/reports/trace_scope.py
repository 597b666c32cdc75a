"""The trace stores that a `sigil trace` command looks in."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from sigil_ledger.errors import AmbiguousIdError, InputError, LedgerError, NotFoundError
from sigil_ledger.trace import TraceObject, TraceStore
from sigil_ledger.trace_graph import TraceGraph, graph_of
from sigil_sh.caller import Caller
from sigil_sh.reports.output import Output
from sigil_sh.reports.progress import watched_ledger
from sigil_sh.reports.stores import chosen_session, known_sessions, store_of

_Item = TypeVar("_Item")


class Scope:
    def __init__(self, caller: Caller, session: str | None, *, everywhere: bool) -> None:
        if session is not None and everywhere:
            raise InputError("--session and --all-sessions exclude each other; give one")
        self.caller = caller
        self.output = Output(caller)
        self.everywhere = everywhere
        self.session = chosen_session(caller, session)
        self._may_look_elsewhere = session is None

    def graph(self, session: str) -> AbstractContextManager[TraceGraph]:
        return graph_of(store_of(self.caller, session))

    def gather(self, ask: Callable[[TraceGraph], Iterable[_Item]]) -> list[tuple[str, _Item]]:
        """What `ask` gives in each session, with the session's id."""
        if self.everywhere:
            return list(self._from_all(ask))
        with self.graph(self.session) as graph:
            return [(self.session, item) for item in ask(graph)]

    def find(self, name: str) -> tuple[str, TraceObject]:
        """A turn that was killed or imported may have no object. Its last prompt stands in."""
        try:
            return self._find(name)
        except NotFoundError:
            with suppress(NotFoundError), watched_ledger(self.caller) as ledger:
                turn = ledger.turn(name.removeprefix("turn/"))["turn"]
                if not (prompts := turn.get("prompt_object_ids")):
                    raise InputError(
                        f"turn {name} asked no model, so it has no trace; "
                        f"`sigil log show {name}` shows it"
                    ) from None
                return self._find(prompts[-1])
            raise

    def _find(self, name: str) -> tuple[str, TraceObject]:
        """An id copied from `sigil log` may be of any session, so all are tried after our own."""
        try:
            with self.graph(self.session) as graph:
                return self.session, graph.get(name)
        except NotFoundError:
            if not self._may_look_elsewhere:
                raise
        found = list(self._from_all(lambda graph: _lookup(graph, name)))
        if not found:
            raise NotFoundError(f"no session's trace has {name!r}; `sigil trace log` lists ids")
        if len({each["id"] for _, each in found}) > 1:
            raise AmbiguousIdError(
                f"{name!r} starts ids in several sessions; give more of it, or --session"
            )
        return found[0]

    def _from_all(
        self, ask: Callable[[TraceGraph], Iterable[_Item]]
    ) -> Iterator[tuple[str, _Item]]:
        for session, folder in sorted(known_sessions(self.caller).items()):
            try:
                with graph_of(TraceStore(folder)) as graph:
                    items = list(ask(graph))
            except InputError:
                raise
            except LedgerError as error:
                self.output.note(f"sigil: warning: {error}")
            else:
                yield from ((session, item) for item in items)


def _lookup(graph: TraceGraph, name: str) -> list[TraceObject]:
    with suppress(NotFoundError):
        return [graph.get(name)]
    return []
