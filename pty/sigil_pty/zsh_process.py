"""One interactive zsh on a pseudo-terminal, and the private folder that its hooks talk through."""

import contextlib
import fcntl
import os
import select
import signal
import sys
import termios
from collections.abc import Sequence

from ptyprocess import PtyProcess

from sigil_pty.environment import original_environment, restore_signals
from sigil_pty.terminal import INPUT, Terminal, read_waiting

_SCRIPTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "zsh")
_LOCAL_FLAGS, _CHARACTERS = 3, 6
# A socket's path holds at most 104 bytes on macOS.
_LONGEST_RUNTIME_PARENT = 70


class ZshProcess:
    def __init__(self, zsh: str, arguments: Sequence[str], terminal: Terminal) -> None:
        """Call before any thread starts: this forks."""
        self.token = os.urandom(12).hex()
        self.runtime = _make_runtime_folder()
        self.messages = _open_fifo(os.path.join(self.runtime, "messages"))
        self.replies = _open_fifo(os.path.join(self.runtime, "replies"))
        self._slave: int | None = None
        window = terminal.window()

        def prepare_child() -> None:
            termios.tcsetattr(INPUT, termios.TCSANOW, terminal.modes)
            fcntl.ioctl(INPUT, termios.TIOCSWINSZ, window)
            restore_signals()

        self._process = PtyProcess.spawn(
            [zsh, *arguments],
            env=self._environment(),
            preexec_fn=prepare_child,
            dimensions=terminal.size()[::-1],
        )
        self.pid: int = self._process.pid
        self.master: int = self._process.fd
        os.set_inheritable(self.master, False)
        os.set_blocking(self.master, False)
        self.resize(window)

    def _environment(self) -> dict[bytes, bytes]:
        environment = original_environment()
        if b"ZDOTDIR" in environment:
            environment[b"_SIGIL_ZDOTDIR"] = environment[b"ZDOTDIR"]
        ours = {
            "ZDOTDIR": _SCRIPTS,
            "_SIGIL_RUNTIME": self.runtime,
            "_SIGIL_TOKEN": self.token,
            "_SIGIL_PYTHON": sys.executable,
            "_SIGIL_PID": str(os.getpid()),
        }
        return environment | {os.fsencode(k): os.fsencode(v) for k, v in ours.items()}

    def resize(self, window: bytes) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, window)

    def watch_input(self, tty: str) -> None:
        if self._slave is None:
            self._slave = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)

    def has_unread_keys(self) -> bool:
        return self._slave is None or bool(select.select([self._slave], [], [], 0)[0])

    def deliver_keys(self) -> None:
        """Linux acts on keys a moment after they are written, or when the other end is polled."""
        self.has_unread_keys()

    def take_unread_keys(self) -> bytes:
        """Only while zsh waits in a ZLE hook. Undoes the swap of CR and NL, as ZLE does."""
        keys = b""
        while self._slave is not None and (more := read_waiting(self._slave)):
            keys += more
        return keys.translate(bytes.maketrans(b"\r\n", b"\n\r"))

    def signal_key(self, which: int) -> bytes | None:
        """The key that is now termios.VINTR, VSUSP or VQUIT, if the terminal acts on it."""
        modes = termios.tcgetattr(self.master)
        key: bytes = modes[_CHARACTERS][which]
        return key if modes[_LOCAL_FLAGS] & termios.ISIG and key not in b"\0\xff" else None

    def hides_keys(self) -> bool:
        """Or hands them on one by one, as when something asks for a password or a single key."""
        usual = termios.ECHO | termios.ICANON
        return bool(~termios.tcgetattr(self.master)[_LOCAL_FLAGS] & usual)

    def would_signal(self, keys: bytes, which: int = termios.VINTR) -> bool:
        key = self.signal_key(which)
        return key is not None and key in keys

    def foreground_program(self) -> str:
        """Its name, or nothing if that cannot be told."""
        import subprocess

        try:
            leader = os.tcgetpgrp(self.master)
            if sys.platform == "linux":
                with open(f"/proc/{leader}/comm", "rb") as file:
                    name = file.read()
            else:
                name = subprocess.check_output(["ps", "-o", "comm=", "-p", str(leader)])
        except (OSError, subprocess.SubprocessError):
            return ""
        return os.path.basename(os.fsdecode(name).strip())

    def nudge(self) -> None:
        """ZLE misses a signal that comes just before it blocks on a key, until the next one does.

        A spurious SIGCHLD is one that zsh expects at any time.
        """
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGCHLD)

    def exit_status(self) -> int | None:
        if self._process.isalive():
            return None
        signal_number = self._process.signalstatus
        return int(128 + signal_number if signal_number else self._process.exitstatus)

    def close(self) -> None:
        """Hang up, and leave zsh to end its jobs and save its history as it sees fit."""
        self._process.fileobj.close()
        # Otherwise ptyprocess would go on to SIGKILL a shell that is still writing its history.
        self._process.closed = True
        with contextlib.suppress(OSError):
            for name in os.listdir(self.runtime):
                os.unlink(os.path.join(self.runtime, name))
            os.rmdir(self.runtime)


def _make_runtime_folder() -> str:
    parents = (os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("TMPDIR", ""))
    usable = (
        parent
        for parent in parents
        if os.path.isabs(parent)
        and len(os.fsencode(parent)) <= _LONGEST_RUNTIME_PARENT
        and os.access(parent, os.W_OK | os.X_OK)
    )
    folder = os.path.join(next(usable, "/tmp"), f"sigil-{os.urandom(4).hex()}")
    os.mkdir(folder, 0o700)
    return folder


def _open_fifo(path: str) -> int:
    """Both ends, so that neither side blocks on opening and `exec zsh` is no end of file."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)
