//! What each PG behind PortOne demands, one row a PG, from PortOne's page for it and its SDK's
//! reference. Where a page contradicts itself, the row has the stricter reading. An empty list
//! means that the pages demand nothing. `judge.rs` applies the rows.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::installments::Installments;
use super::installments::MonthOption::{
    self, Fixed, FixedOrList, FixedRequired, Ignored, List, Refused,
};
use crate::sandbox::rules::Condition::{self, Below, Has, Is, Not};
use crate::sandbox::rules::Demand::{
    self, AlphanumericOr, AtLeast, AtMost, DigitsOr, Form, Impossible, MaxBytes, MaxChars,
    MaxEucKrBytes, MaxItems, MinChars, OneOf, PrintableAscii, Without,
};
use crate::sandbox::rules::{Rule, TOSS_MAX_DEPOSIT_HOURS, forbid, limit, require, text};

pub(super) struct Pg {
    /// As in a channel's key.
    pub name: &'static str,
    /// PortOne's `pgProvider`.
    pub provider: &'static str,
    /// The merchant id that takes one-off payments also issues billing keys.
    pub one_id_serves_both: bool,
    /// It announces a new key by webhook, since the buyer's browser may not come back.
    pub announces_keys: bool,
    /// Without gift certificates, which the sandbox does not simulate.
    pub pay_methods: &'static [&'static str],
    pub key_methods: &'static [&'static str],
    /// Each `easyPayProvider`, and what becomes of its instalments.
    pub wallets: &'static [(&'static str, MonthOption)],
    pub installments: Installments,
    pub currencies: &'static [&'static str],
    pub min_won: i64,
    /// On `paymentId` and `issueId`.
    pub id: &'static [Demand],
    /// On `orderName` and `issueName`.
    pub order_name: &'static [Demand],
    pub buyer_name: &'static [Demand],
    pub buyer_email: &'static [Demand],
    /// On the window for a payment and on that for a key.
    pub window: &'static [Rule],
    pub payment: &'static [Rule],
    pub key: &'static [Rule],
    /// On a key's charges, scheduled or not.
    pub charge: &'static [Rule],
    pub schedule: &'static [Rule],
    pub cancel: &'static [Rule],
    /// On the query of a key's deletion.
    pub key_deletion: &'static [Rule],
}

impl Pg {
    /// Its `EasyPayProvider`, if the PG is itself a wallet.
    pub(super) fn own_wallet(&self) -> Option<&'static str> {
        match self.wallets {
            [(only, _)] => Some(only),
            _ => None,
        }
    }

    /// The wallet that an `EASY_PAY` request opens.
    pub(super) fn wallet<'a>(&self, request: &'a Value) -> &'a str {
        self.own_wallet()
            .or(text(request, "easyPay.easyPayProvider"))
            .map_or("KAKAOPAY", |name| {
                name.trim_start_matches("EASY_PAY_PROVIDER_")
            })
    }
}

const ALL_METHODS: &[&str] = &["CARD", "TRANSFER", "VIRTUAL_ACCOUNT", "MOBILE", "EASY_PAY"];
/// For a PG whose pages give no least amount.
const ANY_AMOUNT: i64 = 1;
/// For a PG whose pages give no range. PortOne reads 1 as a single payment.
const ANY_MONTHS: RangeInclusive<i64> = 1..=99;

const PC: Condition = Is("device", "pc");
const PHONE: Condition = Is("device", "phone");
const IN_WON: Condition = Is("currency", "KRW");
const CARD: Condition = Is("payMethod", "CARD");
const TRANSFER: Condition = Is("payMethod", "TRANSFER");
const VIRTUAL_ACCOUNT: Condition = Is("payMethod", "VIRTUAL_ACCOUNT");
const MOBILE: Condition = Is("payMethod", "MOBILE");
const EASY_PAY: Condition = Is("payMethod", "EASY_PAY");
const KAKAO_PAY: Condition = Is("easyPay.easyPayProvider", "KAKAOPAY");
const NAVER_PAY: Condition = Is("easyPay.easyPayProvider", "NAVERPAY");
const PAYCO: Condition = Is("easyPay.easyPayProvider", "PAYCO");
const RANGE: Condition = Has("offerPeriod.range");
const LATER_MONTH: Condition = Has("facts.laterMonth");
const KSNET_DIRECT: Condition = Has("bypass.ksnet.easyPayDirect");
const NAVER_POINTS: Condition = Not(&Is("easyPay.availablePayMethods", "CARD"));
const INICIS_PC_OPT_IN: Condition = Is("bypass.inicis_v2.acceptmethod", "below1000");
const INICIS_PHONE_OPT_IN: Condition = Is("bypass.inicis_v2.P_RESERVED", "below1000=Y");

const ONLY_CARDS_TAKE_DOLLARS: Rule = limit("currency", OneOf(&["KRW"])).when(&[Not(&CARD)]);
const PHONE_BILL_NEEDS_PRODUCT_TYPE: Rule = require("productType").when(&[MOBILE]);
const ACCOUNT_NEEDS_EXPIRY: Rule = require("virtualAccount.accountExpiry").when(&[VIRTUAL_ACCOUNT]);
const IFRAME_ON_PC: Rule = limit("windowType.pc", OneOf(&["IFRAME"])).when(&[PC]);
const REDIRECT_ON_PHONE: Rule = limit("windowType.mobile", OneOf(&["REDIRECTION"])).when(&[PHONE]);
const KOREAN_OR_ENGLISH: Rule = limit("locale", OneOf(&["KO_KR", "EN_US"]));
const LATE_PHONE_BILL_NEEDS_ACCOUNT: Rule = require("refundAccount").when(&[MOBILE, LATER_MONTH]);
const LATE_PHONE_BILL_IS_FINAL: Rule =
    limit("paymentId", Impossible("its phone bill's month is over")).when(&[MOBILE, LATER_MONTH]);

pub(super) static PGS: [Pg; 10] = [
    Pg {
        name: "inicis",
        provider: "INICIS_V2",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["CARD"],
        wallets: &[
            ("KAKAOPAY", FixedOrList),
            ("NAVERPAY", FixedOrList),
            ("TOSSPAY", FixedOrList),
            ("SAMSUNGPAY", FixedOrList),
            ("APPLEPAY", FixedOrList),
            ("PAYCO", FixedOrList),
            ("LPAY", FixedOrList),
            ("SSGPAY", FixedOrList),
        ],
        installments: Installments {
            on_pc: FixedOrList,
            on_phone: FixedOrList,
            direct: Fixed,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW", "USD"],
        min_won: 100,
        id: &[PrintableAscii, MaxChars(40)],
        order_name: &[MaxBytes(40)],
        buyer_name: &[MaxBytes(30)],
        buyer_email: &[],
        window: &[
            require("customer.fullName"),
            require("customer.phoneNumber").when(&[PC]),
            require("customer.email").when(&[PC]),
            limit("locale", OneOf(&["KO_KR", "EN_US", "ZH_CN"])),
        ],
        payment: &[
            ONLY_CARDS_TAKE_DOLLARS,
            PHONE_BILL_NEEDS_PRODUCT_TYPE,
            KOREAN_OR_ENGLISH.when(&[PHONE]),
            limit("totalAmount", AtLeast(300)).when(&[MOBILE]),
            // Cards and wallets go below 1,000 won only with the device's own `below1000` option.
            limit("totalAmount", AtLeast(1_000)).when(&[CARD, IN_WON, PC, Not(&INICIS_PC_OPT_IN)]),
            limit("totalAmount", AtLeast(1_000)).when(&[EASY_PAY, PC, Not(&INICIS_PC_OPT_IN)]),
            limit("totalAmount", AtLeast(1_000)).when(&[
                CARD,
                IN_WON,
                PHONE,
                Not(&INICIS_PHONE_OPT_IN),
            ]),
            limit("totalAmount", AtLeast(1_000)).when(&[
                EASY_PAY,
                PHONE,
                Not(&INICIS_PHONE_OPT_IN),
            ]),
        ],
        key: &[
            require("issueId"),
            require("issueName"),
            require("offerPeriod").when(&[PHONE]),
            limit("offerPeriod.interval", OneOf(&["1m", "1y"])),
            require("offerPeriod.range.from").when(&[RANGE]),
            require("offerPeriod.range.to").when(&[RANGE]),
            limit("currency", OneOf(&["KRW"])).when(&[PHONE]),
        ],
        charge: &[
            require("customer.name.full"),
            require("customer.phoneNumber"),
            require("customer.email"),
        ],
        schedule: &[],
        cancel: &[LATE_PHONE_BILL_NEEDS_ACCOUNT],
        key_deletion: &[],
    },
    Pg {
        name: "kcp",
        provider: "KCP_V2",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["CARD"],
        wallets: &[
            ("KAKAOPAY", FixedOrList),
            ("NAVERPAY", FixedOrList),
            ("TOSSPAY", FixedOrList),
            ("SAMSUNGPAY", FixedOrList),
            ("APPLEPAY", FixedOrList),
            ("PAYCO", FixedOrList),
            ("LPAY", FixedOrList),
            ("SSGPAY", FixedOrList),
        ],
        installments: Installments {
            on_pc: FixedOrList,
            on_phone: FixedOrList,
            direct: Fixed,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW", "USD"],
        min_won: 400,
        id: &[AlphanumericOr(""), MaxChars(40)],
        order_name: &[MaxBytes(100)],
        buyer_name: &[MaxChars(30)],
        buyer_email: &[],
        window: &[],
        payment: &[
            ONLY_CARDS_TAKE_DOLLARS,
            KOREAN_OR_ENGLISH,
            limit("totalAmount", AtLeast(1_000)).when(&[IN_WON, Not(&MOBILE)]),
            require("bypass.kcp_v2.shop_user_id").when(&[MOBILE]),
            require("bypass.kcp_v2.site_name").when(&[Has("card.cardCompany")]),
            require("products").when(&[Has("isEscrow")]),
        ],
        key: &[
            require("issueId"),
            require("issueName").when(&[PHONE]),
            forbid("offerPeriod.range"),
        ],
        charge: &[
            limit("amount.total", AtLeast(1_000)).when(&[IN_WON]),
            require("customer.name.full"),
            require("customer.phoneNumber"),
            require("customer.email"),
        ],
        schedule: &[],
        cancel: &[LATE_PHONE_BILL_NEEDS_ACCOUNT],
        key_deletion: &[],
    },
    Pg {
        name: "toss",
        provider: "TOSSPAYMENTS",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["CARD"],
        wallets: &[
            ("KAKAOPAY", FixedOrList),
            ("NAVERPAY", FixedOrList),
            ("TOSSPAY", FixedOrList),
            ("SAMSUNGPAY", FixedOrList),
            ("APPLEPAY", FixedOrList),
            ("PAYCO", FixedOrList),
            ("LPAY", FixedOrList),
            ("SSGPAY", FixedOrList),
        ],
        installments: Installments {
            on_pc: FixedOrList,
            on_phone: FixedOrList,
            direct: Fixed,
            months: 2..=12,
            fills_list: true,
        },
        currencies: &["KRW"],
        min_won: 100,
        id: &[AlphanumericOr("-_"), MinChars(6), MaxChars(64)],
        order_name: &[MaxChars(100)],
        buyer_name: &[MaxChars(100)],
        buyer_email: &[MaxChars(100)],
        window: &[IFRAME_ON_PC, REDIRECT_ON_PHONE],
        payment: &[
            limit("totalAmount", AtLeast(200)).when(&[TRANSFER]),
            limit("totalAmount", AtLeast(300)).when(&[MOBILE]),
            limit("customer.phoneNumber", DigitsOr("")),
            limit(
                "virtualAccount.accountExpiry",
                Impossible("it is over 90 days away"),
            )
            .when(&[
                Has("facts.secondsToDeposit"),
                Not(&Below(
                    "facts.secondsToDeposit",
                    TOSS_MAX_DEPOSIT_HOURS * 3_600 + 1,
                )),
            ]),
        ],
        key: &[
            limit("customer.customerId", AlphanumericOr("-_=.@")),
            limit("customer.customerId", MinChars(2)),
            limit("customer.customerId", MaxChars(50)),
        ],
        charge: &[],
        schedule: &[],
        cancel: &[LATE_PHONE_BILL_IS_FINAL],
        key_deletion: &[],
    },
    Pg {
        name: "nice",
        provider: "NICE_V2",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["EASY_PAY"],
        wallets: &[
            ("KAKAOPAY", Refused),
            ("NAVERPAY", List),
            ("TOSSPAY", Refused),
            ("SAMSUNGPAY", Refused),
            ("APPLEPAY", Refused),
            ("PAYCO", List),
            ("LPAY", Refused),
            ("SSGPAY", Refused),
            ("SKPAY", Refused),
        ],
        installments: Installments {
            on_pc: FixedOrList,
            on_phone: Ignored,
            direct: FixedRequired,
            months: 2..=12,
            fills_list: false,
        },
        currencies: &["KRW"],
        min_won: ANY_AMOUNT,
        id: &[],
        order_name: &[MaxBytes(40), Without("%&|$-+=[]")],
        buyer_name: &[MaxBytes(30)],
        buyer_email: &[],
        window: &[
            require("easyPay.availablePayMethods").when(&[NAVER_PAY]),
            limit("easyPay.availablePayMethods", MaxItems(1)).when(&[NAVER_PAY]),
        ],
        payment: &[
            PHONE_BILL_NEEDS_PRODUCT_TYPE,
            ACCOUNT_NEEDS_EXPIRY,
            limit("totalAmount", AtLeast(500)).when(&[MOBILE]),
            limit(
                "easyPay.availablePayMethods",
                OneOf(&["CARD", "CHARGE", "MONEY"]),
            )
            .when(&[NAVER_PAY]),
            require("easyPay.cashReceiptType").when(&[NAVER_PAY, NAVER_POINTS]),
            forbid("virtualAccount.cashReceiptType"),
            forbid("transfer.cashReceiptType").when(&[Not(&Has("bypass.nice_v2.DirectShowOpt"))]),
        ],
        key: &[
            require("issueId"),
            limit("issueId", AlphanumericOr("")),
            limit("issueId", MaxChars(40)),
            require("issueName"),
            require("easyPay.easyPayProvider"),
            limit("easyPay.easyPayProvider", OneOf(&["KAKAOPAY", "NAVERPAY"])),
            limit("easyPay.availablePayMethods", OneOf(&["CARD", "CHARGE"])),
        ],
        charge: &[
            require("customer.id"),
            require("amount.vat").when(&[Has("facts.mixedTax")]),
        ],
        schedule: &[],
        cancel: &[LATE_PHONE_BILL_IS_FINAL],
        key_deletion: &[],
    },
    Pg {
        name: "smartro",
        provider: "SMARTRO_V2",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["CARD"],
        wallets: &[
            ("KAKAOPAY", Refused),
            ("NAVERPAY", Refused),
            ("TOSSPAY", Refused),
            ("SAMSUNGPAY", Refused),
            ("PAYCO", Refused),
            ("LPAY", Refused),
            ("PINPAY", Refused),
        ],
        installments: Installments {
            on_pc: Refused,
            on_phone: Refused,
            direct: FixedRequired,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW", "USD"],
        min_won: ANY_AMOUNT,
        id: &[AlphanumericOr(""), MaxChars(40)],
        order_name: &[MaxBytes(40)],
        buyer_name: &[MaxChars(30)],
        buyer_email: &[MaxChars(60)],
        window: &[
            limit("customer.customerId", MaxChars(20)),
            require("offerPeriod.range.from").when(&[Has("offerPeriod")]),
            require("offerPeriod.range.to").when(&[Has("offerPeriod")]),
        ],
        payment: &[
            PHONE_BILL_NEEDS_PRODUCT_TYPE,
            require("customer.phoneNumber"),
            require("customer.customerId").when(&[EASY_PAY]),
            require("virtualAccount.bankCode").when(&[Has("virtualAccount.cashReceiptType")]),
            forbid("card.cardCompany").when(&[Has("isEscrow")]),
        ],
        key: &[
            require("issueId"),
            require("customer.customerId"),
            limit("customer.customerId", AlphanumericOr("")),
        ],
        charge: &[
            require("customer.name.full").when(&[Has("customer")]),
            require("customer.phoneNumber").when(&[Has("customer")]),
            require("customer.email").when(&[Has("customer")]),
        ],
        schedule: &[],
        cancel: &[
            LATE_PHONE_BILL_IS_FINAL,
            require("refundAccount.holderPhoneNumber").when(&[VIRTUAL_ACCOUNT]),
        ],
        key_deletion: &[],
    },
    Pg {
        name: "ksnet",
        provider: "KSNET",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["CARD"],
        wallets: &[
            ("KAKAOPAY", FixedOrList),
            ("NAVERPAY", FixedOrList),
            ("PAYCO", Refused),
            ("LPAY", FixedOrList),
            ("SSGPAY", Refused),
        ],
        installments: Installments {
            on_pc: FixedOrList,
            on_phone: FixedOrList,
            direct: FixedOrList,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW", "USD"],
        min_won: ANY_AMOUNT,
        id: &[],
        order_name: &[MaxEucKrBytes(50)],
        buyer_name: &[MaxBytes(50)],
        buyer_email: &[],
        window: &[
            IFRAME_ON_PC,
            REDIRECT_ON_PHONE,
            require("customer.fullName"),
        ],
        payment: &[
            ONLY_CARDS_TAKE_DOLLARS,
            PHONE_BILL_NEEDS_PRODUCT_TYPE,
            ACCOUNT_NEEDS_EXPIRY,
            limit("taxFreeAmount", AtMost(0)).when(&[VIRTUAL_ACCOUNT, Has("facts.mixedTax")]),
            forbid("easyPay.installment.freeInstallmentPlans"),
            require("customer.email").when(&[Has("isEscrow")]),
            require("storeDetails.businessName").when(&[KSNET_DIRECT, NAVER_PAY]),
            require("storeDetails.ceoFullName").when(&[KSNET_DIRECT, KAKAO_PAY]),
            require("storeDetails.address").when(&[KSNET_DIRECT, KAKAO_PAY]),
            require("storeDetails.phoneNumber").when(&[KSNET_DIRECT, KAKAO_PAY]),
            require("customer.email").when(&[KSNET_DIRECT, KAKAO_PAY]),
            require("customer.phoneNumber").when(&[KSNET_DIRECT, KAKAO_PAY]),
            require("storeDetails.businessName").when(&[KSNET_DIRECT, PAYCO]),
            require("storeDetails.businessRegistrationNumber").when(&[KSNET_DIRECT, PAYCO]),
            require("customer.email").when(&[KSNET_DIRECT, PAYCO]),
            require("customer.phoneNumber").when(&[KSNET_DIRECT, PAYCO]),
        ],
        key: &[],
        charge: &[require("productType"), require("customer.name.full")],
        schedule: &[],
        cancel: &[
            LATE_PHONE_BILL_IS_FINAL,
            limit("amount", Impossible("a phone bill goes back whole"))
                .when(&[MOBILE, Has("facts.partial")]),
            limit("amount", Impossible("9 parts have gone back"))
                .when(&[Not(&Below("facts.earlierCancels", 9))]),
            limit("paymentId", Impossible("it is over 6 months old"))
                .when(&[Has("facts.afterSixMonths")]),
        ],
        key_deletion: &[],
    },
    Pg {
        name: "kpn",
        provider: "KPN",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: ALL_METHODS,
        key_methods: &["CARD"],
        wallets: &[
            ("KAKAOPAY", Ignored),
            ("TOSSPAY", Ignored),
            ("SAMSUNGPAY", Ignored),
            ("PAYCO", Ignored),
        ],
        installments: Installments {
            on_pc: Fixed,
            on_phone: Fixed,
            direct: Fixed,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW"],
        min_won: ANY_AMOUNT,
        id: &[AlphanumericOr(""), MaxChars(32)],
        order_name: &[MaxBytes(256)],
        buyer_name: &[MaxChars(100)],
        buyer_email: &[],
        window: &[KOREAN_OR_ENGLISH],
        payment: &[PHONE_BILL_NEEDS_PRODUCT_TYPE],
        key: &[
            require("customer.customerId"),
            require("customer.fullName"),
            forbid("offerPeriod.interval"),
        ],
        charge: &[],
        schedule: &[require("customer.name.full")],
        cancel: &[LATE_PHONE_BILL_NEEDS_ACCOUNT],
        key_deletion: &[],
    },
    Pg {
        name: "kakaopay",
        provider: "KAKAOPAY",
        one_id_serves_both: false,
        announces_keys: false,
        pay_methods: &["EASY_PAY"],
        key_methods: &["EASY_PAY"],
        wallets: &[("KAKAOPAY", Fixed)],
        installments: Installments {
            on_pc: Refused,
            on_phone: Refused,
            direct: Refused,
            months: 1..=12,
            fills_list: false,
        },
        currencies: &["KRW"],
        min_won: ANY_AMOUNT,
        id: &[],
        order_name: &[MaxChars(100)],
        buyer_name: &[],
        buyer_email: &[],
        window: &[IFRAME_ON_PC, REDIRECT_ON_PHONE],
        payment: &[forbid("easyPay.installment.freeInstallmentPlans")],
        key: &[require("issueName")],
        charge: &[],
        schedule: &[],
        cancel: &[],
        key_deletion: &[],
    },
    Pg {
        name: "naverpay",
        provider: "NAVERPAY",
        one_id_serves_both: true,
        announces_keys: false,
        pay_methods: &["EASY_PAY"],
        key_methods: &["EASY_PAY"],
        wallets: &[("NAVERPAY", Refused)],
        installments: Installments {
            on_pc: Refused,
            on_phone: Refused,
            direct: Refused,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW"],
        min_won: 100,
        id: &[],
        order_name: &[MaxChars(128), Form("without `외 N건`", has_no_item_count)],
        buyer_name: &[],
        buyer_email: &[],
        window: &[
            limit("windowType.pc", OneOf(&["POPUP"])).when(&[PC]),
            REDIRECT_ON_PHONE,
        ],
        payment: &[
            require("bypass.naverpay.productItems"),
            forbid("easyPay.installment"),
            forbid("easyPay.availableCards"),
        ],
        key: &[
            require("issueId"),
            limit("issueId", Impossible("an earlier key has it")).when(&[Has("facts.usedIssueId")]),
            require("issueName"),
            require("currency").when(&[Has("displayAmount")]),
            require("displayAmount").when(&[Has("currency")]),
        ],
        charge: &[limit("installmentMonth", AtMost(0))],
        schedule: &[],
        cancel: &[
            require("requester"),
            limit("requester", OneOf(&["CUSTOMER", "ADMIN"])),
            require("reason"),
        ],
        key_deletion: &[
            require("requester"),
            limit("requester", OneOf(&["CUSTOMER", "ADMIN"])),
            require("reason"),
        ],
    },
    Pg {
        name: "tosspay",
        provider: "TOSSPAY_V2",
        one_id_serves_both: false,
        announces_keys: true,
        pay_methods: &["EASY_PAY"],
        key_methods: &["EASY_PAY"],
        wallets: &[("TOSSPAY", Refused)],
        installments: Installments {
            on_pc: Refused,
            on_phone: Refused,
            direct: Refused,
            months: ANY_MONTHS,
            fills_list: false,
        },
        currencies: &["KRW"],
        min_won: ANY_AMOUNT,
        id: &[],
        order_name: &[MaxChars(255), Without(",\\")],
        buyer_name: &[],
        buyer_email: &[],
        window: &[],
        payment: &[],
        key: &[require("customer.customerId")],
        charge: &[],
        schedule: &[require("customer.name.full")],
        cancel: &[],
        key_deletion: &[],
    },
];

/// Naver Pay adds "and N more" to a name by itself.
fn has_no_item_count(name: &str) -> bool {
    !name.split(" 외").skip(1).any(|rest| {
        let rest = rest.trim_start();
        let unit = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        unit.len() < rest.len() && unit.trim_start().starts_with(['건', '개'])
    })
}

#[cfg(test)]
mod tests {
    use chrono::{DateTime, TimeDelta, Utc};
    use serde::Serialize;
    use serde_json::json;

    use super::super::channels::Channel;
    use super::super::judge::{self, Cancelled};
    use super::*;
    use crate::sandbox::rules::{Violation, check, set_field};

    const CARD_FIXED: &str = "card.installment.monthOption.fixedMonth";
    const CARD_LIST: &str = "card.installment.monthOption.availableMonthList";
    const WALLET_LIST: &str = "easyPay.installment.monthOption.availableMonthList";
    const WALLET: &str = "easyPay.easyPayProvider";
    const DUE_DATE: &str = "virtualAccount.accountExpiry.dueDate";

    /// A request, and the judge that it goes before.
    #[derive(Clone)]
    struct Case {
        channel: Channel,
        body: Value,
        judge: fn(&Channel, &Value) -> Result<(), Violation>,
    }

    impl Case {
        fn with(&self, path: &str, value: impl Serialize) -> Self {
            let mut case = self.clone();
            set_field(&mut case.body, path, json!(value));
            case
        }

        fn on_phone(&self) -> Self {
            self.with("device", "phone")
        }

        fn by(&self, pay_method: &str) -> Self {
            self.with("payMethod", pay_method)
        }

        fn refused_field(&self) -> Option<String> {
            let verdict = (self.judge)(&self.channel, &self.body);
            verdict.err().map(|violation| violation.field)
        }

        #[track_caller]
        fn passes(&self) {
            assert_eq!(self.refused_field(), None);
        }

        #[track_caller]
        fn fails_on(&self, path: &str) {
            assert_eq!(self.refused_field().as_deref(), Some(path));
        }

        #[track_caller]
        fn refuses(&self, path: &str, value: impl Serialize) {
            self.with(path, value).fails_on(path);
        }

        #[track_caller]
        fn needs(&self, path: &str) {
            self.refuses(path, Value::Null);
        }

        /// `most` of `unit` fit in the field, and one more does not.
        #[track_caller]
        fn fits(&self, path: &str, unit: &str, most: usize) {
            self.with(path, unit.repeat(most)).passes();
            self.refuses(path, unit.repeat(most + 1));
        }
    }

    fn now() -> DateTime<Utc> {
        "2026-08-10T03:00:00Z".parse().unwrap()
    }

    fn channel(name: &str) -> Channel {
        Channel::find(&format!("channel-key-{name}"), false)
            .ok()
            .unwrap()
    }

    fn buyer() -> Value {
        json!({ "customerId": "u1", "fullName": "김한번", "phoneNumber": "01012345678", "email": "kim@example.com" })
    }

    fn payment(name: &str) -> Case {
        let channel = channel(name);
        let item = json!({ "categoryType": "ETC", "categoryId": "ETC", "uid": "1", "name": "수업", "count": 1 });
        let body = json!({
            "device": "pc", "storeId": "store", "paymentId": "order1", "orderName": "수업",
            "totalAmount": 60_000, "taxFreeAmount": 0, "currency": "KRW", "customer": buyer(),
            "payMethod": channel.pg.pay_methods[0], "bypass": { "naverpay": { "productItems": [item] } },
        });
        Case {
            channel,
            body,
            judge: |channel, body| judge::payment(channel, body, now()),
        }
    }

    fn key(pg: &str) -> Case {
        let channel = channel(&format!("{pg}-billing"));
        let body = json!({
            "device": "pc", "storeId": "store", "issueId": "order1", "issueName": "구독", "customer": buyer(),
            "billingKeyMethod": channel.pg.key_methods[0], "easyPay": { "easyPayProvider": "KAKAOPAY" },
        });
        Case {
            channel,
            body,
            judge: |channel, body| judge::key(channel, body, body["issueId"] == "used"),
        }
    }

    fn charge(pg: &str) -> Case {
        let body = json!({
            "orderName": "구독", "currency": "KRW", "productType": "DIGITAL",
            "amount": { "total": 9_900, "taxFree": 0, "vat": 900 },
            "customer": { "id": "u1", "name": { "full": "김한번" }, "phoneNumber": "01012345678", "email": "kim@example.com" },
        });
        Case {
            channel: channel(&format!("{pg}-billing")),
            body,
            judge: |channel, body| judge::charge(channel, "order1", body),
        }
    }

    fn schedule(pg: &str) -> Case {
        Case {
            judge: |channel, body| judge::schedule(channel, "order1", body),
            ..charge(pg)
        }
    }

    /// The body's `payMethod`, `earlier` and `days` describe the payment.
    fn cancel(name: &str) -> Case {
        Case {
            channel: channel(name),
            body: json!({ "reason": "변심", "requester": "ADMIN", "payMethod": "CARD", "earlier": 0, "days": 0 }),
            judge: |channel, body| {
                let payment = Cancelled {
                    pay_method: body["payMethod"].as_str().unwrap().to_owned(),
                    total: 60_000,
                    earlier_cancels: body["earlier"].as_u64().unwrap().try_into().unwrap(),
                    paid_at: now() - TimeDelta::days(body["days"].as_i64().unwrap()),
                };
                judge::cancel(channel.pg, &payment, body, now())
            },
        }
    }

    #[test]
    fn every_pg_takes_a_complete_request() {
        for pg in &PGS {
            for case in [payment, key, charge, schedule, cancel] {
                case(pg.name).passes();
            }
            payment(pg.name).on_phone().passes();
        }
    }

    #[test]
    fn a_merchant_id_has_one_use_and_one_tax_contract() {
        payment("kcp-billing").fails_on("channelKey");
        let key_on = |name| Case {
            channel: channel(name),
            ..key("naverpay")
        };
        key_on("kakaopay").fails_on("channelKey");
        key_on("naverpay").passes();
        payment("kcp").needs("taxFreeAmount");
        charge("kcp").needs("amount.taxFree");
        for name in ["kcp-taxable", "kcp-tax-free"] {
            payment(name).with("taxFreeAmount", Value::Null).passes();
        }
    }

    #[test]
    fn every_window_checks_forms() {
        let card = payment("kcp");
        card.refuses("customer.email", "kim@example");
        card.refuses("customer.phoneNumber", "전화");
        card.refuses("appScheme", "myapp");
        card.with("appScheme", "myapp://").passes();
        card.refuses("taxFreeAmount", 60_001);
        card.with("totalAmount", 49_999).refuses(CARD_FIXED, 3);
        card.with(CARD_FIXED, 3).refuses(CARD_LIST, [2]);
        let account = card.by("VIRTUAL_ACCOUNT");
        account.with(DUE_DATE, "2026-08-11T12:00:00+09:00").passes();
        account.refuses(DUE_DATE, "2026-08-11T12:00:00.5+09:00");
        account.refuses(DUE_DATE, "2026-08-11T12:00:00");
        account.refuses(DUE_DATE, "2026-08-09T12:00:00+09:00");
    }

    #[test]
    fn inicis_asks_a_pc_for_the_buyer_and_a_phone_for_the_period() {
        let (card, key) = (payment("inicis"), key("inicis"));
        card.fits("orderName", "가", 13);
        card.fits("customer.fullName", "가", 10);
        card.needs("customer.email");
        card.on_phone().with("customer.email", Value::Null).passes();
        card.with("customer.email", "kim_1@example.com").passes();
        let small = card.with("totalAmount", 999);
        small.fails_on("totalAmount");
        let opted_in = small.with("bypass.inicis_v2.acceptmethod", ["below1000"]);
        opted_in.passes();
        opted_in.on_phone().fails_on("totalAmount");
        key.on_phone().fails_on("offerPeriod");
        key.on_phone().with("offerPeriod.interval", "1m").passes();
        key.refuses("offerPeriod.interval", "3m");
        let from = key.with("offerPeriod.range.from", now());
        from.fails_on("offerPeriod.range.to");
        from.refuses("offerPeriod.range.to", now());
        charge("inicis").needs("customer.phoneNumber");
    }

    #[test]
    fn kcp_takes_plain_ids_and_no_small_sale() {
        let card = payment("kcp");
        card.refuses("paymentId", "order-1");
        card.fits("orderName", "가", 33);
        card.refuses("totalAmount", 999);
        card.by("MOBILE").fails_on("bypass.kcp_v2.shop_user_id");
        key("kcp").refuses("offerPeriod.range", json!({ "from": now() }));
        key("kcp").on_phone().needs("issueName");
        charge("kcp").needs("customer.email");
        charge("kcp").refuses("amount.total", 999);
        let late = cancel("kcp").by("MOBILE").with("days", 10);
        late.fails_on("refundAccount");
    }

    #[test]
    fn toss_limits_ids_months_and_deadlines() {
        let card = payment("toss");
        card.refuses("paymentId", "short");
        card.fits("orderName", "가", 100);
        card.refuses("currency", "USD");
        card.refuses(CARD_LIST, [2, 13]);
        let account = card.by("VIRTUAL_ACCOUNT");
        let hours = |hours| account.with("virtualAccount.accountExpiry.validHours", hours);
        hours(2_160).passes();
        hours(2_161).fails_on("virtualAccount.accountExpiry");
        key("toss").refuses("customer.customerId", "user:1");
    }

    #[test]
    fn nice_registers_wallets_and_no_cards() {
        let card = payment("nice");
        card.refuses("orderName", "[특강] 수업");
        card.by("VIRTUAL_ACCOUNT")
            .needs("virtualAccount.accountExpiry");
        card.with("card.cardCompany", "BC_CARD").needs(CARD_FIXED);
        let naver = card.by("EASY_PAY").with(WALLET, "NAVERPAY");
        naver.needs("easyPay.availablePayMethods");
        naver.with("easyPay.availablePayMethods", ["CARD"]).passes();
        let points = naver.with("easyPay.availablePayMethods", ["CHARGE"]);
        points.needs("easyPay.cashReceiptType");
        key("nice").refuses("billingKeyMethod", "CARD");
        key("nice").refuses(WALLET, "TOSSPAY");
        charge("nice").needs("amount.vat");
    }

    #[test]
    fn smartro_wants_phone_numbers_and_short_customer_ids() {
        let card = payment("smartro");
        card.needs("customer.phoneNumber");
        card.refuses(CARD_FIXED, 3);
        card.refuses(CARD_LIST, [2, 3]);
        let wallet = card.by("EASY_PAY").with(WALLET, "KAKAOPAY");
        wallet.needs("customer.customerId");
        key("smartro").fits("customer.customerId", "a", 20);
        key("smartro").refuses("customer.customerId", "u-1");
        let account = cancel("smartro").by("VIRTUAL_ACCOUNT");
        account.fails_on("refundAccount.holderPhoneNumber");
    }

    #[test]
    fn ksnet_counts_in_euc_kr_and_limits_cancels() {
        let card = payment("ksnet");
        card.fits("orderName", "가", 25);
        card.refuses("orderName", "수업 🎹");
        card.needs("customer.fullName");
        card.by("EASY_PAY").refuses(WALLET, "TOSSPAY");
        charge("ksnet").needs("productType");
        cancel("ksnet").by("MOBILE").refuses("amount", 100);
        cancel("ksnet").with("earlier", 8).passes();
        cancel("ksnet").with("earlier", 9).refuses("amount", 100);
        cancel("ksnet").with("days", 190).fails_on("paymentId");
    }

    #[test]
    fn kpn_takes_short_ids_and_only_a_range() {
        let card = payment("kpn");
        card.fits("paymentId", "a", 32);
        card.refuses(CARD_LIST, [2, 3]);
        card.by("MOBILE").needs("productType");
        card.by("EASY_PAY").refuses(WALLET, "NAVERPAY");
        key("kpn").needs("customer.fullName");
        key("kpn").refuses("offerPeriod.interval", "1m");
        schedule("kpn").needs("customer.name.full");
    }

    #[test]
    fn kakao_pay_is_only_a_wallet() {
        let wallet = payment("kakaopay");
        wallet.refuses("payMethod", "CARD");
        wallet.fits("orderName", "가", 100);
        wallet.refuses(WALLET_LIST, [2, 3]);
        wallet.refuses("windowType.pc", "POPUP");
        key("kakaopay").needs("issueName");
    }

    #[test]
    fn naver_pay_wants_items_new_ids_and_who_asked() {
        let (wallet, key) = (payment("naverpay"), key("naverpay"));
        wallet.needs("bypass.naverpay.productItems");
        let bare_item = wallet.with("bypass.naverpay.productItems", [json!({})]);
        bare_item.fails_on("bypass.naverpay.productItems.0.categoryType");
        wallet.refuses("orderName", "수업 외 2건");
        wallet.with("orderName", "제2 외국어 3개월").passes();
        wallet.refuses("totalAmount", 99);
        key.refuses("issueId", "used");
        key.with("displayAmount", 9_900).needs("currency");
        key.with("currency", "KRW").needs("displayAmount");
        cancel("naverpay").needs("requester");
        let deletion = check(
            &json!({ "requester": "ADMIN" }),
            key.channel.pg.key_deletion,
        );
        assert_eq!(deletion.unwrap_err().field, "reason");
    }

    #[test]
    fn toss_pay_takes_no_comma_and_wants_a_name_on_schedules() {
        payment("tosspay").refuses("orderName", "수업, 10회");
        payment("tosspay").refuses("orderName", " ");
        key("tosspay").needs("customer.customerId");
        key("tosspay").refuses("billingKeyMethod", "CARD");
        charge("tosspay").with("customer", Value::Null).passes();
        schedule("tosspay").needs("customer.name.full");
    }
}
