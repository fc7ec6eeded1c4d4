//! What can need a person, and what that person can do about it.

use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum IncidentCause {
        /// The gateway holds money for an id that is no order of ours.
        UnknownPayment = "unknown_payment",
        /// An order's id was paid in another store, or with live money in test mode.
        ForeignPayment = "foreign_payment",
        /// A payment is booked, and neither granted nor sent back.
        PaymentHeld = "payment_held",
        PaymentDisputed = "payment_disputed",
        /// Part of a payment was cancelled at the gateway, and no access has ended.
        PartialCancel = "partial_cancel",
        /// A cancel that stands at the gateway did not reach the buyer.
        CancelFailed = "cancel_failed",
        /// The bank reversed a deposit that had been used or refunded.
        DepositReversed = "deposit_reversed",
        /// What a paid grant extends or follows was revoked.
        AccessOrphaned = "access_orphaned",
        /// New orders avoid a route: it does not answer, or it fails one buyer after another.
        RouteDown = "route_down",
        /// A route taxes sales otherwise than they were sold.
        TaxMismatch = "tax_mismatch",
        ResultUnknown = "result_unknown",
        /// The gateway refused a request for money because of our credentials or set-up.
        RequestRefused = "request_refused",
        /// The gateway returned money that we had already returned by bank transfer.
        RefundedTwice = "refunded_twice",
        RefundStalled = "refund_stalled",
        RefundOverdue = "refund_overdue",
        /// A renewal failed for a reason that is not the card's.
        RenewalFailed = "renewal_failed",
        /// Solapi will not take our notices.
        NoticesRefused = "notices_refused",
        /// Reconciliation found that our books and a gateway's differ.
        Discrepancy = "discrepancy",
        SnapshotDiffers = "snapshot_differs",
        PayoutFailed = "payout_failed",
        HolidaysRunOut = "holidays_run_out",
        EventsUndelivered = "events_undelivered",
        JobFailed = "job_failed",
    }
}

text_enum! {
    /// What resolves an incident. `review` is resolved by a person, with a note. The others are
    /// what `retry` does, and those incidents resolve themselves once their cause is gone.
    pub(crate) enum IncidentAction {
        Review = "review",
        Sync = "sync",
        RetryGrant = "retry_grant",
        RetryRefund = "retry_refund",
        RetryJob = "retry_job",
    }
}

impl IncidentCause {
    pub(crate) const fn action(self) -> IncidentAction {
        match self {
            Self::UnknownPayment
            | Self::ForeignPayment
            | Self::PaymentDisputed
            | Self::PartialCancel
            | Self::CancelFailed
            | Self::DepositReversed
            | Self::RouteDown
            | Self::TaxMismatch
            | Self::Discrepancy
            | Self::SnapshotDiffers
            | Self::PayoutFailed
            | Self::HolidaysRunOut
            | Self::EventsUndelivered
            | Self::NoticesRefused
            | Self::AccessOrphaned
            | Self::RefundedTwice
            | Self::RequestRefused
            | Self::RenewalFailed => IncidentAction::Review,
            Self::ResultUnknown | Self::RefundOverdue => IncidentAction::Sync,
            Self::PaymentHeld => IncidentAction::RetryGrant,
            Self::RefundStalled => IncidentAction::RetryRefund,
            Self::JobFailed => IncidentAction::RetryJob,
        }
    }

    /// Whether every later inquiry shows the same fact again, so that it is no news once a person
    /// has reviewed it.
    pub(crate) const fn is_lasting(self) -> bool {
        matches!(
            self,
            Self::UnknownPayment
                | Self::ForeignPayment
                | Self::PaymentDisputed
                | Self::DepositReversed
                | Self::RefundedTwice
                | Self::Discrepancy
                | Self::HolidaysRunOut
        )
    }
}
