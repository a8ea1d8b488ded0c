"""The formats that came with version 3: a digest, pointers that say when, copies and a review. Edit none."""

from pathlib import Path

import pytest
from scratch import STATUS, unpack

from vaultkeeper.note.verify import is_sealed

MARCH = "Memory archive/luna/luna 2026-03.md"


@pytest.fixture(autouse=True)
def _stored(vault):
    unpack(Path(__file__).parent / "digested-3", vault)


def test_nothing_is_taken_for_lost_or_moved(vault):
    assert {problem.code for problem in vault.keep().problems} <= {"layer", "idle"}


def test_the_digest_is_known_to_be_unedited(vault):
    assert is_sealed(vault.read("Luna/Digests/2026-12-27.md"))


def test_the_tidy_is_undone_with_its_pointer(vault):
    vault.undo()
    assert len(vault.read("Scout/notes.md")) == 2594


def test_a_deleted_archive_note_comes_back_from_its_copy(vault):
    march = vault.read(MARCH)
    (vault.root / MARCH).unlink()
    [put_back] = [each for each in vault.keep().proposals if each.kind == "put_back"]
    vault.command("accept", put_back.id)
    assert vault.read(MARCH) == march


def test_the_boxes_that_were_offered_still_count(vault):
    vault.write(STATUS, vault.read(STATUS).replace("- [ ] Luna: Keep", "- [x] Luna: Keep"))
    vault.keep()
    assert "no customer gets more than 14 days" in vault.read("Luna/notes.md").partition("## Session log")[0]


def test_the_review_applies(vault):
    vault.command("purge", "--apply")
    assert vault.read("Memory archive/luna/luna retired lessons.md").count("%% vaultkeeper lesson") == 2
