"""Works out which entries of a log are the oldest, and learns from one pass to the next at which end it grows."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from itertools import accumulate, groupby, pairwise
from typing import TypeVar

from vaultkeeper.language.headings import says_newest_first
from vaultkeeper.language.marks import is_pinned
from vaultkeeper.language.stamps import Stamp
from vaultkeeper.markdown.dates import WrittenDate, read_dates
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.model import Entry, Growth, Log, Order

ASSUMED = "assumed, since nothing in the entries shows an order"

_Key = TypeVar("_Key", int, tuple[int, ...])

_SUREST = 3  # so that a log that changes its habit is followed within a few passes
_ENDS_KEPT = 8
_MIXED_SHARE = 0.2  # of the steps from one entry to the next that run against the others
_YEAR = 365.25
_NEAR_DAYS = 45
_SLACK_DAYS = 3
_LEAP_YEAR = 2000


def observe_growth(text: str, entries: Sequence[Entry], past: Growth) -> Growth:
    """`entries` are in document order. Only a log that has gained entries at one end, and lost none, shows anything."""
    if not entries:
        return past

    def first_line(index: int) -> str:
        return digest(text[entries[index].start : entries[index].end].partition("\n")[0].strip(), 8)

    top = first_line(0)
    bottom = first_line(-1)
    lean = past.lean
    added = len(entries) - past.entries
    if past.entries and added > 0:
        ends = past.tops[-1], past.bottoms[-1]
        # An end that was seen before has come back by an undo or a stale save.
        if (top, first_line(past.entries - 1)) == ends and bottom not in past.bottoms:
            lean += 1
        if (first_line(added), bottom) == ends and top not in past.tops:
            lean -= 1
    lean = max(-_SUREST, min(lean, _SUREST))
    return Growth(len(entries), _with_latest(past.tops, top), _with_latest(past.bottoms, bottom), lean)


def find_order(
    entries: Sequence[Entry],
    stamps: Sequence[Stamp],
    override: Order | None,
    known: Order | None,
    intro: str,
    grown: Order | None,
) -> tuple[tuple[Entry, ...], Order, bool, str]:
    """The entries from the oldest, the order, whether that is assumed, and why.

    `intro` is the log's heading and what stands before its first entry. `grown` is what its growth shows.
    """
    days = _with_years_mended(_without_mistyped_years(list(map(_day, stamps, entries))), grown or known)
    evidence, (up, down) = _evidence(stamps, days)
    if grown and evidence in ("times", "numbering"):  # these start again every day, or with every list
        up = down = 0
    order, reason = _order_without_stamps(grown, known, intro)
    positions = list(range(len(entries)))
    if override and override != "mixed":
        order = override
        up = down = 0
    elif up or down:
        order = "newest-first" if down > up else "oldest-first"
        reason = f"shown by the {evidence}"
    if order == "newest-first":
        positions.reverse()
    if up or down:
        positions = _sorted(positions, stamps, days)
    if min(up, down) > _MIXED_SHARE * (up + down):
        order = "mixed"
    oldest_first = tuple(entries[position] for position in positions)
    if override:
        return oldest_first, override, False, "set in the config"
    return oldest_first, order, not (up or down or grown), reason


def movable(text: str, logs: Sequence[Log], keep: int, linked: Collection[Entry]) -> list[Entry]:
    """Oldest first over all logs, without each log's newest `keep` and without the entries that must stay."""
    are_dated = all(any(entry.date for entry in log.entries) for log in logs if log.entries)
    by_age = _by_date if are_dated else _by_backlog
    merged = heapq.merge(*(by_age(log.entries[:-keep]) for log in logs), key=lambda pair: pair[0])
    return [entry for _, entry in merged if entry not in linked and not is_pinned(text[entry.start : entry.end])]


def _by_date(entries: Sequence[Entry]) -> Iterator[tuple[int, Entry]]:
    day = date.min
    for entry in entries:
        day = entry.date or day
        yield day.toordinal(), entry


def _by_backlog(entries: Sequence[Entry]) -> Iterator[tuple[int, Entry]]:
    """Where dates can't compare two logs, the larger one gives first."""
    backlog = sum(entry.end - entry.start for entry in entries)
    for entry in entries:
        yield -backlog, entry
        backlog -= entry.end - entry.start


def _order_without_stamps(grown: Order | None, known: Order | None, intro: str) -> tuple[Order, str]:
    if grown:
        return grown, "shown by where it grows"
    if says_newest_first(intro):
        return "newest-first", "stated above the entries"
    if known:
        return known, "as on an earlier pass"
    return "oldest-first", ASSUMED


def _with_latest(ends: Sequence[str], end: str) -> tuple[str, ...]:
    return (*(each for each in ends if each != end), end)[-_ENDS_KEPT:]


def _day(stamp: Stamp, entry: Entry) -> int | None:
    day = entry.date
    if day is None and stamp.date and stamp.date.year and not stamp.date.day:
        day = stamp.date._replace(day=1).read()
    return day.toordinal() if day else None


def _without_mistyped_years(days: list[int | None]) -> list[int | None]:
    """Drops a date that would fit between its neighbours but for its year."""
    dated = [(position, day) for position, day in enumerate(days) if day is not None]
    if len(dated) < 3:
        return days
    for index, (position, day) in enumerate(dated):
        if abs(day - dated[index - 1 if index else 1][1]) < _YEAR - _NEAR_DAYS:
            continue
        first = min(max(index - 1, 0), len(dated) - 3)
        one, other = (near for at, near in dated[first : first + 3] if at != position)
        years = abs(day - one) / _YEAR
        if abs(one - other) <= _NEAR_DAYS and abs(years - round(years)) * _YEAR <= _NEAR_DAYS:
            days[position] = None
    return days


def _with_years_mended(days: list[int | None], seen: Order | None) -> list[int | None]:
    """Where a log jumps back by whole years and carries on from there, the later entries are still the newer ones."""
    dated = [(position, day) for position, day in enumerate(days) if day is not None]
    steps = [after - before for (_, before), (_, after) in pairwise(dated)]
    near = [step for step in steps if abs(step) < _YEAR - _NEAR_DAYS]
    if len(near) == len(steps):
        return days
    lean = sum(step > 0 for step in near) - sum(step < 0 for step in near)
    if abs(lean) < 2:
        lean = {"oldest-first": 1, "newest-first": -1}.get(seen or "", 0)
    direction = max(-1, min(lean, 1))
    shift = 0
    for (position, day), step in zip(dated[1:], steps, strict=True):
        back = -direction * step
        if back >= _YEAR - _NEAR_DAYS and (_SLACK_DAYS - back) % _YEAR <= _NEAR_DAYS + _SLACK_DAYS:
            shift += direction - step
        days[position] = day + shift
    return days


def _steps(keys: Iterable[_Key | None]) -> tuple[int, int]:
    """How often the keys go up, and how often down."""
    up = down = 0
    for before, after in pairwise(key for key in keys if key is not None):
        up += before < after
        down += after < before
    return up, down


def _evidence(stamps: Sequence[Stamp], days: list[int | None]) -> tuple[str, tuple[int, int]]:
    if any(steps := _steps(days)) or any(steps := _steps(_days_of_year(stamps))):
        return "dates", steps
    if any(steps := _steps(stamp.number or None for stamp in stamps)):
        return "session or version numbers", steps
    if any(steps := _steps(stamp.is_current for stamp in stamps)):
        return 'words "current" and "previous"', steps
    if any(steps := _steps(stamp.time for stamp in stamps)):
        return "times", steps
    # Any list counts up, but only one that grows at the top counts down.
    up, down = _steps(stamp.ordinal for stamp in stamps)
    if down <= up:
        down = _serial_steps_down(stamps)
    return "numbering", (0, down)


def _serial_steps_down(stamps: Sequence[Stamp]) -> int:
    """Ticket numbers and priorities look like "S12" too, so nearly every step of the log must count down."""
    serials = [stamp.serial for stamp in stamps if stamp.serial]
    if not serials:
        return 0
    [(usual, _)] = Counter(prefix for prefix, _ in serials).most_common(1)
    _, down = _steps(number for prefix, number in serials if prefix == usual)
    if down < max(2, (1 - _MIXED_SHARE) * (len(stamps) - 1)):
        return 0
    return down


def _days_of_year(stamps: Sequence[Stamp]) -> list[int | None]:
    """For dates without a year. Each counts from the one before it, so that January can follow December."""
    written = []
    for stamp in stamps:
        if stamp.date:
            written.append(stamp.date._replace(year=_LEAP_YEAR, day=stamp.date.day or 1))
        elif stamp.month:
            written.append(WrittenDate(0, 0, _LEAP_YEAR, stamp.month, 1))
    days = [day.toordinal() for day in read_dates(written) if day]
    steps = ((after - before + 183) % 366 - 183 for before, after in pairwise(days))
    return list(accumulate(steps, initial=0))


def _sorted(positions: list[int], stamps: Sequence[Stamp], days: list[int | None]) -> list[int]:
    """By day, and within a day by time or number. An undated entry takes the day of the one before it."""
    day_of = {}
    day = next((day for position in positions if (day := days[position])), 0)
    for position in positions:
        day = day_of[position] = days[position] or day
    ordered = []
    for day, group in groupby(sorted(positions, key=day_of.__getitem__), key=day_of.__getitem__):
        same_day = list(group)
        if day and all(days[position] and stamps[position].time is not None for position in same_day):
            same_day.sort(key=lambda position: stamps[position].time or 0)
        elif len({stamps[position].number for position in same_day} - {()}) == len(same_day):
            same_day.sort(key=lambda position: stamps[position].number)
        ordered += same_day
    return ordered
