//! An operator sets up their authenticator app.

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, PreEscaped, html};
use qrcode::QrCode;
use qrcode::render::svg;

use super::login;
use super::visit::Visit;
use crate::flows::Error;
use crate::flows::operators::second_factor;
use crate::http::pages::form::Form;
use crate::http::pages::inputs::{Inputs, Mistake};
use crate::http::pages::{Page, Word};

pub(super) const PAGE: &str = "/console/second-factor";

pub(super) async fn show(visit: Visit) -> Page<Response> {
    if second_factor::of(visit.app.store.reader(), &visit.operator.name)
        .await?
        .is_some()
    {
        return Ok(Redirect::to("/console/account").into_response());
    }
    Ok(offer(&visit, None).await?.into_response())
}

async fn offer(visit: &Visit, mistake: Option<&Mistake<'_>>) -> Page {
    let (lang, offer) = (
        visit.lang,
        second_factor::offer(&visit.app, &visit.operator.name, &visit.token)?,
    );
    let is_owed = second_factor::is_owed(&visit.app, &visit.operator).await?;
    let body = html! { form.card method="post" action=(PAGE) {
        @if is_owed { p.alert.warn { (lang.t("돈을 움직일 수 있는 담당자는 2단계 인증을 등록해야 콘솔을 쓸 수 있습니다.", "Your role can move money, so the console opens once you have a second factor.")) } }
        p { (lang.t("휴대전화의 인증 앱으로 아래 그림을 찍은 뒤, 앱에 보이는 6자리 코드를 입력해 주세요.", "Scan this with an authenticator app on your phone, and type the six digits that it shows.")) }
        (picture(&offer.url))
        p.hint { (lang.t("찍을 수 없으면 이 키를 앱에 입력하세요: ", "Or type this key into the app: ")) code #key { (offer.key) } }
        input type="hidden" name="csrf" value=(visit.csrf);
        (Inputs { lang, mistake }.input(&lang.label(Word::Code), "code", "numeric", true, None))
        button.primary { (lang.t("등록", "Turn it on")) }
    } };
    visit.page(&lang.label(Word::SecondFactor), &body).await
}

/// The drawing holds squares alone, and none of the address's text.
fn picture(url: &str) -> Markup {
    let drawn = QrCode::new(url).map(|code| {
        code.render::<svg::Color<'_>>()
            .min_dimensions(220, 220)
            .build()
    });
    html! { @if let Some((_, svg)) = drawn.as_deref().ok().and_then(|file| file.split_once("?>")) { (PreEscaped(svg)) } }
}

pub(super) async fn enrol(visit: Visit, headers: HeaderMap, form: Form) -> Page<Response> {
    let (app, lang) = (&visit.app, visit.lang);
    login::check_origin(&app.config, &headers)?;
    login::check_csrf(app, &visit.token, &form)?;
    let codes = match second_factor::enrol(
        app,
        &visit.operator,
        &visit.token,
        form.get("code").unwrap_or_default(),
    )
    .await
    {
        Ok(Some(codes)) => codes,
        Ok(None) => return Ok(Redirect::to("/console/account").into_response()),
        Err(error @ Error::Invalid { .. }) => {
            let mistake = Mistake::new(lang, &form, error, &["code"])?;
            return Ok((
                StatusCode::UNPROCESSABLE_ENTITY,
                offer(&visit, Some(&mistake)).await?,
            )
                .into_response());
        }
        Err(error) => return Err(error.into()),
    };
    let body = html! { section.card {
        p.alert.good role="status" { (lang.t("등록했습니다. 다음 로그인부터 앱의 코드를 함께 입력해 주세요.", "It is on. From your next login, type the app's code too.")) }
        p { (lang.t("휴대전화를 잃어버리면 아래 복구 코드를 대신 입력합니다. 하나에 한 번씩 쓸 수 있고, 다시 보여 드리지 않으니 지금 안전한 곳에 적어 두세요.", "If you lose your phone, type one of these instead. Each works once. They are not shown again, so keep them somewhere safe now.")) }
        ul #recovery { @for code in &codes { li { code { (code) } } } }
        a.button.primary href="/console" { (lang.t("적어 두었습니다", "I have kept them")) }
    } };
    Ok(visit
        .page(&lang.label(Word::SecondFactor), &body)
        .await?
        .into_response())
}
