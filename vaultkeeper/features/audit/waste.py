"""Estimates tokens without a tokenizer, since each model has its own.

Finds text that is repeated within or across charters.

Finds long step-by-step procedures: numbered lists, and headings or paragraphs that begin with "Step N".

What an audit finds in charters and lessons, each with its cause and a next step.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from vaultkeeper.features.purge.lessons import Candidate
from vaultkeeper.language.headings import is_rule_heading
from vaultkeeper.markdown.blocks import Block, read_blocks
from vaultkeeper.wording import counted, listed, quoted, quoted_passage

_ASCII_PER_TOKEN = 4
_OTHER_LETTERS_PER_TOKEN = 2
# Symbols, Chinese, Japanese, Korean, full-width forms and emoji: about a token each.
_DENSE = re.compile(r"[\u2190-\ud7ff\uf900-\U0010ffff]+")


def estimate_tokens(text: str) -> int:
    """A rough figure for ranking and comparing, not for billing."""
    plain = len(text.encode("ascii", "ignore"))
    dense = sum(map(len, _DENSE.findall(text))) if plain < len(text) else 0
    return math.ceil(plain / _ASCII_PER_TOKEN + (len(text) - plain - dense) / _OTHER_LETTERS_PER_TOKEN + dense)


# Less than a short sentence repeats by chance, and is not worth an edit.
_FEWEST_TOKENS = 10
_BULLET = re.compile(r"^[ \t]*+(?:[-*+]|\d{1,9}[.)])[ \t]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Repeat:
    """Adjacent paragraphs or list items that all stand earlier in one file."""

    path: str
    line: int
    start: int
    end: int
    other_path: str
    other_lines: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Copy:
    item: Block
    words: str
    other_path: str | None  # None unless it repeats something
    other_line: int


def find_repeats(texts: Mapping[str, str]) -> list[Repeat]:
    """Every copy but the first, in texts by path. White space, case and bullets don't count."""
    first_anywhere: dict[str, tuple[str, int]] = {}
    repeats = []
    for path, text in texts.items():
        for other_path, group in groupby(_copies(path, text, first_anywhere), key=lambda copy: copy.other_path):
            run = list(group)
            if other_path is not None and estimate_tokens(" ".join({copy.words for copy in run})) >= _FEWEST_TOKENS:
                first, last = run[0].item, run[-1].item
                other_lines = tuple(sorted({copy.other_line for copy in run}))
                repeats.append(Repeat(path, first.line, first.start, last.end, other_path, other_lines))
    return repeats


def _copies(path: str, text: str, first_anywhere: dict[str, tuple[str, int]]) -> Iterator[_Copy]:
    """One for each item. A copy in the same file outranks one elsewhere, because it can simply be deleted."""
    first_here: dict[str, tuple[str, int]] = {}
    for item in read_blocks(text).blocks:
        words = " ".join(_BULLET.sub("", text[item.start : item.end]).casefold().split())
        if item.kind not in ("item", "paragraph") or not words:
            yield _Copy(item, words, None, 0)
            continue
        other_path, other_line = first_here.get(words) or first_anywhere.get(words) or (None, 0)
        yield _Copy(item, words, other_path, other_line)
        first_here.setdefault(words, (path, item.line))
        first_anywhere.setdefault(words, (path, item.line))


# Anything shorter costs little more than the pointer to a skill would.
_FEWEST_STEPS = 4
_FEWEST_TOKENS_PROCEDURES = 100

_NAMED = r"(?:#{1,6} ++|[-*+] ++)?[*_]{0,3}(?:step|schritt|étape|paso|passo|шаг|步骤|ステップ) ?(\d{1,3})(?!\d)"
_NAMED_STEP = re.compile(rf"^[ \t]*+{_NAMED}", re.IGNORECASE | re.MULTILINE)
_STEP = re.compile(rf"^[ \t]*+(?:{_NAMED}|(\d{{1,3}})[.)]\s)", re.IGNORECASE | re.MULTILINE)
_SEQUENCE_WORD = re.compile(r"\b(?:steps?|then|next|finally|afterwards)\b", re.IGNORECASE)
_ANNOUNCES_STEPS = re.compile(r"\b(?:steps|procedure|workflow|process|runbook|in (?:this )?order)\b|步骤|手順", re.I)
_ANNOUNCES_RULES = re.compile(r"\b(?:rules|principles|guidelines|constraints|priorities|policies|goals)\b", re.I)
_ANNOUNCES_RANKS = re.compile(r"\bprefer\b|\border of (?:prefer|priorit|preced|importan)|\bpriority order", re.I)
_ACTION = re.compile(
    r"\W*(?:add|ask|build|call|check|click|commit|confirm|copy|create|deploy|edit|find|install|open|push|read|review"
    r"|run|save|select|send|set|start|stop|test|update|verify|wait|write)\b",
    re.IGNORECASE,
)
# A step is something to do once. A rule forbids, prefers, describes or holds on every turn.
_STANDING_RULE = re.compile(
    r"\b(?:never|always|don'?t|do not|must|should|avoid|prefer|only|no|unless|is|are)\b|^\W*(?:be|keep|if|when)\b",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Procedure:
    line: int
    start: int
    end: int
    title: str  # of the heading above it; empty when there is none
    steps: list[str]  # the first sentence of each
    lead_in: str = ""


def read_procedures(text: str) -> list[Procedure]:
    return [run for run in _runs(text) if _is_procedure(run, text[run.start : run.end])]


def _is_procedure(run: Procedure, text: str) -> bool:
    if len(run.steps) < _FEWEST_STEPS or estimate_tokens(text) < _FEWEST_TOKENS_PROCEDURES:
        return False
    if _NAMED_STEP.search(text):
        return True
    introduction, count = f"{run.title}\n{run.lead_in}", len(run.steps)
    # "Prefer these, in this order" has an order, but holds on every turn.
    if _ANNOUNCES_RANKS.search(run.lead_in or run.title):
        return False
    rules = sum(bool(_STANDING_RULE.search(step)) for step in run.steps)
    if _ANNOUNCES_STEPS.search(introduction) or len(_SEQUENCE_WORD.findall(text)) * 2 >= count:
        return rules * 2 <= count
    # Rules are often numbered too, but they apply on every turn and in no order.
    if is_rule_heading(run.title) or _ANNOUNCES_RULES.search(introduction):
        return False
    return rules * 3 <= count <= 2 * sum(bool(_ACTION.match(step)) for step in run.steps)


def _runs(text: str) -> list[Procedure]:
    runs: list[Procedure] = []
    following: int | None = None  # the number that would continue the last run
    adjacent, lead_in = False, ""
    for item, end in _with_step_bodies(text):
        own = text[item.start : item.end]
        steps = _steps(item, own)
        if numbers := [int(step[1] or step[2]) for step in steps]:
            # Markdown lets every item of a list be "1.", and code or a remark may stand between two steps.
            if numbers[0] != following and not (adjacent and following == numbers[0] + 1):
                runs.append(Procedure(item.line, item.start, end, "".join(item.headings[-1:]), [], lead_in))
            runs[-1].end = end
            runs[-1].steps += [_first_sentence(own[step.end() : step.end() + 200]) for step in steps]
            following = numbers[-1] + 1
        elif item.kind == "heading":
            following = None
        adjacent, lead_in = bool(numbers), own.strip()[-100:] if item.kind == "paragraph" else ""
    return runs


def _with_step_bodies(text: str) -> Iterator[tuple[Block, int]]:
    """Each item and its end. A step's heading ends with the last item under it, and those items are left out."""
    items = read_blocks(text).blocks
    index = 0
    while index < len(items):
        item = items[index]
        index += 1
        if item.kind == "heading" and _NAMED_STEP.match(text[item.start : item.end]):
            while index < len(items) and len(items[index].headings) > len(item.headings):
                index += 1
        yield item, items[index - 1].end


def _first_sentence(text: str) -> str:
    return text.partition("\n")[0].partition(". ")[0]


def _steps(item: Block, text: str) -> list[re.Match[str]]:
    if item.kind not in ("heading", "item", "paragraph"):
        return []
    # The children of a step are its details, while those of a plain bullet may be the steps.
    own = _STEP.match(text) if item.kind == "item" else None
    return [own] if own else [*(_STEP if item.kind == "item" else _NAMED_STEP).finditer(text)]


@dataclass(frozen=True, slots=True)
class Waste:
    """One finding of an audit."""

    code: str
    agent: str
    path: str
    line: int
    message: str
    saves: int  # characters
    span: tuple[int, int] | None = None  # of the text that could simply leave its charter
    proposal: str | None = None  # the id of the one that mends it


@dataclass(frozen=True, slots=True)
class Charter:
    agent: str
    path: str
    text: str


def find_duplicates(charters: Iterable[Charter]) -> list[Waste]:
    """A file that several agents share is read once, for the first of them."""
    by_path: dict[str, Charter] = {}
    for charter in charters:
        by_path.setdefault(charter.path, charter)
    repeats = find_repeats({path: charter.text for path, charter in by_path.items()})
    return [_duplicate(by_path[repeat.path], repeat) for repeat in repeats]


def find_procedures(charter: Charter) -> list[Waste]:
    found = []
    for procedure in read_procedures(charter.text):
        size, span = procedure.end - procedure.start, (procedure.start, procedure.end)
        under = f" under {quoted(procedure.title)}" if procedure.title else ""
        message = (
            f"A procedure of {len(procedure.steps)} steps{under} adds {counted(size, 'character')} to every prompt, "
            "needed or not. Move it to a skill or a note that is loaded on demand, and leave a pointer to it here."
        )
        found.append(Waste("procedure", charter.agent, charter.path, procedure.line, message, size, span))
    return found


def patch_waste(agent: str, candidate: Candidate) -> Waste:
    first, more = candidate.lessons[0], len(candidate.lessons) - 1
    rule = quoted(first.part.wording) + (f", with the {counted(more, 'rule')} after it," if more else "")
    if candidate.is_tagged:
        message = f"{rule} is tagged as a patch for {first.model or 'one model'}, and other models may not need it."
    else:
        message = f"{rule} looks like a patch for one model's weakness ({candidate.reason}). Tag it #fact to keep it."
    return Waste("patch", agent, candidate.path, candidate.parts[0].line, message, len(candidate.text))


def _duplicate(charter: Charter, repeat: Repeat) -> Waste:
    size, span = repeat.end - repeat.start, None
    numbers = [str(line) for line in repeat.other_lines]
    lines = f"{'lines' if len(numbers) > 1 else 'line'} {listed(numbers)}"
    opening = quoted_passage(charter.text[repeat.start : repeat.end])
    if repeat.other_path == repeat.path:
        rest = f"this charter, so every prompt carries {counted(size, 'character')} twice. Delete one copy."
        span = repeat.start, repeat.end
    else:
        rest = (
            f"{repeat.other_path}, at a cost of {counted(size, 'character')} in every prompt. Delete it where it is "
            "not needed, or move it to one note that the agents read on demand."
        )
    message = f"{opening} repeats {lines} of {rest}"
    return Waste("duplicate", charter.agent, repeat.path, repeat.line, message, size, span)
