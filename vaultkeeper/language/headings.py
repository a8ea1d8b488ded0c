"""What a heading's words say about its section. The words themselves are in `vocabulary`."""

import re
from functools import lru_cache
from typing import Literal

from vaultkeeper.language import heading_words as words
from vaultkeeper.language.words import Terms, is_unspaced, plain_words

Name = Literal["durable", "log", "likely log", "reference", "hint", "neutral"]

_ASIDE = re.compile(r"[(\[（【][^()\[\]（）【】]*+[)\]）】]")
_PRODUCT = re.compile(r"\b\w++\.(?:js|ts|io|com|org|net|dev|ai|app)\b", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_RULES = Terms(words.RULINGS, words.RULES)
_LASTING = Terms(_RULES, words.OPEN_WORK, words.PEOPLE, words.GUIDES)
_HINTS = Terms(words.LOG_HINTS, words.BARE_LOGS, words.LIKELY_LOGS)
_LONGEST_TITLE = 300
_LONGEST_NAME = 4  # words
_LONGEST_OPENER = 40


@lru_cache(maxsize=4096)
def name_of(title: str) -> Name:
    """A durable word outranks any other: a "Decision log" is no log. "Next.js" and "(never edit)" hold none."""
    title = title[:_LONGEST_TITLE]
    if _has(title, _LASTING):
        plainer = _PRODUCT.sub(" ", _ASIDE.sub(_without_editing_notes, title))
        if _plain(plainer) == _plain(title) or _has(plainer, _LASTING):
            return "durable"
        name = _passing_name(plainer)
        return "durable" if name in ("reference", "neutral") else name
    return _passing_name(title)


def _without_editing_notes(aside: re.Match[str]) -> str:
    plain = _plain(aside[0])
    for needle in words.EDITING_NOTES.needles:
        plain = plain.replace(needle, " ")
    return f"({plain})"


def _passing_name(title: str) -> Name:
    """For a title with no durable word."""
    # In "Backups (changed 2026-03-04)" the aside describes the date.
    title = _ASIDE.sub(lambda aside: " " if _DIGIT.search(aside[0]) else aside[0], title)
    bare = _plain(_ASIDE.sub(" ", title))
    if _has(title, words.LOGS):
        return "hint" if _ends_in_reference(bare) else "log"
    if any(map(words.BARE_LOGS.include, (_plain(title), bare))):
        return "log"
    if any(map(words.LIKELY_LOGS.include, (_plain(title), bare))):
        return "likely log"
    if _has(title, words.REFERENCE):
        return "reference"
    return "hint" if _has(title, _HINTS) else "neutral"


def is_ruling_heading(title: str) -> bool:
    """Whether it announces decisions, rulings or preferences."""
    return _has(title, words.RULINGS)


def names_decisions(title: str) -> bool:
    """Whether it announces decisions that are made, and not preferences or open questions."""
    return _has(title, words.DECISIONS) and not is_open_work(title) and not _has(title, words.GUIDES)


def is_rule_heading(title: str) -> bool:
    """Whether it announces rulings, rules or lessons: things that are often dated and never expire."""
    return _has(title, _RULES)


def is_open_work(title: str) -> bool:
    return _has(title, words.OPEN_WORK)


def is_calendar(title: str) -> bool:
    return _has(title, words.CALENDARS)


def is_topic(title: str) -> bool:
    """Whether it is little but the name of reference material, as "Tech stack (v2)" is."""
    return (
        name_of(title) == "reference" and count_words(_ASIDE.sub(" ", title)) <= 2 and not _has(title, words.LOG_HINTS)
    )


def names_reference(title: str) -> bool:
    """Whether it is a short name for something to look up, and no report of work on it."""
    if not _has(title, words.LOOKED_UP) or count_words(title) > _LONGEST_NAME:
        return False
    is_report = "ed " in _plain(title) or _has(title, words.LOG_HINTS) or _has(title, words.BARE_LOGS)
    return not is_report and words.LOOKED_UP.end(_plain(_ASIDE.sub(" ", title).partition(":")[0]))


def dates_a_revision(title: str) -> bool:
    return _has(title, words.AS_OF)


def says_newest_first(text: str) -> bool:
    return _has(text, words.NEWEST_FIRST)


def addresses_reader(line: str) -> bool:
    """Whether it opens as a standing rule or a footer does."""
    return words.STANDING_OPENERS.start(_plain(line[:_LONGEST_OPENER]))


def count_words(text: str) -> int:
    """In scripts without spaces, about two characters make a word."""
    return sum(max(len(word) // 2, 1) if is_unspaced(word) else 1 for word in _plain(text).split())


def priority(title: str) -> int:
    """From 0 to 4. When durable text must be cut, a section with a higher number is dropped later."""
    if name_of(title) in ("log", "likely log", "hint"):
        return 0
    for rank, group in ((4, words.RULINGS), (3, words.RULES), (2, words.PEOPLE), (2, words.OPEN_WORK)):
        if _has(title, group):
            return rank
    return 1


@lru_cache(maxsize=4096)
def _plain(title: str) -> str:
    return plain_words(title[:_LONGEST_TITLE])


def _has(title: str, terms: Terms) -> bool:
    return terms.occur_in(_plain(title))


def _ends_in_reference(plain: str) -> bool:
    """An "Activity log table" is a table."""
    after = min((plain.rpartition(needle)[2] for needle in words.LOGS.needles if needle in plain), key=len, default="")
    return count_words(after) <= 2 and _has(after, words.REFERENCE)
