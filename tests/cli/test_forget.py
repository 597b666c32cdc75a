import gzip
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from sigil_ledger import segments
from sigil_ledger.ledger import Ledger
from sigil_ledger.records import Origin
from sigil_sh.chat.approvals import Approvals, Scope
from sigil_sh.workflows.session import Session
from support.model_server import calls

SECRET = 'zebra"Crossing'
# Runs `sigil`, which gets SIGKILL just before the given change to a file in the state folder.
KILLED = """
import os, sys
from sigil_sh.__main__ import main
left, index = int(sys.argv.pop(1)), os.path.expanduser("~/.sigil/ledger.sqlite3")

def count(event, given):
    global left
    is_change = event in ("os.rename", "os.remove") and os.path.exists(given[0])
    is_cut = event == "sqlite3.connect" and not os.path.exists(index)
    if (is_change or is_cut) and ".sigil" in given[0] and not (left := left - 1):
        os.kill(os.getpid(), 9)

sys.addaudithook(count)
main()
"""


def holders(sigil):
    files = {path: path.read_bytes() for path in sigil.home.rglob("*") if path.is_file()}
    plain = {p: gzip.decompress(data) if p.suffix == ".gz" else data for p, data in files.items()}
    return sorted({path.name for path, data in plain.items() if b"crossing" in data.lower()})


@pytest.fixture
def leaked(sigil, server):
    """The id of a command that a later turn, and another session, were told of."""
    server.script("Clean.", f"You ran {SECRET}", calls("query_log"), f"I saw {SECRET}")
    sigil.ask("before")
    sigil.ran(f"unlock {SECRET}", 1, "denied")
    turn_id = sigil.turns()[0]["turn_id"]
    sigil.ask("after")
    sigil.env["SIGIL_SESSION_ID"] = "two"
    sigil.ask("elsewhere")
    sigil.env["SIGIL_SESSION_ID"] = "one"
    assert len(holders(sigil)) == 5
    return turn_id


def test_a_turn_goes_with_its_copies_and_what_came_before_still_replays(sigil, server, leaked):
    refused = sigil("log", "forget", leaked[:8])
    assert refused.status == 1 and "2 later turns" in refused.out and holders(sigil)
    assert sigil("log", "forget", leaked[:8], "--yes").status == 0
    _, after, before = sigil.turns()
    assert holders(sigil) == []
    server.script("Again.", "Fresh.")
    assert sigil("trace", "replay", before["turn_id"]).status == 0
    assert "log forget" in sigil("trace", "replay", after["turn_id"]).err
    assert sigil("session", "transcript").status == 0
    assert sigil("log", "import", "-", stdin=sigil("log", "export").out.encode()).status == 0
    sigil.ask("next")
    assert "Crossing" not in server.requests[-1].text


@pytest.mark.parametrize("pattern", [("--grep", SECRET.upper()), ("--regex", 'zebra"C[a-z]+')])
def test_a_pattern_reaches_answers_and_snapshots(sigil, tool, leaked, pattern):
    (sigil.cwd / "notes").write_text(f"{SECRET}\nold\n")
    tool("edit", path="notes", old="old", new="new")
    assert sigil("log", "forget", *pattern, "--yes").status == 0
    assert [turn["objective"] for turn in sigil.turns()] == ["before"]
    assert holders(sigil) == []


def test_segments_and_torn_lines_are_cleaned_while_others_write(sigil):
    ledger, origin = Ledger(str(sigil.state), segment_bytes=4000), Origin("other", "/")

    def record(lines):
        return [ledger.record_command(origin, line, exit_status=0, duration_ms=0) for line in lines]

    effect = record([SECRET, *["kept"] * 10])[0]
    segments.compress_all(str(sigil.state / "segments"))
    with open(ledger.journal.path, "ab") as journal:
        journal.write(b'{"command":"zebra\\"Crossing')
    writer = threading.Thread(target=record, args=[["kept"] * 30])
    writer.start()
    assert sigil("log", "forget", "--grep", SECRET, "--yes").status == 0
    writer.join()
    ledger.update_effect(effect, exit_status=3)
    segments.compress_all(str(sigil.state / "segments"))
    assert len(sigil.turns()) == 40 and holders(sigil) == []


@pytest.mark.parametrize("cleared", [False, True])
def test_replays_go_too_wherever_their_session_is_kept(sigil, server, leaked, cleared):
    _, after, _, before = sigil.turns()
    server.script("Fine.", f"Again {SECRET}", f"Still {SECRET}")
    sigil.env |= {"SIGIL_SESSION_ID": "far", "SIGIL_SESSION_DIR": "~/far"}
    sigil("trace", "replay", before["turn_id"])
    again = sigil("trace", "replay", after["turn_id"]).err.split()[-1]
    sigil.env |= {"SIGIL_SESSION_ID": "further", "SIGIL_SESSION_DIR": "~/further"}
    assert sigil("trace", "replay", again, "--session", "far").status == 0
    sigil.env |= {"SIGIL_SESSION_ID": "one", "SIGIL_SESSION_DIR": ""}
    if cleared:
        sigil("session", "clear")
    assert "every copy" in sigil("log", "forget", leaked, "--yes").out
    assert holders(sigil) == []
    assert "Fine." in sigil("trace", "log", "--session", "far").out


def test_another_terminals_own_folder_is_cleaned_or_named(sigil, server):
    server.script("Seen.")
    sigil.env["SIGIL_SESSION_DIR"] = "~/first"
    sigil.ran(f"unlock {SECRET}")
    sigil.ask("what ran?")
    sigil.env["SIGIL_SESSION_DIR"] = "~/second"
    sigil.ran("ls")
    shutil.rmtree(sigil.home / "second")
    sigil.env |= {"SIGIL_SESSION_ID": "two", "SIGIL_SESSION_DIR": ""}
    ran = sigil("log", "forget", sigil.turns()[-1]["turn_id"], "--yes")
    assert "every copy" not in ran.out and "second is not there" in ran.err
    assert holders(sigil) == []


@pytest.mark.parametrize("by_pattern", [False, True])
def test_a_standing_approval_of_the_command_goes(sigil, leaked, by_pattern):
    approvals = Approvals(Session(sigil.env, "/"))
    for line in ("make", f"relock {SECRET}" if by_pattern else f"unlock {SECRET}"):
        approvals.grant(Scope("command", line, "/"))
    words = ["--grep", SECRET] if by_pattern else [leaked]
    assert "1 standing approval" in sigil("log", "forget", *words, "--yes").out
    assert [each["subject"] for each in approvals.all()] == ["make"]


def test_a_turns_subagents_go_with_it(sigil):
    ledger = Ledger(str(sigil.state))
    parent = ledger.begin_turn(Origin("one", "/"), "do", "parent").finish("executed")
    ledger.journal.append({**parent, "turn_id": "child", "parent_turn_id": parent["turn_id"]})
    assert "forgot 2 turns" in sigil("log", "forget", parent["turn_id"], "--yes").out


def test_an_imported_turn_with_a_short_id_and_no_parent_goes_alone(sigil):
    sigil.ran("ls a")
    (turn,) = sigil.turns()
    foreign = {**turn, "session": "far", "workflow": "do", "parent_turn_id": ""}
    Ledger(str(sigil.state)).journal.append(*({**foreign, "turn_id": id} for id in ("ls", "x")))
    assert "forgot 1 turn " in sigil("log", "forget", "ls", "--yes").out
    assert len(sigil.turns()) == 2 and "ls a" in sigil("session", "show").out


def test_what_a_turn_remembered_goes_from_memory_and_other_sessions(sigil, server, tool):
    sigil("memory", "add", "we use tabs")
    tool("remember", text=f"-it's {SECRET} & <co>", scope="user")
    turn_id = sigil.turns()[0]["turn_id"]
    assert "  done, " in sigil("log", "show", turn_id).out
    assert "→ remember -it's" in sigil("session", "transcript").out
    sigil.env["SIGIL_SESSION_ID"] = "two"
    server.script("Hello.")
    sigil.ask("hello")
    assert "Crossing" in server.requests[-1].text
    assert "1 remembered text" in sigil("log", "forget", turn_id, "--yes").out
    assert holders(sigil) == [] and "tabs" in sigil("memory", "list").out


@pytest.mark.parametrize(("by_pattern", "first"), [(False, 1), (True, 2)])
def test_one_that_is_killed_loses_nothing_else_and_can_be_repeated(
    sigil, leaked, tmp_path, by_pattern, first
):
    for number in range(2):
        small = Ledger(str(sigil.state), segment_bytes=1)
        small.record_command(Origin("other", "/"), f"kept {number}", exit_status=0, duration_ms=0)
    segments.compress_all(str(sigil.state / "segments"))
    words = ["log", "forget", "--yes", *(["--grep", SECRET] if by_pattern else [leaked])]
    saved = shutil.copytree(sigil.state, tmp_path / "saved")
    sigil(*words)
    kept = sigil.turns()
    for changes in range(first, 99, 2):
        shutil.rmtree(sigil.state)
        shutil.copytree(saved, sigil.state)
        command = [sys.executable, "-c", KILLED, str(changes), *words]
        if (status := subprocess.run(command, env=sigil.env, capture_output=True).returncode) == 0:
            break
        assert status == -signal.SIGKILL
        assert [turn for turn in sigil.turns() if turn in kept] == kept
        again = sigil(*words)
        assert again.status == 0 and ("cut short" in again.err or changes == 1)
        assert (sigil.turns(), holders(sigil)) == (kept, [])
    assert changes > 8 and len(kept) >= 3


def test_it_refuses_while_a_turn_could_store_a_copy_again(sigil, leaked):
    with Ledger(str(sigil.state)).begin_turn(Origin("two", "/"), "ask", "busy"):
        assert "is running" in sigil("log", "forget", leaked, "--yes").err
    assert len(holders(sigil)) == 5


@pytest.mark.parametrize(
    "words",
    ["forget", "forget nope", "forget --regex (abc", "forget --grep a", "--failed forget a"],
)
def test_bad_input_is_refused(sigil, words):
    assert sigil("log", *words.split(), "--yes").status == 2
