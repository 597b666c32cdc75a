"""Lines that are no glyph behave as in plain zsh."""

import time
from functools import partial

import pytest

from support.processes import is_asleep
from support.terminal import ENTER, UP, ctrl, pasted


def test_state_carries_from_line_to_line(twins):
    twins.run("mkdir d; cd d; x=1; typeset -a list=(a b); f() { echo f$1 }; alias g='f 2'")
    assert twins.run("echo ${PWD:t} $x $list; g") == ["d 1 a b", "f2"]


def test_status_and_last_argument_survive_the_prompt(twins):
    twins.run("true | (exit 3) | sh -c 'exit 7' last")
    twins.run("")
    assert twins.run("echo $? $pipestatus $_") == ["7 0 3 7 last"]


def test_history_expansion(twins):
    twins.run("echo one two")
    assert twins.run("!! three") == ["echo one two three", "one two three"]
    assert twins.run("^two^2") == ["echo one 2 three", "one 2 three"]
    assert twins.run("echo !$") == ["echo three", "three"]
    assert twins.run("!nothing") == ["zsh: event not found: nothing"]


def test_hist_verify_puts_the_expansion_in_the_prompt(start_twins):
    twins = start_twins("setopt hist_verify")
    twins.run("echo one")
    twins.run("!! two")
    twins.wait_for_line("% echo one two")
    twins.press(" ", "3")
    assert "one two 3" in twins.run("")


def test_parse_errors_are_shown(twins):
    assert twins.run("echo )") == ["zsh: parse error near `)'"]
    assert twins.run("echo $?") == ["1"]


def test_unfinished_commands_and_heredocs(twins):
    for line in ("for x in 1 2", "do echo $x", "done", "cat > f <<EOF", ", no glyph", "+ x", "?"):
        twins.run(line)
    twins.run("EOF")
    assert twins.file("f") == b", no glyph\n+ x\n?\n"


def test_ctrl_c_drops_a_line_or_an_unfinished_command(twins):
    twins.press(*"echo no", ctrl("c"))
    twins.wait_for_prompt()
    assert twins.run("echo $?") == ["130"]
    twins.run("echo 'open")
    twins.press("x", ctrl("c"))
    twins.wait_for_prompt()
    assert twins.run("echo after") == ["after"]


def test_spelling_correction(start_twins):
    twins = start_twins("setopt correct")
    twins.run("echo $$ >pid")
    twins.type("ehco fixed" + ENTER)
    twins.wait_for("[nyae]?")
    # zsh takes a key that comes before it reads for typeahead, and answers no.
    for terminal in twins.both:
        terminal.wait_until(partial(is_asleep, int((terminal.home / "pid").read_text())))
    twins.type("y")
    twins.wait_for("\nfixed")
    twins.wait_for_prompt()


def test_vared_and_select_read_a_line_of_their_own(twins):
    twins.run("v=old; vared v; echo got $v")
    twins.press(*" , x")
    assert twins.run("") == ["got old , x"]
    twins.run("select s in a b; do echo chose $s; break; done")
    assert "chose b" in twins.run("2")


@pytest.mark.parametrize(
    "output",
    [
        r"no newline",
        r"\xff\xfe invalid \xc3\n",
        r"\0\1\2\x1d\x1e\x1f binary\n",
        r"\33]133;A\a\33]133;D;0\a\33]7;file:///\a\33[6973~ markers\n",
    ],
)
def test_any_output_arrives_whole(twins, output):
    twins.run(f"printf '{output}'")
    assert output.encode().decode("unicode_escape").encode("latin-1")[:-1] in twins.sigil.received
    assert twins.run("echo next") == ["next"]


def test_a_nested_shell(twins):
    twins.run("zsh")
    assert twins.run("echo inner $SHLVL") == ["inner 2"]
    twins.run("exit 4")
    assert twins.run("echo $? $SHLVL") == ["4 1"]


def test_job_control(start_twins):
    twins = start_twins()
    twins.type("sh -c 'echo up; exec cat'" + ENTER)
    twins.wait_for("\nup")
    for stops in (1, 2):
        twins.type(ctrl("z"))
        twins.wait_for("zsh: suspended", stops)
        twins.wait_for_prompt()
        twins.type(ctrl("z") + ctrl("u") + "fg" + ENTER)
        twins.wait_for("continued", stops)
        twins.type(f"alive{stops}" + ENTER)
        twins.wait_for(f"alive{stops}", 2)
    twins.type(ctrl("z"))
    twins.wait_for("zsh: suspended", 3)
    twins.wait_for_prompt()
    assert twins.run("exit") == ["zsh: you have suspended jobs."]
    twins.type("exit 5" + ENTER)
    assert [terminal.wait_for_exit() for terminal in twins.both] == [5, 5]


def test_vim_suspends_and_resumes(sigil):
    sigil.type("vim -u NONE -N note" + ENTER)
    sigil.wait_for('"note" [New]')
    for number in (1, 2):
        sigil.type(f"Aword{number} \x1b")
        sigil.wait_for(f"word{number}")
        sigil.type(ctrl("z"))
        sigil.wait_until(lambda n=number: sigil.received.count(b"zsh: suspended") == n)
        sigil.wait_until(sigil.is_editing)
        screens = sigil.received.count(b"\x1b[?1049h")
        sigil.type("fg" + ENTER)
        sigil.wait_until(lambda n=screens: sigil.received.count(b"\x1b[?1049h") > n)
    sigil.type(":wq" + ENTER)
    sigil.wait_until((sigil.home / "note").exists)
    sigil.wait_until(lambda: (sigil.home / "note").read_text() == "word1 word2 \n")


def test_a_password_is_hidden_and_delivered(twins):
    twins.type("read -s 'p?Password: '; echo; echo $#p" + ENTER)
    twins.wait_for_line("Password:")
    assert twins.run("hunter2")[-1:] == ["7"]
    assert b"hunter2" not in twins.sigil.received


def test_ctrl_d_exits_with_the_last_status(twins):
    twins.run("(exit 9)")
    twins.type(ctrl("d"))
    zsh, sigil = (terminal.wait_for_exit() for terminal in twins.both)
    assert sigil == zsh


def test_keys_typed_during_a_command_reach_whoever_reads_next(twins):
    twins.run("mkfifo gate")
    twins.type("echo waiting; cat gate; read a; echo $a > got" + ENTER)
    twins.wait_for("\nwaiting")
    twins.type("first" + ENTER + "echo second >> got" + ENTER + "echo thi")
    twins.wait_for("echo thi")
    for terminal in twins.both:
        (terminal.home / "gate").write_text("")
    twins.wait_for_line("% echo thi")
    twins.run("rd >> got")
    assert twins.file("got") == b"first\nsecond\nthird\n"


def test_keys_read_past_enter_go_to_the_command(twins):
    twins.type("read a; echo $a > got" + ENTER + "for read" + ENTER + "echo done" + ENTER)
    twins.wait_for("\ndone")
    assert twins.file("got") == b"for read\n"


def test_no_key_is_lost_across_the_end_of_a_command(sigil):
    lines = [f"/bin/echo {number} >> got" for number in range(150)]
    for key in ENTER.join([*lines, "echo 'the' end", ""]):
        sigil.type(key)
        sigil.pump(0.0002)
    sigil.wait_for("\nthe end")
    assert (sigil.home / "got").read_text().split() == [str(number) for number in range(150)]


@pytest.mark.parametrize("size", [1024, 4097, 100_000])
def test_a_paste_is_exact_and_waits_for_enter(sigil, size):
    text = ("é0123456789\tabcdefghijklmnopqrstuvwxyz \\ $x !! " * 2 + "\n") * size
    text = text.encode()[:size].decode(errors="ignore")
    sigil.type(pasted(f"touch ran\nprint -rn -- '{text}' > got # END".replace("\n", "\r")))
    sigil.wait_for("# END")
    assert not (sigil.home / "ran").exists()
    sigil.run(ctrl("w") * 2)
    assert (sigil.home / "got").read_text() == text


@pytest.mark.parametrize("size", [1024, 4097, 100_000])
def test_a_paste_into_vim_is_exact(sigil, size):
    text = ("0123456789 abcdefghijklmnopqrstuvwxyz\n" * size)[: size - 1] + "$"
    sigil.type("vim -u NONE -N -n got; echo 'vim' left" + ENTER)
    sigil.wait_for('"got" [New]')
    sigil.type("i" + pasted(text.replace("\n", "\r")) + "\x1b:wq" + ENTER)
    sigil.wait_until(lambda: b"vim left" in sigil.received)
    assert (sigil.home / "got").read_text() == text + "\n"


def test_history_is_kept_as_zsh_keeps_it(twins):
    twins.run("echo 'naïve 日本'")
    twins.run("for x in 1")
    twins.run("do echo $x; done")
    twins.press(UP, UP, UP)
    twins.wait_for_line("% echo 'naïve 日本'")
    twins.type(ctrl("u") + "exit" + ENTER)
    for terminal in twins.both:
        terminal.wait_for_exit()
    assert twins.file(".history").count(b"\n") == 4


def test_two_shells_share_a_long_history_and_one_is_killed(start_sigil):
    old = "".join(f"echo old {number}\n" for number in range(50_000))
    first = start_sigil("setopt inc_append_history", files={".history": old})
    second = start_sigil(home=first.home)
    first.run("echo first")
    second.run("+ echo second")
    first.process.kill(9)
    first.wait_for_exit()
    second.type("exit" + ENTER)
    second.wait_for_exit()
    assert (first.home / ".history").read_text() == old + "echo first\n+ echo second\nexit\n"


def test_every_ctrl_c_on_a_line_is_followed_by_a_whole_prompt(sigil):
    sigil.wait_for_editor()
    for _ in range(400):
        sigil.type("echo dropped >> got")
        sigil.wait_for_line("% echo dropped >> got")
        sigil.type(ctrl("c"))
        sigil.wait_for_prompt()


def test_keys_just_after_ctrl_c_are_kept(sigil):
    for number in range(15):
        sigil.run("")
        sigil.type("junk")
        sigil.wait_for_line("% junk")
        sigil.type(ctrl("c"))
        sigil.pump(number / 2000)
        sigil.type(f"echo kept $(({number}))" + ENTER)
        sigil.wait_for(f"\nkept {number}\n%")


def test_ctrl_c_in_the_middle_of_our_hooks_leaves_the_shell_working(sigil):
    for number in range(150):
        sigil.type("true" + ENTER)
        for _ in range(number % 10):
            sigil.pump(0.0005)
        sigil.type(ctrl("c"))
        sigil.pump(0.005)

    def runs_commands():
        sigil.type(ctrl("u") + " echo 'it' works" + ENTER)
        sigil.pump(0.1)
        return b"it works" in sigil.received

    sigil.wait_until(runs_commands)


def test_ctrl_c_right_behind_enter_needs_no_further_key(sigil):
    for step in range(60):
        sigil.type("true")
        sigil.pump(0.02)
        sigil.pump(0.02)
        prompts = sigil.received.count(b"\x1b[?2004h")
        sigil.type(ENTER)
        time.sleep(step / 50_000)  # Sweeps the moments at which ZLE takes the line.
        sigil.type(ctrl("c"))
        sigil.wait_until(lambda seen=prompts: sigil.received.count(b"\x1b[?2004h") > seen)
        sigil.wait_for_prompt()
