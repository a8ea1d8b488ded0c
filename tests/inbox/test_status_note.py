import json
import re
import time

import pytest
from markdown_it import MarkdownIt
from scratch import SMALL, STATUS, entries, notes, problems

from vaultkeeper.inbox.page import StatusPage
from vaultkeeper.note.budget import Budget
from vaultkeeper.report import AgentReport, NotesSummary, NotSent, Proposal, Report
from vaultkeeper.wording import DAY, HOUR


def html(vault):
    return MarkdownIt().enable("table").render(vault.read(STATUS).split("\n---\n", 1)[1])


def test_the_verdict_comes_first_and_names_what_is_not_checked(vault):
    vault.write("notes.md", SMALL)
    vault.keep()
    verdict = vault.read(STATUS).split("---\n")[2].split("\n\n")[0]
    assert verdict.startswith("> [!success] OK as of")
    assert "no layers configured" in verdict


def test_it_is_rewritten_only_for_news_or_after_an_hour(vault):
    vault.write("notes.md", notes())
    vault.keep()
    first = vault.read(STATUS)
    vault.keep(later=HOUR - 60)
    assert vault.read(STATUS) == first
    vault.keep(later=HOUR + 60)
    second = vault.read(STATUS)
    vault.append("".join(entries(1, 200)))
    vault.keep(later=HOUR + 120)
    assert len({first, second, vault.read(STATUS)}) == 3


def test_a_note_of_the_owners_is_never_overwritten(vault):
    vault.write("notes.md", notes())
    vault.write(STATUS, "# My own status\n")
    assert "not written by vaultkeeper" in problems(vault.keep())[0]
    assert vault.read(STATUS) == "# My own status\n"
    assert len(vault.read()) <= 8000


@pytest.mark.parametrize(
    "title",
    ["a | b", "a ]] [[b", "a %% b", "<script>x</script>", "![x](http://x/y.png)", "a `b", "a \\", "#tag $x$ ==y=="],
)
def test_text_from_the_vault_stays_text(vault, title):
    vault.write("notes.md", f"## {title}\n\n- Mara likes tea.\n\n{SMALL}")
    vault.configure(budget=100, rotate=False, model=title, layers={title: {"path": "none.md"}})
    vault.keep()
    rendered, escaped = html(vault), title.replace("<", "&lt;").replace(">", "&gt;")
    assert f"<td>{escaped}</td>\n<td>durable</td>" in rendered
    assert not re.search("<script|<img", rendered)
    assert "%%" not in vault.read(STATUS)
    assert set(re.findall(r"\[\[(.*?)\]\]", vault.read(STATUS))) == {"notes"}


def test_a_fleet_is_listed_worst_first_and_idle_agents_share_a_callout(vault):
    names = [f"deckhand{n}" for n in range(13)]
    agents = {name: {"notes": f"{name}.md", "usage": {"jsonl": "use.jsonl", "where": {"to": name}}} for name in names}
    agents["deckhand7"]["charter"] = "gone.md"
    for name in names:
        vault.write(f"{name}.md", SMALL)
    rows = ({"to": name, "ts": time.time() - (0 if name == "deckhand0" else 71 * DAY)} for name in names)
    vault.write("use.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    vault.configure({"agents": agents})
    vault.keep()
    status = vault.read(STATUS)
    fleet = re.findall(r"^\| (.)&nbsp;(\w+)", status, re.MULTILINE)
    assert (len(fleet), fleet[0], fleet[-1]) == (13, ("🔴", "Deckhand7"), ("🟢", "Deckhand0"))
    assert re.findall(r"\[!warning\] (.*)", status) == ["12 agents are idle"]
    assert status.index("## Needs you") < status.index("| Agent | Durable room | Sent a turn | State |\n")


def test_a_full_log_leaves_the_durable_room_as_it_is(vault):
    rows = []
    for text in (SMALL, notes(entries(90))):
        vault.write("notes.md", text)
        vault.keep()
        rows += re.findall(r"^\| 🟢.*", vault.read(STATUS), re.MULTILINE)
    assert len(vault.read()) > 6500
    assert rows[0].split("|")[:3] == rows[1].split("|")[:3]
    assert rows[0].split("|")[3] != rows[1].split("|")[3], "what it is sent has grown"


def test_missing_notes_are_one_callout_with_the_remedy_in_it(vault):
    vault.write("notes.md", SMALL)
    vault.configure()
    vault.keep()
    (vault / "notes.md").unlink()
    assert len(vault.keep().problems) > 1
    [callout] = vault.read(STATUS).split("## Needs you\n\n")[1].split("\n\n## ")[0].split("\n\n")
    assert callout.startswith("> [!danger] Pilot: the notes are missing")
    assert "> - [ ] Pause Pilot" in callout


def test_an_agent_that_is_not_sent_all_is_named_first_and_never_green():
    cut = [NotSent("notes", "Who Mara is"), NotSent("notes", "Open threads")]
    report = Report(0, agents=[AgentReport("luna", NotesSummary("notes.md", Budget(8000)), not_sent=cut)])
    status = StatusPage(report, 1e9, lambda _: True).text()
    assert "Luna is not being sent: Who Mara is, Open threads" in status.split("\n\n")[0]
    assert not re.search("🟢|success|OK", status)


def test_every_box_has_an_id_of_its_own_and_few_are_unfolded():
    agents = [AgentReport(f"a{n}", NotesSummary(f"{n}.md", Budget(8000))) for n in range(13)]
    proposals = [
        Proposal(kind, agent.name, "n.md", f"Label {n}.", str(n), n, kind == "archive")
        for agent in agents
        for kind in ("archive", "keep_ruling")
        for n in range(4)
    ]
    status = StatusPage(Report(0, agents=agents, proposals=proposals), 1e9, lambda _: True).text()
    ids = re.findall(r"\[ \] .*`(\w{6})`", status)
    assert len(ids) == len(set(ids))
    assert set(ids) > {each.id for each in proposals}
    assert status.count("Do the 4 that are suggested") == 13
    assert len(re.findall(r"^- \[ \]", status, re.MULTILINE)) == 5


def test_the_verdict_names_a_single_problem(vault):
    vault.write("notes.md", SMALL)
    vault.configure(layers={"digest": "digest.md"})
    vault.keep()
    assert "> - Pilot: the digest has never produced anything\n" in vault.read(STATUS).partition("## Needs you")[0]
