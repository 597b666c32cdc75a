"""Running one check: its program and arguments as they are, with no shell to read them."""

import os
import shlex
import signal
from dataclasses import replace

from sigil_agent.jobs import Job, stop
from sigil_agent.tools.base import Result
from sigil_agent.tools.process import find_program, spawn
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.config.project import project_of
from sigil_sh.config.sections.verification import Check
from sigil_sh.config.settings import path_from

_KILLED = 128 + signal.SIGKILL


def line_of(check: Check) -> str:
    return shlex.join([check.command, *check.args])


def run_check(check: Check, workspace: Workspace) -> Result:
    """The text is its output. One that could not start has no exit status."""
    root = project_of(workspace.cwd, workspace.env)
    workspace = replace(workspace, cwd=root, env={**workspace.env, "PWD": root})
    try:
        process = spawn([_program(check.command, workspace), *check.args], workspace)
    except (ToolError, OSError) as error:
        reason = f"{check.command}: {error.strerror}" if isinstance(error, OSError) else error
        return Result("", f"could not start: {reason}", failed=True)
    job = Job(line_of(check), process, workspace.budget.result_bytes)
    workspace.jobs.add(job)
    job.wait(job.exited, check.timeout_seconds, workspace.interrupt)
    is_overdue = not job.exited.done()
    stop([job])
    status = job.exited.result() if job.exited.done() else _KILLED
    summary = f"exit {status}"
    if workspace.interrupt.fired:
        summary = "interrupted by the user"
    elif is_overdue:
        summary = f"timed out after {check.timeout_seconds:g} s"
    return Result(job.new_output(workspace.mask), summary, summary != "exit 0", status)


def _program(command: str, workspace: Workspace) -> str:
    is_path = os.sep in command
    name = path_from(command, workspace.env, workspace.cwd) if is_path else command
    if program := find_program(name, workspace):
        return program
    advice = "; put its arguments in args" * (" " in command)
    raise ToolError(f"{command} is {'no executable file' if is_path else 'not on PATH'}{advice}")
