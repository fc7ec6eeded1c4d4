//! A subscriber moves to another plan, having seen what that costs.

use axum::extract::Path;
use axum::response::Redirect;
use maud::{Markup, html};

use super::outcome::Action;
use super::subscriptions::own_subscription;
use super::visitor::Visitor;
use crate::domain::actor::Actor;
use crate::domain::language::Lang;
use crate::domain::money::{MAX_AMOUNT, Money};
use crate::domain::named_ids::ProductId;
use crate::domain::sale_terms;
use crate::flows::subscriptions::plan_choices::{self, PlanChoice};
use crate::flows::subscriptions::plans::{self, Shown};
use crate::http::State;
use crate::http::pages::form::Form;
use crate::http::pages::{Page, Word, contract, layout};
use crate::store::entities::subscription;

pub(super) async fn show(app: State, lang: Lang, visitor: Visitor, Path(id): Path<String>) -> Page {
    visitor.check_is_customer()?;
    let subscription = own_subscription(&app, &visitor, &id).await?;
    let learner =
        contract::learner_name(&app, lang, &visitor.customer_id, &subscription.learner_id).await?;
    let choices = plan_choices::of(&app, &id).await?;
    let title = lang.t("요금제 변경", "Change plan");
    let body = html! {
        h1 { (title) }
        p.hint { (learner) " · " (lang.t("지금 요금제: ", "Your plan: ")) (subscription.product.name) }
        @for choice in &choices { (card(lang, &subscription, choice)) }
        @if choices.is_empty() { p { (lang.t("지금은 바꿀 수 있는 요금제가 없습니다.", "There is no other plan to move to.")) } }
        (super::back(lang))
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}

fn card(lang: Lang, subscription: &subscription::Model, choice: &PlanChoice) -> Markup {
    let (plan, is_current) = (&choice.plan, choice.plan.id == subscription.product.id);
    let money = |minor| layout::amount(lang, Money::new(minor, plan.currency));
    html! { section.card {
        h2 { (plan.name) }
        dl.bill {
            @if plan.lessons > 0 { dt { (lang.label(Word::Lessons)) } dd { (plan.lessons) (lang.t("회", "")) } }
            dt { (lang.t("요금", "Price")) } dd { (money(plan.price)) " / " (lang.months(plan.interval_months.into())) }
            dt { (lang.t("적용일", "Takes effect")) }
            dd { @if choice.due_now.is_some() { (lang.t("지금 바로", "At once")) } @else { (lang.day(subscription.renews_at())) } }
            @if let Some((at, amount)) = choice.next_charge { dt { (lang.label(Word::NextCharge)) } dd { (lang.day(at)) br; (money(amount)) } }
            @if let Some(lessons) = choice.lessons_now.filter(|&lessons| lessons > 0) { dt { (lang.t("이번 기간에 늘어나는 수업", "Lessons added to this period")) } dd { (lessons) (lang.t("회", "")) } }
            dt.total { (lang.t("지금 결제", "Charged now")) } dd.total { (money(choice.due_now.unwrap_or(0))) }
        }
        @if choice.due_now.is_some() { p.hint { (lang.t("이번 기간의 남은 날만큼 차액이 등록된 결제 수단으로 결제됩니다.", "Your saved card is charged the difference for the rest of this period.")) } }
        @match sale_terms::carry_over(lang, plan) {
            Some(rule) => p.hint { (rule) },
            None if subscription.product.carry_over > 0 => p.hint { (lang.t("이 요금제에서는 남은 수업이 다음 기간으로 넘어가지 않습니다.", "On this plan, unused lessons do not move to the next period.")) },
            None => {},
        }
        @if choice.due_now.is_some() && plan.carry_over < subscription.product.carry_over {
            p.alert.warn { (lang.t("지금 남아 있는 수업의 이월도 새 요금제의 기준을 따릅니다.", "The lessons that you have now carry over by the new plan's rule too.")) }
        }
        form method="post" {
            input type="hidden" name="product_id" value=(plan.id);
            input type="hidden" name="price" value=(choice.catalogue_price);
            input type="hidden" name="amount" value=(choice.due_now.unwrap_or(0));
            button.wide.primary {
                @if is_current { (lang.t("지금 요금제 유지", "Stay on this plan")) }
                @else if let Some(amount) = choice.due_now { (money(amount)) (lang.t(" 결제하고 변경", ": pay and change")) }
                @else { (lang.t("다음 결제부터 변경", "Change with the next charge")) }
            }
        }
    } }
}

pub(super) async fn choose(
    app: State,
    visitor: Visitor,
    Path(id): Path<String>,
    form: Form,
) -> Page<Redirect> {
    visitor.check_is_customer()?;
    own_subscription(&app, &visitor, &id).await?;
    let shown = Shown {
        price: form.number("price", 0..=MAX_AMOUNT)?,
        due_now: form.number("amount", 0..=MAX_AMOUNT)?,
    };
    let product_id = ProductId(form.text("product_id")?);
    Ok(
        match plans::change_plan(&app, &Actor::Buyer, &id, product_id, Some(shown)).await? {
            Some(order_id) => Action::Upgrade.done(order_id.as_str()),
            None => Action::Plan.done(&id),
        },
    )
}
