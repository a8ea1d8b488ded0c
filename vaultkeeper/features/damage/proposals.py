"""Offers to return what other writers took: from a tracked file, or from a guarded one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from vaultkeeper.change.operation import Operation
from vaultkeeper.config.settings import Agent
from vaultkeeper.features.damage.checks import is_layer_problem
from vaultkeeper.features.damage.guarded import Guard, forget_losses
from vaultkeeper.features.damage.loss import Gone, TrackedFile
from vaultkeeper.features.damage.tracking import forget_answered, is_answered, keep_tracking, subject_of, tracking_of
from vaultkeeper.language.credentials import masked
from vaultkeeper.markdown.escape import file_name
from vaultkeeper.report import Finding, Problem, Proposal, problem_id, proposal_id
from vaultkeeper.snapshot import AgentSnapshot, Snapshot
from vaultkeeper.sources.guarded_files import note_name
from vaultkeeper.vault.history import History
from vaultkeeper.vault.locked import Locked
from vaultkeeper.wording import counted, listed, quoted

_MOST_FOR_A_FILE = 5  # more than these are offered as one


def read(locked: Locked, agents: Sequence[AgentSnapshot]) -> dict[str, dict[str, str]]:
    return {each.agent.name: Guard(locked, each.agent).losses() for each in agents}


def check(snapshot: Snapshot, history: History, now: float) -> Iterator[Finding]:
    paths = {agent.notes for agent in snapshot.config.agents}
    for agent in snapshot.config.agents:
        past, own = history.of(agent), {layer.path for layer in agent.other_layers if layer.path}
        forget_answered(agent, history, snapshot.ticked)
        tracking = tracking_of(past)._replace(shared=sorted(own & paths))
        keep_tracking(past, tracking)
        paths |= own
        for layer, file in ((layer, file) for layer, file in tracking.files.items() if file.losses):
            problem = problem_id("layer", agent.name, layer) if is_layer_problem(layer, file) else ""
            problem = problem or problem_id("durable_lost", agent.name, subject_of(tracking.files))
            yield from (_proposal(agent, layer, file, group, problem) for group in _groups(file))
        if lost := snapshot.part(read).get(agent.name):
            yield from _guarded_losses(agent, lost, history, snapshot.ticked)


def _groups(file: TrackedFile) -> list[list[Gone]]:
    """A ruling alone, or a section that collapsed, or all of a file that did."""
    collapsed = {each.section for each in file.losses if each.role != "ruling"}
    groups: dict[tuple[str, str], list[Gone]] = {}
    for each in file.losses:
        groups.setdefault((each.section, "" if each.section in collapsed else each.text), []).append(each)
    is_all = len(groups) > _MOST_FOR_A_FILE or len(collapsed) > 1
    return [file.losses] if is_all else [*groups.values()]


def _proposal(agent: Agent, layer: str, file: TrackedFile, losses: Sequence[Gone], problem: str) -> Proposal:
    first, texts = losses[0], [each.text for each in losses]
    if len(losses) > 1:
        sections = [*dict.fromkeys(quoted(each.section) for each in losses if each.section and each.role != "heading")]
        label = f"Put back {counted(len(losses), 'line')} of {listed(sections, 3) or file.path}."
    else:
        became = masked(first.became, within=file.text).lstrip("-*+ ")
        instead = f", and archive {quoted(became, 100)}" if became else ""
        label = f"Put back {quoted(first.shown.lstrip('-*+ '), 100)}{instead}."
    saves = sum(len(each.became) - len(each.text) for each in losses)
    plan = partial(_plan, agent=agent, layer=layer, texts={*texts})
    shown = "".join(each.shown for each in losses)
    proposal = Proposal("put_back", agent.name, file.path, label, shown, min(saves, 0), False, problem, plan=plan)
    # Two lines may differ only in what is masked.
    return proposal._replace(stored_id=proposal_id("put_back", agent.name, file.path, "".join(texts)))


def _guarded_losses(
    agent: Agent, lost: Mapping[str, str], history: History, ticked: frozenset[str]
) -> Iterator[Finding]:
    paths = sorted(lost)
    names = [note_name(path).removeprefix(f"{file_name(agent.name)} ") for path in paths]
    was, it = ("was", "it") if len(paths) == 1 else ("were", "them")
    title = f"{listed(paths, 3)} {was} deleted, cut short or overwritten"
    step = f"Put {it} back with the `put_back` proposal, or restore" if any(lost.values()) else "Restore"
    advice = f"The lost text can't be recalled. {step} {it} from the trash or a backup. If you meant it, dismiss this."
    problem = Problem("durable_lost", "error", agent.name, f"archive {' '.join(names)}", title, advice)
    if is_answered(problem, history, ticked):
        forget_losses(history.of(agent), paths)
        return
    yield problem
    for path, text in lost.items():
        if text:
            label, plan = f"Put back what {path} lost.", partial(_plan_for_guarded, agent=agent, path=path)
            proposal = Proposal("put_back", agent.name, path, label, masked(text), remedies=problem.id, plan=plan)
            yield proposal._replace(stored_id=proposal_id("put_back", agent.name, path, text))


def _plan(locked: Locked, agent: Agent, layer: str, texts: set[str]) -> Operation:
    from vaultkeeper.features.damage.put_back import plan_put_back

    return plan_put_back(locked, agent, layer, texts)


def _plan_for_guarded(locked: Locked, agent: Agent, path: str) -> Operation:
    from vaultkeeper.features.damage.put_back import plan_guarded_put_back

    return plan_guarded_put_back(locked, agent, path)
