"""The proposals that retire patches, for the review and the audit; and bringing a lesson back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from vaultkeeper.change.apply import apply
from vaultkeeper.change.planning import plan_proposals
from vaultkeeper.config.settings import REVIEW_NOTE, Agent
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.purge.checks import lesson_paths, why_unchangeable
from vaultkeeper.features.purge.lessons import LessonFile
from vaultkeeper.features.purge.patches import Lesson, read_words, ruling_heading
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.model import Move, ToRetired
from vaultkeeper.note.passages import Passage, lesson_id, read_passages
from vaultkeeper.note.retired import place_of, read_retired
from vaultkeeper.note.take_out import take_out_rules
from vaultkeeper.report import Proposal, proposal_id
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import capitalised, counted, listed, quoted, same_model


class Candidate(NamedTuple):
    """What leaves one file together or not at all: a patch, or a lead-in with all that it introduces."""

    file: LessonFile
    lessons: tuple[Lesson, ...]
    passages: tuple[Passage, ...]  # with their examples. The headings and lead-ins that they leave empty go too

    @property
    def text(self) -> str:
        return "".join(passage.text for passage in self.passages)

    @property
    def is_tagged(self) -> bool:
        return all(lesson.source == "tag" for lesson in self.lessons)

    @property
    def was_declined(self) -> bool:
        """In a review."""
        declined = self.file.past.declined
        return any(each.id in declined or lesson_id(each.path, each.passage.uncut) in declined for each in self.lessons)


def purge_proposals(
    vault: Vault, files: Sequence[LessonFile], model: str | None = None
) -> tuple[dict[Candidate, Proposal], dict[str, Agent]]:
    """Each candidate with its proposal; and what can't be proposed, with the agent to tell.

    `model` is the new one, by default each agent's own. Equal candidates share a proposal.
    """
    groups: dict[str, list[Candidate]] = defaultdict(list)
    warnings = {}
    for file in distinct_files(files):
        candidates = find_candidates(file, model or file.agent.model)
        if not candidates:
            continue
        if why := why_unchangeable(vault, file.path):
            warnings[f"{counted(len(candidates), 'patch')} can't be proposed: {why}. Edit it by hand."] = file.agent
            continue
        _, spared = take_out_rules(file.text, file.passages, [each.passages for each in candidates])
        for number, candidate in enumerate(candidates):
            if why := spared.get(number):
                where = f"Line {candidate.passages[0].line} of {file.path}"
                warnings[f"{where} can't be proposed: {why}. Edit it by hand."] = file.agent
            else:
                groups[_key(candidate)].append(candidate)
    asking = {file.agent.name for file in files}
    proposals = {}
    for equal in groups.values():
        proposals.update(dict.fromkeys(equal, proposal_for(equal, model, asking)))
    return proposals, warnings


def proposal_for(equal: Sequence[Candidate], model: str | None, asking: Collection[str]) -> Proposal:
    """`asking` are the agents whose files were read."""
    first = equal[0]
    files = list(dict.fromkeys(each.file for each in equal))
    agents = list(dict.fromkeys(name for file in files for name in (file.agent.name, *file.sharers)))
    where = first.file.path
    if len(files) > 1:
        has_notes = any(file.path == file.agent.notes for file in files)
        where = counted(len(files), "file" if has_notes else "charter")
    is_tagged = all(each.is_tagged for each in equal)
    suggested = is_tagged and not any(ruling_heading(passage) for each in equal for passage in each.passages)
    heading = "Tagged as patches" if is_tagged else "Guessed to be patches"
    remarks = "tagged as a patch" if is_tagged else f"a guess: {first.lessons[0].reason}"
    if any(each.was_declined for each in equal):
        remarks += "; you kept it in a review"
        heading = "You left these unticked before"
        suggested = False
    if behind := [capitalised(name) for name in agents if name not in asking]:
        remarks += f"; it also goes for {listed(behind)}"
        suggested = False
    origin = ""
    if first_model := first.file.model_of(first.lessons[0]):
        origin = f"; first seen under {first_model}"
    rule = quoted(read_words(first.passages[0].wording), 100)
    if first.passages[1:]:
        rule += " with what it introduces"
    return Proposal(
        "purge",
        agents[0],
        first.file.path,
        f"Retire {rule}, in {where} ({remarks}).",
        first.text,
        sum(len(each.text) for each in equal),
        is_tagged if model else suggested,
        other_agents=agents[1:],
        done=f"Retired text from {where}",
        moves=[retiring_move(each.file, each.passages, model) for each in equal],
        stored_id=proposal_id("purge", None, "", _key(first)),
        page=REVIEW_NOTE,
        heading=heading,
        remark=remarks + origin,
    )


def retiring_move(file: LessonFile, passages: Iterable[Passage], model: str | None = None) -> Move:
    """`model` is the new one, by default the agent's own, since the config may name it already."""
    agent = file.agent
    new = model or agent.model
    occasion = "after an audit"
    if new and (model or not any(same_model(new, each) for each in file.past.models)):
        old = (each for each in (agent.model, *reversed(file.past.models)) if each and not same_model(each, new))
        occasion = f"{next(old, agent.model or 'unknown')} → {new}"
    return Move(agent.name, file.path, [file.addresses[each] for each in passages], ToRetired(occasion))


def distinct_files(files: Iterable[LessonFile]) -> list[LessonFile]:
    """One that several agents share counts for the first of them."""
    firsts: dict[object, LessonFile] = {}
    for file in files:
        firsts.setdefault(file.real_path, file)
    return list(firsts.values())


def find_candidates(file: LessonFile, model: str | None) -> list[Candidate]:
    """Those that are due on a change to this model."""
    due = {}
    for lesson in file.lessons:
        is_for_model = model and lesson.model and same_model(lesson.model, model)
        if lesson.is_from_judge or (lesson.kind == "patch" and not is_for_model):
            due[lesson.passage] = lesson
    found = []
    taken: set[Passage] = set()
    for rule in due:
        if rule not in taken and all(each in due for each in rule.family() if each.is_lesson):
            passages = tuple(each for each in rule.family() if each in due or each.kind == "block")
            found.append(Candidate(file, tuple(due[each] for each in passages if each in due), passages))
            taken.update(passages)
    return found


def restore_lesson(locked: Locked, agents: Sequence[Agent], wanted: str) -> str:
    """`wanted` is a lesson's id, or words that only it contains. Says what was done."""
    vault = locked.vault
    matches = {}
    for agent in agents:
        for archive in vault.archives(agent):
            for lesson in read_retired(vault.read_if_present(archive.retired_note) or ""):
                if lesson.id == wanted or wanted.casefold() in lesson.text.casefold():
                    matches[lesson.id] = agent, archive.retired_note, lesson
    if not matches:
        raise VaultkeeperError(f"No retired lesson matches {quoted(wanted)}. Try `vaultkeeper recall`.")
    lessons = [lesson for _, _, lesson in matches.values()]
    # Words that a heading shares with a lesson below it mean the lesson, which brings the heading along.
    above = {(each.source, text) for each in lessons for text in each.above or ()}
    lessons = [each for each in lessons if (each.source, each.text) not in above] or lessons
    if len(lessons) > 1:
        choices = "".join(f"\n  {each.id}  {each.source}  {quoted(each.text)}" for each in lessons[:20])
        raise VaultkeeperError(f"Several retired lessons match. Give the id of one:{choices}")
    agent, note, lesson = matches[lessons[0].id]
    if lesson.source not in lesson_paths(vault, agent):
        raise VaultkeeperError(f"It came from {lesson.source}, which is no longer the agent's. Copy it by hand.")
    label = f"Restored {quoted(lesson.text.lstrip('-*+ '))} to {lesson.source}"
    move = Move(agent.name, note, [lesson.id], place_of(lesson, read_passages(vault.read(lesson.source))))
    proposal = Proposal("restoration", agent.name, lesson.source, "", "", done=label, moves=[move])
    operation = apply(locked, [agent], partial(plan_proposals, locked, [proposal]))
    if others := sum(each.source != each.destination for each in operation.plan.transfers) - 1:
        label += f", with {counted(others, 'passage')} that it needs"
    return f"{label}."


def _key(candidate: Candidate) -> str:
    """The same in every file that says it."""
    return digest("\n".join(passage.wording for passage in candidate.passages))
