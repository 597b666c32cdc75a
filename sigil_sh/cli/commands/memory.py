"""Keep preferences and facts about projects for the agent."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json
from sigil_sh.cli.subcommands import add_limit, add_subcommands

HELP = """\
Your preferences, and the project's facts that bear on a question, go to the model with it.
With no subcommand: list. Reads memory.sqlite3 in the state folder. Writes it for add and forget.

sigil memory add "deploy with make ship, never from a laptop"
sigil memory add --user "answer in British English"
sigil memory search deploy
"""
_SUBCOMMANDS = {
    "add": """\
Remember a fact about this project, or a preference.
Reads your variables, to refuse a secret. Writes memory.sqlite3.

sigil memory add "the tests need Postgres on port 5433"
sigil memory add --user "I use uv, not pip"
""",
    "list": """\
List your preferences and this project's facts, the newest first.
Reads memory.sqlite3. Writes nothing.

sigil memory list
sigil memory list --all --json
""",
    "search": """\
Find memories as a question would, the best first.
Reads memory.sqlite3. Writes nothing.

sigil memory search how do I deploy
""",
    "forget": """\
Delete memories for good.
Reads memory.sqlite3 and writes it anew. Copies in past prompts go with `sigil log forget`.

sigil memory forget 12 14
""",
}


def define(parser: ArgumentParser) -> None:
    actions = add_subcommands(parser, _SUBCOMMANDS)
    parser.set_defaults(limit=..., user=False, all=False)
    actions["add"].add_argument("words", nargs="*", default=[], metavar="TEXT")
    actions["add"].add_argument("--user", action="store_true", help="a preference, for everywhere")
    actions["search"].add_argument("words", nargs="*", default=[], metavar="WORD")
    actions["list"].add_argument("--all", action="store_true", help="of every project")
    actions["forget"].add_argument("ids", nargs="+", metavar="ID")
    add_limit(actions["list"], "memories", "all")
    add_limit(actions["search"], "memories", 20)
    for each in (parser, actions["list"], actions["search"]):
        add_json(each)


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.memory import commands

    if arguments.action == "add":
        return commands.remember(caller, " ".join(arguments.words), is_preference=arguments.user)
    if arguments.action == "forget":
        return commands.forget(caller, arguments.ids)
    if arguments.action == "search":
        limit = commands.USUAL_MATCHES if arguments.limit is ... else arguments.limit
        return commands.recall(caller, " ".join(arguments.words), limit, as_json=arguments.json)
    limit = None if arguments.limit is ... else arguments.limit
    return commands.list_memories(caller, limit, everywhere=arguments.all, as_json=arguments.json)
