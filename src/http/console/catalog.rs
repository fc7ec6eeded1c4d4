//! Products and coupons.

use maud::html;
use sea_orm::EntityTrait;
use serde_json::json;

use super::action::Action;
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::messages::KindName;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::steps::coupons::redemptions;
use crate::store::entities::{coupon, product};

pub(super) async fn products(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let lang = visit.lang;
    let by = [product::Column::UpdatedAt, product::Column::Id];
    let (rows, more) = listing
        .read(&visit, product::Entity::find(), by, |row| row.id.clone())
        .await?;
    let body = html! {
        div.actions { (visit.filled_form(Action::SaveProduct, lang.t("새 상품", "New product"), None, &json!({ "kind": "course" }))) }
        (visit.table(None, &[Word::Id, Word::Name, Word::Kind, Word::Price, Word::RefundPolicy, Word::Actions], &rows, |product::Model { id, product, .. }| html! {
            td { code { (id) } } td { (product.name) } td { (lang.label(KindName(product.kind.clone()))) }
            td { (visit.money(product.price, product.currency)) } td { (lang.label(product.refund_policy)) }
            td { div.actions { (visit.filled_form(Action::SaveProduct, lang.t("수정", "Edit"), Some(id), &json!(product))) } }
        }))
        (more)
    };
    visit.page(&lang.label(Word::Products), &body).await
}

pub(super) async fn coupons(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (lang, by) = (visit.lang, [coupon::Column::UpdatedAt, coupon::Column::Id]);
    let ((rows, more), mut counted) = (
        listing
            .read(&visit, coupon::Entity::find(), by, |row| row.id.clone())
            .await?,
        Vec::new(),
    );
    for row in rows {
        counted.push((
            redemptions(visit.app.store.reader(), &row.id).await?,
            row.coupon,
        ));
    }
    let body = html! {
        div.actions { (visit.filled_form(Action::SaveCoupon, lang.t("새 쿠폰", "New coupon"), None, &json!({}))) }
        (visit.table(None, &[Word::Code, Word::Discount, Word::Redemptions, Word::ExpiresAt, Word::Actions], &counted, |(count, coupon)| html! {
            td { code { (coupon.code) } }
            td {
                @if let Some(amount) = coupon.amount_off { (visit.money(amount, coupon.currency)) }
                @if let Some(percent) = coupon.percent_off { (percent) "%" }
                @if let Some(ids) = &coupon.product_ids { small { (ids.join(", ")) } }
            }
            td { (count) @if let Some(most) = coupon.max_redemptions { " / " (most) } }
            td { @if let Some(end) = coupon.expires_at { (visit.time(end)) } }
            td { div.actions { (visit.filled_form(Action::SaveCoupon, lang.t("수정", "Edit"), Some(&coupon.code), &json!(coupon))) } }
        }))
        (more)
    };
    visit.page(&lang.label(Word::Coupons), &body).await
}
