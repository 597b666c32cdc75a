"""The user's say over a plan: accept, edit or reject."""

import os
import subprocess
import tempfile

from sigil_sh.chat.desk import Desk
from sigil_sh.plans.display import show_plan
from sigil_sh.plans.parsing import Unusable, require_usable, steps_in_lines
from sigil_sh.plans.plan import Plan, Step
from sigil_sh.plans.planner import room_in
from sigil_sh.render.text import safe
from sigil_sh.reports.output import Output
from sigil_sh.workflows.exits import CommandError

_QUESTION = "Accept this plan? [y]es, [e]dit, [n]o: "
_CHOICES = {
    **dict.fromkeys(("y", "yes", "accept"), "accept"),
    **dict.fromkeys(("e", "edit"), "edit"),
    **dict.fromkeys(("n", "no", "r", "reject"), "reject"),
}
_GUIDE = """
# One step on each line; the numbers do not matter.
# [read] only reads files. [write] may change files and run commands.
"""


def accepted(desk: Desk, plan: Plan, max_plan_steps: int, *, edit: bool = False) -> Plan | None:
    """The plan as the user accepted it. Raises KeyboardInterrupt."""
    if not desk.can_ask:
        show_plan(desk.caller, plan)
        raise CommandError("a plan must be accepted, and there is no terminal to ask on")
    while True:
        if edit:
            plan = plan.followed_by(_edited(desk, plan))
        choice = _choice(desk, plan)
        edit = choice == "edit"
        if choice == "reject":
            return None
        if choice == "accept" and _is_usable(desk, plan, max_plan_steps):
            return plan


def _choice(desk: Desk, plan: Plan) -> str:
    """Enter alone chooses nothing: a plan can take minutes to make again."""
    answer = desk.answer(_QUESTION, about=lambda: show_plan(desk.caller, plan))
    while answer.lower() not in _CHOICES:
        answer = desk.answer("Answer y, e or n: ")
    return _CHOICES[answer.lower()]


def _is_usable(desk: Desk, plan: Plan, max_plan_steps: int) -> bool:
    try:
        require_usable(plan.left, room_in(plan, max_plan_steps))
    except Unusable as fault:
        Output(desk.caller).note(f"{fault}; edit the plan")
        return False
    return True


def _edited(desk: Desk, plan: Plan) -> list[Step]:
    first = len(plan.done) + 1
    editor = desk.caller.env.get("VISUAL", "").strip() or desk.caller.env.get("EDITOR", "").strip()
    lines = _in_editor(desk, editor, plan.left, first) if editor else None
    steps = steps_in_lines(_inline(desk, plan.left, first) if lines is None else lines)
    if not steps:
        Output(desk.caller).note("no step was left, so the plan stays as it was")
    unchanged = {step.line: step for step in plan.left}
    return [unchanged.pop(step.line, step) for step in steps] or plan.left


def _inline(desk: Desk, steps: list[Step], first: int) -> list[str]:
    Output(desk.caller).note("Enter keeps a step, and an empty line removes it")
    lines = [desk.answer(f"{n}. ", safe(step.line)) for n, step in enumerate(steps, first)]
    return [*lines, *iter(lambda: desk.answer("Another step, or Enter: "), "")]


def _in_editor(desk: Desk, editor: str, steps: list[Step], first: int) -> list[str] | None:
    """None if that fails. As for git, the variable is shell text, and the path follows it."""
    caller = desk.caller
    with tempfile.TemporaryDirectory(prefix="sigil-plan-") as folder:
        path = os.path.join(folder, "plan.txt")
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(f"{n}. {safe(step.line)}\n" for n, step in enumerate(steps, first))
            file.write(_GUIDE)
        caller.on_interrupt(lambda: None)  # Ctrl-C is the editor's to handle.
        with desk.terminal_lent():
            command = ["/bin/sh", "-c", f'{editor} "$1"', "sh", path]
            status = subprocess.call(command, env=caller.env)
        if status == 0 and os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read().splitlines()
    Output(caller).note(f"`{editor}` gave nothing back (exit {status}), so edit the steps here")
    return None
