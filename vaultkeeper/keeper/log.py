"""A report for the alerts and the log, which leave the vault. It names sections, and quotes no text of a note.

A message has a note's text only in double quotes, as `wording.quoted` gives it. So what is not known to be the name
of a section is left out, whichever message it is in.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from vaultkeeper.report import Problem, Report
from vaultkeeper.vault.state import State
from vaultkeeper.wording import cause, counted, printable, quoted

LOG_NAME = "vaultkeeper.log"  # in the local state
_LEFT_OUT = "[see the status note]"
_QUOTE = r'"[^"]*"'

Line = tuple[str, str]  # the level and the text


def without_text(report: Report) -> Report:
    names = _section_names(report)
    problems = [
        each._replace(title=without_quotes(each.title, names), advice=without_quotes(each.advice, names))
        for each in report.problems
    ]
    agents = []
    for agent in report.agents:
        done = [each._replace(label=without_quotes(each.label, names)) for each in agent.done]
        agents.append(agent._replace(done=done))
    return replace(report, problems=problems, agents=agents, notices=[])


def without_quotes(message: str, names: Collection[str] = ()) -> str:
    """All from the first quote to the last goes, since the quoted text may have quotation marks of its own."""
    others = message
    for name in names:
        others = others.replace(name, " " * len(name))
    if '"' not in others:
        return message
    return message[: others.index('"')] + _LEFT_OUT + message[others.rindex('"') + 1 :]


def _section_names(report: Report) -> set[str]:
    """Each in its quotation marks."""
    names = {quoted(name) for problem in report.problems for name in problem.sections}
    for agent in report.agents:
        for notes in (agent.notes, *agent.more_notes):
            names.update(quoted(section.title) for section in notes.sections)
        for cut in agent.not_sent:
            names.update(re.findall(_QUOTE, cut.what) or [quoted(cut.what)])
    return names


def pass_lines(report: Report, problems: Iterable[Problem]) -> list[Line]:
    lines: list[Line] = []
    for agent in report.agents:
        if agent.notes.rotated:
            lines.append(("INFO", f"Rotated {counted(agent.notes.rotated, 'entry')} from {agent.notes.path}."))
        for done in reversed(agent.done):
            line = "INFO", f"{done.label}."
            if done.at == report.at and done.kind != "rotation" and line not in lines:
                lines.append(line)
    return lines + [(problem.severity.upper(), f"{problem.message} [{problem.id}]") for problem in problems]


def write_log(state: State, lines: list[Line]) -> str | None:
    """What went wrong, if anything. The file is reopened each time, as other processes rotate it too."""
    if not lines:
        return None
    from loguru import logger  # slow to load

    logger.remove()
    try:
        state.make_folder()
        layout = "{time:YYYY-MM-DD HH:mm:ss} {level: <7} {message}"
        path = str(state.folder / LOG_NAME).replace("{", "{{").replace("}", "}}")  # loguru takes it as a template
        logger.add(path, format=layout, rotation="1 MB", retention=3, encoding="utf-8", catch=False)
        for level, text in lines:
            logger.log(level, "{}", printable(text))
        logger.remove()
    except OSError as error:
        return f"The log in {state.folder} can't be written ({cause(error)})."
    return None
