"""`sigil memory`, and chat's /remember and /recall. Each may raise a LedgerError."""

import textwrap
from collections.abc import Iterator

from sigil_ledger.errors import InputError
from sigil_ledger.masking import Masker
from sigil_sh.caller import Caller
from sigil_sh.config.keys import profile_keys
from sigil_sh.config.places import places
from sigil_sh.config.secrets import masker_for
from sigil_sh.memory.entry import COPIES_REMAIN, Memory, checked_text
from sigil_sh.memory.store import MemoryStore
from sigil_sh.render.style import MUTED
from sigil_sh.render.text import safe
from sigil_sh.reports.output import Output
from sigil_sh.reports.words import ID_STYLE

USUAL_MATCHES = 20
_LEAST_TEXT_COLUMNS = 20


def remember(caller: Caller, text: str, *, is_preference: bool = False) -> int:
    text = checked_text(text, _masker(caller).mask)
    with MemoryStore(caller.env, caller.cwd).writing() as memories:
        memory, is_new = memories.add(text, is_preference=is_preference)
    caller.stdout.write(f"{'remembered' if is_new else 'known already'}: {memory.receipt}\n")
    return 0


def recall(
    caller: Caller, query: str, limit: int | None = USUAL_MATCHES, *, as_json: bool = False
) -> int:
    """With no query, all that holds here."""
    if not query.strip():
        return list_memories(caller, limit, as_json=as_json)
    with MemoryStore(caller.env, caller.cwd).reading() as memories:
        found = memories.search(query, limit)
    _show(caller, found, limit, as_json, "no memory matches; `sigil memory list` shows them all")
    return 0


def list_memories(
    caller: Caller, limit: int | None, *, everywhere: bool = False, as_json: bool = False
) -> int:
    with MemoryStore(caller.env, caller.cwd).reading() as memories:
        found = memories.everywhere(limit) if everywhere else memories.here(limit)
    _show(caller, found, limit, as_json, "nothing is remembered here; see `sigil memory --help`")
    return 0


def forget(caller: Caller, ids: list[str]) -> int:
    """All of them, or none."""
    store = MemoryStore(caller.env, caller.cwd)
    doomed = [store.get(each) for each in dict.fromkeys(map(_id_from, ids))]
    store.forget([each.id for each in doomed])
    caller.stdout.write("".join(f"forgot: {each.receipt}\n" for each in doomed))
    Output(caller).note(COPIES_REMAIN)
    return 0


def _id_from(word: str) -> int:
    if not (word.isascii() and word.isdecimal() and len(word) < 20):
        raise InputError("forget takes ids, which are numbers; `sigil memory search` finds them")
    return int(word)


def _masker(caller: Caller) -> Masker:
    state_dir = places(caller.env, caller.cwd).state_dir
    return masker_for(caller.env, state_dir, profile_keys(caller.env))


def _show(
    caller: Caller, found: list[Memory], limit: int | None, as_json: bool, if_none: str
) -> None:
    output, mask = Output(caller), _masker(caller).mask
    # A variable may have made a secret of something since it was stored.
    found = [each._replace(text=mask(each.text)) for each in found]
    if as_json:
        output.json({"memories": [each.as_json() for each in found]})
        return
    project = MemoryStore(caller.env, caller.cwd).project
    output.lines(_rows(found, project, output), if_none=if_none)
    output.note_if_cut(len(found), limit)


def _rows(found: list[Memory], project: str, output: Output) -> Iterator[str]:
    """A text is wrapped, not cut, since nothing else shows it."""
    digits = max((len(str(each.id)) for each in found), default=0)
    indent = digits + len("  project  ")
    room = max(output.columns - indent, _LEAST_TEXT_COLUMNS)
    for each in found:
        text = each.text if each.project in (None, project) else f"({each.project}) {each.text}"
        lines = textwrap.wrap(safe(text), room) if output.is_terminal else [safe(text)]
        number, scope = str(each.id).rjust(digits), each.scope.ljust(len("project"))
        yield f"{output.paint(number, ID_STYLE)}  {output.paint(scope, MUTED)}  {lines[0]}"
        yield from (" " * indent + line for line in lines[1:])
