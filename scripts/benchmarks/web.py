"""The CPU time that `web_fetch` adds to a plain GET on loopback: guard, Markdown and masking."""

import pydoc
import resource
import time
from types import SimpleNamespace

import httpx

from benchmarks.timing import compare
from sigil_agent.context.budget import Budget
from sigil_agent.interrupt import Interrupt
from sigil_agent.models.route import Route
from sigil_ledger.masking import KEYLESS
from sigil_sh.config.sections.web import WebSettings
from sigil_sh.web.pages import read_page
from support.model_server import ModelServer, Reply


def run(full: bool) -> None:
    with ModelServer() as server:
        for module in ("json", "typing"):
            page = pydoc.html.page(module, pydoc.html.document(__import__(module))).encode()
            _measure(server, page, "text/html")
        _measure(server, page, "text/plain")


def _measure(server: ModelServer, page: bytes, media_type: str) -> None:
    place = server.url.split("/")[2]
    url, settings = f"http://{place}/page", WebSettings(allow_hosts=[place])
    server.pages["/page"] = Reply([page], content_type=media_type)
    workspace = SimpleNamespace(
        env={}, interrupt=Interrupt(), mask=KEYLESS.mask, budget=Budget(32_000)
    )

    def ours() -> float:
        started = _cpu_seconds()
        read_page(url, 0, settings, workspace)
        return _cpu_seconds() - started

    def plain() -> float:
        started = _cpu_seconds()
        with httpx.Client(transport=Route.to(url, {}).transport()) as client:
            client.get(url)
        return _cpu_seconds() - started

    compare(f"fetch {len(page) // 1000} kB of {media_type}", ours, "httpx, unconverted", plain, 5)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
