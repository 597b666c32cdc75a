"""The sandbox of one turn."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property

from sigil_agent.jobs import Job, Jobs, stop
from sigil_agent.workspace import ToolError
from sigil_sh.config.config_file import project_config_place
from sigil_sh.config.places import config_path, places
from sigil_sh.config.project import holds_home, is_within, project_of
from sigil_sh.config.settings import Env, home
from sigil_sh.sandbox.backends import Unavailable, confining_command
from sigil_sh.sandbox.git_guard import is_for_agents, marks_in, set_aside, trusted_by_git
from sigil_sh.sandbox.rules import Access, Rules
from sigil_sh.setup.locations import data_folder
from sigil_sh.skills.catalog import everything
from sigil_sh.skills.shelves import shelves
from sigil_sh.workflows.exits import CommandError

_TRIAL_SECONDS = 10


class Sandbox:
    """Raises CommandError unless it is seen to work. It must be closed."""

    def __init__(self, cwd: str, env: Env, jobs: Jobs) -> None:
        self.project = project_of(cwd, env)
        self._cwd, self._env, self._jobs = cwd, env, jobs
        self._home = os.path.realpath(home(env))
        self._earlier_jobs = jobs.running()
        self._guarded: dict[str, str | None] = {}
        self._links: set[str] = set()
        self._marks: list[str] | None = None
        self._scratch = tempfile.TemporaryDirectory(
            prefix="sigil-sandbox-", ignore_cleanup_errors=True
        )
        self._temp = os.path.join(os.path.realpath(self._scratch.name), "tmp")
        try:
            os.mkdir(self._temp)
            self._try_out()
        except (Unavailable, OSError, subprocess.TimeoutExpired) as error:
            self._scratch.cleanup()
            raise CommandError(
                f"the sandbox is unavailable, so nothing runs: {error}\n"
                "to do without it in this terminal: sigil sandbox off"
            ) from None

    def wrap(self, argv: Sequence[str]) -> list[str]:
        variables = [f"TMPDIR={self._temp}", f"TMPPREFIX={self._temp}/zsh"]
        return ["/usr/bin/env", *variables, *self._command, *argv]

    def require_writable(self, path: str) -> None:
        if jobs := self._own_jobs():
            # It could swap a folder for a symlink between this check and the write.
            raise ToolError(f"Refused by the sandbox: wait for job {jobs[0].number}, or kill it.")
        if not (self._rules.access_to(path) is Access.WRITE or self._is_new_at_home(path)):
            raise ToolError(
                f"Refused by the sandbox: {path} is read-only.\nYou may write in {self.project} "
                f"and {self._temp}, but not to git's or Sigil's own files."
            )
        is_guarded = any(is_within(path, os.path.realpath(each)) for each in self._guarded)
        names = os.path.relpath(path, self.project).split(os.sep)
        if is_guarded or _is_gits(path) or any(map(is_for_agents, names)):
            raise ToolError(f"Refused by the sandbox: {path} is one of git's or Sigil's own files.")

    def close(self) -> list[str]:
        """Gives what the user should know. A job that went on could plant things afterwards."""
        jobs = self._own_jobs()
        stop(jobs)
        notes = [f"stopped job {job.number}, since the turn is over" for job in jobs if job.number]
        for path in self._planted():
            notes += _disarm(path, self._guarded[path] if path in self._links else None)
        self._scratch.cleanup()
        return [f"sandbox: {note}" for note in notes]

    def _try_out(self) -> None:
        is_above_home = holds_home(self.project, self._env) and self.project != self._home
        if is_above_home or self.project in self._shared_folders() or _is_gits(self.project):
            raise Unavailable(f"{self.project} cannot be a project; cd into a folder of its own")
        command = confining_command(Rules(), self.project, self._env, self._scratch.name)
        trial = subprocess.run(
            [*command, "/bin/sh", "-c", ":"],
            cwd=os.sep,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRIAL_SECONDS,
        )
        if trial.returncode:
            complaint = os.fsdecode(trial.stderr).strip()
            raise Unavailable(f"{complaint}; check that this user may make namespaces")

    @cached_property
    def _command(self) -> list[str]:
        try:
            return confining_command(self._rules, self.project, self._env, self._scratch.name)
        except Unavailable as error:
            raise ToolError(f"Refused, because the sandbox is unavailable: {error}") from None

    @cached_property
    def _rules(self) -> Rules:
        """Made at first use, since it walks the project."""
        marks = list(marks_in(self._writable()))
        for_agents = {mark for mark in marks if is_for_agents(os.path.basename(mark))}
        gits = trusted_by_git(self.project, list(set(marks) - for_agents), self._env)
        guarded = [*self._own_files(), *for_agents, *gits]
        self._links = set(filter(os.path.islink, guarded))
        self._marks, self._guarded = marks, {path: _target_of(path) for path in guarded}
        rules = Rules()
        rules.set([self._home], Access.READ)
        rules.set([*self._writable(), self._temp], Access.WRITE)
        rules.set(self._shared_folders() - {self._home}, Access.HIDDEN)
        rules.protect(guarded)
        return rules

    def _writable(self) -> list[str]:
        """A home folder itself stays read-only, or a startup file could be made in it."""
        if self.project != self._home:
            return [self.project]
        with os.scandir(self._home) as entries:
            return [each.path for each in entries if _is_plain(each.name) and not each.is_symlink()]

    def _is_new_at_home(self, path: str) -> bool:
        name = os.path.relpath(path, self._home).partition(os.sep)[0]
        is_new = name not in self._names_at_home
        return self.project == self._home and _is_plain(name) and is_new

    @cached_property
    def _names_at_home(self) -> list[str]:
        return os.listdir(self._home) if self.project == self._home else []

    def _own_files(self) -> list[str]:
        state_dir, _, session_dir = places(self._env, self._cwd)
        profiles = os.path.join(self._home, ".zeta")
        linked = [name for name in self._names_at_home if not _is_plain(name)]
        return [
            *(state_dir, config_path(state_dir), session_dir, data_folder(self._env)),
            *(profiles, os.path.join(profiles, "models.toml")),
            # Any of these may be a link to an ordinary file of the project.
            project_config_place(self._env, self._cwd),
            *(shelf.path for shelf in shelves(self._env, self._cwd, "command", "skill")),
            *(entry.path for entry in everything(self._env, self._cwd)),
            *(os.path.join(self._home, name) for name in linked),
        ]

    def _shared_folders(self) -> set[str]:
        """Where shells keep their pipes, which a read-only mount would not close."""
        names = ("XDG_RUNTIME_DIR", "TMPDIR")
        named = [env.get(name, "") for env in (self._env, os.environ) for name in names]
        return set(map(os.path.realpath, filter(os.path.isabs, ["/tmp", "/run/user", *named])))

    def _own_jobs(self) -> list[Job]:
        return [job for job in self._jobs.running() if job not in self._earlier_jobs]

    def _planted(self) -> list[str]:
        """What is in a folder comes before the folder, which is about to be renamed."""
        if self._marks is None:
            return []
        found = set(marks_in(self._writable(), limit=float("inf"))) - set(self._marks)
        for path, target in self._guarded.items():
            folder = os.path.realpath(os.path.dirname(path))
            if self._rules.access_to(folder) is Access.WRITE and _target_of(path) != target:
                found.add(path)
        return sorted(found, reverse=True)


def _disarm(path: str, linked_to: str | None) -> Iterator[str]:
    """A mount cannot hold a link in place. Without it, settings such as `sandbox` would lapse."""
    try:
        if os.path.lexists(path):
            yield f"renamed to {set_aside(path)}, since it could take effect outside the sandbox"
        if linked_to:
            os.symlink(os.path.relpath(linked_to, os.path.realpath(os.path.dirname(path))), path)
            yield f"put back the link {path}"
    except OSError as error:
        yield f"check {path} before you work there; Sigil could not mend it: {error.strerror}"


def _target_of(path: str) -> str | None:
    return os.path.realpath(path) if os.path.exists(path) else None


def _is_gits(path: str) -> bool:
    return ".git" in path.lower().split(os.sep)


def _is_plain(name: str) -> bool:
    return not name.startswith(".") and name.lower() != "library"
