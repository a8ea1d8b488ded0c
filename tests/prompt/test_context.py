"""What an agent is given, turn by turn."""

import sys

import pytest
from scratch import DECISIONS, SMALL, entry, notes, run

from vaultkeeper import get_context

CHARTER = "".join(f"- Charter rule {number} is about the timetable.\n" for number in range(30))


@pytest.fixture(autouse=True)
def _agent(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", CHARTER)
    vault.configure(charter="charter.md")


def turn(vault, **options):
    return get_context(vault.root, session="chat", **options).text


def test_a_later_turn_gets_only_what_changed_until_a_reset(vault):
    assert CHARTER in turn(vault)
    assert turn(vault) == ""
    vault.write("notes.md", SMALL + entry(3))
    assert turn(vault) == f'<layer name="notes">\n{SMALL}{entry(3)}</layer>\n'
    assert CHARTER in turn(vault, reset=True)


def test_new_markers_are_no_change(vault):
    turn(vault)
    vault.keep()
    assert vault.read() != SMALL
    assert turn(vault) == ""


def test_a_layer_that_a_cap_cut_comes_whole_on_the_next_turn(vault):
    vault.configure(charter="charter.md", context_budget=1500)
    assert CHARTER not in turn(vault)
    assert turn(vault) == f'<layer name="charter">\n{CHARTER}</layer>\n'
    assert turn(vault) == ""


def test_a_layer_that_never_fits_is_not_sent_on_every_turn(vault):
    vault.configure(charter="charter.md", context_budget=1000)
    assert turn(vault).count("Charter rule") < turn(vault).count("Charter rule") < 30
    assert turn(vault) == ""


def test_a_raised_budget_sends_the_layer_again(vault):
    vault.configure(charter="charter.md", charter_budget=300)
    assert CHARTER not in turn(vault)
    assert turn(vault) == ""
    vault.configure(charter="charter.md")
    assert CHARTER in turn(vault)


def test_a_layer_that_vanishes_is_announced_once(vault):
    turn(vault)
    (vault / "charter.md").unlink()
    assert "[Missing: " in turn(vault)
    assert turn(vault) == ""


def test_every_cut_is_on_stderr_and_nothing_is_written(vault):
    vault.write("notes.md", notes())
    vault.configure(charter="charter.md", context_budget=1500)
    before = vault.files()
    done = vault.command("context")
    assert DECISIONS in done.stdout
    assert len(done.stdout) <= 1500
    assert "cut from the charter" in done.stderr
    assert "cut from the notes" in done.stderr
    assert vault.files() == before


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (SMALL + "<<<<<<< ours\n- one\n=======\n- two\n>>>>>>> theirs\n", "merge-conflict markers at line"),
        ("---\ntags: [a\n---\n" + SMALL, "frontmatter is broken"),
        ("---\ndurable_sections: [Decisions]\n\n" + SMALL, "frontmatter is broken"),
    ],
    ids=["conflict", "bad YAML", "unclosed"],
)
def test_notes_that_a_pass_refuses_still_reach_the_agent(vault, text, warning):
    vault.write("notes.md", text)
    for _ in range(2):
        context = get_context(vault.root)
        assert SMALL in context.text
        assert [warning in each for each in context.warnings] == [True]
    vault.write("notes.md", SMALL)
    assert get_context(vault.root).warnings == ()


def test_missing_notes_exit_3_and_the_rest_is_still_given(vault):
    (vault / "notes.md").unlink()
    answer = vault.json("context", code=3)
    assert CHARTER in answer["text"]
    assert [(layer["name"], layer["state"]) for layer in answer["layers"]] == [("charter", "ok"), ("notes", "never")]


def test_a_broken_config_is_named_to_both_sides(vault):
    get_context(vault.root)
    vault.configure(budgte=1)
    context = get_context(vault.root)
    assert context.text.startswith("[The memory config is broken")
    assert CHARTER in context.text
    assert "budgte" in context.warnings[0]


def test_an_invalid_byte_leaves_the_prompt_valid(vault):
    vault.write("notes.md", "Caf\udce9 opens at six.\n")
    assert b"Caf? opens" in get_context(vault.root).text.encode()


def test_a_turn_that_needs_no_cut_loads_no_parser(vault):
    vault.keep()
    turn(vault)
    imports = run([sys.executable, "-X", "importtime", *vault.argv("context", "--session", "a")[1:]]).stderr
    assert "vaultkeeper.features.prompt.context" in imports
    assert [name for name in ("mistune", "ruamel", "loguru", "filelock") if name in imports] == []
