import json
import os
import re

import pytest
from faults import BUDGET, LOG, over_budget, settled_pass, visible
from markdown_it import MarkdownIt
from scratch import entries, notes, problems

from vaultkeeper.markdown.text import body

MARCH = "Memory archive/pilot/pilot 2026-03.md"
DAYS = [f"### 2026-03-{day:02}\n\nSailing D{day:02} left on time with a full deck of cars.\n\n" for day in range(1, 29)]


def starting_with(*texts):
    return [*(f"- 2026-03-01: {text}\n" for text in texts), *LOG]


def notices(report):
    return " ".join(notice.message for notice in report.notices)


@pytest.mark.parametrize(
    ("written", "archived"),
    [
        ("[[#Decisions]]", "[[Pilot/notes#Decisions]]"),
        ("![[#Decisions|these]]", "![[Pilot/notes#Decisions|these]]"),
        ("[rules](#decisions)", "[rules](../../Pilot/notes.md#decisions)"),
        ("![map](img/a%20map.png 'Map')", "![map](../../Pilot/img/a%20map.png 'Map')"),
        ("[map](<img/a map.png>)", "[map](<../../Pilot/img/a%20map.png>)"),
        ("[up](../Harbour.md#Fees)", "[up](../../Harbour.md#Fees)"),
        ("[[./Crew]]", "[[Pilot/Crew]]"),
        ("[[Charter]]", "[[Pilot/Charter]]"),
        ("[[Crew]] [[Harbour]] [fees](Harbour.md)", None),
        ("[web](https://example.org/#a) [mail](mailto:a@example.org)", None),
        ("`[[#Decisions]]`", None),
    ],
)
def test_a_moved_link_leads_where_it_led(vault, written, archived):
    vault.configure({"agents": {"pilot": {"notes": "Pilot/notes.md", "budget": BUDGET}}})
    for name in ("Pilot/img/a map.png", "Pilot/Crew.md", "Pilot/Charter.md", "Charter.md", "Harbour.md"):
        vault.write(name, "x")
    original = notes(starting_with(f"see {written}."))
    for _ in ("a rotation", "the same after a stale save"):
        vault.write("Pilot/notes.md", original)
        assert problems(settled_pass(vault)) == []
        assert re.findall(r"see (.*)\.", vault.archived()) == [archived or written]
    vault.undo()
    assert (body(vault.read("Pilot/notes.md")), vault.archived()) == (original, "")


def test_definitions_are_copied_with_those_that_they_use_and_stay_in_the_note(vault):
    defined = "[^1]: The log, see [the map].\n    Its second line.\n\n[the map]: https://example.org/map\n"
    over_budget(vault, starting_with("fog[^1]."), below=f"\n{defined}[unused]: https://example.org\n").keep()
    assert defined in vault.read(MARCH)
    assert defined in vault.read()
    assert "unused" not in vault.read(MARCH)


def test_a_footnote_label_that_the_archive_uses_for_something_else_is_renamed(vault):
    vault.write(MARCH, "- 2026-03-01: rain[^1].\n\n[^1]: Said the radio.\n")
    over_budget(vault, starting_with("fog[^1]."), below="\n[^1]: Said the skipper.\n").keep()
    [label] = re.findall(r"fog(\[\^.+?\])", vault.read(MARCH))
    assert label != "[^1]"
    assert f"\n{label}: Said the skipper.\n" in vault.read(MARCH)
    assert vault.read(MARCH).count("[^1]:") == 1


@pytest.mark.parametrize("in_the_entry", [False, True])
@pytest.mark.parametrize(
    ("written", "shown"), [("[the chart][map]", "the chart"), ("[map]", "map"), ("[map][]", "map")]
)
def test_a_reference_label_that_the_archive_uses_for_something_else_is_renamed(vault, written, shown, in_the_entry):
    vault.write(MARCH, "[map]: https://example.org/old\n")
    definition = "[map]: https://example.org/new\n"
    if in_the_entry:
        over_budget(vault, [f"### 2026-03-01\n\nsee {written}.\n\n{definition}\n", *DAYS[1:]])
    else:
        over_budget(vault, starting_with(f"see {written}."), below=f"\n{definition}")
    assert problems(vault.keep()) == []
    assert f'see <a href="https://example.org/new">{shown}</a>.' in MarkdownIt().render(vault.read(MARCH))


@pytest.mark.parametrize(
    "link", ["[[notes#2026-03-02]]", "![[Notes.md#^fog|fog]]", "[then](../notes.md#2026-03-02)", "[[notes#Log#^fog]]"]
)
def test_an_entry_that_another_note_links_to_stays_and_is_listed(vault, link):
    days = [each.replace("D02 left on time with a full deck of cars.", "D02 met fog. ^fog") for each in DAYS]
    over_budget(vault, days).write("Trips/Spring.md", link)
    assert "2026-03-02" in notices(vault.keep())
    assert days[1].strip() in vault.read()
    assert "D01" in vault.archived()
    assert "D03" in vault.archived()
    assert vault.read("Trips/Spring.md") == link


def test_a_link_in_code_or_to_another_note_keeps_nothing(vault):
    over_budget(vault, DAYS).write("Spring.md", "`[[notes#2026-03-02]]` [[footnotes#2026-03-02]] [[#2026-03-02]]")
    vault.keep()
    assert "D02" in vault.archived()


def test_an_entry_that_staying_text_links_to_stays(vault):
    over_budget(vault, DAYS, below="## Rules\n\n- Never again as on [[#2026-03-02]].\n").keep()
    assert "D02" in vault.read()
    assert "D03" in vault.archived()


def test_a_link_between_entries_that_go_to_different_months_follows_its_target(vault):
    log = [f"- 2026-02-0{day}: fog. ^fog{day}\n" for day in (1, 2)] + starting_with("as in [[#^fog1]].")
    over_budget(vault, log).keep()
    assert "as in [[Memory archive/pilot/pilot 2026-02#^fog1]]" in vault.read(MARCH)


def test_of_two_equal_headings_a_link_keeps_leading_to_the_first(vault):
    over_budget(vault, ["### 2026-02-28\n\n#### Profile\n\nAs in [[#Profile]].\n\n", *DAYS]).keep()
    assert "As in [[notes#Profile]]" in vault.archived()


def test_the_vault_is_scanned_only_when_a_moving_entry_can_be_a_target(vault, tmp_path):
    over_budget(vault).keep()
    assert LOG[0] in vault.archived()
    assert list(tmp_path.glob("state/*/links.json")) == []
    vault.append("- 2026-04-14: fog. ^fog\n" + "".join(entries(20, 45)))
    settled_pass(vault)
    assert len(list(tmp_path.glob("state/*/links.json"))) == 1


def test_the_scan_is_remembered_by_file_time(vault):
    other = over_budget(vault, DAYS).write("Spring.md", "[[notes#2026-03-02]]", age=60)
    vault.check()
    seen = other.stat()
    other.write_text("[[notes#2026-03-03]]")
    os.utime(other, ns=(seen.st_atime_ns, seen.st_mtime_ns))
    assert "2026-03-03" not in notices(vault.dry_run())
    os.utime(other)
    assert "2026-03-03" in notices(vault.dry_run())


def test_an_entry_on_a_canvas_stays_and_a_broken_canvas_is_named(vault):
    cards = [{"file": "notes.md", "subpath": "#2026-03-02"}, {"text": "[[notes#2026-03-04]]"}, {"type": "group"}]
    over_budget(vault, DAYS).write("Trips.canvas", json.dumps({"nodes": cards}))
    vault.write("Broken.canvas", '{"color": "#')
    assert "Broken.canvas" in notices(vault.keep())
    assert re.findall(r"D0[1-5]", vault.read()) == ["D02", "D04"]


def test_entries_that_each_define_the_same_label_move_as_they_are_and_once(vault):
    days = [f"{text.rstrip()}[^1]\n\n[^1]: Log page {page}.\n\nThe end.\n\n" for page, text in enumerate(DAYS)]
    for _ in ("a rotation", "the same after a stale save"):
        settled_pass(over_budget(vault, days[::-1]))
        assert days[1] in vault.archived()
        assert [visible(vault).count(f"D{day:02}") for day in range(1, 29)] == [1] * 28
