"""What happens to the files of one work tree between two looks."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from sigil_ledger.file_changes import ABSENT, Difference, Version
from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.config.project import is_within
from sigil_sh.config.settings import Env
from sigil_sh.undo.git import GitError, ScratchGit, scratch_git
from sigil_sh.undo.look import look_again, take_look
from sigil_sh.undo.signatures import Signature, signatures
from sigil_sh.undo.versions import (
    MAX_COPIED_FILES,
    Copier,
    NoCopy,
    is_behind_a_symlink,
    recorded_mode,
)

_GONE_FROM_GIT = "git no longer has its earlier content"


class Setting(NamedTuple):
    """What all the work trees of a project share."""

    project: str
    env: Env
    own_folders: list[str]
    untracked: bool


class TreeWatch:
    """Takes the first look when it is made. Raises GitError if it cannot."""

    def __init__(self, root: str, folder: str, setting: Setting, store: SnapshotStore) -> None:
        self.gaps: list[str] = []
        self._folder, self._setting = folder, setting
        self._earlier: dict[bytes, Version | NoCopy] = {}
        with scratch_git(root, setting.env, setting.project) as git:
            self.before = take_look(git, folder, store, untracked=setting.untracked)
            self._git_settings = git.settings

    def keep_unsaved(self, copier: Copier) -> None:
        """Small files first, so that a limit costs as few as it can."""
        files = {name: each for name in self.before.unsaved if (each := self.before.fresh[name])}
        for name in sorted(files, key=lambda name: files[name][1]):
            try:
                if not self._is_own(name):
                    self._earlier[name] = copier.copy(self.before.path(name), files[name])
            except NoCopy as reason:
                self._earlier[name] = reason

    def differences(self, copier: Copier) -> list[Difference]:
        root, (project, env, _, untracked) = self.before.root, self._setting
        try:
            with scratch_git(root, env, project, self._git_settings) as git:
                suspects, nested = look_again(git, self.before, self._folder, untracked=untracked)
                self._note_what_git_did(git.head, nested)
                changed = self._changed(suspects)
                self._recover_clean_files(git, list(changed), Copier(copier.snapshots))
        except GitError as error:
            self.gaps.append(f"new files in {root}: {error}")
            changed = self._changed(self.before.names())
        return list(self._described(changed, copier))

    def _note_what_git_did(self, head: str, nested: set[bytes]) -> None:
        if head != self.before.head:
            was = f"was at {self.before.head[:8]}" if self.before.head else "had no commit"
            self.gaps.append(f"the move of HEAD in {self.before.root}, which {was}")
        for name in sorted(nested - self.before.nested):
            self.gaps.append(f"the new repository {self.before.path(name)}")

    def _changed_names(self, seen: dict[bytes, Signature | None]) -> list[bytes]:
        before = self.before
        names = {name for name, signature in seen.items() if before.signature(name) != signature}
        names = {name for name in names if before.signature(name) or not before.leaves_out(name)}
        # What was in a folder that a symlink has replaced may still be reached, unchanged.
        if links := tuple(name + b"/" for name in names if _is_a_symlink(seen[name])):
            names.update(n for n in before.names() if n.startswith(links) and before.signature(n))
        return sorted(name for name in names if not self._is_own(name))

    def _changed(self, suspects: set[bytes]) -> dict[bytes, Signature | None]:
        """Each with its signature now, or None if it is gone."""
        seen = signatures(self.before.root, suspects)
        names = self._changed_names(seen)
        if len(names) > MAX_COPIED_FILES:
            more = len(names) - MAX_COPIED_FILES
            self.gaps.append(f"{more:,} files past the limit of {MAX_COPIED_FILES:,} a command")
        return {
            name: None if is_behind_a_symlink(self.before.path(name)) else seen.get(name)
            for name in names[:MAX_COPIED_FILES]
        }

    def _recover_clean_files(self, git: ScratchGit, names: list[bytes], copier: Copier) -> None:
        wanted = {}
        for name in names:
            if name not in self._earlier and (signature := self.before.signature(name)):
                try:
                    copier.admit(signature[1])
                    wanted[name] = signature[:2]
                except NoCopy as reason:
                    self._earlier[name] = reason
        blobs = git.blobs([self.before.inventory.object_id(name) for name in wanted])
        for (name, (mode, size)), blob in zip(wanted.items(), blobs, strict=False):
            try:
                kept = copier.snapshots.put_cheaply(_as_checked_out(blob, size))
                self._earlier[name] = Version(kept, recorded_mode(mode))
            except NoCopy as reason:
                self._earlier[name] = reason

    def _described(
        self, changed: dict[bytes, Signature | None], copier: Copier
    ) -> Iterator[Difference]:
        for name, signature in changed.items():
            path = self.before.path(name)
            unknown = NoCopy(_GONE_FROM_GIT) if self.before.signature(name) else ABSENT
            before = self._earlier.get(name, unknown)
            try:
                if isinstance(before, NoCopy):
                    raise before
                after = copier.copy(path, signature) if signature else ABSENT
            except NoCopy as reason:
                yield Difference(path, ABSENT, ABSENT, uncovered=str(reason))
                continue
            if before != after:
                yield Difference(path, before, after, within=self._folder)

    def _is_own(self, name: bytes) -> bool:
        path = os.path.join(self.before.root, os.fsdecode(name))
        return any(is_within(path, folder) for folder in self._setting.own_folders)


def _is_a_symlink(signature: Signature | None) -> bool:
    return signature is not None and stat.S_ISLNK(signature[0])


def _as_checked_out(blob: bytes | None, size: int) -> bytes:
    """Git only ever drops a CR before an LF, so the size tells whether it dropped all or none."""
    if blob is None:
        raise NoCopy(_GONE_FROM_GIT)
    content = blob if len(blob) == size else blob.replace(b"\n", b"\r\n")
    if len(content) != size:
        raise NoCopy("git holds it only with its mixed line endings converted")
    return content
