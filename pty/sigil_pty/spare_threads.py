"""Daemon threads that are used again, since starting one costs a glyph more than its socket.

concurrent.futures would make the first prompt wait for `logging`, and the exit for its threads.
"""

import threading
from collections.abc import Callable
from queue import SimpleQueue


class SpareThreads:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], None], threading.Event]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def run(self, job: Callable[[], None]) -> threading.Event:
        """No job waits for another. The event is set when this one has ended."""
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._take_jobs, daemon=True).start()
        self._jobs.put((job, ended := threading.Event()))
        return ended

    def _take_jobs(self) -> None:
        while True:
            job, ended = self._jobs.get()
            try:
                job()
            finally:
                ended.set()
            self._idle.release()
