import json
import time

import pytest
from scratch import DECISIONS, SMALL, STATUS, entries, entry, notes, problems

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper import run
from vaultkeeper.keeper.features import checks
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.report import Proposal
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.journal import newest_first
from vaultkeeper.vault.state import by_name, restored
from vaultkeeper.wording import DAY

BULKY = "\n## Timetable\n\n" + "".join(f"- Crossing {n} leaves the north pier, weather allowing.\n" for n in range(200))


def test_the_log_is_brought_to_85_percent_of_its_room(vault):
    vault.write("notes.md", notes())
    report = vault.keep()
    log = sum(len(each) for each in entries() if each in vault.read())
    room = 8000 - (len(vault.read()) - log)
    assert 0.85 * room - len(entry(0)) < log <= 0.85 * room
    assert report.agents[0].notes.rotated == sum(each in vault.archived() for each in entries())


def test_each_entry_goes_to_its_own_month(vault):
    vault.write("notes.md", notes())
    vault.configure()
    vault.keep()
    assert "".join(entries(31)) in vault.read("Memory archive/pilot/pilot 2026-03.md")
    assert "".join(entries(30, 31)) in vault.read("Memory archive/pilot/pilot 2026-04.md")


def test_too_much_durable_text_is_said_on_every_pass_with_amount_and_largest_sections(vault):
    vault.write("notes.md", notes(below=BULKY))
    vault.configure(keep_entries=3)
    for _ in range(2):
        [message] = problems(vault.keep())
        assert f"{len(vault.read()) - 8000:,} characters over budget" in message
        assert 'most of all "Timetable"' in message
    assert [each for each in entries() if each in vault.read()] == entries()[-3:]
    assert BULKY in vault.read()


@pytest.mark.parametrize(
    ("loader", "dropped"),
    [
        ("tail", '"Profile" and "Decisions" are not being sent'),
        ("head", 'drops part of "Session log".'),
    ],
)
def test_a_check_names_what_the_loader_is_dropping(vault, loader, dropped):
    vault.write("notes.md", notes())
    vault.configure(loader=loader)
    assert dropped in problems(vault.check())[0]


@pytest.mark.parametrize("mode", ["check", "dry_run"])
def test_looking_writes_nothing_in_the_vault(vault, mode):
    vault.write("notes.md", notes())
    before = vault.files()
    getattr(vault, mode)()
    assert vault.files() == before


@pytest.mark.parametrize(
    "line",
    [
        "  - **Next steps:**\n    - order the new winch\n",
        "  - Follow-up: order the new winch\n",
        "  - 할 일: order the new winch\n",
    ],
)
def test_a_follow_up_that_leaves_is_quoted_with_a_link_for_a_month(vault, line):
    vault.write("notes.md", notes([entry(0) + line, *entries(200, 1)]))
    vault.configure()
    [notice] = vault.keep().notices
    assert "order the new winch" in notice.message
    assert notice.link == "Memory archive/pilot/pilot 2026-03.md"
    assert [len(vault.keep(later=days * DAY).notices) for days in (29, 31)] == [1, 0]


def test_entries_under_a_durable_heading_are_pointed_out_not_moved(vault):
    stray = "\n## Guidelines\n\n- Be brief.\n" + "".join(entries(20, 300))
    vault.write("notes.md", notes(below=stray))
    assert "20 log-like entries" in vault.keep().notices[0].message
    assert stray in vault.read()


def test_one_agent_is_served_alone_but_the_status_note_shows_all(vault):
    for name in ("a", "b"):
        vault.write(f"{name}.md", notes())
    vault.configure({"agents": {"ada": {"notes": "a.md"}, "bo": {"notes": "b.md"}}})
    report = vault.keep(only="Ada")
    assert ([agent.name for agent in report.agents], report.problems) == (["ada"], [])
    assert vault.read("b.md") == notes()
    assert "Bo: the notes are" in vault.read(STATUS)


def test_a_problem_keeps_its_id_and_its_start(vault):
    vault.write("notes.md", SMALL)
    vault.configure(charter="charter.md")
    [first], [second] = vault.keep().problems, vault.keep(later=3 * DAY).problems
    assert (second.id, second.since) == (first.id, first.since)


def test_a_dismissal_ends_when_the_problem_gets_worse_or_its_time_is_up(vault):
    vault.write("notes.md", notes(below=BULKY))
    report = vault.keep()
    [problem] = report.problems
    dismiss(Vault.open(vault.root), problem.id, report.at + DAY)
    assert [bool(problems(vault.keep(later=days * DAY))) for days in (0, 2)] == [False, True]
    dismiss(Vault.open(vault.root), problem.id, None)
    vault.append("- One more crossing.\n")
    assert problems(vault.keep()) == []
    vault.append(BULKY.replace("Timetable", "Fares"))
    assert problems(vault.keep())


def test_a_tick_in_the_status_note_dismisses(vault):
    vault.write("notes.md", SMALL)
    vault.configure(charter="charter.md")
    vault.keep()
    vault.write(STATUS, vault.read(STATUS).replace("- [ ]", "- [x]"))
    assert [[problem.dismissed for problem in vault.keep().problems] for _ in range(2)] == [[True], [True]]


def test_damaged_local_state_is_reported_and_the_pass_goes_on(vault):
    vault.write("notes.md", SMALL)
    vault.keep()
    (Vault.open(vault.root).state.folder / "history.json").write_text('{"version": 1, "da')
    vault.append("".join(entries(200, 3)))
    assert "damaged" in problems(vault.keep(), "state")[0]
    assert len(vault.read()) <= 8000
    assert DECISIONS in vault.read()
    assert vault.keep().problems == []


def test_a_note_with_bare_carriage_returns_is_refused_by_cause(vault):
    vault.write("notes.md", notes().replace("\n", "\r"))
    [message] = problems(vault.keep())
    assert "CR alone" in message


@pytest.mark.needs("modes")
def test_archives_follow_a_note_that_is_made_private_later(vault):
    vault.write("notes.md", notes())
    vault.keep()
    (vault / "notes.md").chmod(0o600)
    vault.keep()
    assert {(vault / name).stat().st_mode & 0o077 for name in vault.files() if name != STATUS} == {0}


def test_a_shared_charter_is_still_guarded_once_its_first_agent_is_retired(vault):
    charter = "## Rules\n\n- Never sail in fog.\n- Always count the passengers twice.\n"
    for name, text in {"a.md": SMALL, "b.md": SMALL, "charter.md": charter}.items():
        vault.write(name, text)
    agents = {name: {"notes": f"{name}.md", "charter": "charter.md"} for name in "ab"}
    vault.configure({"agents": agents})
    vault.keep()
    agents["a"]["paused"] = True
    vault.configure({"agents": agents})
    (vault / "a.md").unlink()
    assert problems(vault.keep()) == []
    vault.write("charter.md", charter.replace("Never", "Always"))
    vault.keep()
    report = vault.keep(only="b")
    [message] = problems(report)
    assert "Never sail in fog" in message
    [proposal] = report.proposals
    accept_proposals(Vault.open(vault.root), time.time(), proposal.id)
    assert (vault.read("charter.md"), problems(vault.keep())) == (charter, [])


def test_proposals_of_several_kinds_are_plain_data_and_one_operation(vault):
    log = entries(60)
    log[3] = "- 2026-03-04: Decision: dogs ride free.\n"
    vault.write("notes.md", notes(log, below=BULKY))
    proposals = vault.keep().proposals
    assert {"keep_ruling", "move_topic"} <= {each.kind for each in proposals}
    stored = [restored(Proposal, json.loads(json.dumps(by_name(each)))) for each in proposals]
    assert by_name(stored) == by_name(proposals)
    kinds = [[type(move.destination) for each in batch for move in each.moves] for batch in (stored, proposals)]
    assert kinds[0] == kinds[1]
    before = vault.read()
    opened = Vault.open(vault.root)
    records = len(list(newest_first(opened, None)))
    [operation] = accept_proposals(opened, time.time(), ",".join(each.id for each in proposals))
    assert len(operation.steps) == len(proposals)
    assert len(list(newest_first(opened, None))) == records + 1
    vault.undo()
    assert vault.read() == before


def test_no_check_writes_the_history(vault, monkeypatch):
    def watched(check):
        def find(snapshot, history, now):
            copy = history.copy()
            list(check.find(snapshot, copy, now))
            assert by_name(copy) == by_name(history)
            return check.find(snapshot, history, now)

        return check._replace(find=find)

    monkeypatch.setattr(run, "checks", lambda depth: [watched(each) for each in checks(depth)])
    vault.write("notes.md", notes(below=BULKY))
    vault.write("charter.md", "## Rules\n\n- Never sail in fog.\n- Think step by step.\n")
    vault.configure(charter="charter.md", model="old")
    assert problems(vault.keep(), "notes") == []
    vault.write("charter.md", "## Rules\n\n- Always sail in fog.\n- Think step by step.\n")
    vault.configure(charter="charter.md", model="new")
    report = vault.check()
    assert problems(report, "notes") == []
    [loss] = [each for each in report.problems if each.code == "durable_lost"]
    dismiss(Vault.open(vault.root), loss.id, None)
    assert problems(vault.check(), "notes") == []
