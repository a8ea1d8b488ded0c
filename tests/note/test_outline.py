"""Which sections are logs, what markers change, and what never moves."""

import datetime
from pathlib import Path

import pytest

from vaultkeeper.language.marks import is_pinned
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.note.model import DATED_HEADINGS, Flaw
from vaultkeeper.note.outline import read_outline, split_entries

NO_LOGS = sorted((Path(__file__).parent / "cases/no_logs").iterdir())
DATED = "".join(f"- 2026-03-{day:02}: thing {day}\n" for day in range(1, 7))
UNDATED = "- did one thing\n- did another\n"
DAYS = "".join(f"## 2026-03-{day:02}\n\nThing {day}.\n\n" for day in range(1, 4))


def kinds(text, markers=None):
    return [(section.marker, section.kind) for section in read_outline(text, markers or Markers()).sections]


def moving(text, markers=None, **options):
    logs = read_outline(text, markers or Markers(), **options).logs
    return [text[entry.start : entry.end].strip() for log in logs for entry in log.entries]


@pytest.mark.parametrize("case", NO_LOGS, ids=lambda case: case.stem)
def test_in_doubt_nothing_is_a_log(case):
    assert read_outline(case.read_text(encoding="utf-8")).logs == ()


@pytest.mark.parametrize("title", ["Session log", "Log", "History", "작업일지", "3. 📝 Recent changes (近期变更)"])
def test_a_named_log_is_rolling_while_still_empty(title):
    text = f"# Memory\n\n## {title}\n"

    [log] = read_outline(text).logs

    assert (log.marker, log.entries, log.link, log.link_at) == (title, (), None, len(text))


def test_the_title_and_the_text_before_it_have_no_marker():
    assert kinds("Hello.\n\n# Memory\n\nMine.\n\n## Andy\n") == [("", "durable"), ("", "durable"), ("Andy", "durable")]


def test_two_logs_are_kept_apart():
    outline = read_outline(f"## Done\n{DATED}## Andy\n- Tea.\n## Session log\n{UNDATED}")

    assert [(log.marker, len(log.entries)) for log in outline.logs] == [("Done", 6), ("Session log", 2)]


@pytest.mark.parametrize("title", ["Changelog", "Changelog style", "Session log"])
def test_a_name_alone_makes_no_log_and_settles_nothing(title):
    text = f"## {title}\n- PATCH: a bug fix.\n- Short sentences.\n- A link to the ticket.\n"

    assert kinds(text) == [("", "durable")]


def test_in_an_instruction_file_only_stamped_lines_are_entries():
    text = "## Changelog\n- 2026-03-01: a\n- Dates come first.\n- 2026-03-02: b\n"
    [log] = read_outline(text, Markers(rolling=("Changelog",)), stamped_only=True).logs

    assert [entry.line for entry in log.entries] == [2, 4]


@pytest.mark.parametrize("entry", ["### Winch ({} Session)\n- Oiled it.", "- {} session: oiled the winch"])
def test_current_is_newer_than_previous(entry):
    entries = [entry.format(age) for age in ("Previous", "Current")]

    assert moving("## Log\n" + "\n".join(entries[::-1])) == moving("## Log\n" + "\n".join(entries)) == entries


def test_a_run_of_dated_headings_is_one_log_beside_another_dated_heading():
    rounds = "".join(f"## Round 2026-03-24: {job}\n\nDone.\n\n" for job in ("pump", "hatch", "lamp"))

    assert set(kinds(f"## Fixes applied (2026-03-24)\n\nDone.\n\n{rounds}")) == {(DATED_HEADINGS, "rolling")}


def test_a_marker_wins_over_a_guess():
    text = f"## Rulings\n{DATED}## Session log\n{DATED}"

    assert kinds(text, Markers(("Session log",), ("Rulings",))) == [("Rulings", "rolling"), ("Session log", "durable")]


def test_a_name_in_both_lists_is_durable():
    assert moving(f"## Log\n{DATED}", Markers(("Log",), ("Log",))) == []


@pytest.mark.parametrize("marker", ["CAFÉ NOTES", "cafe\u0301 notes", "[[#Café notes]]", "**Café**  notes"])
def test_a_marker_matches_however_it_is_spelled(marker):
    assert len(moving(f"## Café notes\n{UNDATED}", Markers(rolling=(marker,)))) == 2


def test_dated_headings_share_one_marker():
    assert kinds(DAYS) == [(DATED_HEADINGS, "rolling")] * 3
    assert moving(DAYS, Markers(durable=(DATED_HEADINGS,))) == []


def test_a_sections_own_marker_beats_that_of_the_dated_headings():
    entries = moving(DAYS, Markers(("2026-03-02",), (DATED_HEADINGS,)))

    assert entries == ["## 2026-03-01\n\nThing 1.", "## 2026-03-03\n\nThing 3."]


def test_a_marker_can_keep_one_entry_or_reach_a_subsection():
    assert moving("## Log\n### Roof\nA\n### Bank\nPaid\n", Markers(durable=("Roof",))) == ["### Bank\nPaid"]
    assert len(moving(f"## Work\n### Acme\n{UNDATED}### Beta\n- x\n", Markers(rolling=("Acme",)))) == 2


def test_a_durable_marker_does_not_pin_entries_that_repeat_the_heading():
    text = "## Decisions\n- Tea.\n## Log\n### 2026-03-01\n#### Decisions\n- None.\n"

    assert len(moving(text, Markers(("Decisions",), ("Log",)))) == 1


def test_a_logs_marker_does_not_reach_its_namesake_among_the_rules():
    text = f"## Rules\n### History\n{UNDATED}## History\n{DATED}"

    assert moving(text, Markers(("Rules",), ("History",))) == DATED.splitlines()


def test_headings_of_one_name_are_durable_if_one_of_them_is():
    assert kinds(f"## Progress\n{DATED}## Progress\nHalf done.\n") == [("Progress", "durable")] * 2


def test_undated_entries_stay_entries_once_dated_ones_outnumber_them():
    text = "## Log\nOlder entries: [[A]] (rotation 1)\n\n### Roof\nA\n### 2026-03-01\nB\n### 2026-03-02\nC\n"

    assert len(moving(text)) == 3


def test_the_link_line_is_in_no_entry_when_entries_are_added_above_it():
    link = "Older entries: [[A]] (rotation 2)\n"
    text = f"## Log\n- 2026-03-02 new\n{link}- 2026-03-01 old\n"

    assert moving(text) == ["- 2026-03-01 old", "- 2026-03-02 new"]
    assert text[slice(*read_outline(text).logs[0].link)] == link


def test_an_entry_knows_its_lines_and_date():
    text = "---\na: b\n---\n## Log\r\n\r\n- 2026-03-01 a\u2028b\r\n  - child\r\n\r\n- 2026-02-30 no such day"

    first, second = read_outline(text).sections[0].entries

    assert (first.line, first.last_line, first.date) == (6, 7, datetime.date(2026, 3, 1))
    assert (second.line, second.last_line, second.date) == (9, 9, None)


def test_a_table_row_carries_its_header_and_the_link_goes_above_it():
    header = "| Date | What |\n|---|---|\n"
    text = f"## Log\n{header}| 2026-03-01 | a |\n"

    [log] = read_outline(text).logs

    assert (log.entries[0].table_header, log.link_at) == (header, text.index(header))


@pytest.mark.parametrize(
    ("opener", "what"), [("```", "code fence"), ("%%", "%% comment"), ("<!--", "HTML comment"), ("$$", "math block")]
)
@pytest.mark.parametrize("start", ["### ", "- ", ""])
def test_what_is_never_closed_is_a_flaw_and_carries_nothing_away(opener, what, start):
    text = f"## Log\n{start}2026-03-02 new\n\n{start}2026-03-01 old\n{opener}\nopen\n\n## Rules\n- Ask.\n"

    assert read_outline(text).flaws == (Flaw(5, what),)
    assert moving(text) == [f"{start}2026-03-02 new"]
    assert kinds(text)[-1] == ("Rules", "durable")


@pytest.mark.parametrize("second", ["```", "```sh"])
def test_a_fence_left_open_does_not_pair_with_one_in_a_durable_section(second):
    text = f"## Log\n### 2026-03-01\n```\nopen\n\n## Rules\n- Ask.\n\n{second}\nls\n```\n\n- Wait.\n"

    assert moving(text) == []
    assert len(read_outline(text).flaws) == 1


@pytest.mark.parametrize(
    ("text", "strays"),
    [
        (f"## Guidelines\n- Be brief.\n{DATED}", 6),
        (f"## Open threads\n{DATED}", 6),
        ("## Guidelines\nBe brief.\n" + "".join(f"### 2026-03-0{day}\nA\n" for day in range(1, 6)), 5),
        (f"## Decisions\n{DATED}", 0),
        (f"## Birthdays\n{DATED}", 0),
        ("## Guidelines\n- Be brief.\n- 2026-03-01 one\n", 0),
    ],
)
def test_entries_that_pile_up_under_a_durable_heading_are_counted(text, strays):
    [section] = read_outline(text).sections

    assert (section.kind, section.entries, section.stray_entries) == ("durable", (), strays)


@pytest.mark.parametrize(
    ("lines", "order", "oldest_first"),
    [
        (["2026-03-02", "2026-03-03", "2026-03-01", "2026-03-04"], "mixed", [2, 0, 1, 3]),
        (["2026-03-02 b", "2026-03-02 a", "2026-03-01"], "newest-first", [2, 1, 0]),
        (["2026-03-03", "undated", "2026-03-01"], "newest-first", [2, 1, 0]),
        (["2026-03-01 2:00 pm", "2026-03-01 11:00 am"], "newest-first", [1, 0]),
        (["#10 oiled b", "#9 oiled a"], "newest-first", [1, 0]),
        (["Session 10", "Session 9"], "newest-first", [1, 0]),
        (["2025-12-30", "2025-12-31", "2025-01-01 mistyped", "2026-01-02"], "oldest-first", [0, 1, 2, 3]),
        (["Jan 2: b", "Dec 30: a"], "newest-first", [1, 0]),
    ],
)
def test_order_comes_from_the_entries(lines, order, oldest_first):
    [log] = read_outline("## Log\n" + "".join(f"- {line}\n" for line in lines)).logs

    assert (log.order, log.order_assumed) == (order, False)
    assert [entry.line - 2 for entry in log.entries] == oldest_first


def test_without_evidence_the_order_is_stated_or_remembered_or_assumed():
    text, forwards = f"## Log\n{UNDATED}", UNDATED.splitlines()

    assert moving(text) == forwards
    assert moving(f"## Log (newest first)\n{UNDATED}") == forwards[::-1]
    assert moving(text, known_orders={"log": "newest-first"}) == forwards[::-1]


def test_only_the_config_outranks_the_evidence():
    text, forwards = f"## Log\n{DATED}", DATED.splitlines()

    assert moving(text, known_orders={"log": "newest-first"}) == forwards
    assert moving(text, order="newest-first") == forwards[::-1]


@pytest.mark.parametrize("entry", ["- 2026-03-0{} a\n  - b\n", "### 2026-03-0{}\n- b\n"])
def test_a_logs_body_is_split_without_its_heading(entry):
    text = f"Intro.\n\n{entry.format(2)}{entry.format(1)}"

    assert [text[each.start : each.end] for each in split_entries(text)] == [entry.format(2), entry.format(1)]


@pytest.mark.parametrize("odd", ["2026-03-07: no bullet\n", "-\xa02026-03-07:\xa0pasted\n", "**2026-03-07** bold\n"])
def test_one_odd_line_among_dated_bullets_is_one_entry(odd):
    later = DATED.replace("-03-", "-04-")
    assert moving(f"## Log\n{DATED}{odd}{later}") == f"{DATED}{odd}{later}".splitlines()


def test_a_heading_pasted_with_a_no_break_space_ends_the_log():
    assert kinds(f"## Log\n{DATED}\n##\xa0Decisions\n{UNDATED}") == [("Log", "rolling"), ("Decisions", "durable")]


@pytest.mark.parametrize("entry", ["- **Winch {n}**\n  - Who: Andy\n  - Date: 2026-03-0{n}", "- S{n}: oiled the winch"])
def test_a_date_in_a_child_or_a_serial_number_shows_newest_first(entry):
    entries = [entry.format(n=n) for n in range(1, 6)]

    assert moving("## Log\n" + "\n".join(entries[::-1])) == entries


@pytest.mark.parametrize("labels", ["GH-9 GH-7 GH-8 GH-3 GH-2 GH-5", "A5 B4 C3 D2", "P2 P1"])
def test_ticket_numbers_show_no_order(labels):
    [log] = read_outline("## Log\n" + "".join(f"- {label}: done\n" for label in labels.split())).logs

    assert (log.order, log.order_assumed) == ("oldest-first", True)


@pytest.mark.parametrize("above", ["## Boat\n", "## Boat\n### Engine\n", "# Tea\n- Green.\n# Boat\n", "# Boat\n"])
def test_a_log_under_a_listed_durable_section_needs_its_own_marker(above):
    text = f"{above}#### Session log\n{DATED}"
    held = read_outline(text, Markers(("Boat",), ()))

    assert held.logs == ()
    assert sum(section.stray_entries for section in held.sections) == 6
    assert ("Session log", "rolling") in kinds(text)
    assert len(moving(text, Markers(("Boat",), ("Session log",)))) == 6


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Session log (append only, never edit)", "rolling"),
        ("Log [do not rewrite]", "rolling"),
        ("Next.js migration log", "rolling"),
        ("Log (decisions)", "durable"),
        ("Log (lessons, never edit)", "durable"),
        ("Session log (never delete)", "durable"),
        ("Session log (do not rotate)", "durable"),
        ("Next.js decision log", "durable"),
        ("Moorings (never edit)", "durable"),
    ],
)
def test_editing_notes_and_product_names_do_not_make_a_log_durable(title, kind):
    assert kinds(f"## {title}\n{DATED}") == [(title, kind)]


def test_an_empty_section_that_hints_at_a_log_gets_no_marker_yet():
    assert kinds("## Progress\n\n## Roof\n") == [("", "durable"), ("Roof", "durable")]
    assert kinds("## Progress\n", Markers(("Progress",), ())) == [("Progress", "durable")]
    assert kinds(f"## Progress\n{DATED}") == [("Progress", "rolling")]


@pytest.mark.parametrize(
    ("entry", "pinned"),
    [("- a `#keep` b", False), ("- ``a ` #keep``", False), ("- `a` #keep `b`", True), ("- ` #keep\n  `", True)],
)
def test_the_keep_tag_does_not_count_in_inline_code(entry, pinned):
    assert is_pinned(entry) is pinned


@pytest.mark.parametrize(
    ("items", "kind"),
    [
        (["Keep one curated file.", "Never rewrite past entries.", "Versions must follow SemVer."], "durable"),
        (["Fixed the importer.", "Never saw the fault again.", "Added a cache."], "rolling"),
    ],
)
def test_rules_for_keeping_a_log_are_no_log(items, kind):
    text = "## Changelog\n\n" + "".join(f"- {item}\n" for item in items)
    assert [section.kind for section in read_outline(text).sections] == [kind]
