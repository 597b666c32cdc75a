"""The ledger's queries, rebuild, bundles and growth, each beside its baseline."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks._ledger_history import PROJECT, converse, write_history

_ROUNDS = 11
_BUNDLED_TURNS = 10_000
_TURNS_PER_SESSION = 10
_QUERIES = (
    "status",
    "log",
    f"log --touched {PROJECT}/src/file_7.py",
    f"log --touched {PROJECT}",
    "log --workflow do",
    "log --workflow ask",
    "log --since 2d",
    "log --failed",
    "log --session session-500",
    "log --cost",
    "log --json",
    "log --grep parser",
    "log --grep needle_4242",
    "log --grep zq",
    f"blame {PROJECT}/src/file_7.py",
)


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def run(full: bool) -> None:
    sizes = [10_000, 1_000_000] if full else [10_000]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for size in sizes:
            write_history(str(root / str(size)), size)
            _report_reindex(root / str(size), size)
        _report_queries(root, sizes)
        _report_bundle(root, _BUNDLED_TURNS if full else _BUNDLED_TURNS // 5)
        _report_growth(root)


def _sigil(state: Path, command: str) -> Usage:
    """One cold process."""
    env = {"HOME": str(state.parent), "SIGIL_STATE_DIR": str(state)}
    env["SIGIL_SESSION_ID"] = "session-999"
    argv = [sys.executable, "-m", "sigil_sh", *command.split()]
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(argv, env=env, cwd=state.parent, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"sigil {command} failed in {state}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)


def _report_reindex(state: Path, records: int) -> None:
    rounds = _ROUNDS if records < 100_000 else 3
    usage = sorted(_sigil(state, "log reindex") for _ in range(rounds))[rounds // 2]
    print(
        f"reindex of {records:,} records, with process start, median of {rounds}: "
        f"{records / usage.seconds:,.0f}/s, "
        f"{records / usage.cpu_seconds:,.0f} per CPU second (goal 50,000/s); "
        f"the index takes {(state / 'ledger.sqlite3').stat().st_size / 1e6:.0f} MB"
    )


def _report_queries(root: Path, sizes: list[int]) -> None:
    """Rounds take turns between the ledgers, so that a busy machine slows them alike."""
    states = [root / "empty", *(root / str(size) for size in sizes)]
    print(f"\n{f'best of {_ROUNDS} (goal: 1.5 times empty)':<34}{'empty':>9}", end="")
    print("".join(f"{size:>18,}" for size in sizes))
    for query in _QUERIES:
        rounds = [[_sigil(state, query).seconds for state in states] for _ in range(_ROUNDS)]
        empty, *others = map(min, zip(*rounds, strict=True))
        cells = "".join(f"{each * 1000:>9.1f} ms {each / empty:.2f}x" for each in others)
        print(f"{query.replace(PROJECT, '.'):<34}{empty * 1000:>6.1f} ms{cells}")


def _report_bundle(root: Path, turns: int) -> None:
    for number in range(turns // _TURNS_PER_SESSION):
        converse(str(root / "talks"), f"session-{number}", _TURNS_PER_SESSION)
    exported = _sigil(root / "talks", "log export -o bundle.json")
    imported = _sigil(root / "imported", "log import bundle.json")
    size = (root / "bundle.json").stat().st_size
    print(
        f"\nbundle of {turns:,} turns: {size / 1e6:.1f} MB (goal at 10,000: memory under 5 times)"
    )
    for name, usage in (("export", exported), ("import", imported)):
        memory = f"{usage.peak_bytes / 1e6:.0f} MB, {usage.peak_bytes / size:.1f} times the bundle"
        print(f"{name}: {usage.seconds:.1f} s, peak memory {memory}")


def _report_growth(root: Path) -> None:
    print("\nstate after one conversation (goal: the same for each turn)")
    for turns in (50, 100, 200, 400):
        state = root / f"conversation-{turns}"
        converse(str(state), "only", turns)
        size = sum(path.stat().st_size for path in state.rglob("*") if path.is_file())
        print(f"{turns:>4} turns: {size / 1e3:>6,.0f} kB, {size / turns / 1e3:.1f} kB a turn")
