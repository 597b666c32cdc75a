"""Try the MCP servers, and call their tools."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json
from sigil_sh.cli.subcommands import add_subcommands

HELP = """\
A server's tools are offered to ,, and ,,, and in chat, and are gated like commands.
With no subcommand, list them. Add a server to ~/.sigil/config.toml, with a url or like this:
  [[mcp_servers]]
  name = "time"
  command = "uvx"
  args = ["mcp-server-time"]
Reads that file. Writes what each subcommand says.

sigil mcp list
sigil mcp call time get_current_time '{"timezone": "UTC"}'
"""

_SUBCOMMANDS = {
    "list": """\
Start the servers, and list their tools.

Exits 1 when one fails, and shows the end of its stderr.
Reads config.toml and the servers' lists. Writes which ones failed to the session's folder.

sigil mcp list
sigil mcp list time --json""",
    "call": """\
Call one tool, and print its result.

This is the line that ,, stages. Exits 1 when the tool reports an error.
Reads config.toml. Writes whatever the tool does, outside any sandbox.

sigil mcp call time get_current_time '{"timezone": "UTC"}'""",
}


def define(parser: ArgumentParser) -> None:
    parser.set_defaults(json=False, server=None)
    add_json(parser)
    sub = add_subcommands(parser, _SUBCOMMANDS)
    sub["list"].add_argument("server", nargs="?", metavar="SERVER", help="only this one")
    add = sub["call"].add_argument
    add("server", metavar="SERVER")
    add("tool", metavar="TOOL", help="the server's name for it, or SERVER__TOOL")
    add("given", nargs="?", default="{}", metavar="JSON", help="its arguments, as an object")
    for each in sub.values():
        add_json(each)


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_agent.interrupt import Cancelled
    from sigil_sh.mcp.commands import McpCommands
    from sigil_sh.workflows import exits

    commands, server, as_json = McpCommands(caller), arguments.server, arguments.json
    try:
        if arguments.action == "call":
            return commands.call(server, arguments.tool, arguments.given, as_json=as_json)
        return commands.list_servers(server, as_json=as_json)
    except Cancelled:
        return exits.INTERRUPTED
