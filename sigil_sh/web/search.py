"""Brave's and Firecrawl's search. A key goes into a header, and nowhere else."""

import html
from typing import Any, NamedTuple
from urllib.parse import urlencode

from sigil_agent.context.excerpt import excerpt
from sigil_agent.models.base import Busy, Json, ModelError
from sigil_agent.models.exchange import fetch_json
from sigil_agent.models.route import Route
from sigil_agent.tools.base import Result, counted
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.config.keys import key_in
from sigil_sh.config.settings import Env

_RESULTS = 5
_MOST_CHARS, _MOST_WORDS = 400, 50
_SECONDS = 30.0
_FIELD_CHARS = 500
_SECONDS_BETWEEN_REQUESTS = 1.1  # Brave's smallest plan takes one a second.


class _Question(NamedTuple):
    base_url: str
    path: str
    headers: dict[str, str]
    body: Json | None
    results_at: tuple[str, str]


def search(query: str, variable: str, workspace: Workspace) -> Result:
    """`variable` holds the key, and so names the service."""
    if not 0 < len(query.split()) <= _MOST_WORDS or len(query) > _MOST_CHARS:
        raise ToolError(f"Give a query of 1 to {_MOST_WORDS} words and {_MOST_CHARS} characters.")
    key = key_in(variable, workspace.env)

    def mask(text: str) -> str:
        return workspace.mask(text).replace(key, "[masked:api-key]")

    question = (_brave if variable == "BRAVE_API_KEY" else _firecrawl)(query, key, workspace.env)
    try:
        answer = _ask(question, workspace)
    except ModelError as error:
        raise ToolError(f"The search with {variable} failed: {mask(str(error))}") from None
    if answer.get("success") is False:
        raise ToolError(f"The search failed: {mask(str(answer.get('error')))[:_FIELD_CHARS]}")
    found = [
        "\n".join(
            " ".join(mask(html.unescape(text) if name != "url" else text).split())[:_FIELD_CHARS]
            for name in ("title", "url", "description")
            if isinstance(text := each.get(name), str) and text
        )
        for each in _results_in(answer, question.results_at)
    ]
    text = excerpt("\n\n".join(found), workspace.budget.result_bytes, mask)
    return Result(text or "Nothing was found.", counted(len(found), "result"))


def _brave(query: str, key: str, env: Env) -> _Question:
    parameters = {"q": query, "count": _RESULTS, "text_decorations": "false"}
    return _Question(
        env.get("BRAVE_API_URL") or "https://api.search.brave.com",
        f"/res/v1/web/search?{urlencode(parameters, errors='replace')}",
        {"X-Subscription-Token": key},
        None,
        ("web", "results"),
    )


def _firecrawl(query: str, key: str, env: Env) -> _Question:
    return _Question(
        env.get("FIRECRAWL_API_URL") or "https://api.firecrawl.dev",
        "/v2/search",
        {"Authorization": f"Bearer {key}"},
        {"query": query, "limit": _RESULTS},
        ("data", "web"),
    )


def _ask(question: _Question, workspace: Workspace, *, may_retry: bool = True) -> Json:
    route = Route.to(question.base_url.rstrip("/"), workspace.env)
    url, interrupt = route.url + question.path, workspace.interrupt
    try:
        return fetch_json(route, question.headers, interrupt, _SECONDS, url=url, body=question.body)
    except Busy:
        if not may_retry:
            raise
    interrupt.sleep(_SECONDS_BETWEEN_REQUESTS)
    return _ask(question, workspace, may_retry=False)


def _results_in(answer: Any, path: tuple[str, str]) -> list[Json]:
    """Both services leave the list out when it is empty."""
    for name in path:
        answer = answer.get(name) if isinstance(answer, dict) else None
    results = answer if isinstance(answer, list) else []
    return [each for each in results if isinstance(each, dict)][:_RESULTS]
