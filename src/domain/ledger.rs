//! Double-entry postings. They are built from transfers alone, so none can be unbalanced.

use std::collections::BTreeMap;
use std::fmt;

use super::language::{Lang, Phrase};
use super::money::vat_within;
use super::payment::{Method, Provider};
use super::seller::SellerKind;
use super::text_enum::text_enum;
use super::withholding::{Withheld, WithheldTax};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Account {
    /// What a gateway has taken for us.
    Receivable(Provider),
    Bank,
    Cash,
    /// What the card companies owe for payments at the merchant's own terminal.
    CardTerminal,
    /// What Toss has settled and keeps for payouts.
    TossBalance,
    /// Taxable sales, without their VAT.
    Revenue,
    TaxFreeRevenue,
    Vat,
    /// What gateways charge, less what is passed on to sellers.
    Fees,
    /// Freelancers' shares of our own sales.
    InstructorCosts,
    /// What was withheld from them, until it is paid to the tax office.
    Withheld(WithheldTax),
    /// What a seller is owed.
    Seller(String),
    /// Money that was taken and has not been granted.
    RefundsOwed,
}

impl Account {
    /// Those that hold the merchant's money.
    pub(crate) const OF_MONEY: [Self; 6] = [
        Self::Bank,
        Self::Cash,
        Self::CardTerminal,
        Self::TossBalance,
        Self::Receivable(Provider::PortOne),
        Self::Receivable(Provider::Toss),
    ];

    /// By the name that it is stored under.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let others = [
            Self::Revenue,
            Self::TaxFreeRevenue,
            Self::Vat,
            Self::Fees,
            Self::InstructorCosts,
            Self::RefundsOwed,
            Self::Withheld(WithheldTax::Income),
            Self::Withheld(WithheldTax::Local),
        ];
        let seller = name
            .strip_prefix("seller:")
            .map(|id| Self::Seller(id.to_owned()));
        (Self::OF_MONEY.into_iter().chain(others).chain(seller))
            .find(|account| account.to_string() == name)
    }

    /// Where the money is that `provider` took by `method`.
    pub(crate) const fn holding(provider: Provider, method: Method) -> Self {
        match (provider, method) {
            (Provider::Bank, Method::Cash) => Self::Cash,
            (Provider::Bank, Method::CardTerminal) => Self::CardTerminal,
            (Provider::Bank, _) => Self::Bank,
            _ => Self::Receivable(provider),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bank => f.write_str("bank"),
            Self::Cash => f.write_str("cash"),
            Self::CardTerminal => f.write_str("receivable:card_terminal"),
            Self::Receivable(provider) => write!(f, "receivable:{provider}"),
            Self::Revenue => f.write_str("revenue"),
            Self::TaxFreeRevenue => f.write_str("revenue_tax_free"),
            Self::Fees => f.write_str("fees"),
            Self::Vat => f.write_str("vat"),
            Self::Seller(id) => write!(f, "seller:{id}"),
            Self::RefundsOwed => f.write_str("refunds_owed"),
            Self::TossBalance => f.write_str("balance:toss"),
            Self::InstructorCosts => f.write_str("instructor_costs"),
            Self::Withheld(tax) => write!(f, "withheld:{tax}"),
        }
    }
}

impl Phrase for Account {
    /// A Korean bookkeeper's name for it.
    fn say(&self, lang: Lang) -> String {
        let korean = match self {
            Self::Receivable(provider) => &format!("미수금({})", provider.say(lang)),
            Self::Bank => "보통예금",
            Self::Cash => "현금",
            Self::CardTerminal => "미수금(카드 단말기)",
            Self::TossBalance => "예치금(토스페이먼츠 잔액)",
            Self::Revenue => "과세 매출",
            Self::TaxFreeRevenue => "면세 매출",
            Self::Vat => "부가세예수금",
            Self::Fees => "지급수수료",
            Self::InstructorCosts => "강사료",
            Self::Withheld(tax) => &format!("예수금({})", tax.say(lang)),
            Self::Seller(id) => &format!("미지급금({id})"),
            Self::RefundsOwed => "미지급금(환불 예정)",
        };
        lang.t(korean, &self.to_string()).to_owned()
    }
}

text_enum! {
    pub(crate) enum PostingKind {
        /// Money that was taken and is not granted, or not yet.
        Capture = "capture" => ["결제 수령", "capture"],
        Sale = "sale" => ["매출", "sale"],
        Refund = "refund" => ["환불", "refund"],
        /// Undoes a sale or capture whose deposit the bank took back.
        Reversal = "reversal" => ["입금 취소", "reversal"],
        /// A gateway paid into our bank account.
        Deposit = "deposit" => ["정산 입금", "deposit"],
        /// A statement's fees.
        Commission = "commission" => ["수수료", "commission"],
        Payout = "payout" => ["판매자 지급", "payout"],
        /// Withheld tax was paid to the tax office.
        TaxPayment = "tax_payment" => ["원천세 납부", "tax payment"],
        /// The merchant moved money between their own accounts.
        Movement = "movement" => ["자금 이동", "movement"],
    }
}

/// An item's part of an order's amount.
#[derive(Clone, Debug)]
pub(crate) struct Share {
    pub amount: i64,
    pub tax_free: bool,
    pub seller: Option<(String, SellerKind)>,
}

/// Debits are positive and credits negative.
#[derive(Debug)]
pub(crate) struct Posting {
    kind: PostingKind,
    lines: BTreeMap<Account, i64>,
}

impl Posting {
    fn new(kind: PostingKind) -> Self {
        Self {
            kind,
            lines: BTreeMap::new(),
        }
    }

    fn transfer(mut self, debit: &Account, credit: Account, amount: i64) -> Self {
        *self.lines.entry(debit.clone()).or_default() += amount;
        *self.lines.entry(credit).or_default() -= amount;
        self
    }

    /// Credits whoever earns `shares`, or with a `sign` of -1 takes that back.
    fn earn(mut self, source: &Account, shares: &[Share], sign: i64) -> Self {
        let mut taxable = 0;
        for share in shares {
            let own = if share.tax_free {
                Account::TaxFreeRevenue
            } else {
                Account::Revenue
            };
            let earner = match &share.seller {
                Some((id, SellerKind::Business)) => Account::Seller(id.clone()),
                Some((id, SellerKind::Freelancer)) => {
                    self = self.transfer(
                        &Account::InstructorCosts,
                        Account::Seller(id.clone()),
                        sign * share.amount,
                    );
                    own
                }
                None => own,
            };
            if earner == Account::Revenue {
                taxable += share.amount;
            }
            self = self.transfer(source, earner, sign * share.amount);
        }
        self.transfer(&Account::Revenue, Account::Vat, sign * vat_within(taxable))
    }

    pub(crate) fn capture(provider: Provider, amount: i64) -> Self {
        Self::new(PostingKind::Capture).transfer(
            &Account::Receivable(provider),
            Account::RefundsOwed,
            amount,
        )
    }

    pub(crate) fn sale(source: &Account, shares: &[Share]) -> Self {
        Self::new(PostingKind::Sale).earn(source, shares, 1)
    }

    /// Returns money that was never granted.
    pub(crate) fn return_owed(source: Account, amount: i64) -> Self {
        Self::new(PostingKind::Refund).transfer(&Account::RefundsOwed, source, amount)
    }

    /// Books the difference between a sale `before` and `after` a refund. VAT is thus rounded on
    /// what remains, and any series of refunds leaves no won of it behind.
    pub(crate) fn refund(source: &Account, before: &[Share], after: &[Share]) -> Self {
        Self::new(PostingKind::Refund)
            .earn(source, before, -1)
            .earn(source, after, 1)
    }

    /// The gateway paid `gross`, less its `fee`, into `account`.
    pub(crate) fn deposit(provider: Provider, account: &Account, gross: i64, fee: i64) -> Self {
        Self {
            kind: PostingKind::Deposit,
            ..Self::movement(Account::Receivable(provider), account, gross, fee)
        }
    }

    /// `gross` left `from`, and reached `to` less `fee`.
    pub(crate) fn movement(from: Account, to: &Account, gross: i64, fee: i64) -> Self {
        Self::new(PostingKind::Movement)
            .transfer(to, from, gross)
            .transfer(&Account::Fees, to.clone(), fee)
    }

    /// A business bears the gateway's fee, and the platform's is a taxable sale of ours. A freelancer's
    /// fees only lower their share.
    pub(crate) fn commission(
        seller: &Account,
        kind: SellerKind,
        gateway_fee: i64,
        platform_fee: i64,
    ) -> Self {
        let posting = Self::new(PostingKind::Commission);
        if kind == SellerKind::Freelancer {
            return posting.transfer(seller, Account::InstructorCosts, gateway_fee + platform_fee);
        }
        let earned = Share {
            amount: platform_fee.abs(),
            tax_free: false,
            seller: None,
        };
        posting.transfer(seller, Account::Fees, gateway_fee).earn(
            seller,
            &[earned],
            platform_fee.signum(),
        )
    }

    pub(crate) fn payout(
        seller: &Account,
        source: Account,
        amount: i64,
        withheld: Withheld,
    ) -> Self {
        Self::new(PostingKind::Payout)
            .transfer(seller, source, amount)
            .transfer(
                seller,
                Account::Withheld(WithheldTax::Income),
                withheld.income_tax,
            )
            .transfer(
                seller,
                Account::Withheld(WithheldTax::Local),
                withheld.local_tax,
            )
    }

    pub(crate) fn tax_payment(tax: WithheldTax, amount: i64) -> Self {
        Self::new(PostingKind::TaxPayment).transfer(&Account::Withheld(tax), Account::Bank, amount)
    }

    pub(crate) fn reversed(mut self) -> Self {
        self.lines
            .values_mut()
            .for_each(|amount| *amount = -*amount);
        Self {
            kind: PostingKind::Reversal,
            ..self
        }
    }

    pub(crate) const fn kind(&self) -> PostingKind {
        self.kind
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = (&Account, i64)> {
        self.lines
            .iter()
            .map(|(account, &amount)| (account, amount))
            .filter(|&(_, amount)| amount != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GATEWAY: Account = Account::Receivable(Provider::PortOne);

    fn own(amount: i64) -> Share {
        Share {
            amount,
            tax_free: false,
            seller: None,
        }
    }

    #[test]
    fn vat_is_booked_only_on_the_merchant_s_own_taxable_items() {
        let shares = [
            own(11_000),
            Share {
                tax_free: true,
                ..own(5_000)
            },
            Share {
                seller: Some(("kim".into(), SellerKind::Business)),
                ..own(22_000)
            },
        ];
        let sale = Posting::sale(&GATEWAY, &shares);
        let lines: Vec<_> = sale
            .lines()
            .map(|(account, amount)| format!("{account} {amount}"))
            .collect();
        assert_eq!(
            lines,
            [
                "receivable:portone 38000",
                "revenue -10000",
                "revenue_tax_free -5000",
                "vat -1000",
                "seller:kim -22000"
            ]
        );
    }

    #[test]
    fn refunds_of_one_won_each_leave_nothing_in_any_account() {
        let mut postings = vec![Posting::sale(&GATEWAY, &[own(100)])];
        postings.extend(
            (1..=100).map(|left| Posting::refund(&GATEWAY, &[own(left)], &[own(left - 1)])),
        );
        let mut balances = BTreeMap::<&Account, i64>::new();
        for (account, amount) in postings.iter().flat_map(Posting::lines) {
            *balances.entry(account).or_default() += amount;
        }
        assert_eq!(balances.into_values().collect::<Vec<_>>(), [0, 0, 0]);
    }
}
