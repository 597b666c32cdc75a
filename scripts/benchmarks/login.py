"""The launcher's way straight to zsh, and the binding's cost in plain zsh."""

from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.terminal import (
    EMPTY_RC,
    PROMPT,
    SIGIL,
    ZSH,
    Shell,
    home_with,
    time_process,
    time_start,
)
from benchmarks.timing import compare, row

PEER = "zsh, empty rc"


def run(full: bool) -> None:
    with home_with(EMPTY_RC) as home, home_with(EMPTY_RC) as plain_home:
        time_process(home, SIGIL, "install", "--login")
        launcher = str(home / ".local/share/sigil/sigil-sh")
        ours, theirs = (partial(time_process, home, shell, "-c", ":") for shell in (launcher, ZSH))
        compare("The launcher with -c", ours, "zsh -c", theirs, 201)
        time_process(home, SIGIL, "install")
        ours, theirs = (partial(time_start, [ZSH], each) for each in (home, plain_home))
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
    seconds = time_process(home, SIGIL, "--version")
    row(f"A command that folds in {count:,} spooled ones", f"{seconds * 1000:8.2f} ms")
