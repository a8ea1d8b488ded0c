"""Finds long step-by-step procedures: numbered lists, and headings or paragraphs that begin with "Step N"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vaultkeeper.markdown.blocks import Block, read_blocks
from vaultkeeper.memory.bloat.tokens import estimate_tokens
from vaultkeeper.memory.parsing.names import is_rule_heading

# Anything shorter costs little more than the pointer to a skill would.
_FEWEST_STEPS = 4
_FEWEST_TOKENS = 100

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
    if len(run.steps) < _FEWEST_STEPS or estimate_tokens(text) < _FEWEST_TOKENS:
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
