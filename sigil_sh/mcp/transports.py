"""The two ways to a server, as the SDK's client takes them."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from sigil_agent.models.route import KEEP_ALIVE_SECONDS, Route
from sigil_sh.mcp.messages import MAX_MESSAGE_BYTES, ServerError
from sigil_sh.mcp.process import ServerProcess

_CONNECT_SECONDS = 10
_MOST_STRAY_LINES = 10_000
_TOO_LONG = f"sent a message of more than {MAX_MESSAGE_BYTES:,} bytes"


@asynccontextmanager
async def over_pipes(
    process: ServerProcess, on_fault: Callable[[Exception], None]
) -> AsyncIterator[Any]:
    """`on_fault` hears of one before the pipes close, and the server's exit hides the cause."""
    loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(MAX_MESSAGE_BYTES)
    deliver, received = anyio.create_memory_object_stream[SessionMessage]()
    send, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        with deliver:
            while message := await _next_message(lines):
                await deliver.send(message)

    async def write() -> None:
        async for each in to_send:
            text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            stdin.write(text.encode() + b"\n")

    protocol = asyncio.StreamReaderProtocol(lines)
    stdout, _ = await loop.connect_read_pipe(lambda: protocol, process.stdout)
    stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, process.stdin)
    with closing(stdout), closing(stdin), received, send, to_send:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(read)
                tasks.start_soon(write)
                yield received, send
                tasks.cancel_scope.cancel()
        except ExceptionGroup as errors:
            if fault := errors.split(ConnectionClosedError)[1]:
                on_fault(fault)
            raise


async def _next_message(lines: asyncio.StreamReader) -> SessionMessage | None:
    """Other lines are skipped, since many a server prints a banner or logs there."""
    for _ in range(_MOST_STRAY_LINES):
        try:
            line = (await lines.readline()).decode(errors="replace")
        except ValueError:
            raise ServerError(_TOO_LONG) from None
        if not line:
            return None
        with suppress(ValueError):
            return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))
    raise ServerError(f"printed {_MOST_STRAY_LINES:,} lines in a row that are not MCP")


@asynccontextmanager
async def over_http(route: Route, api_key: str) -> AsyncIterator[Any]:
    headers = {"Accept-Encoding": "identity"}
    if api_key:
        headers["Authorization"] = f"Bearer {api_key}"
    http = httpx2.AsyncClient(
        headers=headers,
        verify=route.trust(),
        proxy=route.proxy,
        trust_env=False,
        # A read timeout would wake an idle shell, to open the server's stream again.
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        limits=httpx2.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
        event_hooks={"response": [_vet]},
    )
    transport = streamable_http_client(
        route.url, http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES
    )
    async with http, transport as streams:
        yield streams


async def _vet(response: httpx2.Response) -> None:
    """The SDK gives no status with a refusal, and limits the size of events alone."""
    if response.status_code > 400 and response.request.method == "POST":
        _explain_refusal(response)
    if not response.headers.get("content-type", "").startswith("text/event-stream"):
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Bounded(response.stream)


def _explain_refusal(response: httpx2.Response) -> None:
    """Up to `initialize` the SDK has another greeting to try, and after it sessions to mind."""
    status = response.status_code
    answered = f"answered {status} {httpx2.codes.get_reason_phrase(status)}".strip()
    if status == 401:
        raise ServerError(f"{answered}, so it wants a valid key in api_key_env")
    if json.loads(response.request.content).get("method") == "initialize":
        advice = ", so check that url is its streamable HTTP endpoint" * (status in (404, 405))
        raise ServerError(answered + advice)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            if (size := size + len(chunk)) > MAX_MESSAGE_BYTES:
                raise ServerError(_TOO_LONG)
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()
