"""The durable text that does not reach an agent's prompt now: by its loader, or else by our own `context`."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.features.prompt.assembly import Source
from vaultkeeper.features.prompt.context import assembled, sources_of
from vaultkeeper.features.prompt.layers import layer_state
from vaultkeeper.markdown.text import says_nothing
from vaultkeeper.note.model import Kind, Outline
from vaultkeeper.report import NotSent
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.wording import listed, quoted

if TYPE_CHECKING:
    from vaultkeeper.config.loaders import LoadedFile
    from vaultkeeper.vault.notes import Notes

_NO_TEXT = ("never", "missing", "empty")


class Cut(NamedTuple):
    name: str  # as a sentence names it
    kind: Kind


def not_sent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> list[NotSent]:
    if snapshot.agent.paused:
        return []
    found = dict.fromkeys(
        [*_absent(snapshot, history, now), *_by_loader(snapshot), *_by_context(snapshot, history, now)]
    )
    return [NotSent(layer, re.sub(r'\A"([^"]*)"\Z', r"\1", name)) for layer, name in found]


def notes_not_sent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> list[str]:
    """What the notes lose for being over their own budget."""
    agent = snapshot.agent
    if agent.loader:
        return [name for layer, name in _by_loader(snapshot) if layer == "notes"]
    sources = tuple(source for source in context_sources(snapshot, history, now) if source.name == "notes")
    return [*dict.fromkeys(assembled(sources, (), agent.order, "").layers[0].durable_cuts)]


def are_not_sent(names: list[str]) -> str:
    is_one = len(names) == 1 and (not names[0][:1].isdigit() or names[0].startswith("1 "))
    return f"{listed(names, 4)} {'is' if is_one else 'are'} not being sent"


def context_sources(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> tuple[Source, ...]:
    agent, readings = snapshot.agent, snapshot.readings
    states = {layer.name: layer_state(layer, readings[layer], history, now) for layer in agent.context_layers}
    return sources_of(agent, readings, states, snapshot.pasts)


def other_loaded_files(snapshot: AgentSnapshot) -> "list[LoadedFile]":
    """Those that are not kept, so that nothing else speaks for them."""
    agent = snapshot.agent
    return [] if agent.owner else [e for e in snapshot.loaded if all(e.path != kept.notes for kept in agent.kept)]


def cuts_in(file: "LoadedFile", notes: "Notes | None" = None) -> list[Cut]:
    """The sections that a loader drops. `notes` is the file as a pass read it, where it is a kept one."""
    file = file._replace(text=notes.text) if notes else file
    (start, end), text = file.dropped, file.text
    if start >= end:
        return [Cut("the end", "durable")] if not text and file.limit and file.size > file.limit.size else []
    whole: dict[Cut, bool] = {}
    for section in (notes.outline if notes else _outline(text)).sections:
        cut = Cut(quoted(section.name) if section.title else "the opening text", section.kind)
        if cut in whole or not says_nothing(text[max(start, section.start) : min(end, section.end)]):
            # A heading that arrives alone is as good as none.
            is_whole = says_nothing(text[section.start : start]) and says_nothing(text[end : section.end])
            whole[cut] = whole.get(cut, True) and is_whole
    cuts = [cut if is_whole else cut._replace(name=f"part of {cut.name}") for cut, is_whole in whole.items()]
    return [*cuts, *_rulings_cut(notes, start, end)] if notes else cuts


def _rulings_cut(notes: "Notes", start: int, end: int) -> Iterator[Cut]:
    """By their lines, since a name would be the ruling itself."""
    for entry in (e for e in notes.entries if e.start < end and e.end > start):
        for ruling in held.rulings if (held := notes.holds.of(entry)) else ():
            if entry.start + ruling.start < end and entry.start + ruling.end > start + 1:
                line = entry.line + notes.text.count("\n", entry.start, entry.start + ruling.start)
                yield Cut(f"the ruling at line {line}", "durable")


def _outline(text: str) -> Outline:
    from vaultkeeper.markdown.frontmatter import FrontmatterError, Markers, read_markers
    from vaultkeeper.note.outline import read_outline

    try:
        return read_outline(text, read_markers(text))
    except FrontmatterError:
        return read_outline(text, Markers())  # guesses serve for naming; a pass that keeps the file reports the fault


def _absent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[tuple[str, str]]:
    """No loader sends a file that is gone. New notes may well be empty, or not yet written."""
    for layer in snapshot.agent.prompt_layers:
        state = layer_state(layer, snapshot.readings[layer], history, now)
        if (layer.name == "charter" and state in _NO_TEXT) or (layer.name == "notes" and state == "missing"):
            yield layer.name, f"the {layer.name}"


def _by_loader(snapshot: AgentSnapshot) -> Iterator[tuple[str, str]]:
    agent, notes = snapshot.agent, snapshot.notes or snapshot.unsettled_notes
    for file in (file for file in snapshot.loaded if file.path == agent.notes):
        yield from (("notes", cut.name) for cut in cuts_in(file, notes) if cut.kind == "durable")
    for file in other_loaded_files(snapshot):
        layer = next((layer.name for layer in agent.other_layers if layer.path == file.path), file.path)
        cuts = cuts_in(file)
        yield from ((layer, f"{e.name} in {posixpath.basename(file.path)}") for e in cuts if e.kind == "durable")


def _by_context(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[tuple[str, str]]:
    """A cap shows that `context` or the hook serves the agent, whatever its loader."""
    agent = snapshot.agent
    if agent.owner or (agent.loader and not snapshot.caps):
        return
    for layer in agent.context_layers:
        if layer.name in ("notes", "charter") and snapshot.readings[layer].trouble:
            yield layer.name, f"the {layer.name}"
    sources = context_sources(snapshot, history, now)
    for sent in assembled(sources, tuple(snapshot.caps), agent.order, "").layers:
        for cut in sent.durable_cuts:
            where = "" if sent.name == "notes" else f" in the {sent.name}"
            yield sent.name, f"the {sent.name}" if cut == "all of it" else cut + where
