//! What a job can be. Payloads are stored, so a variant is never renamed.

use serde::{Deserialize, Serialize};

use crate::domain::ids::OrderId;
use crate::domain::payment::Api;
use crate::domain::text_enum::text_enum;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
pub(crate) enum Job {
    Order {
        task: Task,
        order_id: OrderId,
        gateway: Api,
    },
    Alert {
        id: String,
        text: String,
    },
    /// Does what the calendar asks of a subscription, other than a charge.
    Subscription {
        id: String,
    },
    Notice {
        id: String,
    },
    /// Deletes a card's billing key at its gateway.
    DeleteKey {
        id: String,
        gateway: Api,
    },
}

text_enum! {
    /// Work on one order at one gateway. Each looks at the rows to see what is left to do, so it
    /// is safe to run early or twice.
    pub(crate) enum Task {
        /// The recovery sweep: asks about an order until its fate is certain.
        Watch = "watch",
        /// Finishes a sync that a request could not.
        Sync = "sync",
        RetryGrant = "retry_grant",
        /// Sends the order's pending refunds, and follows them to their end.
        Refund = "refund",
        /// Registers a renewal's schedule, or revokes it.
        Schedule = "schedule",
        CloseAccount = "close_account",
    }
}

impl Task {
    pub(crate) fn job(self, order_id: &OrderId, gateway: Api) -> Job {
        Job::Order {
            task: self,
            order_id: order_id.clone(),
            gateway,
        }
    }
}

/// Jobs that share workers. One slow destination fills only its own lanes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lane {
    Alerts,
    Notices,
    /// Work that calls nobody.
    Local,
    /// Kept apart so that a backlog of sweeps or renewals delays no refund.
    Refunds(Api),
    Orders(Api),
}

impl Lane {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let gateways = Api::ALL
            .iter()
            .flat_map(|&gateway| [Self::Refunds(gateway), Self::Orders(gateway)]);
        [Self::Alerts, Self::Notices, Self::Local]
            .into_iter()
            .chain(gateways)
    }

    pub(crate) fn name(self) -> String {
        match self {
            Self::Alerts => "alerts".to_owned(),
            Self::Notices => "notices".to_owned(),
            Self::Local => "local".to_owned(),
            Self::Refunds(gateway) => format!("refunds:{gateway}"),
            Self::Orders(gateway) => format!("orders:{gateway}"),
        }
    }
}

impl Job {
    /// There is one row a key, however often the job is enqueued.
    pub(crate) fn key(&self) -> String {
        match self {
            Self::Order {
                task,
                order_id,
                gateway,
            } => format!("{task}:{gateway}:{order_id}"),
            Self::Alert { id, .. } => format!("alert:{id}"),
            Self::Subscription { id } => format!("subscription:{id}"),
            Self::Notice { id } => format!("notice:{id}"),
            Self::DeleteKey { id, .. } => format!("delete_key:{id}"),
        }
    }

    pub(crate) const fn lane(&self) -> Lane {
        match self {
            Self::Order {
                task: Task::Refund,
                gateway,
                ..
            } => Lane::Refunds(*gateway),
            Self::Order { gateway, .. } | Self::DeleteKey { gateway, .. } => Lane::Orders(*gateway),
            Self::Subscription { .. } => Lane::Local,
            Self::Notice { .. } => Lane::Notices,
            Self::Alert { .. } => Lane::Alerts,
        }
    }
}
