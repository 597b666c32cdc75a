"""What the model is asked when a request starts with /name. It is all text: nothing is run."""

import os
import re
from collections.abc import Callable
from difflib import get_close_matches

from sigil_agent.workspace import Workspace
from sigil_sh.skills.catalog import everything, for_user
from sigil_sh.skills.document import Fault
from sigil_sh.skills.entry import Entry, as_name
from sigil_sh.skills.loading import as_instructions
from sigil_sh.workflows.exits import CommandError

MAX_EXPANSION_CHARS = 200_000
_CALL = re.compile(r"/([^\s/]+)(?:\s+(.*))?", re.DOTALL)
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")
_BY_NAME = r"(?P<all>ARGUMENTS)(?:\[(?P<index>\d{1,3})\]|\b)"
_BY_NUMBER = r"(?P<number>[1-9])(?![.,]?\d)"
# In a skill, $1 is far more often part of a script than a placeholder.
_PLACEHOLDERS = {
    "command": re.compile(rf"\\?\$(?:{_BY_NAME}|{_BY_NUMBER})"),
    "skill": re.compile(rf"\\?\${_BY_NAME}"),
}


def expand(typed: str, workspace: Workspace, notice: Callable[[str], None]) -> str:
    """`typed` itself, unless its first word names a command or a skill."""
    if not (call := _CALL.fullmatch(typed)):
        return typed
    name, entries = as_name(call[1]), everything(workspace.env, workspace.cwd)
    known = for_user(entries)
    if entry := known.get(name):
        try:
            wording = _wording(entry, call[2] or "", workspace)
        except Fault as fault:
            raise CommandError(f"{entry.path}: {fault}") from None
        notice(f"/{name} is {entry.shelf.short(entry.path, workspace.env, workspace.cwd)}")
        return wording
    if not os.path.lexists(f"/{call[1]}"):
        if faulty := next((each for each in entries if each.name == name and each.fault), None):
            raise CommandError(f"{faulty.path}: {faulty.fault}")
        for near in get_close_matches(name[:100], known, n=1, cutoff=0.8):
            notice(f"/{name} is no command, so it is sent as typed; did you mean /{near}?")
    return typed


def _wording(entry: Entry, arguments: str, workspace: Workspace) -> str:
    document = entry.read()
    filling = _Filling(arguments)
    body = _PLACEHOLDERS[entry.shelf.kind].sub(filling.fill, document.body)
    if entry.shelf.kind == "command":
        return f"{body}\n\n{filling.unused()}".strip()
    instructions = as_instructions(entry, document._replace(body=body), workspace)
    request = f": {arguments}" if arguments else " now."
    return f"{instructions}\n\nFollow the {entry.name} skill{request}"


class _Filling:
    def __init__(self, arguments: str) -> None:
        self._arguments = arguments
        self._words = list(_WORD.finditer(arguments))
        self._used = 0
        self._added = 0

    def fill(self, placeholder: re.Match[str]) -> str:
        if placeholder[0].startswith("\\"):
            return placeholder[0][1:]
        if placeholder["all"] and not placeholder["index"]:
            self._used, text = len(self._words), self._arguments
        else:
            text = self._word(int(placeholder["index"] or int(placeholder["number"]) - 1))
        self._added += len(text)
        if self._added > MAX_EXPANSION_CHARS:
            raise Fault(
                f"these arguments add over {MAX_EXPANSION_CHARS:,} characters to it; "
                "pipe long text in instead"
            )
        return text

    def unused(self) -> str:
        """The arguments after the last one that the file names."""
        rest = self._words[self._used :]
        return self._arguments[rest[0].start() :] if rest else ""

    def _word(self, index: int) -> str:
        self._used = max(self._used, index + 1)
        return "".join(self._words[index].groups("")) if index < len(self._words) else ""
