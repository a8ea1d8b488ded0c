"""Conservation, idempotence and undo, over generated notes and through the real pass."""

import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from faults import settled_pass, visible
from hypothesis import given, settings
from hypothesis import strategies as st
from scratch import DECISIONS, PROFILE, STATUS, Scratch, problems

from vaultkeeper.markdown.text import body, text_lines

SHAPES = {
    "bullets": ("", "- {day}: {words}\n", ["", "  - and a child\n", "\n  ```\n  ## no heading\n  ```\n"]),
    "loose bullets": ("", "* {day} {words}\n\n", [""]),
    "undated": ("", "- {words}\n", ["", "\t- and a child\n"]),
    "numbered": ("", "1. {day}: {words}\n", [""]),
    "headings": ("", "### {day}\n\n{words}\n\n", ["", "> [!note]\n> Calm sea.\n\n", "%%\nhush\n\nhush\n%%\n\n"]),
    "ruled headings": ("", "### {day}\n{words}\n\n---\n\n", [""]),
    "paragraphs": ("", "**{day}** {words}\n\n", [""]),
    "rows": ("| Date | What |\n|---|---|\n", "| {day} | {words} |\n", [""]),
}
WORDS = ["S{n} left on time.", "S{n} 배가 떠났다 🚢", "S{n} one\u2028line", "S{n} stray \udcff byte", "Tide checked."]
RARE_WORDS = ["S{n} stays #keep", "S{n} see [[Harbour]] and [the map](https://example.org)", "S{n} has an id ^b{n}"]


class Note(NamedTuple):
    text: str
    durable: list[str]
    budget: int


@st.composite
def logs(draw, title):
    head, template, tails = SHAPES[draw(st.sampled_from(sorted(SHAPES)))]
    step = draw(st.sampled_from([0, 1, 4]))
    entries = [
        template.format(day=date(2026, 1, 20) + timedelta(days=n * step), words=words.format(n=f"{title[0]}{n}")) + tail
        for n in range(draw(st.integers(8, 30)))
        for words, tail in [draw(st.tuples(st.sampled_from(WORDS * 3 + RARE_WORDS), st.sampled_from(tails)))]
    ]
    ordered = draw(st.sampled_from([entries, entries[::-1]]) | st.permutations(entries))
    return f"## {title}\n\n{head}{''.join(ordered)}"


@st.composite
def generated_notes(draw):
    titles = draw(st.sampled_from([["Session log"], ["Session log", "Changelog"]]))
    sections = draw(st.permutations([PROFILE, DECISIONS, *(draw(logs(title)) for title in titles)]))
    start = draw(st.sampled_from(["", "\ufeff"])) + draw(st.sampled_from(["", "---\ntags: [a] # mine\n---\n"]))
    text = start + "\n".join(sections)
    eol = draw(st.sampled_from(["\n", "\r\n"]))
    text = (text if draw(st.booleans()) else text.rstrip("\n")).replace("\n", eol)
    durable = [part.strip().replace("\n", eol) for part in (PROFILE, DECISIONS)]
    return Note(text, durable, int(len(text) * draw(st.sampled_from([0.3, 0.7, 0.8, 0.9, 1]))))


def rotated(note, folder):
    vault = Scratch(Path(folder) / "vault")
    vault.configure(budget=note.budget)
    vault.write("notes.md", note.text)
    report = vault.keep()
    assert problems(report, "notes") == []
    return vault, report.agents[0].notes.rotated


def assert_conserved(vault, note):
    """Only a table's header and the rules between entries may be there more often."""
    before = Counter(line for line in text_lines(body(note.text)) if "---" not in line and "| Date" not in line)
    after = Counter(text_lines(body(vault.read()) + "\n" + vault.archived()))
    assert {line: after[line] for line in before} == before
    assert all(part in vault.read() for part in note.durable)


def notes_of(vault):
    return {name: data for name, data in vault.files().items() if name.endswith(".md") and name != STATUS}


@settings(max_examples=30)
@given(generated_notes())
def test_every_line_is_in_one_place_and_a_second_pass_changes_nothing(note):
    with tempfile.TemporaryDirectory() as folder:
        vault, _ = rotated(note, folder)
        assert_conserved(vault, note)
        first = notes_of(vault)
        settled_pass(vault)
        assert notes_of(vault) == first


@settings(max_examples=25)
@given(generated_notes())
def test_undo_restores_every_byte_of_the_body(note):
    with tempfile.TemporaryDirectory() as folder:
        vault, moved = rotated(note, folder)
        if moved:
            vault.undo()
        assert body(vault.read()) == body(note.text)
        assert visible(vault) == vault.read()


@settings(max_examples=25)
@given(generated_notes())
def test_a_stale_save_changes_no_count(note):
    with tempfile.TemporaryDirectory() as folder:
        vault, _ = rotated(note, folder)
        vault.write("notes.md", note.text)
        assert problems(settled_pass(vault), "notes") == []
        assert_conserved(vault, note)


def test_a_log_of_mixed_order_rotates_though_its_rest_reads_differently(tmp_path):
    days = [20, 26, 27, 1, 19, None, 27, None, 28, None, 5, 26, 18, 21]
    log = [f"- 2026-03-{day:02}: sailing {n}\n" if day else f"- [ ] task {n}\n" for n, day in enumerate(days)]
    note = Note("## Session log\n\n" + "".join(log), [], 50)
    vault, moved = rotated(note, tmp_path)
    assert moved
    assert_conserved(vault, note)
    assert settled_pass(vault).agents[0].notes.rotated == 0
