"""The planner's tool for sending sub-agents to look."""

from concurrent.futures import Future
from typing import Annotated

from pydantic import BeforeValidator, Field

from sigil_agent.context.prompt import as_data
from sigil_agent.tools.base import Result, Tool, counted
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.plans import wording
from sigil_sh.plans.children import Errand, Report, side_by_side
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.exits import CommandError

_OneOrSeveral = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


def explore_tools(planner: Delegation) -> list[type[Tool]]:
    """Empty where the settings allow no sub-agent."""
    settings, asked = planner.config.task, list[str]()
    most = settings.max_planning_research_agents
    if not (most and settings.max_subagents and planner.config.permits("explore")):
        return []

    class Explore(Tool):
        """Have helpers read the files to answer separate questions, all at once."""

        name = "explore"
        questions: Annotated[list[str], _OneOrSeveral] = Field(
            min_length=1, description=f"{most} at most"
        )

        @property
        def subject(self) -> str:
            return counted(len(self.questions), "question")

        def call(self, workspace: Workspace) -> Result:
            if len(self.questions) > (left := most - len(asked)):
                advice = f"Ask {left}, or read" if left else "Read"
                raise ToolError(f"The limit is {most} questions for a plan. {advice} for yourself.")
            errands = [
                Errand(f"explore {number}", question, wording.for_explorer(question))
                for number, question in enumerate(self.questions, len(asked) + 1)
            ]
            asked.extend(self.questions)
            return _answers(planner, errands)

    return [Explore]


def _answers(planner: Delegation, errands: list[Errand]) -> Result:
    for errand in errands:
        planner.view.tool(f"{errand.label}:", errand.objective)
    reports = list(map(_report, side_by_side(planner, errands, planner.config.task.max_subagents)))
    texts = (f"No answer: {each.failure}" if each.failure else each.answer for each in reports)
    parts = (
        as_data(f"answer {number}", wording.bounded(text, planner.workspace, len(errands)))
        for number, text in enumerate(texts, 1)
    )
    answered = sum(not report.failure for report in reports)
    return Result("\n".join(parts), counted(answered, "answer"), failed=not answered)


def _report(done: Future[Report]) -> Report:
    try:
        return done.result()
    except CommandError as error:
        return Report("", str(error).partition("\n")[0])
