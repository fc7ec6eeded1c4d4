//! Refunds, and what a person does about one that has stalled.

use super::form::{Field, Input, choices};
use super::{Action, Outcome, Request, Screen, desk};
use crate::domain::actor::Role;
use crate::domain::language::{Phrase, say};
use crate::domain::messages::{ActorName, Complaint, Failure, GoesWith};
use crate::domain::money::{Money, split};
use crate::domain::payment::Method;
use crate::domain::product::order_type;
use crate::domain::refund::RefundStatus;
use crate::flows::refunds::request::{self as asked, Mode, NewRefund};
use crate::flows::refunds::stalled;
use crate::flows::{self, Error};
use crate::gateways::capabilities;
use crate::http::pages::Word;
use crate::steps::quotes::{ItemQuote, ItemState};
use crate::store::entities::{order, refund};
use crate::store::queries;

/// The choice of an item that stands for them all.
const ALL_ITEMS: &str = "*";

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    if !matches!(request.action, Action::Refund | Action::RefundByPolicy) {
        return of_stalled(request).await;
    }
    let (lang, order) = (request.lang, request.app.order(&request.order_id()?).await?);
    let (payment, quotes) = asked::quote(request.app, &order.id).await?;
    let mut earlier = queries::refunds(request.app.store.reader(), &order.id).await?;
    earlier.retain(|refund| refund.status != RefundStatus::Failed);
    let is_by_hand = payment
        .as_ref()
        .is_some_and(|payment| !capabilities::of(payment.gateway).answers);
    let mut needs_account = payment.is_some_and(|payment| payment.method == Method::VirtualAccount);

    let mut screen = if request.action == Action::Refund {
        Screen::of(manual_fields(request, &quotes))
            .will(manual_effects(request, &order, &quotes, &earlier))
            .resting_on(quotes.iter().map(|quoted| quoted.left).sum())
    } else {
        let quoted = quotes
            .iter()
            .find(|quoted| request.form.get("product_id") == Some(&quoted.item.product.id));
        let quoted = quoted.ok_or(Error::NotFound("item"))?;
        needs_account |= quoted.links_a_deposit();
        Screen::of([Field::required(Word::ProductId, Input::Hidden).value(&quoted.item.product.id)])
            .will(policy_effects(request, &order, quoted))
            .resting_on(quoted.quote.as_ref().map_or(0, |quote| quote.amount))
    };
    if let Some(Ok(effects)) = screen.effects.as_mut().filter(|_| is_by_hand) {
        effects.push(lang.t("직접 받은 결제라서 돈이 자동으로 나가지 않습니다. 직접 돌려준 뒤 기록해야 합니다.", "No gateway took this payment, so no money is sent. Pay it back yourself, and record that.").to_owned());
    }
    screen.fields.extend(
        Field::bank_account(true)
            .into_iter()
            .filter(|_| needs_account),
    );
    let left = |quoted: &ItemQuote| {
        let name = &quoted.item.product.name;
        (
            say!(lang, "남은 금액: {name}", "Left of {name}"),
            lang.money(Money::new(quoted.left, order.currency)),
        )
    };
    let made = |refund: &refund::Model| {
        (
            format!(
                "{} {}",
                lang.time(refund.created_at),
                lang.label(Word::Refunds)
            ),
            lang.money(refund.total()),
        )
    };
    Ok(screen
        .with(desk::order_facts(request, &order).await?)
        .with(quotes.iter().map(left))
        .with(earlier.iter().map(made)))
}

fn manual_fields(request: &Request<'_>, quotes: &[ItemQuote]) -> Vec<Field> {
    let lang = request.lang;
    let items = quotes.iter().map(|quoted| {
        (
            quoted.item.product.id.clone(),
            quoted.item.product.name.clone(),
        )
    });
    let items = items.chain([(
        ALL_ITEMS.to_owned(),
        lang.t("모든 상품", "All of them").to_owned(),
    )]);
    let endings = [
        (Word::No, lang.t("그대로 둡니다", "It stays")),
        (Word::Yes, lang.t("회수합니다", "It ends")),
    ];
    let access = Field::optional(
        Word::EndAccess,
        Input::Choice(
            endings
                .map(|(value, text)| (value.to_string(), text.to_owned()))
                .into(),
        ),
    );
    let fields = [
        Some(Field::required(Word::Amount, Input::Number)),
        (quotes.len() > 1)
            .then(|| Field::optional(Word::ProductId, Input::Choice(items.collect()))),
        Some(access.hint(lang.t(
            "고르지 않으면 그대로 둡니다. 남은 금액을 모두 환불할 때는 꼭 골라야 합니다.",
            "Without a choice it stays. A refund of all that is left needs one.",
        ))),
        Some(Field::reason()),
    ];
    fields.into_iter().flatten().collect()
}

fn chosen_item<'a>(request: &Request<'a>) -> Option<&'a str> {
    request.form.get("product_id").filter(|&id| id != ALL_ITEMS)
}

fn ends_access(request: &Request<'_>) -> bool {
    request.form.get("end_access") == Some(Word::Yes.as_str())
}

fn manual_effects(
    request: &Request<'_>,
    order: &order::Model,
    quotes: &[ItemQuote],
    earlier: &[refund::Model],
) -> Result<Vec<String>, Error> {
    let (lang, amount, money) = (request.lang, request.amount()?, |minor| {
        Money::new(minor, order.currency)
    });
    let chosen: Vec<_> = quotes
        .iter()
        .filter(|quoted| chosen_item(request).is_none_or(|id| id == quoted.item.product.id))
        .collect();
    let left: Vec<_> = chosen.iter().map(|quoted| quoted.left).collect();
    let (all, is_owned) = (left.iter().sum(), |quoted: &ItemQuote| {
        quoted.state == ItemState::Owned
    });
    if amount > all {
        return Err(Error::Conflict(Failure::OverWhatIsLeft {
            left: money(all),
        }));
    } else if amount == all
        && request.form.get("end_access").is_none()
        && chosen.iter().any(|quoted| is_owned(quoted))
    {
        return Err(Error::invalid("end_access", Complaint::AccessUndecided));
    } else if ends_access(request) && quotes.len() > 1 && request.form.get("product_id").is_none() {
        return Err(Error::invalid("product_id", Complaint::WhoseAccess));
    }
    cap(request).map_or(Ok(()), |cap| asked::check_cap(order, earlier, amount, cap))?;
    let mut effects = Vec::new();
    for twin in earlier.iter().filter(|refund| refund.amount == amount) {
        let (same, at, by) = (
            lang.money(twin.total()),
            lang.time(twin.created_at),
            ActorName(&twin.created_by).say(lang),
        );
        effects.push(say!(lang, "주의: 같은 금액({same})의 환불이 이미 있습니다({at}, {by}). 계속하면 한 번 더 환불됩니다.", "Warning: {same} was refunded already, at {at} by {by}. This would be a second refund."));
    }
    for (quoted, share) in chosen.iter().zip(split(amount, &left)) {
        let (name, share) = (&quoted.item.product.name, lang.money(money(share)));
        effects.push(match (is_owned(quoted), ends_access(request)) {
            (true, true) => say!(
                lang,
                "{name}: {share}을 환불하고, 이용 권한을 회수합니다.",
                "{name}: {share} goes back, and its access ends."
            ),
            (true, false) => say!(
                lang,
                "{name}: {share}을 환불합니다. 이용 권한은 그대로입니다.",
                "{name}: {share} goes back. Its access stays."
            ),
            (false, _) => say!(
                lang,
                "{name}: {share}을 환불합니다.",
                "{name}: {share} goes back."
            ),
        });
        for linked in quoted.linked.iter().filter(|_| ends_access(request)) {
            let name = &linked.product.name;
            effects.push(say!(
                lang,
                "여기에 이어 산 {name}도 환불 없이 끝납니다.",
                "{name}, which rests on it, ends too, with no refund."
            ));
        }
    }
    match (&order.subscription_id, ends_access(request)) {
        (None, _) => {}
        (_, true) if order.order_type == order_type::UPGRADE => {
            effects.push(lang.label(GoesWith::UndoesUpgrade))
        }
        (_, true) => effects.push(lang.label(GoesWith::EndsSubscription)),
        (_, false) => effects.push(
            lang.t(
                "구독은 해지되지 않고, 정기결제도 계속됩니다.",
                "The subscription is not cancelled, and goes on renewing.",
            )
            .to_owned(),
        ),
    }
    Ok(effects)
}

fn policy_effects(
    request: &Request<'_>,
    order: &order::Model,
    quoted: &ItemQuote,
) -> Result<Vec<String>, Error> {
    let (lang, quote) = (
        request.lang,
        quoted
            .quote
            .as_ref()
            .map_err(|why| Error::Conflict(why.clone()))?,
    );
    let (name, amount) = (
        &quoted.item.product.name,
        lang.money(Money::new(quote.amount, order.currency)),
    );
    let own = [
        say!(
            lang,
            "{name}: {amount}을 환불하고, 이용 권한을 회수합니다.",
            "{name}: {amount} goes back, and its access ends."
        ),
        quote.arithmetic.say(lang),
    ];
    Ok(own
        .into_iter()
        .chain(
            quoted
                .consequences(order)
                .into_iter()
                .map(|also| lang.label(also)),
        )
        .collect())
}

async fn of_stalled(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, refund) = (
        request.lang,
        flows::refunds::find(request.app, request.id).await?,
    );
    let payments = queries::payments(request.app.store.reader(), &refund.order_id).await?;
    let payment = payments
        .iter()
        .find(|payment| payment.id == refund.payment_id);
    let paid_by = payment.map(|payment| payment.method);
    let amount = lang.money(refund.total());
    let (fields, effect) = match request.action {
        Action::RetryRefund => {
            let account = Field::bank_account(false)
                .into_iter()
                .filter(|_| paid_by == Some(Method::VirtualAccount));
            (
                account.collect(),
                say!(
                    lang,
                    "결제사에 {amount} 환불을 다시 요청합니다.",
                    "The gateway is asked again to refund {amount}."
                ),
            )
        }
        Action::RecordTransfer => {
            let methods = [Method::Transfer, Method::Cash]
                .into_iter()
                .chain(paid_by.filter(|&method| method == Method::CardTerminal));
            let method = Field::required(Word::Method, Input::Choice(choices(lang, methods)))
                .value(Method::Transfer);
            (
                vec![method, Field::reference()],
                say!(
                    lang,
                    "{amount}을 직접 돌려준 것으로 기록합니다. 돈을 보내지는 않습니다.",
                    "{amount} is recorded as paid back by you. No money is sent."
                ),
            )
        }
        _ => (
            vec![Field::reason()],
            say!(
                lang,
                "{amount}을 환불하지 않기로 하고, 멈춘 이용 권한을 되돌립니다.",
                "{amount} is not refunded, and any frozen access comes back."
            ),
        ),
    };
    let order = request.app.order(&refund.order_id).await?;
    let why = refund
        .failure
        .as_ref()
        .map(|why| request.fact(Word::Failure, why));
    let has_nobody_to_ask = request.action == Action::RetryRefund
        && payment.is_some_and(|payment| !capabilities::of(payment.gateway).answers);
    let effects = match refund.failure.clone().filter(|_| has_nobody_to_ask) {
        Some(why) => Err(Error::Conflict(why)),
        None => Ok(vec![effect]),
    };
    Ok(Screen::of(fields)
        .will(effects)
        .with(desk::order_facts(request, &order).await?)
        .with(why))
}

/// Bounds the order's manual refunds together, in won.
fn cap(request: &Request<'_>) -> Option<i64> {
    (request.visit.operator.role == Role::Support)
        .then_some(request.app.config.console.support_refund_cap.into())
}

/// `shown` is the policy's quote, or for a manual refund what was left of the order.
pub(super) async fn run(request: &Request<'_>, shown: i64) -> Result<Outcome, Error> {
    let Request {
        app,
        actor,
        id,
        form,
        ..
    } = request;
    let account = form.bank_account()?;
    match request.action {
        Action::RetryRefund => {
            let refund = flows::refunds::find(app, id).await?;
            if account.is_some()
                && cap(request)
                    .is_some_and(|cap| refund.sealed_account.is_some() || refund.amount > cap)
            {
                return Err(Error::Conflict(Failure::AccountOverCap));
            }
            stalled::retry(app, actor, id, account).await?;
        }
        Action::RecordTransfer => {
            stalled::record_transfer(app, actor, id, request.reference()?, form.choice("method")?)
                .await?
        }
        Action::WithdrawRefund => stalled::withdraw(app, actor, id, request.case().reason).await?,
        action => {
            let mode = match action {
                Action::RefundByPolicy => Mode::Policy {
                    expected_amount: Some(shown),
                },
                _ => Mode::Manual {
                    amount: request.amount()?,
                    end_access: ends_access(request),
                    cap: cap(request),
                    expected_left: Some(shown),
                },
            };
            let new = NewRefund {
                mode,
                product_id: chosen_item(request).map(str::to_owned),
                reason: form.get("reason").map(str::to_owned),
                account,
            };
            return Outcome::of_refund(
                &asked::open(app, actor, &request.once()?, &request.order_id()?, new).await?,
            );
        }
    }
    Ok(Outcome::Refund((*id).to_owned()))
}
