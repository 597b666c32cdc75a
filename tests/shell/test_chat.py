import fcntl
import os
import signal
import struct
import termios
import threading

import pytest

from support.chat import APPLY_IT, RUN_IT, Chat
from support.model_server import calls, says
from support.terminal import ENTER, ESCAPE, TAB, UP, ctrl


@pytest.fixture
def chat(start_sigil):
    rc = "alias greet='echo hello'; MY_TOKEN=hunter2-hunter2-hunter2; mkdir -p work; cd work"
    rc += "; ln -sf $TTY ~/tty"
    return Chat(start_sigil(rc, columns=100, rows=60)).open()


def unread_keys(terminal):
    descriptor = os.open(terminal.home / "tty", os.O_RDONLY | os.O_NOCTTY)
    try:
        return struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))[0]
    finally:
        os.close(descriptor)


def test_each_effect_waits_for_its_answer_and_can_be_undone(chat, server, ledger):
    notes = chat.terminal.home / "work/notes"
    server.script(
        calls("write", path="notes", content="one\n"),
        calls("bash", command="rm notes"),
        calls("bash", command="greet; cat notes"),
        "**Done.**",
    )
    assert chat.say("make notes of hunter2-hunter2-hunter2", APPLY_IT)[-1] == "+one"
    assert not notes.exists() and "hunter2" not in server.requests[0].text
    assert chat.say("y", RUN_IT) == ["write notes · created", "$ rm notes"]
    chat.say("maybe", "Answer y, n or a:")
    chat.say("", RUN_IT)
    assert "The user declined" in server.requests[-1].last
    assert chat.say("YES")[-2:] == ["Done.", "changed notes · /diff · /undo (in part)"]
    assert server.requests[-1].last == "exit 0\nhello\none"

    chat.say("/undo", "Undo this, in 1 file? [y/N]")
    chat.say("y")
    assert not notes.exists()
    chat.say("/undo --help")
    chat.say("/exit", "%")
    chat.terminal.wait_for_prompt()
    server.script("Yes.")
    chat.terminal.run(", is it gone")
    assert "make notes" in server.requests[-1].text
    assert server.requests[-1].text.count("I restored the files") == 1
    (turn,) = [each for each in ledger(chat.terminal) if each["workflow"] == "chat"]
    shown = "\n".join(chat.terminal.run(f"sigil log show {turn['turn_id']} | cat"))
    assert "rm notes  declined" in shown and "approved once" in shown


def test_always_covers_that_command_alone_until_it_is_removed(chat, server):
    server.script(calls("bash", command="echo a"), "One.", calls("bash", command="echo a"), "Two.")
    chat.say("go", RUN_IT)
    chat.say("a")
    assert "Two." in chat.say("again")
    for chained in ("echo a; touch b", "echo a\ntouch b", "echo a $(touch b)", "echo a >b"):
        server.script(calls("bash", command=chained), "No.")
        chat.say("more", RUN_IT)
        chat.say("n")
    assert os.listdir(chat.terminal.home / "work") == []

    chat.terminal.type(ctrl("d"))
    chat.terminal.wait_for_prompt()
    server.script(calls("bash", command="echo a"), calls("bash", command="touch b"), "Piped.")
    assert "Piped." in chat.terminal.run("echo go | sigil chat")
    assert server.requests[-2].last == "exit 0\na" and "no terminal" in server.requests[-1].last
    (listed,) = chat.terminal.run("sigil approvals")
    assert "command  echo a" in listed
    assert chat.terminal.run(f"sigil approvals remove {listed[:4]}") == ["removed 1 approval"]
    server.script(calls("bash", command="echo a"), "Refused.")
    chat.terminal.run("echo go | sigil chat")
    assert "no terminal" in server.requests[-1].last


def test_keys_typed_early_approve_nothing_and_are_not_lost(chat, server):
    terminal, gate = chat.terminal, threading.Event()
    server.script(calls("bash", command="touch made").held(gate), "Left.", "Heard.")
    terminal.type("go" + ENTER)
    server.request(1)
    terminal.type(early := "y" + ENTER + "and th")
    terminal.wait_until(lambda: unread_keys(terminal) == len(early), "the keys to be relayed")
    gate.set()
    terminal.wait_for_line(RUN_IT)
    terminal.type("n" + ENTER)
    terminal.wait_for_line("chat> and th")
    assert server.requests[-1].last.endswith("\n\ny")
    assert not (terminal.home / "work/made").exists()


def test_ctrl_c_ends_the_turn_and_a_signal_ends_the_chat(chat, server, ledger):
    terminal = chat.terminal
    server.script(says("Half", threading.Event()), calls("bash", command="touch made"), "Fine.")
    terminal.type("one" + ENTER)
    terminal.wait_for("Half")
    terminal.type(ctrl("c"))
    terminal.wait_for_line("chat>")
    chat.say("two", RUN_IT)
    terminal.type(ctrl("c"))
    terminal.wait_for("interrupted", 2)
    terminal.wait_for_line("chat>")
    terminal.type("three" + ESCAPE + ENTER)
    assert "Fine." in chat.say("lines")
    assert server.requests[-1].last.endswith("three\nlines")

    server.script(calls("bash", command="echo $PPID >pid"), calls("bash", command="touch made"))
    chat.say("four", RUN_IT)
    chat.say("y", RUN_IT)
    os.kill(int((terminal.home / "work/pid").read_text()), signal.SIGTERM)
    terminal.wait_for_prompt()
    assert terminal.run("echo $?; ls") == ["143", "pid"]
    outcomes = [each["outcome"] for each in ledger(terminal) if each["workflow"] == "chat"]
    assert outcomes == ["cancelled", "cancelled", "answered", "cancelled"]
    chat.open().terminal.type(UP)
    terminal.wait_for_line("chat> four")


def test_slash_commands(chat, server):
    helped = " ".join(chat.say("/help"))
    for name in [
        "help",
        "tools",
        "model",
        "skills",
        "remember",
        "recall",
        "sandbox",
        "compact",
        "undo",
        "reset",
        "exit",
    ]:
        assert f"/{name} " in helped
    assert chat.say("/nonesuch") == ["sigil: there is no command /nonesuch; /help lists them"]
    chat.terminal.type("/mo" + TAB)
    chat.terminal.wait_for_line("chat> /model")
    assert chat.say("")[0].startswith("* scripted")
    assert chat.say("/sandbox") == ["sandbox: off"]
    assert any(
        row.split()[:5] == ["bash", "absent", "staged", "runs", "asks"]
        for row in chat.say("/tools")
    )

    server.script("Long. " * 200, "It was long.", "Three.", "Four.")
    chat.say("/tmp is what")
    assert "compacted the conversation" in chat.say("/compact")[0]
    assert "takes no words" in chat.say("/reset the counter")[0]
    chat.say("and then")
    assert "It was long." in server.requests[-1].text and "Long." not in server.requests[-1].text
    chat.say("/reset")
    (commands := chat.terminal.home / ".claude/commands").mkdir(parents=True)
    (commands / "review.md").write_text("Review $ARGUMENTS closely.")
    (commands / "torn.md").write_text("---\n")
    assert "front matter never ends" in "".join(chat.say("/torn"))
    chat.say("/review a.py")
    assert len(server.requests[-1].messages) == 2
    assert "Review a.py closely." in server.requests[-1].last
