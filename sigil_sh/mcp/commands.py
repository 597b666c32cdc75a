"""`sigil mcp list` and `sigil mcp call`. In `sigil sh` they use the shell's warm servers."""

import json
from collections.abc import Sequence

from sigil_agent.context.excerpt import Mask
from sigil_agent.interrupt import Interrupt
from sigil_agent.models.base import Json
from sigil_agent.models.loose_json import json_object
from sigil_ledger.masking import KEYLESS
from sigil_sh.caller import Caller
from sigil_sh.config.config_file import config_files
from sigil_sh.config.loading import combined
from sigil_sh.config.schema import MCP_SEPARATOR, Config
from sigil_sh.mcp import calling, running
from sigil_sh.mcp.belt import note_start
from sigil_sh.mcp.launch import Launch, launches_of
from sigil_sh.mcp.link import Link, stop
from sigil_sh.mcp.messages import ServerError, fault_in, text_of
from sigil_sh.mcp.names import is_permitted, may_be_permitted, named
from sigil_sh.mcp.troubles import Troubles
from sigil_sh.render.style import BOLD, GREEN, MUTED, RED
from sigil_sh.render.text import one_line, safe
from sigil_sh.reports.output import Output
from sigil_sh.reports.table import indented, table
from sigil_sh.reports.words import amount
from sigil_sh.workflows import exits
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session import Session

_SHOWN_STDERR_LINES = 10
_LONGEST_ERROR = 1000


class McpCommands:
    """Its methods raise Cancelled at Ctrl-C."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._output = Output(caller)
        files = config_files(caller.env, caller.cwd)
        self._output.note(files.warning)
        self._config = combined(files.in_effect)
        self._launches = launches_of(self._config.mcp_servers, caller.env, caller.cwd)
        self._mask = Session(caller.env, caller.cwd).masker.mask
        self._interrupt = Interrupt()
        caller.on_interrupt(self._interrupt.fire)
        running.keep_only(self._launches)

    def list_servers(self, server: str | None, *, as_json: bool) -> int:
        launches = [self._launch_named(server)] if server else self._launches
        links = self._tried(
            [each for each in launches if may_be_permitted(self._config, each.name)]
        )
        reports = [
            _report(each, links.get(each.name), self._config, self._mask) for each in launches
        ]
        if as_json:
            self._caller.stdout.write(json.dumps({"servers": reports}, indent=2) + "\n")
        elif reports:
            lines = (line for report in reports for line in _lines(report, self._output))
            self._caller.stdout.write("".join(line + "\n" for line in lines))
        else:
            self._output.note("no MCP servers; add one as `sigil mcp --help` shows")
        return exits.FAILED if any(report["state"] == "failed" for report in reports) else 0

    def call(self, server: str, tool: str, given: str, *, as_json: bool) -> int:
        launch, arguments = self._launch_named(server), _arguments(given)
        try:
            remote_name = self._remote_name(launch, tool)
            result = calling.call(launch, remote_name, arguments, self._interrupt, self._mask)
        except ServerError as error:
            cause = one_line(self._mask(launch.hiding_key(str(error))), _LONGEST_ERROR)
            raise CommandError(f"MCP server {launch.name} {cause}") from None
        text = launch.hiding_key(json.dumps(result, indent=2) if as_json else text_of(result))
        if text:
            text = safe(text) if self._output.is_terminal else text
            self._caller.stdout.write(text.removesuffix("\n") + "\n")
        return exits.FAILED if result.get("isError") else 0

    def _tried(self, launches: Sequence[Launch]) -> dict[str, Link]:
        stop([link for link in map(running.existing, launches) if link and self._is_stuck(link)])
        links = {launch.name: running.link_to(launch) for launch in launches}
        troubles = Troubles(self._caller.env, self._caller.cwd)
        for link in links.values():
            link.await_start(self._interrupt)
            note_start(link, troubles, self._mask)
        return links

    def _is_stuck(self, link: Link) -> bool:
        if link.is_ready and not link.calls:
            return not link.lists_again(link.launch.server.start_seconds, self._interrupt)
        return link.is_overdue

    def _launch_named(self, name: str) -> Launch:
        for launch in self._launches:
            if launch.name.lower() == name.lower():
                return launch
        known = ", ".join(launch.name for launch in self._launches)
        advice = f"there are: {known}" if known else "add it as `sigil mcp --help` shows"
        if MCP_SEPARATOR in name:
            advice = f"give the server and its tool apart: {name.replace(MCP_SEPARATOR, ' ', 1)!r}"
        raise CommandError(f"no MCP server is called {name!r}; {advice}", exits.USAGE)

    def _remote_name(self, launch: Launch, wanted: str) -> str:
        """The policy holds here too, or `bash` would be a way round it."""
        denied = CommandError(f"tool_allow or tool_deny rules out {wanted!r}; see `sigil config`")
        if not may_be_permitted(self._config, launch.name):
            raise denied
        tools = named(launch.name, calling.ready_link(launch, self._interrupt, self._mask).tools)
        name = next((name for name, tool in tools.items() if tool.name == wanted), wanted)
        if name not in tools:
            advice = f"see `sigil mcp list {launch.name}`"
            raise CommandError(f"{launch.name} has no tool {wanted!r}; {advice}", exits.USAGE)
        if not is_permitted(self._config, launch.name, name, tools[name]):
            raise denied
        return tools[name].name


def _arguments(given: str) -> Json:
    arguments = json_object(given)
    fault = "are not a JSON object" if arguments is None else fault_in(arguments)
    if not fault and KEYLESS.restore(str(arguments), "") is None:
        fault = "hold a placeholder for a masked secret"
    if fault:
        advice = """write them like '{"name": "value"}'"""
        raise CommandError(f"the arguments {fault}; {advice}", exits.USAGE)
    return arguments or {}


def _report(launch: Launch, link: Link | None, config: Config, mask: Mask) -> Json:
    report = {"name": launch.name, "state": "denied", "tools": []}
    if link is None:
        return report
    if not link.is_ready:
        stderr = mask(link.stderr).splitlines()[-_SHOWN_STDERR_LINES:]
        return report | {"state": "failed", "error": link.fault(mask), "stderr": stderr}
    tools = [
        {
            "name": name,
            "tool": tool.name,
            "description": mask(launch.hiding_key(tool.description)),
            "input_schema": tool.schema,
            "permitted": is_permitted(config, launch.name, name, tool),
        }
        for name, tool in named(launch.name, link.tools).items()
    ]
    return report | {"state": "ready", "tools": tools}


def _lines(report: Json, output: Output) -> list[str]:
    paint, tools, stderr = output.paint, report["tools"], report.get("stderr", [])
    state = {
        "ready": paint(amount(len(tools), "tool"), GREEN),
        "denied": paint("not started: tool_allow or tool_deny rules out all its tools", MUTED),
        "failed": paint(report.get("error", ""), RED),
    }[report["state"]]
    rows = [
        [
            (each["name"],),
            ("" if each["permitted"] else "denied", RED),
            (each["description"], MUTED),
        ]
        for each in tools
    ]
    details = table(rows, output.columns - 2, paint)
    details += [paint(safe(line), MUTED) for line in stderr if len(stderr) > 1]
    return [f"{paint(report['name'], BOLD)}  {state}", *indented(details)]
