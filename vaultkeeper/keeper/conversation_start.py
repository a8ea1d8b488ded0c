"""What a person who starts a conversation should know. It takes no lock, stores nothing and rarely needs a parser."""

from vaultkeeper.features.activity.signs import gather_signs
from vaultkeeper.features.damage.tracking import notes_may_be_damaged
from vaultkeeper.features.prompt.context import Gathered
from vaultkeeper.inbox.status_note import StatusNote
from vaultkeeper.keeper.features import Depth, checks
from vaultkeeper.keeper.observe import observe
from vaultkeeper.keeper.snapshot_reading import config_problems, layers_snapshot, state_problems, with_notes
from vaultkeeper.report import Problem
from vaultkeeper.snapshot import Snapshot
from vaultkeeper.sources.loading import with_room
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.locked import Locked


def problems_at_start(vault: Vault, gathered: Gathered, now: float) -> list[Problem]:
    """Those that are cheap to find as they are now, and the others as the last pass left them."""
    agent = with_room(vault, gathered.agent)
    locked = Locked(vault, gathered.history, now)
    snapshot = layers_snapshot(locked, agent, gathered.readings, gather_signs(vault, agent))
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
