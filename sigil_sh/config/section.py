"""What every table of `config.toml` has in common."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Word = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]


class Section(BaseModel):
    """A validator's ValueError is shown after the field's name: "is …; do this"."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        named = {canonical(name): value for name, value in given.items()}
        if len(named) < len(given):
            raise ValueError("has one setting in two spellings; keep one")
        if unknown := sorted(named.keys() - cls.model_fields.keys()):
            raise UnknownSetting(unknown[0], list(cls.model_fields))
        return named


class UnknownSetting(ValueError):
    def __init__(self, name: str, known: list[str]) -> None:
        self.name, self.known = name, known


def canonical(name: str) -> str:
    return name.lower().replace("-", "_")


def require_distinct(names: list[str], field: str) -> None:
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"has the {field} {twice!r} twice; change one")
