"""A report for the alerts and the log, which leave the vault. It names sections, and quotes no text of a note.

A message has a note's text only in double quotes, as `wording.quoted` gives it. So what is not known to be the name
of a section is left out, whichever message it is in.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from vaultkeeper.report.model import Report
from vaultkeeper.wording import quoted

_LEFT_OUT = "[see the status note]"
_QUOTE = r'"[^"]*"'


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
