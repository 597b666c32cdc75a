from typing import Literal

from pydantic import Field

from sigil_agent.context.excerpt import excerpt
from sigil_agent.tools.base import Result, Tool, counted
from sigil_agent.workspace import Workspace


class QueryLog(Tool):
    """List the user's past commands and requests, newest first. Cite their ids."""

    name = "query_log"
    touched: str = Field("", description="file path")
    workflow: Literal["ask", "propose", "do", "chat", "run", "undo"] | None = None
    since: str = Field("", description="like 2d")
    grep: str = Field("", description="text to find")
    failed: bool = False
    session: str = ""

    @property
    def subject(self) -> str:
        return " ".join(f"{k}={v}" for k, v in self.model_dump(exclude_defaults=True).items())

    def call(self, workspace: Workspace) -> Result:
        listing = workspace.query_log(self.model_dump(exclude_defaults=True))
        text = excerpt(listing, workspace.budget.result_bytes, workspace.mask) or "No turns match."
        return Result(text, counted(len(listing.splitlines()), "turn"))
