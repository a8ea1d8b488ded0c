"""The lines that vaultkeeper writes for itself and that hold no memory. Only these may come and go unaccounted.

The one verifier. It compares each file's text before and after, and believes no planner.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection

from vaultkeeper.language.words import sentences
from vaultkeeper.markdown.escape import LINK_LINE, POINTER_LINE, unquoted_matches
from vaultkeeper.markdown.frontmatter import body_start, marker_edits, read_markers
from vaultkeeper.markdown.links import replace_links
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import LIST_MARK, body, digest, encode, ended, line_end, split_lines, text_lines
from vaultkeeper.note.archive import BATCH_LINE
from vaultkeeper.note.plan import Change, Edit, Plan, UnsoundPlanError, apply_edits
from vaultkeeper.wording import quoted

LAST_GOOD_INTRO = "These sections vanished or shrank. Copy back what you need; this note goes once all of it is back.\n"
NEW_SECTION, OTHER_NEW_SECTION = "Decisions", "Standing decisions"  # for a ruling that has no section to go to
ERASED_AGAIN, ERASED_IN_ARCHIVE = (
    "was put back, and has vanished again",
    "was archived, and then erased by a save of an older copy",
)
ERASED_INTRO = regex(
    rf"^This text of .* (?:{ERASED_AGAIN}|{ERASED_IN_ARCHIVE})\. Copy what you need, then delete this note\.$",
    re.MULTILINE,
)

_SEAL = "%% vaultkeeper digest "
DECIDED_ON = regex(r" \(\d{4}-\d\d-\d\d\)$")
_NOT_EXCERPTED = regex(r"[\s*]+")
_IN_ANY_NOTE = (LINK_LINE, POINTER_LINE)
_IN_OUR_NOTES = (
    BATCH_LINE,
    ERASED_INTRO,
    re.compile(r"^(?:# From .*|# Retired \d{4}-\d\d-\d\d: .*|%% vaultkeeper lesson .* %%[ \t\r]*)$", re.MULTILINE),
    re.compile("^" + re.escape(LAST_GOOD_INTRO.strip()), re.MULTILINE),
)
_OUR_PROPERTY = regex(r"^(?:vaultkeeper|vaultkeeper_format|agent|month|source):.*", re.MULTILINE)
_OUR_KIND = regex(r"^vaultkeeper:", re.MULTILINE)
_OUR_COMMENT = regex(r"^%% ?vaultkeeper (?:rotation|lesson) ", re.MULTILINE)
_SEPARATOR = regex(r"\s*+(?:(?:[-*_]\s*+){3,}+)?")
_HEADING = regex(r"(#{1,6}) (.*)")
_LIST_MARK = regex(rf"\s*+(?:{LIST_MARK}\s++)?")


def is_our_note(text: str) -> bool:
    """The owner may have deleted its properties."""
    return bool(_OUR_KIND.search(text, 0, body_start(text)) or unquoted_matches(_OUR_COMMENT, text))


def sealed(text: str) -> str:
    """A digest holds only copies, for as long as its last line vouches that nobody has edited it."""
    return f"{text}{_SEAL}{digest(text, 8)} %%\n"


def is_sealed(text: str) -> bool:
    return text == sealed(text.rpartition(_SEAL)[0])


def own_lines(text: str, path: str = "") -> Counter[str]:
    if is_sealed(text):
        return Counter(text_lines(text))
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


def is_excerpt(line: str, text: str) -> bool:
    """Whether the text has each sentence of the line, as an entry has those of the decision that was made of it."""
    squeezed = _NOT_EXCERPTED.sub("", text)
    said = sentences(DECIDED_ON.sub("", wording(line)))
    return all(_NOT_EXCERPTED.sub("", sentence) in squeezed for sentence in said)


def verify(plan: Plan, read: Callable[[str], str | None]) -> None:
    """Each file loses and gains exactly the lines of its transfers, and no line is ever in no file.

    `read` gives a file that the plan does not change.
    """
    changes = {change.path: change for change in plan.changes}
    turns = {path: turn for turn, path in enumerate(changes)}
    if len(changes) != len(plan.changes):
        raise UnsoundPlanError("a file would be written twice")
    leaving: dict[str | None, list[str]] = defaultdict(list)
    arriving: dict[str, list[str]] = defaultdict(list)
    held: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for text, source, destination, is_held in plan.transfers:
        if (source and source not in turns) or (not is_held and destination not in turns):
            raise UnsoundPlanError(f"{quoted(text)} would not get to {destination}")
        if source and turns.get(destination, -1) > turns[source]:
            raise UnsoundPlanError(f"{quoted(text)} would be lost if the writing stopped halfway")
        lines = text_lines(text)
        leaving[source] += lines
        (held[source, destination] if is_held else arriving[destination]).extend(lines)
    for change in plan.changes:
        within = {
            line for e in plan.transfers if e.source == e.destination == change.path for line in text_lines(e.text)
        }
        _check_change(change, leaving[change.path], arriving[change.path], within)
    for (source, destination), lines in held.items():
        text = changes[destination].after if destination in changes else read(destination) or ""
        # Our notes hold copies, such as a table's header, as often as they need them.
        are_copies = source is not None and is_our_note(changes[source].before or "")
        _check_held(set(lines) if are_copies else lines, text, destination, takes_excerpts=source == destination)


def _check_held(lines: Collection[str], text: str, path: str, *, takes_excerpts: bool) -> None:
    for line in Counter(map(wording, lines)) - Counter(map(wording, text_lines(text))):
        if not is_separator(line) and not (takes_excerpts and is_excerpt(line, text)):
            raise UnsoundPlanError(f"{quoted(line)} would be dropped as a copy, but {path} lacks it")


def _check_change(change: Change, leaving: list[str], arriving: list[str], within: Collection[str]) -> None:
    """`within` has the lines that move inside the file."""
    before, after = _comparable(change)
    balance = Counter(text_lines(after))
    balance.subtract(text_lines(before))
    balance.update(leaving)
    balance.subtract(arriving)
    uneven = {line: count for line, count in balance.items() if count and not is_separator(line)}
    may_go, may_come = (
        own_lines(text, change.path) if uneven else Counter() for text in (change.before or "", change.after)
    )
    may_go += emptied_own_headings(before, within)
    reworded: Counter[str] = Counter()
    for line, count in uneven.items():
        reworded[wording(line)] += count - max(-may_go[line], min(count, may_come[line]))
    for line, count in sorted(reworded.items(), key=lambda pair: pair[1]):
        if count:
            fate = "would be lost from" if count < 0 else "would stand once too often in"
            raise UnsoundPlanError(f"the line {quoted(line)} {fate} {change.path}")
    own = may_go.keys() | may_come.keys()
    moving = {wording(line) for line in (*leaving, *arriving)} if uneven.keys() - own else set()
    if stranger := next((line for line in uneven.keys() - own if wording(line) not in moving), None):
        raise UnsoundPlanError(f"the line {quoted(stranger)} should stay as it is in {change.path}")
    skipped = {*leaving, *arriving, *uneven}
    if _staying(before, skipped) != _staying(after, skipped):
        raise UnsoundPlanError(f"text that should stay as it is in {change.path} would change")


def _comparable(change: Change) -> tuple[str, str]:
    """Without frontmatter of which only the markers change, and without an unfinished line that is completed."""
    before, after = change.before or "", change.after
    if change.removes_file and after:
        raise UnsoundPlanError(f"{change.path} would be deleted with text in it")
    if before.strip() and not change.removes_file:
        if (head := after[: body_start(after)]) != before[: body_start(before)]:
            marked = apply_edits(before, (Edit(*edit) for edit in marker_edits(before, read_markers(after))))
            if marked[: body_start(marked)] != head:
                raise UnsoundPlanError(f"the properties of {change.path} would change")
        before, after = body(before), body(after)
    above, _, last = before.rstrip("\r\n").rpartition("\n")
    start = len(above) + bool(above)
    line = after[start:].partition("\n")[0].rstrip("\r")
    is_completed = line != last and after.startswith(before[:start]) and encode(line).startswith(encode(last))
    return (before[:start] if is_completed else before), after


def _staying(text: str, skipped: Collection[str]) -> list[str]:
    """With their line ends, apart from that of the last line of all."""
    lines = split_lines(ended(text, line_end(text)))
    kept = [line for line in lines if line.rstrip("\r\n") not in skipped and not is_separator(line)]
    return [*kept[:-1], *(line.rstrip("\r\n") for line in kept[-1:])]
