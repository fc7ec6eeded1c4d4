//! What an incident says has happened and should be done, and how it was resolved.

use chrono::NaiveDate;

use super::{ErrorCause, Failure, Note, RefundReason, Trouble, messages};
use crate::domain::incident::{DifferenceKind, IncidentCause as Cause};
use crate::domain::money::Money;
use crate::domain::payment::GatewayApi;

messages! {
    pub(crate) enum Incident, fn cause() -> Cause {
        // Payments
        UnknownPayment { gateway: GatewayApi, amount: Money, payment_id: String } as Cause::UnknownPayment => [
            "{gateway}에 우리 주문이 아닌 결제({payment_id}, {amount})가 있습니다. 다른 시스템의 결제일 수 있어 취소하지 않았습니다.",
            "{gateway} holds {amount} for payment {payment_id}, which is no order here. It was not cancelled, since another system may own it."
        ],
        ForeignPayment { amount: Money, why: Failure } as Cause::ForeignPayment => [
            "이 주문번호로 들어온 결제({amount})는 {why}. 이용 권한 지급, 장부 기록, 취소 모두 하지 않았습니다.",
            "{amount} was paid under this order's id, but {why}. It was not granted, booked or cancelled."
        ],
        PaymentHeld { amount: Money, customer_id: String, why: HoldReason } as Cause::PaymentHeld => [
            "고객 {customer_id}의 결제({amount})를 보류했습니다. {why}. 이용 권한 지급도 취소도 하지 않았습니다. 원인을 해결한 뒤 지급을 다시 시도하거나 환불해 주세요.",
            "{amount} from customer {customer_id} is held: {why}. Nothing was granted or cancelled. Mend the cause and retry, or cancel the payment in the gateway's console."
        ],
        Disputed { amount: Money } as Cause::PaymentDisputed => [
            "고객이 결제({amount})에 이의를 제기했습니다. 결제사 관리자 페이지에서 답변해 주세요.",
            "The buyer disputes the payment of {amount}. Answer it in the gateway's console."
        ],
        ResultUnknown { customer_id: String, amount: Money } as Cause::ResultUnknown => [
            "고객 {customer_id}의 결제({amount}) 결과를 72시간째 알 수 없습니다. 결제사 관리자 페이지에서 이 주문을 조회해 주세요.",
            "For 72 hours the gateway has not said whether customer {customer_id} paid {amount}. Look the order up in its console."
        ],
        ReversedAfterUse { customer_id: String, amount: Money } as Cause::DepositReversed => [
            "고객 {customer_id}의 입금({amount})을 은행이 취소했는데, 그 전에 상품을 일부 이용했습니다. 이용 권한은 회수했습니다.",
            "The bank reversed customer {customer_id}'s deposit of {amount} after some of what it bought was used. Any access has ended."
        ],
        ReversedAfterRefund { customer_id: String, amount: Money } as Cause::DepositReversed => [
            "고객 {customer_id}의 입금({amount})을 은행이 취소했는데, 그 전에 환불이 나갔습니다. 장부는 그대로 두었고 이용 권한은 회수했습니다.",
            "The bank reversed customer {customer_id}'s deposit of {amount} after a refund of it was made. The books are unchanged. Any access has ended."
        ],
        AccessOrphaned { revoked_id: String } as Cause::AccessOrphaned => [
            "이 주문이 이어받을 이용 권한이 회수되었습니다. 수강생이 결제한 만큼 이용할 수 있게 하거나 환불해 주세요.",
            "This order was to follow {revoked_id}, which has been revoked. See that the learner gets what it paid for, or refund it."
        ],
        EndedWithBase { revoked_id: String, kept: Money } as Cause::AccessOrphaned => [
            "이 주문으로 연장하거나 변경한 원래 이용 권한이 회수되어 이 주문의 이용 권한도 함께 회수했습니다. 결제 금액 {kept}은 환불되지 않았습니다. 환불할지 정해 주세요.",
            "This order rests on {revoked_id}, which has ended, so its access has ended too. We still hold {kept} for it. Decide whether to refund that."],
        RestsOnEnded { revoked_id: String } as Cause::AccessOrphaned => [
            "이 주문으로 연장하거나 변경한 원래 이용 권한이 회수되었는데, 이 주문의 이용 권한은 남아 있습니다. 환불하거나 회수해 주세요.",
            "This order rests on {revoked_id}, which has ended. Its own access is still in force. Refund it, or revoke it."],
        PaidTwice { other_order_id: String } as Cause::PaidTwice => [
            "이 주문과 다른 주문({other_order_id})의 이용 기간이 겹칩니다. 한쪽을 환불하거나 겹친 날만큼 연장해 주세요.",
            "This order and order {other_order_id} paid for some of the same days. Refund one of them, or give the days back."],
        ImportedBesidePackage { from: NaiveDate } as Cause::PaidTwice => [
            "이 패키지 수강권의 기간에 다른 결제 시스템도 같은 과목의 구독료({from}부터)를 받았습니다. 한쪽을 환불하거나 겹친 날만큼 연장해 주세요.",
            "The other billing system has charged for a period from {from}, some of whose days this package covers. Refund one of them, or give the days back."],
        PackageEndedElsewhere { subscription_id: String } as Cause::BillingStopped => [
            "이 패키지 수강권이 회수되었는데, 구독({subscription_id})을 넘겨받은 결제 시스템은 패키지가 끝나는 날까지 결제하지 않습니다. 구독을 다시 내보내 그쪽의 다음 결제일을 고쳐 주세요.",
            "This package has ended early, and the system that bills {subscription_id} waits for its old end. Export the subscription again, and correct its next charge there."],
        ChargedBack { subscription_id: String, customer_id: String, amount: Money } as Cause::BillingStopped => [
            "고객 {customer_id}의 구독 결제 {amount}에 이의 제기나 강제 취소(차지백)가 있어 더 결제하지 않습니다. 고객에게 확인한 뒤, 구독이 남아 있다면 ‘지금 결제’로 다시 시작하거나 해지해 주세요.",
            "A payment of {amount} for {subscription_id} of customer {customer_id} was disputed or charged back, so nothing more is charged. Ask the customer. If it still runs, call its `pay` route or cancel it."],
        TaxMismatch { route: String, sold: Money, taken: Money } as Cause::TaxMismatch => [
            "결제 경로 {route}에서 면세 금액이 어긋났습니다. 판매는 {sold}, 결제사 처리는 {taken}입니다. 이 결제와 같은 경우의 다른 결제는 판매한 대로 지급·기록하고 타임라인에 남깁니다. 매출전표의 부가세가 장부와 다르니, PG사에 상점의 과세 계약을 확인하고 결제 경로의 과세 설정을 맞춰 주세요.",
            "On route {route}, {sold} was sold tax-free, and the gateway took {taken} as tax-free. The payment is granted and booked as it was sold, and so are others like it: each says so on its timeline. Their receipts show another VAT than your books. Check the merchant id's tax contract with the PG, and set the route's `tax`."
        ],

        // Refunds
        PartialCancel { cancelled: Money, customer_id: String, paid: Money, reason: RefundReason } as Cause::PartialCancel => [
            "고객 {customer_id}의 결제 {paid} 가운데 일부({cancelled})가 결제사에서 취소되었습니다(사유: {reason}). 장부에는 기록했고 이용 권한은 그대로입니다. 상품이 여러 개인 주문은 해결 처리할 때 어느 상품의 취소인지 정해 주세요.",
            "{cancelled} of customer {customer_id}'s {paid} was cancelled at the gateway ({reason}). It is booked, and no access has ended. If the order has several items, say which it was for when you resolve this."
        ],
        TheirCancelFailed { amount: Money } as Cause::CancelFailed => [
            "결제사에서 한 취소({amount})가 실패했습니다. 고객은 돈을 받지 못했습니다.",
            "A cancel of {amount} that was made at the gateway has failed. The buyer has not got it."
        ],
        FailedCancelRemains { amount: Money } as Cause::CancelFailed => [
            "이체에 실패한 취소({amount})가 결제사에 남아 있어 나중에 고객에게 또 나갈 수 있습니다. 결제사에 그 취소를 철회하고 금액을 돌려 달라고 요청해 주세요.",
            "The gateway still has a cancel of {amount} whose bank transfer failed, and could yet pay it out. Have it void that cancel and return the money to you."
        ],
        RefundedTwice { amount: Money } as Cause::RefundedTwice => [
            "결제사가 취소한 금액({amount})의 일부 또는 전부는 이미 계좌이체로 환불한 것입니다. 두 번 나간 금액은 장부에 없습니다. 고객에게 반환을 요청해 주세요.",
            "The gateway cancelled {amount}, of which some or all had been refunded by bank transfer. What went back twice is not booked. Ask the buyer for it."
        ],
        RefundStalled { refund_id: String, amount: Money, customer_id: String, why: Failure } as Cause::RefundStalled => [
            "고객 {customer_id}의 환불({amount})이 처리되지 않았습니다. {why}. 원인을 해결한 뒤 다시 시도하거나, 직접 계좌이체한 뒤 기록해 주세요.",
            "Refund {refund_id} of {amount} to customer {customer_id} has not been made: {why}. Mend the cause and retry it, or pay it by bank transfer and record that."
        ],
        RefundOverdue { refund_id: String, amount: Money, customer_id: String, days: usize } as Cause::RefundOverdue => [
            "고객 {customer_id}의 환불({amount})이 {days}영업일째 끝나지 않았습니다.",
            "Refund {refund_id} of {amount} to customer {customer_id} has been pending for {days} business days."
        ],

        // Renewals
        RenewalRetriedHourly { subscription_id: String, customer_id: String, amount: Money, why: Failure } as Cause::RenewalFailed => [
            "고객 {customer_id}의 정기결제({amount})가 되지 않았습니다. {why}. 재시도 횟수를 차감하지 않고 매시간 다시 시도합니다. 다른 정기결제에도 같은 문제가 있을 수 있습니다.",
            "The renewal of {subscription_id} for customer {customer_id} ({amount}) was not paid: {why}. It is tried again every hour, and no retry is used up. Other renewals may be affected."
        ],
        RenewalRetriedDaily { subscription_id: String, customer_id: String, amount: Money, why: Failure } as Cause::RenewalFailed => [
            "고객 {customer_id}의 정기결제({amount})가 하루 넘게 되지 않고 있습니다. {why}. 재시도 횟수를 차감하지 않고 매일 다시 시도합니다.",
            "The renewal of {subscription_id} for customer {customer_id} ({amount}) was not paid: {why}. It is over a day late. It is tried again daily, and no retry is used up."
        ],
        BillingStopped { subscription_id: String, customer_id: String, amount: Money, why: Failure } as Cause::RenewalFailed => [
            "고객 {customer_id}의 정기결제({amount})가 되지 않아 자동 결제를 멈췄습니다. {why}. 원인을 해결한 뒤 ‘지금 결제’를 누르거나 구독을 해지해 주세요.",
            "The renewal of {subscription_id} for customer {customer_id} ({amount}) was not paid: {why}. Its billing has stopped. Mend the cause and call its `pay` route, or cancel it."
        ],
        RenewalNotBooked { subscription_id: String, amount: Money, words: String, due: NaiveDate } as Cause::RequestRefused => [
            "다음 정기결제({amount}, {subscription_id})를 결제사에 예약하지 못했습니다: {words}. 결제일인 {due} 전에 원인을 해결해 주세요.",
            "The next renewal of {subscription_id} ({amount}) cannot be booked: {words}. Mend that before {due}, when it is due."
        ],

        DeclineSurge { route: String, declined: usize, tried: usize, why: Failure } as Cause::DeclineSurge => [
            "결제 경로 {route}에서 최근 정기결제 {tried}건 중 {declined}건이 거절되었습니다(마지막 사유: {why}). PG사에 정기결제 계약과 한도를 확인해 주세요. 지금부터 이 경로의 거절은 재시도 횟수에 넣지 않고, 고객에게도 알리지 않습니다. 해결 처리하면 다시 횟수에 넣으니, 결제가 되는 것을 확인한 뒤에 처리해 주세요.",
            "Route {route} has declined {declined} of its last {tried} renewals, lately with: {why}. Check its billing contract and limits with the PG. From now on its declines use up no retry and subscribers are not told. Resolving this makes them count again, so wait until charges succeed."
        ],

        // Routes
        ChargeRefused { gateway: GatewayApi, words: String } as Cause::RequestRefused => [
            "{gateway}에서 결제 요청을 거부했습니다: {words}. 인증 정보와 채널 설정을 확인해 주세요.",
            "{gateway} refused to take a payment: {words}. Check the credentials and the channel."
        ],
        CredentialsRefused { error: ErrorCause } as Cause::RequestRefused => ["{error}", "{error}"],
        RouteSilent { error: ErrorCause } as Cause::RouteDown => [
            "이 결제 경로가 다시 응답할 때까지 새 주문을 보내지 않습니다. 마지막 오류: {error}",
            "New orders avoid this route until it answers again. Last error: {error}"
        ],
        RouteFailsBuyers { trouble: Trouble } as Cause::RouteDown => [
            "이 결제 경로에서 여러 고객이 잇달아 같은 문제를 겪고, 성공한 결제가 없습니다: {trouble}. 여기서 결제가 성공할 때까지 새 주문은 다른 경로를 먼저 씁니다. PG사에 계약과 설정을 확인해 주세요.",
            "For one buyer after another on this route {trouble}, and none has paid. New orders prefer other routes until a payment succeeds here. Check its contract and set-up with the PG."
        ],

        // Books
        Discrepancy { difference: Difference } as Cause::Discrepancy => ["{difference}", "{difference}"],
        SnapshotDiffers as Cause::SnapshotDiffers => [
            "일별 잔액이 원장의 합계와 맞지 않습니다. 서버 관리자에게 `snapshots` 테이블의 행을 지워 달라고 요청해 주세요. 잔액은 다시 계산됩니다.",
            "The daily balances no longer add up to the ledger's entries. Delete the rows of the `snapshots` table; they are made again."
        ],
        SalesUnreconciled { count: usize, order_ids: Vec<String> } as Cause::SalesUnreconciled => [
            "판매자의 매출 {count}건을 결제사가 확인해 주지 않아 정산하지 못하고 있습니다(주문 {order_ids} 등). 결제사 관리자 페이지에서 조회해 주세요. 매일 다시 확인합니다.",
            "No gateway has confirmed {count} of your sellers' sales, so they are not paid out. They include {order_ids}. Look them up in its console, and release those whose money you have. They are asked about daily."
        ],
        HolidaysRunOut { last: NaiveDate } as Cause::HolidaysRunOut => [
            "은행 휴무일이 {last}까지만 등록되어 있습니다. 서버 관리자에게 다음 해 휴무일 등록을 요청해 주세요. 그러지 않으면 휴무일에 정산금 지급이 잡힙니다.",
            "The table of bank holidays ends on {last}. PUT each of the next year's at /v1/holidays, or payouts and refund deadlines will fall on them."
        ],
        WithholdingDue { month: String, amount: Money, due_on: NaiveDate } as Cause::WithholdingDue => [
            "{month}에 강사에게서 원천징수한 세금({amount})의 납부 기한은 {due_on}입니다. 소득세는 홈택스, 지방소득세는 위택스에서 내고 ‘월 장부’에 기록해 주세요.",
            "The {amount} that was withheld from freelancers in {month} is due on {due_on}. Pay it at Hometax and Wetax, and record that."
        ],
        PayoutWaits { amount: Money, seller_id: String, available: Money } as Cause::PayoutFailed => [
            "토스페이먼츠 잔액({available})이 부족해 판매자 {seller_id}의 정산금({amount})을 5일 넘게 지급하지 못했습니다. 다른 결제사의 매출은 이 잔액에 쌓이지 않습니다. 기다리거나, 직접 계좌이체한 뒤 기록해 주세요.",
            "The {amount} for seller {seller_id} has waited over 5 days, since your balance at Toss is only {available}. Other gateways' sales do not feed it. Wait, or pay by bank transfer and record that."
        ],
        PayoutOverdue { payout_id: String, seller_id: String } as Cause::PayoutFailed => [
            "판매자 {seller_id}의 정산금 지급({payout_id})이 3일 넘게 끝나지 않았습니다. 토스페이먼츠에 문의해 주세요.",
            "Toss has had payout {payout_id} to seller {seller_id} for over 3 days. Ask it why."
        ],
        PayoutFailed { amount: Money, seller_id: String, why: Failure } as Cause::PayoutFailed => [
            "토스페이먼츠가 판매자 {seller_id}의 정산금({amount})을 지급하지 않았습니다: {why}. 원인을 해결한 뒤 다시 지급하거나, 직접 계좌이체한 뒤 기록해 주세요.",
            "Toss did not pay {amount} to seller {seller_id}: {why}. Mend the cause and retry the statement, or pay it by bank transfer and record that."
        ],
        PayoutDiffers { amount: Money, seller_id: String, why: Failure } as Cause::PayoutFailed => [
            "토스페이먼츠가 판매자 {seller_id}의 정산금({amount})을 지급하지 않았습니다. {why}. 판매자와 차액만 정리하고 이체로 기록해 주세요.",
            "Toss did not pay {amount} to seller {seller_id}: {why}. Settle only the difference with the seller, and record that as a transfer."
        ],

        // Cash receipts
        CashReceiptRefused { amount: Money, code: String } as Cause::CashReceiptFailed => [
            "현금영수증({amount})이 발급되지 않았습니다(결제사 응답: {code}). 6시간마다 다시 시도합니다. 결제일부터 5일 안에 발급되어야 하니, 홈택스에서 직접 발급했다면 주문에 기록해 주세요.",
            "The cash receipt for {amount} was refused with {code}. It is tried every 6 hours, and is due within 5 days of the payment. If you issue it at Hometax, record that on the order."
        ],
        CashReceiptUnanswered { amount: Money } as Cause::CashReceiptFailed => [
            "결제사가 하루 동안 현금영수증({amount}) 요청을 받지 않았습니다. 다시 시도합니다. 결제일부터 5일 안에 발급되어야 하니, 홈택스에서 직접 발급했다면 주문에 기록해 주세요.",
            "For a day the gateway has not taken the cash receipt for {amount}. It is tried again, and is due within 5 days of the payment. If you issue it at Hometax, record that on the order."
        ],
        CashReceiptTaxedOtherwise { amount: Money, route: String } as Cause::CashReceiptFailed => [
            "결제 경로 {route}의 과세 구분으로는 이 현금영수증({amount})을 발급할 수 없습니다. 결제일부터 5일 안에 홈택스에서 직접 발급하고 주문에 기록해 주세요.",
            "The tax contract of route {route} does not fit the cash receipt for {amount}. Issue it at Hometax within 5 days of the payment, and record that on the order."
        ],
        CashReceiptOverdue { amount: Money } as Cause::CashReceiptFailed => [
            "현금영수증({amount}) 발급이 아직 확인되지 않았습니다. 결제일부터 5일이 기한입니다. 결제사 관리자 페이지에서 확인해 주세요.",
            "The cash receipt for {amount} is still not known to be issued, and is due within 5 days of the payment. Look it up in the gateway's console."
        ],
        CashReceiptStands { number: String, left: Money } as Cause::CashReceiptStands => [
            "환불한 금액이 현금영수증이나 세금계산서({number})에 그대로 남아 있을 수 있습니다. 발급한 곳에서 확인해 남는 금액이 {left}이 되게 고쳐 주세요.",
            "Money has gone back, and the cash receipt or tax invoice {number} may still include it. Look where it was issued, and see that {left} is left of it."
        ],
        CashReceiptsMissing { count: usize, order_ids: Vec<String>, first_due: NaiveDate } as Cause::CashReceiptsMissing => [
            "현금영수증이 없는 현금 결제가 {count}건 있습니다(주문 {order_ids}). 가장 이른 기한은 {first_due}입니다. 홈택스에서 발급하고 주문에 기록해 주세요. 자동 발급은 서버 관리자에게 `[cash_receipts]` 설정을 요청해 주세요.",
            "{count} cash payments have no cash receipt, among them {order_ids}. The first is due on {first_due}. Issue them at Hometax and record that on each order. With [cash_receipts], later ones are issued for you."
        ],

        // Messages and jobs
        NoticesRefused { code: String } as Cause::NoticesRefused => [
            "솔라피가 알림 발송을 거부했습니다({code}). 계정 상태, 잔액, 키, 발신번호, 템플릿과 그 버튼을 확인해 주세요. 이틀 동안 매시간 다시 보냅니다.",
            "Solapi answered {code}. Check its account, balance, keys, sender, templates and their buttons. Notices are tried hourly for two days."
        ],
        EventsUndelivered { event_id: String, detail: String } as Cause::EventsUndelivered => [
            "연동한 서버가 3일째 이벤트({event_id} 등)를 받지 않고 있습니다(기술 정보: {detail}). 계속 다시 보내는 중입니다.",
            "For 3 days this endpoint has not taken {event_id}, and perhaps others: {detail}. They are still being tried."
        ],
        EndpointDown { detail: String } as Cause::EndpointDown => [
            "연동한 서버가 한 시간째 이벤트를 받지 않고 있습니다(기술 정보: {detail}). 다시 응답하면 밀린 이벤트를 바로 보냅니다.",
            "This endpoint has taken no event for an hour: {detail}. Its backlog goes as soon as it answers."
        ],
        JobsStranded { count: i64 } as Cause::JobsStranded => [
            "이벤트 전송 작업 {count}건의 받는 곳이 서버 설정에 없습니다. 설정을 되돌리면 전송하고, 해결 처리하면 보내지 않고 지웁니다. 이벤트 자체는 남습니다.",
            "{count} jobs wait for a destination that the configuration no longer names. Put it back to send them, or resolve this to drop them. Their events stay in GET /v1/events."
        ],
        EncryptionKeyMissing as Cause::EncryptionKeyMissing => [
            "저장된 카드나 계좌를 여는 암호화 키가 서버 설정에 없습니다. 서버 관리자에게 `encryption_keys`에 예전 키를 되돌려 달라고 요청해 주세요. 그때까지 해당 결제와 환불은 실패 처리하지 않고 기다립니다.",
            "A stored card or account does not open with any of `encryption_keys`. Put back the key that sealed it. Until then its renewals and refunds wait, and none is counted as failed."
        ],
        RowUnreadable { table: String, id: String } as Cause::RowUnreadable => [
            "데이터베이스의 한 행({table}, {id})을 읽을 수 없어 목록, 이벤트 전송, 대사에서 뺐습니다. 서버 관리자에게 그 행을 고쳐 달라고 요청해 주세요.",
            "Row {id} of `{table}` holds a value that cannot be read, so lists, events and reconciliation pass over it. Mend it in the database."
        ],
        JobFailed { key: String, error: ErrorCause } as Cause::JobFailed => [
            "자동 작업({key})이 계속 실패합니다. {error}. 매시간 다시 실행합니다.",
            "The job {key} keeps failing: {error}. It is tried again every hour."
        ],
        AlertUndelivered { error: ErrorCause, text: String } as Cause::JobFailed => [
            "슬랙 알림을 보내지 못했습니다. {error}. 매시간 다시 보냅니다. 알림 내용: {text}",
            "An alert cannot be sent: {error}. It is tried again every hour. It says: {text}"
        ],
    }
}

messages! {
    pub(crate) enum HoldReason {
        Skipped { code: String, why: Failure } => ["검증 규칙이 판단을 미뤘습니다({code}: {why})", "a validator skipped it ({code}: {why})"],
        Error { error: ErrorCause } => ["{error}", "{error}"],
        RepeatedErrors { error: ErrorCause } => ["{error}. 이런 오류가 이어져 자동 취소를 멈췄습니다", "{error}. Such errors keep coming, so the brake is on"],
    }
}

messages! {
    /// How our books and a gateway's differ about one order.
    pub(crate) enum Difference, fn kind() -> DifferenceKind {
        NotInFile { order_id: String, amount: Money } as DifferenceKind::MissingAtGateway => ["주문 {order_id}의 결제({amount})가 정산 파일에 없습니다", "{order_id}: our payment of {amount} is not in the file"],
        NotAtGateway { order_id: String, gateway: GatewayApi, amount: Money } as DifferenceKind::MissingAtGateway => ["주문 {order_id}의 결제({amount})가 {gateway}에 없습니다", "{order_id}: {gateway} shows no payment of {amount}"],
        NoOrder { order_id: String, gateway: GatewayApi, amount: Money } as DifferenceKind::MissingInLedger => ["{gateway}에 우리 주문이 아닌 결제({order_id}, {amount})가 있습니다", "{order_id}: {gateway} holds {amount}, and it is no order here"],
        NotBooked { order_id: String, gateway: GatewayApi, amount: Money } as DifferenceKind::MissingInLedger => ["{gateway}에 있는 주문 {order_id}의 결제({amount})가 장부에 없습니다", "{order_id}: {gateway} holds {amount}, which is not booked"],
        SaleNotBooked { order_id: String, amount: Money } as DifferenceKind::MissingInLedger => ["정산 내역에 있는 주문 {order_id}의 결제({amount})가 장부에 없습니다", "{order_id}: the statement has a sale of {amount} that our books lack"],
        RefundNotBooked { order_id: String, amount: Money } as DifferenceKind::MissingInLedger => ["정산 내역에 있는 주문 {order_id}의 환불({amount})이 장부에 없습니다", "{order_id}: the statement has a refund of {amount} that our books lack"],
        OtherSale { order_id: String, amount: Money } as DifferenceKind::AmountsDiffer => ["정산 내역에 있는 주문 {order_id}의 결제({amount})와 금액이 맞는 결제가 장부에 없습니다", "{order_id}: the statement has a sale of {amount}, and no further payment of ours is of that amount"],
        OtherAmounts { order_id: String, gateway: GatewayApi, took: Money, keeps: Money, booked: Money, left: Money } as DifferenceKind::AmountsDiffer => ["주문 {order_id}의 금액이 다릅니다. {gateway}에는 결제 {took}, 잔액 {keeps}이고 장부에는 결제 {booked}, 잔액 {left}입니다", "{order_id}: {gateway} took {took} and keeps {keeps}; our books say {booked} and {left}"],
    }
}

messages! {
    /// How an incident ended.
    pub(crate) enum Resolution {
        ByPerson { note: String } => ["{note}", "{note}"],
        /// By what the order's timeline records at that moment.
        By { note: Note } => ["{note}", "{note}"],
        Retried => ["다시 시도함", "retried"],
        RenewalPaid => ["정기결제가 성공함", "a renewal was paid"],
        RenewalBooked => ["정기결제가 예약됨", "the renewal is booked"],
        BillingRestarted => ["자동 결제를 다시 시작함", "its billing was restarted"],
        SubscriptionCancelled => ["구독이 해지됨", "the subscription was cancelled"],
        DepositReversed => ["입금이 취소됨", "the deposit was reversed"],
        RouteAnswers => ["결제 경로가 복구됨", "the route answers again"],
        EndpointAnswers => ["연동한 서버가 다시 이벤트를 받음", "the endpoint takes events again"],
        SalesReconciled => ["결제사가 모두 확인함", "the gateways have confirmed them"],
        WithholdingPaid => ["납부를 기록함", "its payment was recorded"],
        StatementCarried => ["환불로 차감되어 지급할 금액이 없어짐", "refunds have left nothing to pay"],
        PayoutRequested => ["지급을 요청함", "its payout was requested"],
        StatementPaid => ["정산금이 지급됨", "it was paid"],
        ReportedAnew => ["다음 날의 인시던트로 대체됨", "the next day's incident has taken its place"],
        JobRan => ["작업이 실행됨", "the job ran"],
    }
}
