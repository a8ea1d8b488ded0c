"""The blocks of a log as its writer sees them, where Markdown joins or parts them otherwise; and its footers.

A footer is what the other entries have nothing like, or what is not about a day.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from vaultkeeper.language.headings import DURABLE_ROLES, addresses_reader, heading_role
from vaultkeeper.language.stamps import LONGEST_LINE, NO_STAMP, Stamp, is_template, read_stamp
from vaultkeeper.language.words import count_words
from vaultkeeper.markdown.blocks import Block, BlockKind
from vaultkeeper.markdown.frontmatter import marker_key
from vaultkeeper.markdown.patterns import regex

HABIT = 3  # what a writer does this often is part of the entries
COMPARED = 20  # entries before the last one, which show what is usual
NEVER_IN_AN_ENTRY = ("rule", "definition", "archive_link")
LABEL = regex(r"(?:(?P<titled>\*\*[^*\n]++\*\*|__[^_\n]++__|\[[^\[\]\n]++\]):?|[^\n:：]++[:：])\s*+")
ASIDE = regex(r"\s*+(?:>|([*_])(?![*_ ]).*\1\s*$|\(.*\)\s*$)|.*[:：]\s*$")

_UNINDENTED_LINE = regex(r"\n(?=\S)")
_BLOCK_ID = regex(r"\^[A-Za-z0-9-]+\s*")
_LONGEST_LABEL = 4  # in words
_SET_OFF = regex(r"[\[*_(]|.{6,30}?(?::|\s[-–—|]\s)")
_DETAILS = regex(r"^ {0,3}<(/?)details\b|(</)details>[ \t]*$", re.MULTILINE | re.IGNORECASE)
_SUMMARY = regex(r"<details[^>]*+>\s*+<summary>(?:\s*+<\w++>)*+", re.IGNORECASE)
_SYMBOL_BULLET = regex(r"[•·▪-◿\u2190-\u21ff\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f? ")
_END_MARK = regex(r"\s*+(?:<!--|%%)\s*+(?:/\w|(?:[\w-]{1,40}[:_ -])?end\b)", re.IGNORECASE)
_ENTRY_OPENER = regex(r"\s*+(?:[-*+|] |#{1,6} |\*\*|\[)[\W_]*+(DATE\b)?")
_PROSE = ("paragraph", "quote", "comment")


def first_line(block: Block) -> str:
    return _line_at(block, block.start)


def _line_at(block: Block, start: int) -> str:
    return block.folded_note[start : start + LONGEST_LINE].partition("\n")[0]


def speaks_to_reader(block: Block) -> bool:
    return addresses_reader(first_line(block))


def is_block_id(block: Block) -> bool:
    return _BLOCK_ID.fullmatch(block.folded) is not None


def is_durable_label(label: str) -> bool:
    return count_words(label) <= _LONGEST_LABEL and heading_role(label) in DURABLE_ROLES


def stamp_of(block: Block) -> Stamp:
    if block.kind not in ("item", "paragraph", "quote"):
        return NO_STAMP
    summary = _SUMMARY.match(block.folded_note, block.start, block.start + LONGEST_LINE)
    return read_stamp(_line_at(block, summary.end() if summary else block.start))


def starts_entry(stamp: Stamp) -> bool:
    return stamp.leads or (stamp.time is not None and not stamp.date)


def lines_of(block: Block) -> Iterator[Block]:
    start, line = block.start, block.line
    while start < block.end:
        end = min(block.folded_note.index("\n", start) + 1, block.end)
        yield replace(block, start=start, end=end, line=line)
        line += block.note.count("\n", start, end)
        start = end


def has_archive_link(blocks: Sequence[Block]) -> bool:
    return any(block.kind == "archive_link" for block in blocks)


def is_sound(blocks: list[Block]) -> bool:
    """Whether they can move as one."""
    return not any(block.unclosed or block.doubtful or block.kind == "archive_link" for block in blocks)


def is_unbalanced(blocks: list[Block]) -> bool:
    """Whether they hold one half of a `<details>` that wraps other entries too."""
    return sum(map(_details_opened, blocks)) != 0


def _details_opened(block: Block) -> int:
    if block.kind != "html":
        return 0
    return sum(-1 if any(tag) else 1 for tag in _DETAILS.findall(block.folded))


def with_details_joined(blocks: Sequence[Block]) -> Iterator[Block]:
    """A `<details>` becomes one block, unless it wraps entries. With a stamp in its summary, it is an entry."""
    inside: list[Block] = []
    depth = 0
    follows_stamp = False
    for block in blocks:
        depth = max(depth + _details_opened(block), 0)
        if not depth and not inside:
            follows_stamp = follows_stamp or stamp_of(block).leads
            yield block
            continue
        inside.append(block)
        if depth:
            continue
        whole = replace(inside[0], kind="quote", end=block.end)
        is_one = is_sound(inside) and not any(stamp_of(each).leads for each in inside)
        if is_one and stamp_of(whole).leads:
            yield whole
        elif is_one and follows_stamp:
            yield replace(whole, kind="code")
        else:
            yield from inside
        inside = []
    yield from inside


def split_at_rows(block: Block) -> Iterator[Block]:
    """To Markdown, the rows that go on directly under a remark belong to that remark."""
    if block.kind not in ("paragraph", "item", "quote"):
        yield block
        return
    for are_rows, group in groupby(lines_of(block), lambda line: block.folded_note[line.start] == "|"):
        lines = list(group)
        kind = block.kind if lines[0].start == block.start and not are_rows else "paragraph"
        yield replace(lines[0], kind=kind, end=lines[-1].end)


def split_lazy_lines(block: Block) -> Iterator[Block]:
    """To Markdown, an unindented line directly under other text only continues that text."""
    if block.kind == "paragraph" and _SYMBOL_BULLET.match(block.folded_note, block.start):
        block = replace(block, kind="item")
    if block.kind in ("paragraph", "item"):
        for found in _UNINDENTED_LINE.finditer(block.folded_note, block.start, block.end):
            if kind := _kind_started(block, found.end()):
                yield replace(block, end=found.end())
                number = block.line + block.note.count("\n", block.start, found.end())
                block = replace(block, kind=kind, start=found.end(), line=number)
    yield block


def _kind_started(block: Block, start: int) -> BlockKind | None:
    """What a line in a block starts in its writer's eyes."""
    folded = block.folded_note
    line = _line_at(block, start)
    if _SYMBOL_BULLET.match(line) and _SYMBOL_BULLET.match(folded, block.start):
        return "item"
    if line[0] != "|" and starts_entry(read_stamp(line)):
        alike = block.kind == "paragraph" and folded[block.start].isdigit() == line[0].isdigit()
        if _SET_OFF.match(line) or (alike and stamp_of(block).leads):
            return "paragraph"
    elif block.kind == "item":
        label = LABEL.fullmatch(line)
        is_new_sentence = folded[start - 3 : start].rstrip().endswith((".", "!", "。")) and not line[0].islower()
        if (label and label["titled"]) or (is_new_sentence and addresses_reader(line)):
            return "paragraph"
    return None


def notices(blocks: Sequence[Block]) -> set[int]:
    """Where comments such as "Add new entries below" start. Entries get written on both sides of them."""
    starts = {block.start for block in blocks if block.kind == "comment" and _is_notice(block)}
    return starts if len(starts) < HABIT else set()


def drop_footer(last: list[Block], others: list[list[Block]]) -> None:
    """For the last entry of a log whose entries have no heading. Each entry is given as its blocks."""
    followers = [block for other in others for block in other[1:]]
    usual_kinds = {block.kind for block in followers}

    def is_footer(block: Block) -> bool:
        if block.kind not in ("comment", "quote"):
            return _stands_out(_is_template_fence, block, followers)
        return block.kind not in usual_kinds or _stands_out(_is_notice, block, followers)

    while len(last) > 1 and is_footer(last[-1]):
        last.pop()
    rule = _standing_line(last[-1])
    if rule and not any(_standing_line(other[-1]) for other in others):
        last[-1] = replace(last[-1], end=rule)


def without_footers(entries: list[list[Block]], ends_run: list[bool]) -> Iterator[list[Block]]:
    """For entries that start with a heading. `ends_run` tells which are not directly followed by another."""
    titles = [_subtitles(entry) for entry in entries]
    title_uses = Counter(key for each in titles for key in {marker_key(title) for title in each.values()})
    ruled = sum(any(block.kind == "rule" for block in entry) for entry in entries)
    closing_notices = notices([entry[-1] for entry in entries])
    for index, entry in enumerate(entries):
        end = len(entry)
        if entry[-1].start in closing_notices:
            end -= 1
        rule = next((at for at in range(2, end) if entry[at].kind == "rule"), end)
        if not ends_run[index]:
            # Entries were appended below what had been the footer.
            was_footer = ruled < HABIT and all(_is_remark(block) for block in entry[rule + 1 : end])
            yield entry[: rule if was_footer else end]
            continue
        others = entries[max(index - COMPARED, 0) : index]
        if not any(block.kind == "rule" for other in others for block in other):
            end = rule
        if len(entries) > 1:
            end = min(end, _own_durable_part(titles[index], title_uses) or end)
        if end > 2 and _stands_out(_is_template_fence, entry[end - 1], [other[-1] for other in others]):
            end -= 1
        if end < len(entry):
            yield entry[:end]
        else:
            yield _without_closing_prose(entry, others)


def _stands_out(has_trait: Callable[[Block], bool], block: Block, others: list[Block]) -> bool:
    return has_trait(block) and not any(has_trait(other) for other in others)


def _subtitles(entry: list[Block]) -> dict[int, str]:
    """Its subheadings, and the labels that do their job, by position."""
    titles = {}
    for at, block in enumerate(entry[1:], 1):
        if block.kind == "heading":
            titles[at] = block.title
        elif block.kind == "paragraph" and (label := LABEL.fullmatch(first_line(block))):
            titles[at] = label[0].strip()
    return titles


def _own_durable_part(titles: dict[int, str], title_uses: Counter[str]) -> int | None:
    """Where a closing part starts that has a durable name, such as "Standing rules", which no other entry uses."""
    start = None
    for at, title in reversed(titles.items()):
        if title_uses[marker_key(title)] > 1:
            break
        if at > 1 and is_durable_label(title):
            start = at
    return start


def _without_closing_prose(last: list[Block], others: list[list[Block]]) -> list[Block]:
    """A footer is prose after a closing rule, or a closing remark where no other entry ends that way."""
    end = len(last)
    while last[end - 1].kind in _PROSE and not is_block_id(last[end - 1]):
        end -= 1
    if end == len(last):
        return last
    if last[end - 1].kind in NEVER_IN_AN_ENTRY and end > 2:
        return last[:end]
    if last[-2].kind == "heading" or last[-2].end == last[-1].start:
        return last
    if speaks_to_reader(last[-1]) and not any(speaks_to_reader(other[-1]) for other in others):
        return last[:-1]
    if len(others) < 2:
        return last
    if last[-1].kind not in {other[-1].kind for other in others}:
        return last[:-1]
    shapes = {tuple(block.kind for block in other) for other in others}
    if len(others) > 4 and shapes == {tuple(block.kind for block in last[:-1])}:
        return last[:-1]
    return last


def _is_notice(block: Block) -> bool:
    if block.unclosed or block.doubtful:
        return False
    return speaks_to_reader(block) or bool(_END_MARK.match(first_line(block)))


def _is_remark(block: Block) -> bool:
    is_set_off = block.kind == "comment" or ASIDE.match(first_line(block))
    return block.kind in _PROSE and bool(is_set_off or _is_notice(block))


def _is_template_fence(block: Block) -> bool:
    """Whether it shows an entry with a placeholder for its date."""
    if block.kind != "code":
        return False
    for line in block.note[block.start : block.end][:LONGEST_LINE].split("\n")[:3]:
        opener = _ENTRY_OPENER.match(line)
        if opener and (opener[1] or is_template(line)):
            return True
    return False


def _standing_line(block: Block) -> int | None:
    """Where a line such as "Always ask first" starts, which Markdown reads as more of the text above it."""
    if block.kind not in ("paragraph", "item"):
        return None
    for found in _UNINDENTED_LINE.finditer(block.folded_note, block.start, block.end):
        line = _line_at(block, found.end())
        if not line[0].islower() and addresses_reader(line):
            return found.end()
    return None
