"""What one channel is told after a pass, given what it has heard before. Pure."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultkeeper.report import NotSent, Problem, Report, problem_id
from vaultkeeper.wording import DAY, WEEK, capitalised, counted, listed, printable

LONGEST_BODY = 1900  # bytes: ntfy refuses more than 4,096, and Discord more than 2,000 characters
REMINDERS = (DAY, 3 * DAY, WEEK)  # after the alert
_MOST_IN_FULL = 3
_UNSTEADY = re.compile(r'"|\d[\d,]*')


class Findings(NamedTuple):
    place: str
    problems: Sequence[Problem]
    not_sent: Mapping[str | None, Sequence[NotSent]] = {}  # by agent
    suggestions: int = 0
    paused: Collection[str] = ()
    layers: Mapping[str, Sequence[str]] = {}  # by agent


class Heard(NamedTuple):
    """A problem that was alerted at once."""

    headline: str
    severity: str
    at: float
    reminders: int = 0  # how many of them have passed
    code: str = ""
    agent: str | None = None
    cuts: Sequence[str] = ()
    dismissed: bool = False


class Told(NamedTuple):
    """All that one channel has heard."""

    problems: Mapping[str, Heard] = {}  # by id
    week_start: float | None = None  # the next summary is due a week later
    address: str = ""  # as the config gave it, to reach the channel once it has left the config
    layers: Mapping[str, Sequence[str]] = {}  # by agent


class Message(NamedTuple):
    title: str
    body: str


def findings_of(place: str, report: Report) -> Findings:
    not_sent: dict[str | None, Sequence[NotSent]] = {agent.name: agent.not_sent for agent in report.agents}
    suggestions = sum(proposal.suggested for proposal in report.proposals)
    paused = [agent.name for agent in report.agents if agent.paused]
    layers = {agent.name: [layer.name for layer in agent.layers] for agent in report.agents}
    return Findings(place, report.problems, not_sent, suggestions, paused, layers)


def alert(findings: Findings, told: Told, now: float) -> tuple[Message | None, Told]:
    """What can't wait for the summary, if anything, and what the channel has heard once that arrives."""
    begun = []
    dismissed = []
    reminded = []
    after = {}
    # A problem that the pass only carried over can't begin.
    known = [each for each in findings.problems if each.id in told.problems or not each.is_unconfirmed]
    for problem in sorted(known, key=lambda each: (not _is_loss(each), each.severity != "error")):
        last = told.problems.get(problem.id)
        cuts = _cuts(problem, findings)
        heard = Heard(problem.headline, problem.severity, now, 0, problem.code, problem.agent, cuts)
        due = max(last.reminders, sum(now - last.at >= wait for wait in REMINDERS)) if last else 0
        if problem.dismissed:
            if _is_loss(problem):  # an agent can tick a box too
                after[problem.id] = heard._replace(dismissed=True)
                if not (last and last.dismissed):
                    dismissed.append(problem)
        elif not problem.is_unconfirmed and _is_urgent(problem, cuts) and _is_news(heard, last):
            begun.append(problem)
            if last and cuts and last.severity == heard.severity:  # a wider cut does not start the reminders anew
                heard = heard._replace(at=last.at, reminders=due, cuts=sorted({*last.cuts, *cuts}))
            after[problem.id] = heard
        elif last:
            if due > last.reminders and problem.severity == "error":
                reminded.append(problem)
            after[problem.id] = last._replace(reminders=due)
    removed = _removed_layers(findings, told)
    lines = [
        *removed.values(),
        *(f"Dismissed: {each.headline}. If that tick was not yours, check the note." for each in dismissed),
        *(each.message for each in begun[:_MOST_IN_FULL]),
        *_by_cause(begun[_MOST_IN_FULL:]),
        *(f"Still: {line}" for line in _by_cause(reminded)),
        *_cleared(findings, told, removed),
    ]
    told = told._replace(problems=after, layers={**told.layers, **findings.layers})
    if not lines:
        return None, told
    verdict = "a loss was dismissed" if dismissed else "all clear"
    if removed:
        verdict = "a layer was removed"
    if standing := sum(not each.dismissed for each in known):
        verdict = counted(standing, "problem")
    return Message(f"{findings.place}: {verdict}", _fitted(lines)), told


def summary(findings: Findings, told: Told, now: float) -> tuple[Message | None, Told]:
    """Once a week, all that stands and is not being repeated. A week with nothing to say sends nothing."""
    if told.week_start is None or told.week_start > now:  # the clock may have been set back
        return None, told._replace(week_start=now)
    if now - told.week_start < WEEK:
        return None, told
    recent = {key for key, heard in told.problems.items() if now - heard.at < REMINDERS[-1] + DAY}
    standing = [each for each in findings.problems if not each.dismissed and each.id not in recent]
    lines = [*_by_cause(sorted(standing, key=lambda each: each.severity != "error"))]
    told = told._replace(week_start=now)
    if not lines:
        return None, told
    if findings.suggestions:
        lines.append(f"The status note has {counted(findings.suggestions, 'suggestion')} to tick.")
    return Message(f"{findings.place}: weekly summary", _fitted(lines)), told


def switched_off(place: str) -> Message:
    body = "This channel was taken out of the config, and hears nothing more. If you did not do that, put it back."
    return Message(f"{place}: alerts switched off", body)


def cut_to_bytes(text: str, most: int) -> str:
    data = text.encode()
    return text if len(data) <= most else data[: most - 3].decode(errors="ignore") + "…"


def _is_loss(problem: Problem | Heard) -> bool:
    return problem.code == "durable_lost"


def _cuts(problem: Problem, findings: Findings) -> list[str]:
    """What the agent is not sent. A name stays the same as the cut deepens and as lines shift."""
    if problem.code != "over_budget":
        return []
    not_sent = findings.not_sent.get(problem.agent, ())
    return sorted({f"{each.layer}: {_UNSTEADY.sub('', each.place or each.what)}" for each in not_sent})


def _is_urgent(problem: Problem, cuts: Sequence[str]) -> bool:
    """A stale layer is only a warning, but its job has stopped, and what that would write is in no prompt."""
    return problem.severity == "error" or bool(cuts) or problem.code in ("durable_lost", "layer", "watcher")


def _is_news(heard: Heard, last: Heard | None) -> bool:
    if last is None or last.dismissed or (heard.severity == "error" and last.severity != "error"):
        return True
    knows_its_cuts = bool(last.code)  # a migrated record has neither
    return knows_its_cuts and not set(heard.cuts) <= set(last.cuts)


def _removed_layers(findings: Findings, told: Told) -> dict[str, str]:
    """A line for each, by the id of its problem. An agent can tick that box too."""
    lines = {}
    for agent, layers in findings.layers.items():
        for name in told.layers.get(agent, ()):
            if name not in layers:
                line = f"Removed: the {name} of {capitalised(agent)}. If that was not you, undo it in the status note."
                lines[problem_id("layer", agent, name)] = line
    return lines


def _cleared(findings: Findings, told: Told, removed: Collection[str]) -> Iterator[str]:
    present = {each.id for each in findings.problems}
    # A loss gets another id when more is lost.
    still_losing = {each.agent for each in findings.problems if _is_loss(each) and not each.dismissed}
    for key, heard in told.problems.items():
        if key in present or key in removed or heard.dismissed or heard.agent in findings.paused:
            continue
        if not _is_loss(heard):
            yield f"Cleared: {heard.headline}."
        elif heard.agent not in still_losing:
            yield f"Answered: {heard.headline}. The text was put back, archived or given up."


def _by_cause(problems: Sequence[Problem]) -> Iterator[str]:
    """One line for the agents that have the same problem."""
    for title in dict.fromkeys(problem.title for problem in problems):
        names = dict.fromkeys(capitalised(each.agent) for each in problems if each.agent and each.title == title)
        yield printable(f"{listed([*names])}: {title}." if names else f"{capitalised(title)}.")


def _fitted(lines: Sequence[str]) -> str:
    """As many as fit, and the number of the others. No one line may take the room of all."""
    kept: list[str] = []
    room = LONGEST_BODY - 50
    longest = LONGEST_BODY // (min(len(lines), _MOST_IN_FULL) + 1)
    for whole in lines:
        line = cut_to_bytes(whole, longest)
        room -= len(line.encode()) + 1
        if room < 0:
            return "\n".join([*kept, f"And {len(lines) - len(kept):,} more: see the status note."])
        kept.append(line)
    return "\n".join(kept)
