"""What chat does to the conversation itself."""

import time
from contextlib import suppress

from sigil_agent.interrupt import Cancelled
from sigil_ledger.errors import DamagedError
from sigil_sh.caller import Caller
from sigil_sh.cli.main import run
from sigil_sh.reports.output import Output
from sigil_sh.workflows import exits
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.history import History
from sigil_sh.workflows.session import Session, handoff_of


def compact(caller: Caller) -> int:
    delegation = Delegation(caller, "chat")
    delegation.history.load()
    before = delegation.history.conversation.messages
    try:
        if before:
            with delegation.connected():
                if status := delegation.compact():
                    return status
    except Cancelled:
        return exits.INTERRUPTED
    if delegation.history.conversation.messages == before:
        Output(caller).note("the conversation is too short to gain from a summary")
    return 0


def reset(caller: Caller) -> int:
    session = Session(caller.env, caller.cwd)
    history = History(session)
    with suppress(DamagedError):
        history.load()
    history.conversation.messages = []
    history.save()
    with session.editing() as state:  # A task cannot be taken up without its conversation.
        if handoff := handoff_of(state):
            session.resolve(handoff, "declined")
        state["commands"], state["task"] = [], None
    Output(caller).note("the conversation starts afresh; its turns stay in `sigil log`")
    return 0


def undo(caller: Caller, arguments: list[str]) -> int:
    """The model is told, or it would go on believing in its changes."""
    session, started = Session(caller.env, caller.cwd), time.time()
    if status := run(["undo", *arguments], caller):
        return status
    for turn in session.ledger.turns(session=session.id, workflow="undo", since=started, limit=1):
        History(session).tell(f"I restored the files with: {turn['objective']}")
    return 0
