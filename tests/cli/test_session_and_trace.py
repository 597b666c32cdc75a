import json
import sqlite3
from contextlib import closing

import pytest

from support.model_server import calls, says


@pytest.fixture
def prompts(sigil, server):
    """The ids of three prompts: a question with a tool call, and a second question."""
    (sigil.cwd / "notes").write_text("plan the rollback\n")
    thought = says("It is a **plan**.", reasoning=["The file says so."])
    server.script(calls("read", path="notes"), thought, "Tomorrow.")
    sigil.ask("what is in notes?")
    sigil.ask("when?")
    return [each[7:15] for turn in sigil.turns()[::-1] for each in turn["prompt_object_ids"]]


def as_json(sigil, *argv):
    return json.loads(sigil(*argv, "--json").out)


def test_the_transcript_tags_each_reply_with_its_prompt(sigil, prompts):
    lines = sigil("session", "transcript").out.splitlines()
    assert [line for line in lines if line and not line.endswith("answered")] == [
        ", what is in notes?",
        "→ read notes · 1 line",
        f"[prompt {prompts[0]}]",
        "│ The file says so.",
        "It is a **plan**.",
        f"[prompt {prompts[1]}]",
        ", when?",
        "Tomorrow.",
        f"[prompt {prompts[2]}]",
    ]
    (last,) = as_json(sigil, "session", "transcript", "-n", "1")["turns"]
    assert last["steps"][0]["text"] == "Tomorrow."


def test_clearing_forgets_the_conversation_and_keeps_the_ledger(sigil, server, prompts):
    server.script(calls("bash", command="make"), "Hello.")
    sigil.propose("build")
    assert "staged       + make\n" in sigil("session").out
    assert sigil("session", "path").out == f"{sigil.state}/sessions/one\n"
    assert sigil("session", "clear").status == 0
    assert sigil("session", "transcript").out == sigil("trace", "log").out == ""
    assert sigil.effects(sigil.turns()[0])[0]["resolved_outcome"] == "declined"
    assert len(sigil.turns()) == 3
    sigil.ask("hi")
    assert len(server.requests[-1].body["messages"]) == 2


def test_clearing_a_folder_that_the_user_chose_spares_their_files(sigil):
    sigil.env["SIGIL_SESSION_DIR"] = str(sigil.cwd)
    (sigil.cwd / "mine").touch()
    sigil.ran("false", 1)
    assert "state.json" in as_json(sigil, "session", "clear")["removed"]
    assert [path.name for path in sigil.cwd.iterdir()] == ["mine"]


def test_sessions_are_listed_by_last_use(sigil):
    for session in ("a/b", "one", "z"):
        sigil.env["SIGIL_SESSION_ID"] = session
        sigil.ran(f"echo {session}")
    assert [line[:6] for line in sigil("session", "list").out.splitlines()] == [
        "*  z  ",
        "   one",
        "   a/b",
    ]
    assert "echo a/b" in sigil("session", "show", "--session", "a/b").out
    assert "`sigil session list`" in sigil("session", "clear", "--session", "..").err


def test_objects_are_listed_and_searched(sigil, prompts):
    def kinds(*argv):
        return [each["kind"] for each in as_json(sigil, "trace", *argv)["objects"]]

    assert kinds("log") == ["assistant_message", "prompt"] * 3
    assert kinds("log", "--kind", "turn", "--kind", "tool_result") == [
        "turn",
        "turn",
        "tool_result",
    ]
    assert {"message", "tool_list", "turn"} < set(kinds("log", "--all"))
    assert [line[:8] for line in sigil("trace", "prompts").out.splitlines()] == prompts[::-1]
    assert kinds("grep", "ROLLBACK") == ["message", "tool_result"]
    assert "plan the rollback" in sigil("trace", "grep", "rollback", "-n", "1").out
    assert sigil("trace", "grep", "sigil.message").status == 1


def test_show_tree_closure_and_refs_take_any_name(sigil, server, prompts):
    turn_id = sigil.turns()[1]["turn_id"]
    target = as_json(sigil, "trace", "refs")["refs"][1]["object_id"]
    for name in (f"turn/{turn_id}", f"turn/{turn_id[:8]}", turn_id[:8], target, target[7:15]):
        assert as_json(sigil, "trace", "show", name)["object"]["id"] == target
    shown = sigil("trace", "show", prompts[1]).out
    assert f"model: {prompts[1]} -> " in shown
    assert "plan the rollback" in shown
    sent = server.requests[1].body
    assert json.loads(sigil("trace", "show", prompts[1], "--request").out) == sent
    down = sigil("trace", "tree", prompts[0], "--down").out.splitlines()
    assert down[1].startswith("├─ ") and "assistant_message" in down[1]
    assert down[2].startswith("│  ├─ ") and down[2].endswith("read: 1 line")
    closure = {each["id"][7:15] for each in as_json(sigil, "trace", "closure", target)["objects"]}
    assert closure & set(prompts) == set(prompts[:2])


def test_diff_goes_component_by_component(sigil, server, prompts):
    stat = sigil("trace", "diff", prompts[0], prompts[1], "--stat").out.splitlines()
    assert stat[-1] == "4 unchanged, 2 added"
    assert [line.split()[:2] for line in stat[-3:-1]] == [["+", "assistant"], ["+", "tool"]]
    sigil.env["SIGIL_SESSION_ID"] = "two"
    server.script("Nothing.")
    sigil.ask("what is in todo?")
    diff = sigil("trace", "diff", prompts[0], sigil.turns()[0]["turn_id"]).out
    assert diff.endswith("    -what is in notes?\n    +what is in todo?\n3 unchanged, 1 changed\n")


def test_replay_resends_the_exact_request_and_leaves_the_other_store_alone(sigil, server, prompts):
    store = sigil.state / "sessions/one/trace.sqlite3"
    before, sent = store.read_bytes(), server.requests[2].body
    sigil.env["SIGIL_SESSION_ID"] = "two"
    server.script("Today.", calls("bash", command="touch ran"))
    ran = sigil("trace", "--session", "one", "replay", prompts[2], "--diff")
    assert ran.out == "@@ -1 +1 @@\n-Tomorrow.\n+Today.\n"
    assert json.dumps(server.requests[-1].body) == json.dumps(sent)
    assert f"replay: {prompts[2]} " in sigil("trace", "show", ran.err.split()[-1]).out
    assert "not run" in sigil("trace", "replay", prompts[0]).err
    assert not (sigil.cwd / "ran").exists()
    everywhere = sigil("trace", "log", "--all-sessions").out.splitlines()
    assert [line[:3] for line in everywhere] == ["two"] * 4 + ["one"] * 6
    assert store.read_bytes() == before


def test_replay_goes_to_a_named_profile(sigil, server, prompts):
    with (sigil.home / ".zeta/models.toml").open("a") as file:
        file.write(f'\n[[models]]\nname = "fast"\nmodel = "small"\nurl = "{server.url}"\n')
    server.script("Soon.")
    assert sigil("trace", "replay", prompts[2], "--model", "fast").out == "Soon.\n"
    assert server.requests[-1].body == {**server.requests[2].body, "model": "small"}
    assert "no profile 'slow'" in sigil("trace", "replay", prompts[2], "--model", "slow").err


def test_replay_masks_what_has_become_a_secret_since(sigil, server):
    server.script("Noted.", "Noted again.")
    sigil.ask("log in with plum-Orchard-71")
    sigil.env["SHOP_TOKEN"] = "plum-Orchard-71"
    ran = sigil("trace", "replay", sigil.turns()[0]["turn_id"])
    assert ran.status == 0 and "matches its hash" in ran.err and "with that masked" in ran.err
    assert "log in with [masked:variable:" in server.request(2).last


def test_an_altered_prompt_is_not_sent(sigil, server, prompts):
    with closing(sqlite3.connect(sigil.state / "sessions/one/trace.sqlite3")) as db, db:
        db.execute("UPDATE objects SET body = replace(body, 'when?', 'why?')")
    ran = sigil("trace", "replay", prompts[2])
    assert (ran.status, len(server.requests)) == (1, 3)
    assert "no longer matches" in ran.err


def test_one_damaged_store_hides_no_other(sigil, prompts):
    (sigil.state / "sessions/bad").mkdir()
    (sigil.state / "sessions/bad/trace.sqlite3").write_bytes(b"junk" * 100)
    ran = sigil("trace", "grep", "Tomorrow", "--all-sessions")
    assert ran.out.startswith("one  ")
    assert "bad/trace.sqlite3 is damaged" in ran.err
