"""What a file is besides its text, and the files that are refused."""

import os
import stat
import struct
import sys

import pytest
from faults import LOG, assert_each_once, over_budget, settled_pass
from scratch import STATUS, entries, notes, problems

from vaultkeeper.vault.reading import conflict_copies

MARCH, APRIL = (f"Memory archive/pilot/pilot 2026-0{month}.md" for month in (3, 4))
ACCESS_LIST = "system.posix_acl_access"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's extended attributes")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def list_for_one_other_user():
    """The owner and user 4242 have every right; the file's group and the others have none."""
    rights = [(1, 7, -1), (2, 7, 4242), (4, 0, -1), (16, 7, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in rights)


@pytest.mark.needs("symlinks", "modes")
@pytest.mark.parametrize("portable", ["0", "1"])
def test_a_symlink_stays_one_and_its_target_keeps_its_mode(vault, monkeypatch, portable):
    monkeypatch.setenv("VAULTKEEPER_PORTABLE", portable)
    target = (over_budget(vault) / "notes.md").rename(vault.write("Real/memory.md", ""))
    target.chmod(0o660)
    (vault / "notes.md").symlink_to("Real/memory.md")
    assert problems(vault.keep()) == []
    assert (vault / "notes.md").is_symlink()
    assert LOG[0] not in target.read_text("utf-8")
    assert mode(target) == 0o660


@pytest.mark.needs("linux")
@linux_only
def test_extended_attributes_stay(vault):
    os.setxattr(over_budget(vault) / "notes.md", "user.tags", b"ferry")
    vault.keep()
    assert LOG[0] not in vault.read()
    assert os.getxattr(vault / "notes.md", "user.tags") == b"ferry"


@pytest.mark.needs("linux")
@linux_only
def test_an_access_list_stays_and_its_mask_does_not_open_the_archive_to_the_group(vault):
    os.setxattr(over_budget(vault) / "notes.md", ACCESS_LIST, list_for_one_other_user())
    vault.keep()
    assert os.getxattr(vault / "notes.md", ACCESS_LIST) == list_for_one_other_user()
    assert mode(vault / MARCH) == 0o600


@pytest.mark.needs("linux")
@linux_only
def test_a_note_does_not_gain_the_access_list_of_its_folder(vault):
    os.setxattr(over_budget(vault).root, "system.posix_acl_default", list_for_one_other_user())
    vault.keep()
    assert LOG[0] not in vault.read()
    assert ACCESS_LIST not in os.listxattr(vault / "notes.md")


@pytest.mark.needs("root")
def test_what_root_writes_stays_the_owners(vault):
    for path in (over_budget(vault).root, vault / "notes.md"):
        os.chown(path, 4242, 4343)
    vault.keep()
    made = [vault / name for name in ("notes.md", "Memory archive", MARCH, STATUS)]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in made} == {(4242, 4343)}


def test_a_hard_link_is_reported_and_what_is_written_through_it_arrives(vault):
    os.link(over_budget(vault) / "notes.md", vault / "twin.txt")
    assert "hard link" in problems(vault.keep(), "conflict")[0]
    vault.append("- 2026-05-01: through the twin.\n", "twin.txt")
    settled_pass(vault)
    assert_each_once(vault, [*LOG, "through the twin"])


@pytest.mark.needs("modes")
def test_an_archive_note_becomes_as_private_as_its_source(vault):
    over_budget(vault).keep()
    (vault / "notes.md").chmod(0o600)
    vault.append("".join(entries(40, 44)))
    settled_pass(vault)
    assert {mode(vault / name) for name in (APRIL, APRIL.replace("04", "05"), STATUS)} == {0o600}


@pytest.mark.needs("modes")
def test_the_archive_of_a_note_in_a_private_folder_is_private(vault):
    vault.configure({"agents": {"pilot": {"notes": "Private/notes.md", "budget": 1500}}})
    vault.write("Private/notes.md", notes(LOG)).parent.chmod(0o700)
    vault.keep()
    assert mode(vault / MARCH) == 0o600


@pytest.mark.needs("replace while open")
def test_a_note_with_the_longest_name_rotates_and_its_late_text_arrives(vault):
    name = "기" * 80 + ".md"
    vault.configure({"agents": {"pilot": {"notes": name, "budget": 1500}}})
    with open(vault.write(name, notes(LOG)), "ab") as held:
        assert problems(vault.keep(), "notes") == []
        held.write(b"- 2026-05-01: late.\n")
    settled_pass(vault)
    assert LOG[0] not in vault.read(name)
    assert vault.read(name).endswith("late.\n")


@pytest.mark.parametrize(
    "name",
    [
        "notes (Conflicted copy iPhone 202603011015).md",
        "notes (Mara's MacBook (2) conflicted copy 2026-03-01).md",
        "notes (마라의 충돌된 사본 2026-03-01).md",
        "notes (copia en conflicto de Mara 2026-03-01).md",
        "notes.sync-conflict-20260301-101500-ABCDEFG.md",
        "notes_conflict-20260301-101500.md",
        "notes_Pier_Mar-01-101500-2026_Conflict.md",
        "notes-DESKTOP-4F7K2Q1.md",
        "notes 2.md",
        "notes (1).md",
    ],
)
def test_the_names_of_conflict_copies_are_known(name):
    innocent = ["notes.md", "notes 2026.md", "notes (old).md", "notes on conflict.md", "notes-desktop.md"]
    assert conflict_copies("notes.md", [name, *innocent]) == [name]


def test_a_conflict_copy_is_found_in_either_unicode_form():
    assert conflict_copies("caf\xe9.md", ["cafe\u0301 2.md", "cafe\u0301.md"]) == ["cafe\u0301 2.md"]


@pytest.mark.parametrize("name", ["notes 2.md", MARCH.replace(".md", " (conflicted copy).md")])
def test_a_conflict_copy_is_reported_and_never_touched(vault, name):
    copy = over_budget(vault).write(name, notes(LOG))
    before = copy.stat()
    assert copy.name in problems(vault.keep(), "conflict")[0]
    assert (copy.stat().st_ino, copy.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def evict(vault, name):
    folder, _, file = name.rpartition("/")
    (vault / name).unlink(missing_ok=True)
    vault.write(f"{folder or '.'}/.{file}.icloud", "placeholder")


def with_ending(ending):
    return lambda vault: vault.write("notes.md", notes(LOG, below=ending))


def encoded(encoding):
    return lambda vault: (vault / "notes.md").write_bytes(notes(LOG).encode(encoding))


REFUSALS = {
    "merge markers": (with_ending("<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> main\n"), "merge-conflict"),
    "merge markers, CRLF": (with_ending("<<<<<<< a\r\n- a\r\n=======\r\n- b\r\n>>>>>>> b\r\n"), "merge-conflict"),
    "frontmatter": (lambda vault: vault.write("notes.md", notes(LOG, front="---\na: [b\n---\n")), "frontmatter"),
    "UTF-16": (encoded("utf-16"), "UTF-16"),
    "UTF-16 without a BOM": (encoded("utf-16-be"), "UTF-16"),
    "a line appended as UTF-16": (with_ending("- a\r\n".encode("utf-16-le").decode()), "NUL byte"),
    "read-only note": (lambda vault: (vault / "notes.md").chmod(0o444), "notes.md is read-only"),
    "read-only folder": (lambda vault: vault.root.chmod(0o555), "folder of"),
    "read-only archive note": (lambda vault: vault.write(APRIL, "Mine.\n").chmod(0o444), "04.md is read-only"),
    "too large": (lambda vault: os.truncate(vault / "notes.md", 20_000_001), "20 MB"),
    "evicted note": (lambda vault: evict(vault, "notes.md"), "in the cloud"),
    "evicted archive note": (lambda vault: evict(vault, APRIL), "in the cloud"),
    "archive note that is a folder": (lambda vault: (vault / APRIL).mkdir(parents=True), "not a regular file"),
    "archive folder that is a file": (lambda vault: vault.write("Memory archive", "x"), "can't be written"),
}


@pytest.mark.needs("modes")
@pytest.mark.parametrize(("spoil", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_its_cause_and_touches_nothing(vault, spoil, cause):
    spoil(over_budget(vault))
    before = vault.files()
    report = vault.keep()
    vault.root.chmod(0o755)
    assert cause in problems(report, "notes")[0]
    assert report.exit_code(strict=False) == 3
    assert {name: data for name, data in vault.files().items() if name != STATUS} == before


@pytest.mark.needs("no root")
def test_an_unreadable_archive_note_is_not_taken_for_an_empty_one(vault):
    over_budget(vault).write(APRIL, "Mine.\n").chmod(0o200)
    assert "can't be read" in problems(vault.keep(), "notes")[0]
    assert vault.read() == notes(LOG)


def test_an_archive_note_that_holds_a_nul_still_takes_entries(vault):
    stored = '---\nvaultkeeper: archive\nvaultkeeper_format: 1\nagent: "pilot"\n---\n- a\0b\n'
    over_budget(vault).write(APRIL, stored)
    assert problems(vault.keep()) == []
    assert vault.read(APRIL).startswith(stored)
    assert vault.read(APRIL) != stored


def test_merge_markers_that_are_quoted_in_a_fence_are_no_conflict(vault):
    over_budget(vault, below="\n## How to merge\n\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n```\n")
    assert problems(vault.keep()) == []
