"""Text of charters and notes that is offered for retiring, named so that it is found again without the guesser."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.markdown.text import AgentName, FilePath
from vaultkeeper.report import Proposal, proposal_id

if TYPE_CHECKING:
    from vaultkeeper.change.operation import Operation
    from vaultkeeper.vault.locked import Locked


class Target(NamedTuple):
    """Parts of one file that go together or not at all."""

    agent: AgentName
    path: FilePath
    addresses: Sequence[str]
    needs: Sequence[str] = ()  # the addresses of parts that must stay, such as the first copy of a repeat
    topic: str = "procedure"  # the name of its topic note, if it goes to one


class Offer(NamedTuple):
    kind: str
    key: str  # the same whichever files hold the text
    label: str
    text: str
    saves: int
    targets: list[Target]
    agents: list[AgentName]  # all that are given one of its files
    suggested: bool = False

    @property
    def id(self) -> str:
        return proposal_id(self.kind, None, "", self.key)

    def proposal(self, remedies: str = "") -> Proposal:
        first = self.targets[0]
        others = [name for name in self.agents if name != first.agent]
        proposal = Proposal(self.kind, first.agent, first.path, self.label, self.text, self.saves, self.suggested)
        return proposal._replace(remedies=remedies, other_agents=others, plan=partial(_plan, self), stored_id=self.id)


def _plan(offer: Offer, locked: "Locked") -> "Operation":
    from vaultkeeper.change.planning import moving
    from vaultkeeper.features.purge.retiring import retiring_moves
    from vaultkeeper.note.model import Move, ToTopic

    if offer.kind == "move_topic":
        agent, path, keys, _, topic = offer.targets[0]
        move = Move(agent, path, keys, ToTopic(topic, [topic]))
        return moving(offer.kind, [move], f"Moved a procedure from {path} to a topic note", "passage", locked)
    moves = retiring_moves(offer.targets, locked.vault.config.agents, locked.history)
    return moving(offer.kind, moves, f"Retired text from {offer.targets[0].path}", "passage", locked)
