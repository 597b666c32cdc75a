"""What checks add to a turn, and what sub-agents save, against a scripted server on loopback."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.terminal import EMPTY_RC, PROMPT, SIGIL, Shell, environment, home_with
from benchmarks.timing import compare
from support.model_server import ModelServer, Reply, calls, says

RUNS = 9
REPLY_SECONDS = 0.25
CHAT = b"chat>"
CHECK = '[[verification.checks]]\nid = "quick"\ncommand = "true"\n'


def run(full: bool) -> None:
    for files in (200, 20_000):
        with _shell() as (shell, home, server):
            _make_repository(home / "project", files)
            shell.enter(b"cd project")
            turn = partial(_turn_that_writes, shell, home, server)
            ours, theirs = partial(turn, CHECK), partial(turn, "")
            compare(f",,, with a check, {files:,} files", ours, "with none", theirs, RUNS)
    with _shell() as (shell, home, server):
        shell.time(b"sigil chat\r", CHAT)
        for steps in (4, 16):
            task = partial(_task, shell, home, server, steps)
            figure = f"/task, {steps} read steps of {REPLY_SECONDS * 1000:.0f} ms, all at once"
            compare(figure, partial(task, steps), "one at a time", partial(task, 1), 3)
        stop = partial(_stop, shell, home, server)
        compare(
            "Ctrl-C to the prompt, 16 sub-agents", partial(stop, 16), "one", partial(stop, 1), 5
        )


@contextmanager
def _shell() -> Iterator[tuple[Shell, Path, ModelServer]]:
    with home_with(EMPTY_RC) as home, ModelServer() as server:
        server.write_profile(home)
        (home / ".sigil").mkdir()
        with closing(Shell([SIGIL, "sh"], home)) as shell:
            shell.time(b"", PROMPT)
            shell.rest(1.5)
            yield shell, home, server


def _make_repository(root: Path, files: int) -> None:
    for number in range(files):
        (folder := root / f"package{number // 50}").mkdir(parents=True, exist_ok=True)
        (folder / f"module{number}.py").write_text(f"value = {number}\n")
    time.sleep(2)  # Files that have only just changed are looked at more closely.
    git = "git -c gc.auto=0 -c user.name=Bench -c user.email=bench@example.com"
    script = f"git init && git add . && {git} commit -m Start"
    env = environment(root.parent)
    subprocess.run(script, shell=True, cwd=root, env=env, capture_output=True, check=True)


def _turn_that_writes(shell: Shell, home: Path, server: ModelServer, config: str) -> float:
    (home / ".sigil/config.toml").write_text(config)
    server.script(calls("write", path="notes", content=str(time.time_ns())), "Done.")
    return shell.enter(b",,, go", b"quick passed" if config else b"changed notes")


def _plan(shell: Shell, home: Path, server: ModelServer, steps: int, width: int) -> None:
    limits = f"max_plan_steps = 16\nmax_subagents = 16\nmax_parallel_read_steps = {width}"
    (home / ".sigil/config.toml").write_text(f"[task]\n{limits}\n")
    server.script("".join(f"{number + 1}. [read] Look\n" for number in range(steps)))
    shell.time(b"/reset\r", b"afresh", CHAT)
    shell.time(b"/plan look\r", b"[n]o:")
    shell.time(b"y\r", b"runs it", CHAT)
    shell.type(b"/task")


def _task(shell: Shell, home: Path, server: ModelServer, steps: int, width: int) -> float:
    def slow_reply(_request: object) -> Reply:
        time.sleep(REPLY_SECONDS)
        return says("Found.")

    _plan(shell, home, server, steps, width)
    server.default = slow_reply
    return shell.time(b"\r", f"task: {steps} of {steps}".encode(), CHAT)


def _stop(shell: Shell, home: Path, server: ModelServer, steps: int) -> float:
    _plan(shell, home, server, steps, steps)
    server.default, earlier = says("Late.").held(threading.Event()), len(server.requests)
    shell.type(b"\r")
    server.request(earlier + steps)
    shell.rest()
    return shell.time(b"\x03", b"/task goes on", CHAT)
