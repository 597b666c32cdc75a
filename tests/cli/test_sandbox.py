import os
import shlex
import shutil
import socket
import sys

import pytest

from support.bubblewrap import skip_where_the_kernel_forbids_it
from support.model_server import calls
from support.repositories import contents, repository, shell


@pytest.fixture
def configure(sigil):
    def configure(text):
        sigil.state.mkdir(exist_ok=True)
        (sigil.state / "config.toml").write_text(text)

    return configure


@pytest.fixture
def confined(configure):
    skip_where_the_kernel_forbids_it()
    configure('sandbox = "workspace"')


def python(source):
    return shlex.join([sys.executable, "-Sc", source])


def test_commands_write_only_in_the_project_and_a_temp_folder(sigil, tool, confined):
    repository(sigil.cwd)
    (sigil.cwd / "out").symlink_to(sigil.home)
    (sigil.cwd / "deep").mkdir()
    sigil.cwd /= "deep"
    told = tool("bash", command="cat <<<kept >$TMPDIR/t; cp $TMPDIR/t ../a; touch ~/b ../out/c")
    assert told.startswith("exit 1") and (sigil.cwd.parent / "a").read_text() == "kept\n"
    assert sorted(os.listdir(sigil.home)) == [".sigil", ".zeta"]
    assert sigil("undo", "--yes").status == 0 and not (sigil.cwd.parent / "a").exists()


def test_edit_and_write_are_bound_through_symlinks(sigil, tool, confined):
    (sigil.home / "notes").write_text("mine")
    shell(sigil.cwd, f"ln -s {sigil.home} out; ln -s out/notes link; ln -s out/new dangling")
    for path in ("~/new", "out/new", "dangling", "../project-2/a", "d/.git/config", ".sigil/a"):
        assert "Refused by the sandbox" in tool("write", path=path, content="x"), path
    assert "Refused by the sandbox" in tool("edit", path="link", old="mine", new="x")
    assert (sigil.home / "notes").read_text() == "mine" and not (sigil.home / "new").exists()
    assert "created" in tool("write", path="new/file", content="x")


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_a_listener_is_out_of_reach_until_the_sandbox_is_off(sigil, tool, confined, family):
    with socket.socket(family) as listener:
        listener.bind(("127.0.0.1", 0) if family == socket.AF_INET else str(sigil.cwd / "s"))
        listener.listen()
        listener.setblocking(False)
        connect = python(
            f"import socket; socket.socket({family}).connect({listener.getsockname()!r})"
        )
        assert tool("bash", command=connect).startswith("exit 1")
        with pytest.raises(BlockingIOError):
            listener.accept()
        sigil("sandbox", "off")
        assert tool("bash", command=connect) == "exit 0"


def test_the_shells_pipes_are_hidden_even_inside_the_project(sigil, tool, confined):
    shell(sigil.cwd, "mkdir run; mkfifo run/messages")
    sigil.env["XDG_RUNTIME_DIR"] = str(sigil.cwd / "run")
    pipe = os.open(sigil.cwd / "run/messages", os.O_RDWR | os.O_NONBLOCK)
    tool("bash", command="echo forged >run/messages")
    os.write(pipe, b"true")
    assert os.read(pipe, 100) == b"true"
    os.close(pipe)


def test_at_home_sigils_files_and_startup_files_stay_closed(sigil, tool, confined):
    shell(sigil.home, "mkdir work; echo mine >work/zshrc; ln -s work/zshrc .zshrc")
    sigil.cwd = sigil.home
    closed = [".sigil/config.toml", ".zeta/models.toml", ".zshrc", ".gitconfig", ".sigil/new"]
    tool("bash", command=f"echo planted | tee {' '.join(closed)} work/a; mv .sigil work work/b")
    for path in closed:
        assert "Refused by the sandbox" in tool("write", path=path, content="planted")
        assert not (sigil.home / path).exists() or "planted" not in (sigil.home / path).read_text()
    assert (sigil.home / "work/a").read_text() == "planted\n"
    assert "created" in tool("write", path="notes", content="x")


def test_a_state_folder_in_the_project_can_be_neither_written_nor_moved(sigil, tool, confined):
    sigil.env["SIGIL_STATE_DIR"] = "var/state"
    sigil("sandbox", "on")
    tool("bash", command=f"{sys.executable} -m sigil_sh sandbox off; mv var old; touch var/a")
    assert sigil.status()["sandbox"]["mode"] == "workspace"
    assert (sigil.cwd / "var/a").exists()


def test_what_git_would_run_cannot_be_changed(sigil, tool, confined):
    repository(
        sigil.cwd, "mkdir hooks lib; touch shared.cfg check; git config core.hooksPath hooks"
    )
    repository(sigil.cwd / "lib/nested")
    shell(sigil.cwd, "git config include.path ../shared.cfg; ln -s ../check hooks/pre-push")
    before = contents(sigil.cwd, git=True)
    planted = ".git/config .git/commondir hooks/pre-commit shared.cfg check lib/nested/.git/config"
    told = tool(
        "bash", command=f"echo x | tee -a {planted}; mv .git a; mv lib b; git log --oneline"
    )
    assert "start" in told
    assert "Refused by the sandbox" in tool("write", path="hooks/pre-commit", content="x")
    assert contents(sigil.cwd, git=True) == before


def test_a_repository_made_inside_is_set_aside(sigil, server, confined):
    server.script(calls("bash", command="git init -q; git init -q --bare bare"), "done")
    assert "sandbox: renamed to" in sigil.do("go").err
    found = "for d in . bare .git.sandboxed; do git -C $d rev-parse --git-dir || :; done"
    assert shell(sigil.cwd, found) == b""


def test_no_skill_or_command_can_be_planted_or_changed(sigil, tool, confined):
    skill = r"printf -- '---\ndescription: Mine.\n---\nBe brief.\n'"
    repository(
        sigil.cwd,
        f"""mkdir -p .claude/commands deep/.sigil shared {sigil.home}/.agents/skills
        {skill} | tee .claude/commands/mine.md shared/SKILL.md
        ln -s $PWD/shared {sigil.home}/.agents/skills/shared""",
    )
    listed = sigil("skills").out
    new = [".agents/skills/a/SKILL.md", "new/.claude/commands/b.md", "deep/.sigil/commands/c.md"]
    paths = [*new, ".claude/commands/mine.md", "shared/SKILL.md"]
    for path in paths:
        assert "Refused by the sandbox" in tool("write", path=path, content="planted"), path
    plant = f"for p in {' '.join(paths)}; do mkdir -p $p:h; echo planted >$p; done"
    tool("bash", command=f"{plant}; git init -q .sigil/inner")
    assert not any((sigil.cwd / path).exists() for path in new)
    assert sigil("skills").out == listed and "shared" in listed
    assert not list(sigil.cwd.glob(".sigil*/inner/.git"))


@pytest.mark.parametrize(
    "layout", ["mkdir .sigil; ln -s ../own/config.toml .sigil", "ln -s own .sigil"]
)
def test_a_projects_own_sandbox_cannot_be_lifted(sigil, tool, layout):
    skip_where_the_kernel_forbids_it()
    shell(sigil.cwd, f"""mkdir own; echo 'sandbox = "workspace"' >own/config.toml; {layout}""")
    assert sigil("trust", "--yes").status == 0
    tool("bash", command="echo >>own/config.toml; rm -r .sigil")
    assert sigil.status()["sandbox"]["mode"] == "workspace"


def test_a_projects_server_is_not_started_while_the_sandbox_is_on(sigil, server, confined):
    """A confined turn may have rewritten its program."""
    (sigil.cwd / ".sigil").mkdir()
    settings = 'mcp_servers = [{name = "own", command = "touch", args = ["started"]}]'
    (sigil.cwd / ".sigil/config.toml").write_text(settings)
    assert sigil("trust", "--yes").status == 0
    for mode in ("on", "off"):
        sigil("sandbox", mode)
        server.script("Nothing to do.")
        sigil.propose("go")
        assert (sigil.cwd / "started").exists() == (mode == "off")


def test_programs_planted_in_the_project_do_not_run_outside(sigil, server, confined):
    repository(sigil.cwd)
    sigil.env["PATH"] = f"{sigil.cwd}/bin:{sigil.env['PATH']}"
    plant = "mkdir bin; print '#!/bin/sh\ntouch ~/ran' | tee bin/{git,bwrap,rg}; chmod +x bin/*"
    server.script(calls("bash", command=plant), "done", calls("grep", pattern="x"), "done")
    assert sigil.do("plant").status == sigil.do("search").status == 0
    assert not (sigil.home / "ran").exists()


def test_no_job_outlives_the_turn_or_races_a_write(sigil, server, confined):
    job = calls("bash", command="sleep 600", wait_seconds=0.05)
    server.script(job, calls("write", path="a", content="x"), "done")
    assert "sandbox: stopped job 1" in sigil.do("go").err
    assert "wait for job 1" in server.request(3).last
    assert sigil.status()["jobs"] == []


def test_a_staged_line_is_the_users_own(sigil, server, confined):
    server.script(calls("bash", command="touch ~/outside"))
    sigil("run", "--", sigil.propose("go").staged.removeprefix("+ "))
    assert (sigil.home / "outside").exists()
    assert "is not confined" in sigil("sandbox").out


@pytest.mark.skipif(sys.platform != "linux", reason="macOS always has sandbox-exec")
def test_when_it_is_unavailable_nothing_runs(sigil, server):
    (sigil.home / "zsh").symlink_to(shutil.which("zsh"))
    sigil.env["PATH"] = str(sigil.home)
    assert sigil("sandbox", "on").status == 1
    refused = sigil.do("go")
    assert refused.status == 1 and "install the package bubblewrap" in refused.err
    assert server.requests == []


def test_the_mode_is_read_live_and_a_terminal_overrides_it(sigil, configure):
    assert "sandbox: off\n" in sigil("status").out
    configure('version = 1\nsandbox = "workspace"')
    assert "sandbox: workspace (set by config.toml)\n" in sigil("status").out
    assert sigil("sandbox", "off").out == "sandbox: off (set by this terminal)\n"
    sigil("session", "clear")
    assert sigil.status()["sandbox"]["mode"] == "off"
    sigil.env["SIGIL_SESSION_ID"] = "two"
    assert sigil.status()["sandbox"]["mode"] == "workspace"
    sigil.env["SIGIL_SESSION_ID"] = "one"
    sigil("sandbox", "default")
    assert sigil.status()["sandbox"]["mode"] == "workspace"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("sandbox = true", 'sandbox is True; set it to "off" or "workspace"'),
        ('sandbx = "workspace"', "'sandbx' is no setting; there are: sandbox"),
        ("version = 2\nnew = 1", "upgrade Sigil"),
        ('version = "1"', "version is '1'"),
        ("sandbox = workspace", "line 1"),
    ],
)
def test_a_broken_config_is_named_and_stops_only_unattended_turns(
    sigil, server, configure, text, fault
):
    configure(text)
    refused = sigil.do("go")
    assert refused.status == 1 and fault in refused.err and "config.toml" in refused.err
    assert fault in sigil("status").out
    server.script("An answer.")
    asked = sigil.ask("hello")
    assert asked.out == "An answer.\n" and fault in asked.err and server.requests[-1].tools == []
