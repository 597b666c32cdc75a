"""The launcher as a login shell."""

import os
import shutil
import signal
import sys

import pytest

from support.processes import is_running
from support.terminal import ENTER, SIGIL, ZSH

IN_SIGIL = "echo sigil=${_sigil_runtime:+yes} login=$options[login]"
STARTUP_FILES = (".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout")


def pin_python(launcher, python):
    launcher.write_text(launcher.read_text().replace(sys.executable, str(python)))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def warnings(terminal):
    return [line for line in terminal.lines() if line and not line.startswith("%")]


@pytest.mark.parametrize("sh", [["sh"], ["bash", "--posix"]])
def test_a_login_runs_the_startup_files_in_order(launcher, home, open_terminal, sh):
    for name in STARTUP_FILES:
        append(home / name, f"echo {name} >> ~/order\n")
    shell = open_terminal(shutil.which(sh[0]), *sh[1:], launcher, SHELL=str(launcher))
    assert shell.run(IN_SIGIL) == ["sigil=yes login=on"]
    assert shell.run("env | grep -i ^_sigil") == []
    (wrapper,) = shell.run("echo $PPID")
    # Terminals take a new pane's directory from the leader of the foreground group.
    assert os.tcgetpgrp(shell.process.child_fd) == int(wrapper)
    shell.type("exit 139" + ENTER)
    assert shell.wait_for_exit() == 139
    assert (home / "order").read_text().split() == list(STARTUP_FILES)


def test_other_use_is_zsh_byte_for_byte_with_no_python(launcher, home, execute):
    pin_python(launcher, "/gone")
    (home / "script").write_text("cat; print -rn -- $1; exit 5")
    (home / ".zprofile").write_text("echo profile")
    every_byte = bytes(range(256)) * 50
    for arguments, stdin in [
        (["-c", "cat; print -rn -- $0 $1; exit 3", "name", "a b"], every_byte),
        (["-l", "-i", "-c", "echo $options[login]"], b""),
        (["script", "it's"], every_byte),
        ([], b"echo piped; exit 4"),
        (["-l"], b"echo piped"),
    ]:
        ours, zsh = (execute(shell, *arguments, stdin=stdin) for shell in (launcher, ZSH))
        assert (ours.returncode, ours.stdout, ours.stderr) == (
            zsh.returncode,
            zsh.stdout,
            zsh.stderr,
        )
        assert ours.stdout
    assert execute(launcher, stdin=b":", SSH_CONNECTION="x").stdout == b"profile\n"


def test_repeated_failures_stop_it_until_acknowledged(launcher, open_terminal, checks, sigil):
    pin_python(launcher, "/gone")
    for _ in range(3):
        shell = open_terminal(launcher)
        (warning,) = warnings(shell)
        assert "Python is gone" in warning
        assert shell.run(IN_SIGIL) == ["sigil= login=on"]
    sigil("install", "--login")
    (warning,) = warnings(open_terminal(launcher))
    assert "sigil doctor --ack" in warning
    found = checks()
    assert (found["launcher"]["status"], found["errors"]["status"]) == ("fail", "warn")
    assert checks("--ack")["launcher"]["status"] == "ok"
    assert open_terminal(launcher).run(IN_SIGIL) == ["sigil=yes login=on"]


@pytest.mark.parametrize(
    ("module", "cause"), [("ptyprocess", "ImportError: broken"), ("sigil_pty", "status 1")]
)
def test_a_broken_dependency_costs_one_line(launcher, home, open_terminal, checks, module, cause):
    (home / "broken").mkdir()
    (home / "broken" / f"{module}.py").write_text("raise ImportError('broken\\nbadly')")
    shell = open_terminal(launcher, PYTHONPATH=str(home / "broken"))
    (warning,) = warnings(shell)
    assert cause in warning
    assert shell.run(IN_SIGIL) == ["sigil= login=on"]
    assert cause in checks()["errors"]["detail"]


@pytest.mark.parametrize("sh", [["sh"], ["bash", "--posix"]])
def test_a_crash_leaves_a_working_zsh_and_a_good_run_forgives_it(launcher, open_terminal, sh):
    shell = open_terminal(shutil.which(sh[0]), *sh[1:], launcher)
    assert shell.run(IN_SIGIL) == ["sigil=yes login=on"]
    (wrapper,) = shell.run("echo $PPID")
    os.kill(int(wrapper), signal.SIGKILL)
    shell.wait_until(lambda: b"\x1b[?2004h" in shell.received.partition(b"status 137")[2])
    assert shell.text().count("sigil: ") == 1
    assert shell.run("printf 'a\\nb\\n'") == ["a", "b"]
    assert (launcher.parent / "crashes.v1").exists()
    good = open_terminal(launcher)
    good.type("exit" + ENTER)
    good.wait_for_exit()
    assert not (launcher.parent / "crashes.v1").exists()


def test_a_hangup_is_no_crash(launcher, open_terminal):
    shell = open_terminal(launcher)
    (wrapper,) = shell.run("echo $PPID")
    shell.close()
    shell.wait_until(lambda: not is_running(wrapper))
    assert [path.name for path in launcher.parent.iterdir()] == ["sigil-sh"]


def test_the_switch_gives_plain_zsh(launcher, open_terminal):
    assert open_terminal(launcher, SIGIL_DISABLE="1").run(IN_SIGIL) == ["sigil= login=on"]
    assert open_terminal(SIGIL, "sh", SIGIL_DISABLE="1").run(IN_SIGIL) == ["sigil= login=off"]


def test_exec_shell_stays_in_the_same_wrapper(launcher, open_terminal):
    shell = open_terminal(launcher, SHELL=str(launcher))
    before = shell.run("echo $PPID $SIGIL_SESSION_ID")
    shell.run("exec $SHELL -l")
    assert shell.run("echo $PPID $SIGIL_SESSION_ID") == before
    assert shell.run(IN_SIGIL) == ["sigil=yes login=on"]


@pytest.mark.parametrize(("line", "disabled"), [("exec $SHELL", "0"), (f"exec {SIGIL} sh", "1")])
def test_a_startup_file_that_starts_sigil_does_not_recurse(
    launcher, home, open_terminal, line, disabled
):
    append(home / ".zshrc", f"{line}\n")
    shell = open_terminal(launcher, SHELL=str(launcher), PS1="%% ", SIGIL_DISABLE=disabled)
    assert shell.text().count("keep starting Sigil") == 1
    assert shell.run("echo alive") == ["alive"]


def test_native_windows_is_pointed_to_wsl(execute):
    as_windows = "import os, sigil_sh.__main__ as sigil; os.name = 'nt'; sigil.main()"
    done = execute(sys.executable, "-c", as_windows, "install")
    assert done.returncode == 1
    assert b"WSL" in done.stderr
