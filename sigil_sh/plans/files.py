"""Where each project's plan is kept, and who may change it."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from sigil_ledger.files import LockHeldError, locked, names_in, storage_errors
from sigil_sh.workflows.exits import CommandError

_LOCK_PATIENCE_SECONDS = 0.2
_CLAIM = ".claim"


def plan_path(state_dir: str, project: str) -> str:
    name = hashlib.sha256(os.fsencode(project)).hexdigest()[:32]
    return os.path.join(state_dir, "plans", f"{name}.json")


@contextmanager
def claimed(path: str) -> Iterator[None]:
    """Held for as long as a plan is in a terminal's memory. It ends with the process."""
    with ExitStack() as claim:
        with storage_errors(path):
            try:
                claim.enter_context(locked(path + _CLAIM, _LOCK_PATIENCE_SECONDS))
            except LockHeldError:
                raise CommandError(
                    "another terminal is in /plan or /task; wait for it or stop it, "
                    "then repeat this"
                ) from None
        yield


def require_none_claimed(state_dir: str) -> None:
    for path in _paths(state_dir, _CLAIM):
        with claimed(path.removesuffix(_CLAIM)):
            pass


def plans_holding(state_dir: str, is_copy: Callable[[bytes], bool]) -> list[str]:
    """With any that a kill left half written."""
    found = []
    for path in _paths(state_dir, ".json", ".json.new"):
        with storage_errors(path), open(path, "rb") as file:
            found += [path] * is_copy(file.read())
    return found


def _paths(state_dir: str, *endings: str) -> list[str]:
    folder = os.path.join(state_dir, "plans")
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(endings)]
