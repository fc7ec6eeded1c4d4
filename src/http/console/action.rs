//! What can be done in the console: by whom, and with which fields.

use crate::domain::actor::Role;
use crate::domain::text_enum::text_enum;

text_enum! {
    pub(super) enum Action {
        Sync = "sync",
        RetrySync = "retry_sync",
        RetryGrant = "retry_grant",
        RetryJob = "retry_job",
        Resend = "resend",
        Resolve = "resolve",
        Refund = "refund",
        RefundByPolicy = "refund_by_policy",
        RefundHeld = "refund_held",
        RetryRefund = "retry_refund",
        RecordTransfer = "record_transfer",
        WithdrawRefund = "withdraw_refund",
        OfflinePayment = "offline_payment",
        FailOrder = "fail_order",
        Give = "give",
        Extend = "extend",
        Revoke = "revoke",
        Adjust = "adjust",
        MoveBooking = "move_booking",
        MoveBillingDate = "move_billing_date",
        Cancel = "cancel",
        UndoCancel = "undo_cancel",
        Pause = "pause",
        Resume = "resume",
        PayNow = "pay_now",
        Erase = "erase",
        SaveProduct = "save_product",
        SaveCoupon = "save_coupon",
        Reconcile = "reconcile",
        Settle = "settle",
        ExportSheet = "export_sheet",
        PayStatement = "pay_statement",
        RetryStatement = "retry_statement",
        ChangePassword = "change_password",
        LogOut = "log_out",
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
}

/// A name, its input, and whether it is required.
pub(super) type Field = (&'static str, Input, bool);

const REASON: Field = ("reason", Input::Text, true);
const REFERENCE: Field = ("reference", Input::Text, true);
const AMOUNT: Field = ("amount", Input::Number, true);
const AT: Field = ("at", Input::Time, true);
const ACCOUNT: Field = ("bank_account", Input::BankAccount, false);

impl Action {
    pub(super) const fn is_open_to(self, role: Role) -> bool {
        use Action::*;
        match self {
            ChangePassword | LogOut => true,
            Sync | RetrySync | RetryGrant | RetryJob | Resend | Resolve | Refund
            | RefundByPolicy | RefundHeld | RetryRefund => !matches!(role, Role::Viewer),
            FailOrder | Give | Extend | Revoke | Adjust | MoveBooking | MoveBillingDate
            | Cancel | UndoCancel | Pause | Resume | PayNow | Erase => {
                matches!(role, Role::Support | Role::Admin)
            }
            RecordTransfer | WithdrawRefund | OfflinePayment | Reconcile | Settle | ExportSheet
            | PayStatement | RetryStatement => matches!(role, Role::Finance | Role::Admin),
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
            | PayNow | RetryStatement => &[REASON],
            Resolve => &[("note", Text, true)],
            Refund => &[
                AMOUNT,
                REASON,
                ("product_id", Text, false),
                ("end_access", Check, false),
                ACCOUNT,
            ],
            RefundByPolicy => &[
                ("amount", Fixed, true),
                ("detail", Fixed, false),
                ("product_id", Fixed, true),
                ACCOUNT,
            ],
            RetryRefund => &[ACCOUNT],
            RecordTransfer | PayStatement => &[REFERENCE],
            OfflinePayment => &[AMOUNT, REFERENCE, REASON],
            FailOrder => &[REFERENCE, REASON],
            Give => &[
                ("product_id", Text, true),
                ("valid_until", Time, false),
                ("lessons", Number, false),
                REASON,
            ],
            Extend => &[("valid_until", Time, true), REASON],
            Adjust => &[("change", Number, true), REASON],
            MoveBooking | MoveBillingDate => &[AT, REASON],
            Reconcile => &[("day", Day, true)],
            ChangePassword => &[
                ("password", Password, true),
                ("new_password", Password, true),
            ],
            SaveProduct => &[
                ("name", Text, true),
                ("kind", Text, true),
                ("price", Number, true),
                ("currency", Text, false),
                ("tax_free", Check, false),
                ("subject", Text, false),
                ("scope", Text, false),
                ("lessons", Number, false),
                ("interval_months", Number, false),
                ("ticket_count", Number, false),
                ("valid_days", Number, false),
                ("seller_id", Text, false),
                ("refund_policy", Text, false),
            ],
            SaveCoupon => &[
                ("amount_off", Number, false),
                ("percent_off", Number, false),
                ("currency", Text, false),
                ("product_ids", List, false),
                ("expires_at", Time, false),
                ("periods", Number, false),
                ("max_redemptions", Number, false),
                ("max_per_customer", Number, false),
            ],
        }
    }
}
