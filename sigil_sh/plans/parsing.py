"""Reading steps out of a model's answer, or out of what the user has edited."""

import json
import re
from collections.abc import Iterable

from sigil_agent.models.loose_json import as_array, as_object
from sigil_sh.plans.plan import Step

MAX_STEP_CHARS = 2000

_NUMBER = re.compile(
    r"(?P<indent> *)(?:[-*#]+ +)?\**"
    r"(?:step *(?P<named>\d{1,3})\**(?: *[.):\u2013\u2014-]| |$)|\(?(?P<bare>\d{1,3})[.):](?!\d))"
    r"(?:\*\*(?= |$))?",
    re.IGNORECASE,
)
_BULLET = re.compile(r"(?P<indent> *)[-*+\u2022] +(?:\[[ x]\] +)?")
_KIND = r"(?:(read)(?:[ _-]?only)?|write)"
_TAGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"^[*`]*[\[(]{_KIND}[\])](?:[*`]+(?=[ :]|$))?:?",
        rf"^[*`]*{_KIND}[*`]*:(?:\*\*)?",
        rf" [*`]*[\[(]{_KIND}[\])][*`.]*$",
    )
]
_FENCE = re.compile(r"^ *```.*$", re.MULTILINE)


class Unusable(Exception):
    """The message says what is wrong with the steps, to the model or to the user."""


def steps_in_answer(answer: str) -> list[Step]:
    """Of several lists, the last with tags is the plan, or failing that the longest."""
    text = _FENCE.sub("", answer).expandtabs(4)
    lists = _json_lists(text) or _lists(text, _NUMBER) or _lists(text, _BULLET)
    tagged = [each for each in lists if any(tag.search(item) for item in each for tag in _TAGS)]
    chosen = tagged or sorted(lists, key=len)
    return _steps(chosen[-1]) if chosen else []


def steps_in_lines(lines: Iterable[str]) -> list[Step]:
    """A step on each line, whatever its number. One that is indented, with none, goes on."""
    items: list[str] = []
    for line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        marker = _NUMBER.match(line) or _BULLET.match(line)
        if items and line[0].isspace() and not marker:
            items[-1] += line
        else:
            items.append(line[marker.end() if marker else 0 :])
    return _steps(items)


def require_usable(steps: list[Step], most: int) -> None:
    if not steps:
        raise Unusable("there is no numbered list of steps")
    if len(steps) > most:
        raise Unusable(f"there are {len(steps)} steps, and task.max_plan_steps leaves {most}")
    if (longest := max(len(step.text) for step in steps)) > MAX_STEP_CHARS:
        raise Unusable(f"a step has {longest:,} characters, and the limit is {MAX_STEP_CHARS:,}")


def _lists(text: str, marker: re.Pattern[str]) -> list[list[str]]:
    """What is indented under an item, or follows it as a bullet or after a colon, is part of it."""
    lists: list[list[str]] = []
    depth, last, is_open, follows_gap = len(text), 0, False, False
    for line in text.splitlines():
        found = marker.match(line)
        if found and len(found["indent"]) <= depth + 1:
            number = int(found["named"] or found["bare"]) if marker is _NUMBER else 0
            if not lists or (number <= last and (number < last or not is_open)):
                lists.append([])
            lists[-1].append(line[found.end() :].strip())
            depth, last, is_open = len(found["indent"]), number, True
        elif is_open and line.strip():
            is_nested = line[: depth + 1].isspace() or bool(_BULLET.match(line))
            is_open = not follows_gap or is_nested or lists[-1][-1].endswith(":")
            lists[-1][-1] += f" {line.strip()}" * is_open
        follows_gap = not line.strip()
    return lists


def _json_lists(text: str) -> list[list[str]]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return []
    lists = filter(None, map(as_array, [value, *as_object(value).values()]))
    return [list(map(_json_item, items)) for items in lists]


def _json_item(item: object) -> str:
    """A field that is nothing but a kind becomes the tag."""
    texts = [each for each in as_object(item).values() or [item] if isinstance(each, str)]
    kinds = [each for each in texts if re.fullmatch(_KIND, each, re.IGNORECASE)]
    return " ".join([*(f"[{kind}]" for kind in kinds[:1]), *(t for t in texts if t not in kinds)])


def _steps(items: Iterable[str]) -> list[Step]:
    return [step for step in map(_step, items) if step.text]


def _step(item: str) -> Step:
    """With no tag it may write: it then has every tool, and each effect is still asked for."""
    text = " ".join(item.split())
    for tag in _TAGS:
        if found := tag.search(text):
            return Step(text=tag.sub("", text).strip(), writes=not found[1])
    return Step(text=text, writes=True)
