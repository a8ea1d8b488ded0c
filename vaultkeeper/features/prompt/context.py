"""An agent's context, read now. It takes no lock and writes nothing in the vault.

It remembers what a conversation has been sent, so that a later turn gets only what is new to it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.features.prompt.assembly import Assembly, Sent, Source, assemble
from vaultkeeper.features.prompt.cuts import durable, worded
from vaultkeeper.markdown.frontmatter import FrontmatterError, body_start, read_markers
from vaultkeeper.markdown.text import body, digest
from vaultkeeper.note.budget import Budget
from vaultkeeper.note.model import NotePast, Order
from vaultkeeper.report import LayerState
from vaultkeeper.sources.layer_state import layer_problems, layer_state
from vaultkeeper.sources.layers import Reading, read_layers
from vaultkeeper.sources.loading import are_notes_awaited
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History, note_past
from vaultkeeper.vault.reading import merge_conflict, nul_fault
from vaultkeeper.vault.state import State
from vaultkeeper.wording import DAY, capitalised

HOOK_CAP = Budget(10_000, "utf16")  # above it, Claude Code passes on only a short preview

_HOOK_COUNTS_FOR = 30 * DAY
_SESSION_LIFE = 30 * DAY
_ONLY_MARKERS = re.compile(r'---\r?\n(?:\w+_sections: \[(?:"[^"\\\n]*"(?:, |(?=\])))*\]\r?\n)+---\r?\n')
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
    def problems(self) -> list[str]:
        """A cut of old entries alone is none."""
        return [*self.faults, *(self.cut_warning(sent) for sent in self.assembly.layers if durable(sent.cuts))]

    @property
    def warnings(self) -> list[str]:
        of_logs = [sent for sent in self.assembly.layers if sent.cuts and not durable(sent.cuts)]
        return [*self.problems, *map(self.cut_warning, of_logs)]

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
) -> Gathered:
    """With a session, only the layers that have changed since its last turn."""
    history = History.load(vault.state)
    past, readings = history.of(agent), read_layers(vault, agent.context_layers)
    states = {layer.name: layer_state(layer, reading, past, now) for layer, reading in readings.items()}
    is_awaited = states["notes"] == "never" and are_notes_awaited(vault, agent, past)
    states |= {"notes": "empty"} if is_awaited else {}
    sources = sources_of(agent, readings, states, pasts_of(agent, history))
    caps = (*total_cap(agent), *filter(None, [cap]))
    preface = "The memory config is broken, so its last good version was used." if vault.config_error else ""

    def joined(due: Sequence[Source]) -> Assembly:
        return assembled(tuple(due), caps, agent.order, preface)

    if session is None:
        assembly = joined(sources)
    else:
        assembly = next_turn(vault.state, f"{agent.name}\n{session}", sources, joined, reset=reset)

    problems = [f"{vault.config_error}\nThe last good config was used."] if vault.config_error else []
    for layer, reading in readings.items():
        if not (is_awaited and layer.name == "notes"):
            problems += [each.message for each in layer_problems(agent, layer, reading, states[layer.name], now)]
    notes = readings[agent.notes_layer].text or ""
    if fault := _frontmatter_fault(vault, agent, notes):
        problems.append(f"{capitalised(agent.name)}: {agent.notes}: {fault}")
    if nul := nul_fault(notes, agent.notes):
        problems.append(f"{capitalised(agent.name)}: {nul}")
    problems += vault.state.troubles
    is_flawed = bool(fault or nul or merge_conflict(notes))
    return Gathered(agent, assembly, states, problems, is_flawed, readings, history)


def context_json(gathered: Gathered) -> dict[str, object]:
    agent, sizes = gathered.agent, {sent.name: len(sent.text) for sent in gathered.assembly.layers}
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


def record_hook(vault: Vault, agent: Agent, now: float) -> None:
    vault.state.try_write(f"hooked/{digest(agent.name)}", {"at": now})


def hook_cap(vault: Vault, agent: Agent, now: float) -> list[Budget]:
    """For an agent that has lately been served by the hook."""
    return [HOOK_CAP] if now - vault.state.read(f"hooked/{digest(agent.name)}").get("at", 0) < _HOOK_COUNTS_FOR else []


@lru_cache(maxsize=8)  # the context, the check of its caps and `not_sent` ask for the same one
def assembled(sources: tuple[Source, ...], caps: tuple[Budget, ...], order: Order | None, preface: str) -> Assembly:
    return assemble(sources, caps, order, preface)


def pasts_of(agent: Agent, history: History) -> dict[str, NotePast]:
    """Of each kept file, by its path."""
    return {each.notes: note_past(each, history.of(each)) for each in agent.kept}


def sources_of(
    agent: Agent, readings: Mapping[Layer, Reading], states: Mapping[str, LayerState], pasts: Mapping[str, NotePast]
) -> tuple[Source, ...]:
    sources, kept = [], {"notes": agent, **{each.label: each for each in agent.more_notes}}
    for layer in agent.context_layers:
        state = states[layer.name]
        text = (readings[layer].text or "") if state in ("ok", "stale") else ""
        remark = _REMARKS.get(state, _CONFLICT if merge_conflict(text) else "").format(layer.name)
        if file := kept.get(layer.name):
            sources.append(Source(layer.name, text, file.notes_budget, remark, is_kept=True, past=pasts[file.notes]))
        else:
            sources.append(Source(layer.name, text, Budget(layer.budget, agent.unit) if layer.budget else None, remark))
    return tuple(sources)


def _frontmatter_fault(vault: Vault, agent: Agent, notes: str) -> str:
    """Remembered, because the YAML parser is slow to load. Frontmatter that is never closed needs none."""
    name, key = f"frontmatter/{digest(agent.name)}", digest(notes[: body_start(notes)])
    is_closed = body_start(notes) > 1
    if _ONLY_MARKERS.fullmatch(notes, 0, body_start(notes)):
        return ""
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


def next_turn(
    state: State, key: str, sources: Sequence[Source], assemble: Callable[[Sequence[Source]], Assembly], *, reset: bool
) -> Assembly:
    """The layers that have changed, and those that a cap cut short if more of them fits now."""
    name = f"sessions/{digest(key)}"
    past = state.read(name)
    if not past:
        state.prune("sessions/*.json", _SESSION_LIFE)
    digests = {source.name: _digest(source) for source in sources}
    unchanged = (
        set() if reset else {layer for layer, seen in past.get("digests", {}).items() if digests.get(layer) == seen}
    )
    cut_short = {layer: size for layer, size in past.get("cut_short", {}).items() if layer in unchanged}

    due = [source for source in sources if source.name not in unchanged or source.name in cut_short]
    assembly = assemble(due)
    while repeat := _first_without_gain(assembly, cut_short):
        due = [source for source in due if source.name != repeat]
        assembly = assemble(due)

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


def _first_without_gain(assembly: Assembly, sizes: dict[str, int]) -> str | None:
    return next((s.name for s in assembly.layers if s.capped and len(s.text) <= sizes.get(s.name, -1)), None)
