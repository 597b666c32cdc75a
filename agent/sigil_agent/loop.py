"""One turn: ask the model, carry out its calls, and repeat until it answers or stages something."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import TypeVar

from sigil_agent.actions import Action, Command, Operation
from sigil_agent.dialogue import Dialogue
from sigil_agent.events import (
    CommandStarting,
    Event,
    Outcome,
    Staged,
    ToolFinished,
    TurnEnded,
)
from sigil_agent.interrupt import Cancelled
from sigil_agent.models.base import Json, ModelError, Reply, ToolCall
from sigil_agent.policy import Policy
from sigil_agent.repeats import GoingInCircles, Repeats
from sigil_agent.tools.base import Result
from sigil_agent.tools.bash import run_command
from sigil_agent.workspace import ToolError, Workspace

T = TypeVar("T")
Steps = Generator[Event, None, T]

_NOT_RUN_YET = "Shown to the user for review. It was not run or applied."
_SKIPPED = "Skipped: an earlier call awaits the user's review. Call it again if it is still needed."
_CUT_OFF = "The call was cut off by the token limit and was not run. Send a shorter one."


@dataclass
class Agent:
    dialogue: Dialogue
    policy: Policy
    workspace: Workspace
    before_effect: Callable[[ToolCall, Action], None]
    """Called before anything is run or written. It prevents that by raising ToolError."""
    review: Callable[[], str] | None = None
    """Called when the model has answered. Whatever it gives goes back, and the turn goes on."""
    last_chance: str = ""
    """Asked once, with no tools, before the turn would be aborted and its research lost."""
    _acted: bool = False
    _repeats: Repeats = field(default_factory=Repeats)

    def turn(self) -> Steps[None]:
        """Go on from the conversation's last message. The final event is TurnEnded."""
        return self._to_its_end(self._steps())

    def compaction(self) -> Steps[None]:
        """A turn that only summarises the conversation."""

        def steps() -> Steps[Outcome]:
            yield from self.dialogue.compact(self.tool_schemas())
            return "answered"

        return self._to_its_end(steps())

    def _to_its_end(self, steps: Steps[Outcome]) -> Steps[None]:
        try:
            ending = TurnEnded((yield from steps))
        except Cancelled:
            ending = TurnEnded("cancelled")
        except GoingInCircles as error:
            ending = TurnEnded("aborted", error)
        except ModelError as error:
            ending = TurnEnded("failed", error)
        yield ending

    def _steps(self) -> Steps[Outcome]:
        conversation = self.dialogue.conversation
        for steps_left in reversed(range(self.policy.max_steps)):
            reply = yield from self._reply()
            calls = conversation.add_reply(reply)
            if not calls and not self._is_sent_back():
                return "executed" if self._acted else "answered"
            for call in calls:
                self.workspace.interrupt.check()
                event = yield from self._handle(call, cut_off=reply.cut_off and call is calls[-1])
                if isinstance(event, Staged):
                    conversation.add_result(call.id, _NOT_RUN_YET)
                    conversation.answer_open_calls(_SKIPPED)
                    yield event
                    return "staged"
                conversation.add_result(call.id, event.result.text)
                if event.result.is_lasting:
                    self.dialogue.keep_last_message()
                yield event
            self._require_progress(steps_left)
        self.workspace.interrupt.check()
        return "aborted"

    def _is_sent_back(self) -> bool:
        objection = self.review() if self.review else ""
        if objection:
            self.dialogue.conversation.add_follow_up(objection)
            self._repeats = Repeats()
        return bool(objection)

    def _require_progress(self, steps_left: int) -> None:
        if self.last_chance and (self._repeats.is_circling or steps_left == 1):
            self.dialogue.start_over(self.last_chance)
            self.last_chance, self.policy = "", replace(self.policy, tools=())
        else:
            self._repeats.require_progress()

    def tool_schemas(self) -> list[Json]:
        if self.workspace.jobs.numbered:
            self.policy = self.policy.with_jobs()
        return [tool.offer() for tool in self.policy.tools]

    def _reply(self) -> Steps[Reply]:
        compactions = self.dialogue.compactions
        reply = yield from self.dialogue.reply(self.tool_schemas())
        if self.dialogue.compactions != compactions:
            self._repeats.forget()
        return reply

    def _handle(self, call: ToolCall, *, cut_off: bool) -> Steps[ToolFinished | Staged]:
        subject = ""
        try:
            if cut_off:
                raise ToolError(_CUT_OFF)
            tool = self.policy.tool_named(call.name).parse(call.arguments)
            subject = tool.subject
            self._repeats.admit(tool)
            tool.refuse_placeholders(self.workspace)
            wanted = tool.call(self.workspace)
            if isinstance(wanted, Result):
                return ToolFinished(call, subject, wanted)
            self.policy.vet(wanted)
            if self.policy.stages:
                return Staged(call, wanted)
            self.before_effect(call, wanted)
            if isinstance(wanted, Command):
                yield CommandStarting(call, wanted.line)
            return ToolFinished(call, subject, self._perform(wanted))
        except (ToolError, OSError, ValueError) as error:
            reason = _reason(error)
            summary = reason.partition("\n")[0]
            return ToolFinished(call, subject, Result(f"Error: {reason}", summary, failed=True))

    def _perform(self, action: Action) -> Result:
        self._acted = True
        self._repeats.forget(but_the_last=True)
        if isinstance(action, Command):
            return run_command(action, self.workspace)
        if isinstance(action, Operation):
            return action.perform()
        action.apply()
        verb = "created" if action.before is None else "changed"
        return Result(f"{action.path} was {verb}.", verb)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    return str(error)
