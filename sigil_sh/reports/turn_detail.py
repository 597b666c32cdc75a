"""One turn in full, with each change to a file as a diff."""

from collections.abc import Iterator

from sigil_ledger.errors import LedgerError
from sigil_ledger.masking import KEYLESS, Masker
from sigil_ledger.records import Effect, Turn, was_carried_out
from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.render.diff import render_diff
from sigil_sh.render.style import BOLD, GREEN, MUTED, RED, Painter
from sigil_sh.render.text import safe, visible
from sigil_sh.reports import words
from sigil_sh.reports.table import fields, indented, unpainted
from sigil_sh.reports.turn_list import tokens

MOST_DIFFED_BYTES = 1_000_000
_APPROVALS = {
    "once": "approved once",
    "always": "approved from then on",
    "standing": "approved earlier",
    "unasked": "refused, with no terminal to ask on",
}


def turn_lines(
    turn: Turn, effects: list[Effect], snapshots: SnapshotStore, paint: Painter, masker: Masker
) -> Iterator[str]:
    outcome = paint(safe(turn["outcome"]), words.outcome_style(turn["outcome"]))
    name = paint(f"turn {safe(turn['turn_id'])}", words.ID_STYLE)
    yield f"{name}  {paint(safe(turn['workflow']), BOLD)}  {outcome}"
    yield from fields(_facts(turn), paint)
    for effect in effects:
        yield ""
        yield _heading(effect, paint)
        yield from indented(_details(effect, snapshots, paint, masker))


def diff_lines(
    effect: Effect, snapshots: SnapshotStore, paint: Painter, masker: Masker = KEYLESS
) -> list[str]:
    hashes = effect.get("before_hash"), effect.get("after_hash")
    if not any(hashes):
        return []
    try:
        before, after = (snapshots.get(each) if each else b"" for each in hashes)
    except LedgerError:
        return [paint("no diff: there is no copy of the file here", MUTED)]
    if b"\0" in before or b"\0" in after:
        return [paint("no diff: the file is binary", MUTED)]
    if max(len(before), len(after)) > MOST_DIFFED_BYTES:
        return [paint(f"no diff: the file is over {MOST_DIFFED_BYTES:,} bytes", MUTED)]
    # Copies hold true bytes, and this output may be piped to a model or pasted in a report.
    old, new = (masker.mask(each.decode(errors="surrogateescape")) for each in (before, after))
    return render_diff("", old, new, paint).removesuffix("\n").split("\n")[2:]


def _facts(turn: Turn) -> Iterator[tuple[str, object]]:
    yield "objective", turn["objective"]
    yield "started", words.second_of(turn["time"])
    yield "directory", turn.get("cwd")
    yield "session", turn["session"]
    if (contract := turn.get("contract")) and (tools := contract.get("allowed_tools")):
        yield "contract", " ".join(tools) + " (effects are staged)" * bool(contract.get("staged"))
    if agent := turn.get("agent"):
        yield "model", f"{agent.get('profile')} -> {agent.get('model')} @ {agent.get('url')}"
    if cost := turn.get("cost"):
        calls = words.amount(cost.get("model_calls") or 0, "model call")
        yield (
            "cost",
            f"{calls}, tokens {tokens([turn])}, {words.duration(cost.get('wall_ms') or 0)}",
        )
    yield "error", turn.get("error")
    if turn.get("verified") is not None:
        yield "checks", "verified" if turn["verified"] else "not verified"
    yield "parent", words.short_id(turn.get("parent_turn_id", ""))
    yield "children", " ".join(map(words.short_id, turn.get("child_turn_ids", ())))
    yield "prompts", " ".join(map(words.short_id, turn.get("prompt_object_ids", ())))


def _heading(effect: Effect, paint: Painter) -> str:
    kind = effect["kind"].removeprefix("file_")
    if check := effect.get("check"):
        kind = f"check {check}:"
    elif kind == "handoff" and effect.get("approval"):  # Chat asked, and handed nothing over.
        kind = "command"
    subject = effect.get("command") or words.path_from(
        effect.get("cwd") or "/", effect.get("path") or ""
    )
    went_well = was_carried_out(effect) and not effect.get("exit_status")
    style = GREEN if went_well and not effect.get("in_progress") else RED
    if effect.get("staged") and not was_carried_out(effect):
        style = MUTED
    return f"{paint(safe(kind), BOLD)} {visible(subject)}  {paint(safe(_fate(effect)), style)}"


def _fate(effect: Effect) -> str:
    if effect.get("in_progress"):
        return "begun, with no result recorded"
    parts, is_operation = [], effect["kind"] == "operation"
    if approval := effect.get("approval"):
        parts.append(_APPROVALS.get(approval, approval))
    elif effect.get("staged"):
        parts += ["staged", effect.get("resolved_outcome") or "pending"]
    if error := effect.get("error"):
        # A tool may have done part of its work before it failed.
        parts.append(f"{'failed' if is_operation else 'not carried out'}: {error}")
    elif is_operation and was_carried_out(effect):
        parts.append("done")
    elif effect.get("exit_status") is not None:
        parts.append(f"exit {effect['exit_status']}")
    elif effect.get("path"):
        parts.append("applied" if was_carried_out(effect) else "not applied")
    if effect.get("command") and (milliseconds := effect.get("duration_ms")):
        parts.append(words.duration(milliseconds))
    return ", ".join(parts)


def _details(
    effect: Effect, snapshots: SnapshotStore, paint: Painter, masker: Masker
) -> Iterator[str]:
    if effect.get("path"):
        before = effect.get("before_hash") or ("no file" if "before_hash" in effect else None)
        hashes = fields([("before", before), ("after", effect.get("after_hash"))], unpainted)
        yield from (paint(line, MUTED) for line in hashes)
        yield from diff_lines(effect, snapshots, paint, masker)
    if output := effect.get("output"):
        yield from safe(output).rstrip("\n").split("\n")
