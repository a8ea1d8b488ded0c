import os
import time

import pytest
from faults import BUDGET, LOG, assert_each_once, interrupt, over_budget, settled_pass, visible
from scratch import STATUS, entries, entry, notes

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.keeper.run import Watching
from vaultkeeper.markdown.text import body
from vaultkeeper.report import Watcher
from vaultkeeper.vault.journal import LONGEST_KEPT, MOST_RECORDS
from vaultkeeper.wording import WEEK

MARCH = "Memory archive/pilot/pilot 2026-03.md"


def take_back(vault, agent=None):
    return vault.undo(agent)


@pytest.fixture
def rotated(vault):
    over_budget(vault).keep()
    return vault


def test_undo_gives_the_old_note_and_no_archive(rotated):
    assert "entries returned to notes.md" in rotated.command("undo").stdout
    assert body(rotated.read()) == notes(LOG)
    assert rotated.archive_notes() == []


def test_what_was_written_since_stays(rotated):
    def edited(text):
        return text.replace("small ferry", "large ferry").replace(entry(42), "") + entry(44)

    rotated.write("notes.md", edited(rotated.read()))
    take_back(rotated)
    assert body(rotated.read()) == edited(notes(LOG))


def test_entries_stay_in_the_archive_when_the_note_has_no_place_for_them(rotated):
    archived = rotated.archived()
    rotated.write("notes.md", "# A fresh start")
    assert "No place was found in notes.md for 36 entries" in rotated.command("undo").stdout
    assert (rotated.read(), rotated.archived()) == ("# A fresh start", archived)
    assert "No place was found" in rotated.read(STATUS)


def test_each_undo_goes_one_rotation_further_back(rotated):
    first = rotated.read() + "".join(entries(20, 44))
    rotated.write("notes.md", first)
    rotated.keep()
    take_back(rotated)
    assert rotated.read() == first
    take_back(rotated)
    assert body(rotated.read()) == notes(entries(64))
    assert "nothing to undo" in rotated.command("undo", code=2).stderr


def test_the_same_words_written_since_are_not_taken_for_the_rotated_entries(vault):
    same = "- Checked the tide table.\n"
    over_budget(vault, [same] * 40).keep()
    vault.append(same * 40)
    take_back(vault)
    assert visible(vault).count(same) == 80


def test_entries_that_a_stale_save_brought_back_are_not_put_in_twice(rotated):
    rotated.write("notes.md", notes(LOG))
    take_back(rotated)
    assert_each_once(rotated, LOG)


@pytest.mark.parametrize(
    ("old", "new", "mine"),
    [
        (entry(3), entry(3) + "  - It was foggy.\n", "It was foggy."),
        ("S0003 left on time", "S0003 left late", "S0003 left late"),
        ("month:", "tags: [ferry]\nmonth:", "tags: [ferry]"),
        ("# From Session log", "# From Session log, my stormy month", "my stormy month"),
    ],
)
def test_what_the_owner_wrote_in_the_archive_stays(rotated, old, new, mine):
    rotated.write(MARCH, rotated.read(MARCH).replace(old, new))
    take_back(rotated)
    assert mine in rotated.read(MARCH)
    assert body(rotated.read()) == notes(LOG)
    assert entry(4) not in rotated.archived()


def test_undo_needs_no_archive(rotated):
    (rotated / MARCH).unlink()
    take_back(rotated)
    assert_each_once(rotated, LOG)


def test_a_pass_that_stopped_before_it_wrote_is_nothing_to_undo(rotated):
    def stop():
        raise KeyboardInterrupt

    rotated.append("".join(entries(20, 44)))
    with pytest.raises(KeyboardInterrupt):
        interrupt(rotated.keep, 0, stop, ["replace"])  # that of its journal record
    take_back(rotated)
    assert body(rotated.read()) == notes(entries(64))


def test_the_watcher_visibly_leaves_the_note_alone_until_the_next_run(rotated):
    take_back(rotated)
    settled_pass(rotated, watching=Watching(Watcher("id", "host", None), lambda _: False))
    assert LOG[0] in rotated.read()
    assert "leaves these notes alone" in rotated.read(STATUS)
    settled_pass(rotated)
    assert LOG[0] not in rotated.read()
    assert "leaves these notes alone" not in rotated.read(STATUS)


def test_records_over_a_week_old_are_bounded_in_number_for_each_agent(vault, tmp_path):
    vault.configure({"agents": {name: {"notes": f"{name}.md", "budget": BUDGET} for name in ("busy", "calm")}})
    for name in ("busy", "calm"):
        vault.write(f"{name}.md", notes(LOG))
    for number in range(MOST_RECORDS + 2):
        vault.append("".join(entries(10, 44 + 10 * number)), "busy.md")
        settled_pass(vault)
    records = list(tmp_path.glob("state/*/undo/*"))
    assert len(records) == MOST_RECORDS + 3
    for record in records:
        os.utime(record, (time.time() - WEEK - 1,) * 2)
    vault.append("".join(entries(10, 300)), "busy.md")
    settled_pass(vault)
    assert len(list(tmp_path.glob("state/*/undo/*"))) == MOST_RECORDS + 1
    take_back(vault, "calm")
    assert body(vault.read("calm.md")) == notes(LOG)


def test_records_are_bounded_in_age(rotated, tmp_path):
    [record] = tmp_path.glob("state/*/undo/*")
    os.utime(record, (time.time() - LONGEST_KEPT - 1,) * 2)
    with pytest.raises(VaultkeeperError, match="nothing to undo"):
        take_back(rotated)
    assert not record.exists()


@pytest.mark.parametrize("options", [{}, {"watching": Watching(Watcher("id", "host", None), lambda _: False)}])
def test_a_stale_save_after_an_undo_loses_no_entry(rotated, options):
    stale = rotated.read()
    take_back(rotated)
    rotated.write("notes.md", stale)
    assert "conflict" in [problem.code for problem in rotated.keep(**options).problems]
    assert [each for each in LOG if each not in rotated.read() + rotated.archived()] == []


def test_weeding_an_undone_entry_is_no_stale_save(rotated):
    take_back(rotated)
    rotated.write("notes.md", rotated.read().replace(LOG[0], ""))
    assert rotated.keep().problems == []


def test_a_restored_lesson_survives_a_stale_save_and_may_be_retired_again(vault):
    vault.write("notes.md", notes(entries(3)))
    vault.write("charter.md", "## Rules\n\n- Close every tag. #patch\n- The season opens in April.\n")
    vault.configure(charter="charter.md")
    for arguments in [("--to", "b"), ("--apply",), ("--restore", "every tag"), ("--to", "c"), ("--apply",)]:
        vault.command("purge", *arguments)
    assert vault.keep().problems == []
    stale = vault.read("charter.md")
    vault.command("purge", "--restore", "every tag")
    vault.write("charter.md", stale)
    assert [problem.code for problem in vault.keep().problems] == ["conflict"]
    assert "Close every tag" in vault.archived()
