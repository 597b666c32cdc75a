"""Has a local llama-server read the context while the user is still typing the question."""

from collections.abc import Mapping
from contextlib import suppress

from sigil_agent.interrupt import Cancelled
from sigil_agent.models.base import ModelError
from sigil_agent.models.route import is_loopback
from sigil_ledger.errors import LedgerError
from sigil_sh.config.profiles import active_profile
from sigil_sh.config.settings import ConfigError
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.nobody import Nobody


def prefill(env: Mapping[str, str], cwd: str, workflow: str) -> None:
    """Silent: whatever goes wrong here will go wrong again, and be shown, at Enter."""
    with suppress(Cancelled, CommandError, ConfigError, LedgerError, ModelError, OSError):
        if env.get("SIGIL_PREFILL") == "0" or not is_loopback(active_profile(env, cwd).url):
            return
        delegation = Delegation(Nobody(env, cwd), workflow, is_seen=False)
        with delegation.connected():
            delegation.history.load()
            state = delegation.session.state()
            # The line might resume that task or drop it, and the two begin differently.
            if workflow == "ask" or not state["task"]:
                delegation.brief("", state, "")
                delegation.prefill()
