"""What a heading's words say about its section."""

import re
from functools import lru_cache
from typing import Literal

from vaultkeeper.language import heading_words as words
from vaultkeeper.language.words import Terms, count_words, plain_words
from vaultkeeper.markdown.patterns import regex

Role = Literal[
    "decisions",  # also rulings and preferences
    "rules",
    "likely rules",  # "Safety on the pier" heads rules, but "Safety research notes" may well hold a log
    "open work",
    "people",
    "guide",
    "log",
    "likely log",  # "History" has a second meaning
    "log hint",  # "Progress" is a log if its entries are dated
    "reference",
    "none",
]

SURE_RULE_ROLES = ("decisions", "rules")
RULE_ROLES = (*SURE_RULE_ROLES, "likely rules")
DURABLE_ROLES = (*SURE_RULE_ROLES, "open work", "people", "guide")
SURE_LOG_ROLES = ("log", "likely log")
LOG_ROLES = (*SURE_LOG_ROLES, "log hint")

# The first that a title names is its role.
_DURABLE_WORDS: dict[Role, Terms] = {
    "decisions": words.RULINGS,
    "rules": words.RULES,
    "open work": words.OPEN_WORK,
    "people": words.PEOPLE,
    "guide": words.GUIDES,
}
_PRIORITIES = {"decisions": 4, "rules": 3, "likely rules": 2, "open work": 2, "people": 2} | dict.fromkeys(LOG_ROLES, 0)
_HINTS = Terms(words.LOG_HINTS, words.BARE_LOGS, words.LIKELY_LOGS)
_ASIDE = regex(r"[(\[（【][^()\[\]（）【】]*+[)\]）】]")
_PRODUCT = regex(r"\b\w++\.(?:js|ts|io|com|org|net|dev|ai|app)\b", re.IGNORECASE)
_OWNER = regex(r"\W*(?:who\b|(?:the |my )?(?:user|owner|human|operator)\W*$)", re.IGNORECASE)
_DIGIT = regex(r"\d")
_DATE_OR_COUNT = regex(r"\d{4}|\d/\d|\w #?\d")
_LONGEST_TITLE = 300
_LONGEST_NAME = 4  # words
_LONGEST_OPENER = 40


@lru_cache(maxsize=1 << 15)
def heading_role(title: str) -> Role:
    """A durable word outranks any other: a "Decision log" is no log. "Next.js" and "(never edit)" hold none."""
    title = title[:_LONGEST_TITLE]
    plainer = _PRODUCT.sub(" ", _ASIDE.sub(_without_editing_notes, title))
    role = _durable_role(title)
    if role == "none":
        role = _passing_role(title)
    elif _durable_role(plainer) == "none" and _passing_role(plainer) in LOG_ROLES:
        role = _passing_role(plainer)
    if role in ("none", "reference") and _OWNER.match(title):
        role = "people"
    if role in SURE_RULE_ROLES or role in SURE_LOG_ROLES or not _has(title, words.LIKELY_RULES):
        return role
    return _role_with_rule_word(_ASIDE.sub(" ", title), role)


def _durable_role(title: str) -> Role:
    for role, terms in _DURABLE_WORDS.items():
        if _has(title, terms):
            return role
    return "none"


def _role_with_rule_word(title: str, otherwise: Role) -> Role:
    """Rules stand under "Safety" and "Style guide", but not under "Style changes" or "Session 4: style"."""
    if _DATE_OR_COUNT.search(title):
        return "likely rules" if otherwise in ("none", "reference") else otherwise
    if otherwise == "log hint" and _HINTS.end(_plain(title)):
        return otherwise
    if otherwise in DURABLE_ROLES or (count_words(title) <= 2 and words.LIKELY_RULES.end(_plain(title))):
        return "rules"
    return "likely rules"


def _without_editing_notes(aside: re.Match[str]) -> str:
    plain = _plain(aside[0])
    for needle in words.EDITING_NOTES.needles:
        plain = plain.replace(needle, " ")
    return f"({plain})"


def _passing_role(title: str) -> Role:
    """For a title with no durable word."""
    # In "Backups (changed 2026-03-04)" the aside describes the date.
    title = _ASIDE.sub(lambda aside: " " if _DIGIT.search(aside[0]) else aside[0], title)
    bare = _plain(_ASIDE.sub(" ", title))
    if _has(title, words.LOGS):
        return "log hint" if _ends_in_reference(bare) else "log"
    if any(map(words.BARE_LOGS.include, (_plain(title), bare))):
        return "log"
    if any(map(words.LIKELY_LOGS.include, (_plain(title), bare))):
        return "likely log"
    if _has(title, words.REFERENCE):
        return "reference"
    return "log hint" if _has(title, _HINTS) else "none"


def names_decisions(title: str) -> bool:
    """Whether it announces decisions that are made, and not preferences or open questions."""
    return _has(title, words.DECISIONS) and not is_open_work(title) and not _has(title, words.GUIDES)


def is_open_work(title: str) -> bool:
    return _has(title, words.OPEN_WORK)


def names_the_present(title: str) -> bool:
    return _has(title, words.PRESENT)


def is_calendar(title: str) -> bool:
    return _has(title, words.CALENDARS)


def is_topic(title: str) -> bool:
    """Whether it is little but the name of reference material, as "Tech stack (v2)" is."""
    return (
        heading_role(title) == "reference"
        and count_words(_ASIDE.sub(" ", title)) <= 2
        and not _has(title, words.LOG_HINTS)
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


def is_introduction(title: str) -> bool:
    return _has(title, words.INTRODUCTIONS)


def is_needed(title: str, *, is_large: bool) -> bool:
    """Whether it names people, open work or something else that an agent needs on every turn."""
    if not is_large and _has(title, words.NEEDED_IF_SHORT):
        return True
    return heading_role(title) in ("people", "open work") or _has(title, words.NEEDED)


def names_current_work(title: str) -> bool:
    return heading_role(title) == "open work" or _has(title, words.CURRENT)


def names_knowledge(title: str) -> bool:
    return _has(title, words.KNOWLEDGE)


def when_to_read(title: str) -> str:
    """Empty unless it names reference text."""
    return next((when for when, terms in words.READ_WHEN.items() if _has(title, terms)), "")


def priority(title: str) -> int:
    """From 0 to 4. When durable text must be cut, a section with a higher number is dropped later."""
    return _PRIORITIES.get(heading_role(title), 1)


@lru_cache(maxsize=1 << 15)
def _plain(title: str) -> str:
    return plain_words(title[:_LONGEST_TITLE])


def _has(title: str, terms: Terms) -> bool:
    return terms.occur_in(_plain(title))


def _ends_in_reference(plain: str) -> bool:
    """An "Activity log table" is a table."""
    after = min((plain.rpartition(needle)[2] for needle in words.LOGS.needles if needle in plain), key=len, default="")
    return count_words(after) <= 2 and _has(after, words.REFERENCE)
