"""Daemon threads that are used again, since starting one costs a glyph more than its socket.

concurrent.futures would make the first prompt wait for `logging`, and the exit for its threads.
"""

import threading
from collections.abc import Callable
from queue import SimpleQueue

MOST_IDLE = 4


class SpareThreads:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], None], threading.Event]] = SimpleQueue()
        self._idle = 0
        self._counting = threading.Lock()

    def run(self, job: Callable[[], None]) -> threading.Event:
        """No job waits for another. The event is set when this one has ended."""
        with self._counting:
            has_spare = self._idle > 0
            self._idle -= has_spare
        if not has_spare:
            threading.Thread(target=self._take_jobs, daemon=True).start()
        self._jobs.put((job, ended := threading.Event()))
        return ended

    def _take_jobs(self) -> None:
        while self._take_job():
            pass

    def _take_job(self) -> bool:
        """Returns whether this thread is to wait for another."""
        job, ended = self._jobs.get()
        try:
            job()
            with self._counting:
                is_wanted = self._idle < MOST_IDLE
                self._idle += is_wanted
            return is_wanted
        finally:
            ended.set()
