from typing import Annotated

from pydantic import AfterValidator

from sigil_sh.config.section import Section, Word, require_distinct


class McpServer(Section):
    name: Word
    command: Word | None = None
    args: list[str] = []
    inherit_env: list[Word] = []
    url: Word | None = None


def _with_distinct_names(servers: list[McpServer]) -> list[McpServer]:
    require_distinct([server.name for server in servers], "name")
    return servers


McpServers = Annotated[list[McpServer], AfterValidator(_with_distinct_names)]
