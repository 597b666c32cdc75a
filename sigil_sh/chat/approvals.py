"""Standing approvals. One covers its command character for character, and so nothing chained on."""

import os
import time
from typing import NamedTuple, TypedDict

from sigil_ledger.records import new_id
from sigil_sh.workflows.documents import Content, Document
from sigil_sh.workflows.session import Session

_ID_LENGTH = 8
_LATEST_TIME = 1e11


class Scope(NamedTuple):
    kind: str
    """One of command, file and tool."""
    subject: str
    cwd: str
    """The directory of a command, or the project of a tool."""


class Approval(TypedDict):
    id: str
    time: float
    kind: str
    subject: str
    cwd: str


class Approvals:
    """Every method may raise a LedgerError."""

    def __init__(self, session: Session) -> None:
        path = os.path.join(session.state_dir, "approvals.json")
        self._document = Document(path, lambda: {"approvals": []}, _is_sound, session.masker)
        self._masker = session.masker

    def all(self) -> list[Approval]:
        standing: list[Approval] = self._document.read()["approvals"]
        return standing

    def cover(self, scope: Scope) -> bool:
        return self._is_among(scope, self.all())

    def grant(self, scope: Scope) -> None:
        with self._document.editing() as content:
            if not self._is_among(scope, content["approvals"]):  # Another chat may have asked too.
                approval = {"id": new_id()[:_ID_LENGTH], "time": time.time(), **scope._asdict()}
                content["approvals"].append(approval)

    def remove(self, ids: set[str]) -> None:
        with self._document.editing() as content:
            content["approvals"] = [each for each in content["approvals"] if each["id"] not in ids]

    def _is_among(self, scope: Scope, approvals: list[Approval]) -> bool:
        # A placeholder's digest tells one secret from another.
        stored = self._masker.mask_value(scope._asdict())
        return any(stored.items() <= approval.items() for approval in approvals)


def _is_sound(content: Content) -> bool:
    approvals = content["approvals"]
    return isinstance(approvals, list) and all(
        0 <= each["time"] <= _LATEST_TIME
        and all(isinstance(each[name], str) for name in ("id", *Scope._fields))
        for each in approvals
    )
