"""An agent's notes as they are read: with the markers on disk, those of the last pass, and guesses. Pure."""

from functools import lru_cache
from typing import NamedTuple

from vaultkeeper.config.loaders import instruction_file
from vaultkeeper.config.settings import Agent
from vaultkeeper.markdown.frontmatter import Markers, marker_key, read_markers
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.note.model import Entry, Growth, Order, Outline
from vaultkeeper.note.outline import PastTagging, Tagging, read_outline, tag
from vaultkeeper.note.rulings import Held, Holds
from vaultkeeper.vault.history import AgentHistory, keep_log_memo, log_memo, note_past


class Notes(NamedTuple):
    text: str
    on_disk: Markers
    tagging: Tagging
    holds: Holds

    @property
    def outline(self) -> Outline:
        return self.tagging.outline

    @property
    def entries(self) -> list[Entry]:
        return [entry for log in self.outline.logs for entry in log.entries]

    def held(self) -> list[Held]:
        """The entries that hold rulings which wait for an answer."""
        return [*filter(None, map(self.holds.of, self.entries))]

    @property
    def shown_orders(self) -> dict[str, Order]:
        return {marker_key(log.marker): log.order for log in self.outline.logs if not log.order_assumed}

    @property
    def growths(self) -> dict[str, Growth]:
        return {marker_key(log.marker): log.growth for log in self.outline.logs}


def read_notes(text: str, agent: Agent, history: AgentHistory, earlier: Notes | None = None) -> Notes:
    """`earlier` stands in for the history, for a text that its plan has not yet written."""
    on_disk, known = read_markers(text), note_past(agent, history)
    if earlier:
        past = PastTagging(earlier.tagging.markers, earlier.tagging.orphans)
    else:
        durable, rolling = (
            None if each is None else tuple(each) for each in (history.durable_markers, history.rolling_markers)
        )
        lines = set(text_lines(history.durable_text))
        past = PastTagging(Markers(durable, rolling), history.orphans, lines, known.unwritten, dict(known.growths))
    orders = tuple({**history.orders, **(earlier.shown_orders if earlier else {})}.items())
    growths = tuple(earlier.growths.items()) if earlier else known.growths
    stamped_only = instruction_file(agent.notes) is not None
    tagging = tag(text, on_disk, past, lambda each: _outline(text, each, agent.order, orders, growths, stamped_only))
    return Notes(text, on_disk, tagging, Holds(text, tagging.outline, known.is_declined))


def remember_markers(history: AgentHistory, before: Notes, after: Notes, now: float) -> None:
    """Only markers that have been on disk are remembered: a guess that was never written is nobody's wish."""
    history.orders = {**history.orders, **before.shown_orders}
    if growths := after.growths:
        keep_log_memo(history, log_memo(history)._replace(growths=growths))
    history.flipped = {**dict.fromkeys(before.tagging.flipped, now), **history.flipped}
    if after.on_disk == after.tagging.markers != Markers():
        history.durable_markers, history.rolling_markers = (None if e is None else list(e) for e in after.on_disk)
        history.orphans = list(after.tagging.orphans)


@lru_cache(maxsize=2)  # a pass reads a note to plan, and again to observe
def _outline(
    text: str,
    markers: Markers,
    order: Order | None,
    known: tuple[tuple[str, Order], ...],
    growths: tuple[tuple[str, Growth], ...],
    stamped_only: bool,
) -> Outline:
    return read_outline(
        text, markers, order=order, known_orders=dict(known), growths=dict(growths), stamped_only=stamped_only
    )
