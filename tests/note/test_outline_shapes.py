"""Each shape of log is split into exactly its entries, and is read the same way after tagging and after rotation.

A shape is a note in cases/logs. What stands between `<<< entries` and `>>>` is written twelve times, and those must be
the note's only entries. What follows `<<< between` parts them, and is in none.
"""

import datetime
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from vaultkeeper.markdown.escape import link_line
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.outline import read_outline

TEXT = "merged the importer and told Andy."
CASE = re.compile(
    r"(?P<before>.*)<<< entries(?P<unordered> in no shown order)?(?:, at least (?P<fewest>\d))?\n(?P<entry>.*?)"
    r"(?:<<< between\n(?P<between>.*))?>>>\n(?P<after>.*)",
    re.DOTALL,
)


@dataclass
class Shape:
    entry: str
    before: str
    after: str = ""
    shows_order: bool = True
    between: str = ""
    fewest: int = 1  # it takes other entries to tell the last one's later paragraphs from a footer

    def entries(self):
        days = (datetime.date(2025, 12, 24) + datetime.timedelta(days=n) for n in range(12))
        return [self.entry.format(n=n + 1, day=day, text=f"E{n:02} {TEXT}") for n, day in enumerate(days)]


def read_shape(path):
    case = CASE.fullmatch(path.read_text(encoding="utf-8"))
    return Shape(
        case["entry"],
        case["before"],
        case["after"],
        not case["unordered"],
        case["between"] or "",
        int(case["fewest"] or 1),
    )


SHAPES = {path.stem: read_shape(path) for path in sorted((Path(__file__).parent / "cases/logs").iterdir())}
BULLET = SHAPES["bullets"].entry
LOG = SHAPES["bullets"].before
# An editor would hide or mend these in a file.
SHAPES |= {
    "bom and frontmatter": Shape(BULLET, f"\ufeff---\ntags: [a]\n---\n{LOG}"),
    "bom before the heading": Shape(BULLET, "\ufeff## Session log\n"),
    "invalid byte and line separator": Shape("- {day} caf\udce9\u2028## x\x0c {text}\n", LOG),
}

every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
both_orders = pytest.mark.parametrize("newest_first", [False, True], ids=["oldest first", "newest first"])


def write(shape, newest_first):
    entries = shape.entries()
    return shape.before + shape.between.join(entries[::-1] if newest_first else entries) + shape.after


def texts(text, outline):
    return [text[entry.start : entry.end].strip() for log in outline.logs for entry in log.entries]


def tags(outline):
    def names(kind):
        return tuple(dict.fromkeys(each.marker for each in outline.sections if each.marker and each.kind == kind))

    return Markers(names("durable"), names("rolling"))


@every_shape
@both_orders
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf without a final one"])
def test_entries_are_found_whole_and_oldest_first(shape, newest_first, line_end):
    text = write(shape, newest_first and shape.shows_order)
    if line_end != "\n":
        text = text.rstrip("\n").replace("\n", line_end)

    outline = read_outline(text)

    assert texts(text, outline) == [entry.strip().replace("\n", line_end) for entry in shape.entries()]
    assert [log.order_assumed for log in outline.logs] == [not shape.shows_order]
    assert not outline.flaws


@every_shape
def test_tagging_changes_nothing(shape):
    text = write(shape, newest_first=False)
    guessed = read_outline(text)

    tagged = read_outline(text, tags(guessed))

    assert tagged.logs == guessed.logs
    assert [(each.start, each.marker, each.kind) for each in tagged.sections] == [
        (each.start, each.marker, each.kind) for each in guessed.sections
    ]
    assert all(section.marked for section in tagged.sections if section.marker)


@every_shape
@both_orders
@pytest.mark.parametrize("kept", [1, 2, 6])
def test_what_a_rotation_leaves_is_read_as_before(shape, newest_first, kept):
    kept = max(kept, shape.fewest)
    text = write(shape, newest_first and shape.shows_order)
    before = read_outline(text)
    [log] = before.logs
    link = link_line("Archive/2026-01", 1) + "\n"
    edits = [(log.link_at, log.link_at, f"\n{link}\n"), *((each.start, each.end, "") for each in log.entries[:-kept])]
    rotated = text
    for start, end, replacement in sorted(edits, reverse=True):
        rotated = rotated[:start] + replacement + rotated[end:]

    after = read_outline(rotated, tags(before))

    assert texts(rotated, after) == texts(text, before)[-kept:]
    assert {*tags(after).durable} == {*tags(before).durable}
    assert tags(after).rolling == tags(before).rolling
    assert rotated[slice(*after.logs[0].link)] == link
