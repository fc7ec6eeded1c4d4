"""Sells a subscription, hears of it, lets a month pass and refunds the renewal, against a service of its own.

It needs `hanbeon` on the PATH.
"""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from hanbeon import Hanbeon, WebhookVerificationError, verify_event
from hanbeon.types import Event

# Events can come twice and out of order, so they are kept by their id.
events: dict[str, Event] = {}
server: dict[str, str] = {}


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            event = verify_event(server["event_secret"], self.headers, body)
            events[event["id"]] = event
            self.send_response_only(204)
        except WebhookVerificationError:
            self.send_response_only(401)
        self.end_headers()


def sell(hanbeon: Hanbeon) -> None:
    hanbeon.put_product("english", name="영어 회화", kind="subscription", price=39_000, lessons=8)
    hanbeon.put_customer("u1", name="테스트", phone="010-0000-0000", email="u1@example.com")

    # A repeat under your cart's id gets the same order.
    order = hanbeon.create_order(
        customer_id="u1", items=[{"product_id": "english"}], metadata={"campaign": "spring"}, idempotency_key="cart-1"
    )

    # Your app would redirect the buyer to order["checkout_url"]. Here the sandbox plays them, and registers a card.
    registered = httpx.post(f"{server['sandbox_url']}/sandbox/portone/billing-keys", json=order["checkout"]).json()
    hanbeon.charge_order(order["id"], payment_method={"type": "portone", "billing_key": registered["billingKey"]})
    result = hanbeon.follow_order(order["id"])
    print("order", result["status"] if result else "unknown")

    hanbeon.advance_time(days=32)

    for renewal in hanbeon.list_orders(customer_id="u1", status="paid"):
        if renewal["type"] == "billing":
            quote = hanbeon.get_refund_quote(renewal["id"])
            refund = hanbeon.create_refund(
                renewal["id"], mode="policy", expected_amount=quote["amount"], idempotency_key="refund-1"
            )
            print("refund", hanbeon.follow_refund(refund["id"])["status"])

    # It answers once the events have been sent.
    hanbeon.advance_time(minutes=1)
    for event in sorted(events.values(), key=lambda event: event["sequence"]):
        if event["type"] == "order.paid":
            print(f"{event['type']}: {event['data']['type']}, {event['data']['amount']} won")
        elif event["type"] == "access.granted" and (access := event["data"])["kind"] == "ticket":
            print(f"{event['type']}: {access['lessons']} lessons")
        elif event["type"] == "refund.succeeded":
            print(f"{event['type']}: {event['data']['amount']} won")


endpoint = ThreadingHTTPServer(("127.0.0.1", 0), Endpoint)
threading.Thread(target=endpoint.serve_forever, daemon=True).start()
command = ["hanbeon", "test-server", "--events-to", f"http://127.0.0.1:{endpoint.server_port}"]
with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
    try:
        assert service.stdout
        server.update(json.loads(service.stdout.readline()))
        with Hanbeon(server["url"], server["api_key"]) as hanbeon:
            sell(hanbeon)
    finally:
        service.terminate()
