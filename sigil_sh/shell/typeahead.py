"""Keys that have to wait: those typed into an answer, and those typed before a staged line."""

import termios
from collections.abc import Callable

from sigil_pty.relay import Relay
from sigil_pty.terminal import INPUT, read_waiting

_FLOW_CONTROL_KEYS = (b"\x11", b"\x13")


class Typeahead:
    def __init__(self, relay: Relay, an_answer_has_the_screen: Callable[[], bool]) -> None:
        self._relay = relay
        self._an_answer_has_the_screen = an_answer_has_the_screen
        self._during_answer = b""
        self._for_a_free_prompt = b""

    def pass_to_command(self, keys: bytes) -> bool:
        """Returns whether the keys interrupt it."""
        if any(self._relay.zsh.would_signal(keys, key) for key in (termios.VINTR, termios.VQUIT)):
            self._during_answer = b""
            self._relay.type(keys)
            # A signal that came after the call has been hung up on would strike whatever runs next.
            self._relay.zsh.deliver_keys()
            return True
        if keys in _FLOW_CONTROL_KEYS:
            self._relay.type(keys)
        elif (
            keys != self._relay.zsh.signal_key(termios.VSUSP)
            or not self._an_answer_has_the_screen()
        ):
            self._during_answer += keys
            self.release()
        return False

    def release(self) -> None:
        """The terminal's echo of them would otherwise land in the middle of the answer."""
        if self._during_answer and not self._an_answer_has_the_screen():
            keys, self._during_answer = self._during_answer, b""
            self._relay.type(keys)

    def put_first(self, keys: bytes) -> None:
        self._for_a_free_prompt += keys

    def sort_at_prompt(self, *, staged: bool) -> None:
        """Keys typed before a staged line appeared wait until it has been run or dropped."""
        if not (staged or self._for_a_free_prompt or self._during_answer):
            return
        keys = self._for_a_free_prompt + self._relay.take_unread_keys() + self._during_answer
        self._for_a_free_prompt = self._during_answer = b""
        if staged:
            self._for_a_free_prompt = keys + read_waiting(INPUT)
        else:
            self._relay.type(keys)
