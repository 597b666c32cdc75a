"""The web's tools. The guard is tested with no socket; all else talks to the scripted server."""

import gzip
import json
import re
import socket
import threading
import tracemalloc

import httpx
import pytest

from sigil_agent.interrupt import Interrupt
from sigil_agent.workspace import ToolError
from sigil_sh.config.sections.web import WebSettings
from sigil_sh.web import pages, search
from sigil_sh.web.download import MAX_BYTES, Document, Download
from sigil_sh.web.guard import Guard
from support.model_server import Reply, calls, document

TOKEN = "ghp_" + "aB3" * 12
PUBLIC, PUBLIC_6 = "93.184.215.14", "2606:2800:21f::1"
NOT_PUBLIC = """
    127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 017700000001 127.0.0.1. 0 0.0.0.0
    %31%32%37.0.0.1 \uff11\uff12\uff17.0.0.1 127\u30020\u30020\u30021 localhost LOCALHOST.
    10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 0xa9fea9fe 100.64.0.1 100.100.100.200
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 [::] [::1] [0:0:0:0:0:0:0:1]
    [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::127.0.0.1] [fe80::1] [fe80::1%25eth0] [fec0::1]
    [fd00:ec2::254] [ff0e::1] [2002:7f00:1::] [2001::1] [64:ff9b::a00:1] [64:ff9b:1::1]
    a.localhost 192.0.0.192 inside.test partly.test public.test@10.0.0.1 public.test:99999
""".split()  # noqa: SIM905


class Internet:
    """Stands in for both the resolver and the transport."""

    def __init__(self):
        self.requests, self.proxies, self.replies = [], [], []
        self.names = {
            "public.test": [PUBLIC],
            "inside.test": ["10.0.0.5"],
            "partly.test": [PUBLIC, "127.0.0.1"],
            "metadata.test": ["169.254.169.254"],
        }

    def get(self, url, env=(), seconds=20, **settings):
        guard = Guard(WebSettings(**settings), dict(env), lambda name: self.names.get(name, []))
        return Download(guard, self._transport).get(url, Interrupt(), seconds)

    def reply(self, *chunks, status=200, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.replies.append(lambda: httpx.Response(status, headers=headers, content=iter(chunks)))

    def _transport(self, route):
        self.proxies.append(route.proxy)
        return httpx.MockTransport(self._answer)

    def _answer(self, request):
        self.requests.append(request)
        return self.replies.pop(0)() if self.replies else httpx.Response(200, content=iter([b"ok"]))


@pytest.fixture
def internet(monkeypatch):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, None)
    return Internet()


@pytest.fixture
def site(sigil, server):
    """The scripted server's address, which the user has allowed."""
    place = server.url.split("/")[2]
    sigil.state.mkdir()
    (sigil.state / "config.toml").write_text(f'[web]\nenabled = true\nallow_hosts = ["{place}"]')
    return f"http://{place}"


def test_nothing_but_the_public_web_is_reached_even_by_a_redirect(internet):
    others = ["file:///etc/passwd", "ftp://public.test/", "gopher://public.test/"]
    for url in [*(f"http://{host}/" for host in NOT_PUBLIC), *others]:
        with pytest.raises(ToolError, match="Refused"):
            internet.get(url)
        assert internet.requests == [], url
        internet.reply(status=302, location=url.encode())
        with pytest.raises(ToolError, match="Refused"):
            internet.get("https://public.test/")
        assert [internet.requests.pop().url.host, *internet.requests] == [PUBLIC], url


def test_the_checked_address_is_the_one_connected_to(internet):
    def refuse():
        raise httpx.ConnectError("no route")

    def rebind():
        internet.names["public.test"] = ["127.0.0.1"]
        return httpx.Response(307, headers={"location": "/again"})

    internet.names["public.test"] = [PUBLIC_6, f"64:ff9b::{PUBLIC}", PUBLIC]
    internet.replies = [refuse, refuse, rebind]
    with pytest.raises(ToolError, match="not on the public internet"):
        internet.get("https://Public.test:8443/a?b#c")
    first, _, last = internet.requests
    assert (first.url.host, str(last.url)) == (PUBLIC_6, f"https://{PUBLIC}:8443/a?b")
    assert last.headers["host"] == "public.test:8443"
    assert last.extensions["sni_hostname"] == "public.test"


def test_an_allowed_host_opens_nothing_else(internet):
    allowed = ["Inside.test", "localhost:3000", "metadata.test"]
    for url in ("http://inside.test/", "https://inside.test:443/", "http://localhost:3000/"):
        assert internet.get(url, allow_hosts=allowed).body == b"ok"
    for host in ("inside.test:22", "localhost", "127.0.0.1:3000", "10.0.0.5", "metadata.test"):
        with pytest.raises(ToolError, match="Refused"):
            internet.get(f"http://{host}/", allow_hosts=allowed)


def test_a_proxy_is_neither_bypassed_nor_trusted_unasked(internet):
    env = {"HTTPS_PROXY": "http://proxy.test:3128"}
    with pytest.raises(ToolError, match=r"web\.trust_proxy"):
        internet.get("https://public.test/", env)
    for host in ("inside.test", "0x7f.1", "intranet"):
        with pytest.raises(ToolError):
            internet.get(f"https://{host}/", env, trust_proxy=True)
    internet.get("https://unresolved.test/", env, trust_proxy=True)
    internet.get("https://public.test/", env | {"no_proxy": ".test"})
    assert [each.url.host for each in internet.requests] == ["unresolved.test", PUBLIC]
    assert internet.proxies == [env["HTTPS_PROXY"], None]


def test_bytes_redirects_and_time_are_bounded(internet):
    internet.reply(gzip.compress(b"a" * 12 * MAX_BYTES, 1), content_encoding="gzip")
    tracemalloc.start()
    bomb = internet.get("http://public.test/")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(bomb.body), bomb.is_cut, peak < 5 * MAX_BYTES) == (MAX_BYTES, True, True)
    internet.replies.append(lambda: httpx.Response(200, content=iter(lambda: b"a" * 9999, None)))
    assert internet.get("http://public.test/").is_cut

    for _ in range(6):
        internet.reply(status=301, location="/loop")
    with pytest.raises(ToolError, match="more than 5 times"):
        internet.get("http://public.test/")
    internet.reply(b"not gzip", content_encoding="gzip")
    with pytest.raises(ToolError, match="could not be fetched"):
        internet.get("http://public.test/")
    internet.replies.append((over := threading.Event()).wait)
    with pytest.raises(ToolError, match="did not arrive"):
        internet.get("http://public.test/", seconds=0.01)
    over.set()


def test_html_becomes_markdown_and_text_stays_as_it_is(monkeypatch):
    def text(body, media_type, charset=""):
        page = Document("https://a.test/b/c", 200, media_type, charset, body, False)
        return pages.text_of(page, Interrupt())

    html = """<meta charset=windows-1252><title>Café</title><nav>menu</nav><script>x()</script>
        <main> </main>
        <h1>Use <a href="#top">it</a></h1><p hidden>unseen<p>See <a href="../d?e=1&amp;f">a_b</a>
        <img src="data:image/png;base64,AAAA" alt=logo><ul><li>one<li>two</ul><pre>a\n  b</pre>"""
    assert text((html + "<div>" * 600 + "deep").encode("cp1252"), "text/html") == (
        "Title: Café\n\n# Use it\n\nSee [a_b](https://a.test/d?e=1&f)\nlogo\n\n"
        "- one\n- two\n\n```\na\n  b\n```\n\ndeep"
    )
    bodiless = "<title>T</title><main>“a”</main><main><p><video src=data:,x>b</video></main>"
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        assert text(bodiless.encode(encoding), "text/html", "ISO-8859-1") == "Title: T\n\n“a”\n\nb"
    sample = '{"é": "<b>"}'
    for encoding, label in [("utf-8-sig", "latin-1"), ("utf-16", ""), ("latin-1", "latin-1")]:
        assert text(sample.encode(encoding), "application/json", label) == sample
    assert text(sample.encode(), "text/plain", "rot13") == sample
    with pytest.raises(ToolError, match="binary"):
        text(b"\x7fELF\0\0", "application/octet-stream")
    monkeypatch.setattr(pages, "_CONVERTING_SECONDS", 0)
    with pytest.raises(ToolError, match="in time"):
        text(b"<p>", "text/html")


def test_when_the_tools_are_offered(sigil, server, site):
    def offered():
        server.script("Fine.")
        assert sigil.ask("hello").status == 0
        return [name for name in server.requests[-1].tools if name.startswith("web")]

    assert offered() == ["web_fetch"]
    sigil.env["FIRECRAWL_API_KEY"] = "fc-key"
    assert offered() == ["web_fetch", "web_search"]
    config = sigil.state / "config.toml"
    config.write_text('sandbox = "workspace"\n[web]\nenabled = true')
    assert offered() == []
    config.write_text('[web]\nallow_hosts = ["*.corp"]')
    assert "web.allow_hosts[1] is '*.corp'" in sigil.do("go").err
    config.unlink()
    assert offered() == []


def test_a_long_page_is_fetched_once_masked_and_read_in_parts(sigil, server, site, tool):
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 32_000}}
    lines = [f"línea {number} {TOKEN}" for number in range(1000)]
    packed = {"Content-Encoding": "gzip"}
    body = gzip.compress("\n".join(lines).encode())
    server.pages["/long"] = Reply([body], content_type="text/plain", headers=packed)
    read, offset = "", 0
    while offset is not None:
        part = tool("web_fetch", url=f"{site}/long", offset=offset)
        assert len(part.encode()) < 16_100
        more = re.search(r"\n\[.* read on with offset=(\d+)\]$", part)
        read, offset = (read + part[: more.start()], int(more[1])) if more else (read + part, None)
    assert re.sub(r"\[masked:github:\w+\]", TOKEN, read).splitlines() == lines
    assert TOKEN.encode() not in sigil.stored_bytes()
    assert [each.path for each in server.lookups].count("/long") == 1
    assert "HTTP 404" in tool("web_fetch", url=f"{site}/missing")


def test_secrets_are_not_sent(sigil, server, site, tool):
    sigil.env |= {"BRAVE_API_KEY": "brave-key-1", "BRAVE_API_URL": site}
    for secret in (TOKEN, "%67" + TOKEN[1:], "brave-key-1", "%5Bmasked:github:d501185bcd%5D"):
        assert "Refused" in tool("web_fetch", url=f"{site}/leak?x={secret}")
        assert "Refused" in tool("web_search", query=f"what is {secret}")
    assert not [each for each in server.lookups if re.search("leak|search", each.path)]


def test_ctrl_c_hangs_up(sigil, server, site):
    server.pages["/slow"] = Reply([b"a", threading.Event()], content_type="text/plain")
    server.script(calls("web_fetch", url=f"{site}/slow"))
    caller, result = sigil.begin("ask", "read it")
    sigil.wait_until(lambda: server.lookups and server.lookups[-1].path == "/slow")
    caller.interrupt()
    assert result.result().status == 130
    sigil.wait_until(server.lookups[-1].closed.is_set)


@pytest.mark.parametrize("service", ["BRAVE", "FIRECRAWL"])
def test_search(sigil, server, site, tool, service, monkeypatch):
    key = "plainkey"  # Too like a word for the masker.
    sigil.env |= {f"{service}_API_KEY": f"{key}\r\n", f"{service}_API_URL": site}
    hits = [{"title": "A &amp; B", "url": "https://a.test/?a&copy=1", "description": f"x\n{key}"}]
    path, answer = {
        "BRAVE": ("/res/v1/web/search", {"web": {"results": hits}}),
        "FIRECRAWL": ("/v2/search", {"success": True, "data": {"web": hits}}),
    }[service]
    server.pages[path] = answer
    found = tool("web_search", query="c++ & you")
    assert found == "A & B\nhttps://a.test/?a&copy=1\nx [masked:api-key]"
    sent = server.lookups[-1]
    if service == "BRAVE":
        assert sent.headers["X-Subscription-Token"] == key
        assert sent.query == "q=c%2B%2B+%26+you&count=5&text_decorations=false"
    else:
        assert sent.headers["Authorization"] == f"Bearer {key}"
        assert json.loads(sent.raw) == {"query": "c++ & you", "limit": 5}

    server.pages[path] = {"type": "search", "data": []}
    assert tool("web_search", query="x") == "Nothing was found."
    monkeypatch.setattr(search, "_SECONDS_BETWEEN_REQUESTS", 0)
    server.pages[path] = document({"success": False, "error": f"slow down, {key}"}, 429)
    assert "HTTP 429: slow down, [masked" in tool("web_search", query="x")
    assert [each.path for each in server.lookups].count(path) == 4
    assert key.encode() not in sigil.stored_bytes()
