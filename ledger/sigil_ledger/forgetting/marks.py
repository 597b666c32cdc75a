"""What a removal leaves behind: its turns' ids, and a note while it is unfinished."""

import json
import os
from typing import NamedTuple

from sigil_ledger.encoding import compact_json
from sigil_ledger.files import open_private, remove_if_present, replacing


class Unfinished(NamedTuple):
    turn_ids: list[str]
    folders: list[str]
    """Of the sessions that held copies."""
    prompt_ids: list[str]
    had_pattern: bool
    """The pattern itself is the secret, and is never stored."""


class Marks:
    def __init__(self, state_dir: str) -> None:
        self._folder = os.path.join(state_dir, "forgotten")
        self._ids = os.path.join(self._folder, "turns.v1")
        self._note = os.path.join(self._folder, "unfinished.v1.json")
        self.lock_path = os.path.join(self._folder, "lock")

    def is_forgotten(self, turn_id: str) -> bool:
        try:
            with open(self._ids, "rb") as file:
                return compact_json(turn_id) + b"\n" in file
        except OSError:
            return False

    def unfinished(self) -> Unfinished:
        try:
            with open(self._note, "rb") as file:
                return Unfinished(*json.load(file))
        except (FileNotFoundError, ValueError, TypeError):
            return Unfinished([], [], [], False)

    def begin(self, work: Unfinished) -> None:
        with replacing(self._note, f"{self._note}.partial") as file:
            file.write(compact_json(work))
        with open(self._ids, "ab", opener=open_private) as file:
            file.writelines(b"\n" + compact_json(turn_id) + b"\n" for turn_id in work.turn_ids)

    def finish(self) -> None:
        remove_if_present(self._note)
