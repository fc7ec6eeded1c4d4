//! A recurring subscription.

use chrono::{SubsecRound, TimeDelta};
use sea_orm::entity::prelude::*;

use super::grant;
use crate::domain::access::{Consent, SubscriptionStatus};
use crate::domain::calendar::Timestamp;
use crate::domain::coupon::Coupon;
use crate::domain::named_ids::{CardId, CustomerId, LearnerId};
use crate::domain::periods::{BillingDate, Paid};
use crate::domain::product::Product;
use crate::domain::reminders::Asked;
use crate::domain::renewal::Renewal;
use crate::domain::terms::Terms;
use crate::domain::upgrade::PeriodDays;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "subscriptions")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub status: SubscriptionStatus,
    pub customer_id: String,
    pub learner_id: String,
    /// This and the next five are its [`Terms`]. Only
    /// `steps::subscriptions::change_terms` sets them, and keeps their history.
    pub product: Product,
    pub next_product: Option<Product>,
    pub next_needs_consent: bool,
    pub next_from: Option<Timestamp>,
    pub coupon: Option<Coupon>,
    pub coupon_after: i32,
    pub consent: Option<Consent>,
    pub consent_asked: Option<Asked>,
    /// What the current period cost.
    pub last_amount: i64,
    /// Whether any period has cost something. Until then, the first charge needs consent.
    pub has_paid: bool,
    /// What it is worth a month: the sum of its movements.
    pub mrr: i64,
    pub payment_method_id: String,
    pub lesson_settings: Option<Json>,
    /// Every period ends a whole number of months after this, unless a hold has moved it.
    pub anchor: Timestamp,
    /// From the anchor to the end of the current period.
    pub months_paid: i32,
    /// 0 in a free trial.
    pub periods_paid: i32,
    /// Numbers the renewal orders. A period can take more than one.
    pub charges_planned: i32,
    pub current_period_start: Timestamp,
    pub current_period_end: Timestamp,
    /// By how many days holds have lengthened the current period.
    pub held_days: i32,
    /// The end of the packages that its next period waits for.
    pub waits_until: Option<Timestamp>,
    pub cancel_at_period_end: bool,
    /// When a cancel was asked for.
    pub canceled_at: Option<Timestamp>,
    pub cancel_reason: Option<String>,
    pub ended_at: Option<Timestamp>,
    pub paused_until: Option<Timestamp>,
    /// Nothing is charged until a person says so.
    pub billing_stopped: bool,
    /// Another system charges for it: before a cut-over, or after the way back.
    pub billed_externally: bool,
    /// Of the renewal that is being dunned.
    pub failures: i32,
    /// When that is tried next.
    pub retry_at: Option<Timestamp>,
    /// A try that the subscriber asked for. Its failure uses up no retry.
    pub extra_try_at: Option<Timestamp>,
    /// Whether this try has moved on to the backup card.
    pub on_backup: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();

impl Model {
    /// An active one with no period yet.
    pub(crate) fn new(
        id: String,
        (customer, learner, card): (CustomerId<'_>, LearnerId<'_>, CardId<'_>),
        product: Product,
        now: Timestamp,
        by: String,
    ) -> Self {
        Self {
            id,
            status: SubscriptionStatus::Active,
            customer_id: customer.0.to_owned(),
            learner_id: learner.0.to_owned(),
            last_amount: product.price,
            product: product.into_plan(),
            next_product: None,
            next_needs_consent: false,
            consent: None,
            next_from: None,
            consent_asked: None,
            has_paid: false,
            mrr: 0,
            canceled_at: None,
            cancel_reason: None,
            ended_at: None,
            coupon: None,
            coupon_after: 0,
            held_days: 0,
            waits_until: None,
            payment_method_id: card.0.to_owned(),
            lesson_settings: None,
            anchor: now,
            months_paid: 0,
            periods_paid: 0,
            charges_planned: 0,
            current_period_start: now,
            current_period_end: now,
            cancel_at_period_end: false,
            paused_until: None,
            billing_stopped: false,
            billed_externally: false,
            failures: 0,
            retry_at: None,
            extra_try_at: None,
            on_backup: false,
            created_at: now,
            updated_at: now,
            updated_by: by,
        }
    }

    /// Its plan, and the one that it is to move to.
    pub(crate) fn products(&self) -> impl Iterator<Item = &Product> {
        [&self.product].into_iter().chain(&self.next_product)
    }

    /// The next period, and the billing day, start `now`.
    pub(crate) fn restart_period(&mut self, now: Timestamp) {
        let now = now.trunc_subsecs(0);
        (self.anchor, self.months_paid, self.current_period_end) = (now, 0, now);
        (self.retry_at, self.extra_try_at, self.on_backup) = (None, None, false);
    }

    /// The first cancel's time stays, and so does its reason unless another is given.
    pub(crate) fn record_cancel(&mut self, now: Timestamp, reason: Option<&str>) {
        self.canceled_at.get_or_insert(now);
        self.cancel_reason = reason.map(str::to_owned).or(self.cancel_reason.take());
    }

    /// Nothing is overdue any more.
    pub(crate) const fn clear_dunning(&mut self) {
        self.failures = 0;
        self.retry_at = None;
        self.extra_try_at = None;
        self.on_backup = false;
    }

    pub(crate) fn terms(&self) -> Terms {
        Terms {
            product: self.product.clone(),
            next_product: self.next_product.clone(),
            next_needs_consent: self.next_needs_consent,
            next_from: self.next_from,
            coupon: self.coupon.clone(),
            coupon_after: self.coupon_after,
        }
    }

    pub(crate) fn set_terms(&mut self, terms: Terms) {
        Terms {
            product: self.product,
            next_product: self.next_product,
            next_needs_consent: self.next_needs_consent,
            next_from: self.next_from,
            coupon: self.coupon,
            coupon_after: self.coupon_after,
        } = terms;
    }

    /// When its next period is to be paid.
    pub(crate) fn renews_at(&self) -> Timestamp {
        self.waits_until.map_or(self.current_period_end, |end| {
            end.max(self.current_period_end)
        })
    }

    /// The ticket of its current period, among the learner's `grants`.
    pub(crate) fn ticket_among<'a>(&self, grants: &'a [grant::Model]) -> Option<&'a grant::Model> {
        grants.iter().find(|ticket| {
            ticket.subscription_id.as_ref() == Some(&self.id)
                && ticket.period == Some(self.periods_paid)
        })
    }

    /// That ticket and then each upgrade on it, as far as they are in force.
    pub(crate) fn current_tickets<'a>(&self, grants: &'a [grant::Model]) -> Vec<&'a grant::Model> {
        let above = |base: &&grant::Model| {
            grants.iter().find(|ticket| {
                ticket.is_upgrade()
                    && ticket.revoked_at.is_none()
                    && ticket.rests_on.as_ref() == Some(&base.id)
            })
        };
        let first = self
            .ticket_among(grants)
            .filter(|ticket| ticket.revoked_at.is_none());
        std::iter::successors(first, above).collect()
    }

    /// The days of its current period, which an upgrade is priced over.
    pub(crate) fn current_period(&self, grants: &[grant::Model]) -> PeriodDays {
        let end = self.ticket_among(grants).and_then(|ticket| {
            ticket
                .sold_end()
                .max(Some(self.current_period_end))
                .min(ticket.valid_until)
        });
        PeriodDays {
            span: self.current_period_start..end.unwrap_or(self.current_period_end),
            held: TimeDelta::days(self.held_days.into()),
        }
    }

    /// The end of its current period. A hold that is taken back whole leaves the 31st the 31st.
    pub(crate) fn billing_date(&self) -> BillingDate {
        let anchored = BillingDate {
            anchor: self.anchor,
            months: self.months_paid.unsigned_abs(),
        };
        if anchored.time() == Some(self.current_period_end) {
            anchored
        } else {
            BillingDate::on(self.current_period_end)
        }
    }

    /// What its next period must not cover again, from the learner's `grants`.
    pub(crate) fn paid(&self, grants: &[grant::Model]) -> Paid {
        let in_force = |ticket: &grant::Model| {
            let revoked_at = ticket.revoked_at.map(|at| at.trunc_subsecs(0));
            let end = ticket.sold_end().into_iter().chain(revoked_at).min()?;
            Some(ticket.valid_from..end).filter(|span| !span.is_empty())
        };
        let packages = grants
            .iter()
            .filter(|ticket| ticket.package && ticket.subject == self.product.subject_or_id());
        Paid {
            billing: self.billing_date(),
            through: self.ticket_among(grants).and_then(grant::Model::sold_end),
            packages: packages.filter_map(in_force).collect(),
        }
    }

    /// What the rules about its next charge go by.
    pub(crate) fn renewal(&self) -> Renewal<'_> {
        Renewal {
            status: self.status,
            terms: self.terms(),
            consent: self.consent.as_ref(),
            last_amount: self.last_amount,
            has_paid: self.has_paid,
            asked: self.consent_asked,
            periods_paid: self.periods_paid,
            renews_at: self.renews_at(),
            retry_at: self.retry_at,
            extra_try_at: self.extra_try_at,
            is_stopped: self.cancel_at_period_end || self.billing_stopped || self.billed_externally,
        }
    }
}
