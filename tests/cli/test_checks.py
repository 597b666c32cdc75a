"""Checks after a turn that has changed files."""

import json
import os
import threading

import pytest

from support.bubblewrap import skip_where_the_kernel_forbids_it
from support.model_server import calls, says
from support.repositories import repository

TOKEN = "ghp_" + "a1B2" * 9


def check(name, script, *arguments, **fields):
    table = {"id": name, "command": "sh", "args": ["-c", script, "sh", *arguments]} | fields
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in table.items())
    return "[[verification.checks]]\n" + "".join(lines)


@pytest.fixture
def configure(sigil):
    def configure(*parts):
        sigil.state.mkdir(exist_ok=True)
        (sigil.state / "config.toml").write_text("\n".join(parts))

    return configure


@pytest.fixture
def change(sigil, server):
    def change(*then):
        server.script(calls("write", path="a", content=os.urandom(4).hex()), "Done.", *then)
        return sigil.do("go")

    return change


def last_line(ran):
    return ran.err.splitlines()[-1]


def test_a_failure_goes_back_masked_and_bounded_and_writers_go_first(sigil, server, configure):
    repository(sigil.cwd, "mkdir deep; echo old >deep/a")
    root, sigil.cwd = sigil.cwd, sigil.cwd / "deep"
    noisy = f"grep -q GOOD deep/a || {{ echo {TOKEN}; seq 100000; exit 3; }}"
    upper = 'tr a-z A-Z <deep/a >b; cp b deep/a; printf %s "$1" >b'
    configure(check("test", noisy), check("fmt", upper, "$(id) *", effect="Workspace_Write"))
    server.script(calls("write", path="a", content="bad"), "Done.")
    server.script(calls("write", path="a", content="good"), "Mended.")
    ran = sigil.do("go")
    assert (ran.status, last_line(ran)) == (0, "verified: test, fmt passed")
    told = server.request(3).last
    assert "[exit 3]\n[masked:github:" in told and "100000" in told and len(told) < 33_000
    assert sigil.stored_bytes().count(TOKEN.encode()) == 1  # In the config itself.
    assert (root / "b").read_text() == "$(id) *"
    (turn,) = sigil.turns()
    checks = [(e["check"], e["exit_status"]) for e in sigil.effects(turn) if "check" in e]
    assert turn["verified"] and checks == [("fmt", 0), ("test", 3), ("fmt", 0), ("test", 0)]
    assert "do, executed, verified: go" in sigil("status").out
    assert "check test: sh -c" in sigil("log", "show", turn["turn_id"]).out
    assert sigil("undo", "--yes").status == 0
    assert (sigil.cwd / "a").read_text() == "old\n" and not (root / "b").exists()


def test_retries_are_bounded_by_the_config_that_the_turn_began_with(sigil, server, configure):
    configure("verification.max_retries = 1", check("test", r"printf '\033[31mbroken'; exit 1"))
    server.script(calls("bash", command=": >~/.sigil/config.toml"), "Done.")
    server.script(calls("bash", command="true"), "Done again.")
    ran = sigil.do("go")
    assert ran.status == 1 and len(server.requests) == 4
    assert ran.err.endswith("  broken\nnot verified: test failed (exit 1)\n")
    assert "not verified" in sigil("log", "show", sigil.turns()[0]["turn_id"]).out


def test_checks_run_only_when_files_have_changed(sigil, server, configure, change):
    repository(sigil.cwd)
    configure(check("test", "echo >>~/runs; false"))
    server.script(calls("bash", command="true"), "Nothing to do.")
    assert sigil.do("go").status == 0 and "verified" not in sigil.turns()[0]
    assert change("I cannot mend that.").status == 1
    assert (sigil.home / "runs").read_text() == "\n"


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        (check("a", "", command="cargo test"), "a could not start: cargo test is not on PATH; put"),
        (check("a", "", command="./a"), "a could not start: ./a is no executable file"),
        (check("a", "echo >>log"), "a keeps changing log; have git ignore"),
        (check("a", "echo >>log", effect="workspace_write"), "every check writes"),
    ],
    ids=["arguments", "mode", "restless", "unjudged"],
)
def test_what_the_user_must_mend_is_not_sent_back(sigil, configure, change, table, verdict):
    repository(sigil.cwd)
    configure(table)
    ran = change()
    assert ran.status == 1 and last_line(ran).startswith(f"not verified: {verdict}")


def test_a_check_is_stopped_by_its_timeout_or_ctrl_c_and_is_then_owed(
    sigil, server, configure, change
):
    slow = "echo $$ >~/pid; exec sleep 60"
    configure("verification.max_retries = 0", check("slow", "sleep 60", timeout_seconds=0.05))
    assert last_line(change()) == "not verified: slow failed (timed out after 0.05 s)"
    configure(check("slow", slow))
    server.script(calls("write", path="a", content="new"), "Done.")
    caller, turn = sigil.begin("step", "--workflow", "do", "--", "go")
    sigil.wait_until(lambda: (pid := sigil.home / "pid").exists() and pid.read_text())
    caller.interrupt()
    assert turn.result().status == 130 and sigil.turns()[0]["verified"] is False
    with pytest.raises(ProcessLookupError):
        os.kill(int((sigil.home / "pid").read_text()), 0)
    configure(check("quick", "true"))
    server.script("It is all done.")
    assert last_line(sigil("step", "--workflow", "do", "--continue")) == "verified: quick passed"


def test_a_check_runs_in_the_sandbox(sigil, configure, change):
    skip_where_the_kernel_forbids_it()
    configure('sandbox = "workspace"', check("test", "test -s a && ! touch ~/escaped"))
    assert last_line(change()) == "verified: test passed"


def test_a_turn_that_was_sent_back_is_kept_whole_beside_another(sigil, server, configure):
    configure(check("test", "false"))
    gate = threading.Event()
    server.script(calls("write", path="a", content="x"), "Done.", says("No.").held(gate))
    _, turn = sigil.begin("step", "--workflow", "do", "--", "the objective")
    server.request(3)
    server.script("Meanwhile.", "Later.")
    sigil.ask("meanwhile?")
    gate.set()
    turn.result()
    sigil.ask("later?")
    assert "the objective" in server.request(5).text and "meanwhile?" in server.request(5).text


def test_without_checks_none_of_this_is_imported(sigil, server):
    server.script(calls("write", path="a", content="x"), "Done.")
    ran = sigil.cold("step", "--workflow", "do", "go", python=["-X", "importtime"])
    assert ran.status == 0 and "sigil_sh.workflows.unattended" in ran.err
    assert "sigil_sh.checks" not in ran.err and "sigil_sh.plans" not in ran.err
