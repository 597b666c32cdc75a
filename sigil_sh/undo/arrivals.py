"""Files that a command moved into view. To remove one, as if it were new, would lose it."""

import os
import struct
from collections.abc import Iterator

from sigil_ledger.file_changes import ABSENT, Difference
from sigil_sh.undo.signatures import COARSEST_DATES_SECONDS

_MOVED_HERE = "it was moved here from an ignored path or another folder, so this is its only copy"
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("=I76xqI164x")
"""Of `struct statx`, the mask of what is known and the birth time."""


def sparing_arrivals(differences: list[Difference], started: float) -> Iterator[Difference]:
    restored = {each.before.hash for each in differences}
    for each in differences:
        is_new = each.before == ABSENT and each.after.hash and each.after.hash not in restored
        if is_new and _is_older(each.path, started - COARSEST_DATES_SECONDS):
            yield Difference(each.path, ABSENT, ABSENT, uncovered=_MOVED_HERE)
        else:
            yield each


def _is_older(path: str, moment: float) -> bool:
    """What `tar` or `cp -p` makes has an old date too, so only the birth time tells."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    if status.st_mtime >= moment or status.st_nlink > 1:
        return False
    # macOS moves the birth time back with the date, so there an unpacked file would count.
    born = _birth_time_on_linux(path)
    return born is not None and born < moment


def _birth_time_on_linux(path: str) -> float | None:
    import ctypes

    statx = getattr(ctypes.CDLL(None), "statx", None)
    answer = ctypes.create_string_buffer(_STATX.size)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer):
        return None
    known, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds + nanoseconds / 1e9 if known & _STATX_BTIME else None
