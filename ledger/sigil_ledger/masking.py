"""The one gate that secrets do not pass."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar, cast

from sigil_ledger.secret_names import SHORTEST_VALUE, STEMS
from sigil_ledger.secret_shapes import CREDENTIALS, SHORTEST_TOKEN, TOKENS, Found, Shape
from sigil_ledger.secret_starts import starts_in

_Value = TypeVar("_Value")
_Finder = Callable[[str], Iterable[Found]]

OPENING = "[masked:"
# Loose, because one that a model has miscopied would destroy a secret just the same.
_PLACEHOLDER = r"\[masked:[\w:-]*\]?"
# Fields that things are looked up by. A guess at a secret must not make a path unusable.
_NAMES = {"id", "links", "session", "schema", "type", "kind", "role", "workflow"}
_NAMES |= {"path", "cwd", "within"}
_NAME_ENDINGS = ("_id", "_ids", "_hash")


class Masker:
    """Replaces each secret with a placeholder such as `[masked:github:4f9d01c2aa]`.

    `values` gives secrets to mask wherever they stand. With no state folder there is no key, and
    placeholders have no digest. Nothing is read or compiled until it is needed, and any thread may
    use a masker.
    """

    def __init__(self, state_dir: str = "", values: Callable[[], Iterable[str]] = tuple) -> None:
        self._state_dir = state_dir
        self._load_values = values

    def mask(self, text: str) -> str:
        return self._mask(text, {}) if len(text) >= SHORTEST_VALUE else text

    def mask_value(self, value: _Value) -> _Value:
        """A copy of a JSON value with every string masked, keys included."""
        return cast(_Value, self._mask_json(value, self.mask))

    def secrets_in(self, text: str) -> dict[str, str]:
        """Each placeholder that `mask` puts into `text`, with the value that it stands for."""
        placeholders: dict[tuple[str, str], str] = {}
        self._mask(text, placeholders)
        return {placeholder: secret for (_, secret), placeholder in placeholders.items()}

    def restore(self, text: str, source: str) -> str | None:
        """`text` with its placeholders filled from `source`, or None if one is not from there."""
        if OPENING not in text:
            return text
        # The same value may have been masked as another kind, such as a variable's.
        secrets = {_digest_in(each): secret for each, secret in self.secrets_in(source).items()}
        for placeholder in re.findall(_PLACEHOLDER, text):
            if _digest_in(placeholder) not in secrets and placeholder not in source:
                return None
        return re.sub(_PLACEHOLDER, lambda found: secrets.get(_digest_in(found[0]), found[0]), text)

    @cached_property
    def _values(self) -> list[str]:
        return sorted(set(self._load_values()), key=lambda value: (-len(value), value))

    @cached_property
    def _digest(self) -> Callable[[str], str]:
        from sigil_ledger.masking_key import digester

        return digester(self._state_dir)

    def _mask(self, text: str, placeholders: dict[tuple[str, str], str]) -> str:
        def placeholder(kind: str, secret: str) -> str:
            if (kind, secret) not in placeholders:
                digest = f":{self._digest(secret)}" if self._state_dir else ""
                placeholders[kind, secret] = f"{OPENING}{kind}{digest}]"
            return placeholders[kind, secret]

        return _replace_all(text, self._finders, placeholder)

    def _finders(self, text: str) -> Iterator[_Finder]:
        starts = starts_in(text)
        yield from _shape_finders(TOKENS, starts)
        yield from (partial(_occurrences, value) for value in self._values if value in text)
        yield from _shape_finders(CREDENTIALS, starts)
        if stems := starts.intersection(STEMS):
            from sigil_ledger.secret_assignments import assigned_secrets

            yield partial(assigned_secrets, stems)

    def _mask_json(self, value: Any, mask: Callable[[str], str]) -> Any:
        if isinstance(value, str):
            return mask(value)
        if isinstance(value, dict):
            return {
                self._mask_json(key, mask_name): self._mask_json(item, self._mask_for(key))
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._mask_json(item, mask) for item in value]
        return value

    def _mask_for(self, field: object) -> Callable[[str], str]:
        if field == "arguments":
            return self._mask_arguments
        return mask_name if is_name_field(field) else self.mask

    def _mask_arguments(self, text: str) -> str:
        """A tool call's are JSON, whose quotes and escapes would change what counts as a secret."""
        try:
            arguments = json.loads(text)
            masked = self.mask_value(arguments)
        except (ValueError, RecursionError):
            return self.mask(text)
        return text if masked == arguments else json.dumps(masked, ensure_ascii=False)


KEYLESS = Masker()
"""For text that belongs to no state folder, or that a caller's own masker has been through."""


def mask_name(text: str) -> str:
    """For ids and paths: only unmistakable tokens are masked, and alike for every caller."""
    if len(text) < SHORTEST_TOKEN:
        return text
    return _replace_all(text, _token_finders, lambda kind, _: f"{OPENING}{kind}]")


def is_name_field(field: object) -> bool:
    return field in _NAMES or str(field).endswith(_NAME_ENDINGS)


def _replace_all(
    text: str, finders: Callable[[str], Iterable[_Finder]], placeholder: Callable[[str, str], str]
) -> str:
    # Masking one secret can give the one glued to it the boundary that it lacked.
    before = None
    while text is not before:
        before = text
        for find in finders(before):
            pieces, done = [], 0
            for kind, start, end in find(text):
                pieces += [text[done:start], placeholder(kind, text[start:end])]
                done = end
            if pieces:
                text = "".join([*pieces, text[done:]])
    return text


def _token_finders(text: str) -> list[_Finder]:
    return _shape_finders(TOKENS, starts_in(text))


def _shape_finders(shapes: Iterable[Shape], starts: set[str]) -> list[_Finder]:
    """One pass for each pattern, which several shapes may share."""
    return list({shape.pattern: shape.find for shape in shapes if shape.start in starts}.values())


def _occurrences(value: str, text: str) -> Iterator[Found]:
    for found in re.finditer(f"{_PLACEHOLDER}|({re.escape(value)})", text):
        if found[1]:
            yield "variable", *found.span()


def _digest_in(placeholder: str) -> str:
    return placeholder.rpartition(":")[2]
