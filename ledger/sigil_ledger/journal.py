"""`events.jsonl` and its earlier segments: the authority on what happened."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from io import BufferedIOBase
from typing import NamedTuple

from sigil_ledger import segments
from sigil_ledger.encoding import json_line
from sigil_ledger.errors import StorageError
from sigil_ledger.files import locked, open_private, remove_if_present, replacing, storage_errors
from sigil_ledger.masking import KEYLESS, Masker

SEGMENT_BYTES = 10_000_000
BLOCK_BYTES = 50_000
LOCK_PATIENCE_SECONDS = 3.0


class Position(NamedTuple):
    """Just after `line`, which is kept to tell this journal from one that replaced it."""

    segment: int
    offset: int
    line: bytes
    earlier_segments: int


START = Position(0, 0, b"", 0)
Block = tuple[list[bytes], Position]
"""Some lines, and the position after them."""


class JournalReplacedError(Exception):
    """What was read up to some position is no longer what the journal holds."""


class Journal:
    def __init__(
        self, state_dir: str, segment_bytes: int = SEGMENT_BYTES, masker: Masker = KEYLESS
    ) -> None:
        self._masker = masker
        self.path = os.path.join(state_dir, "events.jsonl")
        self._lock_path = os.path.join(state_dir, "events.lock")
        self.segments = os.path.join(state_dir, "segments")
        self._segment_bytes = segment_bytes

    def append(self, *events: Mapping[str, object], sync: bool = False) -> None:
        """Mask `events` and write them all, or raise StorageError and leave none of them.

        On return they survive the death of this process, and with `sync` that of the machine.
        """
        self._append(b"".join(map(self._masked_line, events)), sync)

    def _append(self, lines: bytes, sync: bool, is_unwanted: Callable[[], bool] = bool) -> None:
        with storage_errors(self.path), locked(self._lock_path, LOCK_PATIENCE_SECONDS):
            if is_unwanted():
                return
            self._rotate_if_full()
            descriptor = open_private(self.path, os.O_RDWR | os.O_APPEND)
            try:
                _append_whole(descriptor, lines)
                if sync:
                    os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def append_atomically(self, events: Iterable[Mapping[str, object]]) -> None:
        """For many events: not even a kill halfway leaves some without the rest."""
        lines = list(map(self._masked_line, events))
        with storage_errors(self.path), locked(self._lock_path, LOCK_PATIENCE_SECONDS):
            self._rotate_if_full()
            with open(self.path, "rb", opener=open_private) as active:
                earlier = active.read()
            with replacing(self.path, self.path + ".partial") as file:
                file.write(earlier if earlier[-1:] in (b"", b"\n") else earlier + b"\n")
                file.writelines(lines)

    def append_unless(self, is_unwanted: Callable[[], bool], event: Mapping[str, object]) -> None:
        """The question is put with every other writer, and any removal, shut out."""
        self._append(self._masked_line(event), False, is_unwanted)

    def remove_lines(self, is_unwanted: Callable[[bytes], bool]) -> None:
        """Each file is replaced whole. Writers wait only while the active one is."""
        with storage_errors(self.path), segments.left_uncompressed(self.segments):
            earlier = segments.numbers(self.segments)
            segments.remove_lines(self.segments, earlier, is_unwanted)
            with locked(self._lock_path, LOCK_PATIENCE_SECONDS):
                later = set(segments.numbers(self.segments)).difference(earlier)
                segments.remove_lines(self.segments, later, is_unwanted)
                remove_if_present(self.path + ".partial")
                with open(self.path, "rb", opener=open_private) as active:
                    kept = [line for line in active if not is_unwanted(line)]
                with replacing(self.path, self.path + ".partial") as file:
                    file.writelines(kept)

    def newest_first(self, *, torn: bool = False) -> Iterator[bytes]:
        """Each whole line, from the last to the first. With `torn`, a file's unfinished one too."""
        ending = b"\n" * torn
        with storage_errors(self.path), ExitStack() as stack:
            numbers, active, size = self._hold_still(stack)
            if active:
                yield from _whole_lines_backwards(active.read(size) + ending)
            for number in reversed(numbers):
                with segments.reading(self.segments, number) as file:
                    yield from _whole_lines_backwards(file.read() + ending)

    def bytes_after(self, position: Position) -> int:
        """Roughly, since a compressed segment is taken to be just full."""
        size = 0
        with suppress(OSError):
            later_segments = len(segments.numbers(self.segments)) - position.earlier_segments
            size += later_segments * self._segment_bytes
            size += os.stat(self.path).st_size
        return max(size - position.offset, 0)

    def share_before(self, position: Position) -> float:
        left = self.bytes_after(position)
        return 1 - left / max(self.bytes_after(START), left, 1)

    def near_end(self, size: int) -> Position:
        """About `size` bytes before the end. Likely inside a line, whose rest reads as torn."""
        with storage_errors(self.path), ExitStack() as stack:
            numbers, _, written = self._hold_still(stack)
        if written >= size or not numbers:
            active_number = max(numbers, default=0) + 1
            return Position(active_number, max(written - size, 0), b"", len(numbers))
        offset = max(self._segment_bytes + written - size, 0)
        return Position(numbers[-1], offset, b"", len(numbers) - 1)

    def read_after(self, position: Position) -> Iterator[Block]:
        """The whole lines after `position`, and an empty block at the start of each segment."""
        with storage_errors(self.path), ExitStack() as stack:
            numbers, active, size = self._hold_still(stack)
            active_number = max(numbers, default=0) + 1
            numbers.append(active_number)
            if position != START and not _lists(numbers, position):
                raise JournalReplacedError
            for earlier in range(position.earlier_segments, len(numbers)):
                number = numbers[earlier]
                if number != position.segment:
                    position = Position(number, 0, b"", earlier)
                    yield [], position
                if number != active_number:
                    with segments.reading(self.segments, number) as file:
                        yield from _read_blocks(file, position, float("inf"))
                elif active:
                    yield from _read_blocks(active, position, size)
                elif position.offset:
                    raise JournalReplacedError

    def _masked_line(self, event: Mapping[str, object]) -> bytes:
        return json_line(self._masker.mask_value(event))

    def _hold_still(self, stack: ExitStack) -> tuple[list[int], BufferedIOBase | None, int]:
        """The segments, the active file and its size, with no rotation or append half done."""
        with ExitStack() as lock:
            # A folder that is read-only, or held by a suspended writer, can still be read.
            with suppress(OSError, StorageError):
                lock.enter_context(locked(self._lock_path, LOCK_PATIENCE_SECONDS))
            numbers = segments.numbers(self.segments)
            try:
                active = stack.enter_context(open(self.path, "rb"))
            except FileNotFoundError:
                return numbers, None, 0
            return numbers, active, os.fstat(active.fileno()).st_size

    def _rotate_if_full(self) -> None:
        try:
            if os.stat(self.path).st_size < self._segment_bytes:
                return
        except FileNotFoundError:
            return
        segments.add(self.segments, self.path)
        with suppress(RuntimeError):  # No thread to be had: the next rotation compresses this too.
            threading.Thread(target=segments.compress_all, args=[self.segments]).start()


def _whole_lines_backwards(content: bytes) -> Iterator[bytes]:
    end = content.rfind(b"\n") + 1
    while end:
        start = content.rfind(b"\n", 0, end - 1) + 1
        yield content[start:end]
        end = start


def _lists(numbers: list[int], position: Position) -> bool:
    return position.segment in numbers[position.earlier_segments :][:1]


def _append_whole(descriptor: int, lines: bytes) -> None:
    size = os.fstat(descriptor).st_size
    if size and os.pread(descriptor, 1, size - 1) != b"\n":
        lines = b"\n" + lines  # A writer died inside a line, which must not swallow ours.
    try:
        while lines:
            lines = lines[os.write(descriptor, lines) :]
    except OSError:
        os.ftruncate(descriptor, size)
        raise


def _read_blocks(file: BufferedIOBase, after: Position, size: float) -> Iterator[Block]:
    file.seek(after.offset - len(after.line))
    if file.read(len(after.line)) != after.line:
        raise JournalReplacedError
    while after.offset < size and (lines := file.readlines(BLOCK_BYTES)):
        offset = after.offset + sum(map(len, lines))
        while lines and (offset > size or not lines[-1].endswith(b"\n")):
            offset -= len(lines.pop())
            size = offset
        if lines:
            after = after._replace(offset=offset, line=lines[-1])
            yield lines, after
