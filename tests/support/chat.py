"""`sigil chat` in an emulated terminal."""

from support.terminal import ENTER

RUN_IT = "Run it? [y]es, [N]o, [a]lways here:"
APPLY_IT = "Apply it? [y]es, [N]o, [a]lways for this file:"


class Chat:
    def __init__(self, terminal):
        self.terminal = terminal

    def open(self):
        self.say("sigil chat")
        return self

    def say(self, line, until="chat>"):
        """The rows between the line and the prompt that follows it."""
        terminal, first = self.terminal, self._row()
        terminal.type(line + ENTER)
        terminal.wait_until(
            lambda: self._row() > first and terminal.before_cursor() == until, until
        )
        return [row for row in terminal.lines()[first + 1 : self._row()] if row]

    def _row(self):
        return len(self.terminal.screen.scrollback) + self.terminal.screen.cursor.y
