"""One run of one server, for callers on any thread."""

import asyncio
import re
import time
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from sigil_agent.context.excerpt import Mask
from sigil_agent.interrupt import Interrupt
from sigil_agent.models.base import Json
from sigil_sh.mcp.background import in_background, wait_for
from sigil_sh.mcp.launch import Launch
from sigil_sh.mcp.messages import RemoteTool, ServerError, SessionLost
from sigil_sh.mcp.process import GRACE_SECONDS, ServerProcess, end
from sigil_sh.render.text import one_line

if TYPE_CHECKING:
    from sigil_sh.mcp.session import Session

T = TypeVar("T")

_LONGEST_FAULT = 200
_SECONDS_FOR_A_SIGN_OF_LIFE = 2


class Link:
    """The server starts at once, and the SDK loads meanwhile."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.tools: list[RemoteTool] = []
        self.calls: set[Future[Json]] = set()
        self.process: ServerProcess | None = None
        self._session: Session
        self._greeted: Future[float] = Future()
        self._settled: Future[float] = Future()
        self._failure: Future[str] = Future()
        self._life: Future[None] = Future()
        self._closed: Future[None] = Future()
        try:
            self.process = _started(launch)
        except ServerError as error:
            self._fail(str(error))
            return
        self._life = in_background(self._live())
        if self.process:
            self.process.ended.add_done_callback(self._on_exit)

    @property
    def is_ready(self) -> bool:
        return self._settled.done() and not self.has_ended

    @property
    def has_ended(self) -> bool:
        return self._failure.done()

    @property
    def is_starting(self) -> bool:
        return not (self._settled.done() or self.is_overdue)

    @property
    def is_overdue(self) -> bool:
        return (
            not self._settled.done() and self.seconds_to_start >= self.launch.server.start_seconds
        )

    @property
    def seconds_to_start(self) -> float:
        """So far, or until it was ready or had failed. Loading the SDK is not counted."""
        if not self._greeted.done():
            return 0
        until = self._settled.result() if self._settled.done() else time.monotonic()
        return until - self._greeted.result()

    @property
    def stderr(self) -> str:
        return self.process.stderr if self.process else ""

    def fault(self, mask: Mask) -> str:
        """Why it is not ready, in words that follow its name and are safe to show."""
        cause = f"did not start in {self.launch.server.start_seconds:g} s"
        if self.has_ended:
            cause = self._failure.result()
        if last_words := _last_words(mask(self.stderr)):
            cause = f"{cause} ({last_words})"
        parts = [cause]
        if not self.tools and (path := self.launch.misplaced_path()):
            parts.append(f"it starts in {self.launch.folder}, so give the full path of {path}")
        return "; ".join(
            one_line(mask(self.launch.hiding_key(each)), _LONGEST_FAULT) for each in parts
        )

    def await_start(self, interrupt: Interrupt) -> None:
        """One that is overdue goes on starting. Raises Cancelled."""
        wait_for(self._greeted, None, interrupt)
        left = self.launch.server.start_seconds - self.seconds_to_start
        wait_for(self._settled, max(left, 0), interrupt)

    def call(self, tool: str, arguments: Json, interrupt: Interrupt, mask: Mask) -> Json:
        """Raises ServerError, or Cancelled."""
        seconds = self.launch.server.call_seconds
        self.calls.add(call := in_background(self._session.call(tool, arguments)))
        try:
            wait_for(call, seconds, interrupt)
        finally:
            is_late = call.cancel()
            self.calls.discard(call)
        error = ServerError(f"gave no answer in {seconds:g} s") if is_late else call.exception()
        if error is None:
            return call.result()
        if not self.lists_again(_SECONDS_FOR_A_SIGN_OF_LIFE, interrupt):
            self._await_exit()
            self._fail(_explained(error))
            stop([self])
        if is_late or isinstance(error, SessionLost):
            raise error
        raise ServerError(self.fault(mask) if self.has_ended else _explained(error))

    def lists_again(self, seconds: float, interrupt: Interrupt) -> bool:
        """Also the way to tell that it is alive, since newer servers know no ping."""
        listing = in_background(self._session.tools())
        try:
            wait_for(listing, seconds, interrupt)
        finally:
            is_late = listing.cancel()
        if is_late or listing.exception():
            return False
        self.tools = listing.result()
        return True

    def hang_up(self) -> Future[None] | Future[int] | None:
        """What to wait for, if the server should now leave by itself."""
        was_ready = self.is_ready
        self._fail("was stopped")
        return (self.process.ended if self.process else self._closed) if was_ready else None

    async def _live(self) -> None:
        try:
            from sigil_sh.mcp.session import Session

            self._session = Session(self.launch, self.process, self._on_fault)
            _settle(self._greeted, time.monotonic())
            await self._session.run(self._on_tools)
        except Exception as error:
            await asyncio.to_thread(self._give_up, error)
        finally:
            self._closed.set_result(None)

    def _give_up(self, error: Exception) -> None:
        if not self.has_ended:
            self._await_exit()
        self._fail(_explained(error))
        stop([self])

    def _await_exit(self) -> None:
        """Its pipes close a moment before its status comes, and that says more."""
        if self.process and wait([self.process.ended], 2 * GRACE_SECONDS).done:
            self._on_exit(self.process.ended)

    def _on_tools(self, tools: list[RemoteTool]) -> None:
        self.tools = tools
        _settle(self._settled, time.monotonic())

    def _on_fault(self, error: Exception) -> None:
        _settle(self._failure, _explained(error))

    def _on_exit(self, ended: Future[int]) -> None:
        self._fail(f"exited with status {ended.result()}")

    def _fail(self, cause: str) -> None:
        _settle(self._failure, cause)
        for moment in (self._greeted, self._settled):
            _settle(moment, time.monotonic())
        self._life.cancel()


def stop(links: Sequence[Link]) -> None:
    """As the protocol has it: close the input, then signal. Takes at most 0.75 s."""
    for leaving, deadline in [(link.hang_up(), time.monotonic() + GRACE_SECONDS) for link in links]:
        if leaving:
            with suppress(TimeoutError):
                leaving.exception(max(deadline - time.monotonic(), 0))
    end([link.process for link in links if link.process])


def _started(launch: Launch) -> ServerProcess | None:
    server = launch.server
    if server.api_key_env and not launch.api_key:
        raise ServerError(f"needs a key: run `export {server.api_key_env}=...`")
    if not (launch.api_key.isascii() and launch.api_key.isprintable()):
        raise ServerError(f"needs a key, and {server.api_key_env} holds a character that none has")
    try:
        return ServerProcess(launch) if server.command else None
    except OSError as error:
        advice = " (command is one program; the rest goes in args)" * (" " in str(server.command))
        raise ServerError(f"cannot run {error.filename}: {error.strerror}{advice}") from None


def _last_words(stderr: str) -> str:
    """Node ends a crash with its version, well below the error."""
    last = stderr.strip().rpartition("\n")[2]
    errors = re.findall(r"(?m)^\w*Error\b.*", stderr) if last.startswith("Node.js v") else []
    return errors[-1] if errors else last


def _settle(future: Future[T], value: T) -> None:
    with suppress(InvalidStateError):
        future.set_result(value)


def _explained(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ServerError):
        return str(error)
    return f"failed: {str(error) or type(error).__name__}"
