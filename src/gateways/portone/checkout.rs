//! The argument of the browser SDK's `requestPayment` or `requestIssueBillingKey`. One form serves
//! both a phone and a PC, since the server that hands it out cannot know which will open it.

use serde_json::{Value, json};

use super::channel::Contract;
use super::pg::{OfferPeriod, Quirk};
use super::{PortOne, without_nulls};
use crate::domain::calendar::{Timestamp, in_seoul, months_after};
use crate::domain::ids::OrderId;
use crate::domain::installments::{Installments, MONTHS};
use crate::domain::money::Currency;
use crate::domain::payment::Method;
use crate::gateways::Sale;

impl PortOne {
    pub(super) fn browser_request(&self, sale: &Sale<'_>) -> Value {
        let contract = self.contract(sale.route);
        let customer = contract.customer(&sale.buyer);
        let mut request = match sale.every_months {
            Some(months) => key_request(&contract, sale, months),
            None => payment_request(&contract, sale),
        };
        let shared = [
            ("storeId", json!(self.store_id)),
            (
                "channelKey",
                json!(
                    contract
                        .channel
                        .or(self.channels.first())
                        .map(|channel| &channel.key)
                ),
            ),
            (
                "customer",
                json!({
                    "customerId": customer.id, "fullName": customer.name, "phoneNumber": customer.phone, "email": customer.email,
                }),
            ),
            ("appScheme", json!(sale.app_url())),
            ("noticeUrls", json!([self.notice_url])),
        ];
        if let Some(fields) = request.as_object_mut() {
            fields.extend(shared.map(|(name, value)| (name.to_owned(), value)));
        }
        without_nulls(request)
    }
}

fn payment_request(contract: &Contract<'_>, sale: &Sale<'_>) -> Value {
    let installment = installment(contract, sale);
    let account_expiry = sale
        .account_due()
        .map(|due| json!({ "dueDate": whole_seconds(due) }));
    json!({
        "paymentId": sale.order_id,
        "orderName": contract.rules.order_name.name_of(sale),
        "totalAmount": sale.amount.minor(),
        "taxFreeAmount": contract.tax_free_amount(sale),
        "currency": sale.amount.currency(),
        "payMethod": pay_method(sale.method),
        "card": installment.as_ref().filter(|_| sale.method == Method::Card).map(|plan| json!({ "installment": plan })),
        "easyPay": easy_pay(contract, sale.method, installment.as_ref()),
        "virtualAccount": account_expiry.map(|expiry| json!({ "accountExpiry": expiry })),
        "bypass": bypass(contract, sale),
    })
}

fn key_request(contract: &Contract<'_>, sale: &Sale<'_>, months: u16) -> Value {
    let issue_id = if contract.rules.has(Quirk::FreshIssueId) {
        OrderId::random()
    } else {
        sale.order_id.clone()
    };
    // Naver Pay takes the amount and its currency together or not at all.
    let shown = Some(sale.amount).filter(|amount| amount.minor() > 0);
    json!({
        "billingKeyMethod": pay_method(sale.method),
        "easyPay": easy_pay(contract, sale.method, None),
        "issueId": issue_id,
        "issueName": contract.rules.order_name.name_of(sale),
        "displayAmount": shown.map(|amount| amount.minor()),
        "currency": shown.map(|amount| amount.currency()),
        "offerPeriod": offer_period(contract.rules.offer_period, sale.created_at, months),
    })
}

const fn pay_method(method: Method) -> &'static str {
    match method {
        Method::Transfer => "TRANSFER",
        Method::VirtualAccount => "VIRTUAL_ACCOUNT",
        _ if method.wallet_code().is_some() => "EASY_PAY",
        _ => "CARD",
    }
}

fn easy_pay(contract: &Contract<'_>, method: Method, installment: Option<&Value>) -> Option<Value> {
    // Stored money would also need the buyer's cash receipt details in the request.
    let by_card = contract.rules.has(Quirk::WalletFunding) && method != Method::KakaoPay;
    Some(json!({
        "easyPayProvider": method.wallet_code()?,
        "availablePayMethods": by_card.then_some(["CARD"]),
        "installment": installment,
    }))
}

/// An offer that the PG cannot be told of is left to its window.
fn installment(contract: &Contract<'_>, sale: &Sale<'_>) -> Option<Value> {
    let months = match sale.plan()? {
        Installments::Fixed(months) => json!({ "fixedMonth": months }),
        Installments::UpTo(most) if contract.rules.listed_installments.contains(&sale.method) => {
            let months: Vec<_> = [0].into_iter().chain(*MONTHS.start()..=most).collect();
            json!({ "availableMonthList": months })
        }
        Installments::UpTo(_) => return None,
    };
    Some(json!({ "monthOption": months }))
}

fn offer_period(form: OfferPeriod, from: Timestamp, months: u16) -> Option<Value> {
    match (form, months) {
        (OfferPeriod::Omitted, _) => None,
        (OfferPeriod::Interval | OfferPeriod::MonthOrYear, 12) => Some(json!({ "interval": "1y" })),
        (OfferPeriod::Interval, _) | (OfferPeriod::MonthOrYear, 1) => {
            Some(json!({ "interval": format!("{months}m") }))
        }
        (OfferPeriod::Range | OfferPeriod::MonthOrYear, _) => {
            let to = months_after(from, months.into())?;
            Some(json!({ "range": { "from": whole_seconds(from), "to": whole_seconds(to) } }))
        }
    }
}

/// What PortOne passes on to the PG unread.
fn bypass(contract: &Contract<'_>, sale: &Sale<'_>) -> Option<Value> {
    let rules = contract.rules;
    if rules.has(Quirk::ItemList) {
        let [category_type, category_id] = &contract.channel?.naver_category;
        let item = |&(id, name): &(&str, &str)| {
            json!({
                "categoryType": category_type, "categoryId": category_id, "uid": id, "name": rules.order_name.fit(name, 1), "count": 1,
            })
        };
        let items: Vec<_> = sale.items.iter().map(item).collect();
        return Some(json!({ "naverpay": { "productItems": items } }));
    }
    let is_small = sale.amount.currency() == Currency::KRW && sale.amount.minor() < 1_000;
    (rules.has(Quirk::OptInBelow1000) && is_small).then(|| {
        json!({
            "inicis_v2": { "acceptmethod": ["below1000"], "P_RESERVED": ["below1000=Y"] },
        })
    })
}

/// In Seoul's time, as PortOne's examples have it. Whether a PG takes fractions is unconfirmed.
fn whole_seconds(time: Timestamp) -> String {
    format!("{}+09:00", in_seoul(time).format("%Y-%m-%dT%H:%M:%S"))
}
