"""The one tree that every feature reads."""

import pytest

from vaultkeeper.note.passages import read_passages, with_nested

LONG = "The total on an invoice is always the price of the goods at the quay"


def drawn(text):
    return [(len(each.ancestors()), each.kind, each.own_text.strip()) for each in with_nested(read_passages(text))]


def test_nested_items_code_and_rows_are_passages():
    text = "# A\n\n- one\n  wrapped\n  - two\n    - three\n\n  ```\n  - code\n  ```\n\n| a |\n|---|\n| b |\n| c |\n"
    assert drawn(text) == [
        (0, "heading", "# A"),
        (1, "item", "- one\n  wrapped"),
        (2, "item", "- two"),
        (3, "item", "- three"),
        (2, "block", "```\n  - code\n  ```"),
        (1, "block", "| a |\n|---|"),
        (2, "row", "| b |"),
        (2, "row", "| c |"),
    ]
    assert [each.line for each in with_nested(read_passages(text))] == [1, 3, 5, 6, 8, 12, 14, 15]
    assert all(text[each.start : each.end] == each.text for each in with_nested(read_passages(text)))


def test_a_lead_in_needs_no_colon():
    assert drawn("Never order from these suppliers\n- Acme\n") == [
        (0, "lead-in", "Never order from these suppliers"),
        (1, "item", "- Acme"),
    ]


@pytest.mark.parametrize(
    "text",
    [f"{LONG}\n+ VAT, and\nnothing else.", f"{LONG}\n- never more.", f"- {LONG}\n  + VAT.", f"- {LONG}\n+ VAT."],
)
def test_a_sentence_that_wraps_at_a_sign_is_one_passage(text):
    assert [own for _, _, own in drawn(text)] == [text]


def test_a_section_sign_parts_entries():
    assert [kind for _, kind, _ in drawn("likes tea\n§\nlives in Oslo\n")] == ["paragraph", "divider", "paragraph"]


def test_what_works_only_in_its_place_is_fixed():
    text = (
        "# Title\n\n- free\n- mine #keep\n- see @docs/a.md\n- target ^id\n- [[#^id]]\n\n"
        "<!-- BEGIN x -->\n- managed\n<!-- END x -->\n\n- last\n"
    )
    assert [each.key for each in read_passages(text) if not each.is_fixed] == ["free", "id", "last"]
