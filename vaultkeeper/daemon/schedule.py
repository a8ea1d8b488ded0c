"""Decides when the watcher's next pass is due, which agents it must read, and when a server is asked again."""

import math
import os
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.settings import Config, Layer
from vaultkeeper.config.trust import remote_grant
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
from vaultkeeper.markdown.text import says_nothing
from vaultkeeper.report import Activity, Problem, Report
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layers import Reading, read_layers
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import real_path
from vaultkeeper.wording import MINUTE

LONGEST_REST = 5 * MINUTE
REST_AFTER_FAILURE = 15
ONE_SAVE = 0.5
RESTLESS_AFTER = 10 * MINUTE
RENEW_AFTER = 5 * MINUTE
RETRY_AFTER = 30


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
        self._last_pass = self._last_whole_pass = self._rest = 0.0
        self._left: tuple[Config, Version] | None = None  # the config and the history, as our last pass left them
        self._last = PassResult(Report(now), {}, {})  # of the last pass that worked
        self._follow(vault, now)  # before the first pass reads the config, so that no edit of it is missed

    def hurry(self) -> None:
        self._rest = 0  # nothing passes for unchanged once the rest is over

    def look(self, now: float) -> bool:
        """Whether a note that was still has changed."""
        self.last_look = now
        still = [note for note in self._notes.values() if not note.is_pending]
        for debouncer in (*self._others.values(), *self._notes.values()):
            debouncer.look(now)
        return any(note.is_pending for note in still)

    def look_in(self, folders: Collection[Path], now: float) -> None:
        """Only at the vault's own files, at the agents with a file in these folders, and at what is not yet still."""
        debouncers = set(self._pending())
        for name, followed in self._followed.items():
            if name is None or not followed.folders.isdisjoint(folders):
                debouncers.update(self._others[probe.key] for probe in followed.probes)
                if name in self._notes:
                    debouncers.add(self._notes[name])
        for debouncer in debouncers:
            debouncer.look(now)

    def wait(self, now: float) -> float:
        """Seconds until a pass is due; 0 for now. A clock that was set back, or a sleep, ends the rest."""
        changed = self._pending()
        reasons = [self._rest - abs(now - self._last_whole_pass), *(self._settles_in(each, now) for each in changed)]
        holds = [each.wait(now, ONE_SAVE) for each in changed if each.probe.holds_passes]
        return max(min(reasons), *holds, 0)

    def begin(self, vault: Vault, now: float) -> None:
        self._vault = vault
        self._last_pass = now
        earlier = self._notes
        self._notes = {}
        for agent in vault.config.agents:
            path = vault.root / agent.notes
            note = earlier.get(agent.name)
            self._notes[agent.name] = note if note and note.probe.note == path else Debouncer(note_probe(path), now)
        self.look(now)  # events can be missed, and nothing may pass for unchanged by that
        self.busy = {name for name, note in self._notes.items() if self._settles_in(note, now)}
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
        self.busy.discard(agent)
        if self._settles_in(note, now):
            self.busy.add(agent)
        return agent in self.busy

    def unsettled_layers(self) -> dict[Layer, Reading]:
        """The earlier readings of the layers that may be half saved."""
        unsettled = {key for key, other in self._others.items() if other.is_pending}
        return {layer: reading for layer, reading in self._last.readings.items() if layer in unsettled}

    def unchanged_snapshots(self) -> dict[str, AgentSnapshot]:
        return {name: snapshot for name, snapshot in self._last.snapshots.items() if name in self.unchanged}

    def restless_notes(self, now: float) -> list[Problem]:
        """Notes that are never still are never rotated, which must not go unsaid once they are over budget."""
        problems = []
        for agent in self._last.report.agents:
            if agent.name not in self.busy or agent.paused or agent.notes.size <= agent.notes.budget.size:
                continue
            if now - (self._notes[agent.name].pending_since or now) > self._vault.config.quiet + RESTLESS_AFTER:
                title = "the notes are over budget and never still"
                advice = (
                    f"Something keeps rewriting {agent.notes.path}, so it is not rotated. "
                    "Have it pause or append, or shorten `quiet`."
                )
                problems.append(Problem("over_budget", "warning", agent.name, "(restless)", title, advice))
        return problems

    def end(self, vault: Vault, outcome: PassResult | None) -> None:
        """What others changed during the pass still counts as a change; what it wrote itself does not."""
        self._rest = LONGEST_REST if outcome else REST_AFTER_FAILURE
        for name in self._notes.keys() - self.busy - self.unchanged:
            self._notes[name].take_in(_written(vault, self._notes[name].probe.note))
        for path in vault.config.own_notes:
            note = vault.root / path
            if (written := _written(vault, note)) and note in self._others:
                self._others[note].take_in(written)
        if not outcome or not self._left or self._left[0] != vault.config:
            self.unchanged = set()
            self._last_whole_pass = self._last_pass
        self._left = outcome and (vault.config, history_version(vault))
        if outcome:
            self._last = outcome
            self._follow(vault, self._last_pass)

    def _pending(self) -> list[Debouncer]:
        return [each for each in (*self._notes.values(), *self._others.values()) if each.is_pending]

    def _unchanged(self, now: float) -> set[str]:
        """None when the rest is over, or when the config, the trust or another command has changed what a pass knows.

        A tick changes nothing until it is carried out, and then the pass reads all agents again.
        """
        vault = self._vault
        agents = vault.config.agents
        if self._left != (vault.config, history_version(vault)) or abs(now - self._last_whole_pass) >= self._rest:
            return set()
        keys = {key for key, other in self._others.items() if other.is_pending}
        keys -= {vault.root / path for path in vault.config.own_notes}
        changed = {name for name, each in self._followed.items() if any(probe.key in keys for probe in each.probes)}
        changed |= {name for name, note in self._notes.items() if note.is_pending}
        if None in changed:
            return set()
        # The kept files of one agent share its context.
        owners = {agent.owner or agent.name for agent in agents if agent.name in changed}
        return {each.name for each in agents if (each.owner or each.name) not in owners}

    def _follow(self, vault: Vault, now: float) -> None:
        activities = {agent.name: agent.activity for agent in self._last.report.agents}
        earlier = self._followed
        self._followed = {None: earlier[None] if self.unchanged else of_vault(vault)}
        for agent in vault.config.agents:
            if agent.name in self.unchanged:
                self._followed[agent.name] = earlier[agent.name]
            else:
                activity = activities.get(agent.name, Activity())
                self._followed[agent.name] = of_agent(vault, agent, self._last.readings, activity)
        probes = (probe for each in self._followed.values() for probe in each.probes)
        self._others = {probe.key: self._others.get(probe.key) or Debouncer(probe, now) for probe in probes}
        self.folders = {folder for each in self._followed.values() for folder in each.folders}

    def _settles_in(self, debouncer: Debouncer, now: float) -> float:
        return debouncer.wait(now, self._vault.config.quiet if debouncer.probe.waits_for_quiet else 0)


class _Answer(NamedTuple):
    reading: Reading
    at: float
    pause: float  # until it is asked again
    is_doubted: bool = False  # it has failed once since


class RemoteAnswers:
    """The latest answers of the layers that are commands or servers. They are renewed between the passes."""

    def __init__(self) -> None:
        self._answers: dict[Layer, _Answer] = {}

    def known(self, vault: Vault) -> dict[Layer, Reading]:
        """Forgets the layers that have left the config or lost their trust."""
        wanted = _trusted_layers(vault)
        self._answers = {layer: answer for layer, answer in self._answers.items() if layer in wanted}
        return {layer: answer.reading for layer, answer in self._answers.items()}

    def adopt(self, vault: Vault, readings: Mapping[Layer, Reading], now: float) -> None:
        """A pass asks for a layer's first answer itself."""
        for layer in _trusted_layers(vault) - self._answers.keys():
            self._answers[layer] = _answer(readings[layer], now)

    def take_due(self, now: float) -> list[Layer]:
        """None of them is due again until its answer is recorded."""
        due = [layer for layer, answer in self._answers.items() if abs(now - answer.at) >= answer.pause]
        for layer in due:
            self._answers[layer] = self._answers[layer]._replace(pause=math.inf)
        return due

    def record(self, readings: Mapping[Layer, Reading], now: float) -> bool:
        """Whether an answer has changed. One failure is not believed: a laptop wakes before its network does."""
        has_changed = False
        for layer in readings.keys() & self._answers.keys():
            last = self._answers[layer]
            reading = readings[layer]
            if _has_failed(reading) and not _has_failed(last.reading) and not last.is_doubted:
                self._answers[layer] = _Answer(last.reading, now, RETRY_AFTER, is_doubted=True)
            else:
                self._answers[layer] = _answer(reading, now)
                has_changed |= reading != last.reading
        return has_changed


def ask_layers(vault: Vault, layers: Collection[Layer]) -> dict[Layer, Reading]:
    try:
        return read_layers(vault, layers)
    except Exception as error:  # noqa: BLE001 (in a thread, it would leave the old answers standing for ever)
        return dict.fromkeys(layers, Reading(trouble=f"Asking it failed with {type(error).__name__}. Report this."))


def _trusted_layers(vault: Vault) -> set[Layer]:
    layers = (layer for agent in vault.config.agents for layer in agent.layers)
    return {layer for layer in layers if not layer.path and vault.trusts(remote_grant(layer))}


def _answer(reading: Reading, now: float) -> _Answer:
    return _Answer(reading, now, RETRY_AFTER if _has_failed(reading) else RENEW_AFTER)


def _has_failed(reading: Reading) -> bool:
    return says_nothing(reading.text or "")


def _written(vault: Vault, path: Path | None) -> os.stat_result | None:
    return vault.written.get(real_path(path)) if path and vault.written else None
