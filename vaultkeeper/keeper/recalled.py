"""The moved and archived passages that a message is about, for the prompt of that one turn."""

import sys
from typing import TYPE_CHECKING, NamedTuple

from vaultkeeper.errors import VaultkeeperError
from vaultkeeper.markdown.text import digest
from vaultkeeper.memory.loss import OLD_WORDING
from vaultkeeper.memory.prompt.context import Source, assemble
from vaultkeeper.memory.search_words import Term, index_words, topic_terms
from vaultkeeper.vault.config.settings import Agent
from vaultkeeper.vault.folder import Vault
from vaultkeeper.wording import cause, printable

if TYPE_CHECKING:
    from vaultkeeper.vault.search_ranking import Match

_MOST_CHARS = 2000
_ROOM = _MOST_CHARS - 150  # the rest is for the wrapper
_LONGEST_PASSAGE = 1200
_READ_CHARS = 2000  # of the message
_CANDIDATES = 30
_LEAST_SCORE = 2.3  # one word that a tenth of the passages have
_SURE_SCORE = 10  # about three rare words, however much else the message says
_LEAST_SHARE = 0.5
_WORDS_PER_MENTION = 25
_NEAR_THE_BEST = 0.75
_REMARK = "From your older memory, as the message seems to be about it. It may be out of date."


class Recalled(NamedTuple):
    text: str = ""
    troubles: tuple[str, ...] = ()


def recall_for(vault: Vault, agent: Agent, message: str, session: str | None = None) -> Recalled:
    """A passage is given once in a conversation. It never waits for the index, and never fails the turn."""
    if not (terms := topic_terms(message[:_READ_CHARS])):
        return Recalled()
    from vaultkeeper.keeper.search import search

    try:
        found = search(vault, message[:_READ_CHARS], terms, agent.name, _CANDIDATES, may_wait=False)
    except VaultkeeperError as error:
        return Recalled(troubles=(f"Older memory was not searched. {error}",))
    troubles = (*found.troubles, *(_index_in_background(vault) if found.is_behind else ()))
    sent: list[str] = vault.state.read(_record(agent, session)).get("passages", []) if session else []
    words, text, place, known = {word for term in terms for word in term}, "", "", len(sent)
    for hit, lead_in, *_ in _good_enough(found.matches, terms):
        source = f"From {hit.path}:\n{lead_in}"
        part = ("" if source == place else f"\n{source}") + _most_relevant(hit.text, words) + "\n"
        if digest(hit.text) not in sent and len(text + part) <= _ROOM:
            text, place, sent = text + part, source, [*sent, digest(hit.text)]
    if session and len(sent) > known:
        vault.state.try_write(_record(agent, session), {"passages": sent})
    wrapped = assemble([Source("recalled", printable(text.lstrip()), remark=_REMARK)], []).text if text else ""
    return Recalled(wrapped, troubles)


def forget_recalled(vault: Vault, agent: Agent, session: str) -> None:
    vault.state.remove(_record(agent, session))


def _record(agent: Agent, session: str | None) -> str:
    return f"sessions/recalled-{digest(f'{agent.name} {session}')}"


def _good_enough(matches: list["Match"], terms: list[Term]) -> list["Match"]:
    # A retired lesson or an old wording was taken out of the prompt on purpose.
    matches = [each for each in matches if not each.hit.path.endswith(" retired lessons.md")]
    matches = [each for each in matches if each.lead_in != OLD_WORDING]
    least = max(_LEAST_SCORE, _NEAR_THE_BEST * matches[0].score) if matches else 0
    return [
        each
        for each in matches
        if each.score >= least
        and (each.share > _LEAST_SHARE or each.score >= _SURE_SCORE)
        and (len(terms) > 1 or _is_about(each.lead_in + each.hit.text, terms[0]))
    ]


def _is_about(passage: str, term: Term) -> bool:
    """Any word turns up somewhere in a long passage. The index knows endings, so here the first letters count."""
    words = index_words(passage)
    return len(words) <= _WORDS_PER_MENTION * sum(word[:4] == each[:4] for word in words for each in term)


def _most_relevant(passage: str, words: set[str]) -> str:
    """Of a long passage, its first line and the lines from just above the best one."""
    if len(passage) <= _LONGEST_PASSAGE:
        return passage
    lines = passage.split("\n")
    best = max(range(len(lines)), key=lambda number: len(words.intersection(index_words(lines[number]))))
    shown = lines if best < 2 else [lines[0][:100], "…", *lines[best - (len(lines[best - 1]) < 200) :]]
    return "\n".join(shown)[:_LONGEST_PASSAGE] + "…"


def _index_in_background(vault: Vault) -> list[str]:
    import subprocess

    argv = [sys.executable, "-P", "-m", "vaultkeeper", "recall", "", str(vault.root)]
    try:
        nowhere = subprocess.DEVNULL
        subprocess.Popen(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    except OSError as error:
        return [f"The search index could not be built ({cause(error)}). Run `vaultkeeper recall` once."]
    return [
        "The search index is being brought up to date, so this turn may lack some older memory. If this message "
        "stays, run `vaultkeeper recall WORD`, which names the cause."
    ]
