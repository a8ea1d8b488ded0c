import json
import re
import time

import pytest
from scratch import DECISIONS, SMALL, STATUS, entries, notes, problems

from vaultkeeper.inbox.status_note import StatusNote
from vaultkeeper.keeper.run import Watching
from vaultkeeper.report import Watcher
from vaultkeeper.vault import system
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import DAY

CONFIG = "vaultkeeper.yaml"


def ticked(status, words):
    text, count = re.subn(rf"\[ \](?= .*{words})", "[x]", status, count=1)
    assert count, status
    return text


def tick(vault, words):
    vault.write(STATUS, ticked(vault.read(STATUS), words))


def paused(vault):
    return [agent.name for agent in Vault.open(vault.root).config.agents if agent.paused]


def watching(*busy):
    return Watching(Watcher("1234", "pier", time.time()), lambda name: name in busy)


@pytest.fixture
def idle(vault):
    """Two idle agents, and a status note that offers to pause them."""
    agents = {name: {"notes": f"{name}.md", "usage": {"jsonl": "use.jsonl"}} for name in ("ada", "bo")}
    for name in agents:
        vault.write(f"{name}.md", SMALL)
    vault.write("use.jsonl", json.dumps({"ts": time.time() - 20 * DAY}) + "\n")
    vault.configure({"agents": agents})
    vault.keep()
    return vault


def test_a_tick_is_carried_out_listed_as_done_and_undone_by_another(idle):
    config = idle.read(CONFIG)
    tick(idle, "Pause Ada")
    assert [each.agent for each in idle.keep().problems] == ["bo"]
    assert paused(idle) == ["ada"]
    tick(idle, "Undo: Paused Ada")
    assert len(idle.keep().problems) == 2
    assert idle.read(CONFIG) == config
    assert "[x]" not in idle.read(STATUS)


def test_one_box_for_many_is_one_change(idle):
    tick(idle, "All 2 are rarely used")
    assert problems(idle.keep()) == []
    assert problems(idle.keep(later=71 * DAY), "idle")
    idle.undo()
    assert "idle_after" not in idle.read(CONFIG)


@pytest.mark.parametrize("command", ["check", "undo", "dismiss", "accept"])
def test_a_tick_outlasts_a_command_that_rewrites_the_note(idle, command):
    report = idle.check()
    [rare] = (each.id for each in report.proposals if (each.kind, each.agent) == ("rarely_used", "bo"))
    if command == "undo":
        idle.command("accept", rare)
    tick(idle, "Pause Ada")
    idle.command(command, *{"dismiss": [report.problems[1].id], "accept": [rare]}.get(command, []), code=None)
    assert paused(idle) == []
    idle.keep()
    assert paused(idle) == ["ada"]


def test_a_tick_waits_while_the_notes_are_busy_and_can_be_taken_back_meanwhile(idle):
    tick(idle, "Pause all 2")
    idle.keep(watching=watching("ada", "bo"))
    assert paused(idle) == []
    idle.write(STATUS, re.sub(r"\[x\] (Pause all|Pause Bo)", r"[ ] \1", idle.read(STATUS)))
    idle.keep(watching=watching())
    assert paused(idle) == ["ada"]


@pytest.mark.needs("linux")
def test_a_tick_that_is_saved_at_the_instant_of_the_rewrite_is_kept(idle, monkeypatch):
    saves, exchange = [ticked(idle.read(STATUS), "Pause Ada")], system.exchange

    def save_first(one, other):
        if saves and other.name == STATUS:
            idle.write("saved", saves.pop()).replace(other)
        return exchange(one, other)

    monkeypatch.setattr(system, "exchange", save_first)
    idle.keep(later=DAY)
    assert not saves
    idle.keep(later=DAY)
    assert paused(idle) == ["ada"]


def test_a_tick_waits_while_the_notes_cannot_be_read(idle):
    tick(idle, "Ada is rarely used")
    (idle / "ada.md").rename(idle / ".saving")
    idle.keep(watching=watching("ada"))
    idle.keep()
    (idle / ".saving").rename(idle / "ada.md")
    assert [each.agent for each in idle.keep().problems] == ["bo"]


def test_a_tick_in_an_older_copy_of_the_note_counts(idle):
    on_the_phone = ticked(idle.read(STATUS), "Pause all 2")
    tick(idle, "Pause Bo")
    idle.keep()
    idle.write(STATUS, on_the_phone)
    idle.keep()
    assert paused(idle) == ["ada", "bo"]


def test_a_pass_for_one_agent_keeps_the_ticks_of_the_others(idle):
    tick(idle, "Pause all 2")
    tick(idle, "Dismiss all 2")
    idle.keep(only="ada")
    assert paused(idle) == ["ada"]
    assert re.findall(r"\[x\] (\w+)", idle.read(STATUS)) == ["Pause", "Dismiss"]
    idle.keep()
    assert paused(idle) == ["ada", "bo"]


def test_a_box_that_was_never_offered_does_nothing_even_once_it_is(vault):
    vault.write("notes.md", SMALL)
    vault.keep()
    vault.write("notes.md", vault.read().replace(DECISIONS, ""))
    forged = "".join(f"- [x] Dismiss `{each.id}`\n" for each in vault.check().problems)
    vault.append(forged, STATUS)
    assert all(problems(vault.keep(), "durable_lost") for _ in range(3))


def test_a_tick_that_fails_is_a_problem_until_it_works(idle):
    config = idle.read(CONFIG)
    idle.write(
        CONFIG, "agents:\n  ada: &a\n    notes: ada.md\n    usage: {jsonl: use.jsonl}\n  bo: {<<: *a, notes: bo.md}\n"
    )
    tick(idle, "Pause Ada")
    for _ in range(2):
        assert "YAML alias" in problems(idle.keep(), "answer")[0]
    idle.write(CONFIG, config)
    tick(idle, "Pause Ada")
    assert problems(idle.keep(), "answer") == []
    assert paused(idle) == ["ada"]


def test_a_declined_proposal_returns_when_that_is_revoked(idle):
    first = idle.check().proposals[0].id
    assert "only for a problem" in idle.command("dismiss", first, "--for", "1d", code=2).stderr
    for flags, is_offered in ((["--revoke"], True), ([], False), ([], False), (["--revoke"], True)):
        idle.command("dismiss", first, *flags)
        assert (first in idle.read(STATUS)) == is_offered


def test_not_checked_is_dismissed_until_there_is_a_new_gap(idle):
    tick(idle, "Stop listing what is not checked")
    idle.keep()
    assert "Not checked" not in idle.read(STATUS).split("\n\n")[0]
    tick(idle, "Pause Ada")
    idle.keep()
    assert "Not checked: paused (Ada)." in idle.read(STATUS).split("\n\n")[0]


def test_an_undone_rotation_stays_undone_until_a_tick_resumes_it(vault):
    vault.write("notes.md", notes())
    vault.keep(watching=watching())
    tick(vault, "Undo: Rotated")
    for _ in range(2):
        vault.keep(watching=watching())
        assert len(vault.read()) > 8000
    tick(vault, "rotate again")
    vault.keep(watching=watching())
    assert len(vault.read()) <= 8000


@pytest.mark.parametrize(("boxes", "stays"), [(["No, let it leave"], False), (["No, let it leave", "Keep"], True)])
def test_a_ruling_is_declined_by_a_tick_unless_it_is_accepted_too(vault, boxes, stays):
    vault.write("notes.md", notes(["- 2026-02-01: Decision: never sail in fog.\n", *entries()]))
    vault.keep()
    for box in boxes:
        tick(vault, box)
    assert vault.keep().proposals == []
    vault.append("".join(entries(100, 200)))
    vault.keep()
    assert ("in fog" in vault.read(), "in fog" in vault.archived()) == (stays, True)


def test_what_tidy_auto_did_is_not_done_again_once_it_is_undone(vault):
    closed = "".join(f"- [x] Order part {n} for the Tern.\n" for n in range(40))
    vault.write("notes.md", notes(entries(3), below=f"\n## Open threads\n\n- [ ] Paint the pier.\n{closed}"))
    vault.configure(budget=1500, tidy="auto")
    vault.keep(watching=watching())
    assert "Order part" not in vault.read()
    tick(vault, "Undo: Archived")
    for _ in range(2):
        assert "archive" in {each.kind for each in vault.keep(watching=watching()).proposals}
        assert closed in vault.read()


def test_a_paused_agent_whose_files_are_gone_raises_nothing(idle):
    (idle / "ada.md").unlink()
    assert problems(idle.keep(), "notes")
    tick(idle, "Pause Ada")
    for report in (idle.keep(), idle.keep(), idle.check()):
        assert {each.agent for each in (*report.problems, *report.notices, *report.proposals)} == {"bo"}


def test_a_tick_whose_text_has_changed_says_that_it_was_not_carried_out(vault):
    vault.write("notes.md", notes(["- 2026-02-01: From now on, never sail in fog.\n", *entries()]))
    vault.keep()
    tick(vault, "never sail in fog")
    vault.write("notes.md", vault.read().replace("in fog", "in sleet"))
    [notice] = [each.message for each in vault.keep().notices if "tick" in each.message]
    assert all(words in notice for words in ("never sail in fog", "not carried out"))


def test_the_terminal_lists_proposals_with_the_command_to_type(idle):
    said = idle.command("run").stdout
    [proposal] = re.findall(rf"vaultkeeper accept (\w+) '?{re.escape(str(idle.root))}", said)
    assert f"Ada is rarely used: warn only after 90 days. [{proposal}]" in said


@pytest.mark.parametrize(("ahead", "is_believed"), [(3600, True), (DAY, False)])
def test_only_an_expiry_that_a_watcher_could_have_written_is_believed(vault, ahead, is_believed):
    vault.write("notes.md", SMALL)
    until = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() + ahead))
    vault.write(STATUS, f'---\nvaultkeeper: status\nwatcher_id: "00"\nwatcher_until: "{until}"\n---\n')
    assert bool(StatusNote(Vault.open(vault.root)).watcher_elsewhere(time.time())) == is_believed
    assert [bool(problems(vault.keep(), "watcher")) for _ in range(2)] == [not is_believed] * 2
