"""`sigil config`."""

from collections.abc import Iterator
from typing import Any

from sigil_ledger.files import locked, storage_errors
from sigil_sh.caller import Caller
from sigil_sh.config.config_file import VERSION, ConfigFile, config_files, read_file
from sigil_sh.config.editing import as_toml, parts_of, value_in, with_setting
from sigil_sh.config.loading import combined, validated
from sigil_sh.config.places import config_path, places
from sigil_sh.config.settings import ConfigError
from sigil_sh.render.text import safe
from sigil_sh.reports.output import Output
from sigil_sh.setup.files import write_whole

_LOCK_PATIENCE_SECONDS = 3.0


def show(caller: Caller, name: str, *, as_json: bool) -> int:
    output, files = Output(caller), config_files(caller.env, caller.cwd)
    settings = {"version": VERSION, **combined(files.in_effect).model_dump(exclude_none=True)}
    value = value_in(settings, name) if name else settings
    if as_json:
        output.json(value)
    elif isinstance(value, dict):
        output.lines(map(safe, _assignments(value, parts_of(name) if name else [])))
    else:
        output.lines([safe(value if isinstance(value, str) else as_toml(value))])
    output.note(files.warning)
    return 0


def show_path(caller: Caller) -> int:
    caller.stdout.write(safe(_own_path(caller)) + "\n")
    return 0


def change(caller: Caller, name: str, typed: str | None) -> int:
    path = _own_path(caller)
    with storage_errors(path), locked(f"{path}.lock", _LOCK_PATIENCE_SECONDS):
        file = with_setting(read_file(path) or ConfigFile(path, b""), name, typed)
        if typed is not None:
            try:
                validated(file)
            except ConfigError as error:
                raise ConfigError(f"nothing was changed: {error}") from None
        write_whole(path, file.content)
    own = validated(file).model_dump(exclude_none=True)
    try:
        value = value_in(own, name)
    except ConfigError:
        caller.stdout.write(safe(f"removed {name}\n"))
        return 0
    caller.stdout.write(safe(f"{'.'.join(parts_of(name))} = {as_toml(value)}\n"))
    files = config_files(caller.env, caller.cwd).in_effect
    if value_in(combined(files).model_dump(exclude_none=True), name) != value:
        Output(caller).note(f"in this project, {files[-1].path} has a say in it too")
    return 0


def _own_path(caller: Caller) -> str:
    return config_path(places(caller.env, caller.cwd).state_dir)


def _assignments(table: dict[str, Any], above: list[str]) -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _assignments(value, [*above, name])
        else:
            yield f"{'.'.join([*above, name])} = {as_toml(value)}"
