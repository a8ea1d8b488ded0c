"""Writes the digests of the layers with `write: true`: one for each finished period."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from fnmatch import fnmatchcase
from functools import partial
from itertools import product

from vaultkeeper.change.apply import apply
from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import NOTE_SUFFIXES, Agent, Layer
from vaultkeeper.errors import NoteError
from vaultkeeper.features.digest.composing import DatedEntry, compose
from vaultkeeper.language.credentials import masked
from vaultkeeper.note.archive import MONTH_NOTE, read_batches
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import OLD_WORDING
from vaultkeeper.note.outline import split_entries
from vaultkeeper.note.plan import Change, Edit, Plan, Transfer
from vaultkeeper.note.verify import is_sealed
from vaultkeeper.vault.folder import ForeignNoteError
from vaultkeeper.vault.history import LastDigest
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.notes import read_notes
from vaultkeeper.wording import DAY

_USUAL_BUDGET = 2000
_MOST_MISSED = 14  # periods that are made up for
# A date takes the place of all from a name's first wildcard to its last, or else of each star.
_WILDCARDS = (r"(?:\d[\d-]*)?(?:[*?]|\[\d)(?:[^/]*[*?\]])?", r"\*+")
_STAMPS = ("%Y-%m-%d", "%G-W%V", "%Y-%m", "%Y%m%d", "%Y", "%V")


def write_digests(locked: Locked, agent: Agent, change: str = "", anew: str = "") -> list[Operation]:
    """`anew` is the path of a layer whose `write` was just set by that `change`, with which its digest is undone."""
    done = []
    for layer in agent.layers:
        if agent.paused or not layer.write:
            continue
        # Agents that read the same files get one digest of all their logs.
        owners = locked.vault.config.owners
        readers = [each for each in owners if any(e.write and e.path == layer.path for e in each.layers)]
        state = locked.history.of(agent).digests.get(layer.path or "", LastDigest())
        for first, last in _due(layer, locked.now, "" if layer.path == anew else state.day):
            try:
                done.append(apply(locked, [agent], partial(_plan, locked, readers, layer, first, last), change))
                state = LastDigest(str(last), "The last one was undone or deleted, and the next comes with its period.")
            except NoteError as error:
                state = LastDigest(str(first - timedelta(1)), str(error))  # the latest period is tried again
            for past in map(locked.history.of, readers):
                past.digests = {**past.digests, layer.path or "": state}
    return done


def digest_path(setting: str, last: date) -> str:
    """A path that the layer's setting matches. Without a wildcard, each digest takes the place of the one before."""
    pattern = setting.replace("**/", "")
    if not re.search(r"\.\w+$", pattern):
        pattern = re.sub(r"(\*)(?:\.\*)?$|$", lambda end: "*.md" if end[1] else "/*.md", pattern, count=1)
    for wildcards, stamp in product(_WILDCARDS, _STAMPS):
        path = re.sub(wildcards, f"{last:{stamp}}", pattern)
        is_note = path.lower().endswith(NOTE_SUFFIXES) and "?" not in path
        if is_note and fnmatchcase(path, re.sub(r"\[(?!\d)", "[[]", pattern)):
            return path
    return ""


def _due(layer: Layer, now: float, written: str) -> list[tuple[date, date]]:
    """The first and last day of each finished period since the `written` day, oldest first. Weeks start on Monday."""
    days = int((layer.every or DAY) // DAY)

    def start(day: date) -> date:
        if days in (30, 31):
            return day.replace(day=1)
        return day - timedelta((day.toordinal() - 1) % days)

    periods: list[tuple[date, date]] = []
    first = start(date.fromtimestamp(now))
    for _ in range(_MOST_MISSED if written else 1):
        last = first - timedelta(1)
        first = start(last)
        if str(last) > written:
            periods.insert(0, (first, last))
    return periods


def _plan(locked: Locked, readers: Sequence[Agent], layer: Layer, first: date, last: date) -> Operation:
    path = digest_path(layer.path or "", last)
    if not path:
        raise NoteError(f"No note with a date in its name fits {layer.path}. Use a path such as Digests/*.md.")
    before = locked.vault.read_if_present(path)
    if before is not None and not is_sealed(before):
        raise ForeignNoteError(path)
    found = [each for reader in readers for kept in reader.kept for each in _entries(locked, kept, first)]
    budget = Budget(layer.budget or _USUAL_BUDGET, readers[0].unit)
    text = compose([entry for _, entry in found], first, last, budget)
    if not text:
        raise NoteError(f"The log has no entries from {first} to {last}, or none that fits the layer's budget.")
    if text == before:
        return Operation("digest")
    change = Change(path, before, (Edit(0, len(before or ""), text),))
    plan = Plan((change,), (Transfer(text, None, path),), tuple({source for source, _ in found}))
    return Operation("digest", plan, f"Wrote the {layer.name} up to {last}")


def _entries(locked: Locked, agent: Agent, since: date) -> Iterator[tuple[str, DatedEntry]]:
    """Those with a date, each with its file, and with credentials masked."""
    vault = locked.vault
    archive = vault.archive(agent)
    logs = []
    for name in sorted(vault.archive_listing(agent)):
        path = f"{archive.folder}/{name}"
        if (month := MONTH_NOTE.search(name)) and month[1] >= f"{since:%Y-%m}" and path == archive.note(month[1]):
            text = vault.read(path)
            title = ""
            for batch in read_batches(text):
                title = batch.log or title
                if not title.startswith(OLD_WORDING):
                    log = text[batch.body : batch.end]
                    logs.append((path, log, split_entries(log)))
    text = vault.read_if_present(agent.notes) or ""
    logs.append((agent.notes, text, read_notes(text, agent, locked.history.of(agent)).entries))
    for path, text, entries in logs:
        for entry in entries:
            if entry.date:
                yield path, DatedEntry(entry.date, masked(text[entry.start : entry.end], text))
