"""What may leave the prompt unread, and what stays with what."""

import pytest

from vaultkeeper.features.tidy.grading import Grade, grade
from vaultkeeper.note.passages import read_passages

FACTS = "".join(f"- Pier {n} is made of granite and faces the sound.\n" for n in range(30))
BOATS = "".join(f"- Boat {n} is blue, and lies on the far side of the sound.\n" for n in range(25))
FILES = FACTS.replace("granite", "`granite.obj`")
TABLE = "| Pier | Stone |\n|---|---|\n" + "".join(f"| Pier {n} | granite |\n" for n in range(60))


def grade_of(words, section):
    text = f"# Notes\n\nFor Mara.\n\n## Boats\n\n{BOATS}\n{section}"
    [found] = [each for passage, each in grade(read_passages(text)).items() if words in passage.text]
    return found


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Finished refit", FACTS, Grade.FINISHED),
        ("Folder layout", FACTS, Grade.REFERENCE),
        ("Piers", TABLE, Grade.REFERENCE),
        ("Piers", FILES, Grade.LIKELY_REFERENCE),
        ("Survey (2026-03-04)", FACTS, Grade.LIKELY_REFERENCE),
        ("Insights", FACTS + FACTS.replace("Pier", "Quay") * 3, Grade.LIKELY_REFERENCE),
        ("Piers", FACTS, Grade.UNKNOWN),
        ("About Mara", TABLE, Grade.NEEDED),
        ("Overview", FILES, Grade.NEEDED),
        ("Current focus", FILES, Grade.NEEDED),
        ("Current focus\n\n### Files to change", FILES, Grade.NEEDED),
        ("Current focus\n\n### Findings (2026-03-04)", FILES, Grade.RULE),
        ("Open bugs", FILES, Grade.NEEDED),
        ("Current architecture", FILES, Grade.LIKELY_REFERENCE),
        ("Commands", FILES, Grade.NEEDED),
        ("Insights", FACTS, Grade.RULE),
        ("Never berth at these", TABLE, Grade.RULE),
        ("When the tide is out", FILES, Grade.RULE),
        ("Buying rules\n\n### Reference", FILES, Grade.RULE),
    ],
)
def test_a_subsection_is_judged_by_its_headings_and_its_text(title, body, expected):
    assert grade_of("Pier 3 ", f"## {title}\n\n{body}") == expected


@pytest.mark.parametrize(
    "line",
    [
        "- The gate code is ONLY for `crew` accounts.",
        "- [Fares](fares.md): never quote them from memory",
        "- **Name:** Mara",
        "- [ ] Ask the yard.",
        "```sh\nnpm run test\n```",
    ],
)
def test_a_needed_line_stays_among_reference_text(line):
    section = f"## Reference\n\n{FACTS}\n{line}\n"
    assert (grade_of(line, section), grade_of("Pier 3 ", section)) == (Grade.NEEDED, Grade.LIKELY_REFERENCE)


@pytest.mark.parametrize(
    "text",
    [
        "- The hatch sticks.\n- Never force it.\n",
        f"{FACTS}\n1. The hatch comes off.\n2. Never run the pump dry.\n",
        f"{FACTS}\nNever open these at sea:\n\n- the hatch\n- the ramp\n",
        f"{FACTS}\nNever open the ramp at sea.\n\nOtherwise the hatch floods.\n",
    ],
)
def test_text_stays_with_the_rule_that_it_belongs_to(text):
    assert grade_of("hatch", f"## Reference\n\n{text}") == Grade.NEEDED


def test_the_opening_of_a_note_is_needed():
    grades = grade(read_passages(f"# Ferry\n\n## Layout\n\n`ferry.py` sells tickets.\n\n## Files\n\n{FILES}"))
    assert [*grades.values()] == [Grade.NEEDED] + [Grade.REFERENCE] * 30


def test_a_ticked_box_among_rules_is_no_finished_work():
    assert grade_of("ramp", "## Rules\n\n- [x] The ramp is up.\n") == Grade.RULE
