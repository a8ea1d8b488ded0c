"""The problems of damage, and the proposals to put lost text back. Pure."""

from collections.abc import Iterator, Mapping, Sequence

from vaultkeeper.config.settings import Agent
from vaultkeeper.features.damage.tracking import (
    ANSWER_WITHIN,
    LARGEST_TRACKED,
    Gone,
    TrackedFile,
    end_answered_losses,
    is_answered,
    keep_file,
    of_layer,
    stray_properties,
    subject_of,
    track,
    track_layers,
    tracking_of,
)
from vaultkeeper.language.credentials import masked
from vaultkeeper.language.failures import holds_no_memory
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.markdown.frontmatter import body_start
from vaultkeeper.markdown.text import body, says_nothing, text_lines
from vaultkeeper.note.model import InFile, Move
from vaultkeeper.report import Finding, Problem, Proposal, problem_id, proposal_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.guarded_files import guarded_files, note_name
from vaultkeeper.vault.history import AgentHistory, History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import DAY, counted, day, listed, quoted, quoted_passage

_MOST_SHOWN = 5  # rulings in a problem, and proposals for a file
_DISMISSED_KEPT = 30 * DAY
_LONGEST_QUOTE = 200
_OPENING_LINES = 6
_SHORTEST_OPENING = 60


def check_durable(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    """Tracks the notes. `check_losses` reports what went."""
    notes = snapshot.present_or_missing_notes
    assert notes
    past = history.copy()
    file = track(snapshot, snapshot.agent.notes_layer, snapshot.agent.notes, notes.text, past, now)
    past.durable_text = "".join(notes.text[e.start : e.end] for e in notes.outline.sections if e.kind == "durable")
    if len(file.text) > LARGEST_TRACKED:
        keep_file(past, "notes", file._replace(text=past.durable_text))
    past.excused_markers = [e for e in notes.tagging.orphans if file.losses or e in past.excused_markers]
    yield from past.edits_since(history, snapshot.agent.name)
    yield from _doubling(snapshot, "notes", file)


def check_losses(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    """Tracks the other files. All the losses of an agent are one problem, so that one tick answers for them."""
    past = history.copy()
    for name, file in track_layers(snapshot, past, now).items():
        yield from _doubling(snapshot, name, file)
    yield from past.edits_since(history, snapshot.agent.name)
    files = tracking_of(past).files
    if damaged := {name: file for name, file in files.items() if file.losses and not _is_layer_problem(name, file)}:
        is_unread = [*damaged] == ["notes"] and snapshot.present_or_missing_notes is None
        yield _problem(snapshot, subject_of(files), damaged)._replace(is_unconfirmed=is_unread)


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, dict[str, tuple[str, str]]]:
    from vaultkeeper.features.damage.reading import Guard

    return {each.agent.name: Guard(locked, each.agent).losses() for each in agents}


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    paths = {agent.notes for agent in snapshot.config.agents}
    answered = history.copy()
    for agent in snapshot.config.agents:
        past = answered.of(agent)
        end_answered_losses(agent, answered, snapshot.ticked)
        own = {layer.path for layer in agent.other_layers if layer.path}
        tracking = tracking_of(past)
        if tracking.shared != (shared := sorted(own & paths)):
            past.keep_memo("tracking", tracking._replace(shared=shared))
        paths |= own
        files = tracking.files
        for name, file in files.items():
            for losses in _groups(file):
                problem = problem_id("durable_lost", agent.name, subject_of(files))
                if _is_layer_problem(name, file):
                    problem = problem_id("layer", agent.name, name)
                yield _proposal(agent, file, losses, problem)
        if texts := snapshot.part(read).get(agent.name):
            yield from _guarded_losses(agent, texts, answered, snapshot.ticked, now)
        yield from past.edits_since(history.of(agent), agent.name)


def second_copy(text: str) -> int | None:
    """Where the opening of the note comes again."""
    start = body_start(text)
    opening = text_lines(text[start : start + 8000])[:_OPENING_LINES]
    if len(opening) > 2 and opening[0] in opening[2:]:
        opening = opening[: opening.index(opening[0], 2)]
    if len(set(opening)) < max(len(opening), 2) or sum(map(len, opening)) < _SHORTEST_OPENING:
        return None
    position = text.find(opening[0], start)
    for _ in range(20):
        if (position := text.find(opening[0], position + 1)) < 0:
            break
        if text_lines(text[position : position + 8000])[: len(opening)] == opening:
            return position
    return None


def _doubling(snapshot: AgentSnapshot, layer: str, file: TrackedFile) -> Iterator[Problem]:
    if position := second_copy(file.text):
        what = "is doubled: it starts again"
        advice = "A program probably appended the file to itself, so its text is sent twice. Delete one of the copies."
    elif blocks := stray_properties(file.text):
        position = blocks[0].start
        what = "has a second frontmatter block"
        advice = "Only the block at the top counts; the other is sent as text. Merge the two."
    else:
        return
    line = file.text.count("\n", 0, position) + 1
    title = f"{file.path} {what} at line {line}"
    yield snapshot.problem("structure", f"doubled {layer}", title, advice, severity="warning", link=file.path)


def _is_layer_problem(layer: str, file: TrackedFile) -> bool:
    """Whether the loss is reported already, as an empty or missing layer."""
    return layer != "notes" and holds_no_memory(file.text)


def _problem(snapshot: AgentSnapshot, subject: str, files: Mapping[str, TrackedFile]) -> Problem:
    losses = [each for file in files.values() for each in file.losses if each.role != "heading"]
    rulings = sorted((each for each in losses if each.role == "ruling"), key=lambda each: not each.became)
    texts = "\n".join(file.text for file in files.values())
    shown = []
    for each in rulings[:_MOST_SHOWN]:
        after = quoted_passage(masked(each.became, texts), _LONGEST_QUOTE) if each.became else "nothing."
        shown.append(f"Before: {quoted_passage(each.shown, _LONGEST_QUOTE)} Now: {after}")
    if len(losses) > len(shown):
        shown.append(f"{sum(len(each.text) for each in losses):,} characters are gone in all.")
    due = day(min(each.lost_at or 0 for each in losses) + ANSWER_WITHIN)
    advice = (
        f"{' '.join(shown)} Accept the proposal by {due} to put it back. If that was you, dismiss this. "
        "Either way, the archive keeps the old text."
    )
    title = "; ".join(_what_happened(name, file) for name, file in files.items())
    problem = snapshot.problem("durable_lost", subject, title, advice, link=next(iter(files.values())).path)
    return problem._replace(sections=sorted({each.section for each in losses}))


def _what_happened(layer: str, file: TrackedFile) -> str:
    losses = [each for each in file.losses if each.role != "heading"]
    names = listed(_sections(losses))
    if says_nothing(file.text):
        return f"the notes were emptied, and with them {names}"
    if not names:
        return f"the {layer} lost {counted(len(losses), 'line')}"
    names += of_layer(layer)
    if all(each.heading.strip() not in file.text and each.section not in body(file.text) for each in losses):
        return f"{names} vanished"
    if any(each.role == "text" for each in losses):
        return f"{names} fell below half"
    fates = " or ".join(sorted({"changed" if each.became else "removed" for each in losses}))
    return f"{counted(len(losses), 'ruling')} in {names} {'was' if len(losses) == 1 else 'were'} {fates}"


def _sections(losses: Sequence[Gone]) -> list[str]:
    return list(dict.fromkeys(quoted(each.section) for each in losses if each.section and each.role != "heading"))


def _groups(file: TrackedFile) -> list[list[Gone]]:
    """A ruling alone, or a section that collapsed, or all of a file that did."""
    collapsed = {each.section for each in file.losses if each.role != "ruling"}
    groups: dict[tuple[str, str], list[Gone]] = {}
    for each in file.losses:
        groups.setdefault((each.section, "" if each.section in collapsed else each.text), []).append(each)
    if len(groups) > _MOST_SHOWN or len(collapsed) > 1:
        return [file.losses]
    return list(groups.values())


def _proposal(agent: Agent, file: TrackedFile, losses: Sequence[Gone], problem: str) -> Proposal:
    label = f"Put back {quoted(losses[0].shown.lstrip('-*+ '), 100)}"
    if len(losses) > 1:
        label = f"Put back {counted(len(losses), 'line')} of {listed(_sections(losses), 3) or file.path}"
    elif became := masked(losses[0].became, within=file.text).lstrip("-*+ "):
        label += f", and archive {quoted(became, 100)}"
    shown = "".join(each.shown for each in losses)
    saves = min(sum(len(each.became) - len(each.text) for each in losses), 0)
    proposal = Proposal("put_back", agent.name, file.path, f"{label}.", shown, saves, remedies=problem)
    return _with_moves(proposal, agent, [each.text for each in losses])


def _guarded_losses(
    agent: Agent, texts: Mapping[str, tuple[str, str]], history: History, ticked: frozenset[str], now: float
) -> Iterator[Finding]:
    """The text of a dismissed loss stays on offer for a while, as a declined proposal."""
    from vaultkeeper.features.damage.reading import end_loss

    past = history.of(agent)
    paths = sorted(path for path, file in guarded_files(past).items() if file.has_loss)
    names = [note_name(path).removeprefix(f"{file_name(agent.name)} ") for path in paths]
    were, them = ("was", "it") if len(paths) == 1 else ("were", "them")
    title = f"{listed(paths, 3)} {were} deleted, cut short or overwritten"
    step = f"Put {them} back with the proposal, or restore" if any(texts[path][0] for path in paths) else "Restore"
    advice = f"{step} {them} from the trash or a backup. If you meant it, dismiss this."
    problem = Problem("durable_lost", "error", agent.name, f"archive {' '.join(names)}", title, advice)
    is_dismissed = is_answered(problem, history, ticked)
    if paths and not is_dismissed:
        yield problem
    for path, (lost, dismissed) in texts.items():
        offer = Proposal("put_back", agent.name, path, f"Put back what {path} lost.", "dismissed")
        if path in paths and is_dismissed:
            end_loss(past, path, now + _DISMISSED_KEPT)
            past.declined_proposals = sorted({*past.declined_proposals, offer.id})
            until = day(now + _DISMISSED_KEPT)
            past.remember(f"Until {until}, `vaultkeeper dismiss --revoke {offer.id}` offers what {path} lost.", now)
        elif path in paths and lost:
            yield _with_moves(offer._replace(text=masked(lost), remedies=problem.id), agent, [lost])
        if dismissed:
            yield _with_moves(offer, agent, [dismissed])._replace(text=masked(dismissed), stored_id=offer.id)


def _with_moves(proposal: Proposal, agent: Agent, texts: Sequence[str]) -> Proposal:
    """Its id is of the whole text, as two lines may differ only in what is masked."""
    moves = [Move(agent.name, None, (), InFile(proposal.path), lines=text) for text in texts]
    whole_id = proposal_id("put_back", agent.name, proposal.path, "".join(texts))
    return proposal._replace(done=f"Put back text in {proposal.path}", moves=moves, stored_id=whole_id)
