"""The last prompt shown in a directory stands in, dimmed, while the rc files run."""

import shutil

import pytest

from support.terminal import BACKSPACE, ENTER, ctrl

RC = "PROMPT=$'%F{red}two%f\\n%% '; RPROMPT=right; [[ ! -p gate ]] || eval \"$(<gate)\""
DIMMED = b"\x1b[2mtwo"


@pytest.fixture
def restart(start_sigil):
    """Starts again, and holds the rc until the test writes it something to run."""
    first = start_sigil(RC)
    first.run("mkfifo gate")
    first.type("exit" + ENTER)
    first.wait_for_exit()
    assert DIMMED not in first.received
    return lambda **options: start_sigil(home=first.home, ready=False, **options)


def let_rc_run(sigil, script=""):
    (sigil.home / "gate").write_text(script)


def test_it_shows_what_is_typed_and_is_replaced_in_place(restart):
    sigil = restart()
    sigil.wait_until(lambda: DIMMED in sigil.received)
    sigil.type("echo onx" + BACKSPACE + "e" + ENTER + "echo tw")
    sigil.wait_until(lambda: sigil.before_cursor() == "% echo one")
    let_rc_run(sigil)
    sigil.wait_until(lambda: sigil.before_cursor() == "% echo tw")
    rows = [line.removesuffix("right").rstrip() for line in sigil.lines()]
    assert rows == ["two", "% echo one", "one", "two", "% echo tw"]
    assert sigil.screen.buffer[0][0].fg == "red"


def test_keys_typed_at_it_never_answer_a_question_and_the_next_start_skips_it(restart):
    sigil = restart()
    sigil.wait_until(lambda: DIMMED in sigil.received)
    sigil.type("yes | head -1" + ENTER)
    sigil.wait_for("% yes")
    let_rc_run(sigil, "read -q 'answer?Update? '; echo; echo said $answer")
    sigil.wait_for_line("Update?")
    assert sigil.lines() == ["Update?"]
    sigil.type("n")
    sigil.wait_for("\ny\n")
    assert sigil.lines()[1] == "said n"

    after_noise = restart()
    let_rc_run(after_noise)
    after_noise.wait_for_prompt()
    assert DIMMED not in after_noise.received


@pytest.mark.parametrize("read", ["read -s", "read -k 2"])
def test_it_gives_way_to_an_rc_that_asks_without_a_word(restart, read):
    sigil = restart()
    sigil.wait_until(lambda: DIMMED in sigil.received)
    sigil.type("echo said $word" + ENTER)
    sigil.wait_for("% echo")
    let_rc_run(sigil, f"{read} word")
    sigil.wait_until(lambda: not sigil.lines())
    sigil.type("ok" + ENTER)
    sigil.wait_for("\nsaid ok")


def test_ctrl_c_still_stops_a_stuck_rc(restart):
    sigil = restart()
    sigil.wait_until(lambda: DIMMED in sigil.received)
    with open(sigil.home / "gate", "w"):
        sigil.type(ctrl("c"))
        sigil.wait_until(lambda: b"^C" in sigil.received)
    sigil.wait_for_prompt()


def test_it_is_not_painted_at_another_width(restart):
    sigil = restart(columns=60)
    let_rc_run(sigil)
    sigil.wait_for_prompt()
    assert DIMMED not in sigil.received


def test_keys_typed_at_it_do_not_answer_a_line_editor_either(restart):
    sigil = restart()
    sigil.wait_until(lambda: DIMMED in sigil.received)
    sigil.type("echo $name again" + ENTER)
    sigil.wait_for("% echo")
    let_rc_run(sigil, "vared -cp 'Name? ' name")
    sigil.wait_for_line("Name?")
    sigil.type("mine" + ENTER)
    sigil.wait_for("\nmine again\n")
    sigil.wait_for_editor()


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("how", ["exec", "command"])
def test_keys_typed_at_it_reach_a_tmux_that_the_rc_starts(restart, how):
    sigil = restart()
    sigil.wait_until(lambda: DIMMED in sigil.received)
    sigil.type("echo in ${TMUX:+tmux}" + ENTER)
    sigil.wait_for("% echo")
    let_rc_run(sigil, f"{how} tmux -S ./socket -f /dev/null new zsh -f \\; set destroy-unattached")
    sigil.wait_for("in tmux")
