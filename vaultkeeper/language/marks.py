"""The marks that a writer puts on a passage: open or closed, `#keep`, `#fact`, `#patch` and `#patch/MODEL`."""

import re
from typing import Literal, NamedTuple

from vaultkeeper.language.headings import is_open_work
from vaultkeeper.language.words import count_words
from vaultkeeper.markdown.escape import POINTER_LINE
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import CODE_SPAN, LIST_MARK, find_spans, spliced

_OPEN_TASK = regex(rf"^[ \t>]*+{LIST_MARK}[ \t]+\[[ /]\]", re.MULTILINE)
_KEEP_TAG = regex(r"(?<![\w/#&])#keep(?![\w-])", re.IGNORECASE)
_EVERYDAY = regex(
    r"(?:^|`|[$&] )(?:make|just|npm|pnpm|yarn|bun|cargo|go|dotnet|mvn|(?:\./)?gradlew?|uv|poetry|mix) (?:run )?"
    r"(?:test|build|dev|lint|check)|(?:^|`)(?:python3? -m )?pytest"
    r"|^\W{0,8}(?:name|role|owner|user|time ?zone|mission|goal|focus|current[\w ]*|next[\w ]*|当前|현재)\W{0,3}[:：]",
    re.IGNORECASE | re.MULTILINE,
)
_MARK = rf"[ \t>]*+(?:(?:{LIST_MARK}|#{{1,6}}|\|)[ \t]++)?"
_WORDS = (
    "done|closed|resolved|completed?|finished|fixed|shipped|merged|answered|cancell?ed|dropped|obsolete"
    "|erledigt|terminée?|résolue?|resuelto|completado|hecho|concluído|готово|выполнено|решено|закрыто"
    "|已完成|已解决|已关闭|已修复|完成|完了|解決済み?|완료|해결됨?"
)
_DATE = r"(?:on )?(?:\d{4}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]\d{2,4})"
_TICKED = regex(rf"[ \t>]*+{LIST_MARK}[ \t]++\[[xX-]\]\s")
_STRUCK = regex(rf"{_MARK}[*_]*+~~(?P<struck>[^\n]+?)~~[*_]*+(?P<rest>[^\n]*)")
_CLOSING_WORD = regex(rf"\b(?:{_WORDS})\b|[✅✔]", re.IGNORECASE)
# The word is a verdict only where it stands apart from the sentence: as its label, or as its last word.
_VERDICT = regex(
    rf"^{_MARK}[✅✔️ *_]*+(?:\[(?:{_WORDS})\](?![(\[])|(?:{_WORDS})(?: \(?{_DATE}\)?)?[*_]*+(?:[:：]| [-–—] ))"
    rf"|(?:[(\[（|✅—–→.]| -|\bstatus[*_]*+:)[ *_]*+(?:{_WORDS})(?:[ ,:(]++{_DATE})?[ *_.!)\]）|✅]*+$"
    rf"|(?<!\w)(?-i:(?:CLOSED|RESOLVED|DONE|COMPLETED?|FIXED))[ *_,:(]++{_DATE}[ *_.)\]]*+$",
    re.IGNORECASE,
)
_STILL_OPEN = regex(
    r"\bTODO\b|[⏳🚧⬜]"
    r"|(?i:\b(?:re-?opened|follow[- ]?ups?\W{0,3}:|still (?:needs?|open|waiting)|(?:not|until|once|when|if) "
    rf"(?:yet |it is |it's )?(?:{_WORDS})\b))"
)
_FINISHED_TITLE = regex(
    rf"^[\W\d_]*+(?:recently )?(?:{_WORDS})(?<!fixed)(?<!complete)(?<!merged)\b|[✅✔][\W_]*$", re.IGNORECASE
)
_LONGEST_LINE = 2000
_SHORT_REMARK = 40
_LABEL = regex(r"(?:^|[.;:] )[-*+#> \t]*+(?P<label>[^\W\d][^\n:：.;]{1,30}+)[:：][* \t]*+\s*+.+", re.MULTILINE)
_LONGEST_LABEL = 2  # words

LessonKind = Literal["patch", "fact"]

_TAG = regex(r"(?<![^\s(*])#(?P<kind>fact|patch)(?:/(?P<model>[\w-]++(?:[./:][\w-]++)*+))?(?![\w-])", re.I)
# The bounds keep the time linear when an opener is never closed.
_HOLDS_NO_TAGS = regex(
    r"(?<!`)(`++).{1,1000}?(?<!`)\1(?!`)|<!--.{0,1000}?-->|%%.{0,1000}?%%"
    r"|\[\[[^\[\]\n]*+\]\]|\]\([^()\n]*+\)|://\S++",
    re.DOTALL,
)
_IN_A_SENTENCE = regex(r"(?:(?<=\bthe )|(?<=\bour )|(?<=\ba ))#patch [a-z]")  # "post in the #patch channel"


class Tag(NamedTuple):
    start: int
    end: int
    kind: LessonKind
    model: str | None


def is_pinned(text: str) -> bool:
    """A pointer counts, since it is the agent's only way to its topic note."""
    return bool("[" in text and (_OPEN_TASK.search(text) or POINTER_LINE.search(text))) or has_keep_tag(text)


def is_everyday(text: str) -> bool:
    """Whether it gives a command to build or test, or has a label such as "Owner:" or "Next step:"."""
    return bool(_EVERYDAY.search(text))


def has_keep_tag(text: str) -> bool:
    return bool("#" in text and _KEEP_TAG.search(re.sub(rf"(?<!\\){CODE_SPAN}", " ", text)))


def is_closed(item: str) -> bool:
    """`item` is a list item with its children, a paragraph, a table row or a heading with its text.

    Its first line decides, unless something in it is still open. A check mark alone may just mean "yes".
    """
    first = item[:_LONGEST_LINE].lstrip("\r\n").partition("\n")[0].rstrip()
    return bool(_TICKED.match(first) or _is_struck(first) or _VERDICT.search(first)) and not has_open_work(item)


def heads_finished_work(title: str) -> bool:
    return is_closed(title) or bool(_FINISHED_TITLE.search(title[:_LONGEST_LINE].strip()))


def has_open_work(text: str) -> bool:
    return is_pinned(text) or bool(_STILL_OPEN.search(text))


def follow_ups_in(entry: str) -> list[str]:
    """Each from its label to the end of the line, or of the next line if the label stands alone."""
    quotes = []
    position = 0
    while found := _LABEL.search(entry, position):
        position = found.end("label")
        if count_words(found["label"]) <= _LONGEST_LABEL and is_open_work(found["label"]):
            position = found.end()
            quotes.append(entry[found.start("label") : position].replace("**", ""))
    return quotes


def find_tags(text: str) -> list[Tag]:
    """In order. What stands in code, a comment, a link or a URL is no tag."""
    if "#" not in text:
        return []
    tags = []
    for found in _TAG.finditer(_masked(text)):
        if found["kind"].lower() == "fact":
            tags.append(Tag(*found.span(), "fact", None))
        elif not _IN_A_SENTENCE.match(text, found.start()):
            tags.append(Tag(*found.span(), "patch", found["model"]))
    return tags


def without_tags(text: str) -> str:
    """Also without the spaces before each, and those at the end."""
    kept = ""
    position = 0
    for tag in find_tags(text):
        kept += text[position : tag.start].rstrip(" \t")
        position = tag.end
    return kept + text[position:].rstrip(" \t")


def _is_struck(line: str) -> bool:
    """In "~~Tuesday~~ Deliveries come on Friday" the rest of the line is a correction, and still holds."""
    found = _STRUCK.match(line)
    return bool(
        found and (not any(map(str.isalnum, found["rest"])) or _CLOSING_WORD.search(found["rest"][:_SHORT_REMARK]))
    )


def _masked(text: str) -> str:
    """The same length, with a filler wherever no tag can be."""
    spans = find_spans(text.replace("\r", " "))
    text = spliced(text, [(span.start, span.end, "\0" * (span.end - span.start)) for span in spans])
    return _HOLDS_NO_TAGS.sub(lambda match: "\0" * len(match[0]), text)
