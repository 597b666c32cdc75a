"""Asks before each effect, unless an approval stands."""

from functools import partial

from sigil_agent.actions import Action, Command, FileChange
from sigil_agent.interrupt import Cancelled
from sigil_agent.models.base import ToolCall
from sigil_sh.chat.approvals import Approvals, Scope
from sigil_sh.chat.desk import Desk
from sigil_sh.config.project import project_of
from sigil_sh.render.style import BOLD, YELLOW, Painter
from sigil_sh.render.text import visible
from sigil_sh.workflows.delegation import Delegation, Verdict

# The first line of a refusal is what the user sees.
_DECLINED = Verdict("declined", "declined\nThe user declined this. Do not try another way.")
_UNASKED = Verdict("unasked", "refused: no terminal to ask on\nTell the user what needs approval.")
_ANSWERS = {
    **dict.fromkeys(("y", "yes"), Verdict("once")),
    **dict.fromkeys(("a", "always"), Verdict("always")),
    **dict.fromkeys(("n", "no", ""), _DECLINED),
}
_QUESTIONS = {
    "command": "Run it? [y]es, [N]o, [a]lways here: ",
    "file": "Apply it? [y]es, [N]o, [a]lways for this file: ",
    "tool": "Allow it? [y]es, [N]o, [a]lways for this tool: ",
}


class InlineApprover:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def __call__(self, delegation: Delegation, call: ToolCall, action: Action) -> Verdict:
        approvals, scope = Approvals(delegation.session), self._scope_of(call, action)
        with delegation.recorder.tolerating():
            if approvals.cover(scope):
                return Verdict("standing")
        if not self._desk.can_ask:
            return _UNASKED
        try:
            verdict = self._ask(delegation, action, _QUESTIONS[scope.kind])
        except KeyboardInterrupt:
            delegation.recorder.refusal(call, action, "declined")
            delegation.interrupt.fire()
            raise Cancelled from None
        if verdict.approval == "always":
            with delegation.recorder.tolerating():
                approvals.grant(scope)
        return verdict

    def _scope_of(self, call: ToolCall, action: Action) -> Scope:
        caller = self._desk.caller
        if isinstance(action, FileChange):
            return Scope("file", action.path, "")
        if isinstance(action, Command):  # `rm -r *` means something else in each directory.
            return Scope("command", action.line, caller.cwd)
        return Scope("tool", call.name, project_of(caller.cwd, caller.env))

    def _ask(self, delegation: Delegation, action: Action, question: str) -> Verdict:
        answer = self._desk.answer(question, about=partial(self._show, delegation, action))
        while answer.lower() not in _ANSWERS:
            answer = self._desk.answer("Answer y, n or a: ")
        return _ANSWERS[answer.lower()]

    def _show(self, delegation: Delegation, action: Action) -> None:
        if isinstance(action, FileChange):
            delegation.narration.show_change(action)
            return
        delegation.view.close()
        stderr = self._desk.caller.stderr
        paint = Painter(stderr, self._desk.caller.env)
        for number, line in enumerate(visible(action.line).split("\n")):
            stderr.write(f"{paint('>' if number else '$', YELLOW)} {paint(line, BOLD)}\n")
