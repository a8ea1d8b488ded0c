import pytest

from vaultkeeper.language import heading_words as vocabulary
from vaultkeeper.language.headings import heading_role, priority

LANGUAGES = {"en", "ko", "zh", "ja", "de", "es", "fr", "pt", "ru"}
NAMES = {
    "log": [
        *("Session log", "📝 **RECENT CHANGES**", "4. Log (last 20)", "세션로그", "作業ログ", "会话记录（最近）"),
        *("Sitzungsprotokoll", "Historial de sesiones", "Journal des sessions", "Historico de sessoes"),
        "Недавние изменения",
    ],
    "decisions": [
        *("Decision log", "Architekturentscheidungen", "결정 로그", "Décisions récentes", "Журнал решений"),
        "Preferences",
    ],
    "rules": ["经验教训记录", "Lecciones", "Lessons", "Safety", "🚨 Red lines", "3. Code style", "Style guide"],
    "likely rules": ["Safety on the pier", "Mandatory session start", "2026-03-04 Button style"],
    "open work": ["Start here next session", "引き継ぎ", "Pendências"],
    "people": ["Contacts", "The owner", "Who is who"],
    "guide": ["Session log template"],
    "likely log": ["History", "✅ Done", "Sessions"],
    "log hint": ["Safety log", "Style changes", "Session 4: style", "Progress", "Shell history", "Event log table"],
    "reference": ["Architecture", "Current status", "Log configuration"],
    "none": ["Catalog", "Login", "Opener", "Backups (changed 2026-03-04)", "", "\udce9"],
}


@pytest.mark.parametrize(("title", "name"), [(title, name) for name, titles in NAMES.items() for title in titles])
def test_what_a_heading_names(title, name):
    assert heading_role(title) == name


@pytest.mark.parametrize("group", ["LOGS", "LIKELY_LOGS", "LOG_HINTS", "RULINGS", "RULES", "OPEN_WORK"])
def test_the_main_groups_cover_every_promised_language(group):
    assert getattr(vocabulary, group).languages >= LANGUAGES


@pytest.mark.parametrize(("group", "name"), [("LOGS", "log"), ("BARE_LOGS", "log"), ("LIKELY_LOGS", "likely log")])
def test_no_word_of_another_language_hides_the_heading_role_a_log(group, name):
    assert [term for term in getattr(vocabulary, group).written if heading_role(term) != name] == []


def test_rulings_are_cut_last_and_logs_first():
    assert [priority(title) for title in ("Session log", "Roof", "Open threads", "Rules", "Decisions")] == [*range(5)]
