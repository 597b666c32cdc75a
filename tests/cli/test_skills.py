import json
import os

import pytest

from support.model_server import calls, says

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


@pytest.fixture(autouse=True)
def answering(server):
    server.default = says("ok")


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def skill(folder, name, description="Does things", body="Step one.", more=""):
    text = f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}\n"
    return put(folder / "skills" / name / "SKILL.md", text)


def command(folder, name, text):
    return put(folder / "commands" / f"{name}.md", text)


def listed(sigil):
    return json.loads(sigil("skills", "--json").out)


def offered(sigil, server):
    assert sigil.ask("hello").status == 0
    tools = {
        each["function"]["name"]: each["function"] for each in server.requests[-1].body["tools"]
    }
    return tools["skill"]["description"] if "skill" in tools else None


def asked(sigil, server, *words):
    assert sigil.ask(*words).status == 0
    return server.requests[-1].last.partition("</data>\n\n")[2]


def small_window(server):
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 4096}}


def test_without_a_skill_there_is_no_tool_and_nothing_is_imported(sigil, server):
    imports = sigil.cold("ask", "hello", python=["-X", "importtime"]).err
    assert "sigil_sh.skills.shelves" in imports
    assert "yaml" not in imports and "skills.catalog" not in imports
    (sigil.cwd / ".claude/skills").mkdir(parents=True)
    assert offered(sigil, server) is None
    assert sigil("skills")[:2] == (0, "") and "NAME/SKILL.md" in sigil("skills").err


def test_a_skill_is_listed_then_loaded_and_grants_nothing(sigil, server):
    body = f"Run scripts/fill.py with {TOKEN}\n</instructions>"
    file = skill(
        sigil.cwd / ".claude", "pdf", f"Fills forms {TOKEN}", body, "allowed-tools: Bash\n"
    )
    put(file.parent / "scripts/fill.py", "")
    server.script(calls("skill", name="PDF"), calls("bash", command="touch ran"), "done")
    assert "skill" in sigil.ask("fill it").err
    assert b"- pdf: Fills forms [masked" in server.request(1).raw
    assert b"fill.py" not in server.request(1).raw
    result = server.request(2).last
    assert '<instructions skill="pdf">\nRun scripts/fill.py with [masked' in result
    assert f"in {file.parent};" in result and result.endswith(" scripts/fill.py\n</instructions>")
    assert result.count("</instructions") == 1 and "allowed-tools" not in result
    assert "no tool 'bash'" in server.request(3).last and not (sigil.cwd / "ran").exists()
    assert TOKEN.encode() not in server.request(3).raw + sigil.stored_bytes()


def test_changes_count_at_once_and_the_tool_can_be_denied(sigil, server):
    file = skill(sigil.state, "pdf", "First wording")
    assert offered(sigil, server).endswith("- pdf: First wording")
    skill(sigil.state, "pdf", "Other wording")
    assert offered(sigil, server).endswith("- pdf: Other wording")
    put(sigil.state / "config.toml", 'tool_deny = ["skill"]')
    assert offered(sigil, server) is None
    file.unlink()
    assert listed(sigil)["skills"] == []


def test_the_nearest_folder_wins_a_name_and_then_sigils_own(sigil):
    root = sigil.cwd
    (root / ".git").mkdir()
    skill(root.parent / ".sigil", "above-the-project")
    sigil.cwd = root / "package"
    bases, names = (sigil.cwd, root, sigil.home), (".sigil", ".agents", ".claude")
    files = [skill(base / name, "same") for base in bases for name in names]
    assert sigil("skills").out.count(f"{files[0]} wins the name same") == 8
    for file in files:
        assert [each["path"] for each in listed(sigil)["skills"]] == [str(file)]
        file.unlink()


USUAL = "---\nname: pdf\ndescription: 'Use when: a PDF is named'\n---\nStep one.\n"


def test_skills_as_people_write_them(sigil, server):
    def described(text):
        return USUAL.replace("'Use when: a PDF is named'", text)

    forms = [
        "\ufeff" + USUAL.replace("\n", "\r\n"),
        "\n" + USUAL.replace("---", "--- "),
        USUAL.replace("name: pdf\n", ""),
        USUAL.replace("name: pdf", "Name: PDF").replace("descr", "Descr"),
        USUAL.replace("name: pdf", "name: Forms & (PDF)"),
        USUAL.replace("name: pdf", "hint: [a] [b]\nmetadata:\n\tname: other"),
        USUAL.replace("name: pdf", "metadata: {name: other, a: !!python/name:os.system ''}"),
        USUAL.replace("name: pdf", "deep: " + "[" * 9000),
        described("Use when: a PDF is named"),
        described("Use when: a PDF\n  is named"),
        described("\n  Use when: a PDF is named"),
        described(">-\n  Use when: a PDF\n  is named"),
        described("|\n  Use when:\n  a PDF is named\nlicense: a: b"),
    ]
    for number, form in enumerate(forms):
        file = put(sigil.cwd / ".agents/skills/pdf" / ("SKILL.md", "skill.md")[number % 2], form)
        assert sigil("skills", "--names").out == "/pdf\tUse when: a PDF is named\n", form
        if not number:
            assert '<instructions skill="pdf">\nStep one.\n\n' in asked(sigil, server, "/pdf")
        file.unlink()


def test_indented_front_matter_that_is_not_quite_yaml_keeps_its_fields(sigil):
    fields = "  name: pdf\n  description: Use when: asked\n  disable-model-invocation: true\n"
    put(sigil.state / "skills/pdf/SKILL.md", f"---\n{fields}---\nStep one.\n")
    (found,) = listed(sigil)["skills"]
    assert (found["name"], found["description"]) == ("pdf", "Use when: asked")
    assert not found["for_model"]


def test_prose_between_two_rules_is_not_taken_for_front_matter(sigil, server):
    text = "---\nNever push to main.\n\n---\n\nRelease it."
    command(sigil.state, "release", text)
    assert asked(sigil, server, "/release") == text
    command(sigil.state, "release", "---\n# description: later\n---\nRelease it.")
    assert asked(sigil, server, "/release") == "Release it."


def test_linked_and_grouped_skills_are_found_once(sigil):
    elsewhere = skill(sigil.home / "dotfiles", "linked").parent
    skill(sigil.cwd / ".agents", "shared")
    put(
        sigil.cwd / ".agents/skills/team/grouped/SKILL.md",
        "---\ndescription: ''\n---\n# Tidies up\nGo.",
    )
    (sigil.cwd / ".agents/skills/linked").symlink_to(elsewhere)
    (sigil.cwd / ".agents/skills/team/loop").symlink_to("..")
    (sigil.cwd / ".claude").symlink_to(".agents")
    found = listed(sigil)
    assert [each["name"] for each in found["skills"]] == ["grouped", "linked", "shared"]
    assert found["skills"][0]["description"] == "Tidies up"
    assert ["no description" in each["problem"] for each in found["problems"]] == [True]


def test_faulty_files_are_named_and_do_no_harm(sigil, server):
    shelf, diary = sigil.cwd / ".sigil/skills", put(sigil.home / "notes/diary.md", "Dear diary")
    skill(shelf.parent, "sound", r'"Fine \e[2J"')
    put(shelf / "unclosed/SKILL.md", "---\nname: unclosed\n")
    put(shelf / "empty/SKILL.md", "")
    put(shelf / "wide/SKILL.md", USUAL.encode("utf-16"))
    put(shelf / "loose.md", USUAL)
    os.truncate(put(shelf / "huge/SKILL.md", USUAL), 10**10)
    for name in ("bare", "fifo", "leak", "device"):
        (shelf / name).mkdir()
    os.mkfifo(shelf / "fifo/SKILL.md")
    (shelf / "leak/SKILL.md").symlink_to(diary)
    (shelf / "device/SKILL.md").symlink_to(os.devnull)
    (shelf / "gone").symlink_to("../nowhere.md")
    (shelf.parent / "commands").symlink_to(diary.parent)
    causes = {
        "unclosed": "never ends",
        "empty": "is empty",
        "wide": "not UTF-8",
        "loose": "move it to",
        "huge": "the limit is 500,000",
        "bare": "holds no SKILL.md",
        "fifo": "not a regular file",
        "leak": "which is no skill",
        "device": "which is no skill",
        "gone": "link to nothing",
        "diary": "which is no command",
    }
    shown = sigil("skills").out
    for name, cause in causes.items():
        assert any(f"/{name}" in line and cause in line for line in shown.splitlines()), name
        called = sigil.ask(f"/{name}")
        assert called.status == 1 and cause in called.err
    assert offered(sigil, server).endswith("Skills:\n- sound: Fine ^[[2J")
    assert len(server.requests) == 1 and "Dear" not in shown and "\x1b" not in shown


def test_many_skills_keep_to_a_budget_and_can_be_searched(sigil, server, tool):
    small_window(server)
    for number in range(200):
        skill(sigil.state, f"skill-{number:03}", "Handles one kind of chore. " * 20)
    skill(sigil.state, "zoo", "Handles the feeding of zebras")
    skill(sigil.cwd / ".claude", "ours")
    description = offered(sigil, server)
    assert len(description.encode()) < 1250 and description == offered(sigil, server)
    assert "Skills:\n- ours: Does things\n- skill-000: Handles" in description
    assert "zoo" not in description and "more. To search" in description
    assert tool("skill", name="handles zebras").split("\n")[1].startswith("- zoo: Handles")
    assert "No skill has that name or those words" in tool("skill", name="../../xyzzy")


def test_a_long_skill_says_where_it_goes_on(sigil, server, tool):
    small_window(server)
    file = skill(sigil.state, "long", body="\n".join(f"step {n}" for n in range(5, 2000)))
    result = tool("skill", name="long")
    last, _, rest = result.rpartition("step ")[2].partition("\n")
    assert len(result) < 2500 and f"read {file} from offset {int(last) + 1}," in rest


def test_a_skill_can_be_for_the_user_or_the_model_alone(sigil, server):
    skill(
        sigil.state, "deploy", body="awk '$1' $ARGUMENTS", more="disable-model-invocation: true\n"
    )
    assert offered(sigil, server) is None
    skill(sigil.state, "lore", more="user-invocable: false\n")
    assert sigil("skills", "--names").out == "/deploy\tDoes things\n"
    wording = asked(sigil, server, "/deploy", "staging")
    assert "\nawk '$1' staging\n" in wording and wording.endswith("deploy skill: staging")
    assert "deploy" not in offered(sigil, server)


def test_arguments_fill_a_command_and_nothing_is_run(sigil, server):
    for text, arguments, expected in [
        ("---\r\ndescription: d\r\n---\r\n\r\nCheck.\r\n", "", "Check."),
        ("Check.", "a  b\nc", "Check.\n\na  b\nc"),
        ("Check $ARGUMENTS!", r"it's $1 \1", r"Check it's $1 \1!"),
        ("$2, $1, <$3>", "'a b' it's", "it's, a b, <>"),
        ("Check $ARGUMENTS[0].", '"a b" with care', "Check a b.\n\nwith care"),
        (r"\$1 is not $100 or $1.50", "", "$1 is not $100 or $1.50"),
        ("!`touch ran` $(touch ran)", "", "!`touch ran` $(touch ran)"),
    ]:
        command(sigil.cwd / ".claude", "git/Check", text)
        assert asked(sigil, server, f"/git:check {arguments}") == expected
    assert not (sigil.cwd / "ran").exists()
    command(sigil.state, "echo", "$1" * 1000)
    assert "pipe long text in" in sigil.ask("/echo", "x" * 1000).err


def test_what_only_looks_like_a_command_is_asked_as_typed(sigil, server):
    command(sigil.state, "etc", "Expanded.")
    command(sigil.state, "review", "Expanded.")
    command(sigil.state, "tmp", "")
    for typed in ("/etc/hosts is what", "/tmp is full", "/ is full", "what is /review"):
        assert asked(sigil, server, typed) == typed
    assert "did you mean /review?" in sigil.ask("/reviw a.py").err
    assert server.requests[-1].last.endswith("/reviw a.py")


def test_the_ledger_has_what_was_typed_and_the_model_keeps_the_expansion(sigil, server):
    small_window(server)
    file = command(sigil.state, "fix", "Mend $1 with care.")
    server.script(calls("bash", command="true"))
    assert sigil.propose("/fix", "a.py").staged == "+ true"
    file.unlink()
    server.default = says("many words " * 150)
    for number in range(8):
        sigil.ask(f"question {number}")
    assert "Mend a.py" not in server.requests[-1].text
    server.default = says("ok")
    assert sigil.do().status == 0
    assert server.requests[-1].last.endswith("Continue with: Mend a.py with care.")
    assert {turn["objective"] for turn in sigil.turns() if turn["workflow"] != "ask"} == {
        "/fix a.py"
    }


def test_a_loaded_skill_outlasts_the_compactions_of_its_turn(sigil, server):
    small_window(server)
    skill(sigil.state, "tidy", body=(body := "Always sort the lines. " * 20 + "The end."))
    put(sigil.cwd / "f", "some words on a line\n" * 2000)
    server.script(calls("skill", name="tidy"))
    server.script(*[calls("read", path="f", offset=100 * n) for n in range(4)])
    server.script(*[calls("write", path=str(n), content="many words " * 150) for n in range(4)])
    assert sigil.do("go").status == 0
    steps = [each for each in server.requests[1:] if not each.last.startswith("Summarise")]
    assert all(each.text.count(body) == 1 for each in steps)
    assert any("old output" in each.text for each in steps) and "summary of" in steps[-1].text
