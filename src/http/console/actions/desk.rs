//! The front desk: customers, their orders, and money that is taken by hand.

use sea_orm::EntityTrait;
use serde_json::{Value, json};

use super::form::{self, Choices, Field, Input, choices};
use super::{Action, NEW, Outcome, Request, Screen, products, version};
use crate::domain::language::{Phrase, say};
use crate::domain::messages::Failure;
use crate::domain::money::Money;
use crate::domain::payment::Method;
use crate::flows::cash_receipts::requests;
use crate::flows::support::{erase, offline, orders};
use crate::flows::{self, Error, cards, checkout};
use crate::http::api::{CustomerInput, OrderInput};
use crate::http::console::names::name_of;
use crate::http::extract::typed;
use crate::http::pages::Word;
use crate::store::entities::{customer, order};
use crate::store::{StoreError, queries, sql};

/// The payer, and the learner if that is someone else.
pub(super) async fn people(
    request: &Request<'_>,
    customer_id: &str,
    learner_id: &str,
) -> Result<Vec<(String, String)>, Error> {
    let mut facts = vec![request.fact(
        Word::Customer,
        name_of(&cards::customer(request.app, customer_id).await?),
    )];
    if learner_id != customer_id {
        facts.push(request.fact(
            Word::Learner,
            name_of(&cards::customer(request.app, learner_id).await?),
        ));
    }
    Ok(facts)
}

pub(super) async fn order_facts(
    request: &Request<'_>,
    order: &order::Model,
) -> Result<Vec<(String, String)>, Error> {
    let items = queries::items(request.app.store.reader(), [&order.id]).await?;
    let mut facts = people(request, &order.customer_id, &order.learner_id).await?;
    facts.extend([
        request.fact(Word::Product, order.name(&items)),
        request.fact(Word::Amount, order.total()),
    ]);
    Ok(facts)
}

/// Of a flow that answers with a resource's JSON.
pub(super) fn id_in(json: &str) -> Result<String, Error> {
    let id = json
        .parse::<Value>()
        .ok()
        .and_then(|made| Some(made.get("id")?.as_str()?.to_owned()));
    Ok(id.ok_or(StoreError::Missing("id"))?)
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let lang = request.lang;
    match request.action {
        Action::SaveCustomer => return customer_form(request).await,
        Action::MakeOrder => return order_form(request).await,
        Action::Erase => {
            let effect = lang.t("이름, 연락처와 등록된 카드를 지웁니다. 되돌릴 수 없습니다. 주문과 장부는 남습니다.", "Their name, contact details and cards are erased for good. Orders and the ledger stay.");
            let running =
                queries::running_subscriptions(request.app.store.reader(), request.id).await?;
            return Ok(Screen::of([Field::reason()])
                .will(erase::check(&running).map(|()| vec![effect.to_owned()]))
                .with(people(request, request.id, request.id).await?));
        }
        _ => {}
    }
    let order = request.app.order(&request.order_id()?).await?;
    let screen = match request.action {
        Action::OfflinePayment => {
            let methods = choices(lang, [Method::Transfer, Method::Cash, Method::CardTerminal]);
            let reference = Field::reference().hint(lang.t(
                "입금자명과 시각, 단말기 승인번호처럼 이 결제를 찾을 수 있는 값입니다. 결제마다 달라야 합니다.",
                "What finds it in your own records, such as the terminal's approval number. Each payment needs its own.",
            ));
            let fields = [
                Field::required(Word::Amount, Input::Number).value(order.amount),
                Field::required(Word::Method, Input::Choice(methods)),
                reference,
                Field::optional(Word::PaidAt, Input::Time),
                Field::reason(),
            ];
            let effects = offline_payment(request).and_then(|paid| {
                if paid.amount != order.amount {
                    let (paid, due) = (Money::new(paid.amount, order.currency), order.total());
                    return Err(Error::Conflict(Failure::WrongAmount { paid, due }));
                }
                let (amount, method) = (lang.money(order.total()), paid.method.say(lang));
                Ok(vec![say!(
                    lang,
                    "{method} {amount}을 받은 것으로 기록하고, 이용 권한을 지급합니다.",
                    "{amount} by {method} is recorded as received, and the access is granted."
                )])
            });
            Screen::of(fields).will(effects)
        }
        Action::RecordCashReceipt => {
            let effect = lang.t("따로 발급한 것으로 기록합니다. 이 결제에는 현금영수증을 자동으로 발급하지 않습니다.", "It is recorded as issued elsewhere, and hanbeon issues none for this payment.");
            Screen::of([Field::reference(), Field::reason()]).will(Ok(vec![effect.to_owned()]))
        }
        Action::FailOrder => {
            let effect = lang.t("결제사에 한 번 더 확인한 뒤 주문을 실패로 닫습니다. 나중에 돈이 들어오면 자동으로 환불합니다.", "After one more inquiry the order fails. Money that turns up later goes back.");
            Screen::of([Field::reference(), Field::reason()]).will(Ok(vec![effect.to_owned()]))
        }
        _ => Screen::of([]),
    };
    Ok(screen.with(order_facts(request, &order).await?))
}

fn offline_payment(request: &Request<'_>) -> Result<offline::OfflinePayment, Error> {
    let form = request.form;
    Ok(offline::OfflinePayment {
        method: form.choice("method")?,
        amount: request.amount()?,
        reference: request.reference()?,
        paid_at: form
            .get("paid_at")
            .map(|_| form.time("paid_at"))
            .transpose()?,
    })
}

async fn known_customer(request: &Request<'_>, id: &str) -> Result<Option<Value>, Error> {
    let known = customer::Entity::find_by_id(id)
        .one(request.app.store.reader())
        .await?;
    Ok(known.map(|row| json!({ "name": row.name, "phone": row.phone, "email": row.email, "level": row.level })))
}

async fn customer_form(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, known) = (
        request.lang,
        known_customer(request, request.id)
            .await?
            .unwrap_or_default(),
    );
    let text = |word| Field::optional(word, Input::Text).of(&known).private();
    let id = match request.id {
        NEW => Field::optional(Word::NewId, Input::Text).hint(lang.t(
            "앱의 회원 ID가 있으면 넣고, 없으면 비워 두세요.",
            "Their id in your app, if they have one.",
        )),
        _ => Field::required(Word::Version, Input::Hidden).value(version(&known)),
    };
    let phone = text(Word::Phone).hint(lang.t(
        "자녀에게 보호자의 번호를 넣으면, 보호자가 주문할 때 수강생으로 고를 수 있습니다.",
        "Give a child their parent's number, and the parent's orders can name them.",
    ));
    Ok(Screen::of([
        Field::required(Word::Name, Input::Text)
            .of(&known)
            .private(),
        phone,
        text(Word::Email),
        text(Word::Level),
        id,
    ]))
}

/// The customer, those whom they have paid for, and those with their phone number.
async fn learners(request: &Request<'_>, payer: &customer::Model) -> Result<Choices, Error> {
    let sql = "SELECT learner_id AS id FROM orders WHERE customer_id = ? UNION SELECT id FROM customers WHERE phone = ? LIMIT 50";
    let ids: Vec<sql::Id> = sql::rows(
        request.app.store.reader(),
        sql,
        [(&payer.id).into(), payer.phone.clone().into()],
    )
    .await?;
    let mut learners = vec![(payer.id.clone(), name_of(payer))];
    for sql::Id { id } in ids.into_iter().filter(|other| other.id != payer.id) {
        learners.push((
            id.clone(),
            name_of(&cards::customer(request.app, &id).await?),
        ));
    }
    Ok(learners)
}

fn new_order(request: &Request<'_>, values: &Value) -> Result<checkout::NewOrder, Error> {
    let get = |word: Word| values.get(word.as_str());
    let new = json!({
        "customer_id": request.id, "learner_id": get(Word::LearnerId), "items": [{ "product_id": get(Word::ProductId) }],
        "coupon": get(Word::Coupon), "expires_at": get(Word::ExpiresAt),
        "payment_request": (get(Word::PaymentRequest) == Some(&json!(true))).then(|| json!({})),
    });
    typed::<OrderInput>(new)?.checked(&request.app.config.pages)
}

async fn order_form(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, payer) = (
        request.lang,
        cards::customer(request.app, request.id).await?,
    );
    let fields = [
        Field::required(
            Word::ProductId,
            Input::Choice(products::named(request, |product| product.on_sale).await?),
        ),
        Field::required(
            Word::LearnerId,
            Input::Choice(learners(request, &payer).await?),
        )
        .value(&payer.id),
        Field::optional(Word::Coupon, Input::Text),
        Field::optional(Word::PaymentRequest, Input::Check).hint(lang.t(
            "결제 링크를 알림톡이나 문자로 보냅니다. 데스크에서 바로 받을 때는 끄세요.",
            "Sends the link by Alimtalk or text. Leave it off for a payment at the desk.",
        )),
        Field::optional(Word::ExpiresAt, Input::Time),
    ];
    let effects = async {
        let new = new_order(request, &form::values(&fields, request.form)?)?;
        let due = lang.money(checkout::quote(request.app, &request.actor, new).await?);
        let mut effects = form::changes(lang, &fields, request.form)?;
        effects.push(say!(
            lang,
            "{due}의 결제 대기 주문을 만듭니다. 같은 과목의 결제하지 않은 주문은 닫힙니다.",
            "An unpaid order of {due} is made. Any other that the learner has for its subject closes."
        ));
        Ok(effects)
    }
    .await;
    Ok(Screen::of(fields)
        .will(effects)
        .with(people(request, request.id, request.id).await?))
}

pub(super) async fn run(request: &Request<'_>, mut values: Value) -> Result<Outcome, Error> {
    let (
        &Request {
            app, id, action, ..
        },
        case,
    ) = (request, &request.case());
    match action {
        Action::SaveCustomer => {
            let id = request.saved_id("cus")?;
            request.check_unchanged(known_customer(request, &id).await?.as_ref())?;
            form::forget(&mut values, &[Word::NewId, Word::Version]);
            typed::<CustomerInput>(values)?
                .save(app, case.actor, id.clone())
                .await?;
            return Ok(Outcome::Made(action, format!("/console/customers/{id}")));
        }
        Action::MakeOrder => {
            let made = checkout::create(
                app,
                case.actor,
                &request.once()?,
                new_order(request, &values)?,
            )
            .await?;
            return Ok(Outcome::Made(
                action,
                format!("/console/orders/{}", id_in(&made)?),
            ));
        }
        Action::Erase => {
            return erase::erase(app, case, id)
                .await
                .map(|_| Outcome::Done(action));
        }
        Action::RecordCashReceipt => {
            requests::record_elsewhere(app, case, &request.order_id()?, &request.reference()?)
                .await?;
            return Ok(Outcome::Done(action));
        }
        Action::OfflinePayment => {
            offline::record(
                app,
                case,
                &[request.order_id()?],
                &offline_payment(request)?,
            )
            .await?
        }
        Action::FailOrder => {
            orders::fail(app, case, &request.order_id()?, &request.reference()?).await?
        }
        _ => flows::incidents::sync_now(app, case.actor, &request.order_id()?).await?,
    }
    Ok(Outcome::Order(id.to_owned()))
}
