//! What support does to a subscription.

use super::form::{Field, Input};
use super::{Action, Basis, Outcome, Request, Screen, desk};
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::day_of;
use crate::domain::language::{Lang, say};
use crate::domain::messages::Complaint;
use crate::domain::money::Money;
use crate::domain::named_ids::ProductId;
use crate::flows::Error;
use crate::flows::subscriptions::plan_choices::{self, PlanChoice};
use crate::flows::subscriptions::plans::{self, Shown};
use crate::flows::subscriptions::{self, changes};
use crate::flows::support::billing_date;
use crate::http::pages::Word;
use crate::store::entities::subscription::Model;

/// Its time and amount, or that there is none.
pub(super) fn next_charge(lang: Lang, subscription: &Model) -> String {
    match subscription.renewal().next_charge() {
        Some((at, (plan, amount))) => format!(
            "{}, {}",
            lang.time(at),
            lang.money(Money::new(amount, plan.currency))
        ),
        None => lang.t("없음", "none").to_owned(),
    }
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, subscription) = (
        request.lang,
        subscriptions::find(request.app, request.id).await?,
    );
    let screen = match request.action {
        Action::ChangePlan => {
            let plans = plan_choices::of(request.app, request.id).await?;
            let name = |choice: &PlanChoice| {
                (
                    choice.plan.id.clone(),
                    format!(
                        "{} ({})",
                        choice.plan.name,
                        lang.money(Money::new(choice.plan.price, choice.plan.currency))
                    ),
                )
            };
            let field = Field::required(
                Word::ProductId,
                Input::Choice(plans.iter().map(name).collect()),
            );
            let choice = chosen(request, &plans);
            let basis = choice.as_ref().map_or(Basis::default(), |choice| Basis {
                amount: choice.due_now.unwrap_or(0),
                price: choice.catalogue_price,
            });
            Screen {
                basis,
                ..Screen::of([field]).will(choice.map(|choice| plan_effects(lang, choice)))
            }
        }
        Action::AddCoupon => Screen::of([Field::required(Word::Coupon, Input::Text)]),
        Action::MoveBillingDate => Screen::of([
            Field::required(Word::At, Input::Time).value(subscription.renews_at()),
            Field::reason(),
        ])
        .will(effects(request, &subscription).await),
        _ => Screen::of([Field::reason()]).will(effects(request, &subscription).await),
    };
    let people = desk::people(request, &subscription.customer_id, &subscription.learner_id).await?;
    Ok(screen.with(people).with([
        request.fact(Word::Product, &subscription.product.name),
        request.fact(Word::Status, subscription.status),
        request.fact(Word::PaidUntil, lang.time(subscription.current_period_end)),
        request.fact(Word::NextCharge, next_charge(lang, &subscription)),
    ]))
}

fn chosen<'a>(request: &Request<'_>, plans: &'a [PlanChoice]) -> Result<&'a PlanChoice, Error> {
    let found = plans
        .iter()
        .find(|choice| request.form.get("product_id") == Some(&choice.plan.id));
    found.ok_or_else(|| Error::invalid("product_id", Complaint::NotChosen))
}

fn plan_effects(lang: Lang, choice: &PlanChoice) -> Vec<String> {
    let (name, money) = (&choice.plan.name, |minor| {
        lang.money(Money::new(minor, choice.plan.currency))
    });
    let change = match choice.due_now.map(money) {
        Some(due) => say!(
            lang,
            "등록된 카드로 지금 {due}을 결제하고, 바로 {name} 요금제로 바꿉니다.",
            "The saved card is charged {due} now, and {name} starts at once."
        ),
        None => say!(
            lang,
            "다음 결제부터 {name} 요금제입니다. 지금은 결제하지 않습니다.",
            "It is {name} from the next charge. Nothing is charged now."
        ),
    };
    let next = choice.next_charge.map(|(at, amount)| {
        format!(
            "{}: {}, {}",
            lang.label(Word::NextCharge),
            lang.time(at),
            money(amount)
        )
    });
    [change].into_iter().chain(next).collect()
}

async fn effects(request: &Request<'_>, subscription: &Model) -> Result<Vec<String>, Error> {
    let (lang, now, mut after) = (request.lang, request.app.store.now(), subscription.clone());
    let (end, is_paid_up) = (
        lang.time(subscription.current_period_end),
        now < subscription.current_period_end,
    );
    let effect = match request.action {
        Action::Cancel => {
            after.cancel_at_period_end = true;
            match is_paid_up {
                true => say!(
                    lang,
                    "{end}까지 이용한 뒤 구독이 끝납니다. 환불은 하지 않습니다.",
                    "It ends at {end}, with no refund."
                ),
                false => lang
                    .t("구독이 바로 끝납니다.", "It ends at once.")
                    .to_owned(),
            }
        }
        Action::UndoCancel => {
            changes::check_has_card(request.app.store.reader(), subscription).await?;
            after.cancel_at_period_end = false;
            lang.t(
                "구독이 계속되고, 정기결제를 다시 시작합니다.",
                "It goes on, and is charged again.",
            )
            .to_owned()
        }
        Action::Pause => {
            after.status = SubscriptionStatus::Paused;
            say!(
                lang,
                "재개할 때까지 결제하지 않습니다. 결제한 기간은 {end}까지이고, 늘어나지 않습니다.",
                "Nothing is charged until it is resumed. The paid period still ends at {end}."
            )
        }
        Action::MoveBillingDate => {
            let at = request.form.time("at")?;
            after.clear_dunning();
            (after.current_period_end, after.waits_until) =
                (at, after.waits_until.filter(|&end| at < end));
            match (day_of(at) - day_of(subscription.renews_at())).num_days() {
                days @ 0.. => say!(
                    lang,
                    "결제일을 {days}일 늦춥니다. 늘어난 날은 무료입니다.",
                    "The billing day moves {days} days later, and those days are free."
                ),
                days => {
                    let days = -days;
                    say!(
                        lang,
                        "결제일을 {days}일 당깁니다. 무료로 준 날만 줄어듭니다.",
                        "The billing day moves {days} days earlier. Only free days are taken back."
                    )
                }
            }
        }
        _ => {
            changes::check_has_card(request.app.store.reader(), subscription).await?;
            (after.status, after.billing_stopped) = (SubscriptionStatus::Active, false);
            if request.action == Action::Resume && after.renews_at() < now {
                after.restart_period(now);
            }
            let overdue = after
                .renewal()
                .next_terms()
                .filter(|_| subscription.renews_at() <= now && !after.cancel_at_period_end);
            if let Some((plan, amount)) = overdue {
                let amount = lang.money(Money::new(amount, plan.currency));
                return Ok(vec![say!(
                    lang,
                    "등록된 카드로 지금 {amount}을 결제합니다.",
                    "The saved card is charged {amount} now."
                )]);
            }
            lang.t(
                "정기결제를 다시 시작합니다. 지금은 결제하지 않습니다.",
                "Billing starts again. Nothing is charged now.",
            )
            .to_owned()
        }
    };
    Ok(vec![
        effect,
        format!(
            "{}: {}",
            lang.label(Word::NextCharge),
            next_charge(lang, &after)
        ),
    ])
}

pub(super) async fn run(
    request: &Request<'_>,
    Basis {
        amount: due_now,
        price,
    }: Basis,
) -> Result<Outcome, Error> {
    let (&Request { app, id, form, .. }, case) = (request, &request.case());
    let (actor, reason) = (case.actor, Some(case.reason));
    match request.action {
        Action::MoveBillingDate => billing_date::move_to(app, case, id, form.time("at")?).await?,
        Action::Cancel => changes::cancel(app, actor, id, false, reason).await?,
        Action::UndoCancel => changes::undo_cancel(app, actor, id).await?,
        Action::Pause => changes::pause(app, actor, id, None, reason).await?,
        Action::AddCoupon => plans::add_coupon(app, actor, id, form.text("coupon")?, false).await?,
        Action::ChangePlan => {
            if let Some(upgrade) = plans::change_plan(
                app,
                actor,
                id,
                ProductId(form.text("product_id")?),
                Some(Shown { price, due_now }),
            )
            .await?
            {
                return Ok(Outcome::Order(upgrade.to_string()));
            }
        }
        action => {
            match action {
                Action::Resume => changes::resume(app, actor, id).await?,
                _ => changes::pay(app, actor, id).await?,
            }
            return Ok(Outcome::Charge(id.to_owned()));
        }
    }
    Ok(Outcome::Subscription(id.to_owned()))
}
