from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sigil_sh.config.section import AnyCase, Section, Word, require_distinct


def _without_nul(argument: str) -> str:
    if "\0" in argument:
        raise ValueError("holds a NUL, which no program can be given; take it out")
    return argument


class Check(Section):
    id: Word
    command: Word
    args: list[Annotated[str, AfterValidator(_without_nul)]] = []
    effect: Annotated[Literal["read_only", "workspace_write"], AnyCase] = "read_only"
    timeout_seconds: float = Field(600, gt=0, le=86_400)


def _with_distinct_ids(checks: list[Check]) -> list[Check]:
    require_distinct([check.id for check in checks], "id")
    return checks


class VerificationSettings(Section):
    checks: Annotated[list[Check], AfterValidator(_with_distinct_ids)] = Field([], max_length=50)
    max_retries: int = Field(2, ge=0, le=10)
    """How often a failure goes back to the model in one turn."""
