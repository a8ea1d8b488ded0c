"""Archive notes and Claude Code's topic files: a loss is told and can be put back, an edit or a rename is none."""

import json
import shutil
import subprocess
import time

import pytest
from scratch import entries, notes, problems

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State
from vaultkeeper.wording import DAY

MARCH = "Memory archive/pilot/pilot 2026-03.md"
COURIER = "---\nname: courier\n---\n\nNever ship on a Friday.\n\nThe depot closes at noon.\n"
TOP = "# Index\n\nThe shop sells pottery, at the market and by post, to customers all over the country.\n\n"
INDEX = TOP + "- [Courier](courier.md) - shipping\n"


@pytest.fixture
def rotated(vault):
    vault.write("notes.md", notes())
    vault.configure()
    vault.keep()
    return vault


@pytest.fixture
def indexed(vault):
    vault.write("memory/MEMORY.md", INDEX)
    vault.write("memory/courier.md", COURIER)
    vault.configure(notes="memory/MEMORY.md", loader="claude-code")
    assert vault.keep().problems == []
    return vault


def put_back(vault):
    [proposal] = [each for each in vault.keep().proposals if each.kind == "put_back"]
    accept_proposals(Vault.open(vault.root), time.time(), proposal.id)


def counts(vault, log):
    text = "".join(data.decode() for name, data in vault.files().items() if name[0] != "." and "status" not in name)
    return {text.count(each) for each in log}


def linked(vault):
    return vault.read().partition("Older entries: [[")[2].partition("]]")[0] + ".md"


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:40],
        lambda text: text[: len(text) * 9 // 10],
        lambda text: text.replace("".join(entries(12, 3)), ""),
        lambda text: "Shopping: eggs\n",
    ],
)
def test_an_archive_note_that_loses_text_at_any_age_gets_it_back(rotated, damage):
    for days in (8, 40):
        rotated.keep(later=days * DAY)
    shutil.rmtree(State(rotated.root).folder / "undo", ignore_errors=True)
    rotated.write(MARCH, damage(rotated.read(MARCH)))
    [problem] = problems(rotated.keep(later=41 * DAY))
    assert MARCH in problem
    put_back(rotated)
    assert (counts(rotated, entries()), problems(rotated.keep())) == ({1}, [])


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace("on time", "on schedule"),
        lambda text: text.replace(entries(31)[30], ""),
        lambda text: text.replace("".join(entries(3, 5)), ""),
        lambda text: text.replace("\n- ", "\r\n* "),
    ],
)
def test_the_owner_may_edit_an_archive_note(rotated, edit):
    rotated.write(MARCH, edit(rotated.read(MARCH)))
    assert problems(rotated.keep()) == []


def test_small_removals_from_an_archive_note_add_up_to_a_loss(rotated):
    found = []
    for first in range(3, 15, 3):
        rotated.write(MARCH, rotated.read(MARCH).replace("".join(entries(3, first)), ""))
        found.append(bool(problems(rotated.keep())))
    assert (found[0], found[-1]) == (False, True)
    put_back(rotated)
    assert (counts(rotated, entries()), problems(rotated.keep())) == ({1}, [])


def test_a_loss_ends_with_a_restored_file_or_a_dismissal_and_the_next_one_is_told(rotated):
    whole = rotated.read(MARCH)
    for mend in (lambda _: rotated.write(MARCH, whole), lambda id_: dismiss(Vault.open(rotated.root), id_, None)):
        rotated.write(MARCH, "")
        mend(rotated.keep().problems[0].id)
        assert rotated.keep().problems == []


@pytest.mark.parametrize("days", [29, 31])
def test_the_text_of_a_dismissed_loss_can_be_had_back_for_thirty_days(rotated, days):
    (rotated / MARCH).unlink()
    dismiss(Vault.open(rotated.root), rotated.keep().problems[0].id, None)
    [notice] = [each.message for each in rotated.keep().notices if "--revoke" in each.message]
    for later in (days - 1, days):
        report = rotated.keep(later=later * DAY)
        assert (problems(report, "durable_lost"), [each.kind for each in report.proposals].count("put_back")) == ([], 0)
    copies = "".join(file.read_text() for file in (State(rotated.root).folder / "copies").iterdir())
    assert ("S0001" in copies) == (days < 30)
    if days < 30:
        dismiss(Vault.open(rotated.root), notice.partition("--revoke ")[2].partition("`")[0], None, revoke=True)
        put_back(rotated)
        assert counts(rotated, entries()) == {1}
        assert "put_back" not in [each.kind for each in rotated.keep().proposals]


@pytest.mark.parametrize("new", ["Memory archive/pilot/Spring.md", "Diary/Spring.md"])
@pytest.mark.parametrize("is_seen_first", [True, False])
def test_a_renamed_archive_note_is_followed_and_undo_doubles_nothing(rotated, new, is_seen_first):
    (rotated / new).parent.mkdir(exist_ok=True)
    (rotated / MARCH).rename(rotated / new)
    if is_seen_first:
        assert problems(rotated.keep()) == []
        assert [hit["path"] for hit in rotated.json("recall", "--agent", "pilot", "S0001")["results"]] == [new]
    rotated.undo()
    assert counts(rotated, entries()) == {1}
    assert problems(rotated.check(), "durable_lost") == []


def test_a_renamed_archive_note_is_still_guarded_and_a_stale_save_doubles_nothing(rotated):
    new = "Memory archive/pilot/Spring.md"
    (rotated / MARCH).rename(rotated / new)
    rotated.write("notes.md", notes())
    rotated.keep()
    assert counts(rotated, entries()) == {1}
    (rotated / new).unlink()
    assert new in problems(rotated.keep())[0]


def test_a_dead_link_to_the_archive_is_one_problem_with_or_without_a_local_state(rotated):
    (rotated / linked(rotated)).unlink()
    [problem] = problems(rotated.keep())
    assert "was deleted" in problem
    shutil.rmtree(State(rotated.root).folder)
    [problem] = problems(rotated.keep())
    assert "leads nowhere" in problem


def test_a_link_to_a_renamed_archive_note_is_told_its_new_target(rotated):
    (rotated / linked(rotated)).rename(rotated / "Summer.md")
    [problem] = rotated.keep().problems
    assert (problem.code, "path to Summer." in problem.advice) == ("moved", True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_an_archive_that_only_another_branch_has_is_no_loss(vault):
    def git(*args):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@t", *args], cwd=vault.root, check=True)

    vault.write("notes.md", notes(entries(3)))
    git("init", "-qb", "main")
    git("add", "-A")
    git("commit", "-qm", "first")
    git("checkout", "-qb", "work")
    vault.append("".join(entries(200, 3)))
    vault.keep()
    git("add", "-A")
    git("commit", "-qm", "rotated")
    for _ in range(2):
        for branch in ("main", "work"):
            git("checkout", "-qf", branch)
            assert problems(vault.keep(), "durable_lost") == []


def test_a_deletion_that_the_state_of_version_2_knew_keeps_its_id_and_its_text(rotated):
    (rotated / MARCH).unlink()
    file = State(rotated.root).folder / "history.json"
    stored = json.loads(file.read_text())
    memos = stored["data"]["agents"]["pilot"]["memos"]
    del memos["guarded"]
    memos["tracking"]["archive_notes"] = ["2026-03", "2026-04"]
    file.write_text(json.dumps({**stored, "version": 2}))
    assert [each.subject for each in rotated.keep().problems] == ["archive 2026-03"]
    put_back(rotated)
    assert counts(rotated, entries()) == {1}


def test_a_stale_save_just_before_an_upgrade_from_version_2_loses_nothing(rotated):
    path = linked(rotated)
    stale = rotated.read(path)
    rotated.append("".join(entries(60, len(entries()))))
    rotated.keep()
    assert rotated.read(path) != stale
    rotated.write(path, stale)
    state = State(rotated.root)
    shutil.rmtree(state.folder / "copies")
    state.write(f"added/{digest('pilot')}", {"batches": [{"path": path}]})
    history = state.read("history")
    del history["agents"]["pilot"]["memos"]["guarded"]
    (state.folder / "history.json").write_text(json.dumps({"version": 2, "data": history}))
    assert len(problems(rotated.keep(), "conflict")) == 1
    assert counts(rotated, entries(len(entries()) + 60)) == {1}


@pytest.mark.parametrize("index", [INDEX, TOP], ids=["listed", "unlisted"])
@pytest.mark.parametrize("text", [None, "---\nname: courier\n---\n\nParcels need two labels.\n"])
def test_a_topic_file_that_is_deleted_or_overwritten_is_put_back(indexed, index, text):
    (indexed / "memory/courier.md").unlink()
    if text:
        indexed.write("memory/courier.md", text)
    indexed.write("memory/MEMORY.md", index)
    report = indexed.keep()
    assert [each.code for each in report.problems if each.subject != "(not indexed)"] == ["durable_lost"]
    put_back(indexed)
    assert set(COURIER.splitlines() + (text or "").splitlines()) == set(indexed.read("memory/courier.md").splitlines())
    assert problems(indexed.keep(), "durable_lost") == []


def test_the_archive_keeps_the_text_of_a_topic_file_whose_loss_was_dismissed(indexed):
    indexed.write("memory/courier.md", COURIER + "\nThe depot's password: gull4pier77\n")
    indexed.keep()
    (indexed / "memory/courier.md").unlink()
    indexed.write("memory/MEMORY.md", TOP)
    dismiss(Vault.open(indexed.root), indexed.check().problems[0].id, None)
    assert indexed.keep().problems == []
    assert "Never ship on a Friday." in indexed.archived()
    assert "gull4pier77" not in indexed.archived()


def test_a_topic_file_may_be_edited_and_renamed(indexed):
    indexed.write("memory/courier.md", COURIER.replace("at noon", "at one"))
    assert indexed.keep().problems == []
    (indexed / "memory/courier.md").unlink()
    indexed.write("memory/post.md", COURIER.replace("a Friday", "a Friday or Saturday"))
    indexed.write("memory/MEMORY.md", INDEX.replace("courier.md", "post.md"))
    assert indexed.keep().problems == []


def test_a_topic_file_outside_the_vault_comes_back_in_the_archive(vault, tmp_path):
    folder = tmp_path / "memory"
    folder.mkdir()
    (folder / "MEMORY.md").write_text(INDEX)
    (folder / "courier.md").write_text(COURIER)
    vault.configure(notes=(folder / "MEMORY.md").as_posix(), loader="claude-code")
    vault.command("trust", "--yes")
    vault.keep()
    (folder / "courier.md").unlink()
    assert problems(vault.keep(), "durable_lost")
    put_back(vault)
    assert "Friday" in vault.json("recall", "Friday")["results"][0]["text"]
    assert problems(vault.keep(), "durable_lost") == []
