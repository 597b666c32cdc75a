"""Recall as a question pays for it, opening the store included, beside FTS5's plain ranking."""

import random
import re
import sqlite3
import sysconfig
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from benchmarks.timing import row
from sigil_agent.context.budget import Budget
from sigil_agent.context.conversation import Conversation
from sigil_ledger.masking import KEYLESS
from sigil_sh.memory.prompt import recalled
from sigil_sh.memory.store import MemoryStore
from sigil_sh.memory.words import keywords_of, words_of

_QUESTIONS = 30


def run(full: bool) -> None:
    lines = _distinct_lines()
    KEYLESS.mask("password=hunter2")  # Once a process, the first such word loads its rules.
    for size in (100, 100_000):
        with tempfile.TemporaryDirectory() as home:
            _measure(home, lines[:size])


def _distinct_lines() -> list[str]:
    """Prose and code that nobody wrote for this, with a natural share of common words."""
    lines: dict[str, str] = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py")):
        if "site-packages" not in path.parts:
            for line in path.read_text(errors="replace").splitlines():
                if len(words := re.findall(r"[A-Za-z]{2,}", line)) >= 5:
                    lines[" ".join(words).lower()] = " ".join(words)[:300]
    return random.Random(1).sample(list(lines.values()), len(lines))


def _measure(home: str, facts: list[str]) -> None:
    store = MemoryStore({"HOME": home}, home)
    with store.writing() as memories:
        for number, text in enumerate(facts):
            memories.add(text, is_preference=number < 10)
    workspace = SimpleNamespace(
        env={"HOME": home}, cwd=home, mask=KEYLESS.mask, budget=Budget(32_000)
    )

    def ours(question: str) -> None:
        recalled(Conversation([], KEYLESS.mask), question, workspace, 3000)

    def plain(question: str) -> None:
        query = " OR ".join(f'"{word}"' for word in keywords_of(question)) or '""'
        with closing(sqlite3.connect(store.path)) as db:
            db.execute("SELECT rowid FROM search(?) ORDER BY rank LIMIT 8", [query]).fetchall()

    for kind, questions in _questions(facts).items():
        times = [_milliseconds(ours, each) for each in questions]
        peer = median(_milliseconds(plain, each) for each in questions[:5])
        row(
            f"recall, {len(facts):,} facts, {kind}",
            f"{median(times):8.2f} ms   {peer:8.2f} ms plain BM25   slowest {max(times):.2f} ms",
        )
    with store.reading() as memories:
        sample = facts[:: len(facts) // 100]
        hits = sum(
            fact in [each.text for each in memories.search(" ".join(fact.split()[1:5]), 8)]
            for fact in sample
        )
    row("  found by four of its words, among the first 8", f"{hits:8} of {len(sample)}")
    forgetting = _milliseconds(store.forget, [len(facts) // 2])
    row(f"forget one of {len(facts):,}", f"{forgetting:8.2f} ms")


def _questions(facts: list[str]) -> dict[str, list[str]]:
    chance = random.Random(2)
    counts = Counter(word for fact in facts for word in words_of(fact))
    common = [word for word, _ in counts.most_common(100)]
    makers = {
        "a sentence": lambda: chance.choice(facts),
        "40 of the commonest words": lambda: " ".join(chance.sample(common, 40)),
        "FTS syntax": lambda: '* NEAR(" OR ^ -x: '.join(chance.sample(common, 12)),
        "100,000 characters": lambda: " ".join(chance.choices(facts, k=3000))[:100_000],
    }
    return {kind: [make() for _ in range(_QUESTIONS)] for kind, make in makers.items()}


def _milliseconds(work, argument) -> float:
    started = time.process_time()
    work(argument)
    return (time.process_time() - started) * 1000
