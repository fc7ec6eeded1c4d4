//! What can be done in the console: by whom, and with which fields.

use crate::domain::actor::Role;
use crate::domain::text_enum::text_enum;
use crate::http::pages::Word;

text_enum! {
    pub(super) enum Action {
        Sync = "sync" => ["결제사와 동기화", "Sync"],
        RetrySync = "retry_sync" => ["결제사와 동기화", "Sync"],
        RetryGrant = "retry_grant" => ["지급 재시도", "Retry the grant"],
        RetryJob = "retry_job" => ["다시 실행", "Run again"],
        Resend = "resend" => ["다시 보내기", "Resend"],
        Resolve = "resolve" => ["해결 처리", "Resolve"],
        AssignCancel = "assign_cancel" => ["취소 상품 지정", "Assign the cancel"],
        SplitCancel = "split_cancel" => ["취소 금액 나누기", "Split the cancel"],
        Refund = "refund" => ["환불", "Refund"],
        RefundByPolicy = "refund_by_policy" => ["정책대로 환불", "Refund by policy"],
        RefundHeld = "refund_held" => ["환불", "Refund"],
        RetryRefund = "retry_refund" => ["환불 재시도", "Retry the refund"],
        RecordTransfer = "record_transfer" => ["이체 기록", "Record a transfer"],
        WithdrawRefund = "withdraw_refund" => ["환불 철회", "Withdraw"],
        OfflinePayment = "offline_payment" => ["직접 입금 기록", "Record an offline payment"],
        RecordCashReceipt = "record_cash_receipt" => ["현금영수증·세금계산서 별도 발급 기록", "Record a receipt or tax invoice"],
        FailOrder = "fail_order" => ["실패 처리", "Fail the order"],
        Give = "give" => ["이용 권한 지급", "Give access"],
        Extend = "extend" => ["연장", "Extend"],
        Revoke = "revoke" => ["회수", "Revoke"],
        Adjust = "adjust" => ["횟수 조정", "Adjust lessons"],
        MoveBooking = "move_booking" => ["예약 변경", "Move"],
        MoveBillingDate = "move_billing_date" => ["결제일 변경", "Move the billing date"],
        Cancel = "cancel" => ["해지", "Cancel"],
        UndoCancel = "undo_cancel" => ["해지 취소", "Undo the cancel"],
        Pause = "pause" => ["일시 정지", "Pause"],
        Resume = "resume" => ["재개", "Resume"],
        PayNow = "pay_now" => ["지금 결제", "Pay now"],
        Erase = "erase" => ["개인정보 삭제", "Erase personal data"],
        SaveProduct = "save_product" => ["상품 저장", "Save the product"],
        SaveCoupon = "save_coupon" => ["쿠폰 저장", "Save the coupon"],
        Reconcile = "reconcile" => ["대사 실행", "Reconcile a day"],
        Settle = "settle" => ["정산서 만들기", "Draw up statements"],
        ExportSheet = "export_sheet" => ["이체 목록 만들기", "Make a transfer sheet"],
        ReleaseSale = "release_sale" => ["보류 해제", "Release the sale"],
        PayTax = "pay_tax" => ["납부 기록", "Record the payment"],
        RecordMovement = "record_movement" => ["자금 이동 기록", "Record a movement"],
        PayStatement = "pay_statement" => ["이체 기록", "Record a transfer"],
        RetryStatement = "retry_statement" => ["다시 지급", "Make it due again"],
        ChangePassword = "change_password" => ["비밀번호 변경", "Change the password"],
        LogOut = "log_out" => ["로그아웃", "Log out"],
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    Text,
    /// Shown, and sent back as it is.
    Fixed,
    Number,
    Check,
    Time,
    Day,
    /// Ids, with commas between.
    List,
    Password,
    /// A bank, a number and a holder.
    BankAccount,
    /// One of the ledger's accounts that hold the merchant's money.
    MoneyAccount,
}

/// A name, its input, and whether it is required.
pub(super) type Field = (Word, Input, bool);

const REASON: Field = (Word::Reason, Input::Text, true);
const REFERENCE: Field = (Word::Reference, Input::Text, true);
const AMOUNT: Field = (Word::Amount, Input::Number, true);
const AT: Field = (Word::At, Input::Time, true);
const PAID_ON: Field = (Word::PaidOn, Input::Day, false);
const ACCOUNT: Field = (Word::BankAccount, Input::BankAccount, false);

impl Action {
    pub(super) const fn is_open_to(self, role: Role) -> bool {
        use Action::*;
        match self {
            ChangePassword | LogOut => true,
            Sync | RetrySync | RetryGrant | RetryJob | Resend | Resolve | AssignCancel
            | SplitCancel | Refund | RefundByPolicy | RefundHeld | RetryRefund => {
                !matches!(role, Role::Viewer)
            }
            FailOrder | Give | Extend | Revoke | Adjust | MoveBooking | MoveBillingDate
            | Cancel | UndoCancel | Pause | Resume | PayNow | Erase => {
                matches!(role, Role::Support | Role::Admin)
            }
            RecordTransfer | WithdrawRefund | OfflinePayment | RecordCashReceipt | Reconcile
            | Settle | ExportSheet | PayStatement | RetryStatement | ReleaseSale | PayTax
            | RecordMovement => {
                matches!(role, Role::Finance | Role::Admin)
            }
            SaveProduct | SaveCoupon => matches!(role, Role::Admin),
        }
    }

    pub(super) const fn fields(self) -> &'static [Field] {
        use Action::*;
        use Input::{Check, Day, Fixed, List, Number, Password, Text, Time};
        match self {
            Sync | RetrySync | RetryGrant | RetryJob | Resend | Settle | ExportSheet | LogOut => {
                &[]
            }
            RefundHeld | WithdrawRefund | Revoke | Erase | Cancel | UndoCancel | Pause | Resume
            | PayNow | RetryStatement | ReleaseSale => &[REASON],
            Resolve => &[(Word::Note, Text, true)],
            AssignCancel => &[(Word::ProductId, Fixed, true), (Word::Note, Text, true)],
            SplitCancel => &[(Word::ItemAmounts, Text, true), (Word::Note, Text, true)],
            Refund => &[
                AMOUNT,
                REASON,
                (Word::ProductId, Text, false),
                (Word::EndAccess, Check, false),
                ACCOUNT,
            ],
            RefundByPolicy => &[
                (Word::Amount, Fixed, true),
                (Word::Detail, Fixed, false),
                (Word::ProductId, Fixed, true),
                ACCOUNT,
            ],
            RetryRefund => &[ACCOUNT],
            RecordTransfer => &[REFERENCE],
            PayStatement => &[REFERENCE, PAID_ON, (Word::Amount, Number, false)],
            PayTax => &[AMOUNT, REFERENCE, PAID_ON],
            RecordMovement => &[
                (Word::From, Input::MoneyAccount, true),
                (Word::To, Input::MoneyAccount, true),
                AMOUNT,
                (Word::Fee, Number, false),
                REFERENCE,
                PAID_ON,
            ],
            OfflinePayment => &[AMOUNT, REFERENCE, REASON],
            FailOrder | RecordCashReceipt => &[REFERENCE, REASON],
            Give => &[
                (Word::ProductId, Text, true),
                (Word::ValidUntil, Time, false),
                (Word::Lessons, Number, false),
                REASON,
            ],
            Extend => &[(Word::ValidUntil, Time, true), REASON],
            Adjust => &[(Word::Change, Number, true), REASON],
            MoveBooking | MoveBillingDate => &[AT, REASON],
            Reconcile => &[(Word::Day, Day, true)],
            ChangePassword => &[
                (Word::Password, Password, true),
                (Word::NewPassword, Password, true),
            ],
            SaveProduct => &[
                (Word::Name, Text, true),
                (Word::Kind, Text, true),
                (Word::Price, Number, true),
                (Word::Currency, Text, false),
                (Word::TaxFree, Check, false),
                (Word::Subject, Text, false),
                (Word::Scope, Text, false),
                (Word::Lessons, Number, false),
                (Word::IntervalMonths, Number, false),
                (Word::TicketCount, Number, false),
                (Word::ValidDays, Number, false),
                (Word::SellerId, Text, false),
                (Word::RefundPolicy, Text, false),
            ],
            SaveCoupon => &[
                (Word::AmountOff, Number, false),
                (Word::PercentOff, Number, false),
                (Word::Currency, Text, false),
                (Word::ProductIds, List, false),
                (Word::ExpiresAt, Time, false),
                (Word::Periods, Number, false),
                (Word::MaxRedemptions, Number, false),
                (Word::MaxPerCustomer, Number, false),
            ],
        }
    }
}
