"""The journal: what each operation is about to do, kept so that it can be taken back."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.plan import Change, Plan, Transfer
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.state import State, by_name, restored
from vaultkeeper.wording import DAY, WEEK

MOST_RECORDS = 20  # for each agent, once they are a week old; until then they guard the archive against stale saves
LONGEST_KEPT = 30 * DAY


class Record(NamedTuple):
    kind: str
    agents: Sequence[str]
    changes: Sequence[Change]
    transfers: Sequence[Transfer]
    change: str  # shared by the operations that one `undo` takes back
    noun: str = "passage"  # what its transfers are called
    is_automatic: bool = False

    @property
    def plan(self) -> Plan:
        return Plan(tuple(self.changes), tuple(self.transfers))


def new_change() -> str:
    return os.urandom(3).hex()


@contextmanager
def recorded(vault: Vault, record: Record) -> Iterator[str]:
    """Around a commit; gives the record's name. It is withdrawn if the commit fails before it changes a file."""
    state, owner = vault.state, digest("\n".join(record.agents), 8)
    names = state.names("undo")
    # Later than every other, even if the clock was set back.
    number = max(time.time_ns(), int(names[-1][5:25]) + 1 if names and names[-1][5:25].isdigit() else 0)
    name = f"undo/{number:020}-{owner}"
    state.write(name, by_name(record), durable=True)
    written = dict(vault.written)
    try:
        yield name
    except NoteError:
        last = vault.locate(record.changes[-1].path)
        if vault.written.get(last) is written.get(last):
            state.remove(name)  # what was written by then holds only copies
        raise
    for old in [each for each in names if each.endswith(owner)][: 1 - MOST_RECORDS]:
        state.prune(f"{old}.json", WEEK)


def forget_old(state: State) -> None:
    state.prune("undo/*.json", LONGEST_KEPT)


def load(vault: Vault, name: str) -> Record | None:
    if "received" in (data := vault.state.read(name)):
        from vaultkeeper.vault.migrations import migrated

        data = migrated(data, name, vault.read_if_present)
    return restored(Record, data) if data else None


def newest_first(vault: Vault, agent: str | None) -> Iterator[tuple[str, Record]]:
    forget_old(vault.state)
    for name in reversed(vault.state.names("undo")):
        record = load(vault, name)
        if record and (agent is None or agent in record.agents):
            yield name, record
