"""Undo of an accepted proposal, also after the files were edited or changed again."""

import os
import re
import time

import pytest
from crowded import CLOSED, HARBOUR, SUMMARIES, TIDES, accept, crowd
from faults import BUDGET, LOG, interrupt, over_budget, settle, settled_pass
from scratch import DECISIONS, PROFILE, SMALL, entries, notes, problems

from vaultkeeper.change.undo import undo
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.markdown.text import body
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer, UnsoundPlanError
from vaultkeeper.note.verify import verify
from vaultkeeper.vault.folder import UnwrittenVault, Vault

TOPIC = "Memory archive/pilot/pilot topic Harbour.md"
RULING = "- 2026-02-20: Decision: dogs ride free.\n"


def accept_all(vault, kind, opened=None):
    ids = ",".join(each.id for each in settled_pass(vault).proposals if each.kind == kind)
    settle(vault)
    return accept_proposals(opened or Vault.open(vault.root), time.time(), ids)


def with_kept_ruling(vault):
    vault.write("notes.md", notes([RULING, *entries()]).replace(DECISIONS, ""))
    vault.keep()
    before = vault.read()
    accept_all(vault, "keep_ruling")
    settled_pass(vault)
    assert '"Decisions"' in vault.read()
    return before


def test_the_section_that_was_made_for_a_ruling_goes_with_it_and_so_does_its_marker(vault):
    before = with_kept_ruling(vault)
    vault.undo()
    assert vault.read() == before
    assert problems(settled_pass(vault)) == []


def test_that_section_stays_once_the_owner_has_written_in_it(vault):
    with_kept_ruling(vault)
    vault.write("notes.md", vault.read().replace("\n## Session log", "\n- Cats pay.\n\n## Session log"))
    vault.undo()
    decisions, _, log = body(vault.read()).partition("## Decisions")[2].partition("## Session log")
    assert (decisions.strip(), log.count(RULING)) == ("- Cats pay.", 1)


@pytest.mark.parametrize("section", ["## Decisions\n- a\n- b\n", "## Decisions\n- a\n### More\n", "## Pets\n- a\n"])
def test_no_other_heading_may_go_with_a_line(section):
    rest = section.partition("- a\n")[2]
    change = Change("n.md", f"{section}## Log\n", (Edit(0, len(section) + 7, f"{rest}## Log\n- a\n"),))
    with pytest.raises(UnsoundPlanError, match="would be lost"):
        verify(Plan((change,), (Transfer("- a\n", "n.md", "n.md"),)), {}.get)


def test_a_topic_note_that_was_edited_keeps_its_pointer_and_is_named(vault):
    crowd(vault, HARBOUR)
    accept(vault)
    row = TIDES.splitlines()[5]
    vault.write(TOPIC, vault.read(TOPIC).replace(row, f"{row} dredged |"))
    assert f"stays in {TOPIC}" in vault.undo()
    assert "dredged" in vault.read(TOPIC)
    assert all(part in vault.read() for part in (TIDES, f"(<{TOPIC}>)"))
    assert problems(settled_pass(vault), "durable_lost") == []


def test_undo_leaves_another_agent_with_the_same_entries_alone(vault):
    vault.configure({"agents": {name: {"notes": f"{name}.md", "budget": BUDGET} for name in ("ann", "ben")}})
    for name in ("ann", "ben"):
        vault.write(f"{name}.md", notes(LOG))
    vault.keep(only="ann")
    vault.keep(only="ben")
    rotated = vault.read("ben.md")
    vault.write("ann.md", notes(LOG))  # a stale save, whose entries the archive has already
    settled_pass(vault)
    vault.undo()
    assert (body(vault.read("ann.md")), vault.read("ben.md")) == (notes(LOG), rotated)


def without_profile(vault):
    vault.write("notes.md", SMALL)
    vault.keep()
    whole = vault.read()
    vault.write("notes.md", whole.replace(PROFILE + "\n", ""))
    return whole


def test_undoing_a_put_back_raises_no_marker_problem(vault):
    without_profile(vault)
    accept_all(vault, "put_back")
    settled_pass(vault)
    vault.undo()
    assert problems(settled_pass(vault)) == []
    assert "small ferry company" in vault.archived()


def test_a_dry_run_of_a_put_back_writes_nothing(vault):
    without_profile(vault)
    settled_pass(vault)
    before = vault.read(), vault.archived()
    [done] = accept_all(vault, "put_back", UnwrittenVault(Vault.open(vault.root)))
    assert done.label.startswith("Put back")
    assert (vault.read(), vault.archived()) == before


def test_a_put_back_that_is_tried_again_returns_its_text_once(vault):
    whole = without_profile(vault)
    [proposal] = settled_pass(vault).proposals
    archived = vault.archived()

    def act():
        accept_proposals(Vault.open(vault.root), time.time(), proposal.id)

    assert interrupt(act, 0, lambda: vault.append(LOG[3]), ["mkdir"])
    assert (vault.read(), vault.archived()) == (whole + LOG[3], archived)


def test_a_lost_heading_returns_although_another_layer_has_the_same(vault):
    charter = "# Pilot\n\n## Route\n\n- Always keep left of the buoy.\n- Never cut the corner.\n"
    lost = "\n## Profile\n\n- Never swear on the radio.\n"
    vault.configure(charter="charter.md")
    vault.write("notes.md", SMALL)
    vault.write("charter.md", charter + lost)
    vault.keep()
    vault.write("charter.md", charter)
    first = vault.keep().proposals
    assert [each.id for each in vault.keep().proposals] == [each.id for each in first]
    accept_all(vault, "put_back")
    assert vault.read("charter.md") == charter + lost


def test_a_put_back_can_be_undone_after_the_last_good_note_was_cleared_away(vault):
    whole = without_profile(vault)
    lacking = vault.read()
    head = "---\nvaultkeeper: last good\nvaultkeeper_format: 1\n---\n"
    vault.write("Memory archive/assistant/assistant last good.md", f"{head}{PROFILE}\n{DECISIONS}")
    accept_all(vault, "put_back")
    settled_pass(vault)
    assert vault.read() == whole
    assert not any("last good" in name for name in vault.archive_notes())
    vault.undo()
    assert vault.read() == lacking
    assert PROFILE in vault.archived()


def test_a_section_returns_below_a_title_that_came_with_its_loss(vault):
    vault.write("notes.md", SMALL.removeprefix("# Notes\n\n"))
    vault.keep()
    vault.write("notes.md", vault.read().replace(PROFILE, "# Notes\n"))
    accept_all(vault, "put_back")
    assert body(vault.read()) == SMALL


def test_undoing_a_rotation_by_its_box_takes_along_the_one_that_dropped_its_copies(vault):
    log = [f"{each}  - Checked.\n" for each in LOG]
    [first] = over_budget(vault, log).keep().agents[0].done
    vault.write("notes.md", notes(log))
    settled_pass(vault)
    with vault.locked() as locked:
        undo(locked, change=first.change)
    assert body(vault.read()) == notes(log)
    assert "nothing to undo" in vault.command("undo", code=2).stderr


def test_a_kept_ruling_is_found_in_a_section_that_has_moved(vault):
    vault.write("notes.md", notes([RULING, *entries()]))
    vault.keep()
    accept_all(vault, "keep_ruling")
    top, profile, decisions, log = re.split(r"(?m)^(?=## )", vault.read())
    vault.write("notes.md", f"{top}{profile}{log}\n{decisions}")
    vault.undo()
    assert vault.read().count(RULING) == 1
    assert vault.read().endswith(f"{DECISIONS}\n")


def test_entries_that_were_rotated_twice_return_once_to_a_note_that_was_edited(vault):
    log = [f"{each}  - Checked.\n" for each in LOG]
    over_budget(vault, log).keep()
    vault.write("notes.md", notes(log))
    settled_pass(vault)
    vault.write("notes.md", vault.read().replace("small ferry", "large ferry"))
    vault.undo()
    assert body(vault.read()) == notes(log).replace("small ferry", "large ferry")


def test_a_note_that_was_emptied_down_to_its_byte_order_mark_is_one_loss(vault):
    over_budget(vault).keep()
    vault.undo()
    vault.write("notes.md", "\ufeff")
    assert problems(settled_pass(vault), "conflict") == []


@pytest.mark.parametrize("first", ["keep", "check"])
def test_a_section_that_was_marked_rolling_is_durable_again_after_undo(vault, first):
    vault.configure(budget=3000)
    vault.write("notes.md", notes(entries(3), below=SUMMARIES))
    [proposal] = [each for each in getattr(vault, first)().proposals if each.kind == "mark_rolling"]
    accept_proposals(Vault.open(vault.root), time.time(), proposal.id)
    assert settled_pass(vault).agents[0].notes.rotated
    vault.undo()
    vault.undo()
    assert problems(settled_pass(vault), "marker") == []
    assert SUMMARIES in vault.read()


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_a_topic_note_becomes_private_with_its_notes(vault):
    crowd(vault, HARBOUR)
    accept(vault)
    (vault / TOPIC).chmod(0o644)
    (vault / "notes.md").chmod(0o600)
    settled_pass(vault)
    assert (vault / TOPIC).stat().st_mode & 0o077 == 0


def test_a_move_from_under_the_owners_own_heading_of_decisions_is_undone(vault):
    vault.configure(budget=3000)
    vault.write("notes.md", notes(entries(3)).replace(DECISIONS, f"{DECISIONS}\n{TIDES}"))
    vault.keep()
    before = vault.read()
    assert accept_all(vault, "move_topic")
    vault.undo()
    assert (vault.read(), vault.archive_notes()) == (before, [])


def test_a_rotation_is_undone_after_the_rulings_that_stood_between_its_entries_were_kept(vault):
    log = entries(44)
    log[8], log[12] = "- 2026-03-09: Decision: dogs ride free.\n", "- 2026-03-13: Decision: no bicycles on deck.\n"
    [rotation] = over_budget(vault, log).keep().agents[0].done
    [operation] = accept_all(vault, "keep_ruling")
    assert len(operation.steps) == 2
    with vault.locked() as locked:
        undo(locked, change=rotation.change)
    assert vault.read().endswith("## Session log\n\n" + "".join(each for each in log if "Decision" not in each))


def test_a_change_can_still_be_undone_after_a_later_one_that_took_its_section(vault):
    charter = "## Output\n\n- Close every XML tag. #patch\n- Count twice. #patch\n\n## Fares\n\nDogs ride free.\n"
    vault.write("notes.md", SMALL)
    vault.write("charter.md", charter)
    vault.configure(charter="charter.md", model="old")
    vault.keep()
    vault.configure(charter="charter.md", model="new")
    for _ in range(2):
        accept(vault, settled_pass(vault).proposals[:1])
    first = settled_pass(vault).agents[0].done[-1]
    with vault.locked() as locked, pytest.raises(VaultkeeperError, match="Undo that one first"):
        undo(locked, change=first.change)
    vault.undo()
    vault.undo()
    assert vault.read("charter.md") == charter


def test_a_lesson_that_was_copied_back_does_not_return_again_though_its_purge_renumbered_a_list(vault):
    steps = "## Steps\n\n1. Count twice. #patch\n2. Open the ramp.\n\n## Output\n\n- Dogs ride free.\n"
    lesson = "- Close every XML tag. #patch\n"
    vault.write("notes.md", SMALL)
    vault.write("charter.md", steps + lesson)
    vault.configure(charter="charter.md", model="old")
    vault.command("purge", "--to", "new")
    vault.command("purge", "--apply")
    vault.append(lesson, "charter.md")
    vault.undo()
    assert vault.read("charter.md") == steps + lesson


def test_one_change_to_two_agents_with_the_same_lines_is_undone_for_each(vault):
    vault.configure({"agents": {name: {"notes": f"{name}.md", "budget": BUDGET} for name in ("ann", "ben")}})
    replaced = "## Decisions\n\n- Dogs never ride free.\n- Bicycles go on deck.\n"
    texts = {"ben.md": notes([RULING, *LOG]).replace(DECISIONS, replaced)}
    texts["ann.md"] = notes([RULING, *LOG]).replace(DECISIONS + "\n", "")
    for name, text in texts.items():
        vault.write(name, text)
    vault.keep()
    before = {name: body(vault.read(name)) for name in texts}
    accept_all(vault, "keep_ruling")
    vault.undo()
    assert {name: body(vault.read(name)) for name in texts} == before


def archive_section(vault, heading, items):
    first = vault.read().splitlines().index(heading) + 1
    vault.command("tidy", "--ask")
    vault.command("tidy", "--answer", "-", stdin=f'{{"topics": [], "archive": [[{first}, {first + 1 + items}]]}}')
    accept(vault, "chosen")


def test_our_heading_that_returned_from_the_archive_and_goes_with_an_undo_is_not_missed(vault):
    vault.configure()
    with_kept_ruling(vault)
    vault.configure(budget=300, rotate=False)
    archive_section(vault, "## Decisions", 1)
    assert "## Decisions" not in vault.read()
    vault.undo()
    vault.undo()
    assert "## Decisions" not in vault.read()
    assert problems(settled_pass(vault), "conflict") == []


def test_a_section_that_returned_with_its_marker_is_saved_from_a_stale_save(vault):
    crowd(vault, f"\n## Paintwork\n\n{CLOSED}")
    archive_section(vault, "## Paintwork", 40)
    stale = vault.read()
    assert "Paintwork" not in stale
    vault.undo()
    vault.write("notes.md", stale)
    assert problems(settled_pass(vault), "conflict")
    assert CLOSED in vault.archived()
