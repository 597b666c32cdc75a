"""The dimmed prompt that stands in while zsh reads its startup files."""

import contextlib
import re
from collections.abc import Callable

from sigil_pty.relay import Relay
from sigil_pty.terminal import ERASE_BELOW, erase_from
from sigil_sh.shell import prompt_cache
from sigil_sh.shell.prompt_cache import CachedPrompt

_SETTING = rb"\x1b\[[0-9;:]*m|\x1b\][^\x07\x1b?]*(?:\x07|\x1b\\)|\x1b\[\d* q|\x1b\(B|\x0f"
# Colours, titles and the row that PROMPT_SP draws over itself. A query is not among them, since
# its answer would arrive as keys.
_SILENCE = re.compile(rb"(?>%s|[^\r\n]{0,80}? {8,}\r *\r)*" % _SETTING)
_ANOTHER_READER = re.compile(rb"\x1b\[\?(?:1049|2004)h")
_MULTIPLEXER = re.compile(r"tmux|screen|zellij", re.IGNORECASE)
_LOOKS = re.compile(rb"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[\?[0-9;]*[hl]|\x1b[=>]|" + _SETTING)
_UNREPEATABLE = re.compile(rb"\x1b(?!\[\d*[A-DGK])")
_LONGEST_DRAWING = 16 << 10
_SECONDS_BETWEEN_LOOKS_FOR_A_READER = 0.25


class Provisional:
    """Hears all output and keys until the first real prompt."""

    def __init__(self, relay: Relay, painted: CachedPrompt | None) -> None:
        self._relay = relay
        self._painted = painted
        self._withheld = b""
        self._keys = b""
        self._echoed = 0
        self._may_be_echo = False
        self._was_quiet = True
        self.rc_has_ended = False
        self._relay.call_later(_SECONDS_BETWEEN_LOOKS_FOR_A_READER, self._look_for_a_silent_reader)

    @property
    def is_on_screen(self) -> bool:
        return self._painted is not None

    def filter_output(self, output: bytes) -> bytes:
        if not self.rc_has_ended:
            if self._was_quiet and _SILENCE.fullmatch(output):
                self._withheld += output if self._painted else b""
                return b"" if self._painted else output
            self._note_noise()
            if self._keys and _ANOTHER_READER.search(output) and self._is_in_a_multiplexer():
                self._relay.type(self.take_keys())
        return self._give_way() + output

    def _look_for_a_silent_reader(self) -> None:
        """An rc that asks without a word, as with `read -s`, would never get its keys."""
        if self.rc_has_ended or not self._was_quiet:
            return
        if self._relay.zsh.hides_keys():
            self._note_noise()
            self._relay.show(self._give_way())
        self._relay.call_later(_SECONDS_BETWEEN_LOOKS_FOR_A_READER, self._look_for_a_silent_reader)

    def _is_in_a_multiplexer(self) -> bool:
        """The real prompt is then inside it. Any other reader may be asking a question."""
        return bool(_MULTIPLEXER.match(self._relay.zsh.foreground_program()))

    def _note_noise(self) -> None:
        if self._was_quiet and not self._may_be_echo:
            with contextlib.suppress(OSError):
                prompt_cache.note_start(was_quiet=False)
        self._was_quiet = False

    def _give_way(self) -> bytes:
        if self._painted is None:
            return b""
        erase, self._painted = erase_from(self._painted.row), None
        return erase + self._withheld

    def holds(self, keys: bytes) -> bool:
        """Keys typed at it are meant for the prompt, and must not answer an rc's question."""
        if self._painted is None:
            self._may_be_echo = True
            return False
        if self._relay.zsh.would_signal(keys):
            self._keys = b""
            return False
        self._keys += keys
        self._echo(self._painted.width - self._painted.column - 1)
        return True

    def _echo(self, room: int) -> None:
        typed = bytearray()
        for key in self._keys[:1000]:
            if key == 0x7F:
                del typed[-1:]
            elif 0x20 <= key < 0x7F:
                typed.append(key)
            else:
                break
        rubbed_out = b"\b \b" * self._echoed
        self._echoed = min(len(typed), room)
        self._relay.show(rubbed_out + typed[:room])

    def take_keys(self) -> bytes:
        keys, self._keys = self._keys, b""
        return keys

    def finish(self) -> None:
        """From any thread."""
        if self._was_quiet:
            with contextlib.suppress(OSError):
                prompt_cache.note_start(was_quiet=True)


class PromptKeeper:
    """Stores each new prompt for the next start in its directory."""

    def __init__(self, do_later: Callable[[Callable[[], None]], None]) -> None:
        self._do_later = do_later
        self._drawing: bytes | None = None
        self._stored: tuple[str, bytes, int] | None = None

    def expect(self) -> None:
        self._drawing = b""

    def feed(self, output: bytes) -> None:
        if self._drawing is not None:
            self._drawing = (self._drawing + output)[-_LONGEST_DRAWING:]

    def keep(self, cwd: str, width: int) -> None:
        _, erased, drawing = (self._drawing or b"").rpartition(ERASE_BELOW)
        self._drawing = None
        if erased and width and self._stored != (cwd, drawing, width):
            self._stored = (cwd, drawing, width)
            self._do_later(lambda: _store(cwd, drawing, width))


def _store(cwd: str, drawing: bytes, width: int) -> None:
    try:
        from sigil_sh.editor.drawn_prompt import measure
    except ImportError:
        return  # Loading the editor meets the same, and says so once.
    plain = _LOOKS.sub(b"", drawing)
    if not _UNREPEATABLE.search(plain):
        shape = measure(plain, width)
        with contextlib.suppress(OSError):
            prompt_cache.store(cwd, CachedPrompt(plain, width, shape.row, shape.column))
