import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.cli.main import shut_down
from support.model_server import call, calls, calls_many, says
from support.processes import is_running


def is_gone(pid_file):
    return not is_running(pid_file.read_text().strip())


def test_read_pages_through_a_long_file(sigil, tool):
    (sigil.home / "long").write_text("".join(f"line {n}\n" for n in range(1, 5001)))
    assert tool("read", path="~/long", offset=3, limit=2).startswith("line 3\nline 4\n\n[lines 3-4")
    assert "next offset" in tool("read", path="~/long", limit=None)
    assert "no line 6000" in tool("read", path="~/long", offset=6000)


def test_read_finds_a_late_line_after_lines_of_any_length(sigil, tool):
    lines = [f"line {n}\r\n" for n in range(1, 40_001)]
    lines[7] = "x" * 200_000 + "\n"
    (sigil.cwd / "long").write_bytes("".join(lines).encode())
    for offset in (129, 6_000, 40_000):
        assert tool("read", path="long", offset=offset, limit=1).startswith(f"line {offset}\r\n")
    assert "no line 40001" in tool("read", path="long", offset=40_001)


def test_read_is_bounded_on_anything(sigil, tool):
    os.mkfifo(sigil.cwd / "fifo")
    (sigil.cwd / "binary").write_bytes(b"\0\1\2")
    with open(sigil.cwd / "huge", "wb") as file:
        file.write(b"text " * 4000)
        file.truncate(2 << 30)
    assert "not a regular file" in tool("read", path="fifo")
    assert "not a regular file" in tool("read", path=os.devnull)
    assert "not a regular file" in tool("grep", pattern="x", path="fifo")
    assert "not a regular file" in tool("write", path="fifo", content="x")
    assert "binary" in tool("read", path="binary")
    assert "is a directory" in tool("read", path=".")
    assert "No such file" in tool("read", path="missing")
    assert "Error" in tool("read", path="a\0b")
    assert "the limit" in tool("edit", path="huge", old="a", new="b")
    huge = tool("read", path="huge")
    assert len(huge) < 11_000 and "left out" in huge


def test_ls_is_bounded_and_takes_any_name(sigil, tool):
    (sigil.cwd / "src" / "deep").mkdir(parents=True)
    (sigil.cwd / "src" / "deep" / "hidden-by-depth").touch()
    assert tool("ls", depth=2) == "src/\nsrc/deep/"
    for number in range(300):
        (sigil.cwd / f"\x1b[2J{number}").touch()
    assert tool("ls").endswith("[at least 101 more entries left out]")


@pytest.mark.parametrize("searcher", ["rg", "grep"])
def test_grep_finds_patterns(sigil, tool, searcher):
    (sigil.home / searcher).symlink_to(shutil.which(searcher) or pytest.skip("not installed"))
    sigil.env["PATH"] = str(sigil.home)
    (sigil.cwd / "a:b.txt").write_text("x\n--force it\n" + "many\n" * 50_000)
    assert tool("grep", pattern="--f(o|0)rce") == "a:b.txt:2:--force it"
    assert tool("grep", pattern="absent") == "No matches."
    assert tool("grep", pattern="(").startswith("Error")
    many = tool("grep", pattern="many", path="a:b.txt")
    assert many.count("\n") == 100 and "more matches left out" in many


def test_an_edit_keeps_everything_outside_the_match(sigil, tool):
    real, before = sigil.cwd / "real", b"\xef\xbb\xbfa\r\nb\r\nc\xff\n\xe2\x80\x9cd  \r\n"
    real.write_bytes(before)
    real.chmod(0o751)
    (sigil.cwd / "link").symlink_to("real")
    tool("edit", path="link", old="a\nb", new="A\n\\1\nB")
    assert real.read_bytes() == before.replace(b"a\r\nb", b"A\r\n\\1\r\nB")
    assert (sigil.cwd / "link").is_symlink() and real.stat().st_mode & 0o777 == 0o751
    (effect,) = sigil.effects(*sigil.turns("--touched", "real"))
    assert SnapshotStore(str(sigil.state)).get(effect["before_hash"]) == before


def test_an_edit_needs_exactly_one_match(sigil, tool):
    (sigil.cwd / "f").write_text("aaa b b b")
    assert "3 times" in tool("edit", path="f", old="b", new="c")
    assert "2 times" in tool("edit", path="f", old="aa", new="c")
    assert "not found" in tool("edit", path="f", old="z", new="c")
    assert (sigil.cwd / "f").read_text() == "aaa b b b"


def test_write_makes_folders_and_replaces_content(sigil, tool):
    tool("write", path="a/b/c.txt", content="a long line\n")
    tool("write", path="a/b/c.txt", content="short")
    assert (sigil.cwd / "a/b/c.txt").read_text() == "short"
    assert [turn["outcome"] for turn in sigil.turns("--touched", "a")] == ["executed"] * 2


def test_bash_has_the_shells_surroundings_but_no_terminal(sigil, tool):
    sigil.env["COLOUR"] = "red"
    sigil.definitions = "run-help () { : }\nalias hi='print hello'\ntwice() { print $1 $1 }\n"
    sigil.definitions += "#" * 300_000
    (sigil.home / ".zshenv").write_text("print startup file")
    tool("ls")
    assert sigil.definitions_asked == 0
    told = tool("bash", command="hi; twice $COLOUR; print $# $PWD >&2; cat; cat /dev/tty")
    assert told.startswith(f"exit 1\nhello\nred red\n0 {sigil.cwd}\ncat: /dev/tty")


def test_bash_output_keeps_its_head_and_tail(sigil, tool):
    told = tool("bash", command="print FIRST; yes | head -c 5000000; print LAST; exit 4")
    assert told.startswith("exit 4\nFIRST") and told.endswith("LAST") and len(told) < 11_000
    assert sigil.effects(sigil.turns()[0])[0]["exit_status"] == 4


@pytest.mark.parametrize(("ending", "seconds"), [("", 100), ("wait", 0.01)])
def test_a_long_command_becomes_a_job_that_ends_with_the_shell(sigil, tool, ending, seconds):
    command = f"sleep 500 & print $! >new; mv new pid; {ending}"
    assert "as job 1" in tool("bash", command=command, wait_seconds=seconds)
    sigil.wait_until((sigil.cwd / "pid").exists)
    assert "sleep 500" in tool("job", action="list") and "job 1 (kill" in sigil("status").out
    assert not is_gone(sigil.cwd / "pid")
    shut_down()
    sigil.wait_until(lambda: is_gone(sigil.cwd / "pid"))


def test_a_job_is_watched_killed_and_recorded(sigil, server, tool):
    command = "print one; until [[ -e go ]]; do sleep 0.01; done; print two; exit 3"
    told = tool("bash", command=command, wait_seconds=0.01)
    assert ["job" in request.tools for request in server.requests] == [False, True]
    (sigil.cwd / "go").touch()
    told += tool("job", action="watch", id=1)
    assert "exit 3" in told and told.count("one") == told.count("two") == 1
    sigil.wait_until(lambda: sigil.effects(sigil.turns()[1])[0].get("exit_status") == 3)
    tool("bash", command="sleep 500", wait_seconds=0.01)
    assert tool("job", action="kill", id=2) == "exit 143"
    assert "no job 9" in tool("job", action="watch", id=9)


def test_a_job_that_ends_with_a_glyph_of_plain_zsh_is_recorded(sigil, server):
    server.script(calls("bash", command="sleep 500", wait_seconds=0.01), "done")
    assert sigil.cold("--bound", "", "/dev/null", "step", "--workflow", "do", "go").status == 0
    assert sigil.effects(sigil.turns()[0])[0].get("exit_status") == 143


def test_being_killed_outright_leaves_no_job_and_loses_no_prompt(sigil, server):
    started = calls("bash", command="sleep 500 & print $! >pid")
    server.script(started, says("never").held(threading.Event()))
    with sigil.spawn("step", "--workflow", "do", "go") as process:
        server.request(2)
        sigil.wait_until(lambda: len(sigil.turns()[0]["prompt_object_ids"]) == 2)
        process.kill()
    sigil.wait_until(lambda: is_gone(sigil.cwd / "pid"))


def test_a_failed_edit_shows_the_nearest_match(sigil, tool):
    (sigil.cwd / "f").write_text("import os\n\ndef total(xs):\n\treturn sum(xs)\n\nend = 1\n")
    told = tool("edit", path="f", old="def total(x):\n    return sum(x)", new="")
    assert "line 3" in told and told.endswith("def total(xs):\n\treturn sum(xs)")
    (sigil.cwd / "f").write_text("".join(f"v{n} = compute(items, {n})\n" for n in range(1, 9000)))
    assert "line 8765;" in tool("edit", path="f", old="v8765 = calculate(items, 8765)", new="")


@pytest.mark.parametrize("linked", [False, True])
def test_a_write_that_finds_no_room_leaves_the_file_whole(tmp_path, linked):
    (path := tmp_path / "f").write_text("old")
    if linked:
        os.link(path, tmp_path / "g")
    script = (
        "import resource; from sigil_agent.safe_write import overwrite;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)); overwrite('f', b'x' * 99)"
    )
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"too large" in ran.stderr
    assert {each.read_text() for each in tmp_path.iterdir()} == {"old"}


def test_a_repeated_call_is_stopped_unless_something_changed(sigil, server):
    server.script(calls("ls"), calls("write", path="new", content=""))
    server.script(*[calls("ls") for _ in range(4)])
    ran = sigil.do("go")
    assert server.request(4).last == "new" and "repeats an earlier call" in server.request(5).last
    assert (ran.status, len(server.requests)) == (1, 6) and "repeating" in ran.err


def test_an_interrupt_stops_the_whole_group_and_keeps_the_record(sigil, server):
    stubborn = "trap '' TERM; sleep 500 & print $! >new; mv new pid; wait"
    batch = call("bash", {"command": stubborn}), call("bash", {"command": "touch later"})
    server.script(calls("write", path="first", content=""), calls_many(*batch), "resumed")
    caller, result = sigil.begin("step", "--workflow", "do", "go")
    sigil.wait_until((sigil.cwd / "pid").exists)
    assert "bash trap" in caller.stderr.text
    caller.interrupt()
    assert result.result().status == 130
    sigil.wait_until(lambda: is_gone(sigil.cwd / "pid"))
    (turn,) = sigil.turns()
    assert turn["outcome"] == "cancelled" and not (sigil.cwd / "later").exists()
    assert [effect["kind"] for effect in sigil.effects(turn)] == ["file_write", "command"]
    assert sigil.do().out == "resumed\n"


def test_sudo_is_refused_unattended(sigil, tool):
    sigil.definitions = "sudo() { touch ran }"
    for command in ("sudo id", "cd . && A=1 sudo -n id", "print x | sudo tee f", "a=$(sudo id)"):
        assert "sudo cannot run unattended" in tool("bash", command=command)
    assert tool("bash", command="print sudo 'a; sudo b'") == "exit 0\nsudo a; sudo b"
    assert not (sigil.cwd / "ran").exists()


def test_query_log_answers_from_the_ledger(sigil, tool):
    sigil.ran("make broken", 2)
    sigil.ran("make fine")
    assert tool("query_log", failed=True, since="1d").endswith("  make broken")
    assert "cannot read 'soon'" in tool("query_log", since="soon")


def test_every_bad_call_gets_a_result(sigil, server):
    batch = [
        call("ls", "", "twice"),
        call("read", {"file": "x"}, "twice"),
        call("read", "{not json", ""),
        call("read", "[1]"),
        call("", {}),
        call("bash", {"command": "touch cut"}),
    ]
    server.script(calls_many(*batch, finish="length"), "ok")
    assert sigil.do("go").status == 0
    results = [message["content"] for message in server.request(2).messages[-6:]]
    expected = [
        "empty",
        'Call read with {"path": string',
        "valid JSON",
        "valid JSON",
        "no tool",
        "cut off",
    ]
    assert all(part in result for part, result in zip(expected, results, strict=True))
    assert not (sigil.cwd / "cut").exists()


def test_a_call_written_as_text_is_taken_unless_it_is_quoted(sigil, server):
    text = json.dumps({"name": "bash", "arguments": {"command": "print x >> made"}})
    server.script(says("<tool", f"_call>\n{text}\n</tool_call>"), f"For example: {text}")
    assert sigil.do("go").out == f"For example: {text}\n"
    assert (sigil.cwd / "made").read_text() == "x\n"


def test_a_malformed_call_written_as_text_is_corrected(sigil, server):
    server.script('<tool_call>{"name": "ls", "arguments": {}}}</tool_call>', "Sorry.")
    assert sigil.ask("go").out == "Sorry.\n"
    assert "not a valid JSON object" in server.request(2).last


def test_the_loop_stops_at_its_step_limit(sigil, server):
    server.script(*[calls("ls", depth=number) for number in range(41)])
    ran = sigil.do("go")
    assert (ran.status, len(server.requests)) == (1, 40)
    assert "--continue" in ran.err and sigil.turns()[0]["outcome"] == "aborted"
