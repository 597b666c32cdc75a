"""Exact model requests as trace objects.

A prompt takes its first `kept_messages` messages from the prompt that it `extends` and names only
the rest, so a conversation's prompts grow with its length and not with the square of it.
"""

import sqlite3
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from sigil_ledger.encoding import canonical_json, content_hash
from sigil_ledger.errors import DamagedError, InputError, NewerFormatError
from sigil_ledger.trace import TraceObject, TraceStore, insert_object, load_object, resolve_name
from sigil_ledger.trace_database import reading, writing

VERSION = 1
_PROMPT_FIELDS = {"payload_hash", "extends", "kept_messages", "fields", "tools", "messages"}


def store_prompt(store: TraceStore, request: Mapping[str, Any]) -> str:
    """Store a request body that holds a list of `messages`, masked, and give the prompt's id."""
    payload = store.masker.mask_value(dict(request))
    if not isinstance(payload.get(_messages_key(payload)), list):
        raise InputError("the request has no list of messages; give the body as it is sent")
    payload_hash = content_hash(canonical_json(payload))
    with writing(store.path) as db:
        return _shortcut(db, payload_hash) or _insert_prompt(db, payload, payload_hash)


def rebuild_prompt(store: TraceStore, name: str) -> dict[str, Any]:
    """The request body, verified against the hash that was taken when it was stored."""
    with reading(store.path) as db:
        prompt = _load_prompt(db, resolve_name(db, name))
        payload: dict[str, Any] = load_object(db, prompt["fields"])["data"]
        messages = [load_object(db, each)["data"] for each in _message_ids(db, prompt)]
        payload[_messages_key(payload)] = messages
        if prompt["tools"]:
            payload["tools"] = load_object(db, prompt["tools"])["data"]
    if content_hash(canonical_json(payload)) != prompt["payload_hash"]:
        raise DamagedError(f"{name} does not rebuild to the request that was sent; do not trust it")
    return payload


def prompt_parts(db: sqlite3.Connection, prompt_id: str) -> list[str]:
    """The ids of a request's fields, its tools and each of its messages."""
    if _is_foreign_prompt(found := load_object(db, prompt_id)):
        return found["links"]
    prompt = _load_prompt(db, prompt_id)
    return [prompt["fields"], *filter(None, [prompt["tools"]]), *_message_ids(db, prompt)]


def _insert_prompt(db: sqlite3.Connection, payload: dict[str, Any], payload_hash: str) -> str:
    messages = payload[_messages_key(payload)]
    digests = list(accumulate(messages, _digest_with, initial=""))[1:]
    kept, extends = _longest_stored_start(db, digests)
    # A null holds the place of each part that is stored apart, which keeps the order of keys.
    apart = (_messages_key(payload), "tools")
    fields = {key: None if key in apart else payload[key] for key in payload}
    tools = payload.get("tools")
    data: dict[str, Any] = {
        "payload_hash": payload_hash,
        "extends": extends,
        "kept_messages": kept,
        "fields": insert_object(db, "request_fields", fields),
        "tools": None if tools is None else insert_object(db, "tool_list", tools),
        "messages": [insert_object(db, "message", message) for message in messages[kept:]],
    }
    links = [extends, data["fields"], data["tools"], *data["messages"]]
    prompt_id = insert_object(db, "prompt", data, [link for link in links if link])
    db.executemany(
        "INSERT OR REPLACE INTO prompt_shortcuts VALUES (?, ?)",
        [(digest, prompt_id) for digest in [payload_hash, *digests[kept:]]],
    )
    return prompt_id


def _messages_key(payload: Mapping[str, Any]) -> str:
    """The Responses API calls its list `input`."""
    return "input" if "input" in payload and "messages" not in payload else "messages"


def _digest_with(earlier: str, message: object) -> str:
    return content_hash(earlier.encode() + canonical_json(message))


def _longest_stored_start(db: sqlite3.Connection, digests: list[str]) -> tuple[int, str | None]:
    for count in range(len(digests), 0, -1):
        if prompt_id := _shortcut(db, digests[count - 1]):
            return count, prompt_id
    return 0, None


def _shortcut(db: sqlite3.Connection, digest: str) -> str | None:
    row = db.execute("SELECT prompt_id FROM prompt_shortcuts WHERE digest = ?", [digest]).fetchone()
    return row[0] if row else None


def _load_prompt(db: sqlite3.Connection, prompt_id: str) -> dict[str, Any]:
    found = load_object(db, prompt_id)
    if _is_foreign_prompt(found):
        raise InputError(
            f"prompt {prompt_id[7:15]} was imported from another tool, and Sigil cannot rebuild "
            f"a request from its format, {found['schema']}; `sigil trace show` shows its parts"
        )
    name, _, version = found["schema"].rpartition(".v")
    if name != "sigil.prompt" or not version.isdecimal():
        raise InputError(f"{prompt_id} is a {found['schema']} object; give the id of a prompt")
    if int(version) > VERSION:
        raise NewerFormatError(prompt_id, int(version), VERSION)
    if not (isinstance(found["data"], dict) and found["data"].keys() >= _PROMPT_FIELDS):
        raise InputError(f"{prompt_id} holds no request that Sigil can rebuild; `trace show` it")
    return found["data"]


def _is_foreign_prompt(found: TraceObject) -> bool:
    return found["kind"] == "prompt" and not found["schema"].startswith("sigil.prompt.v")


def _message_ids(db: sqlite3.Connection, prompt: dict[str, Any]) -> list[str]:
    lineage = [prompt]
    while lineage[-1]["extends"]:
        lineage.append(_load_prompt(db, lineage[-1]["extends"]))
    ids: list[str] = []
    for each in reversed(lineage):
        ids[each["kept_messages"] :] = each["messages"]
    return ids
