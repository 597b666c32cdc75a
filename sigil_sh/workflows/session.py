"""One terminal's continuity, which cold and warm callers share through its folder."""

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NotRequired, TypedDict, cast

from sigil_ledger.ledger import Ledger
from sigil_ledger.masking import KEYLESS, Masker
from sigil_ledger.moved_sessions import note_move
from sigil_ledger.records import Effect, Origin
from sigil_ledger.session_folders import session_folder
from sigil_sh.config import settings
from sigil_sh.config.places import places
from sigil_sh.config.secrets import masker_for
from sigil_sh.workflows.documents import Content, Document


class Handoff(TypedDict):
    line: str
    """What was staged, without the `+ `."""
    effect: Effect
    run: Effect | None
    """The one execution of the line."""


class Task(TypedDict):
    """An objective that `--continue` can take up again."""

    objective: str
    wording: NotRequired[str]
    """What a /command stood for."""
    paused: float
    handoff: Handoff | None
    unverified: NotRequired[bool]


class State(TypedDict):
    commands: list[Effect]
    """The most recent ones, oldest first, leaving out Sigil's own."""
    task: Task | None


class Session:
    def __init__(self, env: settings.Env, cwd: str, secrets: Iterable[str] = ()) -> None:
        self.state_dir, self.id, self.folder = places(env, cwd)
        if self.folder != session_folder(self.state_dir, self.id):
            note_move(self.state_dir, self.id, self.folder)
        self.origin = Origin(self.id, cwd)
        self.masker = masker_for(env, self.state_dir, secrets)
        self.ledger = Ledger(self.state_dir, masker=self.masker)
        self._state = state_document(self.folder, self.masker)

    def state(self) -> State:
        return cast(State, self._state.read())

    @contextmanager
    def editing(self) -> Iterator[State]:
        with self._state.editing() as content:
            yield cast(State, content)

    def resolve(self, handoff: Handoff, outcome: str) -> None:
        """Record how staged work ended, unless that is known already."""
        if is_pending(handoff):
            handoff["effect"] = self.ledger.update_effect(
                handoff["effect"], resolved_outcome=outcome
            )


def state_document(folder: str, masker: Masker = KEYLESS) -> Document:
    return Document(os.path.join(folder, "state.json"), empty_state, _is_state, masker)


def empty_state() -> State:
    return {"commands": [], "task": None}


def handoff_of(state: State) -> Handoff | None:
    return state["task"]["handoff"] if state["task"] else None


def is_pending(handoff: Handoff) -> bool:
    return "resolved_outcome" not in handoff["effect"]


def has_failed(command: Effect) -> bool:
    return command["exit_status"] not in (0, 128 + signal.SIGTSTP)


def last_failure(state: State) -> Effect | None:
    """The last command, if it failed."""
    return next(filter(has_failed, state["commands"][-1:]), None)


def _is_state(content: Content) -> bool:
    commands, task = content["commands"], content["task"]
    return (
        isinstance(commands, list)
        and all({"command", "exit_status", "time", "cwd"} <= set(each) for each in commands)
        and (task is None or Task.__required_keys__ <= set(task))
    )
