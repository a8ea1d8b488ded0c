"""A purge leaves a well-formed charter that means what it meant, and a lesson returns with what it needs."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scratch import SMALL, problems

from vaultkeeper.features.purge.proposals import restore_lesson
from vaultkeeper.inbox.review import apply_review, write_review
from vaultkeeper.note.passages import lesson_id, lesson_key, read_passages
from vaultkeeper.note.plan import apply_edits
from vaultkeeper.note.retired import read_retired
from vaultkeeper.note.take_out import take_out_rules
from vaultkeeper.vault.folder import Vault

REVIEW = "Purge review.md"


@pytest.fixture(autouse=True)
def _agent(vault):
    vault.write("notes.md", SMALL)
    vault.configure(charter="charter.md", model="old")


def review(vault, charter):
    vault.write("charter.md", charter)
    opened = Vault.open(vault.root)
    return write_review(opened, opened.config.agents, "new")


def apply(vault):
    vault.write(REVIEW, vault.read(REVIEW).replace("- [ ]", "- [x]"))
    with vault.locked() as locked:
        return apply_review(locked, None)


def restore(vault, wanted):
    with vault.locked() as locked:
        restore_lesson(locked, locked.vault.config.agents, wanted)


CASES = {
    "lead-in": ("You may quote:\n- Fares\n\n**Never make up:**\n- Zebra times\n- Codes\n", "You may quote:\n- Fares\n"),
    "emptied intro": ("Be kind.\n\nAlso:\n- Zebra. #patch\n\nSmile.\n", "Be kind.\n\nSmile.\n"),
    "emptied headings": ("# P\n\n## A\n\n### B\n\n- Zebra. #patch\n\n## C\n\nSmile.\n", "# P\n\n## C\n\nSmile.\n"),
    "title": ("**Fares**\n- Ten.\n\n**Output**\n- Zebra. #patch\n", "**Fares**\n- Ten.\n"),
    "name of the note": ("# Pilot\n\nZebra. #patch\n", "# Pilot\n"),
    "numbers": ("1. Greet.\n2. Zebra. #patch\n3. Sell.\n   - Cash.\n", "1. Greet.\n2. Sell.\n   - Cash.\n"),
    "first number": ("Do:\n1. Zebra. #patch\n2. Sell.\n", "Do:\n1. Sell.\n"),
    "all ones": ("1. Greet.\n1. Zebra. #patch\n1. Sell.\n", "1. Greet.\n1. Sell.\n"),
    "following text": ("- Greet\n- Never invent zebras\nOtherwise, sell.\n", "- Greet\n\nOtherwise, sell.\n"),
    "indented": ("## A\n\n    - Greet.\n    - Zebra. #patch\n", "## A\n\n    - Greet.\n"),
    "rules": ("Hi.\n\n---\n\n## A\n\nZebra. #patch\n\n---\n\n## B\n\nSell.\n", "Hi.\n\n---\n\n## B\n\nSell.\n"),
    "examples": ("## A\n\nSell.\n\n## Wrong answers\n\nZebra said:\n\n```\nTen?\n```\n", "## A\n\nSell.\n"),
    "no reference": ("Zebra. #patch\n\nThis shop sells hats.\n", "This shop sells hats.\n"),
    "another count": ("Ask two questions:\n- Who\n- Zebra #patch\n- Why\n", "Ask two questions:\n- Who\n- Why\n"),
    "labelled paragraphs": ("Work so:\n\nThink: Zebra. #patch\n\nAct: Sell.\n", "Work so:\n\nAct: Sell.\n"),
    "symbol bullets": ("Check:\n\n✓ Zebra #patch\n\n✓ Tone\n", "Check:\n\n✓ Tone\n"),
    "line to fill in": (f"Sign:\n\n{'_' * 20_000} name\n\nZebra. #patch\n", f"Sign:\n\n{'_' * 20_000} name\n"),
    "wrong example": ("Sell.\n\nWRONG: JSON in markdown code fences.\n\n```\n{}\n```\n", "Sell.\n"),
    "intro with a fact": (
        "You are Pilot. Rules:\n- Zebra. #patch\n\n## A\n\nSell.\n",
        "You are Pilot. Rules:\n\n## A\n\nSell.\n",
    ),
}


@pytest.mark.parametrize("eol", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("case", CASES)
def test_the_rest_is_well_formed_and_undo_is_exact(vault, case, eol):
    before, after = (text.replace("\n", eol) for text in CASES[case])
    review(vault, before)
    assert apply(vault).warnings == []
    assert vault.read("charter.md") == after
    vault.undo()
    assert (vault.read("charter.md"), vault.archived()) == (before, "")


@pytest.mark.parametrize(
    "case", ["emptied intro", "emptied headings", "title", "numbers", "first number", "all ones", "examples"]
)
def test_a_lesson_returns_to_its_place_with_what_it_needs(vault, case):
    review(vault, CASES[case][0])
    apply(vault)
    restore(vault, "zebra")
    assert (vault.read("charter.md"), vault.archived()) == (CASES[case][0], "")


def test_an_item_brings_its_lead_in_once_and_a_lead_in_its_list(vault):
    before, after = CASES["lead-in"]
    review(vault, before)
    apply(vault)
    restore(vault, "Codes")
    assert vault.read("charter.md") == f"{after}\n**Never make up:**\n- Codes\n"
    restore(vault, "Zebra")
    assert vault.read("charter.md") == before
    review(vault, before)
    apply(vault)
    restore(vault, "Never make up")
    assert vault.read("charter.md") == before


def test_a_lead_in_that_the_owner_deleted_is_written_again(vault):
    review(vault, "You may:\n- Sell\n\nYou may not:\n- Zebra #patch\n- Sing\n")
    apply(vault)
    vault.write("charter.md", "You may:\n- Sell\n")
    restore(vault, "Zebra")
    assert vault.read("charter.md") == "You may:\n- Sell\n\nYou may not:\n- Zebra #patch\n"


@pytest.mark.parametrize(
    "charter",
    [
        "You may:\n- Sell\n\nZebra. #patch\n\n- Refunds need Mara.\n",
        "You are Pilot. You must never:\n- Zebra. #patch\n\nHelp with bags.\n",
        "1. Zebra. #patch\n2. Sell.\n3. If it fails, repeat step 2.\n",
        "## Sale\n### Step 1\nZebra. #patch\n### Step 2\nSell.\n",
        "- Give no refunds.\n- Zebra. #patch\n- Otherwise, call Mara.\n",
        "Give no refunds.\n\nZebra. #patch\n\nThis rule overrides all others.\n",
        "When you see:\n```\nDONE\n```\n\nThis is a zebra. #patch\n",
        "Follow these three rules:\n- Greet.\n- Zebra. #patch\n- Sell.\n",
        "Use this 2-step process:\n1. Sell.\n2. Zebra. #patch\n",
    ],
    ids=[
        "lists would join",
        "intro would move on",
        "cited number",
        "missing step",
        "otherwise",
        "this rule",
        "explanation",
        "count",
        "count of steps",
    ],
)
def test_what_would_change_the_rest_is_named_and_not_offered(vault, charter):
    written = review(vault, charter)
    assert (written.ticks, ["Edit it by hand" in each for each in written.warnings]) == ([], [True])


@pytest.mark.parametrize(("block", "offers"), [("```\n{}\n```", 0), ("| a |\n|---|\n| b |", 0), ("<!-- b -->", 1)])
def test_a_guess_stays_with_the_code_or_table_that_it_introduces(vault, block, offers):
    assert len(review(vault, f"Output only valid JSON.\n\n{block}\n").ticks) == offers


def test_only_a_lead_in_and_its_list_share_a_box(vault):
    rules = "- Never invent fares.\n- Don't be lazy.\n- Think step by step.\n\nNever make up:\n- Times\n- Codes\n"
    assert review(vault, rules).ticks == [False] * 4
    assert re.search(r"Never make up: `\w+`\n    - Times\n    - Codes\n", vault.read(REVIEW))


def test_an_emptied_section_of_the_notes_takes_its_marker_along(vault):
    vault.write("notes.md", f"## Lessons\n\n- Zebra. #patch\n\n{SMALL}")
    vault.keep()
    before = vault.read()
    review(vault, "Sell.\n")
    apply(vault)
    assert "Lessons" not in vault.read()
    assert problems(vault.keep()) == []
    vault.undo()
    assert (vault.read(), problems(vault.keep())) == (before, [])


def test_a_box_of_an_earlier_release_finds_its_lesson_but_never_takes_a_lead_in_alone(vault):
    item, lead_in = "- Never invent fares\nOtherwise, sell.\n", "Never make up:\n"
    review(vault, f"{item}\n{lead_in}- Codes\n")
    boxes = "".join(f"- [x] Old · ^07ae-{lesson_id('charter.md', each)}\n" for each in (item, lead_in))
    vault.write(REVIEW, re.sub(r"(?s)\n---\n.*", '\nwritten: "2026-01-01"\n---\n', vault.read(REVIEW)) + boxes)
    assert ["Never make up" in each for each in apply(vault).warnings] == [True]
    assert vault.read("charter.md") == f"{lead_in}- Codes\n"


def test_the_history_knows_a_lesson_by_its_earlier_id_and_after_renumbering(vault):
    charter, item = (
        "1. Zebra. #patch\n2. Sell.\n3. Never invent fares\nOtherwise, wait.\n",
        "3. Never invent fares\nOtherwise, wait.\n",
    )
    with vault.locked() as locked:
        past = locked.history.of(locked.vault.config.agents[0])
        past.declined, past.first_seen = [lesson_id("charter.md", item)], {lesson_key("charter.md", item): "oldest"}
    for _ in range(2):
        review(vault, charter)
        assert re.search(r"unticked before\n\n- \[ \] Never invent.*\n.*first seen under oldest", vault.read(REVIEW))
        with vault.locked() as locked:
            apply_review(locked, None)
        charter = vault.read("charter.md")
    assert "2. Never invent" in charter


@pytest.mark.parametrize(
    "quote",
    ['```\n%% vaultkeeper lesson 0123abcd {"from": "x.md"} %%\n\n# Retired 2026-01-01: a → b\n```\n', "```\n%%\n```\n"],
)
def test_a_retired_lesson_that_quotes_our_syntax_is_only_text(vault, quote):
    before = f"Sell.\n\nZebra, never write: #patch\n{quote}\nHalf is 50%% more. #patch\n"
    review(vault, before)
    apply(vault)
    assert [each.text for each in read_retired(vault.archived())][1:] == [quote, "Half is 50%% more. #patch\n"]
    restore(vault, "Zebra")
    restore(vault, "Half")
    assert sorted(vault.read("charter.md").split()) == sorted(before.split())
    assert vault.archived() == ""


def test_what_was_not_examined_is_said(vault):
    vault.write("charter.md", "Sell.\n\n```\nNever invent fares.\n```\n")
    assert vault.json("lessons")["not_examined"] == [{"path": "charter.md", "chars": 35, "not_examined": 28}]
    said = vault.command("purge", "--to", "new").stdout
    assert "28 of 35 characters" in said
    assert "nothing to purge" in said


LINES = [
    "## H{}",
    "### H{}",
    "Lead {}:",
    "**T{}**",
    "- i{}",
    "  - c{}",
    "1. n{}",
    "2. n{}",
    "Text {}.",
    "",
    "",
    "---",
    "<a>",
]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(LINES), st.booleans()), max_size=14))
def test_whatever_is_cut_the_rest_stays_under_what_it_stood_under(rows):
    text = "".join(line.format(number) + "\n" for number, (line, _) in enumerate(rows))
    parts = read_passages(text)
    done, _ = take_out_rules(text, parts, [[part] for part in parts if part.is_lesson and rows[part.line - 1][1]])

    def owners(found):
        words = ((part, word) for part in found for word in re.findall(r"[a-zA-Z] ?\d+", part.text))
        return {word: part.parent and part.parent.wording for part, word in words}

    after = read_passages(apply_edits(text, done.edits))
    assert owners(after) == owners(part for part in parts if part not in done.gone)
