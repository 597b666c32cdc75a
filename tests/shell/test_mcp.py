"""MCP servers through the terminal."""

import json

from support.mcp_servers import entry, table
from support.model_server import calls
from support.processes import is_running
from support.terminal import ENTER, ctrl


def test_servers_stay_warm_from_the_first_keys_until_the_terminal_closes(start_sigil, server):
    server.pages["/v1/models"] = {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    deaf = "echo $$ >> pids; trap '' TERM; sleep 600"
    config = entry("p", "plain", "pids") + table(
        "hung", command="sh", args=["-c", deaf], start_seconds=0.2
    )
    sigil = start_sigil(files={".sigil/config.toml": config})
    server.script("x", calls("p__echo", text="it's $HOME!"), "Echoed.")
    for length, key in enumerate(line := ",, go", 1):
        sigil.type(key)
        sigil.wait_for_line(f"% {line[:length]}")
    sigil.wait_until(lambda: server.requests)
    assert "hung" not in sigil.text()
    sigil.run("")
    sigil.wait_for("staged: Enter")
    assert "MCP server hung did not start in 0.2 s" in sigil.text()
    assert server.request(1).body["tools"] == server.request(2).body["tools"]
    assert sigil.cursor_line().startswith("% + sigil mcp call p echo '{")
    assert sigil.run("")[:2] == ["""echo {"text": "it's $HOME!"}""", "Echoed."]
    assert "it's $HOME!\"}" in server.request(3).last

    sigil.run("export SIGIL_PREFILL=0")
    server.script(calls("p__about"), "Done.", calls("p__freeze"))
    assert "Done." in sigil.run(",,, look")
    assert json.loads(server.request(5).last)["tty"] is False
    sigil.type(",,, wait" + ENTER)
    sigil.wait_for("p__freeze")
    sigil.type(ctrl("c"))
    sigil.wait_for_prompt()
    assert sigil.text().count("MCP server hung") == 1
    assert "chatter" not in sigil.text()

    pids = (sigil.home / "pids").read_text().split()
    assert list(map(is_running, pids)) == [True, True]
    sigil.hang_up()
    assert sigil.wait_for_exit() == 129
    assert not any(map(is_running, pids))
