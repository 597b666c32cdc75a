"""Follows each command from Enter to the next prompt, and has it recorded off the keystroke path.

The ledger is imported where it is used, in other threads, so that the first prompt never waits.
"""

import os
import threading
import time
from collections.abc import Callable, Mapping
from queue import Queue
from typing import TYPE_CHECKING

from sigil_pty.capture import Capture
from sigil_pty.messages import Ended, Started
from sigil_pty.relay import Relay
from sigil_sh.line_syntax import extends, first_glyph

if TYPE_CHECKING:
    from sigil_sh.undo.watch import Watch
    from sigil_sh.workflows.commands import CommandRun

_LONGEST_WAIT_FOR_DISK = 1.0
_SECONDS_FOR_THE_PROMPT_TO_COME_FIRST = 0.005


class Command:
    def __init__(self, line: str, cwd: str, *, staged: bool = False, private: bool = False) -> None:
        """`private` stands unless zsh gets as far as running the line, and says otherwise."""
        self.line = line
        self.cwd = cwd
        self.staged = staged
        self.capture = Capture()
        self.wants_capture = False
        self.interrupted = False
        self.last_call_status: int | None = None
        self.recorded = False
        self.has_started = False
        self.is_watched = False
        self._watch: Watch | None = None
        self._leading_space = line.startswith(" ")
        self._kept_out_of_history = private
        self._started = time.time()
        self._clock = time.monotonic()

    def start(self, started: Started) -> None:
        self.has_started = True
        self._kept_out_of_history = started.kept_out_of_history
        if not self.staged:
            self.line = started.line or self.line

    def may_carry_out(self, staged_line: str) -> bool:
        if first_glyph(self.line) not in ("", "+"):
            return False
        return self.staged or extends(_without_plus(self.line), _without_plus(staged_line))

    def look_before(self, variables: Mapping[str, str]) -> bool:
        """False if no command is staged any more."""
        from sigil_sh.workflows.commands import watch_if_staged

        line, env = _without_plus(self.line), {**os.environ, **variables}
        self._watch = watch_if_staged(line, self.cwd, env, edited=self.staged)
        return self._watch is not None

    def end(self, ended: Ended) -> None:
        self.ended = ended
        self._duration_ms = round((time.monotonic() - self._clock) * 1000)
        if first_glyph(self.line) == "+" and self.line.strip() != "+":
            self.wants_capture = True
            self.line = _without_plus(self.line)

    def is_shell_command(self) -> bool:
        """Not an empty line, a comment or a glyph, though a line that zsh rejected counts."""
        if first_glyph(self.line):
            return False
        return self.has_started or (self.ended.status != 0 and bool(self._output()))

    def may_be_recorded(self) -> bool:
        if self._leading_space:
            return self.staged
        switched_off = self.ended.variables.get("SIGIL_RECORD") == "0"
        return self.wants_capture or not (switched_off or self._kept_out_of_history)

    def record(self) -> bool:
        """Returns whether a turn was waiting for this command."""
        from sigil_sh.workflows.commands import record_command

        watch, self._watch = self._watch, None
        run = self._as_run(self.wants_capture)._replace(
            findings=watch.findings() if watch else None
        )
        resume = record_command(run, self.ended.variables)
        self.recorded = True
        return resume

    def record_with_output(self, env: Mapping[str, str]) -> None:
        from sigil_sh.workflows.commands import capture_previous

        capture_previous(self._as_run(True), env, self.recorded)
        self.recorded = True

    def _output(self) -> str:
        return self.capture.text(self.ended.end_of_line_mark)

    def _as_run(self, with_output: bool) -> "CommandRun":
        from sigil_sh.workflows.commands import STOPPED_STATUSES, CommandRun

        status = self.ended.status
        return CommandRun(
            line=self.line,
            status=status,
            cwd=self.cwd,
            started=self._started,
            duration_ms=self._duration_ms,
            output=self._output() if with_output else None,
            interrupted=self.interrupted or not self.has_started or status in STOPPED_STATUSES,
            own=self.last_call_status == status,
        )


def _without_plus(line: str) -> str:
    return line.lstrip()[1:].lstrip(" \t") if first_glyph(line) == "+" else line


class CommandLog:
    """One thread records, so that commands reach the ledger in the order in which they ran."""

    def __init__(self, relay: Relay, warn: Callable[[str], None]) -> None:
        self.running: Command | None = None
        self.previous: Command | None = None
        self.last_staged_line: str | None = None
        self._relay = relay
        self._warn = warn
        self._failing = False
        self._has_work = threading.Event()
        self._jobs: Queue[Callable[[], object]] = Queue()
        threading.Thread(target=self._work, daemon=True).start()

    def start(self, started: Started, cwd: str) -> None:
        """Without ZLE, this is the first that is heard of a command."""
        self.running = self.running or Command(started.line, cwd)
        self.running.start(started)

    def capture(self, secrets: Mapping[str, str]) -> None:
        def learn_to_mask() -> None:
            from sigil_sh.config.secrets import without_lent_secrets

            without_lent_secrets(secrets)

        if self.running:
            self.running.wants_capture = True
            self._do_now(learn_to_mask)

    def look_before(self, variables: Mapping[str, str], go_on: Callable[[], None]) -> bool:
        """True if the command may be the staged one, and must wait for `go_on`."""
        command, staged_line = self.running, self.last_staged_line
        if not (command and staged_line and command.may_carry_out(staged_line)):
            return False

        def look() -> None:
            try:
                if not command.look_before(variables):
                    self.last_staged_line = None
            except Exception as error:
                self._warn(f"that command cannot be undone: {error}")
            go_on()

        command.is_watched = True
        self._do_now(look)
        return True

    def end(self, ended: Ended, go_on: Callable[[bool], None]) -> bool:
        """True if a turn may be waiting for it; `go_on` then learns whether one is."""
        command, self.running = self.running, None
        if command is None:
            return False
        command.end(ended)
        if not command.is_shell_command():
            return False
        self.previous = command
        if not command.may_be_recorded():
            return False
        is_awaited = command.wants_capture or command.is_watched
        if is_awaited:
            self._do_now(lambda: go_on(self._try_to_record(command)))
        else:
            self.do_later(lambda: self._try_to_record(command))
        return is_awaited

    def do_later(self, job: Callable[[], object]) -> None:
        """From the main thread. The other sleeps on, so that it takes nothing from the prompt."""
        self._jobs.put(job)
        self._relay.call_later(_SECONDS_FOR_THE_PROMPT_TO_COME_FIRST, self._has_work.set)

    def _do_now(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)
        self._has_work.set()

    def catch_up(self, seconds: float = _LONGEST_WAIT_FOR_DISK) -> None:
        if self._jobs.unfinished_tasks:
            done = threading.Event()
            self._do_now(done.set)
            done.wait(seconds)

    def _try_to_record(self, command: Command) -> bool:
        try:
            resume = command.record()
        except Exception as error:
            if not self._failing:
                self._warn(f"commands are not being recorded: {error}")
            self._failing = True
            return False
        self._failing = False
        return resume

    def _work(self) -> None:
        while self._has_work.wait():
            self._has_work.clear()
            while not self._jobs.empty():
                try:
                    self._jobs.get()()
                except Exception as error:
                    self._warn(f"a background job failed: {error!r}")
                self._jobs.task_done()
