//! An order's terms in plain words, with its real figures: what the buyer reads before paying, and
//! what their agreement keeps.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calendar::{Timestamp, is_midnight};
use super::coupon::Coupon;
use super::language::{Lang, say};
use super::money::Money;
use super::periods::BillingDate;
use super::policy::{COURSE_PROGRESS_LIMIT_PERCENT, RefundPolicy, WINDOW_DAYS, tuition_months};
use super::product::Product;
use super::secret::fingerprint;

/// They name no person, so that an erasure can leave them whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub(crate) struct SaleTerms {
    pub language: Lang,
    pub items: Vec<ItemTerms>,
    /// About the order as a whole.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub(crate) struct ItemTerms {
    pub product_id: String,
    pub name: String,
    pub amount: i64,
    pub lines: Vec<TermsLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub(crate) struct TermsLine {
    pub label: String,
    pub text: String,
}

/// One item, and the access that it gives or would give.
pub(crate) struct SoldItem<'a> {
    pub product: &'a Product,
    pub amount: i64,
    /// When it was paid, or now.
    pub paid_at: Timestamp,
    /// `None` if its processor says nothing before the payment.
    pub access: Option<Access>,
    pub lesson_at: Option<Timestamp>,
    /// For a subscription's first order.
    pub renewals: Option<Renewals<'a>>,
}

pub(crate) struct Access {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub tickets: i64,
    /// On all of them.
    pub lessons: i64,
}

pub(crate) struct Renewals<'a> {
    pub first: BillingDate,
    pub coupon: Option<&'a Coupon>,
}

impl SaleTerms {
    pub(crate) fn new(lang: Lang, items: &[SoldItem<'_>], replaces_subscription: bool) -> Self {
        let replaces = lang.t(
            "결제하시면 이용 중인 구독이 해지됩니다. 이미 결제하신 기간은 그대로 이용하실 수 있습니다.",
            "Paying ends your subscription. You keep the period that you have paid for.",
        );
        let always = [
            lang.t(
                "날짜는 결제가 완료되는 날에 맞춰 달라질 수 있습니다.",
                "The dates go by the day on which the payment is completed.",
            ),
            lang.t(
                "청약철회와 환불은 결제 관리 페이지나 고객센터에서 신청하실 수 있으며, 결제하신 수단으로 돌려드립니다.",
                "To withdraw or ask for a refund, use your billing page or contact support. It goes back the way that you paid.",
            ),
            lang.t(
                "미성년자가 법정대리인의 동의 없이 맺은 계약은 본인이나 법정대리인이 취소할 수 있습니다.",
                "A minor or their guardian may cancel a contract that was made without the guardian's consent.",
            ),
        ];
        let notes = replaces_subscription
            .then_some(replaces)
            .into_iter()
            .chain(always);
        Self {
            language: lang,
            items: items.iter().map(|item| item.terms(lang)).collect(),
            notes: notes.map(str::to_owned).collect(),
        }
    }

    /// Changes with any of their words.
    pub(crate) fn version(&self) -> String {
        fingerprint(serde_json::json!(self).to_string().as_bytes())
    }
}

/// The days of an access.
pub(crate) fn dates(lang: Lang, from: Timestamp, until: Option<Timestamp>) -> String {
    let first = lang.day(from);
    match until.map(|end| lang.until(end)) {
        Some(last) => say!(lang, "{first}부터 {last}까지", "{first} to {last}"),
        None => say!(lang, "{first}부터, 기한 없음", "From {first}, with no end"),
    }
}

impl Access {
    /// Until it is paid for, an access that starts with the payment has no time of day to show.
    fn dates(&self, lang: Lang) -> String {
        let (first, ends_as_it_starts) = (lang.day(self.from), |&end: &Timestamp| {
            !is_midnight(end) && (end - self.from).num_minutes() % (24 * 60) == 0
        });
        match self
            .until
            .filter(ends_as_it_starts)
            .map(|end| lang.day(end))
        {
            Some(last) => say!(
                lang,
                "{first}부터 {last}까지(마지막 날은 시작한 시각까지)",
                "{first} to {last}, at the time of day that it started"
            ),
            None => dates(lang, self.from, self.until),
        }
    }
}

impl SoldItem<'_> {
    fn money(&self, lang: Lang, minor: i64) -> String {
        lang.money(Money::new(minor, self.product.currency))
    }

    fn terms(&self, lang: Lang) -> ItemTerms {
        let period = match self.product.trial_days {
            Some(_) => lang.t("무료 체험 기간", "Free trial"),
            None => lang.t("이용 기간", "Dates"),
        };
        let lines = [
            (lang.t("수업", "Lessons"), self.lessons(lang)),
            (
                lang.t("수업 일시", "Your lesson"),
                self.lesson_at.map(|at| lang.time(at)),
            ),
            (
                period,
                (self.access.as_ref()).map(|access| access.dates(lang)),
            ),
            (lang.t("이월", "Carry-over"), carry_over(lang, self.product)),
            (lang.t("홀딩", "Holds"), self.holds(lang)),
            (
                lang.t("앞으로의 결제", "Coming charges"),
                self.coming_charges(lang),
            ),
            (
                lang.t("유료 전환", "When it stops being free"),
                self.consent(lang),
            ),
            (
                lang.t("해지", "Cancelling"),
                self.renewals.as_ref().map(|_| cancelling(lang)),
            ),
            (lang.t("환불", "Refunds"), self.refund_rule(lang)),
        ];
        let line = |(label, text): (&str, Option<String>)| {
            Some(TermsLine {
                label: label.to_owned(),
                text: text?,
            })
        };
        ItemTerms {
            product_id: self.product.id.clone(),
            name: self.product.name.clone(),
            amount: self.amount,
            lines: lines.into_iter().filter_map(line).collect(),
        }
    }

    fn lessons(&self, lang: Lang) -> Option<String> {
        let &Access {
            tickets, lessons, ..
        } = self.access.as_ref().filter(|own| own.tickets > 0)?;
        let each = self.product.lessons;
        Some(match self.product.trial_days {
            _ if each == 0 => lang.t("횟수 제한 없음", "No limit").to_owned(),
            Some(_) => say!(
                lang,
                "체험 {lessons}회, 유료 전환 뒤에는 결제할 때마다 {each}회",
                "{lessons} in the trial, and then {each} with each charge"
            ),
            None if self.renewals.is_some() => {
                say!(lang, "결제할 때마다 {each}회", "{each} with each charge")
            }
            None if tickets > 1 => say!(
                lang,
                "매월 {each}회씩 {tickets}개월, 모두 {lessons}회",
                "{each} a month for {tickets} months, {lessons} in all"
            ),
            None => say!(lang, "{lessons}회", "{lessons}"),
        })
    }

    fn holds(&self, lang: Lang) -> Option<String> {
        let days = self.product.hold_days;
        (days > 0).then(|| {
            say!(
                lang,
                "결제 한 번에 {days}일까지 홀딩할 수 있습니다.",
                "Each payment allows a hold of up to {days} days."
            )
        })
    }

    fn price_with(&self, coupon: &Coupon) -> i64 {
        coupon
            .apply(std::slice::from_ref(self.product))
            .iter()
            .sum()
    }

    /// Of a subscription that starts free.
    fn first_charge(&self, renewals: &Renewals<'_>) -> i64 {
        let lowered = renewals.coupon.map(|coupon| self.price_with(coupon));
        lowered
            .filter(|&amount| amount > 0)
            .unwrap_or(self.product.price)
    }

    /// Those that the coupon lowers, and then the others.
    fn coming_charges(&self, lang: Lang) -> Option<String> {
        let (&Renewals { first, coupon }, product) = (self.renewals.as_ref()?, self.product);
        let months = product.interval_months;
        let every = match months {
            1 => lang.t("매월", "every month").to_owned(),
            _ => say!(lang, "{months}개월마다", "every {months} months"),
        };
        let day = |periods: u16| Some(lang.day(first.after(periods.checked_mul(months)?).time()?));
        let used_today = u16::from(product.trial_days.is_none());
        let count = coupon.map_or(0, |coupon| coupon.periods.saturating_sub(used_today));
        let (price, from) = (self.money(lang, product.price), day(count)?);
        let usual = say!(
            lang,
            "{from}부터 {every} {price}이 자동으로 결제됩니다.",
            "From {from}, {price} is charged {every}."
        );
        let Some(coupon) = coupon.filter(|_| count > 0) else {
            return Some(usual);
        };
        let lowered = self.money(lang, self.price_with(coupon));
        let (from, last) = (day(0)?, day(count - 1)?);
        Some(match count {
            1 => say!(
                lang,
                "{from}에는 쿠폰이 적용된 {lowered}, {usual}",
                "With your coupon, {lowered} is charged on {from}. {usual}"
            ),
            _ => say!(
                lang,
                "{from}에 시작해 {last}에 끝나는 {count}번의 결제는 쿠폰이 적용되어 {every} {lowered}, {usual}",
                "With your coupon, {lowered} is charged {every}, {count} times from {from} to {last}. {usual}"
            ),
        })
    }

    fn consent(&self, lang: Lang) -> Option<String> {
        let sentence = lang.t(
            "무료 기간이 끝나기 전에 따로 동의하신 경우에만 결제됩니다. 동의하지 않으시면 결제 없이 구독이 끝납니다.",
            "You are charged only if you agree to it separately before the free period ends. Otherwise the subscription ends, with no charge.",
        );
        (self.renewals.is_some() && self.amount == 0).then(|| sentence.to_owned())
    }

    /// A subscription that starts free has the rule of its paid periods.
    fn refund_rule(&self, lang: Lang) -> Option<String> {
        let (is_later, access) = (self.amount == 0, self.access.as_ref());
        let (paid, lessons) = match is_later {
            true => self
                .renewals
                .as_ref()
                .map(|renewals| (self.first_charge(renewals), self.product.lessons.into()))?,
            false => (self.amount, access.map_or(0, |access| access.lessons)),
        };
        let share = |some: i64, of: i64| self.money(lang, (paid * some + of - 1) / of);
        let (all, window) = (share(1, 1), self.window(lang));
        let by_use = match lessons {
            0 => lang
                .t(
                    "이용하지 않은 만큼 환불됩니다.",
                    "what you have not used goes back.",
                )
                .to_owned(),
            _ => {
                let (each, about) = (
                    share(1, lessons),
                    if paid % lessons == 0 {
                        ""
                    } else {
                        lang.t("약 ", "about ")
                    },
                );
                say!(
                    lang,
                    "이용 기간 안에 남은 수업 1회당 {about}{each}씩 환불됩니다.",
                    "{about}{each} goes back for each unused lesson that has not expired."
                )
            }
        };
        let rule = match self.product.refund_policy {
            RefundPolicy::Course => say!(
                lang,
                "{window} 이용한 양이 {COURSE_PROGRESS_LIMIT_PERCENT}% 미만이면 {all} 전액이 환불됩니다. 그보다 많이 이용했거나 기한이 지나면 환불되지 않습니다.",
                "All {all} goes back {window}, while less than {COURSE_PROGRESS_LIMIT_PERCENT}% is used. After that nothing does."
            ),
            RefundPolicy::Lessons => say!(
                lang,
                "{window} 수업을 듣지 않았다면 {all} 전액이 환불됩니다. 그 밖에는 {by_use}",
                "All {all} goes back {window}, if no lesson is used. Otherwise {by_use}"
            ),
            RefundPolicy::Remote => say!(lang, "{all} 가운데 {by_use}", "Of the {all}, {by_use}"),
            RefundPolicy::Tuition => {
                let span = access
                    .and_then(|access| Some(access.until? - access.from))
                    .filter(|_| !is_later);
                let months =
                    span.map_or(self.product.interval_months.max(1).into(), tuition_months);
                let [month, most, half] =
                    [(1, 1), (2, 3), (1, 2)].map(|(some, of)| share(some, of * months));
                let later = match months {
                    1 => String::new(),
                    _ => say!(
                        lang,
                        " 아직 시작하지 않은 달은 한 달에 {month}씩 모두 환불됩니다.",
                        " Each later month gives back its {month}."
                    ),
                };
                say!(
                    lang,
                    "교습비 반환 기준을 따릅니다. 시작 전에는 {all} 전액이 환불됩니다. 시작한 달의 교습비는 기간과 수업이 모두 3분의 1에 이르기 전이면 {most}, 절반에 이르기 전이면 {half}이 환불되고, 그 뒤에는 환불되지 않습니다.{later}",
                    "By the statutory table, all {all} goes back before it starts. The month under way gives back {most} before a third of its days or lessons are gone, {half} before half are, and then nothing.{later}"
                )
            }
            RefundPolicy::None => lang
                .t(
                    "직접 환불할 수 없는 상품입니다. 환불은 고객센터로 문의해 주세요.",
                    "You cannot refund this yourself. Ask support about a refund.",
                )
                .to_owned(),
        };
        Some(if is_later {
            say!(
                lang,
                "유료 결제마다 같은 기준입니다. 첫 결제라면, {rule}",
                "Each paid period has the same rule. For the first: {rule}"
            )
        } else {
            rule
        })
    }

    /// The days in which everything can go back.
    fn window(&self, lang: Lang) -> String {
        let start = (self.access.as_ref().map(|access| access.from))
            .filter(|_| self.product.starts_at > Some(self.paid_at));
        let last = lang.day(start.unwrap_or(self.paid_at) + TimeDelta::days(WINDOW_DAYS));
        match start {
            _ if self.amount == 0 => say!(
                lang,
                "결제일부터 {WINDOW_DAYS}일 안에",
                "within {WINDOW_DAYS} days of its charge"
            ),
            Some(_) => say!(
                lang,
                "시작일부터 {WINDOW_DAYS}일 안({last}까지)에",
                "until {last}, {WINDOW_DAYS} days after the start"
            ),
            None => say!(
                lang,
                "결제일부터 {WINDOW_DAYS}일 안({last}까지)에",
                "until {last}, {WINDOW_DAYS} days after the payment"
            ),
        }
    }
}

pub(crate) fn carry_over(lang: Lang, plan: &Product) -> Option<String> {
    let lessons = plan.carry_over;
    (lessons > 0).then(|| say!(lang, "남은 수업은 {lessons}회까지 다음 기간으로 넘어갑니다. 넘어간 수업을 먼저 쓰며, 넘어간 수업은 환불되지 않습니다.", "Up to {lessons} unused lessons move to the next period. They are used first, and are not refunded."))
}

fn cancelling(lang: Lang) -> String {
    let sentence = lang.t(
        "결제 관리 페이지의 ‘구독 해지’나 고객센터에서 언제든지 해지할 수 있습니다. 해지해도 이미 결제한 기간은 이용할 수 있고, 더 이상 결제되지 않습니다.",
        "Cancel at any time on your billing page, or through support. You keep the period that you have paid for, and are not charged again.",
    );
    sentence.to_owned()
}
