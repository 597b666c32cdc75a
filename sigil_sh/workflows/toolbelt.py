"""Which tools a turn is offered. A part that is not in use is not imported."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sigil_agent.policy import POLICIES, Gate, Policy
from sigil_agent.tools.base import Tool
from sigil_agent.workspace import Workspace
from sigil_ledger.errors import LedgerError
from sigil_sh.caller import Caller
from sigil_sh.config.config_file import config_files
from sigil_sh.config.loading import DEFAULTS, combined
from sigil_sh.config.schema import Config
from sigil_sh.config.settings import ConfigError
from sigil_sh.mcp.running import any_running
from sigil_sh.sandbox.mode import mode_of
from sigil_sh.skills.shelves import shelves

Notice = Callable[[str], None]
_NO_TOOLS = DEFAULTS.model_copy(
    update={"tool_deny": ["*"], "memory": DEFAULTS.memory.model_copy(update={"enabled": False})}
)


@dataclass(frozen=True)
class Occasion:
    """The turn that tools are wanted for."""

    config: Config
    workspace: Workspace
    gate: Gate
    """What becomes of a tool's effects."""
    is_sandboxed: bool
    notice: Notice
    waiting: Notice
    """Shows a timer with these words, until anything else is shown."""
    is_seen: bool
    """Whether anybody reads the notices."""

    def takes(self, *, has_effects: bool, leaves_sandbox: bool) -> bool:
        if has_effects and self.gate in (Gate.ABSENT, Gate.STAGED):
            return self.gate is Gate.STAGED  # A staged line is the user's, and is not confined.
        return not (leaves_sandbox and self.is_sandboxed)


def configuration(caller: Caller, workflow: str, notice: Notice) -> Config:
    """A broken file may have denied any tool, so a question then goes ahead with none."""
    try:
        files = config_files(caller.env, caller.cwd)
        if files.warning:
            notice(files.warning)
        return combined(files.in_effect)
    except ConfigError as error:
        if workflow != "ask":
            raise
        notice(f"sigil: warning: answering without tools: {error}")
        return _NO_TOOLS


def policy_for(
    workflow: str,
    config: Config,
    workspace: Workspace,
    notice: Notice,
    *,
    waiting: Notice = lambda _: None,
    is_seen: bool = True,
) -> Policy:
    policy = POLICIES[workflow]
    is_sandboxed = _is_sandboxed(workspace)
    occasion = Occasion(config, workspace, policy.gate, is_sandboxed, notice, waiting, is_seen)
    tools = (
        tool
        for tool in (*policy.tools, *_further_tools(occasion))
        if config.permits(tool.name)
        and occasion.takes(has_effects=tool.has_effects, leaves_sandbox=tool.leaves_sandbox)
    )
    return replace(policy, tools=tuple(tools), has_jobs=config.permits("job"))


def _is_sandboxed(workspace: Workspace) -> bool:
    try:
        return mode_of(workspace.env, workspace.cwd).name != "off"
    except (ConfigError, LedgerError):
        return True


def _further_tools(occasion: Occasion) -> Iterator[type[Tool]]:
    """In an order that never varies, so that a server can reuse its work on them."""
    memory = occasion.config.memory
    if memory.enabled and memory.writable and occasion.gate is not Gate.ABSENT:
        from sigil_sh.memory.tools import Forget, Remember

        yield from (Remember, Forget)
    if shelves(occasion.workspace.env, occasion.workspace.cwd, "skill"):
        from sigil_sh.skills.tool import skill_tools

        yield from skill_tools(occasion.workspace)
    if occasion.config.web.enabled:
        from sigil_sh.web.tools import web_tools

        yield from web_tools(occasion.workspace.env)
    if occasion.config.mcp_servers or any_running():
        from sigil_sh.mcp.belt import mcp_tools

        yield from mcp_tools(occasion)
