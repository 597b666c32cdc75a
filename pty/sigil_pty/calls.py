"""Calls from the glyph functions: one connection each, which zsh closes to cancel the work."""

import contextlib
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from queue import SimpleQueue

from sigil_pty.framing import Framing, to_text, to_variables
from sigil_pty.spare_threads import SpareThreads


class Call:
    """zsh holds the caller's streams, so it reads and writes them on our behalf."""

    def __init__(self, connection: socket.socket, token: str) -> None:
        """Raises ConnectionError if zsh hangs up before it has said what it wants."""
        self._connection = connection
        self._framing = Framing(token)
        self._records = self._receive()
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        self._sending = threading.Lock()
        self._state = threading.Lock()
        self._on_disconnect: list[Callable[[], None]] = []
        self.disconnected = False
        request = next(self._records, None)
        if request is None:
            raise ConnectionError
        self.cwd, subshell, terminals, count, *rest = map(to_text, request)
        self.in_subshell = subshell != "0"
        self.terminals = {int(descriptor) for descriptor in terminals}
        self.arguments = rest[: int(count)]
        self.env = to_variables(rest[int(count) :])

    def write(self, descriptor: int, text: str) -> None:
        self._send("write", str(descriptor), text)

    def read(self) -> bytes:
        """The next chunk of standard input; empty at its end."""
        return self._ask("read")

    def definitions(self) -> str:
        return to_text(self._ask("definitions"))

    def run_sigil(self, arguments: Sequence[str]) -> int:
        """As a child of the shell, on its terminal."""
        return int(self._ask("sigil", *arguments) or 128 + signal.SIGINT)

    def exit(self, status: int) -> None:
        with self._state:
            self._on_disconnect.clear()
        with contextlib.suppress(BrokenPipeError):
            self._send("exit", str(status))

    def on_disconnect(self, cancel: Callable[[], None]) -> None:
        with self._state:
            if not self.disconnected:
                self._on_disconnect.append(cancel)
                return
        cancel()

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def listen(self) -> None:
        """Until zsh closes the connection. The work itself needs another thread."""
        for record in self._records:
            self._answers.put(record[0])
        with self._state:
            self.disconnected = True
        for cancel in list(self._on_disconnect):
            cancel()
        self._answers.put(b"")

    def _receive(self) -> Iterator[list[bytes]]:
        with contextlib.suppress(OSError):
            while data := self._connection.recv(1 << 17):
                yield from self._framing.feed(data)

    def _send(self, *fields: str) -> None:
        try:
            with self._sending:
                self._connection.sendall(self._framing.encode(fields))
        except OSError as error:
            raise BrokenPipeError from error

    def _ask(self, *question: str) -> bytes:
        try:
            self._send(*question)
        except BrokenPipeError:
            return b""
        return self._answers.get()


class CallServer:
    def __init__(self, runtime: str, token: str, serve: Callable[[Call], int]) -> None:
        """`serve` runs in a thread of its own for each call, and returns the exit status."""
        self._token = token
        self._serve = serve
        self._working: dict[Call, threading.Event] = {}
        self._threads = SpareThreads()
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(path := os.path.join(runtime, "calls"))
        os.chmod(path, 0o600)
        self._socket.listen(64)

    def fileno(self) -> int:
        return self._socket.fileno()

    def accept(self) -> None:
        connection, _ = self._socket.accept()
        self._threads.run(partial(self._work, connection))

    def _work(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(ConnectionError):
            call = Call(connection, self._token)
            self._working[call] = ended = threading.Event()
            has_hung_up = self._threads.run(call.listen)
            try:
                call.exit(self._serve(call))
            finally:
                del self._working[call]
                call.hang_up()
                has_hung_up.wait()
                ended.set()

    def close(self, patience: float) -> None:
        """Cancel all calls, and give each `patience` seconds to record how it ended."""
        self._socket.close()
        working = dict(self._working)
        for call in working:
            call.hang_up()
        for ended in working.values():
            ended.wait(patience)
