"""A plan, from `/plan` to `/undo`, across Ctrl-C and a killed terminal."""

import threading

from support.chat import APPLY_IT, RUN_IT, Chat
from support.model_server import calls, says
from support.terminal import ENTER, ctrl

ACCEPT = "Accept this plan? [y]es, [e]dit, [n]o:"


def test_a_plan_is_edited_stopped_and_finished_in_another_terminal(start_sigil, server):
    terminal = start_sigil(columns=100, rows=60)
    chat = Chat(terminal).open()
    server.script("Here:\n1. [read] Look at a\n2. [read] Look at b\n3. Write")
    assert chat.say("/plan take notes", ACCEPT)[-1] == "3. write  Write"
    chat.say("e", "1. [read] Look at a")
    chat.say("", "2. [read] Look at b")
    chat.say("", "3. [write] Write")
    chat.say(" notes", "Another step, or Enter:")
    assert chat.say("", ACCEPT)[-1] == "3. write  Write notes"
    chat.say("y")

    server.script(*(says("Late.").held(threading.Event()) for _ in range(2)))
    terminal.type("/task" + ENTER)
    terminal.wait_until(lambda: len(server.requests) == 3)
    terminal.type(ctrl("c"))
    terminal.wait_for("task: 0 of 3 steps done · /task goes on")
    terminal.wait_until(lambda: all(each.closed.is_set() for each in server.requests[1:]))
    terminal.wait_until(lambda: terminal.before_cursor() == "chat>")

    server.script("Found it.", "Found it.", calls("bash", command="kill -9 $PPID"))
    assert "step 2 done" in chat.say("/task", RUN_IT)
    chat.say("y", "%")

    other = Chat(start_sigil(home=terminal.home, columns=100, rows=60)).open()
    server.script(calls("write", path="notes", content="one\n"), "Written.")
    assert "3. write  Write notes · begun" in other.say("/task", APPLY_IT)
    last = other.say("y")[-1]
    assert (
        last.startswith("task: 3 of 3 steps done · /undo ") and (terminal.home / "notes").exists()
    )
    other.say(last.partition(" · ")[2] + " --yes")
    assert not (terminal.home / "notes").exists()
