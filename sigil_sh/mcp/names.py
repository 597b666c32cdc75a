"""The names of servers' tools, as models and `tool_allow` know them."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from sigil_sh.config.schema import MCP_SEPARATOR, Config
from sigil_sh.mcp.messages import RemoteTool

_LONGEST = 64


def named(server: str, tools: Sequence[RemoteTool]) -> dict[str, RemoteTool]:
    """Valid for the strictest model APIs, and distinct in any letter case."""
    plain = [_plain(server, tool.name) for tool in tools]
    uses = Counter(name.lower() for name in plain)
    exact = Counter(_whole(server, tool.name).lower() for tool in tools)
    names = {}
    for name, tool in zip(plain, tools, strict=True):
        is_its_own = name == _whole(server, tool.name) and exact[name.lower()] == 1
        if len(name) > _LONGEST or not (is_its_own or uses[name.lower()] == 1):
            digest = hashlib.sha256(tool.name.encode()).hexdigest()[:8]
            name = f"{name[: _LONGEST - len(digest) - 1]}_{digest}"
        names[name] = tool
    return names


def is_permitted(config: Config, server: str, name: str, tool: RemoteTool) -> bool:
    """A tool is denied under the server's own spelling too."""
    spellings = (_whole(server, tool.name), _plain(server, tool.name))
    return config.permits(name) and not any(
        fnmatchcase(each.lower(), pattern) for each in spellings for pattern in config.tool_deny
    )


def may_be_permitted(config: Config, server: str) -> bool:
    """Whether any tool of the server could be, whatever they turn out to be called."""
    prefix = _whole(server, "").lower()

    def covers_all(pattern: str) -> bool:
        return pattern.endswith("*") and fnmatchcase(prefix, pattern)

    def covers_some(pattern: str) -> bool:
        starts = (pattern[:length] for length in range(len(pattern)))
        return covers_all(pattern) or any(fnmatchcase(prefix, start) for start in starts)

    is_allowed = any(map(covers_some, config.tool_allow or ["*"]))
    return is_allowed and not any(map(covers_all, config.tool_deny))


def _whole(server: str, tool: str) -> str:
    return f"{server}{MCP_SEPARATOR}{tool}"


def _plain(server: str, tool: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", _whole(server, tool))
