"""`mypy --strict` fails if one of the ignored lines passes, and if any other does not."""

from typing import cast

from hanbeon import Hanbeon, RefusedError
from hanbeon.types import Entitlement, Event, ProductKind


def mistakes(hanbeon: Hanbeon, event: Event, held: Entitlement, error: RefusedError) -> None:
    hanbeon.put_product("a", **hanbeon.get_product("a"))
    hanbeon.put_coupon("a", **hanbeon.get_coupon("a"))
    hanbeon.put_seller("a", **hanbeon.get_seller("a"))
    hanbeon.put_product("room", name="스터디룸", kind=cast("ProductKind", "a_kind_of_your_own"), price=1)
    hanbeon.list_orders(from_="2027-01-01")
    hanbeon.abandon_order("a")

    print(event["type"] == "order.payed")  # type: ignore[comparison-overlap]
    if event["type"] == "refund.created":
        print(event["data"]["items"])  # type: ignore[typeddict-item]
    if held["kind"] == "enrollment":
        print(held["lessons_left"])  # type: ignore[typeddict-item]
    print(error.code == "sold_ot")  # type: ignore[comparison-overlap]
    hanbeon.list_orders(status="payed")  # type: ignore[arg-type]
    hanbeon.update_product("a", prise=1)  # type: ignore[call-arg]
