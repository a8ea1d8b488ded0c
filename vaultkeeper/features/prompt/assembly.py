"""Joins an agent's layers into one text, each within its budget and all within a cap."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.features.prompt.cuts import Cut, durable, worded
from vaultkeeper.markdown.layer_tag import in_layer_tag, without_layer_tags
from vaultkeeper.markdown.text import body, ended
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import Order

if TYPE_CHECKING:
    from vaultkeeper.features.prompt.fit import Fitter
    from vaultkeeper.note.model import NotePast

_LEFT_OUT = "[Left out: no room.]\n"
_SHORTEST_USEFUL = 100
_CUT = "[Cut to fit.]\n"


class Source(NamedTuple):
    name: str
    text: str
    budget: Budget | None = None
    remark: str = ""  # what the agent should know of the layer, such as that it gave nothing
    is_kept: bool = False  # its log is rotated, as that of the notes is
    past: "NotePast | None" = None


class Sent(NamedTuple):
    name: str
    text: str  # without its wrapper
    cuts: Sequence[Cut] = ()
    capped: bool = False  # a cap took durable text that its own budget allows


class Assembly(NamedTuple):
    text: str
    layers: Sequence[Sent]


def assemble(
    sources: Sequence[Source], caps: Sequence[Budget], order: Order | None = None, preface: str = ""
) -> Assembly:
    """Under a cap, room goes to the durable notes, the charter, the other layers and the log, in that order."""
    layers = [_Layer(source, order if source.name == "notes" else None) for source in sources]
    uncapped = {layer: layer.within(()) for layer in layers}
    text = _wrapped(uncapped, preface)
    if all(cap.fits(text) for cap in caps):
        return Assembly(_with_cuts_named(uncapped, preface, caps), [*uncapped.values()])
    sent = _under(caps, layers, preface)
    text = _wrapped(sent, preface)
    if all(cap.fits(text) for cap in caps):
        text = _with_cuts_named(sent, preface, caps)
    else:
        # Not even the wrappers fit, so the notes go bare.
        sent = {layer: layer.within(caps) if layer.is_notes else layer.left_out("") for layer in layers}
        text = "".join(each.text for each in sent.values())
    return Assembly(text, [each._replace(capped=_lost_more(each, uncapped[layer])) for layer, each in sent.items()])


class _Layer:
    def __init__(self, source: Source, order: Order | None) -> None:
        self.source = source
        self.is_notes = source.name == "notes" or source.is_kept
        self._order = order
        self._text = without_layer_tags(source.text)
        self._body = body(self._text).lstrip("\r\n")

    def within(self, caps: Sequence[Budget], *, with_entries: bool = True) -> Sent:
        budgets = [*caps, *filter(None, [self.source.budget])]
        if with_entries and all(budget.fits(self._body) for budget in budgets):
            return Sent(self.source.name, self._body)
        text, cuts = self._fitter.fit(budgets, with_entries=with_entries)
        if not self.is_notes:  # no archive has the entries that it loses
            cuts = [cut._replace(is_durable=True) for cut in cuts]
        return Sent(self.source.name, text, cuts)

    def left_out(self, text: str = _LEFT_OUT) -> Sent:
        name = self.source.name
        return Sent(name, text, [Cut(name, "", "layer")]) if self._body else Sent(name, "")

    def wrap(self, sent: Sent) -> str:
        return in_layer_tag(self.source.name, _announced(sent), self.source.remark)

    @cached_property
    def _fitter(self) -> "Fitter":
        # The parsers take longer to load than all the rest of a context that needs no cut.
        from vaultkeeper.features.prompt.fit import Fitter

        return Fitter(self._text, self._order, self.source.past, self.source.name)


def _under(caps: Sequence[Budget], layers: Sequence[_Layer], preface: str) -> dict[_Layer, Sent]:
    sent = {layer: layer.left_out() for layer in layers}

    def spend_on(layer: _Layer, *, with_entries: bool = True) -> None:
        rest = _wrapped({**sent, layer: Sent(layer.source.name, "")}, preface)
        # Once more if the first try leaves no room for the line end, or for saying that it was cut.
        for spare in (0, len(_CUT) + 1):
            room = [Budget(max(cap.size - cap.measure(rest) - spare, 0), cap.unit) for cap in caps]
            fitted = layer.within(room, with_entries=with_entries)
            is_scrap = fitted.cuts and len(fitted.text.strip()) < (1 if layer.is_notes else _SHORTEST_USEFUL)
            if not is_scrap and all(cap.fits(_wrapped({**sent, layer: fitted}, preface)) for cap in caps):
                sent[layer] = fitted
                return

    notes = [layer for layer in layers if layer.is_notes]
    for layer in notes:
        spend_on(layer, with_entries=False)
    for layer in (*(layer for layer in layers if not layer.is_notes), *notes):
        spend_on(layer)
    return sent


def _announced(sent: Sent) -> str:
    """A layer that fills its budget has no room to say that it was cut, so its wrapper does."""
    last_line = sent.text.rstrip().rpartition("\n")[2]
    is_silent = sent.cuts and not last_line.startswith(("[Cut to fit", _LEFT_OUT.strip()))
    return ended(sent.text) + _CUT if is_silent else sent.text


def _with_cuts_named(sent: Mapping[_Layer, Sent], preface: str, caps: Sequence[Budget]) -> str:
    """A line that the layer's own budget kept short is written out, as far as the caps allow."""
    for layer, each in sent.items():
        above, gap, last_line = _announced(each).rstrip().rpartition("\n")
        if each.cuts and last_line == _CUT.strip():
            named = {**sent, layer: each._replace(text=f"{above}{gap}[Cut to fit: {worded(each.cuts)}.]\n")}
            if all(cap.fits(_wrapped(named, preface)) for cap in caps):
                sent = named
    return _wrapped(sent, preface)


def _lost_more(sent: Sent, uncapped: Sent) -> bool:
    return bool(durable(sent.cuts)) and sent.text != uncapped.text


def _wrapped(sent: Mapping[_Layer, Sent], preface: str) -> str:
    texts = [layer.wrap(each) for layer, each in sent.items()]
    if preface:
        texts.insert(0, f"[{preface}]\n")
    return "\n".join(texts)
