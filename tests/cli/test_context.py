import pytest

from support.model_server import calls, document, fails, says


@pytest.fixture(autouse=True)
def small_window(sigil, server):
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 4096}}
    server.default = says("ok")


def summary_requests(server):
    return [each for each in server.requests if each.last.startswith("Summarise")]


def test_instructions_are_loaded_once_each_from_the_root_down(sigil, server):
    (sigil.cwd / ".git").mkdir()
    (sigil.home.parent / "AGENTS.md").write_text("outside")
    (sigil.cwd / "AGENTS.md").write_text("use tabs")
    (sigil.cwd / "SIGIL.md").symlink_to("AGENTS.md")
    sigil.cwd /= "sub"
    sigil.cwd.mkdir()
    (sigil.cwd / "SIGIL.local.md").write_text("be terse")
    sigil.ask("one")
    sigil.ask("two")
    text = server.request(2).text
    assert [text.count(each) for each in ("use tabs", "be terse", "outside")] == [1, 1, 0]
    assert text.index("use tabs") < text.index("be terse")


def test_old_output_ages_out_before_anything_is_summarised(sigil, server):
    (sigil.cwd / "f").write_text("some words on a line\n" * 2000)
    server.script(*[calls("read", path="f", offset=100 * n) for n in range(8)])
    assert sigil.ask("read it all").status == 0
    assert "old output left out" in server.requests[-1].text and summary_requests(server) == []
    assert max(len(each.text) for each in server.requests) < 10_500


def test_old_piped_input_ages_out_too(sigil, server):
    for word in ("alpha", "beta", "gamma"):
        sigil.ask(f"about {word}", stdin=f"{word} line\n".encode() * 900)
    text = server.request(3).text
    assert "alpha line" not in text and "about alpha" in text and "gamma line" in text


def test_a_long_conversation_is_summarised_and_keeps_what_matters(sigil, server):
    (sigil.cwd / "AGENTS.md").write_text("use tabs")
    server.default = says("many words " * 150)
    for number in range(8):
        sigil.ask(f"question {number}")
    (asked,) = summary_requests(server)
    place = server.requests.index(asked)
    before, after = server.requests[place - 1], server.requests[place + 1]
    assert asked.messages[:-1] == before.messages[: len(asked.messages) - 1]
    assert "question 0" not in after.text and after.text.count("use tabs") == 1
    assert f"question {place - 1}" in after.text and after.last.endswith(f"question {place}")


def test_one_long_turn_keeps_its_objective(sigil, server):
    for number in range(4):
        server.script(calls("write", path=str(number), content="many words " * 150))
    server.script(fails(500, "no summary"))
    assert sigil.do("the objective").status == 0
    assert summary_requests(server) and "called write" in server.requests[-1].text
    assert server.requests[-1].messages[3]["content"].endswith("the objective")


def test_an_overflow_costs_one_compaction_and_teaches_the_window(sigil, server):
    overflow = document({"error": {"type": "exceed_context_size_error", "n_ctx": 2048}}, 400)
    server.script(overflow)
    assert sigil.ask("what?", stdin=b"a line\n" * 9000).out == "ok\n"
    assert len(server.request(2).last) < len(server.request(1).last) < 4500
    server.default = overflow
    ran = sigil.ask("again", stdin=b"a line\n" * 9000)
    assert ran.status == 69 and "last 1,024 bytes" in ran.err
