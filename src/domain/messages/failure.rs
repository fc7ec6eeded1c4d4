//! Why something failed or is refused: an order, a refund, a payout or a request.

use chrono::NaiveDate;

use super::ErrorCode as Code;
use super::messages;
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::Timestamp;
use crate::domain::cash_receipt::ReceiptStatus;
use crate::domain::ids::OrderId;
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::payment::{Decision, GatewayApi, Method};
use crate::domain::refund::RefundStatus;
use crate::domain::statement::StatementStatus;
use crate::domain::text::storable_words;

messages! {
    pub(crate) enum Failure, fn code() -> Code {
        /// In the words of a merchant's validator, a gateway's SDK, or release 0.1.
        Worded { code: String, message: String } as code.parse().unwrap_or(Code::Other) => ["{message}", "{message}"],
        /// Of one item among an order's.
        OfItem { product_id: String, why: Box<Failure> } as why.code() => ["`{product_id}`: {why}", "`{product_id}`: {why}"],
        /// Of one order among several.
        OfOrder { order_id: OrderId, why: Box<Failure> } as why.code() => ["주문 {order_id}: {why}", "order {order_id}: {why}"],

        // An order that ends unpaid
        Declined { words: String } as Code::Declined => ["{words}", "{words}"],
        ScheduleFailed as Code::Declined => ["예약한 결제가 승인되지 않았습니다", "the scheduled charge failed"],
        CardDeleted as Code::CardDeleted => ["등록된 카드가 해지되었습니다", "the card's billing key has been deleted"],
        RequestRefused as Code::GatewayError => ["결제사가 요청을 거부했습니다. 결제된 금액은 없습니다", "the gateway refused the request; nothing was charged"],
        NeverCharged as Code::NotCharged => ["결제사에 결제 기록이 없습니다", "the gateway never took the money"],
        ConfirmedUncharged as Code::NotCharged => ["결제되지 않았음을 담당자가 결제사에 확인했습니다", "the gateway has told support that it took no money"],
        Abandoned as Code::Abandoned => ["고객이 결제를 그만두었습니다", "the buyer left the checkout"],
        Superseded { by: OrderId } as Code::Superseded => ["새 주문({by})으로 대체되었습니다", "order {by} took its place"],
        Expired as Code::Expired => ["기한 안에 결제되지 않았습니다", "the order was not paid in time"],
        RequestWithdrawn as Code::Withdrawn => ["결제 요청이 철회되었습니다", "the payment request was withdrawn"],
        RenewalWithdrawn as Code::Withdrawn => ["결제일 전에 구독이 변경되거나 종료되었습니다", "the subscription changed or ended before this charge"],
        ScheduleRevoked as Code::ScheduleRevoked => ["결제사에서 결제 예약이 취소되었습니다", "the charge's schedule was revoked at the gateway"],
        PaymentMismatch as Code::PaymentMismatch => ["다른 주문의 결제입니다", "the payment key belongs to another order"],

        // A payment that is skipped, or goes back
        GrantFailed as Code::GrantFailed => ["구매를 완료하지 못해 결제를 취소합니다", "the purchase could not be completed, so the payment goes back"],
        CanceledAtGateway as Code::CanceledAtGateway => ["이용 권한을 지급하기 전에 결제사에서 취소되었습니다", "the payment was cancelled at the gateway before it was granted"],
        WrongAmount { paid: Money, due: Money } as Code::AmountMismatch => ["주문 금액은 {due}인데 결제 금액은 {paid}입니다", "{paid} was paid for an order of {due}"],
        AnotherStore as Code::AnotherStore => ["다른 상점의 결제입니다", "the payment belongs to another store"],
        LivePayment as Code::LivePayment => ["테스트 모드에 들어온 실제 결제입니다", "a live payment was seen in test mode"],
        TestPayment as Code::TestPayment => ["테스트 채널에서 한 결제입니다", "the payment was made on a test channel"],
        WrongCard as Code::MethodNotAllowed => ["이 주문에 등록되지 않은 카드로 결제되었습니다", "the payment used a billing key that is not the order's"],
        NeedsSavedCard as Code::MethodNotAllowed => ["구독은 등록한 카드로만 결제할 수 있습니다", "a subscription must be paid with a billing key"],
        WrongMethod { ordered: Method, used: Method } as Code::MethodNotAllowed => ["주문한 결제 수단은 {ordered}인데 실제 결제 수단은 {used}입니다", "the order was for {ordered} and was paid by {used}"],
        AlreadyDecided as Code::AlreadyDecided => ["이미 처리된 결제입니다", "this payment has been decided already"],
        OrderPaidAlready as Code::DuplicatePayment => ["이미 결제된 주문입니다", "the order had been paid already"],
        PeriodPaidAlready as Code::DuplicatePayment => ["이미 결제된 구독 기간입니다", "the subscription's period had been paid already"],
        CoveredByPackage as Code::DuplicatePayment => ["패키지 수강권으로 이미 결제된 기간입니다", "a package has paid for these days already"],
        NoMoney as Code::NoMoney => ["결제사에 남아 있는 금액이 없습니다", "the gateway holds no money for this payment"],
        OrderClosed { status: OrderStatus } as Code::OrderClosed => ["주문이 ‘{status}’ 상태일 때 결제되었습니다", "the order was {status} when it was paid"],
        ChargedAfterEnd as Code::SubscriptionEnded => ["구독이 해지되거나 중단된 뒤에 결제되었습니다", "the subscription had been cancelled, paused or stopped when it was charged"],
        PeriodOver as Code::PeriodOver => ["요금제를 바꾸려던 이용 기간이 이미 끝났습니다", "the period that the upgrade was priced for had ended"],
        NothingToExtend as Code::NothingToExtend => ["연장할 이용 권한이 없습니다. 과목이 같고 종료일이 있으며, 회수되거나 환불 중이지 않아야 합니다", "an extension needs a ticket or enrollment of its subject that has an end, and is not revoked or being refunded"],
        EnrolledAlready { product_id: String } as Code::AlreadyOwned => ["이미 수강 중인 강의입니다(`{product_id}`)", "the learner is already enrolled in `{product_id}`"],
        HadTrial { product_id: String } as Code::AlreadyOwned => ["이미 받은 체험 수업입니다(`{product_id}`)", "the learner has had the trial `{product_id}`"],
        SubscribedAlready { subject: String } as Code::AlreadyOwned => ["이미 구독 중인 과목입니다(`{subject}`)", "the learner already subscribes to `{subject}`"],
        SubjectBilledElsewhere { subject: String } as Code::AlreadyOwned => ["같은 과목(`{subject}`)의 구독이 이전 결제 시스템에서 결제되고 있어 기간이 겹칩니다. 고객센터로 문의해 주세요", "another system bills the learner's subscription to `{subject}`, and would charge for the same days; activate or cancel it first"],
        SubjectPastDue { subject: String } as Code::AlreadyOwned => ["같은 과목(`{subject}`)의 구독이 미납 중입니다. 먼저 결제하거나 해지해 주세요", "the learner's subscription to `{subject}` is past due; pay or cancel it first"],

        // Orders and payments
        PaymentInProgress { order_id: OrderId } as Code::PaymentInProgress => ["결제 결과를 확인 중인 주문({order_id})이 있습니다", "order {order_id} is waiting for its payment's result; poll that order"],
        NotOnSale { product_id: String } as Code::NotOnSale => ["판매가 중지된 상품입니다(`{product_id}`)", "`{product_id}` is not on sale"],
        SoldOut { product_id: String } as Code::SoldOut => ["남은 자리가 없습니다(`{product_id}`)", "`{product_id}` has no seat left"],
        CouponUsed as Code::CouponAlreadyUsed => ["이 고객이 쓸 수 있는 횟수만큼 이미 쓴 쿠폰입니다", "the customer has used this coupon as often as it allows"],
        NotANewCustomer as Code::NotANewCustomer => ["결제한 적이 있거나 첫 구매 쿠폰을 이미 쓴 고객입니다", "the customer has paid before, or holds another coupon for new customers"],
        CouponRunning { code: String } as Code::CouponRunning => ["할인 회차가 남은 쿠폰({code})이 있습니다", "the coupon {code} has periods left; wait for them, or send `replace`"],
        CouponExhausted as Code::CouponExhausted => ["쿠폰이 모두 소진되었습니다", "the coupon has no redemptions left"],
        StillHeld as Code::PaymentHeld => ["아직 이용 권한을 지급할 수 없습니다", "the payment still cannot be granted"],
        NotHeld { decision: Decision } as Code::PaymentNotHeld => ["이미 ‘{decision}’ 상태인 결제입니다", "the payment is {decision} by now"],
        NeedsNewOrder { status: OrderStatus } as Code::OrderClosed => ["‘{status}’ 상태인 주문입니다. 새 주문을 만들어 그 주문에 기록해 주세요", "the order is {status}; make a new order, and record the payment on that"],
        TermsChanged as Code::TermsChanged => ["안내한 뒤에 거래 조건이 바뀌었습니다", "the terms are no longer those of that version; show them again"],
        TooLateToAgree { status: OrderStatus } as Code::OrderClosed => ["‘{status}’ 상태인 주문입니다", "the order is {status}, and an agreement must come before its payment"],
        SavedAlready as Code::TermsChanged => ["이 양식은 이미 저장되었습니다. 한 번 더 저장하면 같은 것이 하나 더 생깁니다", "this form has been saved already. Saving it again makes a second one"],
        RefundedMeanwhile as Code::QuoteChanged => ["그사이 이 주문에 다른 환불이 있었습니다. 다시 확인해 주세요", "the order has had another refund meanwhile"],
        EditedMeanwhile as Code::TermsChanged => ["이 화면을 연 뒤에 다른 곳에서 내용이 바뀌었습니다. 돌아가서 다시 열어 주세요", "it has been changed since this form was opened. Go back, and open it again"],
        UploadGone as Code::NotFound => ["이미 처리했거나 올린 지 한 시간이 지난 파일입니다. 필요하면 다시 올려 주세요", "that file has been dealt with, or was uploaded over an hour ago. Upload it again if you need to"],
        PlanPriceChanged as Code::TermsChanged => ["안내한 뒤에 요금이 올랐습니다", "the plan now costs more than was shown"],
        NoCashPayment as Code::NoCashPayment => ["현금영수증을 발급할 계좌이체, 가상계좌, 현금 결제가 없습니다", "nothing is left of a payment by transfer, virtual account or cash"],
        ReceiptNeedsSupport as Code::NoCashPayment => ["이미 발급되었을 수 있으니 고객센터로 문의해 주세요", "its receipt may have been issued by hand, so only staff can ask for one"],
        HasCashReceipt { status: ReceiptStatus } as Code::CashReceiptIssued => ["현금영수증이 ‘{status}’ 상태입니다", "its cash receipt is {status}"],
        ReferenceUsed { amount: Money, order_id: OrderId } as Code::ReferenceUsed => ["다른 입금({amount}, 주문 {order_id})에 이미 쓴 참조 번호입니다", "that reference has paid {amount} for order {order_id}"],
        HasHeldPayment as Code::OrderNotStuck => ["결제가 들어와 보류 중입니다. 인시던트를 확인해 주세요", "its payment has arrived and is held; see its incident"],
        NotStuck { status: OrderStatus } as Code::OrderNotStuck => ["‘{status}’ 상태인 주문입니다", "the order is {status}"],

        // A refund that is refused
        NotPaid { status: OrderStatus } as Code::OrderNotPaid => ["‘{status}’ 상태인 주문입니다", "the order is {status}"],
        CostNothing as Code::NothingToRefund => ["무료 주문입니다", "the order cost nothing"],
        AllUsed as Code::NothingToRefund => ["모두 사용했거나 기간이 끝났습니다", "all of it has been used, or is over"],
        AllReturned as Code::NothingToRefund => ["결제한 금액이 모두 환불되었습니다", "nothing that was paid for it is left"],
        NotRefundable as Code::NotRefundable => ["담당자만 환불할 수 있는 상품입니다", "this product is refunded only by an operator"],
        WindowPassed { days: i64, limit: i64 } as Code::RefundWindowPassed => ["결제한 지 {days}일이 지났습니다. 환불은 {limit}일까지 가능합니다", "it was paid {days} days ago, and the limit is {limit}"],
        TooMuchUsed { percent: i64, limit: i64 } as Code::TooMuchUsed => ["{percent}%를 이용했습니다. {limit}% 미만일 때만 환불됩니다", "{percent}% is used, and it must be below {limit}%"],
        AccessEnded as Code::AccessEnded => ["이미 회수된 이용 권한입니다", "its access has ended"],
        RefundPending as Code::RefundPending => ["진행 중인 환불이 있습니다", "a refund of it is pending"],
        CancelUnassigned as Code::CancelUnassigned => ["결제사에서 한 부분 취소가 어느 상품의 것인지 아직 정해지지 않았습니다. 인시던트를 먼저 해결해 주세요", "a partial cancel at the gateway is not assigned to an item yet; resolve its incident first"],
        QuoteChanged { amount: Money } as Code::QuoteChanged => ["환불 금액이 바뀌었습니다. 지금은 {amount}입니다", "the refund's `amount` is now {amount}; show the buyer a new quote"],
        OverRefundCap { cap: Money } as Code::OverRefundCap => ["이 역할로는 주문당 {cap}까지 환불할 수 있습니다", "your role may refund up to {cap} of an order; ask finance"],
        AccountOverCap as Code::OverRefundCap => ["이 역할로는 환불 계좌를 바꾸거나, 한도를 넘는 환불의 계좌를 정할 수 없습니다", "your role may not replace a refund's account, or name one above its cap; ask finance"],
        OverWhatIsLeft { left: Money } as Code::AmountNotRefundable => ["진행 중인 환불을 빼면 {left}까지 환불할 수 있습니다", "only {left} is left to refund, counting pending refunds"],
        RefundIsOwed as Code::RefundIsOwed => ["이용 권한을 지급하지 않은 결제라서 반드시 돌려줘야 합니다", "nothing was granted for this money, so it must go back"],
        NotStalled { status: RefundStatus } as Code::RefundNotStalled => ["‘{status}’ 상태인 환불이라 담당자가 처리할 일이 없습니다", "the refund is {status}, and is not waiting for a person"],

        // A refund that stalls or fails
        PaidOffline as Code::PaidOffline => ["결제사를 거치지 않은 결제라서 계좌이체 등으로 직접 돌려줘야 합니다", "no gateway took the payment, so pay it back yourself and record that"],
        AccountNeeded as Code::RefundAccountNeeded => ["가상계좌 결제는 환불받을 계좌가 필요합니다", "a virtual account's refund needs the buyer's bank account"],
        TooOldToCancel { days: u32 } as Code::CancelWindowPassed => ["결제한 지 {days}일이 넘었습니다", "the payment is more than {days} days old"],
        CancelRefused { gateway: GatewayApi, words: String } as Code::CancelRefused => ["{gateway}에서 취소를 거부했습니다: {words}", "{gateway} refused the cancel ({words})"],
        CancelUnanswered as Code::CancelUnanswered => ["결제사가 취소를 처리하지도 거부하지도 않았습니다", "the gateway has neither made nor refused the cancel"],
        CancelFailed as Code::CancelFailed => ["결제사가 취소를 접수한 뒤 실패했다고 알려 왔습니다", "the gateway took the cancel and then reported it failed"],
        BalanceDiffers { theirs: Money, ours: Money } as Code::BalanceDiffers => ["취소할 수 있는 잔액이 결제사는 {theirs}, 장부는 {ours}입니다. 다시 시도해도 처리되지 않습니다", "the gateway's balance is {theirs}, and ours is {ours}, so no retry will go through"],
        OtherAmountCancelled as Code::AmountDiffers => ["결제사가 다른 금액을 취소해서 별도의 환불로 기록했습니다", "the gateway cancelled another amount, which is booked as its own refund"],
        Overtaken as Code::Overtaken => ["결제사에서 한 취소로 이미 돌려준 금액입니다", "a cancel made at the gateway returned this money first"],
        DepositReversed as Code::DepositReversed => ["은행이 입금을 취소했습니다", "the bank reversed the deposit"],
        RefundWithdrawn { reason: String } as Code::Withdrawn => ["{reason}", "{reason}"],

        // Access
        TicketRevoked as Code::TicketNotActive => ["회수된 수강권입니다", "the ticket was revoked"],
        TicketUpcoming as Code::TicketNotActive => ["아직 시작되지 않은 수강권입니다", "the ticket has not started"],
        TicketExpired as Code::TicketNotActive => ["기간이 끝난 수강권입니다", "the ticket has expired"],
        TicketFrozen as Code::TicketFrozen => ["환불 중인 수강권입니다", "a refund of the ticket is pending"],
        EnrollmentFrozen as Code::EnrollmentFrozen => ["환불 중인 강의입니다", "a refund of the enrollment is pending"],
        TooFewLessons { left: i32 } as Code::NoLessonsLeft => ["남은 수업은 {left}회입니다", "the ticket has {left} lessons left"],
        LessonAlreadyTaken { ticket_id: String } as Code::LessonAlreadyTaken => ["같은 과목의 다른 수강권({ticket_id})에서 이미 차감한 수업입니다", "that lesson has been taken from {ticket_id}"],
        NoTicketThen { time: Timestamp } as Code::TicketNotActive => ["{time}에 쓸 수 있는 수강권이 없습니다", "no ticket is valid at {time}"],
        NoTicket as Code::TicketNotActive => ["이 과목의 수강권이 없습니다", "the learner has no ticket of that subject"],
        OnHold as Code::OnHold => ["홀딩 기간에는 수업을 들을 수 없습니다", "the subject is on hold at that time"],
        HeldAlready { id: String } as Code::OnHold => ["끝나지 않은 홀딩이 있습니다. 먼저 종료해 주세요", "the subject has a hold that is not over; end {id} first"],
        NothingToHold as Code::NothingToHold => ["그 기간에 이용할 수강권이나 구독이 없습니다", "the learner has nothing of that subject that a hold would move"],
        OverHoldDays { left: i64 } as Code::HoldDaysExceeded => ["홀딩할 수 있는 날은 {left}일 남았습니다. 더 필요하면 고객센터로 문의해 주세요", "{left} of the product's `hold_days` are left; support may give more, with a `reason`"],
        ExtendInstead as Code::AlreadyOwned => ["이미 수강 중인 강의입니다. 기존 이용 권한을 연장해 주세요", "the learner is enrolled in it already; extend that enrollment"],
        HasNoEnd as Code::NothingToExtend => ["자체 종료일이 없는 이용 권한입니다", "it has no end of its own"],

        // Subscriptions and cards
        SubscriptionEnded { status: SubscriptionStatus } as Code::SubscriptionEnded => ["‘{status}’ 상태인 구독입니다. 다시 이용하려면 새로 주문해야 합니다", "the subscription is {status}; a new order starts another"],
        PastDue as Code::SubscriptionPastDue => ["미납 중에는 일시 정지할 수 없습니다. 먼저 결제하거나 해지해 주세요", "pay or cancel it; it cannot be paused"],
        BilledExternally as Code::BilledExternally => ["이전 시스템에서 변경하거나, 결제를 먼저 넘겨받아 주세요", "another system bills this subscription; change it there, or activate it first"],
        SubscriptionRunning { id: String } as Code::SubscriptionRunning => ["구독({id})을 먼저 해지해 주세요", "cancel {id} first"],
        PlanChangePending as Code::PlanChangePending => ["다음 결제부터 다른 요금제로 바뀌는 구독입니다", "the subscriber moves to another plan with the next renewal"],
        ConsentNeeded as Code::ConsentNeeded => ["무료 기간이 끝났습니다. 고객의 동의를 먼저 받아 주세요", "its free period is over; record the subscriber's consent first"],
        NoConsentNeeded as Code::NoConsentNeeded => ["다음 결제에는 동의가 필요하지 않습니다", "the next renewal needs no consent"],
        ConsentTooEarly { from: Timestamp } as Code::ConsentTooEarly => ["{from}부터 동의할 수 있습니다", "consent counts only from {from}"],
        ChangeCardFirst as Code::CardDeleted => ["구독의 카드가 해지되었습니다. 카드를 먼저 바꿔 주세요", "the subscription's card has been deleted; change it first"],
        CardInUse { subscription_id: String } as Code::PaymentMethodInUse => ["구독({subscription_id})이 이 카드로 결제됩니다. 카드를 바꾸거나 구독을 먼저 해지해 주세요", "subscription {subscription_id} renews on it; change its card or cancel it first"],

        // The cut-over
        PaidPeriodOver { product_id: String } as Code::NotActivated => ["{product_id}의 결제된 기간이 끝났고, 이전 시스템이 다음 기간을 결제했을 수 있습니다. 새로 내보낸 파일을 가져오거나, --overdue 옵션으로 지금 결제해 주세요", "the paid period of {product_id} is over, and the old system may have charged for the next. Import a fresh export, or pass --overdue to charge it now"],
        OtherSchedule { payment_id: String, day: NaiveDate } as Code::NotActivated => ["이전 시스템의 결제 예약({payment_id}, {day})과 금액과 날짜가 맞는 구독이 없습니다. 그 구독을 가져오거나 파일을 고치거나, 결제사에서 예약을 취소한 뒤 다시 실행해 주세요", "the old system's schedule for {payment_id} on {day} fits no imported subscription's price and billing day. Import what it is for, correct the file, or revoke it at the gateway, and run this again"],
        OldScheduleRemains { payment_id: String } as Code::NotActivated => ["이전 시스템의 결제 예약({payment_id})이 취소되지 않았거나 다시 잡혔습니다. 이전 시스템에서 이 고객의 결제를 멈춘 뒤 다시 실행해 주세요", "the old system's schedule for {payment_id} was not revoked, or was booked again. Stop the old system's billing of this customer, and run this again"],
        OldSystemCharged { payment_id: String, day: NaiveDate } as Code::NotActivated => ["이전 시스템이 {day}에 한 결제({payment_id})가 `paid_through`에 반영되지 않은 것 같습니다. 새로 내보낸 파일을 가져온 뒤 다시 실행해 주세요", "the old system has charged {payment_id} on {day}, which `paid_through` does not seem to cover. Import a fresh export, and run this again"],
        ChangedMeanwhile as Code::NotActivated => ["실행하는 동안 구독이 바뀌었습니다. 다시 실행해 주세요", "it changed during this run; run this again"],

        // Operations and books
        OnlyForReview as Code::NothingToRetry => ["담당자가 확인할 인시던트입니다. 처리 내용을 적고 해결 처리해 주세요", "this incident is for a person to review; resolve it with a note"],
        NothingToResend as Code::NothingToRetry => ["다시 보낼 메시지가 없는 인시던트입니다", "this incident is about no message"],
        ResolvesItself as Code::ResolvesItself => ["원인이 사라지면 저절로 해결됩니다. 원인을 없앤 뒤 다시 시도해 주세요", "this incident closes when its cause is gone; mend that and retry it"],
        TooManyTries as Code::TooManyTries => ["1분 뒤에 다시 시도해 주세요", "wait a minute, and try again"],
        TooManyDifferences as Code::TooManyDifferences => ["10만 건 넘게 장부와 맞지 않습니다. 우리 상점의 파일이나 계정인지 확인해 주세요", "over 100,000 lines match nothing here; check that it is this merchant's file or account"],
        PayoutFailed { words: String } as Code::PayoutFailed => ["{words}", "{words}"],
        PayoutUntraced as Code::PayoutFailed => ["지급을 요청한 지 14일이 지났는데 기록이 없습니다. 지급되지 않은 것이 맞는지 토스페이먼츠 상점관리자에서 먼저 확인해 주세요", "it shows no trace of the request 14 days later. First make sure of that in its console"],
        PayoutDiffers { paid: Money } as Code::PayoutDiffers => ["이 정산서로 이미 지급한 금액({paid})이 있습니다. 백업을 복원한 뒤에 생길 수 있는 일입니다", "it already has a payout of {paid} for this statement, as after a restore"],
        PaidOtherwise as Code::StatementNotPayable => ["토스페이먼츠가 이미 지급했습니다. 차액만 정리하고 이체로 기록해 주세요", "Toss has a payout for it already; settle the difference and record a transfer"],
        BalanceShort as Code::StatementNotPayable => ["정산서를 만든 뒤 환불이 생겨 판매자의 잔액이 이 금액보다 적습니다. ‘정산서 만들기’로 금액을 다시 계산해 주세요. 이미 이체했다면 이체한 금액을 함께 입력해 주세요", "refunds have since taken the seller's balance below this amount; POST /v1/statements to set them off, or send the `amount` if you have transferred it already"],
        TossBalanceShort { available: Money } as Code::StatementNotPayable => ["토스페이먼츠 잔액({available})이 부족합니다", "the balance at Toss is only {available}"],
        UnderDiscrepancy as Code::StatementNotPayable => ["대사 불일치가 해결되지 않은 주문이 들어 있습니다. 인시던트를 먼저 해결해 주세요", "one of its orders has an open discrepancy; resolve that first"],
        NothingToRelease as Code::OrderNotPaid => ["정산을 기다리는 판매자 매출이 없는 주문입니다", "it has no seller's sale that waits for a statement"],
        DiscrepancyIsOpen as Code::StatementNotPayable => ["이 주문의 대사 불일치 인시던트를 먼저 해결해 주세요", "resolve its discrepancy first"],
        NotPayable { status: StatementStatus } as Code::StatementNotPayable => ["‘{status}’ 상태인 정산서입니다", "the statement is {status}"],
    }
}

impl Failure {
    pub(crate) fn worded(code: &str, message: &str) -> Self {
        Self::Worded {
            code: code.to_owned(),
            message: storable_words(message),
        }
    }

    /// As the API spells it, which for a merchant's own code is no [`Code`].
    pub(crate) fn code_text(&self) -> &str {
        match self {
            Self::Worded { code, .. } => code,
            Self::OfOrder { why, .. } => why.code_text(),
            _ => self.code().as_str(),
        }
    }

    /// Whether the buyer's card said no, which is all that dunning counts against a subscriber.
    pub(crate) const fn is_the_card_s(&self) -> bool {
        matches!(
            self,
            Self::Declined { .. } | Self::ScheduleFailed | Self::CardDeleted
        )
    }

    /// Whether the card was never asked, through our fault or the gateway's.
    pub(crate) const fn is_ours(&self) -> bool {
        matches!(
            self,
            Self::RequestRefused | Self::NeverCharged | Self::ConfirmedUncharged
        )
    }
}
