"""The durable text that does not reach an agent's prompt now: by its loader, or else by our own `context`."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vaultkeeper.features.prompt.assembly import Source
from vaultkeeper.features.prompt.context import assembled, sources_of
from vaultkeeper.features.prompt.cuts import Cut, durable
from vaultkeeper.markdown.text import says_nothing
from vaultkeeper.note.model import Outline
from vaultkeeper.report import NotSent
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layer_state import layer_state
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.wording import excerpt

if TYPE_CHECKING:
    from vaultkeeper.config.loaders import LoadedFile
    from vaultkeeper.vault.notes import Notes

_NO_TEXT = ("never", "missing", "empty")


def not_sent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> list[NotSent]:
    if snapshot.agent.paused:
        return []
    found = [*_absent(snapshot, history, now), *_by_loader(snapshot), *_by_context(snapshot, history, now)]
    return [*dict.fromkeys(found)]


def notes_not_sent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> list[Cut]:
    """What the notes lose for being over their own budget."""
    agent = snapshot.agent
    if agent.loader:
        return _cuts_in_loaded_notes(snapshot)
    sources = tuple(source for source in context_sources(snapshot, history, now) if source.name == "notes")
    return [*dict.fromkeys(durable(assembled(sources, (), agent.order, "").layers[0].cuts))]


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
        return [Cut(file.path, "", "end of file")] if not text and file.limit and file.size > file.limit.size else []
    whole: dict[Cut, bool] = {}
    for section in (notes.outline if notes else _outline(text)).sections:
        name = excerpt(section.name, 60) if section.title else ""
        cut = Cut(file.path, name, "all", is_durable=section.kind == "durable")
        if cut in whole or not says_nothing(text[max(start, section.start) : min(end, section.end)]):
            # A heading that arrives alone is as good as none.
            is_whole = says_nothing(text[section.start : start]) and says_nothing(text[end : section.end])
            whole[cut] = whole.get(cut, True) and is_whole
    cuts = [cut if is_whole else cut._replace(what="part") for cut, is_whole in whole.items()]
    return [*cuts, *_rulings_cut(file.path, notes, start, end)] if notes else cuts


def _rulings_cut(path: str, notes: "Notes", start: int, end: int) -> Iterator[Cut]:
    for entry in (e for e in notes.entries if e.start < end and e.end > start):
        for ruling in held.rulings if (held := notes.holds.of(entry)) else ():
            if entry.start + ruling.start < end and entry.start + ruling.end > start + 1:
                line = entry.line + notes.text.count("\n", entry.start, entry.start + ruling.start)
                yield Cut(path, "", "ruling", line=line)


def _outline(text: str) -> Outline:
    from vaultkeeper.markdown.frontmatter import FrontmatterError, Markers, read_markers
    from vaultkeeper.note.outline import read_outline

    try:
        return read_outline(text, read_markers(text))
    except FrontmatterError:
        return read_outline(text, Markers())  # guesses serve for naming; a pass that keeps the file reports the fault


def _cuts_in_loaded_notes(snapshot: AgentSnapshot) -> list[Cut]:
    for file in snapshot.loaded:
        if file.path == snapshot.agent.notes:
            return durable(cuts_in(file, snapshot.notes or snapshot.unsettled_notes))
    return []


def _shown(layer: str, cut: Cut, where: str = "") -> NotSent:
    if cut.what == "layer":
        return NotSent(layer, f"the {layer}")
    is_bare_name = cut.wording + where == f'"{cut.section}"'
    return NotSent(layer, cut.section if is_bare_name else cut.wording + where, cut.place + where)


def _absent(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[NotSent]:
    """No loader sends a file that is gone. New notes may well be empty, or not yet written."""
    for layer in snapshot.agent.prompt_layers:
        state = layer_state(layer, snapshot.readings[layer], history, now)
        if (layer.name == "charter" and state in _NO_TEXT) or (layer.name == "notes" and state == "missing"):
            yield NotSent(layer.name, f"the {layer.name}")


def _by_loader(snapshot: AgentSnapshot) -> Iterator[NotSent]:
    for cut in _cuts_in_loaded_notes(snapshot):
        yield _shown("notes", cut)
    for file in other_loaded_files(snapshot):
        layer = next((layer.name for layer in snapshot.agent.other_layers if layer.path == file.path), file.path)
        for cut in durable(cuts_in(file)):
            yield _shown(layer, cut, f" in {posixpath.basename(file.path)}")


def _by_context(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[NotSent]:
    """A cap shows that `context` or the hook serves the agent, whatever its loader."""
    agent = snapshot.agent
    if agent.owner or (agent.loader and not snapshot.caps):
        return
    for layer in agent.context_layers:
        if layer.name in ("notes", "charter") and snapshot.readings[layer].trouble:
            yield NotSent(layer.name, f"the {layer.name}")
    sources = context_sources(snapshot, history, now)
    for sent in assembled(sources, tuple(snapshot.caps), agent.order, "").layers:
        for cut in durable(sent.cuts):
            yield _shown(cut.layer, cut, "" if cut.layer == "notes" else f" in the {cut.layer}")
