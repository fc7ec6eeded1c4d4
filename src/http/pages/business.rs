//! Who the seller is, as every buyer's page must say.

use maud::{Markup, html};

use crate::config::Config;
use crate::domain::language::Lang;

/// The Fair Trade Commission's page for a business, whose number follows.
const FTC_PAGE: &str = "https://www.ftc.go.kr/bizCommPop.do?wrkr_no=";

pub(super) fn footer(config: &Config, lang: Lang) -> Markup {
    let business = &config.business;
    let details = [
        (lang.t("상호", "Business"), &config.business_name),
        (lang.t("대표자", "Representative"), &business.representative),
        (
            lang.t("사업자등록번호", "Registration number"),
            &business.registration_number,
        ),
        (
            lang.t("통신판매업 신고번호", "Mail-order number"),
            &business.mail_order_number,
        ),
        (lang.t("주소", "Address"), &business.address),
        (lang.t("전화", "Phone"), &business.phone),
        (lang.t("이메일", "E-mail"), &business.email),
    ];
    let ftc = (business.registration_number.as_ref())
        .map(|number| format!("{FTC_PAGE}{}", number.replace('-', "")));
    html! {
        footer {
            p.links {
                @if let Some(url) = &config.pages.support_url { a href=(url) { (lang.t("고객센터", "Support")) } }
                (policy_links(config, lang))
                @if let Some(url) = ftc { a href=(url) { (lang.t("사업자정보 확인", "Check this business")) } }
                @if !config.is_live() { span.badge.warn { (lang.t("테스트 모드", "Test mode")) } }
            }
            @for (name, value) in details { @if let Some(value) = value { p { (name) ": " (value) } } }
        }
    }
}

/// They open in another tab, so that a half-filled checkout stays.
pub(super) fn policy_links(config: &Config, lang: Lang) -> Markup {
    let links = [
        (
            lang.t("이용약관", "Terms of use"),
            &config.business.terms_url,
        ),
        (
            lang.t("개인정보처리방침", "Privacy policy"),
            &config.business.privacy_url,
        ),
    ];
    html! { @for (name, url) in links { @if let Some(url) = url { a href=(url) target="_blank" { (name) } } } }
}

/// For a page whose next step is a person.
pub(super) fn support_button(config: &Config, lang: Lang) -> Markup {
    let by_phone =
        (config.business.phone.as_ref()).map(|phone| format!("tel:{}", phone.replace(' ', "")));
    let url = config.pages.support_url.as_ref().map(ToString::to_string);
    html! { @if let Some(url) = url.or(by_phone) { a.button.wide href=(url) { (lang.t("고객센터에 문의", "Contact support")) } } }
}
