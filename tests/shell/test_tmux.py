"""tmux copies the screen to its history when all of it is erased. No draft may end up there."""

import shutil
import subprocess

import pytest

from support.terminal import ENTER, SIGIL, ctrl, environment

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")

TMUX = ["tmux", "-S", "./socket", "-f", "/dev/null"]


@pytest.fixture
def start_in_tmux(open_terminal, start_sigil):
    """A second start, whose rc waits for the test if there is a `gate`."""
    first = start_sigil("[[ ! -p gate ]] || : $(<gate)")
    first.type("exit" + ENTER)
    first.wait_for_exit()
    options = [";", "set", "destroy-unattached", ";", "set", "status", "off"]
    return first.home, lambda: open_terminal([*TMUX, "new", SIGIL, "sh", *options], home=first.home)


def history_and_screen(terminal):
    command = [*TMUX, "capture-pane", "-p", "-S", "-"]
    shown = subprocess.check_output(command, cwd=terminal.home, env=environment(terminal.home))
    return [line for line in shown.decode().splitlines() if line]


def test_the_provisional_prompt_is_not_left_in_the_history(start_in_tmux):
    home, start = start_in_tmux
    subprocess.run(["mkfifo", home / "gate"], check=True)
    sigil = start()
    sigil.wait_for_line("%")
    sigil.type("echo early" + ENTER)
    sigil.wait_for_line("% echo early")
    (home / "gate").write_text("")
    sigil.wait_for("\nearly\n%")
    assert history_and_screen(sigil) == ["% echo early", "early", "%"]


def test_a_line_on_the_top_row_is_in_the_history_once(start_in_tmux):
    _, start = start_in_tmux
    sigil = start()
    sigil.wait_for_line("%")

    def is_coloured_after_a_kill():
        sigil.type(ctrl("u") + "x")
        sigil.wait_for_line("% x")
        sigil.type(ctrl("u"))
        sigil.wait_for_line("%")
        sigil.type("'")
        sigil.wait_for_line("% '")
        return sigil.style_of("'").fg != "default"

    sigil.wait_until(is_coloured_after_a_kill, "the editor")
    sigil.type("once'" + ENTER)
    sigil.wait_for("not found: once\n%")
    assert history_and_screen(sigil) == ["% 'once'", "zsh: command not found: once", "%"]
