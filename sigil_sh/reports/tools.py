"""`sigil tools`: what each kind of turn would be offered here and now."""

from typing import Any

from sigil_agent.context.budget import Budget
from sigil_agent.interrupt import Cancelled, Interrupt
from sigil_agent.policy import Gate, Policy
from sigil_agent.tools.base import Tool
from sigil_sh.caller import Caller
from sigil_sh.render.style import BOLD, CYAN, GREEN, MUTED, YELLOW
from sigil_sh.reports.output import Output
from sigil_sh.reports.table import Cell, table
from sigil_sh.workflows import exits
from sigil_sh.workflows.equipment import workspace_for
from sigil_sh.workflows.session import Session
from sigil_sh.workflows.toolbelt import configuration, policy_for

_COLUMNS = {"ask": ",", "propose": ",,", "do": ",,,", "chat": "chat"}
_STYLES = {Gate.RUNS: GREEN, Gate.STAGED: CYAN, Gate.ASKS: YELLOW, Gate.ABSENT: MUTED}
_USUAL_WINDOW = 32_000


def show_tools(caller: Caller, *, as_json: bool) -> int:
    output, interrupt = Output(caller), Interrupt()
    caller.on_interrupt(interrupt.fire)
    config = configuration(caller, "chat", output.note)
    session = Session(caller.env, caller.cwd)
    workspace = workspace_for(caller, session, interrupt, Budget(_USUAL_WINDOW))
    notes: list[str] = []
    try:
        policies = {
            workflow: policy_for(workflow, config, workspace, notes.append).with_jobs()
            for workflow in _COLUMNS
        }
    except Cancelled:
        return exits.INTERRUPTED
    tools = {tool.name: tool for each in reversed(policies.values()) for tool in each.tools}
    entries = [_entry(tool, policies) for tool in tools.values()]
    if as_json:
        output.json({"tools": entries})
    else:
        heading: list[Cell] = [(text, MUTED) for text in ("tool", *_COLUMNS.values(), "")]
        output.lines(table([heading, *map(_cells, entries)], output.columns, output.paint))
    if config.tool_allow or config.tool_deny:
        notes.append("tool_allow and tool_deny rule out the rest; see `sigil config`")
    for note in dict.fromkeys(notes):
        output.note(note)
    return 0


def _entry(tool: type[Tool], policies: dict[str, Policy]) -> dict[str, Any]:
    gates = {workflow: policy.gate_of(tool.name) for workflow, policy in policies.items()}
    return {
        "name": tool.name,
        "description": tool.offer()["function"]["description"],
        "gates": gates,
    }


def _cells(entry: dict[str, Any]) -> list[Cell]:
    gates = [(gate, _STYLES[gate]) for gate in entry["gates"].values()]
    return [(entry["name"], BOLD), *gates, (entry["description"].partition("\n")[0], MUTED)]
