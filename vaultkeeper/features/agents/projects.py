"""A folder that has no config, opened as if `init` had written one."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from vaultkeeper.config.schema import build_config
from vaultkeeper.config.settings import Config
from vaultkeeper.config.trust import Grant
from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.features.agents.layouts import Found, instruction_agents, name_for
from vaultkeeper.report import AgentReport, Report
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
    except NoConfigError as error:
        from vaultkeeper.features.agents.discovery import Discovery

        discovery = Discovery(find_project(given))
        if not (agents := [each for each in discovery.found if each.is_adopted]):
            raise VaultkeeperError("\n".join([str(error), *discovery.troubles])) from None
        return FoundVault(discovery.root, agents), discovery.troubles


def projects_of(vault: Vault, report: Report) -> dict[str, list[AgentReport]]:
    """The agents by the folder of their project, both worst first. Empty for a config that is not just of projects."""
    if isinstance(vault, FoundVault):
        folders = vault.projects
    else:
        folders = {}
        for agent in vault.config.owners:
            top = project_of(vault.root / (agent.charter or agent.notes))
            if top and vault.root in top.parents:
                folders[agent.name] = top.relative_to(vault.root).as_posix()
            elif agent.loader == "claude-code":  # its memory, or the user's own instructions
                folders[agent.name] = agent.name
        if len(folders) < len(vault.config.owners) or all(name == folder for name, folder in folders.items()):
            return {}
    troubled = {problem.agent for problem in report.open_problems}
    projects: dict[str, list[AgentReport]] = {}
    for each in sorted(report.agents, key=lambda a: (not a.not_sent, a.name not in troubled, -a.turn_chars)):
        projects.setdefault(folders[each.name], []).append(each)
    return projects


def by_project(report: Report, projects: dict[str, list[AgentReport]]) -> Report:
    """One agent for each project, under its name: the worst, with the files and the cuts of the others."""
    rows = {}
    names: dict[str, str] = {}
    for folder, agents in projects.items():
        name = name_for(PurePosixPath(folder))
        if name in rows:
            name = f"./{folder}"
        names |= {agent.name: name for agent in agents}
        notes = [notes for agent in agents for notes in (agent.notes, *agent.more_notes)]
        not_sent = [each for agent in agents for each in agent.not_sent]
        rows[name] = agents[0]._replace(name=name, more_notes=notes[1:], not_sent=not_sent)

    def renamed(findings: list[Any]) -> list[Any]:
        return [each._replace(agent=names.get(each.agent)) for each in findings]

    return Report(report.at, renamed(report.problems), renamed(report.notices), [*rows.values()])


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
