import time

from ._errors import UnknownResultError
from ._operations import Operations
from .types import Order, Refund

POLL_MS = 500
FOLLOW_S = 30


class Hanbeon(Operations):
    """A method for each operation of the API. Threads can share one."""

    def follow_order(self, id: str, /, *, timeout: float = FOLLOW_S) -> Order | None:
        """Poll an order whose buyer has been to the gateway.

        `pay` counts as unknown too, since the gateway may have the money. None means that the result is still
        unknown: offer support, and never a new payment.
        """
        deadline = time.monotonic() + timeout
        while True:
            try:
                order = self.get_order(id)
            except UnknownResultError:
                order = None
            if order and order["next_action"] not in ("wait", "pay"):
                return order
            left_s = deadline - time.monotonic()
            if left_s <= 0:
                return None
            time.sleep(min(((order and order.get("poll_after_ms")) or POLL_MS) / 1000, left_s))

    def follow_refund(self, id: str, /, *, timeout: float = FOLLOW_S) -> Refund:
        """Poll a refund. It can come back `pending`: a bank transfer takes days, and a `failure` waits for a person."""
        deadline = time.monotonic() + timeout
        while True:
            refund = self.get_refund(id)
            if refund["status"] != "pending" or refund["failure"] or time.monotonic() >= deadline:
                return refund
            time.sleep(POLL_MS / 1000)
