import threading
import time

from sigil_pty.spare_threads import MOST_IDLE, SpareThreads
from support.terminal import PATIENCE_SECONDS


def run_together(threads, count):
    """Each job ends only once all have begun. Returns the threads that they ran on."""
    all_begun, used = threading.Barrier(count, timeout=PATIENCE_SECONDS), set()

    def job():
        all_begun.wait()
        used.add(threading.current_thread())

    assert all(ended.wait(PATIENCE_SECONDS) for ended in [threads.run(job) for _ in range(count)])
    return used


def test_no_job_waits_for_another():
    threads = SpareThreads()
    for count in (1, 2, 30, 3, 30):
        assert len(run_together(threads, count)) == count


def test_a_thread_is_used_again_as_soon_as_its_job_has_ended():
    threads = SpareThreads()
    assert len({thread for _ in range(100) for thread in run_together(threads, 1)}) == 1


def test_a_burst_leaves_few_threads():
    used, deadline = run_together(SpareThreads(), 30), time.monotonic() + PATIENCE_SECONDS
    while len(alive := [thread for thread in used if thread.is_alive()]) > MOST_IDLE:
        assert time.monotonic() < deadline
        alive[0].join(0.01)


def test_a_crash_is_reported_and_costs_no_later_job(monkeypatch):
    threads, reported = SpareThreads(), threading.Event()
    monkeypatch.setattr(threading, "excepthook", lambda failure: reported.set())
    run_together(threads, 2)
    assert threads.run(lambda: 1 / 0).wait(PATIENCE_SECONDS)
    assert reported.wait(PATIENCE_SECONDS)
    assert len(run_together(threads, 2)) == 2
