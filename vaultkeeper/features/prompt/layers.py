"""The checks of the layers, joined with those of damage."""

from collections.abc import Iterator

from vaultkeeper.config.settings import Layer
from vaultkeeper.features.digest import checks
from vaultkeeper.language.failures import instead_of_memory as instead_of_memory
from vaultkeeper.report import Finding, LayerSummary, Problem
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources import layer_state
from vaultkeeper.sources.layer_state import is_stale as is_stale
from vaultkeeper.vault.history import AgentHistory


def check_notes_layer(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    from vaultkeeper.features.damage.tracking import compare_notes

    for problem in checks.check_notes_layer(snapshot, history, now):
        # That the notes were emptied is said once, as a loss.
        assert isinstance(problem, Problem)
        if problem.code != "layer" or not compare_notes(snapshot, history, now).file.losses:
            yield problem


def check_other_layers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    from vaultkeeper.features.damage.checks import check_losses

    yield from checks.check_other_layers(snapshot, history, now)
    yield from check_losses(snapshot, history, now)


def layer_summary(snapshot: AgentSnapshot, layer: Layer, history: AgentHistory, now: float) -> LayerSummary:
    return layer_state.layer_summary(snapshot.agent, layer, snapshot.readings[layer], history, now)
