"""A local llama-server reads the context while the question is typed."""

import threading

import pytest

from support.model_server import says
from support.terminal import BACKSPACE, ENTER

TOKEN = "ghp_" + "aB3" * 12


@pytest.fixture
def llama(server):
    server.pages["/v1/models"] = {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    return server


def type_slowly(sigil, line):
    for length in range(1, len(line) + 1):
        sigil.type(line[length - 1])
        sigil.wait_for_line(f"% {line[:length]}")


@pytest.mark.parametrize("rc", ["", "zle-line-pre-redraw() { }; zle -N zle-line-pre-redraw"])
@pytest.mark.parametrize("glyph", [",", ",,", ",,,"])
def test_it_is_a_masked_prefix_of_the_request_without_the_question(start_sigil, llama, rc, glyph):
    sigil = start_sigil(f"MY_PASSWORD=correct-horse-battery\n{rc}")
    sigil.run(f"+ echo context {TOKEN} $MY_PASSWORD")
    llama.script("x", "An answer.")
    type_slowly(sigil, f"{glyph} private")
    sigil.wait_until(lambda: llama.requests)
    assert sigil.run("") == ["An answer."]

    prefill, real = llama.requests
    assert prefill.body["max_tokens"] == 1
    assert prefill.body["tools"] == real.body["tools"]
    assert prefill.messages[:-1] == real.messages[:-1]
    assert real.last == f"{prefill.last}\n\nprivate"
    assert "context" in prefill.last
    assert TOKEN not in prefill.last
    assert "correct-horse" not in prefill.last


def test_it_follows_a_change_of_glyph(sigil, llama):
    llama.script("x", "x", "An answer.")
    type_slowly(sigil, ", ")
    llama.request(1)
    sigil.type(BACKSPACE + ",, go")
    second = llama.request(2)
    assert sigil.run("") == ["An answer."]
    assert llama.request(3).body["tools"] == second.body["tools"] != llama.request(1).body["tools"]


def test_the_question_waits_for_it_but_ctrl_c_does_not(sigil, llama):
    llama.script(says("x").held(threading.Event()))
    type_slowly(sigil, ", why")
    sigil.wait_until(lambda: llama.requests)
    sigil.type(ENTER)
    sigil.wait_for("thinking")
    sigil.type("\x03")
    sigil.wait_for_prompt()
    assert len(llama.requests) == 1


@pytest.mark.parametrize("why", ["switched off", "another server"])
def test_it_goes_nowhere_else(start_sigil, llama, why):
    sigil = start_sigil("SIGIL_PREFILL=0" if why == "switched off" else "")
    if why == "another server":
        llama.pages.clear()
    llama.script("One.", "Two.")
    for answer in ("One.", "Two."):
        type_slowly(sigil, ", a longer question")
        assert sigil.run("") == [answer]
    assert len(llama.requests) == 2
