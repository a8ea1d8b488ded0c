"""A sound plan is spoilt in one way at a time, and each time it is refused."""

import datetime
from dataclasses import replace
from types import SimpleNamespace

import pytest
from scratch import entries, entry, notes

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.rotation.planning import check_only_entries_move, plan_rotation
from vaultkeeper.note.archive import Archive
from vaultkeeper.note.plan import Change, Edit, UnsoundPlanError, apply_edits
from vaultkeeper.note.verify import verify
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.notes import read_notes

TEXT = notes(entries(25), front="---\ntags: [ferry]\n---\n")
AGENT = Agent("pilot", "notes.md", budget=1500)
NOTES = read_notes(TEXT, AGENT, AgentHistory("notes.md"))
MARCH = "Archive/pilot/pilot 2026-03.md"
HELD = {MARCH: "An older line.\n"}
SOUND, _ = plan_rotation(
    NOTES,
    SimpleNamespace(
        agent=AGENT,
        history=AgentHistory("notes.md"),
        archive=Archive("Archive", "pilot", "notes.md"),
        today=datetime.date(2026, 5, 1),
        is_reviewed=False,
        archives=lambda _: HELD,
        exists=lambda _: False,
        linked_anchors=(),
        other_folders=(),
    ),
)
ARCHIVE, NOTE = SOUND.plan.changes


def rewritten(change, old, new):
    assert old in change.after
    return Change(change.path, change.before, (Edit(0, len(change.before), change.after.replace(old, new, 1)),))


def with_changes(*changes):
    return replace(SOUND.plan, changes=changes)


def with_first_transfer(plan, **fields):
    return replace(plan, transfers=(plan.transfers[0]._replace(**fields), *plan.transfers[1:]))


def with_note(old, new):
    return with_changes(ARCHIVE, rewritten(NOTE, old, new))


def with_archive(old, new):
    return with_changes(rewritten(ARCHIVE, old, new), NOTE)


SHORTER = entry(0).replace(" of cars", "")
SPOILT = {
    "an entry never arrives": (with_archive(entry(2), ""), "lost from Archive"),
    "an entry arrives twice": (with_archive(entry(2), entry(2) * 2), "too often in Archive"),
    "an entry also stays": (with_note(entry(24), entry(2) + entry(24)), "too often in notes"),
    "a newer entry vanishes": (with_note(entry(24), ""), "lost from notes"),
    "entries change places": (with_note(entry(23) + entry(24), entry(24) + entry(23)), "should stay"),
    "a durable word changes": (with_note("small ferry", "big ferry"), "lost from notes"),
    "a durable bullet changes": (with_note("- Mara runs", "* Mara runs"), "should stay"),
    "a line end changes": (with_note("pier.\n", "pier.\r\n"), "should stay"),
    "a property changes": (with_note("[ferry]", "[]"), "properties"),
    "old archive text changes": (with_archive("An older", "Another"), "lost from Archive"),
    "no archive is written": (with_changes(NOTE), "would not get to"),
    "the note is cut first": (with_changes(NOTE, ARCHIVE), "stopped halfway"),
    "an entry is reworded": (with_first_transfer(with_archive(entry(0), SHORTER), text=SHORTER), "lost from notes"),
    "an entry is taken for archived": (with_first_transfer(with_archive(entry(0), ""), is_held=True), "lacks it"),
}


def test_the_sound_plan_passes():
    verify(SOUND.plan, HELD.get)
    check_only_entries_move(SOUND, NOTES)
    assert len(SOUND.moves) > 3


@pytest.mark.parametrize(("plan", "flaw"), SPOILT.values(), ids=SPOILT)
def test_a_spoilt_plan_is_refused_and_nothing_is_written(vault, plan, flaw):
    vault.write("notes.md", TEXT)
    vault.write(MARCH, HELD[MARCH])
    before = vault.files()
    with pytest.raises(UnsoundPlanError, match=flaw), vault.locked() as locked:
        apply(locked, locked.vault.config.agents, lambda: Operation("spoilt", plan, "Spoilt"))
    assert vault.files() == before


def test_a_rotation_may_not_take_a_blank_line_from_a_durable_section():
    with pytest.raises(UnsoundPlanError, match="Profile"):
        check_only_entries_move(SOUND._replace(plan=with_note("Profile\n\n", "Profile\n")), NOTES)


def test_a_rotation_may_not_move_part_of_an_entry():
    first, *rest = SOUND.moves
    with pytest.raises(UnsoundPlanError, match="no entry"):
        check_only_entries_move(
            SOUND._replace(moves=[first._replace(entry=first.entry._replace(start=0)), *rest]), NOTES
        )


def test_overlapping_edits_are_refused():
    with pytest.raises(UnsoundPlanError, match="overlap"):
        apply_edits(TEXT, [Edit(0, 5), Edit(4, 9)])
