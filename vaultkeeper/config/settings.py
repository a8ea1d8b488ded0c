"""A valid config. Paths have forward slashes, and are relative to the vault unless they lead out of it."""

import glob
import os
import posixpath
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.note.budget import Budget, Unit
from vaultkeeper.note.model import Order
from vaultkeeper.wording import DAY, HOUR

CONFIG_NAMES = ("vaultkeeper.yaml", "vaultkeeper.yml")


if TYPE_CHECKING:
    from vaultkeeper.config.loaders import Loader

EFFORT_LEVELS = ("low", "medium", "high", "xhigh", "max")
NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".txt", ".cursorrules")
REVIEW_NOTE = "Purge review.md"
AUDIT_NOTE = "Memory audit.md"


def loaders() -> Mapping[str, "Loader"]:
    """Loaded on first use: an agent that `context` serves seldom has one."""
    from vaultkeeper.config.loaders import LOADERS

    return LOADERS


class Honcho(NamedTuple):
    url: str
    workspace: str
    peer: str
    key_env: str | None = None
    target: str | None = None


class Layer(NamedTuple):
    """Exactly one of path, command, url and honcho is set."""

    name: str
    path: str | None = None
    command: tuple[str, ...] | None = None
    url: str | None = None
    honcho: Honcho | None = None
    every: float | None = None
    budget: int | None = None
    timeout: float = 5
    write: bool = False
    is_default: bool = False  # it stands under `defaults`

    @property
    def can_be_written(self) -> bool:
        return is_inside(self.path or "") and (self.every or 0) >= DAY


class Usage(NamedTuple):
    jsonl: str | None = None
    claude_code: str | None = None
    time: str = "ts"
    where: Mapping[str, str] = {}


class Alerts(NamedTuple):
    desktop: bool = True
    urls: tuple[str, ...] = ()
    ping: str | None = None


class RuntimeLimits(NamedTuple):
    """From the runtime's own config."""

    size: int | None = None
    total: int | None = None
    trouble: str = ""  # why that could not be read
    named: Mapping[str, int] = {}  # the sizes of the files that have a rule of their own


class Agent(NamedTuple):
    """Each further kept file of an agent is a record of this kind too, so that it is kept as any notes are."""

    name: str
    notes: str
    budget: int = 8000
    unit: Unit = "chars"
    max_lines: int | None = None
    keep_entries: int = 5
    rotate: bool = True
    order: Order | None = None
    loader: str | None = None
    context_budget: int | None = None
    charter: str | None = None
    charter_budget: int | None = None
    model: str | None = None
    effort: str | None = None
    heartbeat: str | None = None
    down_after: float = HOUR
    usage: Usage | None = None
    idle_after: float = 14 * DAY
    paused: bool = False
    judge: tuple[str, ...] | None = None
    layers: tuple[Layer, ...] = ()
    tidy: str = "ask"
    search: tuple[str, ...] = ()  # folders and globs that are only searched, with `implied_search`
    implied_search: str | None = None  # by its loader
    more_notes: tuple["Agent", ...] = ()
    owner: str | None = None  # for a further kept file, the name of its agent
    runtime_limits: RuntimeLimits = RuntimeLimits()
    room: int | None = None  # what the files that its loader reads first leave of the total; a pass measures it
    is_loaded_whole: bool = False  # as an import, or as the user's own instructions; a pass finds that out

    @property
    def kept(self) -> tuple["Agent", ...]:
        return self, *self.more_notes

    @property
    def label(self) -> str:
        """For a further kept file, its name under `more_notes`."""
        return self.name.removeprefix(f"{self.owner}/")

    @property
    def runtime(self) -> "Loader | None":
        """Its loader, with the limits that hold for this agent."""
        if not self.loader:
            return None
        loader = loaders()[self.loader]
        limits = self.runtime_limits
        if self.is_loaded_whole:
            return loader._replace(rule=loader.rule._replace(beyond="loads all", aim=None, aim_lines=None))
        if loader.rule.size is None:
            return loader._replace(
                unit=self.unit, rule=loader.rule._replace(size=self.budget, max_lines=self.max_lines)
            )
        if not (limits.size or limits.total or loader.is_fixed):
            limits = limits._replace(size=max(loader.rule.size, self.budget), total=max(loader.total or 0, self.budget))
        return loader.with_limits(limits)

    @property
    def is_index(self) -> bool:
        """Whether its loader takes the notes for an index of the topic files beside them."""
        loader = self.runtime
        return loader is not None and loader.index_name == self.notes.rpartition("/")[2].casefold()

    @property
    def notes_budget(self) -> Budget:
        """No larger than what the loader sends."""
        size, lines, loader = self.budget, self.max_lines, self.runtime
        if loader and (rule := loader.rule_for(self.notes)).beyond == "cuts":
            size, lines = _least(size, rule.size, self.room) or size, _least(lines, rule.max_lines)
        return Budget(size, self.unit, lines, bool(loader and loader.skips_comments))

    @property
    def rotation_budget(self) -> Budget:
        """What rotation keeps the notes within: the loader's aim, unless the owner chose a limit of their own."""
        budget = self.notes_budget
        if not (loader := self.runtime):
            return budget
        rule = loader.rule_for(self.notes)
        size = _least(budget.size, rule.aim if self.budget >= (rule.size or 0) else None) or budget.size
        lines = _least(budget.max_lines, rule.aim_lines if budget.max_lines == rule.max_lines else None)
        return budget._replace(size=size, max_lines=lines)

    @property
    def notes_layer(self) -> Layer:
        return Layer("notes", self.notes, budget=self.budget)

    @property
    def other_layers(self) -> tuple[Layer, ...]:
        """The charter first."""
        if not self.charter:
            return self.layers
        return Layer("charter", self.charter, budget=self.charter_budget), *self.layers

    @property
    def prompt_layers(self) -> tuple[Layer, ...]:
        """In the order in which they are sent."""
        return *self.other_layers[: bool(self.charter)], self.notes_layer, *self.layers

    @property
    def context_layers(self) -> tuple[Layer, ...]:
        """With the further kept files after the notes."""
        more = (each.notes_layer._replace(name=each.label) for each in self.more_notes)
        return *self.prompt_layers[: bool(self.charter) + 1], *more, *self.layers


def _least(*limits: int | None) -> int | None:
    return min(filter(None, limits), default=None)


class Config(NamedTuple):
    agents: tuple[Agent, ...]  # each followed by its further kept files
    status_note: str = "Memory status.md"
    archive: str = "Memory archive"
    quiet: float = 10
    alerts: Alerts = Alerts()
    search_model: str | None = None

    @property
    def owners(self) -> tuple[Agent, ...]:
        return tuple(agent for agent in self.agents if not agent.owner)

    @property
    def own_notes(self) -> tuple[str, ...]:
        """Those that vaultkeeper generates."""
        return self.status_note, REVIEW_NOTE, AUDIT_NOTE

    def select(self, name: str | None) -> tuple[Agent, ...]:
        """The named agent, or all of them, with their further kept files."""
        if name is None:
            return self.agents
        if named := tuple(agent for agent in self.agents if (agent.owner or agent.name).casefold() == name.casefold()):
            return named
        raise VaultkeeperError(f'There is no agent "{name}". Pick one of: {self._names()}.')

    def one(self, name: str | None) -> Agent:
        agents = [agent for agent in self.select(name) if not agent.owner]
        if len(agents) != 1:
            raise VaultkeeperError(f"This vault has several agents. Pick one with --agent: {self._names()}.")
        return agents[0]

    def _names(self) -> str:
        return ", ".join(agent.name for agent in self.owners)


def is_inside(path: str) -> bool:
    return bool(path) and not os.path.isabs(path) and path.partition("/")[0] not in (".", "..")


def with_paths(config: Config, change: Callable[[str], str]) -> Config:
    """Every path but that of the archive."""
    agents = tuple(_agent_with_paths(agent, change) for agent in config.agents)
    return config._replace(agents=agents, status_note=change(config.status_note))


def _agent_with_paths(agent: Agent, change: Callable[[str], str]) -> Agent:
    def changed(path: str | None) -> str | None:
        return path and change(path)

    notes, usage, implied = change(agent.notes), agent.usage, agent.implied_search
    if implied and notes != agent.notes:  # the config does not name it, so it goes where the notes go
        pattern = implied.removeprefix(glob.escape(posixpath.dirname(agent.notes))).lstrip("/")
        implied = posixpath.join(glob.escape(posixpath.dirname(notes)), pattern)
    return agent._replace(
        notes=notes,
        charter=changed(agent.charter),
        heartbeat=changed(agent.heartbeat),
        layers=tuple(layer._replace(path=changed(layer.path)) for layer in agent.layers),
        usage=usage and usage._replace(jsonl=changed(usage.jsonl), claude_code=changed(usage.claude_code)),
        search=tuple(implied if implied and each == agent.implied_search else change(each) for each in agent.search),
        implied_search=implied,
        more_notes=tuple(_agent_with_paths(each, change) for each in agent.more_notes),
    )


def paths_of(config: Config) -> list[str]:
    paths: dict[str, str] = {}
    with_paths(config, lambda path: paths.setdefault(path, path))
    return list(paths)
