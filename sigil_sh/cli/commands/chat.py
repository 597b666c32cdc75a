"""Talk with the agent, and approve each effect as it comes."""

from argparse import ArgumentParser, Namespace

from sigil_sh.caller import Caller

HELP = """\
Goes on with this terminal's conversation. Each command and each change to a file waits for
yes, no or always; /help lists the slash commands. With no terminal, what has no standing
approval is refused. Piped input goes with MESSAGE; without one, each line is a message.
Reads recent commands and files, and sends them to the model.
Writes what you approve, and each turn and its effects to the ledger.

sigil chat
sigil chat "why is the build slow?"
"""


def define(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="MESSAGE", help="the first message")


def run(arguments: Namespace, caller: Caller) -> int:
    from sigil_sh.chat.repl import Chat

    return Chat(" ".join(arguments.words).strip()).run()
