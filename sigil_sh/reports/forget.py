"""`sigil log forget`: what would go, the question, and what went."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from sigil_ledger.forgetting.wanted import LONGEST_TEXT, Pattern
from sigil_ledger.ledger import Ledger
from sigil_ledger.records import was_carried_out
from sigil_sh.caller import Caller
from sigil_sh.chat.approvals import Approvals
from sigil_sh.local_model.questions import Questions
from sigil_sh.memory.store import MemoryStore
from sigil_sh.render.text import safe
from sigil_sh.reports.output import Output
from sigil_sh.reports.progress import ProgressLine
from sigil_sh.reports.stores import every_folder
from sigil_sh.reports.turn_list import listing
from sigil_sh.reports.words import amount
from sigil_sh.setup.error_log import remove_errors
from sigil_sh.workflows import exits
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.forgetting import Forgetting, Plan
from sigil_sh.workflows.session import Session

_MOST_LISTED = 20
_NOT_THERE = (
    "the session folder {} is not there; if it comes back, search it with `sigil log forget --grep`"
)
_NO_PATTERN = "the earlier pattern was not stored; give it again to remove all that it matches"
_ELSEWHERE = (
    "out of reach: zsh's history file, exported bundles, what a model's server got\n"
    "so replace a secret that was sent"
)


def forget(
    caller: Caller, names: list[str], text: str | None, *, is_regex: bool, agreed: bool
) -> int:
    output = Output(caller)
    pattern = None if text is None else Pattern(_given(caller, text), is_regex=is_regex)
    session, progress = Session(caller.env, caller.cwd), ProgressLine(caller, "reading the ledger")
    with progress:
        ledger = Ledger(session.state_dir, masker=session.masker, progress=progress)
        forgetting = Forgetting(ledger, every_folder(caller), names, pattern)
        if not (names or pattern or any(forgetting.unfinished)):
            raise CommandError("say what to forget: turns' ids, --grep or --regex", exits.USAGE)
        plan = forgetting.plan()
    approvals, memory = Approvals(session), MemoryStore(caller.env, caller.cwd)
    approval_ids = _approvals_holding(approvals, plan, pattern)
    memory_ids = _memories_holding(memory, plan, pattern)
    others = {"remembered text": len(memory_ids), "standing approval": len(approval_ids)}
    if plan.is_empty and not any(others.values()):
        raise CommandError("nothing that is stored matches; a masked secret was never stored")
    if any(forgetting.unfinished):
        output.note("an earlier `sigil log forget` was cut short, and this completes it")
    caller.stdout.write("".join(line + "\n" for line in _preview(plan, others, output)))
    if not agreed:
        _confirm(caller)
        with progress:
            plan = _as_confirmed(plan, forgetting.plan())
    if approval_ids:  # These two go first, as only the turns tell which they are.
        approvals.remove(approval_ids)
    if memory_ids:
        memory.forget(memory_ids)
    with progress:
        forgetting.carry_out(plan)
    if pattern:
        remove_errors(caller.env, pattern.is_in)
    gaps = [_NOT_THERE.format(folder) for folder in plan.out_of_reach]
    gaps += [_NO_PATTERN] * (forgetting.unfinished.had_pattern and not pattern)
    copies = "the copies that were found" if gaps else "every copy"
    caller.stdout.write(f"forgot {amount(len(plan.turn_ids), 'turn')} and {copies}\n")
    for line in (*gaps, _ELSEWHERE):
        output.note(line)
    return 0


def _memories_holding(memory: MemoryStore, plan: Plan, pattern: Pattern | None) -> list[int]:
    if not (pattern or plan.remembered):
        return []
    return memory.ids_holding(
        lambda text: text in plan.remembered or bool(pattern and pattern.is_in(text))
    )


def _approvals_holding(approvals: Approvals, plan: Plan, pattern: Pattern | None) -> set[str]:
    """One keeps its command word for word."""
    commands = {each.get("command") for each in plan.effects}
    return {
        each["id"]
        for each in approvals.all()
        if each["subject"] in commands or (pattern and pattern.is_in(each["subject"]))
    }


def _given(caller: Caller, text: str) -> str:
    """With `-` the secret stays out of zsh's history and the list of processes."""
    if text != "-":
        return text
    if sys.stdin.isatty():
        from getpass import getpass

        with suppress(EOFError):
            return getpass("Text to forget (not shown): ")
    piped = b""
    for chunk in caller.piped_input():
        if len(piped := piped + chunk) > 4 * LONGEST_TEXT:
            break
    return piped.decode(errors="surrogateescape").rstrip("\r\n")


def _preview(plan: Plan, others: dict[str, int], output: Output) -> Iterator[str]:
    yield from listing(plan.turns[-_MOST_LISTED:], output.columns, output.paint)
    if (unlisted := len(plan.turn_ids) - len(plan.turns[-_MOST_LISTED:])) > 0:
        yield f"and {unlisted:,} more"
    counts = {
        "turn": len(plan.turn_ids),
        "trace object": plan.objects,
        "matching snapshot": plan.snapshots,
        **others,
        "plan": len(plan.task_plans),
        "other journal line": plan.stray_lines,
    }
    parts = [amount(count, noun) for noun, count in counts.items() if count]
    yield f"to remove: {', '.join(parts) or 'copies that sessions remember'}"
    if any(each.get("path") and was_carried_out(each) for each in plan.effects):
        yield "their changes to files stay, and can no longer be undone"
    if plan.later_turns:
        yield f"to stay in the log, but no longer replay: {amount(plan.later_turns, 'later turn')}"
    if plan.conversations:
        sessions = sorted(set().union(*plan.conversations.values()))
        yield safe(f"to start afresh: the conversation of {', '.join(sessions)}")


def _confirm(caller: Caller) -> None:
    questions = Questions(caller, agreed=False)
    if not questions.can_ask:
        raise CommandError("nothing was removed; add --yes to go ahead")
    if not questions.confirms("Forget this for good?"):
        raise CommandError("nothing was removed")


def _as_confirmed(shown: Plan, now: Plan) -> Plan:
    """Other terminals went on while the question waited."""
    if not now.turn_ids <= shown.turn_ids:
        raise CommandError("more turns match now; nothing was removed, so repeat this to see them")
    return now
