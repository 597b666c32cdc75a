"""`sigil chat` and the settings, against a scripted server on loopback."""

import sys
from contextlib import closing
from functools import partial

from benchmarks.terminal import EMPTY_RC, PROMPT, SIGIL, Shell, home_with, time_process, time_start
from benchmarks.timing import compare
from support.model_server import ModelServer, calls, says

_CHAT_PROMPT = b"chat>"
_BARE_PROMPT = [sys.executable, "-c", "import prompt_toolkit; prompt_toolkit.prompt('chat> ')"]
_CONFIG = 'tool_deny = ["web_*"]\n[task]\nmax_replans = 1\n'


def run(full: bool) -> None:
    with home_with(EMPTY_RC) as home, ModelServer() as server:
        server.write_profile(home)
        server.default = says("Hello.")
        ours, bare = (
            partial(time_start, each, home, _CHAT_PROMPT)
            for each in ([SIGIL, "chat"], _BARE_PROMPT)
        )
        compare("Start to chat's prompt", ours, "bare prompt-toolkit", bare, 11)
        with closing(Shell([SIGIL, "chat"], home)) as chat:
            with closing(Shell([SIGIL, "sh"], home)) as shell:
                shell.time(b"", PROMPT)
                shell.rest(1.5)
                chat.rest()
                message = partial(chat.enter_to_request, server, b"hello", _CHAT_PROMPT)
                glyph = partial(shell.enter_to_request, server, b", hello")
                compare("Enter on a message to the request", message, "the , glyph", glyph, 21)
            approved = partial(_approved_command, chat, server)
            alone = partial(time_process, home, "zsh", "-fc", "true")
            compare("A yes to `true`, to the next request", approved, "zsh -fc true", alone, 11)
        (home / ".sigil" / "config.toml").write_text(_CONFIG)
        python = partial(time_process, home, sys.executable, "-c", "pass")
        for words in ("status", "config get sandbox", "tools", "approvals"):
            command = partial(time_process, home, SIGIL, *words.split())
            compare(f"sigil {words}, with a config.toml", command, "bare Python", python, 11)


def _approved_command(chat: Shell, server: ModelServer) -> float:
    server.script(calls("bash", command="true"))
    chat.time(b"go\r", b"Run it?")
    return chat.enter_to_request(server, b"y", _CHAT_PROMPT)
