from typing import Annotated

from pydantic import AfterValidator, Field

from sigil_sh.config.section import AnyCase, Section


def _only(honoured: str | int, reason: str) -> AfterValidator:
    """For a setting whose other values ask for what Sigil does not do."""

    def check(given: object) -> object:
        if given != honoured:
            raise ValueError(f"is {_toml(given)}, but {reason}; set it to {_toml(honoured)}")
        return given

    return AfterValidator(check)


def _toml(value: object) -> str:
    return f"{value!r:.60}".lower().replace("'", '"')


_Routing = Annotated[str, AnyCase, _only("manual", "only /plan and /task start a plan")]
_MultiAgentMode = Annotated[
    str, AnyCase, _only("explicit_request_only", "only /plan and /task start sub-agents")
]


class TaskSettings(Section):
    enabled: bool = True
    max_plan_steps: int = Field(12, ge=1, le=100)
    max_replans: int = Field(2, ge=0, le=20)
    max_subagents: int = Field(8, ge=0, le=100)
    max_parallel_read_steps: int = Field(4, ge=1, le=16)
    max_planning_research_agents: int = Field(3, ge=0, le=4)
    routing_policy: _Routing = "manual"
    multi_agent_mode: _MultiAgentMode = "explicit_request_only"
    allow_write_subagents: Annotated[bool, _only(False, "sub-agents only read")] = False
    max_parallel_changeset_steps: Annotated[int, _only(1, "steps write one at a time")] = 1
