//! The charges that an old system has booked on a card, at PortOne V2 or V1.

use std::collections::HashMap;
use std::ops::Range;

use chrono::TimeDelta;

use crate::domain::calendar::Timestamp;
use crate::flows::{App, Error};
use crate::gateways::capabilities::{self, Schedules};
use crate::gateways::{Blame, GatewayError, Outcome, Schedule, ScheduleState};
use crate::store::entities::payment_method;

/// An old system may have booked every charge of a contract at once.
const MAX_AHEAD: TimeDelta = TimeDelta::days(10 * 366);

pub(super) struct OldSchedules<'a> {
    app: &'a App,
    since: Timestamp,
    /// By their key's fingerprint.
    at_v1: HashMap<String, Vec<Schedule>>,
}

impl<'a> OldSchedules<'a> {
    /// V1 lists all keys' schedules or none, so those of `due` are read once for a whole run.
    pub(super) async fn read(
        app: &'a App,
        due: Range<Timestamp>,
        with_v1: bool,
    ) -> Result<Self, Error> {
        let mut at_v1 = HashMap::<_, Vec<_>>::new();
        if with_v1 {
            for (key, schedule) in app.gateways.portone_v1()?.schedules(due.clone()).await? {
                at_v1.entry(key.fingerprint()).or_default().push(schedule);
            }
        }
        Ok(Self {
            app,
            since: due.start,
            at_v1,
        })
    }

    /// As they are now. Our own are left out.
    pub(super) async fn on(&self, card: &payment_method::Model) -> Result<Vec<Schedule>, Error> {
        let (app, mut found) = (self.app, Vec::new());
        match capabilities::of(card.gateway).schedules {
            Schedules::Booked => {
                let key = app.billing_key(card)?.key;
                for schedule in app
                    .gateways
                    .scheduling(card.gateway)?
                    .find_schedules(None, Some(&key), self.since..app.store.now() + MAX_AHEAD)
                    .await?
                {
                    if app
                        .order_named(&schedule.payment_id)
                        .await?
                        .is_none_or(|order| !order.by_schedule)
                    {
                        found.push(schedule);
                    }
                }
            }
            Schedules::OnlyListed => {
                for listed in self.at_v1.get(&card.fingerprint).into_iter().flatten() {
                    found.push(match listed.state {
                        ScheduleState::Waiting => {
                            app.gateways.portone_v1()?.get_schedule(&listed.id).await?
                        }
                        _ => listed.clone(),
                    });
                }
            }
            Schedules::None => {}
        }
        Ok(found)
    }

    /// Only a look at them afterwards tells whether this came in time.
    pub(super) async fn revoke(
        &self,
        card: &payment_method::Model,
        schedules: &[Schedule],
    ) -> Result<(), Error> {
        let gateways = &self.app.gateways;
        if capabilities::of(card.gateway).schedules == Schedules::OnlyListed {
            return Ok(gateways
                .portone_v1()?
                .revoke_schedules(&self.app.billing_key(card)?.key)
                .await?);
        }
        for waiting in schedules
            .iter()
            .filter(|schedule| schedule.state == ScheduleState::Waiting)
        {
            match gateways
                .scheduling(card.gateway)?
                .revoke_schedule(&waiting.id)
                .await
            {
                Outcome::Refused(refusal) if refusal.blame == Blame::Setup => {
                    return Err(GatewayError::Credentials(card.gateway, refusal.detail).into());
                }
                Outcome::Done(()) | Outcome::Refused(_) => {}
                Outcome::Unknown(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
