"""`sigil mcp-serve`. It owns the process's standard streams, so it never runs in the shell."""

import json
import os
import signal

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from sigil_agent.tools.base import Tool
from sigil_agent.workspace import ToolError
from sigil_ledger.errors import LedgerError
from sigil_sh import __version__
from sigil_sh.caller import Caller
from sigil_sh.config.settings import ConfigError
from sigil_sh.garbage import resume_collecting
from sigil_sh.mcp.served_tools import answer, served_tools
from sigil_sh.workflows import exits
from sigil_sh.workflows.exits import CommandError

_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)


def serve(caller: Caller) -> int:
    if os.isatty(0):
        raise CommandError(
            "mcp-serve is for another agent to start; see `sigil mcp-serve --help`", exits.USAGE
        )
    served_tools(caller)  # A broken config is reported before the client waits for a reply.
    # The SDK reads in a thread that no exception can end, and there is nothing to save.
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    resume_collecting()
    status = 0
    try:
        anyio.run(_serve, caller)
    except* BrokenPipeError:
        status = exits.CLOSED_PIPE
    return status


async def _serve(caller: Caller) -> None:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        try:
            return types.ListToolsResult(tools=list(map(_described, served_tools(caller).values())))
        except ConfigError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = json.dumps(params.arguments or {})
        try:
            text = await anyio.to_thread.run_sync(answer, caller, params.name, arguments)
        except (ToolError, ConfigError, LedgerError, OSError, ValueError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)])

    server = Server("sigil", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (received, send):
        await server.run(received, send, server.create_initialization_options())


def _described(tool: type[Tool]) -> types.Tool:
    function = tool.offer()["function"]
    return types.Tool(
        name=tool.name,
        description=function["description"],
        input_schema=function["parameters"],
        annotations=_READ_ONLY,
    )
