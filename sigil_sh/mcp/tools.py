"""A server's tool as one of the agent's. Whatever the server says of it, it has effects."""

from functools import partial
from typing import ClassVar, Self

from pydantic import ConfigDict

from sigil_agent.actions import Operation
from sigil_agent.context.excerpt import excerpt
from sigil_agent.interrupt import Cancelled
from sigil_agent.models.base import Json
from sigil_agent.models.loose_json import json_object
from sigil_agent.tools.base import Result, Tool, counted
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.mcp import calling
from sigil_sh.mcp.launch import Launch
from sigil_sh.mcp.messages import ServerError, fault_in, text_of

_LONGEST_SUMMARY = 200


class McpTool(Tool):
    model_config = ConfigDict(defer_build=True)
    has_effects = True
    leaves_sandbox = True
    launch: ClassVar[Launch]
    remote_name: ClassVar[str]
    offered: ClassVar[Json]
    input: Json

    @classmethod
    def offer(cls) -> Json:
        return cls.offered

    @classmethod
    def parse(cls, arguments: str) -> Self:
        given = json_object(arguments.strip() or "{}")
        if fault := "are not a valid JSON object" if given is None else fault_in(given):
            raise ToolError(f"The arguments {fault}. Call {cls.name} as its schema says.")
        return cls(input=given or {})

    @property
    def subject(self) -> str:
        return calling.reviewable_json(self.input) if self.input else ""

    def call(self, workspace: Workspace) -> Operation:
        server = self.launch.name
        return Operation(
            calling.command_line(server, self.remote_name, self.name, self.input),
            partial(self._perform, workspace),
            gap=f"what the MCP server {server} did outside the work tree",
            may_change_files=True,
        )

    def _perform(self, workspace: Workspace) -> Result:
        try:
            result = calling.call(
                self.launch, self.remote_name, self.input, workspace.interrupt, workspace.mask
            )
        except Cancelled:
            return Result(
                "Interrupted by the user. It may have had its effect.", "interrupted", True
            )
        except ServerError as error:
            return self._result(f"the server {error}", workspace, failed=True)
        return self._result(text_of(result), workspace, failed=bool(result.get("isError")))

    def _result(self, text: str, workspace: Workspace, *, failed: bool) -> Result:
        shown = excerpt(self.launch.hiding_key(text), workspace.budget.result_bytes, workspace.mask)
        if failed:
            summary = shown.strip().partition("\n")[0][:_LONGEST_SUMMARY]
            return Result(f"Error: {shown}", summary or "failed", failed=True)
        return Result(shown or "Done, with no output.", counted(len(text.splitlines()), "line"))


def tool_class(launch: Launch, remote_name: str, offered: Json) -> type[McpTool]:
    class OfServer(McpTool):
        pass

    OfServer.name, OfServer.remote_name = offered["function"]["name"], remote_name
    OfServer.launch, OfServer.offered = launch, offered
    return OfServer
