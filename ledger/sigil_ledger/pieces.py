"""Gzip that can be read from the middle: a member for each piece, after one that lists them.

The list is the subfield `SG` of the extra field (RFC 1952) of an empty member: where each piece's
member starts and the last one ends, as little-endian 32-bit numbers.
"""

import struct
import zlib
from collections.abc import Sequence
from functools import partial
from io import BufferedIOBase
from itertools import accumulate

PIECE_BYTES = 1 << 15
_MOST_PIECES = 16_000  # The extra field has room for little more.
_GZIP = 16 + zlib.MAX_WBITS
_HEADER = struct.Struct("<10sH2sH")
_WITH_EXTRA_FIELD = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff"
_NO_CONTENT = b"\x03" + bytes(9)


def compress(source: BufferedIOBase) -> list[bytes]:
    """In small parts, since after one large block the allocator would keep that much for good."""
    contents = iter(partial(source.read, PIECE_BYTES), b"")
    members = [zlib.compress(content, 6, _GZIP) for content in contents]
    if len(members) > _MOST_PIECES:
        return members
    size = 4 * (len(members) + 1)
    starts = accumulate(map(len, members), initial=_HEADER.size + size + len(_NO_CONTENT))
    header = _HEADER.pack(_WITH_EXTRA_FIELD, size + 4, b"SG", size)
    return [header, struct.pack(f"<{size // 4}I", *starts), _NO_CONTENT, *members]


def starts_in(file: BufferedIOBase) -> Sequence[int]:
    """Empty if the file has no list, as when another program compressed it."""
    try:
        opening, _, name, size = _HEADER.unpack(file.read(_HEADER.size))
        is_list = (opening, name) == (_WITH_EXTRA_FIELD, b"SG")
        return struct.unpack(f"<{size // 4}I", file.read(size)) if is_list else ()
    except struct.error:
        return ()


def read_piece(file: BufferedIOBase, starts: Sequence[int], offset: int) -> bytes:
    """The piece that holds that offset of the content. Empty past the end."""
    number = offset // PIECE_BYTES
    if number + 1 >= len(starts):
        return b""
    file.seek(starts[number])
    member = file.read(max(starts[number + 1] - starts[number], 0))
    return zlib.decompress(member, _GZIP, PIECE_BYTES)
