"""The wrapper as a process: its directory, and its end."""

import os
import sys
import threading
from pathlib import Path

import pytest

from support.model_server import calls, says
from support.processes import is_running
from support.terminal import ENTER, SIGIL, ctrl


def pid_in(sigil, name):
    path = sigil.home / name
    return int(sigil.wait_until(lambda: path.exists() and path.read_text()))


@pytest.mark.parametrize("doing", ["nothing", "a command", "an answer", "a tool call"])
def test_closing_the_terminal_leaves_nothing_but_nohup_jobs(start_sigil, server, ledger, doing):
    sigil = start_sigil()
    sigil.run("nohup sh -c 'echo $$ > survivor; exec sleep 60' &> /dev/null &")
    sigil.run("echo $$ > shell; echo $_sigil_runtime > runtime")
    survivor, doomed = pid_in(sigil, "survivor"), [pid_in(sigil, "shell")]
    waits = "sh -c 'echo $$ > child; exec sleep 60'"
    server.script(calls("bash", command=waits) if "tool" in doing else says(threading.Event()))
    if doing != "nothing":
        sigil.type((waits if doing == "a command" else ",,, go") + ENTER)
        if doing == "an answer":
            sigil.wait_until(lambda: server.requests)
        else:
            doomed.append(pid_in(sigil, "child"))
    sigil.hang_up()
    assert sigil.wait_for_exit() == 129
    sigil.wait_until(lambda: not any(map(is_running, doomed)))
    assert is_running(survivor)
    os.kill(survivor, 15)
    assert not Path((sigil.home / "runtime").read_text().strip()).exists()
    assert "nohup" in (sigil.home / ".history").read_text()
    assert all(turn["outcome"] != "running" for turn in ledger(sigil))


def test_ctrl_c_stops_the_agents_whole_process_group(sigil, server):
    server.script(calls("bash", command="sleep 60 & echo $! > child; wait"))
    sigil.type(",,, go" + ENTER)
    child = pid_in(sigil, "child")
    sigil.type(ctrl("c"))
    sigil.wait_for_prompt()
    sigil.wait_until(lambda: not is_running(child))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_wrappers_directory_follows_cd(sigil):
    sigil.type("mkdir d; cd d; cat" + ENTER)
    sigil.wait_until(lambda: os.readlink(f"/proc/{sigil.process.pid}/cwd") == f"{sigil.home}/d")


def test_the_directory_is_deleted_underneath(sigil, server):
    sigil.run("mkdir d; cd d; rmdir ../d")
    server.script("Still here.")
    assert sigil.run(", hello") == ["Still here."]
    assert sigil.run("+ echo captured") == ["captured"]
    assert sigil.run("?")[0] == "clean"
    assert "rmdir" in "".join(sigil.run("sigil log | cat"))


def test_the_terminal_is_left_as_it_was_found(open_terminal):
    script = f"stty -g > before; {SIGIL} sh; echo $? > status; stty -g > after"
    terminal = open_terminal(["/bin/sh", "-c", script])
    terminal.wait_for_prompt()
    terminal.type("kill -KILL $$" + ENTER)
    terminal.wait_for_exit()
    assert (terminal.home / "after").read_text() == (terminal.home / "before").read_text()
    assert (terminal.home / "status").read_text() == "137\n"


@pytest.mark.parametrize("package", ["prompt_toolkit", "httpx"])
def test_a_broken_dependency_costs_one_line(start_sigil, package):
    files = {f"broken/{package}.py": "raise ImportError('broken')"}
    sigil = start_sigil(ready=False, files=files, env={"PYTHONPATH": "broken"})
    sigil.wait_for_prompt()
    sigil.wait_until(lambda: "has stopped" in "".join(sigil.run("true")))
    assert sigil.run("+ echo alive") == ["alive"]
    sigil.run("mkdir elsewhere; cd elsewhere")
    assert sigil.run("+ echo moved") == ["moved"]
    assert sigil.run("?")[0] == "clean"
    assert "Traceback" not in sigil.text()
    assert sigil.text().count("broken") == 1
