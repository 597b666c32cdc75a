"""What each part of a bundle must look like. Fields that are not named here pass untouched."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from sigil_ledger.records import EFFECT_SCHEMA, TURN_SCHEMA

_YEAR_9000 = 2.2e11
_Name = Annotated[str, Field(min_length=1)]
_Seconds = Annotated[float, Field(ge=0, lt=_YEAR_9000)]


class Shape(BaseModel):
    model_config = ConfigDict(strict=True)


class _Contract(Shape):
    allowed_tools: list[str] = []
    staged: bool = False


class _Agent(Shape):
    profile: str | None = None
    model: str | None = None
    url: str | None = None


class _Cost(Shape):
    input_tokens: int | None = None
    output_tokens: int | None = None
    model_calls: int | None = None
    wall_ms: float | None = Field(None, allow_inf_nan=False)
    dollars: float | None = Field(None, allow_inf_nan=False)


class EventShape(Shape):
    id: _Name
    time: _Seconds
    type: str
    schema_name: str = Field(alias="schema")
    session: str
    cwd: str = ""


class _Turn(EventShape):
    session: _Name
    turn_id: _Name
    workflow: _Name
    objective: str
    outcome: _Name
    contract: _Contract | None = None
    prompt_object_ids: list[str] = []
    effect_ids: list[str] = []
    agent: _Agent | None = None
    cost: _Cost | None = None
    error: str | None = None
    verified: bool | None = None
    parent_turn_id: str = ""
    child_turn_ids: list[str] = []
    in_progress: bool = False


class _Effect(EventShape):
    effect_id: _Name
    turn_id: str
    kind: str
    staged: bool = False
    path: str | None = None
    before_hash: str | None = None
    after_hash: str | None = None
    before_mode: int | None = None
    after_mode: int | None = None
    within: str = ""
    uncovered: str = ""
    gaps: list[str] = []
    command: str | None = None
    exit_status: int | None = None
    duration_ms: float | None = Field(None, allow_inf_nan=False)
    output: str | None = None
    check: str = ""
    approval: str = ""
    resolved_outcome: str | None = None
    error: str | None = None


class ObjectShape(Shape):
    id: _Name
    kind: str
    schema_name: str = Field(alias="schema")
    data: Any
    links: list[str]
    created_at: _Seconds | None = None


class DerivationShape(Shape):
    id: _Name
    producer: str
    output_id: str
    input_ids: list[str]
    params: dict[str, Any]
    created_at: _Seconds | None = None


RECORD_SHAPES: dict[str, type[Shape]] = {TURN_SCHEMA: _Turn, EFFECT_SCHEMA: _Effect}
