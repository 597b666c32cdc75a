import tempfile

from pydantic import Field

from sigil_agent.actions import Command
from sigil_agent.jobs import MAX_RUNNING, Job
from sigil_agent.tools.base import Result, Tool
from sigil_agent.tools.job import DEFAULT_WAIT_SECONDS, report_on
from sigil_agent.tools.process import find_program, spawn
from sigil_agent.workspace import ToolError, Workspace

# Definitions come on stdin because they can outgrow the limit on arguments. Aliases are off
# meanwhile, or a function that shares its name with one (zsh's own run-help) is a parse error.
# They then apply only to text that is parsed later, hence the eval.
_RUNNER = """
setopt no_aliases
source /dev/stdin >/dev/null 2>&1
builtin setopt aliases
exec </dev/null
builtin eval "\\builtin shift; $1"
"""


class Bash(Tool):
    """Run a shell command."""

    name = "bash"
    has_effects = True
    command: str
    wait_seconds: float = Field(DEFAULT_WAIT_SECONDS, gt=0, description="then it is a job")

    @property
    def subject(self) -> str:
        return self.command

    def call(self, workspace: Workspace) -> Command:
        if not self.command.strip():
            raise ToolError("The command is empty.")
        return Command(self.command, self.wait_seconds)


def run_command(command: Command, workspace: Workspace) -> Result:
    zsh = find_program("zsh", workspace)
    if zsh is None:
        raise ToolError("zsh is not on PATH, so no command can run.")
    if len(workspace.jobs.running()) >= MAX_RUNNING:
        raise ToolError(f"{MAX_RUNNING} jobs are running, which is the limit. Kill one first.")
    with tempfile.TemporaryFile() as definitions:
        definitions.write(workspace.definitions().encode(errors="surrogateescape"))
        definitions.seek(0)
        workspace.interrupt.check()
        argv = [zsh, "-f", "-c", _RUNNER, "zsh", command.line]
        job = Job(command.line, spawn(argv, workspace, definitions), workspace.budget.result_bytes)
    workspace.jobs.add(job)
    job.wait(job.exited, command.wait_seconds, workspace.interrupt)
    if not (job.ended.done() or workspace.interrupt.fired):
        workspace.jobs.give_number(job)
    return report_on(job, workspace)
