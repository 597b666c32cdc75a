"""A server's description of a tool, cut down to what a model's request can bear."""

import json
from typing import Any

from sigil_agent.context.excerpt import Mask
from sigil_agent.models.base import Json
from sigil_agent.models.loose_json import as_array, as_object, as_text, at
from sigil_sh.mcp.messages import RemoteTool
from sigil_sh.render.text import one_line

_LONGEST_DESCRIPTION = 1000
_MOST_SCHEMA_BYTES = 4000
_MOST_PARTS = 500
# Each try is (levels of nesting, length of a description).
_TRIES = ((8, 300), (8, 80), (8, 0), (4, 0), (2, 0))
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_KEPT_AS_GIVEN = ("enum", "const", "default", "minimum", "maximum")
_MASKED_BEYOND_A_CUT = 4000


def offer_of(name: str, tool: RemoteTool, mask: Mask) -> Json:
    description = _clipped(tool.description, _LONGEST_DESCRIPTION, mask)
    function = {"name": name, "description": description, "parameters": _parameters(tool, mask)}
    return {"type": "function", "function": function}


def _parameters(tool: RemoteTool, mask: Mask) -> Json:
    """Strict APIs take nothing but a plain object here. The server does the validating."""
    for levels, description_length in _TRIES:
        brief = _Abridger(tool.schema, description_length, mask).brief(tool.schema, levels)
        properties, required = brief.get("properties", {}), brief.get("required", [])
        parameters = {"type": "object", "properties": properties, "required": required}
        if len(json.dumps(parameters)) <= _MOST_SCHEMA_BYTES:
            return parameters
    return {"type": "object", "properties": {}, "required": [], "additionalProperties": True}


class _Abridger:
    """Writes references out, since not every API follows them, and they may go round in circles."""

    def __init__(self, root: Json, description_length: int, mask: Mask) -> None:
        self._root = root
        self._description_length = description_length
        self._mask = mask
        self._parts_left = _MOST_PARTS

    def brief(self, given: object, levels: int) -> Json:
        self._parts_left -= 1
        schema = self._resolved(as_object(given))
        brief = {key: schema[key] for key in _KEPT_AS_GIVEN if self._is_fit(schema.get(key))}
        kinds = [each for each in _listed(schema.get("type")) if each in _TYPES]
        if kinds:
            brief["type"] = kinds if kinds[1:] else kinds[0]
        if self._description_length and (description := as_text(schema.get("description"))):
            brief["description"] = _clipped(description, self._description_length, self._mask)
        if "array" in kinds:
            brief["items"] = {}
        if levels > 1 and self._parts_left > 0:
            brief |= self._inside(schema, levels - 1)
        return brief

    def _inside(self, schema: Json, levels: int) -> Json:
        inside: Json = {}
        if properties := as_object(schema.get("properties")):
            inside["properties"] = {
                key: self.brief(each, levels) for key, each in properties.items()
            }
            required = as_array(schema.get("required"))
            inside["required"] = [key for key in properties if key in required]
        for key in ("items", "additionalProperties"):
            if as_object(schema.get(key)):
                inside[key] = self.brief(schema[key], levels)
        if choices := as_array(schema.get("anyOf") or schema.get("oneOf")):
            inside["anyOf"] = [self.brief(each, levels) for each in choices]
        return inside

    def _resolved(self, schema: Json) -> Json:
        for part in as_array(schema.get("allOf"))[:1]:
            schema = as_object(part) | schema
        if (reference := as_text(schema.get("$ref"))).startswith("#"):
            return as_object(at(self._root, *reference.split("/")[1:])) | schema
        return schema

    def _is_fit(self, value: object) -> bool:
        if value is None or len(text := json.dumps(value)) > _MOST_SCHEMA_BYTES // 2:
            return False
        return self._mask(text) == text


def _listed(value: object) -> list[Any]:
    return as_array(value) or [value]


def _clipped(text: str, length: int, mask: Mask) -> str:
    return one_line(mask(text[: length + _MASKED_BEYOND_A_CUT]), length)
