"""Runs one `sigil` command for a caller. Each command imports only what it needs."""

import sys
from collections.abc import Callable
from contextlib import suppress

from sigil_ledger.errors import InputError, LedgerError
from sigil_sh import __version__
from sigil_sh.caller import Caller
from sigil_sh.cli.arguments import HelpWanted, asks_for_overview, parse
from sigil_sh.config.settings import ConfigError
from sigil_sh.workflows import exits, session_jobs
from sigil_sh.workflows.exits import CommandError


def run(argv: list[str], caller: Caller) -> int:
    """The exit status. Never exits, and prints only to the caller's streams."""
    return reporting(caller, lambda: _parse_and_run(argv, caller))


def reporting(caller: Caller, work: Callable[[], int]) -> int:
    """Turns each foreseen error into its message and its exit status."""
    try:
        return work()
    except BrokenPipeError:
        return exits.CLOSED_PIPE
    except CommandError as error:
        return _report(caller, error, error.status)
    except InputError as error:
        return _report(caller, error, exits.USAGE)
    except (ConfigError, LedgerError, OSError) as error:
        return _report(caller, error, exits.FAILED)


def run_in_process(argv: list[str]) -> int:
    from sigil_sh.cli.process import ProcessCaller

    caller = ProcessCaller()
    if not asks_for_overview(argv):
        from sigil_sh.setup.spool import fold_or_warn

        fold_or_warn(caller)
    try:
        caller.catch_signals()
        status = run(argv, caller)
    except KeyboardInterrupt:
        status = exits.INTERRUPTED
    finally:
        shut_down()
    if status == exits.INTERRUPTED and caller.signal_number:
        return 128 + caller.signal_number
    return status


def shut_down() -> None:
    """Stop every command and server that the agent left running. Returns within 1.2 s."""
    session_jobs.stop_all()
    if servers := sys.modules.get("sigil_sh.mcp.running"):
        servers.stop_all()


def warm_up() -> None:
    """Import and build what a first question needs. Touches neither network nor state."""
    import tomli  # noqa: F401

    import sigil_sh.render.markdown
    import sigil_sh.workflows.apply
    import sigil_sh.workflows.requests
    import sigil_sh.workflows.status  # noqa: F401
    from sigil_sh.workflows import equipment

    for argv in (["status"], ["ask"], ["step", "--workflow", "do"]):
        parse(argv)
    equipment.warm_up()


def _parse_and_run(argv: list[str], caller: Caller) -> int:
    try:
        arguments = parse(argv)
    except HelpWanted as wanted:
        caller.stdout.write(str(wanted))
        return 0
    if arguments.version:
        caller.stdout.write(f"sigil {__version__}\n")
        return 0
    status: int = arguments.run(arguments, caller)
    return status


def _report(caller: Caller, error: Exception, status: int) -> int:
    from sigil_sh.render.text import safe

    with suppress(OSError):
        caller.stderr.write(safe(f"sigil: {error}\n"))
    return status
