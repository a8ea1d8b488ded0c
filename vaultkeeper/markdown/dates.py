"""Finds dates as people write them."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from typing import NamedTuple

# The months, in lower case. To add a language, add its words to each line.
_NAMES = (
    "january jan januar jänner enero ene janvier janv janeiro gennaio январь января янв",
    "february feb februar febrero février fevrier févr fév fevereiro fev febbraio февраль февраля фев",
    "march mar märz mär mrz marzo mars março март марта мар",
    "april apr abril abr avril avr aprile апрель апреля апр",
    "may mai mayo maio maggio май мая",
    "june jun juni junio juin junho giugno июнь июня июн",
    "july jul juli julio juillet juil julho luglio июль июля июл",
    "august aug agosto ago août aout август августа авг",
    "september sep sept septiembre septembre setembro settembre сентябрь сентября сен сент",
    "october oct oktober okt octubre octobre outubro ottobre октябрь октября окт",
    "november nov noviembre novembre novembro ноябрь ноября ноя нояб",
    "december dec dezember dez diciembre dic décembre decembre déc dezembro dicembre декабрь декабря дек",
)

MONTHS = {name: number for number, names in enumerate(_NAMES, 1) for name in names.split()}
# Ordinary words, which are months only beside a year.
MONTHS_WITH_YEAR = MONTHS | {"set": 9, "out": 10}

_YEAR = r"(?:19|20|21)\d\d"
_WORD = r"[^\W\d_]{3,10}+"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_FULL_FORMS = (
    rf"(?<!\d)(?P<y>{_YEAR})(?P<s>[-/_])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)(?!\d)",
    # Without its zeros or spaces, 2026.5.9 is a version.
    rf"(?<![\dvV.])(?P<y>{_YEAR})\.(?P<m>\d\d| \d\d?)\.(?P<d>\d\d| \d\d?)(?!\.?\d)",
    rf"(?<!\d)(?P<y>{_YEAR}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일号]?",
    rf"(?<![\dvV./-])(?P<d>\d\d?)(?P<either>[-/.])(?P<m>\d\d?)(?P=either)(?P<y>{_YEAR})(?!\d)",
    r"(?<![\w./-])(?P<d>\d\d?(?=/)|\d\d(?=\.\d\d))(?P<either>[/.])(?P<m>\d\d?)(?P=either)(?P<y>[23]\d)(?![./]?\d)",
    rf"(?<!\d){_DAY}[ -](?:de |of )?(?P<name>{_WORD})\.?,?[ -](?:del? )?(?P<y>{_YEAR})(?!\d)",
    rf"\b(?P<name>{_WORD})\.? {_DAY}(?:[-–]\d\d?)?,? (?P<y>{_YEAR})(?!\d)",
    r"(?<![^\W_])(?P<y>20\d\d)(?P<m>\d\d)(?P<d>\d\d)(?![^\W_T])",
)
_PARTIAL_FORMS = (
    rf"(?<!\d)(?P<y>{_YEAR})-W(?P<week>[0-5]\d)(?!\d)",
    # Only when set off at the start of a line, since 10/12 may be a score.
    r"^(?P<d>\d\d?(?=/)|\d\d(?=.\d\d))(?P<either>[-/])(?P<m>\d\d?)(?=[:\]*]| [-–—|(]| \d\d?:\d|\s*$)",
    rf"(?<![\d-])(?P<y>{_YEAR})(?:-(?=\d\d)| ?[年년] ?)(?P<m>\d\d?)(?: ?[月월]|(?!\d|-\d))",
    r"(?<!\d)(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일号]",
    rf"(?<![\d:]){_DAY} (?:de |of )?(?P<name>{_WORD})\b",
    rf"\b(?P<name>{_WORD})\.? {_DAY}(?!\w|:\d)|\b(?P<name2>{_WORD}) (?:de )?(?P<y>{_YEAR})(?!\d)",
)
_compiled = cache(re.compile)  # on first use: most notes need only the first form
_DIGIT = re.compile(r"\d")
_TOO_EARLY_FOR_ANOTHER = 8


class WrittenDate(NamedTuple):
    start: int
    end: int
    year: int  # 0 when it is left out
    month: int
    day: int  # 0 when it is left out
    separator: str = ""  # set when day and month may be the other way round, as in 04/03/2026

    def read(self, *, day_first: bool = True) -> date | None:
        try:
            if self.separator and not day_first:
                return date(self.year, self.day, self.month)
            return date(self.year, self.month, self.day)
        except ValueError:
            return None


def find_date(text: str) -> WrittenDate | None:
    """The first full date in a short text, else the first that lacks its year or its day. A week is its Thursday."""
    if not _DIGIT.search(text):
        return None
    return _first(_FULL_FORMS, text) or _first(_PARTIAL_FORMS, text)


def full_date(text: str) -> date | None:
    """The first full date in a short text that can be read only one way."""
    while written := _first(_FULL_FORMS, text):
        readings = {written.read(), written.read(day_first=written.separator == ".")} - {None}
        if len(readings) == 1:
            return readings.pop()
        text = text[written.end :]
    return None


def read_dates(written: Sequence[WrittenDate | None]) -> list[date | None]:
    """Reads the dates of one log, all day-first or all month-first."""
    either = [each for each in written if each and each.separator]
    day_first = True
    if either:
        usual = either[0].separator != "/"
        day_first = min(usual, not usual, key=lambda choice: _misfit(either, choice))
    return [each.read(day_first=day_first) if each else None for each in written]


def _misfit(written: list[WrittenDate], day_first: bool) -> tuple[int, int]:
    """How many dates this reading makes impossible, and how far it makes the others jump."""
    days = [day.toordinal() for each in written if (day := each.read(day_first=day_first))]
    jumps = 0
    if written[0].separator != ".":  # nobody writes dotted dates month-first
        jumps = sum(abs(after - before) for before, after in pairwise(days))
    return len(written) - len(days), jumps


def _first(forms: Iterable[str], text: str) -> WrittenDate | None:
    best = None
    for form in forms:
        for found in _compiled(form).finditer(text):
            if written := _written(found):
                best = min(best or written, written)
                break
        if best and best.start < _TOO_EARLY_FOR_ANOTHER:
            break
    return best


def _written(found: re.Match[str]) -> WrittenDate | None:
    parts = found.groupdict()
    year = int(parts.get("y") or 0)
    day = int(parts.get("d") or 0)
    if week := parts.get("week"):
        thursday = date.fromisocalendar(year, 1, 4) + timedelta(weeks=int(week) - 1)
        return WrittenDate(*found.span(), thursday.year, thursday.month, thursday.day)
    if name := parts.get("name") or parts.get("name2"):
        month = (MONTHS_WITH_YEAR if year and day else MONTHS).get(name.lower(), 0)
    else:
        month = int(parts["m"])
    separator = parts.get("either", "")
    if not 1 <= month <= (31 if separator and day <= 12 else 12) or day > 31:
        return None
    if 0 < year < 100:
        year += 2000
    return WrittenDate(*found.span(), year, month, day, separator)
