"""The one reading of a note: a tree of passages, each under the heading, title or lead-in that gives it its meaning.

The passages that `read_passages` lists do not overlap, and each can move by itself: a list item comes with its indented
lines, and a table with its rows. Those finer passages are in `Passage.nested`; `with_nested` lists them too.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

from vaultkeeper.language.marks import find_tags, has_keep_tag, without_tags
from vaultkeeper.language.words import sentences
from vaultkeeper.markdown.blocks import Block
from vaultkeeper.markdown.escape import POINTER_LINE
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.imports import imports
from vaultkeeper.markdown.links import anchors, find_links
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK, digest, line_starts, says_nothing, split_lines, text_lines
from vaultkeeper.note.splitting import ITEM_MARK, PassageKind, ends_in_colon, split_nested, split_text, unquoted
from vaultkeeper.wording import printable

_DEEPEST = 20
_PAGES = 3000  # characters
_BULLET = regex(rf"\A\s*(?:{LIST_MARK}|•)\s+(?:\[[ xX]\]\s+)?")
_EACH_BULLET = regex(rf"^[ \t]*+{LIST_MARK}[ \t]", re.MULTILINE)
_POINTS_AHEAD = regex(r"\b(?:the following|as follows|these \w+|below)\b", re.IGNORECASE)
# Paragraphs that serve as the items of a list, as in "Thought: ..." and "Action: ...", or "✓ ..." and "→ ...".
_MARKED = regex(r"(?:[\w*]++:[*_]*+|[^\w\x00-\x7f]{1,2}) \S")
_KEY_WORD = regex(r"[^\W_]+|~~|[<>≤≥$€£¥%✅❌🚫⛔]")
_KEY_MARK = regex(rf"\A[\s>]*(?:{LIST_MARK}\s+(?:\[.\]\s+)?)?|\n>")
_MANAGED_EDGE = regex(
    r"^[ \t]*(?:<!--|%%)[^\n]{0,100}?(?<![a-z])(?:(begin|start)|end|stop)(?![a-z])[^\n]{0,200}(?:-->|%%)[ \t\r]*$",
    re.IGNORECASE | re.MULTILINE,
)
_DEFINITION = regex(r"^\[[^\]\n]{1,200}\]:", re.MULTILINE)


@dataclass(eq=False)
class _Source:
    """The text of a tree, and what only the whole of it can tell."""

    text: str
    title: "Passage | None" = None

    @cached_property
    def linked_anchors(self) -> set[str]:
        return {link.anchor for link in find_links(self.text) if not link.path and link.style != "label"}

    @cached_property
    def managed_edges(self) -> list[int]:
        """Starts and ends, in turn, of what another tool rewrites: from `<!-- BEGIN x -->` to `<!-- END x -->`."""
        edges: list[int] = []
        opened = []
        for edge in _MANAGED_EDGE.finditer(self.text):
            if edge[1]:
                opened.append(edge.start())
            elif opened:
                start = opened.pop()
                del edges[bisect_right(edges, start) :]
                edges += [start, edge.end()]
        return edges


@dataclass(eq=False, repr=False)
class Passage:
    """Whole lines, without the blank ones that follow. Trees are shared, so nothing may change one."""

    kind: PassageKind
    text: str
    start: int
    line: int
    block: Block  # the Markdown block of which it is a piece; take its kind, but not its offsets
    uncut: str  # the lesson that held it in format 1 of the review, by which stored ids may know it
    _source: _Source
    is_nested: bool = False
    parent: "Passage | None" = None
    children: list["Passage"] = field(default_factory=list)  # those after its text that stand under it

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def level(self) -> int:
        """Of a heading; 0 for any other."""
        return self.block.level

    @property
    def title(self) -> str:
        return self.block.title

    @cached_property
    def wording(self) -> str:
        return one_line(self.text)

    @cached_property
    def key(self) -> str:
        """Its words, by which it is found again."""
        return key_of(self.text)

    @cached_property
    def nested(self) -> list["Passage"]:
        """The items, rows, labelled lines and code inside its text, at any depth, each without those under it."""
        if self.is_nested or self.block.kind not in ("item", "paragraph", "quote", "table"):
            return []
        found = []
        owners = [(-1, self)]
        line = self.line
        counted = 0
        for kind, start, end, depth in split_nested(self.text, is_table=self.block.kind == "table"):
            line += self.text.count("\n", counted, start)
            counted = start
            text = self.text[start:end]
            passage = Passage(kind, text, self.start + start, line, self.block, text, self._source, is_nested=True)
            while owners[-1][0] >= depth or len(owners) > _DEEPEST:
                owners.pop()
            passage.parent = owners[-1][1]
            if passage.parent is not self:
                passage.parent.children.append(passage)
            owners.append((depth, passage))
            found.append(passage)
        return found

    @property
    def own_text(self) -> str:
        """Without what is nested: an item's first lines, a table's header."""
        if not self.nested:
            return self.text
        last_letter = len(self.text[: self.nested[0].start - self.start].rstrip())
        return self.text[: self.text.index("\n", last_letter) + 1]

    @property
    def family_end(self) -> int:
        """Where the last passage under it ends."""
        return self.children[-1].family_end if self.children else self.end

    @property
    def is_large(self) -> bool:
        return self.family_end - self.start > _PAGES

    @property
    def is_note_title(self) -> bool:
        return self is self._source.title

    @property
    def is_managed(self) -> bool:
        return bisect_right(self._source.managed_edges, self.start) % 2 == 1

    @cached_property
    def is_fixed(self) -> bool:
        """It does its job only where it is, or its extent is not certain. Links from other notes are not known here."""
        if self.is_managed or self.is_note_title or self.block.unclosed or self.block.doubtful:
            return True
        if self.block.kind in ("comment", "definition", "archive_link") or POINTER_LINE.search(self.text):
            return True
        if not self._source.linked_anchors.isdisjoint(anchors(self.text)):
            return True
        if self.block.kind == "code":
            return False
        is_import = "@" in self.text and imports(self.text)  # a runtime loads `@path` only from the file itself
        return bool(is_import or has_keep_tag(self.text) or _DEFINITION.search(self.text))

    @cached_property
    def is_lesson(self) -> bool:
        is_callout_title = self.kind == "lead-in" and self.text.lstrip("> ").startswith("[!")
        is_prose = self.kind in ("title", "lead-in", "item", "paragraph") and not is_callout_title
        return is_prose and not self.is_nested and not says_nothing(unquoted(without_tags(self.text)))

    @property
    def number(self) -> int | None:
        mark = ITEM_MARK.match(self.text)
        if self.kind == "item" and mark and mark["number"]:
            return int(mark["number"])
        return None

    @property
    def headings(self) -> tuple[str, ...]:
        """Outermost first."""
        return tuple(each.title for each in self.ancestors() if each.kind == "heading")

    def ancestors(self) -> list["Passage"]:
        """Outermost first."""
        return [*self.parent.ancestors(), self.parent] if self.parent else []

    def family(self) -> Iterator["Passage"]:
        """Itself and all that is under it, in order."""
        yield self
        for child in self.children:
            yield from child.family()


@lru_cache(maxsize=8)
def read_passages(text: str) -> Sequence[Passage]:
    """The passages of a note, in order, after its frontmatter."""
    return read_excerpt(text, None)


def read_excerpt(text: str, start: int | None = 0) -> list[Passage]:
    """The passages of a part of a note, such as an entry. It has no frontmatter, and is not worth caching."""
    source = _Source(text)
    offsets = line_starts(split_lines(text))
    offsets[0] = body_start(text[:1])  # after a byte order mark
    passages = []
    for (kind, lines, uncut), block in split_text(text, start):
        own = text[offsets[lines.start] : offsets[lines.stop]]
        whole = text[offsets[uncut.start] : offsets[uncut.stop]]
        passages.append(Passage(kind, own, offsets[lines.start], lines.start + 1, block, whole, source))
    for passage, following in pairwise(passages):
        if passage.kind == "paragraph" and _introduces(passage, following):
            passage.kind = "lead-in"
    owners: list[Passage] = []
    for passage in passages:
        while owners and (len(owners) > _DEEPEST or not _holds(owners[-1], passage)):
            owners.pop()
        if owners:
            passage.parent = owners[-1]
            owners[-1].children.append(passage)
        owners.append(passage)
    tops = [passage for passage in passages if passage.level == 1]
    if len(tops) == 1 or (tops and tops[0] is passages[0]):
        source.title = tops[0]
    return passages


def with_nested(passages: Iterable[Passage]) -> Iterator[Passage]:
    """In order. Their `own_text`s do not overlap."""
    for passage in passages:
        yield passage
        yield from passage.nested


def key_of(text: str) -> str:
    """Its words. Wrapping, case and list marks make no difference."""
    return " ".join(_KEY_WORD.findall(_KEY_MARK.sub(" ", text).casefold()))


def one_line(rule: str) -> str:
    """Without its bullet and kind tags."""
    return printable(" ".join(_BULLET.sub("", unquoted(without_tags(rule))).split()))


def lesson_id(path: str, rule: str) -> str:
    """It survives a move within the file, so two equal lessons in one file share it."""
    return digest("\n".join([path, *text_lines(rule)]), 8)


def lesson_key(path: str, rule: str) -> str:
    """Unlike the id, it also survives tagging."""
    return lesson_id(path, without_tags(rule))


def first_model(path: str, passage: Passage, first_seen: Mapping[str, str]) -> str | None:
    return first_seen.get(lesson_key(path, passage.text)) or first_seen.get(lesson_key(path, passage.uncut))


def addresses(passages: Sequence[Passage]) -> dict[Passage, str]:
    """Names by which each is found again, after other text has come or gone and lists were renumbered."""
    seen: Counter[str] = Counter()
    found = {}
    for passage in passages:
        texts = (each.text for each in (passage.parent, passage) if each)
        name = digest("\n".join(" ".join(_BULLET.sub("", text).split()) for text in texts), 12)
        found[passage] = f"{name}-{seen[name]}"
        seen[name] += 1
    return found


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
    return " ".join(_EACH_BULLET.sub("", passage.text).casefold().split())


def _introduces(paragraph: Passage, following: Passage) -> bool:
    """Without a colon."""
    if following.kind not in ("item", "block") or find_tags(paragraph.text) or POINTER_LINE.search(paragraph.text):
        return False
    if following.kind == "block":
        return not following.text.lstrip().startswith(("<!--", "%%"))
    last = "".join(sentences(paragraph.wording)[-1:])
    return last.rstrip("*_")[-1:].isalpha() or bool(_POINTS_AHEAD.search(last)) or last.endswith(("...", "…"))


def _holds(owner: Passage, passage: Passage) -> bool:
    if owner.kind == "heading":
        return passage.kind != "heading" or passage.level > owner.level
    if owner.kind == "title":
        return passage.kind not in ("heading", "title", "divider")
    if owner.kind == "item":
        # Their writer left out the indentation.
        is_detail = passage.kind == "block" or (
            passage.kind == "item" and owner.number is not None and passage.number is None
        )
        return is_detail and ends_in_colon(owner.text)
    if owner.kind != "lead-in" or passage.kind == "divider":
        return False
    if passage.kind == "heading":
        levels = [each.level for each in owner.ancestors() if each.level]
        return bool(levels) and passage.level > levels[-1] and all(c.kind == "heading" for c in owner.children[:1])
    if not owner.children:
        return True
    first = owner.children[0]
    if first.kind == "paragraph":
        return passage.block is first.block or all(_MARKED.match(each.text) for each in (first, passage))
    return passage.kind == first.kind or (passage.kind == "block" and first.kind == "item")
