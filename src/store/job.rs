//! What a job can be. Payloads are stored, so a variant is never renamed.

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::payment::GatewayApi;
use crate::domain::text_enum::text_enum;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
pub(crate) enum Job {
    Order {
        task: Task,
        order_id: OrderId,
        gateway: GatewayApi,
    },
    Alert {
        /// Its cause, a colon, and what makes it unique.
        id: String,
        /// In English.
        text: String,
        /// The alert as data, and the console's page for it. Release 0.1 kept only the text.
        data: Option<serde_json::Value>,
        link: Option<String>,
    },
    /// Does what the calendar asks of a subscription, other than a charge.
    Subscription {
        id: String,
    },
    /// Moves unused lessons to the learner's next ticket.
    CarryOver {
        learner_id: String,
    },
    /// Tells of a hold's start and end.
    Hold {
        id: String,
    },
    /// Brings the subscribers of a product in line with the catalogue.
    Subscribers {
        product_id: String,
    },
    /// Takes a plan's new price to each of its subscribers.
    PriceChange {
        id: String,
    },
    /// Counts the seats of a product that has just got a capacity once more.
    Seats {
        product_id: String,
    },
    Notice {
        id: String,
    },
    /// Issues a payment's cash receipt, or cancels what has gone back of it.
    CashReceipt {
        order_id: OrderId,
        payment_id: String,
    },
    /// The daily incident for payments that need a cash receipt, where we issue none.
    MissingCashReceipts,
    /// Sends an endpoint the events that it has not been offered.
    SendEvents {
        endpoint: String,
    },
    /// Tries again with one event that an endpoint did not take.
    Deliver {
        endpoint: String,
        event_id: String,
        since: Timestamp,
    },
    /// Sends the events that Kafka has not had.
    Kafka,
    /// The daily snapshot and reconciliation.
    CloseDay,
    /// Books the deposits whose day has come.
    Deposits,
    /// The daily statements.
    Settle,
    /// Deletes what `retention_days` allows.
    Retention,
    /// Finishes a `billing activate` that was interrupted.
    Activate {
        customer_id: String,
        begun_at: Timestamp,
    },
    Payout {
        id: String,
    },
    /// Deletes a file that an operator uploaded and left.
    DeleteUpload {
        id: String,
    },
    /// Deletes a card's billing key at its gateway.
    DeleteKey {
        id: String,
        gateway: GatewayApi,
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
    pub(crate) fn job(self, order_id: &OrderId, gateway: GatewayApi) -> Job {
        Job::Order {
            task: self,
            order_id: order_id.clone(),
            gateway,
        }
    }
}

/// Jobs that share workers. One slow destination fills only its own lanes.
#[derive(Clone, Debug)]
pub(crate) enum Lane {
    Alerts,
    Endpoint(String),
    Kafka,
    Books,
    Notices,
    /// Work that calls nobody.
    Local,
    /// Kept apart so that a backlog of sweeps or renewals delays no refund.
    Refunds(GatewayApi),
    /// They fall due by the thousand, and give way to buyers who are waiting.
    Renewals(GatewayApi),
    Orders(GatewayApi),
}

impl Lane {
    pub(super) fn all(config: &Config) -> impl Iterator<Item = Self> {
        let endpoints = config
            .event_endpoints
            .iter()
            .map(|endpoint| Self::Endpoint(endpoint.name.clone()));
        let gateways = GatewayApi::ALL.iter().flat_map(|&gateway| {
            [Self::Refunds, Self::Renewals, Self::Orders].map(|lane| lane(gateway))
        });
        [Self::Alerts, Self::Notices, Self::Local, Self::Books]
            .into_iter()
            .chain(gateways)
            .chain(endpoints)
            .chain(config.kafka.as_ref().map(|_| Self::Kafka))
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Alerts => "alerts".to_owned(),
            Self::Notices => "notices".to_owned(),
            Self::Local => "local".to_owned(),
            Self::Books => "books".to_owned(),
            Self::Kafka => "kafka".to_owned(),
            Self::Endpoint(name) => format!("endpoint:{name}"),
            Self::Refunds(gateway) => format!("refunds:{gateway}"),
            Self::Renewals(gateway) => format!("renewals:{gateway}"),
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
            Self::Deliver {
                endpoint, event_id, ..
            } => format!("deliver:{endpoint}:{event_id}"),
            Self::SendEvents { endpoint } => format!("send_events:{endpoint}"),
            Self::Subscribers { product_id } => format!("subscribers:{product_id}"),
            Self::CarryOver { learner_id } => format!("carry_over:{learner_id}"),
            Self::Hold { id } => format!("hold:{id}"),
            Self::PriceChange { id } => format!("price_change:{id}"),
            Self::Seats { product_id } => format!("seats:{product_id}"),
            Self::CashReceipt { payment_id, .. } => format!("cash_receipt:{payment_id}"),
            Self::MissingCashReceipts => "missing_cash_receipts".to_owned(),
            Self::Kafka => "kafka".to_owned(),
            Self::CloseDay => "close_day".to_owned(),
            Self::Settle => "settle".to_owned(),
            Self::Deposits => "deposits".to_owned(),
            Self::Retention => "retention".to_owned(),
            Self::Activate { customer_id, .. } => format!("activate:{customer_id}"),
            Self::Payout { id } => format!("payout:{id}"),
            Self::Notice { id } => format!("notice:{id}"),
            Self::DeleteUpload { id } => format!("delete_upload:{id}"),
            Self::DeleteKey { id, .. } => format!("delete_key:{id}"),
        }
    }

    pub(crate) fn lane(&self) -> Lane {
        match self {
            Self::Order {
                task: Task::Refund,
                gateway,
                ..
            } => Lane::Refunds(*gateway),
            Self::Order {
                task: Task::Watch | Task::Schedule,
                order_id,
                gateway,
            } if order_id.is_renewal() => Lane::Renewals(*gateway),
            Self::Order { gateway, .. } | Self::DeleteKey { gateway, .. } => Lane::Orders(*gateway),
            Self::Subscription { .. }
            | Self::Subscribers { .. }
            | Self::CarryOver { .. }
            | Self::Hold { .. }
            | Self::PriceChange { .. }
            | Self::DeleteUpload { .. }
            | Self::Seats { .. } => Lane::Local,
            Self::Notice { .. } => Lane::Notices,
            Self::SendEvents { endpoint } | Self::Deliver { endpoint, .. } => {
                Lane::Endpoint(endpoint.clone())
            }
            Self::Kafka => Lane::Kafka,
            Self::CloseDay
            | Self::Settle
            | Self::Deposits
            | Self::Retention
            | Self::CashReceipt { .. }
            | Self::MissingCashReceipts
            | Self::Activate { .. }
            | Self::Payout { .. } => Lane::Books,
            Self::Alert { .. } => Lane::Alerts,
        }
    }
}
