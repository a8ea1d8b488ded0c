"""The lines that lead to moved text: a log's link to the archive, and a section's pointer to its topic note."""

import re
from bisect import bisect_right
from functools import lru_cache

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import find_spans

# Loose on purpose: Obsidian rewrites the link when the archive moves, and formatters change the emphasis.
LINK_LINE = re.compile(
    r"^[*_]?Older entries: [^\n]{1,600} \(rotation (\d{1,12})\)[*_]?[ \t]*(?:\r?\n|\r?\Z)", re.MULTILINE
)
POINTER_LINE = re.compile(
    r"^(?:[-*+] )?Read when needed: (?:\[[^\n]{1,600}\]\([^\n]{1,1000}\)|\[\[[^\n]{1,1000}\]\])[ \t]*(?:\r?\n|\r?\Z)",
    re.MULTILINE,
)
_OWN_COMMENT = re.compile(r"\n%% vaultkeeper [^\n%]*+%%")


def pointer_line(words: str, relative_path: str) -> str:
    """Obsidian follows a Markdown link too, and in angle brackets the path is one that an agent can open as it is."""
    return f"Read when needed: [{words}](<{relative_path}>)"


def link_line(target: str, rotation: int) -> str:
    return f"Older entries: [[{target}]] (rotation {rotation})"


def last_rotation(text: str) -> int:
    """The number of the last rotation that this text has been through; 0 for none."""
    return max((int(found[1]) for found in unquoted_matches(LINK_LINE, text)), default=0)


def unquoted_matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Our own syntax is only text inside a fence or a longer comment."""
    matches = list(pattern.finditer(text))
    if not matches:
        return matches
    edges = _span_edges(text)
    return [found for found in matches if bisect_right(edges, found.start()) % 2 == 0]


@lru_cache(maxsize=2)  # the verifier asks about a text before and after, for each kind of line
def _span_edges(text: str) -> tuple[int, ...]:
    is_plain = not any(sign in text for sign in ("```", "~~~", "$$", "<!--"))
    if is_plain and text.count("%%") == 2 * len(_OWN_COMMENT.findall("\n" + text)):
        return ()
    # A property, such as a marker or an agent's name, opens no span.
    spans = find_spans(text.replace("\r", " "), body_start(text))
    return tuple(edge for span in spans for edge in (span.start, span.end))
