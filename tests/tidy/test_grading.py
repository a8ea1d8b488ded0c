"""How firmly a passage of durable text is taken for a rule."""

import pytest

from vaultkeeper.features.tidy.grading import Grade, grade
from vaultkeeper.note.outline import read_outline
from vaultkeeper.note.passages import read_passages
from vaultkeeper.note.take_out import section_at

FACTS = "".join(f"- Pier {n} is made of granite.\n" for n in range(12))
SUPPLIERS = "".join(f"- Chandler {n}, rope and paint, on the quay\n" for n in range(50))
CODE = "```js\n" + "// never blocks\nlog(`tide ${n}`)\n" * 20 + "```\n"


def grade_of(words, section):
    text = f"# Notes\n\n## Boats\n\nThe Tern and the Skua.\n\n{section}"
    outline = read_outline(text)
    sections = {passage: section_at(outline, passage.start) for passage in read_passages(text)}
    grades = grade(sections, [each for each in sections if not each.children and not each.level])
    [found] = [each for passage, each in grades.items() if words in passage.text]
    return found


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Cash sales at the north pier only.", Grade.RULE),
        ("The gate code is ONLY for `crew` accounts.", Grade.RULE),
        ("WICHTIG: `kasse.db` liegt beim Hafenmeister.", Grade.RULE),
        ("Die Datei `kasse.db` bleibt immer an Bord.", Grade.RULE),
        ("**Tickets**: Use `print_stub` for those of the night boat.", Grade.RULE),
        ("`ramp.py` is imported only by the gate.", Grade.UNSURE),
        ("**Commit:** `4f2a9c1`", Grade.UNSURE),
        ("Max 12 cars on the lower deck", Grade.NEAR_RULES),
        ("⚠️ The lower deck is slippery", Grade.NEAR_RULES),
        ("The upper deck is of oak.", Grade.REFERENCE),
    ],
)
def test_a_line_among_facts(line, expected):
    assert grade_of(line, f"## Harbour\n\n{FACTS}- {line}\n") == expected


def test_a_weak_word_makes_no_rules_of_its_neighbours():
    section = "## Gate\n\n- The `ramp` is read only at dawn.\n- The `bell` is required by the gate.\n- It is green.\n"
    assert grade_of("green", section) < Grade.CURRENT


def test_several_lines_in_the_tone_of_rules_are_rules():
    section = "## Winter\n\n- Max 2 sailings a day\n- No lorries\n- Every ticket by card\n- The café is shut.\n"
    assert grade_of("sailings", section) == Grade.RULE


@pytest.mark.parametrize(
    ("above", "last", "expected"),
    [
        ("", "Run the pump.", Grade.UNSURE),
        ("", "Never run the pump dry.", Grade.RULE),
        ("After each crossing:\n\n", "Run the pump.", Grade.RULE),
    ],
)
def test_a_procedure_is_a_rule_only_by_more_than_its_verbs(above, last, expected):
    assert grade_of("hatch", f"## Bilge\n\n{above}1. The hatch comes off.\n2. {last}\n") == expected


@pytest.mark.parametrize(
    ("heading", "listed", "expected"),
    [
        ("Buying rules", SUPPLIERS, Grade.UNSURE),
        ("Buying rules", SUPPLIERS[:400] + "\n", Grade.RULE),
        ("Never order from these", SUPPLIERS, Grade.RULE),
    ],
)
def test_a_long_listing_is_no_part_of_the_rules_above_it(heading, listed, expected):
    assert grade_of("Chandler 3,", f"## {heading}\n\n### On the mainland\n\n{listed}") == expected


def test_a_heading_that_insists_holds_its_text():
    assert grade_of("noon", "## Zeiten - IMMER NACHTRAGEN\n\n- The morning ends at noon.\n") == Grade.RULE


@pytest.mark.parametrize(
    ("prose", "expected"),
    [("- Tides are in metres.\n\n", Grade.GUIDANCE), ("Do it so\n\n", Grade.RULE), ("", Grade.RULE)],
)
def test_an_example_leaves_only_if_its_heading_stays(prose, expected):
    assert grade_of("log(", f"## Always log the tide\n\n{prose}{CODE}") == expected
