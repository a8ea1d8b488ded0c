"""Edits, operations and undo in any order lose no line, and no change is ever refused."""

import contextlib
import re
import shutil
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from faults import memory_lines, settle, settled_pass
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from scratch import Scratch, entries, notes, problems

from vaultkeeper.change.undo import undo
from vaultkeeper.errors import NoteError, VaultkeeperError
from vaultkeeper.inbox.review import apply_review, write_review
from vaultkeeper.keeper.run import accept_proposals
from vaultkeeper.vault.folder import Vault

ENTRIES = [
    "- {day}: sailing N{n} left.\n",
    "- {day}: N{n} was late.\n  - Fog N{n}.\n",
    "- {day}: Decision: no N{n}.\n",
    "- {day}: met Mara about N{n}.\n  - Decision: never sail N{n} at night.\n  - Checked.\n",
]
DURABLE = [
    "- Close tag N{n}. #patch\n",
    "- [x] Paint pier N{n}.\n",
    "- Berth N{n} is twelve metres long and faces west.\n",
]


class AnyHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.vault, self.count = Scratch(self.folder / "vault"), 0
        self.vault.configure(budget=1800, model="old")
        self.vault.write("notes.md", notes(entries(12)))
        self.wanted = memory_lines(self.vault)

    def teardown(self):
        shutil.rmtree(self.folder)

    def new(self, template, times):
        first, self.count = self.count, self.count + times
        days = ((n, date(2026, 4, 1) + timedelta(n)) for n in range(first, self.count))
        return "".join(template.format(n=n, day=day) for n, day in days)

    def save(self, text):
        self.vault.write("notes.md", text)
        self.wanted |= memory_lines(self.vault, "notes.md")

    def under(self, heading, text):
        self.save(
            re.sub(rf"(## {heading}\n(?:(?!## ).*\n)*?)(?=\n*(?:## |\Z))", lambda m: m[1] + text, self.vault.read())
        )

    @rule(template=st.sampled_from(ENTRIES), times=st.sampled_from([1, 25]))
    def log(self, template, times):
        self.under("Session log", self.new(template, times))

    @rule(template=st.sampled_from(DURABLE), times=st.sampled_from([1, 12]))
    def remember(self, template, times):
        self.under("Profile", self.new(template, times))

    @rule(turns=st.integers(1, 2))
    def reorder(self, turns):
        top, *sections = re.split(r"(?m)^(?=## )", self.vault.read())
        self.save(top + "".join(each.rstrip() + "\n\n" for each in sections[turns:] + sections[:turns]))

    @rule()
    def drop_the_link_line(self):
        self.save(re.sub(r"Older entries.*\n", "", self.vault.read()))

    @rule()
    def save_an_old_copy(self):
        self.log(ENTRIES[1], 25)
        old = self.vault.read()
        self.keep()
        self.save(old)

    @rule()
    def drop_a_ruling_and_put_it_back(self):
        self.keep()
        self.save(re.sub(r"- Decision \d.*\n", "", self.vault.read(), count=1))
        if ids := [each.id for each in settled_pass(self.vault).proposals if each.kind == "put_back"]:
            accept_proposals(Vault.open(self.vault.root), time.time(), ",".join(ids))

    @rule(number=st.integers(0, 3))
    def undo_an_older_change(self, number):
        settle(self.vault)
        with self.vault.locked() as locked:
            if done := locked.history.agents.get("pilot") and locked.history.agents["pilot"].done[number:]:
                undo(locked, change=done[0].change)

    @rule()
    def keep(self):
        report = settled_pass(self.vault)
        assert [each for code in ("notes", "marker", "durable_lost") for each in problems(report, code)] == []

    @rule(stride=st.integers(1, 2))
    def accept(self, stride):
        if ids := [each.id for each in settled_pass(self.vault).proposals[::stride]]:
            settle(self.vault)
            accept_proposals(Vault.open(self.vault.root), time.time(), ",".join(ids))

    @rule()
    def purge(self):
        settle(self.vault)
        opened = Vault.open(self.vault.root)
        write_review(opened, opened.config.agents, "new")
        with self.vault.locked() as locked:
            apply_review(locked, None)

    @rule(times=st.integers(1, 2))
    def undo(self, times):
        for _ in range(times):
            settle(self.vault)
            with contextlib.suppress(VaultkeeperError):
                try:
                    self.vault.undo()
                except NoteError as refusal:
                    raise AssertionError(refusal) from refusal

    @invariant()
    def every_line_is_found(self):
        assert self.wanted - memory_lines(self.vault) == set()


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(max_examples=20, stateful_step_count=14)
