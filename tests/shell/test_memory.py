"""Memory, through the terminal."""

from support.model_server import calls


def test_what_one_terminal_remembers_reaches_the_next(start_sigil, server):
    server.pages["/v1/models"] = {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    first = start_sigil(env={"SIGIL_PREFILL": "0"})
    fact = "=deploy isn't $(touch oops), it's make ship!"
    server.script(calls("remember", text=fact), "Noted.")
    first.run(",, remember how to deploy")
    first.wait_for("staged: Enter")
    assert first.run("")[:2] == ["remembered: scope project, id 1, version 1", "Noted."]
    assert "id 1, version 1" in server.request(2).last
    first.run("sigil memory add --user answer in French")
    assert not (first.home / "oops").exists()

    second = start_sigil(home=first.home)
    server.script("x", "Avec make ship.")
    for length, char in enumerate(line := ", deploy", 1):
        second.type(char)
        second.wait_for_line(f"% {line[:length]}")
    second.wait_until(lambda: len(server.requests) == 3)
    assert second.run("") == ["Avec make ship."]
    prefill, real = server.requests[2:]
    assert "answer in French" in prefill.last
    assert fact in real.last[len(prefill.last) :]
    assert real.last.startswith(prefill.last)

    assert second.run("sigil memory forget 1")[0] == "forgot: scope project, id 1, version 1"
    assert second.run("sigil memory") == ["2  user     answer in French"]
