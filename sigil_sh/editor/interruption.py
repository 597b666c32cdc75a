"""Ctrl-C on a line that ZLE has yet to take, so that zsh drops it just as it would its own.

Ctrl-C flushes the terminal's input, wake key and all, so it waits until ZLE has drawn the line.
ZLE may then miss the signal and spend the next key on noticing it, so later keys wait as well.
"""

import termios
from collections.abc import Callable

from sigil_pty.messages import WAKE_KEY
from sigil_pty.relay import Relay

# ZLE draws nothing when what changed is off the screen.
_SECONDS_TO_DRAW = 0.05
_NUDGE_SECONDS = (0.002, 0.02, 0.1)
# A trap on INT may keep the line, and then no new prompt comes.
_SECONDS_TO_DROP_THE_LINE = 0.25


def have_it_noticed(relay: Relay, is_noticed: Callable[[], bool]) -> None:
    """A nudge too many could land in a write of the next prompt, whose bytes zsh then drops."""

    def nudge() -> None:
        if not is_noticed():
            relay.zsh.nudge()

    for delay in _NUDGE_SECONDS:
        relay.call_later(delay, nudge)


class Interruption:
    def __init__(self, relay: Relay, keys: bytes, on_end: Callable[[], None]) -> None:
        self._relay = relay
        self._on_end = on_end
        self._key = relay.zsh.signal_key(termios.VINTR) or b"\x03"
        self._later_keys = keys.rpartition(self._key)[2]
        self._is_taken = self._is_sent = self._is_over = False
        relay.type(WAKE_KEY)
        # ZLE reads no key while a trap or a handler of the user's is running.
        relay.call_later(_SECONDS_TO_DROP_THE_LINE, self._send)

    def hold(self, keys: bytes) -> None:
        self._later_keys += keys

    def on_line_taken(self) -> None:
        self._is_taken = True
        self._relay.call_later(_SECONDS_TO_DRAW, self._send)

    def on_output(self) -> None:
        if self._is_taken:
            self._send()

    def finish(self) -> None:
        if not self._is_over:
            self._is_over = True
            self._on_end()
            self._relay.type(self._later_keys)

    def _send(self) -> None:
        if self._is_sent or self._is_over:
            return
        self._is_sent = True
        self._relay.type(self._key)
        have_it_noticed(self._relay, lambda: self._is_over)
        self._relay.call_later(_SECONDS_TO_DROP_THE_LINE, self.finish)
