"""Which entries leave a note that is over budget.

Entries that are in the archive and in the note again, after a crash or an editor's stale save.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from vaultkeeper.note.archive import Batch, BatchText, read_batches
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import Entry, Log
from vaultkeeper.note.order import movable as movable

FILL = 0.85  # of the room that durable text leaves, so that the next entries cause no rewrite


def oldest_to_fit(
    whole: str, logs: str, candidates: Sequence[Entry], freed_by: Callable[[Entry], str], budget: Budget
) -> list[Entry]:
    """The fewest candidates whose leaving brings the `logs` in `whole` down to FILL of their room."""
    size = _excess(budget.measure(whole), budget.measure(logs), budget.size)
    lines = _excess(budget.lines(whole), budget.lines(logs), budget.max_lines) if budget.max_lines else 0
    chosen = []
    for entry in candidates:
        if size <= 0 and lines <= 0:
            break
        chosen.append(entry)
        freed = freed_by(entry)
        size -= budget.measure(freed)
        lines -= budget.lines(freed) if budget.max_lines else 0
    return chosen


def kept_anyway(text: str, logs: Sequence[Log], keep: int, budget: Budget) -> set[Entry]:
    """For a budget that can't be met: each log's newest `keep`, while those besides the newest take at most half."""
    kept: set[Entry] = set()
    taken = ""
    growing = list(logs)
    for age in range(2, keep + 1):
        for log in [log for log in growing if len(log.entries) >= age]:
            entry = log.entries[-age]
            more = taken + text[entry.start : entry.end]
            if 2 * budget.measure(more) > budget.size or (
                budget.max_lines and 2 * budget.lines(more) > budget.max_lines
            ):
                growing.remove(log)
            else:
                taken = more
                kept.add(entry)
    return kept


def _excess(whole: int, logs: int, limit: int) -> float:
    room = limit - (whole - logs)
    return logs - FILL * room


def find_returned(
    texts: Mapping[Entry, str],
    archives: Mapping[str, str],
    note_rotation: int,
    queues: Callable[[], Sequence[Sequence[Entry]]],
    *,
    is_old_copy: bool,
) -> dict[Entry, str]:
    """Each such entry, with the archive note that holds it. `texts` has the note's entries as an archive would,
    and `queues` gives those of each log that are free to leave, oldest first.

    Only rotations that the note has not been through are candidates, and only where most of a rotation is back. An
    entry that merely repeats an archived one is therefore archived again: a duplicate beats a loss. An agent may have
    dropped the line with the rotation number, so equal entries count only in a note that `is_old_copy`.
    """
    unseen: dict[int, list[tuple[str, Batch]]] = {}
    for path, text in archives.items():
        for batch in read_batches(text):
            if batch.rotation > note_rotation:
                unseen.setdefault(batch.rotation, []).append((path, batch))

    repeats = Counter(texts.values())
    longest_first = sorted(texts, key=lambda entry: -len(texts[entry]))  # one entry may be the start of another
    returned: dict[Entry, str] = {}
    for rotation in sorted(unseen):
        found: dict[Entry, str] = {}
        for path, batch in unseen[rotation]:
            held = BatchText(archives[path], batch)
            found |= {e: path for e in longest_first if e not in returned and e not in found and held.take(texts[e])}
        moved = sum(batch.entries for _, batch in unseen[rotation])
        distinctive = {entry: path for entry, path in found.items() if repeats[texts[entry]] == 1}
        if is_old_copy and len(found) >= moved:
            returned |= found
        elif returned or (distinctive and 2 * len(distinctive) >= moved and _are_oldest(found, queues())):
            returned |= distinctive
    return returned


def _are_oldest(found: Collection[Entry], queues: Sequence[Sequence[Entry]]) -> bool:
    """What a stale save brings back stands before the entries that stayed, and what is new stands after them."""
    return all(queue[0] in found for queue in queues if any(entry in found for entry in queue))
