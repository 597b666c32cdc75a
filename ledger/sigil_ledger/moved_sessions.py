"""Where sessions have kept their folders outside the state folder, so that others can find them."""

import json
import os
from contextlib import suppress

from sigil_ledger.encoding import compact_json, content_hash
from sigil_ledger.files import names_in, replacing, storage_errors
from sigil_ledger.records import new_id

_ENDING = ".v1.json"


def note_move(state_dir: str, session: str, folder: str) -> None:
    """An unwritable state folder is reported by whatever records next."""
    note = compact_json({"session": session, "folder": folder})
    path = os.path.join(state_dir, "moved", content_hash(note)[-32:] + _ENDING)
    if not os.path.exists(path):
        with suppress(OSError), replacing(path, f"{path}.{new_id()}") as file:
            file.write(note)


def moved_sessions(state_dir: str) -> list[tuple[str, str]]:
    """Each session's id with a folder that it has had, oldest first. That may be gone by now."""
    root, found = os.path.join(state_dir, "moved"), []
    with storage_errors(root):
        paths = [os.path.join(root, name) for name in names_in(root) if name.endswith(_ENDING)]
        for path in sorted(paths, key=os.path.getmtime):
            with open(path, "rb") as file, suppress(ValueError, TypeError, KeyError):
                note = json.load(file)
                found.append((str(note["session"]), str(note["folder"])))
    return found
