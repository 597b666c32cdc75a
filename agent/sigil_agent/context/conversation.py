"""The messages so far: masked, appended to between compactions, and valid for a strict server."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import replace

from sigil_agent.context.excerpt import Mask, excerpt
from sigil_agent.models.base import ECHO, Json, Reply, ToolCall
from sigil_agent.models.loose_json import json_object

_NO_ANSWER = "(no answer)"


class Conversation:
    def __init__(self, messages: Iterable[Json], mask: Mask) -> None:
        self.messages = list(messages)
        self._mask = mask
        self._follow_ups = 0

    def add_question(self, text: str) -> None:
        self._close_turn()
        self.messages.append({"role": "user", "content": self._clean(text)})

    def add_follow_up(self, text: str) -> None:
        """A question of Sigil's own, within the user's turn."""
        self.add_question(text)
        self._follow_ups += 1

    def add_reply(self, reply: Reply) -> list[ToolCall]:
        """Returns the reply's calls, under the ids by which they must be answered."""
        text = reply.text if reply.text.strip() or reply.calls else _NO_ANSWER
        message: Json = {"role": "assistant", "content": self._clean(text)}
        if reply.echo:
            message[ECHO] = self._clean_values(reply.echo)
        self.messages.append(message)
        calls = []
        for call in reply.calls:
            calls.append(replace(call, id=self._unused_id(call.id)))
            message.setdefault("tool_calls", []).append(self._stored_call(calls[-1]))
        return calls

    def add_result(self, call_id: str, text: str) -> None:
        self.messages.append(
            {"role": "tool", "tool_call_id": call_id, "content": self._clean(text)}
        )

    def answer_open_calls(self, text: str) -> None:
        answered = {message.get("tool_call_id") for message in self.messages}
        for call_id in self._call_ids():
            if call_id not in answered:
                self.add_result(call_id, text)

    def revise_result(self, call_id: str, text: str) -> bool:
        """Replace a result of the latest reply. False if the conversation has moved on since."""
        for index in reversed(range(len(self.messages))):
            message = self.messages[index]
            if message["role"] != "tool":
                break
            if message["tool_call_id"] == call_id:
                self.messages[index] = {**message, "content": self._clean(text)}
                return True
        return False

    def mentions(self, text: str) -> bool:
        return any(text in message["content"] for message in self.messages)

    def with_messages(self, messages: Iterable[Json]) -> "Conversation":
        return Conversation(messages, self._mask)

    def shortened(self, text: str, limit: int) -> str:
        return excerpt(text, limit, self._clean)

    def adopt_last_turn(self, other: "Conversation") -> None:
        """Append the last turn of a conversation that went on at the same time as this one."""
        self._close_turn()
        ids = {call_id: self._unused_id(call_id) for call_id in other._call_ids()}
        for message in other.messages[other._turn_starts()[-1 - other._follow_ups :][0] :]:
            copy = dict(message)
            if "tool_call_id" in copy:
                copy["tool_call_id"] = ids[copy["tool_call_id"]]
            if "tool_calls" in copy:
                copy["tool_calls"] = [{**c, "id": ids[c["id"]]} for c in copy["tool_calls"]]
            self.messages.append(copy)

    def _close_turn(self) -> None:
        """Some chat templates refuse a question that does not follow an answer."""
        self.answer_open_calls("No result: the turn was interrupted.")
        if self.messages and self.messages[-1]["role"] != "assistant":
            self.messages.append({"role": "assistant", "content": _NO_ANSWER})

    def _stored_call(self, call: ToolCall) -> Json:
        arguments = self._clean_values(json_object(call.arguments) or {})
        function = {
            "name": self._clean(call.name) or "unnamed",
            "arguments": json.dumps(arguments, ensure_ascii=False),
        }
        return {"id": call.id, "type": "function", "function": function}

    def _clean_values(self, value: object) -> object:
        if isinstance(value, dict):
            return {self._clean(key): self._clean_values(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._clean_values(item) for item in value]
        return self._clean(value) if isinstance(value, str) else value

    def _clean(self, text: str) -> str:
        # Undecodable bytes in arguments and file names arrive as surrogates, which servers refuse.
        return self._mask(text.encode(errors="replace").decode())

    def _unused_id(self, wanted: str) -> str:
        usable = wanted and wanted.isascii() and wanted not in self._call_ids()
        # Mistral's template accepts only ids of nine letters and digits.
        return wanted if usable else "c" + secrets.token_hex(4)

    def _call_ids(self) -> list[str]:
        return [call["id"] for message in self.messages for call in message.get("tool_calls", ())]

    def _turn_starts(self) -> list[int]:
        return [index for index, message in enumerate(self.messages) if message["role"] == "user"]
