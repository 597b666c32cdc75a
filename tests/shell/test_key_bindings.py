"""The user's `bindkey`, widgets and history options, with plain zsh as the oracle."""

import shutil

import pytest

from support.terminal import BACKSPACE, DOWN, ENTER, ESCAPE, LEFT, UP, ctrl

BASE = "SIGIL_SUGGEST=0; unsetopt beep\n"
URL_QUOTING = "autoload url-quote-magic; zle -N self-insert url-quote-magic"
REDRAW_HOOK = "zle-line-pre-redraw() { BUFFER=${BUFFER/x/y} }; zle -N zle-line-pre-redraw"
PREFIX_SEARCH = """
    autoload -Uz up-line-or-beginning-search; zle -N up-line-or-beginning-search
    bindkey '^[[A' up-line-or-beginning-search
"""


@pytest.mark.parametrize(
    ("rc", "keys", "line"),
    [
        ("bindkey -v", [*"echo a b", ESCAPE, "b", "cw", "z", ESCAPE, "$", "."], "echo z z"),
        ("bindkey -v", [*"echo ab", BACKSPACE, LEFT, "x", ESCAPE, "0", "x", "u"], "echo xa"),
        ("WORDCHARS=", [*"ls a/b-c", ctrl("w"), "x", "\x1bb", "\x1bb", "y"], "ls a/yb-x"),
        ("bindkey '^A' end-of-line '^E' .backward-char", [*"ab", ctrl("e"), ctrl("a"), "c"], "abc"),
        ("bindkey -s '^Xg' 'git status'", [ctrl("x") + "g", *" -s"], "git status -s"),
        ("w() { LBUFFER+=$KEYS$KEYS }; zle -N w; bindkey '(' w", [*"a(b"], "a((b"),
        ("self-insert() { LBUFFER+=${(U)KEYS} }; zle -N self-insert", [*"ab"], "AB"),
        (REDRAW_HOOK, "axb", "ayb"),
        (URL_QUOTING, "a http://b?", r"a http://b\?"),
        ("bindkey ' ' magic-space", [*"echo !! x"], "echo : three four x"),
        ("", [*"echo ", "\x1b.", "\x1b.", "!"], "echo two!"),
        ("", [*"abc def", ctrl("w"), ctrl("a"), ctrl("y"), "-", ctrl("_"), ctrl("_")], "abc"),
        ("", ["\x1b3x", "y"], "xxxy"),
        ("", [*"half", ctrl("l"), "!"], "half!"),
        ("", [*"new", UP, UP, "!", DOWN, DOWN, "er"], "newer"),
        ("", [ctrl("r"), *"tw", ctrl("e"), "!"], "echo one two!"),
        (PREFIX_SEARCH, [*"ec", UP, "!"], "echo one two!"),
    ],
)  # fmt: skip
def test_keys_do_what_they_do_in_zsh(start_twins, rc, keys, line):
    twins = start_twins(BASE + f"setup() {{ {rc}\n}}")
    twins.run("setup")
    twins.run("echo one two" if "self-insert()" not in rc else "")
    twins.run(": three four" if "self-insert()" not in rc else "")
    twins.press(*keys)
    twins.wait_for_line(f"% {line}")


def test_a_key_sequence_waits_for_keytimeout(start_twins):
    twins = start_twins(BASE + "bindkey -v; bindkey jk vi-cmd-mode; KEYTIMEOUT=5")
    twins.press("a", "j", "k", "jk", "0", "x")
    twins.wait_for_line("% jk")


def test_a_vi_mode_indicator(start_twins):
    twins = start_twins(
        BASE
        + """bindkey -v; KEYTIMEOUT=1; RPROMPT=
        zle-keymap-select() { RPROMPT=$KEYMAP; zle reset-prompt }; zle -N zle-keymap-select"""
    )
    twins.press(*"ab", ESCAPE)
    twins.wait_for("vicmd")
    twins.press("A", "c")
    twins.wait_for("main")


def test_a_widget_that_accepts_the_line_still_gets_glyphs(start_sigil, server):
    sigil = start_sigil(
        'w() { BUFFER=", what\'s $BUFFER"; zle .accept-line }; zle -N w; bindkey ^G w'
    )
    server.script("An answer.")
    sigil.type("a > b" + ctrl("g"))
    sigil.wait_for("An answer.")
    assert server.request(1).last.endswith("what's a > b")


def test_push_line_and_print_z(start_twins):
    twins = start_twins(BASE)
    twins.press(*"echo kept", "\x1bq", *"print -z echo first", ENTER)
    twins.wait_for_line("% echo first")
    twins.press("!", ENTER)
    twins.wait_for_line("% echo kept")


def test_edit_command_line(start_twins):
    rc = "autoload edit-command-line; zle -N edit-command-line; bindkey '^X^E' edit-command-line"
    twins = start_twins(BASE + rc + "; VISUAL='sed -i.old s/one/two/'")
    twins.press(*"echo one", ctrl("x") + ctrl("e"))
    twins.wait_for_line("% echo two")
    twins.press("!")


def test_a_full_screen_search_widget(start_twins):
    rc = """search() { zle -I; local found; read 'found?find: ' </dev/tty
        BUFFER="echo $found"; CURSOR=$#BUFFER }
        zle -N search; bindkey ^R search"""
    twins = start_twins(BASE + rc)
    twins.press("x", ctrl("r"))
    twins.wait_for_line("find:")
    twins.press(*"it", ENTER)
    twins.wait_for_line("% echo it")
    twins.press("!")


FZF_KEYS = "/usr/share/doc/fzf/examples/key-bindings.zsh"


@pytest.mark.skipif(not shutil.which("fzf"), reason="needs fzf")
@pytest.mark.parametrize(
    ("key", "query", "line"),
    [
        (ctrl("r"), "needle", "% echo needle"),
        (ctrl("t"), "deep", "% sub/deep"),
        ("\x1bc", "sub", "%"),
    ],
)
def test_fzf(start_sigil, key, query, line):
    rc = f"source <(fzf --zsh 2>/dev/null || cat {FZF_KEYS}); FZF_CTRL_T_OPTS=--no-height"
    rc += "; FZF_CTRL_R_OPTS=--no-height; FZF_ALT_C_OPTS=--no-height"
    sigil = start_sigil(rc, files={"sub/deep": "", "other/x": "", ".history": "echo needle\nls\n"})
    sigil.type(key)
    sigil.wait_for_line(">")
    sigil.type(query)
    sigil.wait_for(" 1/")
    sigil.type(ENTER)
    sigil.wait_until(lambda: sigil.before_cursor() == line)
    sigil.type(ctrl("u") + "echo in ${PWD:t}" + ENTER)
    sigil.wait_for("in sub" if query == "sub" else "in home")


def test_ctrl_d_with_ignore_eof(start_twins):
    twins = start_twins(BASE + "setopt ignore_eof")
    twins.press(ctrl("d"))
    twins.wait_for("use 'exit' to exit")
    assert twins.run("echo alive") == ["alive"]


def test_history_options(start_twins):
    twins = start_twins(BASE + "setopt hist_ignore_all_dups hist_ignore_space")
    for line in (": a", ": b", " : secret", ": a", ": c"):
        twins.run(line)
    twins.press(UP, UP, UP)
    twins.wait_for_line("% : b")


def test_shared_history(start_sigil):
    first = start_sigil("setopt share_history")
    second = start_sigil(home=first.home)
    first.run("echo from the first")
    second.run("")
    second.type("echo fr")
    second.wait_for("% echo from the first")
    second.type(ctrl("u") + UP)
    second.wait_for_line("% echo from the first")


def test_enter_leaves_the_redraw_hook_as_it_was(start_twins):
    twins = start_twins(
        BASE
        + """zle-line-pre-redraw() { BUFFER=${BUFFER/x/y} }
        zle-line-finish() { [[ $BUFFER != ': hook' ]] || zle -N zle-line-pre-redraw }
        zle -N zle-line-finish"""
    )
    for line in (": one", ": two"):
        twins.run(line)
    assert twins.sigil.run("echo $_sigil_wrappers")[-1] == "3"
    twins.run("clear")
    twins.run(": hook")
    twins.press(*"axb")
    twins.wait_for_line("% ayb")
