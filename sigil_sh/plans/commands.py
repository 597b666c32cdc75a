"""`/plan` and `/task`."""

from collections.abc import Callable
from functools import wraps

from sigil_agent.interrupt import Cancelled
from sigil_sh.chat.desk import Desk
from sigil_sh.config.loading import load_config
from sigil_sh.plans import wording
from sigil_sh.plans.acceptance import accepted
from sigil_sh.plans.display import show_plan
from sigil_sh.plans.plan import Plan
from sigil_sh.plans.planner import Planner
from sigil_sh.plans.store import PlanStore
from sigil_sh.plans.task import TaskRun
from sigil_sh.reports.output import Output
from sigil_sh.workflows import exits
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.first_run import offer_setup
from sigil_sh.workflows.requests import require_short_enough
from sigil_sh.workflows.session import empty_state


def _slash_command(work: Callable[[Desk, str, PlanStore], int]) -> Callable[[Desk, str], int]:
    @wraps(work)
    def run(desk: Desk, words: str) -> int:
        settings = load_config(desk.caller.env, desk.caller.cwd).task
        if not settings.enabled:
            raise CommandError("plans are off; `sigil config set task.enabled true` turns them on")
        if names := settings.without_effect:
            Output(desk.caller).note(f"without effect in [task]: {', '.join(names)}")
        try:
            return work(desk, words, PlanStore(desk.caller))
        except Cancelled:
            return exits.INTERRUPTED

    return run


@_slash_command
def plan(desk: Desk, words: str, store: PlanStore) -> int:
    if words.lower() in ("", "show", "status"):
        show_plan(desk.caller, _current(store))
        return 0
    with store.claimed():
        if words.lower() == "drop":
            store.drop()
            Output(desk.caller).note("this project has no plan now")
        elif _edit(desk, store) if words.lower() == "edit" else _make(desk, words, store):
            Output(desk.caller).note("/task runs it")
    return 0


@_slash_command
def task(desk: Desk, words: str, store: PlanStore) -> int:
    with store.claimed():
        if words.lower() in ("", "resume", "continue"):
            show_plan(desk.caller, _unfinished(store))
        elif not _make(desk, words, store):
            return 0
        return TaskRun(desk, store, _unfinished(store)).run()


def _current(store: PlanStore) -> Plan:
    if current := store.load():
        return current
    raise CommandError("this project has no plan; make one with /plan OBJECTIVE")


def _unfinished(store: PlanStore) -> Plan:
    if (current := _current(store)).left:
        return current
    raise CommandError("this project's plan is done; make another with /plan OBJECTIVE")


def _make(desk: Desk, objective: str, store: PlanStore) -> bool:
    """The planner starts from the terminal's conversation, and leaves its research out of it."""
    require_short_enough(objective)
    earlier = store.load()
    offer_setup(desk.caller)
    turn, state = Delegation(desk.caller, "plan"), empty_state()
    with turn.connected():
        with turn.recorder.tolerating():
            turn.history.load()
            state = turn.session.state()
        blank = Plan(objective=turn.workspace.mask(objective), cwd=desk.caller.cwd)
        proposal = Planner(turn, blank).propose(objective, state)
    if earlier and earlier.left:
        turn.view.tool("this would replace the unfinished plan:", earlier.objective)
    if chosen := _keep(desk, store, accepted(desk, proposal, turn.config.task.max_plan_steps)):
        with turn.recorder.tolerating():
            news = "I accepted a plan. It runs when I type /task."
            turn.history.tell(wording.for_conversation(chosen, news, turn.workspace))
    return chosen is not None


def _edit(desk: Desk, store: PlanStore) -> bool:
    most = load_config(desk.caller.env, desk.caller.cwd).task.max_plan_steps
    return _keep(desk, store, accepted(desk, _unfinished(store), most, edit=True)) is not None


def _keep(desk: Desk, store: PlanStore, chosen: Plan | None) -> Plan | None:
    if chosen:
        store.save(chosen)
    else:
        Output(desk.caller).note("rejected, so nothing has changed")
    return chosen
