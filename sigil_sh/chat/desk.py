"""Whoever is chatting, as a slash command or an approval reaches them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from sigil_sh.chat.chat_caller import ChatCaller

if TYPE_CHECKING:
    from sigil_sh.chat.keyboard import Keyboard
    from sigil_sh.workflows.delegation import Approver


class Desk:
    def __init__(self, caller: ChatCaller, keyboard: "Keyboard | None") -> None:
        self.caller = caller
        self._keyboard = keyboard

    @property
    def can_ask(self) -> bool:
        return self._keyboard is not None

    @property
    def approver(self) -> "Approver":
        from sigil_sh.chat.approver import InlineApprover

        return InlineApprover(self)

    def answer(
        self, prompt: str, default: str = "", *, about: Callable[[], None] = lambda: None
    ) -> str:
        """One line, typed after `about` began to show its subject. Raises KeyboardInterrupt."""
        assert self._keyboard
        self._keyboard.hold_typeahead()
        about()
        self.caller.on_interrupt(self._keyboard.abandon_question)
        try:
            return self._keyboard.answer(prompt, default).strip()
        except EOFError:
            raise KeyboardInterrupt from None

    def terminal_lent(self) -> AbstractContextManager[None]:
        """For an editor, or anything else that reads the terminal by itself."""
        return self._keyboard.lent() if self._keyboard else nullcontext()
