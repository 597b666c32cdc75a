"""The glyphs and the spool in plain zsh."""

import json
import os
import sys
import threading

from support.model_server import calls, says
from support.terminal import ENTER, SIGIL, TAB, ZSH, ctrl


def stage(bound, server, command, *then):
    server.script(calls("bash", command=command), *then)
    bound.run(",, take the next step")
    bound.wait_for("staged: Enter")


def objectives(turns, **env):
    return [turn["objective"] for turn in turns(**env)]


def test_prose_and_quoted_questions_are_asked_as_in_sigil_sh(bound, server, home):
    server.script("One.", "Two.", "Three.")
    assert "One." in bound.run(", what's a > b; really?")
    assert "what's a > b; really?" in server.request(1).last
    assert "Two." in bound.run("echo piped$((1 + 1)) | , is a > b")
    assert "piped2" in server.request(2).text
    bound.run(', "fix it!" > answer')
    assert (home / "answer").read_text().strip() == "Three."
    assert not (home / "b").exists()


def test_prose_on_a_continuation_line_is_not_parsed(bound, server, home):
    (home / "b").write_text("kept")
    server.script("Read.")
    bound.type("echo piped |" + ENTER)
    bound.wait_for("pipe>")
    bound.type(", is a > b" + ENTER)
    assert "is a > b" in server.request(1).last
    assert (home / "b").read_text() == "kept"


def test_a_private_line_typed_over_a_staged_one_is_not_recorded(bound, server, turns):
    stage(bound, server, "touch ran")
    bound.run(ctrl("u") + " + echo private")
    assert not [line for line in objectives(turns) if "private" in line]


def test_a_staged_cd_moves_the_shell_before_the_turn_resumes(bound, server, home):
    (home / "sub dir").mkdir()
    stage(bound, server, "cd 'sub dir'; false", calls("read", path="here"), "Moved.")
    (home / "sub dir/here").write_text("found it")
    bound.run("")
    assert "found it" in server.request(3).last
    assert bound.run("echo $? ${PWD:t}") == ["1 sub dir"]
    assert bound.run("+ (cd ..; exit 3)") == []
    assert bound.run("echo $? ${PWD:t}") == ["3 sub dir"]


def test_a_staged_line_runs_as_shown_and_resumes(bound, server, home, turns):
    (home / "notes").touch()
    stage(bound, server, 'print -r "a!!" b\\\\c # rm notes\nset -e; exit 3', "Resumed.")
    bound.wait_for_line("set -e; exit 3")
    assert bound.run("")[:2] == ["a!! b\\c", "Resumed."]
    assert "a!! b" in server.request(2).last
    assert bound.run("echo $?") == ["3"]
    assert sum("exit 3" in line for line in objectives(turns)) == 1


def test_a_staged_edit_is_applied(bound, server, home):
    server.script(calls("write", path="new.txt", content="hello\n"), "Written.")
    bound.run(",, write it")
    bound.wait_until(lambda: bound.cursor_line().startswith("% + sigil apply "))
    assert "Written." in bound.run("")
    assert (home / "new.txt").read_text() == "hello\n"


def test_keys_typed_early_neither_run_nor_extend_a_staged_line(bound, server, home):
    gate = threading.Event()
    server.script(calls("bash", command="touch ran").held(gate))
    bound.type(",, go" + ENTER)
    bound.wait_until(lambda: server.requests)
    bound.type(ENTER + "echo later")
    bound.wait_for("echo later")
    gate.set()
    bound.wait_for("staged: Enter")
    bound.type(" more")
    bound.wait_for_line("% + touch ran more")
    bound.type(ctrl("c"))
    bound.wait_for_line("% echo later")
    assert not (home / "ran").exists()


def test_ctrl_c_and_the_switch_both_leave_resuming_to_the_user(bound, server):
    stage(bound, server, "echo wait$((1 + 1)); sleep 100")
    bound.type(ENTER)
    bound.wait_for("wait2")
    bound.run(ctrl("c"))
    bound.wait_for_prompt()
    bound.run("SIGIL_AUTO_CONTINUE=0")
    stage(bound, server, "echo done$((1 + 2))", "By hand.")
    assert bound.run("") == ["done3"]
    assert len(server.requests) == 2
    assert "By hand." in bound.run(",,")
    assert "done3" in server.request(3).last


def test_plus_takes_the_raw_line_and_knows_the_shell(bound, server, home):
    bound.run("alias say='echo said'; twice() { echo $1$1 }; word=w; setopt brace_ccl")
    assert bound.run("+ say $word {a-b} | tee copy; twice x; ls nope")[:2] == ["said w a b", "xx"]
    assert bound.run("(( $? )) && cat copy") == ["said w a b"]
    assert bound.run("""+ print -r 'a!!' "it's" '' \\# # comment""") == ["a!! it's  #"]
    bound.run("+ ls nope")
    assert "ls nope" in bound.run("?")[0]
    server.script("It is missing.")
    bound.run(",")
    assert "No such file" in server.request(1).text
    assert "+ COMMAND" in bound.run("+")[0]


def test_plus_knows_read_only_and_hidden_variables(bound):
    bound.run("readonly BUILD=out; typeset -H quiet=q; autoload colors; colors")
    assert bound.run("+ echo $BUILD/ $quiet $#reset_color") == ["out/ q 5"]
    assert bound.run("echo ${(t)quiet}") == ["scalar-hideval"]


def test_plus_is_a_job(bound, home):
    os.mkfifo(home / "gate")
    bound.type("+ echo go$[2];read word <gate; echo got $word;cd /;exit 4" + ENTER)
    bound.wait_for("go2")
    bound.type(ctrl("z"))
    bound.wait_for_prompt()
    (job,) = bound.run("jobs")
    assert "suspended" in job and "read word" in job
    bound.type("fg" + ENTER)
    bound.wait_for("continued")
    (home / "gate").write_text("it\n")
    bound.wait_for_prompt()
    assert "got it" in bound.lines()
    assert bound.run("echo $? ${PWD:t}") == [f"4 {home.name}"]


def test_commands_keep_their_time_and_privacy_and_start_no_process(bound, home, turns, sigil):
    token = "ghp_" + "a1B2" * 9
    bound.run("HISTORY_IGNORE='echo ignored*'; zshaddhistory() { [[ $1 != *refused* ]] }")
    for line in (" echo spaced", " + echo spaced", "echo ignored", "echo refused", f": {token}"):
        bound.run(line)
    bound.run("SIGIL_RECORD=0")
    bound.run("echo off")
    bound.run("unset SIGIL_RECORD; times >| before")
    for _ in range(30):
        bound.run(": 1 + 2, 3")
    bound.run("times >| after; print $EPOCHREALTIME >| now; false")
    children = [(home / name).read_text().splitlines()[1] for name in ("before", "after")]
    assert children[0] == children[1]

    (spool,) = (home / ".sigil/spool").glob("*.v1")
    assert spool.stat().st_mode & 0o077 == spool.parent.stat().st_mode & 0o077 == 0
    bound.run(": last")
    recorded = turns()
    lines = [turn["objective"] for turn in recorded[1:]]
    assert not [line for line in lines if line.startswith(("echo", "+")) or token in line]
    assert lines.count(": 1 + 2, 3") == 30
    assert recorded[-2]["outcome"] == "failed"
    assert recorded[-2]["time"] <= float((home / "now").read_text()) <= recorded[-1]["time"]
    assert token.encode() not in bound.stored()


def test_folding_while_the_shell_writes_loses_and_repeats_nothing(bound, sigil, turns):
    for batch in range(4):
        bound.type("".join(f": {batch} {number}\r" for number in range(25)))
        sigil("--version")
    bound.type("exit 7\r")
    assert bound.wait_for_exit() == 7
    typed = [f": {batch} {number}" for batch in range(4) for number in range(25)]
    assert objectives(turns) == [*typed, "exit 7"]


def test_a_torn_record_and_an_unwritable_ledger_lose_nothing_else(bound, home, sigil, turns):
    bound.run(": first")
    (spool,) = (home / ".sigil/spool").glob("*.v1")
    spool.write_bytes(spool.read_bytes() + spool.read_bytes()[:40])
    bound.run(": second")
    (home / ".sigil/events.jsonl").mkdir()
    assert "wait in the spool" in sigil("--version")
    (home / ".sigil/events.jsonl").rmdir()
    assert objectives(turns) == [": first", ": second"]


def test_an_unusable_session_folder_holds_nothing_up(bound, home, turns):
    (home / "file").touch()
    bound.run("SIGIL_SESSION_DIR=~/file/session")
    bound.run("unset SIGIL_SESSION_DIR")
    for _ in range(2):
        assert objectives(turns) == ["SIGIL_SESSION_DIR=~/file/session", "unset SIGIL_SESSION_DIR"]


def test_an_unwritable_spool_costs_one_warning(bound, home, checks):
    (home / "file").touch()
    assert "not being recorded" in bound.run("SIGIL_STATE_DIR=~/file/state")[0]
    assert bound.run("echo fine") == ["fine"]
    assert "not being recorded" in checks()["errors"]["detail"]


def test_inside_sigil_sh_nothing_is_recorded_twice(sigil, open_terminal, turns, home):
    sigil("install")
    shell = open_terminal(SIGIL, "sh")
    for line in (": once", "source ~/.zshrc", "?"):
        shell.run(line)
    assert objectives(turns) == [": once", "source ~/.zshrc"]
    assert not (home / ".sigil/spool").exists()


def test_hooks_outlast_unusual_rc_files(sigil, home, open_terminal, turns):
    rc = home / ".zshrc"
    rc.write_text(rc.read_text() + "setopt no_unset ksh_arrays no_clobber; alias print=false\n")
    sigil("install")
    rc.write_text(
        rc.read_text() + "precmd_functions=(); zle-line-init() { }; zle -N zle-line-init\n"
    )
    shell = open_terminal(ZSH)
    for line in ("source ~/.zshrc", "precmd_functions=()", "false"):
        assert shell.run(line) == []
    assert shell.run("?")[0] == "last command failed (exit 1): false"
    assert shell.run("+ echo ok") == ["ok"]
    assert objectives(turns) == ["source ~/.zshrc", "precmd_functions=()", "false", "echo ok"]


def test_each_terminal_has_its_own_session_unless_the_user_names_one(bound, open_terminal):
    (inherited,) = bound.run("echo $SIGIL_SESSION_OWNER")
    name = inherited.partition("@")[0]
    assert bound.run("zsh -ic 'echo $SIGIL_SESSION_ID'") == [name]
    pane = open_terminal(ZSH, SIGIL_SESSION_ID=name, SIGIL_SESSION_OWNER=inherited)
    assert pane.run("echo $SIGIL_SESSION_ID") != [name]
    assert open_terminal(ZSH, SIGIL_SESSION_ID="mine").run("echo $SIGIL_SESSION_ID") == ["mine"]


def test_the_sigil_command_and_slash_commands_complete(bound, home):
    (home / ".claude/commands").mkdir(parents=True)
    (home / ".claude/commands/review.md").write_text("Review it.")
    bound.run("autoload -Uz compinit; compinit -u -D")
    bound.type("sigil doc" + TAB)
    bound.wait_for_line("% sigil doctor")
    bound.type(ctrl("u") + ",, /rev" + TAB + "/us" + TAB)
    bound.wait_for_line("% ,, /review /usr/")


def test_scripts_get_the_five_functions(sigil, execute, server, home):
    sigil("install")
    server.script(says("Asked."), calls("bash", command="echo staged"), "Done.")
    (home / "script").write_text(
        "source ~/.sigil/shell/zsh/sigil.zsh\n"
        ", question\n,, task\n,,, task\n+ printf '%s\\n' 'a b'\n\\? --json >status\n"
    )
    done = execute(ZSH, "script")
    assert done.stdout.decode().splitlines() == ["Asked.", "Done.", "a b"]
    assert "+ echo staged" in done.stderr.decode()
    assert json.loads((home / "status").read_text())["state"] == "clean"


def test_without_glyphs_it_only_records(sigil, open_terminal, turns):
    sigil("install", "--no-glyphs")
    shell = open_terminal(ZSH)
    assert "command not found: ," in shell.run(", hello")[0]
    shell.run("echo kept")
    assert objectives(turns) == ["echo kept"]
    assert open_terminal(ZSH, SIGIL_DISABLE="1").run("echo $precmd_functions.") == ["."]


def test_with_its_python_gone_prose_does_not_run(sigil, home, open_terminal, checks):
    sigil("install")
    entry = home / ".sigil/shell/zsh/sigil.zsh"
    entry.write_text(entry.read_text().replace(sys.executable, os.sep + "gone"))
    shell = open_terminal(ZSH)
    assert "did not run" in "".join(shell.run(", is a > b"))
    assert not (home / "b").exists()
    assert checks()["binding"]["status"] == "fail"
    shell.run(f"path+=({os.path.dirname(SIGIL)}); sigil install")
    assert checks()["binding"]["status"] == "ok"


def test_a_repeated_line_is_read_as_it_was_the_first_time(bound):
    for _ in range(2):
        assert bound.run("+ echo ']$(echo a)[' $(( ++n ))") == ["]$(echo a)[ 1"]
        assert bound.run("+ echo other") == ["other"]
