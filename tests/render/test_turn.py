import re
import threading

import pytest

HOSTILE = "a\x1b]0;owned\x07\x1b[2J\x1b[?25l\x9b5A\x08\u202e\ud800 [x](/&#27;c&#x202e;&#10;) z"
OUR_ESCAPES = re.compile(r"\x1b\[[0-9;]*m|\r\x1b\[K|\x1b\[A\x1b\[K")


def test_the_timer_ticks_only_while_waiting(terminal):
    term = terminal()
    threads = set(threading.enumerate())
    term.view.waiting()
    term.wait_for("thinking 1s")
    term.view.answer("Hello")
    assert term.lines() == ["Hello"]
    assert set(threading.enumerate()) <= threads


def test_an_answer_before_the_timers_first_drawing_leaves_no_trace_of_it(terminal, monkeypatch):
    monkeypatch.setattr("sigil_sh.render.thinking._SECONDS_FOR_THE_REQUEST_TO_GO_FIRST", 3600)
    term = terminal()
    term.view.waiting()
    assert term.answer("Hello").lines() == ["Hello"]
    assert "thinking" not in term.stderr.text


def test_the_reasoning_tail_gives_way_to_one_line(terminal):
    term = terminal()
    term.view.waiting()
    for char in "".join(f"step {number}\n\n" for number in range(30)):
        term.view.reasoning(char)
    assert term.lines()[1:] == ["  step 26", "  step 27", "  step 28", "  step 29"]
    term.view.tool("ls", ".")
    assert re.fullmatch(r"thought for \d+s\nls \.", "\n".join(term.lines()))


def test_the_reasoning_tail_fits_a_tiny_terminal(terminal):
    term = terminal(columns=20, rows=3)
    term.view.waiting()
    for _ in range(40):
        term.view.reasoning("pondering 日本語 ")
    assert term.answer("Done").lines()[1:] == ["Done"]


def test_the_reasoning_tail_can_be_switched_off(terminal):
    term = terminal(SIGIL_THINKING_TRACE="0")
    term.view.waiting()
    term.view.reasoning("private")
    term.wait_for("thinking 1s")
    assert "private" not in term.stderr.text


def test_redirected_stdout_gets_the_answer_as_written_and_nothing_is_redrawn(terminal):
    term = terminal(redirect=["stdout"])
    term.view.waiting()
    term.view.reasoning("private")
    term.view.tool("read", "a.py", "3 lines")
    term.answer("# Title\r\n\n\n**bo", "ld**\t\ud800")
    assert term.stdout.text == "# Title\r\n\n\n**bold**\t\ufffd\n"
    assert term.stderr.text == "\x1b[2mread a.py\x1b[0m\x1b[2m · 3 lines\x1b[0m\n"


def test_a_final_newline_is_not_doubled(terminal):
    assert terminal(redirect=["stdout"]).answer("done\n", "").stdout.text == "done\n"


def test_redirected_stderr_gets_plain_lines_and_no_reasoning(terminal):
    term = terminal(redirect=["stderr"])
    term.view.waiting()
    term.view.reasoning("private")
    term.view.notice("no model", error=True)
    assert term.stderr.text == "no model\n"


def test_a_dumb_terminal_gets_no_escapes(terminal):
    term = terminal(TERM="dumb")
    term.view.waiting()
    term.answer("**a**\x1b", "[2J")
    assert term.stderr.text + term.stdout.text == "**a**^[[2J\n"


def test_no_text_drives_the_terminal_even_a_character_at_a_time(terminal):
    term = terminal()
    term.view.waiting()
    for char in HOSTILE:
        term.view.reasoning(char)
    for char in f"{HOSTILE}\n```sh {HOSTILE}\n{HOSTILE}\n```\n|{HOSTILE}|\n|-|\n":
        term.view.answer(char)
    term.view.tool(HOSTILE, HOSTILE, HOSTILE)
    term.view.diff(HOSTILE, HOSTILE, HOSTILE * 2)
    term.view.notice(HOSTILE)
    for write in term.stdout.writes + term.stderr.writes:
        assert OUR_ESCAPES.sub("", write).replace("\n", "").isprintable(), write
        assert re.findall(r"\x1b\[([0-9;]*)m", write)[-1:] in ([], ["0"])


def test_a_trace_is_one_line_that_keeps_its_result(terminal):
    term = terminal(columns=40)
    term.view.answer("Let me look")
    term.view.tool("bash", "echo one\necho " + "x" * 100, "exit 1", failed=True)
    assert term.lines() == ["Let me look", "bash echo one echo xxxxxxxxxx… · exit 1"]
    assert term.cell_at("exit 1").fg == "red"


def test_a_diff_is_coloured_and_hides_nothing(terminal):
    term = terminal()
    term.view.diff("a\n.sh", "same\nold\n", "same\nrm x\r#\u200b fine")
    assert term.lines() == [
        "--- a^J.sh",
        "+++ a^J.sh",
        "@@ -1,2 +1,2 @@",
        " same",
        "-old",
        "+rm x^M#<U+200B> fine",
        "\\ No newline at end of file",
    ]
    assert (term.cell_at("-old").fg, term.cell_at("+rm").fg) == ("red", "green")


def test_a_diff_of_a_new_file_says_so(terminal):
    term = terminal()
    term.view.diff("new", None, "text\n")
    assert term.lines() == ["--- /dev/null", "+++ new", "@@ -0,0 +1 @@", "+text"]


@pytest.mark.parametrize("cut_short", ["", "**bo", "```py\nx = 1", "| a | b |\n|-|-|\n| 1"])
def test_close_leaves_the_cursor_on_a_fresh_line(terminal, cut_short):
    term = terminal()
    term.view.waiting()
    term.answer(cut_short).view.close()
    assert (term.screen.cursor.x, term.screen.cursor.y) == (0, len(term.lines()))


def test_a_reader_that_has_gone_stops_the_answer_but_not_close(terminal):
    term = terminal()
    term.view.answer("one")
    term.stdout.is_closed = True
    with pytest.raises(BrokenPipeError):
        term.view.answer(" two")
    term.view.close()
