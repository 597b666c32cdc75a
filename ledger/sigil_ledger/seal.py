"""Tells whether anything but Sigil has written to the index: SQLite notices little of that."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sigil_ledger.files import open_private

_WIDTH = 48
_CLOCK_TICK_NANOSECONDS = 2 * 10**9


@contextmanager
def unsealed(path: str) -> Iterator[bool]:
    """Gives whether `path` is as it was last left. After a kill, SQLite's journal sees to that."""
    with open(path + ".seal", "r+b", buffering=0, opener=open_private) as seal:
        left_as, found_as = seal.read(_WIDTH).strip(), _stamp(path)
        if is_intact := left_as in (b"", found_as):
            os.pwrite(seal.fileno(), b" " * _WIDTH, 0)
        try:
            yield is_intact
        finally:
            if is_intact:
                with suppress(OSError):
                    if _stamp(path) != found_as:
                        _backdate(path)
                    os.pwrite(seal.fileno(), _stamp(path).ljust(_WIDTH), 0)


def _stamp(path: str) -> bytes:
    status = os.stat(path)
    return b"%d %d" % (status.st_size, status.st_mtime_ns)


def _backdate(path: str) -> None:
    """Or a write within the same tick of the file system's clock would not show."""
    earlier = os.stat(path).st_mtime_ns - _CLOCK_TICK_NANOSECONDS
    os.utime(path, ns=(earlier, earlier))
