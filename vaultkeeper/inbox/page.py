"""The parts of the status note that the owner answers: "Needs you", "Suggestions" and "Done recently".

The status note, for a phone: the verdict, what needs the owner, suggestions, the fleet, and what was done.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from vaultkeeper.inbox.agents import agents_part
from vaultkeeper.inbox.boxes import NOT_CHECKED_ID, Box, Boxes, accepting
from vaultkeeper.inbox.callouts import Cause, callout, causes, clock, fold, lines, name, text
from vaultkeeper.markdown.escape import escaped, own_frontmatter, wikilink
from vaultkeeper.report import Done, Problem, Proposal, Report, Watcher, by_weight
from vaultkeeper.wording import DAY, WEEK, counted, day, excerpt, listed

_MOST_UNFOLDED = 3
_MOST_SUGGESTIONS = 5
_MOST_FOLDED = 40
_LONGEST_LABEL = 500
_UNDO_LASTS = 30 * DAY  # as long as the journal
# For the kinds where no answer is not the same as "no".
_DECLINING = {
    "keep_ruling": "No, let it leave with the log",
    "add_agent": "No, it is not an agent",
    "mark_rolling": "No, it is not a log",
    "purge": "No, keep it",
}
_FOR_ALL = {"put_back": "Put all {} back", "pause": "Pause all {}", "rarely_used": "All {} are rarely used"}


def colour(problems: Sequence[Problem]) -> str:
    return "danger" if any(problem.severity == "error" for problem in problems) else "warning"


class Inbox:
    def __init__(self, report: Report, boxes: Boxes, exists: Callable[[str], bool]) -> None:
        self._report, self._boxes, self._exists = report, boxes, exists
        self._proposals = by_weight(report.proposals)
        self._remedies: dict[str, list[Proposal]] = {problem.id: [] for problem in report.open_problems}
        for proposal in self._proposals:
            self._remedies.get(proposal.remedies, []).append(proposal)

    def needs_you(self, causes: Sequence[Cause]) -> list[str]:
        return ["## Needs you", *map(self._cause, causes)] if causes else []

    def suggestions(self) -> list[str]:
        others = [each for each in self._proposals if each.remedies not in self._remedies]
        agents = [*dict.fromkeys(each.agent for each in others)]
        for_all = {agent: line for agent in agents if (line := self._all_suggested(self._of(agent)))}
        first = [for_all.pop(agent) for agent in [*for_all][:_MOST_UNFOLDED]]
        # The remedy of a problem that was dismissed has been seen already.
        dismissed = {problem.id for problem in self._report.problems if problem.dismissed}
        shown = [each for each in others if each.remedies not in dismissed][: _MOST_SUGGESTIONS - len(first)]
        blocks = [lines([*first, *(self._proposal(each, names_agent=True) for each in shown)])]
        folds: list[str] = []
        for agent in agents:
            rest = [each for each in others if each.agent == agent and each.id not in self._boxes.drawn]
            title = f"{counted(len(rest), 'more suggestion')}{f' for {name(agent)}' if agent else ''}"
            folds += filter(None, [fold(title, lines(filter(None, [for_all.get(agent), self._many(rest)])))])
        blocks += [fold(f"{len(others) - len(shown):,} more suggestions", *folds)] if len(folds) > 2 else folds
        return ["## Suggestions", *blocks] if others else []

    def done_recently(self, stamp: float) -> list[str]:
        changes: dict[object, tuple[dict[str, None], list[Done]]] = {}
        for agent in self._report.agents:
            for done in (each for each in agent.done if stamp - each.at < _UNDO_LASTS):
                agents, steps = changes.setdefault(done.change or (agent.name, done.at), ({}, []))
                agents[agent.name] = None
                steps += [] if done in steps else [done]
        newest = sorted(changes.values(), key=lambda change: -change[1][0].at)
        # Rotation is routine. What a tick did must be seen, since an agent can tick too.
        asked = [each for each in newest if each[1][0].kind != "rotation" and stamp - each[1][0].at < WEEK]
        shown = asked[:_MOST_UNFOLDED]
        rest = [each for each in newest if each not in shown]
        rest = [
            e for n, e in enumerate(rest) if n < _MOST_FOLDED or e in asked or self._boxes.is_waiting(e[1][0].change)
        ]
        title = counted(len(rest), "more change" if shown else "change")
        blocks = [lines(self._done(*each) for each in shown), fold(title, lines(self._done(*each) for each in rest))]
        return ["## Done recently", *blocks] if newest else []

    def link(self, path: str | None) -> str:
        return f" → {wikilink(path)}" if path and self._exists(path) else ""

    def _cause(self, cause: Cause) -> str:
        first, *others = problems = cause.problems
        if not others:
            return callout(colour(problems), text(cause.headline), *self._problem(first))
        remedies = [remedy for problem in problems for remedy in self._remedies[problem.id]]
        has_one_agent = all(each.agent == first.agent for each in others)
        boxes = [self._some(remedies)] if has_one_agent else self._for_all_agents(remedies)
        boxes.append(self._dismissal(problems))
        agents = listed([*dict.fromkeys(name(each.agent) for each in problems if each.agent)], 15)
        whose = f"{name(first.agent)}: " if first.agent and not has_one_agent else ""
        advice = f"{agents}." if first.code == "idle" else f"{whose}{text(first.advice)}{self.link(first.link)}"
        each_one = (block for each in problems for block in (f"**{text(each.headline)}**", *self._problem(each)))
        blocks = advice, lines(filter(None, boxes)), fold("One by one", *each_one)
        return callout(colour(problems), text(cause.headline), *blocks)

    def _problem(self, problem: Problem) -> list[str]:
        remedies = [each for each in self._remedies[problem.id] if each.id not in self._boxes.drawn]
        shown, rest = self._some(remedies), [each for each in remedies if each.id not in self._boxes.drawn]
        boxes = lines(filter(None, [shown, self._dismissal([problem])]))
        return [text(problem.advice) + self.link(problem.link), boxes, fold(f"{len(rest):,} more", self._many(rest))]

    def _dismissal(self, problems: Sequence[Problem]) -> str:
        label = f"Dismiss all {len(problems):,}" if problems[1:] else "Dismiss"
        is_loss = any(each.code == "durable_lost" for each in problems)
        return self._boxes.line(Box("dismiss", [each.id for each in problems]), label + ": that was me" * is_loss)

    def _some(self, remedies: Sequence[Proposal]) -> str:
        return lines(filter(None, [self._all_suggested(remedies), *map(self._proposal, remedies[:_MOST_UNFOLDED])]))

    def _many(self, proposals: Sequence[Proposal]) -> str:
        shown = [each for n, each in enumerate(proposals) if n < _MOST_FOLDED or self._boxes.is_waiting(each.id)]
        unseen = len(proposals) - len(shown)
        return lines(
            [*map(self._proposal, shown), *([f"- {unseen:,} more come once these are answered."] * bool(unseen))]
        )

    def _for_all_agents(self, remedies: Sequence[Proposal]) -> list[str]:
        kinds = {kind: [each for each in remedies if each.kind == kind] for kind in _FOR_ALL}
        boxes = [self._boxes.line(accepting(e), _FOR_ALL[kind].format(len(e))) for kind, e in kinds.items() if e[1:]]
        return [*boxes, self._some([each for each in remedies if not kinds.get(each.kind, [])[1:]])]

    def _all_suggested(self, proposals: Sequence[Proposal]) -> str:
        suggested = [each for each in proposals if each.suggested]
        if len(suggested) < 2 or accepting(suggested).id in self._boxes.drawn:
            return ""
        agents = listed([*dict.fromkeys(name(each.agent) for each in suggested if each.agent)], 3)
        saves = sum(each.saves for each in suggested)
        label = f"**Do the {len(suggested):,} that are suggested{f' for {agents}' if agents else ''}**"
        return self._boxes.line(accepting(suggested), label + (f", freeing {saves:,} characters" if saves > 0 else ""))

    def _of(self, agent: str | None) -> list[Proposal]:
        return [each for each in self._proposals if each.agent == agent]

    def _proposal(self, proposal: Proposal, *, names_agent: bool = False) -> str:
        label = text(excerpt(proposal.label, _LONGEST_LABEL))
        if names_agent and proposal.agent and self._report.agents[1:] and name(proposal.agent) not in label:
            label = f"{name(proposal.agent)}: {label}"
        if proposal.kind == "purge":  # a label can't quote all of a long run
            label += self.link(proposal.path)
        line = self._boxes.line(accepting([proposal]), label + " *(suggested)*" * proposal.suggested)
        if declining := _DECLINING.get(proposal.kind):
            line += "\n    " + self._boxes.line(Box("decline", [proposal.id]), declining)
        return line

    def _done(self, agents: Iterable[str], steps: Sequence[Done]) -> str:
        first, paths = steps[-1], dict.fromkeys(path for step in steps for path in reversed(step.links))
        what = text(excerpt(first.label, _LONGEST_LABEL)) + (f", and {len(steps) - 1:,} more" if steps[1:] else "")
        if self._report.agents[1:] and paths:
            what = f"{listed([*map(name, agents)], 3)}: {what}"
        links = listed([wikilink(path) if self._exists(path) else escaped(path) for path in paths], 4)
        what += f"{f' → {links}' if links else ''} ({day(first.at)} {clock(first.at)})"
        return self._boxes.line(Box("undo", [first.change]), f"Undo: {what}") if first.change else f"- {what}"


_MOST_HEADLINES = 4


@dataclass
class StatusPage:
    report: Report
    stamp: float  # ages count up to it, so that the text changes only when the vault or the stamp does
    watcher: Watcher | None
    exists: Callable[[str], bool]
    boxes: Boxes
    hidden_gaps: Collection[str] = ()  # of "Not checked"

    def text(self) -> str:
        inbox, found = Inbox(self.report, self.boxes, self.exists), causes(self.report.open_problems)
        blocks = [self._verdict(found), *inbox.needs_you(found), *inbox.suggestions()]
        blocks += agents_part(self.report, self.stamp, self.exists)
        blocks += [self._notices(inbox), self._dismissed(), *inbox.done_recently(self.stamp)]
        return self._frontmatter() + "\n\n".join(filter(None, blocks)) + "\n"

    def _frontmatter(self) -> str:
        properties = {"state": "attention" if self.report.open_problems else "ok", "checked": _iso(self.stamp)}
        if self.watcher:
            properties |= {"watcher": self.watcher.host, "watcher_id": self.watcher.machine}
            properties |= {"watcher_until": _iso(self.watcher.until)} if self.watcher.until else {}
        return own_frontmatter("status", properties)

    def _verdict(self, found: list[Cause]) -> str:
        problems, until = self.report.open_problems, self.watcher and self.watcher.until
        cuts = [f"- **{text(agent.not_sent_headline)}**" for agent in self.report.agents if agent.not_sent]
        state = counted(len(found), "problem") if found else "Not all is sent" if cuts else "OK"
        title = f"{state} as of {clock(self.stamp)} on {day(self.stamp)}."
        kind = colour(problems) if found or cuts else "success"
        # A cut is named once, and a single cause stands right below.
        said = {("over_budget", agent.name) for agent in self.report.agents if agent.not_sent}
        others = [each for each in found if found[1:] and (each.problems[0].code, each.problems[0].agent) not in said]
        headlines = [f"- {text(cause.headline)}" for cause in others[:_MOST_HEADLINES]]
        headlines += [f"- and {len(unnamed)} more"] if (unnamed := others[_MOST_HEADLINES:]) else []
        remarks = []
        if until:
            date = "" if day(until) == day(self.stamp) else f" on {day(until)}"
            title += f" If it is past {clock(until)}{date}, vaultkeeper or sync has stopped."
        elif self.watcher:
            title, kind = f"{title} The watcher has stopped.", "warning" if kind == "success" else kind
            remarks.append(
                "Nothing is checked, and ticks wait, until the next `vaultkeeper run` or `vaultkeeper watch`."
            )
        else:
            remarks.append("No watcher is running, so ticks wait for the next `vaultkeeper run`.")
        remarks += [f"{counted(len(self.report.notices), 'notice')} below."] if self.report.notices else []
        return callout(kind, title, lines([*cuts, *headlines]), " ".join(remarks), self._not_checked())

    def _gaps(self, *, hidden: bool) -> dict[str, list[str]]:
        agents = self.report.agents
        gaps = {
            "no layers configured": [a for a in agents if all(e.name in ("notes", "charter") for e in a.layers)],
            "no sign of use to go by": [a for a in agents if a.activity.last_used is None and not a.paused],
            "paused": [a for a in agents if a.paused],
        }
        names = {g: [a.name for a in e if (f"{g}: {a.name}" in self.hidden_gaps) == hidden] for g, e in gaps.items()}
        return {gap: each for gap, each in names.items() if each}

    def _described(self, gaps: dict[str, list[str]]) -> str:
        everyone = len(self.report.agents)
        whose = {gap: "" if len(e) == everyone else f" ({listed([*map(name, e)], 3)})" for gap, e in gaps.items()}
        return f"Not checked: {'; '.join(gap + each for gap, each in whose.items())}"

    def _not_checked(self) -> str:
        if not (gaps := self._gaps(hidden=False)):
            return ""
        box = Box("hide", [f"{gap}: {agent}" for gap, agents in gaps.items() for agent in agents])
        return f"{self._described(gaps)}.\n{self.boxes.line(box, 'Stop listing what is not checked')}"

    def _notices(self, inbox: Inbox) -> str:
        notices, has_fleet = self.report.notices, bool(self.report.agents[1:])
        items = [f"- {f'{name(e.agent)}: ' * has_fleet}{text(e.message)}{inbox.link(e.link)}" for e in notices]
        is_long = len(items) > _MOST_UNFOLDED
        return callout("note", counted(len(items), "notice"), lines(items), folded=is_long) if items else ""

    def _dismissed(self) -> str:
        items = [f"- {text(each.headline)} (`{each.id}`)" for each in self.report.problems if each.dismissed]
        title = f"Dismissed: {counted(len(items), 'problem')}" if items else "Dismissed"
        items += [f"- {self._described(gaps)} (`{NOT_CHECKED_ID}`)"] if (gaps := self._gaps(hidden=True)) else []
        return fold(title, lines(items))


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")
