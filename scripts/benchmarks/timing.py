"""Medians of alternating runs, so that both sides meet the same noise."""

import time
from collections.abc import Callable
from statistics import median

Measure = Callable[[], float]


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def compare(figure: str, ours: Measure, peer: str, theirs: Measure, runs: int) -> None:
    report(figure, peer, [(ours(), theirs()) for _ in range(runs)])


def report(figure: str, peer: str, samples: list[tuple[float, float]]) -> None:
    sigil, other = (median(side) * 1000 for side in zip(*samples, strict=True))
    row(figure, f"{sigil:8.2f} ms   {other:8.2f} ms {peer:<22} {sigil / other:5.2f}x")


def row(figure: str, result: str) -> None:
    print(f"  {figure:<54}{result}", flush=True)
