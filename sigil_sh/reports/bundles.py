"""`sigil log export` and `sigil log import`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from sigil_ledger.bundles.exporting import Export
from sigil_ledger.errors import InputError
from sigil_ledger.files import replacing
from sigil_sh.caller import Caller
from sigil_sh.reports.output import Output
from sigil_sh.reports.progress import ProgressLine, watched_ledger
from sigil_sh.reports.stores import known_sessions, store_of
from sigil_sh.reports.words import amount
from sigil_sh.workflows.exits import USAGE, CommandError
from sigil_sh.workflows.log import turn_filter
from sigil_sh.workflows.session import Session

MOST_BUNDLE_BYTES = 1_000_000_000
_CHUNK_BYTES = 1 << 16


def export_bundle(caller: Caller, given: Mapping[str, Any], file: str | None) -> int:
    if file is None and caller.stdout.isatty():
        raise CommandError("a bundle is not for the screen; give -o FILE, or redirect it", USAGE)
    filters = turn_filter(caller, given)
    with watched_ledger(caller) as ledger:
        export = Export(ledger, filters, partial(store_of, caller), known_sessions(caller))
    with ProgressLine(caller, "exporting") as progress:
        chunks = _within_limit(export.chunks(progress), "export less at a time, with its filters")
        if file in (None, "-"):
            _print(caller, chunks)
        else:
            _save(chunks, os.path.join(caller.cwd, file), ledger.state_dir)
    counts = f"{amount(export.turns, 'turn')} and {amount(export.objects, 'trace object')}"
    Output(caller).note(f"exported {counts}" + (f" to {file}" if file not in (None, "-") else ""))
    return 0


def import_bundle(caller: Caller, file: str, *, as_json: bool) -> int:
    from sigil_ledger.bundles import importing
    from sigil_ledger.bundles.reading import read_bundle
    from sigil_ledger.bundles.scanner import Scanner

    masker = Session(caller.env, caller.cwd).masker
    try:
        with ProgressLine(caller, "verifying") as progress:
            bundle = read_bundle(Scanner(_content(caller, file)), progress, masker)
    except InputError as error:
        name = "standard input" if file == "-" else file
        raise CommandError(
            f"cannot import {name}: {error}\n"
            "nothing was imported; make the bundle again with `sigil log export`"
        ) from error
    with watched_ledger(caller) as ledger, ProgressLine(caller, "importing") as progress:
        done = importing.import_bundle(ledger, bundle, partial(store_of, caller), progress)
    output = Output(caller)
    if as_json:
        output.json(done._asdict())
        return 0
    counts = f"{amount(done.records, 'record')} and {amount(done.objects, 'trace object')}"
    known = f"; {amount(done.known_records, 'record')} already here" * bool(done.known_records)
    output.lines([f"imported {counts}{known}"])
    return 0


def _content(caller: Caller, file: str) -> bytes:
    advice = "export it in parts"
    if file == "-":
        return b"".join(_within_limit(caller.piped_input(), advice))
    try:
        with open(os.path.join(caller.cwd, file), "rb") as source:
            _check_size(os.fstat(source.fileno()).st_size, advice)
            return b"".join(_within_limit(iter(partial(source.read, 1 << 26), b""), advice))
    except OSError as error:
        raise CommandError(f"cannot read {file}: {error.strerror}; check the path") from error


def _within_limit(chunks: Iterable[bytes], advice: str) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        _check_size(size, advice)
        yield chunk


def _check_size(size: int, advice: str) -> None:
    if size > MOST_BUNDLE_BYTES:
        raise CommandError(f"a bundle may have {MOST_BUNDLE_BYTES:,} bytes at most; {advice}")


def _print(caller: Caller, chunks: Iterable[bytes]) -> None:
    waiting = bytearray()
    for chunk in chunks:
        waiting += chunk
        if len(waiting) >= _CHUNK_BYTES:
            caller.stdout.write(waiting.decode())
            waiting.clear()
    caller.stdout.write(waiting.decode())


def _save(chunks: Iterable[bytes], path: str, state_dir: str) -> None:
    """An export that fails leaves an earlier file of that name as it was."""
    real = os.path.realpath(path)
    if real.startswith(os.path.join(os.path.realpath(state_dir), "")):
        raise CommandError(f"{path} is inside the state folder; give a path outside it", USAGE)
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.writelines(chunks)
            return
        os.stat(os.path.dirname(real))  # A mistyped folder is reported, and not made.
        with replacing(real, f"{real}.{os.getpid()}.partial") as file:
            file.writelines(chunks)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}; give another path") from error
