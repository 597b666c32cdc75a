"""What the hooks in zsh say, and the replies that they understand."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sigil_pty.framing import to_text, to_variables

WAKE_KEY = b"\x1b[6973~"
PROSE_TAB_KEY = b"\x1b[6974~"
PREFILL_KEYS = {",": b"\x1b[6975;1~", ",,": b"\x1b[6975;2~", ",,,": b"\x1b[6975;3~"}

Reply = Sequence[str]
NOTHING: Reply = ()
RESUME: Reply = ("resume",)
GIVE_LINE: Reply = ("give",)


class Accepted(NamedTuple):
    """The line is complete on screen, and zsh has yet to parse it."""

    continuation: bool
    earlier_lines: str
    line: str
    history_expanded: str


class Started(NamedTuple):
    line: str
    kept_out_of_history: bool


class CaptureWanted(NamedTuple):
    """The running line called `+` as a function."""

    secrets: dict[str, str]


class Moved(NamedTuple):
    cwd: str


class Ended(NamedTuple):
    """A prompt is about to be drawn, whether or not anything ran."""

    status: int
    cwd: str
    tty: str
    end_of_line_mark: bytes
    variables: dict[str, str]


class Drawn(NamedTuple):
    """ZLE has drawn the prompt, and lets it reach the terminal before it goes on."""


class Prompt(NamedTuple):
    """The prompt is on screen. `plain` is false when only ZLE can go on from its state.

    `traits` are the words that line.zsh and plugins.zsh list about this shell's set-up.
    """

    continuation: bool
    line: str
    plain: bool
    traits: frozenset[str]
    word_characters: str
    new_history: bytes
    command_names: bytes
    editing_widgets: bytes
    key_bindings: bytes


class Edited(NamedTuple):
    """ZLE ran a widget and is about to redraw."""

    line: str
    cursor: int
    length: int
    plain: bool
    widget: str
    keys: str


class Given(NamedTuple):
    """ZLE has redrawn the prompt with no line after it."""


class Take(NamedTuple):
    """ZLE has read the wake key and wants the line."""


class Garbled(NamedTuple):
    """Ctrl-C struck while zsh was putting the message together."""


Message = (
    Accepted
    | Started
    | CaptureWanted
    | Moved
    | Ended
    | Drawn
    | Prompt
    | Edited
    | Given
    | Take
    | Garbled
)


def parse(raw: Sequence[bytes]) -> Message:
    try:
        return _parse(raw)
    except ValueError:
        return Garbled()


def _parse(raw: Sequence[bytes]) -> Message:
    match [to_text(field) for field in raw]:
        case ["accepted", context, earlier, line, expanded]:
            return Accepted(context == "cont", earlier, line, expanded)
        case ["started", line, private]:
            return Started(line, private != "0")
        case ["capture", *secrets]:
            return CaptureWanted(to_variables(secrets))
        case ["moved", cwd]:
            return Moved(cwd)
        case ["ended", status, cwd, tty, _, *variables]:
            return Ended(int(status), cwd, tty, raw[4], to_variables(variables))
        case ["prompt", context, line, plain, traits, word_characters, _, _, _, _]:
            state = (context == "cont", line, plain == "1", frozenset(traits.split()))
            return Prompt(*state, word_characters, *raw[6:])
        case ["edited", line, cursor, length, plain, widget, keys]:
            return Edited(line, int(cursor), int(length), plain == "1", widget, keys)
        case ["drawn"]:
            return Drawn()
        case ["given"]:
            return Given()
        case ["take"]:
            return Take()
    return Garbled()


class Highlight(NamedTuple):
    """`style` is in the syntax of ZLE's region_highlight."""

    start: int
    end: int
    style: str


class Change(NamedTuple):
    """One step for ZLE's undo list: `text` replaced the characters from `start` to `end`."""

    start: int
    end: int
    text: str


def show(line: str, after: str = "", highlights: Sequence[Highlight] = ()) -> Reply:
    """To Prompt or Edited: ZLE keeps the line, and shows `after` behind it."""
    return ("show", line, after, _regions(highlights))


def stage(line: str, after: str = "", highlights: Sequence[Highlight] = ()) -> Reply:
    """To Prompt: as `show`, and a line that was already there waits for the next prompt."""
    return ("stage", *show(line, after, highlights)[1:])


def hand_over(
    line: str, cursor: int, after: str, highlights: Sequence[Highlight], changes: Sequence[Change]
) -> Reply:
    """To Take, or ahead of it."""
    steps = (str(field) for change in changes for field in change)
    return (line, str(cursor), after, _regions(highlights), *steps)


def read_as(line: str, text: str, options: Sequence[str], aliases: Mapping[str, str]) -> Reply:
    """To Accepted: parse `line` with these options and aliases, and `text` in $_sigil_text."""
    return (line, text, " ".join(options), *(field for pair in aliases.items() for field in pair))


def _regions(highlights: Sequence[Highlight]) -> str:
    return "\n".join(f"{start} {end} {style}" for start, end, style in highlights)
