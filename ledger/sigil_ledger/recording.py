"""Turns and effects as they happen: first the intent, then the result."""

import time
from collections.abc import Callable, Sequence
from typing import Self, Unpack

from sigil_ledger.errors import LedgerError
from sigil_ledger.journal import Journal
from sigil_ledger.liveness import Liveness
from sigil_ledger.records import (
    EFFECT_SCHEMA,
    TURN_SCHEMA,
    Effect,
    EffectDetails,
    EffectKind,
    Origin,
    Outcome,
    Turn,
    new_id,
    no_cost,
    resolve_path,
)


class OpenTurn:
    """A turn under way, driven by one thread at a time. Left unfinished, it reads as aborted."""

    def __init__(self, journal: Journal, state_dir: str, turn: Turn) -> None:
        self.id = turn["turn_id"]
        self._journal = journal
        self._turn = turn
        self._cost = no_cost()
        self._liveness = Liveness(state_dir, self.id)
        self._is_finished = False
        self._is_delegation = turn["workflow"] != "run"  # A shell command must stay cheap.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if self._is_finished:
            return
        try:
            self.finish("aborted")
        except LedgerError:
            if error is None:
                raise

    def add_prompt(self, prompt_id: str) -> None:
        """Count one model call, about to be made with this prompt object."""
        self._turn["prompt_object_ids"].append(prompt_id)
        self._cost["model_calls"] += 1
        self.record_progress()

    def add_usage(
        self, input_tokens: int, output_tokens: int, dollars: float | None = None
    ) -> None:
        if dollars is not None:
            self._cost["dollars"] = self._cost.get("dollars", 0) + dollars
        self._cost["input_tokens"] += input_tokens
        self._cost["output_tokens"] += output_tokens

    def add_child(self, turn_id: str) -> None:
        self._turn.setdefault("child_turn_ids", []).append(turn_id)
        self.record_progress()

    def set_verified(self, verified: bool) -> None:
        self._turn["verified"] = verified

    def begin_effect(
        self, kind: EffectKind, *, staged: bool = False, **details: Unpack[EffectDetails]
    ) -> Effect:
        """Record an intent. Staged work needs no `finish_effect`: see `Ledger.update_effect`."""
        effect = revised(new_effect(self._turn, kind, staged), details)
        if not staged:
            effect["in_progress"] = True
        self._journal.append(effect, sync=self._is_delegation)
        self._turn["effect_ids"].append(effect["effect_id"])
        return effect

    def finish_effect(self, effect: Effect, **details: Unpack[EffectDetails]) -> Effect:
        """Record the result. `duration_ms` is measured unless it is given."""
        details.setdefault("duration_ms", milliseconds_since(effect["time"]))
        effect = revised(effect, details)
        self._journal.append(effect)
        return effect

    def begin_effects(self, make: Callable[[Turn], list[Effect]]) -> list[Effect]:
        """Record many intents with one write."""
        effects = make(self._turn)
        self._journal.append(*({**each, "in_progress": True} for each in effects), sync=True)
        self._turn["effect_ids"] += [each["effect_id"] for each in effects]
        return effects

    def finish_effects(self, effects: list[Effect], **details: Unpack[EffectDetails]) -> None:
        self._journal.append(*(revised(each, details) for each in effects))

    def finish(self, outcome: Outcome, *, error: str | None = None) -> Turn:
        self._is_finished = True
        turn = self._as_it_stands()
        turn["outcome"] = outcome
        if error:
            turn["error"] = error
        try:
            self._journal.append(turn, sync=self._is_delegation)
        finally:
            self._liveness.release()
        return turn

    def record_progress(self) -> None:
        turn = self._as_it_stands()
        turn["in_progress"] = True
        # Whole lists at every step would grow with the square of a turn's length.
        turn["prompt_object_ids"] = turn["prompt_object_ids"][-1:]
        turn["effect_ids"] = []
        self._liveness.claim()
        self._journal.append(turn)

    def _as_it_stands(self) -> Turn:
        turn: Turn = {**self._turn, "id": new_id()}
        if "agent" in turn or self._cost["model_calls"]:
            turn["cost"] = {**self._cost, "wall_ms": milliseconds_since(turn["time"])}
        return turn


class OpenCommand:
    """A shell command under way: a `run` turn with one command effect."""

    def __init__(self, turn: OpenTurn, line: str) -> None:
        self._turn = turn
        self._effect = turn.begin_effect("command", command=line)

    def finish(self, exit_status: int, output: str | None = None) -> Effect:
        details: EffectDetails = {"exit_status": exit_status}
        if output is not None:
            details["output"] = output
        with self._turn:
            effect = self._turn.finish_effect(self._effect, **details)
            self._turn.finish(command_outcome(exit_status))
        return effect


def new_turn(
    origin: Origin, workflow: str, objective: str, allowed_tools: Sequence[str], staged: bool
) -> Turn:
    return {
        "id": new_id(),
        "time": time.time(),
        "cwd": resolve_path(origin.cwd),
        "session": origin.session,
        "type": "turn",
        "schema": TURN_SCHEMA,
        "turn_id": new_id(),
        "workflow": workflow,
        "objective": objective,
        "contract": {"workflow": workflow, "allowed_tools": list(allowed_tools), "staged": staged},
        "outcome": "aborted",
        "prompt_object_ids": [],
        "effect_ids": [],
    }


def new_effect(turn: Turn | Effect, kind: EffectKind, staged: bool) -> Effect:
    return {
        "id": new_id(),
        "time": time.time(),
        "cwd": turn["cwd"],
        "session": turn["session"],
        "type": "effect",
        "schema": EFFECT_SCHEMA,
        "effect_id": new_id(),
        "turn_id": turn["turn_id"],
        "kind": kind,
        "staged": staged,
    }


def revised(effect: Effect, details: EffectDetails) -> Effect:
    """The next record of `effect`."""
    revision: Effect = {**effect, **details, "id": new_id()}
    revision.pop("in_progress", None)
    if "path" in details:
        revision["path"] = resolve_path(details["path"], effect["cwd"])
    return revision


def command_outcome(exit_status: int) -> Outcome:
    return "executed" if exit_status == 0 else "failed"


def milliseconds_since(start: float) -> int:
    return max(0, round((time.time() - start) * 1000))
