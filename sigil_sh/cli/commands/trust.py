"""Review a project's .sigil/config.toml, and let it take effect."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller

HELP = """\
The file can name programs to run, as MCP servers and checks, so it has no effect until you
have read it and agreed. Any change to it needs your agreement again.
Reads the file. Writes its hash to trusted.json in the state folder.

sigil trust
sigil trust --revoke
"""


def define(parser: ArgumentParser) -> None:
    choices = parser.add_mutually_exclusive_group()
    choices.add_argument("-y", "--yes", action="store_true", help="do not ask")
    choices.add_argument("--revoke", action="store_true", help="take the trust back")


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.workflows import trusting

    if arguments.revoke:
        return trusting.revoke_trust(caller)
    return trusting.review(caller, agreed=arguments.yes)
