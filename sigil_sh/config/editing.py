"""Changing one setting in a file's text, and leaving the rest as the user wrote it."""

import codecs
from collections.abc import MutableMapping
from typing import Any

import tomli
import tomlkit

from sigil_sh.config.config_file import VERSION, ConfigFile
from sigil_sh.config.loading import DEFAULTS
from sigil_sh.config.section import canonical
from sigil_sh.config.settings import ConfigError

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def parts_of(name: str) -> list[str]:
    return canonical(name).split(".")


def value_in(settings: dict[str, Any], name: str) -> Any:
    value: Any = settings
    for depth, part in enumerate(parts := parts_of(name)):
        above = ".".join(parts[:depth])
        if not isinstance(value, dict):
            raise ConfigError(f"{name!r} is no setting; get or set {above} as a whole")
        if part not in value:
            known = ", ".join(f"{above}.{each}".removeprefix(".") for each in value)
            raise ConfigError(f"{name!r} is no setting; there are: {known}")
        value = value[part]
    return value


def with_setting(file: ConfigFile, name: str, typed: str | None) -> ConfigFile:
    """None takes it out, even if it is no setting, so that a misspelt one can be mended."""
    file.settings()
    document = tomlkit.parse(file.text().replace("\r\n", "\n") or f"version = {VERSION}\n")
    *tables, last = parts_of(name)
    if typed is None:
        if not _remove(document, [*tables, last]):
            value_in(DEFAULTS.model_dump(), name)
    else:
        table: MutableMapping[str, Any] = document
        value = _value(typed, like=value_in(DEFAULTS.model_dump(), name))
        if isinstance(value, list | dict) and _has_dotted_keys(document):
            value = tomlkit.value(as_toml(value))  # A [header] would take in the keys below it.
        for part in tables:
            if not isinstance(table.get(part := _as_spelt(part, table)), MutableMapping):
                table[part] = {}
            table = table[part]
        table[_as_spelt(last, table)] = value
    text = tomlkit.dumps(document).replace("\n", "\r\n" if b"\r\n" in file.content else "\n")
    encoding = "utf-8-sig" if file.content.startswith(codecs.BOM_UTF8) else "utf-8"
    return file._replace(content=text.encode(encoding, errors="replace"))


def as_toml(value: Any) -> str:
    """On one line, as `set` takes it."""
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {as_toml(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return str(tomlkit.item(value).as_string())


def _has_dotted_keys(document: tomlkit.TOMLDocument) -> bool:
    return any(key and key.is_dotted() for key, _ in document.body)


def _remove(table: MutableMapping[str, Any], parts: list[str]) -> bool:
    if (name := _as_spelt(parts[0], table)) not in table:
        return False
    if not parts[1:]:
        del table[name]
        return True
    return isinstance(table[name], MutableMapping) and _remove(table[name], parts[1:])


def _as_spelt(name: str, table: MutableMapping[str, Any]) -> str:
    return next((each for each in table if canonical(each) == name), name)


def _value(typed: str, like: object) -> Any:
    if isinstance(like, bool) and typed.lower() in _TRUTHS:
        return _TRUTHS[typed.lower()]
    try:
        (value,) = tomli.loads(f"value = {typed}").values()
    except (ValueError, RecursionError):
        value = typed
    if isinstance(like, list) and isinstance(value, str):
        return value.strip("[]").replace(",", " ").split()
    return value
