//! A customer's own page: subscriptions, lessons, holds, cards, payments and refunds.

mod card;
mod cash_receipt;
mod holds;
mod lessons;
mod outcome;
mod payments;
mod plans;
mod receipt;
mod statement;
mod subscriptions;
mod visitor;

use std::collections::BTreeMap;

use axum::routing::{get, post};
use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use self::outcome::Done;
use self::visitor::Visitor;
use super::{Page, PageRoutes, contract, layout};
use crate::domain::language::Lang;
use crate::flows::{App, cards};
use crate::http::State;
use crate::http::extract::Params;
use crate::store::entities::{order, subscription};

pub(super) fn routes() -> PageRoutes {
    PageRoutes::new()
        .route("/portal", get(home))
        .route("/portal/{token}", get(visitor::enter))
        .route("/portal/sign-out", post(visitor::leave))
        .route("/portal/statement", get(statement::show))
        .route("/portal/holds", get(holds::show).post(holds::place))
        .route("/portal/holds/{id}/end", post(holds::end))
        .route(
            "/portal/subscriptions/{id}/card",
            get(card::open).post(card::open_window),
        )
        .route(
            "/portal/cards/{token}/{id}",
            get(card::returned).post(card::save),
        )
        .route("/portal/cards/{token}/{id}/saved", get(card::saved))
        .route(
            "/portal/subscriptions/{id}/plan",
            get(plans::show).post(plans::choose),
        )
        .route(
            "/portal/subscriptions/{id}/{change}",
            post(subscriptions::change),
        )
        .route(
            "/portal/orders/{id}",
            get(receipt::show).post(receipt::refund),
        )
        .route(
            "/portal/orders/{id}/account",
            post(receipt::correct_account),
        )
        .route(
            "/portal/orders/{id}/cash-receipt",
            post(receipt::ask_for_cash_receipt),
        )
}

/// The names of the customer and of all whom they have ordered for, by id.
struct Learners(BTreeMap<String, String>);

impl Learners {
    async fn of(app: &App, lang: Lang, customer_id: &str) -> Page<Self> {
        let db = app.store.reader();
        let ordered = order::Entity::find().filter(order::Column::CustomerId.eq(customer_id));
        let ordered = ordered
            .select_only()
            .column(order::Column::LearnerId)
            .distinct();
        let subscribed =
            subscription::Entity::find().filter(subscription::Column::CustomerId.eq(customer_id));
        let mut ids: Vec<String> = ordered.into_tuple().all(db).await?;
        ids.extend(
            subscribed
                .all(db)
                .await?
                .into_iter()
                .map(|own| own.learner_id),
        );
        let mut names = BTreeMap::new();
        for id in ids.into_iter().chain([customer_id.to_owned()]) {
            let name = contract::learner_name(app, lang, customer_id, &id).await?;
            names.insert(id, name);
        }
        Ok(Self(names))
    }

    fn name<'a>(&'a self, id: &'a str) -> &'a str {
        self.0.get(id).map_or(id, String::as_str)
    }
}

fn back(lang: Lang) -> Markup {
    html! { a.button.wide.quiet href="/portal" { (lang.t("돌아가기", "Go back")) } }
}

async fn home(app: State, lang: Lang, visitor: Visitor, Params(done): Params<Done>) -> Page {
    let customer = cards::customer(&app, &visitor.customer_id).await?;
    let learners = Learners::of(&app, lang, &customer.id).await?;
    let subscriptions = subscriptions::of(&app, &visitor).await?;
    let outcome = done.banner(&app, lang, &visitor, &subscriptions).await?;
    let subscriptions =
        subscriptions::list(&app, lang, &visitor, &learners, &subscriptions).await?;
    let lessons = lessons::list(&app, lang, &visitor, &learners).await?;
    let (owed, paid) = payments::lists(&app, lang, &visitor, &learners).await?;
    let title = lang.t("결제 관리", "Billing");
    let body = html! {
        h1 { (title) }
        @if !visitor.is_customer() {
            p.hint { (lang.t(
                "이 주문의 내용만 보입니다. 다른 주문을 보거나 결제 수단, 요금제, 홀딩을 바꾸시려면 이용 중인 앱이나 사이트에서 결제 관리를 열어 주세요.",
                "This shows one purchase. For the others, or to change a card, a plan or a hold, open billing from the app or site that you use.",
            )) }
        } @else if let Some(name) = &customer.name { p.hint { (name) } }
        (outcome) (owed) (subscriptions) (lessons) (paid)
        form method="post" action="/portal/sign-out" { button.wide.quiet { (lang.t("나가기", "Sign out")) } }
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}
