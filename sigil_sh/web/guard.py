"""Which URLs may be fetched, and by way of which addresses."""

import re
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from sigil_agent.models.route import Route, is_loopback
from sigil_agent.workspace import ToolError
from sigil_sh.config.sections.web import WebSettings
from sigil_sh.config.settings import Env

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], list[str]]

MAX_URL_CHARS = 4000
_PORTS = {"http": 80, "https": 443}
_IPV6_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python call these global. The last is Azure's service for its own machines.
_SPECIAL = [
    ip_network(each)
    for each in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20", "168.63.129.16/32")
]


def system_resolver(name: str) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]


def parsed(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """Raises ToolError for anything but a plain http or https URL."""
    if len(text) > MAX_URL_CHARS:
        raise ToolError(f"Refused: a URL may have {MAX_URL_CHARS:,} characters at most.")
    try:
        url = base.join(text.strip()) if base else httpx.URL(text.strip())
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"Refused: that is no valid URL ({error}).") from None
    if url.scheme not in _PORTS or not re.fullmatch(rb"[\w.:-]+", url.raw_host):
        raise ToolError("Refused: give a URL that starts with https:// or http:// and a host.")
    if url.userinfo:
        raise ToolError("Refused: the URL holds a user name or password.")
    if url.port is not None and not 0 < url.port < 1 << 16:
        raise ToolError(f"Refused: there is no port {url.port}.")
    return url.copy_with(fragment=None)


def is_public(address: Address) -> bool:
    if address in _NAT64:  # How a network with IPv6 alone reaches the rest.
        return is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _IPV6_UNICAST:
        return False
    is_special = address.is_multicast or any(address in each for each in _SPECIAL)
    return address.is_global and not is_special


@dataclass(frozen=True)
class Guard:
    settings: WebSettings
    env: Env
    resolve: Resolver = system_resolver

    def admit(self, url: httpx.URL) -> tuple[Route, list[str]]:
        """The route, and the hosts to try: checked addresses, or the name for a proxy."""
        name, place = url.raw_host.decode(), url.netloc.decode()
        route, is_allowed = Route.to(str(url), self.env), self._is_allowed(url)
        if route.proxy and not (is_allowed or self.settings.trust_proxy):
            raise ToolError(
                f"Refused: a proxy is set, and its address for {name} cannot be checked.\n"
                "The user can run: sigil config set web.trust_proxy true"
            )
        addresses = self._addresses_of(name)
        if not addresses and not (route.proxy and (is_allowed or "." in name.rstrip("."))):
            raise ToolError(f"The host {name} was not found.")
        if any(map(_is_link_local, addresses)):
            raise ToolError(f"Refused: {name} has a link-local address.")
        if not (is_allowed or all(map(is_public, addresses))):
            raise ToolError(
                f"Refused: {name} is not on the public internet.\n"
                f'If it is their own, the user can add "{place}" to web.allow_hosts.'
            )
        return route, [name] if route.proxy else list(dict.fromkeys(map(str, addresses)))

    def _is_allowed(self, url: httpx.URL) -> bool:
        place = url.netloc.decode()
        spellings = {place} if url.port else {place, f"{place}:{_PORTS[url.scheme]}"}
        return not spellings.isdisjoint(self.settings.allow_hosts)

    def _addresses_of(self, name: str) -> list[Address]:
        bare = name.rstrip(".")
        with suppress(ValueError):
            return [ip_address(bare)]
        with suppress(OSError):  # Such as 127.1, 0x7f.0.0.1 and 2130706433.
            return [IPv4Address(socket.inet_aton(bare))]
        if is_loopback(f"//{bare}"):
            return [ip_address("127.0.0.1"), ip_address("::1")]
        try:
            return list(map(ip_address, self.resolve(name)))
        except (OSError, UnicodeError):
            return []


def _is_link_local(address: Address) -> bool:
    """Cloud machines hand out credentials there, so no setting opens it."""
    return (getattr(address, "ipv4_mapped", None) or address).is_link_local
