//! The changes that the merchant's app is told of.

use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum EventType {
        OrderPaid = "order.paid",
        OrderFailed = "order.failed",
        OrderAccountIssued = "order.account_issued",
        OrderDepositReversed = "order.deposit_reversed",
        OrderRejected = "order.rejected",
        OrderPartiallyRefunded = "order.partially_refunded",
        OrderRefunded = "order.refunded",
        RefundCreated = "refund.created",
        RefundSucceeded = "refund.succeeded",
        RefundFailed = "refund.failed",
        AccessGranted = "access.granted",
        AccessUpdated = "access.updated",
        AccessRevoked = "access.revoked",
        AccessImported = "access.imported",
        SubscriptionStarted = "subscription.started",
        SubscriptionRenewed = "subscription.renewed",
        SubscriptionUpdated = "subscription.updated",
        SubscriptionUpgraded = "subscription.upgraded",
        SubscriptionConsented = "subscription.consented",
        SubscriptionPaused = "subscription.paused",
        SubscriptionResumed = "subscription.resumed",
        SubscriptionBecamePastDue = "subscription.became_past_due",
        SubscriptionRetryFailed = "subscription.retry_failed",
        SubscriptionFailed = "subscription.failed",
        SubscriptionCanceled = "subscription.canceled",
        SubscriptionImported = "subscription.imported",
        PaymentMethodAdded = "payment_method.added",
        PaymentMethodDeleted = "payment_method.deleted",
        NoticeDue = "notice.due",
        SupportActionRecorded = "support_action.recorded",
        PayoutSent = "payout.sent",
        PayoutFailed = "payout.failed",
    }
}
