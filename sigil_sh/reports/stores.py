"""Which session's folder and trace a command means."""

import os

from sigil_ledger.errors import NotFoundError
from sigil_ledger.moved_sessions import moved_sessions
from sigil_ledger.session_folders import session_folder, session_folders
from sigil_ledger.trace import TraceStore
from sigil_sh.caller import Caller
from sigil_sh.workflows.session import Session


def folder_of(caller: Caller, session_id: str) -> str:
    own = Session(caller.env, caller.cwd)
    if session_id == own.id:
        return own.folder
    usual = session_folder(own.state_dir, session_id)
    return usual if os.path.isdir(usual) else _moved(own.state_dir).get(session_id, usual)


def store_of(caller: Caller, session_id: str) -> TraceStore:
    return TraceStore(folder_of(caller, session_id), Session(caller.env, caller.cwd).masker)


def known_sessions(caller: Caller) -> dict[str, str]:
    """Each session's folder, by its id. The caller's own is always among them."""
    own = Session(caller.env, caller.cwd)
    found = (_moved(own.state_dir) | session_folders(own.state_dir)).items()
    return {name: folder for name, folder in found if folder != own.folder} | {own.id: own.folder}


def every_folder(caller: Caller) -> list[tuple[str, str]]:
    """Ids with folders. A session may have had several, and a folder several sessions."""
    own = Session(caller.env, caller.cwd)
    usual = session_folders(own.state_dir).items()
    return [*usual, *moved_sessions(own.state_dir), (own.id, own.folder)]


def chosen_session(caller: Caller, wanted: str | None) -> str:
    """The caller's own, unless another is wanted, which must exist."""
    own = Session(caller.env, caller.cwd).id
    if wanted not in (None, own) and not (wanted and os.path.isdir(folder_of(caller, wanted))):
        raise NotFoundError(f"there is no session {wanted!r}; `sigil session list` lists them")
    return wanted or own


def _moved(state_dir: str) -> dict[str, str]:
    return {name: folder for name, folder in moved_sessions(state_dir) if os.path.isdir(folder)}
