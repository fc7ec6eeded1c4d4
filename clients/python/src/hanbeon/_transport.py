import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx

from ._errors import HanbeonError, RefusedError, UnknownResultError

LONGEST_WAIT_S = 30
"""A longer Retry-After is left to the caller."""

E = TypeVar("E", bound=HanbeonError)


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    query: Mapping[str, object] = field(default_factory=dict)
    body: Mapping[str, object] | None = None
    idempotency_key: str | None = None


def key_or_new(key: str | None) -> str:
    return str(uuid.uuid4()) if key is None else _for_a_header("idempotency_key", key)


def _for_a_header(name: str, text: str) -> str:
    """The error does not repeat the text, which may be a secret."""
    text = text.strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError(f"{name} must be one line of ASCII")
    return text


def segment(id: str) -> str:
    """An id as a part of a path, which cannot lead to another route."""
    if id in ("", ".", ".."):
        raise ValueError(f"{id!r} is no id")
    return quote(id, safe="")


def _as_sent(fields: Mapping[str, object]) -> dict[str, Any]:
    return {"from" if name == "from_" else name: value for name, value in fields.items()}


def _error(kind: type[E], reply: httpx.Response) -> E:
    if not reply.headers.get("content-type", "").startswith("application/problem+json"):
        return kind("not hanbeon's answer; check the URL and any proxy", reply.status_code)
    problem = reply.json()
    return kind(problem.get("detail", ""), reply.status_code, problem.get("code"), problem.get("field"))


class Transport:
    def __init__(self, url: str, api_key: str, *, timeout: float = 60, tries: int = 4):
        """`timeout` is in seconds, for each try. A confirm or a charge can take the server 20."""
        headers = {"authorization": f"Bearer {_for_a_header('api_key', api_key)}"}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        self._tries = tries

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def download(self, path: str, /, **query: str) -> bytes:
        """Get a CSV or a workbook, such as `download("/v1/reports/2027-01", format="xlsx")`."""
        if not path.startswith("/v1/"):
            raise ValueError(f"{path!r} does not start with /v1/")
        return self._send(Call("GET", path, query)).content

    def _send(self, call: Call) -> httpx.Response:
        """Every try sends the same bytes under the same key."""
        request = self._http.build_request(
            call.method,
            call.path,
            # None is sent empty, so that the server can refuse a filter that says whose rows are wanted.
            params=_as_sent(call.query) or None,
            json=None if call.body is None else _as_sent(call.body),
            headers=None if call.idempotency_key is None else {"idempotency-key": call.idempotency_key},
        )
        # Time that was let pass must not pass again.
        tries = 1 if call.method == "POST" and call.path.startswith("/v1/test/") else self._tries
        tried = 0
        while True:
            tried += 1
            wait_s = tried
            try:
                reply = self._http.send(request)
            except httpx.RequestError as cause:
                error = UnknownResultError(f"no answer from {request.url.host}: {cause}")
            else:
                if reply.is_success:
                    return reply
                if reply.status_code < 500 and reply.status_code != 429:
                    refusal = _error(RefusedError, reply)
                    # Without a key, the refusal may be of a repeat of what an earlier try did.
                    if tried > 1 and call.method != "GET" and call.idempotency_key is None:
                        detail = f"a try got no answer, and the next was refused: {refusal}"
                        raise UnknownResultError(detail) from refusal
                    raise refusal
                error = _error(UnknownResultError, reply)
                if reply.headers.get("retry-after", "").isdecimal():
                    wait_s = int(reply.headers["retry-after"])
            # After hanbeon's own 500, a repeat would only fail the same way.
            if tried >= tries or wait_s > LONGEST_WAIT_S or (error.status == 500 and error.code):
                error.idempotency_key = call.idempotency_key
                raise error
            time.sleep(wait_s)
