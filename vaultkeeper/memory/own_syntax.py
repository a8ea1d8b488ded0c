"""The lines that vaultkeeper writes for itself and that hold no memory. Only these may come and go unaccounted."""

import re
from collections import Counter
from collections.abc import Collection

from vaultkeeper.markdown.archive_link import LINK_LINE, POINTER_LINE, unquoted_matches
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.links import replace_links
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.memory.archive import BATCH_LINE

LAST_GOOD_INTRO = "These sections vanished or shrank. Copy back what you need; this note goes once all of it is back.\n"
NEW_SECTION, OTHER_NEW_SECTION = "Decisions", "Standing decisions"  # for a ruling that has no section to go to
ERASED_AGAIN, ERASED_IN_ARCHIVE = (
    "was put back, and has vanished again",
    "was archived, and then erased by a save of an older copy",
)
ERASED_INTRO = re.compile(
    rf"^This text of .* (?:{ERASED_AGAIN}|{ERASED_IN_ARCHIVE})\. Copy what you need, then delete this note\.$",
    re.MULTILINE,
)

_IN_ANY_NOTE = (LINK_LINE, POINTER_LINE)
_IN_OUR_NOTES = (
    BATCH_LINE,
    ERASED_INTRO,
    re.compile(r"^(?:# From .*|# Retired \d{4}-\d\d-\d\d: .*|%% vaultkeeper lesson .* %%[ \t\r]*)$", re.MULTILINE),
    re.compile("^" + re.escape(LAST_GOOD_INTRO.strip()), re.MULTILINE),
)
_OUR_PROPERTY = re.compile(r"^(?:vaultkeeper|vaultkeeper_format|agent|month|source):.*", re.MULTILINE)
_OUR_KIND = re.compile(r"^vaultkeeper:", re.MULTILINE)
_OUR_COMMENT = re.compile(r"^%% ?vaultkeeper (?:rotation|lesson) ", re.MULTILINE)
_SEPARATOR = re.compile(r"\s*+(?:(?:[-*_]\s*+){3,}+)?")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_LIST_MARK = re.compile(r"\s*+(?:(?:[-*+]|\d{1,9}[.)])\s++)?")


def is_our_note(text: str) -> bool:
    """The owner may have deleted its properties."""
    return bool(_OUR_KIND.search(text, 0, body_start(text)) or unquoted_matches(_OUR_COMMENT, text))


def own_lines(text: str, path: str = "") -> Counter[str]:
    # No note is a YAML file, so this is the config. Its settings hold no memory; `check_config_change` judges them.
    if path.endswith((".yaml", ".yml")):
        return Counter(line for line in text_lines(text) if not line.lstrip().startswith("#"))
    is_ours = is_our_note(text)
    patterns = (*_IN_ANY_NOTE, *(_IN_OUR_NOTES if is_ours else ()))
    found = [each for pattern in patterns for each in unquoted_matches(pattern, text)]
    found += _OUR_PROPERTY.finditer(text, 0, body_start(text)) if is_ours else ()
    return Counter(line for each in found for line in text_lines(each[0]))


def emptied_own_headings(text: str, leaving: Collection[str]) -> Counter[str]:
    """The headings of the kind that we make for a ruling, where all the lines under them are `leaving`."""
    lines, emptied = [line for line in text_lines(text) if not is_separator(line)] if leaving else [], Counter[str]()
    for number, line in enumerate(lines):
        if (heading := _HEADING.fullmatch(line)) and heading[2] in (NEW_SECTION, OTHER_NEW_SECTION):
            after = next((n for n in range(number + 1, len(lines)) if lines[n] not in leaving), None)
            following = None if after is None else _HEADING.fullmatch(lines[after])
            if after != number + 1 and (after is None or (following and following[1] <= heading[1])):
                emptied[line] += 1
    return emptied


def is_separator(line: str) -> bool:
    """A blank line or a rule."""
    return bool(_SEPARATOR.fullmatch(line))


def wording(line: str) -> str:
    """What must survive a move: all but the list mark and the link targets."""
    # A renamed label turns `[label]` into `[label][new]`.
    return replace_links(_LIST_MARK.sub("", line.rstrip("\r\n"), 1), lambda _: "").replace("[][]", "[]")
