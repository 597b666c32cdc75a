"""The looks at a git work tree: which files it has before a command, and which may differ after."""

import os
import re
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.undo.git import ScratchGit
from sigil_sh.undo.inventory import (
    Inventory,
    is_worth_keeping,
    keep_inventory,
    kept_inventory,
    require_few_enough,
    take_inventory,
)
from sigil_sh.undo.signatures import Signature, signatures

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
_ALSO_UNTRACKED = ("--untracked-files=all", "--ignored=matching")
_CHANGED_SINCE_INDEXED = ("diff-files", "-z", "--name-only", "--ignore-submodules=all")
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_CONVERTED = ":(exclude,attr:!filter !ident !working-tree-encoding)"
_NOTHING_TO_ASK = nullcontext(lambda given: b"")


@dataclass
class Look:
    root: str
    head: str
    inventory: Inventory
    fresh: dict[bytes, Signature | None] = field(default_factory=dict)
    """For the files that the inventory lacks, or may be wrong about."""
    unsaved: set[bytes] = field(default_factory=set)
    """Files whose bytes git's objects may not hold."""
    ignored: set[bytes] = field(default_factory=set)
    nested: set[bytes] = field(default_factory=set)
    """The roots of submodules and other repositories."""

    def path(self, name: bytes) -> str:
        return os.path.join(self.root, os.fsdecode(name))

    def signature(self, name: bytes) -> Signature | None:
        return self.fresh[name] if name in self.fresh else self.inventory.signature(name)

    def names(self) -> set[bytes]:
        return {name for name, _ in self.inventory}.union(self.fresh)

    def leaves_out(self, name: bytes) -> bool:
        """Whether such a file could have been there without this look seeing it."""
        while name and name not in self.ignored and name not in self.nested:
            name = os.path.dirname(name)
        return bool(name)


class SecondLook(NamedTuple):
    suspects: set[bytes]
    """Every file that may have come, gone or changed."""
    nested: set[bytes]


def take_look(git: ScratchGit, folder: str, store: SnapshotStore, *, untracked: bool) -> Look:
    """At what is under `folder`."""
    scope = _scope(git, folder)
    question = [*_STATUS, *(_ALSO_UNTRACKED if untracked else ["-uno"]), "--", *scope]
    with git.refreshing(*question) as finish:
        kept = kept_inventory(git, folder, store)
        inventory = kept or take_inventory(git, scope)
        status, has_refreshed = finish()
    look = Look(git.root, git.head, inventory)
    outdated = _take_status(look, status)
    is_to_be_kept = not kept and is_worth_keeping(inventory)
    if has_refreshed and (kept or is_to_be_kept):
        # A status is silent on a file that has only a new date or mode.
        outdated.update(_names(git.output(*_CHANGED_SINCE_INDEXED, "--", *scope)))
    if kept:
        outdated |= inventory.unsettled
    else:
        inventory.unsettled |= outdated  # What git expects in their place may yet be moved back.
    if is_to_be_kept and is_worth_keeping(inventory):
        keep_inventory(inventory, folder, store)
    look.unsaved |= inventory.unchecked
    if _may_convert(git, look):
        look.unsaved.update(_names(git.output("ls-files", "-z", "--", *scope, _CONVERTED)))
    look.fresh = signatures(git.root, outdated | look.unsaved)
    look.unsaved = set(filter(look.signature, look.unsaved))
    look.nested = _repositories(look, look.nested | inventory.submodules)
    return look


def look_again(git: ScratchGit, before: Look, folder: str, *, untracked: bool) -> SecondLook:
    """With the same index, git finds the few files whose dates have moved sooner than we can."""
    scope, inventory = _scope(git, folder), before.inventory
    suspects = inventory.unsettled.union(before.fresh)
    with git.running(*_UNTRACKED, "--", *scope) if untracked else _NOTHING_TO_ASK as finish:
        if git.index_digest == inventory.index_digest:
            suspects.update(_names(git.output(*_CHANGED_SINCE_INDEXED, "--", *scope)))
        else:
            inventory = take_inventory(git, scope)
            suspects.update(name for name, _ in set(inventory) ^ set(before.inventory))
        others = _names(finish(b""))
    require_few_enough(len(inventory) + len(others))
    folders = {name.rstrip(b"/") for name in others if name.endswith(b"/")}
    return SecondLook(suspects.union(others), _repositories(before, folders | inventory.submodules))


def _names(listing: bytes) -> list[bytes]:
    return listing.split(b"\0")[:-1]


def _scope(git: ScratchGit, folder: str) -> list[str]:
    return [] if folder == git.root else [f":(literal){os.path.relpath(folder, git.root)}"]


def _repositories(look: Look, names: set[bytes]) -> set[bytes]:
    return {name for name in names if os.path.lexists(os.path.join(look.path(name), ".git"))}


def _take_status(look: Look, status: bytes) -> set[bytes]:
    """Gives the modified files."""
    modified, untracked = set[bytes](), set[bytes]()
    for line in _names(status):
        state, name = line[1:2], line[3:]
        if state == b"!":
            look.ignored.add(name.rstrip(b"/"))
        elif name.endswith(b"/"):
            look.nested.add(name.rstrip(b"/"))
        elif state != b" ":
            (untracked if state == b"?" else modified).add(name)
    require_few_enough(len(look.inventory) + len(untracked))
    look.unsaved = modified | untracked
    return modified


def _may_convert(git: ScratchGit, look: Look) -> bool:
    """Spares most repositories the lookup of every file's attributes."""
    names = [b".gitattributes", *look.inventory.attribute_files]
    names += [name for name in look.unsaved if name.endswith(b"/.gitattributes")]
    for path in filter(os.path.isfile, [*git.outer_attribute_files(), *map(look.path, names)]):
        with suppress(OSError), open(path, "rb") as file:
            if re.search(rb"filter|ident|encoding", file.read()):
                return True
    return False
