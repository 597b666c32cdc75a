"""A real shell on a pseudo-terminal, seen through an emulated screen."""

import os
import select
import shutil
import signal
import sys
import time
from pathlib import Path

import pexpect
import pyte

from support.files import look_at_each
from support.processes import is_asleep

SIGIL = str(Path(sys.executable).with_name("sigil"))
ZSH = shutil.which("zsh")
PATIENCE_SECONDS = float(os.environ.get("SIGIL_TEST_PATIENCE", 20))
QUIET_COLOUR = "808080"

ENTER, TAB, ESCAPE, BACKSPACE = "\r", "\t", "\x1b", "\x7f"
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"


def ctrl(letter):
    return chr(ord(letter.upper()) ^ 0x40)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def environment(home, **variables):
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join([os.path.dirname(ZSH), "/usr/local/bin", "/usr/bin", "/bin"]),
        "TERM": "xterm-256color",
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        **variables,
    }


class _Screen(pyte.Screen):
    """Keeps the rows that scroll off the top, and answers no query."""

    def __init__(self, columns, rows):
        self.scrollback = []
        super().__init__(columns, rows)

    def index(self):
        if self.cursor.y == (self.margins.bottom if self.margins else self.lines - 1):
            self.scrollback.append(dict(self.buffer[0]))
        super().index()

    def select_graphic_rendition(self, *attributes, private=False):
        if not private:
            super().select_graphic_rendition(*attributes)

    def report_device_status(self, *arguments, **private):
        pass


class Terminal:
    def __init__(self, command, home, *, columns=80, rows=24, env=None):
        self.home = home
        self.screen = _Screen(columns, rows)
        self.received = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._unsent = b""
        self._is_plain_zsh = ZSH in command
        variables = {k: v for k, v in environment(home, **(env or {})).items() if v is not None}
        self.process = pexpect.spawn(
            command[0], command[1:], cwd=home, env=variables, dimensions=(rows, columns)
        )
        self.process.ptyproc.delayafterclose = 0
        self._open = True
        os.set_blocking(self.process.child_fd, False)

    def type(self, keys):
        if keys == ctrl("c") and self._is_plain_zsh and self.is_editing():
            # Left to itself, ZLE misses a signal that comes between its drawing and its read.
            self.wait_until(lambda: is_asleep(self.process.pid), "zsh to wait for a key")
        self._unsent += keys.encode() if isinstance(keys, str) else keys
        self.pump(0)

    def pump(self, timeout=0.01):
        descriptors = [self.process.child_fd] if self._open else []
        readable, writable, _ = select.select(
            descriptors, descriptors if self._unsent else [], [], timeout
        )
        try:
            if writable:
                self._unsent = self._unsent[os.write(writable[0], self._unsent[:4096]) :]
            data = os.read(readable[0], 65536) if readable else None
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data is not None:
            self._open = bool(data)
            self.received += data
            self._stream.feed(data)

    def wait_until(self, condition, what="a condition"):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, f"waited for {what}; the screen:\n{self.text()}"
            self.pump()
        return result

    def wait_for(self, text, count=1):
        self.wait_until(lambda: self.text().count(text) >= count, repr(text))

    def wait_for_line(self, line):
        """Until the cursor is on a row that reads `line`."""
        self.wait_until(lambda: self.cursor_line() == line.rstrip(), f"the line {line!r}")

    def wait_for_prompt(self, prompt="%"):
        self.wait_until(lambda: self.is_editing() and self.before_cursor() == prompt, "the prompt")

    def before_cursor(self):
        return self.cursor_line()[: self.screen.cursor.x].rstrip()

    def is_editing(self):
        """ZLE switches bracketed paste on for just as long as it reads a line."""
        return self.received.rfind(b"\x1b[?2004h") > self.received.rfind(b"\x1b[?2004l")

    def run(self, line):
        """Type a line, wait for the next prompt, and return the rows in between."""
        prompts = self.received.count(b"\x1b[?2004h")
        first = len(self.screen.scrollback) + self.screen.cursor.y
        self.type(line + ENTER)
        self.wait_until(lambda: self.received.count(b"\x1b[?2004h") > prompts, "the next prompt")
        last = len(self.screen.scrollback) + self.screen.cursor.y
        return self.lines()[first + 1 + (len(line) + 2) // self.screen.columns : last]

    def wait_for_editor(self, prompt="%"):
        """The editor loads in the background; a quote turns yellow once it is there."""
        self.wait_for_prompt(prompt)

        def is_there():
            self.type("'")
            self.wait_until(lambda: self.before_cursor() == f"{prompt} '")
            is_coloured = self.style_of("'").fg != "default"
            self.type(BACKSPACE)
            self.wait_for_prompt(prompt)
            return is_coloured

        self.wait_until(is_there, "the editor")

    def _row(self, cells, quiet):
        shown = {x: c.data for x, c in cells.items() if quiet or c.fg != QUIET_COLOUR}
        return "".join(shown.get(x, " ") for x in range(max(shown, default=-1) + 1)).rstrip()

    def lines(self, *, quiet=True):
        """Scrollback and screen. Without `quiet`, suggestions and hints are left out."""
        rows = [*self.screen.scrollback, *map(self.screen.buffer.get, range(self.screen.lines))]
        lines = [self._row(cells or {}, quiet) for cells in rows]
        while lines and not lines[-1]:
            lines.pop()
        return lines

    def text(self):
        return "\n".join(self.lines())

    def cursor_line(self, *, quiet=False):
        return self._row(self.screen.buffer[self.screen.cursor.y], quiet)

    def style_of(self, text):
        row = self.screen.buffer[self.screen.cursor.y]
        return row[self._row(row, True).rindex(text)]

    def stored(self):
        """Every byte in the state folder, once `?` has seen the last command recorded."""
        self.run("?")
        files = (path for path in (self.home / ".sigil").rglob("*") if path.is_file())
        return b"".join(look_at_each(files, Path.read_bytes).values())

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def wait_for_exit(self):
        self.wait_until(lambda: not self._open and not self.process.isalive(), "the exit")
        return self.process.exitstatus

    def hang_up(self):
        self._open = False
        self.process.ptyproc.fileobj.close()
        self.process.ptyproc.closed = True

    def close(self):
        self.hang_up()
        try:
            self.wait_for_exit()
        except AssertionError:
            self.process.kill(signal.SIGKILL)
            raise


class Twins:
    """Plain zsh and `sigil sh`, given the same keys. Plain zsh says what is right."""

    def __init__(self, zsh, sigil):
        self.zsh, self.sigil = self.both = zsh, sigil

    def type(self, keys):
        for terminal in self.both:
            terminal.type(keys)

    def wait_for(self, text, count=1):
        for terminal in self.both:
            terminal.wait_for(text, count)

    def wait_for_line(self, line):
        for terminal in self.both:
            terminal.wait_for_line(line)
        self.assert_same()

    def wait_for_prompt(self, prompt="%"):
        for terminal in self.both:
            terminal.wait_for_prompt(prompt)
        self.assert_same()

    def run(self, line):
        shown = self.zsh.run(line)
        self.sigil.run(line)
        self.assert_same()
        return shown

    def press(self, *keys):
        """One key at a time, comparing the screens after each."""
        for key in keys:
            seen = len(self.zsh.received)
            self.type(key)
            self.zsh.wait_until(lambda seen=seen: len(self.zsh.received) > seen, f"{key!r} to show")
            self.assert_same()

    def assert_same(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while _view(self.sigil) != _view(self.zsh) and time.monotonic() < deadline:
            for terminal in self.both:
                terminal.pump(0.005)
        assert _view(self.sigil) == _view(self.zsh), f"{self.sigil.text()}\n---\n{self.zsh.text()}"

    def file(self, name):
        zsh, sigil = ((terminal.home / name).read_bytes() for terminal in self.both)
        assert sigil == zsh, f"{name}: {sigil[:2000]} where zsh has {zsh[:2000]}"
        return sigil


def _view(terminal):
    screen = terminal.screen
    return terminal.lines(quiet=False), screen.cursor.x, len(screen.scrollback) + screen.cursor.y
