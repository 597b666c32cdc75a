"""Single lines of the journal, by the places that the index keeps for them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial

from sigil_ledger import pieces, segments
from sigil_ledger.files import storage_errors
from sigil_ledger.journal import Journal

_SEGMENT_PLACES = 1 << 36
_PIECES_KEPT = 32


def place_of(segment: int, offset: int) -> int:
    """Stays true when the active file becomes a segment, and when that is compressed."""
    return segment * _SEGMENT_PLACES + offset


class Lookup:
    """Keeps what it has read, so it is good only for lines that were there when it was made."""

    def __init__(self, journal: Journal) -> None:
        # A cache of our own method would be a cycle, and hold its pieces until a full collection.
        self._piece = lru_cache(_PIECES_KEPT)(_PieceReader(journal).read)

    def line_at(self, place: int) -> bytes:
        segment, offset = divmod(place, _SEGMENT_PLACES)
        parts = []
        while True:
            skipped = offset % pieces.PIECE_BYTES
            piece = self._piece(segment, offset - skipped)
            end = piece.find(b"\n", skipped) + 1
            parts.append(piece[skipped : end or None])
            if end or len(piece) < pieces.PIECE_BYTES:
                return b"".join(parts)
            offset += len(parts[-1])


class _PieceReader:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._starts: dict[int, Sequence[int]] = {}
        self._whole = lru_cache(2)(partial(_read_whole, journal.segments))

    def read(self, segment: int, start: int) -> bytes:
        """Needs no lock, as it looks in the order in which a segment's file is renamed."""
        with storage_errors(self._journal.path):
            if segment in self._starts:
                return self._from_compressed(segment, start)
            active = _from_plain(self._journal.path, start)
            plain = _from_plain(segments.plain_path(self._journal.segments, segment), start)
            if plain is not None:
                return plain
            with suppress(FileNotFoundError):
                return self._from_compressed(segment, start)
            return active or b""

    def _from_compressed(self, segment: int, start: int) -> bytes:
        path = segments.plain_path(self._journal.segments, segment) + ".gz"
        with segments.damage_errors(path), open(path, "rb") as file:
            if segment not in self._starts:
                self._starts[segment] = pieces.starts_in(file)
            if starts := self._starts[segment]:
                return pieces.read_piece(file, starts, start)
        return self._whole(segment)[start : start + pieces.PIECE_BYTES]


def _read_whole(folder: str, segment: int) -> bytes:
    with segments.reading(folder, segment) as file:
        return file.read()


def _from_plain(path: str, start: int) -> bytes | None:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(start)
        return file.read(pieces.PIECE_BYTES)
    return None
