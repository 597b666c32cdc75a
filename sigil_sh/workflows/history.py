"""A session's conversation between turns."""

import os

from sigil_agent.context.conversation import Conversation
from sigil_agent.models.base import Json, Reply
from sigil_sh.workflows.documents import Content, Document
from sigil_sh.workflows.session import Session


class History:
    """No lock is held while a turn runs, so another may have been saved in the meantime."""

    def __init__(self, session: Session) -> None:
        path = os.path.join(session.folder, "conversation.json")
        self._document = Document(path, lambda: {"messages": []}, _holds_messages, session.masker)
        self._masker = session.masker
        self._loaded: list[Json] = []
        self.conversation = Conversation([], session.masker.mask)

    def load(self) -> None:
        self._loaded = self._document.read()["messages"]
        # A variable may have made a secret of something since then.
        self.conversation = self.conversation.with_messages(self._masker.mask_value(self._loaded))

    def tell(self, news: str) -> None:
        """Add to the stored conversation what happened outside it."""
        self.load()
        self.conversation.add_question(news)
        self.conversation.add_reply(Reply("Noted."))
        self.save()

    def save(self) -> None:
        with self._document.editing() as content:
            merged = self.conversation
            if content["messages"] != self._loaded:
                merged = merged.with_messages(content["messages"])
                merged.adopt_last_turn(self.conversation)
            content["messages"] = merged.messages


def _holds_messages(content: Content) -> bool:
    messages = content["messages"]
    return isinstance(messages, list) and all(
        isinstance(each["role"], str) and isinstance(each["content"], str) for each in messages
    )
