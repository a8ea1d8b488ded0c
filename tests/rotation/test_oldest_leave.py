"""The oldest entries leave first, and tagging does no harm."""

import pytest
from scratch import DECISIONS, entries, entry, notes, problems

from vaultkeeper import budget_notes
from vaultkeeper.markdown.frontmatter import read_markers
from vaultkeeper.note.outline import read_outline

UNDATED = [f"- Moved the crate called K{n * 37 % 200:03} to the store on the pier, as asked.\n" for n in range(200)]


def keep(vault, text, **settings):
    vault.write("notes.md", text)
    vault.configure(**settings)
    return vault.keep()


def said(report):
    return " ".join(notice.message for notice in report.notices)


def oldest_first(log):
    text = notes(log)
    [found] = read_outline(text).logs
    return [text[each.start : each.end] for each in found.entries]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("wrong", "year"), [(slice(-3, None), "2025"), (slice(5, 9), "2027"), (slice(4), "2027")])
def test_a_run_of_mistyped_years_keeps_its_place(step, wrong, year):
    log = entries(20)
    log[wrong] = [each.replace("2026", year) for each in log[wrong]]
    assert oldest_first(log[::step]) == log


@pytest.mark.parametrize(
    "form", ["- **Job {} ({} 2025):** done.\n", "- Job {}, {} 2025: done.\n", "- Job {} ({}) done.\n"]
)
def test_months_alone_show_the_order(form):
    log = [form.format(name, month) for name, month in zip("abcd", ["March", "June", "June", "July"], strict=True)]
    assert oldest_first(log[::-1]) == log


@pytest.mark.parametrize(
    "remark", ["Laid up.\n", "\nLaid up.\n", "\n> Laid up.\n", "\n- Laid up.\n\n| Day | What |\n|---|---|\n"]
)
def test_a_table_that_prose_interrupts_is_one_log(remark):
    rows = [f"| 2026-03-{day:02} | sailed |\n" for day in range(9, 0, -1)]
    assert oldest_first(["| Day | What |\n|---|---|\n", *rows[:3], remark, *rows[3:]]) == rows[::-1]


def test_an_undated_log_that_grows_at_the_top_loses_its_bottom(vault):
    keep(vault, notes(UNDATED[:20][::-1]))
    vault.write("notes.md", vault.read().replace(UNDATED[19], "".join(UNDATED[19:][::-1])))
    assert "assumed" not in said(vault.keep())
    assert UNDATED[-1] in vault.read()
    assert UNDATED[0] in vault.archived()


def test_an_assumed_order_is_said_once_and_an_undo_is_no_growth(vault):
    assert "assumed" in said(keep(vault, notes(UNDATED)))
    vault.undo()
    vault.keep()
    assert UNDATED[-1] in vault.read()
    assert UNDATED[0] in vault.archived()
    vault.append("".join(each.replace("crate", "cask") for each in UNDATED))
    assert "assumed" not in said(vault.keep(later=8 * 86400))


@pytest.mark.parametrize("level", ["##", "###"])
@pytest.mark.parametrize(
    "title", ["2026-03-02 Wiring reference", "Pier contacts (2026-03-02)", "2026-03-02: Engine guide"]
)
def test_a_dated_reference_section_among_entries_stays(vault, level, title):
    days = [f"{level} {each[2:12]}\n\n{each[14:]}\n" for each in entries()]
    reference = f"{level} {title}\n\nRed goes to the horn.\n\n"
    keep(
        vault, ("## Session log\n\n" if level == "###" else "# Notes\n\n") + "".join([*days[:2], reference, *days[2:]])
    )
    assert reference in vault.read()
    assert days[2] in vault.archived()
    assert len(vault.read()) <= 8000


def test_markers_without_room_are_kept_in_the_local_state(vault):
    text = notes(entries(10))
    report = keep(vault, text, max_lines=text.count("\n") + 2)
    assert vault.read() == text
    assert not problems(report)
    assert "local state" in said(report)
    vault.append("".join(entries(20, 10)))
    assert "local state" not in said(vault.keep())
    assert read_markers(vault.read()).rolling == ("Session log",)
    assert entry(0) in vault.archived()


def test_a_guess_in_the_local_state_holds_as_a_marker_does(vault):
    text = "## Progress\n\n- The hull is sound.\n"
    keep(vault, text, max_lines=4)
    vault.append("".join(entries(20)))
    vault.keep()
    assert not vault.archived()


def test_a_family_of_dated_headings_takes_one_marker(vault):
    sections = [f"## Decisions ({each[2:12]})\n\n- Berth {n} is ours.\n\n" for n, each in enumerate(entries(30))]
    keep(vault, "".join(sections[:20]))
    vault.append("".join(sections[20:]))
    assert not problems(vault.keep())
    assert read_markers(vault.read()).durable == ("Decisions (YYYY-MM-DD)",)


def test_a_family_that_is_marked_rolling_is_one_log(vault):
    sections = [f"## Engine status ({each[2:12]})\n\n{each[14:]}\n" for each in entries()]
    report = keep(
        vault, f'---\nrolling_sections: ["Engine status (YYYY-MM-DD)"]\n---\n{DECISIONS}\n{"".join(sections)}'
    )
    assert sections[0] in vault.archived()
    assert len(vault.read()) <= 8000
    assert not problems(report)


def test_a_marker_makes_a_log_of_a_subsection_at_any_depth(vault):
    front = '---\ndurable_sections: ["Boats"]\nrolling_sections: ["Trips"]\n---\n'
    keep(vault, f"{front}## Boats\n\n### Tern\n\n#### Trips\n\n{''.join(entries())}\n#### Engine\n\nDiesel.\n")
    assert entry(0) in vault.archived()
    assert vault.read().endswith("#### Engine\n\nDiesel.\n")


def test_nightly_promotions_are_a_log_from_the_first_night(vault):
    nights = [
        f"## Promoted From Short-Term Memory ({each[2:12]})\n\n<!-- k -->\n- {each[14:]}\n" for each in entries(90)
    ]
    keep(vault, f"{DECISIONS}\n{nights[0]}")
    vault.append("".join(nights[1:]))
    assert not problems(vault.keep())
    assert nights[0] in vault.archived()


def test_entries_that_are_kept_anyway_take_at_most_half_the_budget(vault):
    log = [each.replace("cars", "cars" + ", and vans" * 30) for each in entries(6)]
    keep(vault, notes(log), budget=900, keep_entries=5)
    assert [each for each in log if each in vault.read()] == log[-2:]


def test_closed_items_are_cut_before_open_ones_and_named():
    closed = "".join(f"- [x] Paint cabin {n} before the season.\n" for n in range(60))
    fitted = budget_notes(notes(entries(3), below=f"\n## Open work\n\n{closed}- [ ] Mend the ramp.\n"), 1500)
    assert "Mend the ramp" in fitted
    assert '60 closed items in "Open work"' in fitted


@pytest.mark.parametrize("budget", range(900, 1500, 53))
def test_the_cut_line_names_the_section_that_went(budget):
    suppliers = "".join(f"- Supplier {n} is on Mill Road.\n" for n in range(60))
    fitted = budget_notes(notes(entries(3), below=f"\n## Suppliers\n\n{suppliers}"), budget)
    assert len(fitted) <= budget
    assert "Suppliers" in fitted.splitlines()[-1]


def test_a_link_line_that_an_entry_quotes_is_only_text(vault):
    log = entries(260)
    log[3] += "Older entries: [[Elsewhere]] (rotation 900)\n".replace("Older", "  Older")
    log[5] += "  %% vaultkeeper rotation 900, entries: 1 %%\n"
    log[7] += "%% vaultkeeper rotation 900, entries: 1 %%\n"
    keep(vault, notes(log[:200]))
    vault.append("".join(log[200:]))
    vault.keep()
    assert all((vault.read() + vault.archived()).count(each) == 1 for each in log)
    assert "(rotation 2)" in vault.read()
