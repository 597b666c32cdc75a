import hashlib
import json
import os
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from sigil_ledger import errors
from sigil_ledger.masking import KEYLESS
from sigil_ledger.prompts import rebuild_prompt, store_prompt
from sigil_ledger.session_folders import session_folder
from sigil_ledger.trace import TraceStore

TOOLS = [{"name": "edit", "properties": {"path": {}, "old": {}, "new": {}}}]


def request(*texts):
    messages = [{"role": "user", "content": text} for text in texts]
    return {"model": "m", "messages": messages, "tools": TOOLS, "stream": True}


def run_sql(store, statement):
    with closing(sqlite3.connect(store.path)) as db, db:
        return db.execute(statement).fetchall()


def test_the_id_is_the_hash_of_canonical_json(store):
    canonical = (
        '{"data":{"a":"é\u2028","b":1},"kind":"note","links":["x"],"schema":"sigil.note.v1"}'
    )
    object_id = "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()
    assert store.put("note", {"b": 1, "a": "é\u2028"}, ["x"]) == object_id
    assert store.put("note", {"a": "é\u2028", "b": 1}, ("x",)) == object_id
    assert store.get(object_id) == {"id": object_id, **json.loads(canonical)}
    assert run_sql(store, "SELECT count(*) FROM objects") == [(1,)]


def test_objects_are_found_by_ref_or_prefix(store):
    ids = [store.put("note", number) for number in range(17)]
    store.set_ref("turn/1", ids[0])
    store.set_ref("turn/1", ids[1])
    assert store.get("turn/1") == store.get(ids[1][7:15]) == store.get(ids[1])
    first_digits = [each[7] for each in ids]
    with pytest.raises(errors.AmbiguousIdError):
        store.get(max(first_digits, key=first_digits.count))
    for unknown in ("", "turn/2", "\udc80"):
        with pytest.raises(errors.NotFoundError):
            store.get(unknown)


def test_a_derivation_is_stored_once(store):
    source, result = store.put("note", 1), store.put("note", 2)
    ids = {store.derive("model", result, [source], {"n": 1}) for _ in range(2)}
    (derivation,) = store.derivations_of(result)
    assert list(derivation) == ["id", "producer", "output_id", "input_ids", "params", "created_at"]
    assert ({derivation["id"]}, derivation["input_ids"]) == (ids, [source])


def test_reading_makes_no_store_and_a_deleted_one_comes_back(store, state):
    assert store.derivations_of("x") == []
    assert not state.exists()
    store_prompt(store, request("a"))
    shutil.rmtree(state)
    assert rebuild_prompt(store, store_prompt(store, request("a", "b"))) == request("a", "b")


def test_threads_share_a_store(store):
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda number: store.get(store.put("note", number))["data"], range(40))
        assert list(found) == list(range(40))


def test_requests_rebuild_exactly_however_they_branch(store):
    rng, stored = random.Random(6), [([], store_prompt(store, request()))]
    for _ in range(60):
        texts = rng.choice(stored)[0][: rng.randint(0, 12)]
        texts += rng.choices(["a", "b", "\udce9", "\u2028"], k=rng.randint(0, 3))
        stored.append((texts, store_prompt(store, request(*texts))))
    for texts, prompt_id in stored:
        assert json.dumps(rebuild_prompt(store, prompt_id)) == json.dumps(request(*texts))
        assert store_prompt(store, request(*texts)) == prompt_id


def test_a_request_to_the_responses_api_rebuilds_too(store):
    body = {"instructions": "Be brief.", "input": [{"type": "message"}], "store": False}
    assert json.dumps(rebuild_prompt(store, store_prompt(store, body))) == json.dumps(body)


def test_a_request_is_masked_before_it_is_hashed(store, token):
    body = {"messages": [{"content": token}], "user": token}
    assert rebuild_prompt(store, store_prompt(store, body)) == KEYLESS.mask_value(body) != body


def test_a_surrogate_pair_in_halves_still_verifies(store):
    assert rebuild_prompt(store, store_prompt(store, request("\ud83d\ude00"))) == request("😀")


def test_prompts_grow_in_step_with_the_conversation(tmp_path):
    def size(length):
        store = TraceStore(str(tmp_path / str(length)))
        for count in range(length):
            store_prompt(store, request(*map(str, range(count)), f"only in request {count}"))
        return run_sql(store, "SELECT sum(length(body)) FROM objects")[0][0]

    assert size(80) < 4.2 * size(20)


def test_an_altered_component_or_another_kind_is_no_prompt(store):
    prompt_id = store_prompt(store, request("original"))
    with pytest.raises(errors.InputError, match="give the id of a prompt"):
        rebuild_prompt(store, store.put("note", 1))
    run_sql(store, "UPDATE objects SET body = replace(body, 'original', 'altered')")
    with pytest.raises(errors.DamagedError, match="no longer matches"):
        rebuild_prompt(store, prompt_id)


def test_a_newer_or_damaged_store_is_named(store):
    object_id = store.put("note", 1)
    run_sql(store, "PRAGMA user_version = 2")
    with pytest.raises(errors.NewerFormatError, match="upgrade"):
        store.get(object_id)
    Path(store.path).write_bytes(b"junk" * 100)
    with pytest.raises(errors.DamagedError, match="delete it"):
        store.put("note", 2)


def test_a_session_id_stays_inside_its_own_folder(state):
    ids = ["..", ".", "../x", "/etc", "a/b", "a%2Fb", "\0", "\udc80", "é" * 300, "é" * 301, "tty-1"]
    for session in ids:
        TraceStore(session_folder(str(state), session)).put("note", 1)
    assert len(list(state.glob("sessions/*/trace.sqlite3"))) == len(ids)
    assert "tty-1" in os.listdir(state / "sessions")
    with pytest.raises(errors.InputError, match="SIGIL_SESSION_ID"):
        session_folder(str(state), "")
