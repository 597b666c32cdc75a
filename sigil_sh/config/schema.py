"""Everything that `config.toml` may hold. A new top-level name also goes in `config_file.NAMES`."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sigil_sh.config.section import AnyCase, Section
from sigil_sh.config.sections.mcp import McpServers
from sigil_sh.config.sections.memory import MemorySettings
from sigil_sh.config.sections.task import TaskSettings
from sigil_sh.config.sections.verification import VerificationSettings
from sigil_sh.config.sections.web import WebSettings

BUILT_IN_TOOLS = (
    *("read", "ls", "grep", "query_log", "edit", "write", "bash", "job"),
    *("remember", "forget", "skill", "web_fetch", "web_search", "explore"),
    *("blame", "search_memory"),  # Of `sigil mcp-serve` alone.
)
MCP_SEPARATOR = "__"
# Several names in one string, or a rule as other agents write it: `Bash(rm:*)`, `mcp__SERVER__*`.
_NO_ONE_NAME = r"[\s,(]|^mcp__.+__"


def _names_a_tool(pattern: str) -> str:
    """A misspelt name would deny nothing, and nobody would notice."""
    may_be_mcp = (MCP_SEPARATOR in pattern or "*" in pattern) and not re.search(
        _NO_ONE_NAME, pattern
    )
    if not (may_be_mcp or any(fnmatchcase(name, pattern) for name in BUILT_IN_TOOLS)):
        raise ValueError(
            f"is {pattern!r}, which is no tool; use SERVER{MCP_SEPARATOR}TOOL, a pattern with *, "
            f"or one of: {', '.join(BUILT_IN_TOOLS)}"
        )
    return pattern


ToolPattern = Annotated[str, Field(max_length=200), AnyCase, AfterValidator(_names_a_tool)]


class Config(Section):
    sandbox: Annotated[Literal["off", "workspace"], AnyCase] = "off"
    tool_allow: list[ToolPattern] = []
    """Empty allows every tool."""
    tool_deny: list[ToolPattern] = []
    memory: MemorySettings = MemorySettings.model_construct()
    mcp_servers: McpServers = []
    web: WebSettings = WebSettings.model_construct()
    verification: VerificationSettings = VerificationSettings.model_construct()
    task: TaskSettings = TaskSettings.model_construct()

    def permits(self, tool: str) -> bool:
        def is_among(patterns: list[str]) -> bool:
            return any(fnmatchcase(tool.lower(), pattern) for pattern in patterns)

        return not is_among(self.tool_deny) and is_among(self.tool_allow or ["*"])
