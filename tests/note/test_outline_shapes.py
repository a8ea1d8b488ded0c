"""Each shape of log is split into exactly its entries, and is read the same way after tagging and after rotation."""

import datetime
from dataclasses import dataclass

import pytest

from vaultkeeper.markdown.archive_link import link_line
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.outline import read_outline

TEXT = "merged the importer and told Andy."
TOP = "# Memory\n\n## Preferences\n\n- Short answers.\n\n## Decisions\n\n- 2026-01-01: no red-eye flights.\n\n"
LOG = f"{TOP}## Session log\n\n"
THREADS = "\n## Open threads\n\n- The roof quote.\n"
BULLET = "- {day}: {text}\n"
HEADING = "### {day}\n\n{text}\n\n"
DATED = "## {day}\n\n{text}\n\n"
PARAGRAPH = "**{day}** {text}\n\n"
RULE = "\nAlways ask before booking travel.\n"


@dataclass
class Shape:
    entry: str
    before: str = LOG
    after: str = ""
    shows_order: bool = True
    between: str = ""
    fewest: int = 1  # it takes other entries to tell the last one's later paragraphs from a footer

    def entries(self):
        days = (datetime.date(2025, 12, 24) + datetime.timedelta(days=n) for n in range(12))
        return [self.entry.format(n=n + 1, day=day, text=f"E{n:02} {TEXT}") for n, day in enumerate(days)]


SHAPES = {
    "bullets": Shape(BULLET, after=THREADS),
    "loose bullets": Shape("* {day} {text}\n\n"),
    "numbered items": Shape("{n}. {day} {text}\n   - a child\n"),
    "ticked boxes": Shape("- [x] {day} {text}\n", f"{TOP}## Done\n\n"),
    "children": Shape("* {day} {text}\n\t* by tab\n    * by spaces\n\n  A second paragraph.\n"),
    "wrapped lines": Shape("- {day} {text}\nand more on the next line\n"),
    "no dates": Shape("- {text}\n", shows_order=False),
    "no dates under a doubtful name": Shape("- {text}\n", f"{TOP}## History\n\n", shows_order=False),
    "plain paragraphs": Shape("{text}\n\n", f"{LOG}_One paragraph a day._\n\n", RULE, shows_order=False),
    "session numbers": Shape("- 2026-03-04 Session {n}: {text}\n"),
    "times": Shape("- 2026-03-04 {n:02}:15 {text}\n"),
    "times alone": Shape("- {n:02}:15 {text}\n"),
    "versions": Shape("* **v0.{n}.1**: {text}\n", f"{TOP}## Changelog\n"),
    "month names": Shape("- {day:%b} {day.day}, {day.year}: {text}\n"),
    "month names without a year": Shape("- {day:%b} {day.day}: {text}\n"),
    "slashes without a year": Shape("- {day:%m/%d}: {text}\n"),
    "dots": Shape("- {day:%d.%m.%Y} {text}\n", f"{TOP}## Sitzungsprotokoll\n"),
    "day first": Shape("- {day:%d/%m/%Y} {text}\n"),
    "month first": Shape("- {day:%m/%d/%Y} {text}\n"),
    "weekdays": Shape("{day:%A}, {day}: {text}\n\n"),
    "korean": Shape("- {day.year}년 {day.month}월 {day.day}일 {text}\n", f"{TOP}## 세션 로그\n"),
    "daily note links": Shape("- [[{day}]] {text}\n", f"{TOP}## 📝 **Recent Changes**\n"),
    "date at the end": Shape("- {text} ({day})\n"),
    "headings": Shape("### Session {n} ({day})\n\n- {text}\n\n#### Decisions\n\n- a.py\n\n", after=THREADS),
    "undated headings": Shape("### {text}\n\n- a.py\n\n", shows_order=False),
    "headings with rules between": Shape(HEADING, between="---\n\n", after="---\n\n*Kept by Luna.*\n"),
    "headings under a neutral name": Shape(HEADING, f"{TOP}## Kitchen\n\n"),
    "labelled headings under a neutral name": Shape("### Standup {day}\n\n{text}\n\n", f"{TOP}## Team\n\n"),
    "date on the next line": Shape("### Importer {n}\n**Date:** {day}\n\n{text}\n\n"),
    "paragraphs": Shape(PARAGRAPH, after=RULE),
    "several paragraphs": Shape("**{day}** {text}\n\n**Decisions:**\n\n- one\n- two\n\n", fewest=2),
    "details under a bullet": Shape("- {day} {text}\n\n<details>\n<summary>More</summary>\n\n- one\n\n</details>\n\n"),
    "stamped lines": Shape("[{day} 09:10:00] - {text}\n"),
    "stamped lines with bullets": Shape("[{day} 09:10:00] - {text}\n- one\n- two\n\n"),
    "callouts": Shape("> [!note] {day}\n> {text}\n\n"),
    "table": Shape("| {day} | {text} |\n", f"{LOG}| Date | What |\n|---|---|\n", RULE),
    "table with the date last": Shape("| {text} | {day} |\n", f"{LOG}| What | Date |\n|:--|--:|\n"),
    "table without outer pipes": Shape("{day} | {text}\n", f"{LOG}Date | What\n--- | ---\n"),
    "details": Shape("<details>\n<summary>{day}</summary>\n\n- {text}\n- more\n\n</details>\n\n"),
    "details in entry": Shape("### {day}\n\n<details>\n<summary>More</summary>\n\n{text}\n\n</details>\n\n"),
    "details around the log": Shape(BULLET, f"{LOG}<details>\n<summary>All</summary>\n\n", "\n</details>\n"),
    "fence in entry": Shape("### {day}\n\n{text}\n\n```md\n## Not a heading\n- not an entry\n```\n\n"),
    "fence under a bullet": Shape("- {day} {text}\n```\n## Not a heading\n```\n"),
    "comment in entry": Shape("### {day}\n\n{text}\n\n%%\n## Not a heading\n\n%%\n\n"),
    "html comment in entry": Shape("- {day} {text} <!--\n## Not a heading\n\n-->\n"),
    "math in entry": Shape("**{day}** {text}\n\n$$\n# x\n$$\n\n"),
    "block id on its own line": Shape("### {day}\n\n> {text}\n\n^id{n}\n\n"),
    "block id after a bullet": Shape("- {day} {text}\n\n^id{n}\n\n"),
    "definitions between entries": Shape("- {day} {text}[^a]\n\n", between="[^a]: A note.\n\n[b]: https://b.test\n\n"),
    "intro": Shape(BULLET, f"{LOG}Add one line per session below.\n\n"),
    "intro that ends in a colon": Shape(BULLET, f"{LOG}Always append here:\n"),
    "intro bullets": Shape(BULLET, f"{LOG}- One line a day.\n- No secrets.\n\n"),
    "template bullet": Shape(BULLET, f"{LOG}- YYYY-MM-DD: what happened\n"),
    "template in a fence": Shape(HEADING, f"{LOG}```\n### 2020-01-01\nWhat happened\n```\n\n"),
    "template heading": Shape(HEADING, after="### YYYY-MM-DD\n\nWhat happened\n"),
    "rule after bullets": Shape(BULLET, after=RULE),
    "rule as a last bullet": Shape(BULLET, after="- Never book the red-eye.\n"),
    "rule after headings": Shape(HEADING, after=RULE),
    "list in the footer": Shape(BULLET, after="\nSee also:\n\n- the wiki\n- the board\n- the inbox\n- the calendar\n"),
    "comment in the footer": Shape(BULLET, after="\n<!-- add entries above -->\n"),
    "bold label of decisions": Shape(
        BULLET, after="\n**Standing decisions**\n- 2025-01-01: SQLite.\n- 2025-01-02: no ORM.\n"
    ),
    "labels in brackets": Shape(
        BULLET, "# Luna\n\n[PLANS]\n- 2025-01-01 Move.\n\n[PROGRESS]\n", "[DECISIONS]\n- 2025-01-01 Tea.\n"
    ),
    "rule directly under the last bullet": Shape(BULLET, after=RULE.lstrip()),
    "symbols as bullets": Shape("✅ {text}\n", shows_order=False),
    "lines that start with a month": Shape("{day:%b} {day.day} {day.year} {text}\n"),
    "days with numbered sessions": Shape("# {day}\n\n## Session {n}\n\n{text}\n\n", ""),
    "paragraphs with a rule directly under each": Shape("**{day}** {text} ok\n", between="---\n"),
    "forms": Shape("**Date:** {day}\n**Summary:** {text}\n\n"),
    "forms as bullets": Shape("- Date: {day}\n  Summary: {text}\n"),
    "prose after each bullet": Shape("- {day} {text}\n\nMore about it.\n\n", fewest=3),
    "number before the word for session": Shape("### 第{n}次会话\n\n{text}\n\n", f"{TOP}## 其他\n\n"),
    "weeks": Shape("## 2026-W{n:02}\n\n{text}\n\n", TOP),
    "durable subsection": Shape(HEADING, after="### Lessons\n\n- Ask first.\n\n### Architecture\n\n- One process.\n"),
    "setext after the log": Shape(BULLET, after="\nHouse rules\n-----------\n\n- No calls before nine.\n"),
    "heading after a callout": Shape(BULLET, after=f"\n> [!note] End of log{THREADS}"),
    "log at level one": Shape(DATED, "# Preferences\n\n- Tea.\n\n# Session log\n\n", "# Contacts\n\n- Andy\n"),
    "log at level four": Shape(BULLET, f"{TOP}## Work\n\n### Acme\n\n#### Session log\n\n", "\n### Beta\n\n- x\n"),
    "log under decisions": Shape("- {text}\n", f"{TOP}### Session log\n\n", shows_order=False),
    "log with a date in its name": Shape(BULLET, f"{TOP}## Session log (since 2025-12-24)\n\n"),
    "dated headings": Shape(DATED, "# Work log\n\n", THREADS),
    "dated headings among sections": Shape(DATED, TOP, THREADS),
    "dated headings with no title": Shape("# {day}\n\n## Done\n\n{text}\n\n", ""),
    "dated headings under a durable word": Shape(
        "## {day} Fixed the open redirect {n}\n\n{text}\n\n", "# Work log\n\n"
    ),
    "numbered sessions": Shape("## Session {n}\n\n{text}\n\n### Next steps\n\n- more\n\n", TOP),
    "labelled headings": Shape("## Standup {day}\n\n{text}\n\n", TOP, "## Roof quote 2026-02-01\n\nSlate.\n"),
    "dated headings beside the title": Shape("# {day}\n\n{text}\n\n", "# Work log\n\n- Repo: roof\n- Owner: Andy\n\n"),
    "no heading": Shape(BULLET, ""),
    "only a title": Shape(BULLET, "# Luna\n\n"),
    "title names the log": Shape(BULLET, "# Work log\n\n", THREADS),
    "bom and frontmatter": Shape(BULLET, f"\ufeff---\ntags: [a]\n---\n{LOG}"),
    "bom before the heading": Shape(BULLET, "\ufeff## Session log\n"),
    "invalid byte and line separator": Shape("- {day} caf\udce9\u2028## x\x0c {text}\n"),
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
