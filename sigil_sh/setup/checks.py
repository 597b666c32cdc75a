"""What `sigil doctor` finds out about the shell, the install and the state folder."""

import os
import re
import shlex
import tempfile
import time
from collections.abc import Iterator

from sigil_ledger.ledger import Ledger
from sigil_ledger.queries import verify
from sigil_pty.environment import find_zsh
from sigil_sh.config.config_file import config_files
from sigil_sh.config.places import places
from sigil_sh.config.settings import Env
from sigil_sh.setup import binding, launcher, locations
from sigil_sh.setup.error_log import logged_errors
from sigil_sh.setup.files import missing_folders, read_if_present
from sigil_sh.setup.probes import default_rc, last_complaint, probe, syntax_error, zsh_version
from sigil_sh.workflows.model_checks import Check

OLDEST_ZSH = (5, 8)
ERRORS_THAT_FAIL = 5
_DAY_SECONDS = 86400
_ACKNOWLEDGE = "sigil doctor --ack"
_INSTALL_LOGIN = "sigil install --login"
_PARTS_OF_THE_SHELL = "sigil_pty.zsh_process, sigil_sh.shell.session, sigil_sh.editor.line_editor"


def check_zsh(env: Env, cwd: str) -> Iterator[Check]:
    zsh = find_zsh()
    install = "brew install zsh" if os.uname().sysname == "Darwin" else "sudo apt-get install zsh"
    if zsh is None:
        yield Check("zsh", "fail", "zsh is not on PATH", install)
    elif not (version := zsh_version(zsh, env)):
        yield Check("zsh", "fail", f"{zsh} does not run", install)
    elif tuple(map(int, re.findall(r"\d+", version))) < OLDEST_ZSH:
        oldest = ".".join(map(str, OLDEST_ZSH))
        yield Check("zsh", "fail", f"{zsh} is {version}, and Sigil needs {oldest}", install)
    else:
        yield Check("zsh", "ok", f"{version} at {zsh}")


def check_launcher(env: Env, cwd: str) -> Iterator[Check]:
    name, path = "launcher", locations.launcher_path(env)
    script, is_in_use = read_if_present(path), launcher.is_login_shell(env)
    if script is None and not is_in_use:
        yield Check(name, "ok", f"not installed; `{_INSTALL_LOGIN}` adds it")
    elif script is None or not os.access(path, os.X_OK):
        yield Check(name, "fail", f"{path} is missing or cannot be run", _INSTALL_LOGIN)
    elif fault := _python_fault(launcher.pinned(script, "python"), env):
        yield Check(name, "fail", fault, _INSTALL_LOGIN)
    elif not _is_current(script, env):
        yield Check(name, "warn", f"{path} is out of date", _INSTALL_LOGIN)
    elif is_in_use and not launcher.is_listed(path):
        detail = f"your login shell is not in {launcher.SHELLS_FILE}"
        yield Check(name, "warn", detail, launcher.listing_command(path))
    else:
        yield Check(name, "ok", f"{path} is {'' if is_in_use else 'not '}your login shell")
    if (count := launcher.crash_count(env)) >= launcher.MOST_CRASHES:
        detail = f"it starts plain zsh, after {count} crashes in a row"
        yield Check(name, "fail", detail, _ACKNOWLEDGE)


def _is_current(script: bytes, env: Env) -> bool:
    zsh, python = (launcher.pinned(script, name) for name in ("zsh", "python"))
    return os.access(zsh, os.X_OK) and script == launcher.launcher_text(env, zsh, python)


def _python_fault(python: str, env: Env) -> str:
    done = probe([python, "-P", "-c", f"import {_PARTS_OF_THE_SHELL}"], env)
    if done is None:
        return f"its Python, {python or 'which it does not name'}, does not run"
    return f"{python} cannot load Sigil: {last_complaint(done)}" if done.returncode else ""


def check_binding(env: Env, cwd: str) -> Iterator[Check]:
    installed = binding.installed_bindings(env, default_rc(env))
    if not installed:
        yield Check("binding", "ok", "not installed; `sigil install` adds it to plain zsh")
    for each in installed:
        yield _binding_check(env, each)


def _binding_check(env: Env, installed: binding.Binding) -> Check:
    rc, folder, glyphs, _ = installed
    entry = installed.entry
    script = read_if_present(entry) or b""
    python = launcher.pinned(script, "python")
    options = ["--rc", rc, "--install-dir", folder, *([] if glyphs else ["--no-glyphs"])]
    install = shlex.join(["sigil", "install", *options])
    if binding.entry_in(rc) != entry:
        return Check("binding", "warn", f"{rc} no longer loads it", install)
    files = binding.binding_files(env, folder, glyphs=glyphs, python=python)
    if not script:
        return Check("binding", "fail", f"{rc} loads {entry}, which is missing", install)
    if fault := _python_fault(python, env):
        return Check("binding", "fail", fault, install)
    if any(read_if_present(path) != content for path, content in files.items()):
        return Check("binding", "warn", f"the copy in {folder} is out of date", install)
    if fault := syntax_error(rc, env):
        detail = f"zsh may stop before it reaches Sigil's block: {fault}"
        return Check("binding", "warn", detail, f"$EDITOR {shlex.quote(rc)}")
    return Check("binding", "ok", f"{rc} loads it{'' if glyphs else ', without glyphs'}")


def check_session(env: Env, cwd: str) -> Iterator[Check]:
    session_id = places(env, cwd).session_id
    owner, _, made_on = env.get("SIGIL_SESSION_OWNER", "").partition("@")
    terminal = next((os.ttyname(number) for number in range(3) if os.isatty(number)), None)
    if owner != session_id or terminal is None:
        yield Check("session", "ok", session_id)
    elif made_on == terminal:
        yield Check("session", "ok", f"{session_id}, made on this terminal")
    else:
        detail = f"{session_id} was made on {made_on}, and this is {terminal}: they share it"
        yield Check("session", "warn", detail, "unset SIGIL_SESSION_ID; exec zsh")


def check_state(env: Env, cwd: str) -> Iterator[Check]:
    name, folder = "state folder", places(env, cwd).state_dir
    missing = missing_folders(folder)
    present = os.path.dirname(missing[-1]) if missing else folder
    try:
        with tempfile.TemporaryFile(dir=present, buffering=0) as probe:
            probe.write(b".")
    except OSError as error:
        is_denied = isinstance(error, PermissionError) and not missing
        hint = (
            f"chmod u+rwx {shlex.quote(folder)}" if is_denied else "export SIGIL_STATE_DIR=FOLDER"
        )
        yield Check(name, "fail", f"cannot write to {present}: {error.strerror}", hint)
        return
    if missing:
        yield Check(name, "ok", f"{folder} will be made at first use")
    elif os.stat(folder).st_mode & 0o077:
        yield Check(name, "warn", f"others can open {folder}", f"chmod 700 {shlex.quote(folder)}")
    else:
        yield Check(name, "ok", folder)


def check_index(env: Env, cwd: str) -> Iterator[Check]:
    folder = places(env, cwd).state_dir
    if not os.path.isdir(folder):
        yield Check("index", "ok", "nothing is recorded yet")
        return
    ledger = Ledger(folder)
    ledger.ask(verify)
    if not ledger.ask(lambda db: db.execute("PRAGMA database_list").fetchone()[2]):
        detail = "it is locked or cannot be written, so each query reads the whole journal"
        yield Check("index", "warn", detail, "sigil log reindex")
    else:
        yield Check("index", "ok", "sound and up to date")


def check_config(env: Env, cwd: str) -> Iterator[Check]:
    files = config_files(env, cwd)
    if files.in_effect:
        from sigil_sh.config.loading import combined

        combined(files.in_effect)
    if files.warning:
        yield Check("config", "warn", files.warning, "sigil trust")
    else:
        yield Check("config", "ok", ", ".join(each.path for each in files.in_effect) or "defaults")


def check_errors(env: Env, cwd: str) -> Iterator[Check]:
    errors = logged_errors(env)
    if not errors:
        yield Check("errors", "ok", "none")
        return
    recent = sum(time.time() - error.time < _DAY_SECONDS for error in errors)
    detail = (
        f"{len(errors)} in {locations.error_log_path(env)}, {recent} of them in the last 24 hours; "
        f"the last: {errors[-1].message}"
    )
    yield Check("errors", "fail" if recent >= ERRORS_THAT_FAIL else "warn", detail, _ACKNOWLEDGE)
