from typing import Annotated

from pydantic import AfterValidator, Field

from sigil_sh.config.section import Section, Word, require_distinct


class Check(Section):
    id: Word
    command: Word
    args: list[str] = []


def _with_distinct_ids(checks: list[Check]) -> list[Check]:
    require_distinct([check.id for check in checks], "id")
    return checks


class VerificationSettings(Section):
    checks: Annotated[list[Check], AfterValidator(_with_distinct_ids)] = Field([], max_length=50)
