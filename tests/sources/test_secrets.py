import pytest

from vaultkeeper.errors import SourceError
from vaultkeeper.sources.secrets import expand, scrub, shown


def test_a_variable_is_expanded_once(monkeypatch):
    monkeypatch.setenv("TOPIC", "a${HOME}\\1\n")
    assert expand("ntfy://${TOPIC}/$TOPIC") == "ntfy://a${HOME}\\1/$TOPIC"


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("TOPIC", raising=False)
    with pytest.raises(SourceError, match="TOPIC is not set"):
        expand("ntfy://${TOPIC}")


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://andy:hunter2@example.org:8443/token?key=1", "https://example.org:8443"),
        ("http://[::1]:80/token", "http://[::1]:80"),
        ("https://andy:123/456@example.org/", "https://…"),
        ("ntfy://topic", "ntfy://…"),
        ("discord://123/token", "discord://…"),
        ("${WEBHOOK}/token", "${WEBHOOK}"),
        ("token", "a URL"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, name):
    assert shown(url) == name


def test_error_text_loses_its_secrets_and_keeps_its_cause(monkeypatch):
    monkeypatch.setenv("HOOK", "tgram://bot99/p%40ssword")
    monkeypatch.setenv("SOME_API_KEY", "sk-0123456789")
    text = "401 for bot99, p@ssword\nat https://example.org/abc with sk-0123456789 or Bearer abcdefghij"
    assert scrub(text, "${HOOK}") == "401 for ***, *** at https://example.org with *** or Bearer ***"
