"""Whatever a watcher reuses between passes, it says what a fresh pass over the whole vault would say."""

import os
import random
import re
import shutil
from collections import Counter
from datetime import datetime

import pytest
from scratch import DECISIONS, SMALL, STATUS, entries, entry, notes, problems
from watch_loop import QUIET, Bench

from vaultkeeper.features.activity.signs import record_use
from vaultkeeper.features.prompt.context import HOOK_CAP, record_hook
from vaultkeeper.features.tidy.checks import CACHE
from vaultkeeper.keeper.run import Watching, run_pass
from vaultkeeper.report import Watcher
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import DAY

CREW = ("cook", "mate", "purser", "stoker", "deckhand")
RULES = "## Rules\n\n- Always coil every rope.\n\n"
REFERENCE = "## Reference\n\n" + "".join(f"Berth {n} is {n + 40} metres long, with a ramp.\n\n" for n in range(130))


class Fleet:
    """Each method whose name starts with `change` is something that may happen between two passes."""

    def __init__(self, vault, seed):
        self.vault, self.random, self._entries = vault, random.Random(seed), 3
        self.agents = {name: {"notes": f"{name}/notes.md", "charter": f"{name}/charter.md"} for name in CREW}
        self.agents["cook"] |= {"heartbeat": "beat", "down_after": "3m", "idle_after": "6m"}
        self.agents["mate"] |= {"layers": {"digest": {"path": "Digests/*.md", "every": "4m"}}, "search": ["Shelf"]}
        self.agents["purser"] |= {"notes": "purser/MEMORY.md", "loader": "claude-code", "charter": "purser/CLAUDE.md"}
        self.agents["stoker"] |= {"more_notes": {"tools": "stoker/tools.md"}}
        self.agents["deckhand"] |= {"notes": "deckhand/MEMORY.md", "loader": "openclaw"}
        self.agents["pilot"] = {"notes": "notes.md"}
        for name in CREW:
            vault.write(self.agents[name]["notes"], notes(entries(120)))
            vault.write(self.agents[name]["charter"], RULES)
        vault.write("deckhand/SOUL.md", "Be kind.\n")
        vault.write("stoker/tools.md", SMALL)
        vault.write("Shelf/charts.md", "- The reef lies to the north.\n")
        vault.append("\nSee @../Shelf/charts.md\n", "purser/CLAUDE.md")
        vault.append("\n## Index\n\n- [Charts](../Shelf/charts.md)\n", "purser/MEMORY.md")
        self.bench = Bench(vault, {"agents": self.agents})
        self.change_digest(None)
        self.change_heartbeat(None)

    def change(self):
        method = self.random.choice([name for name in dir(self) if name.startswith("change_")])
        getattr(self, method)(self.agents[self.random.choice(CREW)])
        return method

    def next_pass(self):
        """The pilot causes one once all else is still."""
        self.bench.run(2 * QUIET + 2)
        self.vault.append(self._new_entries(1))
        return self.bench.run(QUIET + 1)[-1]

    def assert_as_fresh(self, report, why=None):
        status, watching = self.vault.read(STATUS), Watching(Watcher("id", "host", report.at), lambda _: False)
        CACHE.clear()
        assert said(report) == said(run_pass(Vault.open(self.vault.root), report.at, watching=watching).report), why
        assert status == self.vault.read(STATUS), why

    def change_log(self, agent):
        ruling = f"- 2026-02-01: Decision: never sail with {self._entries} cars.\n" * self.random.randrange(2)
        self.vault.append(ruling + self._new_entries(self.random.choice([1, 120])), agent["notes"])

    def change_durable_text(self, agent):
        text, other = self.vault.read(agent["notes"]), self.random.choice(["", REFERENCE + DECISIONS])
        self.vault.write(agent["notes"], text.replace(DECISIONS, other, 1))

    def change_charter(self, agent):
        self.vault.write(agent["charter"], self.random.choice(["", "## Rules\n\n- Never whistle.\n", REFERENCE]))

    def change_further_file(self, _):
        self.vault.append(self._new_entries(120), "stoker/tools.md")

    def change_digest(self, _):
        self._touch(self.vault.write(f"Digests/{self.random.randrange(3)}.md", "- The Tern was painted.\n"))

    def change_heartbeat(self, _):
        self._touch(self.vault.write("beat", ""))

    def change_last_use(self, _):
        by_agent(record_use, self.random.choice(["cook", "mate"]))(self)

    def change_hook(self, _):
        by_agent(record_served, self.random.choice(CREW))(self)

    def change_conflict_copy(self, agent):
        original = self.random.choice([agent["notes"], agent["charter"], *self.vault.archive_notes()[:1]])
        self._toggle(original.replace(".md", " (conflicted copy).md"))

    def change_archive(self, _):
        if archived := self.vault.archive_notes():
            (self.vault / self.random.choice(archived)).unlink()

    def change_archive_by_a_stale_save(self, _):
        if archived := self.vault.archive_notes():
            path = self.random.choice(archived)
            self.vault.write(path, self.vault.read(path).partition("%% vaultkeeper")[0])

    def change_linked_file(self, _):
        if not (self.vault / "Shelf").is_symlink():
            self._toggle(self.random.choice(["Shelf/charts.md", "purser/tides.md"]))

    def change_backlink(self, agent):
        self.vault.write("Diary.md", f"See [[{agent['notes'].removesuffix('.md')}#Reference]].\n")

    def change_folder_to_a_link(self, _):
        if (shelf := self.vault / "Shelf").is_symlink():
            shelf.unlink()
            shelf.mkdir()
        elif os.name == "posix":
            shutil.rmtree(shelf)
            shelf.symlink_to(self.vault.root.parent)

    def change_config(self, agent):
        key, values = self.random.choice([("budget", [5000, 8000]), ("paused", [True, False]), ("model", ["a", "b"])])
        agent[key] = self.random.choice(values)
        self.vault.configure({"agents": self.agents})

    def change_tick(self, _):
        text = self.vault.read(STATUS)
        if boxes := [found.start() for found in re.finditer(r"\[ \]", text)]:
            at = self.random.choice(boxes)
            self.vault.write(STATUS, f"{text[:at]}[x]{text[at + 3 :]}")

    def change_minutes(self, _):
        self.bench.now += self.random.randrange(150)

    def change_day(self, _):
        """To a minute before midnight, so that passes with reuse lie on both sides of it."""
        self.bench.now += self.random.choice([1, 13]) * DAY
        midnight_in(60)(self)

    def _new_entries(self, count):
        self._entries += count
        return "".join(entries(count, self._entries - count + 200))

    def _touch(self, path):
        os.utime(path, (self.bench.now,) * 2)

    def _toggle(self, name):
        if (self.vault / name).exists():
            (self.vault / name).unlink()
        else:
            self.vault.write(name, entry(0))


def said(report):
    """Without what only the pass that rotated can say, and without functions."""
    agents = [
        each._replace(
            notes=each.notes._replace(rotated=0), more_notes=[more._replace(rotated=0) for more in each.more_notes]
        )
        for each in report.agents
    ]
    return report.problems, report.notices, report.proposals, agents


@pytest.mark.parametrize("seed", range(int(os.environ.get("REUSE_SEEDS", 2))))
def test_after_random_changes_a_pass_with_reuse_says_what_a_fresh_one_says(vault, seed):
    fleet, changes, reused = Fleet(vault, seed), [], Counter()
    for _ in range(25):
        changes += [fleet.change() for _ in range(fleet.random.randint(1, 2))]
        fleet.assert_as_fresh(fleet.next_pass(), changes)
        reused.update(fleet.bench.schedule.unchanged)
    assert all(reused[name] >= 10 for name in CREW), reused


def remove(name):
    return lambda fleet: (fleet.vault / name).unlink()


def wait(seconds):
    return lambda fleet: setattr(fleet.bench, "now", fleet.bench.now + seconds)


def write(name, text):
    return lambda fleet: fleet.vault.write(name, text)


def record_served(vault, agent, now):
    record_hook(vault, agent, now, HOOK_CAP)


def by_agent(record, name, age=0):
    def act(fleet):
        opened = Vault.open(fleet.vault.root)
        record(opened, opened.config.one(name), fleet.bench.now - age)

    return act


def midnight_in(seconds):
    def act(fleet):
        day = datetime.fromtimestamp(fleet.bench.now + DAY).replace(hour=0, minute=0, second=0)
        fleet.bench.now = day.timestamp() - seconds

    return act


LINKED_ENTRY = f"- 2026-02-01: {'The tide rose. ' * 600}^tide\n"
# What comes first, and then the change, of which the watcher follows nothing.
UNFOLLOWED = {
    "a deleted archive note": ([], remove("Memory archive/mate/mate 2026-03.md")),
    "a stale save of one": ([], write("Memory archive/mate/mate 2026-03.md", "")),
    "a conflict copy of a charter": ([], write("mate/charter 2.md", SMALL)),
    "a deleted import": ([], remove("Shelf/charts.md")),
    "a file that the loader reads": ([], write("deckhand/SOUL.md", REFERENCE * 4)),
    "a further use": ([by_agent(record_use, "mate", DAY)], by_agent(record_use, "mate")),
    "the first hook": ([write("mate/charter.md", RULES + REFERENCE * 2)], by_agent(record_served, "mate")),
    "a link that goes": (
        [write("Diary.md", "[[mate/notes#^tide]]"), write("mate/notes.md", notes([LINKED_ENTRY, *entries(9, 200)]))],
        remove("Diary.md"),
    ),
    "the age in a problem": ([wait(3600 - 150)], wait(150)),
    "a new day": ([midnight_in(90)], wait(60)),
    "a loss that has stood for two weeks": (
        [write("mate/notes.md", SMALL.replace(DECISIONS, "")), Fleet.next_pass, wait(14 * DAY - 120)],
        wait(90),
    ),
}


@pytest.mark.parametrize("case", UNFOLLOWED)
def test_a_change_that_makes_no_pass_due_shows_in_the_next_pass(vault, case):
    (preparations, change), fleet = UNFOLLOWED[case], Fleet(vault, 0)
    for prepare in preparations:
        prepare(fleet)
    fleet.next_pass()
    before = fleet.next_pass()
    change(fleet)
    after = fleet.next_pass()
    assert fleet.bench.schedule.unchanged >= {"purser", "deckhand"}
    assert said(after.about(CREW)) != said(before.about(CREW))
    fleet.assert_as_fresh(after)


def test_a_heartbeat_that_goes_on_is_not_taken_for_an_old_one(vault):
    fleet = Fleet(vault, 0)
    for _ in range(8):
        fleet.change_heartbeat(None)
        assert problems(fleet.next_pass(), "down") == []
    assert "cook" in fleet.bench.schedule.unchanged


def test_an_agent_that_is_not_read_is_not_checked_again(vault):
    fleet = Fleet(vault, 0)
    reports = [fleet.next_pass() for _ in range(4)]
    before, after = ({agent.name: agent for agent in report.agents} for report in reports[-2:])
    assert after["purser"] is before["purser"]
    assert after["pilot"] != before["pilot"]
