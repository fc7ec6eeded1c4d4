//! Imports a subscriber. Until it is activated the old system is in charge, so a later file brings
//! the subscription up to date.

use crate::steps::access;
use chrono::TimeDelta;
use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};

use super::last_payment::{self, Found, LastPayment};
use super::{Checked, Claim, Effect, Importable, REASON, derived_id, person, product};
use crate::config::TOSS_ROUTE;
use crate::domain::access::{GrantKind, SubscriptionStatus};
use crate::domain::calendar::{Timestamp, at_hour, day_of, months_after};
use crate::domain::money::Currency;
use crate::domain::payment::Api;
use crate::domain::product::{Product, SUBSCRIPTION_KIND};
use crate::flows::cards::VerifiedCard;
use crate::flows::{App, Error};
use crate::gateways::{Blame, GatewayError, KeyInfo, Outcome};
use crate::sheets::import::{State, SubscriptionRow};
use crate::steps::subscriptions;
use crate::store::entities::subscription::Model;
use crate::store::entities::{customer, grant};
use crate::store::{Tx, queries, resources};

/// A `paid_through` further ahead than a period and this is more likely a typing error.
const FURTHEST: TimeDelta = TimeDelta::days(366);
/// How far before a period's start an old system may have charged for it, or begun it.
const NEARLY: TimeDelta = TimeDelta::days(7);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Proof {
    route: Option<String>,
    brand: Option<String>,
    masked_number: Option<String>,
    last_payment: Option<LastPayment>,
}

/// What a row would do.
struct Plan {
    known: Option<Model>,
    /// With an empty `payment_method_id` if the card is new.
    wanted: Model,
}

impl Plan {
    fn effect(&self) -> Effect {
        match &self.known {
            None => Effect::New,
            Some(known) if *known == self.wanted => Effect::Unchanged,
            Some(_) => Effect::Updated,
        }
    }

    fn opens_a_period(&self) -> bool {
        self.known
            .as_ref()
            .is_none_or(|known| known.periods_paid < self.wanted.periods_paid)
    }
}

impl Importable for SubscriptionRow {
    type Proof = Proof;

    async fn check(&self, app: &App) -> Result<Checked<Proof>, Error> {
        let plan = plan(app.store.reader(), self, app.store.now()).await?;
        let mut claims = vec![
            Claim {
                column: "product_id",
                name: format!(
                    "{} {}",
                    self.learner_id,
                    plan.wanted.product.subject_or_id()
                ),
                owner: None,
            },
            Claim {
                column: "billing_key",
                name: self.key.fingerprint(),
                owner: Some(self.customer_id.clone()),
            },
        ];
        let (mut proof, mut note) = (
            if plan.wanted.payment_method_id.is_empty() {
                check_key(app, self).await?
            } else {
                Proof::default()
            },
            None,
        );
        if let Some(id) = self
            .last_payment_id
            .as_ref()
            .filter(|_| plan.opens_a_period())
        {
            if app.order_named(id).await?.is_some() {
                return Err(Error::invalid(
                    "last_payment_id",
                    format!("`{id}` has paid for another period or customer already"),
                ));
            }
            claims.push(Claim {
                column: "last_payment_id",
                name: id.clone(),
                owner: None,
            });
            match last_payment::find(app, self, id, plan.wanted.current_period_start - NEARLY)
                .await?
            {
                Found::Payment(payment) => proof.last_payment = Some(payment),
                Found::Doubtful(why) => {
                    note = Some(format!(
                        "{id} {why}, so it can only be refunded in the gateway's console"
                    ))
                }
            }
        }
        if plan.wanted.billed_externally && self.renews_on < day_of(plan.wanted.current_period_end)
        {
            note = Some("`paid_through` is earlier than in a file before, so only a cancel is taken from this row".to_owned());
        }
        Ok(Checked {
            effect: plan.effect(),
            claims,
            note,
            proof,
        })
    }

    async fn write(mut self, app: &App, tx: &mut Tx, proof: Proof) -> Result<Effect, Error> {
        let payer = person(
            tx,
            &self.customer_id,
            Some(std::mem::take(&mut self.contact)),
        )
        .await?;
        let learner = if self.learner_id == payer.id {
            payer
        } else {
            person(tx, &self.learner_id, None).await?
        };
        let plan = plan(tx.db(), &self, tx.now).await?;
        let (effect, opens_a_period, mut subscription) =
            (plan.effect(), plan.opens_a_period(), plan.wanted);
        if effect == Effect::Unchanged {
            return Ok(effect);
        }
        if subscription.payment_method_id.is_empty() {
            let info = KeyInfo {
                key: self.key.clone(),
                customer_key: self.customer_key.clone(),
                customer_id: None,
                own_store: true,
                live: app.config.is_live(),
                route: proof.route,
                brand: proof.brand,
                masked_number: proof.masked_number,
            };
            subscription.payment_method_id = VerifiedCard::New {
                api: self.api,
                customer_id: self.customer_id.clone(),
                info,
            }
            .keep(app, tx)
            .await?
            .id;
        }
        if effect == Effect::New {
            tx.insert([subscription.clone()]).await?;
        }
        if opens_a_period {
            let mut ticket = ticket(tx, &subscription, &learner, self.lessons_left);
            if let Some(known) = &plan.known {
                ticket.previous_id = queries::current_ticket(tx.db(), known)
                    .await?
                    .map(|last| last.id);
            }
            if let Some(payment) = proof.last_payment {
                payment
                    .adopt(tx, &subscription, self.api, &mut ticket)
                    .await?;
            }
            tx.emit(
                "access.imported",
                &learner.id,
                resources::Entitlement::new(&ticket, tx.now),
            );
            tx.insert([ticket]).await?;
        } else if let Some(ticket) = queries::current_ticket(tx.db(), &subscription).await?
            && ticket.valid_until < Some(subscription.current_period_end)
        {
            let valid_until = Some(subscription.current_period_end);
            access::update(
                tx,
                &grant::Model {
                    valid_until,
                    ..ticket
                },
            )
            .await?;
        }
        tx.note_about(
            Some(&self.customer_id),
            None,
            "subscription_imported",
            format!(
                "{}, {}, renews on {}",
                subscription.id, self.state, self.renews_on
            ),
        );
        subscriptions::commit_change(tx, &mut subscription, "imported", None).await?;
        Ok(effect)
    }
}

fn ticket(
    tx: &Tx,
    subscription: &Model,
    learner: &customer::Model,
    lessons_left: Option<u16>,
) -> grant::Model {
    let blank = grant::Model::new(
        GrantKind::Ticket,
        &learner.id,
        &subscription.product,
        tx.now,
        tx.by(),
    );
    grant::Model {
        subscription_id: Some(subscription.id.clone()),
        period: Some(subscription.periods_paid),
        valid_from: subscription.current_period_start,
        valid_until: Some(subscription.current_period_end),
        level: learner.level.clone(),
        lesson_settings: subscription.lesson_settings.clone(),
        reason: Some(REASON.to_owned()),
        ..blank.with_lessons(subscription.product.lessons, lessons_left)
    }
}

async fn plan(
    db: &impl ConnectionTrait,
    row: &SubscriptionRow,
    now: Timestamp,
) -> Result<Plan, Error> {
    let product = Product {
        price: row.price,
        ..product(db, &row.product_id).await?
    };
    if product.kind != SUBSCRIPTION_KIND || product.currency != Currency::KRW {
        return Err(Error::invalid(
            "product_id",
            "must be a subscription that is priced in won",
        ));
    }
    let mut theirs = queries::subscriptions(db, &row.learner_id).await?;
    theirs.retain(|other| other.product.subject_or_id() == product.subject_or_id());
    let latest = theirs
        .into_iter()
        .max_by_key(|other| (!other.status.has_ended(), other.current_period_end));
    let is_news = latest
        .as_ref()
        .is_none_or(|known| day_of(known.current_period_end) < row.renews_on);
    // The old system does not know of a cancel that was made here, and goes on charging.
    let cancelled_here = latest
        .as_ref()
        .is_some_and(|known| known.status.has_ended() && known.billed_externally);
    let known = match latest {
        Some(known) if known.customer_id != row.customer_id && !known.status.has_ended() => {
            return Err(Error::invalid(
                "learner_id",
                format!(
                    "subscribes to this subject already, and {} pays",
                    known.customer_id
                ),
            ));
        }
        Some(known) if known.status.has_ended() && is_news => None,
        Some(known) if !known.billed_externally && is_news => {
            return Err(Error::invalid(
                "paid_through",
                format!(
                    "is later than that of {}, which is billed here. If the old system has charged too, refund that charge, or run `billing pause` for this customer first",
                    known.id
                ),
            ));
        }
        // What has ended, is billed here, or is paid further than the file knows, takes at most a cancel.
        Some(known)
            if known.status.has_ended()
                || !known.billed_externally
                || row.renews_on < day_of(known.current_period_end) =>
        {
            let mut wanted = known.clone();
            wanted.cancel_at_period_end |= row.state == State::Cancelling
                && known.billed_externally
                && !known.status.has_ended();
            return Ok(Plan {
                wanted,
                known: Some(known),
            });
        }
        known => known,
    };
    let id = derived_id(
        "sub",
        &format!(
            "{} {} {} {}",
            row.learner_id,
            row.product_id,
            row.renews_on,
            row.key.fingerprint()
        ),
    );
    let blank = || {
        Model::new(
            id,
            [
                row.customer_id.clone(),
                row.learner_id.clone(),
                String::new(),
            ],
            product.clone(),
            now,
            String::new(),
        )
    };
    let mut wanted = Model {
        billed_externally: true,
        payment_method_id: card_id(db, row).await?,
        ..known.clone().unwrap_or_else(blank)
    };
    if is_news {
        open_period(&mut wanted, row, product.interval_months, now)?;
    }
    if (&wanted.product.id, wanted.product.price) != (&product.id, product.price) {
        wanted.take_plan(product);
    }
    wanted.status = match row.state {
        State::PastDue => SubscriptionStatus::PastDue,
        State::Paused => SubscriptionStatus::Paused,
        State::Active | State::Cancelling => SubscriptionStatus::Active,
    };
    if row.state == State::PastDue && day_of(now) < row.renews_on {
        return Err(Error::invalid(
            "state",
            "is past_due, but `paid_through` is not over",
        ));
    }
    if wanted.paused_until.map(day_of) != row.paused_until {
        wanted.paused_until = row.paused_until.map(|day| at_hour(day, 0));
    }
    // No file takes a cancel back: it may have been made here.
    wanted.cancel_at_period_end |= row.state == State::Cancelling || cancelled_here;
    Ok(Plan { known, wanted })
}

fn open_period(
    subscription: &mut Model,
    row: &SubscriptionRow,
    interval_months: u16,
    now: Timestamp,
) -> Result<(), Error> {
    let (anchor, months) = row.anchor;
    let start = months_after(anchor, months.saturating_sub(interval_months.into()))
        .filter(|&start| start < now + FURTHEST);
    let start = start.ok_or_else(|| {
        Error::invalid(
            "paid_through",
            "is over a year further ahead than one period",
        )
    })?;
    // An end that has moved by a few days is no new period.
    if subscription.periods_paid == 0 || subscription.current_period_end <= start + NEARLY {
        (subscription.current_period_start, subscription.periods_paid) =
            (start.min(now), subscription.periods_paid + 1);
    }
    subscription.current_period_end = at_hour(row.renews_on, 0);
    (subscription.anchor, subscription.months_paid) = (anchor, months.cast_signed());
    (subscription.last_amount, subscription.billing_stopped) = (row.price, false);
    subscription.clear_dunning();
    Ok(())
}

/// Empty if the card is new to us.
async fn card_id(db: &impl ConnectionTrait, row: &SubscriptionRow) -> Result<String, Error> {
    match queries::card_with_key(db, row.api, &row.key).await? {
        None => Ok(String::new()),
        Some(card) if card.customer_id != row.customer_id => Err(Error::invalid(
            "billing_key",
            format!("is a card of customer {}", card.customer_id),
        )),
        Some(card) if card.deleted_at.is_some() => {
            Err(Error::invalid("billing_key", "has been deleted"))
        }
        Some(card) => Ok(card.id),
    }
}

async fn check_key(app: &App, row: &SubscriptionRow) -> Result<Proof, Error> {
    let gateway = app.gateways.billing(row.api).map_err(|_| {
        Error::invalid(
            "key_kind",
            format!("needs {}, which is not configured", row.api),
        )
    })?;
    // Toss has no call that looks a key up.
    if row.api == Api::TossBilling {
        return Ok(Proof {
            route: Some(TOSS_ROUTE.to_owned()),
            ..Proof::default()
        });
    }
    let buyer = crate::gateways::Buyer {
        id: row.customer_id.clone(),
        alias: String::new(),
        name: None,
        email: None,
        phone: None,
    };
    let bad = |problem: String| Err(Error::invalid("billing_key", problem));
    match gateway.accept_key(&row.key, &buyer).await {
        Outcome::Done(info) if !info.own_store || info.live != app.config.is_live() => bad(
            format!("is not a key of this store in {} mode", app.config.mode),
        ),
        Outcome::Done(KeyInfo {
            customer_id: Some(owner),
            ..
        }) if owner != *row.customer_key.as_ref().unwrap_or(&row.customer_id) => bad(format!(
            "was issued to `{owner}`. If that is this customer, put it in `customer_key`"
        )),
        Outcome::Done(KeyInfo {
            route,
            brand,
            masked_number,
            ..
        }) => Ok(Proof {
            route,
            brand,
            masked_number,
            last_payment: None,
        }),
        Outcome::Refused(refusal) if refusal.blame == Blame::Setup => {
            Err(GatewayError::Credentials(row.api, refusal.detail).into())
        }
        Outcome::Refused(refusal) => bad(format!(
            "is no usable key at {} ({})",
            row.api, refusal.detail
        )),
        Outcome::Unknown(error) => Err(error.into()),
    }
}
