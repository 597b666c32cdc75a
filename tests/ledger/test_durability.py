import gzip
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sigil_ledger import journal, segments
from sigil_ledger.errors import DamagedError, NewerFormatError, StorageError
from sigil_ledger.files import locked
from sigil_ledger.ledger import Ledger

WRITER = """
    ledger = Ledger(state, segment_bytes=20_000)
    for number in range({count}):
        line = f"{{os.getpid()}} {{number}}"
        ledger.record_command(origin, line, exit_status=0, duration_ms=0)
        print(line)
"""


def append_raw(state, content):
    with (state / "events.jsonl").open("ab") as file:
        file.write(content)


def test_eight_processes_write_while_one_reads(start_python, objectives):
    children = [start_python(WRITER.format(count=60)) for _ in range(8)]
    acknowledged = []
    for child in children:
        acknowledged += child.stdout.read().splitlines()
        assert set(acknowledged) <= set(objectives())
    assert len(acknowledged) == 480
    assert sorted(objectives()) == sorted(acknowledged)


def test_eight_threads_share_one_ledger(state, origin, objectives):
    ledger = Ledger(str(state), segment_bytes=20_000)

    def work(number):
        ledger.begin_command(origin._replace(session=str(number)), "ls").finish(0)
        assert ledger.turns(failed=True) == []
        return len(ledger.commands(str(number)))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(80))) == [1] * 80
    assert len(objectives()) == 80


def test_a_line_torn_at_any_byte_harms_no_other(state, record, objectives):
    record("first")
    line = '{"objective":"é€😀'.encode()
    for length in range(1, len(line) + 1):
        append_raw(state, line[:length])
        assert len(objectives()) == length
        record("next")
    assert objectives() == ["next"] * len(line) + ["first"]


@pytest.mark.parametrize("text", ["a\u2028b\u2029\x85\r\n", "caf\udce9 \ud83d", "nul\0 'q\" 😀"])
def test_any_text_is_stored_and_found(ledger, state, record, objectives, text):
    record(text, session=text, output=text)
    assert objectives(session=text) == objectives(text=text) == [text]
    assert ledger.commands(text)[0]["output"] == text
    assert len((state / "events.jsonl").read_text().splitlines()) == 2


def test_malformed_lines_are_passed_over(state, record, objectives):
    record("one")
    turn = json.loads((state / "events.jsonl").read_text().splitlines()[0])
    changes = [{"time": "noon"}, {"time": 1e300}, {"objective": 3}, {"schema": ["x"]}]
    odd = [[], 7, {"type": "other"}, *({**turn, "turn_id": "x", **each} for each in changes)]
    append_raw(state, "".join(json.dumps(each) + "\n" for each in odd).encode() + b"\0\xff\n")
    record("two")
    assert objectives() == ["two", "one"]


def test_a_full_disk_is_a_typed_error_and_no_damage(state, record, start_python, objectives):
    record("before")
    before = (state / "events.jsonl").read_bytes()
    child = start_python(f"""
        import resource
        from sigil_ledger.errors import StorageError
        resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) + 600},) * 2)
        try:
            Ledger(state).record_command(origin, "lost", exit_status=0, duration_ms=0)
        except StorageError as error:
            print(error)
        print(Ledger(state).turns()[0]["objective"])
    """)
    message, answer = child.stdout.read().splitlines()
    assert "free some space" in message
    assert answer == "before"
    assert (state / "events.jsonl").read_bytes() == before
    assert objectives() == ["before"]


def test_a_suspended_writer_costs_an_error_not_a_hang(state, record, objectives, monkeypatch):
    monkeypatch.setattr(journal, "LOCK_PATIENCE_SECONDS", 0)
    record("one")
    with locked(str(state / "events.lock"), 0):
        with pytest.raises(StorageError, match="another sigil process"):
            record("two")
        assert objectives() == ["one"]


def test_rotation_keeps_every_segment_compressed(state, record, objectives):
    small = Ledger(str(state), segment_bytes=2000)
    lines = [f"echo {number}" for number in range(30)]
    for number, line in enumerate(lines):
        record(line, to=small)
        if number % 7 == 0:
            assert objectives(limit=1) == [line]
    segments.compress_all(str(state / "segments"))

    assert list(state.glob("segments/*.jsonl")) == []
    assert b"echo 0" in gzip.decompress((state / "segments/000001.jsonl.gz").read_bytes())
    assert objectives() == lines[::-1]
    (state / "ledger.sqlite3").unlink()
    assert objectives() == lines[::-1]


def test_a_damaged_segment_is_named_and_can_be_moved_away(state, record, objectives):
    for line in ("one", "two", "three"):
        record(line, to=Ledger(str(state), segment_bytes=1))
    segments.compress_all(str(state / "segments"))
    segment = state / "segments/000001.jsonl.gz"
    whole = segment.read_bytes()
    segment.write_bytes(whole[:40])
    with pytest.raises(DamagedError, match=r"000001\.jsonl\.gz"):
        objectives()
    segment.rename(f"{segment}.bad")
    assert objectives() == ["three", "two"]
    segment.write_bytes(whole)
    assert objectives() == ["three", "two", "one"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"not a database" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + b"\xa5" * (len(content) - 4096),
        lambda content: content[:-100],
    ],
)
def test_a_damaged_index_is_rebuilt(state, record, objectives, damage):
    record("one")
    objectives()
    index = state / "ledger.sqlite3"
    index.write_bytes(damage(index.read_bytes()))
    record("two")
    assert objectives() == ["two", "one"]
    with closing(sqlite3.connect(index)) as db:
        assert db.execute("SELECT count(*) FROM turns").fetchone() == (2,)


def test_the_index_follows_a_replaced_journal(state, record, objectives):
    record("old")
    objectives()
    (state / "events.jsonl").unlink()
    record("new")
    record("newer")
    assert objectives() == ["newer", "new"]
    (state / "events.jsonl").unlink()
    assert objectives() == []


def test_a_locked_index_stops_neither_recording_nor_queries(state, record, objectives):
    objectives()
    with closing(sqlite3.connect(state / "ledger.sqlite3")) as db:
        db.execute("BEGIN EXCLUSIVE")
        with locked(str(state / "ledger.lock"), 0):
            record("one")
        assert objectives() == ["one"]


def test_newer_formats_are_refused(ledger, state, record):
    record("one")
    ledger.turns()
    with closing(sqlite3.connect(state / "ledger.sqlite3")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(NewerFormatError, match=r"ledger\.sqlite3 has format version 99"):
        ledger.turns()
    (state / "ledger.sqlite3").unlink()
    append_raw(state, b'{"schema":"sigil.turn.v2"}\n')
    with pytest.raises(NewerFormatError, match=r"events\.jsonl has format version 2.*upgrade"):
        ledger.turns()
