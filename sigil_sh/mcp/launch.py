"""What a server is started with: its settings, a folder, and the few variables that it may see."""

import hashlib
import os
from dataclasses import dataclass, field

from sigil_agent.models.route import Route
from sigil_sh.config.config_file import config_files, project_config_path
from sigil_sh.config.loading import combined
from sigil_sh.config.project import project_of
from sigil_sh.config.sections.mcp import McpServer
from sigil_sh.config.settings import Env, home

_ALWAYS_INHERITED = ("HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "USER")


@dataclass(frozen=True)
class Launch:
    server: McpServer
    folder: str
    cwd: str
    """Where the user is, which serves only to explain a failure."""
    env: dict[str, str] = field(repr=False)
    api_key: str = field(repr=False)
    route: Route | None = field(repr=False)
    identity: str
    """A server is started afresh when this changes. A new PATH alone does not change it."""

    @property
    def name(self) -> str:
        return self.server.name

    def misplaced_path(self) -> str:
        """A relative path that was meant from somewhere other than the folder it starts in."""
        for word in filter(None, (self.server.command, *self.server.args)):
            path = word.rpartition("=")[2]
            is_a_path = path.startswith(("./", "../")) or os.path.exists(
                os.path.join(self.cwd, path)
            )
            if is_a_path and not os.path.exists(os.path.join(self.folder, path)):
                return path
        return ""

    def hiding_key(self, text: str) -> str:
        """Whatever its variable is called, and whatever its shape."""
        return text.replace(self.api_key, "[masked:variable]") if self.api_key else text


def launches_of(servers: list[McpServer], env: Env, cwd: str) -> list[Launch]:
    """The user's own start at home: in a repository, `npx` or `python -m` would run its code."""
    of_project = _names_in_project(env, cwd) if servers else set()
    return [
        _launch(server, project_of(cwd, env) if server.name in of_project else home(env), env, cwd)
        for server in servers
    ]


def _names_in_project(env: Env, cwd: str) -> set[str]:
    if not (path := project_config_path(env, cwd)):
        return set()
    files = [file for file in config_files(env, cwd).in_effect if file.path == path]
    return {server.name for server in combined(files).mcp_servers}


def _launch(server: McpServer, folder: str, env: Env, cwd: str) -> Launch:
    def present(names: tuple[str, ...] | list[str]) -> dict[str, str]:
        return {name: env[name] for name in names if name in env}

    granted = present(server.inherit_env)
    api_key = env.get(server.api_key_env or "", "").strip()
    route = Route.to(server.url, env) if server.url else None
    # Short, because it is stored, and must say next to nothing of a secret.
    identity = hashlib.sha256(ascii((server, folder, granted, api_key, route)).encode()).hexdigest()
    inherited = {"PATH": os.defpath} | present(_ALWAYS_INHERITED) | granted
    return Launch(server, folder, cwd, inherited, api_key, route, identity[:8])
