//! Products and coupons.

use axum::response::Response;
use maud::html;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use serde::Deserialize;
use serde_json::json;

use super::actions::{Action, NEW, forbidden};
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::coupon::Coupon;
use crate::domain::language::say;
use crate::domain::messages::KindName;
use crate::domain::product::{Product, SUBSCRIPTION_KIND, order_type};
use crate::flows::coupons;
use crate::http::downloads;
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word};
use crate::steps::coupons::redemptions;
use crate::store::entities::{coupon, product, seat_count};
use crate::store::queries;

pub(super) async fn products(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (lang, by) = (
        visit.lang,
        [product::Column::UpdatedAt, product::Column::Id],
    );
    let (rows, more) = listing
        .read(&visit, product::Entity::find(), by, |row| row.id.clone())
        .await?;
    let products: Vec<_> = rows.into_iter().map(|row| row.product).collect();
    let body = html! {
        div.actions { (visit.button(Action::SaveProduct, lang.t("새 상품", "New product"), NEW, Some(("kind", order_type::COURSE))))
            (visit.action_button(Action::LoadProducts, NEW))
            a.button href="/console/products/file" { (lang.t("엑셀용 파일 내려받기", "Download the list")) }
        }
        (product_table(&visit, None, &products).await?)
        (more)
    };
    visit.page(&lang.label(Word::Products), &body).await
}

pub(super) async fn product_table(
    visit: &Visit,
    title: Option<Word>,
    products: &[Product],
) -> Page {
    let (lang, ids) = (visit.lang, products.iter().map(|product| &product.id));
    let counts = seat_count::Entity::find()
        .filter(seat_count::Column::ProductId.is_in(ids))
        .all(visit.app.store.reader())
        .await?;
    let seats = |product: &Product| {
        let (taken, capacity) = (
            counts
                .iter()
                .find(|count| count.product_id == product.id)?
                .taken,
            product.capacity?,
        );
        Some(say!(
            lang,
            "정원 {taken} / {capacity}",
            "Seats: {taken} / {capacity}"
        ))
    };
    Ok(visit.table(title, &[Word::Name, Word::Kind, Word::Price, Word::RefundPolicy, Word::Actions], products, |product| html! {
        td { (product.name) small { code { (product.id) } } }
        td { (lang.label(KindName(product.kind.clone()))) @if !product.on_sale { small { (lang.t("판매 중지", "Not on sale")) } }
            @if let Some(seats) = seats(product) { small { (seats) } } }
        td { (visit.money(product.price, product.currency)) } td { (lang.label(product.refund_policy)) }
        td { div.actions {
            (visit.button(Action::SaveProduct, lang.t("수정", "Edit"), &product.id, Some(("kind", &product.kind))))
            @if product.kind == SUBSCRIPTION_KIND { (visit.action_button(Action::RepriceSubscribers, &product.id)) }
        } }
    }))
}

pub(super) const COUPONS_BY: [coupon::Column; 2] = [coupon::Column::UpdatedAt, coupon::Column::Id];

#[derive(Deserialize)]
pub(super) struct CouponQuery {
    batch: Option<String>,
    #[serde(flatten)]
    listing: Listing,
}

pub(super) async fn coupons(visit: Visit, Params(query): Params<CouponQuery>) -> Page {
    let lang = visit.lang;
    let wanted = coupon::Entity::find().apply_if(query.batch.as_ref(), |all, id| {
        all.filter(Expr::cust("coupon ->> 'batch_id'").eq(id))
    });
    let (rows, more) = query
        .listing
        .read(&visit, wanted, COUPONS_BY, |row| row.id.clone())
        .await?;
    let table = coupon_table(
        &visit,
        None,
        rows.into_iter().map(|row| row.coupon).collect(),
    )
    .await?;
    let body = html! {
        div.actions { (visit.button(Action::SaveCoupon, lang.t("새 쿠폰", "New coupon"), NEW, None)) (visit.action_button(Action::MakeCoupons, NEW))
            @if visit.check_is_admin().is_ok() { a.button href="/console/coupons/file" { (lang.t("엑셀용 파일 내려받기", "Download the list")) } }
        }
        (table)
        (more)
    };
    visit.page(&lang.label(Word::Coupons), &body).await
}

pub(super) async fn coupon_table(visit: &Visit, title: Option<Word>, coupons: Vec<Coupon>) -> Page {
    let (lang, db, mut counted) = (visit.lang, visit.app.store.reader(), Vec::new());
    for coupon in coupons {
        let products =
            queries::products(db, coupon.product_ids.as_deref().unwrap_or_default()).await?;
        let names: Vec<_> = products.into_iter().map(|product| product.name).collect();
        counted.push((
            redemptions(db, &coupon.code).await?,
            names.join(", "),
            coupon,
        ));
    }
    Ok(visit.table(title, &[Word::Code, Word::Discount, Word::Redemptions, Word::ExpiresAt, Word::Actions], &counted, |(count, products, coupon)| html! {
        td { code { (coupon.code) } }
        td {
            @if let Some(amount) = coupon.amount_off { (visit.money(amount, coupon.currency)) }
            @if let Some(percent) = coupon.percent_off { (percent) "%" }
            small { (products) }
        }
        td { (count) @if let Some(most) = coupon.max_redemptions { " / " (most) } }
        td { @if let Some(end) = coupon.expires_at { (visit.time(end)) } }
        td { div.actions {
            (visit.button(Action::SaveCoupon, lang.t("수정", "Edit"), &coupon.code, None))
            @if let Some(batch) = coupon.batch_id.as_ref().filter(|_| Action::MakeCoupons.is_open_to(visit.operator.role)) {
                a.button href={ "/console/coupons/batches/" (batch) } { (lang.t("함께 만든 코드 내려받기", "Download its batch")) }
            }
        } }
    }))
}

pub(super) async fn codes(visit: Visit, Ids(id): Ids<String>) -> Page<Response> {
    if !Action::MakeCoupons.is_open_to(visit.operator.role) {
        return Err(forbidden());
    }
    let (lang, batch) = (visit.lang, coupons::batch(&visit.app, id).await?);
    let [code, used] = [Word::Code, Word::Redemptions].map(|word| lang.label(word));
    let row = |own: &String| json!({ &code: own, &used: lang.label(if batch.redeemed.contains(own) { Word::Yes } else { Word::No }) });
    Ok(downloads::table(
        "coupons",
        &[&code, &used],
        &batch.codes.iter().map(row).collect::<Vec<_>>(),
    ))
}
