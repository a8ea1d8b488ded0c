"""Text goes nowhere more public than where it was: not into a commit, and not to another agent."""

import re
import shutil

import pytest
from scratch import SMALL, STATUS, Scratch, entries, notes, problems, run

import vaultkeeper
from vaultkeeper.errors import NoteError
from vaultkeeper.features.purge.proposals import restore_lesson
from vaultkeeper.inbox.review import apply_review, write_review
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State

PRIVATE = "- 2026-01-05: Talked about the interview at Quillfeather. TODO: call Quillfeather.\n"
NOTES = notes([PRIVATE, *entries()])
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(vault, *arguments):
    return run(["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments], cwd=vault.root).stdout


def staged(vault):
    git(vault, "add", "-A")
    return git(vault, "diff", "--cached", "--text")


def recalled(vault, agent, word="interview"):
    return [hit["text"] for hit in vault.json("recall", "--agent", agent, word)["results"]]


def keep_outside(vault, home, name="pilot"):
    vault.configure({"agents": {name: {"notes": (home / "MEMORY.md").as_posix(), "loader": "claude-code"}}})
    vault.command("trust", "--yes")
    return vault.keep()


def purge(vault):
    opened = Vault.open(vault.root)
    write_review(opened, opened.config.agents, "new")
    with vault.locked() as locked:
        apply_review(locked, None)


@needs_git
@pytest.mark.parametrize(
    ("file", "rules"),
    [(".gitignore", "notes.md"), (".git/info/exclude", "notes.md\n"), (".gitignore", "*\n!*/\n!*.md\nnotes.md\n")],
)
def test_text_of_ignored_notes_is_not_staged_and_that_of_others_is(vault, file, rules):
    git(vault, "init")
    vault.write(file, rules)
    vault.write("notes.md", NOTES)
    vault.write("open.md", notes().replace("cars", "vans"))
    vault.configure(more_notes={"open [1]": "open.md"})
    assert not problems(vault.keep())
    assert "Quillfeather" in vault.archived()
    assert "Quillfeather" in vault.read(STATUS)
    text = staged(vault)
    assert "Quillfeather" not in text
    assert "cars" not in text
    assert entries(1)[0].replace("cars", "vans") in text
    before = vault.files()
    vault.keep()
    assert all(vault.files()[name] == data for name, data in before.items() if name.endswith(("ignore", "exclude")))


@needs_git
def test_the_vault_may_become_a_repository_after_the_first_pass(vault):
    vault.write(".gitignore", "notes.md\n")
    vault.write("notes.md", NOTES)
    vault.keep()
    git(vault, "init")
    assert "Quillfeather" not in staged(vault)


@needs_git
def test_a_private_archive_note_stays_out_of_commits_wherever_it_is_moved(vault):
    git(vault, "init")
    vault.write(".gitignore", "notes.md\n")
    vault.write("notes.md", NOTES)
    vault.keep()
    note = vault.root / "Memory archive/assistant/assistant 2026-01.md"
    for name in ("January.md", "Winter.md"):
        note = note.rename(vault.root / name)
        vault.keep()
        vault.keep()
        assert "Quillfeather" not in staged(vault)


@needs_git
def test_a_quote_from_a_layer_of_which_git_ignores_only_some_files_is_not_staged(vault):
    git(vault, "init")
    vault.write(".gitignore", "Daily/2*\n")
    vault.write("notes.md", SMALL)
    vault.write("Daily/2026-01-05.md", "Error: Quillfeather failed\n")
    vault.configure(layers={"daily": {"path": "Daily/*.md"}})
    vault.keep()
    assert "Quillfeather" in vault.read(STATUS)
    assert "Quillfeather" not in staged(vault)


@needs_git
def test_notes_that_are_ignored_later_get_one_problem_whose_command_works(vault):
    git(vault, "init")
    vault.write("notes.md", NOTES)
    vault.keep()
    assert "Memory archive" in staged(vault)
    git(vault, "rm", "--cached", "notes.md")
    git(vault, "commit", "-m", "first")
    vault.write(".gitignore", "notes.md\n")
    [problem] = problems(vault.keep())
    vault.write("notes.md", vault.read() + "".join(entries(100, 200)))
    vault.keep()
    assert not re.search(r"^\+.*(sailing|Quillfeather)", staged(vault), re.MULTILINE)
    git(vault, "rm", "--cached", *re.findall(r'"(.*?)"', problem))
    assert not problems(vault.keep())
    staged(vault)
    assert git(vault, "ls-files").split() == [".gitignore"]


@needs_git
@pytest.mark.parametrize(
    ("ignored", "secret", "public"), [("notes.md", "gull", "port"), ("charter.md", "port", "gull")]
)
def test_a_charter_and_notes_are_each_as_private_as_they_were(vault, ignored, secret, public):
    git(vault, "init")
    vault.write(".gitignore", ignored)
    vault.write("charter.md", "## Rules\n\n- Spell out each port code. #patch\n- Be brief.\n")
    vault.write("notes.md", SMALL + "\n## Rules\n\n- Spell out each gull name. #patch\n- Be kind.\n")
    vault.configure(charter="charter.md", model="old")
    purge(vault)
    text = staged(vault)
    assert f"each {secret}" not in text
    assert f"each {public}" in git(vault, "diff", "--cached", "Memory archive")
    with vault.locked() as locked:
        restore_lesson(locked, locked.vault.config.agents, "port code")
    assert "port code" in vault.read("charter.md")


@needs_git
def test_a_charter_that_is_ignored_later_takes_its_retired_lessons_out_of_commits(vault):
    git(vault, "init")
    vault.write("notes.md", SMALL)
    vault.write("charter.md", "## Rules\n\n- Be brief.\n- Spell out each port code. #patch\n")
    vault.configure(charter="charter.md", model="old")
    purge(vault)
    vault.write(".gitignore", "charter.md")
    vault.keep()
    assert "each port code" in vault.read("Memory archive/pilot/pilot retired lessons.md")
    assert "each port code" not in staged(vault)


def test_a_search_of_another_archive_says_that_it_gives_nothing(vault):
    vault.write("notes.md", SMALL)
    vault.write("Memory archive/old/old 2026-01.md", PRIVATE)
    vault.configure(search="Memory archive/old")
    assert "lies in the archive" in vault.command("recall", "--agent", "pilot", "interview", code=None).stderr


@needs_git
def test_a_tracked_review_gets_no_private_text(vault):
    git(vault, "init")
    vault.write("notes.md", SMALL)
    purge(vault)
    git(vault, "add", "Purge review.md")
    vault.write(".gitignore", "notes.md\n")
    with pytest.raises(NoteError, match="git rm --cached"):
        purge(vault)


@needs_git
def test_an_outside_file_has_one_archive_that_no_repository_commits(vault, tmp_path):
    home, other = Scratch(tmp_path / "home"), Scratch(tmp_path / "other")
    home.write("MEMORY.md", notes([PRIVATE, *entries(400)]))
    git(home, "init")
    assert not problems(keep_outside(other, home, "mate"))
    git(other, "init")
    assert "Quillfeather" not in staged(other) + staged(home)
    shutil.rmtree(other / "Memory archive", ignore_errors=True)
    assert not problems(keep_outside(vault, home))
    assert len(recalled(vault, "pilot")) == 1
    other.undo()
    assert PRIVATE in home.read("MEMORY.md")


def test_an_outside_file_keeps_its_archive_when_it_and_its_folder_are_renamed(vault, tmp_path):
    home = Scratch(tmp_path / "home")
    home.write("old.md", NOTES)
    vault.configure(notes=(home / "old.md").as_posix())
    vault.command("trust", "--yes")
    vault.keep()
    (home / "old.md").rename(home / "MEMORY.md")
    home.root = home.root.rename(tmp_path / "new home")
    assert not problems(keep_outside(vault, home))
    assert recalled(vault, "pilot")


def test_the_archive_in_the_vault_is_still_searched_for_notes_that_are_outside(vault, tmp_path):
    home = Scratch(tmp_path / "home")
    vault.write("notes.md", NOTES)
    vault.configure()
    vault.keep()
    (vault / "notes.md").rename(home / "MEMORY.md")
    keep_outside(vault, home)
    assert recalled(vault, "pilot")


@pytest.mark.needs("symlinks")
def test_a_note_that_is_linked_into_a_vault_is_archived_in_the_vault(vault, tmp_path):
    home = Scratch(tmp_path / "home")
    (vault / "notes.md").symlink_to(home.write("MEMORY.md", notes()))
    vault.command("trust", "--yes")
    assert not problems(vault.keep())
    assert entries()[0] in vault.archived()


@pytest.mark.needs("symlinks")
def test_the_trust_for_a_file_covers_no_link_out_of_its_archive(vault, tmp_path):
    home, elsewhere = Scratch(tmp_path / "home"), Scratch(tmp_path / "elsewhere")
    home.write("MEMORY.md", notes(entries(400)))
    (home / ".memory-archive").symlink_to(elsewhere.root)
    assert problems(keep_outside(vault, home))
    assert not elsewhere.files()


@pytest.mark.parametrize("loses_state", [False, True])
@pytest.mark.parametrize("steps", [["coach", "coach assistant"], ["coach assistant"], ["assistant"]])
def test_a_new_agent_with_an_old_name_is_not_sent_the_old_memory(vault, steps, loses_state):
    vault.write("A/notes.md", NOTES)
    vault.write("B/notes.md", notes())
    vault.configure({"agents": {"assistant": {"notes": "A/notes.md"}}})
    vault.keep()
    paths = {"coach": "A/notes.md", "assistant": "B/notes.md"}
    for step in steps:
        if loses_state:
            shutil.rmtree(State(vault.root).folder)
        vault.configure({"agents": {name: {"notes": paths[name]} for name in reversed(step.split())}})
        assert not problems(vault.keep())
    assert not vaultkeeper.recall("interview", vault.root, agent="assistant")
    assert len(vaultkeeper.recall("S0001", vault.root, agent="assistant")) == 1
    if "coach" in steps[-1]:
        assert vaultkeeper.recall("interview", vault.root, agent="coach")


@pytest.mark.needs("posix")
def test_git_is_not_started_by_a_turn_nor_by_an_idle_pass_outside_a_repository(vault, tmp_path):
    vault.write(".gitignore", "notes.md\n")
    vault.write("notes.md", NOTES)
    vault.keep()
    programs = Scratch(tmp_path / "programs")
    programs.write("git", f"#!/bin/sh\n: > '{tmp_path}/started'\n").chmod(0o755)
    env = {"PATH": str(programs.root)}
    vault.command("run", env=env)
    vault.write(".git/HEAD", "ref: refs/heads/main\n")
    assert "Quillfeather" in vault.command("context", "--query", "interview Quillfeather", env=env).stdout
    assert not (tmp_path / "started").exists()
    vault.command("run", env=env)
    assert (tmp_path / "started").exists()
