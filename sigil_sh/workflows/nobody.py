"""A caller for work that goes on out of sight."""

from collections.abc import Callable, Iterable, Mapping

from sigil_sh.caller import Stream


class _Nowhere:
    def write(self, text: str) -> None:
        pass

    def isatty(self) -> bool:
        return False


class Nobody:
    """The shell's variables and directory, with nobody there to see or to answer."""

    stdout: Stream = _Nowhere()
    stderr: Stream = _Nowhere()

    def __init__(self, env: Mapping[str, str], cwd: str) -> None:
        self.env = env
        self.cwd = cwd

    def terminal_size(self) -> tuple[int, int]:
        return 80, 24

    def piped_input(self) -> Iterable[bytes]:
        return ()

    def definitions(self) -> str:
        return ""

    def stage(self, line: str) -> bool:
        return False

    def run_in_terminal(self, argv: list[str]) -> int | None:
        return None

    def on_interrupt(self, cancel: Callable[[], None]) -> None:
        pass
