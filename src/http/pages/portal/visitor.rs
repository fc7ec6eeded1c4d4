//! Who is in the portal. A link's token is exchanged for a cookie, and so stays out of later URLs.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::header::SET_COOKIE;
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use maud::html;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::language::Lang;
use crate::domain::messages::{ErrorCode, NoteKind};
use crate::flows::links::{LONGEST_PORTAL_LINK, TokenKind};
use crate::flows::{App, Error};
use crate::http::State;
use crate::http::pages::{Page, cookie, is_own_form, layout, link_expired};
use crate::http::problem::Problem;
use crate::store::entities::{order, subscription, timeline};
use crate::store::queries;

const COOKIE: &str = "hanbeon_portal";

/// A customer, or someone who has the checkout link of one of their purchases. Such a link is often
/// passed on, so it opens that purchase alone.
pub(super) struct Visitor {
    pub customer_id: String,
    pub only: Option<order::Model>,
}

/// The id of a visitor who may see and do everything.
pub(super) struct Customer(pub String);

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Page<Self> {
        let token = cookie(&parts.headers, COOKIE)
            .filter(|_| parts.method.is_safe() || is_own_form(&app.config, &parts.headers));
        Self::of(app, token.ok_or_else(link_expired)?).await
    }
}

impl FromRequestParts<Arc<App>> for Customer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Page<Self> {
        let visitor = Visitor::from_request_parts(parts, app).await?;
        visitor
            .check_is_customer()
            .map(|()| Self(visitor.customer_id))
    }
}

impl Visitor {
    async fn of(app: &App, token: &str) -> Page<Self> {
        let Some(id) = TokenKind::Checkout.open::<OrderId>(app, token) else {
            let customer_id = customer_id(app, TokenKind::Portal, token).await?;
            return Ok(Self {
                customer_id,
                only: None,
            });
        };
        let order = Some(app.order(&id).await?).filter(|order| order.paid_at.is_some());
        let order = order.ok_or_else(link_expired)?;
        Ok(Self {
            customer_id: unless_erased(app, order.customer_id.clone(), order.created_at).await?,
            only: Some(order),
        })
    }

    pub(super) const fn is_customer(&self) -> bool {
        self.only.is_none()
    }

    pub(super) fn check_is_customer(&self) -> Page<()> {
        let refusal = || {
            Problem::new(
                StatusCode::NOT_FOUND,
                ErrorCode::LinkExpired,
                "this needs a link to the whole portal",
            )
        };
        self.is_customer().then_some(()).ok_or_else(refusal)
    }

    pub(super) fn sees(&self, order: &order::Model) -> bool {
        let is_part_of = |only: &order::Model| {
            only.id == order.id
                || (only.subscription_id.is_some() && only.subscription_id == order.subscription_id)
        };
        order.customer_id == self.customer_id && self.only.iter().all(is_part_of)
    }

    pub(super) fn sees_subscription(&self, subscription: &subscription::Model) -> bool {
        let is_its = |only: &order::Model| only.subscription_id.as_ref() == Some(&subscription.id);
        subscription.customer_id == self.customer_id && self.only.iter().all(is_its)
    }

    pub(super) async fn order(&self, app: &App, id: &str) -> Page<order::Model> {
        let missing = || Error::NotFound("order");
        let found = queries::order(app.store.reader(), &id.parse().map_err(|_| missing())?).await?;
        Ok(found.filter(|order| self.sees(order)).ok_or_else(missing)?)
    }
}

fn set_cookie(app: &App, token: String) -> [(HeaderName, String); 1] {
    let cookie = Cookie::build((COOKIE, token))
        .path("/portal")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(app.config.public_url.scheme() == "https");
    [(SET_COOKIE, cookie.to_string())]
}

/// The cookie opens the portal for as long as the link would. One that has expired still replaces
/// the last visitor's. A customer who follows one of their own purchases stays the customer.
pub(super) async fn enter(app: State, last: Page<Customer>, Path(token): Path<String>) -> Response {
    let home = Redirect::to("/portal");
    match (Visitor::of(&app, &token).await, last) {
        (Ok(new), Ok(Customer(id))) if !new.is_customer() && new.customer_id == id => {
            home.into_response()
        }
        (Ok(_), _) => (set_cookie(&app, token), home).into_response(),
        (Err(problem), _) => (set_cookie(&app, String::new()), problem).into_response(),
    }
}

pub(super) async fn leave(app: State, lang: Lang, _: Visitor) -> impl IntoResponse {
    let title = lang.t("결제 관리에서 나왔습니다", "You have signed out");
    let body = html! { section.card.outcome {
        h1 { (title) }
        p { (lang.t("다시 보시려면 이용 중인 앱이나 사이트에서 결제 관리를 열어 주세요.", "To come back, open billing from the app or site that you use.")) }
    } };
    (
        set_cookie(&app, String::new()),
        layout::sheet(&app.config, lang, title, &body),
    )
}

pub(super) async fn customer_id(app: &App, kind: TokenKind, token: &str) -> Page<String> {
    let id = kind.open(app, token).ok_or_else(link_expired)?;
    unless_erased(app, id, app.store.now() - LONGEST_PORTAL_LINK).await
}

/// A token from before an erasure must not bring a card or a subscription back.
async fn unless_erased(app: &App, id: String, since: Timestamp) -> Page<String> {
    let erasure = timeline::Entity::find()
        .filter(timeline::Column::CustomerId.eq(&id))
        .filter(timeline::Column::Kind.eq(NoteKind::CustomerErased.as_str()))
        .filter(timeline::Column::At.gt(since));
    erasure
        .one(app.store.reader())
        .await?
        .map_or(Ok(id), |_| Err(link_expired()))
}
