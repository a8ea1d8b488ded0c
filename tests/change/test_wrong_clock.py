"""One pass with a wrong clock ages nothing."""

import os
import time

import pytest
from faults import LOG, over_budget, settled_pass
from scratch import DECISIONS

from vaultkeeper.wording import DAY


def pass_at(vault, monkeypatch, days):
    real = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real() + days * DAY)
        return vault.keep()


@pytest.mark.parametrize("days", [40, 4000, -4000])
def test_undo_outlasts_a_wrong_clock(vault, monkeypatch, days):
    over_budget(vault).keep()
    for offset in (days, days, 0):
        pass_at(vault, monkeypatch, offset)
    vault.undo()
    assert "".join(LOG) in vault.read()


def test_a_change_that_was_made_while_the_clock_was_behind_can_be_undone(vault, monkeypatch, tmp_path):
    over_budget(vault).check()
    pass_at(vault, monkeypatch, -4000)
    [record] = tmp_path.glob("state/*/undo/*")
    os.utime(record, (time.time() - 4000 * DAY,) * 2)
    for days in (0, 1.5, 3):
        pass_at(vault, monkeypatch, days)
    vault.undo()
    assert "".join(LOG) in vault.read()


def test_time_that_has_really_passed_counts_on_a_later_day(vault, monkeypatch, tmp_path):
    over_budget(vault).keep()
    for days in (40, 47):
        pass_at(vault, monkeypatch, days)
    assert list(tmp_path.glob("state/*/undo/*")) == []


def test_the_archive_is_still_guarded_against_an_old_copy(vault, monkeypatch):
    over_budget(vault).keep()
    pass_at(vault, monkeypatch, 40)
    name = vault.archive_notes()[0]
    vault.write(name, vault.read(name).partition("%% vaultkeeper")[0])
    settled_pass(vault)
    assert LOG[0] in vault.archived()


def test_the_text_of_an_unanswered_loss_is_kept(vault, monkeypatch):
    over_budget(vault).keep()
    vault.write("notes.md", vault.read().replace(DECISIONS, ""))
    for days in (0, 40, 0):
        pass_at(vault, monkeypatch, days)
    assert DECISIONS.strip().splitlines()[-1] in vault.archived()
