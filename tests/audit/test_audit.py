"""The audit of what agents are sent."""

import json
import time

import pytest
from scratch import SMALL
from transcript_rows import append, turn

from vaultkeeper.features.audit.audit import audit
from vaultkeeper.markdown.text import digest
from vaultkeeper.vault.folder import Vault

PARAGRAPH = "Before a sailing is cancelled, ring the harbour master, then the school, and then post it on the board.\n"
CHARTER = f"# Pilot\n\n{PARAGRAPH}"


@pytest.fixture(autouse=True)
def _agent(vault):
    vault.write("notes.md", SMALL)
    vault.write("mate.md", "## Profile\n\n- 매일 아침 배 시간표를 확인한다.\n")
    vault.write("charter.md", CHARTER)
    vault.configure(charter="charter.md", effort="low")


def audited(vault, agent=None):
    opened = Vault.open(vault.root)
    return audit(opened, opened.config.select(agent), time.time())


def places(found):
    return [(each.code, each.agent, each.path, each.line) for each in found.findings]


def two_agents(vault, second_charter):
    mate, pilot = {"notes": "mate.md", "charter": second_charter}, {"notes": "notes.md", "charter": "charter.md"}
    vault.configure({"defaults": {"effort": "low"}, "agents": {"mate": mate, "pilot": pilot}})


def test_agents_and_layers_are_ranked_as_sent(vault):
    two_agents(vault, None)
    costs = audited(vault).costs
    pilot, mate = costs
    assert [(layer.name, layer.chars) for layer in costs[pilot]] == [("notes", len(SMALL)), ("charter", len(CHARTER))]
    assert mate.tokens / mate.chars > pilot.tokens / pilot.chars


@pytest.mark.parametrize("agent", ["pilot", "mate"])
def test_one_agent_is_compared_with_the_others(vault, agent):
    vault.write("other.md", CHARTER)
    two_agents(vault, "other.md")
    assert [place[:2] for place in places(audited(vault, agent))] == [("duplicate", agent)]


@pytest.mark.parametrize("agent", ["pilot", "mate"])
def test_a_shared_charter_repeats_only_what_it_holds_twice(vault, agent):
    two_agents(vault, "charter.md")
    assert places(audited(vault)) == []
    vault.write("charter.md", f"{CHARTER}\n{PARAGRAPH}")
    assert places(audited(vault, agent)) == [("duplicate", agent, "charter.md", 5)]


def test_missing_effort_points_at_the_agent_and_not_at_a_comment(vault):
    vault.write("vaultkeeper.yaml", "# pilot: steers\nagents:\n\n  pilot:\n    notes: notes.md\n")
    assert places(audited(vault)) == [("no_effort", "pilot", "vaultkeeper.yaml", 4)]


def test_a_charter_that_names_another_effort_is_flagged(vault):
    vault.write("charter.md", f"---\nname: pilot\neffort: max\n---\n{CHARTER}")
    assert places(audited(vault)) == [("effort_mismatch", "pilot", "charter.md", 3)]
    assert ['effort "max"' in notice.message for notice in vault.keep().notices] == [True]


def test_resends_beyond_the_worst_are_counted_not_dropped(vault):
    for number in range(12):
        append(vault / f"logs/{number}.jsonl", *[turn(CHARTER)] * (5 if number == 7 else 2))
    vault.configure(charter="charter.md", effort="low", usage={"claude_code": "logs"})
    worst, *others = audited(vault).findings
    assert (worst.path, worst.line, worst.saves) == ("logs/7.jsonl", 2, 4 * len(CHARTER))
    assert f"2 more conversations, for {2 * len(CHARTER)} characters" in others[-1].message


def test_a_missing_charter_is_a_warning_in_the_json_too(vault):
    (vault / "charter.md").unlink()
    assert "charter" in vault.json("audit")["warnings"][0]


def test_writing_adds_one_note_and_changes_nothing_else(vault):
    vault.write("charter.md", f"{CHARTER}\n- Check a | b twice. #patch\n")
    before = vault.files()
    assert "estimate" in vault.command("audit", "--write").stdout
    after = vault.files()
    assert "- [ ] Check a \\| b twice. `" in after.pop("Memory audit.md").decode()
    assert after == before


def test_patches_are_findings_and_a_guess_is_worded_as_one(vault):
    lines = ["- Add it all up twice. #patch/model-1\n", f"- {PARAGRAPH}", "- Think step by step.\n"]
    vault.write("charter.md", "".join(lines))
    found = audited(vault)
    tagged, guessed = found.findings
    assert places(found) == [("patch", "pilot", "charter.md", 1), ("patch", "pilot", "charter.md", 3)]
    assert (tagged.saves, guessed.saves) == (len(lines[0]), len(lines[2]))
    assert tagged.message.startswith('"Add it all up twice." is tagged as a patch for model-1')
    assert "looks like a patch" in guessed.message
    assert "#fact" in guessed.message


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("purge", "- Think step by step.\n"),
        ("archive", f"## Again\n\n{PARAGRAPH}"),
        ("move_topic", "".join(f"{n}. Check berth {n}. {PARAGRAPH}" for n in range(1, 6))),
    ],
    ids=["patch", "repeat", "procedure"],
)
def test_the_proposals_of_an_audit_in_version_2_of_the_state_can_be_accepted(vault, kind, text):
    vault.write("charter.md", f"{CHARTER}\n{text}")
    [finding] = audited(vault).findings
    [move] = finding.proposal.moves
    key = digest("Think step by step.") if kind == "purge" else "\n".join(["charter.md", *move.keys])
    target = {"agent": "pilot", "path": "charter.md", "addresses": move.keys, "needs": move.staying}
    offer = {"kind": kind, "key": key, "label": "Take it out.", "text": text, "saves": len(text)}
    offer |= {"targets": [target], "agents": ["pilot"], "suggested": False}
    memos = {"audit": {"until": time.time() + 100, "offers": [offer]}}
    history = Vault.open(vault.root).state.folder / "history.json"
    history.write_text(json.dumps({"version": 2, "data": {"memos": memos}}), encoding="ascii")
    vault.command("accept", finding.proposal.id)
    assert text not in vault.read("charter.md")
    assert text.splitlines()[-1] in vault.archived()


def test_a_patch_and_a_repeat_have_proposals_that_mend_them(vault):
    vault.write("charter.md", f"{CHARTER}\n- Think step by step.\n\n## Again\n\n{PARAGRAPH}")
    ids = [each["proposal"] for each in vault.json("audit")["findings"]]
    assert sorted((each.id, each.suggested) for each in vault.keep().proposals) == sorted((e, False) for e in ids)
    vault.command("accept", ",".join(ids))
    assert vault.read("charter.md") == CHARTER
    assert "nothing to purge" in vault.command("audit").stdout


def test_a_repeat_is_not_offered_once_it_is_the_only_copy_or_under_another_lead_in(vault):
    vault.write("charter.md", f"{CHARTER}\n## Again\n\n{PARAGRAPH}")
    assert audited(vault).findings[0].proposal
    vault.write("charter.md", f"# Pilot\n\n## Again\n\n{PARAGRAPH}")
    assert vault.keep().proposals == []
    vault.write("charter.md", f"In summer:\n- {PARAGRAPH}\nIn winter:\n- {PARAGRAPH}")
    assert [each.proposal for each in audited(vault).findings] == [None]


def test_a_procedure_has_a_proposal_that_moves_it_to_a_topic_note(vault):
    steps = "".join(f"{n}. Check berth {n}. {PARAGRAPH}" for n in range(1, 6))
    vault.write("charter.md", before := f"# Pilot\n\n## Storm days\n\nIn a storm:\n\n{steps}\n## Tone\n\nBe brief.\n")
    [finding] = audited(vault).findings
    vault.command("accept", finding.proposal.id)
    assert ("berth" in vault.read("charter.md"), "Read when needed" in vault.read("charter.md")) == (False, True)
    assert f"In a storm:\n\n{steps}" in vault.archived()
    vault.undo()
    assert vault.read("charter.md") == before


@pytest.mark.parametrize(
    ("loader", "name", "count"),
    [("hermes", "MEMORY.md", 24), ("claude-code", "CLAUDE.md", 430), ("cline", "activeContext.md", 110)],
)
def test_files_that_their_loader_sends_whole_are_not_said_to_be_cut(vault, loader, name, count):
    for path in (name, f"more/{name}"):
        vault.write(path, text := f"## Rules\n{f'- {PARAGRAPH}' * count}")
    settings = {"notes": name, "more_notes": {"more": f"more/{name}"}, "loader": loader}
    vault.configure(**settings)
    found = audited(vault)
    [layers] = found.costs.values()
    assert (found.warnings, [layer.chars for layer in layers]) == ([], [len(text)] * 2)
    vault.configure(**settings, context_budget=1000)
    assert "cut from the notes" in audited(vault).warnings[0]


def test_a_cut_is_named_as_the_loader_makes_it(vault):
    vault.write("AGENTS.md", f"## Suppliers\n{f'- {PARAGRAPH}' * 330}## Decisions\n- Never sail in fog.\n")
    vault.configure(notes="AGENTS.md", loader="codex")
    assert audited(vault).warnings == ['Pilot: in AGENTS.md, part of "Suppliers" and "Decisions" are not being sent.']


@pytest.mark.parametrize("options", [[], ["--write"]])
def test_the_proposals_stand_in_the_audit_note_and_wait_for_apply(vault, options):
    vault.write("charter.md", before := f"{CHARTER}\n- Think step by step.\n- Count twice. #patch\n")
    vault.command("audit", *options)
    vault.keep()
    status = vault.read("Memory status.md")
    assert ("[[Memory audit]]" in status, "step by step" in status) == (True, False)
    for label, left in (("Think", before), ("**Apply", before.replace("- Think step by step.\n", ""))):
        vault.write("Memory audit.md", vault.read("Memory audit.md").replace(f"[ ] {label}", f"[x] {label}"))
        vault.keep()
        assert vault.read("charter.md") == left
    note = vault.read("Memory audit.md")
    assert ("[x]" in note, "[ ] Count twice" in note, "Sent each turn" in note) == (False, True, bool(options))


@pytest.mark.parametrize(
    ("charter", "rule", "count"),
    [
        ("- Always sell tickets on board.\n", "Never sell tickets on board.", 1),
        ("Be kind. Use the north ramp.\n", "Avoid using the north ramp.", 1),
        ("- Keep replies to Mara short.\n", "Keep replies to Mara long.", 1),
        ("- Do not sell tickets on board.\n", "Never sell tickets on board.", 0),
        ("Never:\n- Sell tickets on board.\n", "Never sell tickets on board.", 0),
        ("If the kiosk is shut:\n- Sell tickets on board.\n", "Never sell tickets on board.", 0),
        ("- 什么船适合夜航？\n", "什么船不适合夜航？", 0),
        ("- Always use ramp 1.\n", "Never use ramp 2.", 0),
        ("- `ramp:enable` - Enable a ramp light\n", "`ramp:disable` - Disable a ramp light", 0),
        ("- ❌ Blame the tide (own and mend)\n", "❌ Blaming — Never blame the tide, own and mend it", 0),
    ],
)
def test_rules_that_reverse_each_other_are_named(vault, charter, rule, count):
    vault.write("charter.md", charter)
    vault.write("notes.md", f"## Rules\n\n- {rule}\n")
    found = [each for each in places(audited(vault)) if each[0] == "contradiction"]
    assert found == [("contradiction", "pilot", "notes.md", 3)] * count
