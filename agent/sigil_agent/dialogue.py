"""Getting the model's next reply, with the conversation compacted whenever it must be."""

import json
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from sigil_agent.context import compaction
from sigil_agent.context.budget import Budget, tokens_in, tokens_of
from sigil_agent.context.conversation import Conversation
from sigil_agent.context.prompt import SUMMARY_REQUEST, SYSTEM_PROMPT, as_data
from sigil_agent.events import Compacted, Compacting, Event, Requesting
from sigil_agent.interrupt import Interrupt
from sigil_agent.models.base import (
    Adapted,
    ContextOverflow,
    Json,
    Model,
    ModelError,
    Reply,
    TextDelta,
)

_SYSTEM = {"role": "system", "content": SYSTEM_PROMPT}
_MOST_LASTING = 2


@dataclass
class Dialogue:
    model: Model
    conversation: Conversation
    budget: Budget
    interrupt: Interrupt
    essentials: Sequence[str] = ()
    """What must outlast any compaction word for word: instructions, and the objective."""
    compactions: int = 0
    _lasting: Sequence[str] = ()

    def keep_last_message(self) -> None:
        """Have it outlast compactions. Only the newest few do, lest they fill the window."""
        text = self.conversation.messages[-1]["content"]
        self._lasting = [*(each for each in self._lasting if each != text), text][-_MOST_LASTING:]

    def reply(self, tools: list[Json]) -> Generator[Event, None, Reply]:
        fixed = _fixed_tokens(tools)
        if self._size() + fixed > self.budget.request_tokens:
            yield from self._compact(tools, self.budget.request_tokens - fixed)
        try:
            reply = yield from self._ask(self.conversation.messages, tools)
        except ContextOverflow as overflow:
            size = self._size()
            self.budget.window = overflow.window or self.budget.window
            self.budget.calibrate(size + fixed, overflow.tokens)
            room = min(self.budget.request_tokens - fixed, size * 2 // 3)
            yield from self._compact(tools, room)
            if self._size() >= size:
                raise
            reply = yield from self._ask(self.conversation.messages, tools)
        self.budget.calibrate(self._size() + fixed, reply.input_tokens)
        return reply

    def compact(self, tools: list[Json]) -> Generator[Event, None, None]:
        """Replace it all with a summary. Raises ModelError, and then nothing is changed."""
        yield Compacting()
        before, room = self._size(), self.budget.request_tokens - _fixed_tokens(tools)
        summary = yield from self._summary(self.conversation.messages, tools, room)
        if not summary:
            raise ModelError("the model gave no summary")
        if tokens_of(turn := compaction.summary_turn(summary, (), ())) < before:
            self.conversation.messages = turn
        yield Compacted(before, self._size())

    def start_over(self, question: str) -> None:
        """Keep what was asked and read, but no call: a small model copies those that it sees."""
        texts = (each["content"] for each in self.conversation.messages if each["role"] == "tool")
        read = self.conversation.shortened(
            "\n\n".join(dict.fromkeys(texts)), self.budget.piped_bytes
        )
        self.conversation.messages = []
        self.conversation.add_question(
            "\n\n".join([*self.essentials, as_data("what you have read", read), question])
        )

    def prefill(self, tools: list[Json]) -> None:
        """Have the server read the conversation, unless compaction is about to rewrite it."""
        if self._size() + _fixed_tokens(tools) <= self.budget.request_tokens:
            request = self.model.request([_SYSTEM, *self.conversation.messages], tools)
            for _ in self.model.stream(request | {"max_tokens": 1}, self.interrupt):
                pass

    def _ask(self, messages: list[Json], tools: list[Json]) -> Generator[Event, None, Reply]:
        while True:  # Each quirk is learnt at most once.
            self.interrupt.check()
            request = self.model.request([_SYSTEM, *messages], tools)
            yield Requesting(request)
            self.interrupt.check()  # Whoever took that event may have waited.
            with suppress(Adapted):
                reply = yield from self.model.stream(request, self.interrupt)
                yield reply
                return reply

    def _compact(self, tools: list[Json], room: int) -> Generator[Event, None, None]:
        """Go well under `room`, since every compaction costs the server its cache."""
        yield Compacting()
        messages, before = self.conversation.messages, self._size()
        fitted = compaction.aged(messages, self._lasting)
        older, kept = compaction.split(messages, room // 3)
        if tokens_of(fitted) > room * 2 // 3 and older:
            summary = ""
            with suppress(ModelError):
                summary = yield from self._summary(older, tools, room)
            summary = summary or self._within(room, compaction.outline(older))
            essentials = [*self.essentials, *self._lasting]
            fitted = [*compaction.summary_turn(summary, essentials, kept), *kept]
        self.conversation.messages = compaction.shrunk(fitted, room)
        self.compactions += 1
        yield Compacted(before, self._size())

    def _summary(
        self, older: list[Json], tools: list[Json], room: int
    ) -> Generator[Event, None, str]:
        """Asked at the end of what the server has already read, so that its cache serves."""
        limit = self._summary_bytes(room)
        asking = self.conversation.with_messages(compaction.shrunk(older, room))
        asking.add_question(SUMMARY_REQUEST.format(words=limit // 8))
        text = ""
        with closing(self._ask(asking.messages, tools)) as events:
            for event in events:
                if not isinstance(event, TextDelta):
                    yield event
                elif len(text := text + event.text) > limit:
                    yield Reply(text, cut_off=True)
                    break
        return self._within(room, text.strip())

    def _within(self, room: int, summary: str) -> str:
        return self.conversation.shortened(summary, self._summary_bytes(room))

    def _summary_bytes(self, room: int) -> int:
        return min(self.budget.summary_bytes, max(room, 200))

    def _size(self) -> int:
        return tokens_of(self.conversation.messages)


def _fixed_tokens(tools: list[Json]) -> int:
    return tokens_of([_SYSTEM]) + tokens_in(json.dumps(tools))
