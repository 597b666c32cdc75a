"""One turn of the agent for a caller: shown as it happens, recorded, and kept for the next."""

import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sigil_agent.actions import Action, Operation
from sigil_agent.context.budget import Budget
from sigil_agent.dialogue import Dialogue
from sigil_agent.events import (
    Event,
    Requesting,
    Staged,
    TurnEnded,
)
from sigil_agent.interrupt import Interrupt
from sigil_agent.jobs import Job, stop
from sigil_agent.loop import Agent, Steps
from sigil_agent.models.base import (
    ModelError,
    ToolCall,
)
from sigil_agent.models.dialect import Kind
from sigil_agent.policy import Gate, Policy
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.caller import Caller
from sigil_sh.config.keys import profile_keys
from sigil_sh.config.profiles import Profile, active_profile
from sigil_sh.config.schema import Config
from sigil_sh.render.turn import TurnView
from sigil_sh.workflows import exits
from sigil_sh.workflows.briefing import brief_question, instructions_for, memories_for
from sigil_sh.workflows.equipment import workspace_for
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.history import History
from sigil_sh.workflows.model_link import ModelLink
from sigil_sh.workflows.narration import Narration
from sigil_sh.workflows.recorder import Recorder
from sigil_sh.workflows.session import Handoff, Session, State, Task, handoff_of
from sigil_sh.workflows.toolbelt import configuration, policy_for

if TYPE_CHECKING:
    from sigil_sh.checks.verification import Verification

_SECONDS_BETWEEN_LOOKS_FOR_CTRL_C = 0.02
_RESUMABLE = ("propose", "do")
_prefilling = threading.Lock()


class Verdict(NamedTuple):
    approval: str
    """As the ledger records it."""
    refusal: str = ""
    """What the model is told, if the effect is not to happen."""


Approver = Callable[["Delegation", ToolCall, Action], Verdict]


class Delegation:
    def __init__(
        self,
        caller: Caller,
        workflow: str,
        approver: Approver | None = None,
        *,
        parent: "Delegation | None" = None,
    ) -> None:
        """An `approver` is needed where the workflow asks.

        A child has the settings, the model and the interrupt of its `parent`, which is connected.
        """
        self.caller = caller
        self.session = Session(caller.env, caller.cwd, profile_keys(caller.env))
        self.view = TurnView(caller)
        self.narration = Narration(self.view, caller.cwd)
        self.interrupt: Interrupt = parent.interrupt if parent else Interrupt()
        budget = Budget(parent.workspace.budget.window if parent else 0)
        self.workspace: Workspace = workspace_for(caller, self.session, self.interrupt, budget)
        self.history = History(self.session)
        self.recorder: Recorder = Recorder(
            self.session, self.view.notice, parent.recorder if parent else None
        )
        self.config: Config = (
            parent.config if parent else configuration(caller, workflow, self.view.notice)
        )
        self.profile: Profile = parent.profile if parent else active_profile(caller.env, caller.cwd)
        self._link: ModelLink = (
            parent._link if parent else ModelLink(self.profile, caller.env, caller.cwd)
        )
        self.verification: Verification | None = None
        self.is_seen = True
        self.review: Callable[[], str] | None = None
        self.last_chance = ""
        self.keeps_conversation = parent is None
        self.is_chat = approver is not None
        self._workflow = workflow
        self._approver = approver
        self._ending = TurnEnded("cancelled")  # Stands if the reader of the answer goes away.
        self._handoff: Handoff | None = None
        self._wording = ""
        if not parent:
            caller.on_interrupt(self.interrupt.fire)

    @cached_property
    def policy(self) -> Policy:
        """Its first use may start MCP servers. Raises Cancelled."""
        return policy_for(
            self._workflow,
            self.config,
            self.workspace,
            self.view.notice,
            waiting=self.view.waiting,
            is_seen=self.is_seen,
        )

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Have the server running, and the budget fitted to its window. Raises Cancelled."""
        budget = self.workspace.budget
        try:
            with self._link.opened(self.interrupt, self._announce):
                budget.window = expected = self._link.window
                try:
                    yield
                finally:
                    if budget.window != expected:  # An overflow has told us better.
                        self._link.facts.window = budget.window
        except ModelError as error:
            raise CommandError(self._link.explain(error), exits.MODEL_UNAVAILABLE) from None
        finally:
            self.view.close()

    def _announce(self, text: str) -> None:
        if self.caller.stderr.isatty():
            self.view.notice(text)

    def brief(self, question: str, state: State, piped: str, *, about: str = "") -> None:
        """Memories are chosen by what it is `about`, where the question has words of ours too."""
        conversation, workspace = self.history.conversation, self.workspace
        settings, warn = self.config.memory, self.view.notice
        memories = memories_for(conversation, about or question, workspace, settings, warn)
        brief_question(conversation, question, workspace, state, piped, memories)

    def _agent(self, objective: str) -> Agent:
        conversation, budget = self.history.conversation, self.workspace.budget
        essentials = [*instructions_for(self.workspace), self.workspace.mask(objective)]
        dialogue = Dialogue(self._link.model(), conversation, budget, self.interrupt, essentials)
        return Agent(
            dialogue,
            self.policy,
            self.workspace,
            self._before_effect,
            self.review,
            self.last_chance,
        )

    @property
    def answer(self) -> str:
        return self.narration.reply.text.strip() if self.narration.reply else ""

    @property
    def verified(self) -> bool | None:
        """None where no check applied."""
        fault = self.verification.fault if self.verification else None
        return None if fault is None else not fault

    def _before_effect(self, call: ToolCall, action: Action) -> None:
        approval = ""
        if self.policy.gate is Gate.ASKS:
            assert self._approver
            self.narration.explain(action)
            approval, refusal = self._approver(self, call, action)
            if refusal:
                self.recorder.refusal(call, action, approval)
                raise ToolError(refusal)
        self.recorder.before_effect(call, action, approval)
        if isinstance(action, Operation):
            self.view.waiting(f"running {call.name}")

    def prefill(self) -> None:
        """Other servers may keep no cache, and would do the work twice."""
        if self._link.facts.kind is Kind.LLAMA:
            agent = self._agent("")
            with _prefilling:
                agent.dialogue.prefill(agent.tool_schemas())

    def _let_prefill_finish(self) -> None:
        """A server with several slots would otherwise read the same context again in another."""
        while not self.interrupt.fired:
            if _prefilling.acquire(timeout=_SECONDS_BETWEEN_LOOKS_FOR_CTRL_C):
                _prefilling.release()
                return

    def run(self, objective: str, *, resumed: bool = False, wording: str = "") -> int:
        """Go on from the conversation as it has been briefed, and give the exit status.

        `wording` is the objective as the model was given it, if that is not as it was typed.
        """
        self._wording = wording or objective
        agent = self._agent(self._wording)
        return self._follow(agent.turn(), objective, resumed=resumed)

    def compact(self) -> int:
        agent = self._agent("")
        return self._follow(agent.compaction(), "/compact", resumed=False)

    def _follow(self, steps: Steps[None], objective: str, *, resumed: bool) -> int:
        earlier_jobs = len(self.workspace.jobs.numbered)
        self.recorder.begin(self._workflow, objective, self.policy, self.profile)
        try:
            with closing(self.view), closing(steps) as events:
                for event in events:
                    self.recorder.note(event)
                    self._take(event)
        except BrokenPipeError:
            raise
        except Exception as error:
            self._ending = TurnEnded("failed", error)
            raise
        finally:
            self._settle_jobs(self.workspace.jobs.numbered[earlier_jobs:])
            self.recorder.finish(self._ending.outcome, self._ending.error, self.verified)
            self._keep(objective, resumed)
        return self._conclude()

    def _take(self, event: Event) -> None:
        self.narration.show(event)
        match event:
            case Requesting():
                self._let_prefill_finish()
            case Staged():
                self._handoff = self.recorder.stage(event)
            case TurnEnded():
                self._ending = event

    def _keep(self, objective: str, resumed: bool) -> None:
        if not self.keeps_conversation:
            return
        # A question that never reached the model would only clutter the next one.
        if resumed or self.narration.reply or self._ending.outcome != "failed":
            with self.recorder.tolerating():
                self.history.save()
        if self._workflow not in _RESUMABLE or self._ending.outcome in ("answered", "executed"):
            return
        task: Task = {"objective": objective, "paused": time.time(), "handoff": self._handoff}
        if self.verified is False:
            task["unverified"] = True
        if self._wording != objective:
            task["wording"] = self._wording
        if self._handoff:
            self._pause(task)
        else:
            with self.recorder.tolerating():
                self._pause(task)

    def _pause(self, task: Task) -> None:
        with self.session.editing() as state:
            if overtaken := handoff_of(state):
                self.session.resolve(overtaken, "declined")
            state["task"] = task

    def _conclude(self) -> int:
        if self._ending.outcome == "cancelled" or self.interrupt.fired:
            return exits.INTERRUPTED
        if self._ending.outcome == "failed":
            raise CommandError(self._link.explain(self._ending.error), exits.MODEL_UNAVAILABLE)
        if self._ending.outcome == "aborted":
            advice = "ask something narrower"
            if self._workflow in _RESUMABLE:
                advice = f"go on with `sigil step --workflow {self._workflow} --continue`"
            cause = self._ending.error or f"the limit is {self.policy.max_steps} steps"
            raise CommandError(f"stopped: {cause}; {advice}")
        if self._handoff and not self.caller.stage(f"+ {self._handoff['line']}"):
            self.view.notice(_by_hand(self._handoff))
        return exits.FAILED if self.verified is False else 0

    def _settle_jobs(self, started: list[Job]) -> None:
        for job in started:
            self.recorder.follow(job)
        if self.interrupt.fired:
            stop(started)


def _by_hand(handoff: Handoff) -> str:
    line = handoff["line"]
    command = f"sigil run -- {shlex.quote(line)}" if "command" in handoff["effect"] else line
    return f"+ {line}\nto carry it out: {command}\nthen: sigil step --workflow propose --continue"
