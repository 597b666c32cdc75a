"""The glyphs, against a scripted server on loopback."""

import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.terminal import (
    PROMPT,
    USUAL_RC,
    Shell,
    both_shells,
    home_with,
    time_process,
)
from benchmarks.timing import compare, report, row
from support.model_server import ModelServer, says

LAG = "zsh's command lag"


def run(full: bool) -> None:
    with home_with(USUAL_RC) as home, ModelServer() as server:
        server.write_profile(home)
        server.default = says("Hello.")
        with both_shells(home) as (sigil, zsh):
            lag = partial(zsh.enter, b"echo")
            compare("+ echo to the next prompt", partial(sigil.enter, b"+ echo"), LAG, lag, 31)
            compare("? to the next prompt", partial(sigil.enter, b"?", b"model"), LAG, lag, 31)
            ask = partial(sigil.enter_to_request, server)
            figure = 'Enter on , "hello" to the request'
            if aichat := shutil.which("aichat"):
                compare(figure, ask, "aichat", partial(_aichat, aichat, home, server), 21)
            else:
                compare(figure, ask, LAG, lag, 21)
            _at_rest(sigil)
            _rendering(sigil, server)


def _aichat(aichat: str, home: Path, server: ModelServer) -> float:
    base = server.url.removesuffix("/chat/completions")
    client = f"{{type: openai-compatible, name: local, api_base: '{base}', models: [{{name: m}}]}}"
    (home / "config.yaml").write_text(f"model: local:m\nclients: [{client}]\n")
    return time_process(home, aichat, "hello", server=server, AICHAT_CONFIG_DIR=str(home))


def _at_rest(sigil: Shell) -> None:
    """After questions, so with the agent loaded and a connection open."""
    resident = subprocess.check_output(["ps", "-o", "rss=", "-p", str(sigil.pid)])
    row("Resident, with the agent warm", f"{int(resident) / 1024:8.1f} MB")
    if sys.platform == "linux":
        row("Wake-ups in 3 idle seconds", f"{sigil.wake_ups(3):8}")


def _rendering(sigil: Shell, server: ModelServer) -> None:
    line = ["Some ", "**bold", "** ", "words", " and ", "`code", "` in", " a ", "line", ".\n"]
    for lines in (500, 5000):
        server.script(says(*line * lines, "THE END"))
        tokens_a_second = len(line) * lines / sigil.enter(b", go", b"THE END")
        row(f"Rendering an answer of {lines:,} lines", f"{tokens_a_second:8.0f} tokens/s")
    if sys.platform == "linux":
        samples = [_end_and_start(sigil, server, line) for _ in range(3)]
        report("  CPU for the last 500 lines of 5,000", "lines 500 to 1,000", samples)


def _end_and_start(sigil: Shell, server: ModelServer, line: list[str]) -> tuple[float, float]:
    """In the shell's CPU time. The first 500 lines cost more, which would flatter the end."""
    part, middle = line * 500, line * 3500
    server.script(
        says(*part, "MARK0\n", *part, "MARK1\n", *middle, "MARK2\n", *part, "MARK3\n", *line * 200)
    )
    clock = ~sigil.pid << 3 | 2  # What clock_getcpuclockid() gives.
    sigil.enter(b"export SIGIL_SESSION_ID=s$RANDOM$RANDOM")  # With nothing to compact.
    sigil.type(b", go")
    marks = []
    for number in range(4):
        sigil.time(b"" if marks else b"\r", b"MARK%d" % number)
        marks.append(time.clock_gettime(clock))
    sigil.time(b"", PROMPT)
    sigil.rest()
    return marks[3] - marks[2], marks[1] - marks[0]
