import json
import math
import os
import subprocess
import sys

import pytest
from scratch import SMALL, STATUS, entries, entry, notes, run

import vaultkeeper
from vaultkeeper.vault.folder import Vault

COMMAND = [sys.executable, "-m", "vaultkeeper"]


def test_the_version_is_the_packages():
    assert run([*COMMAND, "--version"]).stdout == f"vaultkeeper {vaultkeeper.__version__}\n"


def test_the_demo_rotates_tidies_and_shows_problems_on_one_screen(tmp_path):
    done = run([*COMMAND, "demo", tmp_path / "demo"])
    assert "entries rotated" in done.stdout
    assert "weekly digest has never produced anything" in done.stderr
    assert "Archie: nobody has spoken to it" in done.stderr
    assert "Archived 4 closed items" in done.stdout
    assert "no customer gets more than 14 days to pay" in done.stdout
    assert sum(max(1, math.ceil(len(line) / 100)) for line in (done.stdout + done.stderr).splitlines()) <= 24
    assert "[x] Let vaultkeeper write the weekly digest" in done.stdout
    assert "whether the fuse box" in done.stdout
    assert "no weekly digest yet" not in (tmp_path / "demo" / STATUS).read_text(encoding="utf-8")
    assert "not an empty folder" in run([*COMMAND, "demo", tmp_path / "demo"], code=2).stderr


STORY = "The Tern lay at the pier all morning while the engineer looked for a rattle in her bow door"


@pytest.mark.parametrize(
    ("told", "shown"),
    [
        (f"{STORY}. {STORY}. Decision: no sailing in fog.", '"Decision: no sailing in fog."'),
        (
            f"{STORY}, {STORY}, and from now on the door is greased daily.",
            'and from now on the door is greased daily."',
        ),
        (f"Never sail unlit. {STORY}. {STORY}. Decision: no sailing in fog.", "unlit. Decision: no sailing in fog."),
        ("Fog. Decision: no sailing in fog.", '"Decision: no sailing in fog."'),
        ("Fog came in. **Decision:** no sailing in it.", 'Decision: no sailing in it."'),
        (f"{STORY}. {STORY}. Never share the password: hunter22x", "Never share the password: [credential hidden]"),
    ],
)
def test_the_offer_to_keep_a_ruling_shows_the_ruling(vault, told, shown):
    vault.write("notes.md", notes([f"- 2026-02-01: {told}\n", *entries()]))
    assert shown in vault.command("run").stdout


def test_suggested_proposals_are_listed_before_a_pile_of_rulings(vault):
    rulings = [f"- 2026-02-0{n}: Decision: pier {n} is closed in fog.\n" for n in range(1, 9)]
    closed = "".join(f"- [x] Paint bollard {number} on the north pier.\n" for number in range(150))
    vault.write("notes.md", notes([*rulings, *entries()], below=f"\n## Open threads\n\n{closed}"))
    listed = [line for line in vault.command("run").stdout.splitlines() if line.endswith("]")]
    assert [line.partition(":")[0] for line in listed] == ["suggested", *["proposal"] * 5]


def test_a_dry_run_shows_the_plan_as_a_diff(vault):
    vault.write("notes.md", notes())
    shown = vault.command("run", "--dry-run").stdout
    assert f"\n-{entry(0)}" in shown
    assert f"\n+{entry(0)}" in shown
    assert set(vault.files()) == {"notes.md"}


def test_exit_codes_rank_an_unreadable_note_over_a_problem(vault):
    vault.write("notes.md", SMALL)
    vault.configure(charter="charter.md")
    calls = [("run",), ("run", "--strict"), ("check",)]
    assert [vault.command(*call, code=None).returncode for call in calls] == [0, 1, 1]
    (vault / "notes.md").unlink()
    assert [vault.command(*call, code=None).returncode for call in calls] == [3, 3, 3]


def test_a_problem_reaches_the_terminal_the_log_and_the_status_note(vault):
    vault.write("notes.md", SMALL)
    vault.configure(layers={"weekly digest": {"path": "Digests/*.md"}})
    said = vault.command("run").stderr
    log = (Vault.open(vault.root).state.folder / "vaultkeeper.log").read_text("utf-8")
    for text in (said, log, vault.read(STATUS)):
        assert "the weekly digest has never produced anything" in text


def test_the_json_has_the_promised_fields(vault):
    vault.write("notes.md", notes())
    vault.configure(charter="charter.md", effort="low")
    report = vault.json("run")
    [problem], [agent] = report["problems"], report["agents"]
    assert (report["version"], report["state"], report["notices"]) == (1, "attention", [])
    assert problem.keys() == {"id", "code", "severity", "agent", "message", "since", "dismissed"}
    assert agent["notes"] == {
        "path": "notes.md",
        "size": len(vault.read()),
        "budget": 8000,
        "unit": "chars",
        "rotated": vault.archived().count("sailing"),
    }
    assert agent["layers"][0] == {"name": "charter", "state": "never", "size": 0}
    assert (agent["effort"], agent["activity"]) == ("low", {"state": "unknown", "last_used": None})


def test_a_dismissal_shows_in_the_status_note_and_can_be_revoked(vault):
    vault.write("notes.md", SMALL)
    vault.configure(charter="charter.md")
    [problem] = vault.json("run")["problems"]
    vault.command("dismiss", problem["id"], "--for", "30 days")
    assert "Dismissed: 1 problem" in vault.read(STATUS)
    vault.command("check")
    vault.command("dismiss", problem["id"], "--revoke")
    vault.command("check", code=1)


def test_an_outline_needs_no_vault_and_says_when_it_assumes_an_order(tmp_path):
    (tmp_path / "a.md").write_text("## Session log\n\n- Sailed.\n  - Twice.\n- Moored.\n")
    assert "assumed" in run([*COMMAND, "outline", tmp_path / "a.md"]).stdout
    [section] = json.loads(run([*COMMAND, "outline", "--json", tmp_path / "a.md"]).stdout)["sections"]
    assert section["entries"] == [{"line": 3, "end": 4, "date": None}, {"line": 5, "end": 5, "date": None}]


def test_the_config_overrides_the_order(vault):
    log = [f"- Sailing S{n:04} left on time with a full deck of cars.\n" for n in range(300)]
    vault.write("notes.md", notes(log))
    vault.configure(order="newest-first")
    assert "set in the config" in run([*COMMAND, "outline", vault / "notes.md"]).stdout
    vault.keep()
    assert (log[0] in vault.read(), log[-1] in vault.read()) == (True, False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("run", "--agent", "nobody"), "Pick one of: pilot"),
        (("dismiss", "abc123"), "No problem has the id"),
        (("dismiss", "abc123", "--for", "soon"), "a number and a unit"),
        (("undo",), "nothing to undo"),
        (("run", "--fast"), "No such option"),
    ],
)
def test_a_wrong_call_exits_2_with_its_cause(vault, call, cause):
    vault.write("notes.md", SMALL)
    vault.configure()
    assert cause in vault.command(*call, code=2).stderr


def test_trust_needs_a_yes(vault):
    vault.write("notes.md", SMALL)
    vault.configure(layers={"tides": {"url": "http://me:hunter2@127.0.0.1:9/tides"}})
    shown = vault.command("trust", stdin="", code=2).stdout
    assert "contact http://me:***@127.0.0.1:9/tides" in shown
    assert Vault.open(vault.root).untrusted()
    vault.command("trust", stdin="y\n")
    assert not Vault.open(vault.root).untrusted()


@pytest.mark.needs("posix")
@pytest.mark.parametrize(("environment", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_a_terminal_that_wants_it(vault, environment, is_coloured):
    import pty

    vault.write("notes.md", SMALL)
    ours, theirs = pty.openpty()
    subprocess.run(vault.argv("check"), stdout=theirs, env={**os.environ, **environment}, check=True)
    assert (b"\x1b[" in os.read(ours, 10_000)) == is_coloured
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert "\x1b[" not in vault.command("check").stdout


def test_a_note_cannot_send_escape_codes_to_the_terminal(vault):
    vault.write("notes.md", f"## \x1b]0;title\x07 caf\udce9\n\n- Tea.\n\n{SMALL}")
    vault.configure(budget=10)
    done = vault.command("run", env={"PYTHONIOENCODING": "ascii"})
    assert "over budget" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_commands_complete_in_a_shell():
    words = {"_VAULTKEEPER_COMPLETE": "bash_complete", "COMP_WORDS": "vaultkeeper rec", "COMP_CWORD": "1"}
    assert run(COMMAND, env=words).stdout == "plain,recall\n"


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("context", {"loguru", "mistune", "ruamel", "yaml", "filelock", "watchdog"}),
        ("run", {"loguru", "ruamel", "yaml", "watchdog", "difflib", "subprocess"}),
    ],
)
def test_a_command_with_little_to_do_loads_little(vault, command, unused):
    vault.write("notes.md", SMALL)
    vault.configure()
    vault.keep()
    imports = vault.command(command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "click" in loaded
    assert loaded & unused == set()


def test_a_mistake_elsewhere_in_the_config_leaves_a_launcher_its_effort(vault):
    vault.configure(effort="low")
    vault.command("effort")
    vault.configure(effort="low", budgett=1)
    done = vault.command("effort")
    assert (done.stdout, "budgett" in done.stderr) == ("low\n", True)
    vault.configure(effort="huge")
    assert "xhigh" in vault.command("effort", code=2).stderr


@pytest.mark.parametrize(
    ("above", "after"),
    [("We sell tickets.", "We sell tickets.\n\n---\nThe end.\n"), ("Keep to these:", "The end.\n")],
    ids=["a line that stays", "an emptied lead-in goes along"],
)
def test_a_purge_does_not_turn_a_line_into_a_heading(vault, above, after):
    vault.write("notes.md", SMALL)
    before = vault.write("charter.md", f"{above}\n- Close tags. #patch\n---\nThe end.\n").read_text("utf-8")
    vault.configure(charter="charter.md")
    for arguments in (("--to", "model-2"), ("--apply",)):
        vault.command("purge", *arguments)
    assert vault.read("charter.md") == after
    vault.command("undo")
    assert vault.read("charter.md") == before


@pytest.mark.parametrize(
    "call", [("used",), ("effort",), ("recall", "ferry"), ("trust",), ("lessons",), ("undo",), ("hook",), ("init",)]
)
def test_whichever_command_meets_damaged_state_first_says_so(vault, call):
    vault.write("notes.md", SMALL)
    vault.configure(effort="low")
    (Vault.open(vault.root).state.folder / "config.json").write_text("{")
    done = vault.command(*call, code=None, stdin='{"hook_event_name": "UserPromptSubmit"}')
    assert (done.stdout + done.stderr).count("is damaged") == 1
