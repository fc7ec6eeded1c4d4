//! What a coupon takes off, and from which items.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::calendar::Timestamp;
use super::money::{Currency, split};
use super::product::Product;

/// A coupon. Exactly one of `amount_off` and `percent_off` is set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub(crate) struct Coupon {
    pub code: String,
    pub amount_off: Option<i64>,
    pub percent_off: Option<u8>,
    /// The currency of `amount_off`.
    #[schema(value_type = String)]
    pub currency: Currency,
    /// The products that it is for. Null for all of them.
    pub product_ids: Option<Vec<String>>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub starts_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// How many periods of a subscription it lowers.
    pub periods: u16,
    pub max_redemptions: Option<u32>,
    /// Counted over its whole batch, if it is in one.
    pub max_per_customer: Option<u32>,
    #[serde(default)]
    pub new_customers_only: bool,
    pub batch_id: Option<String>,
}

/// Without those that are taken for one another in print. 12 of them are 59 bits.
const CODE_LETTERS: &[u8] = b"23456789ABCDEFGHJKMNPQRSTUVWXYZ";
const RANDOM_LETTERS: usize = 12;

/// A code that cannot be guessed.
pub(crate) fn random_code(prefix: &str) -> String {
    let mut rng = rand::rng();
    let letters = (0..RANDOM_LETTERS).filter_map(|_| CODE_LETTERS.choose(&mut rng));
    prefix
        .chars()
        .chain(letters.map(|&letter| letter.into()))
        .collect()
}

/// Buyers type codes, so case and surrounding space do not count.
pub(crate) fn canonical_code(typed: &str) -> String {
    typed.trim().to_ascii_uppercase()
}

impl Coupon {
    pub(crate) fn covers(&self, product: &Product) -> bool {
        let listed = self
            .product_ids
            .as_ref()
            .is_none_or(|ids| ids.contains(&product.id));
        listed && (self.amount_off.is_none() || self.currency == product.currency)
    }

    /// What is left to pay for each of `products`. A percentage is taken of their sum, and rounded
    /// down to a minor unit.
    pub(crate) fn apply(&self, products: &[Product]) -> Vec<i64> {
        let covered: Vec<_> = products
            .iter()
            .map(|product| {
                if self.covers(product) {
                    product.price
                } else {
                    0
                }
            })
            .collect();
        let by_percent =
            covered.iter().sum::<i64>() * i64::from(self.percent_off.unwrap_or(0)) / 100;
        let discounts = split(self.amount_off.unwrap_or(by_percent), &covered);
        products
            .iter()
            .zip(discounts)
            .map(|(product, discount)| product.price - discount)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};
    use serde_json::{Value, json};

    use super::*;

    fn prices_after(mut coupon: Value, prices: &[i64]) -> Vec<i64> {
        (coupon["code"], coupon["currency"], coupon["periods"]) =
            ("C".into(), "KRW".into(), 1.into());
        let product = |(at, price): (usize, &i64)| {
            json!({
                "id": format!("p{at}"), "name": "", "kind": "course", "price": price, "currency": "KRW",
                "tax_free": false, "scope": "", "lessons": 0, "interval_months": 1, "ticket_count": 1, "refund_policy": "none",
            })
        };
        let products: Vec<Product> =
            serde_json::from_value(prices.iter().enumerate().map(product).collect()).unwrap();
        serde_json::from_value::<Coupon>(coupon)
            .unwrap()
            .apply(&products)
    }

    #[test]
    fn only_the_products_that_it_names_get_cheaper() {
        let half = json!({ "percent_off": 50, "product_ids": ["p1"] });
        assert_eq!(prices_after(half, &[1_000, 999]), [1_000, 500]);
        let large = json!({ "amount_off": 5_000, "product_ids": ["p1"] });
        assert_eq!(prices_after(large, &[1_000, 999]), [1_000, 0]);
    }

    #[test]
    fn the_parts_add_up_and_none_is_negative() {
        let mut random = StdRng::seed_from_u64(3);
        for _ in 0..500 {
            let prices: Vec<i64> = (0..random.random_range(1..6))
                .map(|_| random.random_range(0..100_000))
                .collect();
            let (total, off) = (prices.iter().sum::<i64>(), random.random_range(1..300_000));
            let after = prices_after(json!({ "amount_off": off }), &prices);
            assert_eq!(after.iter().sum::<i64>(), (total - off).max(0));
            assert!(
                after
                    .iter()
                    .zip(&prices)
                    .all(|(after, &price)| (0..=price).contains(after))
            );
        }
    }
}
