"""The loop that moves bytes between the user's terminal and zsh, and delivers zsh's messages.

It sleeps in select(), which unlike poll() and kqueue works on macOS terminals.
"""

import contextlib
import os
import select
import signal
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Protocol

from sigil_pty import messages
from sigil_pty.framing import Framing, to_text
from sigil_pty.messages import Message, Reply
from sigil_pty.terminal import INPUT, Terminal
from sigil_pty.zsh_process import ZshProcess

_READ_SIZE = 65536
_READS_IN_A_BATCH = 8
# More reads than a pseudo-terminal can hold, yet an end to it when a background job floods.
_BATCHES_TO_DRAIN = 8
# Past this the keys stay in the user's terminal, until the program reads some.
_MOST_UNSENT_KEYS = 16 << 20
_HANGUP_STATUS = 128 + signal.SIGHUP


class Listener(Protocol):
    def on_keys(self, keys: bytes) -> None: ...

    def on_output(self, output: bytes) -> None: ...

    def on_message(self, message: Message, reply: Callable[[Reply], None]) -> None:
        """zsh waits for `reply`, except after Moved and CaptureWanted."""

    def on_resize(self) -> None: ...


class HangupError(Exception):
    """The terminal is gone. It ends `Relay.run`, so listeners let it pass."""


class _Outbox:
    """Writes that never block: the other side may be waiting for us to read first."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.unsent = bytearray()

    def send(self, data: bytes = b"") -> None:
        self.unsent += data
        try:
            del self.unsent[: os.write(self.descriptor, self.unsent[:_READ_SIZE])]
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()


class Relay:
    def __init__(self, zsh: ZshProcess, terminal: Terminal) -> None:
        self.zsh = zsh
        self.terminal = terminal
        self._framing = Framing(zsh.token)
        self._keys = _Outbox(zsh.master)
        self._replies = _Outbox(zsh.replies)
        self._errands: deque[Callable[[], None]] = deque()
        self._timers: list[tuple[float, Callable[[], None]]] = []
        self._readers: dict[int, Callable[[], object]] = {}
        self._wake_up, self._waker = os.pipe()
        self._status: int | None = None

    def type(self, keys: bytes) -> None:
        self._keys.send(keys)

    def reply_ahead(self, reply: Reply) -> None:
        """Spares the Take that is about to come. If zsh misses this, it asks as usual."""
        self._reply("ahead", reply)

    def show(self, output: bytes) -> None:
        try:
            self.terminal.write(output)
        except OSError as error:
            raise HangupError from error

    def has_unread_keys(self) -> bool:
        return bool(self._keys.unsent) or self.zsh.has_unread_keys()

    def take_unread_keys(self) -> bytes:
        keys = self.zsh.take_unread_keys() + self._keys.unsent
        self._keys.unsent.clear()
        return keys

    def watch(self, descriptor: int, on_readable: Callable[[], object]) -> None:
        self._readers[descriptor] = on_readable

    def call_soon(self, errand: Callable[[], None]) -> None:
        """The only method that other threads may call."""
        self._errands.append(errand)
        with contextlib.suppress(BlockingIOError):
            os.write(self._waker, b"\0")

    def call_later(self, seconds: float, errand: Callable[[], None]) -> None:
        self._timers.append((time.monotonic() + seconds, errand))
        self._timers.sort(key=lambda timer: timer[0])

    def run(self, listener: Listener) -> int:
        """Until zsh exits or the terminal closes. Returns the exit status."""
        self._listener = listener
        self._readers |= {
            self.zsh.master: self._read_output,
            self.zsh.messages: self._read_messages,
            INPUT: self._read_keys,
            self._wake_up: self._read_wake_up,
        }
        self._catch_signals()
        self._status = self.zsh.exit_status()
        try:
            while self._status is None:
                self._wait()
            self._read_messages()
            self.drain_output()
        except HangupError:
            return _HANGUP_STATUS
        return self._status

    def _catch_signals(self) -> None:
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        for name in ("CHLD", "WINCH", "HUP", "TERM", "INT", "QUIT"):
            signal.signal(signal.Signals[f"SIG{name}"], lambda *_: None)
        self.zsh.resize(self.terminal.window())

    def _wait(self) -> None:
        readers = list(self._readers)
        if len(self._keys.unsent) > _MOST_UNSENT_KEYS:
            readers.remove(INPUT)
        outboxes = [outbox for outbox in (self._keys, self._replies) if outbox.unsent]
        patience = max(0, self._timers[0][0] - time.monotonic()) if self._timers else None
        readable, _, _ = select.select(readers, [box.descriptor for box in outboxes], (), patience)
        for outbox in outboxes:
            outbox.send()
        for descriptor in readable:
            if reader := self._readers.get(descriptor):
                reader()
        while self._timers and self._timers[0][0] <= time.monotonic():
            self._timers.pop(0)[1]()

    def drain_output(self) -> None:
        for _ in range(_BATCHES_TO_DRAIN):
            if not self._read_output():
                return

    def _read_output(self) -> bool:
        """Takes what is there in one batch, and says whether more may be."""
        pieces: list[bytes] = []
        try:
            while len(pieces) < _READS_IN_A_BATCH:
                if not (piece := os.read(self.zsh.master, _READ_SIZE)):
                    raise EOFError  # As macOS says it; Linux gives EIO.
                pieces.append(piece)
        except BlockingIOError:
            pass
        except (EOFError, OSError):
            self._readers.pop(self.zsh.master, None)
        if pieces:
            self._listener.on_output(b"".join(pieces))
        return len(pieces) == _READS_IN_A_BATCH

    def _read_keys(self) -> None:
        # A message handled in this same round may have taken the keys already.
        if not select.select([INPUT], [], [], 0)[0]:
            return
        try:
            keys = os.read(INPUT, _READ_SIZE)
        except OSError as error:
            raise HangupError from error
        if not keys:
            raise HangupError
        self._listener.on_keys(keys)

    def _read_messages(self) -> None:
        try:
            data = os.read(self.zsh.messages, _READ_SIZE)
        except BlockingIOError:
            return
        for serial, *fields in self._framing.feed(data):
            if serial != b"0":
                self.drain_output()
            self._listener.on_message(messages.parse(fields), partial(self._reply, to_text(serial)))

    def _reply(self, serial: str, reply: Reply) -> None:
        self._replies.send(self._framing.encode([serial, *reply]))

    def _read_wake_up(self) -> None:
        signals = set(os.read(self._wake_up, _READ_SIZE))
        if signals & {signal.SIGHUP, signal.SIGTERM}:
            raise HangupError
        if signal.SIGWINCH in signals:
            self._listener.on_resize()
            self.zsh.resize(self.terminal.window())
        if signal.SIGCHLD in signals:
            self._status = self.zsh.exit_status()
        while self._errands:
            self._errands.popleft()()
