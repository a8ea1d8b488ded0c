"""What an audit finds in charters: repeats, long procedures and patches, each with its cause and a next step."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from vaultkeeper.features.purge.lessons import Candidate
from vaultkeeper.language.headings import RULE_ROLES, heading_role
from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.note.passages import Passage, read_excerpt, read_passages
from vaultkeeper.note.repeats import compared_text, first_copies
from vaultkeeper.wording import counted, listed, quoted, quoted_passage

_ASCII_PER_TOKEN = 4
_OTHER_LETTERS_PER_TOKEN = 2
# Symbols, Chinese, Japanese, Korean, full-width forms and emoji: about a token each.
_DENSE = re.compile(r"[\u2190-\ud7ff\uf900-\U0010ffff]+")
# Less than a short sentence repeats by chance, and is not worth an edit.
_FEWEST_REPEATED_TOKENS = 10
# Anything shorter costs little more than the pointer to a skill would.
_FEWEST_STEPS = 4
_FEWEST_PROCEDURE_TOKENS = 100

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


@dataclass(slots=True)
class _Procedure:
    """A numbered list, or headings or paragraphs that begin with "Step N"."""

    first: Passage
    end: int
    lead_in: str
    steps: list[str]  # the first sentence of each

    @property
    def title(self) -> str:
        return "".join(self.first.headings[-1:])


def estimate_tokens(text: str) -> int:
    """A rough figure for ranking and comparing. It needs no tokenizer, since each model has its own."""
    plain = len(text.encode("ascii", "ignore"))
    dense = sum(map(len, _DENSE.findall(text))) if plain < len(text) else 0
    return math.ceil(plain / _ASCII_PER_TOKEN + (len(text) - plain - dense) / _OTHER_LETTERS_PER_TOKEN + dense)


def find_duplicates(charters: Iterable[Charter]) -> list[Waste]:
    """Every copy but the first. A file that several agents share is read once, for the first of them."""
    by_path: dict[str, Charter] = {}
    for charter in charters:
        by_path.setdefault(charter.path, charter)
    # Not from the cache, where equal files share one tree.
    trees = {path: read_excerpt(charter.text, None) for path, charter in by_path.items()}
    path_of = {passage: path for path, tree in trees.items() for passage in tree if passage.is_lesson}
    # A copy in the same file outranks one elsewhere, because it can simply be deleted.
    firsts = first_copies(path_of) | first_copies(path_of, path_of.get)
    other_paths = {passage: path_of[first] for passage, first in firsts.items()}
    found = []
    for path, tree in trees.items():
        for other_path, group in groupby(tree, other_paths.get):
            run = list(group)
            if other_path and estimate_tokens(" ".join(set(map(compared_text, run)))) >= _FEWEST_REPEATED_TOKENS:
                found.append(_duplicate(by_path[path], run, other_path, {firsts[each].line for each in run}))
    return found


def find_procedures(charter: Charter) -> list[Waste]:
    found = []
    for procedure in _numbered_runs(charter.text):
        start = procedure.first.start
        if not _is_procedure(procedure, charter.text[start : procedure.end]):
            continue
        size = procedure.end - start
        under = f" under {quoted(procedure.title)}" if procedure.title else ""
        message = (
            f"A procedure of {len(procedure.steps)} steps{under} adds {counted(size, 'character')} to every prompt, "
            "needed or not. Move it to a skill or a note that is loaded on demand, and leave a pointer to it here."
        )
        span = start, procedure.end
        found.append(Waste("procedure", charter.agent, charter.path, procedure.first.line, message, size, span))
    return found


def patch_waste(agent: str, candidate: Candidate) -> Waste:
    first, more = candidate.lessons[0], len(candidate.lessons) - 1
    rule = quoted(first.part.wording) + (f", with the {counted(more, 'rule')} after it," if more else "")
    if candidate.is_tagged:
        message = f"{rule} is tagged as a patch for {first.model or 'one model'}, and other models may not need it."
    else:
        message = f"{rule} looks like a patch for one model's weakness ({candidate.reason}). Tag it #fact to keep it."
    return Waste("patch", agent, candidate.path, candidate.parts[0].line, message, len(candidate.text))


def _duplicate(charter: Charter, run: Sequence[Passage], other_path: str, other_lines: set[int]) -> Waste:
    text = charter.text[run[0].start : run[-1].end]
    size = counted(len(text), "character")
    span = None
    if other_path == charter.path:
        rest = f"this charter, so every prompt carries {size} twice. Delete one copy."
        span = run[0].start, run[-1].end
    else:
        rest = (
            f"{other_path}, at a cost of {size} in every prompt. Delete it where it is "
            "not needed, or move it to one note that the agents read on demand."
        )
    lines = "lines" if len(other_lines) > 1 else "line"
    message = f"{quoted_passage(text)} repeats {lines} {listed([str(line) for line in sorted(other_lines)])} of {rest}"
    return Waste("duplicate", charter.agent, charter.path, run[0].line, message, len(text), span)


def _is_procedure(run: _Procedure, text: str) -> bool:
    if len(run.steps) < _FEWEST_STEPS or estimate_tokens(text) < _FEWEST_PROCEDURE_TOKENS:
        return False
    if _NAMED_STEP.search(text):
        return True
    introduction = f"{run.title}\n{run.lead_in}"
    count = len(run.steps)
    # "Prefer these, in this order" has an order, but holds on every turn.
    if _ANNOUNCES_RANKS.search(run.lead_in or run.title):
        return False
    # A step is a plain order to do something once. A rule forbids, prefers or holds on every turn.
    rules = sum(rule_strength(step) not in (Strength.NONE, Strength.TONE, Strength.ORDER) for step in run.steps)
    if _ANNOUNCES_STEPS.search(introduction) or len(_SEQUENCE_WORD.findall(text)) * 2 >= count:
        return rules * 2 <= count
    # Rules are often numbered too, but they apply on every turn and in no order.
    if heading_role(run.title) in RULE_ROLES or _ANNOUNCES_RULES.search(introduction):
        return False
    return rules * 3 <= count <= 2 * sum(bool(_ACTION.match(step)) for step in run.steps)


def _numbered_runs(text: str) -> list[_Procedure]:
    runs: list[_Procedure] = []
    following = None  # the number that would continue the last run
    above = None
    numbers: list[int] = []
    for passage in read_passages(text):
        if runs and passage.start < runs[-1].end:  # under the heading of a step
            continue
        is_adjacent = bool(numbers)
        steps = _steps(passage)
        numbers = [int(step[1] or step[2]) for step in steps]
        if numbers:
            # Markdown lets every item of a list be "1.", and code or a remark may stand between two steps.
            if numbers[0] != following and not (is_adjacent and following == numbers[0] + 1):
                lead_in = above.text.strip()[-100:] if above and above.block.kind == "paragraph" else ""
                runs.append(_Procedure(passage, 0, lead_in, []))
            runs[-1].end = passage.family_end if passage.level else passage.end
            for step in steps:
                opening = passage.text[step.end() : step.end() + 200]
                runs[-1].steps.append(opening.partition("\n")[0].partition(". ")[0])
            following = numbers[-1] + 1
        elif passage.level:
            following = None
        above = passage
    return runs


def _steps(passage: Passage) -> list[re.Match[str]]:
    if passage.kind == "block":
        return []
    if passage.kind != "item":
        return list(_NAMED_STEP.finditer(passage.text))
    # The children of a step are its details, while those of a plain bullet may be the steps.
    if own := _STEP.match(passage.text):
        return [own]
    return list(_STEP.finditer(passage.text))
