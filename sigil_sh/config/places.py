"""Where a caller's state is kept."""

import os
from typing import NamedTuple

from sigil_ledger.session_folders import session_folder
from sigil_sh.config.settings import Env, folder, home


class Places(NamedTuple):
    state_dir: str
    session_id: str
    session_dir: str


def config_path(state_dir: str) -> str:
    return os.path.join(state_dir, "config.toml")


def trust_path(state_dir: str) -> str:
    return os.path.join(state_dir, "trusted.json")


def memory_path(state_dir: str) -> str:
    return os.path.join(state_dir, "memory.sqlite3")


def sandbox_choices_folder(state_dir: str) -> str:
    """Outside the sessions' folders, or clearing a session would lift its sandbox."""
    return os.path.join(state_dir, "sandbox")


def places(env: Env, cwd: str) -> Places:
    state_dir = folder(env, "SIGIL_STATE_DIR", cwd) or os.path.join(home(env), ".sigil")
    given = folder(env, "SIGIL_SESSION_DIR", cwd)
    session_id = env.get("SIGIL_SESSION_ID") or os.path.basename(given or "") or "default"
    return Places(state_dir, session_id, given or session_folder(state_dir, session_id))
