"""Reading piped input, which may be huge, silent or endless."""

import threading
from contextlib import suppress

from sigil_agent.context.excerpt import Excerpt
from sigil_agent.workspace import Workspace
from sigil_sh.caller import Caller
from sigil_sh.render.turn import TurnView

MAX_READ_BYTES = 16_000_000
_SILENT_SECONDS = 3


def read_piped(caller: Caller, workspace: Workspace, view: TurnView) -> str:
    """Its masked head and tail. Raises Cancelled."""
    if not (chunks := caller.piped_input()):
        return ""
    interrupt, shown = workspace.interrupt, workspace.budget.piped_bytes
    collected = Excerpt(shown)
    ended = threading.Event()

    def read() -> None:
        try:
            with suppress(OSError):
                for chunk in chunks:
                    collected.add(chunk)
                    if collected.size > MAX_READ_BYTES or interrupt.fired:
                        break
        finally:
            ended.set()

    # A read that blocks cannot be interrupted, so it is left to a thread that can be abandoned.
    threading.Thread(target=read, name="piped input", daemon=True).start()
    with interrupt.calling(ended.set):
        if not ended.wait(_SILENT_SECONDS) and caller.stderr.isatty():
            view.notice("waiting for the piped input to end")
        ended.wait()
    interrupt.check()
    text = collected.text(workspace.mask)
    if collected.size > MAX_READ_BYTES:
        text += f"\n[reading stopped after {MAX_READ_BYTES:,} bytes; the rest is left out]"
        view.notice(f"stopped reading the input after {MAX_READ_BYTES:,} bytes")
    if collected.size > shown:
        view.notice(f"the model sees only the first and last {shown // 2:,} bytes of input")
    return text if text.strip() else ""
