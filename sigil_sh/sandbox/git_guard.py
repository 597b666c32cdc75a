"""Keeps the agent from leaving anything that git would run, or that a later turn would obey.

What exists can be made read-only. What does not exist yet cannot, so it is set aside afterwards.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from sigil_agent.workspace import ToolError
from sigil_ledger.files import names_in
from sigil_sh.config.settings import Env, path_from
from sigil_sh.skills.shelves import AGENT_FOLDERS
from sigil_sh.undo.git import Git, GitError, xdg_config_folder

MAX_FOLDERS = 200_000


def marks_in(folders: list[str], limit: float = MAX_FOLDERS) -> Iterator[str]:
    """Each `.git`, the HEAD of what git would take for a bare repository, and agents' folders."""
    waiting = list(folders)
    while waiting:
        if (limit := limit - 1) < 0:
            raise ToolError(
                f"Refused: the project has over {MAX_FOLDERS:,} folders, too many for the "
                "sandbox to guard. Tell the user to work in a smaller one."
            )
        with suppress(OSError), os.scandir(waiting.pop()) as listing:
            entries = {entry.name: entry for entry in listing}
            if ".git" in entries:
                yield entries.pop(".git").path
            if "HEAD" in entries and ("commondir" in entries or {"objects", "refs"} <= {*entries}):
                yield entries["HEAD"].path
            yield from (each.path for name, each in entries.items() if is_for_agents(name))
            waiting += [
                each.path for each in entries.values() if each.is_dir(follow_symlinks=False)
            ]


def is_for_agents(name: str) -> bool:
    return name.lower() in AGENT_FOLDERS


def trusted_by_git(project: str, marks: list[str], env: Env) -> Iterator[str]:
    """The git folders, and whatever their configuration includes or names as a hook."""
    yield os.path.join(xdg_config_folder(env), "git", "config")
    for mark in marks:
        git_folder = mark if mark.endswith(".git") else os.path.dirname(mark)
        yield git_folder
        yield from _hooks_in(os.path.join(git_folder, "hooks"))
    for root in {project, *(os.path.dirname(mark) for mark in marks if mark.endswith(".git"))}:
        with suppress(GitError):  # Git is missing, or will not use this repository either.
            yield from _named_in_configuration(root, env, project)


def set_aside(path: str) -> str:
    """Gives the name that git ignores. A `.git` folder stops being one without its HEAD."""
    if os.path.basename(path) == ".git" and os.path.isdir(path) and not os.path.islink(path):
        for name in ("commondir", "HEAD"):
            with suppress(OSError):
                set_aside(os.path.join(path, name))
    names = (f"{path}.sandboxed{number or ''}" for number in count())
    harmless = next(name for name in names if not os.path.lexists(name))
    folder = os.path.dirname(path)
    if not os.access(folder, os.W_OK):
        os.chmod(folder, 0o700)
    os.rename(path, harmless)
    return harmless


def _named_in_configuration(root: str, env: Env, project: str) -> Iterator[str]:
    listing = Git(root, env, project).output("config", "-z", "--show-origin", "--list")
    fields = os.fsdecode(listing).split("\0")
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        name, _, value = setting.partition("\n")
        file = os.path.join(root, origin.removeprefix("file:"))
        yield file
        if name.startswith("include") and name.endswith(".path"):
            yield path_from(value, env, os.path.dirname(file))
        elif name == "core.hookspath":
            yield from _hooks_in(path_from(value, env, root))
        elif name == "core.fsmonitor" and os.sep in value:
            yield path_from(value, env, root)


def _hooks_in(folder: str) -> Iterator[str]:
    """With each hook, since one may be a symlink to a file of the project."""
    yield folder
    with suppress(OSError):
        yield from (os.path.join(folder, name) for name in names_in(folder))
