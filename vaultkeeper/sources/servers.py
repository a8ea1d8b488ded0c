"""Asks a URL, or Honcho, through urllib: held to a deadline, a size and the origin that the owner trusted."""

import json
import re
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from http.client import HTTPException, HTTPMessage, HTTPResponse, IncompleteRead, InvalidURL
from typing import IO, TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlencode, urlsplit
from urllib.request import (
    HTTPBasicAuthHandler,
    HTTPPasswordMgrWithPriorAuth,
    HTTPRedirectHandler,
    Request,
    build_opener,
)

from vaultkeeper.errors import MAX_ANSWER_BYTES, SourceError, StatusError, TimedOutError, TooLargeError
from vaultkeeper.sources.secrets import expand, variable
from vaultkeeper.wording import cause

_DEFAULT_PORTS = {"http": 80, "https": 443}
_Field = TypeVar("_Field")
_REFUSED = {401, 403}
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

    def ask(route: str, request: object = None) -> str:
        body = None if request is None else json.dumps(request).encode()
        time_left = max(deadline - time.monotonic(), 0.001)
        return fetch_url(f"{peers}/{route}", timeout=time_left, body=body, headers=headers)

    def card(route: str) -> str:
        try:
            facts = _field(ask(route), "peer_card", list, absent=[])
        except StatusError as error:
            if error.status != 404:  # an unknown peer, which is told from an empty one afterwards
                raise
            return ""
        return "## Peer card\n\n" + "".join(f"- {fact}\n" for fact in facts) + "\n" if facts else ""

    def is_absent(name: str) -> bool:
        try:
            return not _field(ask("list", {"filters": {"id": name}}), "items", list)
        except SourceError:
            return False  # A key for one peer may not list peers. The layer is reported either way, as empty.

    own = quote(peer, safe="")
    about = {"target": target} if target else {}
    try:
        request = {**about, "max_conclusions": 100}  # the most that it gives; unasked, it gives 25
        representation = _field(ask(f"{own}/representation", request), "representation", str)
        text = card(f"{own}/card?{urlencode(about)}".rstrip("?")) + _newest_first(representation)
    except TimedOutError:
        raise TimedOutError(timeout) from None
    except StatusError as error:
        raise SourceError(f"{error}{_hint(error.status, key_env)}") from None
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
    opener = build_opener(_SameOriginRedirects)
    if parts.username is not None:
        passwords = HTTPPasswordMgrWithPriorAuth()
        passwords.add_password(None, root, unquote(parts.username), unquote(parts.password or ""), True)
        opener.add_handler(HTTPBasicAuthHandler(passwords))
    with opener.open(Request(root + target, body, {"User-Agent": "vaultkeeper", **headers}), None, timeout) as response:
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
    return SourceError(_cause(error))


def _cause(error: object) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            # The detail of a mismatch quotes the host, which may have come from a secret.
            return f"the server's certificate was refused ({error.verify_message.partition(',')[0]})"
        case ssl.SSLError():
            return "no secure connection could be made"
        case socket.gaierror():
            return "the server's name could not be looked up"
        case ValueError() | InvalidURL():
            return "the URL or the key is malformed, or of a kind that the server does not take"
        case IncompleteRead() | ConnectionResetError():
            return "the server hung up before its answer was complete"
        case OSError():
            # Without the system's own words, its text may quote the address.
            return f"the server could not be reached ({cause(error) if error.strerror else type(error).__name__})"
        case HTTPException():
            return "the server's answer was not HTTP"
    return "the proxy that the environment names is not an HTTP proxy"


def _newest_first(representation: str) -> str:
    """Honcho lists the oldest first, and a cut to fit takes a section's end."""
    sections = []
    for section in re.split(r"^(?=## )", representation, flags=re.MULTILINE):
        heading, *observations = _BEFORE_OBSERVATION.split(section)
        sections += [heading, *(f"- {each.rstrip()}\n" for each in reversed(observations))]
        if observations:
            sections.append("\n")
    return "".join(sections)


def _field(answer: str, name: str, kind: type[_Field], absent: _Field | None = None) -> _Field:
    try:
        value = json.loads(answer).get(name)
    except (ValueError, AttributeError, RecursionError):
        value = None
    if value is None:
        value = absent
    if not isinstance(value, kind):
        raise SourceError("the answer is not one that Honcho's v3 API gives")
    return value


def _hint(status: int, key_env: str | None) -> str:
    if status in _REFUSED and key_env:
        return f": the key in {key_env} is not good for this peer"
    if status in _REFUSED:
        return ": it wants a key, so set key_env"
    if status == 404:
        return ": it has no such peer, or no v3 API at that URL"
    return ""
