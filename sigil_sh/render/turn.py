"""What the user sees of one turn. The answer goes to stdout, and everything else to stderr."""

from contextlib import suppress

from sigil_sh.caller import Caller
from sigil_sh.render.answer import Answer, load_renderer, open_answer
from sigil_sh.render.diff import render_diff
from sigil_sh.render.live import usable_size
from sigil_sh.render.style import MUTED, RED, Painter, takes_escapes
from sigil_sh.render.text import one_line, safe, width_of
from sigil_sh.render.thinking import Thinking


class TurnView:
    """Call it from one thread, in the order things happen, and always `close` it.

    Every method takes untrusted text, and ends whatever the one before left in progress. All but
    `close` let the stream's BrokenPipeError through.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._paint = Painter(caller.stderr, caller.env)
        # Whoever reads a redirected answer, a pager perhaps, may be drawing on the terminal too.
        self._may_redraw = caller.stdout.isatty() and takes_escapes(caller.stderr, caller.env)
        self._thinking: Thinking | None = None
        self._answer: Answer | None = None

    def waiting(self, doing: str = "thinking") -> None:
        """A request has gone to the model. The timer runs until something else is shown."""
        self._settle()
        if self._may_redraw:
            self._thinking = Thinking(self._caller, doing)

    def sent(self) -> None:
        """The server is at work, so this is the time to load what shows its answer."""
        load_renderer(self._caller)

    def reasoning(self, delta: str) -> None:
        """More of the model's reasoning. It is shown only under the timer of `waiting`."""
        if self._thinking:
            self._thinking.add(delta)

    def answer(self, delta: str) -> None:
        if not delta:
            return
        if self._answer is None:
            self._settle()
            self._answer = open_answer(self._caller)
        self._answer.write(delta)

    def tool(self, name: str, subject: str, result: str = "", *, failed: bool = False) -> None:
        """One line such as `read src/app.py · 120 lines`, cut to the terminal's width."""
        self._settle()
        columns, _ = usable_size(self._caller.terminal_size())
        call = one_line(f"{name} {subject}", columns)
        outcome = one_line(result, max(columns // 2, columns - width_of(call)) - len(" · "))
        outcome = outcome and f" · {outcome}"
        line = self._paint(one_line(call, columns - width_of(outcome)), MUTED)
        self._caller.stderr.write(line + self._paint(outcome, RED if failed else MUTED) + "\n")

    def diff(self, path: str, before: str | None, after: str) -> None:
        """The change from `before`, which is None for a new file, to `after`."""
        self._settle()
        self._caller.stderr.write(render_diff(path, before, after, self._paint))

    def notice(self, text: str, *, error: bool = False) -> None:
        """A message from Sigil itself, in full: muted, or red for an error."""
        self._settle()
        self._caller.stderr.write(self._paint(safe(text), RED if error else MUTED) + "\n")

    def close(self) -> None:
        """Stop the timer and leave the cursor at the start of a fresh line. Safe to repeat."""
        with suppress(OSError):
            self._settle()

    def _settle(self) -> None:
        thinking, self._thinking = self._thinking, None
        answer, self._answer = self._answer, None
        if thinking:
            thinking.stop()
        if answer:
            answer.finish()
