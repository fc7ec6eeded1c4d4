"""What is written by hand, against a server that answers from a script."""

import json
import threading
import unittest
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook

from hanbeon import Hanbeon, RefusedError, UnknownResultError, WebhookVerificationError, verify_event

Answer = tuple[int, object] | None
"""A status and a body, or None to hang up. The last one repeats."""


class ClientTest(unittest.TestCase):
    def scripted(self, answers: list[Answer], tries: int = 4) -> tuple[Hanbeon, list[tuple[str, str | None]]]:
        seen: list[tuple[str, str | None]] = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.rfile.read(int(self.headers.get("content-length", 0)))
                seen.append((self.path, self.headers["idempotency-key"]))
                if answer := answers[min(len(seen), len(answers)) - 1]:
                    self.send_response_only(answer[0])
                    self.send_header(
                        "content-type", "application/json" if answer[0] < 300 else "application/problem+json"
                    )
                    self.send_header("retry-after", "0")
                    self.end_headers()
                    self.wfile.write(json.dumps(answer[1]).encode())

            do_POST = do_GET

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return self.enterContext(Hanbeon(f"http://127.0.0.1:{server.server_port}", "key", tries=tries)), seen

    def test_a_lost_reply_and_a_503_are_repeated_under_one_key_and_a_refusal_is_not(self) -> None:
        hanbeon, seen = self.scripted([None, (503, {"code": "busy"}), (409, {"code": "already_owned"})])
        with self.assertRaises(RefusedError) as refused:
            hanbeon.create_order(customer_id="u1", items=[])
        self.assertEqual((refused.exception.code, len(seen), len(set(seen))), ("already_owned", 3, 1))
        self.assertTrue(seen[0][1])

    def test_a_refusal_of_an_unkeyed_repeat_leaves_the_result_unknown(self) -> None:
        hanbeon, _ = self.scripted([None, (409, {"code": "payment_in_progress"})])
        self.assertRaises(UnknownResultError, hanbeon.change_plan, "s", product_id="plus")
        self.assertRaises(RefusedError, hanbeon.change_plan, "s", product_id="plus")

    def test_a_result_that_stays_unknown_gives_the_key_to_repeat_it_under(self) -> None:
        hanbeon, seen = self.scripted([(503, {"code": "busy"})])
        with self.assertRaises(UnknownResultError) as unknown:
            hanbeon.create_order(customer_id="u1", items=[])
        self.assertRaises(UnknownResultError, hanbeon.advance_time, days=1)
        self.assertEqual((unknown.exception.idempotency_key, len(seen)), (seen[3][1], 5))

    def test_a_list_is_read_to_its_end_past_an_empty_page_with_values_that_a_later_release_adds(self) -> None:
        pages = [(["paid"], "a"), ([], "b"), (["novel"], None)]
        hanbeon, seen = self.scripted(
            [
                (200, {"data": [{"status": status} for status in statuses], "next_cursor": cursor})
                for statuses, cursor in pages
            ]
        )
        statuses = [order["status"] for order in hanbeon.list_orders(from_="2027-01-01")]
        self.assertEqual((statuses, seen[2][0]), (["paid", "novel"], "/v1/orders?from=2027-01-01&after=b"))

    def test_an_order_is_followed_through_an_outage_and_pay_and_is_unknown_if_that_is_all(self) -> None:
        hanbeon, _ = self.scripted(
            [None, *[(200, {"next_action": action}) for action in ("pay", "none", "wait")]], tries=1
        )
        self.assertEqual(hanbeon.follow_order("a"), {"next_action": "none"})
        self.assertIsNone(hanbeon.follow_order("a", timeout=0.01))

    def test_a_key_that_no_header_can_carry_is_named_and_not_shown(self) -> None:
        hanbeon, _ = self.scripted([(200, {})])
        self.assertRaisesRegex(ValueError, "^api_key must be one line of ASCII$", Hanbeon, "http://127.0.0.1", "a\nb")
        with self.assertRaisesRegex(ValueError, "^idempotency_key"):
            hanbeon.create_order(customer_id="u1", items=[], idempotency_key="장바구니-1")

    def test_no_id_leads_to_another_route(self) -> None:
        hanbeon, seen = self.scripted([(200, {})])
        hanbeon.get_customer("a/erase?b")
        for id in ("", ".."):
            self.assertRaises(ValueError, hanbeon.delete_card, "u1", id)
        self.assertRaises(ValueError, hanbeon.download, "http://127.0.0.1:1/v1/orders")
        self.assertEqual(seen, [("/v1/customers/a%2Ferase%3Fb", None)])

    def test_an_event_of_a_new_type_verifies_and_an_altered_or_stale_one_does_not(self) -> None:
        secret, body = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=", '{"type":"order.novel"}'

        def signed(at: datetime) -> dict[str, str]:
            signature = Webhook(secret).sign("e", at, body)
            return {"Webhook-Id": "e", "Webhook-Timestamp": str(int(at.timestamp())), "Webhook-Signature": signature}

        now, long_ago = signed(datetime.now(UTC)), signed(datetime(2000, 1, 1, tzinfo=UTC))
        self.assertEqual(verify_event(secret, now, body.encode())["type"], "order.novel")
        for headers, sent in ((now, body + " "), (long_ago, body), (dict[str, str](), body)):
            self.assertRaises(WebhookVerificationError, verify_event, secret, headers, sent)
