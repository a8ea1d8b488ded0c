"""A ruling in the log stays in the note and in the prompt until the owner answers."""

import random
import time

import pytest
from scratch import DECISIONS, PROFILE, entries, entry, notes, problems

from vaultkeeper import budget_notes
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.vault.folder import Vault

RULING = "- 2026-02-20: Mara told me to stop selling tickets on board.\n"
DECIDED = "- Mara told me to stop selling tickets on board. (2026-02-20)\n"
STEPS = "".join(f"- Step {n} of the refit went as planned.\n" for n in range(220))
RULE = "#### Safety rule\n\nThe ramp stays up in a swell.\n"
DAYS = [f"### 2026-03-{day:02}\n\nSwept deck {day}.\n\n" for day in range(1, 6)]
LONG = notes([f"### 2026-02-20\n\n{STEPS}\n{RULE}\n", *DAYS])


def offered(report):
    return [proposal for proposal in report.proposals if proposal.kind == "keep_ruling"]


def kept(vault, text, **settings):
    vault.write("notes.md", text)
    vault.configure(**settings)
    return offered(vault.keep())


def accept(vault, proposals):
    accept_proposals(Vault.open(vault.root), time.time(), ",".join(each.id for each in proposals))


def test_a_ruling_stays_until_it_is_declined(vault):
    [proposal] = kept(vault, notes([RULING, *entries()]))
    vault.append("".join(entries(60, 200)))
    assert [each.id for each in offered(vault.keep())] == [proposal.id]
    assert RULING in vault.read()
    assert entry(0) in vault.archived()
    vault.command("dismiss", proposal.id)
    vault.append("".join(entries(60, 260)))
    assert not offered(vault.keep())
    assert RULING in vault.archived()
    assert RULING not in vault.read()


def test_a_ruling_whose_turn_has_not_come_is_not_asked_about(vault):
    assert not kept(vault, notes([*entries(), RULING.replace("02-20", "09-20"), entry(210)]))


def test_an_accepted_ruling_joins_the_decisions(vault):
    accept(vault, kept(vault, notes([RULING, *entries()])))
    report = vault.keep()
    assert DECISIONS + DECIDED in vault.read()
    assert (vault.read().count(RULING), vault.archived().count(RULING)) == (0, 1)
    assert not offered(report)
    assert not problems(report)


@pytest.mark.parametrize(
    "text",
    [
        f"# Notes\n\n{PROFILE}\n## Session log\n\n{RULING}{''.join(entries())}",
        f"# Session log\n\n{RULING}{''.join(entries())}",
        RULING + "".join(entries()),
        f"# Notes\n\n## 2026-02-20\n\n{RULING}\n" + "".join(f"## {each[2:12]}\n\n{each}\n" for each in entries()),
        "## Log\n\n| Day | What |\n|---|---|\n"
        + "".join(f"| {e[2:12]} | {e[14:-1]} |\n" for e in [RULING, *entries()]),
    ],
    ids=["section", "title", "bare", "dated-headings", "table"],
)
def test_a_section_of_decisions_is_made_and_the_log_goes_on_rotating(vault, text):
    accept(vault, kept(vault, text))
    assert not problems(vault.keep())
    vault.configure(budget=4000)
    report = vault.keep()
    assert "stop selling" in vault.read().partition("## Decisions\n")[2].partition("\n#")[0]
    assert len(vault.read()) <= 4000
    assert not offered(report)
    assert not problems(report)


def test_the_ruling_that_it_replaces_is_shown_and_archived(vault):
    older = "- Sell tickets on board.\n"
    [proposal] = kept(vault, notes([RULING, *entries()]).replace(DECISIONS, DECISIONS + older))
    assert "stop selling" in proposal.label
    assert older[2:-1] in proposal.label
    accept(vault, [proposal])
    assert DECISIONS + DECIDED in vault.read()
    assert older in vault.archived()
    assert not problems(vault.keep())
    vault.undo()
    assert DECISIONS + older + "\n" in vault.read()
    assert RULING in vault.read().partition("## Session log")[2]


def test_a_ruling_on_another_matter_replaces_nothing(vault):
    older = "- Never email the harbour master.\n"
    ruling = "- 2026-02-20: Decision: never tip the harbour master.\n"
    [proposal] = kept(vault, notes([ruling, *entries()]).replace(DECISIONS, DECISIONS + older))
    assert "in place of" not in proposal.label


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_the_rest_of_a_long_entry_leaves_and_comes_back_by_undo(vault, eol):
    [proposal] = kept(vault, LONG.replace("\n", eol))
    assert f"### 2026-02-20\n\n{RULE}".replace("\n", eol) in vault.read()
    assert proposal.text == RULE.strip()
    assert f"### 2026-02-20\n\n{STEPS}".replace("\n", eol) in vault.archived()
    assert "ramp" not in vault.archived()
    vault.undo()
    assert vault.read().endswith(LONG.replace("\n", eol))
    assert "Step" not in vault.archived()


def test_a_stale_save_of_a_split_entry_archives_nothing_twice(vault):
    kept(vault, LONG)
    vault.write("notes.md", LONG)
    vault.keep()
    assert vault.archived().count(STEPS) == 1
    assert RULE in vault.read()


def test_rulings_that_crowd_the_log_are_a_problem_and_none_leaves(vault):
    rulings = [f"- 2026-02-20: Decision: berth {n} is kept for the boats of the {n}th company.\n" for n in range(70)]
    assert len(kept(vault, notes([*rulings, *entries()]))) == 70
    assert any("70 unanswered rulings" in message for message in problems(vault.check(), "over_budget"))
    assert "".join(rulings) in vault.read()
    assert 'rulings in "Session log"' in budget_notes(vault.read(), 3000)


def test_a_prompt_keeps_the_rulings_of_entries_that_it_cuts():
    assert RULING in budget_notes(notes([RULING, *entries()]), 1500)
    fitted = budget_notes(LONG, 1500)
    assert f"### 2026-02-20\n\n{RULE}" in fitted
    assert DAYS[-1].strip() in fitted
    assert "Step 1 " not in fitted


def test_a_prompt_keeps_a_ruling_below_the_log_ahead_of_reference_text():
    suppliers = "".join(f"- Supplier {n} is on Mill Road.\n" for n in range(40))
    text = notes(entries(3), below=f"\n{RULE}\n## Suppliers\n\n{suppliers}").replace("#### Safety rule", "**Rule:**")
    assert "The ramp stays up" in budget_notes(text, len(text) - 230)


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_rulings_survives_rotation_and_can_be_accepted_at_once(vault, seed):
    chance, rules = random.Random(seed), []
    forms = [
        "- Never use {}.\n",
        "\n**Decisions:**\n- {}\n\n",
        "- Talked.\n  - Rule: {}\n",
        "\n#### Rules\n\n{}\n\n#### More\n\n",
    ]

    def line():
        if chance.random() < 0.95:
            return f"- Painted plank {chance.getrandbits(40)} of the deck, and let it dry.\n"
        rules.append(f"berth{len(rules)}x")
        return chance.choice(forms).format(rules[-1])

    log = [f"### {each[2:12]}\n\n{''.join(line() for _ in range(chance.randint(1, 12)))}\n" for each in entries(60)]
    text = notes(log[:: chance.choice([1, -1])])
    proposals = kept(vault, text)
    assert all(rule in vault.read() and rule in budget_notes(text, 5000) for rule in rules)
    accept(vault, proposals)
    assert not offered(vault.check())
    decisions = vault.read().partition("## Decisions")[2].partition("## Session log")[0]
    assert all(each.text.split()[-1] in decisions for each in proposals)
    assert set(text.split()) <= set((vault.read() + vault.archived()).split())


@pytest.mark.parametrize(
    ("said", "decided"),
    [
        ("Swept the deck. From now on, dogs ride free. Then I painted the rail.", "From now on, dogs ride free."),
        ("Swept. I sailed in fog. Never do that again.", "I sailed in fog. Never do that again."),
        ("Swept. Never sail in fog. Except for the doctor.", "Never sail in fog. Except for the doctor."),
    ],
)
@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_only_the_ruling_is_kept_and_undo_is_exact(vault, said, decided, eol):
    whole = f"- 2026-02-20 09:30: {said}{eol}"
    proposals = kept(vault, notes([whole.strip() + "\n", *entries()]).replace("\n", eol))
    before = vault.read(), vault.archived()
    accept(vault, proposals)
    assert f"{DECISIONS}- {decided} (2026-02-20)\n".replace("\n", eol) in vault.read()
    assert (whole in vault.read(), whole in vault.archived()) == (False, True)
    vault.undo()
    assert (vault.read(), vault.archived()) == before


@pytest.mark.parametrize("more", ["", "- Never sell hats.\n"], ids=["alone", "with another"])
def test_a_ruling_with_no_date_is_kept_word_for_word_and_undone(vault, more):
    rule = "- Never sail in fog.\n"
    log = [f"### Session {n}\n\n{each[:2]}{each[14:]}\n" for n, each in enumerate(entries(), 2)]
    proposals = kept(vault, notes([f"### Session 1\n\n{rule}{more}\n", *log]))
    before = vault.read(), vault.archived()
    accept(vault, [each for each in proposals if "fog" in each.text])
    assert DECISIONS + rule in vault.read()
    assert [each.text for each in offered(vault.check())] == more.splitlines()
    vault.undo()
    assert (vault.read(), vault.archived()) == before


def test_undo_takes_away_the_section_that_was_made_for_a_ruling(vault):
    proposals = kept(vault, f"# Notes\n\n{PROFILE}\n## Session log\n\n{RULING}{''.join(entries())}")
    before = vault.read()
    accept(vault, proposals)
    vault.undo()
    assert vault.read() == before
