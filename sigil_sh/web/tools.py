"""The web's tools. Their work is imported only when one is called."""

from collections.abc import Iterator
from urllib.parse import unquote

from pydantic import Field

from sigil_agent.tools.base import Result, Tool
from sigil_agent.workspace import ToolError, Workspace
from sigil_ledger.masking import OPENING
from sigil_sh.config.loading import load_config
from sigil_sh.config.settings import ConfigError, Env

KEY_VARIABLES = ("BRAVE_API_KEY", "FIRECRAWL_API_KEY")


class WebFetch(Tool):
    """Read a web page or JSON API."""

    name = "web_fetch"
    leaves_sandbox = True
    url: str
    offset: int = Field(0, ge=0)

    @property
    def subject(self) -> str:
        return self.url

    def call(self, workspace: Workspace) -> Result:
        from sigil_sh.web.pages import read_page

        _refuse_secrets("URL", self.url, workspace)
        try:
            settings = load_config(workspace.env, workspace.cwd).web
        except ConfigError as error:
            raise ToolError(str(error)) from error
        return read_page(self.url, self.offset, settings, workspace)


class WebSearch(Tool):
    """Search the web."""

    name = "web_search"
    leaves_sandbox = True
    query: str

    @property
    def subject(self) -> str:
        return self.query

    def call(self, workspace: Workspace) -> Result:
        from sigil_sh.web.search import search

        _refuse_secrets("query", self.query, workspace)
        try:
            return search(self.query, _key_variable(workspace.env), workspace)
        except ConfigError as error:
            raise ToolError(str(error)) from error


def web_tools(env: Env) -> Iterator[type[Tool]]:
    yield WebFetch
    if _key_variable(env):
        yield WebSearch


def _key_variable(env: Env) -> str:
    return next((name for name in KEY_VARIABLES if env.get(name, "").strip()), "")


def _refuse_secrets(what: str, text: str, workspace: Workspace) -> None:
    if any(OPENING in each or workspace.mask(each) != each for each in (text, unquote(text))):
        raise ToolError(f"Refused: the {what} holds a secret, which must not be sent away.")
