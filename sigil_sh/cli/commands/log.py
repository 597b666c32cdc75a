"""List past turns and commands."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import add_json
from sigil_sh.cli.subcommands import add_limit, add_subcommands

HELP = """\
Every session's, newest first. Filters combine.
Reads the ledger. Writes only its index.

sigil log --touched src/app.py --since 2d
sigil log --grep rollback --cost
sigil log --workflow do --failed --json
"""
_USUAL_LIMIT = 50
_SUBCOMMANDS = {
    "show": """\
Show one turn in full, with each edit as a diff.
Reads the ledger and the copies of changed files. Writes only the index.

sigil log show 4f9d01c2
sigil log show 4f9d --json
""",
    "forget": """\
Remove turns for good, with every copy of them.
Reads all that is stored, shows what would go, and asks.
Writes the journal, index, traces, conversations, snapshots and memory.
This command line is never recorded. With - the text stays out of zsh's history too.

sigil log forget 4f9d01c2
sigil log forget --grep -
sigil log forget --regex 'corp_[0-9a-f]{32}' --yes
""",
    "reindex": """\
Build the index anew from the journal.
Reads events.jsonl and its segments. Writes ledger.sqlite3.

sigil log reindex
""",
    "export": """\
Write turns, their effects and their traces as one bundle.
Reads the ledger and the trace stores. Writes the bundle and the index.
The bundle holds your prompts, and so the files that the agent read.

sigil log export --since 2026-06-01 -o week.json
sigil log export --touched src --workflow do | gzip > src.json.gz
""",
    "import": """\
Take in a bundle: all of it, or none.
Reads the bundle and verifies it. Writes what is new to the ledger and the trace stores.

sigil log import week.json
gunzip < src.json.gz | sigil log import -
""",
}


def define(parser: ArgumentParser) -> None:
    _add_filters(parser, _USUAL_LIMIT)
    parser.add_argument("--cost", action="store_true", help="add a column of tokens")
    parser.set_defaults(limit=..., output=None, regex=None, yes=False)
    actions = add_subcommands(parser, _SUBCOMMANDS)
    actions["show"].add_argument("turn", metavar="TURN", help="its id, or the start of that")
    _add_forget_options(actions["forget"])
    _add_filters(actions["export"], "all")
    actions["export"].add_argument("-o", "--output", metavar="FILE", help="instead of stdout")
    actions["import"].add_argument("file", metavar="FILE", help="the bundle, or - for stdin")
    for each in (parser, actions["show"], actions["reindex"], actions["import"]):
        add_json(each)


def run(arguments: Namespace, caller: Caller) -> int:
    if arguments.action == "forget":
        return _forget(arguments, caller)
    if arguments.limit is ...:
        arguments.limit = None if arguments.action else _USUAL_LIMIT
    if arguments.action in ("export", "import"):
        from sigil_sh.reports import bundles

        if arguments.action == "export":
            return bundles.export_bundle(caller, vars(arguments), arguments.output)
        return bundles.import_bundle(caller, arguments.file, as_json=arguments.json)

    from sigil_sh.reports import log

    if arguments.action == "show":
        return log.show_turn(caller, arguments.turn, as_json=arguments.json)
    if arguments.action == "reindex":
        return log.reindex(caller, as_json=arguments.json)
    return log.show_log(caller, vars(arguments), as_json=arguments.json, cost=arguments.cost)


def _forget(arguments: Namespace, caller: Caller) -> int:
    from sigil_ledger.errors import InputError
    from sigil_sh.reports.forget import forget

    for name in ("touched", "workflow", "since", "failed", "session", "limit", "json"):
        if getattr(arguments, name) not in (None, False, ...):
            raise InputError(f"forget takes no --{name}; give turns' ids, --grep or --regex")
    is_regex = arguments.regex is not None
    if is_regex and arguments.grep is not None:
        raise InputError("forget takes one pattern; give --grep or --regex")
    text = arguments.regex if is_regex else arguments.grep
    return forget(caller, arguments.turns, text, is_regex=is_regex, agreed=arguments.yes)


def _add_forget_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("turns", metavar="TURN", nargs="*", default=[], help="its id, or the start of that")
    add("--grep", metavar="TEXT", help="all that holds TEXT, in any letter case; - asks for it")
    add("--regex", metavar="PATTERN", help="all that matches a Python regular expression")
    add("-y", "--yes", action="store_true", help="do not ask")


def _add_filters(parser: ArgumentParser, usual_limit: int | str) -> None:
    from sigil_ledger.records import WORKFLOWS

    add = parser.add_argument
    add("--touched", metavar="PATH", help="turns that changed this file or folder")
    add("--workflow", type=str.lower, choices=WORKFLOWS, help="turns of this kind")
    add("--since", metavar="TIME", help="such as 90m, 2d, yesterday or 2026-06-01")
    add("--failed", action="store_true", help="turns that failed or were aborted")
    add("--session", metavar="ID", help="turns of this session")
    add("--grep", metavar="TEXT", help="turns with TEXT in an objective, command or path")
    add_limit(parser, "turns", usual_limit)
