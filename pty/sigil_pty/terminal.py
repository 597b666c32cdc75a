"""The user's terminal, on standard input and output."""

import fcntl
import os
import select
import termios
import tty

INPUT = 0
OUTPUT = 1
# ZLE sends this just before it draws a prompt.
ERASE_BELOW = b"\x1b[J"
# tmux copies the screen to its history when all of it is erased at once, so one cell goes apart.
ERASE_BELOW_UNSAVED = b"\x1b[C" + ERASE_BELOW + b"\x1b[D\x1b[K" + ERASE_BELOW


class Terminal:
    def __init__(self) -> None:
        self.modes = termios.tcgetattr(INPUT)

    def make_raw(self) -> None:
        # The default, TCSAFLUSH, would throw away keys typed before we started.
        tty.setraw(INPUT, termios.TCSANOW)

    def restore(self) -> None:
        try:
            termios.tcsetattr(INPUT, termios.TCSADRAIN, self.modes)
        except termios.error:
            return  # It has hung up.

    def window(self) -> bytes:
        """The kernel's own record, so that the pixel sizes travel with it."""
        return fcntl.ioctl(INPUT, termios.TIOCGWINSZ, bytes(8))

    def size(self) -> tuple[int, int]:
        """Columns and rows, or zeros where the terminal does not say."""
        rows, columns = memoryview(self.window()).cast("H")[:2]
        return columns, rows

    def write(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(OUTPUT, data) :]
            except BlockingIOError:
                select.select([], [OUTPUT], [])


def read_waiting(descriptor: int) -> bytes:
    """What can be read right now."""
    if select.select([descriptor], [], [], 0)[0]:
        return os.read(descriptor, 65536)
    return b""


def erase_from(rows_up: int) -> bytes:
    """Erases from the start of the row that far above the cursor's."""
    return b"\r" + (b"\x1b[%dA" % rows_up if rows_up else b"") + ERASE_BELOW_UNSAVED
