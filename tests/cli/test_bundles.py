import hashlib
import json
import random

import pytest

from support.model_server import calls, says

QUESTIONS = [
    ("log", "--json"),
    ("log", "--touched", "app.py", "--grep", "café"),
    ("blame", "app.py"),
    ("session", "transcript", "--session", "one"),
    ("trace", "log", "--all", "--session", "one"),
    ("trace", "refs", "--all-sessions"),
]


@pytest.fixture
def bundle(sigil, server):
    server.script(calls("write", path="app.py", content="😀\n"), says("Done.", reasoning=["Hm."]))
    sigil.do("write café\u2028")
    sigil.ran("ls caf\udce9", 2, output="no such file")
    assert sigil("log", "export", "-o", "all.json").status == 0
    return (sigil.cwd / "all.json").read_bytes()


def move_away(sigil):
    elsewhere = sigil.home / "elsewhere"
    sigil.env["SIGIL_STATE_DIR"] = str(elsewhere)
    return elsewhere


def take_in(sigil, content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return sigil("log", "import", "-", stdin=content)


def foreign_object(kind, data, links=()):
    body = {"data": data, "kind": kind, "links": list(links), "schema": f"other.{kind}.v1"}
    text = json.dumps(body, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
    return {"id": "sha256:" + hashlib.sha256(text.encode()).hexdigest(), **body}


def test_every_query_answers_the_same_after_an_import(sigil, server, bundle):
    answers = [sigil(*argv).out for argv in QUESTIONS]
    assert all(answers)
    elsewhere = move_away(sigil)
    assert sigil("log", "import", "all.json").out.startswith("imported 4 records and ")
    assert [sigil(*argv).out for argv in QUESTIONS] == answers
    journal = (elsewhere / "events.jsonl").read_bytes()
    again = sigil("log", "import", "all.json").out
    assert again == "imported 0 records and 0 trace objects; 4 records already here\n"
    assert (elsewhere / "events.jsonl").read_bytes() == journal
    sigil("log", "reindex")
    assert [sigil(*argv).out for argv in QUESTIONS] == answers
    assert sigil("log", "export").out.encode() == bundle
    server.script("Again.")
    assert sigil("trace", "replay", sigil.turns()[1]["turn_id"]).out == "Again.\n"


def test_export_takes_the_filters_and_never_overwrites_the_ledger(sigil, bundle):
    exported = json.loads(sigil("log", "export", "--failed").out)
    assert [each["type"] for each in exported["records"]] == ["turn", "effect"]
    assert exported["sessions"] == {}
    assert "state folder" in sigil("log", "export", "-o", f"{sigil.state}/events.jsonl").err
    assert "No such file" in sigil("log", "export", "-o", "nope/x.json").err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_layout_and_encoding_do_not_matter(sigil, bundle, encoding):
    move_away(sigil)
    text = json.dumps(json.loads(bundle), indent=1, sort_keys=True).replace("\n", "\r\n")
    assert take_in(sigil, text.encode(encoding)).status == 0
    assert len(sigil.turns()) == 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda b: b"", "it is empty"),
        (lambda b: b"[]", "must be a JSON object"),
        (lambda b: b"{}", "no 'sigil_bundle'"),
        (lambda b: b[: len(b) // 2], "cut short"),
        (lambda b: b + b, "more follows"),
        (lambda b: b.replace(b"Done.", b"Gone."), "does not match its id"),
        (lambda b: b.replace(b"no such file", b"all is well"), "does not match its checksum"),
        (lambda b: b.replace(b'"exit_status":2', b'"exit_status":"2"'), "records[3]: exit_status"),
        (lambda b: b.replace(b'"sigil_bundle":1', b'"sigil_bundle":2'), "format version 2"),
        (lambda b: b.replace(b"sigil.effect.v1", b"sigil.effect.v2"), "format version 2"),
        (lambda b: b.replace("é".encode(), b"\xe9"), "not UTF-8"),
    ],
)
def test_a_bad_bundle_is_refused_whole(sigil, bundle, damage, cause):
    elsewhere = move_away(sigil)
    ran = take_in(sigil, damage(bundle))
    assert (ran.status, ran.out) == (1, "")
    assert cause in ran.err
    assert not elsewhere.exists()


def test_no_random_damage_gets_in(sigil, bundle):
    rng, elsewhere = random.Random(8), move_away(sigil)
    end = bundle.rindex(b'"checksum"')
    for _ in range(150):
        at = rng.randrange(end)
        junk = rng.choice([b"", b'"', b"[", b"}", b"null", b"\xff", b"1e999", b",", b"\\"])
        damaged = bundle[:at] + junk + bundle[at + rng.choice([2, 7, 40]) :]
        assert take_in(sigil, damaged).status == 1, at
    assert not elsewhere.exists()


def test_a_failed_write_takes_back_the_traces(sigil, bundle):
    elsewhere = move_away(sigil)
    (elsewhere / "events.jsonl.partial").mkdir(parents=True)
    assert take_in(sigil, bundle).status == 1
    assert (sigil.turns(), list(elsewhere.glob("sessions/*"))) == ([], [])


def test_a_later_bundle_settles_staged_work_and_an_earlier_undoes_nothing(sigil, server):
    server.script(calls("write", path="app.py", content="x"))
    line = sigil.propose("write it").staged
    earlier = sigil("log", "export").out.encode()
    sigil(*line.split()[2:])
    later = sigil("log", "export").out.encode()
    move_away(sigil)
    blamed = [
        take_in(sigil, each) and sigil("blame", "app.py").out for each in (earlier, later) * 2
    ]
    assert list(map(bool, blamed)) == [False, True, True, True]


def test_a_bundle_from_another_tool_is_masked_and_answers(sigil):
    secret = "ghp" + "_" + "a1B2c3" * 6
    prompt = foreign_object("prompt", {"payload_sha256": "0"})
    reply = foreign_object("assistant_message", {"message": {"content": secret}}, [prompt["id"]])
    odd = foreign_object("mystery", [1], [reply["id"]])
    event = {"time": 1e9, "cwd": str(sigil.cwd), "session": "../far", "type": "effect"}
    effect = {"schema": "sigil.effect.v1", "effect_id": "e", "turn_id": "", "kind": "file_write"}
    turn = {"type": "turn", "schema": "sigil.turn.v1", "turn_id": "t-1", "workflow": "ask"}
    turn |= {"objective": "hi", "outcome": "answered", "prompt_object_ids": [prompt["id"]]}
    records = [
        {**event, "id": "1", **effect, "path": "./app.py"},
        {**event, "id": "2", **turn},
        {**event, "id": "3", "type": "note", "schema": "other.note.v1"},
    ]
    trace = {"objects": [odd, reply, prompt], "derivations": [], "refs": {"odd": odd["id"]}}
    foreign = {"sigil_bundle": 1, "records": records, "sessions": {"../far": trace}}
    assert take_in(sigil, foreign).out == "imported 3 records and 3 trace objects\n"
    assert take_in(sigil, foreign).out.startswith("imported 0 records and 0 ")
    assert secret.encode() not in sigil.stored_bytes()
    assert "its turn is not in the ledger" in sigil("blame", "app.py").out
    assert "objective  hi" in sigil("log", "show", "t-1").out
    assert "[masked:github:" in sigil("session", "transcript", "--session", "../far").out
    assert sigil("trace", "tree", "odd").out.count("└─") == 2
    assert "imported from another tool" in sigil("trace", "replay", "t-1").err
    for filters, ids in [("--touched .", "1"), ("--grep APP.py", "1"), ("--since 1d", "")]:
        part = json.loads(sigil("log", "export", *filters.split()).out)
        assert [each["id"] for each in part["records"]] == list(ids)
    whole = json.loads(sigil("log", "export").out)
    assert sorted(whole["records"], key=lambda each: each["id"]) == records
    assert len(whole["sessions"]["../far"]["objects"]) == 3
    move_away(sigil)
    assert take_in(sigil, whole).status == 0
    assert json.loads(sigil("log", "export").out) == whole
    assert sigil("trace", "tree", "odd").out.count("└─") == 2


def test_another_tools_conversation_is_told_compared_and_forgotten(sigil):
    """Its prompts link their parts, and its turns link prompts but no replies."""
    system, question = foreign_object("rules", "Be brief."), foreign_object("wish", "my secret")
    bare = foreign_object("prompt", {}, [system["id"]])
    prompt = foreign_object("prompt", {}, [system["id"], question["id"]])
    reply = foreign_object("assistant_message", {"message": {"content": "Kept."}}, [prompt["id"]])
    turn = foreign_object("turn", {"turn_id": "far"}, [prompt["id"]])
    record = {"id": "e", "time": 1, "session": "one", "type": "turn", "schema": "sigil.turn.v1"}
    record |= {"turn_id": "far", "workflow": "ask", "objective": "tell", "outcome": "answered"}
    record["prompt_object_ids"] = [prompt["id"]]
    objects = [system, question, bare, prompt, reply, turn]
    sessions = {"one": {"objects": objects, "refs": {"turn/far": turn["id"]}}}
    take_in(sigil, {"sigil_bundle": 1, "records": [record], "sessions": sessions})
    assert "Kept." in sigil("session", "transcript").out
    assert "Kept." in sigil("log", "export").out
    assert sigil("trace", "diff", bare["id"], "turn/far").out.endswith("1 unchanged, 1 added\n")
    assert sigil("log", "forget", "far", "--yes").status == 0
    assert b"my secret" not in sigil.stored_bytes() and b"Be brief" in sigil.stored_bytes()
