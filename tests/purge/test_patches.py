"""The rules here are invented and model-labelled. `training/score.py` measures the guess on real charters."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lesson_reading import find_lessons

from vaultkeeper.features.purge.patches import KINDS, guess_patch

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    "format policing": "ALWAYS output valid JSON.",
    "anti-invention": "Never make up a tracking number.",
    "false claims of success": "Don't say the tests pass without running them.",
    "pleading and shouting": "My job depends on this.",
    "think-harder prompting": "Think step by step.",
    "laziness and truncation": "Don't be lazy.",
    "tool-call mechanics": "Make one tool call at a time.",
    "counting and dates": "Never add up in your head.",
    "forgetting context": "Remind yourself of the goal.",
    "looping and repetition": "Stop repeating yourself.",
    "verbal tics and sycophancy": 'Do not begin with "Certainly".',
    "a remark on the model's habits": "You keep confusing left and right.",
    "worded like a patch": "请不要编造参考文献。",
}


def rules(path, label):
    lines = (ROOT / path).read_text(encoding="utf-8").splitlines()
    return [rule["text"] for rule in map(json.loads, lines) if rule["label"] == label]


@pytest.mark.parametrize("name", ["invented-rules", "stock-rules"])
def test_no_tuning_fact_is_guessed_a_patch(name):
    assert [text for text in rules(f"training/{name}.jsonl", "fact") if guess_patch(text)] == []


def test_every_stock_patch_is_found():
    assert [text for text in rules("training/stock-rules.jsonl", "patch") if not guess_patch(text)] == []


@pytest.mark.parametrize("kind", [*KINDS, "worded like a patch"])
def test_the_reason_names_the_kind(kind):
    assert guess_patch(EXAMPLES[kind]) == kind


def test_the_reason_quotes_the_sentence_that_gave_it_away():
    assert guess_patch("Be precise. **Never** invent fares.") == 'anti-invention: "Never invent fares."'


@pytest.mark.parametrize("text", ["Don’t be lazy", "DO NOT be lazy", "dont be lazy", "**Do _not_** be\r\n  lazy"])
def test_spelling_emphasis_and_line_breaks_do_not_matter(text):
    assert guess_patch(text).startswith("laziness")


def test_only_whole_words_count():
    assert guess_patch("Never skip the inventory. Log invalid JSON.") is None


@pytest.mark.parametrize("slip", ["dropping", "skipping", "losing", "overlooking"])
@pytest.mark.parametrize("habit", ["You keep", "The assistant keeps", "I keep"])
def test_a_remark_on_a_slip_is_a_patch_whatever_the_subject_matter(habit, slip):
    assert guess_patch(f"{habit} {slip} the second part.") == "a remark on the model's habits"


@pytest.mark.parametrize(
    "text",
    [
        "The copyist keeps dropping the tenor part, ring the library.",
        "The estate agent keeps dropping the tenor part, ring the library.",
        "If you drop the tenor part again, ring the library.",
        "The sensor drifts in cold weather and often reads wrong.",
        "Never count pages before printing a summary again.",
        "Send valid XML, as our bank rejects the rest.",
    ],
)
def test_a_fact_in_the_words_of_a_patch_is_left_alone(text):
    assert guess_patch(text) is None


def kinds(text):
    return "".join(lesson.kind[0] for lesson in find_lessons("charter.md", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Never make up:**\n- Sailing times\n- Fares\n\nDogs ride free.\n", "pppf"),
        ("Never make up:\n- Sailing times\n- Fares #fact\n", "fpf"),
        ("Never guess. The routes are:\n- North\n- South\n", "fff"),
        ("Return valid JSON like this:\n\n```\n{}\n```\n", "f"),
        ("## Wrong answers\n\n- It is about ten.\n\n## Fares\n\n- It is about ten.\n", "pf"),
        ("- Never invent fares.\n- Look at the tool's answer.\n- Think step by step.\n- Dogs ride free.\n", "pppf"),
        ("- Never invent fares.\n- Look at the tool's answer.\n- Dogs ride free.\n", "pff"),
        ('Never invent fares.\n\nWRONG: "It is about ten."\n\nRIGHT: "I will look."\n\nDogs ride free.\n', "pppf"),
        ("## Role\n\n\t- You sell tickets.\n\n\t- Never invent fares.\n", "fp"),
        ("Fares\nDogs ride free.\nNever invent fares.\nCats pay.\n", "fpf"),
        ("<rules>\n- You sell tickets.\n- Never invent fares.\n</rules>\n", "fp"),
    ],
    ids=[
        "lead-in",
        "#fact",
        "last sentence",
        "schema",
        "heading",
        "run",
        "no run",
        "examples",
        "indented",
        "lines",
        "XML",
    ],
)
def test_a_rule_is_read_where_it_stands(text, expected):
    assert kinds(text) == expected


FARES = "## Fares\n\n" + "".join(f"- Zone {zone} is dearer.\n" for zone in range(20))
DEFENSIVE = "- Never invent fares.\n- Think step by step.\n- Do not hallucinate.\n"


def test_a_doubtful_rule_counts_only_among_patches():
    doubtful = "- Look at the tool's answer.\n"
    assert kinds(f"## Care\n\n{doubtful}\n{FARES}") == "f" * 21
    assert kinds(f"## Care\n\n{doubtful}{DEFENSIVE}") == "pppp"


def test_a_heading_tips_a_doubtful_rule():
    section = "\n\n- Never invent fares.\n- Look at the tool's answer.\n"
    assert kinds(f"## Anti-hallucination rules{section}") == "pp"
    assert kinds(f"## Fares{section}") == "pf"


def test_a_clear_patch_is_one_in_every_charter():
    assert kinds(f"{FARES}- Don't be lazy.\n") == "f" * 20 + "p"


def test_a_plain_fact_stays_one_among_any_number_of_patches():
    assert kinds(f"## Anti-hallucination rules\n\n{DEFENSIVE * 7}- Dogs ride free.\n") == "p" * 21 + "f"


def test_neighbours_in_a_very_long_list_do_not_count():
    assert kinds(f"{DEFENSIVE * 9}- Look at the tool's answer.\n") == "p" * 27 + "f"


def test_one_phrase_does_not_condemn_a_long_rule():
    assert guess_patch("Send valid XML. " + "The shop opens at nine. " * 20) is None


@settings(deadline=None)
@given(st.text(), st.sampled_from(list(EXAMPLES.values())))
def test_a_reason_is_one_printable_line(noise, patch):
    reason = guess_patch(f"{noise} {patch} \udcff") or ""
    assert "\n" not in reason
    assert reason.encode().decode() == reason


def test_a_stock_wording_is_a_patch_only_as_a_whole_rule():
    assert guess_patch("Use specific JSON format.")
    assert guess_patch("**Check constraints**")
    assert not guess_patch("Check constraints on the orders table before a migration.")
