//! What is left to do before the first sale.

use maud::html;
use sea_orm::EntityTrait;

use super::actions::{Action, NEW};
use super::visit::Visit;
use crate::domain::product::order_type;
use crate::http::pages::Page;
use crate::store::entities::{customer, payment, product};

/// Nothing once there is a payment.
pub(super) async fn list(visit: &Visit) -> Page {
    let (app, lang, db) = (&visit.app, visit.lang, visit.app.store.reader());
    if payment::Entity::find().one(db).await?.is_some() {
        return Ok(html! {});
    }
    let by_server = html! { span.hint { (lang.t("서버 관리자에게 설정을 요청해 주세요.", "Ask whoever runs the server to set it.")) } };
    let steps = [
        (
            !app.gateways.routes.all().is_empty(),
            lang.t("결제사 연결", "A gateway"),
            by_server.clone(),
        ),
        (
            app.config.missing_business_details().is_empty(),
            lang.t(
                "결제 화면에 보일 사업자 정보",
                "Your business's details, for buyers' pages",
            ),
            by_server.clone(),
        ),
        (
            app.config.slack.is_some(),
            lang.t(
                "문제가 생기면 알려 줄 슬랙 채널",
                "A Slack channel for alerts",
            ),
            by_server.clone(),
        ),
        (
            app.config.solapi.is_some(),
            lang.t(
                "고객에게 보낼 알림톡과 문자",
                "Alimtalk and texts to buyers",
            ),
            by_server,
        ),
        (
            product::Entity::find().one(db).await?.is_some(),
            lang.t("첫 상품", "A product"),
            visit.button(
                Action::SaveProduct,
                lang.t("새 상품", "New product"),
                NEW,
                Some(("kind", order_type::COURSE)),
            ),
        ),
        (
            customer::Entity::find().one(db).await?.is_some(),
            lang.t("첫 고객", "A customer"),
            visit.button(
                Action::SaveCustomer,
                lang.t("새 고객", "New customer"),
                NEW,
                None,
            ),
        ),
        (
            false,
            lang.t("첫 결제", "A payment"),
            html! { span.hint { (lang.t("고객 화면에서 주문을 만들고, 결제 링크로 결제해 보세요.", "Make an order on a customer's page, and pay it by its link.")) } },
        ),
    ];
    Ok(html! { section.card {
        h2 { (lang.t("첫 판매까지 남은 일", "Before your first sale")) }
        dl.bill { @for (_, step, how) in steps.iter().filter(|(is_done, ..)| !is_done) { dt { (step) } dd { (how) } } }
    } })
}
