"""Errors that the shell swallowed to keep the prompt alive, kept until they are acknowledged.

A line is `VERSION EPOCH-SECONDS MESSAGE`, so that the launcher and zsh can write one too.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sigil_sh.caller import Caller
from sigil_sh.config.settings import Env
from sigil_sh.setup.locations import error_log_path

VERSION = "1"
_LONGEST_MESSAGE = 500
_LARGEST_LOG_BYTES = 256 << 10
_LONGEST_CAUSE = 300


class LoggedError(NamedTuple):
    time: int
    message: str


def report_crash(caller: Caller, error: Exception) -> int:
    """For a process that outlives an error which nobody foresaw. Gives the exit status."""
    from sigil_sh.render.text import one_line

    cause = one_line(f"{type(error).__name__}: {error}", _LONGEST_CAUSE)
    log_error(caller.env, cause)
    caller.stderr.write(f"sigil: {cause}\n")
    return 1


def log_error(env: Env, message: str) -> None:
    """Never raises: this is where errors end, and the install itself may be what is broken."""
    with suppress(Exception):
        from sigil_ledger.files import open_private
        from sigil_sh.config.secrets import masker_for

        text = " ".join(masker_for(env, "").mask(message).split())[:_LONGEST_MESSAGE]
        path = error_log_path(env)
        with open(path, "ab", opener=open_private) as file:
            file.write(f"{VERSION} {int(time.time())} {text}\n".encode(errors="replace"))
        if os.path.getsize(path) > _LARGEST_LOG_BYTES:
            _drop_older_half(path)


def logged_errors(env: Env) -> list[LoggedError]:
    """Oldest first. A line in another format counts as an old error."""
    from sigil_sh.setup.files import read_if_present

    lines = (read_if_present(error_log_path(env)) or b"").splitlines()
    return [_parse(line.decode(errors="replace")) for line in lines if line.strip()]


def remove_errors(env: Env, is_unwanted: Callable[[str], bool]) -> None:
    from sigil_sh.setup.files import read_if_present, write_whole

    lines = (read_if_present(path := error_log_path(env)) or b"").splitlines(keepends=True)
    kept = [line for line in lines if not is_unwanted(line.decode(errors="replace"))]
    if kept != lines:
        write_whole(path, b"".join(kept))


def _parse(line: str) -> LoggedError:
    match line.split(" ", 2):
        case [version, seconds, message] if version == VERSION and seconds.isdecimal():
            return LoggedError(int(seconds), message)
    return LoggedError(0, line)


def _drop_older_half(path: str) -> None:
    from sigil_sh.setup.files import read_if_present, write_whole

    lines = (read_if_present(path) or b"").splitlines(keepends=True)
    write_whole(path, b"".join(lines[len(lines) // 2 :]))
