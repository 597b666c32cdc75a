"""Checks, at the prompt."""

from support.model_server import calls
from support.terminal import ENTER, ctrl

CONFIG = """
[[verification.checks]]
id = "tests"
command = "sh"
args = ["./a"]
"""


def test_the_last_line_gives_the_verdict_also_after_ctrl_c(sigil, server):
    (sigil.home / ".sigil").mkdir(exist_ok=True)
    (sigil.home / ".sigil" / "config.toml").write_text(CONFIG)
    server.script(calls("write", path="a", content="exit 4"), "Done.")
    server.script(calls("write", path="a", content="exit 0"), "Mended.")
    shown = sigil.run(",,, write it")
    assert "check tests · exit 4" in shown and shown[-1] == "verified: tests passed"
    server.script(calls("write", path="a", content=": >begun; sleep 60"), "Done.")
    sigil.type(",,, slow it down" + ENTER)
    sigil.wait_until((sigil.home / "begun").exists)
    sigil.type(ctrl("c"))
    sigil.wait_for("not verified: the turn ended before its checks did")
    sigil.wait_for_prompt()
    assert "last delegation: do, cancelled, not verified: slow it down" in sigil.run("?")
