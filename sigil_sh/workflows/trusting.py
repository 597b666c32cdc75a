"""`sigil trust`."""

from sigil_sh.caller import Caller
from sigil_sh.config import trust
from sigil_sh.config.config_file import project_config_path, project_config_place, read_file
from sigil_sh.config.loading import validated
from sigil_sh.config.places import places
from sigil_sh.config.project import project_of
from sigil_sh.local_model.questions import Questions
from sigil_sh.render.style import BOLD
from sigil_sh.render.text import safe, visible
from sigil_sh.reports.output import Output
from sigil_sh.reports.table import indented
from sigil_sh.workflows.exits import CommandError


def review(caller: Caller, *, agreed: bool) -> int:
    state_dir, path = places(caller.env, caller.cwd).state_dir, _project_file(caller)
    if trust.trusted_file(state_dir, path):
        caller.stdout.write(safe(f"{path} is trusted already\n"))
        return 0
    if not (file := read_file(path)):
        raise CommandError(f"{path} has just been removed, so there is nothing to trust")
    validated(file)
    changed = ", which has changed since you trusted it" * trust.was_ever_trusted(state_dir, path)
    output = Output(caller)
    lines = visible(file.text().replace("\r\n", "\n")).rstrip("\n").split("\n")
    output.lines([output.paint(visible(path), BOLD) + changed, *indented(lines)])
    if not (agreed or _confirms(caller)):
        raise CommandError("it is not trusted, and has no effect")
    trust.trust(state_dir, file)
    caller.stdout.write("trusted, until it changes\n")
    return 0


def revoke_trust(caller: Caller) -> int:
    """Even while the file is gone, since another branch may bring it back."""
    path = project_config_place(caller.env, caller.cwd)
    trust.revoke(places(caller.env, caller.cwd).state_dir, path)
    caller.stdout.write(safe(f"{path} is not trusted, and has no effect\n"))
    return 0


def _project_file(caller: Caller) -> str:
    if path := project_config_path(caller.env, caller.cwd):
        return path
    raise CommandError(
        f"{project_of(caller.cwd, caller.env)} has no .sigil/config.toml of a project's own, "
        "so there is nothing to trust"
    )


def _confirms(caller: Caller) -> bool:
    questions = Questions(caller, agreed=False)
    if not (questions.can_ask and caller.stdout.isatty()):
        raise CommandError("there is no terminal to ask on; to agree, run `sigil trust --yes`")
    return questions.confirms("\nThe programs that it names will run as you. Trust it?")
