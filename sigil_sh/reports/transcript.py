"""`sigil session transcript`: a conversation, told from the ledger and the trace."""

import json
from collections.abc import Iterator
from typing import Any

from sigil_ledger.records import Turn
from sigil_ledger.trace import TraceObject
from sigil_ledger.trace_graph import graph_of
from sigil_sh.caller import Caller
from sigil_sh.render.markdown import MarkdownStream
from sigil_sh.render.style import BOLD, ITALIC, MUTED, RED
from sigil_sh.render.text import one_line, safe
from sigil_sh.reports.objects import calls_in, said_in
from sigil_sh.reports.output import Output
from sigil_sh.reports.progress import watched_ledger
from sigil_sh.reports.stores import chosen_session, store_of
from sigil_sh.reports.words import ID_STYLE, minute_of, outcome_style, short_id

_GLYPHS = {
    "ask": ",",
    "propose": ",,",
    "do": ",,,",
    "chat": "chat>",
    "plan": "/plan",
    "task": "/task",
}
_SUBJECTS = ("command", "pattern", "path", "url", "query", "text", "questions")
_RESET = "\x1b[0m"

_Step = dict[str, Any]


def show_transcript(caller: Caller, wanted: str | None, limit: int | None, *, as_json: bool) -> int:
    output, session = Output(caller), chosen_session(caller, wanted)
    with watched_ledger(caller) as ledger:
        turns = ledger.turns(session=session, delegated=True, limit=limit)[::-1]
    with graph_of(store_of(caller, session)) as graph:
        traced = [(turn, graph.steps_of(turn)) for turn in turns]
    told = [(turn, _steps(objects)) for turn, objects in traced if objects is not None]
    if as_json:
        output.json({"session_id": session, "turns": [{**t, "steps": steps} for t, steps in told]})
    else:
        lines = [line for turn, steps in told for line in _turn_lines(turn, steps, output)]
        output.lines(lines[:-1], if_none=f"session {session} holds no conversation")
    return 0


def _steps(objects: list[TraceObject]) -> list[_Step]:
    """A step for each reply, with each result beside its call."""
    steps: list[_Step] = []
    for found in objects:
        data = found["data"] if isinstance(found["data"], dict) else {"text": found["data"]}
        if found["kind"] == "assistant_message":
            steps.append(_step(found, data))
        elif steps and (waiting := [call for call in steps[-1]["calls"] if not call["result_id"]]):
            result = {"result": str(data.get("summary", "")), "failed": bool(data.get("failed"))}
            waiting[0] |= {"result_id": found["id"], **result}
    return steps


def _step(reply: TraceObject, data: dict[str, Any]) -> _Step:
    unanswered = {"result_id": None, "result": "", "failed": False}
    return {
        "id": reply["id"],
        "prompt_id": next(iter(reply["links"]), None),
        "reasoning": said_in(data.get("reasoning")),
        "text": said_in(data),
        "calls": [{"name": name, "arguments": text, **unanswered} for name, text in calls_in(data)],
    }


def _turn_lines(turn: Turn, steps: list[_Step], output: Output) -> Iterator[str]:
    paint, outcome = output.paint, turn["outcome"]
    name, started = paint(safe(short_id(turn["turn_id"])), ID_STYLE), minute_of(turn["time"])
    yield f"{name}  {paint(started, MUTED)}  {paint(safe(outcome), outcome_style(outcome))}"
    question = f"{_opening(turn)} {turn['objective']}"
    yield from (paint(line, BOLD) for line in safe(question).split("\n"))
    yield ""
    for step in steps:
        yield from _step_lines(step, output)
        yield ""
    if error := turn.get("error"):
        yield from (paint(one_line(error, output.columns), RED), "")


def _opening(turn: Turn) -> str:
    """What the user typed before the objective. A sub-agent's is not the user's."""
    if parent := turn.get("parent_turn_id"):
        return f"↳ for {short_id(parent)}:"
    return _GLYPHS.get(turn["workflow"], turn["workflow"])


def _step_lines(step: _Step, output: Output) -> Iterator[str]:
    paint = output.paint
    for line in _markdown(step["reasoning"], output, output.columns - 2):
        pieces = (paint(piece, MUTED, ITALIC) for piece in line.split(_RESET))
        yield (paint("│ ", MUTED) + "".join(pieces)).rstrip()
    yield from _markdown(step["text"], output, output.columns)
    for call in step["calls"]:
        result = one_line(call["result"], output.columns // 2)
        ending = result and f" · {result}"
        start = one_line(f"{call['name']} {_subject(call)}", output.columns - len(ending) - 2)
        yield paint(f"→ {start}", MUTED) + paint(ending, RED if call["failed"] else MUTED)
    if step["prompt_id"]:
        yield paint(f"[prompt {safe(short_id(step['prompt_id']))}]", MUTED)


def _markdown(text: str, output: Output, width: int) -> list[str]:
    if not (text := safe(text).strip()):
        return []
    if not output.is_terminal:
        return text.split("\n")
    stream = MarkdownStream(output.paint)
    return [*stream.feed(text, width), *stream.finish(width)]


def _subject(call: _Step) -> str:
    try:
        arguments = json.loads(call["arguments"])
        subject = next(arguments[name] for name in _SUBJECTS if name in arguments)
        return " ".join(subject) if isinstance(subject, list) else str(subject)
    except (ValueError, TypeError, StopIteration, RecursionError):
        return str(call["arguments"]).removeprefix("{}")
