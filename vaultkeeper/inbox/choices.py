"""The inbox's further pages, the purge review and the audit: a box for each proposal, and one that applies the ticks.

A tick there is only a choice until Apply is ticked, so the note itself is its record.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vaultkeeper.config.settings import AUDIT_NOTE, REVIEW_NOTE
from vaultkeeper.inbox.status_note import box_line, read_boxes, read_ticks
from vaultkeeper.inbox.ticks import accept, why_failed
from vaultkeeper.markdown.escape import escaped, own_frontmatter, plain_links, wikilink
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.passages import read_excerpt
from vaultkeeper.report import Problem, Proposal
from vaultkeeper.vault.commit import write_own_note
from vaultkeeper.vault.folder import ForeignNoteError, Vault, read_own_note
from vaultkeeper.vault.git import project_of
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.privacy import Privacy
from vaultkeeper.vault.reading import ChangedError
from vaultkeeper.wording import counted, excerpt, quoted

APPLY = digest("apply", 6)
_KINDS = {REVIEW_NOTE: "review", AUDIT_NOTE: "audit"}
_SUGGESTED = " *(suggested)*"
_BOLD = re.compile(r"\*\*(\w[^*]*)\*\*")
_PROPOSALS = "## Proposals"
_INTRODUCTION = (
    "Tick what should go, and then Apply, at the end. Nothing is deleted, and Undo in the status note brings it "
    "back. A rule tagged `#fact` is never guessed to be a patch."
)


class Choice(NamedTuple):
    label: str  # as Markdown
    is_ticked: bool

    @property
    def is_changed(self) -> bool:
        """By the owner."""
        return self.is_ticked != self.label.endswith(_SUGGESTED)


def read_choices(text: str) -> dict[str, Choice]:
    """By id. Where the owner has copied a line, a tick wins."""
    ticked = read_ticks(text)
    return {id_: Choice(label, id_ in ticked) for id_, label in read_boxes(text).items()}


class Page:
    """As it stands in the vault, under the lock."""

    def __init__(self, vault: Vault, path: str) -> None:
        self.vault = vault
        self.path = path
        self.text = read_own_note(vault, path, _KINDS[path])

    def draw(self, head: str, proposals: Sequence[Proposal], choices: dict[str, Choice]) -> None:
        """A tick that is saved meanwhile is kept."""
        while True:
            text = head + _boxes(proposals, choices)
            if project_of(self.vault.root):
                text = plain_links(text, self.path)
            if text == self.text:
                return
            Privacy(self.vault).guard_own_note(self.path)
            displaced = write_own_note(self.vault, self.path, _KINDS[self.path], text) or self.text
            choices.update(read_choices(displaced).items() - read_choices(self.text).items())
            self.text = text
            if APPLY in read_ticks(text):
                self.vault.written.pop(self.vault.locate(self.path), None)  # to the watcher it is news

    def spared(self, offered: Collection[str]) -> list[str]:
        """A warning for each tick whose box is not among the `offered`."""
        warnings = []
        for id_, choice in read_choices(self.text).items():
            if choice.is_ticked and id_ != APPLY and id_ not in offered:
                words = quoted(choice.label.removesuffix(_SUGGESTED).replace("\\", ""), 100)
                warnings.append(f"Spared {words}: it was edited or retired since, or is in no file that can be read.")
        return warnings


def draw_audit(vault: Vault, proposals: Sequence[Proposal], head: str = "") -> None:
    """`head` is what a new audit has measured."""
    page = Page(vault, AUDIT_NOTE)
    head = head or page.text.partition(_PROPOSALS)[0] or own_frontmatter("audit", {})
    page.draw(head, proposals, read_choices(page.text))


def apply_pages(
    locked: Locked, proposals: Callable[[], list[Proposal]], busy: Collection[str], failures: list[Problem]
) -> bool:
    """Those whose Apply box is ticked. Whether there were any. While one of its agents is being written, it waits."""
    vault = locked.vault
    found = False
    for path in _KINDS:
        with _failing_as_problem(path, "applied", failures):
            if APPLY not in read_ticks(_read(vault, path)):
                continue
            found = True
            warnings = []
            if path == AUDIT_NOTE:
                warnings = _apply_audit(locked, proposals(), busy)
            else:
                from vaultkeeper.inbox.review import Review, apply_review

                if not any(agent.name in busy for agent in Review(vault).pending):
                    purged = apply_review(locked, None)
                    warnings = purged.warnings + purged.unread
            for warning in warnings:
                locked.history.of(vault.config.agents[0]).remember(warning, locked.now, path)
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


def _apply_audit(locked: Locked, proposals: Sequence[Proposal], busy: Collection[str]) -> list[str]:
    page = Page(locked.vault, AUDIT_NOTE)
    ticked = read_ticks(page.text)
    chosen = [each for each in proposals if each.page and each.done and each.id in ticked]
    if any(move.agent in busy for each in chosen for move in each.moves):
        return []
    accept(locked, chosen)
    warnings = page.spared([each.id for each in chosen])
    page.draw(page.text.partition(_PROPOSALS)[0], [], {})
    return warnings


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
        title = f"{path} could not be {done}"
        failures.append(Problem("answer", "error", None, f"{path} {done}", title, why_failed(error)))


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
