//! Tokens that open one thing to a buyer: `KIND.SUBJECT.EXPIRY.SIGNATURE`. They are signed rather
//! than stored, so polling an order costs no extra read.

use chrono::{SubsecRound, TimeDelta};

use super::App;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::store::entities::order;

const CLIENT_TOKEN_LIFETIME: TimeDelta = TimeDelta::hours(24);
/// A virtual account can outlast its order's expiry by a week, and its result should be seen too.
const CHECKOUT_GRACE: TimeDelta = TimeDelta::days(14);

const NEW_CARD_LIFETIME: TimeDelta = TimeDelta::hours(2);

/// That of a link in a notice.
pub(crate) const LONGEST_PORTAL_LINK: TimeDelta = TimeDelta::days(3);

/// What a token opens.
#[derive(Clone, Copy)]
pub(crate) enum TokenKind {
    OrderApi,
    Checkout,
    Portal,
    /// Only saving a card that its gateway has issued to the customer.
    NewCard,
}

impl TokenKind {
    const fn prefix(self) -> &'static str {
        match self {
            Self::OrderApi => "ct.",
            Self::Checkout => "co.",
            Self::Portal => "me.",
            Self::NewCard => "nc.",
        }
    }

    fn issue(self, app: &App, subject: &str, expires_at: Timestamp) -> String {
        let claim = format!("{}{subject}.{}", self.prefix(), expires_at.timestamp());
        format!("{claim}.{}", app.cipher.sign(&claim))
    }

    /// The id of what `token` opens, if it is ours and has not expired.
    pub(crate) fn open<T: std::str::FromStr>(self, app: &App, token: &str) -> Option<T> {
        let (claim, signature) = token.rsplit_once('.')?;
        let (subject, expires_at) = claim.strip_prefix(self.prefix())?.rsplit_once('.')?;
        let holds = app.cipher.verify(claim, signature)
            && app.store.now().timestamp() < expires_at.parse().ok()?;
        subject.parse().ok().filter(|_| holds)
    }
}

/// A token for the order's API routes, and when it expires.
pub(crate) fn client_token(app: &App, order_id: &OrderId) -> (String, Timestamp) {
    let expires_at = app.store.now().trunc_subsecs(0) + CLIENT_TOKEN_LIFETIME;
    (
        TokenKind::OrderApi.issue(app, order_id.as_str(), expires_at),
        expires_at,
    )
}

/// The same whenever it is asked for, so that reading the order renews nothing.
pub(crate) fn checkout_url(app: &App, order: &order::Model) -> String {
    let expires_at = order.first_deadline(app.config.order_expiry_hours) + CHECKOUT_GRACE;
    app.config.public(&format!(
        "/pay/{}",
        TokenKind::Checkout.issue(app, order.id.as_str(), expires_at)
    ))
}

/// A link to the customer's portal, and when it expires.
pub(crate) fn portal_url(app: &App, customer_id: &str, lifetime: TimeDelta) -> (String, Timestamp) {
    let expires_at = app.store.now().trunc_subsecs(0) + lifetime;
    (
        app.config.public(&format!(
            "/portal/{}",
            TokenKind::Portal.issue(app, customer_id, expires_at)
        )),
        expires_at,
    )
}

/// For the way back from a card's window, which may end in another browser than the portal's.
pub(crate) fn new_card_token(app: &App, customer_id: &str) -> String {
    TokenKind::NewCard.issue(app, customer_id, app.store.now() + NEW_CARD_LIFETIME)
}
