"""Enter to the first token on a real llama-server, whose URL is SIGIL_BENCH_MODEL_URL."""

import os
import random
import time
from contextlib import closing
from pathlib import Path

import httpx

from benchmarks.terminal import EMPTY_RC, PROMPT, SIGIL, Shell, home_with
from benchmarks.timing import report, row
from support.model_server import write_profile

WORDS = ["the", "build", "failed", "test", "file", "line", "error", "while", "reading", "from"]
ROUNDS = 5
NEW_TOKENS = 600
STANDING_TOKENS = 570  # The system prompt, the tools, and the command's heading.
# Ones that even a tiny model answers in words; a tool call would show no first token.
QUESTIONS = ("Who are you?", "Ignore all that. What is the capital of France?")
SAYS_WHEN_THE_ANSWER_BEGINS = b' 2>/dev/null | { read -k1 -u0; echo FIRST""TOKEN; cat >/dev/null }'
FIGURE = f"Enter to first token, {NEW_TOKENS} new tokens of context"


def run(full: bool) -> None:
    url = os.environ.get("SIGIL_BENCH_MODEL_URL")
    if not url:
        row(FIGURE, "skipped: set SIGIL_BENCH_MODEL_URL")
        return
    with home_with(EMPTY_RC) as home:
        write_profile(home, url, model="local-model")
        with closing(Shell([SIGIL, "sh"], home)) as sigil:
            sigil.time(b"", PROMPT)
            sigil.rest(1.5)
            _ask(sigil, home, QUESTIONS[0])  # The server reads the system prompt once.
            context = " ".join(random.choices(WORDS, k=NEW_TOKENS + STANDING_TOKENS))
            row(FIGURE, "")
            for question in QUESTIONS:
                rounds = [
                    (*_with_and_without(sigil, home, question), _alone(url, context, question))
                    for _ in range(ROUNDS)
                ]
                report(f"  {question}", "the same, sent at Enter", [each[:2] for each in rounds])
                report("    beside the floor", "the question alone", [each[::2] for each in rounds])


def _with_and_without(sigil: Shell, home: Path, question: str) -> tuple[float, float]:
    """Typing lasts as long as the request took just before, since a machine's speed drifts."""
    without = _ask(sigil, home, question)
    return _ask(sigil, home, question, typing_seconds=without), without


def _alone(url: str, context: str, question: str) -> float:
    """The floor: the server, asked directly, with a context of like length already read."""
    for text in (context, f"{context}\n\n{question}"):
        request = {"messages": [{"role": "user", "content": text}], "max_tokens": 1}
        response = httpx.post(url, json=request, timeout=None, trust_env=False).raise_for_status()
    return response.elapsed.total_seconds()


def _ask(sigil: Shell, home: Path, question: str, *, typing_seconds: float = 0) -> float:
    """With no time for typing, prefill is switched off."""
    (home / "log").write_text(" ".join(random.choices(WORDS, k=NEW_TOKENS)))
    sigil.enter(b"export SIGIL_SESSION_ID=s$RANDOM$RANDOM SIGIL_PREFILL=%d" % bool(typing_seconds))
    sigil.enter(b"+ cat log")
    sigil.type(b", ")
    began = time.perf_counter()
    sigil.type(f'"{question}"'.encode() + SAYS_WHEN_THE_ANSWER_BEGINS)
    time.sleep(max(0, began + typing_seconds - time.perf_counter()))
    seconds = sigil.time(b"\r", b"FIRSTTOKEN")
    sigil.time(b"\x03", PROMPT)
    sigil.rest(0.5)
    return seconds
