"""Alive is not used."""

import time

import pytest
from scratch import SMALL, problems
from transcript_rows import append, turn

from vaultkeeper import record_use
from vaultkeeper.wording import DAY, HOUR, WEEK

SOURCES = [{"jsonl": "logs/a.jsonl", "time": "timestamp"}, {"claude_code": "logs"}]


@pytest.fixture(autouse=True)
def _notes(vault):
    vault.write("notes.md", SMALL)


def state(vault, later=0):
    return vault.keep(later=later).agents[0].activity.state


@pytest.mark.parametrize("usage", SOURCES)
def test_the_last_use_outlives_its_source(vault, usage):
    log = append(vault / "logs/a.jsonl", turn(at=time.time() - 10 * WEEK - HOUR))
    vault.write("beat", "")
    vault.configure(usage=usage, heartbeat="beat")
    for remove in (log.unlink, log.parent.rmdir, lambda: record_use(vault.root)):
        [message] = problems(vault.keep(), "idle")
        assert "alive, but nobody has spoken to it for 10 weeks" in message
        remove()
    assert state(vault) == "used"


def test_a_use_goes_idle_with_time(vault):
    vault.configure(idle_after="3d")
    assert state(vault, 9 * DAY) == "unknown"
    vault.command("used")
    assert [state(vault, days * DAY) for days in (2, 4)] == ["used", "idle"]


def test_an_agent_that_only_machines_speak_to_does_not_stay_unknown(vault):
    append(vault / "logs/a.jsonl", turn(at=time.time(), isMeta=True))
    vault.configure(usage={"claude_code": "logs"})
    assert state(vault) == "unknown"
    [message] = problems(vault.keep(later=15 * DAY))
    assert "nobody has spoken to it for at least 15 days" in message


def test_a_source_that_cannot_be_read_is_a_problem_and_no_evidence(vault):
    vault.configure(usage={"jsonl": "gone.jsonl"})
    assert "gone.jsonl does not exist" in problems(vault.keep(), "usage")[0]
    assert state(vault, 15 * DAY) == "unknown"


def test_down_outranks_a_fresh_use(vault):
    vault.configure(heartbeat="beat", down_after="3h")
    record_use(vault.root)
    assert "does not exist" in problems(vault.keep(), "down")[0]
    vault.write("beat", "", age=2 * HOUR)
    assert [state(vault), state(vault, 2 * HOUR)] == ["used", "down"]


def test_a_paused_agent_raises_nothing(vault):
    vault.configure(heartbeat="beat", paused=True)
    report = vault.keep()
    assert (report.agents[0].paused, problems(report)) == (True, [])


def test_a_launcher_gets_the_effort_or_a_clear_refusal(vault):
    vault.configure()
    assert vault.command("effort", code=2).stdout == ""
    assert vault.command("effort", "--default", "high").stdout == "high\n"
    vault.configure(effort="low")
    assert vault.command("effort", "--default", "high").stdout == "low\n"


def test_only_a_use_after_the_pause_offers_to_resume(vault):
    vault.configure(paused=True)
    vault.command("used")
    assert vault.keep().proposals == []
    vault.command("used")
    [proposal] = vault.keep().proposals
    vault.command("accept", proposal.id)
    assert not vault.keep().agents[0].paused
