//! What can need a person, and what that person can do about it.

use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum IncidentCause {
        /// The gateway holds money for an id that is no order of ours.
        UnknownPayment = "unknown_payment" => ["주문 없는 결제", "payment for no order"],
        /// An order's id was paid in another store, or with live money in test mode.
        ForeignPayment = "foreign_payment" => ["다른 상점의 결제", "another store's payment"],
        /// A payment is booked, and neither granted nor sent back.
        PaymentHeld = "payment_held" => ["보류된 결제", "payment held"],
        PaymentDisputed = "payment_disputed" => ["결제 분쟁", "payment disputed"],
        /// Part of a payment was cancelled at the gateway, and no access has ended.
        PartialCancel = "partial_cancel" => ["결제사에서 부분 취소", "partly cancelled at the gateway"],
        /// A cancel that stands at the gateway did not reach the buyer.
        CancelFailed = "cancel_failed" => ["취소 실패", "cancel failed"],
        /// The bank reversed a deposit that had been used or refunded.
        DepositReversed = "deposit_reversed" => ["입금 취소", "deposit reversed"],
        /// What a paid grant rests on or follows was revoked.
        AccessOrphaned = "access_orphaned" => ["원래 이용 권한이 회수된 주문", "access orphaned"],
        /// Release 0.1, or another billing system, sold a learner the same days twice.
        PaidTwice = "paid_twice" => ["같은 기간 이중 결제", "paid twice"],
        /// A subscription's payment was disputed or charged back, so nothing more is charged.
        BillingStopped = "billing_stopped" => ["정기결제 중단", "billing stopped"],
        /// New orders avoid a route: it does not answer, or it fails one buyer after another.
        RouteDown = "route_down" => ["결제 경로 장애", "route down"],
        /// A route taxes sales otherwise than they were sold.
        TaxMismatch = "tax_mismatch" => ["과세 구분 불일치", "taxed otherwise"],
        ResultUnknown = "result_unknown" => ["결과 미확인", "result unknown"],
        /// The gateway refused a request for money because of our credentials or set-up.
        RequestRefused = "request_refused" => ["결제사가 요청 거부", "request refused"],
        /// The gateway returned money that we had already returned by bank transfer.
        RefundedTwice = "refunded_twice" => ["이중 환불", "refunded twice"],
        RefundStalled = "refund_stalled" => ["멈춘 환불", "refund stalled"],
        RefundOverdue = "refund_overdue" => ["환불 지연", "refund overdue"],
        /// A renewal failed for a reason that is not the card's.
        RenewalFailed = "renewal_failed" => ["정기결제 실패", "renewal failed"],
        /// A cash receipt was refused, or is not issued with a day of its five left.
        CashReceiptFailed = "cash_receipt_failed" => ["현금영수증 발급 실패", "cash receipt failed"],
        /// Money has gone back, and only a person can take it off its receipt.
        CashReceiptStands = "cash_receipt_stands" => ["현금영수증 취소 필요", "cash receipt to cancel"],
        /// Without `[cash_receipts]`, payments that need one have none.
        CashReceiptsMissing = "cash_receipts_missing" => ["현금영수증 미발급", "cash receipts missing"],
        /// Solapi will not take our notices.
        NoticesRefused = "notices_refused" => ["알림 발송 거부", "notices refused"],
        /// Reconciliation found that our books and a gateway's differ.
        Discrepancy = "discrepancy" => ["대사 불일치", "discrepancy"],
        SnapshotDiffers = "snapshot_differs" => ["잔액 불일치", "balances differ"],
        PayoutFailed = "payout_failed" => ["정산금 지급 실패", "payout failed"],
        WithholdingDue = "withholding_due" => ["원천세 납부 기한", "withheld tax due"],
        HolidaysRunOut = "holidays_run_out" => ["휴무일 등록 필요", "holidays run out"],
        EventsUndelivered = "events_undelivered" => ["이벤트 미전달", "events undelivered"],
        /// An endpoint has taken no event for an hour.
        EndpointDown = "endpoint_down" => ["연동 서버 장애", "endpoint down"],
        /// A route declines far more renewals than cards alone would explain.
        DeclineSurge = "decline_surge" => ["정기결제 거절 급증", "renewals declined"],
        /// They are for an endpoint or for Kafka, which no process is configured with.
        JobsStranded = "jobs_stranded" => ["받을 곳이 없는 이벤트", "jobs stranded"],
        /// Sellers' sales that no gateway has confirmed, and that so cannot be paid out.
        SalesUnreconciled = "sales_unreconciled" => ["대사되지 않은 매출", "sales unreconciled"],
        EncryptionKeyMissing = "encryption_key_missing" => ["암호화 키 없음", "encryption key missing"],
        RowUnreadable = "row_unreadable" => ["읽을 수 없는 데이터", "row unreadable"],
        JobFailed = "job_failed" => ["작업 실패", "job failed"],
    }
}

text_enum! {
    /// What resolves an incident. `review` is resolved by a person, with a note. The others are
    /// what `retry` does, and those incidents resolve themselves once their cause is gone.
    pub(crate) enum IncidentAction {
        Review = "review" => ["확인 후 해결 처리", "review"],
        Sync = "sync" => ["결제사와 동기화", "sync"],
        RetryGrant = "retry_grant" => ["지급 재시도", "retry the grant"],
        RetryRefund = "retry_refund" => ["환불 재시도", "retry the refund"],
        RetryJob = "retry_job" => ["다시 실행", "run the job again"],
    }
}

text_enum! {
    /// How our books and a gateway's can differ. It starts a discrepancy's subject.
    pub(crate) enum DifferenceKind {
        MissingAtGateway = "missing_at_gateway",
        MissingInLedger = "missing_in_ledger",
        AmountsDiffer = "amounts_differ",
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
            | Self::WithholdingDue
            | Self::HolidaysRunOut
            | Self::EventsUndelivered
            | Self::NoticesRefused
            | Self::CashReceiptFailed
            | Self::CashReceiptStands
            | Self::CashReceiptsMissing
            | Self::EndpointDown
            | Self::DeclineSurge
            | Self::JobsStranded
            | Self::SalesUnreconciled
            | Self::EncryptionKeyMissing
            | Self::RowUnreadable
            | Self::AccessOrphaned
            | Self::PaidTwice
            | Self::BillingStopped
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
                | Self::RowUnreadable
                | Self::CashReceiptsMissing
        )
    }
}
