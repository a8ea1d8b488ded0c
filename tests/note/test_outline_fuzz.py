"""What holds for any text at all."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.markdown.escape import LINK_LINE
from vaultkeeper.markdown.frontmatter import Markers, body_start
from vaultkeeper.note.outline import read_outline, split_entries

LINES = [
    *("# Memory", "## Session log", "## Rules", "### Notes", "## 2026-03-04", "### Session 2", "# 2026-03-05", "#"),
    *("- 2026-03-04 a", "- a", "  - b", "1. c", "-", "**2026-03-06** d", "[2026-03-07 09:10] - e", "**Rules**", "✅ f"),
    *("", "", "text", "Never ask.", "---", "===", "> q", "    code", "| a | b |", "|---|---|", "^id", "[^a]: b"),
    *("```", "~~~", "%%", "<!--", "-->", "$$", "<details>", "</details>", "Older entries: [[A]] (rotation 1)"),
]
SCRAPS = [*"\n\r\t #-*>`|[]:.%$<\x00\x0c\x85\ufeff\udce9\u2028\u3000²٣", "31/02/2026", "99:99", "v1.2", "Mar 4"]
NAMES = st.lists(st.sampled_from(["Rules", "Notes", "Memory", "Session log", "(dated headings)", "(top of note)", ""]))

pieces = st.sampled_from([*(f"{line}\n" for line in LINES), *LINES, *SCRAPS])
notes = st.tuples(st.sampled_from(["", "## Log\n", "\ufeff"]), st.lists(pieces, max_size=30).map("".join)).map("".join)


def assert_sound(text, markers):
    outline = read_outline(text, markers)

    edges = [body_start(text), *(section.end for section in outline.sections)]
    assert [section.start for section in outline.sections] == edges[:-1]
    assert edges[-1] == len(text)
    entries = [entry for section in outline.sections for entry in section.entries]
    assert all(one.end <= other.start for one, other in pairwise(entries))
    assert sorted((entry for log in outline.logs for entry in log.entries), key=lambda each: each.start) == entries
    for section in outline.sections:
        assert section.kind == "rolling" or not section.entries
        assert all(section.start <= entry.start < entry.end <= section.end for entry in section.entries)
    for entry in entries:
        assert entry.start == body_start(text) or text[entry.start - 1] == "\n"
        assert entry.end == len(text) or text[entry.end - 1] == "\n"
        assert entry.line == text.count("\n", 0, entry.start) + 1
        for log in outline.logs:
            assert not entry.start < log.link_at < entry.end
            assert not log.link or not entry.start <= log.link[0] < entry.end
    assert all(LINK_LINE.match(text[slice(*log.link)].replace("\r", " ")) for log in outline.logs if log.link)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(notes, NAMES, NAMES)
def test_sections_cover_the_note_and_entries_are_whole_lines(text, durable, rolling):
    assert_sound(text, Markers(tuple(durable), tuple(rolling)))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(notes)
def test_blocks_and_split_entries_never_overlap(text):
    for parts in (read_blocks(text).blocks, split_entries(text)):
        assert all(one.start < one.end <= other.start for one, other in pairwise(parts))


@pytest.mark.parametrize("unit", ["- a\n> b\n", "> ", "- ", " ", "#", "`", "[", "<!--", "%% ", "|", "1", "(", "*"])
@pytest.mark.parametrize("start", ["## Log\n", "## Log "], ids=["in a log", "in a heading"])
def test_long_repetition_causes_no_recursion_or_hang(start, unit):
    assert_sound(start + unit * (8_000 // len(unit)) + "x", Markers())
