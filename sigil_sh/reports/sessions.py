"""`sigil session show`, `path`, `list` and `clear`."""

import os
import shutil
from contextlib import suppress
from typing import Any

from sigil_ledger.errors import LedgerError
from sigil_ledger.files import names_in
from sigil_ledger.ledger import Ledger
from sigil_ledger.session_folders import session_folder
from sigil_ledger.trace import TraceStore
from sigil_ledger.trace_graph import graph_of
from sigil_sh.caller import Caller
from sigil_sh.render.style import BOLD, GREEN, MUTED
from sigil_sh.render.text import one_line, safe
from sigil_sh.reports.output import Output
from sigil_sh.reports.progress import watched_ledger
from sigil_sh.reports.stores import chosen_session, folder_of, known_sessions
from sigil_sh.reports.table import Cell, fields, table
from sigil_sh.reports.turn_list import tokens
from sigil_sh.reports.words import amount, minute_of
from sigil_sh.workflows.session import Session, handoff_of, is_pending

# SIGIL_SESSION_DIR may name a folder that holds the user's own files too.
_OUR_FILES = ("state.json", "conversation.json", "trace.sqlite3", "profile")
_OUR_ENDINGS = ("", ".lock", ".new", "-journal")


def show_session(caller: Caller, wanted: str | None, *, as_json: bool) -> int:
    output, session = Output(caller), _session(caller, wanted)
    state = session.state()
    handoff = handoff_of(state)
    with watched_ledger(caller) as ledger:
        delegations = ledger.turns(session=session.id, delegated=True)
    with graph_of(TraceStore(session.folder)) as graph:
        objects = sum(graph.counts().values())
    report: dict[str, Any] = {
        "session_id": session.id,
        "path": session.folder,
        "delegations": len(delegations),
        "last_turn": delegations[0] if delegations else None,
        "pending": handoff["line"] if handoff and is_pending(handoff) else None,
        "resumable": state["task"] and state["task"]["objective"],
        "recent_commands": state["commands"],
        "trace_objects": objects,
    }
    if as_json:
        output.json(report)
    else:
        output.lines(fields(_facts(report, tokens(delegations), output.columns), output.paint))
    return 0


def show_path(caller: Caller, wanted: str | None, *, as_json: bool) -> int:
    output, session = Output(caller), _session(caller, wanted)
    if as_json:
        output.json({"session_id": session.id, "path": session.folder, "state": session.state_dir})
    else:
        caller.stdout.write((safe(session.folder) if output.is_terminal else session.folder) + "\n")
    return 0


def list_sessions(caller: Caller, *, as_json: bool) -> int:
    output, own = Output(caller), chosen_session(caller, None)
    with watched_ledger(caller) as ledger:
        sessions = _most_recent_first(ledger, known_sessions(caller), own)
    if as_json:
        output.json({"sessions": sessions})
    else:
        output.lines(table(map(_cells, sessions), output.columns, output.paint))
    return 0


def clear_session(caller: Caller, wanted: str | None, *, as_json: bool) -> int:
    output, session = Output(caller), _session(caller, wanted)
    with suppress(LedgerError):  # A session is cleared most of all when it is broken.
        if handoff := handoff_of(session.state()):
            session.resolve(handoff, "declined")
    removed = _remove_files(session)
    if as_json:
        output.json({"session_id": session.id, "removed": removed})
    else:
        output.lines([safe(f"cleared session {session.id}; its turns stay in `sigil log`")])
    return 0


def _session(caller: Caller, wanted: str | None) -> Session:
    name = chosen_session(caller, wanted)
    given = {"SIGIL_SESSION_ID": name, "SIGIL_SESSION_DIR": folder_of(caller, name)}
    return Session({**caller.env, **given}, caller.cwd)


def _remove_files(session: Session) -> list[str]:
    names = sorted(names_in(session.folder))
    if session.folder == session_folder(session.state_dir, session.id):
        if os.path.isdir(session.folder):
            shutil.rmtree(session.folder)
        return names
    ours = {name + ending for name in _OUR_FILES for ending in _OUR_ENDINGS}
    for name in ours.intersection(names):
        os.unlink(os.path.join(session.folder, name))
    return sorted(ours.intersection(names))


def _facts(report: dict[str, Any], spent: str, columns: int) -> list[tuple[str, object]]:
    room = columns - len("delegations  ")
    last = report["last_turn"]
    commands = [
        f"exit {each['exit_status']:<3} {each['command']}" for each in report["recent_commands"]
    ]
    return [
        ("session", report["session_id"]),
        ("folder", report["path"]),
        ("delegations", f"{report['delegations']}" + f", tokens {spent}" * bool(spent)),
        ("last", last and one_line("{workflow}, {outcome}: {objective}".format_map(last), room)),
        ("staged", report["pending"] and f"+ {report['pending']}"),
        ("resumable", report["resumable"]),
        ("trace", amount(report["trace_objects"], "object")),
        ("commands", "\n".join(one_line(line, room) for line in commands)),
    ]


def _most_recent_first(ledger: Ledger, folders: dict[str, str], own: str) -> list[dict[str, Any]]:
    latest = ledger.last_turns(list(folders))
    sessions: list[dict[str, Any]] = [
        {"session_id": name, "path": folder, "current": name == own, "last_turn": latest.get(name)}
        for name, folder in folders.items()
    ]
    return sorted(sessions, key=lambda each: -(each["last_turn"] or {}).get("time", 0))


def _cells(session: dict[str, Any]) -> list[Cell]:
    last = session["last_turn"] or {}
    return [
        ("*" * session["current"], GREEN),
        (session["session_id"], BOLD),
        (minute_of(last["time"]) if last else "", MUTED),
        (last.get("workflow", ""), MUTED),
        (last.get("objective", ""),),
    ]
