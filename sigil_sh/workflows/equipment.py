"""The workspace that a caller's turn is given."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from sigil_agent.context.budget import Budget
from sigil_agent.interrupt import Interrupt
from sigil_agent.models.exchange import prepare
from sigil_agent.models.route import Route
from sigil_agent.policy import POLICIES
from sigil_agent.tools.base import Tool
from sigil_agent.workspace import ToolError, Workspace
from sigil_ledger.errors import LedgerError
from sigil_sh.caller import Caller
from sigil_sh.config.profiles import builtin_profile
from sigil_sh.workflows import log
from sigil_sh.workflows.session import Session
from sigil_sh.workflows.session_jobs import jobs_of

_LOGGED_TURNS = 30
_LOG_COLUMNS = 240


def workspace_for(
    caller: Caller, session: Session, interrupt: Interrupt, budget: Budget
) -> Workspace:
    def query_log(filters: Mapping[str, Any]) -> str:
        try:
            turns = log.find_turns(caller, session, {**filters, "limit": _LOGGED_TURNS + 1})
        except LedgerError as error:
            raise ToolError(str(error)) from error
        finished = [turn for turn in turns if turn["outcome"] != "running"]
        return log.listing(finished[:_LOGGED_TURNS], _LOG_COLUMNS)

    return Workspace(
        cwd=caller.cwd,
        env=caller.env,
        interrupt=interrupt,
        mask=session.masker.mask,
        restore=session.masker.restore,
        definitions=cache(caller.definitions),
        query_log=query_log,
        budget=budget,
        jobs=jobs_of(session.folder),
    )


def warm_up() -> None:
    from sigil_sh.memory.tools import Forget, Remember

    tools: list[type[Tool]] = [*POLICIES["do"].tools, Remember, Forget]
    for tool in tools:
        tool.offer()
    prepare(Route.to(builtin_profile({}).url, {}))
