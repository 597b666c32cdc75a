"""A long session with interruptions, resizes and a faulty server.

SIGIL_SOAK_COMMANDS=10000 runs it at full length, which takes a few minutes.
"""

import os
import random
import subprocess
import sys
import threading
from collections import Counter

import pytest

from support.model_server import calls, fails, says
from support.terminal import ENTER, ctrl

COMMANDS = int(os.environ.get("SIGIL_SOAK_COMMANDS", 300))
COMMANDS_A_TURN = 20
pytestmark = [
    pytest.mark.timeout(120 + COMMANDS),
    pytest.mark.skipif(sys.platform != "linux", reason="reads /proc"),
]


def burst(sigil, chance, numbers):
    """Typed on without waiting for any prompt, in pieces of any size."""
    keys = "".join(f"echo {number} >> got{ENTER}" for number in numbers)
    keys += f"echo 'up to' {numbers[-1]}{ENTER}"
    while keys:
        size = chance.choice([1, 1, 1, 3, 40])
        sigil.type(keys[:size])
        sigil.pump(0.0005)
        keys = keys[size:]
        if chance.random() < 0.005:
            sigil.resize(chance.randrange(60, 120), 24)
    sigil.wait_until(lambda: b"up to %d\r\n" % numbers[-1] in sigil.received and sigil.is_editing())


def interrupt(sigil, keys, has_begun):
    sigil.type(keys)
    sigil.wait_until(has_begun)
    prompts = sigil.received.count(b"\x1b[?2004h")
    sigil.type(ctrl("c"))
    sigil.wait_until(lambda: sigil.received.count(b"\x1b[?2004h") > prompts, "a prompt")


def turn(sigil, server, chance):
    requests = len(server.requests)
    match chance.randrange(5):
        case 0:
            server.script(says("Wait", threading.Event()))
            interrupt(sigil, ", stall" + ENTER, lambda: len(server.requests) > requests)
        case 1:
            server.script(chance.choice([fails(400, "no"), says("a", "b", "c").dying()]))
            sigil.run(", fail")
        case 2:
            server.script(calls("bash", command="true"), "Done.")
            sigil.run(",,, work")
        case _:
            server.script("An **answer**.")
            sigil.run(", ask")
    if chance.random() < 0.3:
        interrupt(sigil, "echo dropped >> got", lambda: "dropped" in sigil.cursor_line())


def usage(pid):
    resident = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) // 1024
    return resident, len(os.listdir(f"/proc/{pid}/fd")), len(os.listdir(f"/proc/{pid}/task"))


def test_no_key_or_record_is_lost_and_nothing_grows(sigil, server, ledger):
    chance = random.Random(COMMANDS)
    samples = []
    for first in range(0, COMMANDS, COMMANDS_A_TURN):
        burst(sigil, chance, range(first, first + COMMANDS_A_TURN))
        turn(sigil, server, chance)
        samples.append(usage(sigil.process.pid))
        del sigil.received[:-1000], sigil.screen.scrollback[:]
    sigil.run("?")

    assert (sigil.home / "got").read_text().split() == [str(n) for n in range(COMMANDS)]
    turns = ledger(sigil)
    recorded = [t["objective"] for t in turns if t["objective"].endswith(">> got")]
    assert recorded == [f"echo {number} >> got" for number in range(COMMANDS)]
    assert Counter(t["workflow"] == "run" for t in turns)[False] == COMMANDS // COMMANDS_A_TURN

    fifth = len(samples) // 5
    early, late = (
        [*map(min, zip(*part, strict=True))]
        for part in (samples[fifth : 2 * fifth], samples[-fifth:])
    )
    print(f"MB, descriptors, threads: {early} early, {late} late")
    assert late[0] <= early[0] + 4
    assert late[1] <= early[1] + 2
    assert late[2] <= early[2] + 2
