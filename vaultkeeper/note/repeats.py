"""Finds the passages that say again what an earlier one says."""

import re
from collections.abc import Callable, Hashable, Iterable

from vaultkeeper.markdown.text import LIST_MARK
from vaultkeeper.note.passages import Passage

_BULLET = re.compile(rf"^[ \t]*+{LIST_MARK}[ \t]", re.MULTILINE)


def first_copies(
    passages: Iterable[Passage], context: Callable[[Passage], Hashable] = lambda _: None
) -> dict[Passage, Passage]:
    """For each repeat, the first passage that has its words and its `context`."""
    firsts: dict[Hashable, Passage] = {}
    found = {}
    for passage in passages:
        first = firsts.setdefault((compared_text(passage), context(passage)), passage)
        if first is not passage:
            found[passage] = first
    return found


def compared_text(passage: Passage) -> str:
    """White space, case and bullets don't count. Signs do, unlike in a key, since a repeat may be taken out."""
    return " ".join(_BULLET.sub("", passage.text).casefold().split())
