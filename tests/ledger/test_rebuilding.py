import gzip
import os
import random
import sqlite3
import threading
from contextlib import closing

import pytest

from sigil_ledger import batch, index, journal, queries, segments
from sigil_ledger.errors import IndexBusyError
from sigil_ledger.ledger import Ledger
from sigil_ledger.recording import new_turn

# Forks the writers, since starting Python 200 times would take longer than the writing.
KILLER = """
    import random, signal
    rng = random.Random(5)
    for pair in range(100):
        writers = []
        for _ in range(2):
            reader, writer = os.pipe()
            if (pid := os.fork()) == 0:
                ledger = Ledger(state, segment_bytes=30_000)
                for number in range(10**6):
                    line = f"{pair}-{len(writers)}-{number}"
                    ledger.record_command(origin, line, exit_status=0, duration_ms=0)
                    os.write(writer, line.encode() + b"\\n")
                    if number == 3 and writers:
                        ledger.turns(limit=1)
            os.close(writer)
            writers.append((pid, os.fdopen(reader)))
        for pid, acknowledged in writers:
            for _ in range(rng.randint(1, 8)):
                print(acknowledged.readline(), end="")
            sum(range(rng.randrange(20_000)))
            os.kill(pid, signal.SIGKILL)
            assert os.waitpid(pid, 0)[1] == signal.SIGKILL
            print(acknowledged.read(), end="")
"""


@pytest.fixture
def tiny_batches(monkeypatch):
    monkeypatch.setattr(journal, "BLOCK_BYTES", 1)
    monkeypatch.setattr(batch, "BLOCKS_PER_BATCH", 1)


def test_200_writers_killed_at_random_lose_nothing_acknowledged(start_python, ledger, objectives):
    killer = start_python(KILLER)
    acknowledged = set(killer.stdout.read().split())
    assert killer.wait() == 0
    assert len({line.rpartition("-")[0] for line in acknowledged}) == 200
    survivors = objectives()
    assert acknowledged <= set(survivors)
    ledger.reindex()
    assert objectives() == survivors


def test_the_prompt_does_not_wait_for_a_rebuild(state, ledger, record, tiny_batches, monkeypatch):
    effects = [record(f"echo {number}") for number in range(5)]
    monkeypatch.setattr(index, "HURRIED_SECONDS", 0)
    began, may_go_on = threading.Event(), threading.Event()
    slow = Ledger(str(state), progress=lambda share: (began.set(), may_go_on.wait()))
    rebuild = threading.Thread(target=slow.turns, daemon=True)
    rebuild.start()
    began.wait()
    with pytest.raises(IndexBusyError, match="being rebuilt"):
        ledger.last_delegation("tty1")
    assert ledger.commands("tty1") == effects
    record("meanwhile")
    may_go_on.set()
    assert len(ledger.turns()) == 6


def test_a_finished_rebuilds_share_is_not_told_again(ledger, record, tiny_batches, monkeypatch):
    record("one")
    assert len(ledger.turns()) == 1
    monkeypatch.setattr(index, "HURRIED_SECONDS", 0)
    with pytest.raises(IndexBusyError, match="is in use"):
        ledger.ask(lambda db: ledger.last_delegation("tty1"))


def test_a_rebuild_that_the_prompt_began_goes_on_alone(
    ledger, origin, record, tiny_batches, monkeypatch
):
    for number in range(20):
        record(f"echo {number}")
    monkeypatch.setattr(index, "HURRIED_SECONDS", 0)
    before = set(threading.enumerate())
    with pytest.raises(IndexBusyError):
        ledger.succeeded_in(origin.cwd, limit=1)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert ledger.succeeded_in(origin.cwd, limit=1) == ["echo 19"]


def test_the_size_of_batches_changes_no_answer(ledger, origin, request):
    rng, unfinished = random.Random(9), []
    for number in range(30):
        turn = ledger.begin_turn(origin, rng.choice(["do", "run"]), f"turn {number}")
        for step in range(rng.randint(0, 3)):
            turn.add_prompt(f"sha256:{step}")
            effect = turn.begin_effect("file_edit", path=rng.choice(["a/x", "a/y", "b"]))
            turn.finish_effect(effect, **rng.choice([{}, {"error": "refused"}]))
        unfinished.append(turn if rng.random() < 0.3 else turn.finish("executed"))
    filters = [{}, {"touched": os.path.join(origin.cwd, "a")}, {"workflow": "do", "text": "a/x"}]
    answers = [ledger.turns(**each) for each in filters]
    assert all(answers)
    request.getfixturevalue("tiny_batches")
    ledger.reindex()
    assert [ledger.turns(**each) for each in filters] == answers


@pytest.mark.parametrize("fate", ["lives", "dies after a batch", "cannot start"])
def test_a_rebuild_is_whole_whatever_becomes_of_its_helper(state, record, start_python, fate):
    for line in ("one", "two", "three"):
        record(line)
    rebuild = start_python(f"""
        from itertools import islice
        from sigil_ledger import batch, errors, journal, reading_ahead
        journal.BLOCK_BYTES = batch.BLOCKS_PER_BATCH = reading_ahead.WORTHWHILE_BYTES = 1

        def fork(real=os.fork):
            print("asked")
            if {fate!r} == "cannot start":
                raise BlockingIOError
            if not (helper := real()) and {fate!r} != "lives":
                reading_ahead.batches_after = lambda *given: islice(batch.batches_after(*given), 2)
            return helper

        os.fork = fork
        print(*(turn["objective"] for turn in Ledger(state).turns()))
        Ledger(state).journal.append({{"schema": "sigil.turn.v2"}})
        try:
            Ledger(state).turns()
        except errors.NewerFormatError:
            print("refused")
    """)
    assert rebuild.stdout.read() == "asked\nthree two one\nasked\nrefused\n"


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM turns",
        "DELETE FROM effects",
        "INSERT INTO search (search) VALUES ('delete-all')",
        "UPDATE turns SET session = 'other'",
        "DROP INDEX by_session",
    ],
)
def test_rows_that_are_lost_or_altered_come_back(state, ledger, record, objectives, change):
    effect = record("rm one")
    objectives()
    with closing(sqlite3.connect(state / "ledger.sqlite3")) as db, db:
        db.execute(change)
    assert (objectives(text="one"), ledger.commands("tty1")) == (["rm one"], [effect])


def test_any_page_may_be_overwritten_by_an_older_one(state, ledger, record, objectives):
    record("one")
    objectives()
    file, size = state / "ledger.sqlite3", 16384
    older = file.read_bytes()
    record("two")
    objectives()
    for start in range(0, len(older), size):
        with file.open("r+b") as opened:
            os.pwrite(opened.fileno(), older[start : start + size], start)
        assert objectives(session="tty1") == ["two", "one"] and objectives(text="two") == ["two"]


def test_verifying_mends_what_the_disk_changed_unseen(state, ledger, record, objectives):
    record("one")
    objectives()
    file = state / "ledger.sqlite3"
    before = file.stat()
    file.write_bytes(b"tty2".join(file.read_bytes().rsplit(b"tty1", 1)))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert objectives(session="tty1") == []
    ledger.ask(queries.verify)
    assert objectives(session="tty1") == ["one"]


def test_a_sound_index_is_not_built_again(state, ledger, record, objectives):
    objectives()
    with (state / "ledger.sqlite3").open() as first:
        record("one")
        assert objectives() == objectives() == ["one"]
        ledger.ask(queries.verify)
        assert os.fstat(first.fileno()).st_nlink == 1


def test_a_journal_that_was_edited_in_place_is_followed(state, record, objectives):
    record("rm one")
    record("last")
    objectives()
    file = state / "events.jsonl"
    file.write_bytes(file.read_bytes().replace(b"rm one", b"rm two"))
    assert objectives() == ["last", "rm two"] and objectives(text="one") == []


def test_records_are_found_wherever_their_segment_has_gone(state, record, objectives):
    lines = [f"{number} {'x' * 25_000 * number}" for number in range(5)]
    for line in lines:
        record(line, to=Ledger(str(state), segment_bytes=140_000))
        assert objectives(limit=1) == [line]
    segments.compress_all(str(state / "segments"))
    with (state / "ledger.sqlite3").open() as first:
        assert objectives() == lines[::-1]
        by_hand = state / "segments/000001.jsonl.gz"
        by_hand.write_bytes(gzip.compress(gzip.decompress(by_hand.read_bytes())))
        assert objectives() == lines[::-1]
        assert os.fstat(first.fileno()).st_nlink == 1


def test_unknown_workflows_and_fields_are_kept(ledger, origin):
    turn = {**new_turn(origin, "novel", "new kind", (), False), "extra": {"a": [1]}}
    ledger.journal.append(turn)
    assert ledger.turns(delegated=True, text="new kind") == [turn]
    ledger.journal.append({**turn, "turn_id": "odd", "outcome": "running"})
    assert len(ledger.turns()) == 2


def test_successes_are_of_one_directory_newest_first_and_once(ledger, origin, record):
    for line, status in [("make", 0), ("caf\udce9", 0), ("typo", 127), ("make", 0)]:
        record(line, exit_status=status)
    ledger.record_command(origin._replace(cwd="/"), "elsewhere", exit_status=0, duration_ms=0)
    ledger.begin_turn(origin, "do", "no command").finish("executed")
    assert ledger.succeeded_in(origin.cwd + "/.", limit=9) == ["make", "caf\udce9"]
    assert ledger.succeeded_in(origin.cwd, limit=1) == ["make"]
