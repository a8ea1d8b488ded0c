"""Where two files can't swap names, the note is renamed aside. Others write, or the pass dies, at each step."""

import os
import shutil
import signal
import time
from functools import partial

import pytest
from faults import LOG, assert_each_once, interrupt, killed_at, over_budget, settled_pass, small_vaults
from scratch import SMALL, STATUS, Scratch, entries, notes, problems

from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import Vault

LATE = "- 2026-05-01: written in the worst instant.\n"
RENAMES = ["rename", "link", "replace"]

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def _portable(monkeypatch):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", "1")


def save_by_rename(vault, text, name="notes.md"):
    vault.write(".editor", text).replace(vault / name)


@pytest.mark.parametrize("writer", ["appends", "saves by rename"])
def test_a_write_at_any_step_is_kept_once(tmp_path, writer):
    for step, vault in small_vaults(tmp_path):
        write = partial(vault.append, LATE)
        if writer == "saves by rename":
            write = partial(save_by_rename, vault, notes(LOG) + LATE)
        if not interrupt(vault.keep, step, write, RENAMES):
            break
        assert problems(settled_pass(vault)) == [], step
        assert_each_once(vault, [*LOG, LATE])
    assert step > 4


@pytest.mark.parametrize("is_appended_to", [False, True])
def test_a_note_that_a_kill_left_aside_returns_without_config_or_state(tmp_path, is_appended_to):
    vault = Scratch(tmp_path / "vault")
    vault.write("notes.md", notes())
    assert killed_while_aside(vault, "notes.md", vault.keep)
    shutil.rmtree(tmp_path / "state")
    if is_appended_to:
        vault.append(LATE)
    assert problems(settled_pass(vault)) == []
    assert_each_once(vault, [*entries(), LATE] if is_appended_to else entries())


@pytest.mark.parametrize("is_archive", [False, True])
def test_a_note_that_a_kill_left_aside_is_still_read_and_check_names_the_cause(vault, is_archive):
    vault.write("notes.md", notes())
    vault.configure(budget=2000)
    vault.keep()
    name = vault.archive_notes()[-1] if is_archive else "notes.md"
    later = entries(20, 200)
    vault.append("".join(later))
    vault.check()
    vault.write("backup.md", vault.read())
    assert killed_while_aside(vault, name, vault.keep)
    assert later[-1] in vault.command("context").stdout
    report = vault.check()
    [problem] = [each for each in report.problems if each.code != "over_budget"]
    assert problem.title == "a pass was cut short"
    assert name in problem.advice
    assert not (vault / name).exists()
    assert problems(settled_pass(vault)) == []
    assert_each_once(vault, later)


def test_a_config_that_a_kill_left_aside_returns(vault):
    over_budget(vault).keep()
    (vault / "notes.md").rename(vault / "memory.md")
    [move] = [each for each in vault.keep().proposals if each.kind == "follow_move"]
    assert killed_while_aside(vault, "vaultkeeper.yaml", partial(accept, vault, move.id))
    assert problems(settled_pass(vault)) == []
    assert "memory.md" in vault.read("vaultkeeper.yaml")


def accept(vault, proposal):
    accept_proposals(Vault.open(vault.root), time.time(), proposal)


def killed_while_aside(vault, name, work):
    def work_until_aside():
        rename = os.rename

        def rename_and_die(old, new):
            rename(old, new)
            if os.path.basename(old) == os.path.basename(name):
                os.kill(os.getpid(), signal.SIGKILL)

        os.rename = rename_and_die  # in the child alone
        work()

    return killed_at(work_until_aside, -1) and not (vault / name).exists()


def test_a_tick_that_is_saved_while_the_status_note_is_rewritten_is_seen(vault):
    vault.write("notes.md", SMALL)
    vault.keep()
    status, seen = vault.read(STATUS), []

    def rewrite():
        seen.append(write_own_note(Vault.open(vault.root), STATUS, "status", status))

    assert interrupt(rewrite, 0, partial(save_by_rename, vault, f"{status}- [x] Ticked\n", STATUS), ["rename"])
    assert "- [x] Ticked" in seen[0]
    assert (vault.read(STATUS), list(vault.root.glob(".*draft"))) == (status, [])
