"""What the user is shown of each of a turn's events."""

import os

from sigil_agent.actions import Action, FileChange, Operation
from sigil_agent.events import (
    CommandStarting,
    Compacted,
    Compacting,
    Event,
    Requesting,
    Staged,
    ToolFinished,
)
from sigil_agent.models.base import ReasoningDelta, Reply, Retrying, Sent, TextDelta
from sigil_sh.render.turn import TurnView


class Narration:
    def __init__(self, view: TurnView, cwd: str, shows_answer: bool) -> None:
        self.reply: Reply | None = None
        """The latest that was no summary."""
        self._view = view
        self._cwd = cwd
        self._shows_answer = shows_answer
        self._is_compacting = False
        self._retry_reason = ""

    def show(self, event: Event) -> None:
        view = self._view
        match event:
            case Requesting():
                view.waiting()
            case Sent():
                view.sent()
            case ReasoningDelta(text):
                view.reasoning(text)
            case TextDelta(text) if self._shows_answer:
                view.answer(text)
            case Reply() if not self._is_compacting:
                self._take_reply(event)
            case Retrying(reason) if reason != self._retry_reason:
                self._retry_reason = reason
                view.notice(f"{reason}; trying again")
                view.waiting()
            case Compacting():
                self._is_compacting = True
            case Compacted(before, after):
                self._is_compacting = False
                if after < before:
                    view.notice(f"compacted the conversation: {before:,} to {after:,} tokens")
            case CommandStarting(call, line):
                view.tool(call.name, line)
            case ToolFinished(call, subject, result) if result.summary != "exit 0":
                view.tool(call.name, subject, result.summary, failed=result.failed)
            case Staged(_, FileChange() as change):
                self.show_change(change)
            case Staged(_, action):
                self.explain(action)

    def show_change(self, change: FileChange) -> None:
        path = change.path.removeprefix(os.path.realpath(self._cwd) + os.sep)
        before = None if change.before is None else change.before.decode(errors="surrogateescape")
        self._view.diff(path, before, change.after.decode(errors="surrogateescape"))

    def explain(self, action: Action) -> None:
        if isinstance(action, Operation) and action.about:
            self._view.notice(action.about)

    def _take_reply(self, reply: Reply) -> None:
        self.reply = reply
        if reply.cut_off and not reply.calls:
            self._view.notice("the answer was cut off by the model's token limit")
        elif not (reply.calls or reply.text.strip()):
            self._view.notice("the model gave no answer")
