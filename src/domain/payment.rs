//! Gateways, payment methods, and what has been decided about a payment.

use super::text_enum::text_enum;

text_enum! {
    /// A gateway. A payment is one (provider, transaction id).
    pub(crate) enum Provider {
        PortOne = "portone",
    }
}

text_enum! {
    /// How the buyer pays.
    #[non_exhaustive]
    pub enum Method {
        /// A credit or debit card.
        Card = "card",
        /// A real-time bank transfer.
        Transfer = "transfer",
        /// A deposit into an account issued for the order.
        VirtualAccount = "virtual_account",
        /// Kakao Pay.
        KakaoPay = "kakao_pay",
        /// Naver Pay.
        NaverPay = "naver_pay",
        /// Toss Pay.
        TossPay = "toss_pay",
        /// Any other that a gateway reports. An order cannot ask for it.
        Other = "other",
    }
}

text_enum! {
    /// What became of money that a gateway took.
    pub(crate) enum Decision {
        /// Booked, and neither granted nor sent back yet. An incident is open.
        Held = "held",
        Granted = "granted",
        /// It has gone back, or is on its way.
        Rejected = "rejected",
    }
}
