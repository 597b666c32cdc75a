"""Recording the commands that the user runs. Everything here may raise a LedgerError."""

import re
import signal
from typing import TYPE_CHECKING, NamedTuple

from sigil_agent.context.excerpt import excerpt
from sigil_ledger.records import Effect
from sigil_sh.config.settings import Env, capture_bytes
from sigil_sh.workflows.session import Handoff, Session, State, handoff_of

if TYPE_CHECKING:
    from sigil_sh.undo.watch import Findings, Watch

RECENT_COMMANDS = 10
STOPPED_STATUSES = {
    128 + number for number in (signal.SIGINT, signal.SIGTSTP, signal.SIGSTOP, signal.SIGTTIN)
}
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_RUNS_SIGIL = (
    r"(?:^|\|)\s*(?:\w+=\S*\s+)*(?:\S*/)?sigil\s+(?:status|ask|step|chat|log|memory|run)(?!\S)"
)


class CommandRun(NamedTuple):
    line: str
    """Without the `+ `."""
    status: int
    cwd: str
    started: float
    duration_ms: int
    output: str | None = None
    """What a `+` run showed."""
    interrupted: bool = False
    own: bool = False
    """The status is that of a glyph or of sigil: no failure, and no end to one."""
    findings: "Findings | None" = None
    """What a staged line did to files."""


def watch_if_staged(line: str, cwd: str, env: Env, *, edited: bool = False) -> "Watch | None":
    """Call it just before `line` runs. `edited`: it stood at the prompt as the staged line."""
    session = Session(env, cwd)
    handoff = handoff_of(session.state())
    if not (handoff and handoff["effect"]["kind"] == "handoff" and not handoff["run"]):
        return None
    if not (edited or _is_staged_line(session, line, handoff)):
        return None
    from sigil_sh.undo.watch import Watch

    return Watch(cwd, env)


def record_command(run: CommandRun, env: Env) -> bool:
    """True when `run` carried out the staged line, and its turn should now resume."""
    if runs_forget(run.line):
        return False
    session = Session(env, run.cwd)
    command = session.ledger.record_command(
        session.origin,
        run.line,
        exit_status=run.status,
        duration_ms=run.duration_ms,
        started=run.started,
        output=_captured(session, run, env),
    )
    was_staged = remember(session, run, command)
    return was_staged and run.output is not None and env.get("SIGIL_AUTO_CONTINUE") != "0"


def capture_previous(run: CommandRun, env: Env, recorded: bool) -> None:
    """Give the session's last command its output after the fact."""
    if not recorded:
        record_command(run, env)
        return
    session = Session(env, run.cwd)
    with session.editing() as state:
        for command in session.ledger.commands(session.id, since=run.started - 0.001):
            if command["command"] == session.masker.mask(run.line):
                updated = session.ledger.update_effect(
                    command, output=_captured(session, run, env) or ""
                )
                handoff = handoff_of(state)
                for copy in filter(None, [*state["commands"], handoff and handoff["run"]]):
                    if copy["effect_id"] == updated["effect_id"]:
                        copy.update(updated)
                return


def remember(session: Session, run: CommandRun, command: Effect) -> bool:
    """Add a recorded command to the session's state. True if it was the staged line."""
    with session.editing() as state:
        return add_to_state(session, state, run, command)


def add_to_state(session: Session, state: State, run: CommandRun, command: Effect) -> bool:
    if not (run.own or runs_sigil(run.line)):
        state["commands"] = [*state["commands"], command][-RECENT_COMMANDS:]
    handoff = handoff_of(state)
    if run.findings:
        is_staged = handoff and _is_staged_line(session, run.line, handoff)
        _record_findings(
            session, handoff["effect"] if handoff and is_staged else command, run.findings
        )
    if not (handoff and _carries_out(session, run, handoff)):
        return False
    handoff["run"] = command
    if handoff["effect"]["kind"] == "handoff":  # `sigil apply` resolves a file change itself.
        handoff["effect"]["exit_status"] = run.status
        session.resolve(handoff, "executed")
    return True


def runs_sigil(line: str) -> bool:
    """Whether the line's last pipeline holds a sigil command that reports or records by itself."""
    if "sigil" not in line:
        return False
    last_pipeline = re.split(r";|&&|\|\||\n", re.sub(_QUOTED, "''", line).strip("; \n"))[-1]
    return re.search(_RUNS_SIGIL, last_pipeline) is not None


def runs_forget(line: str) -> bool:
    """Such a line names the very secret that is to go. commands.zsh has the same rule."""
    after_log = line.partition("sigil")[2].partition(" log ")[2]
    return " forget" in f" {after_log}" or line.split()[1:3] == ["log", "forget"]


def _carries_out(session: Session, run: CommandRun, handoff: Handoff) -> bool:
    if run.interrupted or handoff["run"] or run.started < handoff["effect"]["time"]:
        return False
    return _is_staged_line(session, run.line, handoff)


def _is_staged_line(session: Session, line: str, handoff: Handoff) -> bool:
    from sigil_sh.line_syntax import extends

    return extends(session.masker.mask(line), handoff["line"])


def _record_findings(session: Session, owner: Effect, findings: "Findings") -> None:
    from sigil_ledger.file_changes import effects_of

    owner["gaps"] = findings.gaps
    session.ledger.update_effect(owner)
    session.ledger.journal.append(*effects_of(owner, findings.differences), sync=True)


def _captured(session: Session, run: CommandRun, env: Env) -> str | None:
    return (
        None if run.output is None else excerpt(run.output, capture_bytes(env), session.masker.mask)
    )
