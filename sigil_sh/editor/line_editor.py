"""Decides, key by key, whether prompt-toolkit or ZLE has the line.

The editor starts each line and does the typing. A key that it does not run itself takes the
line to ZLE, which keeps it until the user types on with nothing of ZLE's left on screen.
"""

from enum import Enum, auto

from sigil_pty import messages
from sigil_pty.messages import Edited, Ended, Given, Message, Prompt, Reply, Take
from sigil_pty.relay import Relay
from sigil_pty.terminal import ERASE_BELOW, ERASE_BELOW_UNSAVED
from sigil_sh.editor.decoration import Decorator
from sigil_sh.editor.history import History
from sigil_sh.editor.interruption import Interruption, have_it_noticed
from sigil_sh.editor.line import Line
from sigil_sh.editor.prompt_area import PromptArea
from sigil_sh.editor.surroundings import Surroundings

# More than anyone types at once: a paste from a terminal that does not bracket them.
_MOST_KEYS_AT_ONCE = 512


class _Holder(Enum):
    ZLE = auto()
    GOING_TO_EDITOR = auto()
    EDITOR = auto()


class LineEditor:
    def __init__(self, relay: Relay, history: History) -> None:
        self._relay = relay
        self._history = history
        self._area = PromptArea(relay)
        self._surroundings = Surroundings(lambda: relay.call_soon(self._refresh))
        self._line: Line | None = None
        self._holder = _Holder.ZLE
        self._zle_must_keep = False
        self._interruption: Interruption | None = None
        self._waiting_keys = b""
        self._typed_while_completing: str | None = None

    def join(self, prompt: Prompt, ended: Ended, *, staged: bool) -> Line:
        """Start to follow a line that ZLE has."""
        decorator = Decorator(prompt, ended, self._history, self._surroundings, staged=staged)
        self._line = Line(prompt, decorator)
        self._zle_must_keep = False
        self._surroundings.refresh(ended, auto_cd="auto-cd" in prompt.traits)
        return self._line

    def begin_line(self, prompt: Prompt, ended: Ended, staged: str | None) -> Reply:
        line = self.join(prompt, ended, staged=staged is not None)
        line.reset(prompt.line if staged is None else staged)
        if prompt.plain and not prompt.line and self._area.is_usable and self._can_hold(line):
            self._holder = _Holder.EDITOR
            if staged is None or self._paint(line):
                self._area.flush()
                return messages.NOTHING
            self._holder = _Holder.ZLE
        if staged is None:
            return messages.NOTHING
        shown = line.decorate(self._area.columns)
        return messages.stage(staged, shown.after, shown.highlights)

    def end_line(self) -> None:
        self._holder, self._line, self._typed_while_completing = _Holder.ZLE, None, None
        self._area.reset()
        if self._interruption:
            self._interruption.finish()
        if self._waiting_keys:
            self._relay.type(self._take_waiting_keys())

    def unsent_text(self) -> str:
        return self._line.text if self._line and self._holder is _Holder.EDITOR else ""

    def on_resize(self) -> None:
        self._area.on_resize()

    def on_output(self, output: bytes) -> None:
        if self._holder is _Holder.EDITOR:
            self._area.add_while_editing(output)
            self._refresh()
        else:
            if self._holder is _Holder.GOING_TO_EDITOR:
                output = output.replace(ERASE_BELOW, ERASE_BELOW_UNSAVED)
            self._area.add_from_zle(output)
            self._follow_zle(output)
        if self._holder is not _Holder.GOING_TO_EDITOR:
            self._area.flush()

    def _follow_zle(self, output: bytes) -> None:
        if self._typed_while_completing or b"\n" in output:
            self._typed_while_completing = None
        # Rows below the line are a listing, a menu or a search, which only ZLE can keep up.
        self._zle_must_keep |= self._holder is _Holder.ZLE and b"\n" in output
        if self._interruption:
            self._interruption.on_output()

    def on_keys(self, keys: bytes) -> None:
        line = self._line
        if line is None:
            self._relay.type(keys)
        elif self._interruption:
            self._interruption.hold(keys)
        elif self._holder is _Holder.EDITOR:
            self._edit(line, keys)
        elif self._holder is not _Holder.ZLE:
            self._waiting_keys += keys
        elif line.is_at_rest and line.has_extras and self._relay.zsh.would_signal(keys):
            # ZLE would leave the suggestion on screen, as if it had been typed.
            self._hand_over(line, keys)
        else:
            line.is_at_rest = False
            self._echo_while_completing(keys)
            self._relay.type(self._for_zle(line, keys))
            if self._relay.zsh.would_signal(keys):
                have_it_noticed(self._relay, lambda: self._line is not line)

    def on_message(self, message: Message) -> Reply:
        line = self._line
        match message:
            case Edited() if line:
                return self._on_edited(line, message)
            case Given() if line:
                self._holder = _Holder.EDITOR
                self._edit(line, self._take_waiting_keys())
            case Take() if line:
                if self._interruption:
                    self._interruption.on_line_taken()
                return line.hand_over()
        return messages.NOTHING

    def _take_waiting_keys(self) -> bytes:
        keys, self._waiting_keys = self._waiting_keys, b""
        return keys

    def _edit(self, line: Line, keys: bytes) -> None:
        if len(keys) <= _MOST_KEYS_AT_ONCE:
            keys = line.press(keys)
        if keys:
            self._hand_over(line, keys)
        elif not self._paint(line):
            self._hand_over(line, keys)
            self._zle_must_keep = True
        self._area.flush()
        if self._holder is _Holder.EDITOR:
            self._prefill(line)

    def _prefill(self, line: Line) -> None:
        if key := line.take_prefill_key():
            self._relay.type(key)

    def _refresh(self) -> None:
        if self._holder is _Holder.EDITOR and self._line and self._line.text:
            self._edit(self._line, b"")

    def _paint(self, line: Line) -> bool:
        return self._area.paint(line.decorate(self._area.columns).cells(), line.cursor)

    def _hand_over(self, line: Line, keys: bytes) -> None:
        self._holder, self._zle_must_keep = _Holder.ZLE, False
        line.is_at_rest, interrupts = False, self._relay.zsh.would_signal(keys)
        line.prepare_hand_over(keys, self._area.columns, interrupts=interrupts)
        if not interrupts:
            if line.is_ended_by(keys):
                self._relay.reply_ahead(line.hand_over())
            self._relay.type(messages.WAKE_KEY + self._for_zle(line, keys))
        elif line.text:
            self._interruption = Interruption(self._relay, keys, self._end_interruption)
        else:
            self._relay.type(keys)

    def _end_interruption(self) -> None:
        self._interruption = None

    def _for_zle(self, line: Line, keys: bytes) -> bytes:
        if not line.keymap.completes(keys):
            return keys
        self._typed_while_completing = None if self._zle_must_keep else ""
        return messages.PROSE_TAB_KEY if line.is_in_prose() else keys

    def _echo_while_completing(self, keys: bytes) -> None:
        """ZLE gets these keys too, but reads none of them until a slow completer returns."""
        if self._typed_while_completing is None:
            return
        typed = self._typed_while_completing + keys.decode(errors="replace")
        if keys == b"\x7f" and self._typed_while_completing:
            typed = typed[:-2]
        can_echo = typed.isprintable() and self._area.paint_plain(typed)
        self._typed_while_completing = typed if can_echo else None
        self._area.flush()

    def _can_hold(self, line: Line) -> bool:
        return line.is_editable() and not self._relay.has_unread_keys()

    def _on_edited(self, line: Line, edited: Edited) -> Reply:
        self._zle_must_keep |= not edited.plain
        self._typed_while_completing = None
        if edited.length != len(edited.line):
            return messages.show(edited.line)
        line.follow(edited)
        if not self._zle_must_keep and line.would_have_typed(edited) and self._can_hold(line):
            self._holder = _Holder.GOING_TO_EDITOR
            return messages.GIVE_LINE
        if line.is_at_rest and edited.widget == "self-insert" and not self._relay.has_unread_keys():
            self._prefill(line)
        shown = line.decorate(self._area.columns)
        return messages.show(line.text, shown.after, shown.highlights)
