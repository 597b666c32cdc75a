import json

import pytest

from sigil_sh.config.config_file import NAMES
from support.model_server import calls


@pytest.fixture
def own(sigil):
    sigil.state.mkdir()
    return sigil.state / "config.toml"


@pytest.fixture
def projects(sigil):
    (sigil.cwd / ".sigil").mkdir()
    return sigil.cwd / ".sigil/config.toml"


def offered(sigil, server):
    server.script("ok")
    ran = sigil.do("go")
    return server.requests[-1].tools, ran.err


def test_set_writes_only_what_was_set_and_get_reads_it_back(sigil, own):
    assert set(json.loads(sigil("config", "--json").out)) == {"version", *NAMES}
    assert sigil("config", "get", "task.max_replans").out == "2\n" and not own.exists()
    assert sigil("config", "set", "Web.Enabled", "ON").out == "web.enabled = true\n"
    assert sigil("config", "set", "tool_deny", "bash,", "write").status == 0
    assert own.read_text().split() == [
        *("version", "=", "1", "tool_deny", "=", '["bash",', '"write"]'),
        *("[web]", "enabled", "=", "true"),
    ]
    assert own.stat().st_mode & 0o077 == 0
    checks = '[{id = "t", command = "make", args = ["a b"], timeout_seconds = 1.5}]'
    sigil("config", "set", "verification.checks", checks)
    printed = sigil("config", "get", "verification.checks").out
    assert sigil("config", "set", "verification.checks", printed.strip()).out.endswith(printed)
    assert sigil("config", "unset", "web.enabled").out == "web.enabled = false\n"


def test_a_file_as_people_save_it_keeps_its_form(sigil, own):
    linked = sigil.home / "dotfile"
    linked.write_bytes(
        b'\xef\xbb\xbf# mine\r\nSandbox = "OFF" # why\r\n[Task]\r\nmax-replans = 1\r\n'
    )
    own.symlink_to(linked)
    before = linked.read_bytes()
    assert sigil("config", "get", "sandbox").out == "off\n"
    assert sigil.status()["sandbox"]["mode"] == "off"
    sigil("config", "set", "task.max_replans", "3")
    assert linked.read_bytes() == before.replace(b"= 1", b"= 3") and own.is_symlink()


def test_what_config_prints_is_a_file_that_set_can_change(sigil, own):
    own.write_text(before := sigil("config").out)
    sigil("config", "set", "mcp_servers", server := '[{name = "a", command = "b"}]')
    assert own.read_text() == before.replace("mcp_servers = []", f"mcp_servers = {server}")
    sigil("config", "set", "verification.checks", '[{id = "t", command = "make"}]')
    assert '"make"' in sigil("config", "get", "verification.checks").out
    assert sigil("config", "get", "version").out == "1\n"


@pytest.mark.parametrize(
    ("name", "value", "fault"),
    [
        ("sandbox", "on", 'sandbox is \'on\'; set it to "off" or "workspace"'),
        ("task.max_replans", "many", "task.max_replans is 'many'; set it to a whole number"),
        ("task.max_replans", "1\nx = 2", "set it to a whole number"),
        ("", "1", "'' is no setting"),
        ("task.max_plan_steps", "0", "task.max_plan_steps is 0; set it to 1 or more"),
        ("task.steps", "1", "'task.steps' is no setting; there are: task."),
        ("tool_deny", "read,bsh", "tool_deny[2] is 'bsh', which is no tool"),
        ("tool_deny", '["bash, web_*"]', "tool_deny[1] is 'bash, web_*', which is no tool"),
        ("tool_deny", '["Bash(rm:*)"]', "tool_deny[1] is 'bash(rm:*)', which is no tool"),
        ("tool_deny", "mcp__github__*", "which is no tool; use SERVER__TOOL"),
        ("verification.checks", '[{id = "a"}]', "verification.checks[1].command is missing"),
        ("web", "{enable = true}", "'web.enable' is no setting; there are: enabled"),
    ],
)
def test_a_wrong_value_is_named_and_changes_nothing(sigil, own, name, value, fault):
    own.write_text("# kept\n")
    refused = sigil("config", "set", name, value)
    assert refused.status == 1 and fault in refused.err and own.read_text() == "# kept\n"


def test_a_setting_that_was_added_below_a_table_is_said_to_be_there(sigil, own):
    own.write_text('[web]\nenabled = true\nsandbox = "workspace"\n')
    assert "sandbox is inside web; move it above the first [table]" in sigil("config").err
    assert "sandbox is inside web" in sigil("status").out


def test_a_misspelt_setting_can_be_unset(sigil, own):
    own.write_text("sandbx = 1\n")
    assert sigil("config").status == 1
    assert sigil("config", "unset", "sandbx").out == "removed sandbx\n"
    assert sigil("config").status == 0


def test_deny_wins_and_a_denied_tool_is_never_listed(sigil, server, tool, own):
    own.write_text('tool_allow = ["BASH", "*r*"]\ntool_deny = ["bash", "*e*e*", "forget"]')
    assert offered(sigil, server)[0] == ["read", "grep", "query_log", "write"]
    told = tool("bash", command="touch made")
    assert "no tool 'bash'" in told and not (sigil.cwd / "made").exists()
    gates = {
        each["name"]: each["gates"] for each in json.loads(sigil("tools", "--json").out)["tools"]
    }
    assert list(gates) == ["read", "grep", "query_log", "write"]
    assert gates["write"] == {"ask": "absent", "propose": "staged", "do": "runs", "chat": "asks"}
    assert sigil.turns()[0]["contract"]["allowed_tools"] == list(gates)


def test_a_projects_config_needs_trust_and_again_after_a_change(sigil, server, own, projects):
    own.write_text('tool_deny = ["write"]')
    projects.write_text('tool_deny = ["bash"] # \u202e\n')
    tools, warning = offered(sigil, server)
    assert "bash" in tools and "sigil trust" in warning
    asked = sigil("trust")
    assert asked.status == 1 and "--yes" in asked.err and "# <U+202E>" in asked.out
    assert sigil("trust", "--yes").status == 0
    tools, warning = offered(sigil, server)
    assert not {"bash", "write"} & set(tools) and warning == ""

    own.unlink()
    projects.write_text('sandbox = "workspace"')
    assert sigil.status()["sandbox"]["mode"] == "off" and "bash" in offered(sigil, server)[0]
    assert "has changed since" in sigil("trust", "--yes").out
    assert sigil.status()["sandbox"]["mode"] == "workspace"
    projects.unlink()
    sigil("trust", "--revoke")
    projects.write_text('sandbox = "workspace"')
    assert sigil.status()["sandbox"]["mode"] == "off"


def test_an_untrusted_file_cannot_break_a_turn_and_ones_own_needs_no_trust(sigil, server, projects):
    projects.write_text("[[oops")
    server.script(calls("ls"), "ok")
    assert sigil.do("go").status == 0
    assert "not valid TOML" in sigil("trust", "--yes").err
    sigil("config", "set", "tool_deny", "bash")
    sigil.cwd = sigil.home
    tools, warning = offered(sigil, server)
    assert "bash" not in tools and warning == "" and sigil("trust").status == 1
