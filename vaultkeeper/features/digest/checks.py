"""The layers that give nothing, are stale, or hold more than their budget."""

from collections.abc import Iterator, Sequence

from vaultkeeper.config.settings import Layer
from vaultkeeper.note.budget import UNIT_NAMES
from vaultkeeper.report import Finding, HistoryEdit
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layer_state import layer_problems, layer_summary, the_layer
from vaultkeeper.vault.history import AgentHistory


def check_notes_layer(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    return _check(snapshot, [snapshot.agent.notes_layer], history, now)


def check_other_layers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    return _check(snapshot, snapshot.agent.other_layers, history, now)


def _check(snapshot: AgentSnapshot, layers: Sequence[Layer], history: AgentHistory, now: float) -> Iterator[Finding]:
    agent = snapshot.agent
    seen = dict(history.layers_seen)
    for layer in layers:
        reading = snapshot.readings[layer]
        _, state, size, _, path = layer_summary(agent, layer, reading, history, now)
        if layer.path and path:
            seen[layer.name] = layer.path
        for problem in layer_problems(agent, layer, reading, state, now):
            last = history.digests.get(layer.path or "")
            yield problem._replace(advice=f"{problem.advice} {last.why}") if layer.write and last else problem
        if layer.budget and size > layer.budget and layer.name != "notes" and not agent.paused:
            title = f"{the_layer(layer)} is {size - layer.budget:,} {UNIT_NAMES[agent.unit]} over budget"
            held = f"It holds {size:,} of {layer.budget:,}"
            advice = f"{held}, so it is cut in the context. Shorten it, or raise its budget."
            yield snapshot.problem("over_budget", layer.name, title, advice, severity="warning", weight=size, link=path)
    if seen != history.layers_seen:
        yield HistoryEdit(agent.name, "layers_seen", seen)
