"""Generated histories for the ledger's benchmark: mostly shell commands, a tenth delegations."""

import os
import random
import time
from collections.abc import Iterator

from sigil_ledger import segments
from sigil_ledger.encoding import json_line
from sigil_ledger.journal import SEGMENT_BYTES
from sigil_ledger.ledger import Ledger
from sigil_ledger.prompts import store_prompt
from sigil_ledger.recording import new_effect, new_turn
from sigil_ledger.records import Origin
from sigil_ledger.session_folders import session_folder
from sigil_ledger.trace import TraceStore

SESSIONS = 1000
PROJECT = "/home/user/project"
_YEAR_SECONDS = 365 * 86400
_COMMANDS = (
    "git status",
    "git commit -m 'Fix case {n}'",
    "cargo test module_{n}",
    "vim src/file_{n}.py",
    "ls -la",
    "grep -rn needle_{n} src",
    "docker compose up -d service{n}",
)


def write_history(state_dir: str, records: int) -> None:
    """A journal of `records` lines over the past year, rotated and compressed as in use."""
    active, folder = os.path.join(state_dir, "events.jsonl"), os.path.join(state_dir, "segments")
    os.makedirs(state_dir)
    lines = _lines(records)
    while True:
        with open(active, "wb") as file:
            while file.tell() < SEGMENT_BYTES and (line := next(lines, None)):
                file.write(line)
        if not line:
            break
        segments.add(folder, active)
    segments.compress_all(folder)


def converse(state_dir: str, session: str, turns: int) -> None:
    """One conversation, each request holding all that came before it."""
    ledger, store = Ledger(state_dir), TraceStore(session_folder(state_dir, session))
    messages = [{"role": "system", "content": "You help in a shell. " * 20}]
    for number in range(turns):
        question = f"what does step {number} of {session} do? 🤔"
        answer = f"Step {number} of {session} builds the project. " * 8
        messages.append({"role": "user", "content": question})
        turn = ledger.begin_turn(Origin(session, PROJECT), "ask", question)
        prompt_id = store_prompt(store, {"model": "local-model", "messages": messages})
        turn.add_prompt(prompt_id)
        reply_id = store.put("assistant_message", {"text": answer}, [prompt_id])
        store.derive("model", reply_id, [prompt_id])
        record = turn.finish("answered")
        store.set_ref(f"turn/{turn.id}", store.put("turn", record, [prompt_id, reply_id]))
        messages.append({"role": "assistant", "content": answer})


def _lines(records: int) -> Iterator[bytes]:
    rng, turns, now = random.Random(0), records // 2, time.time()
    for number in range(turns):
        origin = Origin(f"session-{number * SESSIONS // turns}", PROJECT)
        pair = _delegation(rng, origin) if rng.random() < 0.1 else _command(rng, origin)
        for record in pair:
            record["time"] = now - _YEAR_SECONDS * (1 - number / turns)
            yield json_line(record)


def _command(rng: random.Random, origin: Origin) -> tuple[dict, dict]:
    line = rng.choice(_COMMANDS).format(n=rng.randrange(10_000))
    status = int(rng.random() < 0.1)
    turn = new_turn(origin, "run", line, (), staged=False)
    effect = new_effect(turn, "command", staged=False)
    effect |= {"command": line, "exit_status": status, "duration_ms": rng.randrange(2000)}
    turn |= {"outcome": "failed" if status else "executed", "effect_ids": [effect["effect_id"]]}
    return turn, effect


def _delegation(rng: random.Random, origin: Origin) -> tuple[dict, dict]:
    path = f"{PROJECT}/src/file_{rng.randrange(200)}.py"
    turn = new_turn(origin, "do", f"fix the parser in {path}", ("read", "edit"), staged=False)
    effect = new_effect(turn, "file_edit", staged=False)
    before, after, prompt = (f"sha256:{rng.randbytes(32).hex()}" for _ in range(3))
    effect |= {"path": path, "before_hash": before, "after_hash": after}
    turn |= {
        "outcome": "executed",
        "effect_ids": [effect["effect_id"]],
        "prompt_object_ids": [prompt],
        "cost": {"input_tokens": 900, "output_tokens": 80, "model_calls": 1, "wall_ms": 2100},
    }
    return turn, effect
