"""One request and its server-sent events, which another thread can abandon at any moment.

The request runs in a thread of its own, because name lookup and connecting cannot be interrupted.
"""

import json
import socket
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any, Self

import httpx
from httpx_sse import EventSource

from sigil_agent.interrupt import Cancelled, Interrupt
from sigil_agent.models.base import Json, ModelError, Sent, Unreachable
from sigil_agent.models.failures import server_error
from sigil_agent.models.loose_json import json_object
from sigil_agent.models.route import Route

_EVENTS, _JSON = "text/event-stream", "application/json"
_KEY_HEADERS = ("Authorization", "X-Subscription-Token")
_DOCUMENT_BYTES = 16_000_000
_ERROR_BODY_BYTES = 16_000


class _Connection:
    """A transport with at most one socket, so that we know which one to shut down."""

    def __init__(self, route: Route) -> None:
        self.client = httpx.Client(transport=route.transport(), trust_env=False, timeout=None)
        self.socket: socket.socket | None = None


_idle: defaultdict[Route, SimpleQueue[_Connection]] = defaultdict(SimpleQueue)


def prepare(route: Route) -> None:
    """Load and build what a first exchange needs, without touching the network."""
    connection = _Connection(route)
    connection.client.build_request("POST", route.url)
    "host".encode("idna")
    _idle[route].put(connection)


def fetch_json(
    route: Route,
    headers: Mapping[str, str],
    interrupt: Interrupt,
    seconds: float,
    *,
    url: str | None = None,
    body: Json | None = None,
) -> Json:
    """GET, or POST with a `body`. Raises ModelError or Cancelled."""
    content = None if body is None else json.dumps(body).encode()
    exchange = Exchange(route, {**headers, "Accept": _JSON}, content, url)
    with exchange, interrupt.calling(exchange.abandon):
        try:
            events = iter(lambda: exchange.next_event(seconds), None)
            document = json_object("".join(each for each in events if isinstance(each, str)))
        except TimeoutError:
            raise Unreachable(f"no answer within {seconds:g} s") from None
    if document is None:
        raise ModelError("the server answered with no JSON object")
    return document


class Exchange:
    def __init__(
        self, route: Route, headers: Mapping[str, str], body: bytes | None, url: str | None = None
    ) -> None:
        self.response_headers: Mapping[str, str] = {}
        self._route = route
        self._url = url or route.url
        self._headers = {"Content-Type": _JSON, "Accept": _EVENTS, **headers}
        self._body = body
        self._events: SimpleQueue[str | Sent | Exception | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._connection: _Connection | None = None
        self._abandoned = False
        threading.Thread(target=self._run, name="model request", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.abandon()

    def next_event(self, timeout: float | None) -> str | Sent | None:
        """The next event's data, or None at the end. Raises TimeoutError, ModelError, Cancelled."""
        try:
            event = self._events.get(timeout=timeout)
        except Empty:
            raise TimeoutError from None
        if self._abandoned:
            raise Cancelled
        if isinstance(event, Exception):
            raise event
        return event

    def abandon(self) -> None:
        """Hang up, which is what stops a server from generating. Harmless after the end."""
        with self._lock:
            self._abandoned = True
            if self._connection and self._connection.socket:
                with suppress(OSError):
                    self._connection.socket.shutdown(socket.SHUT_RDWR)
        self._events.put(None)

    def _run(self) -> None:
        try:
            connection = self._connection = self._take_connection()
            with closing(self._send(connection)) as response:
                self._relay(response)
        except Exception as error:
            if self._connection:
                self._connection.client.close()
            self._events.put(_translated(error))
        else:
            with self._lock:
                self._connection = None
            _idle[self._route].put(connection)
            self._events.put(None)

    def _take_connection(self) -> _Connection:
        with suppress(Empty):
            return _idle[self._route].get_nowait()
        try:
            return _Connection(self._route)
        except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
            raise ModelError(
                f"the proxy variables or SSL_CERT_FILE are unusable: {error}"
            ) from None

    def _send(self, connection: _Connection) -> httpx.Response:
        request = connection.client.build_request(
            "GET" if self._body is None else "POST",
            self._url,
            content=self._body,
            headers=self._headers,
            extensions={"trace": self._trace},
        )
        kept_socket = connection.socket
        try:
            return connection.client.send(request, stream=True)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            # A server may close a kept connection just as it is used again.
            if self._abandoned or kept_socket is None or connection.socket is not kept_socket:
                raise
            return connection.client.send(request, stream=True)

    def _trace(self, step: str, details: dict[str, Any]) -> None:
        if self._connection and step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._connection.socket = details["return_value"].get_extra_info("socket")
        elif step.endswith("receive_response_headers.started"):
            self._events.put(Sent())
        if self._abandoned:
            self.abandon()

    def _relay(self, response: httpx.Response) -> None:
        self.response_headers = response.headers
        if not response.is_success:
            raise self._refusal(response, f"HTTP {response.status_code}")
        if self._headers["Accept"] == _JSON:
            self._events.put(_start_of(response, _DOCUMENT_BYTES))
            return
        # The Codex backend may send its events with no content type.
        if _EVENTS not in response.headers.setdefault("content-type", _EVENTS):
            raise self._refusal(response, "no event stream")
        for event in EventSource(response).iter_sse():
            if event.event == "error" and '"error"' not in event.data:
                raise server_error("the server failed in mid-answer", event.data)
            if event.data.strip():
                self._events.put(event.data)

    def _refusal(self, response: httpx.Response, status: str) -> ModelError:
        body = _start_of(response, _ERROR_BODY_BYTES)
        for name in _KEY_HEADERS:
            if key := self._headers.get(name, "").removeprefix("Bearer "):
                body = body.replace(key, "[masked:api-key]")
        summary = f"the server answered with {status}"
        return server_error(summary, body, response.status_code, response.headers)


def _start_of(response: httpx.Response, size: int) -> str:
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) >= size:
            break
    return data[:size].decode(errors="replace")


def _translated(error: Exception) -> Exception:
    if isinstance(error, httpx.ConnectError | httpx.ProxyError | httpx.InvalidURL | UnicodeError):
        return Unreachable(f"cannot connect: {error}")
    if isinstance(error, httpx.HTTPError):
        return ModelError(f"the connection broke before the answer was complete: {error}")
    return error
