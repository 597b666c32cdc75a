"""The command line's grammar and help. Parsing neither prints nor exits."""

import argparse
import os
from functools import cache, partial
from importlib import import_module
from typing import Any, NoReturn

from sigil_sh.workflows.exits import USAGE, CommandError

_OVERVIEW = """\
Your own zsh, with a local-first agent behind five glyphs and a ledger of what it did.

In `sigil sh`:  ,  asks    ,,  proposes    ,,,  does    +  runs    ?  shows the status

sigil sh
git diff | sigil ask "what should I test?"
sigil log --since 2d
"""

# Our help is English. argparse would search the disk for a translation of each of its own phrases.
vars(argparse)["_"] = lambda phrase: phrase


class HelpWanted(Exception):
    """The message is the help."""


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help())

    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message}; see `{self.prog} --help`", USAGE)


def parse(argv: list[str]) -> argparse.Namespace:
    """`words` holds the free words, including everything after the first `--`."""
    if argv[:1] == ["run"] and argv[1:] and not argv[1].startswith("-"):
        argv = ["run", "--", *argv[1:]]
    split = argv.index("--") if "--" in argv else len(argv)
    parser = _parser_for(argv)
    arguments = parser.parse_args(argv[:split])
    if rest := argv[split + 1 :]:
        if "words" not in arguments:
            parser.error(f"unexpected words after --: {' '.join(rest)}")
        arguments.words = [*arguments.words, *rest]
    if not (arguments.command or arguments.version):
        parser.print_help()
    return arguments


def asks_for_overview(argv: list[str]) -> bool:
    return argv in ([], ["--help"], ["-h"])


def whole_parser() -> argparse.ArgumentParser:
    return _parser(*_command_names())


def help_layout(text: str) -> dict[str, Any]:
    """Parser options for `text`: a description, a blank line, and examples."""
    description, _, examples = text.rstrip().rpartition("\n\n")
    return {
        "description": description,
        "epilog": "\n  ".join(["examples:", *examples.split("\n")]),
        "formatter_class": partial(argparse.RawDescriptionHelpFormatter, width=88),
        "allow_abbrev": False,
    }


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


@cache
def _command_names() -> list[str]:
    files = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
    modules = (file[:-3] for file in files if file.endswith(".py") and file[0].isalpha())
    return sorted(module.replace("_", "-") for module in modules)


def _parser_for(argv: list[str]) -> argparse.ArgumentParser:
    """With no more of the grammar than `argv` can reach."""
    if asks_for_overview(argv):
        return _parser(*_command_names(), with_options=False)
    if argv == ["--version"]:
        return _parser()
    return _parser(argv[0]) if argv[0] in _command_names() else whole_parser()


@cache
def _parser(*names: str, with_options: bool = True) -> _Parser:
    parser = _Parser("sigil", **help_layout(_OVERVIEW))
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(
        dest="command", title="commands", metavar="COMMAND", prog="sigil"
    )
    for name in names:
        module = import_module(f"sigil_sh.cli.commands.{name.replace('-', '_')}")
        layout = help_layout(f"{module.__doc__}\n\n{module.HELP}")
        command = commands.add_parser(name, help=module.__doc__, **layout)
        command.set_defaults(run=module.run)
        if with_options:
            module.define(command)
    return parser
