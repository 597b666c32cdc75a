"""Serves the glyph functions from the warm process. Each call has a thread of its own."""

import threading
from collections.abc import Callable
from functools import partial

from sigil_pty.calls import Call
from sigil_pty.relay import Relay
from sigil_sh.editor.history import History
from sigil_sh.render.text import one_line
from sigil_sh.setup.error_log import report_crash
from sigil_sh.shell.commands import CommandLog
from sigil_sh.shell.live_caller import LiveCaller

_INTERRUPTED = 130


class GlyphCalls:
    def __init__(
        self,
        relay: Relay,
        commands: CommandLog,
        history: History,
        on_end: Callable[[], None],
        tell_later: Callable[[str], None],
    ) -> None:
        self.can_stage = False
        self.were_made = False
        self._relay = relay
        self._commands = commands
        self._history = history
        self._on_end = on_end
        self._tell_later = tell_later
        self._callers: set[LiveCaller] = set()
        self._staged: str | None = None

    def have_the_screen(self) -> bool:
        return any(caller.is_alone_in_foreground for caller in list(self._callers))

    def interrupt(self) -> None:
        for caller in list(self._callers):
            caller.interrupt()

    def take_staged(self) -> str | None:
        staged, self._staged = self._staged, None
        return staged

    @property
    def has_staged(self) -> bool:
        return self._staged is not None

    def serve(self, call: Call) -> int:
        caller = LiveCaller(call, self._relay.terminal.size, self._stage, self._tell_later)
        if call.arguments == ["history"]:
            self._history.replace(b"".join(caller.piped_input()))
            return 0
        if call.arguments[0] == "prefill":
            job = partial(self._prefill, caller, call.arguments[1])
            threading.Thread(target=job, daemon=True).start()
            return 0
        command = self._commands.running
        if command:
            command.last_call_status = _INTERRUPTED
        self._callers.add(caller)
        try:
            status = self._run(call.arguments, caller)
        finally:
            self._callers.discard(caller)
            self._relay.call_soon(self._on_end)
        if command and not call.disconnected:
            command.last_call_status = status
        return status

    def _prefill(self, caller: LiveCaller, workflow: str) -> None:
        from sigil_sh.workflows.prefill import prefill

        self._commands.catch_up()
        prefill(caller.env, caller.cwd, workflow)

    def _stage(self, line: str) -> bool:
        if self.can_stage:
            self._staged = line
        return self.can_stage

    def _run(self, arguments: list[str], caller: LiveCaller) -> int:
        try:
            self._commands.catch_up()
            if arguments == ["+"]:
                return self._capture_previous(caller)
            from sigil_sh.cli.main import run
            from sigil_sh.setup.spool import fold_or_warn

            fold_or_warn(caller)
            self.were_made = True
            return run(arguments, caller)
        except BrokenPipeError:
            raise
        except Exception as error:
            return report_crash(caller, error)

    def _capture_previous(self, caller: LiveCaller) -> int:
        from sigil_sh.workflows.commands import runs_forget

        previous = self._commands.previous
        if previous is None:
            caller.stderr.write("sigil: no command has run yet; `+ COMMAND` captures one\n")
            return 1
        if runs_forget(previous.line):
            caller.stderr.write("sigil: `sigil log forget` is never captured\n")
            return 1
        previous.record_with_output(caller.env)
        summary = f"captured (exit {previous.ended.status}): {previous.line}"
        caller.stderr.write(one_line(summary, caller.terminal_size()[0]) + "\n")
        return 0
