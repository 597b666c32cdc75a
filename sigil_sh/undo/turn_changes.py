"""Follows what one turn of the agent does to files."""

from sigil_ledger.file_changes import effects_of
from sigil_ledger.ledger import Ledger
from sigil_ledger.records import Effect
from sigil_sh.config.settings import Env
from sigil_sh.undo.plan import plan_of
from sigil_sh.undo.report import closing_line, name_of
from sigil_sh.undo.watch import Findings, Watch


class TurnChanges:
    def __init__(self, ledger: Ledger, cwd: str, env: Env) -> None:
        self._ledger, self._cwd, self._env = ledger, cwd, env
        self._watch: Watch | None = None
        self._effects: list[Effect] = []
        self._last_unseen = -1

    def look_before_command(self) -> None:
        self._watch = Watch(self._cwd, self._env)

    def look_after_command(self, job: int | None) -> Findings | None:
        watch, self._watch = self._watch, None
        findings = watch.findings() if watch else None
        if findings and job:
            findings.gaps.append(f"what job {job} did after its call returned")
        return findings

    def add(self, finished: Effect, findings: Findings | None) -> None:
        found = effects_of(finished, findings.differences) if findings else []
        if found:
            self._ledger.journal.append(*found, sync=True)
        if findings and findings.gaps:
            self._last_unseen = self.mark()
        self._effects += [finished, *found]

    def mark(self) -> int:
        """This point in the turn, to give as `since` later."""
        return len(self._effects)

    def changed_names(self, *, since: int) -> list[str]:
        plan = plan_of(self._effects[since:])
        return [name_of(each.path, self._cwd) for each in plan.covered + plan.uncovered]

    def may_have_changed(self, *, since: int) -> bool:
        return self._last_unseen >= since or plan_of(self._effects[since:]).changed_files

    def closing_line(self, prefix: str) -> str:
        return closing_line(plan_of(self._effects), self._cwd, prefix)
