"""Recognises a layer that holds only what a failed job left behind. Any other line makes it memory.

The state of a layer, and the problem that says why it gives nothing.
"""

import re
from collections.abc import Iterator

from vaultkeeper.config.settings import Agent, Layer
from vaultkeeper.markdown.text import body, says_nothing, text_lines
from vaultkeeper.note.budget import UNIT_NAMES, measure
from vaultkeeper.report import Finding, LayerState, LayerSummary, Problem, Severity
from vaultkeeper.snapshot import AgentSnapshot
from vaultkeeper.sources.layers import Reading
from vaultkeeper.vault.history import AgentHistory
from vaultkeeper.vault.reading import merge_conflict
from vaultkeeper.wording import period, quoted, span

_LONGEST = 20_000
_FIRST_LOOK = 5
# Every `context` comes here, so the patterns are compiled only for a text that starts with one of these.
_HINTS = (
    "err", "exception", "fatal", "fail", "traceback", "panic", "log in", "login", "logged", "sign in", "signed",
    "auth", "expired", "denied", "not found", "limit", "time", "unavailable", "gateway", "forbidden", "api key",
    "credit", "no such", "refused", "many requests", "overloaded", "password", "killed", "fault", "curl", "fehler",
    "ошибка", "错误", "오류", "エラー", "<%", "{{", "{%", "${", "<html", "<!doctype",
)  # fmt: skip
_STAMP = r"(?:\[?\d{4}-\d\d-\d\d[ t]\d\d:[\d:.,z+]+\]? )?[^\w\s{<-]{0,4} ?"
_STATUS = (
    r"(?:unauthori[sz]ed|forbidden|not found|too many requests|internal server error|bad gateway|bad request"
    r"|service (?:temporarily )?unavailable|gateway time-?out|overloaded|permission denied|access denied)"
)
_SIGNS = {
    "a traceback": r"traceback \(most recent call last\)|exception in thread|panic: |goroutine \d+ \["
    r"|thread '.*' panicked"
    r'|file ".*", line \d+|at \S.*:\d+(?::\d+)?\)?$|node:\w+|during handling of the above|the above exception was',
    "a login prompt": r"(?:please |you (?:must|need to) )"
    r"(?:re-?)?(?:log ?in|sign ?in|authenticate|run \S*(?: \S+)? ?login)"
    r"|(?:log|sign) ?in(?: to (?:continue|your account).*| with \w+| required)?\W*$"
    r"|(?:you are |you're )?not (?:logged|signed) in"
    r"|(?:your )?(?:oauth )?(?:session|token|login) (?:has )?expired|invalid api key"
    r"|authentication (?:is )?(?:required|failed)"
    r"|(?:enter (?:your )?)?(?:username|password|login|email)(?: for \S+)?:?$|forgot (?:your )?password",
    "an error message": r"(?:(?:api|http|request|connection|server|execution|fatal|unexpected|npm|uncaught) )?"
    r"(?:[\w.]*(?:error|exception)|err!|fatal|fehler|erreur|ошибка|错误|오류|エラー)\**(?: code)?"
    r"(?: ?[(\[]?\w*\d{3}[)\]]?)?(?: ?[:：\]]|\W*$)"
    rf"|(?:http\S* |error )?(?:[45]\d\d:? )?{_STATUS}\W*$|http\S* [45]\d\d\b|error \[|curl: \(\d+\)"
    r"|\S+: .*(?:command not found|: not found|no such file or directory|permission denied|connection refused)$"
    r"|(?:an? (?:unexpected |unknown )?error (?:has )?occurred|something went wrong|request (?:timed out|failed))"
    r"|(?:claude (?:ai )?)?(?:rate|usage) limit (?:reached|exceeded)|you've (?:hit|reached) your .*limit"
    r"|(?:your )?credit balance is too low|failed to \w+[^.;]*: |connection (?:refused|timed out)\W*$"
    r"|(?:killed|segmentation fault.*)$|(?:command|process) (?:failed|exited) with",
}
_AFTERWORD = r"```|~~~|please |try again|retrying|request[ _]id|see http|https?://|node\.js v|caused by|\.\.\.|[\^}\]]"
_JSON_ERROR = (
    r'\{(?s:.{0,200}?)"(?:errors?"\s*:\s*(?!null|false|\[\s*\]|""|0|\s)'
    r'|(?:type|status)"\s*:\s*"error"|is_error"\s*:\s*true)'
)
_PLACEHOLDER = r"(?s)<%.*?%>|\{\{.*?\}\}|\{%.*?%\}|\$\{\w+\}"
_LABEL = r"(?m)^[-*+>\s]*\**[^\W\d][\w ]{0,30}\**:\**(?=\W*$)"


def instead_of_memory(text: str) -> str | None:
    """What the text is, such as "a traceback", if it holds no memory."""
    if len(text) > _LONGEST:
        return None
    lines = [line.rstrip() for line in body(text).lower().split("\n") if line.strip()]
    said = [line for line in lines if not line.startswith(("#", "```", "---"))]
    if not said or not any(hint in line for line in said[:_FIRST_LOOK] for hint in _HINTS):
        return None
    whole = "\n".join(said).strip()
    rest, placeholders = re.subn(_PLACEHOLDER, "", "\n".join(lines))
    if placeholders and says_nothing("\n" + re.sub(r"(?m)^\W+$", "", re.sub(_LABEL, "", rest))):
        return "a template that never ran"
    if whole.endswith("}") and re.match(_JSON_ERROR, whole) and len(whole) < 2000:
        return "an error message"
    if whole.startswith(("<!doctype html", "<html")):
        title = re.search(r"<(?:title|h1)[^>]*>([^<]*)", whole)
        return "a login prompt" if 'type="password"' in whole else _kind(title[1].strip()) if title else None
    return _kind_of_all(said)


def _kind_of_all(lines: list[str]) -> str | None:
    kinds: list[str] = []
    for line in lines:
        if kind := _kind(line.strip()):
            kinds.append(kind)
        elif not kinds or re.match(r"\s*[-*+] ", line) or not (line[0] in " \t{" or re.match(_AFTERWORD, line)):
            return None
    return next(kind for kind in _SIGNS if kind in kinds)


def _kind(line: str) -> str | None:
    is_item = line.startswith(("- ", "* ", "+ "))
    return next(
        (kind for kind, signs in _SIGNS.items() if not is_item and re.match(f"{_STAMP}(?:{signs})", line)), None
    )


_GRACE = 1.25
_GRAVITY: dict[LayerState, int] = {"stale": 1, "never": 2, "empty": 2, "missing": 3, "unreadable": 3}


def check_notes_layer(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    from vaultkeeper.features.damage.tracking import compare_notes

    for problem in check_layer(snapshot, snapshot.agent.notes_layer, history, now):
        # That the notes were emptied is said once, as a loss.
        if problem.code != "layer" or not compare_notes(snapshot, history, now).file.losses:
            yield problem


def check_other_layers(snapshot: AgentSnapshot, history: AgentHistory, now: float) -> Iterator[Finding]:
    from vaultkeeper.features.damage.checks import check_losses

    for layer in snapshot.agent.other_layers:
        yield from check_layer(snapshot, layer, history, now)
    yield from check_losses(snapshot, history, now)


def check_layer(snapshot: AgentSnapshot, layer: Layer, history: AgentHistory, now: float) -> Iterator[Problem]:
    agent, reading = snapshot.agent, snapshot.readings[layer]
    _, state, size, _, path = layer_summary(snapshot, layer, history, now)
    if layer.path and path:
        history.layers_seen = {**history.layers_seen, layer.name: layer.path}
    if agent.paused:
        return
    if state != "ok":
        title, advice = _explain(agent, layer, reading, state, now)
        severity: Severity = "warning" if state == "stale" else "error"
        yield snapshot.problem("layer", layer.name, title, advice, severity=severity, weight=_GRAVITY[state], link=path)
    if path and (line := merge_conflict(reading.text or "")):
        title = f"{path} has merge-conflict markers at line {line}"
        yield snapshot.problem("conflict", layer.name, title, "Resolve the conflict.", severity="warning", link=path)
    if layer.budget and size > layer.budget and layer.name != "notes":
        title = f"{_the(layer)} is {size - layer.budget:,} {UNIT_NAMES[agent.unit]} over budget"
        advice = f"It holds {size:,} of {layer.budget:,}, so it is cut in the context. Shorten it, or raise its budget."
        yield snapshot.problem("over_budget", layer.name, title, advice, severity="warning", weight=size, link=path)


def layer_summary(snapshot: AgentSnapshot, layer: Layer, history: AgentHistory, now: float) -> LayerSummary:
    reading = snapshot.readings[layer]
    size = measure(body(reading.text or ""), snapshot.agent.unit)
    return LayerSummary(layer.name, layer_state(layer, reading, history, now), size, reading.changed, reading.path)


def layer_state(layer: Layer, reading: Reading, history: AgentHistory, now: float) -> LayerState:
    if reading.trouble:
        return "unreadable"
    if reading.text is None:
        return "missing" if history.layers_seen.get(layer.name) == layer.path else "never"
    if says_nothing(reading.text) or instead_of_memory(reading.text):
        return "empty"
    return "stale" if is_stale(layer, reading.changed, now) else "ok"


def is_stale(layer: Layer, changed: float | None, now: float) -> bool:
    return layer.every is not None and changed is not None and now - changed > layer.every * _GRACE


def _explain(agent: Agent, layer: Layer, reading: Reading, state: LayerState, now: float) -> tuple[str, str]:
    amount = f"up to {layer.budget:,} {UNIT_NAMES[agent.unit]} of context are" if layer.budget else "it is"
    effect = f"so {amount} missing from every prompt"
    is_built_in = layer.name in ("notes", "charter")
    step = (
        "Restore or write it." if is_built_in else "Check the job that writes it, or remove the layer from the config."
    )
    if state == "unreadable":
        return f"{_the(layer)} can't be read", reading.trouble or ""
    if state == "never":
        return f"{_the(layer)} has never produced anything", f"Nothing matches {layer.path}, {effect}. {step}"
    if state == "missing":
        return f"{_the(layer)} has vanished", f"Nothing matches {layer.path} any more, {effect}. {step}"
    if state == "stale":
        age, every = span(now - (reading.changed or 0)), period(layer.every or 0)
        return f"{_the(layer)} is stale", f"{reading.path} is {age} old, and one is expected every {every}. {step}"
    if what := instead_of_memory(reading.text or ""):
        holder = f"{reading.path} holds" if reading.path else "It answered with"
        said = next((line for line in reversed(text_lines(reading.text or "")) if any(map(str.isalpha, line))), "")
        return f"{_the(layer)} is empty", f"{holder} nothing but {what} ({quoted(said, 100)}), {effect}. {step}"
    if reading.path:
        holds = "only headings, properties or blank bullets" if (reading.text or "").strip() else "nothing"
        return f"{_the(layer)} is empty", f"{reading.path} holds {holds}, {effect}. {step}"
    return f"{_the(layer)} is empty", f"It answered with no content, {effect}. Check its source, or remove the layer."


def _the(layer: Layer) -> str:
    """A plural name, such as "notes", would not fit the verb."""
    return f"the {layer.name} layer" if layer.name.endswith("s") else f"the {layer.name}"
