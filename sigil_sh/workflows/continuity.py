"""What a turn leaves for the terminal's next: the conversation, and a task that is not finished."""

import shlex
import time

from sigil_sh.workflows import exits
from sigil_sh.workflows.delegation import RESUMABLE, Delegation
from sigil_sh.workflows.session import Handoff, Session, Task, handoff_of


def run_and_keep(turn: Delegation, objective: str, wording: str, *, resumed: bool = False) -> int:
    try:
        status = turn.run(objective, wording)
    finally:
        # A question that never reached the model would only clutter the next one.
        if resumed or turn.narration.reply or turn.ending.outcome != "failed":
            with turn.recorder.tolerating():
                turn.history.save()
        if turn.workflow in RESUMABLE and turn.ending.outcome not in ("answered", "executed"):
            _pause(turn, objective, wording)
    handoff = turn.handoff if status != exits.INTERRUPTED else None
    if handoff and not turn.caller.stage(f"+ {handoff['line']}"):
        turn.view.notice(_by_hand(handoff))
    return status


def replace_task(session: Session, task: Task | None) -> Task | None:
    """Gives the earlier one, to one caller only. What it staged can no longer be carried out."""
    with session.editing() as state:
        if overtaken := handoff_of(state):
            session.resolve(overtaken, "declined")
        earlier, state["task"] = state["task"], task
    return earlier


def _pause(turn: Delegation, objective: str, wording: str) -> None:
    task: Task = {"objective": objective, "paused": time.time(), "handoff": turn.handoff}
    if turn.verified is False:
        task["unverified"] = True
    if wording != objective:
        task["wording"] = wording
    if turn.handoff:
        replace_task(turn.session, task)
    else:
        with turn.recorder.tolerating():
            replace_task(turn.session, task)


def _by_hand(handoff: Handoff) -> str:
    line = handoff["line"]
    command = f"sigil run -- {shlex.quote(line)}" if "command" in handoff["effect"] else line
    return f"+ {line}\nto carry it out: {command}\nthen: sigil step --workflow propose --continue"
