"""The three ways in which a turn starts: a question, an objective, or a task taken up again."""

from contextlib import nullcontext

from sigil_agent.interrupt import Cancelled
from sigil_sh.caller import Caller
from sigil_sh.workflows import exits
from sigil_sh.workflows.briefing import brief_resumption
from sigil_sh.workflows.continuity import replace_task, run_and_keep
from sigil_sh.workflows.delegation import RESUMABLE, Approver, Delegation
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.first_run import offer_setup
from sigil_sh.workflows.piped import read_piped
from sigil_sh.workflows.session import State, empty_state, has_failed, last_failure
from sigil_sh.workflows.unattended import unattended

MAX_REQUEST_CHARS = 100_000


def delegate(
    caller: Caller,
    workflow: str,
    words: str,
    *,
    resume: bool = False,
    approver: Approver | None = None,
) -> int:
    require_short_enough(words)
    offer_setup(caller)
    delegation = Delegation(caller, workflow, approver)
    safeguards = unattended(delegation) if workflow in ("do", "chat") else nullcontext()
    try:
        with safeguards, delegation.connected():
            return _begin(delegation, words, resume=resume)
    except Cancelled:
        return exits.INTERRUPTED


def require_short_enough(words: str) -> None:
    if len(words) > MAX_REQUEST_CHARS:
        raise CommandError(
            f"the request has {len(words):,} characters, and the limit is {MAX_REQUEST_CHARS:,}; "
            "pipe long text in instead",
            exits.USAGE,
        )


def _begin(delegation: Delegation, words: str, *, resume: bool) -> int:
    piped = read_piped(delegation.caller, delegation.workspace, delegation.view)
    with delegation.recorder.tolerating():
        delegation.history.load()
    wording = _expanded(delegation, words)
    if resume:
        return _resume(delegation, wording, piped)
    state = empty_state()
    with delegation.recorder.tolerating():
        state = delegation.session.state()
        if delegation.workflow in RESUMABLE and state["task"]:
            replace_task(delegation.session, None)
    question = wording or _implied_question(state, piped)
    delegation.brief(question, state, piped)
    return run_and_keep(delegation, words or question, question)


def _expanded(delegation: Delegation, words: str) -> str:
    if not words.startswith("/"):
        return words
    from sigil_sh.skills.expansion import expand

    wording = expand(words, delegation.workspace, delegation.view.notice)
    # Sent on as words, `,,, /plan OBJECTIVE` would be carried out with nothing accepted.
    if wording == words and (name := words.split()[0].lower()) in ("/plan", "/task"):
        raise CommandError(f"{name} works in chat; type it after `sigil chat`", exits.USAGE)
    return wording


def _resume(delegation: Delegation, remark: str, piped: str) -> int:
    task = replace_task(delegation.session, None)
    if task is None:
        raise CommandError('nothing to resume; give an objective, as in ,, "run the tests"')
    if delegation.verification:
        delegation.verification.is_owed = task.get("unverified", False)
    conversation = delegation.history.conversation
    brief_resumption(conversation, task, delegation.session, delegation.workspace, piped)
    if remark:
        conversation.add_question(remark)
    objective = task["objective"]
    return run_and_keep(delegation, objective, task.get("wording", objective), resumed=True)


def _implied_question(state: State, piped: str) -> str:
    if piped and not last_failure(state):
        return "Explain this input."
    failure = next(filter(has_failed, reversed(state["commands"])), None)
    if failure is None:
        raise CommandError(
            'no command has failed and nothing is piped in; ask something, as in , "what is here?"',
            exits.USAGE,
        )
    return f"Why did `{failure['command'][:200]}` fail, and how do I fix it?"
