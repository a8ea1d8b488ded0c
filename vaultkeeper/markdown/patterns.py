"""Regular expressions that are compiled at their first use. A short command needs few, and all take 40 ms."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Use its methods: the functions of `re` do not take it, and it is not the `re` of its matches."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
