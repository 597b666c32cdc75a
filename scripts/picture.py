"""Writes docs/picture.svg: a real run of `sigil sh`, with the model's replies scripted."""

import sys
import tempfile
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.model_server import ModelServer, calls  # noqa: E402
from support.repositories import repository  # noqa: E402
from support.terminal import ENTER, SIGIL, Terminal  # noqa: E402

COLUMNS, ROWS = 80, 60
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 19, 18
PROMPT = "~/shop %"
COLOURS = {
    "default": "#e6edf3",
    "red": "#ff7b72",
    "green": "#56d364",
    "brown": "#e3b341",
    "blue": "#79c0ff",
    "magenta": "#d2a8ff",
    "cyan": "#56d4dd",
    "brightblack": "#8b949e",
}
FILES = {
    "cart.py": "def total(prices, discount):\n    return sum(prices) * discount\n",
    "check.py": (
        "import sys\nfrom cart import total\n\n"
        "if (got := total([30, 70], 0.1)) != 90:\n    sys.exit(f'FAIL total: {got}, not 90')\n"
        "print('ok')\n"
    ),
    ".gitignore": "__pycache__\n",
}
REPLIES = [
    calls("read", path="cart.py"),
    "`total` returns the **discount** (10% of 100), not the price that is left.",
    calls("edit", path="cart.py", old="* discount", new="* (1 - discount)"),
    calls("bash", command="python3 check.py"),
    "It now takes the discount off, and the check passes.",
]
LINES = ["+ python3 check.py", ", why?", ",,, fix it", "sigil diff", "sigil log"]


def record(home: Path, server: ModelServer) -> bytes:
    (home / ".zshrc").write_text("PROMPT='%F{blue}%~%f %% '; cd shop\n")
    (home / "shop").mkdir()
    for name, text in FILES.items():
        (home / "shop" / name).write_text(text)
    repository(home / "shop")
    server.write_profile(home)
    server.script(*REPLIES)
    terminal = Terminal(
        [SIGIL, "sh"], home, columns=COLUMNS, rows=ROWS, env={"SIGIL_SESSION_ID": "1"}
    )
    terminal.wait_for_editor(PROMPT)
    for line in LINES:
        terminal.type(line)
        terminal.wait_for_line(f"{PROMPT} {line}")
        terminal.type(ENTER)
        terminal.wait_for_prompt(PROMPT)
    output = bytes(terminal.received)
    terminal.close()
    return output


def spans(screen: pyte.Screen, row: int) -> Iterator[str]:
    cells = [(column, screen.buffer[row][column]) for column in range(COLUMNS)]
    for style, run in groupby(cells, key=lambda cell: cell[1]._replace(data="")):
        columns, characters = zip(*run, strict=True)
        if text := "".join(each.data for each in characters).rstrip():
            colour = COLOURS.get("brightblack" if style.blink else style.fg, f"#{style.fg}")
            weight = ' font-weight="bold"' * style.bold
            x = MARGIN + columns[0] * CELL_WIDTH
            yield f'<tspan x="{x:.1f}" fill="{colour}"{weight}>{escape(text)}</tspan>'


def picture(screen: pyte.Screen) -> Iterator[str]:
    rows = screen.cursor.y + 1
    width, height = round(COLUMNS * CELL_WIDTH + 2 * MARGIN), rows * CELL_HEIGHT + 2 * MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="Menlo, DejaVu Sans Mono, monospace" font-size="13.95" xml:space="preserve">'
    )
    yield '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>'
    for row in range(rows):
        y = MARGIN + (row + 0.75) * CELL_HEIGHT
        yield f'<text y="{y:.1f}" style="white-space:pre">{"".join(spans(screen, row))}</text>'
    yield "</svg>\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as home, ModelServer() as server:
        output = record(Path(home).resolve(), server)
    screen = pyte.Screen(COLUMNS, ROWS)
    # pyte has no faint style, so blinking stands in for it.
    pyte.ByteStream(screen).feed(output.replace(b"\x1b[2m", b"\x1b[5m"))
    (ROOT / "docs" / "picture.svg").write_text("\n".join(picture(screen)))


if __name__ == "__main__":
    main()
