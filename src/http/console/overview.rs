//! The last five weeks, and what needs attention now.

use chrono::Days;
use maud::html;
use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect};

use super::chart::{self, Bar};
use super::names::OrderNames;
use super::visit::Visit;
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::day_of;
use crate::domain::money::{Currency, Money};
use crate::http::pages::{Page, Word};
use crate::store::entities::{incident, subscription};
use crate::store::overview::{self, Day};

pub(super) const DAYS: u64 = 35;
const INCIDENTS_SHOWN: u64 = 5;

pub(super) async fn show(visit: Visit) -> Page {
    let (app, lang) = (&visit.app, visit.lang);
    let (db, now, mut days) = (app.store.reader(), app.store.now(), Vec::new());
    for back in (0..DAYS).rev() {
        let day = day_of(now) - Days::new(back);
        days.push((day, overview::day(db, day).await?));
    }
    let sum = |figure: fn(&Day) -> i64| days.iter().map(|(_, day)| figure(day)).sum::<i64>();
    let bars = |figures: fn(&Day) -> [i64; 2]| {
        days.iter()
            .map(|(day, all)| Bar {
                label: day.format("%-m/%-d").to_string(),
                values: figures(all),
            })
            .collect::<Vec<_>>()
    };
    let won = |minor| lang.money(Money::new(minor, Currency::KRW));
    let permille =
        (sum(|day| day.granted) * 1_000).checked_div(sum(|day| day.granted + day.unsuccessful));
    let past_due = subscription::Entity::find()
        .filter(subscription::Column::Status.eq(SubscriptionStatus::PastDue))
        .count(db)
        .await?;
    let open = incident::Entity::find().filter(incident::Column::ResolvedAt.is_null());
    let latest = open
        .order_by_desc(incident::Column::OpenedAt)
        .limit(INCIDENTS_SHOWN)
        .all(db)
        .await?;

    let orders = OrderNames::read(
        &visit,
        latest
            .iter()
            .filter_map(|incident| incident.order_id.as_ref())
            .collect::<Vec<_>>(),
    )
    .await?;
    let (takings, refunds) = (lang.t("결제 금액", "Takings"), &*lang.label(Word::Refunds));
    let tiles = [
        (takings, won(sum(|day| day.takings)), "payments"),
        (
            lang.t("성공률", "Success rate"),
            permille.map_or("–".to_owned(), chart::percent),
            "orders",
        ),
        (refunds, won(sum(|day| day.refunds)), "refunds"),
        (
            lang.t("미납 구독", "Past-due subscribers"),
            past_due.to_string(),
            "subscriptions?status=past_due",
        ),
        (
            lang.t("미해결 인시던트", "Open incidents"),
            visit.open_incidents().await?.to_string(),
            "incidents",
        ),
    ];
    let outcomes = [
        lang.t("성공", "Granted"),
        lang.t("실패", "Declined or rejected"),
    ];
    let first_steps = super::first_steps::list(&visit).await?;
    let body = html! {
        (first_steps)
        p.hint { (lang.t("최근 5주, 서울 시각 기준", "The last five weeks, by Seoul's clock")) }
        div.tiles {
            @for (label, figure, page) in tiles { a.card href={ "/console/" (page) } { small { (label) } strong { (figure) } } }
        }
        div.halves {
            (chart::bars(lang.t("일별 결제와 환불", "Takings and refunds a day"), &[takings, refunds], &bars(|day| [day.takings, day.refunds]), won))
            (chart::bars(lang.t("일별 결제 건수", "Payments a day"), &outcomes, &bars(|day| [day.granted, day.unsuccessful]), |count| count.to_string()))
            (visit.table(Some(Word::Incidents), &[Word::Kind, Word::Order, Word::Time], &latest, |incident| html! {
                td { a href="/console/incidents" { (lang.label(incident.cause)) } }
                td { @if let Some(id) = &incident.order_id { (orders.link(id)) small { (orders.people(&visit, id)) } } }
                td { (visit.time(incident.opened_at)) }
            }))
            (visit.table(Some(Word::Routes), &[Word::Route, Word::Gateway, Word::Status], app.gateways.routes.all(), |route| html! {
                td { (route.name) } td { (visit.lang.label(route.gateway)) } td { (visit.badge(route.state(now))) }
            }))
        }
    };
    visit.page(&lang.label(Word::Overview), &body).await
}
