"""The folders that hold skills or commands. Finding that there are none takes only stats."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sigil_sh.config.places import places
from sigil_sh.config.project import is_within, project_of
from sigil_sh.config.settings import Env, home

Kind = Literal["command", "skill"]
SKILL_FILE = "SKILL.md"
AGENT_FOLDERS = (".sigil", ".agents", ".claude")


class Shelf(NamedTuple):
    path: str
    kind: Kind
    project: str | None
    """None at home, where every link is the user's own."""

    def short(self, path: str, env: Env, cwd: str) -> str:
        """As the user would type it."""
        if self.project:
            return os.path.relpath(path, os.path.realpath(cwd))
        own = os.path.join(home(env), "")
        return "~/" + path.removeprefix(own) if path.startswith(own) else path

    def reaches(self, real: str) -> bool:
        """Whether a path, with its links resolved, is a place for what this shelf holds."""
        return is_within(real, self.project or os.sep) or f"{self.kind}s" in real.split(os.sep)

    def may_read(self, file: str) -> bool:
        """A repository's link could otherwise have any of the user's files sent to the model."""
        if self.project is None:
            return True
        real = os.path.realpath(file)
        if self.kind == "skill" and is_skill_file(os.path.basename(real)):
            return True
        return is_markdown(real) and self.reaches(real)


def is_skill_file(name: str) -> bool:
    return name.lower() == SKILL_FILE.lower()


def is_markdown(name: str) -> bool:
    return name.lower().endswith(".md")


def shelves(env: Env, cwd: str, *kinds: Kind) -> list[Shelf]:
    """Those that exist. An earlier one wins a name."""
    return [
        Shelf(path, kind, project)
        for folder, project in _folders(env, cwd)
        for kind in kinds
        if os.path.isdir(path := os.path.join(folder, f"{kind}s"))
    ]


def _folders(env: Env, cwd: str) -> Iterator[tuple[str, str | None]]:
    project, own = project_of(cwd, env), os.path.realpath(home(env))
    folder = os.path.realpath(cwd)
    while folder != own:
        yield from ((os.path.join(folder, name), project) for name in AGENT_FOLDERS)
        if folder == project:
            break
        folder = os.path.dirname(folder)
    at_home = (os.path.join(home(env), name) for name in AGENT_FOLDERS)
    yield from ((each, None) for each in dict.fromkeys([places(env, cwd).state_dir, *at_home]))
