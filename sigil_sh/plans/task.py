"""One run of an accepted plan, from its first step that is not done."""

from collections.abc import Sequence

from sigil_agent.actions import Action
from sigil_agent.events import TurnEnded
from sigil_agent.interrupt import Cancelled
from sigil_agent.models.base import ToolCall
from sigil_agent.policy import Gate, Policy
from sigil_sh.chat.desk import Desk
from sigil_sh.plans import wording
from sigil_sh.plans.acceptance import accepted
from sigil_sh.plans.children import Errand, Report, run_child, side_by_side
from sigil_sh.plans.display import show_ending, show_heading
from sigil_sh.plans.plan import Numbered, Plan, Step
from sigil_sh.plans.planner import Planner
from sigil_sh.plans.store import PlanStore
from sigil_sh.reports.words import amount, short_id
from sigil_sh.undo.turn_changes import TurnChanges
from sigil_sh.workflows import exits
from sigil_sh.workflows.delegation import Delegation, Verdict
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session import empty_state
from sigil_sh.workflows.unattended import unattended

_NO_TOOLS = Policy((), Gate.ABSENT)
_WAYS_ON = "/task tries again, and /plan edit changes the steps"


class TaskRun:
    """Its own turn calls no model. It is the parent of the steps' turns, and of any new plan's."""

    def __init__(self, desk: Desk, store: PlanStore, plan: Plan) -> None:
        self._desk, self._store, self._plan = desk, store, plan
        self._turn = Delegation(desk.caller, "task")
        self._settings = self._turn.config.task
        self._verified: bool | None = None
        self._has_acted = self._has_written = False
        self._refusals = 0

    def run(self) -> int:
        turn, ending = self._turn, TurnEnded("cancelled")
        with turn.connected():
            turn.recorder.begin("task", self._plan.objective, _NO_TOOLS, turn.profile)
            self._plan.turn_ids += filter(None, [turn.recorder.turn_id])
            try:
                self._take_all_steps()
                ending = TurnEnded("executed" if self._has_acted else "answered")
            except (Cancelled, KeyboardInterrupt):
                pass
            except Exception as error:
                ending = TurnEnded("failed", error)
                raise
            finally:
                self._close(ending)
        return exits.INTERRUPTED if ending.outcome == "cancelled" else 0

    def _take_all_steps(self) -> None:
        while steps := self._plan.next_steps():
            self._turn.interrupt.check()
            if steps[0][1].writes:
                self._write(*steps[0])
            else:
                self._read(steps)
            if failed := [number for number, step in steps if step.state == "failed"]:
                self._replan(failed[0])
        if self._plan.owes_checks and self._turn.config.verification.checks:
            raise CommandError("the steps are done, but not verified; /plan OBJECTIVE plans a fix")

    def _read(self, steps: Sequence[Numbered]) -> None:
        errands = [self._errand(number, step) for number, step in steps]
        for number, _ in steps:
            show_heading(self._desk.caller, self._plan, number)
        width = min(self._settings.max_parallel_read_steps, self._settings.max_subagents)
        futures = side_by_side(self._turn, errands, max(width, 1))
        # Those that finished count, even if another was stopped.
        for (number, step), future in zip(steps, futures, strict=True):
            if not future.exception():
                self._settle(number, step, future.result())
                self._turn.view.answer(future.result().answer * (step.state == "done"))
                self._turn.view.close()
        for future in futures:
            future.result()

    def _write(self, number: int, step: Step) -> None:
        plan, errand = self._plan, self._errand(number, step)
        show_heading(self._desk.caller, plan, number)
        child = Delegation(self._desk.caller, "task", self._approve, parent=self._turn)
        self._refusals = 0
        with unattended(child) as changes:
            if child.verification:
                child.verification.is_owed = plan.owes_checks
            # As it must read if this process is killed.
            step.state, plan.owes_checks = "begun", bool(child.verification)
            self._store.save(plan)
            try:
                report = run_child(child, errand)
            finally:
                self._take_account(child, changes)
        if self._refusals and not self._counts_as_done(number):
            raise CommandError(f"step {number} did not get your approval; {_WAYS_ON}")
        if self._refusals:
            report = Report(f"The user declined part of this.\n{report.answer}")
        self._settle(number, step, _judged(report, child), is_idle=not changes.mark())

    def _take_account(self, child: Delegation, changes: TurnChanges) -> None:
        self._has_acted |= bool(changes.mark())
        self._has_written |= bool(changes.changed_names(since=0))
        self._plan.owes_checks = child.verified is False
        if child.verified is not None:
            self._verified = child.verified

    def _approve(self, child: Delegation, call: ToolCall, action: Action) -> Verdict:
        verdict = self._desk.approver(child, call, action)
        self._refusals += bool(verdict.refusal)
        return verdict

    def _counts_as_done(self, number: int) -> bool:
        question = f"You declined part of step {number}. Go on without that? [y/N] "
        return self._desk.can_ask and self._desk.answer(question).lower() in ("y", "yes")

    def _errand(self, number: int, step: Step) -> Errand:
        request = wording.for_step(self._plan, number, step, self._turn.workspace)
        return Errand(f"step {number}", f"step {number}: {step.text}", request)

    def _settle(self, number: int, step: Step, report: Report, *, is_idle: bool = False) -> None:
        step.state = "failed" if report.failure else "done"
        step.result = wording.bounded(report.failure or report.answer, self._turn.workspace)
        self._store.save(self._plan)
        reason = report.failure.partition("\n")[0]
        detail = f": {reason}" if reason else ", with nothing run or changed" * is_idle
        show_ending(self._desk.caller, f"step {number} {step.state}{detail}", is_good=not reason)

    def _replan(self, failed: int) -> None:
        plan, most = self._plan, self._settings.max_replans
        if plan.replans >= most:
            raise CommandError(f"step {failed} failed, and task.max_replans is {most}; {_WAYS_ON}")
        self._turn.view.notice(f"planning again ({plan.replans + 1} of {most})")
        planner = Planner(Delegation(self._desk.caller, "plan", parent=self._turn), plan)
        proposal = planner.propose(f"after step {failed} failed: {plan.objective}", empty_state())
        revised = accepted(self._desk, proposal, self._settings.max_plan_steps)
        if revised is None:
            raise CommandError(f"step {failed} failed, and the earlier plan stays; {_WAYS_ON}")
        revised.replans += 1
        self._plan = revised
        self._store.save(revised)

    def _close(self, ending: TurnEnded) -> None:
        turn, plan = self._turn, self._plan
        progress = f"{len(plan.done)} of {amount(len(plan.steps), 'step')} done"
        checked = {True: ", verified", False: ", not verified", None: ""}[self._verified]
        with turn.recorder.tolerating():
            self._store.save(plan)
            news = f"I ran a plan with /task: {progress}{checked}."
            turn.history.tell(wording.for_conversation(plan, news, turn.workspace))
        turn.recorder.finish(ending.outcome, ending.error, self._verified)
        parts = [
            f"task: {progress}{checked}",
            f"/undo {short_id(turn.recorder.turn_id)}" * self._has_written,
            "/task goes on" * bool(plan.left and not ending.error),
        ]
        turn.view.notice(" · ".join(filter(None, parts)))


def _judged(report: Report, child: Delegation) -> Report:
    """Raises CommandError where no other plan would help."""
    checked = child.verification
    if report.failure or not (checked and checked.fault):
        return report
    if not checked.mendable:
        raise CommandError("the checks need mending first; then /task goes on")
    return Report(report.answer, f"{checked.closing_line()}\n{checked.evidence()}")
