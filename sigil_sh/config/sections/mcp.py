import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from sigil_sh.config.profile_fields import is_url
from sigil_sh.config.section import Section, require_distinct

_LONGEST_NAME = 32


def _fit_for_a_tools_name(name: str) -> str:
    is_fit = re.fullmatch(r"[A-Za-z0-9]([\w-]*[A-Za-z0-9])?", name, re.ASCII) and "__" not in name
    if not is_fit or len(name) > _LONGEST_NAME:
        raise ValueError(
            f"is {name!r:.60}; use up to {_LONGEST_NAME} letters and digits, "
            "with - or a single _ between them"
        )
    return name


def _without_nul(word: str) -> str:
    if "\0" in word:
        raise ValueError("holds a NUL, which no program can be given; remove it")
    return word


def _names_a_variable(name: str) -> str:
    """The value is not quoted, since it may be the secret itself."""
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError('is no variable\'s name; export the value, and give a name like "MY_KEY"')
    return name


def _is_an_address(url: str) -> str:
    if not is_url(url):
        raise ValueError("is no web address; write it like https://example.com/mcp")
    return url


Argument = Annotated[str, AfterValidator(_without_nul)]
Variable = Annotated[str, AfterValidator(_names_a_variable)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class McpServer(Section):
    name: Annotated[str, AfterValidator(_fit_for_a_tools_name)]
    command: Annotated[str, Field(min_length=1), AfterValidator(_without_nul)] | None = None
    args: list[Argument] = []
    inherit_env: list[Variable] = []
    url: Annotated[str, AfterValidator(_is_an_address)] | None = None
    api_key_env: Variable | None = None
    start_seconds: Seconds = 15
    call_seconds: Seconds = 120

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if self.command and self.url:
            raise ValueError("has both command and url; keep one")
        if not (self.command or self.url):
            raise ValueError("has neither command nor url; add one")
        kind = "url" if self.url else "command"
        for field in ("args", "inherit_env") if self.url else ("api_key_env",):
            if getattr(self, field):
                raise ValueError(f"has {field}, which does not go with {kind}; remove it")
        return self


def _with_distinct_names(servers: list[McpServer]) -> list[McpServer]:
    require_distinct([server.name.lower() for server in servers], "name")
    return servers


McpServers = Annotated[list[McpServer], Field(max_length=50), AfterValidator(_with_distinct_names)]
