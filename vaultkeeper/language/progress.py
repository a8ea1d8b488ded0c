"""The marks by which a writer holds text in the notes: an open task, or the tag `#keep`.

Whether an item says of itself that it is over: a ticked task, a line struck through, a resolved thread.

Open work that a log entry notes under a label, with no checkbox to hold it.
"""

import re

from vaultkeeper.language.headings import count_words, is_open_work

_OPEN_TASK = re.compile(r"^[ \t>]*+(?:[-*+]|\d+[.)])[ \t]+\[[ /]\]", re.MULTILINE)
_KEEP_TAG = re.compile(r"(?<![\w/#&])#keep(?![\w-])", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,3})(?!`)[^\n]{1,1000}?(?<!`)\1(?!`)")


def is_pinned(text: str) -> bool:
    return bool("[" in text and _OPEN_TASK.search(text)) or has_keep_tag(text)


def has_keep_tag(text: str) -> bool:
    return bool("#" in text and _KEEP_TAG.search(_CODE_SPAN.sub(" ", text)))


_MARK = r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]|#{1,6}|\|)[ \t]++)?"
_WORDS = (
    "done|closed|resolved|completed?|finished|fixed|shipped|merged|answered|cancell?ed|dropped|obsolete"
    "|erledigt|terminée?|résolue?|resuelto|completado|hecho|concluído|готово|выполнено|решено|закрыто"
    "|已完成|已解决|已关闭|已修复|完成|完了|解決済み?|완료|해결됨?"
)
_DATE = r"(?:on )?(?:\d{4}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]\d{2,4})"
_TICKED = re.compile(r"[ \t>]*+(?:[-*+]|\d{1,9}[.)])[ \t]++\[[xX-]\]\s")
_STRUCK = re.compile(rf"{_MARK}[*_]*+~~(?P<struck>[^\n]+?)~~[*_]*+(?P<rest>[^\n]*)")
_CLOSING_WORD = re.compile(rf"\b(?:{_WORDS})\b|[✅✔]", re.IGNORECASE)
# The word is a verdict only where it stands apart from the sentence: as its label, or as its last word.
_VERDICT = re.compile(
    rf"^{_MARK}[✅✔️ *_]*+(?:\[(?:{_WORDS})\](?![(\[])|(?:{_WORDS})(?: \(?{_DATE}\)?)?[*_]*+(?:[:：]| [-–—] ))"
    rf"|(?:[(\[（|✅—–→.]| -|\bstatus[*_]*+:)[ *_]*+(?:{_WORDS})(?:[ ,:(]++{_DATE})?[ *_.!)\]）|✅]*+$"
    rf"|(?<!\w)(?-i:(?:CLOSED|RESOLVED|DONE|COMPLETED?|FIXED))[ *_,:(]++{_DATE}[ *_.)\]]*+$",
    re.IGNORECASE,
)
_STILL_OPEN = re.compile(
    r"\bTODO\b|[⏳🚧⬜]"
    r"|(?i:\b(?:re-?opened|follow[- ]?ups?\W{0,3}:|still (?:needs?|open|waiting)|(?:not|until|once|when|if) "
    rf"(?:yet |it is |it's )?(?:{_WORDS})\b))"
)
_FINISHED_TITLE = re.compile(
    rf"^[\W\d_]*+(?:recently )?(?:{_WORDS})(?<!fixed)(?<!complete)(?<!merged)\b|[✅✔][\W_]*$", re.IGNORECASE
)
_LONGEST_LINE = 2000
_SHORT_REMARK = 40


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


def _is_struck(line: str) -> bool:
    """In "~~Tuesday~~ Deliveries come on Friday" the rest of the line is a correction, and still holds."""
    found = _STRUCK.match(line)
    return bool(
        found and (not any(map(str.isalnum, found["rest"])) or _CLOSING_WORD.search(found["rest"][:_SHORT_REMARK]))
    )


_LABEL = re.compile(r"(?:^|[.;:] )[-*+#> \t]*+(?P<label>[^\W\d][^\n:：.;]{1,30}+)[:：][* \t]*+\s*+.+", re.MULTILINE)
_LONGEST_LABEL = 2  # words


def follow_ups_in(entry: str) -> list[str]:
    """Each from its label to the end of the line, or of the next line if the label stands alone."""
    quotes, position = [], 0
    while found := _LABEL.search(entry, position):
        is_follow_up = count_words(found["label"]) <= _LONGEST_LABEL and is_open_work(found["label"])
        quotes += [entry[found.start("label") : found.end()].replace("**", "")] if is_follow_up else []
        position = found.end() if is_follow_up else found.end("label")
    return quotes
