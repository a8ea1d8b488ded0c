"""The status note's text, for a phone: the verdict, what needs the owner, suggestions, the fleet and what was done."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from datetime import datetime

from vaultkeeper.config.settings import AUDIT_NOTE
from vaultkeeper.inbox.agents import agents_part, shown_name
from vaultkeeper.inbox.status_note import NOT_CHECKED_ID, Answer, Box, box_line
from vaultkeeper.markdown.escape import callout, escaped, folded, own_frontmatter, wikilink
from vaultkeeper.report import GROUPS, Done, Problem, Proposal, Report, Watcher, by_weight
from vaultkeeper.wording import DAY, WEEK, capitalised, counted, day, excerpt, listed, printable

_MOST_HEADLINES = 4
_MOST_UNFOLDED = 3
_MOST_SUGGESTIONS = 5
_MOST_BOXES = 12  # above "Done recently"; suggestions give way to problems
_MOST_FOLDED = 40
_LONGEST_LABEL = 500
_UNDO_LASTS = 30 * DAY  # as long as the journal
# For the kinds where no answer is not the same as "no".
_DECLINING = {
    "keep_ruling": "No, let it leave with the log",
    "add_agent": "No, it is not an agent",
    "mark_rolling": "No, it is not a log",
}
_FOR_ALL = {"put_back": "Put all {} back", "pause": "Pause all {}", "rarely_used": "All {} are rarely used"}
_SAME_FOR_ALL_AGENTS = {"idle", "down", "untrusted", "purge_due", "conflict", "usage", "moved", "state"}
_FOLLOW_FROM_MISSING_NOTES = {"durable_lost", "layer", "marker"}
# Our own commands and keys. No character in such a span can start markup, so a note's text may match too.
_ESCAPED_CODE = re.compile(r"\\`([A-Za-z][A-Za-z0-9 :._-]*)\\`")


class StatusPage:
    """Ages count up to the `stamp`, so that the text changes only when the vault or the stamp does.

    A box whose answer is `waiting` for a pass is drawn ticked.
    """

    def __init__(
        self,
        report: Report,
        stamp: float,
        exists: Callable[[str], bool],
        waiting: Collection[Answer] = (),
        hidden_gaps: Collection[str] = (),
    ) -> None:
        self.drawn: dict[str, Box] = {}
        self._report = report
        self._stamp = stamp
        self._exists = exists
        self._waiting = waiting
        self._hidden_gaps = hidden_gaps
        self._has_fleet = len(report.agents) > 1
        self._proposals = by_weight([each for each in report.proposals if not each.page])
        self._remedies: dict[str, list[Proposal]] = {problem.id: [] for problem in report.open_problems}
        for proposal in self._proposals:
            self._remedies.get(proposal.remedies, []).append(proposal)

    def text(self, watcher: Watcher | None = None) -> str:
        causes = _by_cause(self._report.open_problems)
        properties = {"state": "attention" if causes else "ok", "checked": _iso(self._stamp)}
        if watcher:
            properties.update(watcher=watcher.host, watcher_id=watcher.machine)
            if watcher.until:
                properties["watcher_until"] = _iso(watcher.until)
        blocks = [
            self._verdict(causes, watcher),
            _section("Needs you", *map(self._cause, causes)),
            self._suggestions(),
            *agents_part(self._report, self._stamp, self._exists),
            self._notices(),
            self._dismissed(),
            self._done_recently(),
        ]
        return own_frontmatter("status", properties) + "\n\n".join(filter(None, blocks)) + "\n"

    def _verdict(self, causes: Sequence[list[Problem]], watcher: Watcher | None) -> str:
        cut = [agent for agent in self._report.agents if agent.not_sent]
        state = "OK"
        kind = "success"
        if causes or cut:
            state = counted(len(causes), "problem") if causes else "Not all is sent"
            kind = _colour(self._report.open_problems)
        title = f"{state} as of {_clock(self._stamp)} on {day(self._stamp)}."
        remarks = ""
        if not watcher:
            remarks = "No watcher is running, so ticks wait for the next `vaultkeeper run`."
        elif watcher.until:
            date = "" if day(watcher.until) == day(self._stamp) else f" on {day(watcher.until)}"
            title += f" If it is past {_clock(watcher.until)}{date}, vaultkeeper or sync has stopped."
        else:
            title += " The watcher has stopped."
            kind = _colour(self._report.open_problems)
            remarks = "Nothing is checked, and ticks wait, until the next `vaultkeeper run` or `vaultkeeper watch`."
        if self._report.notices:
            remarks += f" {counted(len(self._report.notices), 'notice')} below."

        # A cut is named only once.
        headlines = [f"- **{_markdown(agent.not_sent_headline)}**" for agent in cut]
        said = {("over_budget", agent.name) for agent in cut}
        others = [cause for cause in causes if (cause[0].code, cause[0].agent) not in said]
        headlines += [f"- {_headline(cause)}" for cause in others[:_MOST_HEADLINES]]
        if unnamed := others[_MOST_HEADLINES:]:
            headlines.append(f"- and {len(unnamed)} more")
        not_checked = ""
        gaps, described = self._gaps(hidden=False)
        if gaps:
            not_checked = f"{described}.\n{self._box(Box('hide', gaps), 'Stop listing what is not checked')}"
        return callout(kind, title, _lines(headlines), remarks.strip(), not_checked)

    def _gaps(self, *, hidden: bool) -> tuple[list[str], str]:
        """What is not checked: as the targets of a box, and in words."""
        agents = self._report.agents
        gaps = {
            "no layers configured": [a for a in agents if all(e.name in ("notes", "charter") for e in a.layers)],
            "no sign of use to go by": [a for a in agents if a.activity.last_used is None and not a.paused],
            "paused": [a for a in agents if a.paused],
        }
        targets = []
        phrases = []
        for gap, concerned in gaps.items():
            if names := [each.name for each in concerned if (f"{gap}: {each.name}" in self._hidden_gaps) == hidden]:
                targets += [f"{gap}: {name}" for name in names]
                phrases.append(gap if len(names) == len(agents) else f"{gap} ({_names(names)})")
        return targets, f"Not checked: {'; '.join(phrases)}"

    def _cause(self, problems: Sequence[Problem]) -> str:
        first, *others = problems
        if not others:
            return callout(_colour(problems), _headline(problems), *self._problem(first))
        remedies = [remedy for problem in problems for remedy in self._remedies[problem.id]]
        advice = _markdown(first.advice) + self._link(first.link)
        boxes = []
        if any(each.agent != first.agent for each in others):
            if first.agent:
                advice = f"{shown_name(first.agent)}: {advice}"
            for kind, label in _FOR_ALL.items():
                alike = [each.id for each in remedies if each.kind == kind]
                if len(alike) > 1:
                    boxes.append(self._box(Box("accept", alike), label.format(len(alike))))
                    remedies = [each for each in remedies if each.kind != kind]
        if first.code == "idle":
            advice = f"{_names((each.agent for each in problems), 15)}."
        boxes += [self._first_remedies(remedies), self._dismissal(problems)]
        details = []
        for problem in problems:
            details += [f"**{_markdown(problem.headline)}**", *self._problem(problem)]
        return callout(_colour(problems), _headline(problems), advice, _lines(boxes), folded("One by one", *details))

    def _problem(self, problem: Problem) -> list[str]:
        remedies = self._remedies[problem.id]
        boxes = _lines([self._first_remedies(self._undrawn(remedies)), self._dismissal([problem])])
        rest = self._undrawn(remedies)
        more = folded(f"{len(rest):,} more", self._many(rest))
        return [_markdown(problem.advice) + self._link(problem.link), boxes, more]

    def _dismissal(self, problems: Sequence[Problem]) -> str:
        label = "Dismiss"
        if len(problems) > 1:
            label += f" all {len(problems):,}"
        if any(each.code == "durable_lost" for each in problems):
            label += ": that was me"
        return self._box(Box("dismiss", [each.id for each in problems]), label)

    def _first_remedies(self, remedies: Sequence[Proposal]) -> str:
        return _lines([self._boxes_for_all(remedies), *map(self._proposal, remedies[:_MOST_UNFOLDED])])

    def _suggestions(self) -> str:
        others = [each for each in self._proposals if each.remedies not in self._remedies]
        free = _MOST_BOXES - len(self.drawn)
        first: list[str] = []
        folded_boxes = {}  # by agent: the box for all that is suggested, if it is not among the first
        for agent in dict.fromkeys(each.agent for each in others):
            folded_boxes[agent] = self._boxes_for_all([each for each in self._proposals if each.agent == agent])
            if folded_boxes[agent] and len(first) < _MOST_UNFOLDED:
                first.append(folded_boxes[agent])
                folded_boxes[agent] = ""
        # The remedy of a problem that was dismissed has been seen already.
        dismissed = {problem.id for problem in self._report.problems if problem.dismissed}
        room = min(_MOST_SUGGESTIONS - len(first), (free - len(first)) // 2)  # each may have a "No"
        shown = [each for each in others if each.remedies not in dismissed][: max(room, 0)]
        first += [self._proposal(each, names_agent=True) for each in shown]
        if audited := sum(each.page == AUDIT_NOTE for each in self._report.proposals):
            first.append(f"- {counted(audited, 'proposal')} of the audit{self._link(AUDIT_NOTE)}")
        folds = []
        for agent, box in folded_boxes.items():
            rest = self._undrawn(each for each in others if each.agent == agent)
            title = counted(len(rest), "more suggestion")
            if agent:
                title += f" for {shown_name(agent)}"
            if box or rest:
                folds.append(folded(title, _lines([box, self._many(rest)])))
        if len(folds) > 2:
            folds = [folded(f"{len(others) - len(shown):,} more suggestions", *folds)]
        return _section("Suggestions", _lines(first), *folds)

    def _many(self, proposals: Sequence[Proposal]) -> str:
        lines: list[str] = []
        for each in proposals:
            if len(lines) < _MOST_FOLDED or self._is_waiting(each.id):
                lines.append(self._proposal(each))
        if unseen := len(proposals) - len(lines):
            lines.append(f"- {unseen:,} more come once these are answered.")
        return _lines(lines)

    def _boxes_for_all(self, proposals: Sequence[Proposal]) -> str:
        boxes = []
        for group in GROUPS:
            members = [each for each in proposals if each.group == group]
            box = Box("accept", [each.id for each in members])
            if len(members) < 2 or box.id in self.drawn:
                continue
            whose = ""
            if names := _names(each.agent for each in members):
                whose = f" for {names}"
            label = f"**Do the {len(members):,} that are {group}{whose}**"
            if (saves := sum(each.saves for each in members)) > 0:
                label += f", freeing {saves:,} characters"
            boxes.append(self._box(box, label))
        return _lines(boxes)

    def _proposal(self, proposal: Proposal, *, names_agent: bool = False) -> str:
        label = _markdown(excerpt(proposal.label, _LONGEST_LABEL))
        if names_agent and proposal.agent and self._has_fleet and shown_name(proposal.agent) not in label:
            label = f"{shown_name(proposal.agent)}: {label}"
        if proposal.group:
            label += f" *({proposal.group})*"
        line = self._box(Box("accept", [proposal.id]), label)
        if declining := _DECLINING.get(proposal.kind):
            line += "\n    " + self._box(Box("decline", [proposal.id]), declining)
        return line

    def _notices(self) -> str:
        items = []
        for agent, message, link in self._report.notices:
            whose = f"{shown_name(agent)}: " if self._has_fleet else ""
            items.append(f"- {whose}{_markdown(message)}{self._link(link)}")
        title = counted(len(items), "notice")
        if 0 < len(items) <= _MOST_UNFOLDED:
            return callout("note", title, _lines(items))
        return folded(title, _lines(items))

    def _dismissed(self) -> str:
        items = [f"- {_markdown(each.headline)} (`{each.id}`)" for each in self._report.problems if each.dismissed]
        title = f"Dismissed: {counted(len(items), 'problem')}" if items else "Dismissed"
        gaps, described = self._gaps(hidden=True)
        if gaps:
            items.append(f"- {described} (`{NOT_CHECKED_ID}`)")
        return folded(title, _lines(items))

    def _done_recently(self) -> str:
        changes: dict[object, list[tuple[str, Done]]] = {}
        for agent in self._report.agents:
            for done in agent.done:
                if self._stamp - done.at < _UNDO_LASTS:
                    changes.setdefault(done.change or (agent.name, done.at), []).append((agent.name, done))
        shown: list[str] = []
        rest: list[str] = []
        for change in sorted(changes.values(), key=lambda change: -change[0][1].at):
            newest = change[0][1]
            # Rotations and digests are routine. What a tick did must be seen, since an agent can tick too.
            is_routine = all(step.kind in ("rotation", "digest") for _, step in change)
            was_asked = not is_routine and self._stamp - newest.at < WEEK
            if was_asked and len(shown) < _MOST_UNFOLDED:
                shown.append(self._done(change))
            elif was_asked or len(rest) < _MOST_FOLDED or self._is_waiting(newest.change):
                rest.append(self._done(change))
        title = counted(len(rest), "more change" if shown else "change")
        return _section("Done recently", _lines(shown), folded(title, _lines(rest)))

    def _done(self, change: Sequence[tuple[str, Done]]) -> str:
        steps: list[Done] = []
        for _, step in change:
            if step not in steps:
                steps.append(step)
        first = steps[-1]
        what = _markdown(excerpt(first.label, _LONGEST_LABEL))
        if len(steps) > 1:
            what += f", and {len(steps) - 1:,} more"
        if paths := dict.fromkeys(path for step in steps for path in reversed(step.links)):
            if self._has_fleet:
                what = f"{_names(agent for agent, _ in change)}: {what}"
            what += " → " + listed([wikilink(path) if self._exists(path) else escaped(path) for path in paths], 4)
        what += f" ({day(first.at)} {_clock(first.at)})"
        if first.change:
            return self._box(Box("undo", [first.change]), f"Undo: {what}")
        return f"- {what}"

    def _box(self, box: Box, label: str) -> str:
        self.drawn[box.id] = box
        return box_line(label, box.id, all(answer in self._waiting for answer in box.answers))

    def _undrawn(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        return [each for each in proposals if each.id not in self.drawn]

    def _is_waiting(self, target: str) -> bool:
        return any((action, target) in self._waiting for action in ("accept", "decline", "undo"))

    def _link(self, path: str | None) -> str:
        return f" → {wikilink(path)}" if path and self._exists(path) else ""


def _by_cause(problems: Sequence[Problem]) -> list[list[Problem]]:
    """So that the owner reads of each cause once."""
    missing = {each.agent: each for each in problems if each.title == "the notes are missing"}
    causes: dict[Hashable, list[Problem]] = {}
    for problem in problems:
        root = problem
        if problem.code in _FOLLOW_FROM_MISSING_NOTES:
            root = missing.get(problem.agent, problem)
        key: Hashable = root.code, root.title
        if root.code in _SAME_FOR_ALL_AGENTS:
            key = root.code
        elif root.code in ("over_budget", "durable_lost"):
            key = root.code, root.agent
        causes.setdefault(key, []).append(problem)
    return [sorted(cause, key=lambda each: each.code != "notes") for cause in causes.values()]


def _headline(cause: Sequence[Problem]) -> str:
    first, *others = cause
    agents = list(dict.fromkeys(capitalised(each.agent) for each in cause if each.agent))
    if not others:
        return _markdown(first.headline)
    if first.code in ("idle", "down"):
        return f"{len(agents)} agents are {first.code}"
    if len(agents) > 1 and all(each.title == first.title for each in others):
        return _markdown(printable(f"{listed(agents, 3)}: {first.title}"))
    return _markdown(f"{first.headline}, and {len(others):,} more with this cause")


def _colour(problems: Sequence[Problem]) -> str:
    return "danger" if any(problem.severity == "error" for problem in problems) else "warning"


def _section(heading: str, *blocks: str) -> str:
    if not any(blocks):
        return ""
    return "\n\n".join([f"## {heading}", *filter(None, blocks)])


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, lines))


def _names(agents: Iterable[str | None], most: int = 3) -> str:
    return listed(list(dict.fromkeys(shown_name(agent) for agent in agents if agent)), most)


def _markdown(message: str) -> str:
    return _ESCAPED_CODE.sub(r"`\1`", escaped(message))


def _clock(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%H:%M}"


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")
