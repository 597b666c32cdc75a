"""The `config.toml` files as they are written. Each use reads them, so no change needs a restart.

`schema` says what they may hold. It is slow to import, so this module does without it.
"""

import os
from typing import Any, NamedTuple

from sigil_sh.config.places import config_path, places
from sigil_sh.config.project import project_of
from sigil_sh.config.settings import ConfigError, Env

VERSION = 1
MAX_BYTES = 1_000_000
SANDBOX_MODES = ("off", "workspace")
NAMES = (
    *("sandbox", "tool_allow", "tool_deny"),
    *("memory", "mcp_servers", "web", "verification", "task"),
)

Table = dict[str, Any]


class ConfigFile(NamedTuple):
    path: str
    content: bytes

    def text(self) -> str:
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeError:
            raise ConfigError(f"{self.path}: it is not UTF-8; save it as that") from None

    def settings(self) -> Table:
        import tomli

        try:
            given = tomli.loads(self.text())
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{self.path}: it is not valid TOML: {error}; mend it") from None
        for name in [name for name in given if name.lower() == "version"]:
            self._require_readable(given.pop(name))
        return given

    def _require_readable(self, version: object) -> None:
        if type(version) is not int or version < 1:
            fault = f"version is {version!r}; set it to {VERSION}, or leave it out"
        elif version > VERSION:
            fault = f"version is {version}, and this Sigil reads {VERSION}; upgrade Sigil"
        else:
            return
        raise ConfigError(f"{self.path}: {fault}")


class ConfigFiles(NamedTuple):
    in_effect: list[ConfigFile]
    """The user's, then the project's."""
    warning: str = ""


def config_files(env: Env, cwd: str) -> ConfigFiles:
    state_dir = places(env, cwd).state_dir
    found = list(filter(None, [read_file(config_path(state_dir))]))
    if not (path := project_config_path(env, cwd)):
        return ConfigFiles(found)
    from sigil_sh.config.trust import trusted_file

    if trusted := trusted_file(state_dir, path):
        return ConfigFiles([*found, trusted])
    return ConfigFiles(found, f"{path} has no effect until you review it with `sigil trust`")


def project_config_place(env: Env, cwd: str) -> str:
    return os.path.join(project_of(cwd, env), ".sigil", "config.toml")


def project_config_path(env: Env, cwd: str) -> str | None:
    """None if there is no such file, or if it is the user's own."""
    path = project_config_place(env, cwd)
    if not os.path.lexists(path):
        return None
    own = (
        config_path(places(each, cwd).state_dir) for each in (env, {**env, "SIGIL_STATE_DIR": ""})
    )
    return None if os.path.realpath(path) in map(os.path.realpath, own) else path


def read_file(path: str) -> ConfigFile | None:
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        raise ConfigError(
            f"{path}: it must be a regular file of {MAX_BYTES:,} bytes at most; replace it"
        )
    try:
        with open(path, "rb") as file:
            return ConfigFile(path, file.read(MAX_BYTES))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}; make it readable") from None


def sandbox_setting(env: Env, cwd: str) -> str:
    """For `status`, which loads the schema only where there is doubt."""
    files, mode = config_files(env, cwd).in_effect, "off"
    for given in map(ConfigFile.settings, files):
        mode = given.get("sandbox", mode)
        if mode not in SANDBOX_MODES or given.keys() - NAMES or _has_stray_sandbox(given):
            from sigil_sh.config.loading import combined

            return combined(files).sandbox
    return mode


def _has_stray_sandbox(given: Table) -> bool:
    """A line that is added at the end of the file lands in its last table."""
    return "'sandbox':" in repr(list(given.values())).lower()
