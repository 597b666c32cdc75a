"""The servers of this process, by name. Importing this loads nothing else."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sigil_sh.mcp.launch import Launch
    from sigil_sh.mcp.link import Link

_links: "dict[tuple[str, str], Link]" = {}
_lock = threading.Lock()


def any_running() -> bool:
    return bool(_links)


def existing(launch: "Launch") -> "Link | None":
    link = _links.get(_key(launch))
    return link if link and not link.has_ended else None


def link_to(launch: "Launch") -> "Link":
    """The server as it runs, or else started now."""
    from sigil_sh.mcp.link import Link

    with _lock:
        link = _links[_key(launch)] = existing(launch) or Link(launch)
    return link


def keep_only(launches: "Iterable[Launch]") -> None:
    """One that is in the middle of another turn's call is left for next time."""
    wanted = set(map(_key, launches))
    with _lock:
        keys = [key for key, link in _links.items() if key not in wanted and not link.calls]
    _stop(keys)


def stop_all() -> None:
    _stop(list(_links))


def _stop(keys: list[tuple[str, str]]) -> None:
    if links := [link for key in keys if (link := _links.pop(key, None))]:
        from sigil_sh.mcp.link import stop

        stop(links)


def _key(launch: "Launch") -> tuple[str, str]:
    return launch.name, launch.identity
