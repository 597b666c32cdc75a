"""The line at one prompt, in a prompt-toolkit buffer. While ZLE has it, the buffer follows."""

import re
from functools import lru_cache

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from sigil_pty import messages
from sigil_pty.framing import to_bytes, to_text
from sigil_pty.messages import Change, Edited, Prompt, Reply
from sigil_sh.editor.decoration import Decoration, Decorator
from sigil_sh.editor.keymap import Key, Keymap
from sigil_sh.editor.widgets import Press, accepted_part, find_widget
from sigil_sh.line_syntax import first_glyph

_SUGGESTING_WIDGETS = re.compile(r"self-insert|magic-space|delete-char|kill-word|forward-|end-of-")
_keymap_for = lru_cache(maxsize=1)(Keymap)


class Line:
    def __init__(self, prompt: Prompt, decorator: Decorator) -> None:
        self._prompt = prompt
        self._decorator = decorator
        self._buffer = Buffer()
        self._changes: list[Change] = []
        self._may_suggest = True
        self._prefilled_glyph = ""
        self._shown = Decoration("")
        self._widget_before_search: str | None = None
        self.is_at_rest = False
        """ZLE has it, and was last seen waiting for an ordinary key."""

    @property
    def keymap(self) -> Keymap:
        return _keymap_for(self._prompt.key_bindings, self._prompt.editing_widgets)

    @property
    def text(self) -> str:
        return self._buffer.text

    @property
    def cursor(self) -> int:
        return self._buffer.cursor_position

    def reset(self, text: str, cursor: int | None = None) -> None:
        self._buffer.reset(Document(text, cursor))

    def decorate(self, columns: int) -> Decoration:
        self._shown = self._decorator.decorate(self.text, columns, suggest=self._may_suggest)
        return self._shown

    def is_editable(self) -> bool:
        """Whether anything but ZLE can edit it."""
        traits = self._prompt.traits
        is_readable = "utf8" in traits or self.text.isascii()
        return is_readable and self.text.isprintable() and not traits & {"watches-keys", "dumb"}

    @property
    def has_extras(self) -> bool:
        return bool(self._shown.after)

    def take_prefill_key(self) -> bytes:
        """As soon as it is clear which comma glyph begins the line, and again if that changes."""
        glyph = first_glyph(self.text)
        if glyph in (self._prefilled_glyph, self.text.lstrip()) or self._prompt.continuation:
            return b""
        if key := messages.PREFILL_KEYS.get(glyph, b""):
            self._prefilled_glyph = glyph
        return key

    def is_in_prose(self) -> bool:
        return self._decorator.is_prose_at(self.text, self.cursor)

    def press(self, keys: bytes) -> bytes:
        """Run keys up to the first that needs ZLE, and return those that are left."""
        while keys and (key := self.keymap.first_key(keys)) and self._run(key):
            keys = keys[len(key.sequence) :]
        return keys

    def _run(self, key: Key) -> bool:
        before = self._buffer.document
        if accepted := self._accepted_by(key.widget):
            self._buffer.insert_text(accepted, fire_event=False)
        elif not self._try(key.widget, to_text(key.sequence), self._buffer):
            return False
        # In vi mode a whole insertion is one step to undo.
        if self.text != before.text and not self.keymap.is_vi:
            self._changes.append(_change(before, self._buffer.document))
        self._may_suggest |= self.text != before.text
        return True

    def _try(self, name: str, keys: str, buffer: Buffer) -> bool:
        widget = find_widget(name, self.keymap)
        if widget is None or not (keys.isascii() or "utf8" in self._prompt.traits):
            return False
        return widget(Press(buffer, keys, self._prompt.word_characters))

    def _accepted_by(self, widget: str) -> str:
        """Only a suggestion that is on screen can be accepted."""
        if self._shown.line != self.text or self.cursor < len(self.text):
            return ""
        return accepted_part(self._shown.suggestion, widget, self._prompt.word_characters)

    def follow(self, edited: Edited) -> None:
        # Inside a search or a menu, ZLE goes on naming the widget that ran before it began.
        if edited.widget != self._widget_before_search:
            ran_by_key = self.keymap.widget_for(to_bytes(edited.keys)) == edited.widget
            self._widget_before_search = None if ran_by_key else edited.widget
        self.is_at_rest = edited.plain and self._widget_before_search is None
        is_unchanged = self.is_at_rest and edited.line == self.text
        accepted = self._accepted_by(edited.widget) if is_unchanged else ""
        if edited.line != self.text:
            self._may_suggest = bool(_SUGGESTING_WIDGETS.search(edited.widget))
        self._may_suggest &= self.is_at_rest
        self.reset(edited.line + accepted, None if accepted else edited.cursor)

    def would_have_typed(self, edited: Edited) -> bool:
        """ZLE's last key was a letter that it did not have to be asked about."""
        if edited.widget != "self-insert" or not self.is_at_rest:
            return False
        return self._try(edited.widget, edited.keys, Buffer(document=self._buffer.document))

    def is_ended_by(self, keys: bytes) -> bool:
        key = self.keymap.first_key(keys) if keys else None
        return key is not None and key.widget == "accept-line"

    def prepare_hand_over(self, keys: bytes, columns: int, *, interrupts: bool) -> None:
        if interrupts or self.is_ended_by(keys):
            self._changes = []
            is_current = self._shown.line == self.text
            self._shown = (self._shown if is_current else self.decorate(columns)).bare()
        else:
            key = self.keymap.first_key(keys) if keys else None
            # Widgets of other plugins must not find a suggestion that they do not expect.
            self._may_suggest &= key is None or key.widget.startswith("autosuggest-")
            self.decorate(columns)

    def hand_over(self) -> Reply:
        shown, changes, self._changes = self._shown, self._changes, []
        return messages.hand_over(self.text, self.cursor, shown.after, shown.highlights, changes)


def _change(before: Document, after: Document) -> Change:
    start = min(before.cursor_position, after.cursor_position)
    growth = len(after.text) - len(before.text)
    return Change(start, start + max(0, -growth), after.text[start : start + max(0, growth)])
