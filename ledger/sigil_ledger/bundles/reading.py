"""Reading and verifying a whole bundle. Nothing here writes."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from pydantic import ValidationError

from sigil_ledger.bundles import shapes
from sigil_ledger.bundles.checksum import VERSION, Checksum
from sigil_ledger.bundles.scanner import Scanner
from sigil_ledger.encoding import canonical_json, compact_json, content_hash
from sigil_ledger.errors import InputError, NewerFormatError
from sigil_ledger.index import Progress, unobserved
from sigil_ledger.masking import KEYLESS, Masker, mask_name
from sigil_ledger.records import refuse_if_newer

_OBJECT_ID = re.compile(rb"sha256:[0-9a-f]{64}")
_DEEPEST = 100
_CONTAINERS = (dict, list)


@dataclass
class Trace:
    """Objects and derivations are held as JSON, which is far smaller than decoded values."""

    objects: list[bytes] = field(default_factory=list)
    derivations: list[bytes] = field(default_factory=list)
    refs: dict[str, str] = field(default_factory=dict)


@dataclass
class Bundle:
    records: list[bytes] = field(default_factory=list)
    traces: dict[str, Trace] = field(default_factory=dict)


def read_bundle(
    scanner: Scanner, progress: Progress = unobserved, masker: Masker = KEYLESS
) -> Bundle:
    """The masked content, or an InputError that names the first fault."""
    return _Reader(scanner, progress, masker).read()


def body_of(found: dict[str, Any]) -> dict[str, Any]:
    """What an object's id is the hash of."""
    return {key: found[key] for key in ("kind", "schema", "data", "links")}


class _Reader:
    def __init__(self, scanner: Scanner, progress: Progress, masker: Masker) -> None:
        self._masker = masker
        self._scanner = scanner
        self._progress = progress
        self._checksum = Checksum()
        self._bundle = Bundle()
        self._has_masked_objects = False

    def read(self) -> Bundle:
        seen: dict[str, object] = {}
        for key in self._scanner.members("a bundle"):
            seen[key] = None
            if key == "records":
                self._bundle.records += self._items("records", "", _check_record)
            elif key == "sessions":
                for session in self._scanner.members("sessions"):
                    self._read_trace(session)
            else:
                seen[key] = self._scanner.value()
                if key == "sigil_bundle":
                    _check_version(seen[key])
        self._scanner.finish()
        self._check_whole(seen)
        if self._has_masked_objects:
            _readdress(self._bundle)
        return self._bundle

    def _check_whole(self, seen: dict[str, object]) -> None:
        for key in ("sigil_bundle", "records"):
            if key not in seen:
                raise InputError(f"it has no {key!r}, so it is no bundle")
        if "checksum" in seen and seen["checksum"] != self._checksum.value():
            raise InputError("it does not match its checksum, so it was altered after the export")

    def _read_trace(self, session: str) -> None:
        if not session:
            raise InputError("a session has an empty id")
        trace = self._bundle.traces.setdefault(mask_name(session), Trace())
        held = {json.loads(each)["id"] for each in trace.objects}
        for key in self._scanner.members(f"session {session!r}"):
            if key == "objects":
                trace.objects += self._items(key, session, partial(_check_object, held))
            elif key == "derivations":
                trace.derivations += self._items(key, session, _check_derivation)
            elif key == "refs":
                trace.refs |= self._refs(session)
            else:
                self._scanner.value()
        for name, object_id in trace.refs.items():
            if object_id not in held:
                raise InputError(f"the ref {name!r} names an object that the bundle lacks")

    def _refs(self, session: str) -> Iterator[tuple[str, str]]:
        for name in self._scanner.members(f"the refs of session {session!r}"):
            object_id = self._scanner.value()
            if not isinstance(object_id, str):
                raise InputError(f"the ref {name!r} must be an object's id")
            self._checksum.add("refs", session, (name, object_id))
            yield mask_name(name), object_id

    def _items(self, section: str, session: str, check: Callable[[Any], None]) -> Iterator[bytes]:
        owner = f" of session {session!r}" if session else ""
        for number in self._scanner.items(section + owner):
            item = self._scanner.value()
            try:
                _check_depth(item)
                check(item)
            except (InputError, ValidationError) as error:
                raise InputError(f"{section}[{number}]{owner}: {_cause(error)}") from None
            self._checksum.add(section, session, item)
            masked = self._masker.mask_value(item)
            self._has_masked_objects |= section == "objects" and masked != item
            self._progress(self._scanner.share_read)
            yield compact_json(masked)


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"sigil_bundle must be the number {VERSION}")
    if version > VERSION:
        raise NewerFormatError("the bundle", version, VERSION)


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(_DEEPEST + 1):
        inner: list[object] = []
        for each in level:
            if isinstance(each, _CONTAINERS):
                inner += each.values() if isinstance(each, dict) else each
        if not (level := inner):
            return
    raise InputError(f"it is nested over {_DEEPEST} deep")


def _check_record(record: Any) -> None:
    schema = str(record.get("schema")) if isinstance(record, dict) else ""
    refuse_if_newer(schema, "a record in the bundle")
    _check_shape(shapes.RECORD_SHAPES.get(schema, shapes.EventShape), record)


def _check_object(held: set[str], found: Any) -> None:
    _check_shape(shapes.ObjectShape, found)
    if content_hash(canonical_json(body_of(found))) != found["id"]:
        raise InputError(f"its content does not match its id, {found['id']}, so it was altered")
    held.add(found["id"])


def _check_derivation(derivation: Any) -> None:
    _check_shape(shapes.DerivationShape, derivation)


def _check_shape(shape: type[shapes.Shape], item: object) -> None:
    if not isinstance(item, dict):
        raise InputError("it must be a JSON object")
    # Undecodable bytes are stored as lone surrogates, which pydantic takes for no text at all.
    shape.model_validate(
        {
            key: ascii(value)[1:-1] if isinstance(value, str) else value
            for key, value in item.items()
        }
    )


def _cause(error: InputError | ValidationError) -> str:
    if isinstance(error, InputError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower().partition(' or inst')[0]}"


def _readdress(bundle: Bundle) -> None:
    """Masking changed some objects, so they and all that name them need new ids."""
    renamed: dict[bytes, bytes] = {}

    def rewritten(text: bytes) -> bytes:
        return _OBJECT_ID.sub(lambda found: renamed.get(found[0], found[0]), text)

    for trace in bundle.traces.values():
        texts = {json.loads(text)["id"].encode(): text for text in trace.objects}
        named = {
            old: _OBJECT_ID.findall(compact_json(body_of(json.loads(text))))
            for old, text in texts.items()
        }
        for old in filter(texts.__contains__, TopologicalSorter(named).static_order()):
            body = body_of(json.loads(rewritten(texts[old])))
            renamed[old] = content_hash(canonical_json(body)).encode()
        trace.objects = list(map(rewritten, trace.objects))
        trace.derivations = list(map(rewritten, trace.derivations))
        trace.refs = json.loads(rewritten(compact_json(trace.refs)))
    bundle.records = list(map(rewritten, bundle.records))
