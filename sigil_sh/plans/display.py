"""A plan and its progress, as the user reads them."""

from sigil_sh.caller import Caller, Stream
from sigil_sh.plans.plan import Plan
from sigil_sh.render.layout import Span, painted, wrap
from sigil_sh.render.live import usable_size
from sigil_sh.render.style import BOLD, CYAN, GREEN, MUTED, RED, YELLOW, Painter
from sigil_sh.render.text import one_line, visible

_STATE_STYLES = {"done": GREEN, "failed": RED, "begun": CYAN}


def show_plan(caller: Caller, plan: Plan) -> None:
    """Every step in full, since this is what the user accepts."""
    paint, (columns, _) = Painter(caller.stdout, caller.env), usable_size(caller.terminal_size())
    lines = [paint(one_line(f"Plan: {plan.objective}", columns), BOLD)]
    digits = len(str(len(plan.steps)))
    for number, step in enumerate(plan.steps, 1):
        kind, style = ("write", YELLOW) if step.writes else ("read ", MUTED)
        start = f"{number:>{digits}}. {paint(kind, style)}  "
        indent = " " * (digits + len(f". {kind}  "))
        spans = [Span(visible(step.text))]
        if step.state in _STATE_STYLES:
            spans.append(Span(f" · {step.state}", (_STATE_STYLES[step.state],)))
        for row in wrap(spans, columns - len(indent)):
            lines.append(start + painted(row, paint))
            start = indent
    _write(caller.stdout, *lines)


def show_heading(caller: Caller, plan: Plan, number: int) -> None:
    paint, (columns, _) = Painter(caller.stderr, caller.env), usable_size(caller.terminal_size())
    heading = f"step {number} of {len(plan.steps)}: {plan.steps[number - 1].text}"
    _write(caller.stderr, paint(one_line(heading, columns), BOLD))


def show_ending(caller: Caller, text: str, *, is_good: bool) -> None:
    paint, (columns, _) = Painter(caller.stderr, caller.env), usable_size(caller.terminal_size())
    _write(caller.stderr, paint(one_line(text, 3 * columns), GREEN if is_good else RED))


def _write(stream: Stream, *lines: str) -> None:
    stream.write("".join(line + "\n" for line in lines))
