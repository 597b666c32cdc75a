"""The web, through the terminal. The only peer is the scripted server."""

from support.model_server import Reply, calls, document


def test_it_is_switched_on_and_then_searches_and_reads(start_sigil, server):
    place = server.url.split("/")[2]
    sigil = start_sigil(f"export BRAVE_API_KEY=brave-key-1 BRAVE_API_URL=http://{place}")
    hit = {"title": "Notes", "url": f"http://{place}/old", "description": "Release notes"}
    server.pages["/res/v1/web/search"] = {"web": {"results": [hit]}}
    server.pages["/old"] = document({}, 301, Location="/notes")
    server.pages["/notes"] = Reply([b"<h2>Version <b>7</b></h2>"], content_type="text/html")

    sigil.run("sigil config set web.enabled true")
    server.script(calls("web_fetch", url=hit["url"]), "I may not.")
    assert "Refused" in "".join(sigil.run(", read the notes"))
    assert "/old" not in [each.path for each in server.lookups]

    sigil.run(f"""sigil config set web.allow_hosts '["{place}"]'""")
    server.script(calls("web_search", query="notes"), calls("web_fetch", url=hit["url"]), "Seven.")
    shown = sigil.run(", which version is out?")
    assert (shown[0], shown[-1]) == ("web_search notes · 1 result", "Seven.")
    assert "Release notes" in server.request(4).last
    assert server.request(5).last == f"[from http://{place}/notes]\n## Version **7**"
    assert "brave-key-1" not in server.request(5).text
