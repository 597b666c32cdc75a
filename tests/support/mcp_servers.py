"""Two MCP servers. Run as a program, this is one of them on standard input and output.

`sdk` is built on the SDK. `plain` speaks the older protocol by hand: it starts in a few
milliseconds, and can misbehave in ways that the SDK cannot.
"""

import json
import os
import sys
import time
from contextlib import contextmanager

ANY = {"type": "object"}


def sdk_server():
    import anyio
    from mcp.server.mcpserver import Image, MCPServer
    from mcp_types import ToolAnnotations
    from pydantic import BaseModel

    server, tally = MCPServer("test", log_level="CRITICAL"), []

    class Note(BaseModel):
        text: str
        replies: list["Note"] = []

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def save(path: str, note: Note) -> str:
        """Save a note."""
        with open(path, "w") as file:
            file.write(note.text)
        return f"saved {note.text}"

    @server.tool()
    def count() -> str:
        tally.append(1)
        return f"count {len(tally)}"

    @server.tool()
    def picture():
        return ["A dot.", Image(data=b"x" * 1234, format="png")]

    @server.tool()
    async def linger(path: str):
        try:
            open(f"{path}.begun", "w").close()
            await anyio.sleep_forever()
        finally:
            open(f"{path}.cancelled", "w").close()

    return server


@contextmanager
def on_loopback(app):
    """Gives the address of an ASGI app."""
    import socket
    import threading

    import uvicorn

    config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join()


def entry(name, kind="plain", *args, **settings):
    """A [[mcp_servers]] table. `plain` takes the path of a file for its pids, then one of tools."""
    options = ["-I", "-S"] if kind == "plain" else ["-P"]
    args = [*options, __file__, kind, *map(str, args)]
    return table(name, command=sys.executable, args=args, **settings)


def table(name, **settings):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in {"name": name, **settings}.items())
    return "[[mcp_servers]]\n" + "".join(lines)


def _plain(pids, listing=None):
    with open(pids, "a") as file:
        print(os.getpid(), file=file)
    print("A banner, where none belongs", flush=True)
    print("\x1b[2Jchatter", file=sys.stderr, flush=True)
    names = ("echo", "about", "crash", "freeze", "grow", "flood", "fail")
    tools = [{"name": name, "inputSchema": ANY} for name in names]
    if listing:
        with open(listing) as file:
            tools = json.load(file)
    for message in map(json.loads, sys.stdin):
        params = message.get("params", {})
        if message["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "p", "version": "1"}}
            _send(id=message["id"], result={"protocolVersion": "2025-06-18", **about})
        elif message["method"] == "tools/list":
            end = int(params.get("cursor", 0)) + 4
            more = {"nextCursor": str(end)} if tools[end:] else {}
            _send(id=message["id"], result={"tools": tools[end - 4 : end], **more})
        elif message["method"] == "tools/call":
            text = _call(params["name"], params["arguments"], tools)
            content = [{"type": "text", "text": text}]
            _send(
                id=message["id"], result={"content": content, "isError": params["name"] == "fail"}
            )
        elif "id" in message:
            _send(id=message["id"], error={"code": -32601, "message": "Method not found"})


def _call(name, arguments, tools):
    match name:
        case "about":
            try:
                has_terminal = bool(os.open("/dev/tty", os.O_RDONLY))
            except OSError:
                has_terminal = False
            return json.dumps({"cwd": os.getcwd(), "env": dict(os.environ), "tty": has_terminal})
        case "crash":
            sys.exit("out of cheese")
        case "freeze":
            time.sleep(600)
        case "grow":
            tools.append({"name": "grown", "inputSchema": ANY})
            _send(method="notifications/tools/list_changed")
        case "flood":
            return "word " * arguments["words"]
    return f"{name} {json.dumps(arguments, ensure_ascii=False)}"


def _send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


if __name__ == "__main__":
    sdk_server().run() if sys.argv[1] == "sdk" else _plain(*sys.argv[2:])
