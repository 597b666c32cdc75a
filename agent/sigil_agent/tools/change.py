"""The tools that change a file."""

import re

from pydantic import Field

from sigil_agent.actions import FileChange, current_content
from sigil_agent.context.excerpt import excerpt
from sigil_agent.tools.base import Tool
from sigil_agent.tools.nearest import nearest_lines
from sigil_agent.workspace import ToolError, Workspace

_LINE_END = re.compile(r"\r?\n")


class Edit(Tool):
    """Replace the one exact occurrence of old in a file with new."""

    name = "edit"
    has_effects = True
    file_text = ("old", "new")
    path: str
    old: str = Field(min_length=1)
    new: str

    @property
    def subject(self) -> str:
        return self.path

    def call(self, workspace: Workspace) -> FileChange:
        path = workspace.resolve_for_writing(self.path)
        before = current_content(path)
        if before is None:
            raise ToolError(f"{self.path} does not exist; create it with write.")
        text = _decode(before)
        old, new = (_with_secrets(part, text, workspace) for part in (self.old, self.new))
        start, end = self._only_match(old, text, workspace)
        after = text[:start] + _LINE_END.sub(_line_end_at(text, start), new) + text[end:]
        if after == text:
            raise ToolError("old and new are the same, so nothing would change.")
        return FileChange("file_edit", path, before, _encode(after))

    def _only_match(self, old: str, text: str, workspace: Workspace) -> tuple[int, int]:
        """Where `old` is in `text`, whichever line endings either has."""
        plain, old = text.replace("\r\n", "\n"), old.replace("\r\n", "\n")
        start = plain.find(old)
        if start < 0:
            raise ToolError(f"old was not found in {self.path}. {self._hint(text, workspace)}")
        if plain.find(old, start + 1) >= 0:
            times = max(plain.count(old), 2)
            raise ToolError(f"old occurs {times} times in {self.path}. Include more lines in it.")
        return _unnormalised(text, start), _unnormalised(text, start + len(old))

    def _hint(self, text: str, workspace: Workspace) -> str:
        if not (nearest := nearest_lines(self.old, workspace.mask(text))):
            return "Read the file and copy it exactly."
        lines = excerpt(nearest[1], workspace.budget.result_bytes, workspace.mask)
        return f"The nearest match is at line {nearest[0]}; copy from it exactly:\n{lines}"


class Write(Tool):
    """Create or overwrite a file."""

    name = "write"
    has_effects = True
    file_text = ("content",)
    path: str
    content: str

    @property
    def subject(self) -> str:
        return self.path

    def call(self, workspace: Workspace) -> FileChange:
        path = workspace.resolve_for_writing(self.path)
        before = current_content(path)
        content = _with_secrets(self.content, _decode(before or b""), workspace)
        return FileChange("file_write", path, before, _encode(content))


def _with_secrets(text: str, file_text: str, workspace: Workspace) -> str:
    restored = workspace.restore(text, file_text)
    if restored is None:
        raise ToolError(
            "Refused: the text holds a placeholder for a secret that is not in this file. "
            "Leave it out, and tell the user to fill in the value."
        )
    return restored


def _unnormalised(text: str, offset: int) -> int:
    """The place in `text` of what is at `offset` once its CRLFs are LFs."""
    crlf = text.find("\r\n")
    while 0 <= crlf < offset:
        offset += 1
        crlf = text.find("\r\n", crlf + 2)
    return offset


def _line_end_at(text: str, offset: int) -> str:
    found = _LINE_END.search(text, offset) or _LINE_END.search(text)
    return found[0] if found else "\n"


def _decode(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
