"""A turn's changes to files, as the user reads them."""

from collections.abc import Iterator
from typing import cast

from sigil_ledger.file_changes import ABSENT, SYMLINK, Difference
from sigil_ledger.ledger import Ledger
from sigil_ledger.records import Effect, Turn
from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.render.style import BOLD, MUTED, YELLOW, Painter
from sigil_sh.render.text import one_line, visible
from sigil_sh.reports import words
from sigil_sh.reports.table import indented
from sigil_sh.reports.turn_detail import diff_lines
from sigil_sh.undo.plan import Plan

_OBJECTIVE_COLUMNS = 200
_NAMED_FILES = 3
_NAME_COLUMNS = 30
_FOUND = "Changed while a command ran, so perhaps by you:"
_NEVER_SEEN = "what commands did to ignored files, git's index and refs, or other folders"


def change_lines(turn: Turn, plan: Plan, cwd: str, ledger: Ledger, paint: Painter) -> Iterator[str]:
    snapshots = SnapshotStore(ledger.state_dir)
    name = paint(f"turn {visible(words.short_id(turn['turn_id']))}", words.ID_STYLE)
    when = paint(words.minute_of(turn["time"]), MUTED)
    yield f"{name}  {when}  {one_line(turn['objective'], _OBJECTIVE_COLUMNS)}"
    for heading, differences in (("", plan.written), (_FOUND, plan.found)):
        if heading and differences:
            yield from ("", paint(heading, YELLOW))
        for each in differences:
            yield from ("", f"{paint(_verb(each), BOLD)} {name_of(each.path, cwd)}{_modes(each)}")
            hashes = {"before_hash": each.before.hash, "after_hash": each.after.hash}
            if each.before.hash != each.after.hash:
                yield from indented(
                    diff_lines(cast(Effect, hashes), snapshots, paint, ledger.masker)
                )
    if left := _left_alone(plan, cwd):
        yield from ("", paint("Undo does not cover:", YELLOW), *indented(left))


def closing_line(plan: Plan, cwd: str, prefix: str) -> str:
    """Empty for a turn that can have changed nothing. A command starts with `prefix`."""
    changed = sorted(plan.covered + plan.uncovered)
    if not changed:
        if plan.gaps:
            return f"undo does not cover {_on_one_line(plan.gaps[0])}"
        return "no tracked or unignored file changed" if plan.ran_commands else ""
    names = [one_line(name_of(each.path, cwd), _NAME_COLUMNS) for each in changed[:_NAMED_FILES]]
    more = f" and {len(changed) - len(names):,} more" * (len(changed) > len(names))
    extent = " (in part)" if plan.uncovered or plan.gaps else ""
    return f"changed {', '.join(names)}{more} · {prefix}diff · {prefix}undo{extent}"


def name_of(path: str, cwd: str) -> str:
    return _on_one_line(words.path_from(cwd, path))


def _left_alone(plan: Plan, cwd: str) -> list[str]:
    files = [f"{words.path_from(cwd, each.path)}: {each.uncovered}" for each in plan.uncovered]
    return list(map(_on_one_line, [*files, *plan.gaps, *[_NEVER_SEEN] * plan.ran_commands]))


def _verb(difference: Difference) -> str:
    if difference.before == ABSENT:
        return "created"
    return "deleted" if difference.after == ABSENT else "changed"


def _modes(difference: Difference) -> str:
    modes = dict.fromkeys((difference.before.mode, difference.after.mode))
    shown = [
        "symlink" if mode == SYMLINK else f"mode {mode:o}" for mode in modes if mode is not None
    ]
    return f" ({' to '.join(shown)})" if len(shown) > 1 or SYMLINK in modes else ""


def _on_one_line(text: str) -> str:
    return visible(text).replace("\n", "^J")
