"""The servers' tools for one turn."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from sigil_agent.context.budget import tokens_in
from sigil_agent.context.excerpt import Mask
from sigil_sh.config.schema import Config
from sigil_sh.config.settings import home
from sigil_sh.mcp import running
from sigil_sh.mcp.launch import Launch, launches_of
from sigil_sh.mcp.link import Link
from sigil_sh.mcp.messages import RemoteTool
from sigil_sh.mcp.names import is_permitted, may_be_permitted, named
from sigil_sh.mcp.schemas import offer_of
from sigil_sh.mcp.tools import McpTool, tool_class
from sigil_sh.mcp.troubles import Troubles

if TYPE_CHECKING:
    from sigil_sh.workflows.toolbelt import Occasion

_MOST_OFFERED = 100
_SHARE_OF_WINDOW = 4
_QUICK_SECONDS = 1


class _Offer(NamedTuple):
    tool: type[McpTool]
    tokens: int


_prepared: WeakKeyDictionary[Link, tuple[object, list[_Offer]]] = WeakKeyDictionary()


def mcp_tools(occasion: "Occasion") -> list[type[McpTool]]:
    """Starts the servers that the turn may use, and stops unwanted ones. Raises Cancelled."""
    config, workspace = occasion.config, occasion.workspace
    servers = [each for each in config.mcp_servers if may_be_permitted(config, each.name)]
    launches = launches_of(servers, workspace.env, workspace.cwd)
    running.keep_only(launches)
    if occasion.is_sandboxed:  # A confined turn may have rewritten a program of the project's.
        launches = [e for e in launches if e.server.url or e.folder == home(workspace.env)]
    if not (launches and occasion.takes(has_effects=True, leaves_sandbox=True)):
        return []
    troubles = Troubles(workspace.env, workspace.cwd)
    links = _ready_links(launches, troubles, occasion)
    by_server = [_offers(link, config, workspace.mask) for link in links]
    tools = _fitting(by_server, workspace.budget.window)
    keys = [launch.identity for launch in launches]
    if left_out := sum(map(len, by_server)) - len(tools):
        keys.append(f"{len(tools)} offered, {left_out} not")
        advice = "choose among them with tool_allow or tool_deny"
        troubles.note(keys[-1], f"the model has no room for {left_out} of the MCP tools; {advice}")
    for news in filter(None, map(troubles.take_news, keys if occasion.is_seen else [])):
        occasion.notice(f"sigil: warning: {news}")
    return tools


def note_start(link: Link, troubles: Troubles, mask: Mask) -> None:
    if link.is_ready:
        troubles.forget(link.launch.identity)
    else:
        line = f"MCP server {link.launch.name} {link.fault(mask)}; `sigil mcp list` tries again"
        is_slow = link.is_overdue or link.seconds_to_start > _QUICK_SECONDS
        troubles.note(link.launch.identity, line, is_slow=is_slow)


def _ready_links(
    launches: Sequence[Launch], troubles: Troubles, occasion: "Occasion"
) -> list[Link]:
    links = [
        running.link_to(launch)
        for launch in launches
        if running.existing(launch) or not troubles.is_slow(launch.identity)
    ]
    for link in links:
        if link.is_starting:
            occasion.waiting(f"starting {link.launch.name}")
            link.await_start(occasion.workspace.interrupt)
        note_start(link, troubles, occasion.workspace.mask)
    return [link for link in links if link.is_ready]


def _offers(link: Link, config: Config, mask: Mask) -> list[_Offer]:
    def prepare(name: str, remote: RemoteTool) -> _Offer:
        offered = offer_of(name, remote, lambda text: mask(link.launch.hiding_key(text)))
        return _Offer(tool_class(link.launch, remote.name, offered), tokens_in(json.dumps(offered)))

    server, tools = link.launch.name, link.tools
    source = tools, config.tool_allow, config.tool_deny
    if link not in _prepared or _prepared[link][0] != source:
        permitted = (
            each for each in named(server, tools).items() if is_permitted(config, server, *each)
        )
        _prepared[link] = source, [prepare(*each) for each in permitted]
    return _prepared[link][1]


def _fitting(by_server: list[list[_Offer]], window: int) -> list[type[McpTool]]:
    """The servers take turns, so that a large one cannot crowd out the rest."""
    room = window // _SHARE_OF_WINDOW
    chosen: set[str] = set()
    for offers in zip_longest(*by_server):
        for offer in filter(None, offers):
            if offer.tokens <= room and len(chosen) < _MOST_OFFERED:
                room -= offer.tokens
                chosen.add(offer.tool.name)
    return [offer.tool for offers in by_server for offer in offers if offer.tool.name in chosen]
