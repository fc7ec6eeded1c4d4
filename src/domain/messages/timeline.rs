//! The lines of an order's or a customer's timeline.

use chrono::NaiveDate;

use super::{Arithmetic, Count, ErrorCause, Failure, Incident, KindName, RefundReason, messages};
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::ReceiptPurpose;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::money::Money;
use crate::domain::notice::NoticeKind;
use crate::domain::order::OrderStatus;
use crate::domain::payment::{Decision, GatewayApi, Method};
use crate::domain::policy::RefundPolicy;
use crate::domain::refund::RefundCause;
use crate::domain::text_enum::text_enum;

use NoteKind as Kind;

text_enum! {
    /// The status that an order took, or what else happened.
    pub(crate) enum NoteKind {
        Created = "created" => ["주문 생성", "created"],
        Pending = "pending" => ["결제 대기", "pending"],
        Confirming = "confirming" => ["확인 중", "confirming"],
        AwaitingDeposit = "awaiting_deposit" => ["입금 대기", "awaiting deposit"],
        Paid = "paid" => ["결제 완료", "paid"],
        PartiallyRefunded = "partially_refunded" => ["부분 환불", "partly refunded"],
        Failed = "failed" => ["실패", "failed"],
        Refunding = "refunding" => ["환불 중", "refunding"],
        Refunded = "refunded" => ["환불 완료", "refunded"],
        Route = "route" => ["결제 경로 변경", "route"],
        WindowError = "window_error" => ["결제창 오류", "window's error"],
        Request = "request" => ["결제사 요청", "request"],
        Webhook = "webhook" => ["결제사 통지", "webhook"],
        SyncRequested = "sync_requested" => ["동기화 요청", "sync requested"],
        Inquiry = "inquiry" => ["결제 조회", "inquiry"],
        Verdict = "verdict" => ["검증", "verdict"],
        Payment = "payment" => ["결제", "payment"],
        PaymentRejected = "payment_rejected" => ["추가 결제 취소", "payment rejected"],
        TaxMismatch = "tax_mismatch" => ["과세 구분 불일치", "taxed otherwise"],
        VirtualAccount = "virtual_account" => ["가상계좌", "virtual account"],
        ScheduleRegistered = "schedule_registered" => ["결제 예약", "schedule registered"],
        Withdrawn = "withdrawn" => ["정기결제 철회", "withdrawn"],
        RefundQuoted = "refund_quoted" => ["환불액 산정", "refund quoted"],
        RefundAssigned = "refund_assigned" => ["취소 상품 지정", "cancel assigned"],
        RefundOpened = "refund_opened" => ["환불 접수", "refund opened"],
        RefundSent = "refund_sent" => ["취소 요청", "cancel sent"],
        RefundAccepted = "refund_accepted" => ["취소 접수", "cancel accepted"],
        RefundRetried = "refund_retried" => ["환불 재시도", "refund retried"],
        RefundAccountSet = "refund_account_set" => ["환불 계좌 입력", "refund's account set"],
        RefundTransferred = "refund_transferred" => ["직접 환불", "refund transferred"],
        RefundSucceeded = "refund_succeeded" => ["환불 성공", "refund made"],
        RefundFailed = "refund_failed" => ["환불 실패", "refund failed"],
        LessonUsed = "lesson_used" => ["수업 차감", "lesson used"],
        LessonGivenBack = "lesson_given_back" => ["수업 복구", "lesson given back"],
        LessonBooked = "lesson_booked" => ["수업 예약", "lesson booked"],
        LessonCanceled = "lesson_canceled" => ["수업 예약 취소", "lesson cancelled"],
        LessonsCarried = "lessons_carried" => ["수업 이월", "lessons carried over"],
        HoldPlaced = "hold_placed" => ["홀딩", "hold placed"],
        HoldEnded = "hold_ended" => ["홀딩 조기 종료", "hold ended early"],
        Progress = "progress" => ["진도", "progress"],
        AccessGiven = "access_given" => ["이용 권한 지급", "access given"],
        AccessExtended = "access_extended" => ["이용 기간 연장", "access extended"],
        AccessRevoked = "access_revoked" => ["이용 권한 회수", "access revoked"],
        LessonsAdjusted = "lessons_adjusted" => ["수업 횟수 조정", "lessons adjusted"],
        BookingMoved = "booking_moved" => ["예약 변경", "booking moved"],
        BillingDateMoved = "billing_date_moved" => ["결제일 변경", "billing date moved"],
        OfflinePaymentRecorded = "offline_payment_recorded" => ["직접 입금 기록", "offline payment recorded"],
        OrderFailed = "order_failed" => ["실패 처리", "order failed"],
        CustomerErased = "customer_erased" => ["개인정보 삭제", "customer erased"],
        Imported = "imported" => ["결제 가져오기", "imported"],
        AccessImported = "access_imported" => ["이용 권한 가져오기", "access imported"],
        SubscriptionImported = "subscription_imported" => ["구독 가져오기", "subscription imported"],
        SubscriptionCancelled = "subscription_cancelled" => ["구독 해지", "subscription cancelled"],
        CancelUndone = "cancel_undone" => ["해지 취소", "cancel undone"],
        SubscriptionPaused = "subscription_paused" => ["구독 일시 정지", "subscription paused"],
        SubscriptionResumed = "subscription_resumed" => ["구독 재개", "subscription resumed"],
        BillingActivated = "billing_activated" => ["정기결제 넘겨받음", "billing activated"],
        BillingPaused = "billing_paused" => ["정기결제 넘겨줌", "billing paused"],
        Agreed = "agreed" => ["거래 조건 동의", "terms agreed"],
        CashReceipt = "cash_receipt" => ["현금영수증", "cash receipt"],
        SaleReleased = "sale_released" => ["정산 보류 해제", "sale released"],
        CashReceiptRecorded = "cash_receipt_recorded" => ["별도 발급 기록", "receipt recorded"],
        Notice = "notice" => ["고객 알림", "notice"],
        Incident = "incident" => ["인시던트", "incident"],
        IncidentResolved = "incident_resolved" => ["인시던트 해결", "incident resolved"],
    }
}

impl NoteKind {
    const fn of_status(status: OrderStatus) -> Self {
        match status {
            OrderStatus::Scheduled => Self::Created,
            OrderStatus::Pending => Self::Pending,
            OrderStatus::Confirming => Self::Confirming,
            OrderStatus::AwaitingDeposit => Self::AwaitingDeposit,
            OrderStatus::Paid => Self::Paid,
            OrderStatus::PartiallyRefunded => Self::PartiallyRefunded,
            OrderStatus::Failed => Self::Failed,
            OrderStatus::Refunding => Self::Refunding,
            OrderStatus::Refunded => Self::Refunded,
        }
    }
}

messages! {
    /// One line. It is shown after its kind.
    pub(crate) enum Note, fn kind() -> NoteKind {
        Created { order_type: KindName, amount: Money } as Kind::Created => ["{order_type} 주문, {amount}", "{order_type} order of {amount}"],
        Moved { status: OrderStatus, reason: StatusReason } as Kind::of_status(*status) => ["{reason}", "{reason}"],
        SubscriptionChanged { change: NoteKind, product: String } as *change => ["{product}", "{product}"],
        SubscriptionChangedFor { change: NoteKind, product: String, reason: String } as *change => ["{product}. 사유: {reason}", "{product}: {reason}"],
        BySupport { action: SupportAction, reason: String } as action.kind() => ["{action}. 사유: {reason}", "{action}: {reason}"],

        // Payments
        Routed { route: String, method: Method } as Kind::Route => ["{route}에서 {method} 결제", "{route} by {method}"],
        WindowError { code: String, words: String } as Kind::WindowError => ["{words} ({code})", "{words} ({code})"],
        ChargeUnknown { error: ErrorCause } as Kind::Request => ["결과를 알 수 없습니다. {error}", "the result is unknown: {error}"],
        Webhook { gateway: GatewayApi } as Kind::Webhook => ["{gateway}에서 결제 상태가 바뀌었다고 알려 왔습니다", "from {gateway}"],
        SyncRequested as Kind::SyncRequested => ["결제사에 현재 상태를 조회합니다", "asking the gateway"],
        Inquired { gateway: GatewayApi, seen: Vec<Seen> } as Kind::Inquiry => ["{gateway} 조회 결과: {seen}", "{gateway} shows {seen}"],
        InquiryFailed { error: ErrorCause } as Kind::Inquiry => ["{error}", "{error}"],
        Passed as Kind::Verdict => ["모든 검증을 통과했습니다", "every validator passes"],
        NotPassed { why: Failure } as Kind::Verdict => ["받을 수 없는 결제입니다. {why}", "rejected: {why}"],
        Decided { amount: Money, gateway: GatewayApi, transaction_id: String, decision: Decision } as Kind::Payment => ["{gateway} 결제 {amount}(거래 번호 {transaction_id}): {decision}", "{amount} at {gateway} ({transaction_id}): {decision}"],
        DepositReversed { amount: Money } as Kind::Payment => ["은행이 입금({amount})을 취소했습니다", "{amount}: the bank reversed the deposit"],
        ExtraPaymentRejected { reason: StatusReason } as Kind::PaymentRejected => ["{reason}", "{reason}"],
        TaxMismatch { sold: Money, taken: Money } as Kind::TaxMismatch => ["면세 금액이 판매는 {sold}, 결제사 처리는 {taken}입니다", "{sold} was sold tax-free, and the gateway took {taken} as tax-free"],
        AccountClosed as Kind::VirtualAccount => ["더 입금할 수 없도록 닫았습니다", "closed"],
        AccountNotClosed { words: String } as Kind::VirtualAccount => ["닫지 못했습니다: {words}", "not closed: {words}"],
        Scheduled { schedule_id: String, gateway: GatewayApi } as Kind::ScheduleRegistered => ["{gateway}에 예약했습니다(예약 번호 {schedule_id})", "{schedule_id} at {gateway}"],
        Withdrawn as Kind::Withdrawn => ["구독이 변경되어 이 결제는 하지 않습니다", "the subscription has changed"],

        // Refunds
        Quoted { product_id: String, policy: RefundPolicy, arithmetic: Arithmetic } as Kind::RefundQuoted => ["{product_id}, {policy} 정책: {arithmetic}", "{product_id} by the {policy} policy: {arithmetic}"],
        QuotedAsLinked { order_id: OrderId, arithmetic: Arithmetic } as Kind::RefundQuoted => ["주문 {order_id}의 환불에 따라 함께 환불: {arithmetic}", "it goes back with order {order_id}: {arithmetic}"],
        CancelAssigned { id: String, amount: Money, product_id: String } as Kind::RefundAssigned => ["부분 취소({id}) 가운데 {amount}은 {product_id}의 몫입니다", "{amount} of {id} was for {product_id}"],
        RefundOpened { id: String, amount: Money, reason: RefundReason } as Kind::RefundOpened => ["{amount}(환불 번호 {id}). 사유: {reason}", "{id} of {amount}: {reason}"],
        RefundSent { id: String, attempt: i32 } as Kind::RefundSent => ["결제사에 환불을 요청했습니다({attempt}회째, 환불 번호 {id})", "{id}, attempt {attempt}"],
        RefundPutOff { id: String, words: String } as Kind::Request => ["환불({id})을 나중에 다시 요청합니다: {words}", "{id} is put off: {words}"],
        RefundUnknown { id: String, error: ErrorCause } as Kind::Request => ["환불({id})의 결과를 알 수 없습니다. {error}", "the result of {id} is unknown: {error}"],
        RefundAccepted { id: String, cancel_id: String } as Kind::RefundAccepted => ["결제사가 환불({id})을 접수했습니다(취소 번호 {cancel_id})", "{id} is cancel {cancel_id} at the gateway"],
        RefundRetried { id: String } as Kind::RefundRetried => ["환불({id})을 다시 요청합니다", "{id} is sent again"],
        RefundAccountSet { id: String } as Kind::RefundAccountSet => ["환불({id})을 받을 계좌를 입력했습니다", "for {id}"],
        RefundTransferred { id: String, reference: String } as Kind::RefundTransferred => ["환불({id})을 직접 이체했습니다(참조 번호 {reference})", "{id} by bank transfer {reference}"],
        RefundPaidBack { id: String, method: Method, reference: String } as Kind::RefundTransferred => ["환불({id})을 직접 돌려줬습니다({method}, 참조 번호 {reference})", "{id} by {method}, {reference}"],
        RefundSucceeded { id: String, amount: Money, cause: RefundCause, reason: RefundReason } as Kind::RefundSucceeded => ["{amount} {cause} 완료(환불 번호 {id}). 사유: {reason}", "{id} of {amount} ({cause}) succeeded: {reason}"],
        RefundFailed { id: String, amount: Money, cause: RefundCause, why: Failure } as Kind::RefundFailed => ["{amount} {cause} 실패(환불 번호 {id}): {why}", "{id} of {amount} ({cause}) failed: {why}"],

        // Access
        RevokedByRefund { grants: Vec<Count>, refund_id: String } as Kind::AccessRevoked => ["환불에 따라 {grants}을 회수했습니다", "revoked {grants}: refunded by {refund_id}"],
        RevokedByCancel { grants: Vec<Count> } as Kind::AccessRevoked => ["결제사에서 결제가 취소되어 {grants}을 회수했습니다", "revoked {grants}: the payment was cancelled at the gateway"],
        RevokedByReversal { grants: Vec<Count> } as Kind::AccessRevoked => ["은행이 입금을 취소해 {grants}을 회수했습니다", "revoked {grants}: the bank reversed the deposit"],
        RevokedWithBase { grants: Vec<Count>, base_id: String } as Kind::AccessRevoked => ["바탕이 되는 이용 권한({base_id})이 회수되어 {grants}을 함께 회수했습니다", "revoked {grants}: it rests on {base_id}, which has ended"],
        LessonsPooled { ticket_id: String, left: i32 } as Kind::LessonsAdjusted => ["들은 수업을 요금제 변경분과 나누어 {left}회 남음(수강권 {ticket_id})", "{ticket_id} bears its share of the lessons taken; {left} left"],
        LessonUsed { lesson_id: String, ticket_id: String, left: i32 } as Kind::LessonUsed => ["수업 {lesson_id}, {left}회 남음(수강권 {ticket_id})", "{lesson_id} on {ticket_id}; {left} left"],
        LessonGivenBack { lesson_id: String, ticket_id: String, left: i32 } as Kind::LessonGivenBack => ["수업 {lesson_id}, {left}회 남음(수강권 {ticket_id})", "{lesson_id} on {ticket_id}; {left} left"],
        LessonBooked { lesson_id: String, at: Timestamp, ticket_id: String, left: i32 } as Kind::LessonBooked => ["{at} 수업 {lesson_id}, {left}회 남음(수강권 {ticket_id})", "{lesson_id} at {at} on {ticket_id}; {left} left"],
        LessonCanceled { lesson_id: String, at: Timestamp, ticket_id: String, left: i32 } as Kind::LessonCanceled => ["{at} 수업 {lesson_id}, {left}회 남음(수강권 {ticket_id})", "{lesson_id} at {at} on {ticket_id}; {left} left"],
        LessonsCarried { lessons: i32, from_id: String, to_id: String } as Kind::LessonsCarried => ["남은 수업 {lessons}회를 다음 수강권({to_id})으로 옮겼습니다(이전 수강권 {from_id})", "{lessons} from {from_id} to {to_id}"],
        HoldPlaced { id: String, subject: String, from: Timestamp, days: i64 } as Kind::HoldPlaced => ["{subject}, {from}부터 {days}일", "{id} of {subject}, for {days} days from {from}"],
        HoldEnded { id: String, subject: String, days: i64 } as Kind::HoldEnded => ["{subject}, {days}일 사용", "{id} of {subject}, after {days} days"],
        Progress { percent: u8, product_id: String } as Kind::Progress => ["{product_id} 강의 {percent}%", "{percent}% of {product_id}"],

        // The cut-over
        PaymentImported { payment_id: String, amount: Money } as Kind::Imported => ["이전 시스템의 결제 {amount}({payment_id})", "the old system's payment {payment_id} of {amount}"],
        AccessImported { id: String, product_id: String } as Kind::AccessImported => ["{product_id}({id})", "{id} of {product_id}"],
        SubscriptionImported { id: String, status: SubscriptionStatus, paid_until: NaiveDate } as Kind::SubscriptionImported => ["구독 {id}, {status}, {paid_until} 전날까지 결제됨", "{id}, {status}, paid until {paid_until}"],
        RevokingOldSchedule { payment_id: String, day: NaiveDate } as Kind::BillingActivated => ["정기결제를 넘겨받기 위해 이전 시스템의 결제 예약({payment_id}, {day})을 취소합니다", "the old system's schedule for {payment_id} on {day} is being revoked, to take its billing over"],
        BillingActivated { id: String } as Kind::BillingActivated => ["구독({id})을 이제 여기서 결제합니다", "{id} is billed here from now on"],
        BillingPaused { id: String } as Kind::BillingPaused => ["구독({id})을 이제 다른 시스템에서 결제합니다", "{id} is billed by another system from now on"],

        // Notices and incidents
        Agreed as Kind::Agreed => ["고객이 이용·환불 안내에 동의했습니다", "the buyer has agreed to the order's terms"],
        CashReceiptAsked { purpose: ReceiptPurpose } as Kind::CashReceipt => ["{purpose} 현금영수증 번호를 받았습니다", "a number for a {purpose} receipt was given"],
        CashReceiptIssued { amount: Money, purpose: ReceiptPurpose } as Kind::CashReceipt => ["{purpose} {amount} 발급", "a {purpose} receipt for {amount} was issued"],
        CashReceiptIssuedUnasked { amount: Money } as Kind::CashReceipt => ["국세청 지정 번호로 {amount} 자진 발급", "a receipt for {amount} was issued to the tax office's stand-in number"],
        CashReceiptByGateway as Kind::CashReceipt => ["결제사에서 이미 발급했습니다", "the gateway has issued one already"],
        CashReceiptCanceled { amount: Money } as Kind::CashReceipt => ["{amount} 취소", "{amount} of it was cancelled"],
        CashReceiptNotOwed as Kind::CashReceipt => ["모두 환불되어 발급할 금액이 없습니다", "nothing is left to issue one for"],
        NoticeSent { notice: NoticeKind } as Kind::Notice => ["‘{notice}’ 알림을 보냈습니다", "{notice}: Solapi took it"],
        NoticeRefused { notice: NoticeKind, code: String } as Kind::Notice => ["‘{notice}’ 알림을 솔라피가 거부했습니다({code})", "{notice}: Solapi refused it with {code}"],
        NoticePutOff { notice: NoticeKind, code: String } as Kind::Notice => ["‘{notice}’ 알림을 보내지 못해 나중에 다시 보냅니다({code})", "{notice}: Solapi answered {code}, so it is tried again later"],
        IncidentOpened { id: String, cause: IncidentCause, incident: Box<Incident> } as Kind::Incident => ["{cause}({id}): {incident}", "{id} ({cause}): {incident}"],
        IncidentResolved { id: String, note: String } as Kind::IncidentResolved => ["{note}({id})", "{id}: {note}"],
    }
}

messages! {
    /// Why an order took a status.
    pub(crate) enum StatusReason {
        Confirming => ["결제사에 승인을 요청합니다", "confirming the payment"],
        ChargingCard => ["등록된 카드로 결제를 요청합니다", "charging the billing key"],
        ChargingUpgrade => ["요금제 차액의 결제를 요청합니다", "charging the upgrade"],
        FellDue => ["정기결제일이 되었습니다", "the renewal fell due"],
        BackFromWindow => ["고객이 결제창에서 돌아왔습니다", "the buyer is back from the window"],
        GatewayUndecided => ["결제사가 아직 처리 중입니다", "the gateway has yet to decide"],
        NothingPaid => ["결제창에서 결제되지 않았습니다", "nothing was paid in the window"],
        AccountIssued => ["가상계좌가 발급되었습니다", "a virtual account was issued"],
        Held => ["결제를 보류했습니다", "the payment is held"],
        Granted { grants: Vec<Count> } => ["{grants}을 지급했습니다", "granted {grants}"],
        Failed { why: Failure } => ["{why}", "{why}"],
        GrantFailed { error: ErrorCause } => ["이용 권한을 지급하지 못했습니다. {error}", "it could not be granted: {error}"],
        GivenUp { reason: String } => ["보류한 결제를 담당자가 환불했습니다. 사유: {reason}", "an operator gave up on granting it: {reason}"],
        MoneyReturned => ["결제 금액이 고객에게 돌아갔습니다", "the money has gone back"],
        DepositReversed => ["은행이 입금을 취소했습니다", "the bank reversed the deposit"],
    }
}

messages! {
    /// What an inquiry showed of one transaction.
    pub(crate) enum Seen {
        Nothing => ["결제 없음", "no payment"],
        Unpaid { amount: Money } => ["{amount} 미결제", "{amount} unpaid"],
        Authenticated { amount: Money } => ["{amount} 승인 요청 대기", "{amount} waiting for our confirm"],
        Processing { amount: Money } => ["{amount} 처리 중", "{amount} under way"],
        AwaitingDeposit { amount: Money } => ["{amount} 입금 대기", "{amount} waiting for its deposit"],
        Declined { amount: Money, words: String } => ["{amount} 승인 거절({words})", "{amount} declined: {words}"],
        Taken { amount: Money, method: Method } => ["{method} {amount} 결제됨", "{amount} taken by {method}"],
        Cancelled { amount: Money, method: Method, kept: Money } => ["{method} {amount} 결제됨, 취소 후 잔액 {kept}", "{amount} taken by {method}, of which it keeps {kept}"],
    }
}

messages! {
    /// What support did by hand.
    pub(crate) enum SupportAction, fn kind() -> NoteKind {
        Gave { id: String, product_id: String } as Kind::AccessGiven => ["{product_id} 무료 지급({id})", "{id} of {product_id}"],
        Extended { id: String, until: Timestamp } as Kind::AccessExtended => ["{until}까지 연장({id})", "{id} until {until}"],
        Shortened { id: String, until: Timestamp } as Kind::AccessExtended => ["연장을 {until}까지로 정정({id})", "{id} back to {until}"],
        Revoked { id: String } as Kind::AccessRevoked => ["환불 없이 회수({id})", "{id} with no refund"],
        AddedLessons { id: String, lessons: i32, left: i32 } as Kind::LessonsAdjusted => ["{lessons}회 추가, {left}회 남음({id})", "{id} gains {lessons}, {left} left"],
        RemovedLessons { id: String, lessons: i32, left: i32 } as Kind::LessonsAdjusted => ["{lessons}회 차감, {left}회 남음({id})", "{id} loses {lessons}, {left} left"],
        MovedBooking { id: String, to: Timestamp } as Kind::BookingMoved => ["{to} 수업으로 변경({id})", "{id} to {to}"],
        MovedBillingDate { id: String, from: Timestamp, to: Timestamp } as Kind::BillingDateMoved => ["변경 전 {from}, 변경 후 {to}({id})", "{id} from {from} to {to}"],
        Held { id: String, subject: String, from: Timestamp, days: i64 } as Kind::HoldPlaced => ["{subject}, {from}부터 {days}일", "{id} of {subject}, for {days} days from {from}"],
        RecordedPayment { amount: Money, reference: String } as Kind::OfflinePaymentRecorded => ["{amount} 입금(참조 번호 {reference})", "{amount}, {reference}"],
        RecordedAtDesk { amount: Money, method: Method, reference: String } as Kind::OfflinePaymentRecorded => ["{method} {amount}(참조 번호 {reference})", "{amount} by {method}, {reference}"],
        RecordedCashReceipt { reference: String } as Kind::CashReceiptRecorded => ["현금영수증이나 세금계산서를 따로 발급({reference})", "a cash receipt or a tax invoice, {reference}"],
        ReleasedSale as Kind::SaleReleased => ["결제사 확인 없이 판매자 정산에 포함", "for its seller's statement, without its gateway's word"],
        FailedOrder { reference: String } as Kind::OrderFailed => ["결제사 확인 번호 {reference}", "the gateway's reference is {reference}"],
        Erased as Kind::CustomerErased => ["연락처와 카드를 삭제", "contact details and cards"],
    }
}
