"""The read-only turn that ends in steps."""

from dataclasses import replace

from sigil_agent.interrupt import Cancelled
from sigil_sh.plans import wording
from sigil_sh.plans.explore import explore_tools
from sigil_sh.plans.parsing import Unusable, require_usable, steps_in_answer
from sigil_sh.plans.plan import Plan, Step
from sigil_sh.workflows import exits
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session import State

_SECOND_TRIES = 2


class Planner:
    def __init__(self, delegation: Delegation, plan: Plan) -> None:
        """`plan` has no steps yet, or has one that failed."""
        self._delegation = delegation
        self._plan = plan
        self._most = room_in(plan, delegation.config.task.max_plan_steps)
        self._steps: list[Step] = []
        self._fault = ""
        self._objections = 0

    def propose(self, objective: str, state: State) -> Plan:
        """Raises Cancelled or CommandError."""
        turn, plan = self._delegation, self._plan
        turn.policy = replace(turn.policy, tools=(*turn.policy.tools, *explore_tools(turn)))
        last_chance = wording.for_stuck_planner(plan, self._most)
        has_checks = bool(turn.config.verification.checks)
        request = wording.for_planner(plan, self._most, turn.workspace, has_checks=has_checks)
        turn.brief(request, state, "", about=plan.objective)
        status = turn.run(objective, request, review=self._review, last_chance=last_chance)
        if status == exits.INTERRUPTED:
            raise Cancelled
        if self._fault:
            turn.view.answer(turn.answer)
            turn.view.close()
            raise CommandError(f"the model gave no plan: {self._fault}; try other words")
        plan.turn_ids += filter(None, [turn.recorder.turn_id])
        return plan.followed_by(self._steps)

    def _review(self) -> str:
        turn = self._delegation
        self._steps, self._fault = steps_in_answer(turn.answer), ""
        try:
            require_usable(self._steps, self._most)
        except Unusable as fault:
            self._fault = str(fault)
        if not self._fault or self._objections >= _SECOND_TRIES:
            return ""
        self._objections += 1
        turn.view.notice(f"{self._fault}; asking again")
        return wording.for_unusable_plan(self._fault, self._most)


def room_in(plan: Plan, max_plan_steps: int) -> int:
    """How many steps may follow those that are done."""
    return max(max_plan_steps - len(plan.done), 1)
