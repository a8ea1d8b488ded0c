import random

import pytest
from markdown_it import MarkdownIt

from vaultkeeper.markdown.blocks import read_blocks
from vaultkeeper.note.passages import read_passages

# Only CommonMark: where this parser differs from it on purpose, there is an example below.
CLOSED_BY_ANYTHING = [
    *("# One", "## Two ##", "   ### Three", "######", "***", "_ _ _"),
    *("```\n# fenced\n```", "~~~py\n## fenced\n\n~~~", "````\n```\n# fenced\n```\n````", "<!--\n# hidden\n\n-->"),
]
MAY_BE_CONTINUED = [
    *("text", "two\nlines", "#hashtag", "####### seven", "\\# escaped", "`# code` and `<!--`", "    # indented"),
    *("- item", "* item\n  # inside", "1. item\n   - child\n\n   more", "- item\nlazy", "- ```\n  # fenced\n  ```"),
    *("> quote", "> # inside", "> quote\nlazy", "> ```\n> # fenced"),
]
SET_APART = ["\nSetext\n======", "\nSetext\n------", "\n---", "\n| a |\n|---|\n| b |\n", "\n[ref]: https://a.test\n"]


def headings(text):
    return [(block.line, block.level, block.title) for block in read_blocks(text, 0).blocks if block.kind == "heading"]


def generated(seed):
    chance = random.Random(seed)
    pieces = chance.choices(CLOSED_BY_ANYTHING + MAY_BE_CONTINUED + SET_APART, k=12)
    text = "".join(piece + chance.choice(["\n", "\n\n"]) for piece in pieces)
    return text.replace("\n", chance.choice(["\n", "\r\n"]))


def ends_a_list_item(text, index):
    """The one departure from CommonMark here: an indented heading with nothing indented under it starts a section."""
    heading, following, *_ = *filter(None, text.splitlines()[index:]), ""
    return heading.startswith("   ###") and not following.startswith("   ")


def test_headings_are_where_markdown_it_finds_them():
    oracle = MarkdownIt("commonmark").enable("table")
    for seed in range(1000):
        text = generated(seed)
        tokens = oracle.parse(text)
        expected = [
            (token.map[0] + 1, int(token.tag[1]), tokens[index + 1].content)
            for index, token in enumerate(tokens)
            if token.type == "heading_open" and (token.level == 0 or ends_a_list_item(text, token.map[0]))
        ]
        assert headings(text) == expected, text


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("%%\n# Hidden\n\n%%\n# A\n", ["A"]),
        ("$$\n# Hidden\n$$\n# A\n", ["A"]),
        ("<details>\n# A\n</details>\n", ["A"]),
        ("```\nnever closed\n# A\n", ["A"]),
        ("<!-- never closed\n# A\n", ["A"]),
        ("A whole sentence.\n---\n# A\n", ["A"]),
        ("It is 100%% done\n# A\nand 50%% more\n", ["A"]),
        ("\ufeff# A\n", ["A"]),
        ("---\n# comment\nkey: value\n---\n# A", ["A"]),
        ("one\u2028# two\x0c# three\n", []),
    ],
)
def test_where_notes_differ_from_commonmark(text, titles):
    assert [block.title for block in read_blocks(text).blocks if block.kind == "heading"] == titles


def test_blocks_are_slices_of_the_original_text():
    parts = ["# A\r\n", "- b\r\n\r\n  c\n", "1. d\n  - child indented by two\n", "> e\r\n", "f"]
    text = "\r\n".join(parts)

    assert [text[block.start : block.end] for block in read_blocks(text).blocks] == parts


CHARTER = """\
---
tags: [a]
---
# Charter

## Rules
- Ask first.
  - Even on Sundays.
- Be brief.

### Code
```
# not a heading
```

## Tone
Plain words,
short lines.
"""


def test_each_block_comes_whole_with_its_line_and_headings():
    headings = {passage.start: passage.headings for passage in read_passages(CHARTER)}

    assert [
        (each.kind, each.line, headings[each.start], CHARTER[each.start : each.end])
        for each in read_blocks(CHARTER).blocks
    ] == [
        ("heading", 4, (), "# Charter\n"),
        ("heading", 6, ("Charter",), "## Rules\n"),
        ("item", 7, ("Charter", "Rules"), "- Ask first.\n  - Even on Sundays.\n"),
        ("item", 9, ("Charter", "Rules"), "- Be brief.\n"),
        ("heading", 11, ("Charter", "Rules"), "### Code\n"),
        ("code", 12, ("Charter", "Rules", "Code"), "```\n# not a heading\n```\n"),
        ("heading", 16, ("Charter",), "## Tone\n"),
        ("paragraph", 17, ("Charter", "Tone"), "Plain words,\nshort lines.\n"),
    ]


def test_a_fence_with_a_backtick_in_it_is_code():
    text = "Before\n```js\nlog(`tide ${n}`)\n```\nAfter\n\n```not`a fence\n"

    assert [block.kind for block in read_blocks(text).blocks] == ["paragraph", "code", "paragraph", "paragraph"]


def test_the_other_kinds():
    text = "> quote\n\n%% comment %%\n\n| a |\n|---|\n| b |\n\n---\n"

    assert [block.kind for block in read_blocks(text).blocks] == ["quote", "comment", "table", "rule"]
