"""One turn of the agent for a caller: shown as it happens, and recorded."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sigil_agent.actions import Action, Operation
from sigil_agent.context.budget import Budget
from sigil_agent.dialogue import Dialogue
from sigil_agent.events import Requesting, Staged, TurnEnded
from sigil_agent.interrupt import Interrupt
from sigil_agent.jobs import stop
from sigil_agent.loop import Agent, Steps
from sigil_agent.models.base import ModelError, ToolCall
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
from sigil_sh.workflows.session import Handoff, Session, State
from sigil_sh.workflows.toolbelt import configuration, policy_for

if TYPE_CHECKING:
    from sigil_sh.checks.verification import Verification

RESUMABLE = ("propose", "do")
_ANSWERING_TO_A_PLAN = ("plan", "explore")
_SECONDS_BETWEEN_LOOKS_FOR_CTRL_C = 0.02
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
        is_seen: bool = True,
    ) -> None:
        """An `approver` is needed where the workflow asks.

        A child has the settings, the model and the interrupt of its `parent`, which is connected.
        """
        self.caller, self.workflow = caller, workflow
        self.session = Session(caller.env, caller.cwd, profile_keys(caller.env))
        self.view = TurnView(caller)
        self.narration = Narration(self.view, caller.cwd, workflow not in _ANSWERING_TO_A_PLAN)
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
        self.ending = TurnEnded("failed")
        self.handoff: Handoff | None = None
        self._approver, self._is_seen = approver, is_seen
        if not parent:
            caller.on_interrupt(self.interrupt.fire)

    @cached_property
    def policy(self) -> Policy:
        """Its first use may start MCP servers. Raises Cancelled."""
        return policy_for(
            self.workflow,
            self.config,
            self.workspace,
            self.view.notice,
            waiting=self.view.waiting,
            is_seen=self._is_seen,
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

    def _agent(self, objective: str = "") -> Agent:
        conversation, budget = self.history.conversation, self.workspace.budget
        essentials = [*instructions_for(self.workspace), self.workspace.mask(objective)]
        dialogue = Dialogue(self._link.model(), conversation, budget, self.interrupt, essentials)
        review = self.verification.review if self.verification else None
        return Agent(dialogue, self.policy, self.workspace, self._before_effect, review)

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
            agent = self._agent()
            with _prefilling:
                agent.dialogue.prefill(agent.tool_schemas())

    def _let_prefill_finish(self) -> None:
        """A server with several slots would otherwise read the same context again in another."""
        while not self.interrupt.fired:
            if _prefilling.acquire(timeout=_SECONDS_BETWEEN_LOOKS_FOR_CTRL_C):
                _prefilling.release()
                return

    def run(
        self,
        objective: str,
        wording: str,
        *,
        review: Callable[[], str] | None = None,
        last_chance: str = "",
    ) -> int:
        """Go on from the conversation as it has been briefed, and give the exit status.

        `objective` is as it was typed, and `wording` as the model was given it.
        """
        agent = self._agent(wording)
        agent.review, agent.last_chance = review or agent.review, last_chance
        return self._follow(agent.turn(), objective)

    def compact(self) -> int:
        status = self._follow(self._agent().compaction(), "/compact")
        self.history.save()
        return status

    def _follow(self, steps: Steps[None], objective: str) -> int:
        earlier_jobs = len(self.workspace.jobs.numbered)
        self.ending = TurnEnded("cancelled")  # Stands if the reader of the answer goes away.
        self.recorder.begin(self.workflow, objective, self.policy, self.profile)
        try:
            self._take_all(steps)
        except BrokenPipeError:
            raise
        except Exception as error:
            self.ending = TurnEnded("failed", error)
            raise
        finally:
            started = self.workspace.jobs.numbered[earlier_jobs:]
            for job in started:
                self.recorder.follow(job)
            if self.interrupt.fired:
                stop(started)
            self.recorder.finish(self.ending.outcome, self.ending.error, self.verified)
        return self._status()

    def _take_all(self, steps: Steps[None]) -> None:
        with closing(self.view), closing(steps) as events:
            for event in events:
                self.recorder.note(event)
                self.narration.show(event)
                match event:
                    case Requesting():
                        self._let_prefill_finish()
                    case Staged():
                        self.handoff = self.recorder.stage(event)
                    case TurnEnded():
                        self.ending = event

    def _status(self) -> int:
        if self.ending.outcome == "cancelled" or self.interrupt.fired:
            return exits.INTERRUPTED
        if self.ending.outcome == "failed":
            raise CommandError(self._link.explain(self.ending.error), exits.MODEL_UNAVAILABLE)
        if self.ending.outcome == "aborted":
            advice = "ask something narrower"
            if self.workflow in RESUMABLE:
                advice = f"go on with `sigil step --workflow {self.workflow} --continue`"
            cause = self.ending.error or f"the limit is {self.policy.max_steps} steps"
            raise CommandError(f"stopped: {cause}; {advice}")
        return exits.FAILED if self.verified is False else 0
