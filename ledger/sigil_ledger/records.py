"""The shapes of the journal's events. A turn or effect is recorded again whenever it changes."""

import os
from collections.abc import Mapping
from typing import Literal, NamedTuple, NotRequired, TypedDict

from sigil_ledger.errors import NewerFormatError

RECORD_VERSION = 1
TURN_SCHEMA = f"sigil.turn.v{RECORD_VERSION}"
EFFECT_SCHEMA = f"sigil.effect.v{RECORD_VERSION}"
WORKFLOWS = ("ask", "propose", "do", "chat", "plan", "task", "explore", "run", "undo")

# Only queries give "running": the journal says "aborted" until the turn says otherwise.
Outcome = Literal["answered", "staged", "executed", "aborted", "cancelled", "failed", "running"]
EffectKind = Literal[
    "command", "file_write", "file_edit", "file_change", "file_restore", "handoff", "operation"
]


class Origin(NamedTuple):
    """The terminal and directory that something was done from."""

    session: str
    cwd: str


class Event(TypedDict):
    id: str
    time: float  # When the turn or effect began, in every record of it.
    cwd: str
    session: str
    type: str
    schema: str


class Contract(TypedDict):
    workflow: str
    allowed_tools: list[str]
    staged: bool


class Agent(TypedDict):
    profile: str
    model: str
    url: str


class Cost(TypedDict):
    input_tokens: int
    output_tokens: int
    model_calls: int
    wall_ms: int
    dollars: NotRequired[float]  # Only where the profile has prices.


class Turn(Event):
    turn_id: str
    workflow: str
    objective: str
    contract: Contract
    outcome: Outcome
    prompt_object_ids: list[str]
    effect_ids: list[str]
    agent: NotRequired[Agent]
    cost: NotRequired[Cost]
    error: NotRequired[str]
    verified: NotRequired[bool]  # Left out where no check applied.
    parent_turn_id: NotRequired[str]
    child_turn_ids: NotRequired[list[str]]  # Each has its own cost, which this turn's leaves out.
    in_progress: NotRequired[bool]


class EffectDetails(TypedDict, total=False):
    path: str
    before_hash: str | None  # None: the file did not exist.
    before_mode: int | None
    after_hash: str | None
    after_mode: int | None  # Left out where the mode stayed.
    within: str  # The deepest folder above `path` that is known to have been there before.
    uncovered: str  # Why the change to `path` cannot be undone.
    gaps: list[str]  # What a command may have changed unseen. Left out if nothing looked.
    command: str
    exit_status: int
    duration_ms: int
    output: str
    tool_call_id: str
    check: str  # The id of the check that this command is.
    approval: str  # In chat: "once", "always", "standing", "declined" or "unasked".
    resolved_outcome: str  # Of staged work. Only "executed" counts as carried out.
    error: str  # Why the effect was not carried out.


class Effect(Event, EffectDetails):
    effect_id: str
    turn_id: str
    kind: EffectKind
    staged: bool
    in_progress: NotRequired[bool]


class TurnWithEffects(TypedDict):
    turn: Turn
    effects: list[Effect]


def new_id() -> str:
    return os.urandom(16).hex()


def no_cost() -> Cost:
    return {"input_tokens": 0, "output_tokens": 0, "model_calls": 0, "wall_ms": 0}


def was_carried_out(effect: Mapping[str, object]) -> bool:
    if effect.get("error"):
        return False
    return not effect.get("staged") or effect.get("resolved_outcome") == "executed"


def refuse_if_newer(schema: str, where: str) -> None:
    name, _, version = schema.rpartition(".v")
    is_ours = name in ("sigil.turn", "sigil.effect") and version.isdecimal()
    if is_ours and int(version[:9]) > RECORD_VERSION:
        raise NewerFormatError(where, int(version[:9]), RECORD_VERSION)


def resolve_path(path: str, cwd: str = "") -> str:
    try:
        return os.path.realpath(os.path.join(cwd, path))
    except (ValueError, OSError):  # No file can have that name, or our own directory is gone.
        return os.path.normpath(os.path.join(cwd, path))
