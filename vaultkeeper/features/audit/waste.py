"""What an audit finds: repeats, long procedures, references to missing notes, re-sent charters and contradictions."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from vaultkeeper.config.settings import Agent
from vaultkeeper.errors import SourceError
from vaultkeeper.features.activity.scan import lines_forward, parse_row, starts_afresh, texts_sent, transcripts_in
from vaultkeeper.features.purge.lessons import LessonFile
from vaultkeeper.features.purge.patches import introduction
from vaultkeeper.language.headings import RULE_ROLES, heading_role
from vaultkeeper.language.meaning import is_reversed, passage_sentences, prohibits, subject, topic
from vaultkeeper.language.rules import Strength, rule_strength
from vaultkeeper.markdown.text import body
from vaultkeeper.note.passages import Passage, compared_text, first_copies, read_excerpt, read_passages
from vaultkeeper.report import Proposal
from vaultkeeper.sources.loading import project_of
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.git import ignored, repository_of
from vaultkeeper.vault.reading import open_shared, walk
from vaultkeeper.wording import cause, listed, quoted, quoted_passage

ASCII_PER_TOKEN = 4
_OTHER_LETTERS_PER_TOKEN = 2
# Symbols, Chinese, Japanese, Korean, full-width forms and emoji: about a token each.
_DENSE = re.compile(r"[\u2190-\ud7ff\uf900-\U0010ffff]+")
# Less than a short sentence repeats by chance, and is not worth an edit.
_FEWEST_REPEATED_TOKENS = 10
# Anything shorter costs little more than the pointer to a skill would.
_FEWEST_STEPS = 4
_FEWEST_PROCEDURE_TOKENS = 100
_SAMPLES = 12
_SHORTEST_CHARTER = 20  # A shorter text turns up by chance.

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
# Words that send the reader somewhere, and then a note in code marks or a link. Runtimes make some names themselves.
_REFERENCE = re.compile(
    r"(?:\b(?:see|read|consult|refer to|follow|using|(?:is|are|lives?|documented|described|details?|defined) in)\b"
    r"|详见|参见)[^`\n.;(]{0,40}?(?:`|\[[^\]\n]*\]\()(?!(?:memory|skill|bootstrap|claude|agents|readme)\.md)"
    r"((?:\./|\.(?=\w))?\w[\w/-]*(?:\.[\w-]+)*\.md)[`)#]",
    re.IGNORECASE,
)
# The file is yet to be written, may be absent, is an example or a pattern, or was there once.
_NO_CLAIM = re.compile(
    r"\b(?:creat|generat|writ|sav(?:e|ing)|output|exist|present|available|optional|example|e\.g|template|delet|remov|renam"
    r"|mov(?:ed|ing)|former|old\b|legacy|planned|todo|repo\b|repositor|YYYY|\d{4}-\d\d-\d\d\b)"
    r"|生成|创建|如果|(?:name|slug|title|topic|date|\bid|xx|nn|foo)\.md|[/`(](?:xx|nn|my-|your-|(?-i:[A-Z]+ID-))",
    re.IGNORECASE,
)
_FEWEST_WORDS = 2
_MOST_COMPARED = 5  # earlier wordings of one topic
# A lead-in, a question, a row of a catalogue, struck text, or a cross, which may only stress a negation.
_NO_STATEMENT = re.compile(r"[:?：？][*_]*$|^[*_]*`[^`]+`[*_ ]*[-–—:]|~~|[❌🚫⛔]")
# What follows such words holds only in some cases, or is no rule.
_LIMITS_WHAT_FOLLOWS = re.compile(
    r"\b(?:if|when|unless|otherwise|else|mode|case|examples?|wrong|bad|incorrect|old|superseded)\b|~~|\?", re.IGNORECASE
)


class Waste(NamedTuple):
    """One finding of an audit."""

    code: str
    agent: str
    path: str
    line: int
    message: str
    saves: int = 0  # characters
    span: range = range(0)  # of the text that could simply leave its charter
    proposal: Proposal | None = None  # that mends it


class Charter(NamedTuple):
    agent: str
    path: str
    text: str


class Resend(NamedTuple):
    transcript: Path
    line: int  # of the first repeat
    copies: int  # the first one too, so that `copies - 1` were wasted


@dataclass
class _NumberedRun:
    """A numbered list, or headings or paragraphs that begin with "Step N"."""

    first: Passage
    end: int
    title: str
    lead_in: str
    steps: list[str]  # the first sentence of each


def estimate_tokens(text: str) -> int:
    """A rough figure for ranking and comparing. It needs no tokenizer, since each model has its own."""
    plain = len(text.encode("ascii", "ignore"))
    dense = sum(map(len, _DENSE.findall(text)))
    return math.ceil(plain / ASCII_PER_TOKEN + (len(text) - plain - dense) / _OTHER_LETTERS_PER_TOKEN + dense)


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
    for run in _numbered_runs(charter.text):
        span = range(run.first.start, run.end)
        if _is_procedure(run, charter.text[span.start : span.stop]):
            under = run.title and f" under {quoted(run.title)}"
            message = (
                f"A procedure of {len(run.steps)} steps{under} adds {len(span):,} characters to every prompt, "
                "needed or not. Move it to a skill or a note that is loaded on demand, and leave a pointer to it here."
            )
            found.append(Waste("procedure", charter.agent, charter.path, run.first.line, message, len(span), span))
    return found


def find_dead_references(vault: Vault, agent: Agent, path: str, passages: Iterable[Passage]) -> list[Waste]:
    """It claims little: only a note that a line sends the agent to, and whose name no file in the project has."""
    project = project_of(vault, agent)
    top = repository_of(project)
    folders = ((vault.root / path).parent, top or project, project)
    missing: dict[Path, tuple[str, int]] = {}
    for passage in passages:
        if passage.kind == "block" or _NO_CLAIM.search("\n".join([*passage.headings[-1:], passage.text])):
            continue
        for target in _REFERENCE.findall(passage.text):
            places = [folder / target for folder in folders if os.path.isdir((folder / target).parent)]
            if places and not any(map(os.path.lexists, places)):
                missing.setdefault(places[-1], (target, passage.line))
    if not missing:
        return []
    everything = walk(top or project, lambda entry: entry.name not in (".git", "node_modules"), lambda _: None)
    names = {entry.name.casefold() for _, entry in everything}
    # What git ignores is made by a program, or is each person's own.
    private = ignored(top, [each for each in missing if each.is_relative_to(top)]) if top else set()
    found = []
    for place, (target, line) in missing.items():
        if place.name.casefold() not in names and place not in private:
            message = f"It sends the agent to {quoted(target, 200)}, which is not there. Restore it, or correct this."
            found.append(Waste("dead_reference", agent.owner or agent.name, path, line, message))
    return found


def find_resends(folder: Path, charter: str) -> list[Resend]:
    """Most copies first. Raises SourceError if a transcript is there but can't be read."""
    # A launcher may drop the frontmatter, and indent or wrap the rest.
    text = body(charter)
    if len(_squeezed(text)) < _SHORTEST_CHARTER:
        return []
    samples = _samples(text)
    resends = []
    for path in transcripts_in(folder, _raise_unless_gone):
        try:
            with open_shared(path, buffering=65_536) as file:
                first_repeat, repeats = _count_repeats(lines_forward(file), samples)
        except OSError as error:
            _raise_unless_gone(error)
        else:
            if repeats:
                resends.append(Resend(Path(path), first_repeat, repeats + 1))
    return sorted(resends, key=lambda resend: (-resend.copies, resend.transcript))


def _duplicate(charter: Charter, run: Sequence[Passage], other_path: str, other_lines: set[int]) -> Waste:
    span = range(run[0].start, run[-1].end)
    lines = f"{'lines' if len(other_lines) > 1 else 'line'} {listed([str(line) for line in sorted(other_lines)])}"
    message = f"{quoted_passage(charter.text[span.start : span.stop])} repeats {lines} of "
    saves = len(span)
    if other_path == charter.path:
        message += f"this charter, so every prompt carries {saves:,} characters twice. Delete one copy."
    else:
        message += (
            f"{other_path}, at a cost of {saves:,} characters in every prompt. Delete it where it is "
            "not needed, or move it to one note that the agents read on demand."
        )
        span = range(0)
    return Waste("duplicate", charter.agent, charter.path, run[0].line, message, saves, span)


def _is_procedure(run: _NumberedRun, text: str) -> bool:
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


def _numbered_runs(text: str) -> list[_NumberedRun]:
    runs: list[_NumberedRun] = []
    following = None  # the number that would continue the last run
    lead_in = ""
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
                runs.append(_NumberedRun(passage, 0, "".join(passage.headings[-1:]), lead_in, []))
            runs[-1].end = passage.family_end if passage.level else passage.end
            for step in steps:
                opening = passage.text[step.end() : step.end() + 200]
                runs[-1].steps.append(opening.partition("\n")[0].partition(". ")[0])
            following = numbers[-1] + 1
        elif passage.level:
            following = None
        lead_in = passage.text.strip()[-100:] if passage.block.kind == "paragraph" else ""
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


def _samples(charter: str) -> list[str]:
    """Lines from all over it, so that the version in a transcript is still known after a few edits."""
    lines = [line for line in map(_squeezed, charter.split("\n")) if len(line) >= _SHORTEST_CHARTER]
    whole = _squeezed(charter)
    spread = lines[:: max(len(lines) // _SAMPLES, 1)]
    return [line for line in spread if whole.count(line) == 1] or [whole]


def _copies_in(text: str, samples: Sequence[str]) -> int:
    """How often at least three quarters of the samples stand in it."""
    squeezed = _squeezed(text)
    return sorted(map(squeezed.count, samples))[len(samples) // 4]


def _count_repeats(lines: Iterable[bytes], samples: Sequence[str]) -> tuple[int, int]:
    # No JSON writer escapes such a word, and a copy holds one of these samples, so other lines need not be parsed.
    words = (re.findall(r"[A-Za-z0-9]+", sample) for sample in samples[: len(samples) // 4 + 1])
    signs = {b"ompact", *(max(each, key=len, default="").encode() for each in words)}
    first_repeat = repeats = 0
    already_sent = False
    counted_rows: set[str] = set()  # Resuming a conversation can write its rows again.
    for number, line in enumerate(lines, 1):
        if not any(sign in line for sign in signs):
            continue
        row = parse_row(line)
        if not row or row.get("isSidechain"):
            continue
        if starts_afresh(row):
            already_sent = False
            continue
        copies = sum(_copies_in(text, samples) for text in texts_sent(row))
        identity = str(row.get("uuid") or number)
        if copies and identity not in counted_rows:
            counted_rows.add(identity)
            repeats += copies
            if not already_sent:
                repeats -= 1
            already_sent = True
            if repeats and not first_repeat:
                first_repeat = number
    return first_repeat, repeats


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise SourceError(f"the transcripts could not be read ({cause(error)})") from error


def find_contradictions(files: Sequence[LessonFile]) -> Iterator[Waste]:
    """Each at the later of its two rules. A file that agents share is named once."""
    earlier: dict[object, dict[str, str]] = defaultdict(dict)
    named = set()
    for file in files:
        agent = file.agent.owner or file.agent.name
        for lesson in file.lessons:
            line = lesson.passage.line
            place = f"line {line} of {file.path}"
            for rule in _standing_rules(lesson.passage):
                alike = earlier[agent, topic(rule)]
                other = next((each for each in alike if is_reversed(each, rule) and is_reversed(rule, each)), None)
                if other and (place, alike[other]) not in named and place != alike[other]:
                    named.add((place, alike[other]))
                    message = f"{quoted(rule, 160)} contradicts {quoted(other, 160)}, at {alike[other]}. Delete one."
                    yield Waste("contradiction", agent, file.path, line, message)
                if len(alike) < _MOST_COMPARED:
                    alike.setdefault(rule, place)


def _standing_rules(passage: Passage) -> Iterator[str]:
    """Its sentences that hold by themselves, whatever stands above or before them."""
    for above in passage.ancestors():
        words = introduction(above)
        if _LIMITS_WHAT_FOLLOWS.search(words) or (prohibits(words) and not prohibits(passage.wording)):
            return
    for sentence in passage_sentences(passage.wording):
        is_statement = not _NO_STATEMENT.search(sentence)
        if is_statement and len(subject(sentence)) >= _FEWEST_WORDS and rule_strength(sentence, passage.headings):
            yield sentence
        if _LIMITS_WHAT_FOLLOWS.search(sentence):
            return
