"""Files that have moved are followed at once. One proposal corrects the config for all of them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from vaultkeeper.config.schema import Place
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
    return locked.vault.following, _corrected_settings(locked.vault)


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


def _corrected_settings(vault: Vault) -> list[Setting]:
    following = vault.following
    if not following.followed:
        return []
    from vaultkeeper.config.editing import parse

    names = config_files(vault.root)
    real = following.config
    written = following.as_written
    data: object = {"agents": {agent.name: {"notes": agent.notes} for agent in written.agents}}
    if names and not vault.config_error:
        data = parse(vault.read(names[0]))[0]
    settings = dict(_corrections(data, (), lambda path: following.followed.get(_plain(vault.root, path), path)))
    for key in ("archive", "status_note"):
        if getattr(real, key) != getattr(written, key):
            settings[key,] = getattr(real, key)
    return [Setting(place, value) for place, value in settings.items()]


def _corrections(data: object, place: Place, real: Callable[[str], str]) -> Iterator[tuple[Place, object]]:
    """Where each path is written, so that one under `defaults` is corrected there."""
    if isinstance(data, Mapping):
        for key, value in data.items():
            if key != "where":
                yield from _corrections(value, (*place, key), real)
    elif data and (place[-1] in _PATH_KEYS or place[-2:-1] in (("layers",), ("more_notes",))):
        corrected = [*map(real, data)] if isinstance(data, list) else real(str(data))
        if corrected != data:
            yield place, corrected


def _plain(root: Path, written: str) -> str:
    from vaultkeeper.config import schema

    whole = Path(os.path.normpath(root / schema.path(written)))
    return whole.relative_to(root).as_posix() if whole.is_relative_to(root) else written
