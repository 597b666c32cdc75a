"""A long stretch of the journal, decoded by a forked process while this one fills the index."""

import gc
import marshal
import os
import threading
from contextlib import suppress
from io import BufferedIOBase
from typing import NoReturn

from sigil_ledger.batch import Batch, Batches, batches_after
from sigil_ledger.journal import Journal, Position

WORTHWHILE_BYTES = 1_000_000
_LENGTH_BYTES = 8
_WITHOUT_SHARING = 2  # The last version of marshal that does not look for repeated objects.


def batches_read_ahead(journal: Journal, start: Position) -> Batches:
    """The helper is only a shortcut: wherever it ends, and for whatever reason, we read on."""
    if threading.active_count() == 1 and journal.bytes_after(start) >= WORTHWHILE_BYTES:
        with suppress(OSError, EOFError):
            for batch, end in _from_helper(journal, start):
                yield batch, end
                start = end
    yield from batches_after(journal, start)


def _from_helper(journal: Journal, start: Position) -> Batches:
    """Once the pipe is closed, as by our death, the helper ends at its next write."""
    reading_end, writing_end = os.pipe()
    helper = 0
    try:
        with open(reading_end, "rb") as source:
            with open(writing_end, "wb") as sink:
                if not (helper := os.fork()):
                    source.close()
                    _help(journal, start, sink)
            while length := int.from_bytes(source.read(_LENGTH_BYTES)):
                batch = Batch(journal.path)
                batch.__dict__, end = marshal.loads(source.read(length))
                yield batch, Position(*end)
    finally:
        if helper:
            with suppress(ChildProcessError):
                os.waitpid(helper, 0)


def _help(journal: Journal, start: Position, sink: BufferedIOBase) -> NoReturn:
    try:
        gc.disable()  # Collecting would copy the parent's pages, and could close its files.
        for batch, end in batches_after(journal, start):
            message = marshal.dumps((vars(batch), tuple(end)), _WITHOUT_SHARING)
            sink.write(len(message).to_bytes(_LENGTH_BYTES) + message)
            sink.flush()
    finally:
        os._exit(0)
