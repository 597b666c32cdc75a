"""A shell on a pseudo-terminal, timed by the bytes that it sends."""

import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ptyprocess import PtyProcess

from support.model_server import ModelServer

SIGIL = str(Path(sys.executable).with_name("sigil"))
ZSH = shutil.which("zsh") or "zsh"
PROMPT = b"READY> "
PATIENCE_SECONDS = 60

EMPTY_RC = "PROMPT='READY> '; bindkey -e; HISTFILE=~/.history; HISTSIZE=200000; SAVEHIST=0\n"
_PLUGINS = [
    plugin
    for name in ("zsh-autosuggestions", "zsh-syntax-highlighting")
    for share in ("/usr/share", "/opt/homebrew/share", "/usr/local/share")
    if os.path.exists(plugin := f"{share}/{name}/{name}.zsh")
]
USUAL_RC = EMPTY_RC + "autoload -Uz compinit; compinit -u\n"
USUAL_RC += "".join(f"source {plugin}\n" for plugin in _PLUGINS)
USUAL = "zsh, plugins" if len(_PLUGINS) == 2 else "zsh, plugins MISSING"


def environment(home: Path) -> dict[str, str]:
    language = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    path = f"{os.path.dirname(ZSH)}:/usr/local/bin:/usr/bin:/bin"
    return {"HOME": str(home), "PATH": path, "TERM": "xterm-256color", "LANG": language}


@contextmanager
def home_with(rc: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, ".zshrc").write_text(rc)
        yield Path(folder).resolve()


def time_process(
    home: Path, *command: str, server: ModelServer | None = None, **variables: str
) -> float:
    """Seconds from its start to its end, or to the request that it sends to `server`."""
    env = environment(home) | variables
    began = time.perf_counter()
    subprocess.run(
        command, cwd=home, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    return (server.requests[-1].arrived if server else time.perf_counter()) - began


def time_start(
    command: list[str], home: Path, until: bytes = PROMPT, keys: bytes = b"", rest: float = 0
) -> float:
    """Seconds from its start on a terminal, with `keys` typed ahead, until `until` has come."""
    with closing(Shell(command, home)) as shell:
        shell.time(keys, until)
        seconds = time.perf_counter() - shell.started
        shell.rest(rest)
    return seconds


class Shell:
    def __init__(self, command: list[str], home: Path) -> None:
        self._process = PtyProcess.spawn(
            command, cwd=home, env=environment(home), dimensions=(40, 120)
        )
        self.started = time.perf_counter()
        self.pid: int = self._process.pid
        self._descriptor: int = self._process.fd
        os.set_blocking(self._descriptor, False)

    def time(self, keys: bytes, *until: bytes) -> float:
        """Seconds from typing `keys` until each of `until` has come, in that order."""
        began, wanted, seen = time.perf_counter(), list(until), b""
        while keys or wanted:
            writers = [self._descriptor] if keys else []
            readable, writable, _ = select.select([self._descriptor], writers, [], PATIENCE_SECONDS)
            if not (readable or writable):
                raise TimeoutError(f"waited for {wanted}, after {seen[-200:]!r}")
            if writable:
                keys = keys[os.write(self._descriptor, keys[:4096]) :]
            if readable:
                seen = seen[-100:] + os.read(self._descriptor, 1 << 16)
            while wanted and wanted[0] in seen:
                seen = seen.partition(wanted.pop(0))[2]
        return time.perf_counter() - began

    def rest(self, seconds: float = 0.06) -> None:
        """Until nothing has come for that long, as between a person's keys."""
        while select.select([self._descriptor], [], [], seconds)[0]:
            os.read(self._descriptor, 1 << 16)

    def type(self, keys: bytes) -> None:
        self.time(keys)
        self.rest()

    def enter(self, line: bytes, *until: bytes) -> float:
        """Seconds from Enter, on a line that has been typed already, to the next prompt."""
        self.type(line)
        seconds = self.time(b"\r", b"\n", *until, PROMPT)
        self.rest()
        return seconds

    def enter_to_request(
        self, server: ModelServer, line: bytes = b', "hello"', prompt: bytes = PROMPT
    ) -> float:
        """Seconds from Enter to the request, which `server` is to answer with `Hello.`"""
        self.type(line)
        began = time.perf_counter()
        self.time(b"\r", b"Hello.", prompt)
        self.rest()
        return server.requests[-1].arrived - began

    def wake_ups(self, seconds: float) -> int:
        """While it is idle, in all its threads. Linux only."""

        def switches() -> int:
            statuses = Path(f"/proc/{self.pid}/task").glob("*/status")
            lines = (line for status in statuses for line in status.read_text().splitlines())
            return sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)

        self.rest(1)
        before = switches()
        self.rest(seconds)
        return switches() - before

    def close(self) -> None:
        self._process.fileobj.close()
        self._process.closed = True
        self._process.wait()


@contextmanager
def both_shells(home: Path) -> Iterator[tuple[Shell, Shell]]:
    """`sigil sh` and plain zsh, each fully loaded and idle."""
    with closing(Shell([ZSH], home)) as zsh:
        zsh.time(b"", PROMPT)
        with closing(Shell([SIGIL, "sh"], home)) as sigil:
            sigil.time(b"", PROMPT)
            sigil.rest(1.5)
            for shell in (sigil, zsh):
                shell.enter(b"true")
            yield sigil, zsh
