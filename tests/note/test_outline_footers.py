"""What stands around a log stays, and what belongs to an entry moves with it."""

import pytest

from vaultkeeper.note.outline import read_outline

LOG = "## Session log\n\n"
BULLET = "- 2026-03-{day:02}: oiled winch {day}.\n"
HEADING = "### 2026-03-{day:02}\n\n- Oiled winch {day}.\n\n"
STAMPED = "[2026-03-{day:02} 09:10] - oiled winch {day}\n"
MOORINGS = "\n- Berth one is the lifeboat's.\n- Berth two is free.\n"


def newest_first(entry, count=6):
    return [entry.format(day=day) for day in range(count, 0, -1)]


def assert_entries(text, entries):
    [log] = read_outline(text).logs
    assert [text[each.start : each.end].strip() for each in log.entries] == [each.strip() for each in entries[::-1]]


@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("entry", "footer"),
    [
        (HEADING, f"##\u3000Moorings\n{MOORINGS}"),
        (HEADING, f"\ufeff## Moorings\n{MOORINGS}"),
        (BULLET, f"\n  ## Moorings\n{MOORINGS}"),
        (BULLET, f"   ### Moorings\n{MOORINGS}"),
        (BULLET, "\n  ## Moorings\n  - Berth two is free.\n"),
        (HEADING, f"#### Standing rules\n{MOORINGS}"),
        (HEADING + "#### Next steps\n\n- Paint.\n\n", f"#### Standing rules\n{MOORINGS}"),
        (HEADING, f"**Harbour rules**\n{MOORINGS}"),
        (HEADING, f"---\n{MOORINGS}"),
        (HEADING, "Template:\n\n```md\n### DATE\n- what\n```\n"),
        (HEADING, "```md\n### YYYY-MM-DD\n```\n\n"),
        (BULLET, "\n```md\n- DATE: what\n```\n"),
        (BULLET, "<!-- one line a day -->\n"),
        (BULLET, "%% one line a day %%\n"),
        (BULLET, "> The slip closes at dusk.\n"),
        (BULLET + "<!-- by Luna -->\n", "<!-- log:end -->\n"),
        (STAMPED, "Always check the tide first.\nNever sail alone.\n"),
    ],
)
def test_a_footer_is_no_part_of_the_last_entry(entry, footer, line_end, count):
    entries = newest_first(entry.replace("\n", line_end), count)
    assert_entries(LOG + "".join(entries) + footer.replace("\n", line_end), entries)


@pytest.mark.parametrize(
    "entry",
    [
        BULLET + "<!-- by Luna -->\n",
        BULLET + "<!-- keep an eye on it -->\n",
        BULLET + "> It squeaked.\n",
        BULLET + "  ### Details\n  It squeaked.\n",
        BULLET + "  # oil --all\n",
        STAMPED + "Important: it squeaked.\n",
        HEADING + "#### Decisions\n\n- More oil.\n\n",
        HEADING + "**Next steps**\n\n- More oil.\n\n",
        HEADING + "---\n\n- More oil.\n\n",
    ],
)
def test_what_every_entry_has_moves_with_the_last_one_too(entry):
    entries = newest_first(entry)
    assert_entries(LOG + "".join(entries), entries)


@pytest.mark.parametrize(
    ("entry", "position", "more"),
    [
        (BULLET, -1, "```sh\nDATE=$(date)\n```\n"),
        (BULLET, -1, "  <!-- it squeaked -->\n"),
        (BULLET, 2, "<!-- it squeaked -->\n"),
        (HEADING, -1, "#### Parts used\n\n- Oil.\n"),
        (HEADING, 2, "---\n\nThen it squeaked.\n\n"),
    ],
)
def test_one_entry_may_hold_more_than_the_others(entry, position, more):
    entries = newest_first(entry)
    entries[position] += more
    assert_entries(LOG + "".join(entries), entries)


@pytest.mark.parametrize(
    ("entry", "footer"),
    [
        (BULLET, "<!-- Add new entries below -->\n"),
        (HEADING, "<!-- Add new entries below -->\n"),
        (HEADING, "---\n\n*Kept by the harbour office.*\n\n"),
    ],
)
def test_a_footer_stays_when_entries_were_added_below_it(entry, footer):
    entries = newest_first(entry)
    assert_entries(LOG + "".join([*entries[:3], footer, *entries[3:]]), entries)


def test_a_bullet_that_gives_the_format_is_no_entry():
    entries = newest_first(BULLET)
    assert_entries(f"{LOG}- Format: the day, then the job.\n{''.join(entries)}", entries)


def test_rules_above_an_undated_log_are_no_entries():
    entries = newest_first("- Oiled winch {day}.\n")
    assert_entries(f"{LOG}Rules:\n- No gossip.\n\nEntries:\n\n{''.join(entries[::-1])}", entries)
