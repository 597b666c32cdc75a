"""List or remove what chat may do without asking."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json
from sigil_sh.cli.subcommands import add_subcommands

HELP = """\
An "always" in chat stands for that very command in that directory, for changes to that file,
or for that tool in that project. With no subcommand: list.
Reads approvals.json in the state folder. Writes it only for remove.

sigil approvals
sigil approvals remove 4f9d01c2
"""
_SUBCOMMANDS = {
    "list": """\
List the standing approvals.
Reads approvals.json. Writes nothing.

sigil approvals list --json
""",
    "remove": """\
Remove standing approvals, so that chat asks again.
Reads and writes approvals.json.

sigil approvals remove 4f9d01c2
sigil approvals remove "make test"
sigil approvals remove --all
""",
}


def define(parser: ArgumentParser) -> None:
    actions = add_subcommands(parser, _SUBCOMMANDS)
    add_json(parser)
    add_json(actions["list"])
    add = actions["remove"].add_argument
    add(
        "words", nargs="*", default=[], metavar="ID", help="an id or its start, or what is approved"
    )
    add("--all", action="store_true", default=False, help="remove every one")


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.reports import approvals

    if arguments.action == "remove":
        return approvals.remove_approvals(caller, arguments.words, everything=arguments.all)
    return approvals.list_approvals(caller, as_json=arguments.json)
