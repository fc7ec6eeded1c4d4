//! A subscriber of an old system.

use chrono::{Datelike, Days, NaiveDate};

use super::cells::{BadCell, Cells, day, plain_id, token};
use super::{Parsed, Row};
use crate::domain::calendar::{Timestamp, anchor_for};
use crate::domain::contact::Contact;
use crate::domain::money::{LEAST_CHARGE_WON, MAX_AMOUNT};
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;
use crate::domain::text_enum::text_enum;
use crate::sheets::{rows, values};

text_enum! {
    pub(crate) enum KeyKind {
        PortOne = "portone",
        PortOneV1 = "portone_v1",
        Toss = "toss",
    }
}

text_enum! {
    pub(crate) enum State {
        Active = "active",
        PastDue = "past_due",
        Paused = "paused",
        /// It ends with its paid period.
        Cancelling = "cancelling",
    }
}

pub(crate) struct SubscriptionRow {
    pub customer_id: String,
    pub learner_id: String,
    pub product_id: String,
    pub price: i64,
    pub key: Secret,
    pub api: GatewayApi,
    /// What the gateway calls the customer, if not `customer_id`.
    pub customer_key: Option<String>,
    /// The first day that is not paid for.
    pub renews_on: NaiveDate,
    /// The billing day's anchor, and the months from it to `renews_on`.
    pub anchor: (Timestamp, u32),
    pub state: State,
    pub paused_until: Option<NaiveDate>,
    pub lessons_left: Option<u16>,
    pub last_payment_id: Option<String>,
    pub contact: Contact,
}

impl KeyKind {
    pub(crate) const fn of(api: GatewayApi) -> Self {
        match api {
            GatewayApi::PortOne => Self::PortOne,
            GatewayApi::PortOneV1 => Self::PortOneV1,
            _ => Self::Toss,
        }
    }
}

fn api(text: &str) -> Result<GatewayApi, String> {
    match rows::plain(text).as_str() {
        "portone" | "portonev2" | "v2" => Ok(GatewayApi::PortOne),
        "portonev1" | "v1" | "iamport" => Ok(GatewayApi::PortOneV1),
        "toss" => Ok(GatewayApi::TossBilling),
        _ => Err(format!("`{text}` is none of portone, portone_v1 and toss")),
    }
}

fn state(text: &str) -> Result<State, String> {
    match rows::plain(text).as_str() {
        "active" => Ok(State::Active),
        "pastdue" => Ok(State::PastDue),
        "paused" => Ok(State::Paused),
        "cancelling" | "canceling" | "cancelled" | "canceled" => Ok(State::Cancelling),
        _ => Err(format!(
            "`{text}` is none of active, past_due, paused and cancelling"
        )),
    }
}

fn price(text: &str) -> Result<i64, String> {
    Some(values::amount(text)?)
        .filter(|price| (LEAST_CHARGE_WON..=MAX_AMOUNT).contains(price))
        .ok_or_else(|| {
            format!(
                "`{text}` is not a price that a card can be \
                 charged: the least is {LEAST_CHARGE_WON} won"
            )
        })
}

impl Parsed for SubscriptionRow {
    /// The last is only for those who read an export.
    const COLUMNS: &[&str] = &[
        "customer_id",
        "product_id",
        "price",
        "billing_key",
        "paid_through",
        "key_kind",
        "customer_key",
        "billing_day",
        "state",
        "paused_until",
        "lessons_left",
        "last_payment_id",
        "learner_id",
        "name",
        "phone",
        "email",
        "next_amount",
    ];
    const REQUIRED: usize = 5;

    fn parse(row: &Row) -> Result<Self, BadCell> {
        let cells = Cells {
            columns: Self::COLUMNS,
            row,
        };
        let bad = |column, problem: &str| BadCell {
            column,
            problem: problem.to_owned(),
        };
        let customer_id = cells.required("customer_id", plain_id)?;
        let renews_on = cells.required("paid_through", day)? + Days::new(1);
        let anchor = anchor_for(
            renews_on,
            cells
                .count("billing_day", 31)?
                .map_or(renews_on.day(), u32::from),
        );
        let parsed = Self {
            learner_id: cells
                .optional("learner_id", plain_id)?
                .unwrap_or_else(|| customer_id.clone()),
            customer_id,
            product_id: cells.required("product_id", plain_id)?,
            price: cells.required("price", price)?,
            key: Secret::new(cells.required("billing_key", token)?),
            api: cells
                .optional("key_kind", api)?
                .unwrap_or(GatewayApi::PortOne),
            customer_key: cells.optional("customer_key", token)?,
            renews_on,
            anchor: anchor.ok_or_else(|| {
                bad(
                    "billing_day",
                    &format!(
                        "does not fit `paid_through`, by which the \
                         next charge is on {renews_on}"
                    ),
                )
            })?,
            state: cells.optional("state", state)?.unwrap_or(State::Active),
            paused_until: cells.optional("paused_until", day)?,
            lessons_left: cells.count("lessons_left", 1_000)?,
            last_payment_id: cells.optional("last_payment_id", token)?,
            contact: cells.contact()?,
        };
        if parsed.paused_until.is_some() && parsed.state != State::Paused {
            return Err(bad(
                "paused_until",
                "is for a subscription whose `state` is paused",
            ));
        }
        Ok(parsed)
    }
}
