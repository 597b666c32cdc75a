"""Turns, one to a line."""

from collections.abc import Sequence

from sigil_ledger.queries import Change
from sigil_ledger.records import Turn
from sigil_sh.render.style import BOLD, MUTED
from sigil_sh.reports.table import Cell, Paint, table, unpainted
from sigil_sh.reports.words import ID_STYLE, outcome_style, short_id, time_in


def listing(
    turns: Sequence[Turn],
    columns: int,
    paint: Paint = unpainted,
    *,
    sessions: bool = True,
    cost: bool = False,
) -> list[str]:
    rows: list[list[Cell]] = [
        [
            (short_id(turn["turn_id"]), ID_STYLE),
            (time_in(columns, turn["time"]), MUTED),
            (turn["workflow"], MUTED if turn["workflow"] == "run" else BOLD),
            (turn["outcome"], outcome_style(turn["outcome"])),
            (turn["session"] if sessions else "", MUTED),
            (tokens([turn]) if cost else "",),
            (turn["objective"],),
        ]
        for turn in turns
    ]
    return table(rows, columns, paint)


def tokens(turns: Sequence[Turn]) -> str:
    costs = [turn["cost"] for turn in turns if turn.get("cost")]
    taken = sum(cost.get("input_tokens") or 0 for cost in costs)
    given = sum(cost.get("output_tokens") or 0 for cost in costs)
    prices = [dollars for cost in costs if (dollars := cost.get("dollars")) is not None]
    price = f", ${sum(prices):.4f}" if prices else ""
    return f"{taken:,} in, {given:,} out{price}" if costs else ""


def blame_listing(changes: Sequence[Change], columns: int, paint: Paint) -> list[str]:
    """Under each change, the prompts of its turn."""
    lines = []
    rows = table((_change_cells(change, columns) for change in changes), columns, paint)
    for (_, turn), row in zip(changes, rows, strict=True):
        lines.append(row)
        if turn and (prompts := turn.get("prompt_object_ids")):
            names = f"prompts {' '.join(map(short_id, prompts))} in session {turn['session']}"
            lines += ["  " + line for line in table([[(names, MUTED)]], columns - 2, paint)]
    return lines


def _change_cells(change: Change, columns: int) -> list[Cell]:
    effect, turn = change
    verb = effect["kind"].removeprefix("file_")
    return [
        (short_id(effect["turn_id"]) or "-", ID_STYLE),
        (time_in(columns, effect["time"]), MUTED),
        (turn["workflow"] if turn else "", BOLD),
        (f"{verb} (unfinished)" if effect.get("in_progress") else verb,),
        (turn["objective"] if turn else "(its turn is not in the ledger)",),
    ]
