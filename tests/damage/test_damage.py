from pathlib import Path

import pytest

from vaultkeeper.features.damage.checks import second_copy
from vaultkeeper.features.damage.comparing import compare
from vaultkeeper.features.damage.tracking import FileKind, TrackedFile, stray_properties
from vaultkeeper.language.failures import instead_of_memory
from vaultkeeper.note.outline import read_outline


def pairs(name):
    rows = (Path(__file__).parent / "changed_rulings.txt").read_text(encoding="utf-8").splitlines()
    return [tuple(row.split(f" {name} ")) for row in rows if f" {name} " in row]


def losses(old, new):
    note = "## Rules\n\n- Oil the winch.\n- {}\n- Lock the shed.\n".format
    return compare(TrackedFile("a.md", note(old)), note(new), read_outline, 1, FileKind())[0].losses


@pytest.mark.parametrize(("old", "new"), pairs("=="))
def test_a_reworded_ruling_is_no_loss(old, new):
    assert losses(old, new) == []


@pytest.mark.parametrize(("old", "new"), pairs("!="))
def test_a_ruling_that_says_something_else_is_a_loss(old, new):
    assert [(each.text, each.became) for each in losses(old, new)] == [(f"- {old}\n", f"- {new}\n")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Never sail in fog,\n  whatever the timetable says.", "Never sail\n  in fog, whatever the timetable says."),
        ("Never sail in fog.\n- Never sail in ice.", "Never sail in fog or ice."),
        ("Never sail in fog. Ask before spending.", "Ask before spending.\n- Never sail in fog."),
        ("Never sail in fog.\n- Do not ever sail in fog!", "Never sail in fog."),
    ],
    ids=["wrapped", "merged", "split", "deduplicated"],
)
def test_rearranged_rulings_are_no_loss(old, new):
    assert losses(old, new) == []


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("# Week\n\nError: connect ECONNREFUSED 127.0.0.1:80\n    at connect (net.js:1:2)\n", "a traceback"),
        ('Traceback (most recent call last):\n  File "a.py", line 1\n    go()\nKeyError: 3\n', "a traceback"),
        ('# Week\n```\n{\n  "error": {\n    "message": "quota"\n  }\n}\n```\n', "an error message"),
        ("sh: 1: digest: not found\n", "an error message"),
        ("502 Bad Gateway\n", "an error message"),
        ("<html><head><title>502 Bad Gateway</title></head></html>", "an error message"),
        ("错误：请求超时\n", "an error message"),
        ("Invalid API key · Please run /login\n", "a login prompt"),
        ("Your session has expired.\nPlease sign in again.\n", "a login prompt"),
        ("# {{date}}\n\n- **Mood:** {{mood}}\n\n{{ summary }}\n", "a template that never ran"),
        ("<%*\nconst week = await sum()\n%>\n## Week\n", "a template that never ran"),
        ("- Error: 429 on Monday, so we now send in batches.\n", None),
        ("Error handling moved to the importer.\n", None),
        ("Error: 429 on Monday.\n\nWe now send orders in batches.\n", None),
        ("Login page shipped on Tuesday.\n", None),
        ("# {{date}}\n\nThe ramp was repainted.\n", None),
        ('{"errors": [], "sailings": 12}', None),
    ],
)
def test_what_a_failed_job_left_is_no_memory(text, what):
    assert instead_of_memory(text) == what


def test_quoted_properties_and_repeated_lines_are_no_doubling():
    front = "---\ntags: [a]\n---\n"
    assert stray_properties(f"{front}Write this:\n\n```\n{front}```\n") == []
    assert stray_properties(f"{front}# A\n\n---\nNote: a rule above and below\n---\n") == []
    assert second_copy("- The tide was checked, as it is on every day of the year.\n" * 20) is None
