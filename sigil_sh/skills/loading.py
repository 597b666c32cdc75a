"""A skill as the model gets it: its instructions, its folder, and the names of its files."""

import os
from collections.abc import Iterator
from itertools import islice

from sigil_agent.context.excerpt import excerpt
from sigil_agent.workspace import Workspace
from sigil_sh.skills.catalog import MAX_DEPTH, visible_items
from sigil_sh.skills.document import Document
from sigil_sh.skills.entry import Entry
from sigil_sh.skills.shelves import is_skill_file

_MOST_FILES = 20


def as_instructions(skill: Entry, document: Document, workspace: Workspace) -> str:
    """In the tags that the system prompt says to follow."""
    folder, room = os.path.dirname(skill.path), workspace.budget.result_bytes
    about = excerpt(_about(folder), room // 4, workspace.mask)
    body = workspace.mask(document.body.replace("${CLAUDE_SKILL_DIR}", folder))
    shown = _start_of(body, room - len(about.encode()))
    if shown != body:
        line = document.body_line + shown.count("\n")
        shown += f"\n[It goes on: read {skill.path} from offset {line}, and follow that too.]"
    text = f"{shown}\n\n{about}".replace("</instructions", "<\\/instructions")
    return f'<instructions skill="{skill.name}">\n{text}\n</instructions>'


def _about(folder: str) -> str:
    files = [path.removeprefix(folder + os.sep) for path in islice(_files(folder), _MOST_FILES + 1)]
    if len(files) > _MOST_FILES:
        files[-1] = "…"
    text = f"This skill's own files are in {folder}; give tools their full paths."
    return f"{text} They are: {', '.join(files)}" if files else text


def _files(folder: str, depth: int = 1) -> Iterator[str]:
    for item in visible_items(folder):
        if not item.is_dir(follow_symlinks=False):
            yield from [] if is_skill_file(item.name) else [item.path]
        elif depth < MAX_DEPTH:
            yield from _files(item.path, depth + 1)


def _start_of(text: str, limit: int) -> str:
    if len(data := text.encode(errors="replace")) <= limit:
        return text
    start = data[: max(limit, 0)].decode(errors="ignore")
    return start[: start.rfind("\n") + 1] or start
