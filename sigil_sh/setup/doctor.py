"""`sigil doctor`: runs every check, and reports them."""

import json
from collections.abc import Callable, Iterable, Iterator

from sigil_ledger.files import remove_if_present
from sigil_sh.caller import Caller
from sigil_sh.config.settings import Env
from sigil_sh.render.text import visible
from sigil_sh.setup import checks, locations
from sigil_sh.workflows import exits
from sigil_sh.workflows.model_checks import Check, check_model

# Each with the command to try when the check itself cannot be made.
_CHECKS: dict[str, tuple[Callable[[Env, str], Iterable[Check]], str]] = {
    "zsh": (checks.check_zsh, "zsh --version"),
    "launcher": (checks.check_launcher, "sigil install --login"),
    "binding": (checks.check_binding, "sigil install"),
    "session": (checks.check_session, "unset SIGIL_SESSION_ID; exec zsh"),
    "state folder": (checks.check_state, "export SIGIL_STATE_DIR=FOLDER"),
    "index": (checks.check_index, "sigil log reindex"),
    "config": (checks.check_config, "sigil config"),
    "model": (check_model, "sigil model show"),
    "errors": (checks.check_errors, "sigil doctor --ack"),
}


def doctor(caller: Caller, *, as_json: bool, acknowledge: bool) -> int:
    if acknowledge:
        remove_if_present(locations.error_log_path(caller.env))
        remove_if_present(locations.crashes_path(caller.env))
    found = []
    for check in _run_checks(caller):
        found.append(check)
        if not as_json:
            caller.stdout.write(_as_text(check))
    if as_json:
        caller.stdout.write(json.dumps([check._asdict() for check in found], indent=2) + "\n")
    return exits.FAILED if any(check.status == "fail" for check in found) else 0


def _run_checks(caller: Caller) -> Iterator[Check]:
    for name, (check, hint) in _CHECKS.items():
        try:
            yield from check(caller.env, caller.cwd)
        except Exception as error:
            yield Check(name, "fail", str(error) or type(error).__name__, hint)


def _as_text(check: Check) -> str:
    lines = [f"{check.status:<5} {check.name:<15} {check.detail}"]
    if check.hint:
        lines.append(f"{'':<21} fix: {check.hint}")
    return "".join(f"{visible(line)}\n" for line in lines)
