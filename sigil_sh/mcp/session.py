"""A conversation with one server, in the SDK's terms."""

import asyncio
import gc
from collections.abc import Callable

from mcp import Client
from mcp.shared.exceptions import SessionNotFoundError
from mcp_types import Implementation, ToolListChangedNotification

from sigil_agent.models.base import Json
from sigil_sh import __version__
from sigil_sh.mcp.launch import Launch
from sigil_sh.mcp.messages import RemoteTool, SessionLost
from sigil_sh.mcp.process import ServerProcess
from sigil_sh.mcp.transports import over_http, over_pipes

_MOST_TOOLS = 1000
_MOST_PAGES = 1000
_SIGIL = Implementation(name="sigil", version=__version__)

# Otherwise a full collection would walk the SDK's modules in the middle of a keystroke.
gc.freeze()


class Session:
    def __init__(
        self, launch: Launch, process: ServerProcess | None, on_fault: Callable[[Exception], None]
    ) -> None:
        if process:
            transport = over_pipes(process, on_fault)
        else:
            assert launch.route
            transport = over_http(launch.route, launch.api_key)
        self._tools_changed = asyncio.Event()
        self._client = Client(
            transport,
            client_info=_SIGIL,
            message_handler=self._on_message,
            validate_tool_results=False,
            cache=None,
        )

    async def run(self, on_tools: Callable[[list[RemoteTool]], None]) -> None:
        """Until it is cancelled, or the connection fails."""
        async with self._client:
            while True:
                self._tools_changed.clear()
                on_tools(await self.tools())
                await self._tools_changed.wait()

    async def call(self, tool: str, arguments: Json) -> Json:
        try:
            result = await self._client.call_tool(tool, arguments)
        except SessionNotFoundError:
            raise SessionLost("has ended the session") from None
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    async def tools(self) -> list[RemoteTool]:
        if self._client.server_capabilities.tools is None:
            return []
        found: dict[str, RemoteTool] = {}
        cursors: list[str | None] = [None]
        while len(found) < _MOST_TOOLS and len(cursors) <= _MOST_PAGES:
            page = await self._client.list_tools(cursor=cursors[-1])
            for tool in page.tools:
                description = tool.description or tool.title or ""
                found.setdefault(tool.name, RemoteTool(tool.name, description, tool.input_schema))
            if page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        return [found[name] for name in sorted(found)[:_MOST_TOOLS]]

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._tools_changed.set()
