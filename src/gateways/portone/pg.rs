//! What each PG behind PortOne offers and demands, from PortOne's page for it. No field has a
//! default. Where a page is silent or two disagree, the row has what is safe under either reading.

use crate::config::Pg;
use crate::domain::contact::BuyerDetail::{self, Email, Name, Phone};
use crate::domain::money::Currency;
use crate::domain::payment::Method::{
    self, Card, KakaoPay, NaverPay, TossPay, Transfer, VirtualAccount,
};
use crate::gateways::order_name::{Limit, NameRule};

pub(super) struct PgRules {
    /// Its `pgProvider` in PortOne's answers.
    pub providers: &'static [&'static str],
    /// What its window takes from every merchant.
    pub methods: &'static [Method],
    /// What it takes only by a further contract, so only where a channel's `methods` say so.
    pub contract_methods: &'static [Method],
    /// What its window issues billing keys for.
    pub key_methods: &'static [Method],
    /// For card payments. Other methods and billing keys take only won.
    pub card_currencies: &'static [Currency],
    pub min_won: u32,
    pub order_name: NameRule,
    pub customer_id: CustomerId,
    pub payment_needs: &'static [BuyerDetail],
    /// For the window that issues a key, and for every charge of that key.
    pub key_needs: &'static [BuyerDetail],
    pub offer_period: OfferPeriod,
    /// The methods whose instalments can be fixed, on a phone too.
    pub fixed_installments: &'static [Method],
    /// The methods that can be given a list of months to choose from.
    pub listed_installments: &'static [Method],
    pub quirks: &'static [Quirk],
}

#[derive(Clone, Copy)]
pub(super) enum CustomerId {
    Any,
    /// 2 to 50 letters, digits and `-_=.@`.
    Plain,
    /// Up to 20 letters and digits.
    Short,
}

/// How the window that issues a key is told what the subscriber gets.
#[derive(Clone, Copy)]
pub(super) enum OfferPeriod {
    Interval,
    Range,
    /// An interval of a month or a year, and a range for any other.
    MonthOrYear,
    Omitted,
}

/// What only one or two PGs demand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quirk {
    /// A buyer's name has at most 30 bytes.
    ShortBuyerName,
    /// The window takes a card payment below 1,000 won only if it is told to.
    OptInBelow1000,
    /// A tax-free amount can change what is charged, unless the contract is mixed.
    TaxFreeOnlyIfMixed,
    /// A virtual account cannot be told of a tax-free amount.
    TaxableAccounts,
    /// A charge that names its tax-free amount must name its VAT too.
    VatWithCharge,
    /// A charge must say whether it is for goods.
    ProductTypeWithCharge,
    /// Naver Pay and Toss Pay must be told whether a card or stored money is to pay.
    WalletFunding,
    /// A virtual account's refund needs the holder's phone number.
    PhoneWithRefund,
    /// Its pages disagree on whether its window issues keys, so `use` must say that it does.
    KeysUnconfirmed,
    /// It wants the items listed, each with a category.
    ItemList,
    /// An `issueId` works once for each of its users.
    FreshIssueId,
    /// A cancel must give its true reason.
    TrueCancelReason,
    /// The buyer's browser may never come back with the key, which a webhook then brings.
    KeyByWebhook,
}

const CARD_AND_BANK: &[Method] = &[Card, Transfer, VirtualAccount];
const EVERYTHING: &[BuyerDetail] = &[Name, Phone, Email];
const WON: &[Currency] = &[Currency::KRW];
const WON_AND_DOLLARS: &[Currency] = &[Currency::KRW, Currency::USD];

/// For a channel whose PG is not configured: the form that most PGs accept. It demands nothing and
/// rules nothing out, since either could stop sales that work.
pub(super) const UNKNOWN: PgRules = PgRules {
    providers: &[],
    methods: &Method::OFFERED,
    contract_methods: &[],
    key_methods: &[Card, KakaoPay, NaverPay, TossPay],
    card_currencies: &Currency::SELLABLE,
    min_won: 0,
    order_name: NameRule::STRICTEST,
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: &[],
    offer_period: OfferPeriod::MonthOrYear,
    fixed_installments: &[Card],
    listed_installments: &[Card],
    quirks: &[Quirk::ShortBuyerName, Quirk::ProductTypeWithCharge],
};

const INICIS: PgRules = PgRules {
    providers: &["INICIS_V2", "HTML5_INICIS", "INICIS"],
    methods: CARD_AND_BANK,
    contract_methods: &Method::WALLETS,
    key_methods: &[Card],
    card_currencies: WON_AND_DOLLARS,
    min_won: 100,
    order_name: NameRule::within(Limit::Utf8Bytes(40)),
    customer_id: CustomerId::Any,
    payment_needs: EVERYTHING,
    key_needs: EVERYTHING,
    offer_period: OfferPeriod::MonthOrYear,
    fixed_installments: &[Card],
    listed_installments: &[Card],
    quirks: &[
        Quirk::ShortBuyerName,
        Quirk::OptInBelow1000,
        Quirk::TaxFreeOnlyIfMixed,
    ],
};

const KCP: PgRules = PgRules {
    providers: &["KCP_V2", "KCP", "KCP_BILLING"],
    methods: CARD_AND_BANK,
    contract_methods: &Method::WALLETS,
    key_methods: &[Card],
    card_currencies: WON_AND_DOLLARS,
    min_won: 1_000,
    order_name: NameRule::within(Limit::Utf8Bytes(100)),
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: EVERYTHING,
    offer_period: OfferPeriod::Interval,
    fixed_installments: &[Card],
    listed_installments: &[Card],
    quirks: &[Quirk::TaxFreeOnlyIfMixed],
};

const TOSS: PgRules = PgRules {
    providers: &["TOSSPAYMENTS", "UPLUS"],
    methods: CARD_AND_BANK,
    contract_methods: &Method::WALLETS,
    key_methods: &[Card],
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule::within(Limit::Chars(100)),
    customer_id: CustomerId::Plain,
    payment_needs: &[],
    key_needs: &[],
    offer_period: OfferPeriod::Omitted,
    fixed_installments: &[Card],
    listed_installments: &[Card],
    quirks: &[],
};

const NICE: PgRules = PgRules {
    providers: &["NICE_V2", "NICE"],
    methods: CARD_AND_BANK,
    contract_methods: &Method::WALLETS,
    key_methods: &[KakaoPay, NaverPay],
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule {
        limit: Limit::Utf8Bytes(40),
        banned: "%&|$-+=[]",
        counts_items: true,
    },
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: &[],
    offer_period: OfferPeriod::Omitted,
    // On a phone it ignores both. That spoils a fixed plan, and an offer hardly.
    fixed_installments: &[],
    listed_installments: &[Card],
    quirks: &[
        Quirk::ShortBuyerName,
        Quirk::VatWithCharge,
        Quirk::WalletFunding,
    ],
};

const SMARTRO: PgRules = PgRules {
    providers: &["SMARTRO_V2", "SMARTRO"],
    methods: CARD_AND_BANK,
    contract_methods: &[KakaoPay, NaverPay],
    key_methods: &[Card],
    // The merchant id fixes the currency, whatever is sent.
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule::within(Limit::Utf8Bytes(40)),
    customer_id: CustomerId::Short,
    payment_needs: &[Phone],
    key_needs: EVERYTHING,
    offer_period: OfferPeriod::Range,
    fixed_installments: &[],
    listed_installments: &[],
    quirks: &[Quirk::PhoneWithRefund],
};

const KSNET: PgRules = PgRules {
    providers: &["KSNET"],
    methods: CARD_AND_BANK,
    // Opening a wallet directly needs the shop's own address and numbers in the request.
    contract_methods: &[],
    key_methods: &[Card],
    // Dollars are for foreign cards alone.
    card_currencies: WON_AND_DOLLARS,
    min_won: 100,
    order_name: NameRule::within(Limit::EucKrBytes(50)),
    customer_id: CustomerId::Any,
    payment_needs: &[Name],
    key_needs: &[Name],
    offer_period: OfferPeriod::Omitted,
    fixed_installments: &[Card],
    listed_installments: &[Card],
    quirks: &[
        Quirk::ProductTypeWithCharge,
        Quirk::TaxableAccounts,
        Quirk::KeysUnconfirmed,
    ],
};

const KPN: PgRules = PgRules {
    providers: &["KPN"],
    methods: CARD_AND_BANK,
    contract_methods: &[KakaoPay, TossPay],
    key_methods: &[Card],
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule::within(Limit::Utf8Bytes(256)),
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: &[Name],
    offer_period: OfferPeriod::Range,
    fixed_installments: &[Card],
    listed_installments: &[],
    quirks: &[],
};

const KAKAO_PAY: PgRules = PgRules {
    providers: &["KAKAOPAY"],
    methods: &[KakaoPay],
    contract_methods: &[],
    key_methods: &[KakaoPay],
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule::within(Limit::Chars(100)),
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: &[],
    offer_period: OfferPeriod::Omitted,
    fixed_installments: &[KakaoPay],
    listed_installments: &[],
    quirks: &[],
};

const NAVER_PAY: PgRules = PgRules {
    providers: &["NAVERPAY"],
    methods: &[NaverPay],
    contract_methods: &[],
    key_methods: &[NaverPay],
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule {
        limit: Limit::Chars(128),
        banned: "",
        counts_items: false,
    },
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: &[],
    offer_period: OfferPeriod::Omitted,
    fixed_installments: &[],
    listed_installments: &[],
    quirks: &[
        Quirk::ItemList,
        Quirk::FreshIssueId,
        Quirk::TrueCancelReason,
    ],
};

const TOSS_PAY: PgRules = PgRules {
    providers: &["TOSSPAY_V2", "TOSSPAY"],
    methods: &[TossPay],
    contract_methods: &[],
    key_methods: &[TossPay],
    card_currencies: WON,
    min_won: 100,
    order_name: NameRule {
        limit: Limit::Chars(255),
        banned: ",\\",
        counts_items: true,
    },
    customer_id: CustomerId::Any,
    payment_needs: &[],
    key_needs: &[Name],
    offer_period: OfferPeriod::Omitted,
    fixed_installments: &[],
    listed_installments: &[],
    quirks: &[Quirk::KeyByWebhook],
};

impl PgRules {
    pub(super) const fn of(pg: Option<Pg>) -> &'static Self {
        match pg {
            None => &UNKNOWN,
            Some(Pg::Inicis) => &INICIS,
            Some(Pg::Kcp) => &KCP,
            Some(Pg::Toss) => &TOSS,
            Some(Pg::Nice) => &NICE,
            Some(Pg::Smartro) => &SMARTRO,
            Some(Pg::Ksnet) => &KSNET,
            Some(Pg::Kpn) => &KPN,
            Some(Pg::KakaoPay) => &KAKAO_PAY,
            Some(Pg::NaverPay) => &NAVER_PAY,
            Some(Pg::TossPay) => &TOSS_PAY,
        }
    }

    /// The rules of the PG that one of PortOne's answers names.
    pub(super) fn of_provider(provider: Option<&str>) -> &'static Self {
        Self::of(provider.and_then(pg_named))
    }

    pub(super) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}

/// The PG that PortOne's answers call `provider`.
pub(crate) fn pg_named(provider: &str) -> Option<Pg> {
    (Pg::ALL.iter().copied()).find(|&pg| PgRules::of(Some(pg)).providers.contains(&provider))
}
