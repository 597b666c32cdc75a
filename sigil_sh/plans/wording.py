"""What the planner, each step and the terminal's conversation are told."""

from sigil_agent.context.excerpt import excerpt
from sigil_agent.context.prompt import as_data
from sigil_agent.workspace import Workspace
from sigil_sh.plans.plan import Plan, Step

MAX_RESULT_BYTES = 4000
_LEAST_RESULT_BYTES = 200

_FORM = (
    "Answer with only a numbered list of at most {most} steps, as few as will do. "
    "Start a step with [read] if it only reads files, or [write] if it changes a file or runs "
    "a command. Name the files in each step. Neighbouring [read] steps run at the same time."
)
_ENOUGH = "You have read enough. Call no more tools."
FOR_STUCK_SUB_AGENT = f"{_ENOUGH} Say briefly what you found."
_CHECKED = " The user's checks run after each [write] step, and must pass then."
_REPORT = "Then say briefly what you {did}. If you cannot, start your answer with FAILED: and why."


def for_planner(plan: Plan, most: int, workspace: Workspace, *, has_checks: bool) -> str:
    form = _FORM.format(most=most) + _CHECKED * has_checks
    if not plan.steps:
        return f"Make a plan for: {plan.objective}\n\nLook at the files you need first. {form}"
    request = "A step failed. Plan anew what is left to do, without the steps that are done."
    return f"{_background(plan, workspace)}\n\n{request} {form}"


def for_unusable_plan(fault: str, most: int) -> str:
    return f"That cannot be used: {fault}. {_FORM.format(most=most)}"


def for_stuck_planner(plan: Plan, most: int) -> str:
    return f"{_ENOUGH} Make the plan for: {plan.objective}\n\n{_FORM.format(most=most)}"


def for_step(plan: Plan, number: int, step: Step, workspace: Workspace) -> str:
    was_begun = step.writes and step.state != "to do"
    parts = [
        _background(plan, workspace),
        "An earlier try at this step may have done part of it, so look first." * was_begun,
        f"Do step {number} now, and no other: {step.text}",
        _REPORT.format(did="did" if step.writes else "found"),
    ]
    return "\n\n".join(filter(None, parts))


def for_explorer(question: str) -> str:
    return f"Find out from the files, and answer briefly with their paths: {question}"


def for_conversation(plan: Plan, news: str, workspace: Workspace) -> str:
    return bounded(f"{news}\n{_background(plan, workspace, MAX_RESULT_BYTES // 2)}", workspace)


def bounded(text: str, workspace: Workspace, among: int = 1) -> str:
    """So that `among` of them fit in one tool result."""
    limit = min(MAX_RESULT_BYTES, workspace.budget.result_bytes // among)
    return excerpt(text.strip(), limit, workspace.mask)


def _background(plan: Plan, workspace: Workspace, most_bytes: int | None = None) -> str:
    numbered = list(enumerate(plan.steps, 1))
    reported = [(number, step.result) for number, step in numbered if step.result]
    room = min(workspace.budget.result_bytes, most_bytes or workspace.budget.result_bytes)
    limit = max(room // max(len(reported), 1), _LEAST_RESULT_BYTES)
    lines = [
        f"The objective: {plan.objective}",
        "The plan:" if plan.cwd == workspace.cwd else f"The plan, with paths from {plan.cwd}:",
        *(f"{number}. ({step.state}) {step.line}" for number, step in numbered),
        *(as_data(f"step {n}", excerpt(text, limit, workspace.mask)) for n, text in reported),
    ]
    return "\n".join(lines)
