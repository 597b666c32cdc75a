"""Skills and commands as the user sees them: `sigil skills`, /skills, and completion."""

import os
from collections.abc import Iterator

from sigil_sh.caller import Caller
from sigil_sh.config.settings import Env
from sigil_sh.render.style import MUTED
from sigil_sh.render.text import one_line, safe
from sigil_sh.reports.output import Output
from sigil_sh.reports.table import table
from sigil_sh.skills.catalog import by_name, everything, for_model, for_user
from sigil_sh.skills.entry import Entry, as_name

_COMPLETION_COLUMNS = 200
_NONE = (
    "no skills or commands yet; write .sigil/skills/NAME/SKILL.md or .sigil/commands/NAME.md, "
    "in the project or at home"
)


def slash_commands(env: Env, cwd: str) -> dict[str, str]:
    """Names, in lower case and without the slash, and their descriptions, each one safe line."""
    known = for_user(everything(env, cwd))
    return {name: known[name].description for name in sorted(known)}


def has_file(name: str, env: Env, cwd: str) -> bool:
    """Whether /name calls a file, even one that will only give its fault."""
    return any(each.is_for_user and each.name == as_name(name) for each in everything(env, cwd))


def show_names(caller: Caller) -> int:
    known = slash_commands(caller.env, caller.cwd)
    lines = (f"/{name}\t{one_line(text, _COMPLETION_COLUMNS)}\n" for name, text in known.items())
    caller.stdout.write("".join(lines))
    return 0


def show_skills(caller: Caller, *, as_json: bool = False) -> int:
    env, cwd, output = caller.env, caller.cwd, Output(caller)
    entries = everything(env, cwd)
    winners = by_name(entries)
    in_use = sorted({*winners.values(), *for_model(entries).values()}, key=lambda e: e[:2])
    problems = list(_problems(entries, set(in_use), winners))
    if as_json:
        output.json(_as_json(in_use, winners, problems))
        return 0
    rows = (
        [
            ["/" * _is_callable(entry, winners) + entry.name],
            [entry.shelf.kind, MUTED],
            [entry.shelf.short(os.path.dirname(entry.shelf.path), env, cwd), MUTED],
            [entry.description],
        ]
        for entry in in_use
    )
    lines = table(rows, output.columns, output.paint)
    lines += [""] if lines and problems else []
    lines += [safe(f"{e.shelf.short(e.path, env, cwd)}: {text}") for e, text in problems]
    output.lines(lines, if_none=_NONE)
    return 0


def _problems(
    entries: list[Entry], in_use: set[Entry], winners: dict[str, Entry]
) -> Iterator[tuple[Entry, str]]:
    for entry in entries:
        if entry.fault:
            yield entry, entry.fault
        elif entry in in_use:
            yield from [(entry, entry.warning)] if entry.warning else []
        elif os.path.realpath(winner := winners[entry.name].path) != os.path.realpath(entry.path):
            yield entry, f"{winner} wins the name {entry.name}; rename one to use both"


def _as_json(
    in_use: list[Entry], winners: dict[str, Entry], problems: list[tuple[Entry, str]]
) -> dict[str, object]:
    report: dict[str, list[object]] = {"skills": [], "commands": []}
    for entry in in_use:
        report[f"{entry.shelf.kind}s"].append(
            {
                "name": entry.name,
                "description": entry.description,
                "path": entry.path,
                "scope": "project" if entry.shelf.project else "home",
                "for_model": entry.is_for_model,
                "for_user": _is_callable(entry, winners),
            }
        )
    return {**report, "problems": [{"path": e.path, "problem": text} for e, text in problems]}


def _is_callable(entry: Entry, winners: dict[str, Entry]) -> bool:
    return entry.is_for_user and winners[entry.name] == entry
