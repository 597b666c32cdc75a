"""The looks that undo takes around a command, beside `git status` on the same tree."""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.terminal import environment, home_with
from benchmarks.timing import compare, timed
from sigil_sh.config.places import places
from sigil_sh.undo.watch import Watch

FILES = 50_000
FILES_A_FOLDER = 50
DIRTY_FILES = 20
RUNS = 15


def run(full: bool) -> None:
    for files in (500, FILES):
        with home_with("") as home:
            root, env = home / "project", environment(home)
            git = partial(_git, root, env)
            _fill(root, files, git)
            status = partial(timed, partial(git, "status"))
            same = partial(_both_looks, root, env)
            first = partial(_both_looks_from_nothing, root, env)
            compare(f"both looks, {files:,} files", same, "git status", status, RUNS)
            compare("  the first time with this index", first, "git status", status, RUNS)
            before = partial(_first_look_from_nothing, root, env)
            compare("  of which the look before", before, "git status", status, RUNS)


def _fill(root: Path, files: int, git: Callable[..., None]) -> None:
    for number in range(files):
        folder = root / f"part{number // 1000}" / f"package{number // FILES_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"module{number}.py").write_text(f"value = {number % 100}\n" * 50)
    git("init")
    git("add", ".")
    git("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start")
    time.sleep(2)  # Git and Sigil trust no date that is more recent.
    git("update-index", "--force-write-index")
    for number in range(DIRTY_FILES):
        (root / "part0/package0" / f"module{number}.py").write_text("edited\n")


def _both_looks(root: Path, env: dict[str, str]) -> float:
    """Around a command that changes a file which only git has a copy of."""
    file = next(file for file in (root / "part0").glob("package[1-9]/*") if file.stat().st_size)
    began = time.perf_counter()
    watch = Watch(str(root), env)
    file.write_text("")
    assert [each.path for each in watch.findings().differences] == [str(file.resolve())]
    del watch
    return time.perf_counter() - began


def _both_looks_from_nothing(root: Path, env: dict[str, str]) -> float:
    _drop_inventories(root, env)
    return _both_looks(root, env)


def _first_look_from_nothing(root: Path, env: dict[str, str]) -> float:
    _drop_inventories(root, env)
    return timed(partial(Watch, str(root), env))


def _drop_inventories(root: Path, env: dict[str, str]) -> None:
    for inventory in Path(places(env, str(root))[0]).glob("snapshots/*/*.kept"):
        inventory.unlink()


def _git(root: Path, env: dict[str, str], *arguments: str) -> None:
    command = ["git", "-c", "gc.auto=0", *arguments]
    subprocess.run(command, cwd=root, env=env, capture_output=True, check=True)
