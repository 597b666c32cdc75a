"""One GET and its redirects, bounded in bytes and time.

It runs in a thread of its own, because name lookup and connecting cannot be interrupted.
"""

import socket
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import httpx

from sigil_agent.interrupt import Cancelled, Interrupt
from sigil_agent.models.route import Route
from sigil_agent.workspace import ToolError
from sigil_sh.web.guard import Guard, parsed

MAX_BYTES = 5_000_000
MAX_REDIRECTS = 5
MAX_SECONDS = 30.0
_MOST_ADDRESSES = 4
_TIMEOUTS = httpx.Timeout(MAX_SECONDS, connect=5.0).as_dict()
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_NOT_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_HEADERS = {
    "User-Agent": "Sigil",
    "Accept": "text/markdown, text/html;q=0.9, application/json;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip",
}


class Document(NamedTuple):
    url: str
    """Where the redirects ended."""
    status: int
    media_type: str
    charset: str
    body: bytes
    is_cut: bool


class Download:
    def __init__(
        self, guard: Guard, transport_for: Callable[[Route], httpx.BaseTransport] = Route.transport
    ) -> None:
        self._guard = guard
        self._transport_for = transport_for
        self._outcome: SimpleQueue[Document | Exception] = SimpleQueue()
        self._socket: socket.socket | None = None
        self._abandoned = False

    def get(self, url: str, interrupt: Interrupt, seconds: float = MAX_SECONDS) -> Document:
        """Raises ToolError or Cancelled."""
        threading.Thread(target=self._run, args=(url,), name="web fetch", daemon=True).start()
        try:
            with interrupt.calling(lambda: self._outcome.put(Cancelled())):
                outcome = self._outcome.get(timeout=seconds)
        except Empty:
            raise ToolError(f"The page did not arrive within {seconds:g} s.") from None
        finally:
            self._abandon()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _abandon(self) -> None:
        self._abandoned = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _run(self, url: str) -> None:
        try:
            self._outcome.put(self._follow(parsed(url)))
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
            self._outcome.put(ToolError(f"The page could not be fetched: {error}"))
        except Exception as error:
            self._outcome.put(error)

    def _follow(self, url: httpx.URL) -> Document:
        for _ in range(MAX_REDIRECTS + 1):
            with self._response_to(url) as response:
                if not response.has_redirect_location:
                    return _document(url, response)
            url = parsed(response.headers["Location"], url)
        raise ToolError(f"Refused: the page redirects more than {MAX_REDIRECTS} times.")

    @contextmanager
    def _response_to(self, url: httpx.URL) -> Iterator[httpx.Response]:
        route, hosts = self._guard.admit(url)
        try:
            transport = self._transport_for(route)
        except (ValueError, ImportError, OSError, httpx.InvalidURL):
            # The library's message would quote the proxy's password.
            raise ToolError("The proxy variables or SSL_CERT_FILE are unusable.") from None
        with transport, closing(self._send(transport, url, hosts[:_MOST_ADDRESSES])) as response:
            yield response

    def _send(
        self, transport: httpx.BaseTransport, url: httpx.URL, hosts: list[str]
    ) -> httpx.Response:
        for host in hosts[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return transport.handle_request(self._request(url, host))
        return transport.handle_request(self._request(url, hosts[-1]))

    def _request(self, url: httpx.URL, host: str) -> httpx.Request:
        """It names the checked address, so no second lookup can give another."""
        if self._abandoned:
            raise Cancelled
        extensions: dict[str, Any] = {"timeout": _TIMEOUTS, "trace": self._trace}
        if host != (name := url.raw_host.decode()):
            extensions["sni_hostname"] = name  # The certificate is checked against it too.
        return httpx.Request(
            "GET",
            url.copy_with(host=host),
            headers={"Host": url.netloc.decode(), **_HEADERS},
            extensions=extensions,
        )

    def _trace(self, step: str, details: dict[str, Any]) -> None:
        if step.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
        if self._abandoned:
            self._abandon()


def _document(url: httpx.URL, response: httpx.Response) -> Document:
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if media_type.startswith(_NOT_TEXT) and not media_type.endswith("+xml"):
        raise ToolError(f"That is {media_type:.60}; only HTML, JSON and text can be read.")
    charset = response.charset_encoding or ""
    return Document(str(url), response.status_code, media_type, charset, *_body_of(response))


def _body_of(response: httpx.Response) -> tuple[bytes, bool]:
    """Also whether it was cut. httpx would unpack each chunk whole, however large that made it."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise ToolError(f"The server packed the page as {encoding:.40}, which was not asked for.")
    unpacker = None if encoding in ("", "identity") else zlib.decompressobj(_GZIP_OR_ZLIB)
    body = bytearray()
    for chunk in response.iter_raw():
        body += unpacker.decompress(chunk, MAX_BYTES + 1 - len(body)) if unpacker else chunk
        if max(len(body), response.num_bytes_downloaded) > MAX_BYTES:
            return bytes(body[:MAX_BYTES]), True
    return bytes(body), False
