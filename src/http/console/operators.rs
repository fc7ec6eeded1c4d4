//! Those who can log in.

use maud::html;
use sea_orm::{EntityTrait, QueryOrder};

use super::actions::{Action, NEW};
use super::visit::Visit;
use crate::http::pages::{Page, Word};
use crate::store::entities::{operator, second_factor};

pub(super) async fn list(visit: Visit) -> Page {
    visit.check_is_admin()?;
    let (lang, db) = (visit.lang, visit.app.store.reader());
    let operators = operator::Entity::find()
        .order_by_asc(operator::Column::Name)
        .all(db)
        .await?;
    let factors = second_factor::Entity::find().all(db).await?;
    let body = html! {
        div.actions { (visit.action_button(Action::AddOperator, NEW)) }
        (visit.table(None, &[Word::Name, Word::Role, Word::SecondFactor, Word::Actions], &operators, |operator| html! {
            td { (operator.name) @if operator.disabled { " " (visit.badge(Word::Disabled)) } }
            td { (lang.label(operator.role)) }
            td { (lang.label(if factors.iter().any(|factor| factor.operator == operator.name) { Word::Yes } else { Word::No })) }
            td { @if operator.name != visit.operator.name { div.actions {
                @for action in [Action::SetRole, Action::ResetOperator] { (visit.action_button(action, &operator.name)) }
                @if !operator.disabled { (visit.action_button(Action::DisableOperator, &operator.name)) }
            } } }
        }))
    };
    visit.page(&lang.label(Word::Operators), &body).await
}
