"""Notes, folders, agents and whole vaults move or get new names, and their past follows."""

import json
import shutil
import time

import pytest
from faults import BUDGET, LOG, over_budget, settled_pass
from scratch import DECISIONS, SMALL, STATUS, entries, notes, problems

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.vault.folder import Vault

LATE = "- 2026-05-01: written through an old descriptor.\n"
ARCHIVE = "Memory archive"
CREW = """\
# Our crew
defaults:
  layers:
    digest: ./Agents/Digests/*.md  # shared
agents:
  pilot: {notes: Agents/Pilot/notes.md, charter: Agents/Pilot/charter.md}
  cook:
    notes: Agents/Cook/notes.md
    search: [Agents/Digests]
    more_notes:
      menu: Agents/Cook/menu.md
"""


def rename(vault, old, new):
    (vault / new).parent.mkdir(parents=True, exist_ok=True)
    (vault / old).rename(vault / new)


def rename_by_sync(vault, old, new):
    """The files are made anew."""
    (vault / new).parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if (vault / old).is_dir() else shutil.copy2)(vault / old, vault / new)
    shutil.rmtree(vault / old) if (vault / old).is_dir() else (vault / old).unlink()


def codes(report):
    return sorted(problem.code for problem in report.open_problems)


def accept_the_move(vault):
    [proposal] = [each for each in vault.keep().proposals if each.kind == "follow_move"]
    accept_proposals(Vault.open(vault.root), time.time(), proposal.id)


def as_agent(vault, name, path="notes.md"):
    vault.configure({"agents": {name: {"notes": path, "budget": BUDGET}}})


@pytest.fixture
def crew(vault):
    for name in ("Pilot", "Cook"):
        vault.write(f"Agents/{name}/notes.md", f"{SMALL}- 2026-03-04: I am the {name}.\n")
    vault.write("Agents/Pilot/charter.md", "You steer the ferry.\n")
    vault.write("Agents/Cook/menu.md", "## Menu\n\n- Soup is served on Mondays.\n")
    vault.write("Agents/Digests/week.md", "- The week was calm and dry.\n")
    vault.write("vaultkeeper.yaml", CREW)
    assert problems(vault.keep()) == []
    return vault


@pytest.mark.parametrize("move", [rename, rename_by_sync])
def test_a_renamed_folder_is_one_problem_and_one_proposal(crew, move):
    move(crew, "Agents", "Ship/Crew")
    context = crew.command("context", "--agent", "cook").stdout
    assert all(text in context for text in ("I am the Cook", "calm and dry", "Soup"))
    assert [each.kind for each in crew.dry_run().proposals] == ["follow_move"]
    [problem] = problems(crew.keep())
    assert "Agents is now Ship/Crew" in problem
    accept_the_move(crew)
    assert crew.read("vaultkeeper.yaml") == CREW.replace("./", "").replace(
        "Agents/Digests/*.md", '"Agents/Digests/*.md"'
    ).replace("Agents/", "Ship/Crew/")
    assert problems(crew.keep()) == []
    crew.undo()
    assert (crew.read("vaultkeeper.yaml"), codes(crew.keep())) == (CREW, ["moved"])


def test_a_folder_that_moves_twice_and_then_back_is_followed_each_time(crew):
    for old, new, found in (("Agents", "Crew", ["moved"]), ("Crew", "Team", ["moved"]), ("Team", "Agents", [])):
        rename(crew, old, new)
        assert codes(crew.keep()) == found


def test_a_moved_folder_of_digests_is_followed(crew):
    rename(crew, "Agents/Digests", "Weekly")
    assert codes(crew.keep()) == ["moved"]


def test_a_folder_into_which_the_digests_were_dropped_is_not_sent(crew):
    crew.write("Diary/secret.md", "- Not for the agent.\n", age=0)
    time.sleep(0.05)
    crew.write("Agents/Digests/week.md", "- The week was calm and dry, mostly.\n")
    crew.keep()
    rename(crew, "Agents/Digests/week.md", "Diary/week.md")
    (crew / "Agents/Digests").rmdir()
    assert "moved" not in codes(crew.keep())


def test_a_deleted_note_is_not_mistaken_for_its_neighbour_a_copy_or_the_trash(crew):
    shutil.copy(crew / "Agents/Cook/notes.md", crew / "backup.md")
    time.sleep(0.05)
    crew.append("- 2026-03-05: the soup was good.\n", "Agents/Cook/notes.md")
    crew.keep()
    shutil.copy(crew / "Agents/Cook/notes.md", crew / "Agents/Cook/notes (conflicted copy).md")
    rename(crew, "Agents/Cook/notes.md", ".trash/notes.md")
    rename_by_sync(crew, "Agents", "Crew")
    assert any("Cook: the notes are missing" in each for each in problems(crew.keep()))
    assert Vault.open(crew.root).config.agents[0].notes == "Crew/Pilot/notes.md"


def test_of_two_equal_copies_neither_is_chosen(vault):
    over_budget(vault).keep()
    shutil.copy(vault / "notes.md", vault / "one.md")
    rename_by_sync(vault, "notes.md", "two.md")
    assert "moved" not in codes(vault.keep())


def test_a_new_note_at_the_old_path_is_reported_and_is_not_the_memory(vault):
    over_budget(vault).keep()
    rename(vault, "notes.md", "memory.md")
    vault.keep()
    vault.write("notes.md", LATE)
    report = vault.keep()
    assert (codes(report), report.agents[0].notes.path) == (["moved", "moved"], "memory.md")


@pytest.mark.needs("replace while open")
@pytest.mark.parametrize("is_config_corrected", [False, True])
@pytest.mark.parametrize("new", ["memory.md", "Pilot/" + "기" * 60 + ".md"])
def test_late_text_and_undo_follow_a_renamed_note(vault, new, is_config_corrected):
    with open(over_budget(vault) / "notes.md", "ab") as held:
        vault.keep()
        rename(vault, "notes.md", "기" * 70 + ".md")
        vault.keep()
        rename(vault, "기" * 70 + ".md", new)
        if is_config_corrected:
            as_agent(vault, "pilot", new)
        held.write(LATE.encode())
    assert codes(settled_pass(vault)) == ([] if is_config_corrected else ["moved"])
    vault.undo()
    assert "".join([*LOG, LATE]) in vault.read(new)


@pytest.mark.parametrize(("name", "path"), [("pilot", "memory.md"), ("skipper", "notes.md"), ("skipper", "memory.md")])
def test_no_rename_hides_a_loss(vault, name, path):
    over_budget(vault).keep()
    rename(vault, "notes.md", path)
    vault.write(path, vault.read(path).replace(DECISIONS, ""))
    as_agent(vault, name, path)
    assert "durable_lost" in codes(vault.keep())


@pytest.mark.needs("symlinks")
def test_another_spelling_of_the_notes_path_keeps_the_past(vault):
    over_budget(vault).keep()
    (vault / "alias.md").symlink_to("notes.md")
    as_agent(vault, "pilot", "alias.md")
    vault.write("notes.md", vault.read().replace(DECISIONS, ""))
    assert "durable_lost" in codes(vault.keep())


@pytest.mark.parametrize("is_state_lost", [False, True])
@pytest.mark.parametrize("folder", ["pilot", "skipper"])
def test_a_renamed_agent_keeps_its_archive(vault, tmp_path, is_state_lost, folder):
    over_budget(vault).keep()
    as_agent(vault, "skipper")
    rename(vault, f"{ARCHIVE}/pilot", f"{ARCHIVE}/{folder}")
    if is_state_lost:
        shutil.rmtree(tmp_path / "state")
    assert [hit["agent"] for hit in vault.json("recall", "--agent", "skipper", "S0001")["results"]] == ["skipper"]
    vault.append("".join(entries(10, 44)))
    assert problems(settled_pass(vault)) == []
    assert vault.archive_notes() == [f"{ARCHIVE}/{folder}/pilot 2026-0{month}.md" for month in (3, 4)]


def test_a_renamed_agent_keeps_its_undo_and_its_dismissals(vault):
    over_budget(vault).configure(budget=BUDGET, layers={"digest": "Digests/*.md"})
    dismiss(Vault.open(vault.root), vault.keep().problems[0].id, None)
    vault.write("vaultkeeper.yaml", vault.read("vaultkeeper.yaml").replace("pilot", "skipper"))
    assert problems(vault.keep()) == []
    vault.undo("skipper")
    assert "".join(LOG) in vault.read()


def test_a_new_agent_with_a_former_name_gets_an_archive_of_its_own(vault):
    over_budget(vault).keep()
    as_agent(vault, "skipper")
    vault.keep()
    vault.write("new.md", notes(LOG))
    vault.configure({"agents": {"skipper": {"notes": "notes.md"}, "pilot": {"notes": "new.md", "budget": BUDGET}}})
    assert problems(vault.keep()) == []
    assert f"{ARCHIVE}/pilot 2/pilot 2 2026-03.md" in vault.archive_notes()


@pytest.mark.parametrize("move", [rename, rename_by_sync])
def test_a_moved_archive_is_continued_searched_and_undone(vault, move):
    over_budget(vault).keep()
    move(vault, ARCHIVE, "Attic/Old")
    vault.write("notes.md", vault.read().replace(ARCHIVE, "Attic/Old"))  # as Obsidian does
    assert vault.json("recall", "S0001")["results"][0]["path"].startswith("Attic/Old/")
    vault.append("".join(entries(10, 44)))
    assert codes(settled_pass(vault)) == ["moved"]
    for _ in range(2):
        vault.undo()
    assert "".join(entries(54)) in vault.read()
    assert not (vault / ARCHIVE).exists()


def test_a_link_line_or_a_strangers_note_does_not_choose_the_archive(vault):
    over_budget(vault).keep()
    for name in vault.archive_notes():
        vault.write(name.replace(ARCHIVE, "Diary"), vault.read(name).replace("vaultkeeper: archive", "kind: diary"))
    shutil.rmtree(vault / ARCHIVE)
    vault.write("notes.md", vault.read().replace(ARCHIVE, "Diary"))
    assert Vault.open(vault.root).config.archive == ARCHIVE


def test_a_moved_status_note_is_written_where_it_is_also_without_a_config(vault):
    vault.write("notes.md", SMALL)
    vault.keep()
    rename(vault, STATUS, "Meta/Health.md")
    assert codes(vault.keep()) == ["moved"]
    assert (not (vault / STATUS).exists(), "Meta/Health.md" in vault.read("Meta/Health.md")) == (True, True)
    accept_the_move(vault)
    assert "status_note: Meta/Health.md" in vault.read("vaultkeeper.yaml")


@pytest.fixture
def with_a_loss(vault):
    over_budget(vault).configure(budget=BUDGET, layers={"tides": {"command": ["echo", "High at noon."]}})
    vault.command("trust", "--yes")
    vault.keep()
    vault.write("notes.md", vault.read().replace(DECISIONS, ""))
    assert "durable_lost" in codes(vault.keep())
    return vault


def test_a_renamed_vault_keeps_its_history_but_not_its_trust(with_a_loss):
    vault, first = with_a_loss, with_a_loss.root
    for root in (first.with_name("Renamed"), first):
        vault.root = vault.root.rename(root)
        assert {"durable_lost", "untrusted"} <= set(codes(vault.keep()))
    vault.undo()
    assert "".join(LOG) in vault.read()


@pytest.mark.parametrize("is_original_deleted", [False, True])
def test_a_copy_is_a_new_vault(with_a_loss, tmp_path, is_original_deleted):
    vault, first = with_a_loss, with_a_loss.root
    vault.root = shutil.copytree(first, first.with_name("Copy"))
    if is_original_deleted:
        shutil.rmtree(first)
        [file] = tmp_path.glob("state/*/places.json")
        stored = json.loads(file.read_text("utf-8"))
        stored["data"]["inode"] = vault.root.stat().st_ino  # a disk may give the number out again
        file.write_text(json.dumps(stored))
    found = codes(vault.keep())
    assert ("untrusted" in found, "durable_lost" in found) == (True, False)


@pytest.mark.parametrize("backup", ["Backups/notes.md", "notes copy of Monday.md"])
def test_a_file_that_is_only_like_the_notes_is_not_rewritten_until_the_move_is_accepted(vault, backup):
    over_budget(vault).keep()
    text = vault.read() + "".join(entries(20, 44))
    vault.write(backup, text)
    (vault / "notes.md").unlink()
    for _ in range(2):
        assert [each.suggested for each in vault.keep().proposals if each.kind == "follow_move"] == [False]
    assert "only a copy" in vault.command("undo", code=3).stderr
    assert vault.read(backup) == text
    accept_the_move(vault)
    assert (problems(vault.keep()), len(vault.read(backup)) <= BUDGET) == ([], True)
