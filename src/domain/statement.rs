//! Where a seller's money stands: on a statement, or held.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::language::Lang;
use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum StatementStatus {
        /// It came to nothing or less, and the next statement carries that.
        Carried = "carried" => ["이월", "carried"],
        Due = "due" => ["지급 예정", "due"],
        /// On a transfer sheet.
        Exported = "exported" => ["이체 대기", "exported"],
        /// Toss has it, or may have.
        Sending = "sending" => ["전송 중", "sending"],
        Failed = "failed" => ["실패", "failed"],
        Paid = "paid" => ["지급 완료", "paid"],
    }
}

text_enum! {
    /// Why money that a seller is owed is not being paid.
    pub(crate) enum HeldBecause {
        NotDue = "not_due" => ["정산일 전", "not due"],
        Unreconciled = "unreconciled" => ["대사 전", "not reconciled"],
        Discrepancy = "discrepancy" => ["대사 불일치", "open discrepancy"],
        Unconfirmed = "unconfirmed" => ["결제사 미확인", "not confirmed by its gateway"],
        Carried = "carried" => ["이월", "carried"],
        NotInWon = "not_in_won" => ["외화 매출", "not in won"],
        NoAccount = "no_account" => ["계좌 없음", "no account"],
        AccountChanged = "account_changed" => ["계좌 변경됨", "account changed"],
        RefundedSince = "refunded_since" => ["이체 목록 이후 환불", "refunded since its sheet"],
        RefundPending = "refund_pending" => ["환불 진행 중", "refund pending"],
        TossBalanceShort = "toss_balance_short" => ["토스페이먼츠 잔액 부족", "balance at Toss short"],
    }
}

impl HeldBecause {
    /// What lets the money go.
    pub(crate) const fn release(self, lang: Lang) -> &'static str {
        let [korean, english] = match self {
            Self::NotDue => [
                "정산일이 되면 정산서에 들어갑니다.",
                "It goes on a statement when its day or month is due.",
            ],
            Self::Unreconciled => [
                "결제일의 대사에서 결제사 내역과 맞으면 다음 정산서에 들어갑니다.",
                "It goes on the next statement once its day's reconciliation confirms it.",
            ],
            Self::Discrepancy => [
                "주문의 대사 불일치 인시던트를 먼저 해결해 주세요.",
                "Resolve the order's `discrepancy` incident.",
            ],
            Self::Unconfirmed => [
                "결제사에 매일 다시 확인합니다. 돈이 들어온 것을 직접 확인했다면 보류를 해제해 주세요.",
                "Its gateway is asked daily. If you have seen the money yourself, release the sale.",
            ],
            Self::Carried => [
                "다음 정산서에 합산됩니다.",
                "The next statement carries it in.",
            ],
            Self::NotInWon => [
                "원화 매출만 정산합니다. 판매자와 직접 정산해 주세요.",
                "Only won is settled here. Pay the seller yourself.",
            ],
            Self::NoAccount => [
                "판매자의 계좌를 등록하면 다음 이체 목록에 들어갑니다.",
                "Give the seller a `bank_account`, and it goes on the next sheet.",
            ],
            Self::AccountChanged => [
                "이체 목록을 만든 뒤 계좌가 바뀌었습니다. 아직 이체하지 않았다면 ‘다시 지급’을 눌러 새 목록에 넣어 주세요.",
                "The seller's account has changed since its sheet. Unless you have transferred it, retry it for a new sheet.",
            ],
            Self::RefundedSince => [
                "이체 목록을 만든 뒤 환불이 있어 지급할 금액이 줄었습니다. 아직 이체하지 않았다면 ‘다시 지급’을 눌러 새 목록에 넣고, 이미 이체했다면 그대로 기록해 주세요.",
                "Refunds have lowered the seller's balance since its sheet. Retry it for a new sheet, or record the transfer if you have made it.",
            ],
            Self::RefundPending => [
                "진행 중인 환불이 끝나면 금액이 확정됩니다.",
                "It waits for the end of a refund that would lower it.",
            ],
            Self::TossBalanceShort => [
                "토스페이먼츠에 정산금이 쌓이면 자동으로 지급합니다. 직접 이체하고 기록해도 됩니다.",
                "It is sent once Toss has settled enough. Or transfer it yourself, and record that.",
            ],
        };
        lang.t(korean, english)
    }
}

text_enum! {
    /// What a statement's amount is made of.
    pub(crate) enum Figure {
        Sales = "sales" => ["매출", "sales"],
        Refunds = "refunds" => ["환불", "refunds"],
        GatewayFee = "gateway_fee" => ["결제 수수료", "gateway fee"],
        PlatformFee = "platform_fee" => ["플랫폼 수수료", "platform fee"],
        CarriedIn = "carried_in" => ["이월", "carried in"],
        SetOff = "set_off" => ["이후 환불로 차감", "set off for later refunds"],
        IncomeTax = "income_tax" => ["소득세(3%)", "income tax"],
        LocalTax = "local_tax" => ["지방소득세", "local tax"],
    }
}

/// A due statement that is not on a transfer sheet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub(crate) struct LeftOut {
    pub statement_id: String,
    pub seller_id: String,
    pub amount: i64,
    pub reason: HeldBecause,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AllLeftOut(pub Vec<LeftOut>);
