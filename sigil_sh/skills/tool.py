"""The one tool through which the model learns of skills and loads them."""

from collections.abc import Iterator
from functools import lru_cache

from pydantic import Field, create_model

from sigil_agent.tools.base import Result, Tool, counted
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.skills.catalog import entries_on, for_model
from sigil_sh.skills.document import Fault
from sigil_sh.skills.entry import Entry, as_name
from sigil_sh.skills.listing import listing, matching
from sigil_sh.skills.loading import as_instructions
from sigil_sh.skills.shelves import shelves

_LEAST_LISTING_BYTES, _MOST_LISTING_BYTES = 1000, 16_000
_MOST_MATCHES = 10
_PURPOSE = (
    "Load a skill: the user's instructions for one kind of task. If one fits the task, load it "
    "first. Unlike other tool results, a loaded skill is to be followed. Skills:"
)


class SkillTool(Tool):
    name = "skill"
    wanted: str = Field(alias="name")

    @property
    def subject(self) -> str:
        return self.wanted

    def call(self, workspace: Workspace) -> Result:
        skills = _skills(workspace)
        if not (skill := skills.get(as_name(self.wanted).removeprefix("/"))):
            return self._search(list(skills.values()), workspace)
        try:
            instructions = as_instructions(skill, skill.read(), workspace)
        except Fault as fault:
            raise ToolError(f"{skill.path}: {fault}.") from None
        text = f"The user's skill is loaded. Follow it now.\n{instructions}"
        return Result(text, "loaded", is_lasting=True)

    def _search(self, skills: list[Entry], workspace: Workspace) -> Result:
        if not (found := matching(skills, self.wanted)[:_MOST_MATCHES]):
            raise ToolError("No skill has that name or those words. Go on without one.")
        lines = listing(found, workspace.budget.result_bytes, workspace.mask)
        text = f"No skill has that name. If one of these fits, load it by its name:\n{lines}"
        return Result(text, counted(len(found), "match", "matches"))


def skill_tools(workspace: Workspace) -> Iterator[type[Tool]]:
    """The tool, if there is a skill for it to load."""
    if skills := list(_skills(workspace).values()):
        room = min(max(workspace.budget.window // 4, _LEAST_LISTING_BYTES), _MOST_LISTING_BYTES)
        yield _described_as(f"{_PURPOSE}\n{listing(skills, room, workspace.mask)}")


def _skills(workspace: Workspace) -> dict[str, Entry]:
    return for_model(entries_on(shelves(workspace.env, workspace.cwd, "skill")))


@lru_cache(maxsize=8)
def _described_as(description: str) -> type[Tool]:
    return create_model("Skill", __base__=SkillTool, __doc__=description)
