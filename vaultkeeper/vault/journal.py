"""The journal: what each operation is about to do, kept so that it can be taken back; and the text that we added."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import AgentName, FilePath, digest
from vaultkeeper.note.plan import Change, Plan, Transfer
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import renamed
from vaultkeeper.vault.places import Moves
from vaultkeeper.vault.state import State, by_name, restored
from vaultkeeper.wording import DAY, WEEK

MOST_RECORDS = 20  # for each agent, once they are a week old
LONGEST_KEPT = 30 * DAY


class Record(NamedTuple):
    kind: str
    agents: Sequence[AgentName]
    changes: Sequence[Change]
    transfers: Sequence[Transfer]
    change: str  # shared by the operations that one `undo` takes back
    noun: str = "passage"  # what its transfers are called
    is_automatic: bool = False

    @property
    def plan(self) -> Plan:
        return Plan(tuple(self.changes), tuple(self.transfers))


class PutBack(NamedTuple):
    path: FilePath
    text: str
    at: float
    origin: str  # a second attempt from the same place in a displaced file replaces the first


class Added(NamedTuple):
    """What we lately added to an agent's files, and a stale save could erase."""

    put_back: list[PutBack] = []  # noqa: RUF012 (it is never changed in place)


def rename_in_journal(state: State, moves: Moves, names: Mapping[str, str]) -> None:
    for group, kind in (("added", Added), ("undo", Record)):
        for name in state.names(group):
            stored = state.read(name)
            followed = renamed(kind, stored, moves, names)
            if followed != stored:
                state.write(name, followed, durable=True)


def new_change() -> str:
    return os.urandom(3).hex()


@contextmanager
def recorded(vault: Vault, record: Record) -> Iterator[None]:
    """Around a commit. The record is withdrawn if the commit fails before it changes a file."""
    state, owner = vault.state, digest("\n".join(record.agents), 8)
    names = state.names("undo")
    # Later than every other, even if the clock was set back.
    number = time.time_ns()
    if names and names[-1][5:25].isdigit():
        number = max(number, int(names[-1][5:25]) + 1)
    name = f"undo/{number:020}-{owner}"
    state.write(name, by_name(record), durable=True)
    written = dict(vault.written)
    try:
        yield
    except NoteError:
        last = vault.locate(record.changes[-1].path)
        if vault.written.get(last) is written.get(last):
            state.remove(name)  # what was written by then holds only copies
        raise
    for old in [each for each in names if each.endswith(owner)][: 1 - MOST_RECORDS]:
        state.prune(f"{old}.json", WEEK)


def forget_old(state: State) -> None:
    state.prune("undo/*.json", LONGEST_KEPT)


def newest_first(vault: Vault, agent: str | None = None) -> Iterator[tuple[str, Record]]:
    forget_old(vault.state)
    for name in reversed(vault.state.names("undo")):
        stored = vault.state.read(name)
        if stored and agent in (None, *stored["agents"]):
            yield name, restored(Record, stored)
