"""A session's documents, as `sigil log forget` searches and cleans them."""

import os
from contextlib import suppress

from sigil_ledger.encoding import compact_json
from sigil_ledger.files import locked, remove_if_present, storage_errors
from sigil_ledger.forgetting.records import referring_to
from sigil_ledger.forgetting.traces import Doomed
from sigil_ledger.forgetting.wanted import Test
from sigil_sh.workflows.session import state_document

_LOCK_PATIENCE_SECONDS = 3.0


class SessionFiles:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._state = os.path.join(folder, "state.json")
        self._conversation = os.path.join(folder, "conversation.json")

    def has_conversation(self) -> bool:
        return os.path.exists(self._conversation)

    def conversation_holds(self, is_copy: Test) -> bool:
        return is_copy(_content(self._conversation))

    def hold(self, doomed: Doomed) -> bool:
        paths = [
            path + ending for path in (self._state, self._conversation) for ending in ("", ".new")
        ]
        return any(_is_doomed(_content(path), doomed) for path in paths)

    def remove(self, doomed: Doomed, whole_conversation: bool) -> None:
        if not os.path.isdir(self._folder):
            return
        with locked(f"{self._conversation}.lock", _LOCK_PATIENCE_SECONDS):
            remove_if_present(f"{self._conversation}.new")
            if whole_conversation:
                remove_if_present(self._conversation)
        with state_document(self._folder).editing() as state:
            state["commands"] = [
                each for each in state["commands"] if not _is_doomed(compact_json(each), doomed)
            ]
            # A task cannot be taken up again without its conversation.
            if whole_conversation or _is_doomed(compact_json(state["task"]), doomed):
                state["task"] = None


def _is_doomed(stored: bytes, doomed: Doomed) -> bool:
    return referring_to(doomed.turn_ids)(stored) or doomed.is_copy(stored)


def _content(path: str) -> bytes:
    with storage_errors(path), suppress(FileNotFoundError), open(path, "rb") as file:
        return file.read()
    return b""
