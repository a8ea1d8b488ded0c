"""Asks a URL, or Honcho, through urllib: held to a deadline, a size and the origin that the owner trusted."""

import json
import re
import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException, HTTPMessage, HTTPResponse, IncompleteRead, InvalidURL
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from vaultkeeper.errors import MAX_ANSWER_BYTES, SourceError, StatusError, TimedOutError, TooLargeError
from vaultkeeper.sources.secrets import expand, variable
from vaultkeeper.wording import cause

_DEFAULT_PORTS = {"http": 80, "https": 443}
# The first that fits.
_CAUSES: dict[Any, str] = {
    ssl.SSLError: "no secure connection could be made",
    socket.gaierror: "the server's name could not be looked up",
    (ValueError, InvalidURL): "the URL or the key is malformed, or of a kind that the server does not take",
    (IncompleteRead, ConnectionResetError): "the server hung up before its answer was complete",
    HTTPException: "the server's answer was not HTTP",
    str: "the proxy that the environment names is not an HTTP proxy",
}
_BEFORE_OBSERVATION = re.compile(r"^(?=\[\d{4}-\d\d-\d\d)", re.MULTILINE)


def fetch_url(url: str, *, timeout: float, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> str:
    """The text of a 2xx answer to a GET or, with a body, a POST. `${NAME}` in the URL is a secret's name.

    It works in a thread: a socket's time-out covers neither the name look-up nor a server that drips its answer.
    """
    answer = Future[str]()

    def settle() -> None:
        try:
            answer.set_result(_request(expand(url), body, headers or {}, timeout))
        except Exception as error:  # noqa: BLE001 (raised again in the caller's thread)
            answer.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    try:
        return answer.result(timeout)
    except (OSError, HTTPException, ValueError) as error:
        # Not chained: the original may quote the URL or a header.
        raise _explain(error, timeout) from None


def read_honcho(
    *, url: str, workspace: str, peer: str, key_env: str | None, timeout: float, target: str | None = None
) -> str:
    """The peer's card and representation, of itself or of the target, as Markdown; empty if there are none yet.

    The official SDK creates the workspace and the peer on first use, which would turn a typing error into an empty
    layer. The routes used here only read.
    """
    deadline = time.monotonic() + timeout
    peers = f"{url.rstrip('/').removesuffix('/v3')}/v3/workspaces/{quote(workspace, safe='')}/peers"
    headers = {"Content-Type": "application/json"}
    if key_env:
        headers["Authorization"] = f"Bearer {variable(key_env)}"

    def ask(route: str, request: object, field: str, kind: Any) -> Any:
        body = None if request is None else json.dumps(request).encode()
        time_left = max(deadline - time.monotonic(), 0.001)
        answer = fetch_url(f"{peers}/{route}", timeout=time_left, body=body, headers=headers)
        return _field(answer, field, kind)

    def card(route: str) -> str:
        try:
            facts = ask(route, None, "peer_card", list | None)
        except StatusError as error:
            if error.status != 404:  # an unknown peer, which is told from an empty one afterwards
                raise
            return ""
        return "## Peer card\n\n" + "".join(f"- {fact}\n" for fact in facts) + "\n" if facts else ""

    def is_absent(name: str) -> bool:
        try:
            return not ask("list", {"filters": {"id": name}}, "items", list)
        except SourceError:
            return False  # A key for one peer may not list peers. The layer is reported either way, as empty.

    own = quote(peer, safe="")
    about = {"target": target} if target else {}
    try:
        request = {**about, "max_conclusions": 100}  # the most that it gives; unasked, it gives 25
        representation = ask(f"{own}/representation", request, "representation", str)
        text = card(f"{own}/card?{urlencode(about)}".rstrip("?")) + _newest_first(representation)
    except TimedOutError:
        raise TimedOutError(timeout) from None
    except StatusError as error:
        refused = f": the key in {key_env} is not good for this peer" if key_env else ": it wants a key, so set key_env"
        hints = {401: refused, 403: refused, 404: ": it has no such peer, or no v3 API at that URL"}
        raise SourceError(f"{error}{hints.get(error.status, '')}") from None
    # Honcho answers for a peer that does not exist just as for one that it knows nothing about.
    for name in (peer, *about.values()):
        if not text.strip() and is_absent(name):
            raise SourceError(f'the server has no peer "{name}" in a workspace "{workspace}"')
    return text


class _SameOriginRedirects(HTTPRedirectHandler):
    """urllib would take the key to any host, and refuses to send a body again."""

    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request:
        fp.close()  # or urllib reads it, however long it is
        if _origin(newurl) != _origin(req.full_url):
            raise SourceError("the server redirected to another scheme, host or port, which was not trusted")
        return Request(newurl, req.data if code in (307, 308) else None, req.headers)


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)


def _request(url: str, body: bytes | None, headers: Mapping[str, str], timeout: float) -> str:
    deadline, parts = time.monotonic() + timeout, urlsplit(url)
    scheme, host, _ = _origin(url)
    if scheme not in _DEFAULT_PORTS or not host:
        raise SourceError("the URL does not start with http:// or https:// and a host")
    # urllib takes only ASCII, and no password, in a URL.
    name, colon, rest = parts.netloc.rpartition("@")[2].partition(":")
    root = f"{scheme}://{name.encode('idna').decode()}{colon}{rest}"
    target = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), safe="%/:?@!$&'()*+,;=[]")
    request = Request(root + target, body, {"User-Agent": "vaultkeeper", **headers})
    if parts.username is not None:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        request.headers.setdefault("Authorization", f"Basic {b64encode(login.encode()).decode()}")
    with build_opener(_SameOriginRedirects).open(request, None, timeout) as response:
        return _text_of(response, deadline)


def _text_of(response: HTTPResponse, deadline: float) -> str:
    data = bytearray()
    while piece := response.read1(65536):
        data += piece
        if len(data) > MAX_ANSWER_BYTES:
            raise TooLargeError
        if time.monotonic() > deadline:
            raise TimeoutError
    if response.length:  # A read with a limit does not complain of a short answer.
        raise IncompleteRead(b"")
    try:
        text = data.decode(response.headers.get_content_charset("utf-8"), "replace")
    except LookupError:
        text = data.decode("utf-8", "replace")
    return text.removeprefix("\ufeff")


def _explain(error: object, timeout: float) -> SourceError:
    match error:
        case HTTPError():
            error.close()
            is_loop = error.reason.startswith(HTTPRedirectHandler.inf_msg)
            return SourceError("the server kept redirecting") if is_loop else StatusError(error.code)
        case URLError():
            return _explain(error.reason, timeout)
        case TimeoutError():
            return TimedOutError(timeout)
        case ssl.SSLCertVerificationError():
            # The detail of a mismatch quotes the host, which may have come from a secret.
            return SourceError(f"the server's certificate was refused ({error.verify_message.partition(',')[0]})")
    for kind, words in _CAUSES.items():
        if isinstance(error, kind):
            return SourceError(words)
    # Without the system's own words, its text may quote the address.
    why = cause(error) if isinstance(error, OSError) and error.strerror else type(error).__name__
    return SourceError(f"the server could not be reached ({why})")


def _newest_first(representation: str) -> str:
    """Honcho lists the oldest first, and a cut to fit takes a section's end."""
    sections = []
    for section in re.split(r"^(?=## )", representation, flags=re.MULTILINE):
        heading, *observations = _BEFORE_OBSERVATION.split(section)
        sections += [heading, *(f"- {each.rstrip()}\n" for each in reversed(observations))]
        if observations:
            sections.append("\n")
    return "".join(sections)


def _field(answer: str, name: str, kind: Any) -> Any:
    with suppress(ValueError, AttributeError, RecursionError):
        if isinstance(value := json.loads(answer).get(name), kind):
            return value
    raise SourceError("the answer is not one that Honcho's v3 API gives")
