"""`sigil approvals`."""

import os

from sigil_sh.caller import Caller
from sigil_sh.chat.approvals import Approval, Approvals
from sigil_sh.render.style import BOLD, MUTED
from sigil_sh.render.text import safe
from sigil_sh.reports.output import Output
from sigil_sh.reports.table import Cell, table
from sigil_sh.reports.words import ID_STYLE, amount, time_in
from sigil_sh.workflows import exits
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session import Session


def list_approvals(caller: Caller, *, as_json: bool) -> int:
    output, standing = Output(caller), Approvals(Session(caller.env, caller.cwd)).all()
    if as_json:
        output.json({"approvals": standing})
    else:
        rows = (_cells(approval, output.columns) for approval in standing)
        output.lines(table(rows, output.columns, output.paint), if_none="no approval stands")
    return 0


def remove_approvals(caller: Caller, names: list[str], *, everything: bool) -> int:
    if bool(names) == everything:
        advice = "either name approvals from `sigil approvals`, or give --all"
        raise CommandError(advice, exits.USAGE)
    approvals = Approvals(Session(caller.env, caller.cwd))
    standing = approvals.all()
    named = [each for name in names for each in _named(name, standing, caller.cwd)]
    ids = {approval["id"] for approval in named or standing}
    approvals.remove(ids)
    caller.stdout.write(safe(f"removed {amount(len(ids), 'approval')}\n"))
    return 0


def _named(name: str, standing: list[Approval], cwd: str) -> list[Approval]:
    subjects = {"file": os.path.realpath(os.path.join(cwd, name))}
    if same := [each for each in standing if each["subject"] == subjects.get(each["kind"], name)]:
        return same
    found = [each for each in standing if name and each["id"].startswith(name.lower())]
    if len(found) != 1:
        cause = f"{name!r} starts {len(found)} ids" if found else f"no approval is {name!r}"
        raise CommandError(f"{cause}; `sigil approvals` lists them")
    return found


def _cells(approval: Approval, columns: int) -> list[Cell]:
    where = approval["cwd"] and f"  (in {approval['cwd']})"
    return [
        (approval["id"], ID_STYLE),
        (time_in(columns, approval["time"]), MUTED),
        (approval["kind"], BOLD),
        (approval["subject"].replace("\n", "^J") + where,),
    ]
