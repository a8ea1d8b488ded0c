import json

import pytest
from loopback import Reply, serving

from vaultkeeper.errors import SourceError
from vaultkeeper.sources.servers import read_honcho

PEERS = "/v3/workspaces/home/peers"
KNOWN = {"andy": "## Explicit Observations\n\nLikes tea.", "newcomer": ""}
CARDS = {"/mara/card": ["Name: Mara"], "/luna/card?target=andy": ["Name: Andy"]}
OBSERVATIONS = "## Explicit Observations\n\n" + "".join(
    f"[2026-03-04 09:{n:02}:00] He bought pot number {n:02}.\n" for n in range(60)
)


def honcho(request):
    """Answers as Honcho does, which has an empty representation of any name at all."""
    if request.path == f"{PEERS}/list":
        name = json.loads(request.body)["filters"]["id"]
        return Reply(json.dumps({"items": [{"id": name}] if name in KNOWN else []}))
    if "/card" in request.path:
        return Reply(json.dumps({"peer_card": CARDS.get(request.path.removeprefix(PEERS))}))
    if json.loads(request.body) == {"target": "andy", "max_conclusions": 100}:
        return Reply(json.dumps({"representation": OBSERVATIONS}))
    return Reply(json.dumps({"representation": KNOWN.get(request.path.split("/")[-2], "")}))


def read(server, peer, key_env=None):
    return read_honcho(url=f"{server.url}/", workspace="home", peer=peer, key_env=key_env, timeout=60)


def test_a_known_peer_is_only_read(monkeypatch):
    monkeypatch.setenv("HONCHO_API_KEY", "hunter2")
    with serving(honcho) as server:
        assert read(server, "andy", "HONCHO_API_KEY") == KNOWN["andy"]
    request, card = server.requests
    assert (card.method, card.path) == ("GET", f"{PEERS}/andy/card")
    assert (request.method, request.path) == ("POST", f"{PEERS}/andy/representation")
    assert json.loads(request.body) == {"max_conclusions": 100}
    assert request.headers["Authorization"] == "Bearer hunter2"
    assert request.headers["Content-Type"] == "application/json"


def test_a_mistyped_peer_is_told_from_an_empty_one_and_is_not_created():
    with serving(honcho) as server:
        assert read(server, "newcomer") == ""
        with pytest.raises(SourceError, match='no peer "adny"'):
            read(server, "adny")
    assert {request.path.rpartition("/")[2] for request in server.requests} == {"representation", "card", "list"}


def test_a_peer_card_alone_is_content():
    with serving(honcho) as server:
        assert "- Name: Mara" in read(server, "mara")


def test_a_cut_keeps_the_card_and_the_newest_observations_of_the_target(vault):
    vault.write("notes.md", "- Mara likes tea.\n")
    with serving(honcho) as server:
        source = {"url": server.url, "workspace": "home", "peer": "luna", "target": "andy"}
        vault.configure(layers={"honcho": {"honcho": source, "budget": 600}})
        assert "luna about andy" in vault.command("trust", "--yes").stdout
        sent = vault.command("context").stdout
    assert "Name: Andy" in sent
    assert [f"number {n}." in sent for n in (10, 58, 59)] == [False, True, True]


def test_a_key_that_may_not_list_peers_still_reads_an_empty_one():
    with serving(lambda request: Reply(status=401) if request.path.endswith("/list") else honcho(request)) as server:
        assert read(server, "newcomer") == ""


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=401), "set key_env"),
        (Reply(status=404), "no v3 API"),
        (Reply(status=503), "the server answered 503$"),
        (Reply("<html>"), "not one that Honcho"),
        (Reply('{"representation": null}'), "not one that Honcho"),
    ],
)
def test_a_failure_is_explained(reply, cause):
    with serving(reply) as server, pytest.raises(SourceError, match=cause):
        read(server, "andy")


def test_an_unset_key_is_named_before_anything_is_sent():
    with serving(honcho) as server, pytest.raises(SourceError, match="UNSET_HONCHO_KEY is not set"):
        read(server, "andy", "UNSET_HONCHO_KEY")
    assert not server.requests


def test_an_empty_answer_stays_empty_when_the_list_of_peers_says_nothing():
    with serving(lambda _: Reply('{"representation": ""}')) as server:
        assert read(server, "newcomer") == ""
