//! What a seller is owed for one day or month, and its payout. Amounts are in won.

use sea_orm::entity::prelude::*;

use crate::domain::calendar::Timestamp;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::Failure;
use crate::domain::months::Months;
use crate::domain::seller::{PayoutPeriod, SellerKind};
use crate::domain::statement::{Figure, StatementStatus};
use crate::domain::withholding::Withheld;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "statements")]
pub(crate) struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub seller_id: String,
    /// Rises by one for each seller.
    pub number: i32,
    /// For a month, its last.
    pub day: String,
    pub payout_period: PayoutPeriod,
    pub kind: SellerKind,
    pub status: StatementStatus,
    pub sales: i64,
    pub refunds: i64,
    pub gateway_fee: i64,
    pub platform_fee: i64,
    pub carried_in: i64,
    /// What later refunds have taken off it before it was paid. The next statement carries that in.
    pub set_off: i64,
    pub income_tax: i64,
    pub local_tax: i64,
    /// What is transferred.
    pub amount: i64,
    /// Numbers its payouts. Another is made only after one has definitely failed.
    pub attempt: i32,
    pub sent_at: Option<Timestamp>,
    /// Toss's id for the payout, or the bank transfer's reference.
    pub reference: Option<String>,
    /// The transfer sheet that it is on, or was paid from.
    pub sheet_id: Option<String>,
    /// Where it was sent, masked.
    pub account: Option<String>,
    /// On a due one: why Toss cannot pay it yet.
    pub failure: Option<Failure>,
    pub paid_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_by: String,
}

plain_entity!();

impl Model {
    pub(crate) const fn withheld(&self) -> Withheld {
        Withheld {
            income_tax: self.income_tax,
            local_tax: self.local_tax,
        }
    }

    /// What it takes off the seller's balance: its amount before tax.
    pub(crate) const fn pay(&self) -> i64 {
        self.amount + self.withheld().total()
    }

    /// The same statement at another `pay`, with the difference set off and its tax worked out anew.
    pub(crate) fn paying(&self, pay: i64) -> Self {
        let withheld = match self.kind {
            SellerKind::Freelancer => Withheld::from(pay),
            SellerKind::Business => Withheld::default(),
        };
        Self {
            set_off: self.set_off + self.pay() - pay,
            income_tax: withheld.income_tax,
            local_tax: withheld.local_tax,
            amount: pay - withheld.total(),
            ..self.clone()
        }
    }

    /// They add up to its amount. Only a freelancer's has the taxes.
    pub(crate) fn figures(&self) -> Vec<(Figure, i64)> {
        let mut figures = vec![
            (Figure::Sales, self.sales),
            (Figure::Refunds, -self.refunds),
            (Figure::GatewayFee, -self.gateway_fee),
            (Figure::PlatformFee, -self.platform_fee),
            (Figure::CarriedIn, self.carried_in),
            (Figure::SetOff, -self.set_off),
        ];
        if self.kind == SellerKind::Freelancer {
            figures.extend([
                (Figure::IncomeTax, -self.income_tax),
                (Figure::LocalTax, -self.local_tax),
            ]);
        }
        figures
    }

    pub(crate) fn file_name(&self) -> String {
        let seller = self.seller_id.replace(['@', '=', ':'], "_");
        format!("statement-{seller}-{}", self.day)
    }

    pub(crate) fn month(&self) -> Months {
        Months::of(self.day.parse().unwrap_or_default())
    }

    /// Its day or its month, in words.
    pub(crate) fn period(&self, lang: Lang) -> String {
        match self.payout_period {
            PayoutPeriod::Month => self.month().say(lang),
            PayoutPeriod::Day => self.day.parse::<Date>().unwrap_or_default().say(lang),
        }
    }
}
