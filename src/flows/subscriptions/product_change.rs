//! A product has changed in a way that its subscribers follow, so their renewals are planned anew.

use super::lock;
use crate::domain::actor::Actor;
use crate::flows::{App, Error, Next};
use crate::steps::subscriptions;
use crate::store::sql;

/// Some of the running subscriptions whose plan, or next plan, differs from the catalogue's.
const OUT_OF_DATE: &str = "
    SELECT s.id FROM subscriptions s JOIN products p ON p.id = ?
    WHERE s.status IN ('active', 'past_due', 'paused') AND s.PLAN ->> 'id' = p.id
      AND (s.PLAN ->> 'tax_free' <> p.product ->> 'tax_free'
        OR CAST(COALESCE(s.PLAN ->> 'carry_over', '0') AS INTEGER) <> CAST(COALESCE(p.product ->> 'carry_over', '0') AS INTEGER)
        OR CAST(COALESCE(s.PLAN ->> 'hold_days', '0') AS INTEGER) <> CAST(COALESCE(p.product ->> 'hold_days', '0') AS INTEGER)
        OR COALESCE(s.PLAN ->> 'seller_id', '') <> COALESCE(p.product ->> 'seller_id', ''))
    LIMIT 100";

pub(crate) async fn follow(app: &App, product_id: &str) -> Result<Next, Error> {
    let mut next = Next::Done;
    for plan in ["product", "next_product"] {
        let query = OUT_OF_DATE.replace("PLAN", plan);
        for row in sql::rows::<sql::Id>(app.store.reader(), &query, [product_id.into()]).await? {
            let (mut tx, mut subscription) = lock(app, &Actor::System, &row.id).await?;
            subscriptions::refresh(&mut tx, &mut subscription).await?;
            tx.commit().await?;
            next = Next::At(app.store.now());
        }
    }
    Ok(next)
}
