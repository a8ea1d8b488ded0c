"""Taking passages or entries out of a note, so that the rest is well-formed and means what it meant."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple, TypeVar

from vaultkeeper.language.marks import find_tags
from vaultkeeper.language.words import sentences
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.links import anchors, find_links, names_note
from vaultkeeper.markdown.patterns import regex
from vaultkeeper.markdown.text import line_end, split_lines, text_lines
from vaultkeeper.note.model import Entry, Log, Outline, Section
from vaultkeeper.note.passages import Passage, read_excerpt
from vaultkeeper.note.plan import Edit, apply_edits
from vaultkeeper.wording import quoted

_Unit = TypeVar("_Unit", bound=Passage | Entry)

_MOST_ATTEMPTS = 200  # each reads the whole text again
_SEPARATOR = regex(r"(?:[ \t]*+(?:(?:[-*_][ \t]*+){3,}+)?\r?\n)*+")
_BLANK_LINES = regex(r"(?:[ \t]*+\r?\n)*+")
_BLANK_RUN = regex(r"([ \t]*\r?\n)(?:[ \t]*\r?\n){2,}")
_NUMBERS = dict(enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2))
_CITED_NUMBER = regex(r"\b(?:steps?|rules?|items?|points?) #?(\d{1,3})\b", re.IGNORECASE)
_COUNT = regex(
    rf"\b(\d\d?|{'|'.join(_NUMBERS.values())})[- ](?:\w+ )?"
    r"(?:steps?|rules|things|checks|principles|points|questions)\b",
    re.IGNORECASE,
)
_STEP_HEADING = regex(r"\W*step \d", re.IGNORECASE)
REFERS_BACK = regex(
    r"\W*(?:otherwise|instead(?! of)|then|however|but|except|if (?:so|not)(?=,)|in that case|for (?:example|instance)"
    r"|(?:this|that|these) (?:\w+ )?(?:rules?|process|is|are|means?|appl(?:y|ies)|includes?|ensures?|prevents?))\b",
    re.IGNORECASE,
)


class Renumbered(NamedTuple):
    passage: Passage
    text: str

    @property
    def old_line(self) -> str:
        return split_lines(self.passage.text)[0]

    @property
    def edit(self) -> Edit:
        return Edit(self.passage.start, self.passage.start + len(self.old_line), split_lines(self.text)[0])


class Removal(NamedTuple):
    gone: Sequence[Passage] = ()  # in order, with the headings and lead-ins that were left empty
    renumbered: Sequence[Renumbered] = ()
    edits: Sequence[Edit] = ()


def take_out(
    text: str, passages: Sequence[Passage], leaving: Collection[Passage], rules: Collection[Passage] = ()
) -> Removal:
    """Of those leaving, `rules` may return one by one: each gets its own edit, and its list is renumbered."""
    going = {*leaving, *_needless_dividers(passages, set(leaving))}
    edits = []
    for above, run, below in _runs(passages, going):
        whole = _without_run(text, above, run, below)
        edges = [whole.start, *(passage.start for passage in run[1:] if passage in rules)]
        edits += [Edit(start, end) for start, end in pairwise(edges)]
        edits.append(whole._replace(start=edges[-1]))
    numbers: list[Renumbered] = []
    for items in numbered_lists(passages):
        if any(item in rules for item in items):
            numbers += renumbered([item for item in items if item not in going], items[0].number or 0)
    return Removal(sorted(leaving, key=lambda passage: passage.start), numbers, [*edits, *(e.edit for e in numbers)])


def take_out_rules(
    text: str, passages: Sequence[Passage], units: Sequence[Collection[Passage]]
) -> tuple[Removal, dict[int, str]]:
    """Each unit goes whole, or is spared if the rest would suffer. Also says why, by the unit's index."""
    done = Removal()
    spared = {}
    waiting = [range(len(units))] if units else []
    for _ in range(_MOST_ATTEMPTS):
        if not waiting:
            break
        batch = waiting.pop()
        wanted = set(done.gone).union(*(units[number] for number in batch))
        leaving = with_emptied(wanted, lambda holder: _says_more(holder, passages))
        attempt = take_out(text, passages, leaving, leaving)
        harm = _harm(text, passages, attempt)
        if harm is None:
            done = attempt
        elif len(batch) == 1:
            spared[batch[0]] = harm
        else:
            waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    for batch in waiting:
        spared.update(dict.fromkeys(batch, "too many others in its file had to be spared"))
    return done, spared


def with_emptied(passages: Iterable[Passage], stays: Callable[[Passage], bool]) -> set[Passage]:
    """The passages, and the headings and lead-ins under which nothing else is left."""
    leaving = set(passages)
    above = {holder for passage in leaving for holder in passage.ancestors()}
    for holder in sorted(above, key=lambda holder: -holder.start):
        content = [child for child in holder.children if child.kind != "divider" or child.block.kind == "archive_link"]
        if leaving.issuperset(content) and not stays(holder):
            leaving.add(holder)
    return leaving


class Cutter:
    """Takes entries out of logs. The blank lines or the rule after an entry go with it."""

    def __init__(self, text: str, logs: Iterable[Log]) -> None:
        self._text = text
        self._rows: list[list[Entry]] = []  # entries with only separators between them
        self._gap_ends: dict[int, int] = {}
        for log in logs:
            previous = None
            for entry in sorted(log.entries, key=lambda entry: entry.start):
                if previous and (previous.end == entry.start or _SEPARATOR.fullmatch(text, previous.end, entry.start)):
                    self._gap_ends[previous.start] = entry.start
                    self._rows[-1].append(entry)
                else:
                    self._rows.append([entry])
                previous = entry

    def with_gap(self, entry: Entry) -> str:
        """The entry and the separator that follows it: what the note saves when it leaves."""
        return self._text[entry.start : self._gap_ends.get(entry.start, entry.end)]

    def cut(self, leaving: Collection[Entry]) -> tuple[list[Edit], dict[Entry, str]]:
        """The edits, and the separator that leaves with the last entry of a row."""
        going = set(leaving)
        edits = []
        last_gaps = {}
        for row in self._rows:
            for above, run, below in _runs(row, going):
                if below:
                    edits.append(Edit(run[0].start, below.start))
                elif above:
                    edits.append(Edit(above.end, run[-1].end))
                    last_gaps[run[-1]] = self._text[above.end : run[0].start]
                else:
                    start, end = run[0].start, run[-1].end
                    blank = _BLANK_LINES.match(self._text, end)
                    if blank and blank_line_before(self._text, start):  # or those above and below would add up
                        end = blank.end()
                    edits.append(Edit(start, end))
        return edits, last_gaps


def blank_line_before(text: str, position: int) -> bool:
    return position == 0 or not text[text.rfind("\n", 0, position - 1) + 1 : position].strip()


def blank_runs(text: str, passages: Sequence[Passage]) -> Iterator[Edit]:
    """Each becomes one blank line."""
    for passage, below in zip_longest(passages, passages[1:]):
        run = _BLANK_RUN.match(text, passage.end)
        if run and not (passage.is_managed and below and below.is_managed):
            yield Edit(run.end(1), run.end())


def fixed_passages(path: str, text: str, passages: Sequence[Passage], linked: Collection[str]) -> set[Passage]:
    """Also those to which a link leads by the note's name. `linked` are the anchors to which other notes link."""
    own = {link.anchor for link in find_links(text) if link.path and names_note(link.path, path)}
    targets = {*linked, *own} - {""}
    return {each for each in passages if each.is_fixed or (targets and targets & anchors(each.text))}


def holders(passage: Passage) -> list[Passage]:
    """The headings and lead-ins that it needs, outermost first."""
    return [each for each in passage.ancestors() if not each.is_note_title]


def between(passages: Sequence[Passage], start: int, end: int) -> Sequence[Passage]:
    """Those that start in this range of offsets."""
    first, last = (bisect_left(passages, edge, key=lambda passage: passage.start) for edge in (start, end))
    return passages[first:last]


def section_at(outline: Outline, position: int) -> Section:
    return outline.sections[bisect_right(outline.sections, position, key=lambda section: section.start) - 1]


def numbered_lists(passages: Sequence[Passage]) -> list[list[Passage]]:
    """Items whose numbers count up. A list that numbers each item "1." is left to Markdown."""
    lists: list[list[Passage]] = []
    last = None
    for item in passages:
        if item.number is None or item.text.startswith(">"):
            continue
        if last and item.parent is last.parent and item.number - 1 == last.number:
            lists[-1].append(item)
        else:
            lists.append([item])
        last = item
    return lists


def renumbered(items: Sequence[Passage], first: int) -> Iterator[Renumbered]:
    for number, item in enumerate(items, first):
        if item.number != number:
            yield Renumbered(item, with_number(item.text, number))


def with_number(item: str, number: int) -> str:
    rest = item.lstrip()
    return f"{item.removesuffix(rest)}{number}{rest.lstrip('0123456789')}"


def _runs(row: Sequence[_Unit], leaving: Collection[_Unit]) -> Iterator[tuple[_Unit | None, list[_Unit], _Unit | None]]:
    """Neighbours that leave, between those that stay above and below them."""
    above = None
    run: list[_Unit] = []
    for each in (*row, None):
        if each and each in leaving:
            run.append(each)
            continue
        if run:
            yield above, run, each
        above = each
        run = []


def _without_run(text: str, above: Passage | None, run: Sequence[Passage], below: Passage | None) -> Edit:
    """Of the blank lines above and below it, one set stays."""
    start, end = run[0].start, run[-1].end
    if above is None:
        return Edit(start, below.start if below else end)
    if below is None or (below.parent is not above and start - above.end < below.start - end):
        return Edit(above.end, end)
    would_merge = below.parent is not above and below.kind != "item" and any(e.kind != below.kind for e in run)
    if start == above.end and (would_merge or _is_divider(below)):
        return Edit(start, below.start, line_end(run[0].text))
    return Edit(start, below.start)


def _says_more(holder: Passage, passages: Sequence[Passage]) -> bool:
    """Whether it does more than introduce what is under it."""
    if any(tag.kind == "fact" for tag in find_tags(holder.text)):
        return True
    if holder.kind == "heading":
        return holder is passages[0] and holder.level == 1 and holder.family_end == passages[-1].end
    return holder.kind != "title" and (holder.kind != "lead-in" or len(sentences(holder.wording)) > 1)


def _needless_dividers(passages: Sequence[Passage], gone: Collection[Passage]) -> Iterator[Passage]:
    """Those that would come to stand first, last or next to another."""
    above = None
    is_after_cut = False
    for passage in passages:
        if passage in gone:
            is_after_cut = True
        elif is_after_cut and _is_divider(passage) and (above is None or _is_divider(above)):
            yield passage
        else:
            above = passage
            is_after_cut = False
    if is_after_cut and above and _is_divider(above):
        yield above


def _is_divider(passage: Passage) -> bool:
    """A line such as `---`, which may go."""
    return passage.block.kind == "rule" and not passage.is_managed


def _harm(text: str, passages: Sequence[Passage], attempt: Removal) -> str | None:
    """Reads the result again, and compares what each remaining passage stands under."""
    gone = set(attempt.gone)
    after = apply_edits(text, attempt.edits)
    if after[: body_start(after)] != text[: body_start(text)]:
        return "the text below it would turn into properties"
    owners = []
    for passage in read_excerpt(after, None):
        if passage.kind != "divider":
            owners += [_owner(passage)] * len(text_lines(passage.text))
    line = 0
    for passage in passages:
        if passage in gone or passage.kind == "divider":
            continue
        if owners[line : line + 1] != [_owner(passage)]:
            return f"without it, {quoted(passage.wording)} would be read differently"
        line += len(text_lines(passage.text))
    return next(_broken_references(passages, attempt), None)


def _owner(passage: Passage) -> str:
    return passage.parent.wording if passage.parent else ""


def _broken_references(passages: Sequence[Passage], attempt: Removal) -> Iterator[str]:
    """Text that refers to what would go: as "the one above", by number or by count."""
    gone = set(attempt.gone)
    for above, passage in pairwise(passages):
        if (above in gone) == (passage in gone) or not passage.is_lesson or not REFERS_BACK.match(passage.wording):
            continue
        # Text below a list refers to the list, and not to its last item.
        if above in gone and (above.kind != "item" or passage.kind == "item"):
            yield f"line {passage.line}, {quoted(passage.wording)}, refers to it"
        elif above.kind == "block":
            yield f"it explains what stands on line {above.line}"
    changing = {(each.headings, each.number) for each in (*gone, *(e.passage for e in attempt.renumbered))}
    for passage in passages:
        for cited in _CITED_NUMBER.finditer(passage.wording):
            if cited.start() and passage not in gone and (passage.headings, int(cited[1])) in changing:
                yield f"line {passage.line} refers to {quoted(cited[0])} of its list"
    for parent in dict.fromkeys(passage.parent for passage in attempt.gone):
        if parent and parent not in gone:
            yield from _references_to_children(parent, gone)


def _references_to_children(parent: Passage, gone: set[Passage]) -> Iterator[str]:
    # The number of a heading is part of its text, so it is never changed.
    for step, following in pairwise(each for each in parent.children if _STEP_HEADING.match(each.title)):
        if step in gone and following not in gone:
            yield f"the steps would lack {quoted(step.title)}"
    members = [each for each in parent.children if each.kind in ("item", "heading")]
    for count in _COUNT.finditer(parent.wording):
        if gone.intersection(members) and count[1].lower() in (str(len(members)), _NUMBERS.get(len(members))):
            yield f"line {parent.line} announces {quoted(count[0])}"
