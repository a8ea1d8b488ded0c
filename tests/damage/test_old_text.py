"""No durable line goes without a copy, and text that only went elsewhere is no loss."""

import shutil
import time

import pytest
from scratch import DECISIONS, SMALL, STATUS, notes, problems, run

from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import HOUR

RULE = "- Never email the landlord.\n"
RULES = f"## Rules\n\n- Never sail in fog.\n{RULE}- Ask before spending.\n"
FACTS = "\n## Harbour\n\n- The hull is painted green.\n- The shed stands by the ramp.\n- The mast is made of ash.\n"
HERMES = ["Never sail in fog.", "The hull is green.", "Never email the landlord.", "The mast is ash.", "Never shout."]


def accept(vault, kind):
    ids = [each.id for each in vault.keep().proposals if each.kind == kind]
    accept_proposals(Vault.open(vault.root), time.time(), ",".join(ids))


def edit(vault, old, new, name="notes.md"):
    assert old in vault.read(name)
    vault.write(name, vault.read(name).replace(old, new))


def said(report):
    return [*problems(report), *(each.message for each in report.notices)]


@pytest.fixture
def kept(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", RULES + FACTS)
    vault.configure(charter="charter.md")
    vault.keep()
    return vault


@pytest.mark.parametrize("name", ["notes.md", "charter.md"])
def test_a_ruling_in_other_words_is_shown_and_archived_once_by_the_same_pass(vault, name):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", "Be kind.\n")
    vault.write(name, RULES)
    vault.configure(charter="charter.md")
    vault.keep()
    edit(vault, "email", "call", name)
    [message] = said(vault.keep())
    assert 'Before: "Never email the landlord." Now: "Never call the landlord."' in message
    assert RULE in vault.archived()
    vault.keep()
    assert vault.archived().count(RULE) == 1


@pytest.mark.parametrize("new", ["", "- The hull is painted blue.\n", "- Gulls nest on the roof in May.\n"])
def test_a_fact_that_is_removed_or_rewritten_is_archived(kept, new):
    edit(kept, "- The hull is painted green.\n", new, "charter.md")
    assert problems(kept.keep()) == []
    assert "- The hull is painted green.\n" in kept.archived()


def test_a_fact_that_only_grew_or_moved_to_another_file_needs_no_copy(kept):
    edit(kept, "painted green.", "painted green, like the gate.", "charter.md")
    edit(kept, "- The mast is made of ash.\n", "", "charter.md")
    edit(kept, DECISIONS, DECISIONS + "- The mast is made of ash.\n")
    assert said(kept.keep()) == []
    assert kept.archived() == ""


def test_a_lost_ruling_that_is_written_again_in_other_words_is_archived(kept):
    edit(kept, RULE, "", "charter.md")
    assert problems(kept.keep())
    edit(kept, "- Ask", "- Do not email the landlord.\n- Ask", "charter.md")
    assert problems(kept.keep()) == []
    assert RULE in kept.archived()


def test_a_copy_in_the_archive_does_not_excuse_a_later_loss(kept):
    for old, new in (("email", "call"), ("call", "email"), (RULE, "")):
        edit(kept, old, new, "charter.md")
        report = kept.keep()
    assert problems(report, "durable_lost")


def test_an_old_wording_is_found_on_request_but_does_not_return_to_the_prompt(kept):
    edit(kept, "email", "call", "charter.md")
    kept.keep()
    assert RULE.strip() in kept.command("recall", "landlord").stdout
    assert "Never email" not in kept.command("context", "--query", "email the landlord").stdout


@pytest.mark.parametrize("gone", [[0], [2], [4], [0, 2, 4]])
def test_a_ruling_of_hermes_returns_as_an_entry_of_its_own(vault, gone):
    vault.write("notes.md", "\n§\n".join(HERMES))
    vault.configure(loader="hermes")
    vault.keep()
    vault.write("notes.md", "\n§\n".join(each for number, each in enumerate(HERMES) if number not in gone))
    assert problems(vault.keep(), "durable_lost")
    accept(vault, "put_back")
    assert vault.read().strip().split("\n§\n") == HERMES


def test_a_fact_that_hermes_drops_is_archived(vault):
    vault.write("notes.md", "\n§\n".join(HERMES))
    vault.configure(loader="hermes")
    vault.keep()
    edit(vault, "The hull is green.\n§\n", "")
    assert said(vault.keep()) == ["1 entry that another writer dropped went to the archive."]
    assert vault.archived().endswith("\nThe hull is green.\n")


@pytest.mark.parametrize(
    ("loader", "text", "is_lost"),
    [
        ("claude-code", RULES.replace(RULE, f"<!--\n{RULE}-->\n"), True),
        ("claude-code", RULES.replace(RULE, f"<!-- {RULE.strip()} -->\n"), True),
        ("claude-code", RULES.replace(RULE, f"%%\n{RULE}%%\n"), False),
        (None, RULES.replace(RULE, f"<!--\n{RULE}-->\n"), False),
        (None, f"---\nrules:\n{RULE}---\n" + RULES.replace(RULE, ""), True),
    ],
)
def test_a_rule_has_left_once_it_is_not_sent(vault, loader, text, is_lost):
    vault.write("notes.md", RULES)
    vault.configure(**({"loader": loader} if loader else {}))
    vault.keep()
    vault.write("notes.md", text)
    assert bool(problems(vault.keep(), "durable_lost")) == is_lost
    if is_lost:
        accept(vault, "put_back")
        assert f"fog.\n{RULE}" in vault.read()
        assert problems(vault.keep()) == []


@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_charter_that_is_gone_is_not_sent_after_a_dismissal(kept, is_deleted):
    (kept / "charter.md").unlink() if is_deleted else kept.write("charter.md", "")
    kept.command("dismiss", kept.keep().problems[0].id)
    assert [each.what for each in kept.keep().agents[0].not_sent] == ["the charter"]
    assert "[!success]" not in kept.read(STATUS)


@pytest.mark.parametrize("gained_by_a", ["", RULE])
def test_a_loss_in_a_shared_charter_concerns_its_agents_until_one_answer(vault, gained_by_a):
    for name in "abc":
        vault.write(f"{name}.md", SMALL)
    vault.write("charter.md", RULES)
    agents = {name: {"notes": f"{name}.md", "charter": "charter.md"} for name in "ab"}
    vault.configure({"agents": {**agents, "c": {"notes": "c.md"}}})
    vault.keep()
    edit(vault, RULE, "", "charter.md")
    edit(vault, DECISIONS, DECISIONS + gained_by_a, "a.md")
    [problem] = vault.keep().problems
    assert vault.read(STATUS).count("🔴") == 2
    assert [each.kind for each in vault.check(only="b").proposals] == ["put_back"]
    assert [len(problems(vault.check(only=name))) for name in "abc"] == [1, 1, 0]
    vault.command("dismiss", problem.id)
    assert problems(vault.check(only="b")) == []


def git(vault, *arguments):
    run(["git", "-c", "user.name=Mara", "-c", "user.email=mara@example.org", *arguments], cwd=vault.root)


@pytest.fixture(params=["checkout", "worktree"])
def on_feature(request, vault):
    """`main` lacks a rule, a log entry and a marked section of `feature`."""
    vault.write("notes.md", SMALL)
    vault.configure()
    vault.keep()
    git(vault, "init", "-b", "main")
    git(vault, "add", "notes.md", "vaultkeeper.yaml")
    git(vault, "commit", "-m", "First")
    git(vault, "checkout", "-b", "feature")
    if request.param == "worktree":
        git(vault, "worktree", "add", "-b", "other", "../other")
        vault.root = vault.root.parent / "other"
    edit(vault, DECISIONS, DECISIONS + RULE)
    vault.append(f"- 2026-03-01: Varnished the oars.\n{FACTS}")
    assert problems(vault.keep()) == []
    git(vault, "commit", "-am", "Second")
    return vault


@pytest.mark.needs("git")
class TestBranches:
    @pytest.mark.parametrize("away", [("switch", "main"), ("checkout", "--detach", "HEAD~")])
    def test_a_change_of_branch_and_back_is_no_loss(self, on_feature, away):
        for arguments in (away, ("checkout", "-"), away):
            git(on_feature, *arguments)
            assert said(on_feature.keep()) == []
            git(on_feature, "restore", "notes.md")
        assert on_feature.archived() == ""

    def test_a_rebase_that_has_stopped_is_no_loss_but_a_deletion_after_it_is(self, on_feature):
        git(on_feature, "-c", "sequence.editor=echo break >", "rebase", "--interactive", "main")
        assert RULE not in on_feature.read("notes.md")
        assert said(on_feature.keep()) == []
        git(on_feature, "rebase", "--abort")
        on_feature.keep()
        edit(on_feature, RULE, "")
        git(on_feature, "commit", "-am", "Third")
        assert "landlord" in problems(on_feature.keep())[0]

    def test_a_deletion_on_a_new_branch_is_a_loss(self, on_feature):
        git(on_feature, "checkout", "-b", "third")
        edit(on_feature, RULE, "")
        git(on_feature, "commit", "-am", "Third")
        assert "landlord" in problems(on_feature.keep())[0]

    def test_a_deletion_after_a_visit_to_another_branch_is_a_loss(self, on_feature):
        git(on_feature, "checkout", "main")
        git(on_feature, "checkout", "-")
        edit(on_feature, RULE, "")
        assert "landlord" in problems(on_feature.keep())[0]

    def test_uncommitted_text_that_a_checkout_destroyed_is_a_loss(self, on_feature):
        edit(on_feature, RULE, RULE + "- Never moor at the fuel pier.\n")
        on_feature.keep()
        git(on_feature, "checkout", "-f", "main")
        [message] = problems(on_feature.keep())
        assert "fuel pier" in message
        assert "landlord" not in message


@pytest.mark.needs("git")
def test_the_text_of_an_ignored_charter_stays_apart_on_every_machine(kept, monkeypatch, tmp_path):
    kept.write(".gitignore", "charter.md\n")
    kept.configure(charter="charter.md", model="model-1")
    git(kept, "init")
    edit(kept, RULE, "- Never call the landlord.\n- Always close every XML tag. #patch\n", "charter.md")
    edit(kept, "only when", "only after")
    assert problems(kept.keep()) == []
    git(kept, "add", "-A")
    staged = run(["git", "diff", "--cached", "--", "Memory archive"], cwd=kept.root).stdout
    assert "only when" in staged
    assert RULE in kept.archived()
    assert "landlord" not in staged
    with monkeypatch.context() as other:
        other.setenv("VAULTKEEPER_STATE_DIR", str(tmp_path / "other state"))
        purge(kept)
    assert "XML" not in kept.read("charter.md")
    assert problems(kept.keep(), "durable_lost") == []


@pytest.mark.needs("git")
def test_the_text_of_an_ignored_layer_stays_out_of_commits(vault):
    vault.write("notes.md", notes())
    vault.write("house.md", RULES)
    vault.write(".gitignore", "house.md\n")
    vault.configure(layers={"house": {"path": "house.md"}})
    git(vault, "init")
    vault.keep()
    edit(vault, "only when", "only after")
    vault.keep()
    git(vault, "add", "-A")
    git(vault, "commit", "-m", "First")
    edit(vault, RULE, "", "house.md")
    assert [each.code for each in vault.keep().problems] == ["durable_lost"]
    git(vault, "add", "-A")
    assert RULE.strip() in vault.command("recall", "landlord").stdout
    assert "Never email" not in vault.command("context", "--query", "email the landlord").stdout
    assert "landlord" not in run(["git", "diff", "--cached"], cwd=vault.root).stdout


def purge(vault):
    vault.command("purge", "--to", "model-2")
    vault.command("purge", "--apply")


@pytest.mark.parametrize(
    "move",
    [purge, lambda vault: accept(vault, "keep_ruling"), lambda vault: accept(vault, "move_topic"), None],
    ids=["purge", "keep_ruling", "topic", "rotation"],
)
def test_a_move_that_another_machine_made_is_no_loss(vault, monkeypatch, tmp_path, move):
    older = "- The ferry leaves at 7 on Sundays.\n"
    reference = "".join(f"- Pier {n} has a depth of {n} fathoms and a bollard at each end.\n" for n in range(150))
    text = notes(below=f"- 2026-09-01: Decision: the ferry leaves at 9 on Sundays.\n\n## Piers\n\n{reference}")
    vault.write("notes.md", text.replace(DECISIONS, DECISIONS + older))
    vault.write("charter.md", RULES + "- Always close every XML tag. #patch\n")
    vault.configure(charter="charter.md", model="model-1")
    vault.check()
    with monkeypatch.context() as other:
        other.setenv("VAULTKEEPER_STATE_DIR", str(tmp_path / "other state"))
        vault.keep()
        before = vault.archived()
        if move:
            move(vault)
            assert vault.archived() != before
    archived = vault.archived()
    report = vault.keep()
    assert problems(report, "durable_lost") == []
    assert [each for each in said(report) if "Removed" in each or "Changed" in each or "dropped" in each] == []
    assert "another writer" not in vault.archived()
    assert len(vault.archived()) >= len(archived) > 0


def test_a_loss_ends_when_the_sync_brings_the_archive_of_the_other_machine(vault, monkeypatch, tmp_path):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", RULES + "- Always close every XML tag. #patch\n")
    vault.configure(charter="charter.md", model="model-1")
    vault.keep()
    with monkeypatch.context() as other:
        other.setenv("VAULTKEEPER_STATE_DIR", str(tmp_path / "other state"))
        purge(vault)
    shutil.move(vault / "Memory archive", tmp_path / "on its way")
    assert problems(vault.keep(), "durable_lost")
    shutil.copytree(tmp_path / "on its way", vault / "Memory archive", dirs_exist_ok=True)
    assert problems(vault.keep(later=5 * HOUR), "durable_lost") == []
