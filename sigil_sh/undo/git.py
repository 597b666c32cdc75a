"""Asking git about a work tree without letting it run or write anything of the repository's.

Only `rev-parse` and `config` see the real git folder. All else runs in a scratch one that has a
copy of the index and borrows the objects, so no hook, filter, fsmonitor or remote is defined.
"""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO

from sigil_sh.config.project import program_outside
from sigil_sh.config.settings import Env, home

MAX_SECONDS = 10
_BORROWED_SETTINGS = r"^core\.(excludesfile|attributesfile|ignorecase|precomposeunicode)$"
_PARTS = ("index", "objects", "info/exclude", "info/attributes")
_CHECKSUM_BYTES = 20

Settings = dict[str, str]


class GitError(Exception):
    """The message says why the work tree cannot be looked at."""


class Git:
    def __init__(self, root: str, env: Env, project: str) -> None:
        program = program_outside("git", project, env)
        if program is None:
            raise GitError("git is not on PATH")
        self.root = root
        self._argv = [program]
        self._env = {k: v for k, v in env.items() if not re.match("GIT_(?!CONFIG)", k)}
        self._env |= {"GIT_DIR": os.path.join(root, ".git"), "GIT_OPTIONAL_LOCKS": "0"}

    def output(self, *arguments: str, given: bytes = b"", may_fail: bool = False) -> bytes:
        with self.running(*arguments, may_fail=may_fail) as finish:
            return finish(given)

    @contextmanager
    def running(
        self, *arguments: str, may_fail: bool = False
    ) -> Iterator[Callable[[bytes], bytes]]:
        """Gives a function that feeds the command and waits for its output."""

        def finish(given: bytes) -> bytes:
            try:
                output, complaint = process.communicate(given, MAX_SECONDS)
            except subprocess.TimeoutExpired:
                raise GitError(f"git took over {MAX_SECONDS} s") from None
            if process.returncode not in (0, may_fail):
                reason = os.fsdecode(complaint).strip().partition("\n")[0]
                raise GitError(f"git failed: {reason or f'status {process.returncode}'}")
            return output

        with subprocess.Popen(
            [*self._argv, *arguments],
            cwd=self.root,
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                yield finish
            finally:
                process.kill()


class ScratchGit(Git):
    def __init__(
        self, root: str, env: Env, project: str, scratch: str, settings: Settings | None
    ) -> None:
        super().__init__(root, env, project)
        places = [word for part in _PARTS for word in ("--git-path", part)]
        question = ["rev-parse", "--show-object-format", *places, "--verify", "-q", "HEAD"]
        self._env["GIT_DIR"] = ".git"  # So that the answers do not hold the root's own name.
        with self.running(*question, may_fail=True) as finish:
            self.settings = self._borrowed_settings() if settings is None else settings
            answer = os.fsdecode(finish(b"")).split("\n")
        self.head = answer[len(_PARTS) + 1]
        self._parts = {
            part: os.path.join(root, path) for part, path in zip(_PARTS, answer[1:], strict=False)
        }
        self._furnish(scratch, object_format=answer[0])
        self._index = os.path.join(scratch, "index")
        self.index_digest = _digest_of(self._index)
        for name, value in self.settings.items():
            self._argv += ["-c", f"{name}={value}"]
        self._env = {k: v for k, v in self._env.items() if not k.startswith("GIT_CONFIG")} | {
            "GIT_DIR": scratch,
            "GIT_WORK_TREE": root,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
        }

    @contextmanager
    def refreshing(self, *arguments: str) -> Iterator[Callable[[], tuple[bytes, bool]]]:
        """Its function also tells whether git wanted to bring dates in the index up to date."""
        as_it_was = f"{self._index}.copied"
        try:
            os.link(self._index, as_it_was)
        except OSError:
            with self.running(*arguments) as finish:
                yield lambda: (finish(b""), True)
            return
        self._env["GIT_OPTIONAL_LOCKS"] = "1"
        try:
            with self.running(*arguments) as finish:
                yield lambda: (finish(b""), not os.path.samefile(self._index, as_it_was))
        finally:
            self._env["GIT_OPTIONAL_LOCKS"] = "0"
            os.replace(as_it_was, self._index)

    def outer_attribute_files(self) -> list[str]:
        usual = os.path.join(xdg_config_folder(self._env), "git", "attributes")
        return [self._parts["info/attributes"], self.settings.get("core.attributesfile", usual)]

    def blobs(self, object_ids: Sequence[bytes]) -> Iterator[bytes | None]:
        """None for one that the repository no longer has."""
        if not object_ids:
            return
        wanted = b"".join(each + b"\n" for each in object_ids)
        answers = BytesIO(self.output("cat-file", "--batch", given=wanted))
        for _ in object_ids:
            size = answers.readline().split()[-1]
            yield answers.read(int(size) + 1)[:-1] if size.isdigit() else None

    def _borrowed_settings(self) -> Settings:
        question = ("config", "-z", "--type=path", "--get-regexp", _BORROWED_SETTINGS)
        found = self.output(*question, may_fail=True)
        pairs = (os.fsdecode(each).partition("\n") for each in found.split(b"\0")[:-1])
        return {name: value for name, _, value in pairs}

    def _furnish(self, scratch: str, object_format: str) -> None:
        for folder in ("refs", "info", "objects", "objects/info"):
            os.mkdir(os.path.join(scratch, folder))
        index = self._parts["index"]
        shared = [name for name in os.listdir(os.path.dirname(index)) if "sharedindex." in name]
        originals = {name: os.path.join(os.path.dirname(index), name) for name in shared}
        for name, original in (self._parts | originals).items():
            if os.path.isfile(original):
                with suppress(FileNotFoundError):
                    # Git judges by the index's date which of its entries it can trust.
                    shutil.copy2(original, os.path.join(scratch, name))
        os.symlink(self._parts["objects"], os.path.join(scratch, "borrowed"))
        additions = {
            "HEAD": self.head or "ref: refs/heads/unborn",
            "objects/info/alternates": "../borrowed",
            "info/attributes": "\n* -text",
            "config": "[core]\nrepositoryformatversion = 1\nfilemode = false\n"
            f"[extensions]\nobjectformat = {object_format}",
        }
        for name, text in additions.items():
            with open(os.path.join(scratch, name), "a") as file:
                file.write(text + "\n")


def _digest_of(index: str) -> bytes:
    """An index ends with its checksum, or with zeros if `index.skipHash` is set."""
    with suppress(FileNotFoundError), open(index, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _CHECKSUM_BYTES, 0))
        if any(checksum := file.read()):
            return checksum
        file.seek(0)
        return hashlib.file_digest(file, "sha256").digest()
    return b""


def xdg_config_folder(env: Env) -> str:
    return env.get("XDG_CONFIG_HOME") or os.path.join(home(env), ".config")


@contextmanager
def scratch_git(
    root: str, env: Env, project: str, settings: Settings | None = None
) -> Iterator[ScratchGit]:
    """`settings` are those of an earlier one, which need not be asked for again."""
    try:
        with tempfile.TemporaryDirectory(prefix="sigil-git-") as scratch:
            yield ScratchGit(root, env, project, scratch, settings)
    except OSError as error:
        raise GitError(f"cannot look at {error.filename or root}: {error.strerror}") from error
