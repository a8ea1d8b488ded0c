"""A charter as a tree: each part under the heading, title or lead-in from which it takes its meaning."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import digest, says_nothing, split_lines, text_lines
from vaultkeeper.memory.lessons.splitting import LIST_MARK, PartKind, ends_in_colon, split_text, unquoted
from vaultkeeper.memory.lessons.tags import find_tags, without_tags
from vaultkeeper.wording import printable

_DEEPEST = 20
_BULLET = re.compile(r"\A\s*(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
_POINTS_AHEAD = re.compile(r"\b(?:the following|as follows|these \w+|below)\b", re.IGNORECASE)
# Paragraphs that serve as the items of a list, as in "Thought: ..." and "Action: ...", or "✓ ..." and "→ ...".
_MARKED = re.compile(r"(?:[\w*]++:[*_]*+|[^\w\x00-\x7f]{1,2}) \S")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)[\"'”)*_]*+\s++(?![a-z])|(?<=[。！？])")


@dataclass(eq=False)
class Part:
    """Whole lines. A list item comes with its indented children."""

    kind: PartKind
    text: str
    start: int
    line: int
    block: int  # the same for the pieces of one paragraph or quote
    uncut: str  # the lesson that held it in format 1 of the review, by which stored ids may know it
    level: int = 0
    title: str = ""
    parent: "Part | None" = None
    children: list["Part"] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def wording(self) -> str:
        return one_line(self.text)

    @cached_property
    def is_lesson(self) -> bool:
        is_callout_title = self.kind == "lead-in" and self.text.lstrip("> ").startswith("[!")
        is_prose = self.kind in ("title", "lead-in", "item", "paragraph") and not is_callout_title
        return is_prose and not says_nothing(unquoted(without_tags(self.text)))

    @property
    def number(self) -> int | None:
        mark = LIST_MARK.match(self.text) if self.kind == "item" else None
        return int(mark["number"]) if mark and mark["number"] else None

    @property
    def headings(self) -> tuple[str, ...]:
        """Outermost first."""
        return tuple(each.title for each in self.ancestors() if each.kind == "heading")

    def ancestors(self) -> list["Part"]:
        """Outermost first."""
        found, part = [], self.parent
        while part:
            found.append(part)
            part = part.parent
        return found[::-1]

    def family(self) -> Iterator["Part"]:
        """Itself and all that is under it, in order."""
        waiting = [self]
        while waiting:
            yield (part := waiting.pop())
            waiting += reversed(part.children)


def read_parts(text: str) -> list[Part]:
    """In order."""
    offsets = [max(offset, body_start(text[:1])) for offset in accumulate(map(len, split_lines(text)), initial=0)]
    parts = []
    for kind, lines, block, uncut, level, title in split_text(text):
        own, whole = (text[offsets[span.start] : offsets[span.stop]] for span in (lines, uncut))
        parts.append(Part(kind, own, offsets[lines.start], lines.start + 1, block, whole, level, title))
    owners: list[Part] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if part.kind == "paragraph" and following and _introduces(part, following):
            part.kind = "lead-in"
        while owners and (len(owners) > _DEEPEST or not _holds(owners[-1], part)):
            owners.pop()
        if owners:
            part.parent = owners[-1]
            owners[-1].children.append(part)
        owners.append(part)
    return parts


def one_line(rule: str) -> str:
    """Without its bullet and kind tags."""
    return printable(" ".join(_BULLET.sub("", unquoted(without_tags(rule))).split()))


def sentences(wording: str) -> list[str]:
    return [each for each in _SENTENCE_BREAK.split(wording) if any(map(str.isalpha, each))]


def lesson_id(path: str, rule: str) -> str:
    """It survives a move within the file, so two equal lessons in one file share it."""
    return digest("\n".join([path, *text_lines(rule)]), 8)


def lesson_key(path: str, rule: str) -> str:
    """Unlike the id, it also survives tagging."""
    return lesson_id(path, without_tags(rule))


def first_model(path: str, part: Part, first_seen: Mapping[str, str]) -> str | None:
    return first_seen.get(lesson_key(path, part.text)) or first_seen.get(lesson_key(path, part.uncut))


def addresses(parts: Sequence[Part]) -> dict[Part, str]:
    """Names by which each is found again, after other text has come or gone and lists were renumbered."""
    seen: Counter[str] = Counter()
    found = {}
    for part in parts:
        texts = (each.text for each in (part.parent, part) if each)
        name = digest("\n".join(" ".join(_BULLET.sub("", text).split()) for text in texts), 12)
        found[part] = f"{name}-{seen[name]}"
        seen[name] += 1
    return found


def _introduces(paragraph: Part, following: Part) -> bool:
    """Without a colon."""
    if following.kind not in ("item", "block") or find_tags(paragraph.text):
        return False
    if following.kind == "block":
        return not following.text.lstrip().startswith(("<!--", "%%"))
    last = "".join(sentences(paragraph.wording)[-1:])
    return last.rstrip("*_")[-1:].isalpha() or bool(_POINTS_AHEAD.search(last)) or last.endswith(("...", "…"))


def _holds(owner: Part, part: Part) -> bool:
    if owner.kind == "heading":
        return part.kind != "heading" or part.level > owner.level
    if owner.kind == "title":
        return part.kind not in ("heading", "title", "divider")
    if owner.kind == "item":
        # Their writer left out the indentation.
        is_detail = part.kind == "block" or (part.kind == "item" and owner.number is not None and part.number is None)
        return is_detail and ends_in_colon(owner.text)
    if owner.kind != "lead-in" or part.kind == "divider":
        return False
    if part.kind == "heading":
        levels = [each.level for each in owner.ancestors() if each.level]
        return bool(levels) and part.level > levels[-1] and all(c.kind == "heading" for c in owner.children[:1])
    if not owner.children:
        return True
    first = owner.children[0]
    if first.kind == "paragraph":
        return part.block == first.block or all(_MARKED.match(each.text) for each in (first, part))
    return part.kind == first.kind or (part.kind == "block" and first.kind == "item")
