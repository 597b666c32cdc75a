import pytest

from support.model_server import says
from support.secret_variables import LINES_WITH_A_NEW_SECRET, NEW_SECRET, UNUSUAL_OPTIONS
from support.terminal import ZSH


def test_plain_zsh_keeps_its_variables_out_of_the_spool_and_the_ledger(
    sigil, home, open_terminal, turns
):
    sigil("install")
    with open(home / ".zshrc", "a") as rc:
        rc.write("DEPLOY_TOKEN=plum-Orchard-71; PGPASSWORD=postgres\n")
    bound = open_terminal(ZSH)
    bound.run("true plum-Orchard-71 postgres")
    assert b"Orchard" not in bound.stored()
    assert bound.run("+ echo $DEPLOY_TOKEN; env | grep -c ^_SIGIL_SECRET")[-2:] == [
        "plum-Orchard-71",
        "0",
    ]
    assert turns()[0]["objective"] == "true [masked:variable] postgres"
    assert b"Orchard" not in bound.stored()


def test_plain_zsh_does_not_record_a_forget(bound):
    bound.run("true zebraCrossing")
    assert "forgot 1 turn" in "".join(bound.run("sigil log forget -y --grep zebraCrossing"))
    bound.run("+ sigil log forget --grep zebraCrossing")
    assert b"Crossing" not in bound.stored()


def test_a_plus_line_gets_its_variables_through_no_file(bound, home):
    (home / "tmp").mkdir()
    bound.run("export TMPDIR=~/tmp; TMPPREFIX=~/tmp/zsh; LONG=${(l:200000::x:)}")
    assert bound.run("+ echo $#LONG ~/tmp/*(DN)")[-1] == "200000"
    assert bound.run("+ echo /dev/fd/<3->(N-p) none")[-1] == "none"


@pytest.mark.parametrize("options", ["true", UNUSUAL_OPTIONS])
@pytest.mark.parametrize("line", LINES_WITH_A_NEW_SECRET)
def test_a_variable_is_masked_from_its_first_use(bound, server, options, line):
    server.default = says("Seen.")
    bound.run(f"{options}; + true")
    bound.run(line)
    bound.run(", after")
    assert "[masked:variable" in server.requests[-1].text
    assert not any(NEW_SECRET in request.text for request in server.requests)
    assert NEW_SECRET.encode() not in bound.stored()
