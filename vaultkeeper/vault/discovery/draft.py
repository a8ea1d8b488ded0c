"""The commented config that `init` writes."""

from collections.abc import Iterator

from vaultkeeper.vault.config.syntax import scalar
from vaultkeeper.vault.discovery.found import Found

_HEAD = """\
# Paths are relative to this folder. `vaultkeeper run --dry-run` shows what a pass would change.
version: 1

alerts:                # sent by `vaultkeeper watch`; a URL needs `vaultkeeper trust`
  desktop: true
  # urls: ["ntfy://${NTFY_TOPIC}"]

agents:
"""
_LAYER_EXAMPLE = '#   digest: {path: "Digests/*.md", every: 7d}   # a problem if it is empty or stale'
_EXAMPLES = (
    "# usage: {jsonl: logs/messages.jsonl, time: ts}   # shows when a person last spoke to it",
    "# heartbeat: logs/heartbeat                       # a file that its daemon touches",
)


def draft_config(agents: list[Found]) -> str:
    lines = (line for agent in agents for line in _agent(agent, has_examples=agent is agents[0]))
    return _HEAD + "".join(f"  {line}\n" for line in lines)


def _agent(agent: Found, *, has_examples: bool) -> list[str]:
    own = [f"{scalar(agent.name)}:", f"  notes: {scalar(str(agent.notes))}"]
    if agent.is_adopted:
        return [*own, *(f"  {line}" for line in _settings(agent, has_examples=has_examples))]
    own += [f"  {key}: {scalar(value)}" for key, value in agent.settings.items()]
    return [f"# {line}" for line in ("If this is an agent's memory, remove the # from the lines below:", *own)]


def _settings(agent: Found, *, has_examples: bool) -> Iterator[str]:
    if agent.settings.get("loader") in (None, "cline"):
        yield "budget: 8000       # characters, for the whole file"
    yield from (f"{key}: {scalar(value)}" for key, value in agent.settings.items())
    if agent.more_notes:
        yield "more_notes:"
        yield from (f"  {scalar(name)}: {scalar(path)}" for name, path in agent.more_notes.items())
    if agent.search:
        yield f"search: [{', '.join(map(scalar, agent.search))}]"
    if agent.layers or has_examples:
        yield "layers:" if agent.layers else "# layers:"
    for name, layer in agent.layers.items():
        yield f"  {scalar(name)}: {{{', '.join(f'{key}: {scalar(value)}' for key, value in layer.items())}}}"
    yield from (_LAYER_EXAMPLE, *_EXAMPLES) if has_examples else ()
    yield "# model: NAME      # a change asks for a review of old model patches"
    yield "# effort: medium   # low, medium, high, xhigh or max"
