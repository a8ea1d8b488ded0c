"""The second opinion on lessons."""

import sys

import pytest

from vaultkeeper.features.purge.lessons import BATCH, read_lessons
from vaultkeeper.inbox.review import write_review
from vaultkeeper.vault.folder import Vault
from vaultkeeper.vault.history import History

CALLS_ALL_PATCHES = """
import json, sys
prompt = sys.stdin.read()
rules = json.loads(prompt[prompt.index("\\n\\n["):])
open("asked", "a").write(f"{len(rules)}\\n")
answer = [{"id": rule["id"], "kind": "Patch", "reason": "so"} for rule in rules]
print("Here you are:\\n```json\\n", json.dumps(answer), "\\n```")
"""


def hire(vault, program, *, trusted=True):
    vault.write(
        "notes.md", "## Rules\n\n- Dogs ride free.\n- Cats too. #fact\n\n## Decisions\n\n- No night sailings.\n"
    )
    vault.configure(judge=[sys.executable, "-c", program])
    if trusted:
        vault.command("trust", "--yes")


def judged(vault):
    opened = Vault.open(vault.root)
    found = read_lessons(opened, opened.config.agents, History.load(opened.state), judge="ask")
    return [lesson.kind for file in found.files for lesson in file.lessons], found.troubles


def test_it_only_suggests_and_never_overrules_a_tag_or_a_decision(vault):
    hire(vault, CALLS_ALL_PATCHES)
    assert judged(vault) == (["patch", "fact", "fact"], [])
    opened = Vault.open(vault.root)
    assert write_review(opened, opened.config.agents, "new").ticks == [False]
    review = vault.read("Purge review.md")
    assert "the judge says patch: so" in review
    vault.write("Purge review.md", review.replace("- [ ]", "- [x]"))
    vault.keep()
    assert "Retired 1 lesson" in vault.read("Purge review.md")


def test_it_is_asked_in_batches_and_once_for_each_rule(vault):
    hire(vault, CALLS_ALL_PATCHES)
    vault.write("notes.md", "## Rules\n\n" + "".join(f"- Berth {n} is for yachts.\n" for n in range(BATCH + 2)))
    assert judged(vault) == judged(vault)
    assert vault.read("asked").split() == [str(BATCH), "2"]


def test_it_may_point_out_a_rule_that_repeats_an_earlier_one(vault):
    hire(vault, """print('[{"id": 1, "kind": "fact", "repeats": 2}, {"id": 2, "kind": "fact", "repeats": 1}]')""")
    vault.write("notes.md", "## Rules\n\n- Dogs ride free.\n- There is no fare for a dog.\n")
    assert "1 candidate, 0 ticked" in vault.command("purge", "--to", "new").stdout
    assert "repeats line 3" in vault.read("Purge review.md")
    vault.write("Purge review.md", vault.read("Purge review.md").replace("- [ ]", "- [x]"))
    vault.command("purge", "--apply")
    assert vault.read() == "## Rules\n\n- Dogs ride free.\n"


def test_an_untrusted_one_is_not_run(vault):
    hire(vault, CALLS_ALL_PATCHES, trusted=False)
    assert "not trusted" in judged(vault)[1][0]
    assert not (vault / "asked").exists()


@pytest.mark.parametrize(
    "program",
    [
        "print('All of them!')",
        "print('[]')",
        """print('[{"id": 1, "kind": "delete"}]')""",
        """print('[{"id": 7, "kind": "patch"}]')""",
        """print('[{"id": 1, "kind": null}]')""",
        "raise SystemExit(1)",
    ],
)
def test_a_bad_answer_changes_nothing_and_is_reported(vault, program):
    hire(vault, program)
    kinds, [trouble] = judged(vault)
    assert kinds == ["fact"] * 3
    assert trouble.startswith("The judge gave no opinion on 1 rule: ")
