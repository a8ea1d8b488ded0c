"""The tags `#fact`, `#patch` and `#patch/MODEL`, with which an owner says what a lesson is."""

import re
from dataclasses import dataclass
from typing import Literal

from vaultkeeper.markdown.spans import find_spans

LessonKind = Literal["patch", "fact"]

_TAG = re.compile(r"(?<![^\s(*])#(?P<kind>fact|patch)(?:/(?P<model>[\w-]++(?:[./:][\w-]++)*+))?(?![\w-])", re.I)
# The bounds keep the time linear when an opener is never closed.
_HOLDS_NO_TAGS = re.compile(
    r"(?<!`)(`++).{1,1000}?(?<!`)\1(?!`)|<!--.{0,1000}?-->|%%.{0,1000}?%%"
    r"|\[\[[^\[\]\n]*+\]\]|\]\([^()\n]*+\)|://\S++",
    re.DOTALL,
)
_IN_A_SENTENCE = re.compile(r"(?:(?<=\bthe )|(?<=\bour )|(?<=\ba ))#patch [a-z]")  # "post in the #patch channel"
_MODEL_SEPARATOR = re.compile(r"[._\s:/-]+")


@dataclass(frozen=True, slots=True)
class Tag:
    start: int
    end: int
    kind: LessonKind
    model: str | None


def find_tags(text: str) -> list[Tag]:
    """In order. What stands in code, a comment, a link or a URL is no tag."""
    if "#" not in text:
        return []
    return [
        Tag(*tag.span(), "fact", None) if tag["kind"].lower() == "fact" else Tag(*tag.span(), "patch", tag["model"])
        for tag in _TAG.finditer(_masked(text))
        if not _IN_A_SENTENCE.match(text, tag.start())
    ]


def without_tags(text: str) -> str:
    tags = find_tags(text)
    starts = [0, *(tag.end for tag in tags)]
    ends = [*(tag.start for tag in tags), len(text)]
    return "".join(text[start:end].rstrip(" \t") for start, end in zip(starts, ends, strict=True))


def same_model(a: str, b: str) -> bool:
    """Case and separators don't count, because an Obsidian tag can hold no dot, colon or space."""
    return _MODEL_SEPARATOR.sub("-", a.strip().casefold()) == _MODEL_SEPARATOR.sub("-", b.strip().casefold())


def _masked(text: str) -> str:
    """The same length, with a filler wherever no tag can be."""
    parts: list[str] = []
    position = 0
    for span in find_spans(text.replace("\r", " ")):
        parts += text[position : span.start], "\0" * (span.end - span.start)
        position = span.end
    return _HOLDS_NO_TAGS.sub(lambda match: "\0" * len(match[0]), "".join([*parts, text[position:]]))
