"""MCP, with a server built on the SDK, and the SDK's own client as the peer."""

import json
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks.terminal import EMPTY_RC, PROMPT, SIGIL, Shell, home_with, time_process
from benchmarks.timing import compare, row, timed
from support import mcp_servers
from support.model_server import ModelServer, calls, says

_ARGS = ["-P", mcp_servers.__file__, "sdk"]
_SDK_CALL = f"""
import anyio, mcp
async def main():
    async with mcp.Client(mcp.StdioServerParameters(command={sys.executable!r}, args={_ARGS})) as c:
        await c.call_tool("count")
anyio.run(main)
"""
_IDLE_SECONDS = 5


def run(full: bool) -> None:
    with home_with(EMPTY_RC) as home, home_with(EMPTY_RC) as bare, ModelServer() as server:
        server.default = says("Hello.")
        for each in (home, bare):
            server.write_profile(each)
        (home / ".sigil").mkdir()
        config = home / ".sigil" / "config.toml"
        config.write_text(mcp_servers.entry("s", "sdk"))
        cold = partial(time_process, home, SIGIL, "mcp", "call", "s", "count")
        peer = partial(time_process, home, sys.executable, "-c", _SDK_CALL)
        compare("Cold `sigil mcp call`", cold, "the SDK's client", peer, 5)

        with closing(_ready(home)) as sigil, closing(_ready(bare)) as without:
            turn, plain = (
                partial(each.enter_to_request, server, b",, go") for each in (sigil, without)
            )
            row("First turn: Enter to the request", f"{turn() * 1000:8.2f} ms")
            compare("Warm server, 4 tools: Enter to the request", turn, "no server", plain, 21)
            _calls(sigil, server)
            if sys.platform == "linux":
                row(
                    f"Wake-ups of the idle shell in {_IDLE_SECONDS} s",
                    f"{sigil.wake_ups(_IDLE_SECONDS):8}",
                )
            config.write_text(mcp_servers.entry("big", "plain", home / "pids", _listing(home)))
            turn()
            compare("Warm server, 1,000 tools: Enter to the request", turn, "no server", plain, 21)


def _ready(home: Path) -> Shell:
    shell = Shell([SIGIL, "sh"], home)
    shell.time(b"", PROMPT)
    shell.rest()
    shell.enter(b", hello", b"Hello.")
    return shell


def _calls(sigil: Shell, server: ModelServer) -> None:
    def by_the_model() -> float:
        server.script(calls("s__count"))
        sigil.enter(b",,, go", b"Hello.")
        return server.requests[-1].arrived - server.requests[-2].arrived

    def by_the_sdk() -> float:
        return timed(lambda: portal.call(client.call_tool, "count"))

    theirs = Client(StdioServerParameters(command=sys.executable, args=_ARGS))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(theirs) as client:
        compare(
            "A call in ,,, request to request", by_the_model, "the SDK's client", by_the_sdk, 21
        )
        staged = partial(sigil.enter, b"+ sigil mcp call s count")
        compare("+ sigil mcp call to the next prompt", staged, "the SDK's client", by_the_sdk, 21)


def _listing(home: Path) -> Path:
    fields = {f"field{n}": {"type": "string", "description": "Some words. " * 5} for n in range(5)}
    schema = {"type": "object", "properties": fields}
    tools = [
        {"name": f"tool{n}", "description": "Does it. " * 20, "inputSchema": schema}
        for n in range(1000)
    ]
    (path := home / "tools.json").write_text(json.dumps(tools))
    return path
