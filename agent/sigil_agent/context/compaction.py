"""Making a conversation fit, by ever harsher means. No I/O: the loop gets the summary."""

import re
from collections.abc import Sequence

from sigil_agent.context.budget import tokens_of
from sigil_agent.context.excerpt import excerpt
from sigil_agent.context.prompt import as_data
from sigil_agent.models.base import Json

_AGED = "[old output left out; call the tool again if it is needed]"
_SHORT_BYTES = 200
_DATA = re.compile(r'(?<=<data source=")[^"]*">\n(.*?)\n</data>', re.DOTALL)
_LONG_STDIN = re.compile(r'(?<=<data source="stdin">\n)(?:(?!\n</data>).){1000,}', re.DOTALL)
_BRIEFING = re.compile(r"<(data|instructions) .*?</\1>\s*", re.DOTALL)
_SUMMARY = re.compile(r'<data source="summary[^"]*">\n(.*?)\n</data>', re.DOTALL)


def aged(messages: Sequence[Json], lasting: Sequence[str]) -> list[Json]:
    """Without the long results that the model has seen, or the input piped to earlier turns."""
    result = list(messages)
    for number in _places_of("tool", messages[: max(_places_of("assistant", messages), default=0)]):
        if len(content := messages[number]["content"]) > _SHORT_BYTES and content not in lasting:
            result[number] = {**messages[number], "content": _AGED}
    for number in _places_of("user", messages)[:-1]:
        content = _LONG_STDIN.sub("[old piped input left out]", messages[number]["content"])
        result[number] = {**messages[number], "content": content}
    return result


def split(messages: Sequence[Json], room: int) -> tuple[list[Json], list[Json]]:
    """What to summarise, and what to keep whole: recent turns, or the question and last steps."""
    turns = _places_of("user", messages)
    cut = turns[-1]
    for start in reversed(turns[:-1]):
        if tokens_of(messages[start:]) > room:
            break
        cut = start
    steps = [number for number in _places_of("assistant", messages) if number > cut]
    if tokens_of(messages[cut:]) <= room or len(steps) < 2:
        return list(messages[:cut]), list(messages[cut:])
    step = next((each for each in steps[1:] if tokens_of(messages[each:]) <= room), steps[-1])
    return list(messages[:step]), [messages[cut], *messages[step:]]


def summary_turn(summary: str, essentials: Sequence[str], kept: Sequence[Json]) -> list[Json]:
    """The summary is the model's own work, so it comes as data. `essentials` come verbatim."""
    lost = [text for text in essentials if not any(text in each["content"] for each in kept)]
    text = "\n\n".join([*lost, as_data("summary of the conversation so far", summary)])
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted."}]


def outline(messages: Sequence[Json]) -> str:
    """Stands in for a summary that the model could not give."""
    lines = []
    for each in messages:
        lines += _SUMMARY.findall(each["content"]) if each["role"] == "user" else []
        if each["role"] != "tool" and (said := _BRIEFING.sub("", each["content"])):
            lines.append(f"{each['role']}: {said[:_SHORT_BYTES]}")
        for call in each.get("tool_calls", ()):
            lines.append("called {name} {arguments}".format_map(call["function"])[:_SHORT_BYTES])
    return "\n".join(lines)


def shrunk(messages: Sequence[Json], room: int) -> list[Json]:
    """With the middles of data and results cut out. What the user typed is never cut."""
    result = list(messages)
    limit = max(len(each["content"].encode()) for each in messages)
    while tokens_of(result) > room and limit > _SHORT_BYTES:
        limit = limit * 3 // 4
        result = [_shortened(each, limit) for each in messages]
    return result


def _shortened(message: Json, limit: int) -> Json:
    def shorten(found: re.Match[str]) -> str:
        return found[0].replace(found[1], excerpt(found[1], limit, str))

    if message["role"] == "user":
        return {**message, "content": _DATA.sub(shorten, message["content"])}
    shorter = {**message, "content": excerpt(message["content"], limit, str)}
    if "tool_calls" in message:
        shorter["tool_calls"] = [
            {**call, "function": {**call["function"], "arguments": "{}"}}
            if len(call["function"]["arguments"]) > limit
            else call
            for call in message["tool_calls"]
        ]
    return shorter


def _places_of(role: str, messages: Sequence[Json]) -> list[int]:
    return [number for number, each in enumerate(messages) if each["role"] == role]
