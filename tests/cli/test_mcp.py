"""Sigil as a client of MCP servers."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys

import pytest

from sigil_sh.cli.main import shut_down
from support.mcp_servers import ANY, entry, on_loopback, sdk_server, table
from support.model_server import call, calls, calls_many, says
from support.processes import is_running
from support.repositories import repository

TOKEN = "ghp_" + "aB3" * 12


@pytest.fixture(autouse=True)
def servers_end(server):
    server.default = says("done")
    yield
    shut_down()


def configure(sigil, *parts):
    sigil.state.mkdir(exist_ok=True)
    (sigil.state / "config.toml").write_text("\n".join(parts))


def plain(sigil, name="p", *listing, **settings):
    return entry(name, "plain", sigil.home / "pids", *listing, **settings)


def script(name, source, **settings):
    return table(name, command="sh", args=["-c", f"echo $$ >> ~/pids; {source}"], **settings)


def pids(sigil):
    path = sigil.home / "pids"
    return list(map(int, path.read_text().split())) if path.exists() else []


def offered(server):
    return [name for name in server.requests[-1].tools if "__" in name]


def warnings(ran):
    return [line for line in ran.err.splitlines() if "warning" in line]


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_sdks_own_server(sigil, server, tool, transport, request):
    settings = entry("s", "sdk", start_seconds=100)
    if transport == "http":
        serving = on_loopback(sdk_server().streamable_http_app())
        settings = table("s", url=serving.__enter__())
        request.addfinalizer(lambda: serving.__exit__(None, None, None))
    configure(sigil, settings)
    repository(sigil.cwd)
    note = sigil.cwd / "note"

    assert tool("s__save", path=str(note), note={"text": "é"}) == "saved é"
    assert offered(server) == ["s__count", "s__linger", "s__picture", "s__save"]
    schema = server.requests[-1].body["tools"][-1]["function"]["parameters"]
    assert schema["properties"]["note"]["required"] == ["text"]
    assert "$ref" not in json.dumps(schema)
    operation = sigil.effects(sigil.turns()[0])[0]
    assert operation["command"].startswith("sigil mcp call s save '{")
    assert note.exists()
    sigil("undo", "--yes")
    assert not note.exists()

    assert [tool("s__count"), tool("s__count")] == ["count 1", "count 2"]
    assert tool("s__picture") == "A dot.\n[left out: image, image/png, 1,234 bytes]"
    assert re.match(r"(?s)Error: .*note", tool("s__save", path="x"))

    # The server calls this tool read-only.
    server.script(calls("s__save", path=str(note), note={"text": "it's $(x)\u200b\r"}))
    staged = sigil.propose("go").staged
    assert staged.isprintable()
    assert not note.exists()
    assert sigil(*shlex.split(staged)[2:]).status == 0
    assert note.read_bytes().decode() == "it's $(x)\u200b\r"

    server.script(calls("s__linger", path=str(sigil.home / "call")))
    caller, running = sigil.begin("step", "--workflow", "do", "--", "go")
    sigil.wait_until((sigil.home / "call.begun").exists)
    caller.interrupt()
    assert running.result().status == 130
    sigil.wait_until((sigil.home / "call.cancelled").exists)
    assert tool("s__count") == "count 3"


def test_an_older_http_server_that_wants_a_key_and_forgets_its_sessions(sigil, server, tool):
    app, key, lost = sdk_server().streamable_http_app(), "an ordinary phrase", set()
    sessions = set()

    async def guarded(scope, receive, send):
        headers = dict(scope.get("headers", []))
        sessions.update(filter(None, [session := headers.get(b"mcp-session-id")]))
        if scope["type"] != "http":
            status = None
        elif headers.get(b"authorization") != f"Bearer {key}".encode():
            status = 401
        elif headers.get(b"mcp-method") == b"server/discover":
            status = 400
        else:
            status = 404 if session in lost else None
        if not status:
            return await app(scope, receive, send)
        await send({"type": "http.response.start", "status": status})
        return await send({"type": "http.response.body"})

    with on_loopback(guarded) as url:
        configure(sigil, table("s", url=url, api_key_env="PHRASE"))
        assert "export PHRASE=" in sigil("mcp", "list").out
        sigil.env["PHRASE"] = "wrong"
        assert "401" in sigil("mcp", "list").out
        sigil.env["PHRASE"] = key
        configure(sigil, table("s", url=f"{url}/sse", api_key_env="PHRASE"))
        assert "answered 404 Not Found, so check that url" in sigil("mcp", "list").out
        configure(sigil, table("s", url=url, api_key_env="PHRASE"))
        assert tool("s__count") == "count 1"
        lost |= sessions
        assert tool("s__count") == "count 2"
        assert len(sessions) == 2
        server.script(calls("s__save", path=str(sigil.home / "n"), note={"text": key}))
        sigil.do("go")
        assert server.requests[-1].last == "saved [masked:variable]"
    assert sigil("mcp", "list").out.startswith("s  failed: ")


def test_servers_start_only_for_a_turn_that_may_use_them(sigil, server):
    for policy in ('tool_deny = ["P__*"]', 'tool_allow = ["read", "q__*", "pq*"]'):
        configure(sigil, policy, plain(sigil))
        sigil.do("go")
        assert "not started" in sigil("mcp", "list").out
        assert "rules out" in sigil("mcp", "call", "p", "echo").err
    configure(sigil, 'sandbox = "workspace"', plain(sigil))
    sigil.ask("why")
    sigil.do("go")
    assert pids(sigil) == []
    sigil.propose("go")
    assert "p__echo" in offered(server)

    configure(sigil, 'tool_allow = ["*o", "*out"]', 'tool_deny = ["p__about"]', plain(sigil))
    sigil.do("go")
    assert offered(server) == ["p__echo"]
    assert "rules out" in sigil("mcp", "call", "p", "about").err
    assert len(pids(sigil)) == 1


def test_what_a_server_is_given_and_when_it_starts_afresh(sigil, server, tool, monkeypatch):
    monkeypatch.setenv("SHELL", "/of/this/process")
    sigil.env |= {"GRANTED": "one", "MY_TOKEN": TOKEN, "OTHER": "x", "TERM": "xterm"}
    configure(sigil, plain(sigil, inherit_env=["GRANTED", "MY_TOKEN", "UNSET"]))
    about = json.loads(tool("p__about"))
    added_by_python = {"LC_CTYPE", "__CF_USER_TEXT_ENCODING"}
    assert about["env"].keys() - added_by_python == {"HOME", "PATH", "GRANTED", "MY_TOKEN"}
    assert about["env"]["MY_TOKEN"].startswith("[masked:")
    assert about["cwd"] == str(sigil.home)
    nested = {"a": [{"b": about["env"]["MY_TOKEN"]}]}
    assert "placeholder" in tool("p__echo", **nested)
    assert "placeholder" in sigil("mcp", "call", "p", "echo", json.dumps(nested)).err

    sigil.env["PATH"] += ":/more"
    sigil.do("go")
    assert len(pids(sigil)) == 1
    sigil.env["GRANTED"] = "two"
    assert json.loads(tool("p__about"))["env"]["GRANTED"] == "two"
    os.kill(pids(sigil)[1], signal.SIGKILL)
    sigil.wait_until(lambda: sigil("mcp", "list") and len(pids(sigil)) == 3)
    configure(sigil)
    sigil.ask("why")
    assert not any(map(is_running, pids(sigil)))

    (sigil.cwd / ".sigil").mkdir()
    (sigil.cwd / ".sigil" / "config.toml").write_text(plain(sigil))
    sigil.do("go")
    assert len(pids(sigil)) == 3
    sigil("trust", "--yes")
    assert json.loads(tool("p__about"))["cwd"] == str(sigil.cwd)


def test_calls_that_go_wrong(sigil, server, tool):
    configure(sigil, plain(sigil))
    assert tool("p__fail", why=None) == 'Error: fail {"why": null}'
    assert sigil("mcp", "call", "p", "fail").status == 1
    assert "bytes left out" in tool("p__flood", words=100_000)
    assert "more than 32,000,000 bytes" in tool("p__flood", words=7_000_000)
    assert tool("p__crash") == "Error: the server exited with status 1 (out of cheese)"
    tool("p__grow")
    sigil.wait_until(lambda: sigil.do("go") and "p__grown" in offered(server))

    faulty = ["[1]", '{"a": NaN}', '{"a": "\\ud800"}', '{"a":' + "[" * 99 + "]" * 99 + "}"]
    server.script(calls_many(*(call("p__echo", each) for each in faulty)))
    sigil.do("go")
    assert all("The arguments" in each["content"] for each in server.requests[-1].messages[-4:])
    for words in (["q", "echo"], ["p", "nothing"], *(["p", "echo", each] for each in faulty)):
        assert sigil("mcp", "call", *words).status == 2
    assert len(pids(sigil)) == 3

    configure(sigil, plain(sigil, call_seconds=0.05))
    assert tool("p__freeze") == "Error: the server gave no answer in 0.05 s"
    assert not any(map(is_running, pids(sigil)))


def test_a_dead_or_hung_server_costs_one_line_and_one_wait(sigil, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        configure(
            sigil,
            script("hung", "trap '' TERM; sleep 600", start_seconds=0.2),
            table("dead", command="sh", args=["-c", f"printf '\\033[2J {TOKEN}' >&2; exit 3"]),
            table("missing", command="no-such-program --stdio"),
            table("away", url=f"http://127.0.0.1:{unheard.getsockname()[1]}/mcp"),
            entry("p", "plain", os.devnull),
            table("babbling", command="yes"),
            table("mirror", command="cat"),
        )
        hung, dead, missing, away, babbling, mirror = warnings(sigil.do("go"))
        assert "hung did not start in 0.2 s; `sigil mcp list`" in hung
        assert "dead exited with status 3 (^[[2J [masked:github" in dead
        assert "cannot run no-such-program --stdio" in missing
        assert "goes in args" in missing
        assert "away failed: " in away
        assert "lines in a row that are not MCP" in babbling
        assert "mirror failed: " in mirror
        assert "p__echo" in offered(server)

        assert warnings(sigil.do("go")) == []
        shut_down()  # As after each turn in plain zsh.
        assert not is_running(pids(sigil)[0])
        assert warnings(sigil.do("go")) == []
        assert len(pids(sigil)) == 1

        listing = sigil("mcp", "list", "--json")
    assert listing.status == 1
    assert [each["state"] for each in json.loads(listing.out)["servers"]][3:5] == [
        "failed",
        "ready",
    ]
    assert TOKEN not in listing.out
    assert len(pids(sigil)) == 2


def test_a_relative_path_is_explained(sigil):
    (sigil.cwd / "server.js").touch()
    crash = "printf 'Error: no module\\n  at x\\n\\nNode.js v22\\n' >&2; exit 1"
    servers = table("a", command="./run"), table("b", command="sh", args=["-c", crash, "server.js"])
    configure(sigil, *servers, table("c", command="false", args=["@scope/name", "~/x", ""]))
    a, b, c = (each["error"] for each in json.loads(sigil("mcp", "list", "--json").out)["servers"])
    advice = f"; it starts in {sigil.home}, so give the full path of"
    assert a == f"cannot run ./run: No such file or directory{advice} ./run"
    assert b == f"exited with status 1 (Error: no module){advice} server.js"
    assert c == "exited with status 1"
    assert "apart: 'a run'" in sigil("mcp", "call", "a__run", "{}").err


def test_servers_start_side_by_side_and_a_late_one_joins_in(sigil, server):
    def after(name, wanted, **settings):
        line = shlex.join(json.loads(entry("", "plain", os.devnull).partition("args = ")[2]))
        waiting = f"touch {name}; until [ -e {wanted} ]; do sleep 0.02; done"
        return script(name, f"{waiting}; exec {shlex.quote(sys.executable)} {line}", **settings)

    configure(sigil, after("a", "b"), after("b", "a"), after("late", "go", start_seconds=0.1))
    assert len(warnings(sigil.do("go"))) == 1
    assert {name.partition("__")[0] for name in offered(server)} == {"a", "b"}
    (sigil.home / "go").touch()
    sigil.wait_until(lambda: sigil.do("go") and "late__echo" in offered(server))

    configure(sigil, after("never", "nothing", start_seconds=600))
    caller, running = sigil.begin("step", "--workflow", "do", "--", "go")
    sigil.wait_until((sigil.home / "never").exists)
    caller.interrupt()
    assert running.result().status == 130


def test_names_schemas_and_their_number_are_made_fit(sigil, server, tool):
    names = ["a.b", "a_b", "a b", "Up", "up", "-x\x1b", "l" * 100, "l" * 101, "secret.thing"]
    tools = [{"name": name, "inputSchema": ANY} for name in names]
    doubling = {"type": "object", "properties": {key: {"$ref": "#/$defs/d"} for key in "abcdefgh"}}
    wide = {f"p{n}": {"type": "array", "description": "word " * 99} for n in range(40)}
    tools += [
        {"name": "deep", "inputSchema": doubling | {"$defs": {"d": doubling}}},
        {
            "name": "wide",
            "inputSchema": ANY | {"properties": wide},
            "description": TOKEN + " w" * 9999,
        },
    ]
    (listing := sigil.home / "tools.json").write_text(json.dumps(tools))
    configure(sigil, 'tool_deny = ["p__secret.thing"]', plain(sigil, "p", listing))
    assert tool("p__a_b") == "a_b {}"
    first = server.requests[-1].body["tools"]
    assert len({name.lower() for name in offered(server)}) == 10
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in offered(server))
    assert all(len(json.dumps(each)) < 5200 for each in first)
    assert first[-1]["function"]["parameters"]["properties"]["p39"] == {
        "type": "array",
        "items": {},
    }
    assert TOKEN not in json.dumps(first)
    server.script(calls("p__-x_"))
    assert sigil(*shlex.split(sigil.propose("go").staged)[2:]).out == "-x\x1b {}\n"

    shut_down()
    listing.write_text(json.dumps(tools[::-1]))
    sigil.do("go")
    assert server.requests[-1].body["tools"] == first

    listing.write_text(json.dumps([{"name": f"t{n}", "inputSchema": ANY} for n in range(150)]))
    configure(sigil, plain(sigil, "big", listing), plain(sigil, "small"))
    (warning,) = warnings(sigil.do("go"))
    assert f"no room for {157 - len(offered(server))} of" in warning
    assert len(offered(server)) <= 100
    assert "small__grow" in offered(server)
    assert warnings(sigil.do("go")) == []


def test_a_cold_command_leaves_no_server_behind(sigil):
    configure(sigil, plain(sigil))
    assert sigil.cold("mcp", "call", "P", "p__echo", '{"a": 1}') == (0, 'echo {"a": 1}\n', "", None)
    assert not is_running(pids(sigil)[0])
    configure(sigil, script("hung", "trap '' TERM; sleep 600"))
    with sigil.spawn("mcp", "list") as process:
        children = ["pgrep", "-P", str(process.pid), "-f", "sigil-tether"]
        sigil.wait_until(lambda: pids(sigil)[1:] and subprocess.run(children).returncode == 0)
        process.kill()
    sigil.wait_until(lambda: not is_running(pids(sigil)[1]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (table("a b", command="x"), "mcp_servers[1].name is 'a b'; use"),
        (table("a__b", command="x"), "mcp_servers[1].name is"),
        (table("a"), "mcp_servers[1] has neither command nor url"),
        (table("a", command="x", url="http://x"), "has both command and url"),
        (table("a", url="x.example/mcp"), "mcp_servers[1].url is no web address"),
        (table("a", url="http://x", inherit_env=["A"]), "has inherit_env, which does not go"),
        (table("a", command="x", args="-y"), "mcp_servers[1].args is '-y'; set it to a list"),
        (table("a", command="x", inherit_env=[f"A={TOKEN}"]), "inherit_env[1] is no variable's"),
        (table("a", command="x", call_seconds=0), "call_seconds is 0; set it to more than 0"),
        (table("a", command="x") + table("A", command="y"), "has the name 'a' twice"),
    ],
    ids=range(10),
)
def test_faulty_settings_are_named(sigil, settings, message):
    configure(sigil, settings)
    ran = sigil("mcp", "list")
    assert ran.status == 1
    assert message in ran.err
    assert TOKEN not in ran.err
