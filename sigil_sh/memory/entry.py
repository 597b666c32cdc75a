"""One memory, and what its text may be."""

import re
from typing import Literal, NamedTuple

from sigil_agent.context.excerpt import Mask
from sigil_ledger.errors import InputError
from sigil_ledger.masking import OPENING
from sigil_sh.render.text import safe

MAX_CHARS = 1000
COPIES_REMAIN = "copies in past prompts and command lines go with `sigil log forget --grep -`"
_STATEMENT = r"""(?x) (password|passphrase|secret|token|(?:api|access|secret)[ _]key)
    (?:[ ](?:for|of|to|on)(?:[ ]\S+){1,4}?)? [ ]is:?[ ]
    (?!base\d|sha-?\d) ["'`]? ([^\s"'`]*\d[^\s"'`]*)"""


class Memory(NamedTuple):
    id: int
    project: str | None
    """None for a preference."""
    text: str
    version: int
    time: float

    @property
    def scope(self) -> Literal["user", "project"]:
        return "project" if self.project else "user"

    @property
    def receipt(self) -> str:
        return f"scope {self.scope}, id {self.id}, version {self.version}"

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, "scope": self.scope, **self._asdict()}


def checked_text(given: str, mask: Mask) -> str:
    """On one line. Raises InputError."""
    text = " ".join(given.replace("\ufeff", "").split())
    if not any(map(str.isalnum, text)):
        raise InputError("there is nothing to remember; give a sentence")
    if len(text) > MAX_CHARS:
        raise InputError(
            f"that has {len(text):,} characters, and a memory takes {MAX_CHARS:,}; "
            "split it, or put it in AGENTS.md"
        )
    if safe(text) != text:
        raise InputError("that holds a control character or is not UTF-8; give plain text")
    if OPENING in text or any(mask(each) != each for each in (given, text, _as_settings(text))):
        raise InputError(
            "that holds a secret, so it was not remembered; name its file or variable instead"
        )
    return text


def _as_settings(sentence: str) -> str:
    """The masker knows `api_key="x1"`, but not "the API key for staging is x1"."""
    found = re.findall(_STATEMENT, sentence, re.IGNORECASE)
    return "\n".join(f'{name.replace(" ", "_")}="{value.rstrip(".,;")}"' for name, value in found)
