"""Writes one turn of the agent into the ledger."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import asdict

from sigil_agent.actions import Action, Command, FileChange, Operation
from sigil_agent.context.excerpt import excerpt
from sigil_agent.events import Event, Outcome, Requesting, Staged, ToolFinished
from sigil_agent.jobs import Job
from sigil_agent.models.base import Json, Reply, Sent, ToolCall
from sigil_agent.policy import Policy
from sigil_agent.tools.base import Result
from sigil_agent.workspace import ToolError
from sigil_ledger.errors import LedgerError, StorageError
from sigil_ledger.prompts import store_prompt
from sigil_ledger.recording import OpenTurn, milliseconds_since
from sigil_ledger.records import Effect, EffectDetails
from sigil_ledger.snapshots import SnapshotStore
from sigil_ledger.trace import TraceStore
from sigil_sh.config.profiles import Profile
from sigil_sh.undo.turn_changes import TurnChanges
from sigil_sh.undo.versions import existing_folder_above
from sigil_sh.workflows.session import Handoff, Session

_SHORT_ID = 8
_CHECK_OUTPUT_BYTES = 4000


class Recorder:
    """An answer goes ahead when it cannot be recorded. An effect does not."""

    def __init__(
        self, session: Session, warn: Callable[[str], None], parent: "Recorder | None" = None
    ) -> None:
        self.changes: TurnChanges | None = None
        self._session = session
        self._warn = warn
        self._parent = parent
        self._adopting = threading.Lock()
        self._has_warned = False
        self._trace = TraceStore(session.folder, session.masker)
        self._snapshots = SnapshotStore(session.state_dir)
        self._turn: OpenTurn | None = None
        self._request: Json | None = None
        self._effect: Effect | None = None
        self._object_ids: list[str] = []
        self._reply_id: str | None = None
        self._prompt_id: str | None = None
        self._profile: Profile | None = None
        self._unfinished: dict[int, Effect] = {}

    @contextmanager
    def tolerating(self) -> Iterator[None]:
        """However much of the state folder is broken, it costs one line of warning."""
        try:
            yield
        except LedgerError as error:
            if not self._has_warned:
                self._has_warned = True
                self._warn(f"sigil: warning: {error}")

    def begin(self, workflow: str, objective: str, policy: Policy, profile: Profile) -> None:
        self._profile = profile
        with self.tolerating():
            self._turn = self._session.ledger.begin_turn(
                self._session.origin,
                workflow,
                objective,
                allowed_tools=[tool.name for tool in policy.tools],
                staged=policy.stages,
                agent={"profile": profile.name, "model": profile.model, "url": profile.public_url},
                parent_id=self._parent.turn_id if self._parent else None,
            )
            if self._parent:
                self._parent._adopt(self._turn.id)

    @property
    def turn_id(self) -> str:
        """Empty if the turn could not be recorded."""
        return self._turn.id if self._turn else ""

    def _adopt(self, child_id: str) -> None:
        """Children begin on threads of their own, while this turn waits for them."""
        with self._adopting:
            if self._turn:
                self._turn.add_child(child_id)

    def note(self, event: Event) -> None:
        if not self._turn:
            return
        if isinstance(event, Requesting):
            self._store_request(self._turn)
            self._request = event.request  # Stored once it is sent, so that sending does not wait.
        elif isinstance(event, Sent):
            self._store_request(self._turn)
        elif isinstance(event, Reply):
            tokens = event.input_tokens, event.output_tokens
            dollars = self._profile and self._profile.dollars(*tokens, event.cached_tokens)
            self._turn.add_usage(*tokens, dollars)
            prompt_id = self._store_request(self._turn)
            self._reply_id = self._derive("model", "assistant_message", asdict(event), prompt_id)
        elif isinstance(event, ToolFinished):
            self._finish_effect(self._turn, event.result)
            result = {"call": asdict(event.call), **asdict(event.result)}
            self._derive("tool", "tool_result", result, self._reply_id)

    def before_effect(self, call: ToolCall, action: Action, approval: str = "") -> None:
        details: EffectDetails = {"approval": approval} if approval else {}
        self._announce(action, details | {"tool_call_id": call.id})

    def before_check(self, check_id: str, line: str) -> None:
        self._announce(Command(line, 0), {"check": check_id})

    def after_check(self, result: Result) -> None:
        if self._effect and result.failed and result.text:
            mask = self._session.masker.mask
            self._effect["output"] = excerpt(result.text, _CHECK_OUTPUT_BYTES, mask)
        if self._turn:
            self._finish_effect(self._turn, result)

    def _announce(self, action: Action, details: EffectDetails) -> None:
        is_watched = isinstance(action, Command)
        if isinstance(action, Operation):
            details["gaps"], is_watched = [action.gap], action.may_change_files
        try:
            if self.changes and is_watched:
                self.changes.look_before_command()
            self._effect = self._begin_effect(action, details, staged=False)
        except LedgerError as error:
            raise ToolError(f"Refused, because it could not be recorded: {error}") from error

    def refusal(self, call: ToolCall, action: Action, approval: str) -> None:
        details: EffectDetails = {"approval": approval, "resolved_outcome": "declined"}
        with self.tolerating():
            self._begin_effect(action, details | {"tool_call_id": call.id}, staged=True)

    def follow(self, job: Job) -> None:
        """Record a job's status when it comes, which may be long after this turn."""

        def record(exited: Future[int]) -> None:
            with suppress(LedgerError):
                self._session.ledger.update_effect(effect, exit_status=exited.result())

        if job.number in self._unfinished:
            effect = self._unfinished.pop(job.number)
            job.exited.add_done_callback(record)

    def stage(self, staged: Staged) -> Handoff:
        effect = self._begin_effect(staged.action, {"tool_call_id": staged.call.id}, staged=True)
        line = effect.get("command") or f"sigil apply {effect['effect_id'][:_SHORT_ID]}"
        return {"line": line, "effect": effect, "run": None}

    def finish(self, outcome: Outcome, error: Exception | None, verified: bool | None) -> None:
        if not self._turn:
            return
        if verified is not None:
            self._turn.set_verified(verified)
        self._store_request(self._turn)
        self._finish_effect(self._turn, Result("", "interrupted before it began", failed=True))
        with self.tolerating():
            record = self._turn.finish(outcome, error=str(error) if error else None)
            links = [*record["prompt_object_ids"], *self._object_ids]
            self._trace.set_ref(f"turn/{self._turn.id}", self._trace.put("turn", record, links))
        self._snapshots.prune_if_due()

    def _begin_effect(self, action: Action, details: EffectDetails, *, staged: bool) -> Effect:
        if not self._turn:
            raise StorageError(
                f"{self._session.state_dir} cannot be written, and nothing is changed unrecorded"
            )
        if not isinstance(action, FileChange):
            details["command"] = action.line
            if staged:
                return self._turn.begin_effect("handoff", staged=True, **details)
            is_command = isinstance(action, Command)
            return self._turn.begin_effect("command" if is_command else "operation", **details)
        details["path"] = action.path
        before = self._snapshots.capture(action.path)
        details["before_hash"], details["before_mode"] = before.hash, before.mode
        details["within"] = existing_folder_above(action.path)
        details["after_hash"] = self._snapshots.put(action.after)
        return self._turn.begin_effect(action.kind, staged=staged, **details)

    def _finish_effect(self, turn: OpenTurn, result: Result) -> None:
        effect, self._effect = self._effect, None
        if effect is None:
            return
        details: EffectDetails = {}
        if result.exit_status is not None:
            details["exit_status"] = result.exit_status
        elif result.failed:
            details["error"] = result.summary
        details["duration_ms"] = milliseconds_since(effect["time"])
        findings = self.changes.look_after_command(result.job) if self.changes else None
        if findings:
            details["gaps"] = [*effect.get("gaps", []), *findings.gaps]
        with self.tolerating():
            effect = turn.finish_effect(effect, **details)
            if self.changes:
                self.changes.add(effect, findings)
        if result.job and result.exit_status is None:
            self._unfinished[result.job] = effect

    def _store_request(self, turn: OpenTurn) -> str | None:
        request, self._request = self._request, None
        if request:
            self._prompt_id = None
            with self.tolerating():
                self._prompt_id = store_prompt(self._trace, request)
                turn.add_prompt(self._prompt_id)
        return self._prompt_id

    def _derive(self, producer: str, kind: str, data: Json, source: str | None) -> str | None:
        sources, object_id = [source] if source else [], None
        with self.tolerating():
            self._object_ids.append(object_id := self._trace.put(kind, data, sources))
            self._trace.derive(producer, object_id, sources)
        return object_id
