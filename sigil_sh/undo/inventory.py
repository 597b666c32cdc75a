"""The files in git's index, each with its signature, since git keeps no exact modes.

Taking one costs more than a `git status`, so a large one is kept for as long as the index stays
the same. Git then names the few files for which it is out of date.
"""

import marshal
import re
import time
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import starmap
from operator import itemgetter
from struct import Struct

from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.undo.git import GitError, ScratchGit
from sigil_sh.undo.signatures import COARSEST_DATES_SECONDS, Signature, each_signature, if_a_file

VERSION = 1
MAX_FILES = 500_000
_FEWEST_WORTH_KEEPING = 200
_PACKED = Struct("=IqddQ")


@dataclass
class Inventory:
    """Names are relative to the root, and stay bytes because there may be very many."""

    index_digest: bytes
    listing: bytes
    """As `ls-files -z --stage -v` gives it, in the order of the names."""
    packed_signatures: bytes
    unsettled: set[bytes]
    """Files that could change without git's noticing. It compares dates in whole seconds."""
    unchecked: set[bytes]
    """Entries that git does not compare: assume-unchanged, skip-worktree and submodules."""
    submodules: set[bytes]
    attribute_files: set[bytes]

    def __len__(self) -> int:
        return len(self.packed_signatures) // _PACKED.size

    def __iter__(self) -> Iterator[tuple[bytes, Signature]]:
        names = map(_name_in(self.listing), self._entries)
        return zip(names, _PACKED.iter_unpack(self.packed_signatures), strict=True)

    def signature(self, name: bytes) -> Signature | None:
        if (place := self._place_of(name)) is None:
            return None
        return if_a_file(_PACKED.unpack_from(self.packed_signatures, place * _PACKED.size))

    def object_id(self, name: bytes) -> bytes:
        place = self._place_of(name)
        assert place is not None
        return self._entries[place].split(b" ", 3)[2]

    @cached_property
    def _entries(self) -> list[bytes]:
        return self.listing.split(b"\0")[:-1]

    def _place_of(self, name: bytes) -> int | None:
        name_in = _name_in(self.listing)
        place = bisect_left(self._entries, name, key=name_in)
        return place if place < len(self) and name_in(self._entries[place]) == name else None


def take_inventory(git: ScratchGit, scope: list[str]) -> Inventory:
    lately = time.time() - COARSEST_DATES_SECONDS
    listing = git.output("ls-files", "-z", "--stage", "-v", "--", *scope)
    names = list(map(_name_in(listing), listing.split(b"\0")[:-1]))
    require_few_enough(len(names))
    packed = b"".join(starmap(_PACKED.pack, each_signature(git.root, names)))
    submodules = set(re.findall(rb" 160000 \w+ \d\t([^\0]*)", listing))
    return Inventory(
        git.index_digest,
        listing,
        packed_signatures=packed,
        unsettled={
            name
            for name, (mode, _, _, changed, _) in zip(
                names, _PACKED.iter_unpack(packed), strict=True
            )
            if changed >= lately or not mode
        },
        unchecked=submodules.union(re.findall(rb"\0[^H] [^\t]*\t([^\0]*)", b"\0" + listing)),
        submodules=submodules,
        attribute_files={name for name in names if name.endswith(b"/.gitattributes")},
    )


def is_worth_keeping(inventory: Inventory) -> bool:
    """With many files unsettled, as just after a checkout, a later one will save more."""
    doubtful = len(inventory.unsettled - inventory.unchecked)
    return len(inventory) >= max(_FEWEST_WORTH_KEEPING, 10 * doubtful)


def keep_inventory(inventory: Inventory, folder: str, store: SnapshotStore) -> None:
    values = [getattr(inventory, field.name) for field in fields(inventory)]
    store.remember(_key(folder), marshal.dumps(values))


def kept_inventory(git: ScratchGit, folder: str, store: SnapshotStore) -> Inventory | None:
    kept = store.recall(_key(folder))
    inventory = Inventory(*marshal.loads(kept)) if kept else None
    return inventory if inventory and inventory.index_digest == git.index_digest else None


def require_few_enough(count: int) -> None:
    if count > MAX_FILES:
        raise GitError(f"it has {count:,} files, and the limit is {MAX_FILES:,}")


def _key(folder: str) -> str:
    return f"inventory {VERSION}.{marshal.version} of {folder}"


def _name_in(listing: bytes) -> "itemgetter[slice]":
    return itemgetter(slice(listing.find(b"\t") + 1, None))
