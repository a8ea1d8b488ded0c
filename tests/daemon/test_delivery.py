"""What each channel hears, and when. The clock is passed in."""

import json

import pytest
from loopback import Reply, serving

from vaultkeeper.daemon.alerts import LONGEST_BODY, Findings
from vaultkeeper.daemon.delivery import BETWEEN_PINGS, FIRST_RETRY, LONGEST_RETRY, Channel, Delivery, channel_at
from vaultkeeper.errors import NoteError, SourceError
from vaultkeeper.keeper.reading import Failure, channel_key, store_failures
from vaultkeeper.report import NotSent, Problem
from vaultkeeper.vault.state import State
from vaultkeeper.wording import DAY, HOUR, WEEK

EMPTY = Problem("layer", "error", "pilot", "digest", "the digest is empty", "Fill it.")
STALE = EMPTY._replace(severity="warning", title="the digest is stale")
DOWN = Problem("down", "error", "pilot", "", "the agent is down", "Start it.")
IDLE = Problem("idle", "warning", "pilot", "", "the agent is idle", "Pause it.")
LOST = Problem("durable_lost", "error", "pilot", "Decisions", '"Decisions" vanished', "Copy it back.")
LONG = Problem("over_budget", "warning", "pilot", "charter", "the charter is too long", "Shorten it.")


class Inbox:
    def __init__(self, key="phone", error=None, **options):
        self.bodies, self.attempts, self.error = [], 0, error
        self.channel = Channel(key, key, self._receive, **options)

    def _receive(self, _title, body):
        self.attempts += 1
        if self.error:
            raise self.error
        self.bodies.append(body)


@pytest.fixture
def delivery(vault):
    return Delivery(vault.root)


def heard(delivery, now, *problems, **details):
    inbox = Inbox()
    delivery.send([inbox.channel], Findings("Vault", problems, **details), now)
    return "".join(inbox.bodies)


def test_a_problem_is_told_when_it_begins_turns_into_an_error_and_clears(delivery):
    assert heard(delivery, 0) == ""
    assert heard(delivery, 1, STALE) == STALE.message
    assert heard(delivery, 2, STALE) == ""
    assert heard(delivery, 3, EMPTY) == EMPTY.message
    assert heard(delivery, 4, DOWN) == f"{DOWN.message}\nCleared: Pilot: the digest is empty."


def test_an_error_is_repeated_after_1_3_and_7_days_and_then_joins_the_summary(delivery):
    told = {hour / 24: body for hour in range(22 * 24) if (body := heard(delivery, hour * HOUR, DOWN))}
    line = "Pilot: the agent is down."
    assert told == {0: DOWN.message, **dict.fromkeys([1, 3, 7], f"Still: {line}"), 14: line, 21: line}


def test_the_reminders_that_a_sleep_passed_over_are_one(delivery):
    heard(delivery, 0, DOWN)
    assert [heard(delivery, 4 * DAY + n, DOWN) for n in range(2)] == ["Still: Pilot: the agent is down.", ""]


def test_a_warning_waits_for_the_summary_and_is_never_called_cleared(delivery):
    both = IDLE, IDLE._replace(agent="cook")
    assert heard(delivery, 0, *both) == heard(delivery, WEEK - 1, *both) == ""
    summary = heard(delivery, WEEK, *both, DOWN._replace(dismissed=True), suggestions=2)
    assert summary == "Pilot and Cook: the agent is idle.\nThe status note has 2 suggestions to tick."
    assert heard(delivery, WEEK + 1) == heard(delivery, 2 * WEEK) == heard(delivery, 2 * WEEK + 1, IDLE) == ""


def test_a_stale_layer_and_a_dismissed_error_have_no_reminder_until_the_dismissal_ends(delivery):
    heard(delivery, 0, STALE, DOWN)
    assert heard(delivery, 2 * DAY, STALE, DOWN._replace(dismissed=True)) == ""
    assert heard(delivery, 3 * DAY, STALE, DOWN) == DOWN.message


def test_a_cut_is_told_at_once_and_again_only_when_it_reaches_other_text(delivery):
    def cutting(now, *texts):
        return heard(
            delivery, now, LONG, not_sent={"pilot": [NotSent("charter", *text.split(" | ")) for text in texts]}
        )

    assert cutting(0) == ""
    assert cutting(1, "3 lines of Tools") == LONG.message
    assert cutting(2, "14 lines of Tools") == ""
    assert cutting(3, 'part of "Rules" | Rules', "14 lines of Tools") == LONG.message
    assert cutting(4, "14 lines of Tools") == cutting(5, "Rules") == ""


def test_a_loss_that_spreads_is_told_again_and_not_called_cleared(delivery):
    heard(delivery, 0, LOST)
    assert heard(delivery, 2, LOST._replace(subject="Decisions and Profile")) == LOST.message
    assert heard(delivery, 3).endswith("The text was put back, archived or given up.")


@pytest.mark.parametrize("was_alerted", [True, False])
def test_a_dismissed_loss_is_announced_once(delivery, was_alerted):
    heard(delivery, 0, *[LOST] * was_alerted)
    assert heard(delivery, 1, LOST._replace(dismissed=True)).startswith(f"Dismissed: {LOST.headline}.")
    assert heard(delivery, 2, LOST._replace(dismissed=True)) == heard(delivery, 3) == ""


def test_an_unconfirmed_problem_neither_begins_nor_clears(delivery):
    heard(delivery, 0, EMPTY)
    assert heard(delivery, 1, *(each._replace(is_unconfirmed=True) for each in (EMPTY, DOWN))) == ""


@pytest.mark.parametrize("letter", "x기🙂")
def test_an_alert_of_many_long_problems_is_short_starts_with_the_loss_and_counts_the_rest(delivery, letter):
    many = (EMPTY._replace(subject=str(n), title=f"{n} {letter * 40}", advice=letter * 5000) for n in range(200))
    body = heard(delivery, 0, *many, LOST)
    first, *middle, last = body.split("\n")
    assert len(body.encode()) <= LONGEST_BODY
    assert (first, last) == (LOST.message, f"And {200 - len(middle)} more: see the status note.")


def test_what_version_1_had_told_is_not_told_again(vault):
    (folder := State(vault.root).folder).mkdir(parents=True)
    told = {each.id: [each.headline, "error", 0] for each in (LOST, DOWN)}
    (folder / "heard.json").write_text(json.dumps({"version": 1, "data": {"phone": told}}))
    assert heard(Delivery(vault.root), 1, LOST) == "Cleared: Pilot: the agent is down."


def test_a_channel_that_is_switched_off_hears_so_once_even_across_a_restart(delivery, vault):
    pytest.importorskip("apprise")
    with serving() as server:
        delivery.send([channel_at(f"json://{server.address}/")], Findings("Vault", []), 0)
        for now in (1, 2):
            delivery.store()
            delivery = Delivery(vault.root)
            delivery.send([], Findings("Vault", [DOWN]), now)
    assert [json.loads(each.body)["title"] for each in server.requests] == ["Vault: alerts switched off"]


def test_a_dead_channel_that_is_switched_off_is_given_up_on(delivery):
    pytest.importorskip("apprise")
    with serving(Reply(status=404)) as server:
        delivery.send([channel_at(f"json://{server.address}/")], Findings("Vault", []), 0)
        lines = [line for hour in range(9) for line in delivery.send([], Findings("Vault", []), hour * HOUR)]
    assert len(server.requests) == 6
    assert [level for level, _ in lines] == ["WARNING"]
    assert (delivery.failures, delivery.wait(DAY)) == ({}, None)


def test_a_channel_that_lost_its_trust_is_not_contacted_when_it_is_removed(delivery):
    with serving() as server:
        channel = channel_at(f"json://{server.address}/")
        for channels in ([channel], [channel._replace(is_trusted=False)], []):
            assert delivery.send(channels, Findings("Vault", []), 0) == []
    assert server.requests == []


def test_a_restart_repeats_nothing(delivery, vault):
    heard(delivery, 0, EMPTY)
    delivery.store()
    assert heard(Delivery(vault.root), 1, EMPTY) == ""


def test_a_state_that_cannot_be_written_causes_no_repeats(delivery, tmp_path):
    (tmp_path / "state").touch()
    assert heard(delivery, 0, EMPTY)
    with pytest.raises(NoteError):
        delivery.store()
    assert heard(delivery, 1, EMPTY) == ""


@pytest.mark.parametrize("error", [SourceError("it is down"), ValueError("s3cr3t")])
def test_a_failed_channel_is_retried_ever_less_often_and_the_others_hear_once(delivery, error):
    failing, sound, tried = Inbox("mail", error), Inbox(), []
    channels, findings = [failing.channel, sound.channel], Findings("Vault", [EMPTY])
    for now in range(1000):
        delivery.send(channels, findings, now)
        tried += [now] * (failing.attempts - len(tried))
    assert tried[:3] == [0, FIRST_RETRY, 3 * FIRST_RETRY]
    assert tried[-1] - tried[-2] == LONGEST_RETRY
    assert "s3cr3t" not in delivery.failures["mail"].cause
    failing.error = None
    delivery.send(channels, findings, 1000 + delivery.wait(1000))
    assert failing.bodies == sound.bodies == [EMPTY.message]
    assert (delivery.failures, delivery.wait(2000)) == ({}, None)


def test_a_failed_channel_that_is_removed_is_forgotten(delivery):
    delivery.send([Inbox(error=SourceError("it is down")).channel], Findings("Vault", [EMPTY]), 0)
    delivery.send([], Findings("Vault", [EMPTY]), 1)
    assert (delivery.failures, delivery.wait(1)) == ({}, None)


def test_without_a_watcher_a_failure_is_reported_only_while_its_channel_is_configured(vault):
    url = "json://127.0.0.1:1/"
    vault.write("notes.md", "- A note.\n")
    store_failures(State(vault.root), {channel_key(url): Failure("the hook", "it is down")})
    vault.configure({"alerts": {"desktop": False, "urls": [url]}})
    assert "alert" in {problem.code for problem in vault.check().problems}
    vault.configure()
    assert vault.check().problems == []


def test_the_ping_needs_no_problem_and_is_spaced_out(delivery):
    switch = Inbox(is_ping=True)
    for now in range(3 * BETWEEN_PINGS):
        delivery.send([switch.channel], Findings("Vault", []), now)
    assert switch.attempts == 3


def test_an_untrusted_channel_hears_it_all_once_it_is_trusted(delivery):
    untrusted = Inbox(is_trusted=False)
    delivery.send([untrusted.channel], Findings("Vault", [EMPTY]), 0)
    assert (untrusted.attempts, delivery.failures) == (0, {})
    assert heard(delivery, 1, EMPTY) == EMPTY.message


def test_pausing_or_dismissing_clears_nothing(delivery):
    heard(delivery, 0, DOWN, EMPTY)
    assert heard(delivery, 1, DOWN, EMPTY._replace(dismissed=True)) == ""
    assert heard(delivery, 2, paused=["pilot"]) == ""


def test_a_removed_layer_is_announced_once_and_not_as_cleared(delivery):
    heard(delivery, 0, EMPTY, layers={"pilot": ["notes", "digest"]})
    assert heard(delivery, 1, EMPTY) == ""  # a pass that failed knows no layers
    announced = heard(delivery, 2, layers={"pilot": ["notes"]})
    assert announced == "Removed: the digest of Pilot. If that was not you, undo it in the status note."
    assert heard(delivery, 3, layers={"pilot": ["notes"]}) == ""
