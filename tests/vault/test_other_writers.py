"""Agents, editors and sync clients take no lock."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from faults import BUDGET, LOG, assert_each_once, hidden, interrupt, over_budget, settled_pass, small_vaults, visible
from scratch import DECISIONS, entries, entry, notes, problems

from vaultkeeper.wording import DAY, HOUR

LATE = "- 2026-05-01: written at the worst moment.\n"
APRIL = "Memory archive/pilot/pilot 2026-04.md"


def save_in_place(vault, text):
    vault.write("notes.md", text)


def save_by_rename(vault, text):
    vault.write(".editor", text).replace(vault / "notes.md")


def add_a_decision(text):
    return text.replace("- Decision 3", "- Decision 2b: no dogs on the bridge.\n- Decision 3")


def recovered(vault):
    return "".join(vault.read(name) for name in vault.archive_notes() if "recovered" in name)


@pytest.fixture
def held(vault):
    """A descriptor that was opened before a rotation."""
    with open(over_budget(vault) / "notes.md", "r+b", buffering=0) as file:
        file.seek(0, os.SEEK_END)
        vault.keep()
        yield file


@pytest.mark.parametrize("save", [save_in_place, save_by_rename])
def test_a_save_after_any_step_of_a_pass_survives(tmp_path, save):
    for step, vault in small_vaults(tmp_path):
        if not interrupt(vault.keep, step, lambda vault=vault: save(vault, add_a_decision(vault.read()))):
            break
        assert problems(settled_pass(vault)) == [], step
        assert vault.read().count("no dogs on the bridge.\n- Decision 3") == 1, step
        assert [visible(vault).count(each) for each in LOG] == [1] * len(LOG), step
    assert step > 10


@pytest.mark.needs("replace while open")
@pytest.mark.parametrize("portable", ["0", "1"])
def test_racing_writers_of_every_kind_lose_no_line(portable):
    soak = Path(__file__).parents[2] / "benchmarks/soak.py"
    done = subprocess.run(
        [sys.executable, soak, "--writes", "1200", "--kills", "4"],
        env={**os.environ, "VAULTKEEPER_PORTABLE": portable},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_passes_started_together_do_the_work_once(vault):
    over_budget(vault)
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: vault.json("run"), range(3)))
    assert sorted(report["agents"][0]["notes"]["rotated"] > 0 for report in reports) == [False, False, True]
    assert_each_once(vault, LOG)


@pytest.mark.needs("replace while open")
def test_a_held_descriptor_is_reported_and_the_same_words_twice_are_two_lines(vault, held):
    for times in (1, 2):
        held.write(LATE.encode())
        assert "reopen the note" in problems(settled_pass(vault), "conflict")[0]
        assert vault.read().count(LATE) == times
    held.close()
    assert problems(settled_pass(vault)) == []


@pytest.mark.needs("replace while open")
def test_half_a_line_waits_for_its_end(vault, held):
    held.write(b"- 2026-05-01: the first half")
    vault.keep()
    assert "first half" not in vault.read()
    held.write(b" and the second.\n")
    vault.keep()
    assert vault.read().endswith("\n- 2026-05-01: the first half and the second.\n")


@pytest.mark.needs("replace while open")
def test_a_line_that_is_finished_much_later_is_there_meanwhile_and_whole_afterwards(vault, held):
    data = "- 2026-05-01: 배가 떠났다.\n".encode()
    held.write(data[:18])
    settled_pass(vault)
    assert "배" in vault.read()
    held.write(data[18:])
    for _ in range(2):
        settled_pass(vault)
        assert vault.read().endswith(LOG[-1] + data.decode())
    assert recovered(vault) == ""


def test_a_held_descriptor_may_continue_a_note_without_a_final_newline(vault):
    with open(over_budget(vault, below="- 2026-05-01: half") / "notes.md", "ab") as file:
        vault.keep()
        file.write(b" and half.\n")
    assert problems(settled_pass(vault)) == []
    assert vault.read().endswith(LOG[-1] + "- 2026-05-01: half and half.\n")


@pytest.mark.needs("replace while open")
def test_a_pass_in_the_middle_of_a_save_to_the_old_file_makes_no_duplicates(vault, held):
    above, heading, below = (notes(LOG) + LATE).partition("## Decisions")
    held.seek(0)
    held.truncate()
    held.write(above.encode())
    vault.keep()
    held.write((heading + below).encode())
    vault.keep()
    assert_each_once(vault, [*LOG, LATE, DECISIONS])


@pytest.mark.needs("replace while open")
def test_a_save_to_the_old_file_that_has_no_sure_place_is_set_aside_and_reported(vault, held):
    held.seek(0)
    held.write(notes(LOG).replace("small ferry", "rather large ferry").encode())
    held.close()
    assert "could not be put back" in problems(settled_pass(vault), "conflict")[0]
    assert "rather large ferry" in recovered(vault)


@pytest.mark.needs("replace while open")
def test_with_rotation_turned_off_late_text_is_set_aside(vault, held):
    vault.configure(budget=BUDGET, rotate=False)
    before = vault.read()
    held.write(LATE.encode())
    settled_pass(vault)
    assert vault.read() == before
    assert LATE in recovered(vault)


@pytest.mark.needs("replace while open")
@pytest.mark.parametrize(("later", "in_the_note"), [(0, True), (HOUR, False), (9 * DAY, False)])
def test_text_that_was_put_back_outlives_a_stale_save(vault, held, later, in_the_note):
    stale = vault.read()
    held.write(LATE.encode())
    held.close()
    settled_pass(vault)
    vault.write("notes.md", stale)
    settled_pass(vault, later=later)
    assert (LATE in vault.read(), LATE in recovered(vault)) == (in_the_note, not in_the_note)


@pytest.mark.needs("replace while open")
def test_text_that_was_put_back_and_then_rotated_with_new_links_is_not_missed(vault, held):
    held.write(b"- 2026-05-01: see [[#Decisions]].\n")
    held.close()
    settled_pass(vault)
    vault.append("".join(entries(30, 70)))
    settled_pass(vault)
    assert problems(settled_pass(vault, later=HOUR)) == []
    assert visible(vault).count("#Decisions]]") == 1


@pytest.mark.parametrize("rotations", [1, 3])
def test_an_editor_that_saves_its_old_copy_makes_no_duplicates(vault, rotations):
    over_budget(vault).keep()
    for number in range(1, rotations):
        vault.append("".join(entries(15, 29 + 15 * number)))
        settled_pass(vault)
    vault.write("notes.md", notes([*LOG, LATE]))
    settled_pass(vault)
    assert_each_once(vault, [*LOG, LATE])
    assert len(vault.read()) <= BUDGET


def test_an_old_copy_of_an_archive_note_saved_over_ours_loses_nothing(vault):
    over_budget(vault).keep()
    stale = vault.read(APRIL)
    vault.append("".join(entries(15, 44)))
    settled_pass(vault)
    vault.write(APRIL, stale + "My remark.\n")
    assert len(problems(settled_pass(vault), "conflict")) == 1
    assert_each_once(vault, [*entries(59), "My remark.\n"])


def test_what_the_owner_changes_in_an_archive_note_stays_changed(vault):
    over_budget(vault).keep()
    edited = vault.read(APRIL).replace(entry(31), "").replace(entry(32), entry(32) + "  - It was foggy.\n")
    vault.write(APRIL, edited)
    vault.append("".join(entries(15, 44)))
    assert problems(settled_pass(vault)) == []
    assert vault.read(APRIL).startswith(edited)
    assert entry(31) not in visible(vault)


@pytest.mark.parametrize("in_a_row", [1, 30, 1000])
def test_entries_that_really_repeat_all_survive(vault, in_a_row):
    same = "- Checked the tide table.\n"
    log = [same if number % (in_a_row + 1) else f"- Sailing S{number:04} left.\n" for number in range(1, 241)]
    over_budget(vault, log[:60])
    for start in (60, 120, 180, 240):
        settled_pass(vault)
        vault.append("".join(log[start : start + 60]))
    assert visible(vault).count(same) == log.count(same)
    assert len(vault.read()) <= BUDGET


def test_where_writers_cannot_be_seen_the_old_file_is_read_for_thirty_days(vault, monkeypatch):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", "1")
    with open(over_budget(vault) / "notes.md", "ab") as file:
        vault.keep()
        time.sleep(0.6)
        settled_pass(vault)
        file.write(LATE.encode())
    settled_pass(vault)
    assert_each_once(vault, [*LOG, LATE])
    for path in list(vault.root.rglob(".notes.md.*")):
        at_ms = path.name.removeprefix(".notes.md.").partition("-")[0]
        old = path.rename(path.with_name(path.name.replace(at_ms, str(int(at_ms) - 31 * DAY * 1000))))
        os.utime(old, (time.time() - 31 * DAY,) * 2)
    vault.keep()
    assert hidden(vault) == [".gitignore", ".vaultkeeper.nosync"]


@pytest.mark.needs("replace while open")
def test_where_writers_cannot_be_seen_a_write_long_after_the_commit_is_reported(vault, held, monkeypatch):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", "1")
    held.write(LATE.encode())
    os.utime(held.fileno(), (time.time() + 10,) * 2)
    assert "reopen the note" in problems(vault.keep(), "conflict")[0]


def test_a_returned_entry_is_not_confused_with_one_that_is_its_first_line(vault):
    log = ["- Checked the tide.\n  - It was low.\n", "- Checked the tide.\n"] * 40
    for _ in ("a rotation", "the same after a stale save"):
        over_budget(vault, log)
        settled_pass(vault)
        assert [visible(vault).count(text) for text in ("Checked the tide", "It was low")] == [80, 40]


def test_late_text_that_a_stale_save_brings_in_during_a_pass_is_not_put_back_as_well(tmp_path):
    for step, vault in small_vaults(tmp_path):
        vault.keep()
        [first] = vault.root.rglob(".notes.md.*")
        vault.append(LATE, first)
        before = vault.read()

        def save_twice(vault=vault, before=before):
            """One save lands in the file that is displaced, and the next, built on it, in the note."""
            for displaced in vault.root.rglob(".notes.md.*"):
                if displaced.read_text("utf-8") == before:
                    vault.append(entry(70), displaced)
            vault.write("notes.md", before + "".join(entries(10, 70)))

        if not interrupt(partial(settled_pass, vault), step, save_twice, ["fsync"]):
            break
        settled_pass(vault)
        assert_each_once(vault, [*LOG, LATE, *entries(10, 70)])
    assert step > 0
