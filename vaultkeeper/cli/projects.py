"""How `check` shows a project, and a folder of projects."""

from vaultkeeper.cli import say
from vaultkeeper.features.agents.projects import FoundVault
from vaultkeeper.keeper.run import PassResult
from vaultkeeper.report import AgentReport, Report


def worst_first(report: Report) -> list[AgentReport]:
    troubled = {problem.agent for problem in report.open_problems}
    return sorted(report.agents, key=lambda a: (not a.not_sent, a.name not in troubled, -a.turn_chars))


def show_projects(vault: FoundVault, report: Report) -> bool:
    """One row for each project, with its worst agent. False if there is only one project."""
    rows: dict[str, AgentReport] = {}
    for agent in report.agents:
        rows.setdefault(vault.projects[agent.name], agent)
    if len(rows) < 2:
        return False
    width = max(map(len, rows))
    for name, agent in rows.items():
        state = "OK"
        if problems := report.about({agent.name}).open_problems:
            path = (problems[0].link or agent.notes.path).removeprefix(f"{name}/")
            state = f"{path} is cut" if agent.not_sent else f"{path}: {problems[0].title}"
        say(f"{name:{width}}  {agent.turn_chars:9,} characters a turn  {state}")
    say("`vaultkeeper check FOLDER` says more of one project.")
    return True


def show_loaded(result: PassResult) -> None:
    """Each file once, though a subagent is sent it too."""
    shown = set()
    for snapshot in result.snapshots.values():
        loader = snapshot.agent.runtime
        for file in snapshot.loaded:
            if loader and (loader.name, file.path) not in shown:
                shown.add((loader.name, file.path))
                start, end = file.dropped
                cut = f" ({end - start:,} more are cut)" if start < end else ""
                say(f"{loader.name:12} loads {file.chars:9,} characters of {file.path}{cut}")
