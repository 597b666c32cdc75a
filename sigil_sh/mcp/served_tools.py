"""What `sigil mcp-serve` offers. All of it only reads."""

from pydantic import Field

from sigil_agent.context.budget import Budget
from sigil_agent.context.excerpt import excerpt
from sigil_agent.interrupt import Interrupt
from sigil_agent.tools.base import Result, Tool
from sigil_agent.tools.query_log import QueryLog
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.caller import Caller
from sigil_sh.config.keys import profile_keys
from sigil_sh.config.loading import load_config
from sigil_sh.memory.prompt import line_for
from sigil_sh.memory.store import MemoryStore
from sigil_sh.reports.table import unpainted
from sigil_sh.reports.turn_list import blame_listing
from sigil_sh.workflows.equipment import workspace_for
from sigil_sh.workflows.session import Session

_MOST_ROWS = 30
_COLUMNS = 240
_LARGE_WINDOW = 200_000


class Blame(Tool):
    """List the turns of Sigil's agent that changed a file, newest first, with their objectives."""

    name = "blame"
    path: str = Field(min_length=1)

    @property
    def subject(self) -> str:
        return self.path

    def call(self, workspace: Workspace) -> Result:
        ledger = Session(workspace.env, workspace.cwd).ledger
        changes = ledger.changes_to(workspace.resolve(self.path), limit=_MOST_ROWS)
        lines = blame_listing(changes, _COLUMNS, unpainted)
        return _listed(lines, workspace, "No turn changed that file.")


class SearchMemory(Tool):
    """Search the user's preferences and the facts remembered about this project, best first."""

    name = "search_memory"
    query: str = Field(min_length=1, max_length=10_000)

    @property
    def subject(self) -> str:
        return self.query

    def call(self, workspace: Workspace) -> Result:
        with MemoryStore(workspace.env, workspace.cwd).reading() as memories:
            found = memories.search(self.query, _MOST_ROWS)
        return _listed(list(map(line_for, found)), workspace, "No memory matches.")


def _listed(lines: list[str], workspace: Workspace, if_none: str) -> Result:
    text = excerpt("\n".join(lines), workspace.budget.result_bytes, workspace.mask)
    return Result(text or if_none, "")


def served_tools(caller: Caller) -> dict[str, type[Tool]]:
    """Raises ConfigError. `blame` shows the log by another way, so it goes with `query_log`."""
    config = load_config(caller.env, caller.cwd)
    tools: list[type[Tool]] = [QueryLog, Blame] if config.permits(QueryLog.name) else []
    if config.memory.enabled:
        tools.append(SearchMemory)
    return {tool.name: tool for tool in tools if config.permits(tool.name)}


def answer(caller: Caller, name: str, arguments: str) -> str:
    """Raises ToolError, or what the stores raise."""
    tools = served_tools(caller)
    if name not in tools:
        raise ToolError(f"There is no tool {name!r:.80}. There are: {', '.join(tools) or 'none'}.")
    session = Session(caller.env, caller.cwd, profile_keys(caller.env))
    workspace = workspace_for(caller, session, Interrupt(), Budget(_LARGE_WINDOW))
    result = tools[name].parse(arguments).call(workspace)
    assert isinstance(result, Result)
    return result.text
