import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lesson_reading import find_lessons

from vaultkeeper.markdown.text import split_lines
from vaultkeeper.note.passages import lesson_key
from vaultkeeper.wording import same_model

CHARTER = """\
---
tags:
  - patch
---
# Luna #patch

You run the shop's diary.

## Rules

- Close the shutters.
  - Both of them.

  Even in summer.
- ALWAYS output valid JSON.
-
- <!-- nothing yet -->

Older entries: [[Memory archive/luna]] (rotation 2)

<!-- - Think step by step. -->

%% Think step by step. %%

```
- Think step by step.
```

| rule |
|---|
| Think step by step. |

---

1. Bank on Fridays."""


def wording(lesson):
    return lesson.passage.wording


def only(text):
    (lesson,) = find_lessons("charter.md", text)
    return lesson


def verdict(text):
    lesson = only(text)
    return lesson.kind, lesson.source, lesson.model


@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_only_list_items_and_paragraphs_are_lessons(eol):
    lessons = find_lessons("charter.md", CHARTER.replace("\n", eol))
    assert [(lesson.passage.line, lesson.kind, lesson.passage.headings[1:], wording(lesson)) for lesson in lessons] == [
        (7, "fact", (), "You run the shop's diary."),
        (11, "fact", ("Rules",), "Close the shutters. - Both of them. Even in summer."),
        (15, "patch", ("Rules",), "ALWAYS output valid JSON."),
        (35, "fact", ("Rules",), "Bank on Fridays."),
    ]


def test_an_archive_link_is_no_part_of_the_lesson_next_to_it():
    assert only("- Bank on Fridays.\nOlder entries: [[Archive]] (rotation 2)\n").passage.text == "- Bank on Fridays.\n"


def test_a_long_paragraph_is_a_lesson():
    prose = "The shop opens at nine. " * 20
    assert verdict(prose) == ("fact", "guess", None)
    assert verdict("Never invent a source, whatever it is that you were asked. " * 9) == ("patch", "guess", None)
    assert verdict(prose + "#patch") == ("patch", "tag", None)


def test_only_the_durable_sections_of_notes_hold_lessons(vault):
    vault.write("notes.md", "## Rules\n- a\n\n## Log\n- 2026-01-01 b\n- 2026-01-02 b\n\n## People\n- c\n")
    vault.configure()
    assert [row["text"] for row in vault.json("lessons")["lessons"]] == ["- a", "- c"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Bank on Fridays. #patch", ("patch", "tag", None)),
        ("- #Patch: Bank on Fridays.", ("patch", "tag", None)),
        ("- Bank on\n  Fridays (#patch).", ("patch", "tag", None)),
        ("- Bank on Fridays #patch/gpt-4.1.", ("patch", "tag", "gpt-4.1")),
        ("- Bank on Fridays. #patch/old #patch/new #patch", ("patch", "tag", "new")),
        ("- Think step by step. #fact", ("fact", "tag", None)),
        ("- Think step by step. #patch/old #fact", ("fact", "tag", None)),
        ("- Think step by step. #patch\n  - For the audit. #fact", ("fact", "tag", None)),
        ("## Decisions\n- Bank on Fridays. #patch", ("patch", "tag", None)),
    ],
)
def test_tags_win(text, expected):
    assert verdict(text) == expected


@pytest.mark.parametrize(
    "tail",
    [
        "#patchwork",
        "#patch-notes",
        "#patché",
        "#facts",
        "issue#patch",
        r"\#patch",
        "`git #patch`",
        "``a ` #patch``",
        "https://example.org/(#patch)",
        "[above](#patch)",
        "[[Notes #patch]]",
        "<!-- #patch -->",
        "%% #patch %%",
        "\n  ~~~\n  #patch\n  ~~~",
    ],
)
def test_what_only_looks_like_a_tag_is_kept_as_text(tail):
    assert verdict(f"- See {tail}\n") == ("fact", "guess", None)
    assert wording(only(f"- See {tail}\n")) == " ".join(["See", *tail.split()])


def test_a_tag_on_a_child_only_suggests_retiring_the_whole_item():
    assert verdict("- Invoices\n  - Due in 30 days.\n  - Add twice. #patch/old\n") == ("patch", "guess", None)


@pytest.mark.parametrize("headings", ["## Decisions", "## Standing preferences\n### Email"])
def test_nothing_under_a_ruling_heading_is_guessed_a_patch(headings):
    text = f"{headings}\n- Think step by step.\n## Rules\n- Think step by step.\n"
    assert [lesson.kind for lesson in find_lessons("notes.md", text)] == ["fact", "patch"]


@pytest.mark.parametrize(
    "text", ["* Add twice. #patch/old\n", "12) #fact Add\n    twice.", "- [ ] Add twice #patch.", "Add #patch twice."]
)
def test_wording_drops_the_bullet_and_kind_tags(text):
    assert wording(only(text)) == "Add twice."


def test_an_id_follows_the_path_and_the_words_but_not_the_place_or_line_ends():
    lesson = only("- Add\n  twice.\n")
    assert re.fullmatch("[0-9a-f]{8}", lesson.id)
    assert lesson.id == only("# New\r\n\r\n- Add\r\n  twice.\r\n").id == only("- Add\n  twice.").id
    assert lesson.id != only("- Add\n  thrice.\n").id
    assert lesson.id != find_lessons("other.md", lesson.passage.text)[0].id


def test_model_names_match_whatever_their_case_and_separators():
    assert same_model("GPT-4.1", "gpt_4-1")
    assert same_model("qwen3:8b", "qwen3-8b")
    assert not same_model("gpt-4.1", "gpt-41")
    assert not same_model("gpt-4", "gpt-4.1")


PIECES = ["- ", "  ", "1. ", "# ", "\n", "\n\n", "\r\n", "rule ", "#patch", "`", "```", "%%", "---", "\udcff", "\u2028"]


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_lessons_are_whole_lines_that_never_overlap(text):
    lines, position = split_lines(text), 0
    for lesson in find_lessons("charter.md", text):
        assert position <= lesson.passage.start == len("".join(lines[: lesson.passage.line - 1]))
        assert lesson.passage.text == text[lesson.passage.start : lesson.passage.end]
        assert lesson.passage.text.endswith("\n") or lesson.passage.end == len(text)
        position = lesson.passage.end


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("The year starts in July.\nClose tags. #patch\nDana pays.\n", ["fact guess", "patch tag", "fact guess"]),
        ("- Close tags. #patch\nDana pays.\n", ["patch tag", "fact guess"]),
        ("The year starts in July\nClose tags #patch\n", ["patch guess"]),
        ("Close the tags that you\nopen. #patch\n", ["patch tag"]),
        ("- Post releases in the #patch channel.\n", ["fact guess"]),
        ("> [!important]\n> Close tags. #patch\n", ["patch tag"]),
        ("> [!note] Rules\n> - Close tags. #patch\n> - Dana pays.\n", ["patch tag", "fact guess"]),
    ],
)
def test_a_tag_covers_its_own_rule_and_no_neighbour(text, found):
    assert [f"{lesson.kind} {lesson.source}" for lesson in find_lessons("a.md", text)] == found


def test_lead_ins_without_end_are_nested_only_so_deep():
    assert max(len(lesson.passage.ancestors()) for lesson in find_lessons("a.md", "Also:\n\n" * 100)) == 20


def test_tagging_a_lesson_changes_its_id_but_not_its_key():
    [plain], [tagged] = (find_lessons("a.md", f"- Close tags.{tag}\n") for tag in ("", " #patch"))
    assert plain.id != tagged.id
    assert lesson_key("a.md", plain.passage.text) == lesson_key("a.md", tagged.passage.text)
