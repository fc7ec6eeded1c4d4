//! Gateways, payment methods, and what has been decided about a payment.

use super::text_enum::text_enum;

text_enum! {
    /// A gateway. A payment is one (provider, transaction id).
    pub(crate) enum Provider {
        PortOne = "portone" => ["포트원", "PortOne"],
        Toss = "toss" => ["토스페이먼츠", "Toss"],
        /// No gateway: a payment to the merchant itself, which support records.
        Bank = "bank" => ["직접 입금", "the bank"],
    }
}

text_enum! {
    /// A way to reach a provider, with its own credentials. Each billing key and payment remembers
    /// the one that it was made through.
    pub(crate) enum GatewayApi {
        PortOne = "portone" => ["포트원", "PortOne"],
        PortOneV1 = "portone_v1" => ["포트원 V1", "PortOne V1"],
        Toss = "toss" => ["토스페이먼츠", "Toss"],
        /// Toss normally gives billing a merchant account of its own.
        TossBilling = "toss_billing" => ["토스페이먼츠 자동결제", "Toss billing"],
        /// There is nobody to ask.
        Bank = "bank" => ["직접 입금", "the bank"],
    }
}

impl GatewayApi {
    pub(crate) const fn provider(self) -> Provider {
        match self {
            Self::PortOne | Self::PortOneV1 => Provider::PortOne,
            Self::Toss | Self::TossBilling => Provider::Toss,
            Self::Bank => Provider::Bank,
        }
    }
}

text_enum! {
    /// How the buyer pays.
    #[non_exhaustive]
    pub enum Method {
        /// A credit or debit card.
        Card = "card" => ["카드", "card"],
        /// A real-time bank transfer.
        Transfer = "transfer" => ["계좌이체", "bank transfer"],
        /// A deposit into an account issued for the order.
        VirtualAccount = "virtual_account" => ["가상계좌", "virtual account"],
        /// Kakao Pay.
        KakaoPay = "kakao_pay" => ["카카오페이", "Kakao Pay"],
        /// Naver Pay.
        NaverPay = "naver_pay" => ["네이버페이", "Naver Pay"],
        /// Toss Pay.
        TossPay = "toss_pay" => ["토스페이", "Toss Pay"],
        /// Cash, which support records. An order cannot ask for this or any that follow.
        Cash = "cash" => ["현금", "cash"],
        /// A card at the merchant's own terminal, which support records.
        CardTerminal = "card_terminal" => ["카드 단말기", "card terminal"],
        /// Another wallet.
        OtherWallet = "other_wallet" => ["간편결제", "wallet"],
        /// Another method that a gateway names, such as a phone bill.
        Other = "other" => ["기타", "other"],
        /// The gateway did not say.
        Unknown = "unknown" => ["알 수 없음", "unknown"],
    }
}

impl Method {
    /// Those that an order can ask for.
    pub(crate) const OFFERED: [Self; 6] = [
        Self::Card,
        Self::Transfer,
        Self::VirtualAccount,
        Self::KakaoPay,
        Self::NaverPay,
        Self::TossPay,
    ];

    /// The wallets that an order can ask for.
    pub(crate) const WALLETS: [Self; 3] = [Self::KakaoPay, Self::NaverPay, Self::TossPay];

    /// A wallet's code, which PortOne and Toss share.
    pub(crate) const fn wallet_code(self) -> Option<&'static str> {
        match self {
            Self::KakaoPay => Some("KAKAOPAY"),
            Self::NaverPay => Some("NAVERPAY"),
            Self::TossPay => Some("TOSSPAY"),
            _ => None,
        }
    }

    /// The wallet that a gateway names, by its code or in Korean.
    pub(crate) fn of_wallet(name: Option<&str>) -> Self {
        match name {
            Some("KAKAOPAY" | "카카오페이") => Self::KakaoPay,
            Some("NAVERPAY" | "네이버페이") => Self::NaverPay,
            Some("TOSSPAY" | "토스페이") => Self::TossPay,
            Some(_) => Self::OtherWallet,
            None => Self::Unknown,
        }
    }

    /// Whether an order for this method may be paid by `used`. A card window offers wallets too,
    /// and a PG may report a wallet by what is inside it, or under a name that we do not know.
    pub(crate) fn allows(self, used: Self) -> bool {
        match self {
            _ if used == self || used == Self::Unknown => true,
            Self::Card => Self::WALLETS.contains(&used) || used == Self::OtherWallet,
            _ if Self::WALLETS.contains(&self) => {
                matches!(used, Self::Card | Self::Transfer | Self::OtherWallet)
            }
            _ => false,
        }
    }
}

text_enum! {
    /// How money moves outside a gateway.
    pub(crate) enum OfflineMethod {
        Transfer = "transfer",
        Cash = "cash",
        CardTerminal = "card_terminal",
    }
}

impl From<OfflineMethod> for Method {
    fn from(method: OfflineMethod) -> Self {
        match method {
            OfflineMethod::Transfer => Self::Transfer,
            OfflineMethod::Cash => Self::Cash,
            OfflineMethod::CardTerminal => Self::CardTerminal,
        }
    }
}

text_enum! {
    /// What became of money that a gateway took.
    pub(crate) enum Decision {
        /// Booked, and neither granted nor sent back yet. An incident is open.
        Held = "held" => ["보류", "held"],
        Granted = "granted" => ["정상 처리", "granted"],
        /// It has gone back, or is on its way.
        Rejected = "rejected" => ["취소 대상", "rejected"],
        /// The bank took the deposit back. If it comes again, it is decided again.
        Reversed = "reversed" => ["입금 취소", "reversed"],
    }
}

impl Decision {
    pub(crate) const fn is_made(self) -> bool {
        matches!(self, Self::Granted | Self::Rejected)
    }
}

text_enum! {
    /// What a customer keeps a card for.
    pub(crate) enum CardRole {
        /// Making a card the default moves the customer's subscriptions to it.
        Default = "default" => ["기본", "default"],
        /// Charged when a subscription's own card has definitely not paid.
        Backup = "backup" => ["예비", "backup"],
        Spare = "spare" => ["보관", "spare"],
    }
}
