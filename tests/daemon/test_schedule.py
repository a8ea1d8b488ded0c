"""When a pass is due. The files and the passes are real, and the clock is moved by hand."""

import os
import re

import pytest
from scratch import SMALL, STATUS, entries, entry, notes, problems
from watch_loop import QUIET, Bench

from vaultkeeper.daemon.schedule import LONGEST_REST
from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.inbox.status_note import StatusNote
from vaultkeeper.vault.folder import Vault


def test_a_save_causes_one_pass_after_the_quiet_and_its_own_writes_none(vault):
    vault.write("digest 1.md", "- The Tern was painted.\n")
    bench = Bench(vault, layers={"digest": {"path": "digest*.md"}})
    vault.append("".join(entries(200, 3)))
    assert bench.run(QUIET) == []
    [report] = bench.run(1)
    assert report.agents[0].notes.rotated
    vault.write("Shopping.md", "- Rope\n")
    assert bench.run(LONGEST_REST - 1) == []
    assert len(bench.run(1)) == 1


def test_a_note_that_is_steadily_appended_to_is_rotated_within_a_minute_of_its_last_edit(vault):
    bench = Bench(vault)
    for start in (3, 300):
        vault.append("".join(entries(200, start)))
        bench.run(3)
        vault.write("notes.md", vault.read().replace("Mara runs", "Mara still runs").replace("# Notes", "# My notes"))
        reports = []
        for number in range(18):
            reports += bench.run(3)
            vault.append(entry(start + 200 + number))
        assert len(reports) == 1
        assert len(vault.read()) <= 8000


def test_appending_by_saves_in_place_counts_but_no_pass_meets_half_a_save(vault):
    bench = Bench(vault)
    text, reports = vault.read() + "".join(entries(200, 3)), []
    while not reports:
        vault.write("notes.md", text)
        if reports := bench.run(1):
            break
        vault.write("notes.md", text[:300])
        assert bench.run(3) == []
        text += entry(text.count("\n"))
    assert text.count("\n") < 260
    assert reports[0].agents[0].notes.rotated
    assert reports[0].problems == []


@pytest.mark.parametrize("first_seen", ["", "# No"])
def test_typing_in_the_middle_is_never_taken_for_appending(vault, first_seen):
    bench = Bench(vault)
    vault.write("notes.md", first_seen)
    for number in range(40):
        assert bench.run(3) == []
        vault.write("notes.md", notes().replace("She lives", "She" + "e" * number + " lives"))
    assert bench.run(QUIET + 1)[0].agents[0].notes.rotated


def test_notes_that_are_over_budget_and_never_still_become_a_problem(vault):
    bench, reports = Bench(vault), []
    for number in range(200):
        vault.write("notes.md", notes().replace("She lives", "She" + "e" * number + " lives"))
        reports += bench.run(5)
    assert problems(reports[0]) == []
    assert "never still" in problems(reports[-1])[0]
    assert problems(bench.run(QUIET)[-1]) == []


@pytest.mark.parametrize("skew", [-3600, 3600])
def test_another_machines_clock_does_not_bend_the_quiet(vault, skew):
    bench = Bench(vault)
    vault.write("notes.md", notes())
    os.utime(vault / "notes.md", (bench.now + skew,) * 2)
    assert bench.run(QUIET) == []
    assert len(bench.run(1)) == 1


@pytest.mark.parametrize("jump", [-7200, 7200])
def test_a_sleep_or_a_clock_set_back_causes_a_pass_and_loses_no_change(vault, jump):
    bench = Bench(vault, charter="charter.md")
    vault.write("charter.md", "Be kind.\n")
    vault.write("notes.md", notes())
    bench.run(1)
    bench.now += jump
    assert bench.run(QUIET + 1)[-1].problems == []
    assert len(vault.read()) <= 8000


def test_an_emptied_layer_is_a_problem_only_once_it_is_still(vault):
    vault.write("charter.md", "Be kind.\n")
    bench = Bench(vault, charter="charter.md")
    vault.write("charter.md", "")
    vault.configure(charter="charter.md", budget=7000)
    for_the_config, for_the_layer = bench.run(QUIET + 1)
    assert problems(for_the_config) == []
    assert "the charter is empty" in problems(for_the_layer)[0]


@pytest.mark.parametrize(
    ("setting", "changed"),
    [
        ("Digests/*/*.md", "Digests/2025/old.md"),
        ("Digests/*/*.md", "Digests/2026/other.md"),
        ("Digests/**/*.md", "Digests/2027/spring/first.md"),
        ("Digests/2025", "Digests/2025/other.md"),
    ],
)
def test_any_file_that_becomes_a_layers_newest_is_noticed(vault, setting, changed):
    vault.write("Digests/2025/old.md", "- Old.\n", age=2000)
    vault.write("Digests/2026/new.md", "- New.\n", age=1000)
    for folder in (vault / "Digests", *(vault / "Digests").iterdir()):
        os.utime(folder, (0, 0))
    bench = Bench(vault, layers={"digest": {"path": setting}})
    vault.write(changed, "- Newest.\n")
    [report] = bench.run(QUIET + 1)
    assert report.agents[0].layers[-1].path == changed


def test_a_conflict_copy_is_noticed_and_so_is_the_end_of_its_dismissal(vault):
    bench = Bench(vault)
    os.utime(vault.write("notes 2.md", SMALL).parent, (0, 0))
    [problem] = bench.run(QUIET + 1)[0].problems
    dismiss(Vault.open(vault.root), problem.id, bench.now + LONGEST_REST + 20)
    assert problems(bench.run(LONGEST_REST)[0]) == []
    assert problems(bench.run(30)[0]) == [problem.message]


def test_the_expiry_is_always_ahead_though_the_status_note_is_written_hourly(vault):
    bench, versions = Bench(vault), set()
    for _ in range(30):
        bench.run(LONGEST_REST)
        status = StatusNote(Vault.open(vault.root))
        versions.add(status.text)
        assert status.watcher.until > bench.now + LONGEST_REST
    assert len(versions) == 3


@pytest.fixture
def fleet(vault):
    vault.write("cook.md", SMALL)
    vault.write("charter.md", "Be kind.\n")
    return Bench(
        vault, {"agents": {"pilot": {"notes": "notes.md"}, "cook": {"notes": "cook.md", "charter": "charter.md"}}}
    )


@pytest.mark.parametrize(
    ("changed", "unchanged"), [("notes.md", {"cook"}), ("charter.md", {"pilot"}), ("vaultkeeper.yaml", set())]
)
def test_a_change_concerns_only_the_agents_that_depend_on_it(vault, fleet, changed, unchanged):
    vault.append("\n", changed)
    assert len(fleet.run(QUIET + 1)) == 1
    assert fleet.schedule.unchanged == unchanged


def test_all_agents_are_read_after_another_command_and_every_five_minutes_however_busy_one_is(vault, fleet):
    seen = []
    for number in range(LONGEST_REST // 20):
        vault.append(entry(3 + number))
        seen += [(fleet.run(1) and fleet.schedule.unchanged) for _ in range(20)]
    assert seen.count(set()) == 1
    vault.append("- Cook on Sundays.\n", "cook.md")
    vault.check(later=2 * LONGEST_REST + 86_400)
    fleet.run(QUIET + 1)
    assert fleet.schedule.unchanged == set()


def test_a_tick_is_carried_out_as_soon_as_the_status_note_is_still(vault, fleet):
    vault.write("notes.md", notes(["- 2026-02-01: Decision: never sail in fog.\n", *entries()]))
    [ruling] = (each for each in fleet.run(QUIET + 1)[-1].proposals if each.kind == "keep_ruling")
    vault.write(STATUS, re.sub(rf"\[ \](?=.*`{ruling.id}`)", "[x]", vault.read(STATUS)))
    [report] = fleet.run(QUIET + 1)
    assert "never sail in fog" in vault.read().partition("## Session log")[0]
    assert (report.proposals, fleet.run(LONGEST_REST // 2)) == ([], [])


def test_a_pass_that_reads_one_agent_reports_as_one_that_reads_all(vault, fleet):
    vault.write("charter.md", "")
    vault.write("cook.md", notes(["- 2026-02-01: Decision: never cook in fog.\n", *entries()]))
    assert fleet.run(QUIET + 1)[-1].agents[1].notes.rotated
    vault.append("".join(entries(200, 3)))
    [partial] = fleet.run(QUIET + 1)
    assert [bool(agent.notes.rotated) for agent in partial.agents] == [True, False]
    assert fleet.schedule.unchanged_snapshots().keys() == {"cook"}
    [whole] = fleet.run(LONGEST_REST)
    assert partial.problems == whole.problems != []
    assert [each.id for each in partial.proposals] == [each.id for each in whole.proposals] != []
    assert partial.agents[1] == whole.agents[1]
