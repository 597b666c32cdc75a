"""Turns that run under another, each in a conversation of its own."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from queue import SimpleQueue
from typing import NamedTuple

from sigil_agent.interrupt import Cancelled
from sigil_sh.plans.wording import FOR_STUCK_SUB_AGENT
from sigil_sh.workflows import exits
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.nobody import Nobody
from sigil_sh.workflows.session import empty_state

_GAVE_UP = re.compile(
    r"\W*(?:(?i:failed)[\s*_]*+(?::|\W*$)|FAILED[ *_]*[\n.,!\u2013\u2014-])[\s*_]*+"
    r"(?!\d+[ *_.]*(?:$|[,;(\n]))"  # A count of failed tests.
)
_UNCUT_COLUMNS = 1000


class Errand(NamedTuple):
    label: str
    """Opens each line that is shown of it."""
    objective: str
    """For the ledger."""
    wording: str


class Report(NamedTuple):
    answer: str
    failure: str = ""


def run_child(child: Delegation, errand: Errand, last_chance: str = "") -> Report:
    """Raises Cancelled, or CommandError when the model cannot be reached."""
    child.interrupt.check()
    child.brief(errand.wording, empty_state(), "", about=errand.objective)
    try:
        status = child.run(errand.objective, errand.wording, last_chance=last_chance)
    except CommandError as error:
        if error.status == exits.MODEL_UNAVAILABLE:
            raise
        return Report("", str(error).partition("; ")[0])
    if status == exits.INTERRUPTED:
        raise Cancelled
    if not child.answer and child.ending.outcome == "answered":
        return Report("", "the model gave no answer")
    return Report(child.answer, _reason_for_giving_up(child.answer))


def side_by_side(parent: Delegation, errands: Sequence[Errand], width: int) -> list[Future[Report]]:
    """Read-only sub-agents, `width` at a time. Gives their futures in order, once all are done."""
    news: SimpleQueue[tuple[str, str] | None] = SimpleQueue()

    def explore(errand: Errand) -> Report:
        caller = _Overheard(parent, lambda line: news.put((errand.label, line)))
        child = Delegation(caller, "explore", parent=parent)
        report = run_child(child, errand, FOR_STUCK_SUB_AGENT)
        caller.write("gave up" if report.failure else "finished")
        return report

    with closing(parent.view), ThreadPoolExecutor(width, "sub-agent") as pool:
        futures = [pool.submit(explore, errand) for errand in errands]
        for future in futures:
            future.add_done_callback(lambda _: news.put(None))
        try:
            for _ in futures:
                _show_until_one_ends(parent, news)
        except BaseException:
            parent.interrupt.fire()
            raise
    return futures


def _show_until_one_ends(parent: Delegation, news: SimpleQueue[tuple[str, str] | None]) -> None:
    parent.view.waiting()
    for label, line in iter(news.get, None):
        parent.view.tool(f"{label}:", line)
        parent.view.waiting()


def _reason_for_giving_up(answer: str) -> str:
    lines = answer.splitlines()
    for text in (answer, *lines[-1:]):
        if found := _GAVE_UP.match(text):
            return text[found.end() :].strip() or "the model gave no reason"
    return ""


class _Overheard(Nobody):
    """A sub-agent's caller. Only the parent's thread may draw, so its lines are passed on."""

    def __init__(self, parent: Delegation, pass_on: Callable[[str], None]) -> None:
        super().__init__(parent.caller.env, parent.caller.cwd)
        self.stderr = self
        self._pass_on = pass_on

    def write(self, text: str) -> None:
        self._pass_on(text)

    def isatty(self) -> bool:
        return False

    def terminal_size(self) -> tuple[int, int]:
        return _UNCUT_COLUMNS, 24
