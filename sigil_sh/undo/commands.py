"""`sigil diff` and `sigil undo`."""

import os
from contextlib import suppress

from sigil_ledger.errors import NotFoundError
from sigil_ledger.file_changes import Difference, effects_of
from sigil_ledger.files import locked, storage_errors
from sigil_ledger.ledger import Ledger
from sigil_ledger.records import Turn
from sigil_ledger.search import TurnFilter
from sigil_ledger.snapshots import MAX_AGE_DAYS, SnapshotStore
from sigil_sh.caller import Caller
from sigil_sh.config.project import project_of
from sigil_sh.reports.output import Output
from sigil_sh.reports.progress import watched_ledger
from sigil_sh.reports.words import amount, short_id
from sigil_sh.undo.plan import Plan, plan_of
from sigil_sh.undo.report import change_lines, name_of
from sigil_sh.undo.restore import Restoration
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session import Session

_TURNS_SEARCHED = 50
_NAMED_CONFLICTS = 10
_LOCK_PATIENCE_SECONDS = 3.0
_EXPIRED = f"its copy is not here; copies last {MAX_AGE_DAYS} days at most, and are not exported"


def show_diff(caller: Caller, name: str | None) -> int:
    _show(caller, *_chosen(caller, name))
    return 0


def undo(caller: Caller, name: str | None, *, agreed: bool) -> int:
    session = Session(caller.env, caller.cwd)
    snapshots = SnapshotStore(session.state_dir)
    turn, plan = _chosen(caller, name)
    if turn["outcome"] == "running":
        raise CommandError(f"{_name(turn)} is still running; wait for it, or stop it with Ctrl-C")
    _show(caller, turn, plan)
    files = amount(len(_checked(caller, turn, plan, snapshots).steps), "file")
    if not (agreed or _confirms(caller, f"Undo this, in {files}?", turn)):
        raise CommandError("nothing was changed")
    lock = os.path.join(session.state_dir, "undo.lock")
    with storage_errors(lock), locked(lock, _LOCK_PATIENCE_SECONDS):
        # Again, since the question may have been open for a long time.
        undone = _restore(session, turn, _checked(caller, turn, plan, snapshots))
    snapshots.prune_if_due()
    caller.stdout.write(f"\nrestored {files}; `sigil undo {short_id(undone)}` takes that back\n")
    return 0


def _chosen(caller: Caller, name: str | None) -> tuple[Turn, Plan]:
    with watched_ledger(caller) as ledger:
        if name is None:
            return _last_to_change_files(caller, ledger)
        return _with_plan(ledger, name.removeprefix("turn/"))


def _last_to_change_files(caller: Caller, ledger: Ledger) -> tuple[Turn, Plan]:
    """Never another terminal's work on another project."""
    scopes: list[TurnFilter] = [
        {"touched": os.sep, "session": Session(caller.env, caller.cwd).id},
        {"touched": project_of(caller.cwd, caller.env)},
    ]
    for scope in scopes:
        scope["limit"] = _TURNS_SEARCHED
        for candidate in ledger.turns(**scope):
            turn, plan = _with_plan(ledger, candidate["turn_id"])
            if plan.changed_files:
                return turn, plan
    raise CommandError(
        "no turn of this terminal or in this project is known to have changed a file; "
        "name one from `sigil log`"
    )


def _with_plan(ledger: Ledger, name: str) -> tuple[Turn, Plan]:
    found, snapshots = ledger.turn(name), SnapshotStore(ledger.state_dir)
    effects = found["effects"]
    for child in found["turn"].get("child_turn_ids", ()):
        with suppress(NotFoundError):  # A bundle may hold a task without all of its steps.
            effects += ledger.turn(child)["effects"]
    plan = plan_of(effects)

    def has_copy(difference: Difference) -> bool:
        return not difference.before.hash or snapshots.holds(difference.before.hash)

    expired = [each._replace(uncovered=_EXPIRED) for each in plan.covered if not has_copy(each)]
    return found["turn"], plan._replace(
        written=list(filter(has_copy, plan.written)),
        found=list(filter(has_copy, plan.found)),
        uncovered=plan.uncovered + expired,
    )


def _show(caller: Caller, turn: Turn, plan: Plan) -> None:
    output = Output(caller)
    ledger = Session(caller.env, caller.cwd).ledger
    output.lines(change_lines(turn, plan, caller.cwd, ledger, output.paint))
    if not plan.changed_files:
        output.note("no change to a file is recorded for this turn")


def _checked(caller: Caller, turn: Turn, plan: Plan, snapshots: SnapshotStore) -> Restoration:
    if not plan.covered:
        raise CommandError(f"{_name(turn)} has no change that can be undone")
    restoration = Restoration(plan, snapshots)
    if conflicts := restoration.conflicts:
        names = "".join(f"\n  {name_of(path, caller.cwd)}" for path in conflicts[:_NAMED_CONFLICTS])
        raise CommandError(
            f"nothing was undone, because {amount(len(conflicts), 'file')} changed since "
            f"{_name(turn)}:{names}\n"
            "undo the later turns first (`sigil blame FILE` lists them), or edit by hand"
        )
    if not restoration.steps:
        raise CommandError(f"nothing to undo: the files are as they were before {_name(turn)}")
    return restoration


def _confirms(caller: Caller, question: str, turn: Turn) -> bool:
    from sigil_sh.local_model.questions import Questions

    questions = Questions(caller, agreed=False)
    if not (questions.can_ask and caller.stdout.isatty()):
        raise CommandError(
            "nothing was changed, since there is no terminal to ask on; "
            f"run `sigil undo {short_id(turn['turn_id'])} --yes`"
        )
    return questions.confirms(f"\n{question}")


def _restore(session: Session, turn: Turn, restoration: Restoration) -> str:
    """Gives the id of the undo's own turn."""
    restoration.secure_copies()
    objective = f"undo {short_id(turn['turn_id'])}: {turn['objective']}"
    with session.ledger.begin_turn(session.origin, "undo", objective) as own:
        effects = own.begin_effects(lambda record: effects_of(record, restoration.steps))
        try:
            restoration.carry_out([os.path.realpath(session.origin.cwd), turn.get("cwd", "")])
        except OSError as error:
            reason = f"cannot restore {error.filename or 'a file'}: {error.strerror}"
            own.finish_effects(effects, error=reason)
            own.finish("failed", error=reason)
            raise CommandError(f"nothing was undone: {reason}; fix that and try again") from error
        except KeyboardInterrupt:
            own.finish_effects(effects, error="interrupted")
            own.finish("cancelled")
            raise
        own.finish_effects(effects)
        own.finish("executed")
    return own.id


def _name(turn: Turn) -> str:
    return f"turn {short_id(turn['turn_id'])}"
