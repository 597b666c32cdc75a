"""What `lstat` says of a file: enough to tell later whether it has changed."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter

Signature = tuple[int, int, float, float, int]
"""Starts with the mode and the size."""
NO_FILE: Signature = (0, 0, 0.0, 0.0, 0)
COARSEST_DATES_SECONDS = 2
signature_of = attrgetter("st_mode", "st_size", "st_mtime", "st_ctime", "st_ino")


def each_signature(root: str, names: Iterable[bytes]) -> Iterator[Signature]:
    try:
        folder = os.open(root, os.O_RDONLY)
    except OSError:
        yield from (NO_FILE for _ in names)
        return
    try:
        for name in names:
            try:
                yield signature_of(os.lstat(name, dir_fd=folder))
            except OSError:
                yield NO_FILE
    finally:
        os.close(folder)


def signatures(root: str, names: Collection[bytes]) -> dict[bytes, Signature | None]:
    return dict(zip(names, map(if_a_file, each_signature(root, names)), strict=True))


def if_a_file(signature: Signature) -> Signature | None:
    """Symlinks count as files."""
    return signature if stat.S_ISREG(signature[0]) or stat.S_ISLNK(signature[0]) else None
