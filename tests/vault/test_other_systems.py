"""What Windows, macOS and simple disks refuse. The refusals are put into the system's calls."""

import errno
import os
import stat
import sys

import pytest
from faults import LOG, assert_each_once, over_budget
from scratch import notes, problems

from vaultkeeper.vault.commit import spelling_among


def refuse(monkeypatch, call, error, when=lambda *_: True):
    real = getattr(os, call)

    def refusing(*arguments, **options):
        if when(*arguments):
            raise error
        return real(*arguments, **options)

    monkeypatch.setattr(os, call, refusing)


def open_elsewhere(monkeypatch, times):
    error, refusals = PermissionError(errno.EACCES, "Access is denied"), iter(range(times))
    error.winerror = 5
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", "1")
    refuse(
        monkeypatch, "rename", error, lambda old, _: str(old).endswith("notes.md") and next(refusals, None) is not None
    )


def test_a_note_that_is_open_for_a_moment_is_replaced_afterwards(vault, monkeypatch):
    open_elsewhere(monkeypatch, 3)
    assert problems(over_budget(vault).keep()) == []
    assert_each_once(vault, LOG)
    assert len(list(vault.root.rglob(".notes.md.*"))) == 1


def test_a_note_that_stays_open_is_reported_as_such_and_nothing_is_left(vault, monkeypatch):
    open_elsewhere(monkeypatch, 1000)
    assert "another program has it open" in problems(over_budget(vault).keep(), "notes")[0]
    assert vault.read() == notes(LOG)
    # Wine shows the hidden folder's stream as a file, with a colon in its name.
    assert [path.name for path in vault.root.rglob(".*") if path.is_file() and ":" not in path.name] == [".gitignore"]


@pytest.mark.needs("posix")
def test_a_disk_without_hard_links_gets_a_notice(vault, monkeypatch):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", "1")
    refuse(monkeypatch, "link", OSError(errno.EPERM, "Operation not permitted"))
    report = over_budget(vault).keep()
    assert problems(report) == []
    assert any("notes.md is on a disk without hard links" in notice.message for notice in report.notices)
    assert_each_once(vault, LOG)


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can prepare a foreign group")
@pytest.mark.parametrize(("before", "after"), [(0o644, 0o644), (0o640, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_a_group_that_cannot_be_set_makes_the_note_no_more_readable(vault, monkeypatch, before, after):
    os.chown(over_budget(vault) / "notes.md", 0, 4343)
    (vault / "notes.md").chmod(before)
    monkeypatch.setattr(os, "geteuid", lambda: 4242)
    refuse(monkeypatch, "chown", PermissionError(errno.EPERM, "Operation not permitted"))
    report = vault.keep()
    assert (problems(report), LOG[0] in vault.read()) == ([], False)
    assert stat.S_IMODE((vault / "notes.md").stat().st_mode) == after
    assert any("group" in notice.message for notice in report.notices) == (before != after)


def test_the_spelling_on_the_disk_wins_unless_both_exist():
    assert spelling_among("memory.md", ["other.md", "MEMORY.md"]) == "MEMORY.md"
    assert spelling_among("caf\xe9.md", ["Cafe\u0301.md"]) == "Cafe\u0301.md"
    assert spelling_among("memory.md", ["MEMORY.md", "memory.md"]) == "memory.md"
