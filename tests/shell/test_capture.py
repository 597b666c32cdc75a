"""`+`, `?` and the record of commands."""

import pytest

from support.terminal import ENTER, ctrl


def seen_by_the_model(sigil, server):
    server.script("Seen.")
    sigil.run(", what happened")
    return server.requests[-1].last


def test_the_model_sees_a_captured_failure(sigil, server):
    assert "nope" in sigil.run("+ ls nope")[0]
    assert "ls nope" in sigil.run("?")[0]
    server.script("Fixed.")
    sigil.run(',, "fix that"')
    assert "No such file or directory" in server.request(1).last


def test_status_exits_1_until_a_command_succeeds_and_calls_no_model(sigil, server):
    assert sigil.run("?")[0] == "clean"
    sigil.run("false")
    sigil.run("?")
    sigil.run("sigil status")
    shown = sigil.run("? > /dev/null; echo $?; true")
    assert shown == ["1"]
    sigil.run("true")
    shown = sigil.run("?")
    assert shown[0] == "clean"
    assert any("scripted -> test-model" in line for line in shown)
    assert server.requests == []


def test_a_captured_line_runs_in_the_real_shell(start_sigil):
    sigil = start_sigil("alias greet='echo hello'")
    for line in ("+ mkdir x", "+ cd x", "+ export A=1", "+ typeset B=2", "+ sleep 5 &"):
        sigil.run(line)
    assert sigil.run("+ greet ${PWD:t} $A $B | tr h H") == ["Hello x 1 2"]
    assert "sleep 5" in sigil.run("jobs")[0]
    sigil.run("+ no-such-command")
    assert sigil.run("echo $?; disown; kill $!")[0] == "127"


def test_output_shows_as_it_comes_and_ctrl_z_works(sigil):
    sigil.type("+ sh -c 'echo early; exec cat'" + ENTER)
    sigil.wait_for("\nearly")
    sigil.type(ctrl("z"))
    sigil.wait_for("zsh: suspended  sh -c")
    sigil.wait_for_prompt()
    sigil.type("fg" + ENTER)
    sigil.wait_for("continued")
    # zsh says so before it hands the terminal over.
    sigil.type("awake" + ENTER)
    sigil.wait_for("awake", 2)
    sigil.type(ctrl("c"))
    sigil.wait_for_prompt()
    assert sigil.run("echo $?") == ["130"]


def test_a_capture_is_what_was_left_on_screen(sigil, server):
    (sigil.home / "show").write_text(
        r"""
        printf '\033[31mred\033[0m\n10%%\r100%%\n'; echo oops >&2
        printf '\033[?1049hfull screen\033[?1049l'; printf 'last'; exit 1
        """
    )
    sigil.run("+ sh show")
    seen = seen_by_the_model(sigil, server)
    assert "red\n100%\noops\nlast\n" in seen
    assert "full screen" not in seen


def test_output_is_stored_only_after_a_plus(sigil, server):
    sigil.run("echo private$((6 * 7)); false")
    assert "private42" not in seen_by_the_model(sigil, server)
    assert b"private42" not in sigil.stored()
    assert "echo private" in sigil.run("+")[0]
    assert "private42" in seen_by_the_model(sigil, server)


def test_a_bare_plus_with_nothing_before_it_says_so(sigil):
    assert "no command has run" in sigil.run("+")[0]


def test_a_line_recalled_by_expansion_is_captured_again(sigil):
    sigil.run("n=1")
    sigil.run("+ echo run$((n++))")
    sigil.run("!!")
    assert b"run2" in sigil.stored()


def test_a_password_under_plus_is_stored_nowhere(sigil):
    sigil.type("+ read -s 'p?Password: '; echo; echo length $#p" + ENTER)
    sigil.wait_for_line("Password:")
    sigil.run("hunter2")
    stored = sigil.stored()
    assert b"length 7" in stored
    assert b"hunter2" not in stored + sigil.received


def test_tokens_are_masked_in_the_record_and_the_request(sigil, server):
    token = "ghp_" + "aB3" * 12
    sigil.run(f"+ echo {token}")
    assert token not in seen_by_the_model(sigil, server)
    assert token.encode() not in sigil.stored()


def test_each_command_is_recorded(sigil, ledger):
    for line in ("mkdir d; cd d", "", "for x in 1", "do (exit 3); done", "echo )", "?"):
        sigil.run(line)
    recorded = [(turn["objective"], turn["cwd"], turn["outcome"]) for turn in ledger(sigil)]
    assert recorded == [
        ("mkdir d; cd d", str(sigil.home), "executed"),
        ("for x in 1\ndo (exit 3); done", str(sigil.home / "d"), "failed"),
        ("echo )", str(sigil.home / "d"), "failed"),
    ]
    assert "mkdir d; cd d" in "\n".join(sigil.run("sigil log | cat"))


@pytest.mark.parametrize(
    ("rc", "line"),
    [
        ("", " echo hidden"),
        ("", " + echo hidden"),
        ("SIGIL_RECORD=0", "echo hidden"),
        ("HISTORY_IGNORE='(ls|*hidden*)'", "echo hidden"),
        ("zshaddhistory() { [[ $1 != *hidden* ]] }", "echo hidden"),
        ("f() { [[ $1 != *hidden* ]] || return 2 }; zshaddhistory_functions=(f)", "echo hidden"),
        ("setopt hist_ignore_space; alias quietly=' echo'", "quietly hidden"),
    ],
)
def test_what_is_kept_out_of_history_is_not_recorded(start_sigil, rc, line):
    sigil = start_sigil(rc)
    assert sigil.run(line) == ["hidden"]
    sigil.run("SIGIL_RECORD=1; echo shown")
    stored = sigil.stored()
    assert b"echo shown" in stored
    assert b"hidden" not in stored


def test_history_hooks_run_once_and_see_glyph_lines_as_typed(start_sigil, server):
    rc = "zshaddhistory() { print -rn -- $1 >> seen }; preexec() { print -r -- $1 >> seen }"
    sigil = start_sigil(rc)
    server.script("An answer.")
    lines = [", what's this", "+ echo a", "?"]
    for line in lines:
        sigil.run(line)
    assert (sigil.home / "seen").read_text().splitlines() == [x for x in lines for _ in "12"]


def test_an_unwritable_state_folder_costs_one_line(start_sigil):
    sigil = start_sigil(files={".sigil": "a file"})
    for word in ("one", "two", "three"):
        assert word in sigil.run(f"+ echo {word}")
    assert sigil.text().count("not being recorded") == 1


@pytest.mark.parametrize("line", ["echo hidden!nothing", "echo hidden)"])
@pytest.mark.parametrize("rc", ["HISTORY_IGNORE='*hidden*'", "zshaddhistory() { false }"])
def test_history_rules_also_cover_a_line_that_zsh_rejects(start_sigil, rc, line):
    sigil = start_sigil(rc)
    assert "zsh: " in sigil.run(line)[0]
    assert b"hidden" not in sigil.stored()
