"""Decides when the watcher's next pass is due, which agents it must read, and what is in the middle of a save."""

import os
from collections.abc import Collection, Hashable
from pathlib import Path

from vaultkeeper.config.settings import Config, Layer
from vaultkeeper.daemon.probes import (
    Debouncer,
    Followed,
    Version,
    history_version,
    note_probe,
    of_agent,
    of_vault,
    version,
)
from vaultkeeper.keeper.run import PassResult
from vaultkeeper.report import Activity, Problem
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import MINUTE

LONGEST_REST = 5 * MINUTE
REST_AFTER_FAILURE = 15
ONE_SAVE = 0.5
RESTLESS_AFTER = 10 * MINUTE


class Schedule:
    """The first pass is due at once. Each pass is told between `begin` and `end`."""

    def __init__(self, vault: Vault, now: float) -> None:
        self.folders: set[Path] = set()
        self.busy: set[str] = set()  # the agents whose notes the latest pass left alone
        self.unchanged: set[str] = set()  # the agents that the latest pass had no need to read
        self.last_look = 0.0  # at everything
        self._vault = vault
        self._followed: dict[str | None, Followed] = {}  # by agent
        self._notes: dict[str, Debouncer] = {}
        self._others: dict[Hashable, Debouncer] = {}
        self._quiet = 0.0
        self._last_pass = self._last_whole_pass = self._rest = 0.0
        self._left: tuple[Config, Version] | None = None  # the config and the history, as our last pass left them
        self._last_outcome: PassResult | None = None
        self._follow(vault, now)  # before the first pass reads the config, so that no edit of it is missed

    def hurry(self) -> None:
        self._rest, self._left = 0, None

    def look(self, now: float) -> bool:
        """Whether a note that was still has changed."""
        self.last_look, still = now, [note for note in self._notes.values() if not note.is_pending]
        for debouncer in (*self._others.values(), *self._notes.values()):
            debouncer.look(now)
        return any(note.is_pending for note in still)

    def look_in(self, folders: Collection[Path], now: float) -> None:
        """Only at the vault's own files, at the agents with a file in these folders, and at what is not yet still."""
        names = {name for name, each in self._followed.items() if not each.folders.isdisjoint(folders)}
        notes = (note for name, note in self._notes.items() if name in names)
        others = (self._others[probe.key] for name in {None, *names} for probe in self._followed[name].probes)
        for debouncer in {*notes, *others, *self._pending()}:
            debouncer.look(now)

    def wait(self, now: float) -> float:
        """Seconds until a pass is due; 0 for now. A clock that was set back, or a sleep, ends the rest."""
        changed = self._pending()
        reasons = [self._rest - abs(now - self._last_whole_pass), *(self._settles_in(each, now) for each in changed)]
        holds = [each.wait(now, ONE_SAVE) for each in changed if each.probe.holds_passes]
        return max(min(reasons), *holds, 0)

    def begin(self, vault: Vault, now: float) -> None:
        self._vault, self._last_pass, self._quiet = vault, now, vault.config.quiet
        paths = {agent.name: vault.root / agent.notes for agent in vault.config.agents}
        kept = {name: note for name, note in self._notes.items() if paths.get(name) == note.probe.note}
        self._notes = {name: kept.get(name) or Debouncer(note_probe(path), now) for name, path in paths.items()}
        self.look(now)  # events can be missed, and nothing may pass for unchanged by that
        self.busy = {name for name, note in self._notes.items() if note.wait(now, self._quiet)}
        self.unchanged = self._unchanged(now)
        for other in self._others.values():
            if other.is_pending and not self._settles_in(other, now):
                other.take_in()
        if not self.unchanged:
            self._last_whole_pass = now
            self._follow(vault, now)

    def is_busy(self, agent: str, now: float) -> bool:
        """Looks afresh, since a pass may have waited for a server or for the lock."""
        if (note := self._notes.get(agent)) is None:
            return False  # the pass itself has added the agent
        if (written := _written(self._vault, note.probe.note)) and note.probe.read(now) == version(written):
            note.take_in(written)
        note.look(now)
        (self.busy.add if note.wait(now, self._quiet) else self.busy.discard)(agent)
        return agent in self.busy

    def unsettled_layers(self) -> dict[Layer, Reading]:
        """The earlier readings of the layers that may be half saved."""
        readings = self._last_outcome.readings if self._last_outcome else {}
        unsettled = {key for key, other in self._others.items() if other.is_pending}
        return {layer: reading for layer, reading in readings.items() if layer in unsettled}

    def unchanged_snapshots(self) -> dict[str, AgentSnapshot]:
        last = self._last_outcome.snapshots if self._last_outcome else {}
        return {name: snapshot for name, snapshot in last.items() if name in self.unchanged}

    def restless_notes(self, now: float) -> list[Problem]:
        """Notes that are never still are never rotated, which must not go unsaid once they are over budget."""
        restless = {
            name
            for name in self.busy & self._notes.keys()
            if now - (self._notes[name].pending_since or now) > self._quiet + RESTLESS_AFTER
        }
        title = "the notes are over budget and never still"
        advice = "Something keeps rewriting {}, so it is not rotated. Have it pause or append, or shorten `quiet`."
        return [
            Problem("over_budget", "warning", agent.name, "(restless)", title, advice.format(agent.notes.path))
            for agent in (self._last_outcome.report.agents if self._last_outcome else ())
            if agent.name in restless and agent.notes.size > agent.notes.budget.size and not agent.paused
        ]

    def end(self, vault: Vault, outcome: PassResult | None) -> None:
        """What others changed during the pass still counts as a change; what it wrote itself does not."""
        self._rest = LONGEST_REST if outcome else REST_AFTER_FAILURE
        for name in self._notes.keys() - self.busy - self.unchanged:
            self._notes[name].take_in(_written(vault, self._notes[name].probe.note))
        status_note = vault.root / vault.config.status_note
        if (written := _written(vault, status_note)) and status_note in self._others:
            self._others[status_note].take_in(written)
        if not outcome or not self._left or self._left[0] != vault.config:
            self.unchanged, self._last_whole_pass = set(), self._last_pass
        self._left = outcome and (vault.config, history_version(vault))
        if outcome:
            self._last_outcome = outcome
            self._follow(vault, self._last_pass)

    def _pending(self) -> list[Debouncer]:
        return [each for each in (*self._notes.values(), *self._others.values()) if each.is_pending]

    def _unchanged(self, now: float) -> set[str]:
        """None when the rest is over, or when the config, the trust or another command has changed what a pass knows.

        A tick changes nothing until it is carried out, and then the pass reads all agents again.
        """
        vault, agents = self._vault, self._vault.config.agents
        if self._left != (vault.config, history_version(vault)) or abs(now - self._last_whole_pass) >= self._rest:
            return set()
        keys = {key for key, other in self._others.items() if other.is_pending}
        keys.discard(vault.root / vault.config.status_note)
        changed = {name for name, each in self._followed.items() if any(probe.key in keys for probe in each.probes)}
        changed |= {name for name, note in self._notes.items() if note.is_pending}
        # The kept files of one agent share its context.
        owners = {agent.owner or agent.name for agent in agents if agent.name in changed}
        return set() if None in changed else {each.name for each in agents if (each.owner or each.name) not in owners}

    def _follow(self, vault: Vault, now: float) -> None:
        last, earlier = self._last_outcome, self._followed
        readings, activities = (last.readings, {a.name: a.activity for a in last.report.agents}) if last else ({}, {})
        self._followed = {None: earlier[None] if self.unchanged else of_vault(vault)}
        for agent in vault.config.agents:
            known = earlier[agent.name] if agent.name in self.unchanged else None
            self._followed[agent.name] = known or of_agent(
                vault, agent, readings, activities.get(agent.name, Activity())
            )
        probes = (probe for each in self._followed.values() for probe in each.probes)
        self._others = {probe.key: self._others.get(probe.key) or Debouncer(probe, now) for probe in probes}
        self.folders = {folder for each in self._followed.values() for folder in each.folders}

    def _settles_in(self, debouncer: Debouncer, now: float) -> float:
        return debouncer.wait(now, self._quiet if debouncer.probe.waits_for_quiet else 0)


def _written(vault: Vault, path: Path | None) -> os.stat_result | None:
    return vault.written.get(Path(os.path.realpath(path))) if path and vault.written else None
