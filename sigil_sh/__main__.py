import atexit
import os
import sys

from sigil_sh.garbage import put_off_collecting

_ON_WINDOWS = (
    "sigil: Sigil needs zsh and a POSIX terminal, which native Windows lacks; "
    "run `wsl --install`, and install Sigil inside WSL"
)


def main() -> None:
    put_off_collecting()
    # httpx does without its own command line, for which it would load click, rich and pygments.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # The first to be registered is the last to run.
    statuses.append(_run(sys.argv[1:]))
    sys.exit(*statuses)


def _leave(statuses: list[int]) -> None:
    """Once threads and exit handlers are done, all that is left is to take the modules apart."""
    for status in statuses:
        for stream in (sys.stdout, sys.stderr):
            if stream and not stream.closed:
                stream.flush()
        os._exit(status)


def _run(arguments: list[str]) -> int:
    if os.name == "nt":
        sys.exit(_ON_WINDOWS)
    if arguments[:1] == ["sh"] and arguments[1:] not in (["--help"], ["-h"]):
        from sigil_sh.shell.start import start

        return start(arguments[1:])
    _die_quietly_at_ctrl_c()
    if arguments[:1] == ["--bound"] and len(arguments) > 3:
        from sigil_sh.setup.bound_caller import run_bound

        return run_bound(arguments[1], arguments[2], arguments[3:])
    from sigil_sh.cli.main import run_in_process

    return run_in_process(arguments)


def _die_quietly_at_ctrl_c() -> None:
    """Until the command sets handlers of its own."""
    import signal

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    main()
