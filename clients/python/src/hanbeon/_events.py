from collections.abc import Iterable
from typing import Protocol, cast

from standardwebhooks import Webhook

from .types import Event


class Headers(Protocol):
    """A dict, or any web framework's headers."""

    def items(self) -> Iterable[tuple[str, str]]: ...


def verify_event(secret: str, headers: Headers, body: bytes | str) -> Event:
    """Check an event that was posted to your endpoint. `body` is as it came, before any parsing.

    Raises `WebhookVerificationError` if it is forged or stale. A later release may send a `type` that is not
    listed: answer it with a 2xx too.
    """
    return cast(Event, Webhook(secret).verify(body, dict(headers.items())))
