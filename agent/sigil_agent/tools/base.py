"""A tool is the pydantic model of its arguments. Its docstring is what the model reads."""

import json
from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from sigil_agent.actions import Action
from sigil_agent.models.base import Json
from sigil_agent.models.loose_json import json_object
from sigil_agent.workspace import ToolError, Workspace


@dataclass(frozen=True)
class Result:
    text: str
    """For the model."""
    summary: str
    """A few words for the user."""
    failed: bool = False
    exit_status: int | None = None
    job: int | None = None
    is_lasting: bool = False
    """It holds instructions, which a compaction must leave as they are."""


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]
    file_text: ClassVar[tuple[str, ...]] = ()
    """The arguments in which a placeholder turns back into its file's own secret."""
    has_effects: ClassVar[bool] = False
    leaves_sandbox: ClassVar[bool] = False

    @classmethod
    def offer(cls) -> Json:
        """The tool as a request lists it."""
        return _brief_schema(cls)

    @classmethod
    def parse(cls, arguments: str) -> Self:
        given = json_object(arguments.strip() or "{}")
        if given is None:
            raise ToolError(
                f"The arguments are not a valid JSON object{_syntax_fault(arguments)}. {usage(cls)}"
            )
        try:
            return cls.model_validate({k: v for k, v in given.items() if v is not None})
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()
            )
            raise ToolError(f"Invalid arguments ({faults}). {usage(cls)}") from None

    def refuse_placeholders(self, workspace: Workspace) -> None:
        for field, value in self.model_dump(exclude=set(self.file_text)).items():
            if workspace.restore(f"{field} {value}", "") is None:
                raise ToolError(
                    f"Refused: the {field} holds a placeholder for a masked secret. "
                    "Refer to its file or variable instead."
                )

    @property
    @abstractmethod
    def subject(self) -> str:
        """What the call is about, for its trace line."""

    @abstractmethod
    def call(self, workspace: Workspace) -> Result | Action:
        """What was read, or the effect that is wanted. Changes nothing."""


@lru_cache(maxsize=64)
def _brief_schema(tool: type[Tool]) -> Json:
    """Small models do worse with every token, so only names, types and choices are given."""
    full = tool.model_json_schema()
    properties = {name: _brief(field) for name, field in full["properties"].items()}
    parameters = {"type": "object", "properties": properties, "required": full.get("required", [])}
    function = {"name": tool.name, "description": full["description"], "parameters": parameters}
    return {"type": "function", "function": function}


def usage(tool: type[Tool]) -> str:
    parameters = tool.offer()["function"]["parameters"]
    fields = (
        f'"{name}": {"|".join(field.get("enum", [field["type"]]))}'
        + ("" if name in parameters["required"] else " (optional)")
        for name, field in parameters["properties"].items()
    )
    return f"Call {tool.name} with {{{', '.join(fields)}}}."


def _syntax_fault(arguments: str) -> str:
    try:
        json.loads(arguments, strict=False)
    except json.JSONDecodeError as error:
        return f" ({error.msg}: character {error.pos + 1})"
    except (ValueError, RecursionError):
        pass
    return ""


def _brief(field: Json) -> Json:
    without_null = field | field.get("anyOf", [{}])[0]
    kept = ("type", "items", "enum", "description")
    return {key: without_null[key] for key in kept if key in without_null}


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
