"""What passes between a server and the rest of Sigil, free of the SDK's types."""

import json
from typing import NamedTuple

from sigil_agent.models.base import Json
from sigil_agent.models.loose_json import as_object, as_objects, as_text

MAX_MESSAGE_BYTES = 32_000_000
_DEEPEST_ARGUMENTS = 64


class ServerError(Exception):
    """The message follows the server's name. It may hold a secret or an escape."""


class SessionLost(ServerError):
    """The server has forgotten this client, and has not carried out the call."""


class RemoteTool(NamedTuple):
    name: str
    description: str
    schema: Json


def fault_in(arguments: Json) -> str:
    """Why these cannot be sent, if they cannot. Python reads more than JSON allows."""
    if _is_deeper(arguments, _DEEPEST_ARGUMENTS):
        return f"are nested more than {_DEEPEST_ARGUMENTS} deep"
    try:
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        return "hold text that is not valid Unicode"
    except ValueError:
        return "hold NaN or an infinite number"
    return ""


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(each, levels - 1) for each in inner)


def text_of(result: Json) -> str:
    """A call's result, with what is not text named."""
    parts = as_objects(result.get("content"))
    texts = [_text_of_part(part) for part in parts]
    if "structuredContent" in result and not any(part["type"] == "text" for part in parts):
        texts.append(json.dumps(result["structuredContent"], ensure_ascii=False))
    return "\n".join(texts)


def _text_of_part(part: Json) -> str:
    body = as_object(part.get("resource")) or part
    if "text" in body:
        return as_text(body["text"])
    if part["type"] == "resource_link":
        return f"[link to {body.get('name')}: {body.get('uri')}]"
    size = len(as_text(body.get("data") or body.get("blob")).rstrip("=")) * 3 // 4
    facts = (part["type"], body.get("uri"), body.get("mimeType"), f"{size:,} bytes")
    return f"[left out: {', '.join(filter(None, facts))}]"
