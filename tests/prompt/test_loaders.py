"""What a report says agrees with what each runtime loads. benchmarks/runtimes.py holds it to the real programs."""

import pytest
from scratch import DECISIONS, SMALL, entries, notes, problems

from vaultkeeper.markdown.frontmatter import Markers, marker_edits, read_markers
from vaultkeeper.note.plan import Edit, apply_edits


@pytest.fixture(autouse=True)
def _no_openclaw_config(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(tmp_path / "absent.json"))


def section(title, lines, line="- The tide table hangs by the door of the pier.\n"):
    return f"## {title}\n{line * lines}"


def not_sent(report):
    return [(each.layer, each.what) for each in report.agents[0].not_sent]


def test_without_a_loader_it_is_what_our_context_cuts(vault):
    vault.write("notes.md", f"{DECISIONS}\n{section('Suppliers', 10)}")
    vault.write("charter.md", section("Rules", 6) + section("Harbours", 6))
    vault.configure(budget=700, charter="charter.md", charter_budget=400)
    report = vault.check()
    assert not_sent(report) == [("charter", '"Harbours" in the charter'), ("notes", "Suppliers")]
    assert problems(report)[0].startswith('Pilot: "Suppliers" is not being sent. The notes are 3')
    assert "Suppliers\n" not in vault.command("context").stdout


@pytest.mark.parametrize("settings", [{}, {"loader": "head"}, {"loader": "tail", "paused": True}])
def test_a_cut_in_the_log_or_for_a_paused_agent_is_not_counted(vault, settings):
    vault.write("notes.md", notes())
    vault.configure(**settings)
    assert not_sent(vault.check()) == []


def test_a_ruling_in_the_log_that_the_loader_cuts_is_counted(vault):
    text = notes([*entries(), "- 2026-10-01: From now on, never sail in fog.\n"])
    vault.write("notes.md", text)
    vault.configure(loader="head")
    assert not_sent(vault.check()) == [("notes", f"the ruling at line {len(text.splitlines())}")]


def test_claude_code_counts_neither_frontmatter_nor_comments_nor_bytes(vault):
    uncounted = "---\n" + "".join(f"key{n}: value\n" for n in range(30)) + "---\n" + "<!-- a\nremark -->\n" * 30
    vault.write("notes.md", uncounted + section("Rules", 198, f"- {'물때를 확인한다 ' * 10}\n") + "## Last\n")
    vault.configure(loader="claude-code")
    report = vault.check()
    assert (problems(report), report.agents[0].notes.lines) == ([], 200)
    assert "near a limit, with 200 of 200 lines" in report.notices[0].message
    vault.append("- One line too many.\n")
    assert not_sent(vault.check()) == [("notes", "Last")]


def test_a_budget_neither_raises_nor_lowers_where_claude_code_cuts(vault):
    vault.write("notes.md", section("Rules", 199) + section("Last", 1))
    vault.configure(loader="claude-code", budget=90_000, max_lines=900)
    assert not_sent(report := vault.check()) == [("notes", "Last")]
    assert "raise `budget`" not in problems(report)[0]
    vault.write("notes.md", section("Rules", 100))
    vault.configure(loader="claude-code", budget=1000)
    assert (not_sent(report := vault.check()), len(problems(report, "over_budget"))) == ([], 1)


def test_claude_code_loads_all_of_a_claude_md(vault):
    vault.write("CLAUDE.md", section("Rules", 600))
    vault.configure(notes="CLAUDE.md", loader="claude-code")
    assert problems(vault.check()) == []


@pytest.mark.parametrize(
    ("settings", "count", "rotates"),
    [
        ({"loader": "claude-code"}, 140, True),
        ({"loader": "claude-code", "max_lines": 180}, 140, False),
        ({"loader": "openclaw"}, 130, True),
        ({"loader": "openclaw", "budget": 15_000}, 130, False),
    ],
)
def test_rotation_keeps_to_the_loaders_aim_unless_the_owner_chose_a_limit(vault, settings, count, rotates):
    vault.write("notes.md", notes(entries(count)))
    vault.configure(**settings)
    assert problems(vault.check()) == []
    assert bool(vault.keep().agents[0].notes.rotated) == rotates


def workspace(vault, folder=""):
    for name, lines in {"AGENTS": 400, "SOUL": 400, "IDENTITY": 350}.items():
        vault.write(f"{folder}{name}.md", section(name, lines))
    vault.write(f"{folder}MEMORY.md", section("First", 80) + section("Middle", 30) + section("Last", 30))
    vault.configure(notes=f"{folder}MEMORY.md", loader="openclaw")


def test_openclaws_total_starves_the_file_that_it_reads_last(vault):
    workspace(vault)
    report = vault.check()
    assert ("notes", "Middle") in not_sent(report)
    assert "60,000 in all, and reads AGENTS.md, SOUL.md and IDENTITY.md first" in problems(report)[0]
    vault.write("MEMORY.md", notes(entries(100)))
    assert problems(vault.keep(), "over_budget") == []
    assert len(vault.read("MEMORY.md")) < 4800


def test_a_file_that_only_the_loader_reads_is_named_when_it_is_cut(vault):
    vault.write("MEMORY.md", SMALL)
    vault.write("USER.md", section("Name", 70) + section("Diet", 30) + section("Family", 30))
    vault.configure(notes="MEMORY.md", loader="openclaw")
    report = vault.check()
    assert ("USER.md", '"Diet" in USER.md') in not_sent(report)
    assert "OpenClaw has room for 4,000" in problems(report)[0]


@pytest.mark.parametrize(
    ("config", "is_cut"),
    [
        ("{agents: {defaults: {bootstrapTotalMaxChars: 90000,},}, // more\n}", False),
        ("{agents: {entries: {a: {workspace: 'HERE', bootstrapTotalMaxChars: 90000}, b: {}}}}", False),
        ("{agents: {list: [{workspace: '/elsewhere', bootstrapTotalMaxChars: 90000}]}}", True),
        ("{agents: {defaults: {bootstrapTotalMaxChars: 90000, bootstrapMaxChars: 5000}}}", True),
        ("{agents: [1]}", True),
    ],
)
def test_openclaws_own_config_sets_the_limits(vault, config, is_cut):
    workspace(vault, "workspace/")
    vault.write("openclaw.json", config.replace("HERE", (vault / "workspace").as_posix()))
    assert bool(not_sent(vault.check())) == is_cut


def test_a_broken_openclaw_config_is_named_and_not_quoted(vault):
    workspace(vault, "workspace/")
    vault.write("openclaw.json", "{token: hunter2")
    [notice] = vault.check().notices
    assert "openclaw.json is not valid JSON5" in notice.message
    assert "hunter2" not in notice.message


def test_codex_shares_its_cap_from_the_git_root_down_even_above_the_vault(vault):
    (vault.root.parent / "AGENTS.md").write_text(section("Root", 600))
    vault.write("AGENTS.md", section("First", 70) + section("Second", 20) + section("Third", 5))
    vault.configure(notes="AGENTS.md", loader="codex")
    assert not_sent(vault.check()) == []
    (vault.root.parent / ".git").mkdir()
    assert not_sent(vault.check()) == [("notes", 'part of "Second"'), ("notes", "Third")]


def test_hermes_cuts_nothing_and_refuses_new_memories(vault):
    vault.write("notes.md", section("Rules", 100))
    vault.configure(loader="hermes")
    report = vault.keep()
    assert not_sent(report) == []
    assert "will refuse new memories" in problems(report)[0]


@pytest.mark.parametrize("names", ["\n    - History", ' ["History"]'])
@pytest.mark.parametrize("wanted", [("History", "Crew"), ("Crew",), None])
def test_markers_under_metadata_are_read_and_edited_where_they_are(names, wanted):
    text = f"---\nname: ''\nmetadata:\n  node_type: memory\n  durable_sections:{names}\n  other: 1\n---\nText\n"
    assert read_markers(text) == Markers(("History",))
    markers = Markers(wanted, ("Log",))
    changed = apply_edits(text, (Edit(*edit) for edit in marker_edits(text, markers)))
    assert read_markers(changed) == markers
    assert changed.count("\n  durable_sections") == changed.count("durable_sections") == bool(wanted)


def test_a_file_written_today_under_an_earlier_date_is_named(vault):
    vault.write("notes.md", SMALL)
    vault.write("daily/2026-03-02.md", "- Calm.\n", age=3600)
    vault.write("daily/2025-03-03.md", "- Storm.\n", age=3600)
    vault.configure(layers={"daily": "daily"})
    assert vault.check().notices == []
    vault.write("daily/2025-03-03.md", "- Storm.\n")
    assert "daily/2025-03-03.md was written last" in vault.check().notices[0].message


def test_an_override_is_read_instead_of_the_notes_which_are_not_emptied_for_it(vault):
    vault.write("AGENTS.md", notes(entries(20)))
    vault.write("AGENTS.override.md", section("Rules", 600) + section("More", 100) + section("Last", 200))
    vault.configure(notes="AGENTS.md", loader="codex")
    report = vault.keep()
    assert {layer for layer, _ in not_sent(report)} == {"notes", "AGENTS.override.md"}
    assert ("AGENTS.override.md", '"Last" in AGENTS.override.md') in not_sent(report)
    assert "Codex reads AGENTS.override.md instead of AGENTS.md" in problems(report, "layer")[0]
    assert (report.agents[0].notes.rotated, report.proposals) == (0, [])
    (vault / "AGENTS.override.md").unlink()
    assert (not_sent(report := vault.keep()), problems(report)) == ([], [])


def suppliers(count):
    return "".join(section(f"Supplier {n}", 20, f"- Pier {n} sells rope by the metre.\n") for n in range(count))


@pytest.mark.parametrize("loader", [None, "hermes"])
def test_notes_over_budget_point_to_tidy_if_they_can_be_tidied(vault, loader):
    vault.write("notes.md", suppliers(14))
    vault.configure(loader=loader)
    report = vault.keep()
    assert ("`vaultkeeper tidy`" in problems(report, "over_budget")[0]) == bool(report.proposals) == (not loader)


def test_a_charter_that_is_cut_names_the_setting_that_yields_proposals(vault):
    vault.write("MEMORY.md", SMALL)
    for name in ("SOUL.md", "IDENTITY.md"):
        vault.write(name, suppliers(40))
    settings = {"notes": "MEMORY.md", "charter": "SOUL.md", "loader": "openclaw"}
    vault.configure(**settings)
    said = {each.subject: each.advice for each in vault.keep().problems}
    assert ("`charter_budget: 20000`" in said["SOUL.md"], "charter_budget" in said["IDENTITY.md"]) == (True, False)
    vault.configure(**settings, charter_budget=20_000)
    assert {each.path for each in vault.keep().proposals} == {"SOUL.md"}
