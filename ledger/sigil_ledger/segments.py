"""The journal's full segments, numbered from 1: `N.jsonl` until compressed, then `N.jsonl.gz`."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from io import BufferedIOBase, BufferedReader, BytesIO

from sigil_ledger import pieces
from sigil_ledger.errors import DamagedError, StorageError
from sigil_ledger.files import (
    locked,
    make_private_folder,
    names_in,
    remove_if_present,
    replacing,
)

_NAME = re.compile(r"([0-9]{6}|[1-9][0-9]{6,})\.jsonl(?:\.gz)?")


def numbers(folder: str) -> list[int]:
    """A file by any other name, such as a damaged segment that was renamed, is not ours."""
    found = map(_NAME.fullmatch, names_in(folder))
    return sorted({int(name[1]) for name in found if name})


def add(folder: str, full_file: str) -> None:
    make_private_folder(folder)
    number = max(numbers(folder), default=0) + 1
    # A listing can miss a segment that is being compressed, and renaming would overwrite it.
    while os.path.exists(path := plain_path(folder, number)) or os.path.exists(path + ".gz"):
        number += 1
    os.rename(full_file, path)


@contextmanager
def reading(folder: str, number: int) -> Iterator[BufferedIOBase]:
    import gzip

    path = plain_path(folder, number)
    file: BufferedIOBase
    try:
        file = open(path, "rb")  # noqa: SIM115
    except FileNotFoundError:
        file = BufferedReader(gzip.GzipFile(path + ".gz"), 1 << 16)  # Splits lines in C.
    with damage_errors(path + ".gz", gzip.BadGzipFile), file:
        yield file


@contextmanager
def damage_errors(path: str, *further: type[Exception]) -> Iterator[None]:
    signs: tuple[type[Exception], ...] = (EOFError, zlib.error, *further)
    try:
        yield
    except signs as error:
        raise DamagedError(
            f"{path} is damaged ({error}); restore it, or move it away to go on without it"
        ) from error


def compress_all(folder: str) -> None:
    """A segment that cannot be compressed now stays readable, and is tried again next time."""
    with suppress(OSError, StorageError), left_uncompressed(folder):
        for number in numbers(folder):
            if os.path.exists(path := plain_path(folder, number)):
                _compress(path, _partial_path(folder))


def left_uncompressed(folder: str) -> AbstractContextManager[None]:
    """No other thread or process compresses a segment meanwhile."""
    return locked(os.path.join(folder, "compress.lock"), 30)


def remove_lines(folder: str, chosen: Iterable[int], is_unwanted: Callable[[bytes], bool]) -> None:
    remove_if_present(_partial_path(folder))
    for number in chosen:
        with reading(folder, number) as file:
            lines = file.readlines()
        if len(kept := [line for line in lines if not is_unwanted(line)]) < len(lines):
            content = BytesIO(b"".join(kept))
            _store_compressed(plain_path(folder, number), _partial_path(folder), content)


def _compress(path: str, partial: str) -> None:
    with open(path, "rb") as source:
        _store_compressed(path, partial, source)


def _store_compressed(path: str, partial: str, content: BufferedIOBase) -> None:
    with replacing(path + ".gz", partial) as target:
        target.writelines(pieces.compress(content))
    remove_if_present(path)


def _partial_path(folder: str) -> str:
    return os.path.join(folder, "compress.partial")


def plain_path(folder: str, number: int) -> str:
    return os.path.join(folder, f"{number:06d}.jsonl")
