"""The way from a profile to a model that is ready to be asked."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

from sigil_agent.interrupt import Cancelled, Interrupt
from sigil_agent.models.base import (
    Busy,
    ContextOverflow,
    Json,
    Model,
    ModelError,
    Streaming,
    Unauthorized,
    Unreachable,
)
from sigil_agent.models.chat import ChatModel
from sigil_agent.models.codex import CodexModel
from sigil_agent.models.codex_login import CodexLogin
from sigil_agent.models.dialect import Kind, hosted_kind
from sigil_agent.models.endpoint import Endpoint
from sigil_agent.models.route import Route
from sigil_agent.models.survey import Survey, survey
from sigil_sh.config.keys import api_key
from sigil_sh.config.places import places
from sigil_sh.config.profile_fields import CODEX_API
from sigil_sh.config.profiles import Profile, profiles_path
from sigil_sh.config.settings import Env, folder, home, timeout_seconds
from sigil_sh.local_model.server import LocalServer
from sigil_sh.workflows.server_facts import FactsFile


class ModelLink:
    def __init__(self, profile: Profile, env: Env, cwd: str) -> None:
        """Raises ConfigError. Touches no network."""
        self.profile = profile
        self._env = env
        self._cwd = cwd
        self._places = places(env, cwd)
        self._key = api_key(profile, env)
        self._endpoint = Endpoint(
            Route.to(profile.url, env),
            timeout_seconds(env, "ZETA_MODEL_FIRST_OUTPUT_TIMEOUT_SECONDS", 600),
            timeout_seconds(env, "ZETA_MODEL_IDLE_TIMEOUT_SECONDS", 120),
        )
        self._file = FactsFile(self._places.state_dir, profile)
        self.facts = self._file.read()

    @property
    def window(self) -> int:
        return self.facts.window_for(self.profile)

    def model(self) -> Model:
        name, thinking = self.profile.model, self.profile.thinking
        if self.profile.api == CODEX_API:
            session = uuid.uuid5(uuid.NAMESPACE_URL, ascii(self._places.session_dir))
            login = codex_login(self._env, self._cwd)
            return CodexModel(self._endpoint, name, thinking, login, str(session))
        kind = hosted_kind(self.profile.url) or self.facts.kind
        return ChatModel(self._endpoint, name, thinking, self._key, kind, self.facts.quirks)

    @contextmanager
    def opened(self, interrupt: Interrupt, say: Callable[[str], None]) -> Iterator[None]:
        """Keep the server running for this block. Raises ModelError or Cancelled.

        Only the very first question waits for a survey. Later ones renew it after their answer.
        """
        local = LocalServer(self.profile, self._env) if self.profile.gguf else None
        before = replace(self.facts, quirks=set(self.facts.quirks))
        with local.in_use(interrupt, say) if local else nullcontext():
            try:
                if not self.facts.surveyed:
                    self._learn(interrupt)
                yield
                if self.facts.is_stale(self.profile):
                    with suppress(Cancelled):
                        self._learn(interrupt)
                    # One that gives replies but no survey must not delay every question.
                    self.facts.surveyed = time.time()
            finally:
                if self.facts != before:
                    self._file.write(self.facts)

    def survey(self, interrupt: Interrupt) -> Survey:
        """Raises ModelError or Cancelled."""
        found = survey(self._endpoint.route, self._key, interrupt, self.profile.model)
        self.facts.take(found, self.profile)
        return found

    def explain(self, error: Exception | None) -> str:
        """The failure, and on a line of its own the next step."""
        return f"{self.profile.model} at {self.profile.public_url}: {error}\n{self.advice(error)}"

    def advice(self, error: Exception | None) -> str:
        path = profiles_path(self._env)
        if isinstance(error, ContextOverflow):
            return "give it less input, or start the server with a larger context"
        if isinstance(error, Unauthorized):
            if self.profile.api == CODEX_API:
                return "run `codex login`"
            name = self.profile.api_key_env
            return f"check the key in ${name}" if name else f"name a key with api_key_env in {path}"
        if isinstance(error, Busy):
            return "try again later, or choose another profile with `sigil model use`"
        if self.profile.source == "builtin" or self.profile.gguf:
            return f"run `sigil model setup`, or set a profile in {path}"
        if isinstance(error, Unreachable):
            return f"start its server, or change the profile in {path}"
        return f"run `sigil doctor`, or change the profile in {path}"

    def _learn(self, interrupt: Interrupt) -> None:
        if self.profile.api == CODEX_API:
            return
        try:
            self.survey(interrupt)
        except (Busy, Unreachable):
            pass
        except ModelError:
            self.facts.take(Survey(Kind.OTHER), self.profile)


def codex_login(env: Env, cwd: str) -> CodexLogin:
    codex_home = folder(env, "CODEX_HOME", cwd) or os.path.join(home(env), ".codex")
    return CodexLogin(os.path.join(codex_home, "auth.json"), env)


def request_for(link: ModelLink, stored: Json) -> Json:
    """A stored request, addressed to this link's model: unchanged if it was that model's own."""
    is_codex, was_codex = link.profile.api == CODEX_API, "input" in stored
    if was_codex and not is_codex:
        raise ModelError(f"this prompt was made for {CODEX_API}; send it to a profile of that api")
    if was_codex or (not is_codex and stored.get("model") == link.profile.model):
        return stored | {"model": link.profile.model}
    portable = ("role", "content", "tool_calls", "tool_call_id")
    messages = [{k: v for k, v in each.items() if k in portable} for each in stored["messages"]]
    return link.model().request(messages, stored.get("tools") or [])


def resend(link: ModelLink, request: Json, interrupt: Interrupt) -> Streaming:
    """Send what `request_for` gave. Raises ModelError, for `link.explain`, or Cancelled."""
    with link.opened(interrupt, lambda text: None):
        return (yield from link.model().stream(request, interrupt))
