"""One call of a server's tool, and the command line that does the same."""

import json
import re
import shlex

from sigil_agent.context.excerpt import Mask
from sigil_agent.interrupt import Interrupt
from sigil_agent.models.base import Json
from sigil_sh.mcp import running
from sigil_sh.mcp.launch import Launch
from sigil_sh.mcp.link import Link
from sigil_sh.mcp.messages import ServerError, SessionLost
from sigil_sh.render.text import visible


def ready_link(launch: Launch, interrupt: Interrupt, mask: Mask) -> Link:
    """Raises ServerError, or Cancelled."""
    link = running.link_to(launch)
    link.await_start(interrupt)
    if not link.is_ready:
        raise ServerError(link.fault(mask))
    return link


def call(launch: Launch, tool: str, arguments: Json, interrupt: Interrupt, mask: Mask) -> Json:
    """Raises ServerError, or Cancelled."""
    try:
        return ready_link(launch, interrupt, mask).call(tool, arguments, interrupt, mask)
    except SessionLost:
        return ready_link(launch, interrupt, mask).call(tool, arguments, interrupt, mask)


def command_line(server: str, tool: str, offered_as: str, arguments: Json) -> str:
    is_a_word = re.fullmatch(r"\w[\w./-]*", tool, re.ASCII)
    words = [server, tool if is_a_word else offered_as, reviewable_json(arguments)]
    return f"sigil mcp call {shlex.join(words)}"


def reviewable_json(arguments: Json) -> str:
    def seen(found: re.Match[str]) -> str:
        return found[0] if visible(found[0]) == found[0] else json.dumps(found[0])[1:-1]

    return re.sub(r"[^ -~]", seen, json.dumps(arguments, ensure_ascii=False))
