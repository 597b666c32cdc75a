"""The glyphs, against a scripted server on loopback."""

import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from benchmarks.terminal import PROMPT, USUAL_RC, Shell, both_shells, environment, home_with
from benchmarks.timing import compare, row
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
            ask = partial(enter_to_request, sigil, server)
            figure = 'Enter on , "hello" to the request'
            if aichat := shutil.which("aichat"):
                compare(figure, ask, "aichat", partial(_aichat, aichat, home, server), 21)
            else:
                compare(figure, ask, LAG, lag, 21)
            _rendering(sigil, server)


def enter_to_request(sigil: Shell, server: ModelServer, line: bytes = b', "hello"') -> float:
    """The server must answer "Hello."."""
    sigil.type(line)
    began = time.perf_counter()
    sigil.time(b"\r", b"Hello.", PROMPT)
    sigil.rest()
    return server.requests[-1].arrived - began


def _aichat(aichat: str, home: Path, server: ModelServer) -> float:
    base = server.url.removesuffix("/chat/completions")
    client = f"{{type: openai-compatible, name: local, api_base: '{base}', models: [{{name: m}}]}}"
    (home / "config.yaml").write_text(f"model: local:m\nclients: [{client}]\n")
    env = environment(home) | {"AICHAT_CONFIG_DIR": str(home)}
    began = time.perf_counter()
    subprocess.run(
        [aichat, "hello"], env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    return server.requests[-1].arrived - began


def _rendering(sigil: Shell, server: ModelServer) -> None:
    line = ["Some ", "**bold", "** ", "words", " and ", "`code", "` in", " a ", "line", ".\n"]
    for lines in (500, 5000):
        server.script(says(*line * lines, "THE END"))
        tokens_a_second = len(line) * lines / sigil.enter(b", go", b"THE END")
        row(f"Rendering an answer of {lines:,} lines", f"{tokens_a_second:8.0f} tokens/s")
