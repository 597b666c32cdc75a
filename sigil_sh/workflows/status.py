"""`sigil status`: where the session stands. It calls no model."""

import json
import os
from collections.abc import Iterator
from typing import Any

from sigil_ledger.errors import LedgerError
from sigil_ledger.records import no_cost
from sigil_sh.caller import Caller
from sigil_sh.config.places import config_path, sandbox_choices_folder, trust_path
from sigil_sh.config.profiles import active_profile
from sigil_sh.config.settings import ConfigError
from sigil_sh.render.text import one_line, safe
from sigil_sh.workflows import exits
from sigil_sh.workflows.model_choice import described
from sigil_sh.workflows.session import Session, State, is_pending, last_failure
from sigil_sh.workflows.session_jobs import running_in

_TEXT_COLUMNS = 100
_CHECKED = {True: ", verified", False: ", not verified"}

Report = dict[str, Any]


def show_status(caller: Caller, *, as_json: bool) -> int:
    session = Session(caller.env, caller.cwd)
    report: Report = {
        "state": "clean",
        "reason": None,
        "session_id": session.id,
        "cwd": caller.cwd,
        "model": _model(caller),
        "sandbox": _sandbox(caller, session.state_dir),
        "last_failure": None,
        "last_turn": None,
        "pending": None,
        "resumable": None,
        "today": no_cost(),
        "jobs": [
            {"id": job.number, "group": job.group, "command": job.line}
            for job in running_in(session.folder)
        ],
    }
    try:
        report |= _from_state(session.state())
        report["last_turn"] = session.ledger.last_delegation(session.id)
        if report["last_turn"]:
            report["today"] = session.ledger.cost_today(session.id)
    except LedgerError as error:
        caller.stderr.write(safe(f"sigil: warning: {error}\n"))
    text = json.dumps(report, indent=2) if as_json else safe("\n".join(_lines(report)))
    caller.stdout.write(text + "\n")
    return 0 if report["state"] == "clean" else exits.FAILED


def _model(caller: Caller) -> Report:
    try:
        profile = active_profile(caller.env, caller.cwd)
    except ConfigError as error:
        return dict.fromkeys(("profile", "model", "url", "source")) | {"error": str(error)}
    return described(profile) | {"summary": profile.summary}


def _sandbox(caller: Caller, state_dir: str) -> Report:
    """Where nothing is set, nothing is imported."""
    sources = (config_path, sandbox_choices_folder, trust_path)
    if not any(os.path.lexists(source(state_dir)) for source in sources):
        return {"mode": "off", "source": "default", "summary": "off"}
    from sigil_sh.sandbox.mode import mode_of

    try:
        mode = mode_of(caller.env, caller.cwd)
    except (ConfigError, LedgerError) as error:
        return {"mode": None, "source": None, "summary": f"unknown, so ,,, will not run: {error}"}
    return {"mode": mode.name, "source": mode.source, "summary": mode.summary}


def _from_state(state: State) -> Report:
    report: Report = {}
    if failure := last_failure(state):
        report = {"state": "attention", "reason": "last command failed", "last_failure": failure}
    if task := state["task"]:
        report["resumable"] = task["objective"]
        if (handoff := task["handoff"]) and is_pending(handoff):
            report["pending"] = {**handoff["effect"], "command": handoff["line"]}
    return report


def _lines(report: Report) -> Iterator[str]:
    if failure := report["last_failure"]:
        yield f"{report['reason']} (exit {failure['exit_status']}): {_short(failure['command'])}"
    else:
        yield "clean"
    if turn := report["last_turn"]:
        outcome = turn["outcome"] + _CHECKED.get(turn.get("verified"), "")
        yield f"last delegation: {turn['workflow']}, {outcome}: {_short(turn['objective'])}"
    if pending := report["pending"]:
        path = f" ({_short(pending['path'])})" if "path" in pending else ""
        yield f"staged: + {_short(pending['command'])}{path}"
    elif report["resumable"]:
        yield f"a bare ,, resumes: {_short(report['resumable'])}"
    if calls := (today := report["today"])["model_calls"]:
        yield (
            f"today: {calls} model call{'s' * (calls > 1)}, "
            f"{today['input_tokens']:,} tokens in, {today['output_tokens']:,} out"
            + (f", ${today['dollars']:.4f}" if "dollars" in today else "")
        )
    for job in report["jobs"]:
        yield f"job {job['id']} (kill -- -{job['group']}): {_short(job['command'])}"
    yield f"sandbox: {report['sandbox']['summary']}"
    yield f"model: {report['model'].get('error') or report['model']['summary']}"


def _short(text: str) -> str:
    return one_line(text, _TEXT_COLUMNS)
