from pydantic import Field

from sigil_sh.config.section import Section


class TaskSettings(Section):
    enabled: bool = True
    max_plan_steps: int = Field(12, ge=1, le=100)
    max_replans: int = Field(2, ge=0, le=20)
    max_subagents: int = Field(8, ge=0, le=100)
    max_parallel_read_steps: int = Field(4, ge=1, le=16)
    max_planning_research_agents: int = Field(3, ge=0, le=4)
