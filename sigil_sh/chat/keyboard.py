"""Chat's prompts. Keys typed while it works wait for the next message, and answer no question."""

import asyncio
import sys
import termios
import tty
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.output.vt100 import Vt100_Output

from sigil_sh.render.text import one_line, safe

_DESCRIPTION_COLUMNS = 60


class _SlashCompleter(Completer):
    def __init__(self, commands: Callable[[], Mapping[str, str]]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, _event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for name, description in self._commands().items() if typed.startswith("/") else ():
            if f"/{name}".startswith(typed):
                about = one_line(description, _DESCRIPTION_COLUMNS)
                yield Completion(f"/{name}", -len(typed), safe(f"/{name}"), about)


class Keyboard:
    def __init__(
        self,
        commands: Callable[[], Mapping[str, str]],
        history: Iterable[str],
        on_first_key: Callable[[], None],
    ) -> None:
        self._input, output = create_input(), create_output(sys.stderr)
        if isinstance(output, Vt100_Output):
            output.enable_cpr = False  # Some terminals answer late, or never.
        self._usual_modes = termios.tcgetattr(sys.stdin)
        self._held: list[KeyPress] = []
        self._on_first_key = on_first_key
        self._is_untouched = True
        self._questions: PromptSession[str] = PromptSession(
            input=self._input, output=output, enable_suspend=True
        )
        self._messages: PromptSession[str] = PromptSession(
            [("bold ansicyan", "chat> ")],
            input=self._input,
            output=output,
            history=InMemoryHistory(list(history)),
            completer=_SlashCompleter(commands),
            complete_while_typing=False,
            key_bindings=_alt_enter_breaks_the_line(),
            enable_open_in_editor=True,
            enable_suspend=True,
        )
        self._messages.default_buffer.on_text_changed += lambda _: self._note_typing()

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Echo is off between prompts, or early keys would be strewn through the answer."""
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        try:
            yield
        finally:
            self._restore_modes()

    @contextmanager
    def lent(self) -> Iterator[None]:
        self.hold_typeahead()
        self._restore_modes()
        try:
            yield
        finally:
            with suppress(termios.error):
                tty.setcbreak(sys.stdin, termios.TCSANOW)

    def message(self) -> str:
        """Raises KeyboardInterrupt or EOFError."""
        self.hold_typeahead()
        store_typeahead(self._input, self._held)
        self._held, self._is_untouched = [], True
        return self._messages.prompt(handle_sigint=False)

    def hold_typeahead(self) -> None:
        self._held += get_typeahead(self._input)
        while keys := self._input.read_keys():
            self._held += keys

    def answer(self, prompt: str, default: str) -> str:
        """Raises KeyboardInterrupt or EOFError."""
        shown = [("bold", safe(prompt))]
        return self._questions.prompt(list(shown), default=default, handle_sigint=False)

    def abandon_question(self) -> None:
        """From any thread."""
        application = self._questions.app

        def leave() -> None:
            if not application.is_done:
                application.exit(exception=KeyboardInterrupt)

        loop: asyncio.AbstractEventLoop | None = application.loop
        with suppress(RuntimeError):
            if loop:
                loop.call_soon_threadsafe(leave)

    def _note_typing(self) -> None:
        if self._is_untouched and self._messages.default_buffer.text[:1] not in ("", "/"):
            self._is_untouched = False
            self._on_first_key()

    def _restore_modes(self) -> None:
        with suppress(termios.error):  # The terminal may be gone.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, self._usual_modes)


def _alt_enter_breaks_the_line() -> KeyBindings:
    bindings = KeyBindings()

    @bindings.add("escape", "enter")
    def _(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return bindings
