"""How a server is reached: directly or through a proxy, and trusting which certificates."""

import ipaddress
import ssl
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

KEEP_ALIVE_SECONDS = 300


class Route(NamedTuple):
    url: str
    proxy: str | None
    certificates: str | None

    @classmethod
    def to(cls, url: str, env: Mapping[str, str]) -> "Route":
        return cls(url, _proxy_for(url, env), env.get("SSL_CERT_FILE") or None)

    def trust(self) -> ssl.SSLContext:
        secure = urlsplit(self.url).scheme == "https"
        return _trusting(self.certificates) if secure else _trusting_nobody()

    def transport(self) -> httpx.HTTPTransport:
        return httpx.HTTPTransport(
            verify=self.trust(),
            proxy=self.proxy,
            trust_env=False,
            limits=httpx.Limits(max_connections=1, keepalive_expiry=KEEP_ALIVE_SECONDS),
        )


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _proxy_for(url: str, env: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str:
        return env.get(name) or env.get(name.upper(), "")

    parts = urlsplit(url)
    proxy = setting(f"{parts.scheme}_proxy") or setting("all_proxy")
    if not proxy or is_loopback(url):
        return None
    for exempt in setting("no_proxy").lower().replace(",", " ").split():
        if exempt in ("*", parts.netloc) or f".{parts.hostname}".endswith(f".{exempt.lstrip('.')}"):
            return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _trusting(certificates: str | None) -> ssl.SSLContext:
    if certificates:
        return ssl.create_default_context(cafile=certificates)
    return httpx.create_ssl_context(trust_env=False)


@cache
def _trusting_nobody() -> ssl.SSLContext:
    """httpx wants a context even for plain http, and loading certificates is the slow part."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
