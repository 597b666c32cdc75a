"""Offer the ledger and memory to another agent, read-only."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller

HELP = """\
An MCP server on standard input and output, for another agent to start. Its tools are
query_log, blame and search_memory. Results are masked, and go to that agent's model.
Reads the ledger, memory and config.toml. Writes only the ledger's index.

claude mcp add sigil -- sigil mcp-serve
"""


def define(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.mcp.serving import serve

    return serve(caller)
