"""The commands that plain zsh has spooled, waiting for the ledger; binding-spool.zsh writes them.

Each shell appends to `TOKEN.v1`, which is renamed before it is read. Every command looks here, so
what records is imported only when something waits.
"""

import fcntl
import os
import re
import time
from contextlib import suppress

from sigil_ledger.errors import LedgerError
from sigil_ledger.files import LockHeldError, locked, names_in, open_private, storage_errors
from sigil_sh.caller import Caller
from sigil_sh.config.places import places
from sigil_sh.config.settings import Env

_SPOOL = r"[\d-]+\.v1(?P<taken>\.\d+)?"
_PATIENCE_SECONDS = 3.0


def fold_or_warn(caller: Caller) -> None:
    try:
        fold(caller.env, caller.cwd)
    except LedgerError as error:
        from sigil_sh.render.text import safe
        from sigil_sh.setup.error_log import log_error

        warning = f"commands from plain zsh wait in the spool: {error}"
        log_error(caller.env, warning)
        with suppress(OSError):
            caller.stderr.write(safe(f"sigil: warning: {warning}\n"))


def fold(env: Env, cwd: str) -> None:
    state_dir = places(env, cwd).state_dir
    folder = os.path.join(state_dir, "spool")
    if not (os.path.isdir(folder) and os.access(folder, os.R_OK) and _spools(folder)):
        return
    from sigil_sh.setup.folding import record_spools

    with storage_errors(folder), locked(os.path.join(folder, "folding"), _PATIENCE_SECONDS):
        record_spools(_take(folder), {**env, "SIGIL_STATE_DIR": state_dir})


def _spools(folder: str) -> list[re.Match[str]]:
    return [found for name in names_in(folder) if (found := re.fullmatch(_SPOOL, name))]


def _take(folder: str) -> list[str]:
    taken = []
    for spool in _spools(folder):
        path = os.path.join(folder, spool[0])
        taken.append(path if spool["taken"] else f"{path}.{time.time_ns()}")
        os.rename(path, taken[-1])
    _wait_for_writers(os.path.join(folder, "writing"))
    return sorted(taken)


def _wait_for_writers(lock: str) -> None:
    """zsh takes fcntl locks, which flock does not see."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with open(lock, "ab", opener=open_private) as file:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(0.001)
    raise LockHeldError(f"a zsh holds {lock}; resume or end it")
