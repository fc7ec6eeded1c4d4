//! Imports a subscriber: their card, their subscription and its current ticket.

use serde::{Deserialize, Serialize};

use super::card::{self, CardProof};
use super::last_payment::{self, Found, LastPayment};
use super::plan::{EARLY_CHARGE_MARGIN, plan};
use super::{Checked, Claim, Effect, Importable, REASON, person};
use crate::domain::access::GrantKind;
use crate::domain::calendar::day_of;
use crate::domain::event::EventType;
use crate::domain::messages::{Incident, Note};
use crate::domain::terms::TermsCause;
use crate::flows::{App, Error};
use crate::sheets::import::SubscriptionRow;
use crate::steps::{access, incidents, subscriptions};
use crate::store::entities::subscription::Model;
use crate::store::entities::{customer, grant};
use crate::store::{Tx, queries, resources};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Proof {
    card: CardProof,
    last_payment: Option<LastPayment>,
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
        let (mut proof, mut note) = (Proof::default(), None);
        if plan.wanted.payment_method_id.is_empty() {
            proof.card = card::check(app, self).await?;
            proof.card.require_details(app, self).await?;
        }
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
            match last_payment::find(
                app,
                self,
                id,
                plan.wanted.current_period_start - EARLY_CHARGE_MARGIN,
            )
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
            note = Some(
                "`paid_through` is earlier than in a file before, \
                 so only a cancel is taken from this row"
                    .to_owned(),
            );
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
        let effect = plan.effect();
        let opens_a_period = plan.opens_a_period();
        let mut subscription = plan.wanted;
        if effect == Effect::Unchanged {
            return Ok(effect);
        }
        if subscription.payment_method_id.is_empty() {
            subscription.payment_method_id = proof.card.keep(app, tx, &self).await?;
        }
        if effect == Effect::New {
            tx.insert([subscription.clone()]).await?;
        }
        if plan
            .known
            .as_ref()
            .is_none_or(|known| known.terms() != subscription.terms())
        {
            subscriptions::record_terms(tx, &subscription, TermsCause::Imported, None).await?;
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
                EventType::AccessImported,
                &learner.id,
                resources::Entitlement::new(&ticket, tx.now),
            );
            access::history::insert_as_found(tx, &ticket).await?;
            report_packages_beside(tx, &ticket).await?;
        } else if let Some(mut ticket) = queries::current_ticket(tx.db(), &subscription).await?
            && ticket.valid_until < Some(subscription.current_period_end)
        {
            access::reschedule(tx, &mut ticket, subscription.current_period_end).await?;
        }
        tx.note_about(
            Some(&self.customer_id),
            None,
            &Note::SubscriptionImported {
                id: subscription.id.clone(),
                status: subscription.status,
                paid_until: self.renews_on,
            },
        );
        subscriptions::save_change(tx, &mut subscription, EventType::SubscriptionImported, None)
            .await?;
        Ok(effect)
    }
}

/// The other system cannot know of a package that was bought here, and charges for its days too.
async fn report_packages_beside(tx: &mut Tx, period: &grant::Model) -> Result<(), Error> {
    for ticket in queries::grants(tx.db(), &period.learner_id).await? {
        let is_beside = ticket.package
            && ticket.revoked_at.is_none()
            && ticket.subject == period.subject
            && ticket.shares_days_with(period);
        if let Some(order_id) = ticket.order_id.filter(|_| is_beside) {
            let incident = Incident::ImportedBesidePackage {
                from: day_of(period.valid_from),
            };
            incidents::open(tx, order_id.as_str(), Some(&order_id), incident).await?;
        }
    }
    Ok(())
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
