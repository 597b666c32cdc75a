"""The launcher's way straight to zsh, and the binding's cost in plain zsh."""

import subprocess
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.terminal import EMPTY_RC, PROMPT, SIGIL, ZSH, Shell, environment, home_with
from benchmarks.timing import compare, row

PEER = "zsh, empty rc"


def run(full: bool) -> None:
    with home_with(EMPTY_RC) as home, home_with(EMPTY_RC) as plain_home:
        _seconds([SIGIL, "install", "--login"], home)
        launcher = str(home / ".local/share/sigil/sigil-sh")
        ours, theirs = (partial(_seconds, [shell, "-c", ":"], home) for shell in (launcher, ZSH))
        compare("The launcher with -c", ours, "zsh -c", theirs, 201)
        _seconds([SIGIL, "install"], home)
        ours, theirs = (partial(_first_prompt, each) for each in (home, plain_home))
        compare("Binding: start to a prompt on screen", ours, PEER, theirs, 11)
        with closing(Shell([ZSH], home)) as bound, closing(Shell([ZSH], plain_home)) as plain:
            for shell in (bound, plain):
                shell.time(b"", PROMPT)
            ours, theirs = (partial(shell.enter, b"echo") for shell in (bound, plain))
            compare("Binding: Enter on echo to the next prompt", ours, PEER, theirs, 31)
            for figure, lines in (
                ("?", [b"?"] * 7),
                ("+ echo, repeated,", [b"+ echo"] * 7),
                ("+ echo, a new line,", [b"+ echo %d" % number for number in range(7)]),
            ):
                seconds = median(map(bound.enter, lines))
                row(f"Binding: {figure} to the next prompt", f"{seconds * 1000:8.2f} ms")
            _fold(bound, home, 10_000 if full else 1000)


def _fold(bound: Shell, home: Path, count: int) -> None:
    for _ in range(count):
        bound.time(b"echo\r", b"\n", PROMPT)
    seconds = _seconds([SIGIL, "--version"], home)
    row(f"A command that folds in {count:,} spooled ones", f"{seconds * 1000:8.2f} ms")


def _first_prompt(home: Path) -> float:
    with closing(Shell([ZSH], home)) as shell:
        shell.time(b"", PROMPT)
        return time.perf_counter() - shell.started


def _seconds(command: list[str], home: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=environment(home), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began
