"""How `check` shows a project, and a folder of projects."""

from vaultkeeper.cli import say
from vaultkeeper.inbox.agents import bar
from vaultkeeper.keeper.run import PassResult
from vaultkeeper.report import AgentReport
from vaultkeeper.sources.loading import project_of
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.git import repository_of
from vaultkeeper.wording import capitalised, excerpt


def worst_first(result: PassResult) -> list[AgentReport]:
    troubled = {problem.agent for problem in result.report.open_problems}
    return sorted(result.report.agents, key=lambda a: (not a.not_sent, a.name not in troubled, -a.turn_chars))


def show_projects(vault: Vault, result: PassResult) -> bool:
    """One row for each project, with its worst agent. False if the folder holds no projects."""
    rows: dict[str, AgentReport] = {}
    has_projects = False
    for agent in worst_first(result):
        name = agent.name
        top = repository_of(project_of(vault, result.snapshots[name].agent))
        if top and vault.root in top.parents:
            name = top.relative_to(vault.root).as_posix()
            has_projects = True
        rows.setdefault(name, agent)
    if not has_projects:
        return False
    width = max(map(len, rows))
    for name, agent in rows.items():
        state = next((each.title for each in result.report.about({agent.name}).open_problems), "fits")
        say(f"{name:{width}}  {bar(agent.notes, 16)}  {agent.turn_chars:9,} characters a turn  {excerpt(state, 70)}")
    say("`vaultkeeper check FOLDER` says more of one project.")
    return True


def show_loaded(result: PassResult) -> None:
    for agent in result.report.agents:
        snapshot = result.snapshots[agent.name]
        if (loader := snapshot.agent.runtime) and snapshot.loaded:
            say(f"{loader.name} loads {agent.turn_chars:,} characters a turn for {capitalised(agent.name)}:")
            for file in snapshot.loaded:
                start, end = file.dropped
                say(f"  {file.chars:9,}  {file.path}" + (f", and cuts {end - start:,}" if start < end else ""))
