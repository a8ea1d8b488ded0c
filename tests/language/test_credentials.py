import pytest
from scratch import entries, notes

from vaultkeeper.language.credentials import HIDDEN, masked
from vaultkeeper.vault.state import State
from vaultkeeper.wording import quoted

RANDOM = "Kd8" + "mQ2x" * 9


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("- The till's api_key = {}", "b7c1e09a44"),
        ("- **Wifi password:** {}", "marmalade"),
        ("The password for the router is {} since May.", "gull-4-pier"),
        ("export FERRY_TOKEN='{}'", "t0ps3cretvalue"),
        ("Ran mysql -uroot -p{} ferry to mend it.", "gulls"),
        ("sshpass -p '{}' ssh pier", "grey gulls"),
        ("curl -u mara:{} https://pier.example", "gulls"),
        ("DB_PASSWORD={} ./migrate", "marmalade"),
        ('{{"password": "{}", "user": "mara"}}', "grey gulls"),
        ("I changed the password to {}.", "gull4pier"),
        ("| Site | **Password** |\n|:--|--|\n| till | {} |", "marmalade"),
        ("| router | admin | {} |", "Kd8mQ2xw7Lp"),
        ("Use redis://:{}@db.example", "p@ss"),
        ("Wifi password: {} (for guests)", "marmalade"),
        ("Basic auth for the tunnel: `mara:{}`, since May", "Gulls4pier!"),
        ("Login: admin / {}", "gull4pier"),
        ("password: {}", "Gu11.pw"),
        ("Wifi password for the pier:\r\n    {}\r\n", "gull4pier"),
        ("**API key:**\n\n```text\n{}\n```", "gull4pier"),
        ("Door PIN: {}", "4471"),
        ("passphrase: {}", "three grey gulls"),
        ("数据库密码：{}", "haiou2026"),
        ("Пароль: {}", "chaika77"),
        ("Use postgres://mara:{}@db.example/ferry", "gulls"),
        ("Authorization: Bearer {}", "a1b2c3d4e5f6a7b8c9"),
        ("Pay with {} only.", "sk-" + "test-4f" * 4),
        ("Push with {}", "ghp_" + "a1" * 18),
        ("The id is {}", "AKIA" + "Q7" * 8),
        ("Paste {} when asked.", RANDOM),
        ("-----BEGIN " + "PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", "bm90IGEga2V5"),
    ],
)
def test_a_credential_is_not_quoted(line, secret):
    text = line.format(secret)
    assert secret not in quoted(text, 200)
    assert masked(f"above\r\n{text}\r\nbelow") == f"above\r\n{line.format(HIDDEN)}\r\nbelow"
    assert masked(masked(text)) == masked(text)


def test_a_row_is_masked_by_the_header_of_its_table():
    row = "| till | nell | marmalade |\n"
    assert masked(row, within=f"| site | user | password |\n|---|---|---|\n{row}") == f"| till | nell | {HIDDEN} |\n"
    assert masked(row, within=f"| site | user | jam |\n|---|---|---|\n{row}") == row


@pytest.mark.parametrize(
    "text",
    [
        "Never write a password or a token in the notes.",
        "The API key is in the safe.",
        "api_key = $FERRY_KEY",
        "Token: see secrets/ferry2.env",
        "The token is FERRY_TOKEN_2, from the environment.",
        "Password: ask Mara for it",
        "Always pin numpy==1.26.4 in the importer.",
        "Never change the cache key: user_id+v2.",
        "Run mysql -u root -p ferry, and mkdir -p out.",
        "token = base64decode(header)",
        "| Token | Use |\n|---|---|\n| gray-100 | borders |",
        "Use the key gpt-4o-mini-2024-07-18.",
        "max_tokens: 200000",
        "Password:\n- v2-rollout is next",
        "secret:\n  sha256:",
        "Key: 2026-03-01 was the first sailing.",
        "Merged 3fc5f35a9b0c4d5e6f708192a3b4c5d6e7f80912 today.",
        "See https://example.com:8080/a@b for the task-list-of-the-harbour.",
    ],
)
def test_talk_of_credentials_is_quoted(text):
    assert masked(text) == text


def test_rotation_moves_a_credential_as_it_is_and_recall_masks_it(vault):
    entry = "- 2025-01-01: mended the turnstile with mysql -pgull4pier77 and a spanner.\n"
    vault.write("notes.md", notes([entry, *entries()]))
    said = vault.command("run", "--dry-run").stdout
    vault.keep()
    assert entry in vault.archived()
    found = vault.command("recall", "turnstile").stdout
    assert f"mysql -p{HIDDEN} and a spanner" in found
    assert "gull4pier77" not in said + found


def test_the_log_says_what_was_done_without_the_text(vault):
    vault.write("notes.md", notes(["- 2025-01-01: Decision: never sail to Quillfeather.\n", *entries()]))
    [proposal] = [each for each in vault.keep().proposals if each.kind == "keep_ruling"]
    assert "Quillfeather" in vault.command("accept", proposal.id).stdout
    log = (State(vault.root).folder / "vaultkeeper.log").read_text()
    assert "Kept the ruling" in log
    assert "Quillfeather" not in log
