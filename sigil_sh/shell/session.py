"""One run of `sigil sh`: decides where each key, each byte of output and each message goes."""

import contextlib
import os
import threading
from collections.abc import Callable

from sigil_pty import messages
from sigil_pty.calls import CallServer
from sigil_pty.messages import (
    Accepted,
    CaptureWanted,
    Ended,
    Message,
    Moved,
    Prompt,
    Reply,
    Started,
)
from sigil_pty.relay import Relay
from sigil_sh.editor.history import History
from sigil_sh.garbage import resume_collecting
from sigil_sh.render.text import one_line
from sigil_sh.setup.error_log import log_error
from sigil_sh.shell.commands import Command, CommandLog
from sigil_sh.shell.editing import Editing
from sigil_sh.shell.glyph_calls import GlyphCalls
from sigil_sh.shell.marks import Marks
from sigil_sh.shell.prompt_cache import CachedPrompt
from sigil_sh.shell.provisional import PromptKeeper, Provisional
from sigil_sh.shell.reading import is_staged, read_continuation, read_line
from sigil_sh.shell.typeahead import Typeahead

_SECONDS_TO_RECORD_A_CANCELLED_TURN = 0.7
# A busy machine may still be loading the ledger, and what is not recorded by then is lost.
_SECONDS_TO_RECORD_THE_LAST_COMMANDS = 10
_LONGEST_WARNING = 300


class Session:
    def __init__(self, relay: Relay, painted: CachedPrompt | None) -> None:
        self._relay = relay
        self._provisional: Provisional | None = Provisional(relay, painted)
        self._warnings: list[str] = []
        self._late_output = b""
        self._thread_errors: set[str] = set()
        self._history = History()
        self._marks = Marks()
        self._commands = CommandLog(relay, self._warnings.append)
        self._prompts = PromptKeeper(self._commands.do_later)
        self._typeahead = Typeahead(relay, lambda: self._calls.have_the_screen())
        self._calls: GlyphCalls = GlyphCalls(
            relay, self._commands, self._history, self._on_call_end, self._tell_later
        )
        self._editing = Editing(relay, self._history, self._warnings.append)
        self._first_prompt = threading.Event()
        self._ended = Ended(0, "", "", b"", {})
        self._prompt: Prompt | None = None
        self._showing_staged = False

    def run(self) -> int:
        zsh = self._relay.zsh
        threading.excepthook = self._on_thread_error
        server = CallServer(zsh.runtime, zsh.token, self._calls.serve)
        self._relay.watch(server.fileno(), server.accept)
        threading.Thread(target=self._load, daemon=True).start()
        status = self._relay.run(self)
        zsh.close()
        server.close(_SECONDS_TO_RECORD_A_CANCELLED_TURN)
        self._commands.end(self._ended._replace(status=status), lambda _: None)
        self._commands.catch_up(_SECONDS_TO_RECORD_THE_LAST_COMMANDS)
        if self._calls.were_made:
            from sigil_sh.cli.main import shut_down

            shut_down()
        return status

    def _load(self) -> None:
        try:
            self._editing.load()
            self._first_prompt.wait()
            from sigil_sh.cli.main import warm_up

            warm_up()
        finally:
            resume_collecting()

    def _on_thread_error(self, failure: threading.ExceptHookArgs) -> None:
        warning = f"a part of Sigil has stopped: {failure.exc_value!r}; see `sigil doctor`"
        if warning not in self._thread_errors:
            self._thread_errors.add(warning)
            self._warnings.append(warning)

    def on_output(self, output: bytes) -> None:
        if command := self._commands.running:
            self._relay.show(output)
            command.capture.feed(output)
        elif not self._editing.has_line and self._calls.have_the_screen():
            self._relay.show(output)
        else:
            self._prompts.feed(output)
            if self._provisional:
                output = self._provisional.filter_output(output)
            self._editing.on_output(self._marks.around_prompt(output))

    def on_resize(self) -> None:
        self._editing.on_resize()

    def on_keys(self, keys: bytes) -> None:
        if self._provisional and self._provisional.holds(keys):
            return
        if self._editing.has_line:
            self._editing.on_keys(keys)
        elif self._typeahead.pass_to_command(keys):
            self._calls.interrupt()
            if self._commands.running:
                self._commands.running.interrupted = True

    def _on_call_end(self) -> None:
        if not self._calls.has_staged:
            self._typeahead.release()

    def _tell_later(self, line: str) -> None:
        """From another thread. It goes above the line being edited, or else the next one."""

        def show() -> None:
            self._late_output += f"{line}\r\n".encode(errors="replace")
            if self._editing.has_line:
                self._show_late_output()

        self._relay.call_soon(show)

    def _show_late_output(self) -> None:
        output, self._late_output = self._late_output, b""
        if output:
            self._editing.on_output(output)

    def on_message(self, message: Message, reply: Callable[[Reply], None]) -> None:
        match message:
            case Accepted():
                self._on_accepted(message, reply)
            case Started():
                self._on_started(message, reply)
            case CaptureWanted():
                self._commands.capture(message.secrets)
            case Moved():
                self._follow(message.cwd)
            case Ended():
                self._on_ended(message, reply)
            case Prompt():
                reply(self._on_prompt(message))
                self._show_late_output()
            case _:
                reply(self._editing.on_message(message))

    def _leave_prompt(self) -> None:
        self._editing.end_line()
        self._calls.can_stage = self._prompt is not None

    def _follow(self, cwd: str) -> None:
        """Terminals read our directory to open a new pane there."""
        self._ended = self._ended._replace(cwd=cwd)
        with contextlib.suppress(OSError):
            os.chdir(cwd)

    def _on_accepted(self, accepted: Accepted, reply: Callable[[Reply], None]) -> None:
        """This and the next two reply early. What zsh prints then is read only after they end."""
        self._leave_prompt()
        traits = self._prompt.traits if self._prompt else frozenset()
        line, staged_line = accepted.earlier_lines + accepted.line, self._commands.last_staged_line
        staged = is_staged(line, staged_line, was_on_screen=self._showing_staged)
        staged &= not accepted.continuation
        comments = "comments" in traits
        if accepted.continuation:
            reply(read_continuation(accepted.earlier_lines, accepted.line, comments=comments))
        else:
            reply(read_line(accepted.history_expanded, comments=comments, staged=staged))
        private = "history-rules" in traits
        self._commands.running = Command(line, self._ended.cwd, staged=staged, private=private)

    def _on_started(self, started: Started, reply: Callable[[Reply], None]) -> None:
        self._leave_prompt()
        self._commands.start(started, self._ended.cwd)

        def go_on() -> None:
            self._relay.call_soon(lambda: reply(messages.NOTHING))

        if not self._commands.look_before(self._ended.variables, go_on):
            reply(messages.NOTHING)
        self._relay.show(self._marks.command_started())

    def _on_ended(self, ended: Ended, reply: Callable[[Reply], None]) -> None:
        self._leave_prompt()

        def go_on(resume: bool) -> None:
            self._relay.call_soon(lambda: reply(messages.RESUME if resume else messages.NOTHING))

        if not self._commands.end(ended, go_on):
            reply(messages.NOTHING)
        self._relay.zsh.watch_input(ended.tty)
        self._ended = ended
        self._prompts.expect()
        if self._provisional:
            self._provisional.rc_has_ended = True
        self._relay.show(self._marks.command_ended(ended))
        while self._warnings and not (self._provisional and self._provisional.is_on_screen):
            warning = one_line(self._warnings.pop(0), _LONGEST_WARNING)
            log_error(ended.variables, warning)
            self._relay.show(f"sigil: {warning}\r\n".encode())
        self._follow(ended.cwd)

    def _on_prompt(self, prompt: Prompt) -> Reply:
        self._leave_prompt()
        self._prompt = prompt
        self._commands.running, self._calls.can_stage = None, False
        self._history.add(prompt.new_history)
        self._editing.on_output(self._marks.prompt_shown())
        if self._provisional:
            self._typeahead.put_first(self._provisional.take_keys())
            self._commands.do_later(self._provisional.finish)
            self._provisional = None
            self._first_prompt.set()
        if self._ended.variables.get("SIGIL_RECORD") != "0":
            self._prompts.keep(self._ended.cwd, self._relay.terminal.size()[0])
        staged = None
        if not prompt.continuation:
            staged = self._calls.take_staged()
            self._showing_staged = staged is not None
            self._commands.last_staged_line = staged or self._commands.last_staged_line
            self._typeahead.sort_at_prompt(staged=self._showing_staged)
        return self._editing.begin_line(prompt, self._ended, staged)
