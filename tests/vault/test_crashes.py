"""A pass is killed, or finds the disk full, at each of its steps in turn."""

import contextlib
import os
import shutil
import subprocess
import time
from functools import partial

import pytest
from faults import (
    BUDGET,
    LOG,
    assert_each_once,
    disk_full_at,
    hidden,
    killed_at,
    over_budget,
    settled_pass,
    small_vaults,
    visible,
)
from scratch import DECISIONS, entries, notes, problems

from vaultkeeper.errors import NoteError

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

LATE = "- 2026-05-01: written through an old descriptor.\n"
LATER = "- 2026-05-02: written after the crash.\n"


@pytest.fixture(autouse=True)
def _imports_are_done(vault):
    """Or each child would import the same modules again."""
    over_budget(vault).keep()


def lose_state(tmp_path):
    shutil.rmtree(tmp_path / "state", ignore_errors=True)


def write_to_the_old_file(vault, text):
    old = (path for path in vault.root.rglob(".notes.md.*") if LOG[0] in path.read_text("utf-8"))
    vault.append(text, next(old, "notes.md"))


def pass_that_may_fail(vault):
    with contextlib.suppress(NoteError):
        vault.keep()


@pytest.mark.needs("replace while open")
@pytest.mark.parametrize(
    ("fault", "state_lost", "portable"),
    [(killed_at, False, "0"), (killed_at, True, "0"), (killed_at, True, "1"), (disk_full_at, False, "0")],
    ids=["killed", "killed, state lost", "killed, state lost, portable", "disk full"],
)
def test_the_next_pass_finishes_an_interrupted_rotation(tmp_path, monkeypatch, fault, state_lost, portable):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", portable)
    for step, vault in small_vaults(tmp_path):
        with open(vault / "notes.md", "ab") as held:
            if not fault(partial(pass_that_may_fail, vault), step):
                break
            if portable == "0" or (vault / "notes.md").exists():  # test_portable_route.py has the other case
                assert DECISIONS in vault.read()
                assert all(entry in visible(vault) for entry in LOG), step
            held.write(LATE.encode())
        if state_lost:
            lose_state(tmp_path)
        assert problems(settled_pass(vault)) == [], step
        assert_each_once(vault, [*LOG, LATE])
        assert len(vault.read()) <= BUDGET
        assert [name for name in hidden(vault) if "draft" in name] == []
    assert step > 10


@pytest.mark.parametrize("state_lost", [False, True])
def test_late_text_arrives_once_though_the_pass_that_puts_it_back_is_killed(tmp_path, state_lost):
    for step, vault in small_vaults(tmp_path):
        vault.keep()
        write_to_the_old_file(vault, LATE)
        was_killed = killed_at(partial(settled_pass, vault), step)
        write_to_the_old_file(vault, LATER)
        if state_lost:
            lose_state(tmp_path)
        settled_pass(vault)
        assert_each_once(vault, [*LOG, LATE, LATER])
        if not was_killed:
            break
    assert step > 8


def test_an_interrupted_undo_loses_nothing_and_leaves_no_duplicates(tmp_path):
    for step, vault in small_vaults(tmp_path):
        vault.keep()
        for name in ("notes.md", *vault.archive_notes()):
            vault.write(name, vault.read(name))
        if not killed_at(vault.undo, step):
            break
        settled_pass(vault)
        assert_each_once(vault, LOG)
    assert step > 10


@pytest.mark.parametrize("room", [0, 3000])
def test_a_write_that_stops_halfway_is_reported_and_the_next_pass_finishes(vault, room):
    import resource

    """The system refuses to let any file grow past `room` bytes."""
    vault.write("notes.md", notes(entries(120, 44), front=vault.read().partition("# Notes")[0]))
    before = vault.read()
    done = subprocess.run(
        vault.argv("run"),
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, vault.read()) == (3, before)
    assert "can't be written (file too large)" in done.stderr
    assert problems(settled_pass(vault)) == []
    assert_each_once(vault, entries(120, 44))


def test_drafts_of_the_status_note_do_not_pile_up(vault):
    vault.configure({"agents": {"pilot": {"notes": "Pilot/notes.md"}}})
    vault.write("Pilot/notes.md", notes(LOG))
    draft = vault.write(".0123456789ab.vaultkeeper-draft", "half a status note")
    vault.keep()
    assert not draft.exists()


def test_displaced_files_go_once_nobody_can_write_to_them(vault):
    assert any("displaced" in name for name in hidden(vault))
    time.sleep(0.6)
    vault.keep()
    assert hidden(vault) == [".gitignore", ".vaultkeeper.nosync"]
