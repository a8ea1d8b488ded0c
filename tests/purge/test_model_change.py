"""A model change is one problem with one proposal for each patch."""

import json
import sys
import time

import pytest
from scratch import SMALL, problems, run

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.report import Problem
from vaultkeeper.vault.folder import Vault

SHARED = "- ALWAYS output valid JSON.\n- Think step by step.\n- Don't be lazy.\n"
NAMES = ["a", "b", "c"]


def configure(vault, model, **own):
    agents = {
        name: {"notes": f"{name}/notes.md", "charter": f"{name}/charter.md", **own.get(name, {})} for name in NAMES
    }
    vault.configure({"defaults": {"model": model}, "agents": agents})


@pytest.fixture(autouse=True)
def _fleet(vault):
    for name in NAMES:
        vault.write(f"{name}/notes.md", SMALL)
        vault.write(f"{name}/charter.md", f"## Rules\n\n- You sail boat {name}.\n{SHARED}")
    configure(vault, "old")
    vault.keep()
    configure(vault, "new")


def purges(report):
    return [each for each in report.proposals if each.kind == "purge"]


def accept(vault, *proposals):
    accept_proposals(Vault.open(vault.root), time.time(), ",".join(each.id for each in proposals))


def test_the_problem_ends_once_each_proposal_is_answered(vault):
    report = vault.keep()
    [problem] = [each for each in report.problems if each.code == "purge_due"]
    json, think, lazy = purges(report)
    assert ("in 3 charters" in json.label, json.suggested, json.remedies) == (True, False, problem.id)
    accept(vault, json)
    assert [each.id for each in purges(vault.keep())] == [think.id, lazy.id]
    dismiss(Vault.open(vault.root), think.id, None)
    assert problems(vault.keep(), "purge_due")
    accept(vault, lazy)
    assert problems(vault.keep()) == []
    assert [vault.read(f"{n}/charter.md") for n in NAMES] == [
        f"## Rules\n\n- You sail boat {n}.\n- Think step by step.\n" for n in NAMES
    ]
    assert "old → new" in vault.archived()


def test_all_are_accepted_together_and_undone_as_one(vault):
    before = [vault.read(f"{name}/charter.md") for name in NAMES]
    accept(vault, *purges(vault.keep()))
    assert vault.read("c/charter.md") == "## Rules\n\n- You sail boat c.\n"
    vault.undo()
    assert [vault.read(f"{name}/charter.md") for name in NAMES] == before


def test_an_agent_that_stays_on_its_model_keeps_its_patches(vault):
    configure(vault, "new", c={"model": "old"})
    accept(vault, *purges(vault.keep()))
    assert [SHARED in vault.read(f"{name}/charter.md") for name in NAMES] == [False, False, True]


@pytest.mark.parametrize(("model", "suggested"), [("new", True), ("old", False)])
def test_a_tagged_patch_is_suggested_unless_an_agent_on_the_old_model_shares_it(vault, model, suggested):
    vault.write("a/charter.md", "- Sail.\n- Spell out each port. #patch\n")
    configure(vault, "new", c={"model": model, "charter": "a/charter.md"})
    assert [each.suggested for each in purges(vault.keep()) if "port" in each.text] == [suggested]


def test_what_leaves_a_shared_charter_is_no_loss_for_any_of_its_agents(vault):
    vault.write("shared.md", "## Rules\n\n1. Spell out each port. #patch\n2. Sail.\n\n## Output\n\nShout. #patch\n")
    vault.write("x.md", SMALL)
    vault.write("y.md", SMALL)
    vault.configure({"agents": {name: {"notes": f"{name}.md", "charter": "shared.md"} for name in "xy"}})
    vault.keep()
    vault.command("purge", "--to", "new", "--agent", "y")
    vault.command("purge", "--apply")
    assert vault.read("shared.md") == "## Rules\n\n1. Sail.\n"
    assert problems(vault.keep()) == []


def test_dismissing_the_problem_withdraws_its_proposals(vault):
    [problem] = [each for each in vault.keep().problems if each.code == "purge_due"]
    dismiss(Vault.open(vault.root), problem.id, None)
    report = vault.keep()
    assert (report.open_problems, purges(report)) == ([], [])


def test_a_dismissal_of_an_earlier_release_holds(vault):
    with vault.locked() as locked:
        locked.history.problems = [Problem("purge_due", "warning", n, "new", "", "", dismissed=True) for n in NAMES]
    history = locked.vault.state.folder / "history.json"
    history.write_text(json.dumps(json.loads(history.read_bytes()) | {"version": 2}), encoding="ascii")
    assert problems(vault.keep()) == []


def test_charters_without_a_patch_are_told_so_and_raise_nothing(vault):
    for name in NAMES:
        vault.write(f"{name}/charter.md", "- Sail.\n")
    report = vault.keep()
    assert problems(report, "purge_due") == []
    assert sum("nothing to purge" in notice.message for notice in report.notices) == 1


@pytest.mark.parametrize(("model", "loads"), [("old", "False"), ("new", "True")])
def test_a_pass_loads_the_guesser_only_after_a_model_change(vault, model, loads):
    configure(vault, model)
    vault.append("- Dogs ride free.\n", "a/charter.md")
    if model == "old":
        vault.command("audit")
    program = (
        "import sys, time; from vaultkeeper.keeper.run import Vault, run_pass;"
        "report = run_pass(Vault.open(sys.argv[1]), time.time()).report; assert report.proposals;"
        "print('vaultkeeper.features.purge.patches' in sys.modules)"
    )
    assert run([sys.executable, "-c", program, str(vault.root)]).stdout.strip() == loads


def test_a_patch_that_cannot_be_proposed_is_told_to_its_own_agent(vault):
    vault.write("c/charter.md", "## Steps\n\n1. Think step by step.\n2. Hoist the sail.\n3. Repeat step 2.\n")
    assert [each.agent for each in vault.keep().notices if "can't be proposed" in each.message] == ["c"]
