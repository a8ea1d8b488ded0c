"""Reads the parts of a snapshot. Whatever goes wrong becomes a problem."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from vaultkeeper.errors import NoteError
from vaultkeeper.keeper.context import hook_cap, pasts_of, total_cap
from vaultkeeper.keeper.loading import are_notes_awaited, loaded_files
from vaultkeeper.keeper.locked import Locked
from vaultkeeper.keeper.snapshot import AgentSnapshot
from vaultkeeper.keeper.tracking import tracking_snapshot
from vaultkeeper.memory.budget import Budget
from vaultkeeper.report.model import Problem
from vaultkeeper.sources.layers import Reading
from vaultkeeper.sources.use import Signs
from vaultkeeper.vault.config.settings import Agent, Layer
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.reading import MissingError
from vaultkeeper.vault.trust import IMPLIED_SEARCH
from vaultkeeper.wording import listed, unexpected

if TYPE_CHECKING:
    from vaultkeeper.memory.loaders import LoadedFile


def layers_snapshot(locked: Locked, agent: Agent, readings: Mapping[Layer, Reading], signs: Signs) -> AgentSnapshot:
    """The parts that need no parser."""
    caps, loaded = caps_and_loaded(locked, agent, readings)
    pasts = pasts_of(agent, locked.history)
    return tracking_snapshot(locked, agent, readings)._replace(caps=caps, signs=signs, loaded=loaded, pasts=pasts)


def caps_and_loaded(
    locked: Locked, agent: Agent, readings: Mapping[Layer, Reading]
) -> "tuple[list[Budget], list[LoadedFile]]":
    caps = [*total_cap(agent), *hook_cap(locked.vault, agent, locked.now)]
    return caps, loaded_files(locked.vault, agent, readings[agent.notes_layer].text or "")


def with_notes(
    locked: Locked, snapshot: AgentSnapshot, failures: Sequence[Problem] = (), *, seeks_links: bool = True
) -> AgentSnapshot:
    from vaultkeeper.keeper.notes import read_notes

    vault, agent, failures = locked.vault, snapshot.agent, list(failures)
    history = locked.history.of(agent)
    if are_notes_awaited(vault, agent, history):
        return snapshot._replace(failures=failures)
    with failing_as_problem(agent, failures):
        if not vault.exists(agent.notes):
            snapshot = snapshot._replace(missing_notes=read_notes("", agent, history))
        notes = read_notes(vault.read(agent.notes), agent, history)
        reading = snapshot.readings[agent.notes_layer]._replace(text=notes.text, trouble=None)
        snapshot = snapshot._replace(notes=notes, readings={**snapshot.readings, agent.notes_layer: reading})
        if agent.rotate and not agent.rotation_budget.fits(notes.text):
            from vaultkeeper.keeper.operations.rotation import RotationPlanner

            snapshot = snapshot._replace(due=RotationPlanner(locked, agent, seeks_links=seeks_links).plan(notes)[0])
    return snapshot._replace(failures=failures)


@contextmanager
def failing_as_problem(
    agent: Agent, failures: list[Problem], subject: str = "notes", title: str = "the notes were left as they are"
) -> Iterator[None]:
    try:
        yield
        return
    except MissingError as error:
        title, advice = "the notes are missing", str(error)
    except NoteError as error:
        advice = str(error) if agent.notes in str(error) else f"{agent.notes}: {error}"
    except Exception as error:  # noqa: BLE001 (one agent's fault must not stop the others, and it is reported)
        advice = f"vaultkeeper failed on {agent.notes} with {unexpected(error)}. Nothing is lost. Please report this."
    failures.append(Problem("notes", "error", agent.name, subject, title, advice))


def config_problems(vault: Vault) -> list[Problem]:
    if error := vault.config_error:
        advice = f"{' '.join(error.mistakes)} The last good config is in use."
        return [Problem("config", "error", None, "", "the config is broken", advice)]
    return []


def state_problems(vault: Vault) -> list[Problem]:
    title = "the local state needs a look"
    return [Problem("state", "warning", None, trouble, title, trouble) for trouble in vault.state.troubles]


def trust_problems(vault: Vault) -> list[Problem]:
    askers: dict[str | None, list[str]] = {}
    for agent, setting in vault.untrusted().values():
        if setting != IMPLIED_SEARCH:
            askers.setdefault(agent, []).append(setting)
    title = "the config's {} will not be used until trusted"
    advice = "A command, a URL or a path outside the vault needs your consent. Review it with `vaultkeeper trust`."
    return [
        Problem("untrusted", "error", agent, "", title.format(listed([*dict.fromkeys(each)])), advice, len(each))
        for agent, each in askers.items()
    ]
