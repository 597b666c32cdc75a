"""`sigil mcp-serve`, with the SDK's own client."""

import json
import subprocess
import sys

import anyio

from support.model_server import calls

SECRET = "correct-horse-battery"


def test_another_agent_reads_the_ledger_and_memory(sigil, server):
    from mcp import Client, StdioServerParameters

    server.script(calls("write", path="a.txt", content="x"), "done")
    sigil.do(f"write down {SECRET}")
    sigil.ran("make check", status=2)
    sigil("memory", "add", f"the staging host is called {SECRET}")
    sigil("memory", "add", "tabs are out")
    journal = sigil.turns()
    config = sigil.state / "config.toml"
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "sigil_sh", "mcp-serve"],
        cwd=sigil.cwd,
        env=sigil.env | {"MY_PASSWORD": SECRET},
    )

    async def converse():
        async def listed():
            return [tool.name for tool in (await client.list_tools()).tools]

        async def result(name, **arguments):
            found = await client.call_tool(name, arguments)
            return "Error: " * found.is_error + found.content[0].text

        async with Client(command, cache=None) as client:
            assert await listed() == ["query_log", "blame", "search_memory"]
            failures = await result("query_log", failed=True)
            assert "make check" in failures
            assert "write down" not in failures
            assert "write down [masked:" in await result("query_log", touched="a.txt")
            assert "write down [masked:" in await result("blame", path="a.txt")
            assert await result("blame", path="b.txt") == "No turn changed that file."
            recalled = await result("search_memory", query="which hosts?")
            assert recalled.startswith("[project fact, id 1] the staging host is called [masked:")
            assert "tabs" not in recalled
            assert "Error: Invalid arguments (path" in await result("blame")
            assert (await result("blame", path="a\0")).startswith("Error: ")
            assert (await result("query_log", since="whenever")).startswith("Error: ")
            assert "Error: There is no tool" in await result("bash", command="touch b")

            config.write_text('tool_deny = ["blame", "search_memory"]')
            assert await listed() == ["query_log"]
            config.write_text('tool_deny = ["query_log"]\nmemory.enabled = false')
            assert await listed() == []
            assert "Error: There is no tool" in await result("blame", path="a.txt")
            config.write_text("tool_deny = 1")
            assert "tool_deny is 1" in await result("query_log")

    anyio.run(converse)
    assert sigil.turns() == journal


def test_an_older_client_is_served_and_a_signal_ends_it(sigil):
    about = {"capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    params = {"protocolVersion": "2025-06-18", **about}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    with sigil.spawn("mcp-serve", stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"not JSON\n" + json.dumps(request).encode() + b"\n")
        reply = next(each for each in map(json.loads, process.stdout) if each["id"] == 1)
        assert reply["result"]["protocolVersion"] == "2025-06-18"
        process.terminate()
        assert process.wait(20) == -15
        assert b"Traceback" not in process.stderr.read()
