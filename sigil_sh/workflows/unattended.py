"""What surrounds a turn that acts: the sandbox, checks, and an account of its changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sigil_sh.caller import ReachableLater
from sigil_sh.render.text import safe
from sigil_sh.sandbox.request import sandbox_for
from sigil_sh.undo.turn_changes import TurnChanges
from sigil_sh.workflows.delegation import Delegation


@contextmanager
def unattended(delegation: Delegation) -> Iterator[TurnChanges]:
    caller = delegation.caller
    changes = TurnChanges(delegation.session.ledger, caller.cwd, caller.env)
    sandbox = sandbox_for(caller, delegation.workspace.jobs)
    delegation.recorder.changes = changes
    delegation.workspace = replace(delegation.workspace, sandbox=sandbox)
    if (settings := delegation.config.verification).checks:
        from sigil_sh.checks.verification import Verification

        delegation.verification = Verification(
            settings, delegation.workspace, delegation.recorder, changes, delegation.view
        )
    try:
        yield changes
    finally:
        notes = sandbox.close() if sandbox else []
        prefix = "sigil " if delegation.workflow == "do" else "/"
        _tell(delegation, *notes, changes.closing_line(prefix))
        if checked := delegation.verification:
            _tell(delegation, checked.evidence())
            _tell(delegation, checked.closing_line(), error=not delegation.verified)


def _tell(delegation: Delegation, *notes: str, error: bool = False) -> None:
    caller = delegation.caller
    for note in filter(None, notes):
        try:
            delegation.view.notice(note, error=error)
        except OSError:
            if isinstance(caller, ReachableLater) and caller.stderr.isatty():
                caller.tell_later(safe(note))
