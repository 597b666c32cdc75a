"""The folder that each session has in the state folder."""

import os
import re

from sigil_ledger.errors import InputError
from sigil_ledger.files import names_in

_LONGEST_FOLDER_NAME = 200


def session_folder(state_dir: str, session: str) -> str:
    """STATE/sessions/ID, with the id percent-encoded where it is no plain file name."""
    if not session:
        raise InputError("the session id is empty; set SIGIL_SESSION_ID to a name, or unset it")
    raw = session.encode("utf-8", "surrogatepass")
    name = re.sub(rb"\A\.|[^A-Za-z0-9._-]", lambda byte: b"%%%02X" % byte[0][0], raw).decode()
    if len(name) > _LONGEST_FOLDER_NAME:
        from sigil_ledger.encoding import content_hash

        name = f"{name[:100]}~{content_hash(raw)[-32:]}"
    return os.path.join(state_dir, "sessions", name)


def session_folders(state_dir: str) -> dict[str, str]:
    """Each session that has a folder, by its id. An id that was cut stays cut."""
    from urllib.parse import unquote

    root = os.path.join(state_dir, "sessions")
    folders = {unquote(name, errors="replace"): os.path.join(root, name) for name in names_in(root)}
    return {session: folder for session, folder in folders.items() if os.path.isdir(folder)}
