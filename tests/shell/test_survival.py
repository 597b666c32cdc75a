"""Whatever breaks beneath it, the shell goes on with one line of warning."""

import resource
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from support.files import look_at_each
from support.model_server import calls
from support.repositories import repository
from support.terminal import SIGIL

# As sitecustomize, it makes one method crash for as long as ~/crash exists.
SABOTAGE = """
import os
from {module} import {owner} as owner
sound = owner.{method}
def crashing(*arguments, **options):
    if os.path.exists(os.path.expanduser("~/crash")):
        raise RuntimeError("out of order")
    return sound(*arguments, **options)
owner.{method} = crashing
"""


def warnings(sigil):
    assert "Traceback" not in sigil.text()
    return [line for line in sigil.lines() if line.startswith("sigil:")]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limits another process")
def test_a_full_state_folder_stops_effects_but_not_answers(start_sigil, server, ledger):
    sigil = start_sigil(columns=300)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(sigil.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    sigil.wait_until(lambda: "free some space" in "".join(sigil.run("true")))
    assert sigil.run("+ echo alive") == ["alive"]
    assert len(warnings(sigil)) == 1
    server.script(calls("bash", command="touch made"), "Refused.")
    assert sigil.run(",,, make it")[-1] == "Refused."
    assert len(warnings(sigil)) == 2 and not (sigil.home / "made").exists()
    resource.prlimit(sigil.process.pid, resource.RLIMIT_FSIZE, usual)
    sigil.run("+ echo mended")
    sigil.wait_until(lambda: [turn["objective"] for turn in ledger(sigil)][-1:] == ["echo mended"])


@pytest.mark.parametrize("name", [".sigil/config.toml", ".zeta/models.toml"])
def test_a_broken_config_is_named_when_it_is_needed(start_sigil, name):
    sigil = start_sigil(columns=300, files={name: "[[oops"})
    assert sigil.run("+ echo alive") == ["alive"]
    (complaint,) = sigil.run(",,, go")
    assert name in complaint and warnings(sigil) == [complaint]
    assert sigil.run("echo $?") == ["1"]


def test_locked_databases_cost_no_answer_and_no_record(start_sigil, server, ledger):
    sigil = start_sigil(columns=300)
    server.script("One.", "Two.")
    sigil.run(", first")
    sigil.run("?")
    index, trace = sorted((sigil.home / ".sigil").rglob("*.sqlite3"))
    with closing(sqlite3.connect(index)) as one, closing(sqlite3.connect(trace)) as other:
        for holder in (one, other):
            holder.execute("BEGIN EXCLUSIVE")
        assert "Two." in sigil.run(", second")
        assert sigil.run("?")[0] == "clean"
    assert len(warnings(sigil)) == 1
    assert [turn["outcome"] for turn in ledger(sigil)] == ["answered"] * 2


@pytest.mark.parametrize(
    "place", ["sigil_agent.dialogue Dialogue __init__", "sigil_sh.render.turn TurnView answer"]
)
def test_a_crash_costs_one_turn(start_sigil, server, ledger, place):
    module, owner, method = place.split()
    sabotage = SABOTAGE.format(module=module, owner=owner, method=method)
    files = {"broken/sitecustomize.py": sabotage, "crash": ""}
    sigil = start_sigil(files=files, env={"PYTHONPATH": "broken"})
    server.script("Fine.", "Fine.")
    assert sigil.run(", first") == ["sigil: RuntimeError: out of order"]
    assert sigil.run("echo $?; rm crash") == ["1"]
    assert sigil.run(", second") == ["Fine."]
    assert all(turn["outcome"] != "running" for turn in ledger(sigil))


def test_all_that_sigil_makes_is_closed_to_others_under_any_umask(open_terminal, server, tmp_path):
    (temp := tmp_path / "t").mkdir()
    command = ["/bin/sh", "-c", f"umask 0; exec {SIGIL} sh"]
    sigil = open_terminal(command, env={"TMPDIR": str(temp)})
    sigil.wait_for_editor()
    repository(sigil.home / "project", "echo old >a")
    sigil.run("cd project; sigil sandbox off; + echo captured")
    server.script(calls("bash", command=f"echo new >a; ls -l {temp} >../seen"), "Done.")
    sigil.run("echo piped | ,,, change it")
    sigil.run("sigil undo --yes >/dev/null; sigil log export -o ../bundle")
    runtime = Path("".join(sigil.run("echo $_sigil_runtime")))
    folders = [sigil.home / ".sigil", runtime, *temp.iterdir()]
    made = [sigil.home / "bundle", *folders, *(p for each in folders for p in each.rglob("*"))]
    modes = look_at_each((p for p in made if not p.is_symlink()), lambda path: path.lstat().st_mode)
    assert {sigil.home / "bundle", sigil.home / ".sigil", runtime} <= modes.keys()
    assert [path for path, mode in modes.items() if stat.S_IMODE(mode) & 0o077] == []
    seen_meanwhile = (sigil.home / "seen").read_text().splitlines()[1:]
    assert all(line[4:10] == "------" for line in seen_meanwhile)
    assert sigil.run("umask") == ["000"]
