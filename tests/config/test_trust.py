"""No name in a config or a note steers a write out of the vault."""

import os

import pytest
from faults import BUDGET, LOG, over_budget, settled_pass, visible
from scratch import Scratch, entries, notes, problems

from vaultkeeper.markdown.text import digest


@pytest.fixture
def outside(tmp_path):
    folder = Scratch(tmp_path / "outside")
    folder.write("notes.md", notes(LOG))
    return folder


def link(vault, name, target):
    if os.name != "posix":
        pytest.skip("needs symbolic links")
    (vault / name).parent.mkdir(parents=True, exist_ok=True)
    (vault / name).unlink(missing_ok=True)
    (vault / name).symlink_to(target)


def agent(vault, name="pilot", path="notes.md"):
    vault.configure({"agents": {name: {"notes": path, "budget": BUDGET}}})


WAYS_OUT = {
    "relative notes": lambda vault, _: agent(vault, path="../outside/notes.md"),
    "absolute notes": lambda vault, outside: agent(vault, path=str(outside / "notes.md")),
    "linked notes": lambda vault, outside: link(vault, "notes.md", outside / "notes.md"),
    "archive": lambda vault, _: vault.configure({"archive": "../outside"}, budget=BUDGET),
    "linked archive": lambda vault, outside: link(vault, "Memory archive", outside.root),
    "linked agent folder": lambda vault, outside: link(vault, "Memory archive/pilot", outside.root),
    "status note": lambda vault, _: vault.configure({"status_note": "../outside/status.md"}),
    "linked status note": lambda vault, outside: link(vault, "Memory status.md", outside / "status.md"),
}


@pytest.mark.parametrize("lead_out", WAYS_OUT.values(), ids=WAYS_OUT)
def test_a_path_out_of_the_vault_is_written_only_once_trusted(vault, outside, lead_out):
    lead_out(over_budget(vault), outside)
    before = outside.files()
    assert problems(vault.keep(), "untrusted") != []
    assert outside.files() == before
    vault.command("trust", "--yes")
    assert problems(settled_pass(vault)) == []
    assert outside.files() != before


def test_trust_ends_when_the_link_leads_somewhere_else(vault, outside):
    link(over_budget(vault), "notes.md", outside / "notes.md")
    vault.command("trust", "--yes")
    link(vault, "notes.md", outside.write("other.md", notes(LOG)))
    assert problems(vault.keep(), "untrusted") != []
    assert outside.read("other.md") == notes(LOG)


def test_an_archive_note_that_is_a_link_out_is_refused(vault, outside):
    link(over_budget(vault), "Memory archive/pilot/pilot 2026-03.md", outside / "notes.md")
    assert "outside the vault" in problems(vault.keep(), "notes")[0]
    assert outside.read() == vault.read() == notes(LOG)


@pytest.mark.parametrize("name", ["../../outside", "..", "/tmp/x", "a\\..\\..\\b"])
def test_an_agents_name_stays_inside_the_archive(vault, outside, name):
    agent(over_budget(vault), name)
    assert problems(vault.keep()) == []
    assert LOG[0] in vault.archived()
    assert list(outside.files()) == ["notes.md"]


def test_headings_and_link_lines_in_a_note_choose_no_path(vault, outside):
    text = notes(
        ["Older entries: [[../outside/notes]] (rotation 4)\n\n", *LOG], front="---\narchive: ../outside\n---\n"
    )
    over_budget(vault).write("notes.md", text.replace("Session log", "Session log ../../../outside/x"))
    vault.keep()
    assert LOG[0] in vault.archived()
    assert outside.files() == {"notes.md": notes(LOG).encode()}


def test_a_link_that_is_named_like_a_displaced_file_is_not_followed(vault, outside):
    over_budget(vault, entries(3))
    link(vault, f".notes.md.1-0-{digest('')}-0.displaced1", outside.write("diary.md", "Not for the agent.\n"))
    vault.keep()
    assert "Not for the agent" not in visible(vault)
