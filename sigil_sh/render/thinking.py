"""The timer, and the tail of the model's reasoning, shown while a reply is awaited."""

import threading
from contextlib import suppress
from time import monotonic

from sigil_sh.caller import Caller
from sigil_sh.render.layout import Span, painted, wrap
from sigil_sh.render.live import LiveRows, usable_size
from sigil_sh.render.style import MUTED, Painter
from sigil_sh.render.text import clip, safe

_TAIL_ROWS = 4
_INDENT = "  "
_SECONDS_FOR_THE_REQUEST_TO_GO_FIRST = 0.02


class Thinking:
    """One wait for the model. It ticks on a thread of its own from creation until `stop`."""

    def __init__(self, caller: Caller, doing: str) -> None:
        self._caller = caller
        self._doing = doing
        self._paint = Painter(caller.stderr, caller.env)
        self._live = LiveRows(caller.stderr)
        self._shows_tail = caller.env.get("SIGIL_THINKING_TRACE") != "0"
        self._reasoned = False
        self._tail = [""]
        self._started = monotonic()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._ticker = threading.Thread(target=self._tick, name="thinking-timer", daemon=True)
        self._ticker.start()

    def add(self, reasoning: str) -> None:
        with self._lock:
            self._reasoned = self._reasoned or bool(reasoning.strip())
            if self._shows_tail:
                self._extend_tail(safe(reasoning.replace("\r", "").replace("\t", " ")))
                self._draw()

    def stop(self) -> None:
        self._stopped.set()
        self._ticker.join()
        summary = f"thought for {_duration(max(monotonic() - self._started, 1))}"
        self._live.show([self._paint(summary, MUTED)] if self._reasoned else [], [])

    def _extend_tail(self, text: str) -> None:
        columns, _ = usable_size(self._caller.terminal_size())
        rows = self._tail[:-1]
        for line in (self._tail[-1] + text).split("\n"):
            wrapped = wrap([Span(line)], columns - len(_INDENT))
            rows += [painted(row, self._paint) for row in wrapped]
        self._tail = [*filter(str.strip, rows[:-1]), rows[-1]][-_TAIL_ROWS - 1 :]

    def _tick(self) -> None:
        # A terminal that has gone is reported by the turn's own next write.
        with suppress(OSError):
            pause = _SECONDS_FOR_THE_REQUEST_TO_GO_FIRST
            while not self._stopped.wait(pause):
                with self._lock:
                    self._draw()
                pause = 1 - (monotonic() - self._started) % 1

    def _draw(self) -> None:
        columns, height = usable_size(self._caller.terminal_size())
        tail = [_INDENT + row for row in self._tail if row.strip()][-_TAIL_ROWS:]
        rows = [f"{self._doing} {_duration(monotonic() - self._started)}", *tail][:height]
        self._live.show([], [self._paint(clip(row, columns), MUTED) for row in rows])


def _duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"
