import pytest

from support.terminal import LEFT, TAB, ctrl

PLAIN = "unsetopt beep; SIGIL_SUGGEST=0\n"
COMPINIT = PLAIN + "autoload -Uz compinit; compinit -u -D\n"
FILES = dict.fromkeys(("alpha one.txt", "beta1", "beta2", "src/deep/Main.py", "src/lib/x.py"), "")
CUSTOM = """
    zstyle ':completion:*' matcher-list '' 'm:{a-z}={A-Z}'
    _tool() { _arguments '--verbose[say more]' '--version[show the version]' }; compdef _tool tool
    autoload -Uz bashcompinit; bashcompinit; complete -W 'start stop' svc
"""


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (["ls al", TAB], r"ls alpha\ one.txt"),
        (["ls 'al", TAB], "ls 'alpha one.txt'"),
        (["ls s/d/m", TAB], "ls src/deep/Main.py"),
        (["cd sr", TAB, " ", "x"], "cd src x"),
        (["ls be", TAB, TAB, TAB], "ls beta2"),
        (["ls be", TAB, "1", " ", "y"], "ls beta1 y"),
        (["ls al -l", LEFT, LEFT, LEFT, TAB], r"ls alpha\ one.txt  -l"),
        (["ls be*", TAB], "ls beta1 beta2"),
        (["ls be*", TAB, "x", ctrl("_"), ctrl("_"), ctrl("_")], "ls be"),
        (["echo $HISTSIZE", TAB], "echo 100000"),
        (["svc sto", TAB], "svc stop"),
        (["tool --", TAB], "tool --ver"),
    ],
)
def test_completion_is_zshs_own(start_twins, keys, line):
    twins = start_twins(COMPINIT + CUSTOM, files=FILES)
    twins.press(*(key for text in keys for key in ([text] if text == LEFT else text)))
    twins.wait_for_line(f"% {line}")


def test_several_matches_insert_the_common_part_and_list_descriptions(start_sigil):
    sigil = start_sigil(COMPINIT + CUSTOM)
    sigil.type("tool --" + TAB)
    sigil.wait_for_line("% tool --ver")
    sigil.wait_for("--version  -- show the version")


def test_menu_selection(start_twins):
    twins = start_twins(COMPINIT + "zstyle ':completion:*' menu select", files=FILES)
    twins.press(*"ls be", TAB, TAB, TAB, "\r", "z")
    twins.wait_for_line("% ls beta2 z")


def test_default_completion_without_compinit(start_twins):
    twins = start_twins(PLAIN, files=FILES)
    twins.press(*"whenc", TAB, *"al", TAB, *"be", TAB)
    twins.wait_for("beta1  beta2")
    twins.wait_for_line(r"% whence alpha\ one.txt beta")


@pytest.mark.parametrize("rc", [PLAIN, COMPINIT])
@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("+ whenc", "+ whence"),
        ("+ cat al", r"+ cat alpha\ one.txt"),
        (", what's in al", ", what's in alpha one.txt"),
        (",, is a > b; fix src/d", ",, is a > b; fix src/deep/"),
        ("ls | , what's ~/be", "ls | , what's ~/beta"),
    ],
)
def test_tab_on_a_glyph_line(start_sigil, rc, typed, line):
    sigil = start_sigil(rc, files=FILES)
    sigil.type(typed)
    sigil.wait_for_line(f"% {typed}")
    sigil.type(TAB)
    sigil.wait_for_line(f"% {line}")


def test_sigil_completes_its_own_commands_and_options(start_sigil):
    sigil = start_sigil(COMPINIT)
    sigil.type("sigil ste" + TAB + "--wo" + TAB + "p" + TAB)
    sigil.wait_for_line("% sigil step --workflow propose")


SLOW = "_slow() { touch ~/busy; cat ~/gate; compadd done }; compdef _slow slow; mkfifo ~/gate"


@pytest.fixture
def stuck(start_sigil):
    sigil = start_sigil(COMPINIT + SLOW)
    sigil.type("slow ")
    sigil.wait_for_line("% slow")
    sigil.type(TAB)
    sigil.wait_until((sigil.home / "busy").exists)
    return sigil


def test_typing_shows_while_a_slow_completer_runs(stuck):
    stuck.type("more")
    stuck.wait_for_line("% slow more")
    (stuck.home / "gate").write_text("")
    stuck.wait_for_line("% slow done more")


def test_ctrl_c_cancels_a_slow_completer_and_keeps_the_line(stuck):
    with open(stuck.home / "gate", "w"):  # Only then has zsh started the program to be stopped.
        stuck.type(ctrl("c"))
        stuck.wait_for("Killed by signal")
    stuck.type("x")
    stuck.wait_for_line("% slow x")


def test_ten_thousand_matches(start_twins):
    twins = start_twins(COMPINIT + "_many() { compadd item{1..10000} }; compdef _many many")
    twins.press(*"many ", TAB)
    twins.wait_for("see all 10000 possibilities")
    twins.press("n", *"9999", TAB)
    twins.wait_for_line("% many item9999")
