"""What has gone wrong with servers in this session, so that each thing is said and suffered once.

It is on disk because in plain zsh every turn is a process of its own.
"""

import os
import time
from contextlib import suppress
from typing import TypedDict

from sigil_ledger.errors import LedgerError
from sigil_sh.config.places import places
from sigil_sh.config.settings import Env
from sigil_sh.workflows.documents import Content, Document

_REMEMBERED_SECONDS = 3600


class Trouble(TypedDict):
    line: str
    is_slow: bool
    """Finding it out again would keep the user waiting."""
    is_told: bool
    time: float


class Troubles:
    """By a launch's identity. If the file cannot be used, the cost is a line or a wait again."""

    def __init__(self, env: Env, cwd: str) -> None:
        path = os.path.join(places(env, cwd).session_dir, "mcp.json")
        self._document = Document(path, lambda: {"troubles": {}}, _is_sound)
        self._known: dict[str, Trouble] = {}
        with suppress(LedgerError):
            self._known = _recent(self._document.read())

    def is_slow(self, key: str) -> bool:
        return key in self._known and self._known[key]["is_slow"]

    def note(self, key: str, line: str, *, is_slow: bool = False) -> None:
        known = self._known.get(key)
        if not known or known["is_slow"] != is_slow or not known["is_told"]:
            self._put(key, Trouble(line=line, is_slow=is_slow, is_told=False, time=time.time()))

    def forget(self, key: str) -> None:
        if key in self._known:
            self._put(key, None)

    def take_news(self, key: str) -> str:
        if key not in self._known or (trouble := self._known[key])["is_told"]:
            return ""
        self._put(key, {**trouble, "is_told": True})
        return trouble["line"]

    def _put(self, key: str, trouble: Trouble | None) -> None:
        def changed(troubles: dict[str, Trouble]) -> dict[str, Trouble]:
            return {name: each for name, each in (troubles | {key: trouble}).items() if each}

        self._known = changed(self._known)
        with suppress(LedgerError), self._document.editing() as content:
            content["troubles"] = changed(_recent(content))


def _recent(content: Content) -> dict[str, Trouble]:
    since = time.time() - _REMEMBERED_SECONDS
    return {key: each for key, each in content["troubles"].items() if each["time"] > since}


def _is_sound(content: Content) -> bool:
    troubles = content["troubles"]
    return isinstance(troubles, dict) and all(
        Trouble.__required_keys__ <= set(each) and each["time"] >= 0 for each in troubles.values()
    )
