"""Each command as a process of its own, on a state folder that has been used."""

import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.terminal import SIGIL, home_with, time_process
from benchmarks.timing import compare
from support.model_server import ModelServer, calls, says

BARE_PYTHON = (sys.executable, "-c", "pass")
QUICK = ("--help", "status", "log")
OTHERS = (
    *("--version", "sh -c true", "run -- true", "ask hello", "step --workflow propose hello"),
    *("blame notes", "diff", "events", "log export", "session show"),
    *("trace log", "model list", "sandbox", "completion", "doctor"),
)
FLOORS = {
    "status": "import argparse, json, sqlite3, tomllib, typing",
    "ask": "import argparse, sqlite3, tomllib, httpcore, httpx, pydantic\n"
    "class Tool(pydantic.BaseModel): path: str",
}


def run(full: bool) -> None:
    with home_with("") as home, home_with("") as empty, ModelServer() as server:
        _use(home, server)
        for command in QUICK:
            _beside_python(f"sigil {command}", home, [SIGIL, command], 31)
        _beside_python("sigil status, with no state", empty, [SIGIL, "status"], 31)
        for command in OTHERS:
            _beside_python(f"sigil {command}", home, [SIGIL, *command.split()], 9)
        undo = partial(_undo, home, server)
        compare("sigil undo", undo, "bare Python", partial(time_process, home, *BARE_PYTHON), 5)
        for command, source in FLOORS.items():
            figure = f"The libraries of {command}, imported alone"
            _beside_python(figure, home, [sys.executable, "-c", source], 15)
        _large(home)


def _use(home: Path, server: ModelServer) -> None:
    server.write_profile(home)
    server.default = says("Hello.")
    _take_notes(home, server)
    for _ in range(3):
        time_process(home, SIGIL, "ask", "hello")


def _take_notes(home: Path, server: ModelServer) -> None:
    server.script(calls("write", path="notes", content=f"Notes at {time.time()}.\n"))
    time_process(home, SIGIL, "step", "--workflow", "do", "take notes")


def _undo(home: Path, server: ModelServer) -> float:
    _take_notes(home, server)
    return time_process(home, SIGIL, "undo", "--yes")


def _large(home: Path) -> None:
    (home / "large").write_text("A line of a long log, with a number: 12345678.\n" * 330_000)
    cat = partial(time_process, home, "cat", "large")
    compare(
        "sigil run, 15 MB of output",
        partial(time_process, home, SIGIL, "run", "cat", "large"),
        "cat",
        cat,
        7,
    )
    piped, plain = (
        partial(
            time_process,
            home,
            "sh",
            "-c",
            f'cat {source} | SIGIL_SESSION_ID=$$ "$0" ask hello',
            SIGIL,
        )
        for source in ("large", "/dev/null")
    )
    compare("sigil ask, 15 MB piped in", piped, "nothing piped in", plain, 7)


def _beside_python(figure: str, home: Path, command: list[str], runs: int) -> None:
    python = partial(time_process, home, *BARE_PYTHON)
    compare(figure, partial(time_process, home, *command), "bare Python", python, runs)
