"""List the skills and /commands that apply here."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json

HELP = """\
A faulty one is named with its cause. Call one as /NAME, after a comma glyph or in chat.
Reads skills/NAME/SKILL.md and commands/NAME.md under .sigil, .agents and .claude,
in the project and at home. Writes to stdout.

sigil skills
sigil skills --json
sigil ask /review src/parser.py
"""


def define(parser: ArgumentParser) -> None:
    add_json(parser)
    parser.add_argument("--names", action="store_true", help="print only /NAME and description")


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.skills.commands import show_names, show_skills

    return show_names(caller) if arguments.names else show_skills(caller, as_json=arguments.json)
