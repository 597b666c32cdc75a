"""What skills add to a question, and to Tab, beside the same shell with none."""

from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.terminal import PROMPT, SIGIL, USUAL_RC, Shell, home_with, time_process
from benchmarks.timing import compare
from support.model_server import ModelServer, says

NONE = "with no skills"
_DESCRIPTION = "Converts, checks and repairs files of one kind. Use it when one is named. " * 3


def run(full: bool) -> None:
    with ModelServer() as server, home_with(USUAL_RC) as bare, _started(bare, server) as plain:
        server.default = says("Hello.")
        for count in (5, 200, 2000) if full else (5, 200):
            with home_with(USUAL_RC) as home, _started(home, server) as shell:
                _write_skills(home, count)
                warm = [partial(each.enter_to_request, server) for each in (shell, plain)]
                compare(f"Enter to the request, {count:,} skills", warm[0], NONE, warm[1], 21)
                ask = partial(time_process, server=server)
                cold = [partial(ask, each, SIGIL, "ask", "hello") for each in (home, bare)]
                compare(f"sigil ask to the request, {count:,} skills", cold[0], NONE, cold[1], 7)
                tab = partial(_tab, shell, b", /skill-0-", b"name")
                path = partial(_tab, shell, b", ~/.zs", b"hrc")
                compare(f"Tab on , /name, {count:,} skills", tab, "Tab on a path", path, 21)


def _started(home: Path, server: ModelServer) -> closing[Shell]:
    server.write_profile(home)
    shell = Shell([SIGIL, "sh"], home)
    shell.time(b"", PROMPT)
    shell.rest(1.5)
    return closing(shell)


def _write_skills(home: Path, count: int) -> None:
    for number in range(count):
        (folder := home / ".claude/skills" / f"skill-{number}-name").mkdir(parents=True)
        front_matter = f"---\nname: {folder.name}\ndescription: {_DESCRIPTION}\n---\n"
        (folder / "SKILL.md").write_text(front_matter + "Do the next step with care.\n" * 200)


def _tab(shell: Shell, typed: bytes, completed: bytes) -> float:
    shell.type(typed)
    seconds = shell.time(b"\t", completed)
    shell.type(b"\x15")
    return seconds
