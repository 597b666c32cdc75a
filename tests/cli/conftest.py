import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import pytest

from sigil_ledger.ledger import Ledger
from sigil_sh.cli.main import run
from sigil_sh.workflows.commands import CommandRun, record_command
from support.model_server import ModelServer, calls


class Collected:
    def __init__(self):
        self.text = ""
        self.written = threading.Event()

    def write(self, text):
        self.text += text
        self.written.set()

    def isatty(self):
        return False


class ShellCaller:
    """Stands in for a glyph function in a live shell."""

    def __init__(self, user, stdin):
        self.cwd, self.env = str(user.cwd), dict(user.env)
        self.stdout, self.stderr = Collected(), Collected()
        self.staged = None
        self._user, self._stdin, self._cancels = user, stdin, []

    def terminal_size(self):
        return 200, 24

    def piped_input(self):
        yield from [self._stdin] if isinstance(self._stdin, bytes) else self._stdin

    def definitions(self):
        self._user.definitions_asked += 1
        return self._user.definitions

    def stage(self, line):
        self.staged = line
        return True

    def run_in_terminal(self, argv):
        return None

    def on_interrupt(self, cancel):
        self._cancels.append(cancel)

    def interrupt(self):
        for cancel in self._cancels:
            cancel()


class Ran(NamedTuple):
    status: int
    out: str
    err: str
    staged: str | None = None


class User:
    """Someone with a scratch home and a project folder, who calls sigil warm or cold."""

    def __init__(self, root, pool):
        self.home, self.cwd = root / "home", root / "project"
        self.home.mkdir()
        self.cwd.mkdir()
        self.state = self.home / ".sigil"
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "SIGIL_SESSION_ID": "one"}
        self.definitions, self.definitions_asked = "", 0
        self._pool = pool

    def __call__(self, *argv, stdin=b""):
        return self.begin(*argv, stdin=stdin)[1].result()

    def begin(self, *argv, stdin=b""):
        """The caller, and the future of its result."""
        return self.begin_work(partial(run, list(argv)), stdin)

    def begin_work(self, status_for, stdin=b""):
        caller = ShellCaller(self, stdin)

        def work():
            status = status_for(caller)
            return Ran(status, caller.stdout.text, caller.stderr.text, caller.staged)

        return caller, self._pool.submit(work)

    def ask(self, *words, stdin=b""):
        return self("ask", "--", *words, stdin=stdin)

    def propose(self, *words):
        return self("step", "--workflow", "propose", "--", *words)

    def do(self, *words):
        return self("step", "--workflow", "do", "--", *words)

    def ran(self, line, status=0, output=None, **flags):
        """Report a command as the shell does. True if a turn should resume."""
        command = CommandRun(line, status, str(self.cwd), time.time(), 1, output, **flags)
        return record_command(command, self.env)

    def spawn(self, *argv, python=(), **options):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        command = [sys.executable, *python, "-m", "sigil_sh", *argv]
        options = streams | options
        return subprocess.Popen(
            command, cwd=self.cwd, env=self.env, start_new_session=True, **options
        )

    def cold(self, *argv, stdin=b"", python=()):
        with self.spawn(*argv, python=python, stdin=subprocess.PIPE) as process:
            streams = process.communicate(stdin)
        return Ran(process.returncode, *(s.decode(errors="surrogateescape") for s in streams))

    def turns(self, *filters):
        return json.loads(self("log", "--json", *filters).out)["turns"]

    def effects(self, turn):
        return Ledger(str(self.state)).turn(turn["turn_id"])["effects"]

    def status(self):
        return json.loads(self("status", "--json").out)

    def stored_bytes(self):
        """All that is in the state folder, apart from the snapshots of files."""
        files = (p for p in self.state.rglob("*") if p.is_file() and "snapshots" not in p.parts)
        return b"".join(path.read_bytes() for path in files)

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.005)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server
    assert server.refusals == []


@pytest.fixture
def sigil(tmp_path, server):
    pool = ThreadPoolExecutor(8)
    user = User(tmp_path.resolve(), pool)
    server.write_profile(user.home)
    yield user
    pool.shutdown(wait=False)


@pytest.fixture
def tool(sigil, server):
    """Have the model make one call unattended, and give what it is told in return."""

    def call_tool(name, /, **arguments):
        server.script(calls(name, **arguments), "done")
        assert sigil.do("go").status == 0
        return server.requests[-1].last

    return call_tool


@pytest.fixture
def no_model(sigil, server):
    """No profile, no server where set-up looks, and an empty folder, which it gives, as PATH."""
    (sigil.home / ".zeta" / "models.toml").unlink()
    (programs := sigil.home / "bin").mkdir()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        sigil.env |= {
            "PATH": str(programs),
            "LLAMA_ARG_PORT": str(port),
            "OLLAMA_HOST": f":{port}",
            "LM_STUDIO_HOST": f":{port}",
            "HF_ENDPOINT": server.url.partition("/v1")[0],
        }
        yield programs
    sigil("model", "stop")
