import re
from typing import Annotated

from pydantic import AfterValidator

from sigil_sh.config.section import AnyCase, Section

_HOST = r"(?:[a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::[1-9][0-9]{0,4})?"


def _names_one_host(entry: str) -> str:
    if not re.fullmatch(_HOST, entry):
        raise ValueError(
            f'is {entry!r:.60}; give one host, such as "wiki.corp" or "localhost:3000", '
            "with no scheme, path or *"
        )
    return entry


class WebSettings(Section):
    enabled: bool = False
    allow_hosts: list[Annotated[str, AnyCase, AfterValidator(_names_one_host)]] = []
    """These may have private addresses. One without a port stands for ports 80 and 443."""
    trust_proxy: bool = False
    """A proxy looks names up by itself, so it may reach an address that was not checked."""
