"""Joins an agent's layers into one text, each within its budget and all within a cap."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.features.prompt.cuts import CUT_LINE, Cut, cut_line, durable
from vaultkeeper.markdown.escape import in_layer_tag, without_layer_tags
from vaultkeeper.markdown.text import body, ended
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import NotePast, Order

if TYPE_CHECKING:
    from vaultkeeper.features.prompt.fit import Fitter

_LEFT_OUT = "[Left out: no room.]\n"
_SHORTEST_USEFUL = 100


class Source(NamedTuple):
    name: str
    text: str
    budget: Budget | None = None
    remark: str = ""  # what the agent should know of the layer, such as that it gave nothing
    is_kept: bool = False  # its log is rotated, as that of the notes is
    past: NotePast | None = None
    order: Order | None = None

    @property
    def is_notes(self) -> bool:
        return self.name == "notes" or self.is_kept


class Sent(NamedTuple):
    name: str
    text: str  # without its tag
    cuts: Sequence[Cut] = ()
    capped: bool = False  # a cap took durable text that its own budget allows


class Assembly(NamedTuple):
    text: str
    layers: Sequence[Sent]


@lru_cache(maxsize=8)  # the context and the checks ask for the same one
def assemble(sources: tuple[Source, ...], caps: tuple[Budget, ...], preface: str = "") -> Assembly:
    """Under a cap, room goes to the durable notes, the charter, the other layers and the log, in that order."""
    layers = [source._replace(text=without_layer_tags(source.text)) for source in sources]
    uncapped = {layer: _within(layer, ()) for layer in layers}
    sent = uncapped
    if not _fits(sent, caps, preface):
        sent = _under(caps, layers, preface)
    if _fits(sent, caps, preface):
        text = _with_cuts_named(sent, caps, preface)
    else:
        # Not even the tags fit, so the notes go bare.
        sent = {layer: _within(layer, caps) if layer.is_notes else _left_out(layer, "") for layer in layers}
        text = "".join(each.text for each in sent.values())
    for layer, each in sent.items():
        if durable(each.cuts) and each.text != uncapped[layer].text:
            sent[layer] = each._replace(capped=True)
    return Assembly(text, [*sent.values()])


def _within(source: Source, caps: Sequence[Budget], *, with_entries: bool = True) -> Sent:
    budgets = [*caps, *filter(None, [source.budget])]
    text = body(source.text).lstrip("\r\n")
    if with_entries and all(budget.fits(text) for budget in budgets):
        return Sent(source.name, text)
    text, cuts = _fitter(source).fit(budgets, with_entries=with_entries)
    if not source.is_notes:  # no archive has the entries that it loses
        cuts = [cut._replace(is_durable=True) for cut in cuts]
    return Sent(source.name, text, cuts)


@lru_cache(maxsize=4)
def _fitter(source: Source) -> "Fitter":
    # The parsers take longer to load than all the rest of a context that needs no cut.
    from vaultkeeper.features.prompt.fit import Fitter

    return Fitter(source.text, source.order, source.past)


def _left_out(source: Source, text: str = _LEFT_OUT) -> Sent:
    if body(source.text).strip("\r\n"):
        return Sent(source.name, text, [Cut("", "layer")])
    return Sent(source.name, "")


def _under(caps: Sequence[Budget], layers: Sequence[Source], preface: str) -> dict[Source, Sent]:
    sent = {layer: _left_out(layer) for layer in layers}
    notes = [layer for layer in layers if layer.is_notes]
    others = [layer for layer in layers if not layer.is_notes]
    for turn, layer in enumerate([*notes, *others, *notes]):
        rest = _wrapped({**sent, layer: Sent(layer.name, "")}, preface)
        shortest = 1 if layer.is_notes else _SHORTEST_USEFUL
        # Once more if the first try leaves no room for the line ends, or for saying that it was cut.
        for spare in (0, len(CUT_LINE) + 2):
            room = [Budget(max(cap.size - cap.measure(rest) - spare, 0), cap.unit) for cap in caps]
            fitted = _within(layer, room, with_entries=turn >= len(notes))
            is_scrap = fitted.cuts and len(fitted.text.strip()) < shortest
            if not is_scrap and _fits({**sent, layer: fitted}, caps, preface):
                sent[layer] = fitted
                break
    return sent


def _announced(sent: Sent) -> str:
    """A layer that fills its budget has no room to say that it was cut, so that is added inside its tag."""
    last_line = sent.text.rstrip().rpartition("\n")[2]
    if sent.cuts and not last_line.startswith((CUT_LINE.rstrip(".]"), _LEFT_OUT.strip())):
        return f"{ended(sent.text)}{CUT_LINE}\n"
    return sent.text


def _with_cuts_named(sent: Mapping[Source, Sent], caps: Sequence[Budget], preface: str) -> str:
    """A line that the layer's own budget kept short is written out, as far as the caps allow."""
    for layer, each in sent.items():
        above, gap, last_line = _announced(each).rstrip().rpartition("\n")
        if each.cuts and last_line == CUT_LINE:
            named = {**sent, layer: each._replace(text=f"{above}{gap}{cut_line(each.cuts)}\n")}
            if _fits(named, caps, preface):
                sent = named
    return _wrapped(sent, preface)


def _fits(sent: Mapping[Source, Sent], caps: Sequence[Budget], preface: str) -> bool:
    return all(cap.fits(_wrapped(sent, preface)) for cap in caps)


def _wrapped(sent: Mapping[Source, Sent], preface: str) -> str:
    texts = [in_layer_tag(layer.name, _announced(each), layer.remark) for layer, each in sent.items()]
    if preface:
        texts.insert(0, f"[{preface}]\n")
    return "\n".join(texts)
