"""An agent's context, read now. It takes no lock and writes nothing in the vault.

It remembers what a conversation has been sent, so that a later turn gets only what is new to it.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.features.prompt.assembly import Assembly, Sent, Source, assemble
from vaultkeeper.features.prompt.cuts import durable, worded
from vaultkeeper.markdown.frontmatter import FrontmatterError, body_start, read_markers
from vaultkeeper.markdown.text import body, digest
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import NotePast
from vaultkeeper.report import LayerState
from vaultkeeper.sources.layer_state import layer_problems, layer_state
from vaultkeeper.sources.layers import Reading, read_layers
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History, note_past
from vaultkeeper.vault.reading import merge_conflict, nul_fault
from vaultkeeper.vault.state import State
from vaultkeeper.wording import DAY, capitalised

HOOK_CAP = Budget(10_000, "utf16")  # above it, Claude Code passes on only a short preview

_HOOK_COUNTS_FOR = 30 * DAY
_SESSION_LIFE = 30 * DAY
_CONFLICT = "The {} layer holds an unresolved merge conflict, so both versions follow."
_REMARKS: dict[LayerState, str] = {
    "never": "Missing: the {} layer has never produced anything.",
    "missing": "Missing: the file of the {} layer has vanished.",
    "empty": "Missing: the {} layer is empty.",
    "unreadable": "Missing: the {} layer could not be read.",
    "stale": "The {} layer is stale: what follows is older than it should be.",
}


class Gathered(NamedTuple):
    agent: Agent
    assembly: Assembly
    states: Mapping[str, LayerState]
    faults: Sequence[str]  # all that is wrong besides the cuts
    are_notes_flawed: bool  # a pass refuses them, but the agent is better off with them than without
    readings: Mapping[Layer, Reading]
    history: History

    @property
    def text(self) -> str:
        """With any invalid byte of a note replaced, since a prompt must be valid Unicode."""
        return re.sub("[\ud800-\udfff]", "?", self.assembly.text)

    @property
    def warnings(self) -> list[str]:
        """A cut of old entries alone comes last."""
        cut = sorted((sent for sent in self.assembly.layers if sent.cuts), key=lambda sent: not durable(sent.cuts))
        return [*self.faults, *map(self.cut_warning, cut)]

    def cut_warning(self, sent: Sent) -> str:
        return f"{capitalised(self.agent.name)}: cut from the {sent.name} to fit: {worded(sent.cuts)}."


def gather_context(
    vault: Vault,
    agent: Agent,
    now: float,
    *,
    session: str | None = None,
    reset: bool = False,
    cap: Budget | None = None,
    history: History | None = None,
    loaded: Collection[str] = (),
) -> Gathered:
    """With a session, only the layers that have changed since its last turn. Never those that are `loaded`."""
    if agent.runtime and agent.runtime.hops:  # notes that it imports are loaded whole
        from vaultkeeper.sources.loading import with_room

        more_notes = tuple(with_room(vault, each) for each in agent.more_notes)
        agent = with_room(vault, agent)._replace(more_notes=more_notes)
    history = history or History.load(vault.state)
    past = history.of(agent)
    readings = read_layers(vault, agent.context_layers)
    preface = ""
    faults = []
    if vault.config_error:
        preface = "The memory config is broken, so its last good version was used."
        faults.append(f"{vault.config_error}\nThe last good config was used.")
    states: dict[str, LayerState] = {}
    for layer, reading in readings.items():
        state = layer_state(layer, reading, past, now)
        is_awaited = False
        if layer.name == "notes" and state == "never":
            from vaultkeeper.sources.loading import are_notes_awaited

            is_awaited = are_notes_awaited(vault, agent, past)
        if is_awaited:
            state = "empty"
        else:
            faults += [problem.message for problem in layer_problems(agent, layer, reading, state, now)]
        states[layer.name] = state

    sources = sources_of(agent, readings, states, pasts_of(agent, history))
    sources = tuple(source for source in sources if source.name not in loaded)
    join = partial(assemble, caps=(*total_cap(agent), *filter(None, [cap])), preface=preface)
    if session is None:
        assembly = join(sources)
    else:
        assembly = _next_turn(vault.state, f"{agent.name}\n{session}", sources, join, reset=reset)

    notes = readings[agent.notes_layer].text or ""
    if fault := _frontmatter_fault(vault, agent, notes):
        faults.append(f"{capitalised(agent.name)}: {agent.notes}: {fault}")
    if nul := nul_fault(notes, agent.notes):
        faults.append(f"{capitalised(agent.name)}: {nul}")
    is_flawed = bool(fault or nul or merge_conflict(notes))
    return Gathered(agent, assembly, states, [*faults, *vault.state.troubles], is_flawed, readings, history)


def context_json(gathered: Gathered) -> dict[str, object]:
    agent = gathered.agent
    sizes = {sent.name: len(sent.text) for sent in gathered.assembly.layers}
    return {
        "version": 1,
        "agent": agent.name,
        "model": agent.model,
        "effort": agent.effort,
        "text": gathered.text,
        "layers": [
            {"name": name, "state": state, "sent": name in sizes, "chars": sizes.get(name, 0)}
            for name, state in gathered.states.items()
        ],
        "warnings": gathered.warnings,
    }


def total_cap(agent: Agent) -> list[Budget]:
    return [Budget(agent.context_budget, agent.unit)] if agent.context_budget else []


def record_hook(vault: Vault, agent: Agent, now: float, cap: Budget) -> None:
    vault.state.try_write(f"hooked/{digest(agent.name)}", {"at": now, "unit": cap.unit})


def hook_cap(vault: Vault, agent: Agent, now: float) -> list[Budget]:
    """For an agent that has lately been served by the hook."""
    served = vault.state.read(f"hooked/{digest(agent.name)}")
    if now - served.get("at", 0) > _HOOK_COUNTS_FOR:
        return []
    return [HOOK_CAP._replace(unit=served.get("unit", HOOK_CAP.unit))]


def pasts_of(agent: Agent, history: History) -> dict[str, NotePast]:
    """Of each kept file, by its path."""
    return {each.notes: note_past(each, history.of(each)) for each in agent.kept}


def sources_of(
    agent: Agent, readings: Mapping[Layer, Reading], states: Mapping[str, LayerState], pasts: Mapping[str, NotePast]
) -> tuple[Source, ...]:
    sources = []
    kept = {"notes": agent, **{each.label: each for each in agent.more_notes}}
    for layer in agent.context_layers:
        state = states[layer.name]
        text = ""
        if state in ("ok", "stale"):
            text = readings[layer].text or ""
        remark = _REMARKS.get(state, _CONFLICT if merge_conflict(text) else "")
        source = Source(layer.name, text, remark=remark.format(layer.name))
        if file := kept.get(layer.name):
            source = source._replace(budget=file.notes_budget, is_kept=True, past=pasts[file.notes], order=file.order)
        elif layer.budget:
            source = source._replace(budget=Budget(layer.budget, agent.unit))
        sources.append(source)
    return tuple(sources)


def _frontmatter_fault(vault: Vault, agent: Agent, notes: str) -> str:
    """Remembered, because the YAML parser is slow to load. Frontmatter that is never closed needs none."""
    name = f"frontmatter/{digest(agent.name)}"
    key = digest(notes[: body_start(notes)])
    is_closed = body_start(notes) > 1
    if is_closed and key in (known := vault.state.read(name)):
        return str(known[key])
    try:
        read_markers(notes)
        fault = ""
    except FrontmatterError as error:
        fault = str(error)
    if is_closed:
        vault.state.try_write(name, {key: fault})
    return fault


def _next_turn(
    state: State, key: str, sources: tuple[Source, ...], join: Callable[[tuple[Source, ...]], Assembly], *, reset: bool
) -> Assembly:
    """The layers that have changed, and those that a cap cut short if more of them fits now."""
    name = f"sessions/{digest(key)}"
    past = state.read(name)
    if not past:
        state.prune("sessions/*.json", _SESSION_LIFE)
    if reset:
        past = {}
    digests = {source.name: _digest(source) for source in sources}
    unchanged = {layer for layer, seen in past.get("digests", {}).items() if digests.get(layer) == seen}
    cut_short = {layer: size for layer, size in past.get("cut_short", {}).items() if layer in unchanged}

    skipped = unchanged - cut_short.keys()
    while True:
        assembly = join(tuple(source for source in sources if source.name not in skipped))
        no_gain = [sent for sent in assembly.layers if sent.capped and len(sent.text) <= cut_short.get(sent.name, -1)]
        if not no_gain:
            break
        skipped.add(no_gain[0].name)  # its room may let another gain

    for sent in assembly.layers:
        cut_short.pop(sent.name, None)
        if sent.capped:
            cut_short[sent.name] = len(sent.text)
    state.try_write(name, {"digests": digests, "cut_short": cut_short})
    return assembly


def _digest(source: Source) -> str:
    """It is stored, so its spelling must not follow the fields of a Budget."""
    limits = source.budget and "Budget(size={!r}, unit={!r}, max_lines={!r})".format(*source.budget[:3])
    return digest(f"{limits} {source.remark} {body(source.text)}")
