"""The live shell's secrets, and `sigil log forget`, through the terminal."""

import pytest

from support.model_server import calls, says
from support.secret_variables import LINES_WITH_A_NEW_SECRET, NEW_SECRET, UNUSUAL_OPTIONS


def test_unexported_variables_are_masked_and_reach_no_child(start_sigil, server):
    sigil = start_sigil("DEPLOY_TOKEN=plum-Orchard-71; db_password=$'pear\\x2dGrove9'")
    sigil.run("true plum-Orchard-71")
    assert sigil.run("+ echo $DEPLOY_TOKEN $db_password") == ["plum-Orchard-71 pear-Grove9"]
    sigil.run("sigil run -- echo $db_password")
    server.script(calls("bash", command="env | grep -c -e SIGIL_SECRET -e DEPLOY"), "Done.")
    sigil.run("print -v NEW_SECRET fig-${:-Meadow}3; echo $NEW_SECRET | ,,, look")
    assert server.request(1).last.count("[masked:variable:") == 6
    assert server.request(2).last.split() == ["exit", "1", "0"]
    sent = "".join(request.text for request in server.requests)
    for word in ("Orchard", "Grove9", "Meadow3"):
        assert word not in sent and word.encode() not in sigil.stored()


def test_forget_asks_and_its_own_line_is_never_recorded(sigil):
    sigil.run("true zebraCrossing")
    sigil.stored()
    sigil.type("sigil log forget --grep zebraCrossing\r")
    sigil.wait_for("[y/N]")
    assert "forgot 1 turn" in "".join([*sigil.run("y"), sigil.text()])
    sigil.run("+")
    sigil.run("+ sigil log forget --grep zebraCrossing")
    sigil.run("sigil run -- sigil log forget --grep zebraCrossing")
    assert b"Crossing" not in sigil.stored()


@pytest.mark.parametrize("rc", ["", UNUSUAL_OPTIONS])
@pytest.mark.parametrize("line", LINES_WITH_A_NEW_SECRET)
def test_a_variable_is_masked_from_its_first_use(start_sigil, server, rc, line):
    sigil = start_sigil(rc, columns=120)
    server.default = says("Seen.")
    sigil.run("+ true; , 'before'")
    sigil.run(line)
    sigil.run(", after")
    assert "[masked:variable" in server.requests[-1].text
    assert not any(NEW_SECRET in request.text for request in server.requests)
    assert NEW_SECRET.encode() not in sigil.stored()


def test_ctrl_c_while_names_are_matched_leaves_none_unmasked(start_sigil):
    strike = "[[ $ZSH_DEBUG_CMD != _sigil_secret_names* ]] || (( strikes++ )) || kill -INT $$"
    sigil = start_sigil(f"strikes=1; TRAPDEBUG() {{ {strike} }}")
    sigil.run("NEW_TOKEN=${:-plum}-Orchard-71; strikes=0")
    sigil.run("+ echo $NEW_TOKEN")
    assert sigil.run("(( strikes )) && echo struck") == ["struck"]
    assert NEW_SECRET.encode() not in sigil.stored()
