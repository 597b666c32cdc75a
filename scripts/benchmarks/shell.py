"""Starting, typing, running and printing."""

import os
import random
import shutil
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.terminal import (
    EMPTY_RC,
    PROMPT,
    SIGIL,
    USUAL,
    USUAL_RC,
    ZSH,
    Shell,
    both_shells,
    home_with,
    time_start,
)
from benchmarks.timing import compare

SHELLS = ([SIGIL, "sh"], [ZSH])
ZLE_READS = b"\x1b[?2004h"
LONG_LINE = b"git log --oneline --since='2 weeks ago' | grep -v \"$USER\" | sort -k2 > /tmp/xyz "


def run(full: bool) -> None:
    for rc, peer in ((USUAL_RC, USUAL), (EMPTY_RC, "zsh, empty rc")):
        with home_with(rc) as home:
            with both_shells(home) as (sigil, zsh):
                _lags(sigil, zsh, peer)
                if rc is USUAL_RC:
                    _output(home, sigil, zsh)
            ours, theirs = (partial(time_start, each, home, rest=0.5) for each in SHELLS)
            compare("Start to a prompt on screen", ours, peer, theirs, 11)
            ours, theirs = (partial(time_start, each, home, ZLE_READS, rest=0.5) for each in SHELLS)
            compare("  and to the real prompt, which replaces it", ours, peer, theirs, 11)
    with home_with(USUAL_RC + "sleep 0.15\n") as home:
        typed_ahead = (home, b"42x", b"echo $((6 * 7))x\r")
        ours, theirs = (partial(time_start, each, *typed_ahead, rest=0.5) for each in SHELLS)
        compare("Start to a typed-ahead command's output, 150 ms rc", ours, USUAL, theirs, 9)


def _lags(sigil: Shell, zsh: Shell, peer: str) -> None:
    ours, theirs = (partial(shell.enter, b"echo") for shell in (sigil, zsh))
    compare("Enter on echo to the next prompt", ours, peer, theirs, 31)
    ours, theirs = (partial(_enter_to_next_key, shell) for shell in (sigil, zsh))
    compare("  and on to the echo of a key typed at once", ours, peer, theirs, 31)
    for shell in (sigil, zsh):
        shell.type(LONG_LINE)
    ours, theirs = (partial(key_to_echo, shell) for shell in (sigil, zsh))
    compare("Key to echo, on an 80-character line", ours, peer, theirs, 31)
    for shell in (sigil, zsh):
        shell.type(b"\x15")


def _enter_to_next_key(shell: Shell) -> float:
    """Counts the work that is put off until the prompt is on screen."""
    shell.type(b"echo")
    return shell.time(b"\r", b"\n", PROMPT) + key_to_echo(shell)


def key_to_echo(shell: Shell) -> float:
    seconds = shell.time(b"Q", b"Q")
    shell.rest()
    shell.type(b"\x7f")
    return seconds


def _output(home: Path, sigil: Shell, zsh: Shell) -> None:
    chance = random.Random(0)
    lines = [chance.randbytes(chance.randrange(60)).hex() + "\n" for _ in range(1000)]
    block = "".join(lines)
    (home / "big").write_text((block * (1 + 20_000_000 // len(block)))[:20_000_000] + "\nEND")
    ours, theirs = (partial(shell.enter, b"cat big", b"\nEND") for shell in (sigil, zsh))
    compare("cat of 20 MB", ours, USUAL, theirs, 21)
    if sys.platform == "linux" and (script := shutil.which("script")):
        with closing(Shell([script, "--quiet", "--command", ZSH, os.devnull], home)) as relay:
            relay.time(b"", PROMPT)
            floor = partial(relay.enter, b"cat big", b"\nEND")
            compare("  beside the floor, a relay in C", ours, "util-linux script", floor, 21)
