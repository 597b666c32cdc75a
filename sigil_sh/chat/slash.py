"""Chat's own commands. Most are a `sigil` command under a shorter name."""

from collections.abc import Callable
from typing import NamedTuple

from sigil_sh.chat.desk import Desk
from sigil_sh.cli.main import run
from sigil_sh.render.style import BOLD
from sigil_sh.reports.output import Output
from sigil_sh.reports.table import table
from sigil_sh.skills.commands import slash_commands

_KEYS = "Alt-Enter breaks the line. Ctrl-C stops an answer. Ctrl-D leaves."


class Leaving(Exception):
    """The user has asked to end the chat."""


class Slash(NamedTuple):
    arguments: str
    description: str
    run: Callable[[Desk, str], int]
    """Given the words after the name."""


def descriptions(desk: Desk) -> dict[str, str]:
    """Of every name that may follow a slash."""
    own = {name: command.description for name, command in COMMANDS.items()}
    return own | slash_commands(desk.caller.env, desk.caller.cwd) | own


def _help(desk: Desk, _words: str) -> int:
    output = Output(desk.caller)
    rows = [
        [(f"/{name} {COMMANDS[name].arguments if name in COMMANDS else ''}", BOLD), (about,)]
        for name, about in descriptions(desk).items()
    ]
    desk.caller.stdout.write("\n".join([*table(rows, output.columns, output.paint), _KEYS, ""]))
    return 0


def _same_as(*argv: str) -> Callable[[Desk, str], int]:
    return lambda desk, words: run([*argv, *words.split()], desk.caller)


def _with_text(*argv: str) -> Callable[[Desk, str], int]:
    return lambda desk, words: run([*argv, "--", words], desk.caller)


def _model(desk: Desk, name: str) -> int:
    return run(["model", "use", name] if name else ["model", "list"], desk.caller)


def _remember(desk: Desk, words: str) -> int:
    option = ["--user"] if words.split()[:1] == ["--user"] else []
    return _with_text("memory", "add", *option)(desk, words.removeprefix("".join(option)))


def _compact(desk: Desk, _words: str) -> int:
    from sigil_sh.chat.upkeep import compact

    return compact(desk.caller)


def _plan(desk: Desk, words: str) -> int:
    from sigil_sh.plans.commands import plan

    return plan(desk, words)


def _task(desk: Desk, words: str) -> int:
    from sigil_sh.plans.commands import task

    return task(desk, words)


def _undo(desk: Desk, words: str) -> int:
    from sigil_sh.chat.upkeep import undo

    with desk.terminal_lent():
        return undo(desk.caller, words.split())


def _reset(desk: Desk, _words: str) -> int:
    from sigil_sh.chat.upkeep import reset

    return reset(desk.caller)


def _exit(_desk: Desk, _words: str) -> int:
    raise Leaving


COMMANDS = {
    "help": Slash("", "list these commands", _help),
    "tools": Slash("", "show each tool and its gate", _same_as("tools")),
    "model": Slash("[PROFILE]", "list the profiles, or choose one for this terminal", _model),
    "skills": Slash("", "list the skills and Markdown commands", _same_as("skills")),
    "remember": Slash("[--user] TEXT", "keep a project fact, or a preference", _remember),
    "recall": Slash("WORDS", "search what is remembered", _with_text("memory", "search")),
    "sandbox": Slash("[on|off]", "show or switch this terminal's sandbox", _same_as("sandbox")),
    "compact": Slash("", "replace the conversation with a summary of it", _compact),
    "plan": Slash("[OBJECTIVE|edit|drop]", "research and propose steps, or show them", _plan),
    "task": Slash("[OBJECTIVE]", "run or resume the plan; with words, plan first", _task),
    "diff": Slash("[TURN]", "show what the last turn did to files", _same_as("diff")),
    "undo": Slash("[TURN]", "take back what the last turn did to files", _undo),
    "reset": Slash("", "start the conversation afresh", _reset),
    "exit": Slash("", "leave the chat; the conversation stays", _exit),
}
