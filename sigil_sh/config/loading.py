"""The settings in effect: the user's, with a trusted project's over them."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sigil_sh.config.config_file import NAMES, ConfigFile, Table, config_files
from sigil_sh.config.schema import Config
from sigil_sh.config.section import UnknownSetting
from sigil_sh.config.settings import ConfigError, Env

DEFAULTS = Config.model_construct()
_ENTRY_KEYS = {"mcp_servers": "name", "checks": "id"}
_WANTED = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "a quoted string",
    "list_type": "a list, in [brackets]",
    "model_type": "a table",
    "string_too_short": "something that is not empty",
    "literal_error": "{expected}",
    "greater_than": "more than {gt}",
    "greater_than_equal": "{ge} or more",
    "less_than_equal": "{le} or less",
    "too_long": "{max_length} entries at most",
}


def load_config(env: Env, cwd: str) -> Config:
    """Raises ConfigError."""
    return combined(config_files(env, cwd).in_effect)


def combined(files: Sequence[ConfigFile]) -> Config:
    return _combined(tuple(files)) if files else DEFAULTS


@lru_cache(maxsize=8)
def _combined(files: tuple[ConfigFile, ...]) -> Config:
    tables = [validated(file).model_dump(exclude_unset=True) for file in files]
    return _validated(reduce(_overlaid, tables), " with ".join(file.path for file in files))


def validated(file: ConfigFile) -> Config:
    return _validated(file.settings(), file.path)


def _validated(table: Table, source: str) -> Config:
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise ConfigError(f"{source}: {_described(error.errors()[0])}") from None


def _overlaid(below: Any, above: Any, name: str = "") -> Any:
    if isinstance(below, dict):
        return below | {key: _overlaid(below.get(key), value, key) for key, value in above.items()}
    if below and name in _ENTRY_KEYS:
        return list({entry[_ENTRY_KEYS[name]].lower(): entry for entry in below + above}.values())
    return below + above if below and name == "tool_deny" else above


def _described(fault: ErrorDetails) -> str:
    field = "".join(
        f"[{each + 1}]" if isinstance(each, int) else f".{each}" for each in fault["loc"]
    )
    field, context = field.removeprefix("."), fault.get("ctx", {})
    if isinstance(cause := context.get("error"), UnknownSetting):
        name = f"{field}.{cause.name}".removeprefix(".")
        if field and cause.name in NAMES:
            return f"{cause.name} is inside {field}; move it above the first [table]"
        return f"{name!r:.80} is no setting; there are: {', '.join(cause.known)}"
    if cause:
        return f"{field or 'it'} {cause}"
    if fault["type"] == "missing":
        return f"{field} is missing; add it"
    wanted = _WANTED.get(fault["type"], "").format_map(context).replace("'", '"')
    advice = f"set it to {wanted}" if wanted else f"change it ({fault['msg']})"
    return f"{field} is {fault['input']!r:.60}; {advice}"
