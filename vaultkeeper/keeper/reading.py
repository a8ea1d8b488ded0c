"""Reads the parts of a snapshot. Whatever goes wrong becomes a problem."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.config.trust import IMPLIED_SEARCH, Grant
from vaultkeeper.errors import NoteError
from vaultkeeper.features.activity.signs import gather_signs
from vaultkeeper.features.damage.tracking import notes_may_be_damaged, tracking_snapshot
from vaultkeeper.features.prompt.context import Gathered, hook_cap, pasts_of, total_cap
from vaultkeeper.inbox.status_note import StatusNote
from vaultkeeper.keeper.features import Depth, checks
from vaultkeeper.keeper.observe import observe
from vaultkeeper.note.budget import Budget
from vaultkeeper.report import Finding, Problem, Signs
from vaultkeeper.snapshot import AgentSnapshot, DueRotation, Snapshot
from vaultkeeper.sources.layers import Reading
from vaultkeeper.sources.loading import are_notes_awaited, descriptions, loaded_files, with_room
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.reading import CutShortError, MissingError
from vaultkeeper.vault.state import State, by_name, restored
from vaultkeeper.wording import counted, listed, unexpected

if TYPE_CHECKING:
    from vaultkeeper.config.loaders import LoadedFile

DESKTOP = "desktop"


class Failure(NamedTuple):
    """A channel that an alert did not reach. The watcher records it, and every pass reports it."""

    channel: str  # a name that is safe to show
    cause: str


def problems_at_start(vault: Vault, gathered: Gathered, now: float) -> list[Problem]:
    """What a person who starts a conversation should know. It takes no lock, stores nothing and rarely parses.

    What is cheap to find is found now, and the rest is as the last pass left it.
    """
    agent = with_room(vault, gathered.agent)
    locked = Locked(vault, gathered.history, now)
    snapshot = layers_snapshot(locked, agent, gathered.readings, gather_signs(vault, agent), is_quick=True)
    past = locked.history.of(agent)
    text = gathered.readings[agent.notes_layer].text or ""
    depth: Depth = "layers"
    if (
        gathered.states["notes"] != "ok"
        or gathered.are_notes_flawed
        or not agent.notes_budget.fits(text)
        or notes_may_be_damaged(agent, past, text)
        or any(problem.basis in ("failures", "notes", "present_or_missing_notes") for problem in past.problems)
    ):
        depth = "notes"
        snapshot = with_notes(locked, snapshot, seeks_links=False)
        # What a pass failed to write can't be seen by reading.
        if not snapshot.failures and any(problem.basis == "failures" for problem in past.problems):
            snapshot = snapshot._replace(failures=None)
    problems = {
        "config": config_problems(vault),
        "silent watcher": StatusNote(vault).dead_watcher(now),
        "state": state_problems(vault),
    }
    if agent.model and past.models and agent.model not in past.models:
        from vaultkeeper.features.purge.checks import model_changes

        problems["model"] = model_changes(vault.config.agents, locked.history)
    report = observe(Snapshot(vault.config, [snapshot], problems), checks(depth), locked.history, now)[0]
    # Whoever starts a conversation is about to end its idleness.
    return [problem for problem in report.about({None, agent.name}).open_problems if problem.code != "idle"]


def layers_snapshot(
    locked: Locked, agent: Agent, readings: Mapping[Layer, Reading], signs: Signs, *, is_quick: bool = False
) -> AgentSnapshot:
    """The parts that need no parser."""
    caps, loaded = caps_and_loaded(locked, agent, readings, is_quick=is_quick)
    pasts = pasts_of(agent, locked.history)
    return tracking_snapshot(locked, agent, readings)._replace(caps=caps, signs=signs, loaded=loaded, pasts=pasts)


def caps_and_loaded(
    locked: Locked, agent: Agent, readings: Mapping[Layer, Reading], *, is_quick: bool = False
) -> "tuple[list[Budget], list[LoadedFile]]":
    caps = [*total_cap(agent), *hook_cap(locked.vault, agent, locked.now)]
    loaded = loaded_files(locked.vault, agent, readings[agent.notes_layer].text or "")
    if not is_quick:  # there may be hundreds of skills, and they give no problem
        loaded += descriptions(locked.vault, agent)
    return caps, loaded


def with_notes(
    locked: Locked, snapshot: AgentSnapshot, failures: Sequence[Problem] = (), *, seeks_links: bool = True
) -> AgentSnapshot:
    from vaultkeeper.vault.notes import read_notes

    vault = locked.vault
    agent = snapshot.agent
    failures = list(failures)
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
            from vaultkeeper.features.rotation.planning import plan_rotation
            from vaultkeeper.features.rotation.rotating import VaultLookups

            rotation, after = plan_rotation(notes, VaultLookups(locked, agent, seeks_links=seeks_links))
            snapshot = snapshot._replace(due=DueRotation(after.text, rotation.moves, rotation.linked, rotation.held))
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
    except CutShortError as error:
        title, advice = "a pass was cut short", str(error)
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


def channel_key(url: str) -> str:
    return Grant("contact", url).key


def read_failures(state: State) -> dict[str, Failure]:
    return {key: restored(Failure, each) for key, each in state.read("alerts").get("failures", {}).items()}


def store_failures(state: State, failures: Mapping[str, Failure]) -> None:
    state.write("alerts", {"failures": by_name(failures)})


def alert_problems(vault: Vault) -> list[Problem]:
    alerts = vault.config.alerts
    keys = {channel_key(url) for url in (*alerts.urls, alerts.ping) if url}
    if alerts.desktop:
        keys.add(DESKTOP)
    problems = []
    for key, (channel, cause) in read_failures(vault.state).items():
        advice = (
            f"The cause: {cause}. Try it with `vaultkeeper alerts test`, or turn it off under `alerts` in the config."
        )
        if key in keys:
            problems.append(Problem("alert", "warning", None, key, f"alerts do not reach {channel}", advice))
    return problems


def check_failures(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    yield from snapshot.failures or ()
    if history.undone:
        yield snapshot.notice("After the undo, the watcher leaves these notes alone until the next `vaultkeeper run`.")


def check_leftovers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    assert snapshot.leftovers
    held, linked, late, recovered, copies, _ = snapshot.leftovers
    for path in held:
        title = f"a program still writes to the old copy of {path}"
        advice = "What it writes is put back on each pass. Restart it, or have it reopen the note for each write."
        yield snapshot.problem("conflict", f"held {path}", title, advice, severity="warning")
    for path in linked:
        title = f"{path} had a hard link, which now leads to its old copy"
        advice = "What is written there is put back for 30 days. Replace the hard link by a symbolic one."
        yield snapshot.problem("conflict", f"held {path}", title, advice, severity="warning")
    for path in late:
        yield snapshot.notice(f"Text that was written to the old copy of {path} is put back by the next pass.")
    if recovered:
        title = "text that was written during a change could not be put back"
        advice = f"It is safe in {listed(recovered, 3)}. Copy what you need, then delete that note."
        yield snapshot.problem("conflict", "recovered", title, advice, weight=len(recovered), link=recovered[-1])
    if copies:
        title = f"sync has left {counted(len(copies), 'conflict copy')}"
        advice = (
            f"The agent does not see {listed(copies, 3)}. Move what you need to the original, then delete the copy."
        )
        yield snapshot.problem(
            "conflict", "copies", title, advice, severity="warning", weight=len(copies), link=copies[0]
        )
