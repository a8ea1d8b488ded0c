"""The boxes for a layer of files that gives nothing: follow its files, write them ourselves, or remove it."""

import glob
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product

from vaultkeeper.config.settings import NOTE_SUFFIXES, Layer, is_inside, paths_of
from vaultkeeper.features.digest.writing import digest_path
from vaultkeeper.report import Proposal, Setting, problem_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.layer_state import layer_state
from vaultkeeper.sources.layers import read_layers
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked

# The parents, the last folder without a wildcard, the rest and its ending.
_PARTS = re.compile(r"(?:([^*?]*/|)([^*?/]+(?=/)|[^*?/.]+$))?(.*?)(\.\w+|)")


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> list[Proposal]:
    proposals: dict[tuple[str, ...], Proposal] = {}
    for each in agents:
        agent = each.agent
        for layer in agent.layers:
            state = layer_state(layer, each.readings[layer], locked.history.of(agent), locked.now)
            if agent.paused or not layer.path or state in ("ok", "unreadable"):
                continue
            level = ("defaults",) if layer.is_default else ("agents", agent.name)
            place = (*level, "layers", layer.name)
            problem = problem_id("layer", agent.name, layer.name)
            for kind, label, done, values in _remedies(locked, each, layer):
                if layer.is_default:
                    label += " This holds for every agent."
                proposal = Proposal(kind, agent.name, layer.path, label, f"{place} {values}", remedies=problem)
                proposals.setdefault((kind, *place), proposal._replace(done=done, settings=[Setting(place, values)]))
    return list(proposals.values())


def check(snapshot: Snapshot, history: History, now: float) -> list[Proposal]:
    return snapshot.part(read)


def _remedies(locked: Locked, snapshot: AgentSnapshot, layer: Layer) -> Iterator[tuple[str, str, str, object]]:
    """The kind, the label, what was done, and the layer's new settings."""
    name = layer.name
    path = layer.path or ""
    if found := _found_elsewhere(locked, snapshot, layer):
        yield "follow_move", f"Read the {name} from {found}.", f"Pointed the {name} to {found}", {"path": found}
    target = digest_path(path, date.fromtimestamp(locked.now))
    is_taken = target == path and locked.vault.exists(path)
    if layer.can_be_written and not layer.write and target and not is_taken:
        label = f"Let vaultkeeper write the {name}: the log's rulings, follow-ups and unusual entries."
        yield "write_digest", label, f"Set vaultkeeper to write the {name}", {"write": True}
    label = f"Remove the {name} from the prompt, and stop checking it. No file is deleted."
    yield "remove_layer", label, f"Removed the {name} from the prompt", {"path": path, "removed": True}


def _found_elsewhere(locked: Locked, snapshot: AgentSnapshot, layer: Layer) -> str | None:
    """A setting that gives memory, in a folder of a like name or with another ending. Not another layer's files."""
    from difflib import get_close_matches

    vault = locked.vault
    parts = _PARTS.fullmatch(layer.path or "")
    if not parts or not is_inside(parts[0]):
        return None
    parents, folder, rest, ending = parts.groups("")
    beside = {name[:-1].casefold(): name[:-1] for name in glob.glob("*/", root_dir=vault.root / parents)}
    folders = [folder, *(beside[name] for name in get_close_matches(folder.casefold(), beside))]
    taken = paths_of(vault.config)
    for name, suffix in product(folders, (ending, *NOTE_SUFFIXES)):
        other = layer._replace(path=f"{parents}{name}{rest}{suffix}")
        if other.path not in taken:
            reading = read_layers(vault, [other])[other]
            is_free = reading.path and reading.path not in taken and not vault.is_archived(reading.path)
            if is_free and layer_state(other, reading, locked.history.of(snapshot.agent), locked.now) == "ok":
                return other.path
    return None
