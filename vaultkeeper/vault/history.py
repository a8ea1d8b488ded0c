"""The past that a pass needs. It is stored whole, under the lock. It loads no parser, so `context` can read it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self, TypeVar, cast, get_args

from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.frontmatter import Markers
from vaultkeeper.markdown.text import AgentName, FilePath
from vaultkeeper.note.model import Growth, NotePast, Order
from vaultkeeper.report import Done, HistoryEdit, Problem, Proposal, problem_id, proposal_id
from vaultkeeper.vault.places import Moves, moved
from vaultkeeper.vault.state import State, by_name, fields_of, member_of, restored
from vaultkeeper.wording import WEEK

KEEP_RULING = "keep_ruling"
_MOST_EVENTS = 30
_RENAMES = "renames since"  # in a stored memo. Only its reader knows its type, so it follows them when it is read

T = TypeVar("T")


class Event(NamedTuple):
    """A notice about something that happened once, shown for a while."""

    until: float
    message: str
    link: FilePath | None = None
    change: str = ""  # it ends when that is undone


class Dismissal(NamedTuple):
    severity: str
    weight: float
    until: float | None


class LastDigest(NamedTuple):
    day: str = ""  # the last of the periods that are dealt with
    why: str = ""  # there is no newer one


class _Past:
    """Of an agent or of the vault. A check can keep a record of its own as a memo; all its fields have defaults."""

    memos: dict[str, Any]  # as stored, until they are read
    declined_proposals: Sequence[str]

    def memo(self, name: str, kind: type[T]) -> T:
        memo = self.memos.get(name, {})
        if isinstance(memo, dict):
            for moves, names in memo.get(_RENAMES, ()):
                memo = renamed(kind, memo, moves, names)
            memo = self.memos[name] = restored(kind, memo)
        return cast(T, memo)

    def keep_memo(self, name: str, record: object) -> None:
        self.memos = {**self.memos, name: record}


@dataclass
class AgentHistory(_Past):
    """A field is replaced, never changed in place, so a shallow copy is a history of its own."""

    notes: FilePath
    durable_markers: Sequence[str] | None = None
    rolling_markers: Sequence[str] | None = None
    orphans: Sequence[str] = field(default_factory=list)
    excused_markers: Sequence[str] = field(default_factory=list)  # their headings went with a loss
    flipped: Mapping[str, float] = field(default_factory=dict)
    orders: Mapping[str, Order] = field(default_factory=dict)
    durable_text: str = ""  # of its durable sections, as last seen
    problems: Sequence[Problem] = field(default_factory=list)  # as the last pass found them
    events: Sequence[Event] = field(default_factory=list)
    done: Sequence[Done] = field(default_factory=list)  # newest first
    written: Sequence[FilePath] = field(default_factory=list)  # the files that we have replaced, outside the archive
    sizes: Mapping[str, int] = field(default_factory=dict)  # by day
    layers_seen: Mapping[str, FilePath] = field(default_factory=dict)  # the path setting that once matched
    digests: Mapping[FilePath, LastDigest] = field(default_factory=dict)  # by the layer's path setting
    paused_at: float = 0
    undone: bool = False
    models: Sequence[str] = field(default_factory=list)  # that need no review, the latest last
    lesson_sources: str = ""  # a digest of the texts from which `first_seen` was taken
    first_seen: Mapping[str, str] = field(default_factory=dict)  # the model, by lesson key
    declined: Sequence[str] = field(default_factory=list)  # lesson ids
    declined_proposals: Sequence[str] = field(default_factory=list)  # by id
    memos: dict[str, Any] = field(default_factory=dict)

    def copy(self) -> Self:
        twin = object.__new__(type(self))  # `replace` is ten times as slow, and a pass copies every agent's
        twin.__dict__ = {**self.__dict__}
        return twin

    def edits_since(self, old: Self, agent: str) -> list[HistoryEdit]:
        """For a check that has worked on a copy."""
        edits = []
        for name, value in vars(self).items():
            if name != "memos" and value is not vars(old)[name]:
                edits.append(HistoryEdit(agent, name, value))
        for name, memo in self.memos.items():
            if memo is not old.memos.get(name):
                edits.append(HistoryEdit(agent, name, memo))
        return edits

    def remember(self, message: str, now: float, link: str | None = None) -> None:
        self.add_event(Event(now + WEEK, message, link))

    def add_event(self, event: Event) -> None:
        self.events = [*(each for each in self.events if each.message != event.message), event][-_MOST_EVENTS:]

    def was_dismissed(self, code: str, subject: str | None = None) -> bool:
        return any(p.dismissed and p.code == code and subject in (None, p.subject) for p in self.problems)


@dataclass
class History(_Past):
    agents: dict[AgentName, AgentHistory] = field(default_factory=dict)
    vault_problems: Sequence[Problem] = field(default_factory=list)  # those of no agent
    dismissals: Mapping[str, Dismissal] = field(default_factory=dict)
    offers: Mapping[str, Proposal] = field(default_factory=dict)  # of the last pass, by id, without text or plan
    declined_proposals: Sequence[str] = field(default_factory=list)  # those of no agent
    memos: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, state: State) -> Self:
        return restored(cls, state.read("history"))

    def store(self, state: State) -> None:
        state.try_write("history", by_name(self))

    def copy(self) -> Self:
        return replace(self, agents={name: past.copy() for name, past in self.agents.items()})

    @property
    def all_declined(self) -> set[str]:
        """The ids of the declined proposals, of the vault and of every agent."""
        return {id_ for past in (self, *self.agents.values()) for id_ in past.declined_proposals}

    @property
    def problems(self) -> list[Problem]:
        return [*self.vault_problems, *(problem for past in self.agents.values() for problem in past.problems)]

    @problems.setter
    def problems(self, problems: list[Problem]) -> None:
        by_agent: dict[str | None, list[Problem]] = {}
        for problem in problems:
            by_agent.setdefault(problem.agent, []).append(problem)
        self.vault_problems = by_agent.get(None, [])
        for name, past in self.agents.items():
            past.problems = by_agent.get(name, [])

    def edit(self, edits: Iterable[HistoryEdit]) -> None:
        for agent, name, value in edits:
            past = self.agents[agent]
            if name in vars(past):
                setattr(past, name, value)
            else:
                past.keep_memo(name, value)

    def of(self, agent: Agent) -> AgentHistory:
        known = self.agents.get(agent.name)
        if known is None or known.notes != agent.notes:
            # Another note has another past, but the agent's models stay its own.
            self.agents[agent.name] = AgentHistory(agent.notes, models=known.models if known else [])
        return self.agents[agent.name]


def rename_in_history(state: State, moves: Moves, names: Mapping[str, str]) -> None:
    """`moves` are the new paths, and `names` the new names of agents."""
    history = History.load(state)
    new_ids = {}
    for problem in history.problems:
        if problem.agent and problem.agent in names:
            new_ids[problem_id(problem.code, problem.agent, problem.subject)] = problem_id(
                problem.code, names[problem.agent], problem.subject
            )
    history.dismissals = {new_ids.get(id_, id_): each for id_, each in history.dismissals.items()}
    for past in (history, *history.agents.values()):
        for memo in past.memos.values():
            memo.setdefault(_RENAMES, []).append([moves, names])
    state.write("history", renamed(History, by_name(history), moves, names), durable=True)


def renamed(kind: Any, stored: Any, moves: Moves, names: Mapping[str, str]) -> Any:
    """A stored value of that type, with each `FilePath` and `AgentName` as it is now."""

    def follow(kind: Any, stored: Any) -> Any:
        kind = member_of(kind, stored)
        arguments = get_args(kind)
        if isinstance(stored, str) and FilePath in (kind, *arguments):
            return moved(stored, moves)
        if isinstance(stored, str) and AgentName in (kind, *arguments):
            return names.get(stored, stored)
        if isinstance(stored, list) and arguments:
            return [follow(arguments[0], each) for each in stored]
        if isinstance(stored, dict) and arguments:
            return {follow(arguments[0], key): follow(arguments[1], each) for key, each in stored.items()}
        if isinstance(stored, dict):
            return {name: follow(fields_of(kind).get(name), each) for name, each in stored.items()}
        return stored

    return follow(kind, stored)


class LogMemo(NamedTuple):
    growths: Mapping[str, Growth] = {}  # by marker key
    unwritten_durable: Sequence[str] = ()
    unwritten_rolling: Sequence[str] = ()
    held: Sequence[str] = ()  # the proposal ids of the rulings that a rotation has passed over


def log_memo(history: AgentHistory) -> LogMemo:
    return history.memo("logs", LogMemo)


def keep_log_memo(history: AgentHistory, memo: LogMemo) -> None:
    history.keep_memo("logs", memo)


def ruling_id(agent: Agent, wording: str) -> str:
    return proposal_id(KEEP_RULING, agent.name, agent.notes, wording)


def note_past(agent: Agent, history: AgentHistory) -> NotePast:
    memo = log_memo(history)
    growths = ((key, each._replace(tops=(*each.tops,), bottoms=(*each.bottoms,))) for key, each in memo.growths.items())
    unwritten = Markers(tuple(memo.unwritten_durable) or None, tuple(memo.unwritten_rolling) or None)
    declined = _declined(agent.name, agent.notes, frozenset(history.declined_proposals))
    return NotePast(tuple(history.orders.items()), tuple(growths), unwritten, declined)


@lru_cache(maxsize=8)  # the same function each time, so that equal pasts are equal
def _declined(agent: str, path: str, ids: frozenset[str]) -> Callable[[str], bool]:
    return lambda wording: proposal_id(KEEP_RULING, agent, path, wording) in ids
