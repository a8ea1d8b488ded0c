"""Files that have moved are followed at once. One proposal corrects the config for all of them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vaultkeeper.config import schema
from vaultkeeper.config.settings import CONFIG_NAMES
from vaultkeeper.report import Problem, Proposal, Setting
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.vault.places import Following
from vaultkeeper.vault.reading import config_files
from vaultkeeper.wording import counted, listed

_PATH_KEYS = ("notes", "charter", "heartbeat", "jsonl", "claude_code", "path", "search")


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> tuple[Following, list[Setting]]:
    """With the settings that correct the config."""
    following = locked.vault.following
    if not following.followed:
        return following, []
    settings = list(_corrections(locked.vault, written_config(locked.vault)))
    for key in ("archive", "status_note"):
        if (real := getattr(following.config, key)) != getattr(following.as_written, key):
            settings.append(Setting((key,), real))
    return following, settings


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Problem | Proposal]:
    following, settings = snapshot.part(read)
    if not following.followed:
        return
    causes = {
        max((old for old in following.moves if f"{path}/".startswith(f"{old}/")), key=len)
        for path in following.followed
    }
    moves = [f"{old} is now {following.moves[old]}" for old in sorted(causes)]
    advice = (
        f"{listed(moves, 3)}. vaultkeeper follows that on this machine, but the config still has the old place. "
        "Accept the proposal to correct it, and tell any agent that opens these files itself."
    )
    if guessed := sorted(following.guessed):
        advice += f" Until then {listed(guessed, 3)} will not be changed, since a sync's move looks like a backup."
    problem = Problem("moved", "warning", None, "", "files that the config names have moved", advice, len(causes))
    yield problem
    for old in following.recreated:
        new = following.followed[old]
        advice = (
            f"The memory is in {new}, and {old} is not read. Copy its text there, and give its writer the new path."
        )
        yield Problem("moved", "error", None, old, f"something still writes to {old}", advice, link=old)
    label = f"Correct {counted(len(following.followed), 'path')} in the config: {listed(moves, 3)}."
    text = "\n".join(f"{old} → {new}" for old, new in sorted(following.followed.items()))
    proposal = Proposal("follow_move", None, CONFIG_NAMES[0], label, text, suggested=not guessed, remedies=problem.id)
    yield proposal._replace(done="Corrected the paths of moved files in the config", settings=settings)


def written_config(vault: Vault) -> Any:
    """As plain data. Where there is no sound file, only the agents' notes."""
    from vaultkeeper.config.editing import parse

    if (names := config_files(vault.root)) and not vault.config_error:
        return parse(vault.read(names[0]))[0]
    return {"agents": {agent.name: {"notes": agent.notes} for agent in vault.following.as_written.agents}}


def _corrections(vault: Vault, data: object, *place: str) -> Iterator[Setting]:
    """Where each path is written, so that one under `defaults` is corrected there."""
    if isinstance(data, dict):
        for key, value in data.items():
            if key != "where":
                yield from _corrections(vault, value, *place, key)
    elif data and (place[-1] in _PATH_KEYS or place[-2:-1] in (("layers",), ("more_notes",))):
        corrected = [_real(vault, each) for each in data] if isinstance(data, list) else _real(vault, str(data))
        if corrected != data:
            yield Setting(place, corrected)


def _real(vault: Vault, written: str) -> str:
    path = written
    whole = Path(os.path.normpath(vault.root / schema.path(written)))
    if whole.is_relative_to(vault.root):
        path = whole.relative_to(vault.root).as_posix()
    return vault.following.followed.get(path, written)
