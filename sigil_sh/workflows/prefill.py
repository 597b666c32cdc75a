"""Has a local llama-server read the context while the user is still typing the question."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from sigil_agent.interrupt import Cancelled
from sigil_agent.models.base import ModelError
from sigil_agent.models.route import is_loopback
from sigil_ledger.errors import LedgerError
from sigil_sh.config.profiles import active_profile
from sigil_sh.config.settings import ConfigError
from sigil_sh.workflows.delegation import Delegation
from sigil_sh.workflows.exits import CommandError


def prefill(env: Mapping[str, str], cwd: str, workflow: str) -> None:
    """Silent: whatever goes wrong here will go wrong again, and be shown, at Enter."""
    with suppress(Cancelled, CommandError, ConfigError, LedgerError, ModelError, OSError):
        if env.get("SIGIL_PREFILL") == "0" or not is_loopback(active_profile(env, cwd).url):
            return
        delegation = Delegation(_Nobody(env, cwd), workflow)
        delegation.is_seen = False
        with delegation.connected():
            delegation.history.load()
            state = delegation.session.state()
            # The line might resume that task or drop it, and the two begin differently.
            if workflow == "ask" or not state["task"]:
                delegation.brief("", state, "")
                delegation.prefill()


class _Nowhere:
    def write(self, text: str) -> None:
        pass

    def isatty(self) -> bool:
        return False


class _Nobody:
    """The shell's variables and directory, with nobody there to see or to answer."""

    stdout = stderr = _Nowhere()

    def __init__(self, env: Mapping[str, str], cwd: str) -> None:
        self.env = env
        self.cwd = cwd

    def terminal_size(self) -> tuple[int, int]:
        return 80, 24

    def piped_input(self) -> Iterator[bytes]:
        return iter(())

    def definitions(self) -> str:
        return ""

    def stage(self, line: str) -> bool:
        return False

    def run_in_terminal(self, argv: list[str]) -> int | None:
        return None

    def on_interrupt(self, cancel: Callable[[], None]) -> None:
        pass
