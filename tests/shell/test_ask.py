import threading

import pytest

from support.model_server import calls, says
from support.terminal import ENTER, PATIENCE_SECONDS, UP, ctrl, pasted


@pytest.mark.parametrize(
    ("line", "question"),
    [
        (", what's this", "what's this"),
        (", is a > b; really?", "is a > b; really?"),
        (', "fix it!"', "fix it!"),
        (', "--help me"', "--help me"),
        ("echo x | , is a > b", "is a > b"),
        ('echo x | , "fix it!"', "fix it!"),
        (
            ", fix it! $(touch b) `touch b` *.py # and \\",
            "fix it! $(touch b) `touch b` *.py # and \\",
        ),
        (", \"sum: $((1 + 2))\" '$HOME'", "sum: 3 $HOME"),
        (", $(echo expanded)", "expanded"),
        (', "quoted" and then > b', '"quoted" and then > b'),
        (", 'tis open", "'tis open"),
        (", naïve 日本語?", "naïve 日本語?"),
    ],
)
def test_a_question_is_asked_as_typed(sigil, server, line, question):
    server.script("An answer.")
    assert sigil.run(line) == ["An answer."]
    assert server.request(1).last.endswith(question)
    assert not (sigil.home / "b").exists()
    assert sigil.run("echo $?") == ["0"]
    sigil.type(UP + UP)
    sigil.wait_for_line(f"% {line}")


@pytest.mark.parametrize("rc", ["", "setopt hist_reduce_blanks rc_quotes"])
@pytest.mark.parametrize(
    "question", ["why:\ntouch b\nit's (odd", "a\n\ntouch b\n\nend'\nx\nend'", "a\ntouch b\n\n"]
)
def test_pasted_prose_of_several_lines(start_sigil, server, rc, question):
    sigil = start_sigil(rc)
    server.script("An answer.")
    sigil.run(pasted(", " + question.replace("\n", "\r")))
    assert server.request(1).last.endswith(question.strip())
    sigil.run("print -rn -- $history[1] > entry")
    assert (sigil.home / "entry").read_text().rstrip() == f", {question}".rstrip()
    assert not (sigil.home / "b").exists()


def test_prose_is_still_prose_when_history_expansion_brings_it_back(sigil, server):
    server.script("One.", "Two.")
    sigil.run(", is a > b; what's more")
    sigil.run("!!")
    assert server.request(2).last.endswith("is a > b; what's more")
    assert not (sigil.home / "b").exists()


def test_redirects_and_pipes_get_the_answer_as_written(sigil, server):
    server.script("**bold** one", "**two**", "first answer", "second answer")
    sigil.run(', "one" > answer')
    assert (sigil.home / "answer").read_text() == "**bold** one\n"
    assert sigil.run(', "two" | tr a-z A-Z')[-1] == "**TWO**"
    assert "second answer" in sigil.run(', "three" | , what\'s that > b')
    assert "first answer" in server.request(4).last
    assert server.request(4).last.endswith("what's that > b")


def test_a_heredoc_feeds_a_question(sigil, server):
    server.script("An answer.")
    for line in ("cat <<EOF | , what's this", "some data", "EOF"):
        sigil.run(line)
    assert "some data" in server.request(1).last
    assert server.request(1).last.endswith("what's this")


def test_glyphs_are_functions_in_functions_and_loops(sigil, server):
    server.script("About a.", "About b.", "In the background.")
    sigil.run('about() { echo data | , "about $1"; }')
    assert sigil.run("for x in a b; do about $x; done") == ["About a.", "About b."]
    sigil.run(', "later" > later & wait')
    assert (sigil.home / "later").read_text() == "In the background.\n"


def test_large_and_endless_input_is_bounded(sigil, server):
    server.script("One.", "Two.")
    sigil.run("seq 1 800000 | , count these")
    assert "\n800000" in server.request(1).last
    assert len(server.request(1).raw) < 100_000
    assert "Two." in sigil.run("yes | , and these")


def test_the_answer_streams_as_markdown_with_tool_traces(sigil, server):
    (sigil.home / "notes").write_text("remember the milk\n")
    rest = threading.Event()
    server.script(calls("read", path="notes"), says("It says **milk**, ", rest, "in `notes`."))
    sigil.type(", what is in my notes" + ENTER)
    sigil.wait_for("It says milk,")
    assert sigil.style_of("milk").bold
    rest.set()
    sigil.wait_for_prompt()
    trace, answer = [line for line in sigil.lines()[1:-1] if line]
    assert "read" in trace
    assert answer == "It says milk, in notes."
    assert server.request(1).tools == ["read", "ls", "grep", "query_log"]
    assert "remember the milk" in server.request(2).last


def test_each_line_of_a_long_answer_is_in_the_scrollback_once(sigil, server):
    lines = [f"Line {number} of Vec<String> in __init__.py" for number in range(200)]
    server.script(says(*(line + "\n" for line in lines)))
    assert sigil.run(", go on") == lines


@pytest.mark.parametrize("glyph", [",", ",,", ",,,", "echo x | ,"])
def test_ctrl_c_ends_a_turn_and_closes_the_request(sigil, server, ledger, glyph):
    server.script(says("Starting", threading.Event()))
    sigil.type(f"{glyph} think hard" + ENTER)
    sigil.wait_for("Starting")
    sigil.type(ctrl("c"))
    sigil.wait_for_prompt()
    assert sigil.run("echo $?") == ["130"]
    sigil.wait_until(server.request(1).closed.is_set)
    sigil.wait_until(lambda: {"aborted", "cancelled"} & {t["outcome"] for t in ledger(sigil)})


def test_a_model_that_is_down_gives_69_and_is_no_failure(sigil, server):
    server.stop()
    assert server.url in "".join(sigil.run(", anyone there"))
    assert sigil.run("echo $?; ?")[:2] == ["69", "clean"]
    sigil.run("echo x | , anyone there")
    assert sigil.run("?")[0] == "clean"


def test_keys_typed_during_an_answer_come_to_the_next_prompt(sigil, server):
    rest = threading.Event()
    server.script(says("First half, ", rest, "second half."))
    sigil.type(", go" + ENTER)
    sigil.wait_for("First half,")
    sigil.type("echo typed ahead" + ENTER)
    rest.set()
    sigil.wait_for("\ntyped ahead")
    assert "First half, second half." in sigil.lines()


def test_each_terminal_has_its_own_conversation(start_sigil, server):
    first = start_sigil()
    second = start_sigil(home=first.home)
    server.script("Noted.", "No idea.", "Blue.")
    first.run(", my colour is blue")
    second.run(", what is my colour")
    first.run(", what is my colour")
    assert "blue" not in server.request(2).text
    assert server.request(3).messages[:2] == server.request(1).messages


def test_a_session_id_is_kept_if_the_user_set_it(start_sigil):
    assert start_sigil(env={"SIGIL_SESSION_ID": "mine"}).run("echo $SIGIL_SESSION_ID") == ["mine"]
    (ours,) = start_sigil().run("echo $SIGIL_SESSION_ID $SIGIL_SESSION_OWNER")
    inherited = dict(zip(("SIGIL_SESSION_ID", "SIGIL_SESSION_OWNER"), ours.split(), strict=True))
    assert start_sigil(env=inherited).run("echo $SIGIL_SESSION_ID") != ours.split()[:1]


@pytest.mark.parametrize(
    "lines",
    [
        ["echo { | , is a > b"],
        ["echo x | FOO=1 , is a > b"],
        ["echo x |", ", is a > b"],
        ["f() { echo x | , is a > b", "}", "+ true", "f"],
    ],
)
def test_prose_after_any_pipe_writes_no_file(sigil, server, lines):
    server.script("An answer.")
    for line in lines:
        sigil.run(line)
    assert server.request(1).last.endswith("is a > b")
    assert not (sigil.home / "b").exists()


def test_many_questions_at_once_and_in_a_pipeline(sigil, server):
    all_asked = threading.Barrier(12, timeout=PATIENCE_SECONDS)

    def echo_once_all_have_asked(request):
        all_asked.wait()
        return says(request.last.split()[-1])

    server.default = echo_once_all_have_asked
    sigil.run('( for n in {1..12}; do , "q$n" >a$n & done; wait )')
    assert all((sigil.home / f"a{n}").read_text() == f"q{n}\n" for n in range(1, 13))
    server.script("First.", "Second.", "Third.")
    assert sigil.run(', "one" | , "two" | , "three"') == ["Third."]
    assert "Second." in server.requests[-1].last
