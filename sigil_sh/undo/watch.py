"""The looks before and after one command."""

import os
import time
from typing import NamedTuple

from sigil_ledger.errors import LedgerError
from sigil_ledger.file_changes import Difference
from sigil_ledger.snapshots import SnapshotStore
from sigil_sh.config.places import places
from sigil_sh.config.project import holds_home, project_of, work_tree_of
from sigil_sh.config.settings import Env
from sigil_sh.undo.arrivals import sparing_arrivals
from sigil_sh.undo.git import GitError
from sigil_sh.undo.tree import Setting, TreeWatch
from sigil_sh.undo.versions import Copier

MAX_REPOSITORIES = 50


class Findings(NamedTuple):
    differences: list[Difference]
    gaps: list[str]
    """What the command may have changed unseen."""


class Watch:
    """Make it just before the command starts. Raises LedgerError if copies cannot be kept."""

    def __init__(self, cwd: str, env: Env) -> None:
        state_dir, _, session_dir = places(env, cwd)
        own = [os.path.realpath(state_dir), os.path.realpath(session_dir)]
        project = project_of(cwd, env)
        self._setting = Setting(project, env, own, untracked=not holds_home(project, env))
        self._snapshots = SnapshotStore(state_dir)
        self._trees: list[TreeWatch] = []
        self._gaps: list[str] = []
        self._started = time.time()
        self._add_project()
        copier = Copier(self._snapshots)
        for tree in self._trees:
            tree.keep_unsaved(copier)

    def findings(self) -> Findings:
        copier, differences = Copier(self._snapshots), []
        for tree in self._trees:
            try:
                differences += tree.differences(copier)
            except LedgerError as error:
                tree.gaps.append(f"what commands did in {tree.before.root}: {error}")
        self._snapshots.prune_if_due()
        gaps = self._gaps + [gap for tree in self._trees for gap in tree.gaps]
        return Findings(list(sparing_arrivals(differences, self._started)), gaps)

    def _add_project(self) -> None:
        root = work_tree_of(self._setting.project)
        if root is None:
            self._gaps.append("what commands did outside a git work tree")
            return
        if not self._setting.untracked:
            self._gaps.append("untracked files, since the work tree is the home folder")
        self._add(root, self._setting.project)

    def _add(self, root: str, folder: str) -> None:
        try:
            if len(self._trees) >= MAX_REPOSITORIES:
                raise GitError(f"the limit is {MAX_REPOSITORIES} repositories")
            tree = TreeWatch(root, folder, self._setting, self._snapshots)
        except GitError as error:
            self._gaps.append(f"what commands did in {root}: {error}")
            return
        self._trees.append(tree)
        for nested in map(tree.before.path, sorted(tree.before.nested)):
            self._add(nested, nested)
