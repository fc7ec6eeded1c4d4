"""A client for your server. Resources are plain dicts, whose types are in `hanbeon.types`."""

from standardwebhooks import WebhookVerificationError

from . import types
from ._client import Hanbeon
from ._errors import HanbeonError, RefusedError, UnknownResultError
from ._events import verify_event
from ._page import Page

__all__ = [
    "Hanbeon",
    "HanbeonError",
    "Page",
    "RefusedError",
    "UnknownResultError",
    "WebhookVerificationError",
    "types",
    "verify_event",
]
