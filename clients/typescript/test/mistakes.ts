// tsc fails if one of these compiles, and if anything else does not.

import { type Entitlement, type Event, Hanbeon, type ProductKind, type RefusedError } from "hanbeon";

export async function mistakes(hanbeon: Hanbeon, event: Event, held: Entitlement, error: RefusedError): Promise<unknown[]> {
  await hanbeon.putProduct("a", { ...(await hanbeon.getProduct("a")), price: 1 });
  await hanbeon.putCoupon("a", await hanbeon.getCoupon("a"));
  await hanbeon.putSeller("a", await hanbeon.getSeller("a"));
  await hanbeon.putProduct("room", { name: "스터디룸", kind: "a_kind_of_your_own" as ProductKind, price: 1 });
  await hanbeon.abandonOrder("a");
  return [
    // @ts-expect-error: a misspelled type
    event.type === "order.payed",
    // @ts-expect-error: a refund has no items
    event.type === "refund.created" && event.data.items,
    // @ts-expect-error: only a ticket has lessons
    held.kind === "enrollment" && held.lessons_left,
    // @ts-expect-error: a misspelled code
    error.code === "sold_ot",
    // @ts-expect-error: a misspelled status
    hanbeon.listOrders({ status: "payed" }),
    // @ts-expect-error: Toss gives an auth_key
    hanbeon.chargeOrder("a", { payment_method: { type: "toss", billing_key: "a" } }),
    // @ts-expect-error: a misspelled field
    hanbeon.updateProduct("a", { prise: 1 }),
  ];
}
