"""Old local state is brought to today's shape once, and stored paths follow a move by their type."""

import json
import os
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from scratch import unpack

from vaultkeeper.markdown.text import FilePath
from vaultkeeper.vault.history import History, rename_in_history
from vaultkeeper.vault.state import FORMAT, State

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("release", ["version-1", "version-2", "tidied-2"])
def test_one_pass_upgrades_every_file_and_keeps_the_age_of_the_journal(vault, release):
    unpack(STORED / release, vault)
    folder = State(vault.root).folder
    record = next(folder.glob("undo/*.json"))
    written = int(time.time()) - 5000
    os.utime(record, (written, written))
    vault.check()
    assert {json.loads(file.read_text())["version"] for file in folder.rglob("*.json")} == {FORMAT}
    assert record.stat().st_mtime == written


class Memo(NamedTuple):
    path: FilePath = ""
    quote: str = ""


def test_a_path_in_a_memo_follows_each_move_and_text_that_looks_like_it_stays(vault):
    state = State(vault.root)
    history = History()
    history.keep_memo("memo", Memo("Luna/notes.md", "Luna/notes.md"))
    history.store(state)
    rename_in_history(state, {"Luna": "Moon"}, {})
    rename_in_history(state, {"Moon/notes.md": "Moon/memory.md"}, {})
    assert History.load(state).memo("memo", Memo) == Memo("Moon/memory.md", "Luna/notes.md")
