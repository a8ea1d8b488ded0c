import random
import shutil
from pathlib import Path

import pytest
from crowded import CLOSED, HARBOUR, OPEN, RULE, SUMMARIES, THREADS, TIDES, accept, crowd
from scratch import DECISIONS, PROFILE, SMALL, problems

from vaultkeeper.inbox.dismissals import dismiss
from vaultkeeper.keeper.run import Watching
from vaultkeeper.markdown.text import text_lines
from vaultkeeper.report import Watcher
from vaultkeeper.vault.folder import Vault

TOPIC = "Memory archive/pilot/pilot topic Harbour.md"
ROUTES = "".join(f"- Route {n} crosses the sound in {n + 20} minutes, as `{n}.gpx` shows.\n" for n in range(60))


def visible(vault):
    return {name: data for name, data in vault.files().items() if "/." not in f"/{name}"}


def tidied(vault, below, **settings):
    crowd(vault, below, **settings)
    accept(vault)
    report = vault.keep()
    assert problems(report) == []
    return vault.read()


def test_closed_items_go_to_the_archive_only_by_consent(vault):
    report = crowd(vault, THREADS)
    [proposal] = report.proposals
    assert proposal.label == 'Archive 40 closed items from "Open threads"'
    assert (proposal.saves, proposal.remedies) == (len(CLOSED), report.problems[0].id)
    assert CLOSED in vault.read()
    accept(vault)
    assert vault.read().endswith(f"## Open threads\n\n{OPEN}")
    assert CLOSED in vault.archived()
    assert problems(vault.keep()) == []


def test_a_table_moves_whole_and_leaves_its_rule_and_one_pointer(vault):
    pointer = f"Read when needed: [Depths: when you work on it](<{TOPIC}>)"
    assert tidied(vault, HARBOUR).endswith(f"## Harbour\n\n{pointer}\n\n### Depths\n\n{RULE}")
    assert vault.read(TOPIC).endswith(f"## Harbour\n\n### Depths\n\n{TIDES}")


def test_a_later_move_joins_the_topic_note_of_its_section(vault):
    tidied(vault, HARBOUR)
    vault.append(f"\n### Routes\n\n{ROUTES}")
    vault.keep()
    accept(vault)
    assert vault.archive_notes() == [TOPIC]
    assert ROUTES in vault.read(TOPIC)
    assert vault.read().count("Read when needed") == vault.read().count("[Depths, Routes: ") == 1


@pytest.mark.parametrize(
    "staying",
    [
        "Before a sailing, always check:\n\n- the ramp\n- the radio\n",
        "Lifeboats:\n\n- Never stow cargo beside them.\n",
        "1. The ramp comes down.\n2. Never let cars off first.\n3. The bus leaves.\n",
        "### When Mara is away\n\n- The mate signs the log.\n",
        "### Who Mara is\n\n- She grew up on the island.\n",
        "<!-- BEGIN fares -->\n### Fares\n\n- A car is twelve pounds.\n<!-- END fares -->\n",
        "The rest is in @docs/piers.md\n",
        "The fares are in @fares.yaml\n",
        "- The key is under the mat. #keep\n",
        "- The key is under the mat. #Keep\n",
        "- [ ] Repaint the waiting room.\n",
    ],
)
def test_what_the_agent_needs_in_the_prompt_stays(vault, staying):
    live = tidied(vault, f"\n## Harbour\n\n{TIDES}\n{staying}")
    assert all(part in live for part in (PROFILE, DECISIONS, staying))
    assert "berth 50" not in live


def test_links_to_and_from_moved_text_still_resolve(vault):
    vault.write("charts/sound.md", "A chart.\n")
    vault.write("Plans.md", "[[notes#Routes]] and [[notes#^tide]]\n")
    below = (
        f"\n## Harbour\n\n- High water is at noon. ^tide\n\n### Routes\n\n[A chart](charts/sound.md)[^1]\n\n{ROUTES}"
    )
    live = tidied(vault, f"{below}\n[^1]: Drawn in 1990.\n")
    assert all(part in live for part in ("### Routes", "^tide"))
    assert all(part in vault.read(TOPIC) for part in ("(../../charts/sound.md)", "[^1]: Drawn in 1990."))


def test_the_suggested_steps_are_the_safest_and_just_enough(vault):
    report = crowd(vault, THREADS + HARBOUR, budget=7500)
    assert [(each.kind, each.suggested) for each in report.proposals] == [("archive", True)]
    vault.command("dismiss", report.proposals[0].id)
    assert [(each.kind, each.suggested) for each in vault.keep().proposals] == [("move_topic", True)]


def test_a_notice_comes_before_anything_is_cut(vault):
    assert crowd(vault, HARBOUR, budget=8000).proposals == []
    report = crowd(vault, HARBOUR, budget=5000)
    assert problems(report) == []
    assert any("% of the budget for the notes" in notice.message for notice in report.notices)
    assert [(each.suggested, each.remedies) for each in report.proposals] == [(True, "")]


def test_rules_are_offered_last_with_a_warning_and_never_suggested(vault):
    report = crowd(
        vault, "\n## Rules\n\n" + "".join(f"- Never sail route {n} in fog or at night.\n" for n in range(90))
    )
    assert not any(each.suggested for each in report.proposals)
    [rules] = [each for each in report.proposals if "90 rules" in each.label]
    assert '"Never sail route 0 in fog or at night.", which would no longer be in the prompt' in rules.label
    accept(vault, [rules])
    assert problems(vault.keep()) == []


def test_a_limit_on_lines_is_a_budget_too(vault):
    assert tidied(vault, HARBOUR, budget=50_000, max_lines=60).count("\n") <= 60


def test_a_pile_of_summaries_becomes_a_log(vault):
    assert [each.kind for each in crowd(vault, SUMMARIES).proposals] == ["mark_rolling"]
    accept(vault)
    assert problems(vault.keep()) == []
    live = vault.read()
    assert "Crossing 29 " in live
    assert "Crossing 1 " in vault.archived()
    assert 'rolling_sections: ["Session log", "Key insights"]' in live


def test_dated_sections_that_share_a_durable_marker_become_one_log(vault):
    days = "".join(
        f"\n## Standup 2026-04-{n:02}\n\n- Crossing {n} was calm. {'All was well. ' * 8}\n" for n in range(1, 30)
    )
    vault.write("notes.md", f'---\ndurable_sections: ["Standup YYYY-MM-DD"]\n---\n{SMALL}{days}')
    vault.configure(budget=4000)
    assert [each.kind for each in vault.keep().proposals] == ["mark_rolling"]
    accept(vault)
    assert problems(vault.keep()) == []
    assert "Crossing 1 " in vault.archived()


@pytest.mark.parametrize("title", ["Lessons", "Birthdays", "Decisions of the board"])
def test_dated_text_that_lasts_is_not_taken_for_a_log(vault, title):
    dated = "".join(f"- 2026-04-{n:02}: {'the pier and the ramp, ' * 4}{n}\n" for n in range(1, 30))
    assert "mark_rolling" not in [each.kind for each in crowd(vault, f"\n## {title}\n\n{dated}").proposals]


@pytest.mark.parametrize(
    ("lines", "goes"),
    [
        (["2026-02-01: no dogs on deck.", "2026-03-01: dogs on a lead. Supersedes 2026-02-01."], "no dogs"),
        (["D-7: no dogs on deck.", "D-9: dogs on a lead (replaces D-7)."], "no dogs"),
        (["No dogs on deck (superseded by the spring rules)."], "No dogs"),
        (["Never leave the ramp down overnight."] * 2, "Never leave"),
        (["2026-02-01: no dogs on deck.", "2026-03-01: cats too. Partly supersedes 2026-02-01."], None),
        (["2026-02-01: no dogs.", "2026-02-01: no bikes.", "2026-03-01: dogs may come. Supersedes 2026-02-01."], None),
    ],
)
def test_a_needless_ruling_is_offered_at_any_size_if_it_is_certain(vault, lines, goes):
    report = crowd(vault, "\n## Rules\n\n" + "".join(f"- {line}\n" for line in lines), budget=8000)
    assert [goes in each.text for each in report.proposals] == [True] * bool(goes)
    if goes:
        before = vault.read().count(goes)
        accept(vault, report.proposals)
        assert (vault.read().count(goes), vault.archived().count(goes)) == (before - 1, 1)


def test_the_same_words_under_two_headings_are_no_repeat(vault):
    below = "".join(f"\n## {boat}\n\n- Never take more than ten cars.\n" for boat in ("Tern", "Skua"))
    assert crowd(vault, below, budget=8000).proposals == []


def test_finished_work_and_blank_lines_are_archived(vault):
    status = "\n### Status 2026-02-01\n\n- 2 boats are afloat.\n"
    below = f"\n## Fleet\n{status}{chr(10) * 50}### Finished refit\n\n{ROUTES}"
    report = crowd(vault, below)
    assert {each.kind for each in report.proposals} == {"archive"}
    accept(vault)
    assert vault.read().endswith("## Fleet\n\n### Status 2026-02-01\n\n- 2 boats are afloat.\n")


def test_a_charter_with_a_budget_is_tidied(vault):
    vault.write("notes.md", SMALL)
    vault.write("agent/charter.md", f"# Pilot\n\nYou run the timetable.\n{HARBOUR}")
    vault.configure(charter="agent/charter.md", charter_budget=1000)
    report = vault.keep()
    assert [each.remedies for each in report.proposals] == [each.id for each in report.problems]
    accept(vault)
    assert all(part in vault.read("agent/charter.md") for part in (RULE, f"(<../{TOPIC}>)"))
    assert problems(vault.keep()) == []


def put_back(vault):
    report = vault.keep()
    [problem], [proposal] = report.problems, [each for each in report.proposals if each.kind == "put_back"]
    assert (problem.code, proposal.remedies) == ("durable_lost", problem.id)
    accept(vault, [proposal])


def move_routes(vault):
    vault.append(f"\n### Routes\n\n{ROUTES}")
    vault.keep()
    accept(vault)


@pytest.mark.parametrize("agent", ["pilot", "hot topic desk"])
@pytest.mark.parametrize("title", ["Harbour", "Harbour 2026-03"])
def test_a_deleted_topic_note_is_one_problem_and_is_put_back(vault, agent, title):
    vault.write("notes.md", SMALL + HARBOUR.replace("Harbour", title))
    vault.configure({"agents": {agent: {"notes": "notes.md", "budget": 3000}}})
    vault.keep()
    accept(vault)
    [topic], text = vault.archive_notes(), vault.archived()
    (vault / topic).unlink()
    [problem] = problems(vault.keep())
    assert f"{topic} was deleted" in problem
    put_back(vault)
    assert (vault.read(topic), problems(vault.keep())) == (text, [])


@pytest.mark.parametrize("deletions", [1, 2])
def test_a_later_move_does_not_hide_the_loss_of_a_topic_note(vault, deletions):
    tidied(vault, HARBOUR)
    (vault / TOPIC).unlink()
    move_routes(vault)
    if deletions == 2:
        (vault / TOPIC).unlink()
    put_back(vault)
    assert (vault.archived().count(TIDES), vault.archived().count(ROUTES), problems(vault.keep())) == (1, 1, [])


def test_a_pointer_to_a_topic_note_that_was_deleted_on_purpose_is_a_problem(vault):
    tidied(vault, HARBOUR)
    (vault / TOPIC).unlink()
    dismiss(Vault.open(vault.root), vault.keep().problems[0].id, None)
    [problem] = problems(vault.keep())
    assert "the topic note pilot topic Harbour.md is missing" in problem


@pytest.mark.parametrize(
    ("old", "new", "link"),
    [
        ("Pilot", "Agents/Pilot", f"../../{TOPIC}"),
        ("Memory archive", "Old/Arch", "../Old/Arch/pilot/pilot topic Harbour.md"),
    ],
)
def test_a_pointer_that_a_move_left_behind_is_no_loss(vault, old, new, link):
    vault.write("Pilot/notes.md", SMALL + HARBOUR)
    vault.configure(notes="Pilot/notes.md", budget=3000)
    vault.keep()
    accept(vault)
    vault.keep()
    (vault / new).parent.mkdir()
    (vault / old).rename(vault / new)
    assert problems(vault.keep(), "durable_lost") == []
    accept(vault)
    [problem] = vault.keep().problems
    assert (problem.code, f"path to {link}." in problem.advice) == ("moved", True)
    vault.write(problem.link, vault.read(problem.link).replace(f"../{TOPIC}", link))
    assert problems(vault.keep()) == []


def test_several_deleted_archive_notes_are_one_problem_in_the_plural(vault):
    tidied(vault, THREADS + HARBOUR)
    shutil.rmtree(vault / "Memory archive")
    [problem] = problems(vault.keep())
    assert all(words in problem for words in (".md and", "Harbour.md were deleted", "Put them back", "restore them"))


def test_a_pointer_to_a_renamed_topic_note_is_told_its_new_path(vault):
    tidied(vault, HARBOUR)
    (vault / TOPIC).rename(vault / "Harbour.md")
    [problem] = vault.keep().problems
    assert (problem.code, "path to Harbour.md." in problem.advice) == ("moved", True)


def test_a_conflict_copy_of_a_topic_note_may_be_deleted(vault):
    tidied(vault, HARBOUR)
    copy = vault.write(TOPIC.replace(".md", " (conflicted copy).md"), vault.read(TOPIC))
    vault.keep()
    copy.unlink()
    assert problems(vault.keep()) == []


@pytest.mark.parametrize(
    ("tidy", "watched", "archives"), [("auto", True, True), ("auto", False, False), ("ask", True, False)]
)
def test_only_the_watcher_tidies_by_itself_and_only_to_the_archive(vault, tidy, watched, archives):
    crowd(vault, THREADS + HARBOUR, tidy=tidy)
    report = vault.keep(watching=Watching(Watcher("m", "pier", None), lambda _: False) if watched else None)
    assert (CLOSED in vault.archived(), CLOSED not in vault.read()) == (archives, archives)
    assert any(each.kind == "archive" for each in report.agents[0].done) == archives
    assert TIDES in vault.read()


def test_the_watcher_does_not_redo_a_tidy_that_was_undone(vault):
    watching = Watching(Watcher("m", "pier", None), lambda _: False)
    crowd(vault, THREADS, tidy="auto")
    vault.keep(watching=watching)
    vault.undo()
    vault.keep(watching=watching)
    assert CLOSED in vault.read()


def test_hundreds_of_small_sections_are_offered_as_one_and_not_suggested(vault):
    below = "".join(f"\n## Pier {n} north\n\n- It is {n} metres long and was built of granite.\n" for n in range(300))
    offered = crowd(vault, below, budget=4000).proposals
    assert not any(each.suggested for each in offered)
    accept(vault, offered)
    assert (problems(vault.keep()), vault.read().count("topic Other sections")) == ([], 1)


def test_the_sample_vault_shows_a_tidy(vault):
    shutil.copytree(Path(__file__).parents[2] / "sample_vault", vault.root, dirs_exist_ok=True)
    vault.keep()
    [operation] = accept(vault)
    assert {"Archived", "Moved"} <= {step.split()[0] for step in operation.steps}
    assert "Never order a part" in vault.read("Scout/notes.md")
    assert "dough sheeter" in vault.archived()


def random_section(chance, number):
    def block(n):
        words = f"{number}-{n} " + "sand and gravel " * chance.randrange(1, 12)
        return chance.choice(
            [
                f"- Load {words}\n- Barge {words}\n  - with a child\n",
                f"- [x] Task {words}\n",
                f"- Never carry {words}\n",
                "- The same line once more, word for word.\n",
                f"Cargo {words}\n",
                f"Holds {number}:\n- Fore {words}\n- [x] Aft {words}\n",
                f"```sh\n# load {words}\n\n\n\nrun\n```\n",
                f"| a | b |\n|---|---|\n| {words} | 1 |\n",
                f"### Part {n % 2}\n",
                "---\n",
                "\n\n\n",
            ]
        )

    return f"\n## Cargo {number}\n\n" + "\n".join(block(n) for n in range(chance.randrange(1, 9)))


@pytest.mark.parametrize("seed", range(20))
def test_any_set_of_proposals_is_accepted_together_and_undone_exactly(vault, seed):
    chance = random.Random(seed)
    below = "".join(random_section(chance, n) for n in range(8)) + SUMMARIES * (seed % 3 == 0)
    text = (SMALL + below).removesuffix("\n" * (seed % 2))
    vault.write("notes.md", text.replace("\n", "\r\n") if seed % 4 == 0 else text)
    vault.configure(budget=1500)
    offered = vault.keep().proposals
    before = visible(vault)
    accept(vault, chance.sample(offered, chance.randint(1, len(offered))))
    assert visible(vault) != before
    assert set(text_lines(text)) - {"---"} <= set(text_lines(vault.read() + "\n" + vault.archived()))
    vault.undo()
    assert visible(vault) == before


def test_a_charter_with_properties_that_are_not_yaml_is_tidied(vault):
    front = "---\ndescription: Use it when: the ferry is late\n---\n"
    vault.write("notes.md", SMALL)
    vault.write("charter.md", f"{front}# Pilot\n\nYou run the timetable.\n\n## Harbour\n\n### Depths\n\n{TIDES}")
    vault.configure(charter="charter.md", charter_budget=1000)
    accept(vault)
    assert vault.read("charter.md").startswith(front)
    assert TIDES in vault.archived()


@pytest.mark.parametrize("room", [10, 300])
def test_a_section_is_durable_again_once_its_marking_is_undone(vault, room):
    text = SMALL + SUMMARIES
    vault.write("notes.md", text)
    vault.configure(budget=len(text) + room)
    vault.keep()
    assert [each.kind for each in accept(vault)] == ["mark_rolling"]
    vault.undo()
    assert [each.kind for each in vault.keep().proposals] == ["mark_rolling"]
    assert vault.read().endswith(SUMMARIES)


PIERS = "".join(f"- `pier{n}.py` draws the pier for the late crossing.\n" for n in range(30))


@pytest.mark.parametrize(("excess", "suggested"), [(100, True), (1900, False)])
def test_likely_reference_is_suggested_only_if_the_note_then_fits(vault, excess, suggested):
    crowd(vault, f"\n## Piers\n\n{PIERS}\n## Rules\n\n{RULE}" + "- Never " + "ever " * 200 + "sail.\n", budget=8000)
    vault.configure(budget=len(vault.read()) - excess)
    assert [each.suggested for each in vault.keep().proposals if "pier1.py" in each.text] == [suggested]


def test_prose_with_no_sign_of_reference_is_offered_but_not_suggested(vault):
    report = crowd(vault, f"\n## Crossings\n\n{ROUTES.replace('`', '').replace('.gpx', '')}")
    assert [each.suggested for each in report.proposals if "Route 9 " in each.text] == [False]


def test_each_section_has_a_topic_note_whose_pointer_says_when_to_read_it(vault):
    live = tidied(vault, f"{HARBOUR}\n## Folder layout\n\n{PIERS}", budget=1500)
    assert "[Folder layout: to find a file](<Memory archive/pilot/pilot topic Folder layout.md>)" in live
    assert "pier1.py" not in vault.read(TOPIC)


def test_in_an_instruction_file_only_stamped_entries_rotate(vault):
    log = [f"- 2026-04-{n:02}: fixed the timetable for crossing {n}.\n" for n in range(1, 29)]
    log.insert(2, "- Dates come first.\n")
    vault.write("AGENTS.md", "# Ferry\n\n## Changelog\n\n" + "".join(log))
    vault.configure(notes="AGENTS.md", budget=900)
    vault.keep()
    assert [line in vault.read("AGENTS.md") for line in log[1:4]] == [False, True, False]


def test_an_underlined_heading_does_not_merge_with_its_new_neighbour(vault):
    live = tidied(vault, f"\n## Harbour\n\nNever berth at night. #fact\n```\n{ROUTES}```\nRules\n-----\n\n{RULE}")
    assert "Never berth at night. #fact\n\nRules\n-----\n" in live
