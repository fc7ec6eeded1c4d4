//! What has come of the buyer's last action. A charge only starts with it, so the words go by the rows
//! as they now are, and the page reloads itself until those are settled.

use axum::response::Redirect;
use maud::{Markup, html};
use serde::Deserialize;

use super::subscriptions::is_charging;
use super::visitor::Visitor;
use crate::domain::access::SubscriptionStatus;
use crate::domain::language::Lang;
use crate::domain::order::OrderStatus;
use crate::domain::text_enum::text_enum;
use crate::flows::App;
use crate::http::pages::{Page, layout};
use crate::store::entities::subscription;

text_enum! {
    pub(super) enum Action {
        Cancel = "cancel",
        Keep = "keep",
        Consent = "consent",
        Resume = "resume",
        /// An overdue renewal, or a restart.
        Pay = "pay",
        Card = "card",
        Plan = "plan",
        Upgrade = "upgrade",
        Hold = "hold",
        EndHold = "end_hold",
    }
}

impl Action {
    /// `id` is the subscription, an upgrade's order, or a hold's learner.
    pub(super) fn done(self, id: &str) -> Redirect {
        Redirect::to(&format!("/portal?done={self}&id={id}"))
    }
}

#[derive(Deserialize)]
pub(super) struct Done {
    done: Option<String>,
    id: Option<String>,
}

impl Done {
    pub(super) async fn banner(
        &self,
        app: &App,
        lang: Lang,
        visitor: &Visitor,
        subscriptions: &[subscription::Model],
    ) -> Page {
        let Some((action, id)) =
            (self.done.as_ref().and_then(|done| done.parse().ok())).zip(self.id.as_deref())
        else {
            return Ok(html! {});
        };
        let saved = match action {
            Action::Upgrade => return Ok(of_upgrade(lang, visitor.order(app, id).await?.status)),
            Action::Resume | Action::Pay | Action::Card => {
                return of_charge(app, lang, action, id, subscriptions).await;
            }
            Action::Cancel => lang.t(
                "구독을 해지했습니다. 더 결제되지 않습니다.",
                "You have cancelled, and will not be charged again.",
            ),
            Action::Keep => lang.t("구독을 계속합니다.", "Your subscription goes on."),
            Action::Consent => lang.t("동의하셨습니다.", "Your consent is recorded."),
            Action::Plan => lang.t(
                "요금제 선택을 저장했습니다. 다음 결제부터 적용됩니다.",
                "Your choice is saved, and applies from the next charge.",
            ),
            Action::Hold => lang.t("홀딩을 신청했습니다.", "Your hold is placed."),
            Action::EndHold => lang.t(
                "홀딩을 끝냈습니다. 남은 날만큼 종료일이 다시 당겨집니다.",
                "Your hold has ended. Its unused days are taken back.",
            ),
        };
        Ok(good(saved))
    }
}

fn good(words: &str) -> Markup {
    html! { p.alert.good role="status" { (words) } }
}

fn bad(words: &str) -> Markup {
    html! { p.alert role="alert" { (words) } }
}

fn checking(lang: Lang) -> Markup {
    layout::unsettled(
        lang,
        lang.t(
            "결제를 확인하고 있습니다. 다시 결제하지 마세요.",
            "Checking your payment. Do not pay again.",
        ),
    )
}

fn of_upgrade(lang: Lang, status: OrderStatus) -> Markup {
    match status {
        _ if status.is_open() => checking(lang),
        OrderStatus::Paid | OrderStatus::PartiallyRefunded => good(lang.t(
            "차액이 결제되고 요금제가 바뀌었습니다.",
            "The difference is paid, and your plan has changed.",
        )),
        _ => bad(lang.t(
            "차액이 결제되지 않아 요금제를 바꾸지 않았습니다.",
            "The difference was not paid, so your plan has not changed.",
        )),
    }
}

/// For an action on the subscription `id` that may have started a charge. A new card is tried on all of `subscriptions`.
pub(super) async fn of_charge(
    app: &App,
    lang: Lang,
    action: Action,
    id: &str,
    subscriptions: &[subscription::Model],
) -> Page {
    let mut is_declined = false;
    for own in subscriptions {
        if own.id != id && (action != Action::Card || own.status.has_ended()) {
            continue;
        }
        if is_charging(app, own).await? {
            return Ok(checking(lang));
        }
        is_declined |= matches!(
            own.status,
            SubscriptionStatus::PastDue | SubscriptionStatus::Failed
        ) && !own.billing_stopped;
    }
    Ok(match (action, is_declined) {
        (Action::Card, true) => bad(lang.t(
            "새 결제 수단은 등록했지만, 밀린 결제가 승인되지 않았습니다. 카드사에 확인하시거나 다른 결제 수단을 등록해 주세요.",
            "The new card is saved, but the overdue payment was declined. Ask its issuer, or add another.",
        )),
        (_, true) => bad(lang.t(
            "결제가 승인되지 않았습니다. 카드사에 확인하시거나 다른 결제 수단을 등록해 주세요.",
            "The payment was declined. Ask your card's issuer, or add another card.",
        )),
        (Action::Card, false) => good(lang.t("결제 수단을 변경했습니다.", "Your card is changed.")),
        (_, false) => good(lang.t("구독이 이어집니다. 결제된 내용은 아래 결제 내역에 있습니다.", "Your subscription is running. Any charge is in the list below.")),
    })
}
