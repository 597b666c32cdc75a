import pytest

from support.model_server import calls
from support.terminal import TAB, ctrl

FILES = {
    ".claude/commands/review.md": "---\ndescription: Look for bugs, 100% $HOME\n---\nReview $1.",
    ".claude/commands/release.md": "# Cut a release\n",
    ".agents/skills/greet/SKILL.md": "---\ndescription: Greets\n---\nRun scripts/hi.sh.",
    ".agents/skills/greet/scripts/hi.sh": "echo hi-$((6 * 7))",
}


@pytest.mark.parametrize("rc", ["", "autoload -Uz compinit; compinit -u -D"])
def test_tab_completes_commands_and_still_paths(start_sigil, rc):
    sigil = start_sigil(f"unsetopt beep; SIGIL_SUGGEST=0; {rc}", files=FILES)
    sigil.type(", /re" + TAB)
    sigil.wait_for("/release  -- Cut a release")
    sigil.wait_for("/review   -- Look for bugs, 100% $HOME")
    for typed, line in [
        (", /Rev", ", /review x"),
        ('ls | ,,, "/gr', 'ls | ,,, "/greet x'),
        (", /us", ", /usr/x"),
        (", /usr/bi", ", /usr/bin/x"),
    ]:
        sigil.type(ctrl("u") + typed)
        sigil.wait_for_line(f"% {typed}")
        sigil.type(TAB)
        sigil.wait_for_line(f"% {line[:-1]}")
        sigil.type("x")
        sigil.wait_for_line(f"% {line}")
    sigil.type(ctrl("u") + ", what is /gr")
    sigil.wait_for_line("% , what is /gr")
    sigil.type(TAB + "x")
    sigil.wait_for_line("% , what is /grx")


def test_a_command_is_expanded_and_a_skills_script_is_staged(start_sigil, server, ledger):
    sigil = start_sigil(files=FILES)
    server.script("No bugs.")
    sigil.type(", /review src/a.py\r")
    sigil.wait_for("No bugs.")
    assert server.request(1).last.endswith("\n\nReview src/a.py.")
    script = "sh ~/.agents/skills/greet/scripts/hi.sh"
    server.script(calls("skill", name="greet"), calls("bash", command=script), "Greeted.")
    sigil.type(",, say hello\r")
    sigil.wait_for_line(f"% + {script}")
    assert "Run scripts/hi.sh." in server.request(3).last
    sigil.type("\r")
    sigil.wait_for("Greeted.")
    assert "hi-42" in server.request(4).last
    assert ledger(sigil)[0]["objective"] == "/review src/a.py"
