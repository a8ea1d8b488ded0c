import datetime
import os
import re
import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vaultkeeper.features.recall.index import SearchIndex, search_index
from vaultkeeper.features.recall.listing import ArchiveListing
from vaultkeeper.features.recall.passages import read_note
from vaultkeeper.features.recall.ranking import rank
from vaultkeeper.language.search_words import read_message
from vaultkeeper.markdown.escape import own_frontmatter
from vaultkeeper.note.archive import Archive, batch_head

MONTH = "Archive/luna/luna 2026-02.md"
PLUMBER = "- 2026-02-20: the plumber sent a boiler quote.\n  - It is valid for a month."
SEARCH = """
import sys
from pathlib import Path
from vaultkeeper.features.recall.listing import ArchiveListing
from vaultkeeper.features.recall.index import SearchIndex, search_index
listing = ArchiveListing(Path(sys.argv[1]), "Archive")
found = search_index(Path(sys.argv[2]), listing, lambda base: SearchIndex(base).newest("plumber", 10))
print(len(found.hits), found.troubles, "mistune" in sys.modules)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and file modes")
OWNERS = {"archive/r2- d2": "r2: d2"}


class Hit(NamedTuple):
    path: str
    date: str | None
    text: str
    agent: str | None


class Recall(NamedTuple):
    results: list
    troubles: list


class Vault:
    def __init__(self, folder):
        self.root, self.index = folder / "vault", folder / "state #1?" / "recall.sqlite"
        self.root.mkdir()

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="surrogateescape"))
        return file

    def archive(self, *entries, agent="luna", month="2026-02"):
        archive = Archive("Archive", agent, "notes.md")
        head = archive.head(month) + "\n" + batch_head(1, len(entries), "Log", None, "\n")
        return self.write(archive.note(month), head + "\n".join(entries) + "\n")

    def recall(self, query, agent=None, limit=10):
        def search(database):
            message = read_message(query[:2000], datetime.date(2026, 3, 4))
            return rank(SearchIndex(database, [agent] if agent else []), message, {}, limit, is_turn=False)

        found = search_index(self.index, ArchiveListing(self.root, "Archive", OWNERS), search)
        return Recall([Hit(hit.path, hit.date, hit.text, hit.agent) for hit in found.hits], found.troubles)

    def texts(self, query, **options):
        found = self.recall(query, **options)
        assert found.troubles == []
        return [hit.text for hit in found.results]

    def start_search(self):
        argv = [sys.executable, "-c", SEARCH, self.root, self.index]
        return subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path)


def test_a_hit_is_one_whole_entry_with_its_place_and_date(vault):
    vault.archive("- 2026-02-19: fed the cat.", PLUMBER, "- 2026-02-21: paid the rent.")
    assert vault.recall("valid") == ([Hit(MONTH, "2026-02-20", PLUMBER, "luna")], [])


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("PLUMBERS", "called the plumber"),
        ("replacing batteries", "replaced a battery"),
        ("cafe zurich", "Café in Zürich"),
        ("Łódź straße", "lodz strasse"),
        ("When did the plumber's van finally come?", "plumber visited"),
        ('boiler "quote', "a boiler quote"),
        ("NOT near(x) OR", "not near x"),
        ("words: ^get_user* -v", "fixed get_user"),
        ("ｐｙｔｈｏｎ", "Python을 설치"),
        ("보일러", "보일러를 교체했다"),
        ("교체", "보일러를 교체했다"),
        ("보일러는 언제 교체했어?", "보일러를 교체했다"),
        ("학교에서는", "학교가 쉰다"),
        ("책", "공책을 샀다"),
        ("집에서", "집을 팔았다"),
        ("사과", "사과를 샀다"),
        ("보일러", unicodedata.normalize("NFD", "가스보일러")),
        ("锅炉", "今天更换了锅炉。"),
        ("猫", "给小猫喂食"),
        ("锅炉是什么时候更换的？", "今天更换了锅炉。"),
        ("ボイラー", "ボイラーを交換した"),
        ("แมว", "ให้อาหารแมวแล้ว"),
        ("किताब", "नई किताब।"),
        ("ЁЛКА", "елка"),
        ("что с котлами?", "заменили котёл, у котла течь"),
        ("교체됐나요", "보일러를 교체했다"),
        ("給湯器はいつ直しましたか", "給湯器が壊れた"),
        ("any allergies?", "Mia is allergic"),
        ("the pics", "resized each photo"),
        ("lunch for Mia", "Mia is allergic"),
        ("user", "fixed getUserName"),
        ("🔥", "shipped🔥"),
    ],
)
def test_a_query_finds_its_entry_and_no_other(vault, query, written):
    others = ["when did the cat eat", "사람들이 편집을 했다", "昨天下雨", "कुत्ता"]
    vault.archive(f"- 2026-02-01: {written}", *(f"- 2026-02-02: {other}" for other in others))
    assert vault.texts(query) == [f"- 2026-02-01: {written}"]


@pytest.mark.parametrize(
    "query", ["", " ", '"', "*", "()", "-", "\0", "\udcff", "🦄", "unicorn", pytest.param("x " * 50_000, id="long")]
)
def test_a_query_with_nothing_to_find_finds_nothing(vault, query):
    vault.archive(PLUMBER)
    assert vault.texts(query) == []


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_any_text_is_a_plain_query(vault, text):
    if not vault.index.exists():
        vault.archive(PLUMBER)
    assert vault.texts(f"plumber {text}") == [PLUMBER]


def test_all_words_rank_first_then_rare_words_then_the_newest(vault):
    entries = [
        "- 2026-02-02: boiler quote",
        "- 2026-02-01: quote for the boiler",
        "- 2026-02-03: boiler boiler",
        "- 2026-02-06: roof quote",
        "- 2026-02-05: door quote",
        "- 2026-02-04: wall quote",
    ]
    vault.archive(*entries)
    assert vault.texts("boiler quote") == entries
    assert vault.texts("boiler quote", limit=3) == entries[:3]
    assert vault.texts("boiler quote", limit=0) == []


@pytest.mark.parametrize(("query", "meant", "alike"), [("사과", "사과를 샀다", "사는 곳"), ("집", "집을 팔다", "집중")])
def test_a_korean_word_beats_one_that_shares_only_a_syllable(vault, query, meant, alike):
    vault.archive(f"- 2026-02-01: {meant}", f"- 2026-02-02: {alike}")
    assert vault.texts(query)[0] == f"- 2026-02-01: {meant}"


def test_common_words_neither_hide_an_old_entry_nor_lose_the_newest(vault):
    first = datetime.date(1990, 1, 1)
    entries = [f"- {first + datetime.timedelta(n)}: daily check c{n}" for n in range(1500)]
    entries[3] += " of the boiler"
    entries[5] = entries[5].replace("daily check", "roof")
    vault.archive(*entries)
    assert vault.texts("daily", limit=2) == [entries[-1], entries[-2]]
    assert vault.texts("daily boiler check", limit=2) == [entries[3], entries[-1]]
    assert vault.texts("daily boiler roof", limit=3) == [entries[3], entries[5], entries[-1]]


def test_one_agent_can_be_searched_alone(vault):
    vault.archive(PLUMBER, agent="r2: d2")
    vault.archive(*["- 2026-02-21: plumber again"] * 300)
    vault.write("Archive/r2- d2/by hand.md", "The plumber is Jo.\n")
    assert vault.texts("plumber", agent="r2: d2") == [PLUMBER, "The plumber is Jo."]
    assert vault.texts("plumber", agent="nobody") == []


def test_entries_of_each_shape_are_found_without_our_own_lines(vault):
    heading, row = "### 2026-02-03\n\nMet the roofer.\n\n- Tiles are due.", "| 2026-02-04 | glazier |"
    file = vault.archive(heading)
    later = "\n" + batch_head(2, 1, "Visits", "Log", "\n") + f"| Date | Who |\n|---|---|\n{row}\n"
    vault.write(MONTH, (file.read_text("utf-8") + later).replace("\n", "\r\n"))
    assert [hit[1:3] for hit in vault.recall("tiles glazier").results] == [("2026-02-04", row), ("2026-02-03", heading)]
    assert vault.texts("vaultkeeper rotation visits log luna") == []


def test_what_the_owner_added_is_found_without_a_date(vault):
    file = vault.archive(PLUMBER, "\nToo dear, said Andy.\n\n## Afterthought\n\nAsk Jo \udcff.")
    vault.write(MONTH, file.read_text(errors="surrogateescape").replace("%% v", "A wet month.\n\n%% v"))
    for query in ("dear", "jo", "wet"):
        [hit] = vault.recall(query).results
        assert (query in hit.text.lower(), "plumber" in hit.text, hit.date) == (True, False, None)


def test_a_retired_lesson_has_the_date_of_its_purge(vault):
    path = "Archive/luna/luna retired lessons.md"
    vault.write(
        path,
        own_frontmatter("retired", {"agent": "luna"})
        + '\n# Retired 2026-03-01: old → new\n\n%% vaultkeeper lesson a1a1a1a1 {"path": "charter.md"} %%\n\n'
        + "- Think step by step.\n  - Always.\n\n"
        + "%% vaultkeeper lesson b2b2b2b2 {} %%\n\n- Since 2025-01-01, don't guess.\n"
        + "\n# Retired 2026-13-01: new → newer\n\n%% vaultkeeper lesson c3c3c3c3 {} %%\n\nNo apologies.\n",
    )
    assert vault.recall("step").results == [Hit(path, "2026-03-01", "- Think step by step.\n  - Always.", "luna")]
    assert [hit.date for query in ("guess", "apologies") for hit in vault.recall(query).results] == ["2026-03-01", None]
    assert vault.texts("charter lesson") == []


def test_plain_notes_are_searched_but_not_our_copies_or_hidden_files(vault):
    vault.write("Archive/old.md", f"---\ntags: x\n---\n# Diary\n\n## Home\n\n- 2026-02-19: cat\n{PLUMBER}\n")
    vault.write("Archive/luna/copy.md", own_frontmatter("last-good", {"agent": "luna"}) + PLUMBER)
    for path in ("Archive/.trash/old.md", "Archive/old.txt", "notes.md"):
        vault.write(path, PLUMBER)
    assert vault.recall("plumber") == ([Hit("Archive/old.md", "2026-02-20", PLUMBER, None)], [])
    assert vault.texts("diary") == [PLUMBER, "- 2026-02-19: cat"]


def test_the_index_follows_the_files(vault):
    assert vault.texts("plumber") == []
    file = vault.archive("- 2026-02-01: plumber")
    assert vault.texts("plumber") == ["- 2026-02-01: plumber"]
    os.utime(vault.archive("- 2026-02-01: glazier"), (1, 1))
    assert vault.texts("plumber glazier") == ["- 2026-02-01: glazier"]
    moved = file.rename(file.with_name("moved.md"))
    assert [hit.path for hit in vault.recall("glazier").results] == ["Archive/luna/moved.md"]
    moved.unlink()
    assert vault.texts("glazier") == []


def test_an_unchanged_archive_is_neither_parsed_nor_indexed_again(vault):
    vault.archive(PLUMBER)
    assert vault.start_search().communicate()[0] == "1 [] True\n"
    before = vault.index.read_bytes()
    assert vault.start_search().communicate()[0] == "1 [] False\n"
    assert vault.index.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_note_with_a_byte_order_mark_is_searched(vault, encoding):
    vault.write(MONTH, "").write_bytes(PLUMBER.encode(encoding))
    assert vault.texts("plumber") == [PLUMBER]


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda _: b"not a database" * 99,
        lambda data: data[:5000],
        lambda data: data[:4096].ljust(len(data)),
    ],
)
def test_a_damaged_index_is_rebuilt(vault, damage):
    vault.archive(PLUMBER)
    vault.recall("x")
    vault.index.write_bytes(damage(vault.index.read_bytes()))
    assert vault.texts("plumber") == [PLUMBER]


@pytest.mark.parametrize(
    "change",
    ["UPDATE passages SET text = 'old'; PRAGMA user_version = 999", "DROP TABLE files", "DROP TABLE passages"],
)
def test_an_index_of_another_format_is_rebuilt(vault, change):
    vault.archive(PLUMBER)
    vault.recall("x")
    with closing(sqlite3.connect(vault.index)) as database:
        database.executescript(change)
    assert vault.texts("plumber") == [PLUMBER]


def test_searches_at_once_on_a_damaged_index_all_answer(vault):
    vault.archive(PLUMBER, *["- 2026-02-21: fed the cat"] * 2000)
    vault.index.parent.mkdir()
    vault.index.write_text("not a database" * 99)
    searches = [vault.start_search() for _ in range(4)]
    assert [search.communicate()[0][:4] for search in searches] == ["1 []"] * 4


def test_a_search_works_where_no_index_can_be_kept(vault):
    vault.archive(PLUMBER)
    vault.index.parent.touch()
    [hit], [trouble] = vault.recall("plumber")
    assert hit.text == PLUMBER
    assert "could not be kept" in trouble


@posix
def test_the_index_is_private(vault):
    vault.archive(PLUMBER)
    vault.recall("x")
    assert [path.stat().st_mode & 0o777 for path in (vault.index, vault.index.parent)] == [0o600, 0o700]


def test_an_evicted_note_is_a_trouble_each_time_and_its_last_text_is_still_found(vault):
    file = vault.archive(PLUMBER)
    vault.recall("x")
    file.rename(file.with_name(f".{file.name}.icloud"))
    for _ in range(2):
        [hit], [trouble] = vault.recall("plumber")
        assert hit.text == PLUMBER
        assert trouble.startswith(f"{MONTH} could not be read")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root reads any file")
@pytest.mark.parametrize("path", [MONTH, "Archive/luna", "Archive"])
def test_what_may_not_be_read_is_a_trouble_until_it_may(vault, path):
    vault.archive(PLUMBER)
    (vault.root / path).chmod(0)
    found = vault.recall("plumber")
    (vault.root / path).chmod(0o700)
    assert "permission denied" in found.troubles[0]
    assert vault.texts("plumber") == [PLUMBER]


def test_an_archive_that_is_a_file_or_has_no_vault_is_a_trouble(vault):
    file = vault.write("Archive", "")
    assert len(vault.recall("x").troubles) == 1
    file.unlink()
    vault.root.rmdir()
    assert len(vault.recall("x").troubles) == 1


@posix
def test_odd_files_are_named_and_the_rest_is_searched(vault, tmp_path):
    folder = vault.archive(PLUMBER).parent
    (tmp_path / "private.md").write_text("plumber")
    (folder / "outside.md").symlink_to(tmp_path / "private.md")
    (folder / "dangling.md").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.md")
    [hit], troubles = vault.recall("plumber")
    assert hit.path == MONTH
    assert sorted(trouble.split()[0] for trouble in troubles) == [
        f"Archive/luna/{name}.md" for name in ("dangling", "outside", "pipe")
    ]


LINES = ["- 2026-02-01: W", "- W", "  - W", "W", "", "", "# W", "## 2026-02-02 W", "> W", "```", "%%", "---", "1. W"]


@settings(deadline=None)
@given(
    st.lists(st.sampled_from([*LINES, "%% vaultkeeper rotation 1, entries: 1 %%"])), st.sampled_from(["archive", None])
)
def test_every_word_of_a_note_is_in_one_passage_or_above_some(lines, kind):
    body = "\n".join(line.replace("W", f"w{number}") for number, line in enumerate([*lines, "", "W"]))
    passages = read_note("note", (own_frontmatter(kind, {}) if kind else "\n") + body)[-1]
    own = re.findall(r"w\d+", " ".join(passage.text for passage in passages))
    above = re.findall(r"w\d+", " ".join(line for passage in passages for line in passage.under))
    assert own == [word for word in re.findall(r"w\d+", body) if word in own]
    assert set(re.findall(r"(?m)^[^#\n]*?(w\d+)", body)) <= {*own, *above}


def test_an_item_is_found_with_its_heading_and_lead_in():
    passages = read_note("note", "## Kitchen\n\nNever order from these suppliers\n- Acme\n- Brill\n")[-1]
    assert [each.text for each in passages] == ["- Acme", "- Brill"]
    assert passages[-1].under == ("## Kitchen", "Never order from these suppliers")


@pytest.mark.parametrize("long", ["word. " * 900, "字" * 3000, "```\n" + "a line of code\n" * 200 + "```\n"], ids=len)
def test_a_long_passage_is_cut_into_pieces_that_fit_a_prompt(long):
    pieces = [each.text for each in read_note("note", long)[-1]]
    assert "".join("".join(pieces).split()) == "".join(long.replace("```", "").split())
    assert max(map(len, pieces)) <= 900


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("on 5 January", ["2026-01-05", "2025-01-05"]),
        ("Jan 5, 2025", ["2025-01-05"]),
        ("what did we do yesterday?", ["2026-03-03"]),
        ("어제 뭐 했지", ["2026-03-03"]),
        ("last week", ["2026-03-01", "2026-02-23"]),
        ("上周", ["2026-03-01", "2026-02-23"]),
        ("on Sunday", ["2026-03-01"]),
        ("3 days ago", ["2026-03-01"]),
        ("three days ago", ["2026-03-01"]),
        ("in January 2025", ["2025-01-05"]),
        ("in March", ["2026-03-03", "2026-03-01"]),
        ("last month", ["2026-02-23", "2026-02-22"]),
        ("may I?", []),
    ],
)
def test_a_time_finds_its_entries(vault, query, days):
    all_days = ["2025-01-05", "2026-01-05", "2026-02-22", "2026-02-23", "2026-03-01", "2026-03-03"]
    vault.archive(*(f"- {day}: job j{number}" for number, day in enumerate(all_days)))
    assert [hit.date for hit in vault.recall(query).results] == days


def test_repeats_count_once(vault):
    cause = "- 2026-02-01: The low boiler pressure came from a cracked vessel."
    vault.archive(
        cause, *(f"- 2026-02-{2 + n % 20:02} 08:{n % 60:02}: Checked the boiler pressure." for n in range(300))
    )
    assert vault.texts("boiler pressure")[1:] == [cause]


def test_a_note_is_found_by_its_name_its_properties_and_its_date(vault):
    vault.write("Archive/Odile.md", "---\ntags: [wholesaler]\ndate: 2026-02-09\n---\nCollects by van.\n")
    vault.write("Archive/Bertil.md", "Comes on foot.\n")
    for query in ("odile", "wholesaler", "9 February"):
        assert "Collects by van." in vault.texts(query)
        assert "Comes on foot." not in vault.texts(query)
