"""Show each tool of the agent's, and its gate."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json

HELP = """\
Under each glyph and in chat, a tool runs, is staged, asks first, or is absent. What
tool_allow and tool_deny rule out is listed neither here nor to the model.
Reads config.toml and the skills, and starts the MCP servers. Writes nothing.

sigil tools
sigil config set tool_deny bash
"""


def define(parser: ArgumentParser) -> None:
    add_json(parser)


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.reports.tools import show_tools

    return show_tools(caller, as_json=arguments.json)
