import pytest

from sigil_sh.plans.parsing import steps_in_answer, steps_in_lines

TWO = ["[read] Look at a.py", "[write] Fix it"]


@pytest.mark.parametrize(
    "answer",
    [
        "1. [read] Look at a.py\n2. [write] Fix it",
        "Sure:\r\n\r\n1) (READ) Look at a.py\r\n\r\n2) Fix it\r\n\r\nShall I begin?",
        "```text\n1.[read-only] Look at\n   a.py\n1.[Write]: Fix it\n```",
        "### Step 1: **[read]** Look at a.py\n**Step 2** - `[write]` Fix it",
        "**1.** **Read:** Look at a.py\n\n**2.** Fix it (write).",
        "Found:\n1. x\n2. y\n3. z\n\nPlan:\n1. Look at a.py [read]\n2. Fix it\n\nRisks:\n1. none",
        "- [read] Look at a.py\n- [ ] Fix it",
        '{"steps": [{"n": 1, "kind": "read", "text": "Look at a.py"}, "Fix it"]}',
        '```json\n["[read] Look at a.py", "Fix it"]\n```',
    ],
)
def test_the_forms_that_models_answer_in(answer):
    assert [step.line for step in steps_in_answer(answer)] == TWO


@pytest.mark.parametrize(
    ("answer", "lines"),
    [
        ("1. Do\n   1. a\n\n   2. b\n- c\n2. End", ["[write] Do 1. a 2. b - c", "[write] End"]),
        ("1. Read a.py, then fix it", ["[write] Read a.py, then fix it"]),
        ("1. Rename to open(read)", ["[write] Rename to open(read)"]),
        ("1. *.py files\n3.14 stays", ["[write] *.py files 3.14 stays"]),
        ("1. Add:\n```python\nx = 1\n```\nOK?", ["[write] Add: x = 1"]),
        ("Which file do you mean?", []),
        ("[" * 100_000, []),
        ("1.\n2. [read]", []),
    ],
    ids=["nested", "untagged", "code", "number", "block", "prose", "deep", "empty"],
)
def test_nothing_is_taken_for_a_step_or_a_tag_that_is_none(answer, lines):
    assert [step.line for step in steps_in_answer(answer)] == lines


def test_edited_lines_need_no_numbers():
    lines = ["# a remark", "7. [READ] Look", "\tat a.py", "", "Fix it"]
    assert [step.line for step in steps_in_lines(lines)] == TWO
