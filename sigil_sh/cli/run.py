"""`sigil run`: one command with its streams passed on apart, and their head and tail recorded."""

import codecs
import os
import selectors
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sigil_agent.context.excerpt import Excerpt
from sigil_ledger.errors import LedgerError
from sigil_ledger.recording import OpenCommand, milliseconds_since
from sigil_sh.caller import Caller, Stream
from sigil_sh.cli.process import ProcessCaller, is_in_foreground
from sigil_sh.config.settings import capture_bytes
from sigil_sh.render.text import safe
from sigil_sh.workflows import exits
from sigil_sh.workflows.commands import CommandRun, remember, runs_forget, watch_if_staged
from sigil_sh.workflows.session import Session

_POLL_SECONDS = 0.1
_ROUNDS_AFTER_EXIT = 3
_PIPE_BYTES = 1 << 20
# Aliases apply only to text that is parsed after they are made, hence the eval.
_WITH_DEFINITIONS = (
    "setopt no_aliases; source /dev/fd/$1 &>/dev/null; "
    "() { builtin local fd=$1; exec {fd}<&- } $1; "
    'builtin setopt aliases; builtin eval "\\shift 2; $2"'
)

Child = subprocess.Popen[bytes]


class _Tee:
    def __init__(self, stream: Stream, limit: int) -> None:
        self.kept = Excerpt(limit)
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def take(self, chunk: bytes) -> bool:
        """False once the command or the reader is done with this stream."""
        self.kept.add(chunk)
        try:
            self._stream.write(self._decoder.decode(chunk, final=not chunk))
        except BrokenPipeError:
            return False
        return bool(chunk)


def run_command(caller: Caller, words: list[str]) -> int:
    """One word is zsh source; several are a program and its arguments."""
    line = words[0] if len(words) == 1 else shlex.join(words)
    session = Session(caller.env, caller.cwd)
    started = time.time()
    intent: OpenCommand | None = None
    watch = None
    try:
        if not runs_forget(line):
            intent = session.ledger.begin_command(session.origin, line)
            edited = isinstance(caller, ProcessCaller) and caller.runs_staged_line
            watch = watch_if_staged(line, caller.cwd, caller.env, edited=edited)
    except LedgerError as error:
        _warn(caller, error)
    out, err = (_Tee(each, capture_bytes(caller.env)) for each in (caller.stdout, caller.stderr))
    with _program(words, caller.definitions()) as (argv, descriptors):
        status = _execute(caller, argv, descriptors, out, err)
    output = out.kept.text(session.masker.mask)
    if err.kept.size:
        output = f"{output.rstrip()}\n[stderr]\n{err.kept.text(session.masker.mask)}".lstrip("\n")
    elapsed, interrupted = milliseconds_since(started), status == exits.INTERRUPTED
    run = CommandRun(line, status, caller.cwd, started, elapsed, output, interrupted)
    run = run._replace(findings=watch.findings() if watch else None)
    try:
        if intent:
            remember(session, run, intent.finish(status, output))
    except LedgerError as error:
        _warn(caller, error)
    return status


@contextmanager
def _program(words: list[str], definitions: str) -> Iterator[tuple[list[str], list[int]]]:
    """With the descriptors that it needs. Definitions may hold secrets, so they go by pipe."""
    if len(words) > 1 or not definitions:
        yield words if len(words) > 1 else ["zsh", "-c", "--", *words], []
        return
    reader, writer = os.pipe()
    threading.Thread(target=_pour, args=(definitions, writer), daemon=True).start()
    try:
        yield ["zsh", "-f", "-c", _WITH_DEFINITIONS, "zsh", str(reader), *words], [reader]
    finally:
        os.close(reader)


def _pour(text: str, descriptor: int) -> None:
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(text.encode(errors="surrogateescape"))


def _execute(caller: Caller, argv: list[str], descriptors: list[int], out: _Tee, err: _Tee) -> int:
    try:
        child = subprocess.Popen(
            argv,
            cwd=caller.cwd,
            env=caller.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=descriptors,
        )
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        reason = "command not found" if is_missing else error.strerror
        err.take(safe(f"sigil: {argv[0]}: {reason}\n").encode())
        return exits.NOT_FOUND if is_missing else exits.CANNOT_EXECUTE
    if isinstance(caller, ProcessCaller):
        caller.output_outlasts_signals = True  # The command may catch one and go on.
    with child:
        caller.on_interrupt(lambda: _pass_on_signal(caller, child))
        _relay(child, out, err)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _pass_on_signal(caller: Caller, child: Child) -> None:
    number = caller.signal_number if isinstance(caller, ProcessCaller) else signal.SIGTERM
    # The terminal gives Ctrl-C to the command as well, and a second one would mean "force".
    if number and not (number == signal.SIGINT and is_in_foreground()):
        child.send_signal(number)


def _relay(child: Child, out: _Tee, err: _Tee) -> None:
    """Until both pipes close, or soon after the command ends if a background child holds one."""
    assert child.stdout and child.stderr
    pipes = {out: child.stdout, err: child.stderr}
    rounds_left = _ROUNDS_AFTER_EXIT
    with selectors.DefaultSelector() as selector:
        for tee, pipe in pipes.items():
            selector.register(pipe, selectors.EVENT_READ, tee)
        while selector.get_map() and rounds_left:
            for key, _ in selector.select(_POLL_SECONDS):
                if not key.data.take(os.read(key.fd, _PIPE_BYTES)):
                    selector.unregister(key.fileobj)
                    pipes[key.data].close()
            rounds_left -= child.poll() is not None


def _warn(caller: Caller, error: LedgerError) -> None:
    caller.stderr.write(safe(f"sigil: warning: {error}\n"))
