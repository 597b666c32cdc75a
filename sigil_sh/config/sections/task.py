from typing import Annotated

from pydantic import Field

from sigil_sh.config.section import AnyCase, Section, Word

_FIXED = (
    "routing_policy",
    "multi_agent_mode",
    "allow_write_subagents",
    "max_parallel_changeset_steps",
)


class TaskSettings(Section):
    enabled: bool = True
    max_plan_steps: int = Field(12, ge=1, le=100)
    max_replans: int = Field(2, ge=0, le=20)
    max_subagents: int = Field(8, ge=0, le=100)
    max_parallel_read_steps: int = Field(4, ge=1, le=16)
    max_planning_research_agents: int = Field(3, ge=0, le=4)
    routing_policy: Annotated[Word, AnyCase] = "manual"
    multi_agent_mode: Annotated[Word, AnyCase] = "explicit_request_only"
    allow_write_subagents: bool = False
    max_parallel_changeset_steps: int = Field(1, ge=0)

    @property
    def without_effect(self) -> list[str]:
        """Those that are set to something that Sigil never does."""
        defaults = TaskSettings.model_construct()
        return [name for name in _FIXED if getattr(self, name) != getattr(defaults, name)]
