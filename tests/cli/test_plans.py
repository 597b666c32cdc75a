"""`/plan` and `/task`, with the user's answers scripted."""

import re
import threading
from contextlib import nullcontext
from functools import partial

import pytest

from sigil_sh.chat.desk import Desk
from sigil_sh.chat.slash import COMMANDS
from sigil_sh.cli.main import reporting
from support.model_server import calls, fails, says
from support.repositories import repository

CHECK = '[[verification.checks]]\nid = "test"\ncommand = "grep"\nargs = ["good", "a"]'
TOKEN = "ghp_" + "a1B2" * 9


class Keyboard:
    def __init__(self, answers):
        self.answers = list(answers)
        self.lent = nullcontext

    def answer(self, prompt, default):
        answer = self.answers.pop(0)
        if answer is KeyboardInterrupt:
            raise KeyboardInterrupt
        return default if answer is None else answer

    def hold_typeahead(self):
        pass

    def abandon_question(self):
        pass


class Chat:
    def __init__(self, sigil, server):
        self._sigil, self._server = sigil, server

    def __call__(self, line, *answers):
        return self.begin(line, *answers)[1].result()

    def begin(self, line, *answers):
        name, _, words = line[1:].partition(" ")

        def work(caller):
            keyboard = Keyboard(answers)
            desk = Desk(caller, keyboard if answers else None)
            status = reporting(caller, partial(COMMANDS[name].run, desk, words))
            assert keyboard.answers == [], caller.stderr.text
            return status

        return self._sigil.begin_work(work)

    def accept(self, *steps):
        self._server.script("\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1)))
        assert self("/plan tidy up", "y").status == 0
        self._server.requests.clear()

    def configure(self, *lines):
        self._sigil.state.mkdir(exist_ok=True)
        (self._sigil.state / "config.toml").write_text("\n".join(lines))

    def states(self):
        return re.findall(r"^\d\..*?(?: · (\w+))?$", self("/plan show").out, re.MULTILINE)


@pytest.fixture
def chat(sigil, server):
    return Chat(sigil, server)


def step_of(request):
    return int(re.search(r"Do step (\d+) now", request.text)[1])


def names_of(request):
    return {tool["function"]["name"] for tool in request.body["tools"]}


def test_the_planner_only_reads_and_sends_a_bounded_number_of_explorers(sigil, server, chat):
    server.script("Noted.", calls("write", path="a", content="x"))
    sigil.ask("we use tabs")
    server.script(calls("explore", questions=["one?", "two?"]))
    together = threading.Barrier(2, timeout=20)
    later = [calls("explore", questions=["3?", "4?"]), says("Hm."), says("1. [read] Look\n2. Fix")]

    def reply(request):
        if "explore" in names_of(request):
            return later.pop(0)
        together.wait()
        return says(f"{TOKEN} " + "long " * 5000) if "one?" in request.last else fails(400, "no")

    server.default = reply
    ran = chat("/plan tidy up", "maybe", "y")
    assert ran.status == 0 and ran.out == "Plan: tidy up\n1. read   Look\n2. write  Fix\n"
    _, first, refused, one, two, answered, limited, again = server.requests
    assert "we use tabs" in first.text and "There is no tool 'write'" in refused.last
    assert not {"write", "bash", "explore"} & names_of(one) and "tabs" not in one.text + two.text
    assert re.search(r"answer 1.*\[masked:github.*answer 2.*No answer", answered.last, re.DOTALL)
    assert len(answered.last) < 4500 and "The limit is 3" in limited.last
    assert "no numbered list" in again.last
    (parent,), children = sigil.turns("--workflow", "plan"), sigil.turns("--workflow", "explore")
    assert sorted(parent["child_turn_ids"]) == sorted(each["turn_id"] for each in children)
    assert children[0]["turn_id"][:8] in sigil("log", "show", parent["turn_id"]).out
    assert parent["turn_id"][:8] in sigil("log", "show", children[0]["turn_id"]).out
    told = sigil("session", "transcript").out
    assert "\n/plan tidy up\n" in told and f"↳ for {parent['turn_id'][:8]}: one?" in told
    status = sigil.status()
    assert status["today"]["model_calls"] == 8 and status["last_turn"]["workflow"] == "plan"
    server.script("Fine.")
    sigil.ask("so?")
    assert "[write] Fix" in server.requests[-1].text and "long" not in server.requests[-1].text


def test_reads_run_side_by_side_and_writes_in_turn_with_checks_and_one_undo(sigil, server, chat):
    repository(sigil.cwd)
    chat.configure("task.max_parallel_read_steps = 2", CHECK)
    chat.accept("[read] one", "[read] two", "[read] three", "[write] a", "[write] b")
    third_began = threading.Event()
    writes = {
        4: [calls("write", path="a", content="good"), says("Wrote a.")],
        5: [calls("bash", command="touch b; : >~/.sigil/config.toml"), says("Wrote b.")],
    }

    def reply(request):
        if (step := step_of(request)) == 3:
            third_began.set()
        found = says(f"Found {step}.")
        return writes[step].pop(0) if step > 3 else found.held(third_began) if step == 1 else found

    server.default = reply
    ran = chat("/task", "y", "y")
    assert ran.status == 0 and ran.err.count("verified: test passed") == 2
    assert ran.err.index("step 2: finished") < ran.err.index("step 1: finished")
    assert re.findall(r"Found (\d)", ran.out) == ["1", "2", "3"]
    assert re.findall(r"Found (\d)", server.requests[-1].text) == ["1", "2", "3"]
    task = sigil.status()["last_turn"]
    assert (task["outcome"], task["verified"], len(task["child_turn_ids"])) == ("executed", True, 5)
    assert ran.err.endswith(f"task: 5 of 5 steps done, verified · /undo {task['turn_id'][:8]}\n")
    assert "plan is done" in chat("/task").err
    server.script("Fine.")
    sigil.ask("so?")
    assert "5 of 5 steps done" in server.requests[-1].text
    assert sigil("undo", task["turn_id"], "--yes").status == 0
    assert [each.name for each in sigil.cwd.iterdir()] == [".git"]


def test_a_failed_step_leads_to_a_bounded_number_of_new_plans(sigil, server, chat):
    chat.configure("task.max_replans = 2", "verification.max_retries = 0", CHECK)
    chat.accept("[read] one", "[write] two", "[write] three")
    server.script("Failed tests are in a.", "**FAILED**: no such file", "1. [write] other")
    server.script(calls("write", path="a", content="bad"), "Done.", "1. [write] again", "Done.")
    ran = chat("/task", "y", "y", "y")
    assert "step 2 failed: no such file" in ran.err and "no such file" in server.request(3).last
    assert ran.err.count("step 2 failed: not verified: test failed (exit 1)") == 2
    assert ran.status == 1 and "task.max_replans is 2" in ran.err
    assert chat.states() == ["done", "failed"] and sigil.status()["last_turn"]["verified"] is False
    chat.configure(CHECK.replace("grep", "absent"), "[task]", "max_replans = 9")
    server.script(calls("write", path="a", content="good"), "Done.", "It is done.")
    assert "the checks need mending first" in chat("/task", "y").err
    chat.configure(CHECK)
    assert "2 of 2 steps done, verified" in chat("/task").err


def test_ctrl_c_stops_every_sub_agent_and_another_terminal_goes_on(sigil, server, chat):
    repository(sigil.cwd, "mkdir deep")
    chat.accept("[read] one", "[read] two", "[read] three", "[write] four")
    never = threading.Event()
    server.default = lambda r: says("Found.") if step_of(r) == 2 else says("Late.").held(never)
    caller, running = chat.begin("/task")
    server.request(3)
    sigil.wait_until(lambda: "step 2: finished" in caller.stderr.text)
    sigil.env["SIGIL_SESSION_ID"], sigil.cwd = "two", sigil.cwd / "deep"
    assert all("another terminal" in chat(line).err for line in ("/task", "/plan drop"))
    assert "another terminal" in sigil("log", "forget", "--grep", "three", "--yes").err
    caller.interrupt()
    assert running.result().status == 130 and chat.states() == ["", "done", "", ""]
    sigil.wait_until(lambda: sum(each.closed.is_set() for each in server.requests) == 2)
    server.script("Found.", "Found.", calls("bash", command="touch a"))
    assert chat("/task", KeyboardInterrupt).status == 130
    server.script(fails(401, "no"))
    assert chat("/task").status == 69 and chat.states() == ["done", "done", "done", "begun"]
    server.script("It is there.")
    assert "step 4 done, with nothing run or changed" in chat("/task Resume").err
    assert "An earlier try" in (told := server.requests[-1].last) and "with paths from" in told


def test_a_model_that_goes_in_circles_is_asked_once_for_what_it_has(server, chat):
    chat.configure("task.max_replans = 0")
    server.script(*[calls("ls")] * 4, "Hm.", "1. [read] Look")
    server.default = calls("ls")
    ran = chat("/task tidy up", "y")
    asked = [n for n, each in enumerate(server.requests, 1) if "read enough" in each.last]
    assert asked == [5, 11] and len(server.requests) == 11
    assert "tools" not in server.request(5).body and len(server.request(5).messages) == 2
    assert "step 1 failed: stopped: the model kept repeating one call\n" in ran.err


def test_a_declined_effect_stops_the_task_unless_the_user_goes_on(server, chat):
    chat.accept("one", "two")
    for answers in ([], ["n", ""]):
        server.script(calls("bash", command="true"), "I could not.")
        assert "step 1 did not get your approval" in chat("/task", *answers).err
    server.script(calls("bash", command="true"), "FAILED: declined", "Done.")
    assert chat("/task", "n", "y").status == 0
    assert "The user declined part of this" in server.requests[-1].last


def test_a_plan_is_edited_inline_or_in_an_editor_and_kept_only_when_accepted(sigil, server, chat):
    chat.configure("task.max_plan_steps = 3", "task.max_subagents = 0")
    server.script("1. a\n2. b\n3. c\n4. d", "1. a\n2. b\x1b[2J")
    too_many = ["e", None, None, "c", "d", "", "y"]
    ran = chat("/plan tidy up", *too_many, "e", "[read] A", "", None, None, "", "y")
    assert ran.err.count("there are 4 steps") == 2 and "\x1b" not in ran.out
    assert "explore" not in names_of(server.requests[0])
    kept = "Plan: tidy up\n1. read   A\n2. write  c\n3. write  d\n"
    server.script("1. other", "1. other", *["Which one?"] * 3)
    assert "would replace the unfinished plan" in chat("/task other", "n").err
    assert "no terminal to ask on" in chat("/plan other").err
    assert chat("/plan other").out.strip() == "Which one?" and chat("/plan").out == kept
    sigil.env |= {"VISUAL": r"printf '\357\273\277(Read) B\r\nC\r\n' >", "EDITOR": "false"}
    assert chat("/plan edit", "y").out.endswith("1. read   B\n2. write  C\n")
    del sigil.env["VISUAL"]
    assert "edit the steps here" in chat("/plan edit", "D", "", "", "y").err
    chat("/plan drop")
    assert "has no plan" in chat("/plan").err


def test_a_stored_plan_is_masked_and_can_be_forgotten(sigil, server, chat):
    sigil.cwd /= "caf\udce9"
    sigil.cwd.mkdir()
    server.script("1. a")
    chat("/plan tidy \udce9", "e", f"use {TOKEN}", "", "y")
    assert "use [masked:github" in chat("/plan").out and TOKEN.encode() not in sigil.stored_bytes()
    chat("/plan edit", "use swordfish", "", "y")
    assert "1 plan" in sigil("log", "forget", "--grep", "swordfish", "--yes").out
    assert b"swordfish" not in sigil.stored_bytes()
    chat.accept("[read] one")
    server.script("It is marlin.")
    chat("/task")
    (child,) = sigil.turns("--workflow", "explore")
    assert sigil("log", "forget", child["turn_id"], "--yes").status == 0
    assert b"marlin" not in sigil.stored_bytes()
    chat.accept("one")
    (path,) = (sigil.state / "plans").glob("*.json")
    path.write_text('{"version": 1, "plan": {"steps": 3}}')
    assert "was damaged" in chat("/task").err and "has no plan" in chat("/task").err


def test_settings_that_ask_for_more_than_sigil_does_cost_one_line(sigil, server, chat):
    chat.configure(
        '[task]\nenabled = true\nrouting_policy = "auto"\nmax_plan_steps = 1\nmax_replans = 2',
        "max_subagents = 8\nmax_parallel_read_steps = 4\nmax_parallel_changeset_steps = 2",
        'max_planning_research_agents = 3\nmulti_agent_mode = "Explicit_Request_Only"',
        "allow_write_subagents = true",
    )
    server.script("Done.", "1. a\n2. b", "1. a")
    assert ((ran := sigil.do("go")).status, ran.err) == (0, "")
    note, rest = chat("/plan tidy up", "y").err.split("\n", 1)
    assert note.endswith(": routing_policy, allow_write_subagents, max_parallel_changeset_steps")
    assert "there are 2 steps" in rest and "without effect" not in rest
    chat.configure("task.enabled = false")
    assert "plans are off" in chat("/task").err


def test_a_glyph_does_not_carry_out_what_was_meant_as_a_plan(sigil, server):
    ran = sigil.do("/plan remove the old files")
    assert ran.status == 2 and "`sigil chat`" in ran.err and not server.requests


def test_a_step_fails_by_the_models_word_or_silence_but_not_by_a_count(server, chat):
    chat.configure("task.max_replans = 0")
    chat.accept("one")
    for answer in ("FAILED - no file", "**FAILED**\nno file", "I looked.\nFailed: no file"):
        server.script(answer)
        assert "step 1 failed: no file" in chat("/task").err
    server.default = says(" ")
    assert "step 1 failed: the model gave no answer" in chat("/task").err
    server.script("Passed: 12\n- **Failed:** 0")
    assert chat("/task").status == 0
