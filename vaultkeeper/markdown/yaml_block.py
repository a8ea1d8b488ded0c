"""Finds a note's frontmatter and parses it into YAML nodes that know their place. YAML is imported on first use."""

import re
from typing import Any, NamedTuple

from vaultkeeper.errors import NoteError

MARKER_KEYS = ("durable_sections", "rolling_sections")

_OPENER = re.compile(r"\ufeff?---[ \t]*\r?\n")
_CLOSER = re.compile(r"^(?:---|\.\.\.)[ \t]*\r?(?:\n|\Z)", re.MULTILINE)
_FIRST_CONTENT = re.compile(r"^[ \t]*+[^#\s].*", re.MULTILINE)
_PROPERTY = re.compile(r"[ \t]*+(?:\{|(?![-*+>|\[!`<])[^:]{1,100}:(?:\s|$))")
_MARKER_KEY = re.compile(rf"^[ \t]*+[\"']?(?:{'|'.join(MARKER_KEYS)})[\"']?[ \t]*:", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
# What YAML refuses, or takes for a line end where the rest of the program does not.
# Wide character classes are slow to compile, and `context` seldom needs them.
_UNPRINTABLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]|\r(?!\n)"
_QUOTED_OR_BRACKETED = re.compile(
    r"""(?<![^\s\[,])(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
    r"|(?P<bracketed>\[\[(?![\[\"'])(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]\]|\{\{[^{}\n]*+\}\}|<%[^<>\n]*%>)"
)
_MASK = {ord(sign): 0x10FF00 + ord(sign) for sign in "[]{}<>%#:,|\"'\\\t"}  # private-use code points


class FrontmatterError(NoteError):
    """The frontmatter can't be read or safely changed."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"The frontmatter is broken at line {line}: {cause}. Correct it in the note.")


class YamlBlock(NamedTuple):
    start: int  # after the opening line
    end: int  # at the closing line
    body: int  # after the closing line


def find_block(text: str) -> YamlBlock | None:
    """None also for two `---` rules with ordinary Markdown between them."""
    opener = _OPENER.match(text)
    closer = opener and _CLOSER.search(text, opener.end())
    if not opener or not closer:
        return None
    start, end = opener.end(), closer.start()
    first = _FIRST_CONTENT.search(text, start, end)
    if first and not _PROPERTY.match(first[0]) and not _MARKER_KEY.search(text, start, end):
        return None
    return YamlBlock(start, end, closer.end())


def refuse_unclosed_markers(text: str) -> None:
    """To read on as if there were no frontmatter would replace the owner's markers with guesses."""
    if opener := _OPENER.match(text):
        blank = _BLANK_LINE.search(text, opener.end())
        if _MARKER_KEY.search(text, opener.end(), blank.start() if blank else len(text)):
            raise FrontmatterError(1, "no `---` line closes it")


def without_unprintable(source: str) -> str:
    return re.sub(_UNPRINTABLE, "\ufffd", source)


def mask_brackets(source: str) -> str:
    """The same length, with unquoted `[[links]]` and `{{templates}}`, which are not YAML, turned into plain words."""
    return _QUOTED_OR_BRACKETED.sub(lambda found: found[0].translate(_MASK if found["bracketed"] else {}), source)


def unmask(value: str) -> str:
    return value.translate({masked: plain for plain, masked in _MASK.items()})


def compose(source: str) -> list[tuple[Any, Any]]:
    """The (key, value) nodes. No value is built, so duplicate keys, odd tags and impossible dates do no harm."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        root = YAML(typ="safe", pure=True).compose(mask_brackets(without_unprintable(source)))
    except (YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise _explain(error, source) from error
    if root is None:
        return []
    if root.id != "mapping":
        raise FrontmatterError(root.start_mark.line + 2, "expected `name: value`")
    return list(root.value)


def _explain(error: Exception, source: str) -> FrontmatterError:
    mark = getattr(error, "problem_mark", None)
    if mark and mark.index >= len(source.rstrip()):
        mark = getattr(error, "context_mark", None) or mark  # where the unfinished thing began
    cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
    cause = re.sub(r"'(\w[^']+)'", r'"\1"', cause)  # a word of the note, which an alert leaves out once it is quoted
    return FrontmatterError(mark.line + 2 if mark else 1, cause.replace("'<stream end>'", "the closing `---`"))
