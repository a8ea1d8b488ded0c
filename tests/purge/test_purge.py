"""Proposing and retiring model patches."""

import re

import pytest
from scratch import SMALL, STATUS, problems

from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.features.purge.proposals import restore_lesson
from vaultkeeper.inbox.review import Review, apply_review, write_review
from vaultkeeper.note.passages import lesson_id
from vaultkeeper.vault.folder import Vault

REVIEW = "Purge review.md"
TAGGED = "- Spell out each port code. #patch\n"
GUESSED = "- ALWAYS output valid JSON.\n"
FACT = "- The last ferry leaves at nine.\n"
CHARTER = f"# Pilot\n\n## Rules\n\n{TAGGED}{GUESSED}{FACT}"


@pytest.fixture(autouse=True)
def _agent(vault):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", CHARTER)
    vault.configure(charter="charter.md", model="old")


def review(vault, model="new", agent=None):
    opened = Vault.open(vault.root)
    return write_review(opened, opened.config.select(agent), model)


def apply(vault, agent=None):
    with vault.locked() as locked:
        return apply_review(locked, agent)


def take_back(vault):
    vault.undo()


def restore(vault, wanted):
    with vault.locked() as locked:
        restore_lesson(locked, locked.vault.config.agents, wanted)


def mark(vault, words, box="x"):
    text, count = re.subn(rf"- \[.\] (?=.*{words})", f"- [{box}] ", vault.read(REVIEW))
    assert count
    vault.write(REVIEW, text)


def boxes(vault):
    return re.findall(r"^- \[(.)\] (\w+)", vault.read(REVIEW), re.MULTILINE)


def two_agents(vault, second_charter):
    vault.write("mate.md", SMALL)
    pilot, mate = {"notes": "notes.md", "charter": "charter.md"}, {"notes": "mate.md", "charter": second_charter}
    vault.write("log.jsonl", "")
    defaults = {"model": "old", "usage": {"jsonl": "log.jsonl", "where": {"kind": "mention"}}}
    vault.configure({"defaults": defaults, "agents": {"pilot": pilot, "mate": mate}})


@pytest.mark.parametrize("eol", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- a one\n- b two #patch\n  - its child\n- c three\n", "- a one\n- c three\n"),
        ("1. a one\n2. b two #patch\n3. c three\n", "1. a one\n2. c three\n"),
        ("First.\n\nSecond, on\ntwo lines. #patch\n\nThird.\n", "First.\n\nThird.\n"),
        ("## A\n\n- a #patch\n- b #patch\n\n## B\n\nText.\n", "## B\n\nText.\n"),
        ("- a one\n- b at the end #patch", "- a one\n"),
        ("- same #patch\n- other\n- same #patch\n", "- other\n"),
        ("- keep\n- [ ] 100%% of `[[a|b]]` · <b> ^x\udcff #patch\n", "- keep\n"),
        ("\ufeff- first #patch\n- second\n", "\ufeff- second\n"),
    ],
    ids=["children", "numbered", "paragraph", "whole list", "no line end", "twins", "markup", "BOM"],
)
def test_a_purge_cuts_only_the_lesson_and_undo_restores_every_byte(vault, before, after, eol):
    before, after = before.replace("\n", eol), after.replace("\n", eol)
    vault.write("charter.md", before)
    review(vault)
    purge = apply(vault)
    assert vault.read("charter.md") == after
    assert (purge.saved, purge.warnings) == (len(before) - len(after), [])
    assert all(line in vault.archived() for line in before.lstrip("\ufeff").splitlines() if "#patch" in line)
    take_back(vault)
    assert vault.read("charter.md") == before
    assert vault.archived() == ""


def test_the_commands_take_a_lesson_out_and_bring_it_back(vault):
    assert "2 candidates, 1 ticked" in vault.command("purge", "--to", "new").stdout
    assert f"saves {len(TAGGED)} characters" in vault.command("purge", "--apply").stdout
    assert "port code" in vault.json("recall", "port")["results"][0]["text"]
    assert "was applied on" in vault.command("purge", "--apply", code=2).stderr
    vault.command("purge", "--restore", "port CODE")
    assert vault.read("charter.md") == CHARTER
    assert "one of" in vault.command("purge", "--apply", "--to", "new", code=2).stderr


def test_one_of_several_is_restored_by_words_that_only_it_has(vault):
    review(vault)
    mark(vault, "JSON")
    apply(vault)
    with pytest.raises(VaultkeeperError, match="Several"):
        restore(vault, "out")
    restore(vault, "JSON")
    assert (GUESSED in vault.read("charter.md"), GUESSED in vault.archived()) == (True, False)
    take_back(vault)
    assert (GUESSED in vault.read("charter.md"), GUESSED in vault.archived()) == (False, True)
    take_back(vault)
    assert vault.read("charter.md") == CHARTER


def test_a_patch_for_the_new_model_is_left_out(vault):
    vault.write("charter.md", "- Newer one. #patch/gpt-9-1\n- Older one. #patch/gpt-8\n")
    review(vault, "GPT-9.1")
    assert boxes(vault) == [("x", "Older")]


def test_an_edited_lesson_is_spared_by_name(vault):
    review(vault)
    vault.write("charter.md", edited := CHARTER.replace("port code", "port name"))
    [spared] = apply(vault).warnings
    assert 'Spared "Spell out each port code."' in spared
    assert vault.read("charter.md") == edited


def test_a_review_saved_with_crlf_still_applies_once(vault):
    review(vault)
    vault.write(REVIEW, vault.read(REVIEW).replace("\n", "\r\n"))
    assert apply(vault).retired == 1
    with pytest.raises(VaultkeeperError, match="was applied"):
        apply(vault)


def test_a_guess_that_was_left_unticked_is_shown_apart_next_time(vault):
    review(vault)
    apply(vault)
    review(vault, "newer")
    assert re.search(r"### You left these unticked before\n\n- \[ \] ALWAYS", vault.read(REVIEW))


def test_a_new_review_keeps_the_owners_choices(vault):
    review(vault)
    mark(vault, "JSON")
    mark(vault, "port code", " ")
    for model in ("new", "newer"):
        assert review(vault, model).warnings == []
        assert boxes(vault) == [(" ", "Spell"), ("x", "ALWAYS")]


def test_a_tick_that_lapses_is_named(vault):
    review(vault)
    mark(vault, "JSON")
    vault.write("charter.md", CHARTER.replace("JSON.", "JSON. #fact"))
    assert ["valid JSON" in each for each in review(vault).warnings] == [True]


def test_a_review_for_another_agent_does_not_wipe_the_ticks(vault):
    vault.write("other.md", TAGGED)
    two_agents(vault, "other.md")
    review(vault, agent="pilot")
    mark(vault, "JSON")
    with pytest.raises(VaultkeeperError, match="holds your ticks for Pilot"):
        review(vault, agent="mate")
    with pytest.raises(VaultkeeperError, match="nothing to apply for mate"):
        apply(vault, "mate")
    assert apply(vault).retired == 2


def test_a_review_can_be_applied_one_agent_at_a_time(vault):
    vault.write("other.md", TAGGED + FACT)
    two_agents(vault, "other.md")
    review(vault)
    assert apply(vault, "pilot").retired == 1
    assert TAGGED in vault.read("other.md")
    rest = apply(vault)
    assert (rest.retired, rest.warnings) == (1, [])
    assert "Applied on" in vault.read(REVIEW)


@pytest.mark.needs("symlinks")
@pytest.mark.parametrize("name", ["charter.md", "link.md"])
def test_a_shared_charter_is_proposed_and_cut_once(vault, name):
    (vault / "link.md").symlink_to("charter.md")
    two_agents(vault, name)
    assert len(review(vault).ticks) == 2
    assert vault.read(REVIEW).count("port code") == 1
    assert apply(vault).retired == vault.archived().count(TAGGED) == 1
    take_back(vault)
    assert vault.read(name) == CHARTER


def test_a_review_for_one_agent_warns_that_its_charter_is_shared(vault):
    two_agents(vault, "charter.md")
    assert ["shared with Mate" in each for each in review(vault, agent="pilot").warnings] == [True]


def test_retiring_most_of_a_section_is_no_loss_even_if_it_was_just_tagged(vault):
    lessons = "".join(f"- Lesson {word} props up the model that we had.\n" for word in ("one", "two", "three"))
    vault.write("notes.md", f"## Lessons\n\n{lessons}{FACT}\n{SMALL}")
    vault.keep()
    vault.write("notes.md", vault.read().replace("we had.", "we had. #patch"))
    review(vault)
    assert apply(vault).retired == 4
    assert problems(vault.keep()) == []
    take_back(vault)
    assert problems(vault.keep()) == []
    assert vault.read().count("props up") == 3


@pytest.mark.parametrize(
    ("path", "settings", "why"),
    [("prompt.yaml", {"charter": "prompt.yaml"}, "no Markdown note"), ("notes.md", {"rotate": False}, "rotate: false")],
)
def test_a_file_that_may_not_be_changed_is_not_proposed(vault, path, settings, why):
    vault.write(path, CHARTER)
    vault.configure(**settings)
    proposal = review(vault)
    assert proposal.ticks == []
    assert [why in each for each in proposal.warnings] == [True]


def test_a_charter_given_as_a_glob_is_its_newest_file(vault):
    vault.configure(charter="chart*.md")
    review(vault)
    assert apply(vault).retired == 1


def test_a_file_that_cannot_be_read_leaves_the_review_open(vault):
    review(vault)
    (vault / "charter.md").rename(vault / "away.md")
    assert "no file that can be read" in vault.command("purge", "--apply", code=3).stderr
    (vault / "away.md").rename(vault / "charter.md")
    assert apply(vault).retired == 1


def test_someone_elses_note_of_that_name_is_left_alone(vault):
    vault.write(REVIEW, "My own thoughts.\n")
    with pytest.raises(NoteError, match="not written by vaultkeeper"):
        review(vault)
    assert vault.read(REVIEW) == "My own thoughts.\n"


def test_a_changed_model_asks_for_a_review_until_one_is_applied(vault):
    vault.keep()
    vault.configure(charter="charter.md", model="new")
    config = vault.read("vaultkeeper.yaml")
    review(vault)
    assert [REVIEW in each for each in problems(vault.keep(), "purge_due")] == [True]
    assert vault.read("charter.md") == CHARTER
    apply(vault)
    assert problems(vault.keep()) == []
    assert re.search(r"# Retired \d{4}-\d\d-\d\d: old → new\n", vault.archived())
    assert vault.read("vaultkeeper.yaml") == config


def test_a_model_that_was_reviewed_beforehand_raises_nothing(vault):
    review(vault)
    apply(vault)
    for model, count in (("old", 0), ("new", 0), ("newer", 1)):
        vault.configure(charter="charter.md", model=model)
        assert len(problems(vault.keep(), "purge_due")) == count


def test_each_lesson_remembers_its_first_model(vault):
    vault.keep()
    vault.configure(charter="charter.md", model="new")
    vault.write("charter.md", CHARTER + "- Dogs ride free.\n")
    vault.keep()
    assert [row["model"] for row in vault.json("lessons")["lessons"][:4]] == ["old", "old", "old", "new"]


def test_equal_rules_share_a_box(vault):
    vault.write("other.md", TAGGED + FACT + TAGGED)
    two_agents(vault, "other.md")
    assert review(vault).ticks == [True, False]
    assert apply(vault).retired == 3
    assert vault.read("other.md") == FACT


def changed_model(vault):
    vault.keep()
    vault.configure(charter="charter.md", model="new")
    return vault.keep()


def test_a_model_change_writes_the_review_and_nothing_goes_before_apply_is_ticked(vault):
    long = "- Spell out " + "each port code and " * 60 + "the berth. #patch\n"
    vault.write("charter.md", CHARTER + long)
    changed_model(vault)
    assert long[2:-8] in vault.read(REVIEW)
    assert ("[[Purge review]]" in vault.read(STATUS), "port code" in vault.read(STATUS)) == (True, False)
    mark(vault, "JSON")
    mark(vault, "Spell", " ")
    vault.keep()
    (vault / "charter.md").rename(vault / "away.md")
    vault.keep()
    (vault / "away.md").rename(vault / "charter.md")
    vault.keep()
    assert vault.read("charter.md") == CHARTER + long
    mark(vault, "Apply")
    vault.check()
    assert GUESSED in vault.read("charter.md")
    assert problems(vault.keep(), "purge_due") == []
    assert vault.read("charter.md") == CHARTER.replace(GUESSED, "") + long
    vault.undo()
    vault.keep()
    assert vault.read("charter.md") == CHARTER + long


def test_the_review_of_a_project_has_links_that_work_outside_obsidian(vault):
    vault.write(".git/HEAD", "ref: refs/heads/main\n")
    review(vault)
    assert "→ [charter](<charter.md>)" in vault.read(REVIEW)


def test_a_tick_that_is_saved_after_the_review_was_read_is_kept(vault):
    review(vault)
    opened = Vault.open(vault.root)
    stale = Review(opened)
    mark(vault, "JSON")
    with opened.state.lock():
        stale.replace(opened.config.agents, "newer", [])
    assert boxes(vault) == [("x", "ALWAYS")]


def test_a_model_change_leaves_someone_elses_note_alone_and_says_so(vault):
    vault.write(REVIEW, "My own thoughts.\n")
    assert problems(changed_model(vault), "answer")
    assert vault.read(REVIEW) == "My own thoughts.\n"
    (vault / REVIEW).unlink()
    assert not problems(vault.keep(), "answer")


def test_a_run_in_a_review_of_version_2_goes_whole_and_only_from_its_own_file(vault):
    run = "- Never invent fares.\n- Don't be lazy.\n- Think step by step.\n"
    for path in ("charter.md", "other.md"):
        vault.write(path, FACT + run)
    two_agents(vault, "other.md")
    head = '---\nvaultkeeper: review\nvaultkeeper_format: 1\nmodel: "new"\nagents: "07ae"\nwritten: "2026-01-01"\n---\n'
    box = (
        f"- [x] Never invent fares. · line 2 ^07ae-{lesson_id('charter.md', run)}\n    - Don't be lazy.\n    - Think.\n"
    )
    vault.write(REVIEW, head + box)
    with pytest.raises(VaultkeeperError, match="holds your ticks"):
        review(vault)
    assert apply(vault).retired == 3
    assert (vault.read("charter.md"), vault.read("other.md")) == (FACT, FACT + run)
