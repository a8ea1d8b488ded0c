"""The state of a layer that was read, and what to say when it gives nothing. A turn and a pass say the same."""

from collections.abc import Iterator

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.language.failures import holds_no_memory, instead_of_memory
from vaultkeeper.markdown.text import body, text_lines
from vaultkeeper.note.budget import UNIT_NAMES, measure
from vaultkeeper.report import LayerState, LayerSummary, Problem, Severity
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.reading import merge_conflict
from vaultkeeper.wording import period, quoted, span

_GRACE = 1.25
_GRAVITY: dict[LayerState, int] = {"stale": 1, "never": 2, "empty": 2, "missing": 3, "unreadable": 3}


def layer_state(layer: Layer, reading: Reading, history: AgentHistory, now: float) -> LayerState:
    if reading.trouble:
        return "unreadable"
    if reading.text is None:
        return "missing" if history.layers_seen.get(layer.name) == layer.path else "never"
    if holds_no_memory(reading.text):
        return "empty"
    return "stale" if is_stale(layer, reading.changed, now) else "ok"


def layer_summary(agent: Agent, layer: Layer, reading: Reading, history: AgentHistory, now: float) -> LayerSummary:
    size = measure(body(reading.text or ""), agent.unit)
    return LayerSummary(layer.name, layer_state(layer, reading, history, now), size, reading.changed, reading.path)


def is_stale(layer: Layer, changed: float | None, now: float) -> bool:
    return layer.every is not None and changed is not None and now - changed > layer.every * _GRACE


def layer_problems(agent: Agent, layer: Layer, reading: Reading, state: LayerState, now: float) -> Iterator[Problem]:
    if agent.paused:
        return
    if state != "ok":
        what, advice = _explain(agent, layer, reading, state, now)
        severity: Severity = "warning" if state == "stale" else "error"
        title = f"{the_layer(layer)} {what}"
        yield Problem("layer", severity, agent.name, layer.name, title, advice, _GRAVITY[state], reading.path)
    if reading.path and (line := merge_conflict(reading.text or "")):
        title = f"{reading.path} has merge-conflict markers at line {line}"
        yield Problem("conflict", "warning", agent.name, layer.name, title, "Resolve the conflict.", link=reading.path)


def the_layer(layer: Layer) -> str:
    """A plural name, such as "notes", would not fit the verb."""
    return f"the {layer.name} layer" if layer.name.endswith("s") else f"the {layer.name}"


def _explain(agent: Agent, layer: Layer, reading: Reading, state: LayerState, now: float) -> tuple[str, str]:
    """What is wrong with the layer, and the advice."""
    effect = "so it is missing from every prompt"
    if layer.budget:
        effect = f"so up to {layer.budget:,} {UNIT_NAMES[agent.unit]} of context are missing from every prompt"
    step = "Check the job that writes it, or remove the layer from the config."
    if layer.name in ("notes", "charter"):
        step = "Restore or write it."
    elif layer.write:
        step = "vaultkeeper writes it from the log when a period is over."
    if state == "unreadable":
        return "can't be read", reading.trouble or ""
    if state == "never":
        return "has never produced anything", f"Nothing matches {layer.path}, {effect}. {step}"
    if state == "missing":
        return "has vanished", f"Nothing matches {layer.path} any more, {effect}. {step}"
    if state == "stale":
        age = span(now - (reading.changed or 0))
        return "is stale", f"{reading.path} is {age} old, and one is expected every {period(layer.every or 0)}. {step}"
    text = reading.text or ""
    if what := instead_of_memory(text):
        holder = f"{reading.path} holds" if reading.path else "It answered with"
        said = next((line for line in reversed(text_lines(text)) if any(map(str.isalpha, line))), "")
        return "is empty", f"{holder} nothing but {what} ({quoted(said, 100)}), {effect}. {step}"
    if reading.path:
        holds = "only headings, properties or blank bullets" if text.strip() else "nothing"
        return "is empty", f"{reading.path} holds {holds}, {effect}. {step}"
    return "is empty", f"It answered with no content, {effect}. Check its source, or remove the layer."
