"""budget_notes: what stays of a note that is too long for a prompt."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scratch import DECISIONS, PROFILE, entries, entry, notes

from vaultkeeper import budget_notes
from vaultkeeper.features.prompt.fit import Fitter
from vaultkeeper.note.budget import Budget

TRIVIA = "## Trivia\n\n" + "- The harbour cat has a new hiding place behind the ticket office.\n" * 6
FRAGMENTS = [
    *("# Title\n", "## Decisions\n", "## Session log\n", "## Other\n", "### 2026-03-04\n", "## 2026-03-05\n"),
    *(entry(1), entry(2), "- [ ] call the yard\n", "  - a child\n", "Some prose, 🙂 and 한국어. " * 9, "x" * 300),
    *(
        "\n",
        "\r\n",
        "---\n",
        "```\n",
        "%%\n",
        "| a | b |\n",
        "|---|---|\n",
        "> quoted\n",
        "key: [\n",
        "\ufeff",
        "\udcff",
    ),
]
ANY_NOTE = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def sailings(text):
    return [int(number) for number in re.findall(r"S(\d{4})", text)]


@settings(max_examples=300)
@given(ANY_NOTE, st.integers(0, 1500))
def test_any_text_stays_within_the_limit_and_in_order(text, limit):
    kept = budget_notes(text, limit)
    assert len(kept) <= limit
    assert kept == text or len(text) > limit
    rest = iter(text)
    assert all(letter in rest for letter in re.sub(r"\[Cut to fit.*|[\s…]", "", kept))


@settings(max_examples=150)
@given(ANY_NOTE, st.integers(0, 1500), st.sampled_from(["bytes", "utf16"]), st.integers(1, 30))
def test_other_units_and_a_line_cap_are_kept_too(text, size, unit, lines):
    budget = Budget(size, unit, lines)
    assert budget.fits(Fitter(text).fit([budget]).text)


@given(st.integers(1000, 12_000), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_durable_text_stays_and_the_newest_entries_fill_the_room(limit, newest_first, eol):
    text = notes(entries()[:: -1 if newest_first else 1]).replace("\n", eol)
    kept = budget_notes(text, limit)
    assert (PROFILE + "\n" + DECISIONS).replace("\n", eol) in kept
    numbers = sailings(kept)[:: -1 if newest_first else 1]
    assert numbers == [*range(200 - len(numbers), 200)]
    assert kept.endswith(f'[Cut to fit: {200 - len(numbers)} of 200 entries in "Session log".]{eol}')
    assert limit - len(kept) < len(entry(0)) + 10
    assert kept.count("\n") == kept.count(eol)


def test_only_a_cut_is_logged_and_it_is_named(caplog):
    budget_notes(notes(), 20_000)
    assert not caplog.records
    budget_notes(notes(), len(DECISIONS) + 60)
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert '"Profile" and 200 of 200 entries in "Session log"' in record.message


def test_a_negative_limit_is_refused():
    with pytest.raises(ValueError, match="0 or more"):
        budget_notes("text", -1)


def test_rulings_go_last_wherever_they_stand():
    text = f"{TRIVIA}\n{PROFILE}\n{DECISIONS}"
    assert budget_notes(text, len(text) - 1) == f'{PROFILE}\n{DECISIONS}\n[Cut to fit: "Trivia".]\n'
    assert budget_notes(text, len(DECISIONS) + 20) == f"{DECISIONS}\n[Cut to fit.]\n"


def test_rulings_under_another_heading_outlast_trivia():
    kept = budget_notes(f"{TRIVIA}\n## Memory\n\n#{DECISIONS}", len(DECISIONS) + 100)
    assert DECISIONS in kept
    assert "harbour cat" not in kept


@pytest.mark.parametrize("limit", range(210, len(DECISIONS), 45))
def test_rulings_that_are_too_long_are_cut_between_items(limit):
    kept, _, last_line = budget_notes(f"{TRIVIA}\n{DECISIONS}", limit).rpartition("\n[")
    assert DECISIONS.startswith(kept)
    assert kept.endswith("its log.\n")
    assert last_line.startswith("Cut to fit")


def test_a_table_of_rulings_is_cut_between_rows():
    table = "## Decisions\n\n| Boat | Ruling |\n|---|---|\n" + "| Tern | Sails only by daylight. |\n" * 100
    kept = budget_notes(f"{TRIVIA}\n{table}", 700)
    assert kept.count("daylight") == kept.count("| Tern") > 15
    assert "harbour cat" not in kept


def test_a_logs_heading_never_pushes_a_durable_section_out():
    kept = budget_notes(f"## Session log\n\n{''.join(entries(9))}\n{TRIVIA}", len(TRIVIA) + 5)
    assert kept == TRIVIA


@pytest.mark.parametrize(
    "text", ["a word " * 900, "字" * 5000, "One line of prose.\n" * 300], ids=["words", "cjk", "lines"]
)
def test_text_without_headings_keeps_its_start(text):
    kept = budget_notes(text, 500)
    assert kept.startswith(text[:450])
    assert "[Cut to fit" in kept


def test_a_giant_paste_does_not_hold_back_the_other_entries():
    kept = budget_notes(notes([*entries(100), f"- 2026-07-01: {'trace ' * 5000}\n"]), 4000)
    assert sailings(kept)[-30:] == [*range(70, 100)]
    assert "(the newest too)" in kept


def test_a_lone_giant_entry_gives_its_start():
    kept = budget_notes(notes([f"- 2026-07-01: {'trace ' * 5000}\n"], below=f"\n{TRIVIA}"), 4000)
    assert len(kept) > 3800
    assert re.search(f"trace…\n\n+{TRIVIA}", kept)
    assert "the end of the newest entry" in kept


def test_a_small_old_entry_does_not_jump_a_large_newer_one():
    days = [
        f"## 2026-03-0{day}\n\n" + f"- S000{day} sailed.\n" * lines + "\n"
        for day, lines in enumerate([1, 90, 90, 9], 1)
    ]
    assert set(sailings(budget_notes("# Diary\n\n" + "".join(days), 1000))) == {4}


def test_an_old_open_task_stays():
    task = "- [ ] 2026-02-01: renew the licence.\n"
    assert task in budget_notes(notes([task, *entries()]), 2000)


def test_markers_beat_guesses_and_frontmatter_goes_first():
    front = "---\ndurable_sections: [Session log]\n---\n"
    text = notes(entries(20), front=front)
    assert budget_notes(text, len(text) - 1) == text.removeprefix(front) + "\n[Cut to fit: the frontmatter.]\n"
    assert "entries in" not in budget_notes(text, 1200)


def test_broken_frontmatter_is_no_obstacle():
    kept = budget_notes(notes(front="---\ntags: [a\n---\n"), 2000)
    assert DECISIONS in kept
    assert entry(199) in kept


def test_standing_text_in_a_log_that_is_too_long_gives_its_start():
    standing = "Each entry names the boat, the time and the number of cars.\n\n" * 40
    kept = budget_notes(f"## Session log\n\n{standing}{''.join(entries())}", 1000)
    assert kept.count("Each entry names") > 10
    assert "[Cut to fit" in kept


RULES = "- Never lower the ramp in a swell.\n- Always lock the gas valve at night.\n"


@pytest.mark.parametrize("heading", ["## Rules", "## Safety", "## Red lines", "## Kitchen", "### Galley", ""])
def test_facts_go_before_rules_under_any_heading(heading):
    text = f"# Luna\n\n{TRIVIA}\n{heading}\n{RULES}"
    kept = budget_notes(text, len(text) - 30)
    assert f"{heading}\n{RULES}".lstrip() in kept
    assert "[Cut to fit" in kept


@pytest.mark.parametrize("limit", range(20, 700, 17))
def test_a_lead_in_and_its_list_stay_together(limit):
    suppliers = "Never order from these suppliers\n" + "".join(f"- Wholesaler {n} on the quay\n" for n in range(9))
    kept = budget_notes(f"{TRIVIA}\n## Kitchen\n\n{suppliers}", limit)
    assert ("Never order" in kept) == ("- Who" in kept)
    assert suppliers in kept or "harbour cat" not in kept or limit < 100


def test_an_order_outlasts_trivia_but_not_the_profile():
    orders = "## Galley\n\n" + "- Lock the gas valve at night, and put the key on its hook by the door.\n" * 6
    text = f"{TRIVIA}\n{orders}\n{PROFILE}"
    assert budget_notes(text, len(text) - 30).startswith(f"{orders}\n{PROFILE}")
    assert PROFILE in budget_notes(text, len(orders))


MANY_RULES = "".join(f"- Never moor at berth {n} after dark.\n" for n in range(300))


@pytest.mark.parametrize("heading", ["Rules", "Decisions", "Harbour"])
def test_many_rules_do_not_push_out_who_the_agent_is(heading):
    who = "## Who I am\n\n- Luna, the assistant of a ferry company.\n"
    kept = budget_notes(f"{TRIVIA}\n## {heading}\n\n{MANY_RULES}\n{who}", 4000)
    assert who in kept
    assert "harbour cat" not in kept
    assert kept.count("Never moor") == kept.count("after dark.\n") > 90


def test_an_overview_keeps_its_start_unless_all_the_rules_can_stay():
    overview = "## Project overview\n\n" + "".join(f"- Part {n} of the booking site is in Go.\n" for n in range(60))
    text = f"{overview}\n## Rules\n\n{MANY_RULES}"
    assert "Part 0 " in budget_notes(text, 4000)
    assert "Part 59 " not in budget_notes(text, 4000)
    assert MANY_RULES in budget_notes(text, len(MANY_RULES) + 40)


def test_a_rule_too_long_for_the_room_goes_whole_where_others_fill_it():
    kept = budget_notes(f"## Rules\n\n- Never sail {'far ' * 400}unless Mara says so.\n{MANY_RULES}", 1000)
    assert "Never sail" not in kept
    assert kept.count("Never moor") > 20


def test_rows_of_a_log_stay_under_their_header_and_the_header_never_alone():
    rows = "".join(f"| 2026-03-{day:02} | The ferry sailed on time. |\n" for day in range(1, 29))
    for limit in range(40, 700, 23):
        kept = budget_notes(f"## Session log\n\n| Day | Event |\n|---|---|\n{rows}", limit)
        assert ("| Day |" in kept) == ("| 2026" in kept)


@pytest.mark.parametrize("needed", ["## Tools\n\n- `npm run lint`\n", "## Mission\n\n- A ferry desk.\n"])
def test_what_each_turn_needs_stays_ahead_of_facts_that_come_first(needed):
    facts = "".join(f"## Pier {number}\n\n- Red.\n\n" for number in range(300))
    assert needed in budget_notes(f"# Notes\n\n{facts}{needed}", 1000)
