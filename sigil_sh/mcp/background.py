"""The one event loop on which the SDK runs. It sleeps while no server speaks."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from sigil_agent.interrupt import Interrupt

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()


def in_background(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Cancelling the future cancels the work."""
    global _loop
    with _starting:
        if _loop is None:
            # With no handler at all, the SDK's tracebacks would land on the terminal.
            logging.getLogger().addHandler(logging.NullHandler())
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="mcp", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loop)


def wait_for(future: Future[Any], seconds: float | None, interrupt: Interrupt) -> None:
    """Raises Cancelled."""
    if not future.done():
        woken = threading.Event()
        future.add_done_callback(lambda _: woken.set())
        with interrupt.calling(woken.set):
            woken.wait(seconds)
    if not future.done():
        interrupt.check()
