import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.markdown.frontmatter import (
    FrontmatterError,
    Markers,
    body_start,
    marker_edits,
    marker_key,
    own_properties,
    read_markers,
    read_properties,
)

BODY = "# Memory\n\n---\n\ntext\n"


def note(properties):
    return f"---\n{properties}---\n{BODY}"


def tagged(text, markers):
    for start, end, replacement in reversed(marker_edits(text, markers)):
        text = text[:start] + replacement + text[end:]
    return text


@pytest.mark.parametrize(
    "front", ["", "\ufeff", "---\n---\n", "---\na: b\n...\n", "\ufeff---\r\na: b\r\n--- \r\n", "---\n# comment\n---\n"]
)
def test_the_body_starts_after_the_bom_and_the_frontmatter(front):
    assert body_start(front + BODY) == len(front)


@pytest.mark.parametrize(
    "text", ["---\n\nSome words.\n\n---\n", "---\n- a: b\n---\n", "\n---\na: b\n---\n", "---\na: b"]
)
def test_rules_around_markdown_are_no_frontmatter(text):
    assert (body_start(text), read_markers(text), read_properties(text)) == (0, Markers(), {})


@pytest.mark.parametrize(
    ("value", "names"),
    [
        (" [Log, 'To do']", ("Log", "To do")),
        ("\n- Log\n-   To do  # mine", ("Log", "To do")),
        (" Log", ("Log",)),
        ("\n  - [[#Log]]", ("[[#Log]]",)),
        (" [no, 1.10, 2026-02-30, 10:30]", ("no", "1.10", "2026-02-30", "10:30")),
        ("\n  - Note: this", ("Note: this",)),
        (" []", ()),
        ("", ()),
    ],
)
def test_a_list_is_read_in_any_spelling(value, names):
    assert read_markers(note(f"rolling_sections:{value}\n")) == Markers(None, names)


def test_only_spelling_is_ignored_when_markers_match():
    assert marker_key("[[Notes#ＳＴＲＡẞＥ: *one*|alias]]") == marker_key("strasse one")
    assert marker_key("Log 1") != marker_key("Log 2")


@pytest.mark.parametrize(
    ("text", "line"),
    [(note("a: b\nc: [d\n"), 3), (note("a: b\n\tc: d\n"), 3), ("---\ndurable_sections: [Log]\n\n## Log\n", 1)],
)
def test_broken_frontmatter_is_refused_with_its_line(text, line):
    with pytest.raises(FrontmatterError, match=f"line {line}:"):
        read_markers(text)


def test_properties_are_given_as_written_and_a_broken_one_hides_no_other():
    front = "bad: 2026-02-30\ntitle: a: b\ncontent:\n- [[a#b|c]]\n- no\nopen: [a\nhandler: {{date}}\nto: see [[a: b]]\n"

    assert read_properties("\ufeff" + note(front)) == {
        "bad": "2026-02-30",
        "content": ["[[a#b|c]]", "no"],
        "handler": "{{date}}",
        "to": "see [[a: b]]",
    }


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.text("aé📝 #:,[]{}'\"\\-*&!|<>%"))
def test_our_own_properties_are_read_back(value):
    text = own_frontmatter("archive", {"agent": value})

    assert own_properties(text, "archive")["agent"] == value
    assert own_properties(text, "status") is None


def test_our_note_is_known_in_any_spelling_of_yaml():
    text = note("'vaultkeeper': review # ours\r\nagents: >-\r\n  one\r\n  two\r\nmodel: 4.10\r\ntags:\r\n  - a\r\n")

    assert own_properties(text, "review") == {"vaultkeeper": "review", "agents": "one two", "model": "4.10"}


def test_new_frontmatter_follows_the_bom_and_the_line_ends():
    assert tagged("\ufeff# A\r\n", Markers(("A",), ())) == (
        '\ufeff---\r\ndurable_sections: ["A"]\r\nrolling_sections: []\r\n---\r\n# A\r\n'
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("durable_sections: [A]  # mine\n", 'durable_sections: [A, "B"]  # mine\n'),
        ("durable_sections:\n    - a # mine\n", 'durable_sections:\n    - a # mine\n    - "B"\n'),
        ("durable_sections: A\n", 'durable_sections: ["A", "B"]\n'),
        ("durable_sections:\n", 'durable_sections: ["A", "B"]\n'),
        ("durable_sections:\n- Gone\n", 'durable_sections: ["A", "B"]\n'),
        ("durable_sections: [a, b]\n", "durable_sections: [a, b]\n"),
    ],
)
def test_only_the_markers_change(before, after):
    above, below = "# mine\ndraft: no\ntags:\n    - 'x'\n", "# why\nmade: {{date}}\nat: 10:30\nby: caf\udce9\n"

    assert tagged(note(above + before + below), Markers(("A", "B"))) == note(above + after + below)


def test_frontmatter_on_one_line_is_not_rewritten():
    with pytest.raises(FrontmatterError, match="safely"):
        marker_edits(note("{a: b}\n"), Markers(("A",)))


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(st.text("aé작📝 #:,[]{}'\"\\-*&!|>%\t\x85\u2028\udce9", min_size=1), max_size=3))
def test_any_heading_can_be_a_marker(names):
    text = tagged(note("a: b\n"), Markers(tuple(names)))

    assert [*map(marker_key, read_markers(text).durable)] == [*map(marker_key, names)]
    assert len(YAML(typ="safe").load(text[4 : body_start(text) - 4])["durable_sections"]) == len(names)
    assert marker_edits(text, Markers(tuple(names))) == []


def test_importing_and_reading_our_own_properties_loads_no_parser():
    text = own_frontmatter("status", {"watcher_until": "2026-03-04T10:30:00+01:00", "watcher": "Andy's Mac"})
    program = (
        "import sys, vaultkeeper.markdown.dates, vaultkeeper.markdown.frontmatter as own;"
        f"assert own.own_properties({text!r}); print(*sys.modules)"
    )

    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()

    assert {"yaml", "ruamel.yaml", "frontmatter", "mistune"}.isdisjoint(loaded)


@given(st.lists(st.text(" a#:,[]{}'\"\\\t\n\x85é\u2028", max_size=6), max_size=3), st.sampled_from(["\n", "\r\n"]))
@settings(derandomize=True, max_examples=150, deadline=None)
def test_our_own_spelling_of_the_markers_is_read_as_yaml_reads_it(names, eol):
    def read(comment):
        listed = ", ".join(f'"{name}"' for name in names)
        try:
            return read_markers(
                f'---{eol}durable_sections: [{listed}]{eol}rolling_sections: ["Log"]{comment}{eol}---{eol}'
            )
        except FrontmatterError:
            return None

    assert read("") == read(" # only YAML reads this")
