"""Ways in which text was once lost, or a change refused."""

import json
import re
import time

import pytest
from faults import LOG, assert_each_once, over_budget, settled_pass, visible
from scratch import DECISIONS, SMALL, entries, notes, problems

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper.run import Watching, report_failure
from vaultkeeper.markdown.text import body
from vaultkeeper.report import Problem, Watcher
from vaultkeeper.vault.folder import Vault

PATCH = "- Close every XML tag. #patch\n"


def purge(vault):
    vault.command("purge", "--to", "new")
    vault.command("purge", "--apply")


@pytest.mark.parametrize(("old", "new"), [("crew.\n\n", "crew.\n- Answer in a day.\n"), ("\n---\n", "")])
def test_an_undone_purge_returns_a_lesson_whose_place_has_changed(vault, old, new):
    vault.write("notes.md", SMALL)
    vault.write("charter.md", f"## Rules\n- Be kind to the crew.\n{PATCH}---\n## Other\nText.\n")
    vault.configure(charter="charter.md")
    purge(vault)
    vault.write("charter.md", vault.read("charter.md").replace(old, new))
    vault.undo()
    assert PATCH in vault.read("charter.md").partition("## Other")[0]


@pytest.mark.needs("replace while open")
def test_late_text_returns_to_a_charter_that_a_glob_names(vault):
    vault.write("notes.md", SMALL)
    vault.configure(charter="Charters/*.md")
    with vault.write("Charters/pilot.md", f"## Rules\n\n{PATCH}- Be kind.\n").open("ab") as held:
        purge(vault)
        held.write(b"- The pier shuts at five.\n")
    settled_pass(vault)
    assert vault.read("Charters/pilot.md").endswith("- Be kind.\n- The pier shuts at five.\n")


@pytest.mark.parametrize("different", [1, 3, 45])
def test_new_entries_that_repeat_archived_ones_survive_without_the_link_line(vault, different):
    log = [
        f"- Checked mooring line {'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRS'[n % different]}.\n" for n in range(45)
    ]
    over_budget(vault, log).keep()
    vault.write("notes.md", re.sub(r"Older entries.*\n", "", vault.read()) + "".join(log))
    settled_pass(vault)
    assert visible(vault).count("Checked mooring line") == 90


def test_an_old_copy_of_an_archive_note_loses_nothing_after_many_rotations(vault):
    log = [f"- 2026-03-01: sailing S{n:04} left on time with a full deck of cars.\n" for n in range(280)]
    over_budget(vault, log[:30]).keep()
    [archive] = vault.archive_notes()
    old = vault.read(archive)
    for start in range(30, 280, 10):
        vault.append("".join(log[start : start + 10]))
        settled_pass(vault)
    vault.write(archive, old)
    settled_pass(vault)
    assert_each_once(vault, log)


def test_undo_returns_entries_to_their_log_in_a_reordered_note(vault):
    over_budget(vault).keep()
    top = vault.read().partition("# Notes")[0]
    vault.write("notes.md", f"{top}## Session log\n\n- 2026-08-01: much was done.\n\n{DECISIONS}")
    vault.undo()
    assert body(vault.read()) == f"## Session log\n\n{''.join(LOG[:36])}- 2026-08-01: much was done.\n\n{DECISIONS}"


def test_undo_takes_the_latest_change_after_the_clock_was_set_back(vault, tmp_path):
    over_budget(vault).keep()
    [record] = tmp_path.glob("state/*/undo/*")
    record.rename(record.with_name(f"{time.time_ns() + 10**15:020}{record.name[20:]}"))
    second = vault.read() + "".join(entries(20, 44))
    vault.write("notes.md", second)
    vault.keep()
    vault.undo()
    assert vault.read() == second


def test_a_log_with_an_undated_backlog_is_not_refused(vault):
    backlog = [
        f"- Fixed ticket {n}, which had caused trouble twice while nobody had written it down.\n" for n in range(99)
    ]
    vault.write("notes.md", notes([*backlog, "\nMoved servers here.\n\n", *entries(12), "- Ordered rope.\n" * 3]))
    assert problems(vault.keep()) == []
    assert_each_once(vault, backlog)


@pytest.mark.parametrize(
    "syntax", ["%% vaultkeeper rotation 999999999, entries: 1 %%", "Older entries: [[elsewhere]] (rotation 999)"]
)
@pytest.mark.parametrize("position", [3, 43])
def test_our_own_syntax_in_a_fence_is_only_text(vault, syntax, position):
    log = entries(70)
    log[position] += f"```\n{syntax}\n```\n"
    over_budget(vault, log[:44]).keep()
    vault.append("".join(log[44:]))
    assert problems(settled_pass(vault)) == []
    assert_each_once(vault, log)
    assert "(rotation 2)" in vault.read()


def test_the_hook_ends_a_dismissal_when_a_pass_would(vault):
    vault.write("notes.md", SMALL)
    digest = vault.write("digest.md", "- Shipped.\n", age=10**7)
    vault.configure(layers={"digest": {"path": "digest.md", "every": "7d"}})
    [problem] = vault.keep().problems
    dismiss(Vault.open(vault.root), problem.id, None)
    start = json.dumps({"hook_event_name": "SessionStart"})
    assert "systemMessage" not in json.loads(vault.command("hook", stdin=start).stdout)
    digest.unlink()
    assert "digest has vanished" in json.loads(vault.command("hook", stdin=start).stdout)["systemMessage"]


def test_a_problem_that_only_the_watcher_sees_can_be_dismissed(vault):
    vault.write("notes.md", SMALL)
    problem, opened = (
        Problem("over_budget", "warning", "assistant", "(restless)", "never still", ""),
        Vault.open(vault.root),
    )
    watching = Watching(Watcher("id", "host", None), lambda _: False, problems=[problem])
    with opened.state.lock("watcher"):
        opened.state.write("watcher", {"running": True})
        vault.keep(watching=watching)
        vault.command("dismiss", problem.id)
        assert [each.dismissed for each in vault.keep(watching=watching).problems] == [True]


def test_a_failing_pass_of_the_watcher_can_be_dismissed(vault):
    vault.write("notes.md", SMALL)
    failure, opened = Problem("notes", "error", None, "pass", "the vault can't be kept", ""), Vault.open(vault.root)
    report_failure(opened, failure, time.time())
    dismiss(opened, failure.id, None)
    assert report_failure(Vault.open(vault.root), failure, time.time()).open_problems == []
