"""One turn's checks: when they are due, in which order they run, and what they come to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sigil_agent.context.excerpt import excerpt
from sigil_agent.context.prompt import as_data
from sigil_agent.tools.base import Result
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.checks.running import line_of, run_check
from sigil_sh.config.sections.verification import Check, VerificationSettings
from sigil_sh.render.text import one_line, without_colour
from sigil_sh.render.turn import TurnView
from sigil_sh.undo.turn_changes import TurnChanges
from sigil_sh.workflows.recorder import Recorder

_SHOWN_LINES = 10
_SHOWN_COLUMNS = 300
_MEND = "The user's checks failed after your changes. Fix the cause; do not weaken the checks."


class Run(NamedTuple):
    check: Check
    result: Result
    changed: list[str]
    """The files that it was seen to change."""


@dataclass
class Verification:
    settings: VerificationSettings
    workspace: Workspace
    recorder: Recorder
    changes: TurnChanges
    view: TurnView
    is_owed: bool = False
    """Whether this turn goes on with work that an earlier one left unverified."""
    _checked: int = 0
    _retries: int = 0
    _fault: str | None = None
    """What was wrong when the checks last ran: nothing if empty, and None if they never did."""
    _failures: list[Run] = field(default_factory=list)

    def review(self) -> str:
        """Call it when the model has finished. Gives what it must mend. Raises Cancelled."""
        if not self._is_due():
            return ""
        self.is_owed = True
        self._fault = self._run_all()
        self._checked, self.is_owed = self.changes.mark(), False
        if not self.mendable or self._retries >= self.settings.max_retries:
            return ""
        self._retries += 1
        self.view.notice(f"back to the model ({self._retries} of {self.settings.max_retries})")
        return self._objection(self.mendable)

    @property
    def mendable(self) -> list[Run]:
        """A check that cannot start is the user's to mend: the model would install things."""
        return [run for run in self._failures if run.result.exit_status is not None]

    @property
    def fault(self) -> str | None:
        """Why the turn is not verified. Empty if it is, and None if no check applied."""
        return "the turn ended before its checks did" if self._is_due() else self._fault

    def evidence(self) -> str:
        """The end of the first failure's output, for the user."""
        output = next((run.result.text for run in self._failures if run.result.text.strip()), "")
        output = "" if self._is_due() else without_colour(output)
        lines = output.strip("\n").splitlines()[-_SHOWN_LINES:]
        return "\n".join(f"  {line[:_SHOWN_COLUMNS]}" for line in lines)

    def closing_line(self) -> str:
        if (fault := self.fault) is None:
            return ""
        passed = ", ".join(check.id for check in self.settings.checks)
        return one_line(f"not verified: {fault}" if fault else f"verified: {passed} passed", 1000)

    def _is_due(self) -> bool:
        return self.is_owed or self.changes.may_have_changed(since=self._checked)

    def _run_all(self) -> str:
        """Those that write go first, so that the others judge the files as they are left."""
        writers = [check for check in self.settings.checks if check.effect != "read_only"]
        readers = [check for check in self.settings.checks if check.effect == "read_only"]
        start = self.changes.mark()
        written, read = self._run_each(writers), self._run_each(readers)
        if any(run.changed for run in read) and not _failed([*written, *read]):
            self.view.notice("a read_only check changed files, so those checks run again")
            read = self._run_each(readers)
        self._failures = _failed([*written, *read])
        if self._failures:
            return "; ".join(map(_described, self._failures))
        if restless := next((run for run in read if run.changed), None):
            return (
                f"{restless.check.id} keeps changing {restless.changed[0]}; have git ignore "
                'that, or give the check effect = "workspace_write"'
            )
        if not readers and self.changes.may_have_changed(since=start):
            return "every check writes, so none judged the result; add a read_only one"
        return ""

    def _run_each(self, checks: Sequence[Check]) -> list[Run]:
        return [self._run(check) for check in checks]

    def _run(self, check: Check) -> Run:
        self.workspace.interrupt.check()
        start, line = self.changes.mark(), line_of(check)
        self.view.tool("check", f"{check.id}: {line}")
        try:
            self.recorder.before_check(check.id, line)
            result = run_check(check, self.workspace)
        except ToolError as error:
            result = Result("", f"could not start: {error}", failed=True)
        self.recorder.after_check(result)
        self.workspace.interrupt.check()
        if result.failed:
            self.view.tool("check", check.id, result.summary, failed=True)
        return Run(check, result, self.changes.changed_names(since=start))

    def _objection(self, failures: list[Run]) -> str:
        room, mask = self.workspace.budget.result_bytes // len(failures), self.workspace.mask
        reports = (
            as_data("check", excerpt(f"$ {line_of(c)}\n[{r.summary}]\n{r.text}", room, mask))
            for c, r, _ in failures
        )
        return "\n\n".join([*reports, _MEND])


def _failed(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.result.failed]


def _described(run: Run) -> str:
    has_started = run.result.exit_status is not None
    outcome = f"failed ({run.result.summary})" if has_started else run.result.summary
    return f"{run.check.id} {outcome}"
