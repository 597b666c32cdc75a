"""Skills by name and description, in a given number of bytes."""

import re
from collections.abc import Sequence
from itertools import accumulate

from sigil_agent.context.excerpt import Mask
from sigil_sh.skills.entry import Entry

_LEAST_DESCRIPTION_BYTES = 60
_LINE_OVERHEAD = len("- : …\n".encode())
_SEARCH = "To search all skills, give keywords as the name."


def listing(skills: Sequence[Entry], room: int, mask: Mask) -> str:
    """The longest descriptions are cut first. Then the last skills lose theirs, then names go."""
    described = skills[: _how_many_described(skills, room)]
    rest = _names_only(skills[len(described) :], room // 2, mask)
    room -= len(rest.encode()) + sum(len(s.name.encode()) + _LINE_OVERHEAD for s in described)
    texts = [mask(skill.description).encode() for skill in described]
    most = _fair_share([len(text) for text in texts], room)
    lines = [f"- {s.name}: {_cut(text, most)}" for s, text in zip(described, texts, strict=True)]
    return "\n".join(filter(None, [*lines, rest]))


def matching(skills: Sequence[Entry], keywords: str) -> list[Entry]:
    """The best first. A word counts for less, the more skills have it."""
    texts = [f"{skill.name} {skill.description}".lower() for skill in skills]
    scores = [0.0] * len(skills)
    for word in set(re.findall(r"[^\W_]{2,}", keywords[:200].lower())):
        having = [number for number, text in enumerate(texts) if word in text]
        for number in having:
            scores[number] += (1 + (word in skills[number].name)) / len(having)
    ranked = sorted(range(len(skills)), key=lambda number: -scores[number])
    return [skills[number] for number in ranked if scores[number]]


def _how_many_described(skills: Sequence[Entry], room: int) -> int:
    least = [
        len(skill.name.encode())
        + _LINE_OVERHEAD
        + min(len(skill.description.encode()), _LEAST_DESCRIPTION_BYTES)
        for skill in skills
    ]
    return len(skills) if sum(least) <= room else _how_many_fit(least, room // 2)


def _names_only(skills: Sequence[Entry], room: int, mask: Mask) -> str:
    if not skills:
        return ""
    sizes = [len(skill.name.encode()) + len(", ") for skill in skills]
    names = [skill.name for skill in skills[: _how_many_fit(sizes, room - len(_SEARCH) - 30)]]
    if unnamed := len(skills) - len(names):
        names.append(f"{unnamed:,} more")
    return mask(f"Also: {', '.join(names)}. {_SEARCH}")


def _how_many_fit(sizes: list[int], room: int) -> int:
    return sum(total <= room for total in accumulate(sizes))


def _fair_share(sizes: list[int], room: int) -> int:
    for number, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - number)):
            return share
        room -= size
    return max(sizes, default=0)


def _cut(text: bytes, most: int) -> str:
    return text.decode() if len(text) <= most else text[:most].decode(errors="ignore") + "…"
