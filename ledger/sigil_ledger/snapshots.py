"""The true bytes of files, before a change or staged for one. Nothing here is masked."""

import hashlib
import os
import re
import stat
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sigil_ledger.encoding import content_hash
from sigil_ledger.errors import (
    DamagedError,
    InputError,
    LedgerError,
    NewerFormatError,
    NotFoundError,
)
from sigil_ledger.files import names_in, open_private, remove_if_present, storage_errors
from sigil_ledger.records import new_id, resolve_path

VERSION = 1
MAX_BYTES = 1_000_000_000
MAX_AGE_DAYS = 30
_HASH = "sha256:[0-9a-f]{64}"
_CHUNK_BYTES = 1 << 20
_BLOCK_BYTES = 4096
_KEPT = ".kept"
_CHECKSUM = slice(-4, None)
_SECONDS_BETWEEN_PRUNINGS = 3600
_BYTES_BETWEEN_PRUNINGS = 20_000_000


class Snapshot(NamedTuple):
    """An effect's `path`, `before_hash` and `before_mode`. None: the file did not exist."""

    path: str
    hash: str | None
    mode: int | None


class SnapshotStore:
    def __init__(self, state_dir: str) -> None:
        self._root = os.path.join(os.path.abspath(state_dir), "snapshots")
        self._folder = os.path.join(self._root, f"v{VERSION}")
        self._tally = os.path.join(self._root, "added")

    def capture(self, path: str) -> Snapshot:
        """Keep the file that `path` leads to as it is now."""
        path = resolve_path(path)
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except (FileNotFoundError, NotADirectoryError):
            return Snapshot(path, None, None)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(f"cannot keep a copy of {path}: {cause}; check the path") from error
        try:
            mode = os.fstat(descriptor).st_mode
            if not stat.S_ISREG(mode):
                raise InputError(f"cannot keep a copy of {path}: give a regular file")
            chunks = iter(lambda: os.read(descriptor, _CHUNK_BYTES), b"")
            return Snapshot(path, self._store(chunks), stat.S_IMODE(mode))
        finally:
            os.close(descriptor)

    def put(self, content: bytes) -> str:
        """Keep `content`, such as that of a staged change, and give its hash."""
        return self._store([content])

    def put_cheaply(self, content: bytes) -> str:
        """For many files at once: an equal copy is trusted, and a new one is not synced."""
        hash = content_hash(content)
        return hash if self.renew(hash) else self._store([content], sync=False)

    def remember(self, key: str, content: bytes) -> None:
        """Keep what can be worked out again, in place of what `key` had. It ages like a copy."""
        with suppress(LedgerError):
            self._store([content, _checksum(content)], sync=False, under=_name_for(key))

    def recall(self, key: str) -> memoryview | None:
        with suppress(OSError), open(self._path_of(_name_for(key)), "rb") as file:
            kept = memoryview(file.read())
            if kept[_CHECKSUM] == _checksum(content := kept[: _CHECKSUM.start]):
                return content
        return None

    def holds(self, hash: str) -> bool:
        return bool(re.fullmatch(_HASH, hash)) and os.path.exists(self._path_of(hash))

    def renew(self, hash: str) -> bool:
        """Date a copy from now. False if it is gone."""
        try:
            os.utime(self._path_of(hash))
        except OSError:
            return False
        return True

    def contents(self) -> Iterator[tuple[str, bytes]]:
        """Every copy with its hash, also one that is damaged or half written."""
        with storage_errors(self._folder):
            for name in names_in(self._folder):
                with suppress(FileNotFoundError), open(self._path_of(name), "rb") as file:
                    yield f"sha256:{name}", file.read()

    def keep_only(self, hashes: Collection[str]) -> int:
        """Delete every other copy, and count them."""
        with storage_errors(self._folder):
            unwanted = [name for name in names_in(self._folder) if f"sha256:{name}" not in hashes]
            for name in unwanted:
                remove_if_present(self._path_of(name))
        return sum(not name.endswith(_KEPT) for name in unwanted)

    def prune(self, max_bytes: int = MAX_BYTES) -> None:
        """Delete the copies that are too old, then the least recently used until the rest fit."""
        oldest = time.time() - MAX_AGE_DAYS * 86_400
        copies = []
        for name in names_in(self._folder):
            with suppress(FileNotFoundError):
                status = os.stat(self._path_of(name))
                copies.append((status.st_mtime, max(status.st_size, _BLOCK_BYTES), name))
        for used, size, name in sorted(copies, reverse=True):
            max_bytes -= size
            if max_bytes < 0 or used < oldest:
                remove_if_present(self._path_of(name))

    def prune_if_due(self) -> None:
        """Cheap enough for every turn. A failure is left for the next write to report."""
        with suppress(OSError):
            tally = os.stat(self._tally)
            is_stale = time.time() - tally.st_mtime > _SECONDS_BETWEEN_PRUNINGS
            if is_stale or tally.st_size * _BLOCK_BYTES > _BYTES_BETWEEN_PRUNINGS:
                os.truncate(self._tally, 0)
                os.utime(self._tally)
                self.prune()

    def get(self, hash: str) -> bytes:
        if not re.fullmatch(_HASH, hash):
            raise InputError(f"{hash!r} is no content hash; give sha256: and 64 hex digits")
        path = self._path_of(hash)
        with storage_errors(path):
            self._refuse_if_newer()
            try:
                with open(path, "rb") as file:
                    content = file.read()
            except FileNotFoundError:
                raise NotFoundError(f"the copy {hash} is no longer in {self._root}") from None
        if content_hash(content) != hash:
            raise DamagedError(f"{path} no longer matches its hash; restore it from a backup")
        return content

    def _store(self, chunks: Iterable[bytes], *, sync: bool = True, under: str = "") -> str:
        partial = os.path.join(self._folder, f"{new_id()}.partial")
        digest = hashlib.sha256()
        with storage_errors(self._folder):
            self._refuse_if_newer()
            try:
                with open(partial, "wb", opener=open_private) as file:
                    for chunk in chunks:
                        if not under:
                            digest.update(chunk)
                        file.write(chunk)
                    file.flush()
                    if sync:
                        os.fsync(file.fileno())  # The original is about to be overwritten.
                    self._count(file.tell())
                # Replacing an equal copy mends a damaged one, and dates it from its last use.
                os.replace(partial, self._path_of(under or digest.hexdigest()))
            finally:
                remove_if_present(partial)
        return under or "sha256:" + digest.hexdigest()

    def _count(self, size: int) -> None:
        """The tally has a byte for each block added since the last pruning, and that one's date."""
        with open(self._tally, "ab", buffering=0, opener=open_private) as tally:
            pruned = os.fstat(tally.fileno()).st_mtime
            tally.write(bytes(size // _BLOCK_BYTES + 1))
            os.utime(tally.fileno(), (pruned, pruned))

    def _path_of(self, hash: str) -> str:
        return os.path.join(self._folder, hash.removeprefix("sha256:"))

    def _refuse_if_newer(self) -> None:
        for name in names_in(self._root):
            if re.fullmatch("v[0-9]+", name) and int(name[1:]) > VERSION:
                raise NewerFormatError(self._root, int(name[1:]), VERSION)


def _name_for(key: str) -> str:
    return hashlib.sha256(os.fsencode(key)).hexdigest() + _KEPT


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)
