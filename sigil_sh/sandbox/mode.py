"""Whether a terminal wants the sandbox."""

import os
from typing import NamedTuple

from sigil_ledger.files import remove_if_present, replacing, storage_errors
from sigil_ledger.session_folders import session_folder
from sigil_sh.config.config_file import SANDBOX_MODES, sandbox_setting
from sigil_sh.config.places import places, sandbox_choices_folder
from sigil_sh.config.settings import ConfigError, Env


class Mode(NamedTuple):
    name: str
    source: str

    @property
    def summary(self) -> str:
        return self.name if self.source == "default" else f"{self.name} (set by {self.source})"


def mode_of(env: Env, cwd: str) -> Mode:
    """Raises ConfigError rather than guess, since the guess could be "off"."""
    path = _choice_path(env, cwd)
    if os.path.lexists(path):
        with storage_errors(path), open(path, errors="replace") as file:
            name = file.read().strip()
        if name not in SANDBOX_MODES:
            raise ConfigError(f"{path} is damaged; choose again with `sigil sandbox on` or `off`")
        return Mode(name, "this terminal")
    name = sandbox_setting(env, cwd)
    return Mode(name, "default" if name == "off" else "config.toml")


def choose_mode(env: Env, cwd: str, name: str | None) -> None:
    """None goes back to config.toml."""
    path = _choice_path(env, cwd)
    with storage_errors(path):
        if name is None:
            remove_if_present(path)
            return
        with replacing(path, f"{path}.{os.getpid()}") as file:
            file.write(f"{name}\n".encode())


def _choice_path(env: Env, cwd: str) -> str:
    state_dir, session_id, _ = places(env, cwd)
    name = os.path.basename(session_folder(state_dir, session_id))
    return os.path.join(sandbox_choices_folder(state_dir), "v1", name)
