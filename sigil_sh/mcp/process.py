"""A server's process. The SDK's own launcher adds variables, and gives no group to tether."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait

from sigil_agent.jobs import shell_status, signal_group
from sigil_agent.tether import Tether
from sigil_sh.mcp.launch import Launch

GRACE_SECONDS = 0.25
_KEPT_STDERR_BYTES = 16_000


class ServerProcess:
    def __init__(self, launch: Launch) -> None:
        """Raises OSError."""
        words = [launch.server.command or "", *launch.server.args]
        self._process = subprocess.Popen(
            [_with_home(word, launch) for word in words],
            bufsize=0,
            cwd=launch.folder,
            env=launch.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.stdin, self.stdout = self._process.stdin, self._process.stdout
        self.ended: Future[int] = Future()
        """Its status, once nothing of its process group is left."""
        self._tether = Tether(self._process.pid)
        self._stderr = b""
        self._listener = threading.Thread(target=self._listen, name="mcp-stderr", daemon=True)
        self._listener.start()
        threading.Thread(target=self._follow, name="mcp-process", daemon=True).start()

    @property
    def stderr(self) -> str:
        """The end of it, as it came: neither masked nor safe for a terminal."""
        text = self._stderr.decode(errors="replace")
        is_cut = len(self._stderr) == _KEPT_STDERR_BYTES
        return text.partition("\n")[2] if is_cut else text  # Half a secret would pass the mask.

    def signal(self, number: int) -> bool:
        return not self.ended.done() and signal_group(self._process, number)

    def _listen(self) -> None:
        assert self._process.stderr
        with self._process.stderr as pipe:
            while chunk := pipe.read(65536):
                self._stderr = (self._stderr + chunk)[-_KEPT_STDERR_BYTES:]

    def _follow(self) -> None:
        status = self._process.wait()
        if self.signal(signal.SIGTERM):
            time.sleep(GRACE_SECONDS)
            self.signal(signal.SIGKILL)
        self._tether.release()
        self._listener.join(GRACE_SECONDS)
        self.ended.set_result(shell_status(status))


def end(processes: Sequence[ServerProcess]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        wait([each.ended for each in processes if each.signal(number)], GRACE_SECONDS)


def _with_home(word: str, launch: Launch) -> str:
    if word == "~" or word.startswith("~/"):
        return launch.env.get("HOME", os.path.expanduser("~")) + word[1:]
    return word
