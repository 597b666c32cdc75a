"""Reading a file as it is, without following a symlink, and keeping copies within limits."""

import os
import stat

from sigil_ledger.file_changes import SYMLINK, Version
from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.undo.signatures import Signature

MAX_FILE_BYTES = 20_000_000
MAX_COPIED_BYTES = 200_000_000
MAX_COPIED_FILES = 5000
_MOST_REMEMBERED = 20_000

_hashes: dict[tuple[str, Signature], str] = {}
"""So that a file that stays dirty is read once, and not before every command."""


class NoCopy(Exception):
    """The message says why."""


class Copier:
    """Has the allowance of one look."""

    def __init__(self, snapshots: SnapshotStore) -> None:
        self.snapshots = snapshots
        self._bytes_left = MAX_COPIED_BYTES
        self._files_left = MAX_COPIED_FILES

    def admit(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise NoCopy(f"it is over {MAX_FILE_BYTES // 10**6} MB")
        if size > self._bytes_left or not self._files_left:
            limits = f"{MAX_COPIED_FILES:,} files or {MAX_COPIED_BYTES // 10**6} MB"
            raise NoCopy(f"more than {limits} needed copying")
        self._bytes_left -= size
        self._files_left -= 1

    def copy(self, path: str, signature: Signature) -> Version:
        mode, size = signature[:2]
        self.admit(size)
        known = _hashes.get((path, signature))
        if not (known and self.snapshots.renew(known)):
            if len(_hashes) >= _MOST_REMEMBERED:
                _hashes.clear()
            known = _hashes[path, signature] = self.snapshots.put_cheaply(content_of(path, mode))
        return Version(known, recorded_mode(mode))


def content_of(path: str, mode: int) -> bytes:
    try:
        if stat.S_ISLNK(mode):
            return os.readlink(os.fsencode(path))
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES) + 1) or b""
    except OSError as error:
        raise NoCopy(f"it cannot be read: {error.strerror}") from error


def recorded_mode(mode: int) -> int:
    return SYMLINK if stat.S_ISLNK(mode) else stat.S_IMODE(mode)


def is_behind_a_symlink(path: str) -> bool:
    folder = os.path.dirname(path)
    return os.path.realpath(folder) != folder


def existing_folder_above(path: str) -> str:
    folder = os.path.dirname(path)
    return folder if os.path.isdir(folder) else existing_folder_above(folder)
