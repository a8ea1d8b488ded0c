"""Obsidian's callouts, and messages as Markdown.

Gathers the problems that have one cause, so that the owner reads of it once.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from vaultkeeper.markdown.escape import escaped
from vaultkeeper.report import Problem
from vaultkeeper.wording import capitalised, listed, printable

# Our own commands and keys. No character in such a span can start markup, so a note's text may match too.
_ESCAPED_CODE = re.compile(r"\\`([A-Za-z][A-Za-z0-9 :._-]*)\\`")


def callout(kind: str, title: str, *blocks: str, folded: bool = False) -> str:
    """Empty blocks are left out. A block may be another callout."""
    lines = "\n\n".join(filter(None, blocks)).split("\n") if any(blocks) else []
    return "\n".join([f"> [!{kind}]{'-' if folded else ''} {title}", *(f"> {line}".rstrip() for line in lines)])


def fold(title: str, *blocks: str) -> str:
    return callout("note", title, *blocks, folded=True) if any(blocks) else ""


def lines(each: Iterable[str]) -> str:
    return "\n".join(each)


def text(message: str) -> str:
    return _ESCAPED_CODE.sub(r"`\1`", escaped(message))


def name(agent: str) -> str:
    return escaped(capitalised(agent))


def clock(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%H:%M}"


_SAME_FOR_ALL_AGENTS = {"idle", "down", "untrusted", "purge_due", "conflict", "usage", "moved", "state"}
_FOLLOW_FROM_MISSING_NOTES = {"durable_lost", "layer", "marker"}


class Cause(NamedTuple):
    problems: Sequence[Problem]  # errors first

    @property
    def headline(self) -> str:
        first, *others = self.problems
        agents = [*dict.fromkeys(capitalised(each.agent) for each in self.problems if each.agent)]
        if others and first.code in ("idle", "down"):
            return f"{len(agents)} agents are {first.code}"
        if len(agents) > 1 and all(each.title == first.title for each in others):
            return printable(f"{listed(agents, 3)}: {first.title}")
        return first.headline + (f", and {len(others):,} more with this cause" if others else "")


def causes(problems: Sequence[Problem]) -> list[Cause]:
    gone = {each.agent: each for each in problems if each.title == "the notes are missing"}
    gathered: dict[Hashable, list[Problem]] = {}
    for problem in problems:
        follows = problem.agent in gone and problem.code in _FOLLOW_FROM_MISSING_NOTES
        gathered.setdefault(_key(gone[problem.agent] if follows else problem), []).append(problem)
    return [Cause(sorted(group, key=lambda each: each.code != "notes")) for group in gathered.values()]


def _key(problem: Problem) -> Hashable:
    if problem.code in _SAME_FOR_ALL_AGENTS:
        return problem.code
    return problem.code, problem.agent if problem.code in ("over_budget", "durable_lost") else problem.title
