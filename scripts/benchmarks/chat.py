"""`sigil chat` and the settings, against a scripted server on loopback."""

import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.terminal import EMPTY_RC, PROMPT, SIGIL, Shell, environment, home_with
from benchmarks.timing import compare
from support.model_server import ModelServer, calls, says

_CHAT_PROMPT = b"chat>"
_BARE_PROMPT = [sys.executable, "-c", "import prompt_toolkit; prompt_toolkit.prompt('chat> ')"]
_CONFIG = 'tool_deny = ["web_*"]\n[task]\nmax_replans = 1\n'


def run(full: bool) -> None:
    with home_with(EMPTY_RC) as home, ModelServer() as server:
        server.write_profile(home)
        server.default = says("Hello.")
        ours, bare = (partial(_start, each, home) for each in ([SIGIL, "chat"], _BARE_PROMPT))
        compare("Start to chat's prompt", ours, "bare prompt-toolkit", bare, 11)
        with closing(Shell([SIGIL, "chat"], home)) as chat:
            with closing(Shell([SIGIL, "sh"], home)) as shell:
                shell.time(b"", PROMPT)
                shell.rest(1.5)
                chat.rest()
                message = partial(_to_request, chat, b"hello", _CHAT_PROMPT, server)
                glyph = partial(_to_request, shell, b", hello", PROMPT, server)
                compare("Enter on a message to the request", message, "the , glyph", glyph, 21)
            approved = partial(_approved_command, chat, server)
            alone = partial(_timed, ["zsh", "-fc", "true"], home)
            compare("A yes to `true`, to the next request", approved, "zsh -fc true", alone, 11)
        (home / ".sigil" / "config.toml").write_text(_CONFIG)
        python = partial(_timed, [sys.executable, "-c", "pass"], home)
        for words in ("status", "config get sandbox", "tools", "approvals"):
            command = partial(_timed, [SIGIL, *words.split()], home)
            compare(f"sigil {words}, with a config.toml", command, "bare Python", python, 11)


def _start(command: list[str], home: Path) -> float:
    with closing(Shell(command, home)) as shell:
        shell.time(b"", _CHAT_PROMPT)
        return time.perf_counter() - shell.started


def _to_request(shell: Shell, line: bytes, prompt: bytes, server: ModelServer) -> float:
    shell.type(line)
    began = time.perf_counter()
    shell.time(b"\r", b"Hello.", prompt)
    shell.rest()
    return server.requests[-1].arrived - began


def _approved_command(chat: Shell, server: ModelServer) -> float:
    server.script(calls("bash", command="true"))
    chat.time(b"go\r", b"Run it?")
    return _to_request(chat, b"y", _CHAT_PROMPT, server)


def _timed(command: list[str], home: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=home, env=environment(home), capture_output=True, check=True)
    return time.perf_counter() - began
