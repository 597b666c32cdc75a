"""What commands with subcommands share."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Mapping

from sigil_sh.cli.arguments import help_layout


def add_subcommands(parser: ArgumentParser, helps: Mapping[str, str]) -> dict[str, ArgumentParser]:
    """Each help starts with a one-line summary. The name that was given lands in `action`.

    An option that a subcommand shares with its command may stand before or after the subcommand,
    so none has a default of its own: the command sets them all.
    """
    actions = parser.add_subparsers(
        dest="action", title="subcommands", metavar="[SUBCOMMAND]", prog=parser.prog
    )
    return {
        name: actions.add_parser(
            name, help=text.partition("\n")[0], argument_default=SUPPRESS, **help_layout(text)
        )
        for name, text in helps.items()
    }


def add_limit(parser: ArgumentParser, things: str, usual: int | str) -> None:
    """`limit` is None for all."""
    parser.add_argument(
        "-n", "--limit", type=_limit, metavar="N", help=f"at most N {things} ({usual}); 0 for all"
    )


def _limit(text: str) -> int | None:
    if not (text.isascii() and text.isdecimal()):
        raise ArgumentTypeError(f"{text!r} is no count; give a whole number, or 0 for all")
    return int(text[:18]) or None
