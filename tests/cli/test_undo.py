import json
import os
import threading
import time

import pytest

from sigil_ledger.ledger import Ledger
from sigil_ledger.snapshot_references import drop_snapshots
from sigil_ledger.snapshots import MAX_AGE_DAYS, SnapshotStore
from support.model_server import calls, says
from support.repositories import contents, repository, shell


@pytest.fixture
def do(sigil, server):
    """A `,,,` turn. A step is a command, or a scripted reply."""

    def do(*steps):
        replies = (calls("bash", command=s) if isinstance(s, str) else s for s in steps)
        server.script(*replies, "done")
        ran = sigil.do("tidy up")
        assert ran.status == 0, ran.err
        return ran

    return do


def write(path, content):
    return calls("write", path=path, content=content)


def test_edits_and_writes_are_undone_and_the_undo_too(sigil, do):
    shell(sigil.cwd, r"printf 'one\r\ntwo\r\n' >a; chmod 751 a; ln a twin; mkdir empty")
    before = contents(sigil.cwd)
    ran = do(calls("edit", path="a", old="two", new="2"), write("empty/new/b", "b\n"))
    assert ran.err.endswith("changed a, empty/new/b · sigil diff · sigil undo\n")
    after, diff = contents(sigil.cwd), sigil("diff").out
    assert "changed a\n" in diff and "-two^M\n  +2^M" in diff and "created empty/new/b" in diff

    undone = sigil("undo", "--yes")
    assert undone.status == 0 and undone.out.startswith(diff)
    assert contents(sigil.cwd) == before
    assert [turn["workflow"] for turn in sigil.turns("--touched", "a")] == ["undo", "do"]
    assert sigil("undo", "--yes").status == 0
    assert contents(sigil.cwd) == after


START = r"""
mkdir d; for name in clean dirty private d/x to-folder "$(printf 'odd\n\033[2J name')"; do
  echo "$name" >"$name"; done
chmod 600 private; ln -s clean link; echo '*.log' >.gitignore"""


@pytest.mark.parametrize(
    "command",
    [
        "echo more | tee -a clean dirty untracked odd*; mkdir -p n/e; echo new >n/e/w",
        "rm -r private d link untracked dirty odd*",
        "chmod 755 clean; chmod 644 private; ln -sf dirty link; rm dirty; ln -s /nowhere dirty",
        "rm -r d to-folder; echo file >d; mkdir to-folder; echo x >to-folder/x",
        "mv d e; ln -s e d",
        "echo more >>clean; git add -A; git -c user.name=a -c user.email=a@b commit -qm next",
        "git checkout -qf --orphan other; git rm -qrf .",
        "git reset -q --hard; git clean -qf",
        "rm .gitignore; echo untracked >.git/info/exclude; echo more >>untracked",
    ],
)
def test_what_a_command_changed_is_restored_exactly(sigil, do, command):
    repository(sigil.cwd, START)
    shell(sigil.cwd, "echo unsaved >>dirty; echo mine >untracked; echo kept >ignored.log")
    before = contents(sigil.cwd)
    do(command)
    after = contents(sigil.cwd)
    assert after != before
    undone = sigil("undo", "--yes")
    assert (undone.status, contents(sigil.cwd)) == (0, before), undone
    assert "\x1b" not in undone.out
    assert (sigil("undo", "--yes").status, contents(sigil.cwd)) == (0, after)


def test_true_bytes_come_back_and_git_runs_and_writes_nothing(sigil, do):
    repository(
        sigil.cwd,
        r"""git config core.autocrlf true; git config filter.swap.clean 'tr ab ba'
        echo '*.swapped filter=swap' >.gitattributes; echo ab >a.swapped
        printf 'one\r\ntwo\r\n' >crlf; printf 'one\ntwo\n' >lf; echo old >assumed""",
    )
    shell(
        sigil.cwd,
        """git update-index --assume-unchanged assumed; git update-index --split-index
        echo new >assumed; printf '#!/bin/sh\ntouch ../ran\n' >.git/hooks/post-index-change
        chmod +x .git/hooks/*; git config core.fsmonitor .git/hooks/post-index-change
        for way in clean smudge; do git config filter.swap.$way 'touch ../ran'; done""",
    )
    before = contents(sigil.cwd, git=True)
    do("echo XY | tee a.swapped crlf lf assumed")
    assert sigil("undo", "--yes").status == 0
    assert contents(sigil.cwd, git=True) == before
    assert not (sigil.cwd.parent / "ran").exists()


def test_submodules_and_nested_repositories_are_covered(sigil, do):
    repository(sigil.home / "library", "echo library >file")
    repository(sigil.cwd, f"git submodule add {sigil.home}/library module")
    repository(sigil.cwd / "nested", "echo nested >file")
    before = contents(sigil.cwd)
    do("rm module/file; echo more | tee -a nested/file nested/new module/new")
    assert (sigil("undo", "--yes").status, contents(sigil.cwd)) == (0, before)


def test_what_cannot_be_covered_is_named_and_left(sigil, do):
    repository(sigil.cwd, r"git config core.autocrlf input; printf 'a\r\nb\n' >mixed; echo a >a")
    (sigil.cwd / "huge").touch()
    os.truncate(sigil.cwd / "huge", 2_000_000_000)
    commit = "git -c user.name=a -c user.email=a@b commit -qm next a"
    assert "(in part)" in do(f"echo new | tee huge mixed a; {commit}; git init -q inner").err
    left = sigil("undo", "--yes").out.partition("Undo does not cover:")[2]
    for gap in ("huge: it is over 20 MB", "mixed line", "HEAD", "new repository", "ignored files"):
        assert gap in left
    assert shell(sigil.cwd, "cat a huge mixed") == b"a\nnew\nnew\n"


def test_a_file_that_was_moved_in_from_out_of_sight_is_not_removed(sigil, do, monkeypatch):
    repository(sigil.cwd, "echo '*.log' >.gitignore; echo a >a")
    shell(sigil.cwd, "echo mine >kept.log; echo paper >../paper; echo model >../model")
    if shell(sigil.cwd, "stat -c %W a || echo 0") == b"0\n":
        pytest.skip("no birth times here")
    shell(sigil.cwd, "touch -t 202001010000 a kept.log ../paper ../model")
    monkeypatch.setattr("sigil_sh.undo.arrivals.COARSEST_DATES_SECONDS", 0)
    moves = "mv kept.log kept.txt; mv ../paper .; mv a b; cp -p ../model ."
    assert "(in part)" in do(moves).err
    left = sigil("undo", "--yes").out.partition("Undo does not cover:")[2]
    assert "kept.txt: it was moved here" in left and "paper: it was moved here" in left
    assert shell(sigil.cwd, "ls; cat kept.txt paper") == b"a\nkept.txt\npaper\nmine\npaper\n"


def test_outside_git_commands_are_said_to_be_uncovered(sigil, do):
    assert do("touch a").err.endswith("what commands did outside a git work tree\n")
    assert "is known to have changed a file" in sigil("undo", "--yes").err


def test_a_home_folder_under_git_is_not_copied(sigil, do):
    repository(sigil.home, "echo old >.zshrc")
    shell(sigil.home, "echo diary >diary; mkdir work; echo old >work/untracked")
    sigil.cwd = sigil.home
    do("echo new >.zshrc")
    assert "untracked files, since the work tree is the home" in sigil("undo", "--yes").out
    sigil.cwd = sigil.home / "work"
    do("echo new >untracked")
    assert sigil("undo", "--yes").status == 0
    assert shell(sigil.home, "cat .zshrc work/untracked") == b"old\nold\n"
    assert {path.read_text() for path in sigil.state.glob("snapshots/v1/*")} == {"old\n", "new\n"}


def test_a_file_saved_between_commands_is_not_the_turns(sigil, server):
    repository(sigil.cwd, "echo old >mine")
    saved = threading.Event()
    second = calls("bash", command="touch two").held(saved)
    server.script(write("edited", "x"), calls("bash", command="touch one"), second, says("done"))
    _, turn = sigil.begin("step", "--workflow", "do", "go")
    sigil.wait_until(lambda: len(server.requests) == 3)
    (sigil.cwd / "mine").write_text("saved\n")
    saved.set()
    turn.result()
    written, _, found = sigil("diff").out.partition("while a command ran")
    assert "edited" in written and "created one" in found and "created two" in found
    assert "go" in sigil("blame", "two").out and not sigil("blame", "mine").out
    assert sigil("undo", "--yes").status == 0
    assert shell(sigil.cwd, "cat *") == b"saved\n"


@pytest.mark.parametrize("since", ["echo later >d/b", "chmod +x a", "rm a", "mv d e; ln -s e d"])
def test_a_file_that_changed_since_stops_all_of_it(sigil, do, since):
    shell(sigil.cwd, "mkdir d; echo old | tee a d/b")
    do(write("a", "new"), write("d/b", "new"), write("c", "new"))
    shell(sigil.cwd, since)
    before, refused = contents(sigil.cwd), sigil("undo", "--yes")
    assert refused.status == 1 and "1 file changed since" in refused.err
    assert contents(sigil.cwd) == before


def test_a_named_turn_is_undone_once_and_only_when_agreed(sigil, do):
    do(write("first", "1"))
    do(write("second", "2"))
    first = sigil.turns()[1]["turn_id"][:8]
    unasked = sigil.cold("undo", first, stdin=b"y\n")
    assert unasked.status == 1 and f"sigil undo {first} --yes" in unasked.err
    assert sigil("undo", first, "--yes").status == 0
    assert list(contents(sigil.cwd)) == ["second"]
    assert "nothing to undo" in sigil("undo", first, "--yes").err
    assert sigil("undo", "nonsense").status == 2


def test_another_terminal_undoes_only_in_the_same_project(sigil, do):
    do(write("a", "1"))
    project, sigil.cwd, sigil.env["SIGIL_SESSION_ID"] = sigil.cwd, sigil.home, "two"
    assert sigil("undo", "--yes").status == 1
    sigil.cwd = project
    assert (sigil("undo", "--yes").status, contents(project)) == (0, {})


def test_sigil_run_and_apply_are_undone_as_the_turn_that_staged_them(sigil, server):
    repository(sigil.cwd, "echo old >a")
    before = contents(sigil.cwd)
    server.script(calls("bash", command="rm a"), write("b", "new"))
    sigil.propose("remove a")
    sigil("run", "--", "touch unrelated")
    assert sigil("run", "--", "rm a").status == 0
    assert sigil(*sigil.propose().staged.split()[2:]).status == 0
    (change,) = json.loads(sigil("blame", "a", "--json").out)["changes"]
    assert change["turn"]["objective"] == "remove a"
    assert sigil("undo", "--yes").status == sigil("undo", change["turn"]["turn_id"], "-y").status
    (sigil.cwd / "unrelated").unlink()
    assert contents(sigil.cwd) == before


def test_a_failure_halfway_changes_everything_back(sigil, do):
    repository(sigil.cwd, "echo a >a; seq 100000 >big")
    do("echo new | tee a big created")
    after = contents(sigil.cwd)
    limited = "import resource as r, runpy; r.setrlimit(r.RLIMIT_FSIZE, (300_000, 300_000)); "
    limited += "import sys; del sys.argv[1:3]; runpy.run_module('sigil_sh', run_name='__main__')"
    failed = sigil.cold("undo", "--yes", python=["-c", limited])
    assert failed.status == 1 and "nothing was undone" in failed.err
    assert contents(sigil.cwd) == after
    assert len(sigil.turns("--touched", "a")) == 1


def test_old_copies_go_and_undo_says_so(sigil, do):
    (sigil.cwd / "a").write_text("old")
    do(write("a", "new"))
    first = sigil.turns()[0]["turn_id"]
    long_ago = time.time() - (MAX_AGE_DAYS + 1) * 86_400
    for path in sigil.state.glob("snapshots/**/*"):
        os.utime(path, (long_ago, long_ago))
    do(write("b", "recent"))
    assert [path.read_text() for path in sigil.state.glob("snapshots/v1/*")] == ["recent"]
    refused = sigil("undo", first, "--yes")
    assert refused.status == 1 and "a: its copy is not here" in refused.out


def test_the_least_recently_used_copies_go_first(sigil):
    store = SnapshotStore(str(sigil.state))
    hashes = [store.put(bytes([number]) * 10_000) for number in range(3)]
    for path in sigil.state.glob("snapshots/v1/*"):
        os.utime(path, (time.time() - 100 + path.read_bytes()[0],) * 2)
    store.renew(hashes[0])
    store.prune(max_bytes=25_000)
    assert list(map(store.holds, hashes)) == [True, False, True]


def test_dropping_a_turns_copies_spares_those_of_others(sigil, do):
    do(write("a", "shared"))
    do(write("a", "secret"))
    drop_snapshots(Ledger(str(sigil.state)), [sigil.turns()[0]["turn_id"]])
    assert [path.read_text() for path in sigil.state.glob("snapshots/v1/*")] == ["shared"]


def test_an_imported_turn_brings_no_copies_and_restores_nothing(sigil, do):
    repository(sigil.cwd, "echo private >a")
    do("rm a")
    bundle = sigil("log", "export").out
    assert "file_change" in bundle and "private" not in bundle
    sigil.env["SIGIL_STATE_DIR"] = str(sigil.home / "elsewhere")
    assert sigil("log", "import", "-", stdin=bundle.encode()).status == 0
    refused = sigil("undo", "--yes")
    assert refused.status == 1 and "a: its copy is not here" in refused.out


@pytest.mark.parametrize(
    "layout",
    [
        "git init --object-format=sha256; echo old >a; git add a; git commit -m a",
        "git init; echo old >a",
        "git init ../main; cd ../main; echo old >a; git add a; git commit -m a; "
        "git worktree add ../project",
        "git init; mkdir d; echo old | tee a d/b; git add .; git commit -m a; "
        "git sparse-checkout set --sparse-index none",
    ],
)
def test_every_layout_of_repository_is_covered(sigil, do, layout):
    shell(sigil.cwd, layout)
    before = contents(sigil.cwd, git=True)
    do("echo new | tee a b")
    assert (sigil("undo", "--yes").status, contents(sigil.cwd, git=True)) == (0, before)


def test_when_git_itself_is_removed_what_was_copied_comes_back(sigil, do):
    repository(sigil.cwd, "echo old >clean")
    (sigil.cwd / "untracked").write_text("mine")
    do("rm -rf $PWD")
    assert "clean: git no longer has its earlier content" in sigil("undo", "--yes").out
    assert (sigil.cwd / "untracked").read_text() == "mine"


def test_undo_does_not_write_through_a_hard_link_that_a_command_made(sigil, do):
    repository(sigil.cwd, "echo a >a; echo b >b")
    shell(sigil.home, "echo outside >outside")
    before = contents(sigil.cwd)
    do(f"ln -f b a; ln -f {sigil.home}/outside c; mv c b")
    assert (sigil("undo", "--yes").status, contents(sigil.cwd)) == (0, before)
    assert (sigil.home / "outside").read_text() == "outside\n"
    assert len(sigil.turns("--workflow", "undo")) == 1


def test_changes_to_files_that_have_long_been_still_are_found(sigil, do):
    """Git alone watches those, and from the second look on their modes are remembered ones."""
    many = "mkdir many; (cd many; touch $(seq 200))"
    repository(sigil.cwd, f"{START}; {many}; echo assumed >assumed")
    shell(sigil.cwd, "git update-index --assume-unchanged assumed; echo mine >untracked")
    shell(sigil.cwd, "mv d ../aside; cp -R ../aside d; chmod 600 d/x")
    made = time.time()
    sigil.wait_until(lambda: time.time() > made + 2)
    do(":")
    shell(sigil.cwd, "rm -r d; mv ../aside d")  # To git, d/x is again as it always was.
    (kept,) = sigil.state.glob("snapshots/*/*.kept")
    taken = kept.stat().st_ino
    shell(sigil.cwd, "chmod 640 many/1 many/2; echo saved >many/3; chmod 600 assumed")
    before, index = contents(sigil.cwd), (sigil.cwd / ".git/index").read_bytes()
    do(
        "echo CLEAN >clean; touch -r dirty clean; chmod 644 private; rm untracked to-folder",
        "mv d e; ln -s e d; echo more >>assumed; ln -sf dirty link; rm many/1 many/3",
    )
    assert (kept.stat().st_ino, (sigil.cwd / ".git/index").read_bytes()) == (taken, index)
    assert (sigil("undo", "--yes").status, contents(sigil.cwd)) == (0, before)

    kept.write_bytes(kept.read_bytes().replace(b"many/4\0", b"many/x\0"))
    do("git rm -q many/4; echo new >new; git add new")
    assert (sigil("undo", "--yes").status, contents(sigil.cwd)) == (0, before)

    assert b"many/177" in kept.read_bytes() and kept.stat().st_mode & 0o077 == 0
    assert sigil("log", "forget", "--grep", "many/177", "--yes").status == 0
    assert not kept.exists()
