"""Displaced files stay out of git and sync, go early, and are harmless where they arrive as copies."""

import errno
import os
import shutil
import subprocess
import sys
import time

import pytest
from faults import LOG, assert_each_once, over_budget, settled_pass, visible
from scratch import Scratch, entries, notes, problems

from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.displaced import HIDDEN_FOLDER
from vaultkeeper.vault.system import inodes_from_lsof

LATE = "- 2026-05-01: written through an old descriptor.\n"


@pytest.fixture(autouse=True)
def _portable(monkeypatch):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", "1")


def displaced(vault):
    return sorted(vault.root.rglob("*.displaced?"))


def copy_of(vault):
    copy = Scratch(vault.root.with_name("Copy"))
    shutil.copytree(vault.root, copy.root, copy_function=shutil.copy, dirs_exist_ok=True)
    for path in displaced(copy):
        os.utime(path, (time.time() + 60,) * 2)
    return copy


def notices(report):
    return "\n".join(notice.message for notice in report.notices)


def rotate_often(vault, times):
    for number in range(times):
        vault.append("".join(entries(10, 44 + 10 * number)))
        settled_pass(vault)
    time.sleep(0.6)
    settled_pass(vault)


def version_1_name(text):
    return f".notes.md.{int(time.time() - 60) * 1000}-{len(text)}-{digest(text)}-0.displaced1"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_sees_only_notes_and_the_config(vault):
    over_budget(vault).keep()
    rotate_often(vault, 1)
    assert {path.parent for path in displaced(vault)} == {vault / HIDDEN_FOLDER}
    subprocess.run(["git", "init", "-q"], cwd=vault.root, check=True)
    seen = subprocess.check_output(["git", "ls-files", "-zo", "--exclude-standard"], cwd=vault.root, text=True)
    assert [name for name in seen.split("\0") if name and not name.endswith(".md")] == ["vaultkeeper.yaml"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's extended attributes")
def test_the_folder_is_private_and_marked_for_dropbox(vault):
    over_budget(vault).keep()
    assert (vault / HIDDEN_FOLDER).stat().st_mode & 0o077 == 0
    assert os.getxattr(vault / HIDDEN_FOLDER, "user.com.dropbox.ignored") == b"1"


@pytest.mark.needs("replace while open")
def test_only_the_newest_few_stay_and_one_that_is_open(vault):
    with open(over_budget(vault) / "notes.md", "ab", buffering=0) as held:
        vault.keep()
        rotate_often(vault, 7)
        assert [path.name[:9] for path in displaced(vault)] == [".notes.md"] * 5
        held.write(LATE.encode())
    settled_pass(vault)
    assert_each_once(vault, [*entries(114), LATE])


@pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof")
def test_lsof_finds_a_file_that_is_open_under_an_earlier_name(vault):
    closed, renamed = vault.write("closed", "a"), vault / ".a b"
    with open(vault.write("open", "b"), "ab"):
        os.link(vault / "open", renamed)
        (vault / "open").unlink()
        held = inodes_from_lsof(shutil.which("lsof"), [closed, renamed])
    assert (closed.stat().st_ino in held, renamed.stat().st_ino in held) == (False, True)
    assert inodes_from_lsof(shutil.which("false"), [closed]) is None


@pytest.mark.parametrize("change", [bytes, lambda data: data.replace(b"\n", b"\r\n"), lambda data: data[:999]])
def test_one_that_came_by_a_copy_is_no_late_save(vault, change):
    over_budget(vault).keep()
    for path in displaced(vault):
        path.write_bytes(change(path.read_bytes()))
    copy = copy_of(vault)
    report = copy.keep()
    assert (problems(report), "old copy" in notices(report)) == ([], False)
    assert visible(copy) == visible(vault)


def test_new_text_in_one_that_came_by_a_copy_is_named_and_kept(vault):
    over_budget(vault).keep()
    vault.append(LATE, displaced(vault)[0])
    copy = copy_of(vault)
    time.sleep(0.6)
    assert displaced(copy)[0].name in notices(copy.keep())
    assert LATE not in visible(copy)
    assert LATE in displaced(copy)[0].read_text("utf-8")


def test_late_text_of_a_note_that_is_no_longer_kept_is_named(vault):
    over_budget(vault).keep()
    vault.append(LATE, displaced(vault)[0])
    vault.write("other.md", "## Other\n\n- Another note.\n")
    vault.configure({"agents": {"cook": {"notes": "other.md"}}})
    assert displaced(vault)[0].name in notices(vault.keep())


def test_one_that_the_cloud_has_evicted_stops_no_pass(vault, monkeypatch):
    over_budget(vault).keep()
    [evicted], real_open = displaced(vault), type(vault.root).open

    def open_unless_evicted(path, *arguments, **options):
        if path == evicted:
            raise OSError(errno.EDEADLK, os.strerror(errno.EDEADLK))
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(type(vault.root), "open", open_unless_evicted)
    vault.append("".join(entries(20, 44)))
    report = settled_pass(vault)
    assert (problems(report), report.agents[0].notes.rotated > 0) == ([], True)


def test_a_file_of_version_1_is_read_and_then_goes(vault, monkeypatch):
    monkeypatch.delenv("VAULTKEEPER_PORTABLE")
    over_budget(vault, entries(3))
    old = vault.write(version_1_name(notes(LOG)), notes(LOG) + LATE, age=60)
    for _ in range(2):
        assert problems(vault.keep()) == []
    assert vault.read().count(LATE) == 1
    assert sys.platform != "linux" or not list(old.parent.glob("*.displaced1"))


def test_a_file_of_version_1_that_git_checked_out_is_no_late_save(vault):
    over_budget(vault, entries(3))
    vault.write(version_1_name(notes(LOG)), notes(LOG).replace("\n", "\r\n"), age=0)
    report = vault.keep()
    assert (problems(report), "old copy" in notices(report), vault.archived()) == ([], False, "")


@pytest.mark.needs("symlinks")
def test_a_link_in_place_of_the_folder_is_not_followed(vault, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (over_budget(vault) / HIDDEN_FOLDER).symlink_to(tmp_path / "elsewhere")
    assert "Rename it" in problems(vault.keep(), "notes")[0]
    assert (list((tmp_path / "elsewhere").iterdir()), vault.read()) == ([], notes(LOG))


@pytest.mark.needs("replace while open")
def test_a_note_on_another_disk_gets_a_hidden_folder_beside_it(vault, monkeypatch):
    real_rename = os.rename

    def rename(source, target):
        if ("Mounted" in str(source)) != ("Mounted" in str(target)):
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        real_rename(source, target)

    monkeypatch.setattr(os, "rename", rename)
    vault.configure({"agents": {"pilot": {"notes": "Mounted/notes.md", "budget": 1500}}})
    with open(vault.write("Mounted/notes.md", notes(LOG)), "ab") as held:
        assert problems(vault.keep(), "notes") == []
        held.write(LATE.encode())
    settled_pass(vault)
    assert vault.read("Mounted/notes.md").endswith(LATE)
    assert {path.parent for path in displaced(vault)} == {vault / "Mounted" / HIDDEN_FOLDER}
