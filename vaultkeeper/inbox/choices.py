"""The inbox's further pages, the purge review and the audit: a box for each proposal, and one that applies the ticks.

A tick there is only a choice until Apply is ticked, so the note itself is its record.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vaultkeeper.config.settings import AUDIT_NOTE, REVIEW_NOTE
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.inbox.status_note import box_line, read_boxes, read_ticks
from vaultkeeper.inbox.ticks import accept
from vaultkeeper.markdown.escape import escaped, own_frontmatter, wikilink
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.passages import read_excerpt
from vaultkeeper.report import Problem, Proposal
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import ForeignNoteError, Vault, read_own_note
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.reading import ChangedError
from vaultkeeper.wording import counted, excerpt, quoted, unexpected

APPLY = digest("apply", 6)
_KINDS = {REVIEW_NOTE: "review", AUDIT_NOTE: "audit"}
_SUGGESTED = " *(suggested)*"
_BOLD = re.compile(r"\*\*(\w[^*]*)\*\*")
_PROPOSALS = "## Proposals"
_INTRODUCTION = (
    "Tick what should go, and then Apply, at the end. It moves to the archive, and Undo in the status note brings it "
    "back. A rule tagged `#fact` is never guessed to be a patch."
)


class Choice(NamedTuple):
    label: str  # as Markdown
    is_ticked: bool

    @property
    def is_changed(self) -> bool:
        """By the owner."""
        return self.is_ticked != self.label.endswith(_SUGGESTED)

    @property
    def spared(self) -> str:
        words = self.label.removesuffix(_SUGGESTED).replace("\\", "")
        return f"Spared {quoted(words, 100)}: it was edited or retired since, or is in no file that can be read."


def read_choices(text: str) -> dict[str, Choice]:
    """By id. Where the owner has copied a line, a tick wins."""
    ticked = read_ticks(text)
    return {id_: Choice(label, id_ in ticked) for id_, label in read_boxes(text).items()}


def draw(vault: Vault, path: str, head: str, proposals: Sequence[Proposal], choices: Mapping[str, Choice]) -> None:
    """Under the lock. A tick that is saved meanwhile is kept."""
    known = read_own_note(vault, path, _KINDS[path])
    while (text := head + _boxes(proposals, choices)) != known:
        Privacy(vault).guard_own_note(path)
        displaced = write_own_note(vault, path, _KINDS[path], text) or known
        late = read_choices(displaced).items() - read_choices(known).items()
        choices = {**choices, **dict(late)}
        known = text
        if APPLY in read_ticks(text):
            vault.written.pop(vault.locate(path), None)  # to the watcher it is news, and not our own writing


def draw_audit(vault: Vault, proposals: Sequence[Proposal], head: str = "") -> None:
    """`head` is what a new audit has measured."""
    text = read_own_note(vault, AUDIT_NOTE, "audit")
    head = head or text.partition(_PROPOSALS)[0] or own_frontmatter("audit", {})
    draw(vault, AUDIT_NOTE, head, proposals, read_choices(text))


def apply_pages(
    locked: Locked, proposals: Callable[[], list[Proposal]], busy: Collection[str], failures: list[Problem]
) -> bool:
    """Those whose Apply box is ticked. Whether there were any."""
    found = False
    for path in _KINDS:
        with _failing_as_problem(path, "applied", failures):
            text = _read(locked.vault, path)
            if APPLY in read_ticks(text):
                found = True
                _apply(locked, path, text, proposals, busy)
    return found


def draw_pages(locked: Locked, proposals: Sequence[Proposal]) -> list[Problem]:
    """Each that has proposals, or still has boxes."""
    failures: list[Problem] = []
    for path in _KINDS:
        own = [each for each in proposals if each.page == path]
        with _failing_as_problem(path, "written", failures):
            # A proposal that only stands from an earlier pass has no text to show.
            if not all(each.done for each in own) or not (own or read_boxes(_read(locked.vault, path))):
                continue
            if path == AUDIT_NOTE:
                draw_audit(locked.vault, own)
            else:
                from vaultkeeper.inbox.review import draw_review

                draw_review(locked, own)
    return failures


def _apply(
    locked: Locked, path: str, text: str, proposals: Callable[[], list[Proposal]], busy: Collection[str]
) -> None:
    """While one of its agents is being written, the tick waits."""
    if path == REVIEW_NOTE:
        from vaultkeeper.inbox.review import apply_review, pending_agents

        if any(agent.name in busy for agent in pending_agents(locked.vault, text)):
            return
        purged = apply_review(locked, None)
        warnings = [*purged.warnings, *purged.unread]
    else:
        ticked = {id_: each for id_, each in read_choices(text).items() if each.is_ticked and id_ != APPLY}
        chosen = [each for each in proposals() if each.page and each.done and each.id in ticked]
        if any(move.agent in busy for each in chosen for move in each.moves):
            return
        accept(locked, chosen)
        warnings = [ticked[id_].spared for id_ in ticked.keys() - {each.id for each in chosen}]
        draw(locked.vault, path, text.partition(_PROPOSALS)[0], [], {})
    for warning in warnings:
        locked.history.of(locked.vault.config.agents[0]).remember(warning, locked.now, path)


def _read(vault: Vault, path: str) -> str:
    """Another note of that name is no trouble until there is something to draw."""
    try:
        return read_own_note(vault, path, _KINDS[path])
    except ForeignNoteError:
        return ""


@contextmanager
def _failing_as_problem(path: str, done: str, failures: list[Problem]) -> Iterator[None]:
    try:
        yield
    except ChangedError:
        return  # someone keeps writing, so it waits for the next pass
    except Exception as error:  # noqa: BLE001 (the rest of the pass must go on, and it is reported)
        why = f"It failed with {unexpected(error)}. Please report this."
        if isinstance(error, VaultkeeperError):
            why = str(error)
        failures.append(Problem("answer", "error", None, f"{path} {done}", f"{path} could not be {done}", why))


def _boxes(proposals: Sequence[Proposal], choices: Mapping[str, Choice]) -> str:
    groups: dict[str, list[str]] = {}
    others = dict(choices)
    for proposal in sorted(proposals, key=lambda each: (not each.suggested, each.heading)):
        choice = others.pop(proposal.id, None)
        is_ticked = choice.is_ticked if choice and choice.is_changed else proposal.suggested
        groups.setdefault(proposal.heading, []).append(_proposal_lines(proposal, is_ticked))
    applying = others.pop(APPLY, Choice("", False))
    # Their rules may come back, as when a charter is being synced.
    for id_, choice in others.items():
        if choice.is_changed:
            groups.setdefault("Not offered any more", []).append(box_line(choice.label, id_, choice.is_ticked))
    blocks = [_PROPOSALS, _INTRODUCTION if proposals else "None is waiting."]
    for heading, lines in groups.items():
        blocks += [f"### {heading}", "\n".join(lines)]
    if proposals:
        blocks += ["## When you are done", box_line("**Apply** what is ticked above", APPLY, applying.is_ticked)]
    return "\n\n".join(blocks) + "\n"


def _proposal_lines(proposal: Proposal, is_ticked: bool) -> str:
    """All that would go, and then where it stands and why."""
    size = len(proposal.text) * 2  # a mask may be longer than what it hides
    texts = [excerpt(each.wording or each.text, size) for each in read_excerpt(proposal.text)]
    first, *rest = [escaped(_BOLD.sub(r"\1", text)) for text in texts]
    if proposal.suggested:
        first += _SUGGESTED
    where = wikilink(proposal.path)
    if others := len({move.source for move in proposal.moves}) - 1:
        where += f" and {counted(others, 'more file')}"
    details = f"→ {where} · {escaped(proposal.remark)} · {counted(proposal.saves, 'character')}"
    return "\n    - ".join([box_line(first, proposal.id, is_ticked), *rest, details])
