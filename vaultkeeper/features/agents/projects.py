"""A folder that has no config, opened as if `init` had written one."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vaultkeeper.config.schema import build_config
from vaultkeeper.config.settings import Config
from vaultkeeper.config.trust import Grant
from vaultkeeper.features.agents.layouts import Found, instruction_agents
from vaultkeeper.vault.folder import ConfigError, NoConfigError, UnwrittenVault, Vault, find_root
from vaultkeeper.vault.git import project_of
from vaultkeeper.vault.reading import config_files
from vaultkeeper.vault.state import State


class FoundVault(UnwrittenVault):
    """Nothing is written in it or remembered of it."""

    def __init__(self, root: Path, agents: Sequence[Found]) -> None:
        config = build_config({"agents": {each.name: each.settings for each in agents}}, root)
        if not isinstance(config, Config):
            raise ConfigError([mistake.text for mistake in config])
        super().__init__(Vault(root, State(root), config))
        self.projects = {each.name: str(each.project) for each in agents}

    def trusts(self, grant: Grant) -> bool:
        """The folder of a runtime's own memory, but nothing to which a link leads."""
        outside = [Path(each.notes).parent.resolve() for each in self.config.agents if os.path.isabs(each.notes)]
        return any(map(Path(grant.target).is_relative_to, outside))


def find_project(given: str | None) -> Path:
    """Like `find_root`, but in a repository with instructions at its top, a working folder stands for all of it."""
    root = find_root(given)
    top = project_of(root)
    if top and not given and not config_files(root) and any(instruction_agents(top, PurePosixPath(), is_top=True)):
        return top
    return root


def open_or_discover(given: str | None) -> tuple[Vault, list[str]]:
    """With what could not be looked at."""
    try:
        return Vault.open(given), []
    except NoConfigError:
        from vaultkeeper.features.agents.discovery import discover

        root = find_project(given)
        found, troubles = discover(root)
        if not (agents := [each for each in found if each.is_adopted]):
            raise
        return FoundVault(root, agents), troubles


def open_for_conversation(folder: Path) -> Vault | None:
    """The instructions from the top of the project down to the folder. It must be quick, so nothing is searched."""
    root = project_of(folder) or folder
    inner = PurePosixPath(folder.relative_to(root).as_posix())
    agents: dict[Path, Found] = {}
    for each in (*reversed(inner.parents), inner):
        for agent in instruction_agents(root, each, is_top=not each.parts):
            agent.name = f"{(root / each).name[:45]}-{agent.settings['loader']}"
            if agent.evidence:
                agents.setdefault((root / agent.notes).resolve(), agent)
    if not agents:
        return None
    vault = FoundVault(root, list(agents.values()))
    vault.state = State(root)  # it remembers what a conversation was sent
    return vault
