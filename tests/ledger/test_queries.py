import random
import time
from itertools import product

import pytest

from sigil_ledger import queries, recording, search
from sigil_ledger.errors import AmbiguousIdError, InputError, NotFoundError


@pytest.fixture
def delegate(ledger, origin):
    def delegate(objective, workflow="do", session="tty1", outcome="executed", **effect):
        turn = ledger.begin_turn(origin._replace(session=session), workflow, objective)
        turn.add_prompt("sha256:1")
        turn.add_usage(100, 7)
        if effect:
            turn.begin_effect("file_edit", **effect)
        return turn.finish(outcome)

    return delegate


def test_every_mix_of_filters_agrees_with_a_plain_scan(ledger, delegate, tmp_path):
    rng, made = random.Random(2), []
    for _ in range(60):
        path = rng.choice("ab")
        choices = (["Fix Parser", "add docs"], ["ask", "do", "run"], "xy", ["executed", "failed"])
        made.insert(0, (delegate(*map(rng.choice, choices), path=path), path))
    since = made[40][0]["time"]
    tests = {
        "touched": (str(tmp_path / "a"), lambda turn, path: path == "a"),
        "workflow": ("do", lambda turn, path: turn["workflow"] == "do"),
        "since": (since, lambda turn, path: turn["time"] >= since),
        "failed": (True, lambda turn, path: turn["outcome"] == "failed"),
        "session": ("x", lambda turn, path: turn["session"] == "x"),
        "text": ("x pars", lambda turn, path: turn["objective"] == "Fix Parser"),
    }
    for switches in product([False, True], repeat=len(tests)):
        on = [name for name, switch in zip(tests, switches, strict=True) if switch]
        filters = {name: tests[name][0] if name in on else None for name in tests}
        expected = [each[0] for each in made if all(tests[name][1](*each) for name in on)]
        assert ledger.turns(**filters, limit=9) == expected[:9], on


def test_order_is_by_start_and_equal_times_are_kept(record, objectives):
    for line, started in [("ccc", 30), ("aaa", 10), ("bbb1", 20), ("bbb2", 20), ("bbb3", 20)]:
        record(line, started=started)
    assert objectives() == ["ccc", "bbb3", "bbb2", "bbb1", "aaa"]
    assert objectives(text="bbb", limit=2) == ["bbb3", "bbb2"]


def test_text_search_takes_any_substring_literally(record, objectives):
    rng = random.Random(3)
    pieces = ["a", "B", "É", " ", '"', "*", "%", "-", "(", " OR ", "\n", "😀"]
    lines = ["".join(rng.choices(pieces, k=rng.randint(1, 50))) for _ in range(40)]
    for line in lines:
        record(line)
    for line in lines:
        needle = line[rng.randrange(len(line)) :][: rng.choice([1, 2, 3, 5, 60])].swapcase()
        assert objectives(text=needle) == [x for x in lines[::-1] if needle.lower() in x.lower()]


def test_touched_takes_any_spelling_and_no_namesake(tmp_path, delegate, objectives):
    (tmp_path / "src").mkdir()
    (tmp_path / "link").symlink_to("src")
    delegate("wanted", path="link/../src/app.py")
    for namesake in ("app.py", "src2/app.py", "src.py"):
        delegate("namesake", path=namesake)
    for spelling in ("src/app.py", "link/./app.py", "src/"):
        assert objectives(touched=f"{tmp_path}/{spelling}") == ["wanted"]


def test_only_a_change_that_was_carried_out_touches(ledger, tmp_path, delegate, objectives):
    delegate("refused", path="f", error="no match")
    for outcome in ("declined", "executed"):
        turn = delegate(outcome, path="f", staged=True)
        assert objectives(touched=str(tmp_path / "f")) == []
        ledger.update_effect(ledger.turn(turn["turn_id"])["effects"][0], resolved_outcome=outcome)
    assert objectives(touched=str(tmp_path / "f")) == ["executed"]


def test_a_turn_is_found_by_unique_prefix(ledger, record, monkeypatch):
    for turn_id in ("ab1", "ab12", "ac"):
        monkeypatch.setattr(recording, "new_id", lambda turn_id=turn_id: turn_id)
        record(turn_id)
    assert ledger.turn("ab1")["turn"]["objective"] == "ab1"
    with pytest.raises(AmbiguousIdError, match="ab1 and ab12"):
        ledger.turn("ab")
    for unknown in ("", "b", "%", "\udc80"):
        with pytest.raises(NotFoundError, match="sigil log"):
            ledger.turn(unknown)


def test_status_questions_keep_to_their_session(ledger, delegate, record, monkeypatch):
    assert ledger.last_delegation("tty1") is None
    noon = time.mktime((2030, 5, 6, 12, 0, 0, 0, 0, -1))
    monkeypatch.setattr(time, "localtime", lambda real=time.localtime: real(noon))
    for objective, started in [("yesterday", -13), ("dawn", -11), ("now", 0)]:
        monkeypatch.setattr(time, "time", lambda started=started: noon + started * 3600)
        delegate(objective)
    delegate("elsewhere", session="tty2")
    record("ls")
    assert ledger.last_delegation("tty1")["objective"] == "now"
    today = {"input_tokens": 200, "output_tokens": 14, "model_calls": 2, "wall_ms": 0}
    assert ledger.cost_today("tty1") == today


def test_recent_commands_come_oldest_first(ledger, record, delegate):
    effects = [record(f"c{number}", started=1000.1 + number) for number in range(5)]
    record("elsewhere", session="tty2")
    delegate("the agent's", command="make", exit_status=0)
    assert ledger.commands("tty1", limit=2) == effects[-2:]
    assert ledger.commands("tty1", since=effects[2]["time"]) == effects[2:]


@pytest.mark.parametrize(
    ("filters", "cause"), [({"workflow": "aks"}, "ask, propose"), ({"limit": -1}, "0 or more")]
)
def test_a_bad_filter_is_named(ledger, filters, cause):
    with pytest.raises(InputError, match=cause):
        ledger.turns(**filters)


def test_the_work_of_a_query_does_not_grow_with_history(
    ledger, record, delegate, tmp_path, monkeypatch
):
    monkeypatch.setattr(search, "_SAMPLED_TURNS", 20)
    filters = [{}, {"failed": True}, {"workflow": "do"}, {"session": "tty1"}, {"text": "needle"}]
    filters += [{"touched": str(tmp_path / "f")}, {"failed": True, "workflow": "run"}]

    filters += [{"touched": str(tmp_path)}, {"text": "§"}, {"text": "fi"}]

    def steps_after(count):
        for number in range(count):
            record("filler", session="busy")
            if number % 5 == 0:
                delegate("busy folder", path="g")
        steps = []

        def ask_all(db):
            db.set_progress_handler(lambda: steps.append(1), 1)
            for each in filters:
                queries.turns(db, {**each, "limit": 5})
            queries.turns(db, {"session": "busy", "delegated": True, "limit": 1})
            queries.succeeded_in(db, str(tmp_path), 2)
            queries.cost_since(db, "busy", 0)
            queries.commands(db, "busy", 0, 5)

        ledger.ask(ask_all)
        return len(steps)

    delegate("needle", outcome="failed", path="f")
    assert steps_after(30) * 1.5 > steps_after(600)
