"""Show or change the settings."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json
from sigil_sh.cli.subcommands import add_subcommands

HELP = """\
A change takes effect at the next turn, in every terminal. With no subcommand: get.
Reads config.toml in the state folder, and a trusted project's. Writes only the former.

sigil config
sigil config set web.enabled true
"""
_SUBCOMMANDS = {
    "get": """\
Print a setting as it is in effect here, or all of them.
Reads config.toml, and a trusted project's. Writes nothing.

sigil config get sandbox
sigil config get task --json
""",
    "set": """\
Change a setting, and keep the file's comments.
The value is TOML, or plain words. One that is not valid changes nothing.
Reads and writes config.toml in the state folder.

sigil config set sandbox workspace
sigil config set tool_deny bash,write
sigil config set verification.checks '[{id = "test", command = "pytest"}]'
""",
    "unset": """\
Return a setting to its default.
Reads and writes config.toml in the state folder.

sigil config unset tool_deny
""",
    "path": """\
Print where your settings are.
Reads SIGIL_STATE_DIR. Writes nothing.

vim "$(sigil config path)"
""",
}


def define(parser: ArgumentParser) -> None:
    actions = add_subcommands(parser, _SUBCOMMANDS)
    parser.set_defaults(name="")
    add_json(parser)
    add_json(actions["get"])
    actions["get"].add_argument("name", nargs="?", default="", metavar="NAME")
    actions["unset"].add_argument("name", metavar="NAME")
    actions["set"].add_argument("name", metavar="NAME")
    actions["set"].add_argument("words", nargs="+", metavar="VALUE")


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.workflows import configuring

    match arguments.action:
        case "set":
            return configuring.change(caller, arguments.name, " ".join(arguments.words))
        case "unset":
            return configuring.change(caller, arguments.name, None)
        case "path":
            return configuring.show_path(caller)
    return configuring.show(caller, arguments.name, as_json=arguments.json)
