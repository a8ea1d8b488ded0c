"""What the first line of an entry says about its time: a date, a time of day, a session or version number."""

import re
from functools import lru_cache
from typing import NamedTuple

from vaultkeeper.language.heading_words import COUNTERS, DATE_LABELS, STEP_COUNTERS
from vaultkeeper.markdown.dates import MONTHS, WrittenDate, find_date
from vaultkeeper.markdown.patterns import regex

LONGEST_LINE = 240

_MARKUP = regex(r"\s*(?:\d{1,3}[.)]\s)?[\W_]*+(?:[xX]\][\W_]*+)?")
_WEEKDAY = regex(
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?|\w+tag|mittwoch|\w{5,12},|\w+di) ", re.I
)
_TIME = regex(r"(?<![\d:+])(오후 ?|下午|午後)?(\d\d?):(\d\d)(?::(\d\d))?(?: ?([ap])\.?m\b)?", re.IGNORECASE)
_TIME_WITHIN = 16
_LONGEST_REMARK = 20  # characters after a date that stands alone
_SESSION = "|".join(COUNTERS.written)
_COUNTER = regex(
    rf"(?<![a-z])(?:(?P<session>{_SESSION})|{'|'.join(STEP_COUNTERS.written)}"
    r"|ver(?:sion)?\.?|release|v(?=\d+(?:[.:*|]| [-–—|(])))"
    r"[ #№]{0,3}(?P<number>\d{1,6}(?:\.\d{1,6}){0,3})(?![\d:]\d|\d|[-/]\d\d[-/])",
    re.IGNORECASE,
)
_NUMBER_FIRST = regex(rf"第? ?(?P<number>\d{{1,6}}) ?(?:[次回]目?の?|회차|번째|차) ?(?P<session>{_SESSION})")
_ORDINAL = regex(r"\W{0,6}?(?:(\d{1,6})[.)] |#(\d{1,6})\b)")
_SERIAL = regex(r"\W{0,6}+([^\W\d_]{1,4}+[-#]?)(\d{1,6}+)(?![\w-]|[.,:]\d)")
_CHILD_FIELD = regex(r"\n[ \t]++(.{1,30}?[:：].*)")
_VERSION = regex(r"(?P<session>)(?P<number>\d{1,6}\.\d{1,6}\.\d{1,6})(?!\.?\d)")  # not an IP address
_DATE_LABEL = regex(rf"(?:{'|'.join(DATE_LABELS.written)})[*_ ]*[:：]", re.IGNORECASE)
_AFTER_PROSE = regex(r"[^\W\d_] +\S*[^\W\d_] $")
_LONE_WORD = regex(r"(?:^|[(\[])([^\W\d_]{3,10})(?:[:)\]*]| [-–—|]|\s*$)")
_AGE = regex(
    r"(?:^|[(\[]|[-–—:] )(?:(?P<current>current|latest|this|today|aktuelle?|本次|当前|今回|이번)"
    r"|previous(?:ly)?|prior|earlier|older|last|vorherige?|上次|前回|이전)"
    rf"(?: ?(?:{_SESSION}|work|changes|update|week)|[*_]*(?:[:)\]]|$| [-–—]))",
    re.IGNORECASE,
)
_PLACEHOLDER = regex(r"YYYY|JJJJ|AAAA[-/]|[-/]AAAA|ГГГГ|\{\{date|[<\[]date[>\]]|\bsession (?:N|X)\b", re.IGNORECASE)


class Stamp(NamedTuple):
    date: WrittenDate | None = None
    time: int | None = None  # seconds since midnight
    number: tuple[int, ...] = ()
    leads: bool = False  # the line starts with its date or number
    session: bool = False  # the number follows a word such as "Session"
    ordinal: int | None = None  # as in "12." or "#12", which lists of any kind have
    serial: tuple[str, int] | None = None  # as in "S12", which means something only if the other entries agree
    month: int = 0  # as in "March:", which may be a name, so it shows an order but never a log
    is_current: bool | None = None  # as in "Current session"; False for a previous one

    @property
    def found(self) -> bool:
        return bool(self.date or self.number)


NO_STAMP = Stamp()


@lru_cache(maxsize=1 << 15)  # a pass outlines a note several times
def read_stamp(line: str, *, heading: bool = False) -> Stamp:
    """Outside a heading, a date in the middle of a sentence is a mention and does not count."""
    ordinal = _ORDINAL.match(line)
    bare = _without_markup(line)
    stamp = _read_stamp(bare, heading)
    if not stamp.date and (word := _LONE_WORD.search(bare)) and (month := MONTHS.get(word[1].lower())):
        stamp = stamp._replace(month=month)
    if age := _AGE.search(bare):
        stamp = stamp._replace(is_current=bool(age["current"]))
    if ordinal:
        return stamp._replace(ordinal=int(ordinal[1] or ordinal[2]))
    if not stamp.leads and (serial := _SERIAL.match(line)):
        return stamp._replace(serial=(serial[1], int(serial[2])))
    return stamp


def with_date_field(stamp: Stamp, item: str) -> Stamp:
    """Adds the date of a list item that gives it in a child, as in `  - Date: 2026-03-04`."""
    for field in _CHILD_FIELD.finditer(item):
        if has_date_label(field[1]) and (below := read_date_line(field[1])).date:
            return stamp._replace(date=below.date, time=below.time)
    return stamp


def read_date_line(line: str) -> Stamp:
    """The stamp of a line such as `**Date:** 2026-03-04`, or of one that holds little but a date."""
    line = _without_markup(line)
    label = _DATE_LABEL.match(line)
    stamp = read_stamp(line[label.end() :] if label else line)
    if stamp.date and stamp.leads and (label or len(line.rstrip()) - stamp.date.end < _LONGEST_REMARK):
        return stamp
    return NO_STAMP


def has_date_label(line: str) -> bool:
    return _DATE_LABEL.match(_without_markup(line)) is not None


def around_date(title: str) -> tuple[str, str]:
    """The text before and after the date in a heading. With no date, all of it comes after."""
    line = _without_markup(title)
    date = find_date(line)
    return (line[: date.start], line[date.end :]) if date else ("", line)


def is_template(line: str) -> bool:
    """Whether it shows how to write an entry, as in `- YYYY-MM-DD: what happened`."""
    return _PLACEHOLDER.search(line, 0, 60) is not None


def _read_stamp(line: str, heading: bool) -> Stamp:
    date = find_date(line)
    if date and date.start and not heading:
        is_full = date.year and (date.day or _is_set_off(line, date))
        if _AFTER_PROSE.search(line, max(date.start - 30, 0), date.start) or not (is_full or _leads(line, date)):
            date = None
    date_leads = date is not None and _leads(line, date)
    rest = _without_markup(line[date.end :]) if date and date_leads else line
    seconds = _seconds(line, date.end, _TIME_WITHIN) if date else _seconds(line, 0, 0)
    counter = _NUMBER_FIRST.match(rest) or _COUNTER.match(rest) or _VERSION.match(rest)
    leads = date_leads or counter is not None
    if heading and not counter:
        counter = _COUNTER.search(rest)
    if not counter or (date and not date_leads and counter.start("number") == date.start):
        return Stamp(date, seconds, (), leads) if date or seconds is not None else NO_STAMP
    return Stamp(date, seconds, tuple(map(int, counter["number"].split("."))), leads, bool(counter["session"]))


def _without_markup(line: str) -> str:
    markup = _MARKUP.match(line, 0, LONGEST_LINE)
    return line[markup.end() if markup else 0 : LONGEST_LINE]


def _is_set_off(line: str, date: WrittenDate) -> bool:
    """As in "New kiln (March 2026):"."""
    before, after = line[: date.start].rstrip(" *_"), line[date.end :].lstrip(" *_")
    return before.endswith(tuple("([（,-–—|")) and after[:1] in ")]）:：,-–—|"


def _leads(line: str, date: WrittenDate) -> bool:
    return date.start == 0 or _WEEKDAY.fullmatch(line, 0, date.start) is not None


def _seconds(line: str, start: int, within: int) -> int | None:
    """The time of day that begins at most `within` characters after `start`."""
    time = _TIME.search(line, start, start + 2 * _TIME_WITHIN)
    if not time or time.start() > start + within:
        return None
    afternoon, hour, minute, second, half = time.groups()
    hours = int(hour)
    if afternoon or half in ("p", "P"):
        hours = hours % 12 + 12
    elif half:
        hours %= 12
    return hours * 3600 + int(minute) * 60 + int(second or 0)
