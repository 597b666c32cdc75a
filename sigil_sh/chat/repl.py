"""Reads messages and slash commands, until the user leaves."""

import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

from sigil_ledger.errors import LedgerError
from sigil_sh.chat.chat_caller import ChatCaller
from sigil_sh.chat.desk import Desk
from sigil_sh.chat.slash import COMMANDS, Leaving, descriptions
from sigil_sh.cli.main import reporting, warm_up
from sigil_sh.config.profiles import active_profile
from sigil_sh.config.settings import ConfigError
from sigil_sh.garbage import resume_collecting
from sigil_sh.reports.output import Output
from sigil_sh.setup.error_log import report_crash
from sigil_sh.skills.commands import has_file
from sigil_sh.workflows import exits
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session import Session

if TYPE_CHECKING:
    from sigil_sh.chat.keyboard import Keyboard

_SLASH = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.DOTALL)
_RECALLED_MESSAGES = 200
_LONGEST_LINE = 1_000_000


class Chat:
    def __init__(self, opening: str) -> None:
        is_typed = sys.stdin is not None and sys.stdin.isatty()
        self._opening = opening
        self._caller = ChatCaller(input_is_data=bool(opening and sys.stdin and not is_typed))
        has_terminal = is_typed and self._caller.stderr.isatty()
        self._keyboard = self._new_keyboard() if has_terminal else None
        self._desk = Desk(self._caller, self._keyboard)

    def run(self) -> int:
        """At a terminal, 0 unless a signal ends it. Otherwise it stops at the first failure."""
        self._caller.catch_signals()
        try:
            with suppress(Leaving), self._keyboard.taken() if self._keyboard else nullcontext():
                return self._converse()
        except KeyboardInterrupt:
            return 128 + (self._caller.signal_number or signal.SIGINT)
        return 0

    def _converse(self) -> int:
        for line in filter(None, map(str.strip, self._lines())):
            status = self._carry_out(line)
            if self._must_end():
                raise KeyboardInterrupt
            if status == exits.CLOSED_PIPE or (status and not self._keyboard):
                return status
        return 0

    def _lines(self) -> Iterator[str]:
        if not self._keyboard:
            _load()
            yield self._opening
            if sys.stdin and not self._caller.input_is_data:
                yield from _piped_lines()
            return
        self._greet()
        threading.Thread(target=_load, daemon=True).start()
        yield self._opening
        while True:
            try:
                yield self._keyboard.message()
            except EOFError:
                return
            except KeyboardInterrupt:
                if self._must_end():
                    raise

    def _must_end(self) -> bool:
        return self._caller.signal_number not in (None, signal.SIGINT)

    def _carry_out(self, line: str) -> int:
        try:
            with self._caller.one_request():
                status = reporting(self._caller, partial(self._dispatch, line))
        except KeyboardInterrupt:
            status = exits.INTERRUPTED
        except Leaving:
            raise
        except Exception as error:
            status = report_crash(self._caller, error)
        if self._keyboard and not self._must_end():
            Output(self._caller).note("interrupted" * (status == exits.INTERRUPTED))
            self._caller.stderr.write("\n")
        return status

    def _dispatch(self, line: str) -> int:
        if found := _SLASH.fullmatch(line):
            name, words = found[1], found[2] or ""
            if command := COMMANDS.get(name.lower()):
                if words and not command.arguments:
                    advice = "give it alone, or leave the slash out to tell the model"
                    raise CommandError(f"/{name} takes no words; {advice}", exits.USAGE)
                return command.run(self._desk, words)
            env, cwd = self._caller.env, self._caller.cwd
            if not (os.path.exists(f"/{name}") or has_file(name, env, cwd)):
                raise CommandError(f"there is no command /{name}; /help lists them", exits.USAGE)
        from sigil_sh.workflows.requests import delegate

        return delegate(self._caller, "chat", line, approver=self._desk.approver)

    def _greet(self) -> None:
        try:
            model = active_profile(self._caller.env, self._caller.cwd).model
        except ConfigError:  # The first message will say why.
            model = "no model"
        Output(self._caller).note(f"{model} · /help lists the commands · Ctrl-D leaves")

    def _new_keyboard(self) -> "Keyboard":
        from sigil_sh.chat.keyboard import Keyboard

        return Keyboard(lambda: descriptions(self._desk), self._earlier_messages(), self._prefill)

    def _earlier_messages(self) -> list[str]:
        ledger = Session(self._caller.env, self._caller.cwd).ledger
        try:
            turns = ledger.turns_without_waiting(workflow="chat", limit=_RECALLED_MESSAGES)
        except LedgerError:
            return []
        return [turn["objective"] for turn in reversed(turns)]

    def _prefill(self) -> None:
        def work() -> None:
            from sigil_sh.workflows.prefill import prefill

            prefill(self._caller.env, self._caller.cwd, "chat")

        threading.Thread(target=work, daemon=True).start()


def _load() -> None:
    warm_up()
    resume_collecting()


def _piped_lines() -> Iterator[str]:
    with open(0, encoding="utf-8-sig", errors="replace", closefd=False) as lines:
        yield from iter(partial(lines.readline, _LONGEST_LINE), "")
