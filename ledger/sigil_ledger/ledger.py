"""One state folder's turns and effects: recording goes to the journal, queries to the index."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar, Unpack

from sigil_ledger import queries
from sigil_ledger.errors import IndexBusyError
from sigil_ledger.files import storage_errors
from sigil_ledger.index import Index, Progress, unobserved
from sigil_ledger.journal import SEGMENT_BYTES, Journal
from sigil_ledger.masking import Masker
from sigil_ledger.recording import (
    OpenCommand,
    OpenTurn,
    command_outcome,
    new_effect,
    new_turn,
    revised,
)
from sigil_ledger.records import Agent, Cost, Effect, EffectDetails, Origin, Turn, TurnWithEffects
from sigil_ledger.search import TurnFilter
from sigil_ledger.tables import Database

_Answer = TypeVar("_Answer")


class Ledger:
    """Holds nothing open, so it needs no closing and any thread may use it.

    Every method may raise a `LedgerError`. What is written, and so what queries return, is masked.
    The prompt's queries raise IndexBusyError rather than wait for a long rebuild of the index. The
    others wait, and tell `progress` how far it is.
    """

    def __init__(
        self,
        state_dir: str,
        *,
        masker: Masker | None = None,
        segment_bytes: int = SEGMENT_BYTES,
        progress: Progress = unobserved,
    ) -> None:
        self.state_dir = os.path.abspath(state_dir)
        self.masker = masker or Masker(self.state_dir)
        self.journal = Journal(self.state_dir, segment_bytes, self.masker)
        self._index = Index(self.state_dir, self.journal)
        self.progress = progress

    def begin_turn(
        self,
        origin: Origin,
        workflow: str,
        objective: str,
        *,
        allowed_tools: Sequence[str] = (),
        staged: bool = False,
        agent: Agent | None = None,
        parent_id: str | None = None,
    ) -> OpenTurn:
        record = new_turn(origin, workflow, objective, allowed_tools, staged)
        if agent:
            record["agent"] = agent
        if parent_id:
            record["parent_turn_id"] = parent_id
        turn = OpenTurn(self.journal, self.state_dir, record)
        turn.record_progress()
        return turn

    def begin_command(self, origin: Origin, line: str) -> OpenCommand:
        """Record a shell command that is about to run."""
        return OpenCommand(self.begin_turn(origin, "run", line), line)

    def record_command(
        self,
        origin: Origin,
        line: str,
        *,
        exit_status: int,
        duration_ms: int,
        started: float | None = None,
        output: str | None = None,
    ) -> Effect:
        """Record a shell command that has already run. The caller bounds `output`."""
        turn = new_turn(origin, "run", line, (), staged=False)
        effect = new_effect(turn, "command", staged=False)
        effect.update({"command": line, "exit_status": exit_status, "duration_ms": duration_ms})
        if output is not None:
            effect["output"] = output
        if started is None:
            started = time.time() - duration_ms / 1000
        turn["time"] = effect["time"] = started
        turn["outcome"] = command_outcome(exit_status)
        turn["effect_ids"] = [effect["effect_id"]]
        self.journal.append(turn, effect)
        return effect

    def update_effect(self, effect: Effect, **details: Unpack[EffectDetails]) -> Effect:
        """Add what was learnt later: a handoff's `resolved_outcome`, a command's `output`."""
        from sigil_ledger.forgetting.marks import Marks

        effect = revised(effect, details)
        # A job may end, or staged work be declined, after its turn was forgotten.
        marks = Marks(self.state_dir)
        self.journal.append_unless(lambda: marks.is_forgotten(effect["turn_id"]), effect)
        return effect

    def ask(self, question: Callable[[Database], _Answer]) -> _Answer:
        """Put one of `queries` to the index, once that is up to date."""
        return self._index.query(question, self.progress)

    def masked(self, filters: TurnFilter) -> TurnFilter:
        """A search for a secret finds its placeholder."""
        return {**filters, "text": self.masker.mask(filters.get("text") or "")}

    def turns(self, **filters: Unpack[TurnFilter]) -> list[Turn]:
        """The turns that pass every filter, newest first."""
        return self.ask(lambda db: queries.turns(db, self.masked(filters)))

    def turn(self, id_or_prefix: str) -> TurnWithEffects:
        return self.ask(lambda db: queries.turn_with_effects(db, id_or_prefix))

    def changes_to(self, path: str, *, limit: int | None = None) -> list[queries.Change]:
        """The writes and edits that were carried out on the file at `path`, newest first."""
        return self.ask(lambda db: queries.changes_to(db, path, limit))

    def events(self) -> Iterator[bytes]:
        """The journal's lines as they are, newest first."""
        return self.journal.newest_first()

    def reindex(self) -> tuple[int, int]:
        """Build the index anew, and count its turns and effects."""
        with self.without_index():
            pass
        return self.ask(queries.record_counts)

    @contextmanager
    def without_index(self) -> Iterator[Progress]:
        with storage_errors(self.state_dir), self._index.discarded(self.progress) as progress:
            yield progress

    def running_turns(self) -> list[Turn]:
        return self.ask(queries.running_turns)

    def last_turns(self, sessions: Sequence[str]) -> dict[str, Turn]:
        """The newest turn of each of `sessions` that has one."""
        return self.ask(lambda db: queries.last_turns(db, sessions))

    def turns_without_waiting(self, **filters: Unpack[TurnFilter]) -> list[Turn]:
        """`turns`, for the prompt."""
        return self._index.query_hurriedly(lambda db: queries.turns(db, self.masked(filters)))

    def last_delegation(self, session: str) -> Turn | None:
        """For the prompt: the session's newest turn that is no `run`, or its first ancestor."""
        return self._index.query_hurriedly(lambda db: queries.last_delegation(db, session))

    def cost_today(self, session: str) -> Cost:
        """For the prompt: summed over the session's turns since local midnight."""
        midnight = time.mktime((*time.localtime()[:3], 0, 0, 0, 0, 0, -1))
        return self._index.query_hurriedly(lambda db: queries.cost_since(db, session, midnight))

    def commands(self, session: str, *, since: float = 0, limit: int = 20) -> list[Effect]:
        """The last `limit` finished shell commands that began at `since` or later, oldest first.

        While the index is being rebuilt, the journal's last lines answer.
        """
        question = partial(queries.commands, session=session, since=since, limit=limit)
        try:
            return self._index.query_hurriedly(question)
        except IndexBusyError:
            return self._index.query_recent(question)

    def succeeded_in(self, cwd: str, *, limit: int) -> list[str]:
        """For the prompt: the lines that lately ran well in `cwd`, newest first, each once."""
        return self._index.query_hurriedly(lambda db: queries.succeeded_in(db, cwd, limit))
