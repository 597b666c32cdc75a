"""Each tool, from the request before its call to the request that carries its result.

So a figure includes recording the call and masking its result. The peer is a process of its own.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.terminal import (
    EMPTY_RC,
    PROMPT,
    SIGIL,
    ZSH,
    Shell,
    environment,
    home_with,
    time_process,
)
from benchmarks.timing import compare
from support.model_server import ModelServer, calls

Case = tuple[str, str, dict[str, Any], str]
"""The figure, the tool, its arguments, and the peer's command."""

_sessions = count()


def run(full: bool) -> None:
    with home_with(EMPTY_RC) as home, ModelServer() as server:
        server.write_profile(home)
        _fill(home)
        with closing(Shell([SIGIL, "sh"], home)) as sigil:
            sigil.time(b"", PROMPT)
            sigil.rest(1.5)

            def measure(cases: Iterator[Case]) -> None:
                for figure, tool, arguments, peer in cases:
                    ours = partial(_call, sigil, server, home, tool, arguments)
                    name = Path(peer.split()[0]).name
                    compare(figure, ours, name, partial(time_process, home, *peer.split()), 7)

            measure(_reading())
            measure(_changing())
            if shutil.which("rg", path=environment(home)["PATH"]):
                measure(_searching("grep", "rg -n"))
            sigil.enter(b"PATH=~/without-rg")
            measure(_searching("grep without rg", "grep -rnE"))


def _reading() -> Iterator[Case]:
    yield "read, 100 lines", "read", {"path": "small.py"}, "cat small.py"
    yield "read, the start of 30 MB", "read", {"path": "huge.py"}, "head -n 200 huge.py"
    late = {"path": "huge.py", "offset": 749_900}
    yield "read, the end of 30 MB", "read", late, "tail -n +749900 huge.py"
    yield "ls, 5 files", "ls", {"path": "few"}, "ls -p few"
    yield "ls, 20,000 files", "ls", {"path": "flat"}, "ls -p flat"
    yield "ls, 3 deep in 50,000 files", "ls", {"path": "tree", "depth": 3}, "ls -p tree"
    yield "query_log", "query_log", {"since": "2d"}, f"{SIGIL} log --since 2d"


def _changing() -> Iterator[Case]:
    for name, size, last in (("small.py", "100 lines", 99), ("large.py", "3 MB", 74_999)):
        edit = {"path": f"copy-{name}", "old": _line(last), "new": "pass\n"}
        yield f"edit, {size}", "edit", edit, f"sed -i.old s/_{last:06}/x/ copy-{name}"
        miss = edit | {"old": _line(last).replace("compute", "calculate")}
        yield f"edit that fails, {size}", "edit", miss, f"grep -c compute {name}"
    for lines in (100, 5000):
        write = {"path": "copy-small.py", "content": _source(lines).upper()}
        yield f"write, {lines:,} lines", "write", write, "cp small.py copy-small.py"
    yield "bash, true", "bash", {"command": "true"}, f"{ZSH} -fc true"
    yield "bash, 30 MB of output", "bash", {"command": "cat huge.py"}, "cat huge.py"


def _searching(name: str, peer: str) -> Iterator[Case]:
    for size, path in (("5 files", "few"), ("50,000 files", "tree")):
        arguments = {"pattern": "needle", "path": path}
        yield f"{name}, {size}", "grep", arguments, f"{peer} needle {path}"
    arguments = {"pattern": "compute", "path": "small.py"}
    yield f"{name}, 100 matches", "grep", arguments, f"{peer} compute small.py"


def _call(
    sigil: Shell, server: ModelServer, home: Path, tool: str, arguments: dict[str, Any]
) -> float:
    for name in ("small.py", "large.py"):
        shutil.copy(home / name, home / f"copy-{name}")
    sigil.enter(b"export SIGIL_SESSION_ID=s%d" % next(_sessions))
    server.script(calls(tool, **arguments), "Finished.")
    sigil.enter(b",,, go" if tool in ("edit", "write", "bash") else b", go", b"Finished.")
    return server.requests[-1].arrived - server.requests[-2].arrived


def _fill(home: Path) -> None:
    for name, lines in (("small.py", 100), ("large.py", 75_000), ("huge.py", 750_000)):
        (home / name).write_text(_source(lines))
    paths = [f"tree/{number // 250}/{number}.py" for number in range(50_000)]
    paths += [f"few/{number}.py" for number in range(5)]
    paths += [f"flat/{number}.py" for number in range(20_000)]
    for number, path in enumerate(paths):
        word = "needle" if number % 5000 == 0 else "hay"
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(f"def f{number}():\n    return '{word}'\n" * 5)
    (home / "without-rg").mkdir()
    (home / "without-rg/grep").symlink_to(shutil.which("grep") or "grep")


def _source(lines: int) -> str:
    return "".join(map(_line, range(lines)))


def _line(number: int) -> str:
    return f"value_{number:06} = compute(items, {number:06}) \n"
