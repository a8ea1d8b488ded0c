import pytest

from vaultkeeper.features.audit.waste import Charter, estimate_tokens, find_duplicates, find_procedures

RULE = "Ask before you spend any money on behalf of the shop."
OTHER = "Keep the addresses of customers out of every summary."
WORK = "Open the ledger, compare each line with the bank statement, and mark the ones that differ for the owner."


def charter(text, agent="luna"):
    return Charter(agent, f"{agent}.md", text)


def places(findings):
    return [(finding.agent, finding.line) for finding in findings]


def steps(template, count=5):
    return "".join(template.format(n=n, work=WORK) for n in range(1, count + 1))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("", 0), ("a", 1), ("word" * 10, 10), ("слов" * 10, 20), ("記憶のメ" * 10, 40), ("word기억🙂\udcff", 5)],
)
def test_tokens_are_estimated_by_script(text, tokens):
    assert estimate_tokens(text) == tokens


def test_a_repeat_within_a_charter_ignores_case_bullets_and_white_space():
    copy = "* " + RULE.upper().replace(" ANY ", "\r\n  ANY ") + "\r\n"
    (finding,) = find_duplicates([charter(f"{RULE}\n\n## More\n\n{copy}")])
    assert (finding.code, finding.path, finding.line, finding.saves) == ("duplicate", "luna.md", 5, len(copy))
    assert "repeats line 1 of this charter" in finding.message


def test_each_later_charter_is_pointed_to_the_first_copy():
    findings = find_duplicates([charter(f"# {agent}\n{RULE}\n", agent) for agent in ("luna", "scout", "archie")])
    assert places(findings) == [("scout", 2), ("archie", 2)]
    assert all("repeats line 2 of luna.md" in finding.message for finding in findings)


def test_adjacent_repeats_are_one_finding():
    both = f"- {RULE}\n- Be brief.\n- {OTHER}\n"
    (finding,) = find_duplicates([charter(both), charter(f"- Research.\n{both}", "scout")])
    assert (finding.line, finding.saves) == (2, len(both))
    assert "lines 1, 2 and 3 of luna.md" in finding.message


def test_text_between_two_repeats_is_not_counted_as_saved():
    charters = [charter(f"- {RULE}\n- {OTHER}\n"), charter(f"- {RULE}\n- Research.\n- {OTHER}\n", "scout")]
    assert places(find_duplicates(charters)) == [("scout", 1), ("scout", 3)]


@pytest.mark.parametrize("text", [f"## {RULE}\n", "- Be brief.\n", f"```\n{RULE}\n```\n", f"<!-- {RULE} -->\n", "-\n"])
def test_headings_code_comments_and_short_text_may_repeat(text):
    assert find_duplicates([charter(text * 9), charter(text, "scout")]) == []


def test_a_short_sentence_in_chinese_is_not_trivial():
    assert places(find_duplicates([charter("- 花钱之前一定要先问店主。\n" * 2)])) == [("luna", 2)]


def test_a_shared_file_is_no_duplicate_of_itself_and_is_reported_once():
    text = f"{RULE}\n\n{OTHER}\n\n{RULE}\n"
    assert places(find_duplicates([Charter(agent, "all.md", text) for agent in ("luna", "scout")])) == [("luna", 5)]


@pytest.mark.parametrize(
    "procedure",
    [
        steps("{n}. {work}\n"),
        steps("1. {work}\n"),
        steps("{n}) {work}\r\n   1. A detail.\r\n"),
        steps("{n}. {work}\n\n```\nls\n```\n\n", 4) + "5. Done.\n",
        steps("### Step {n}\n{work}\n1. A detail.\n#### Why\nBecause.\n"),
        steps("**Step {n}:** {work}\n\n").removesuffix("\n"),
        steps("Step {n}. {work}\n"),
        steps("- Step {n}: {work}\n"),
        "- At month end:\n" + steps("  {n}. {work}\n"),
    ],
    ids=["list", "ones", "children", "code", "headings", "paragraphs", "lines", "bullets", "nested"],
)
def test_a_long_procedure_is_found_whole(procedure):
    (finding,) = find_procedures(charter(f"## Month end\n\n{procedure}\n## Tone\n\nBe brief.\n"))
    assert (finding.code, finding.line, finding.saves) == ("procedure", 3, len(procedure))
    assert 'A procedure of 5 steps under "Month end"' in finding.message


@pytest.mark.parametrize(
    "text",
    [
        steps("{n}. Stir.\n", 9),
        steps("{n}. {work} {work}\n", 3),
        steps("- {work}\n"),
        "## Rules\n" + steps("{n}. {work}\n"),
        "## With customers\n" + steps("{n}. Never skip this. {work}\n"),
        "Follow these principles:\n" + steps("{n}. {work}\n"),
        "## Goals\n" + steps("{n}. {work}\n"),
        "Prefer sources in this order:\n" + steps("{n}. {work}\n"),
        "## Reports\n"
        + steps("{n}. `report_{n}` - the figures of one quarter for the owner, by branch and by month.\n", 9),
        "```\n" + steps("{n}. {work}\n") + "```\n",
        steps("## Part {n}\n{n}. {work}\n"),
        steps("{n}. {work}\n", 3) + "\nOr else:\n\n" + steps("{n}. {work}\n", 3),
    ],
    ids=[
        "short",
        "few steps",
        "bullets",
        "numbered rules",
        "bans",
        "principles",
        "goals",
        "ranking",
        "catalogue",
        "code",
        "sections",
        "two lists",
    ],
)
def test_other_lists_are_no_procedures(text):
    assert find_procedures(charter(text)) == []


def test_steps_in_a_stated_order_are_a_procedure_even_among_rules():
    assert places(find_procedures(charter("## Rules\n" + steps("{n}. Then: {work}\n")))) == [("luna", 2)]


def test_steps_for_a_matter_of_priority_are_no_ranking():
    text = "For a high priority incident, follow these steps:\n" + steps("{n}. {work}\n")
    assert places(find_procedures(charter(text))) == [("luna", 2)]
