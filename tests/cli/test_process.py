"""`sigil` as a process of its own."""

import json
import os
import select
import signal
import subprocess
import sys
import threading

import pexpect
import pytest

from support.model_server import says


def test_ask_takes_a_pipe_and_writes_only_the_answer(sigil, server):
    server.script(says("**Fine**", reasoning=["hmm"]))
    assert sigil.cold("ask", "review", stdin=b"+ a line")[:3] == (0, "**Fine**\n", "")
    assert "+ a line" in server.request(1).last


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM])
def test_a_signal_closes_the_request_and_records_the_turn(sigil, server, number):
    server.script(says("never").held(threading.Event()))
    with sigil.spawn("ask", "hi") as process:
        request = server.request(1)
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    assert request.closed.wait(20)
    assert sigil.turns()[0]["outcome"] == "cancelled"


def test_ctrl_c_ends_the_wait_for_a_pipe(sigil):
    with sigil.spawn("ask", "hi", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"x" * 500_000)  # More than a pipe holds, so it is being read.
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_ctrl_c_ends_the_wait_for_a_reader(sigil, server):
    server.script(says("x" * 500_000))
    unread, output = os.pipe()
    with sigil.spawn("ask", "hi", stdout=output) as process, open(unread), open(output, "w"):
        sigil.wait_until(lambda: not select.select([], [output], [], 0)[1])
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read()) == (130, b"")
    assert sigil.turns()[0]["outcome"] == "cancelled"


def test_a_closed_pipe_is_quiet(sigil, server):
    server.script(says("unread", threading.Event()))
    with sigil.spawn("ask", "hi") as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")
    assert sigil.turns()[0]["outcome"] == "cancelled"


@pytest.mark.parametrize("command", ["status", "log", "--help"])
def test_quick_commands_load_nothing_heavy(sigil, command):
    ran = sigil.cold(command, python=["-X", "importtime"])
    assert ran.status == 0 and "sigil_sh.cli" in ran.err
    heavy = ("pydantic", "httpx", "markdown_it", "sigil_agent", "prompt_toolkit")
    assert [name for name in heavy if name in ran.err] == []


def test_an_answer_in_a_pipe_loads_no_renderer(sigil, server):
    server.script("**Hello**")
    ran = sigil.cold("ask", "hi", python=["-X", "importtime"])
    assert ran.out == "**Hello**\n" and "httpx" in ran.err
    assert [name for name in ("markdown_it", "pygments", "click") if name in ran.err] == []


@pytest.mark.parametrize("command", ["ask", "step", "run", "apply", "status", "log"])
def test_help_says_what_is_read_and_written(sigil, command):
    ran = sigil(command, "--help")
    assert ran.status == 0 and "Reads" in ran.out and "Writes" in ran.out
    assert f"sigil {command}" in ran.out.partition("examples:")[2]


@pytest.mark.parametrize("argv", [["nope"], ["step", "x"], ["apply"], ["run"], ["log", "--", "x"]])
def test_bad_usage_gives_2_and_a_next_step(sigil, capsys, argv):
    ran = sigil(*argv)
    assert (ran.status, ran.out) == (2, "") and "`sigil " in ran.err
    assert capsys.readouterr() == ("", "")


def test_version_and_overview(sigil):
    assert sigil("--version").out.startswith("sigil 0.")
    assert "Start your zsh" in sigil().out


def test_run_keeps_the_streams_apart_and_exact(sigil, server):
    ran = sigil.cold("run", "--", "cat; print oops >&2; exit 3", stdin=b"caf\xc3\xa9 \xff\xc3")
    assert ran[:3] == (3, "café \udcff\udcc3", "oops\n")
    server.script("ok")
    sigil.ask()
    assert "[stderr]\noops" in server.request(1).last


@pytest.mark.parametrize(
    ("words", "status"),
    [(["no-such-program", "x"], 127), (["sh", "-c", "kill $$"], 143), (["/", "x"], 126)],
)
def test_run_gives_the_shells_statuses(sigil, words, status):
    assert sigil.cold("run", *words).status == status
    assert sigil.status()["last_failure"]["exit_status"] == status


def test_run_streams_and_passes_a_signal_on(sigil):
    with sigil.spawn("run", "--", "print ready; exec sleep 500") as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


def test_run_does_not_wait_for_a_background_child(sigil):
    ran = sigil.cold("run", "--", "sleep 500 & print $!")
    os.kill(int(ran.out), signal.SIGKILL)
    assert ran.status == 0


def test_the_session_follows_the_terminal(sigil):
    del sigil.env["SIGIL_SESSION_ID"]
    status = f"'{sys.executable}' -m sigil_sh status --json"

    def ids_in_a_new_terminal():
        script = f"{status} >a; true | {status} >b 2>&1"
        pexpect.run(f'sh -c "{script}"', cwd=sigil.cwd, env=sigil.env)
        return {json.loads((sigil.cwd / name).read_text())["session_id"] for name in "ab"}

    first, second = ids_in_a_new_terminal(), ids_in_a_new_terminal()
    assert len(first) == len(second) == 1 and first != second
    assert json.loads(sigil.cold("status", "--json").out)["session_id"] == "default"
