import pytest

from vaultkeeper.language import heading_words as vocabulary
from vaultkeeper.language.headings import is_rule_heading, is_ruling_heading, name_of, priority

LANGUAGES = {"en", "ko", "zh", "ja", "de", "es", "fr", "pt", "ru"}
NAMES = {
    "log": [
        *("Session log", "📝 **RECENT CHANGES**", "4. Log (last 20)", "세션로그", "作業ログ", "会话记录（最近）"),
        *("Sitzungsprotokoll", "Historial de sesiones", "Journal des sessions", "Historico de sessoes"),
        "Недавние изменения",
    ],
    "durable": [
        *("Decision log", "Start here next session", "Session log template", "Architekturentscheidungen"),
        *("결정 로그", "经验教训记录", "引き継ぎ", "Lecciones", "Décisions récentes", "Pendências", "Журнал решений"),
    ],
    "likely log": ["History", "✅ Done", "Sessions"],
    "hint": ["Progress", "Shell history", "Event log table"],
    "reference": ["Architecture", "Current status", "Log configuration"],
    "neutral": ["Catalog", "Login", "Opener", "Backups (changed 2026-03-04)", "", "\udce9"],
}


@pytest.mark.parametrize(("title", "name"), [(title, name) for name, titles in NAMES.items() for title in titles])
def test_what_a_heading_names(title, name):
    assert name_of(title) == name


@pytest.mark.parametrize("group", ["LOGS", "LIKELY_LOGS", "LOG_HINTS", "RULINGS", "RULES", "OPEN_WORK"])
def test_the_main_groups_cover_every_promised_language(group):
    assert getattr(vocabulary, group).languages >= LANGUAGES


@pytest.mark.parametrize(("group", "name"), [("LOGS", "log"), ("BARE_LOGS", "log"), ("LIKELY_LOGS", "likely log")])
def test_no_word_of_another_language_hides_the_name_of_a_log(group, name):
    assert [term for term in getattr(vocabulary, group).written if name_of(term) != name] == []


def test_rulings_are_rules_but_lessons_are_no_rulings():
    assert is_ruling_heading("Preferences")
    assert is_rule_heading("Preferences")
    assert is_rule_heading("Lessons")
    assert not is_ruling_heading("Lessons")


def test_rulings_are_cut_last_and_logs_first():
    assert [priority(title) for title in ("Session log", "Roof", "Open threads", "Rules", "Decisions")] == [*range(5)]
