"""What needs the owner's consent on this machine: commands, URLs, a model, and paths that lead out of the vault."""

import glob
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from vaultkeeper.config.settings import Agent, Config, Layer, is_inside
from vaultkeeper.errors import NoteError
from vaultkeeper.markdown.text import digest
from vaultkeeper.note.archive import Archive

Action = Literal["run", "contact", "read", "write", "load"]
IMPLIED_SEARCH = "search beside the notes"  # the owner did not ask for it, so only a search says that it lacks trust


class UntrustedError(NoteError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} leads outside the vault and is not trusted. Review it with `vaultkeeper trust`.")


class Grant(NamedTuple):
    action: Action
    target: str  # the arguments as JSON, a URL, or a real path
    detail: str = ""  # whatever else decides what it does

    @property
    def key(self) -> str:
        """What the state holds: a digest, since a URL may be a secret."""
        return digest(json.dumps(self), 32)


def command_grant(argv: Sequence[str]) -> Grant:
    return Grant("run", json.dumps(argv, ensure_ascii=False))


def remote_grant(layer: Layer) -> Grant:
    if layer.honcho:
        url, workspace, peer, key_env, target = layer.honcho
        detail = f"Honcho peer {peer}"
        if target:
            detail += f" about {target}"
        detail += f" in {workspace}"
        if key_env:
            detail += f", sending ${key_env}"
        return Grant("contact", url, detail)
    if layer.url:
        return Grant("contact", layer.url)
    return command_grant(layer.command or ())


def path_grant(root: Path, setting: str, action: Action) -> Grant:
    """For a glob, the target is the folder in which it starts."""
    start = len(setting)
    if action != "write" and not os.path.lexists(root / setting) and (wildcard := re.search(r"[^/]*[*?\[]", setting)):
        start = wildcard.start()
    return Grant(action, os.path.realpath(root / setting[:start]), setting[start:])


def model_grant(root: Path, name: str) -> Grant:
    """The target is the real path of a folder, or else a name on the hub."""
    folder = root / os.path.expanduser(name)
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not os.path.lexists(folder):
        return Grant("load", name)
    return Grant("load", os.path.realpath(folder))


def wanted_grants(
    root: Path, config: Config, archive_of: Callable[[Agent], Archive]
) -> dict[Grant, tuple[str | None, str]]:
    """Each with the agent and the setting that asks for it."""
    wanted: dict[Grant, tuple[str | None, str]] = {path_grant(root, config.status_note, "write"): (None, "status_note")}
    wanted |= {Grant("contact", url): (None, "alerts.urls") for url in config.alerts.urls}
    if config.alerts.ping:
        wanted[Grant("contact", config.alerts.ping)] = None, "alerts.ping"
    if config.search_model:
        wanted[model_grant(root, config.search_model)] = None, "search_model"

    @cache
    def stays_inside(path: str) -> bool:
        """For certain, as no link lies on its way. In a fleet, resolving every path would be slow."""
        folder, _, name = path.rpartition("/")
        return name != ".." and (not folder or stays_inside(folder)) and not _is_link(f"{root}/{path}")

    for agent in config.agents:
        archive = archive_of(agent)
        for grant, setting in _agent_grants(root, archive, agent, lambda path: is_inside(path) and stays_inside(path)):
            wanted.setdefault(grant, (agent.owner or agent.name, setting))
    return {
        grant: asker
        for grant, asker in wanted.items()
        if grant.action in ("run", "contact", "load") or not Path(grant.target).is_relative_to(root)
    }


def _agent_grants(
    root: Path, archive: Archive, agent: Agent, is_plain: Callable[[str], bool]
) -> Iterator[tuple[Grant, str]]:
    usage = agent.usage and (agent.usage.jsonl or agent.usage.claude_code)
    paths: list[tuple[str | None, Action, str]] = [
        (agent.notes, "write", "notes"),
        (archive.folder, "write", "archive"),
        (agent.charter, "write", "charter"),
        (agent.heartbeat, "read", "heartbeat"),
        (usage, "read", "usage"),
    ]
    paths += [(path, "read", IMPLIED_SEARCH if path == agent.implied_search else "search") for path in agent.search]
    yield from (
        (path_grant(root, path, action), setting) for path, action, setting in paths if path and not is_plain(path)
    )
    if agent.judge:
        yield command_grant(agent.judge), "judge"
    for layer in agent.layers:
        setting = f"layer {layer.name}"
        if not layer.path:
            yield remote_grant(layer), setting
            continue
        yield path_grant(root, layer.path, "read"), setting
        if "**" not in layer.path:
            for link in glob.glob(layer.path, root_dir=root):
                if os.path.islink(root / link):
                    yield path_grant(root, link, "read"), setting


def _is_link(path: str) -> bool:
    """Unlike `os.path.islink`, also for a junction on Windows."""
    try:
        return bool(os.readlink(path))
    except (OSError, ValueError):
        return False
