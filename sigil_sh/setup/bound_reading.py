"""How plain zsh is to parse a glyph line.

Stdin holds, each ended by a NUL: the command's earlier lines, the line, the last staged line,
whether this prompt showed that (1 or 0), and comments (on or off).
"""

import gc
import shlex
import sys

from sigil_pty.framing import to_bytes, to_text
from sigil_pty.messages import Reply
from sigil_sh.line_syntax import first_glyph
from sigil_sh.shell.reading import is_staged, read_continuation, read_line, read_unparsed


def read_bound_line(line: str, *, staged: bool, comments: bool) -> Reply:
    # A leading space asks for no record, and so for no capture.
    is_captured = staged or not line.startswith(" ")
    if is_captured and first_glyph(line) == "+" and line.strip() != "+":
        command = line.lstrip()[1:].lstrip(" \t")
        # `jobs` shows this word. In a subshell, the job keeps its status across Ctrl-Z.
        word = '"$_sigil_text"' if "\n" in command else shlex.quote(command)
        runner = "_sigil_run_staged" if staged else "_sigil_run"
        return read_unparsed(line, f"( {runner} {word} )")
    return read_line(line, comments=comments, staged=False)


def main() -> None:
    earlier, line, staged_line, shown, option, _ = to_text(sys.stdin.buffer.read()).split("\0")
    was_on_screen, comments = shown == "1", option == "on"
    if earlier:
        reply = read_continuation(earlier, line, comments=comments)
    else:
        staged = is_staged(line, staged_line or None, was_on_screen=was_on_screen)
        reply = read_bound_line(line, staged=staged, comments=comments)
    sys.stdout.buffer.write(b"".join(to_bytes(field) + b"\0" for field in reply))
    gc.freeze()  # Spares the collections at exit.
