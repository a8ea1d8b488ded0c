"""How long the watcher goes by a remote layer's answer. The clock is passed in."""

import pytest

from vaultkeeper.config.settings import Layer
from vaultkeeper.config.trust import remote_grant
from vaultkeeper.daemon.schedule import RENEW_AFTER, RETRY_AFTER, RemoteAnswers
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State

TIDES = Layer("tides", command=("tides",))
HIGH, DOWN = Reading("- The tide is high."), Reading(trouble="It is down.")


@pytest.fixture
def opened(vault):
    vault.configure(layers={"tides": {"command": ["tides"]}})
    State(vault.root).write("trust", {"grants": [remote_grant(TIDES).key]})
    return Vault.open(vault.root)


@pytest.fixture
def answers(opened):
    answers = RemoteAnswers()
    answers.adopt(opened, {TIDES: HIGH}, 0)
    return answers


def test_a_layer_is_asked_again_in_time_and_never_twice_at_once(answers):
    assert answers.take_due(RENEW_AFTER - 1) == []
    assert answers.take_due(RENEW_AFTER) == [TIDES]
    assert answers.take_due(9 * RENEW_AFTER) == []
    assert not answers.record({TIDES: HIGH}, 9 * RENEW_AFTER)
    assert answers.take_due(10 * RENEW_AFTER) == [TIDES]


def test_single_failures_are_not_believed(answers, opened):
    for now, reading in enumerate([DOWN, HIGH, Reading(""), HIGH]):
        assert not answers.record({TIDES: reading}, now)
        assert answers.known(opened) == {TIDES: HIGH}


def test_a_second_failure_is_believed_and_the_recovery_is_seen_soon(answers, opened):
    answers.record({TIDES: DOWN}, 0)
    assert answers.take_due(RETRY_AFTER) == [TIDES]
    assert answers.record({TIDES: DOWN}, RETRY_AFTER)
    assert answers.known(opened) == {TIDES: DOWN}
    assert answers.take_due(2 * RETRY_AFTER) == [TIDES]
    assert answers.record({TIDES: HIGH}, 2 * RETRY_AFTER)


def test_a_layer_that_loses_its_trust_is_forgotten(answers, opened):
    opened.state.remove("trust")
    assert answers.known(Vault.open(opened.root)) == {}
    assert not answers.record({TIDES: DOWN}, 1)
    assert answers.take_due(RENEW_AFTER) == []
