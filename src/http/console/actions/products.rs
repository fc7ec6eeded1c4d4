//! A product's form, which has only the fields that its kind uses.

use sea_orm::EntityTrait;
use serde_json::{Value, json};

use super::form::{self, Choices, Field, Input, choices};
use super::{NEW, Outcome, Request, Screen, version};
use crate::domain::language::{Phrase, say};
use crate::domain::messages::KindName;
use crate::domain::money::{Currency, Money};
use crate::domain::policy::RefundPolicy;
use crate::domain::product::{Product, order_type};
use crate::http::console::product_values;

use crate::flows::{Error, catalog};

use crate::http::pages::Word;
use crate::rules::kind::{Field as Use, KindRules};
use crate::store::entities::{product, seller};
use crate::store::queries;

/// The products that are `wanted`, by name.
pub(super) async fn named(
    request: &Request<'_>,
    wanted: impl Fn(&Product) -> bool,
) -> Result<Choices, Error> {
    let all = product::Entity::find()
        .all(request.app.store.reader())
        .await?;
    let name = |product: Product| {
        (
            product.id,
            format!(
                "{} ({})",
                product.name,
                request
                    .lang
                    .money(Money::new(product.price, product.currency))
            ),
        )
    };
    let mut named: Choices = all
        .into_iter()
        .map(|row| row.product)
        .filter(wanted)
        .map(name)
        .collect();
    named.sort_by(|(_, one), (_, other)| one.cmp(other));
    Ok(named)
}

pub(super) async fn find(request: &Request<'_>, id: &str) -> Result<Option<Product>, Error> {
    Ok(
        queries::products(request.app.store.reader(), [&id.to_owned()])
            .await?
            .pop(),
    )
}

async fn form_fields(
    request: &Request<'_>,
    kind: &KindRules,
    blank: &Value,
) -> Result<Vec<Field>, Error> {
    let lang = request.lang;
    let sellers = seller::Entity::find()
        .all(request.app.store.reader())
        .await?;
    let sellers = [(
        String::new(),
        lang.t("없음(자체 판매)", "None: it is our own").to_owned(),
    )]
    .into_iter()
    .chain(sellers.into_iter().map(|seller| (seller.id, seller.name)));
    let usual = kind.refund_policy.say(lang);
    let policies = [(
        String::new(),
        say!(lang, "기본({usual})", "The kind's own ({usual})"),
    )]
    .into_iter()
    .chain(choices(lang, RefundPolicy::ALL.iter().copied()));
    let courses = named(request, |product| {
        product.kind == order_type::COURSE && product.id != request.id
    })
    .await?;
    let currencies = Currency::SELLABLE.map(|code| (code.to_string(), code.to_string()));
    let (text, number, time) = (|| Input::Text, || Input::Number, || Input::Time);
    let all = [
        (
            None,
            Word::Name,
            text(),
            lang.t("고객에게 보이는 이름입니다.", "What buyers see."),
        ),
        (
            None,
            Word::Price,
            number(),
            lang.t(
                "부가세를 포함한 금액입니다. 이미 구독 중인 고객의 요금은 바뀌지 않습니다.",
                "With VAT. Its subscribers keep the price that they have.",
            ),
        ),
        (None, Word::Currency, Input::Choice(currencies.into()), ""),
        (
            None,
            Word::OnSale,
            Input::Check,
            lang.t("끄면 새 주문만 막습니다.", "Off, it only stops new orders."),
        ),
        (
            Some(Use::Includes),
            Word::Includes,
            Input::Several(courses),
            "",
        ),
        (Some(Use::OwnTerms), Word::TaxFree, Input::Check, ""),
        (
            Some(Use::OwnTerms),
            Word::Subject,
            text(),
            lang.t(
                "과목이 같은 상품끼리는 기간이 이어지고, 함께 홀딩됩니다. 예: 영어",
                "Products of one subject follow each other, and are held together.",
            ),
        ),
        (
            Some(Use::Lessons),
            Word::Lessons,
            number(),
            lang.t(
                "수강권 한 장에 든 횟수입니다. 0이면 제한이 없습니다.",
                "On each ticket. 0 is no limit.",
            ),
        ),
        (
            Some(Use::IntervalMonths),
            Word::IntervalMonths,
            number(),
            "",
        ),
        (
            Some(Use::TicketCount),
            Word::TicketCount,
            number(),
            lang.t(
                "한 달짜리 수강권의 수, 곧 개월 수입니다.",
                "One for each month.",
            ),
        ),
        (
            Some(Use::ValidDays),
            Word::ValidDays,
            number(),
            lang.t(
                "강의는 비우면 기한이 없습니다.",
                "A course without it has no end.",
            ),
        ),
        (
            Some(Use::CarryOver),
            Word::CarryOver,
            number(),
            lang.t(
                "다음 기간으로 넘길 수 있는 남은 수업의 수입니다.",
                "How many unused lessons move to the next period.",
            ),
        ),
        (
            Some(Use::HoldDays),
            Word::HoldDays,
            number(),
            lang.t(
                "고객이 스스로 홀딩할 수 있는 날수입니다.",
                "How many days a buyer may hold by themselves.",
            ),
        ),
        (Some(Use::Trial), Word::TrialDays, number(), ""),
        (Some(Use::Trial), Word::TrialLessons, number(), ""),
        (
            Some(Use::StartsAt),
            Word::StartsAt,
            time(),
            lang.t(
                "미리 산 고객의 이용과 환불 기한이 이때 시작합니다.",
                "Access and the refund clock start then, for those who buy earlier.",
            ),
        ),
        (
            Some(Use::Capacity),
            Word::Capacity,
            number(),
            lang.t("비우면 제한이 없습니다.", "Empty is no limit."),
        ),
        (
            Some(Use::OwnTerms),
            Word::SellerId,
            Input::Choice(sellers.collect()),
            "",
        ),
        (
            Some(Use::OwnTerms),
            Word::RefundPolicy,
            Input::Choice(policies.collect()),
            lang.t(
                "고객이 직접 환불할 때 돌려받는 금액을 정합니다.",
                "Decides what a buyer who asks gets back.",
            ),
        ),
        (None, Word::SalePrice, number(), ""),
        (None, Word::SaleFrom, time(), ""),
        (None, Word::SaleUntil, time(), ""),
        (
            Some(Use::OwnTerms),
            Word::Scope,
            text(),
            lang.t(
                "보통은 비워 둡니다. 범위가 같은 새 주문은 결제하지 않은 주문을 닫습니다.",
                "Usually empty. A new order closes the unpaid ones of its scope.",
            ),
        ),
    ];
    let field = |(used, word, input, hint): (Option<Use>, Word, Input, &'static str)| {
        let is_required = [Word::Name, Word::Price].contains(&word)
            || used.is_some_and(|used| kind.requires.contains(&used));
        let field = if is_required {
            Field::required(word, input)
        } else {
            Field::optional(word, input)
        };
        used.is_none_or(|used| kind.uses.contains(&used))
            .then(|| field.of(blank).hint(hint))
    };
    Ok(all.into_iter().filter_map(field).collect())
}

/// What goes with a change of kind that none of the new kind's `fields` shows.
async fn lost_with_its_kind(
    request: &Request<'_>,
    known: &Product,
    new: &KindRules,
    fields: &[Field],
) -> Result<Vec<String>, Error> {
    let (lang, old) = (request.lang, request.app.rules.kind_rules(&known.kind));
    let mut had = form_fields(request, &old, &product_values::of(request.app, Some(known))).await?;
    had.retain(|old| fields.iter().all(|new| !new.is_named_like(old)));
    let mut lost = form::cleared(lang, &had);
    if request.form.get("refund_policy").is_none() && known.refund_policy != new.refund_policy {
        lost.push(format!(
            "{}: {} → {}",
            lang.label(Word::RefundPolicy),
            known.refund_policy.say(lang),
            new.refund_policy.say(lang)
        ));
    }
    Ok(lost)
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, app, known) = (request.lang, request.app, find(request, request.id).await?);

    let kind = (request
        .form
        .get("kind")
        .or(known.as_ref().map(|known| known.kind.as_str())))
    .unwrap_or(order_type::COURSE);
    let mut fields = form_fields(
        request,
        &app.rules.kind_rules(kind),
        &product_values::of(app, known.as_ref()),
    )
    .await?;

    let lost = match known.as_ref().filter(|known| known.kind != kind) {
        Some(known) => {
            lost_with_its_kind(request, known, &app.rules.kind_rules(kind), &fields).await?
        }
        None => Vec::new(),
    };
    let effects = match &known {
        Some(known) => request.is_posted().then(|| {
            request.check_unchanged(Some(&json!(known))).and_then(|()| {
                let [before, after] =
                    [&known.kind, kind].map(|kind| KindName(kind.to_owned()).say(lang));
                let new_kind = (known.kind != kind)
                    .then(|| format!("{}: {before} → {after}", lang.label(Word::Kind)));
                Ok(new_kind
                    .into_iter()
                    .chain(form::changes(lang, &fields, request.form)?)
                    .chain(lost)
                    .collect())
            })
        }),
        None => Some(Ok(Vec::new())),
    };
    fields.push(Field::required(Word::Kind, Input::Hidden).value(kind));
    fields.push(match &known {
        Some(known) => Field::required(Word::Version, Input::Hidden).value(version(&json!(known))),
        None if request.id == NEW => Field::optional(Word::NewId, Input::Text).hint(lang.t(
            "앱에서 이 상품을 가리킬 때 씁니다. 비우면 만들어 드립니다.",
            "What your app calls it. One is made if you leave it empty.",
        )),
        None => return Err(Error::NotFound("product")),
    });
    let variant = |kind: &str| {
        (
            lang.label(KindName(kind.to_owned())),
            ("kind", kind.to_owned()),
        )
    };
    let screen = Screen {
        variants: app.rules.product_kinds().into_iter().map(variant).collect(),
        ..Screen::of(fields)
    };
    let facts = known.iter().flat_map(|known| {
        [
            request.fact(Word::Name, &known.name),
            request.fact(Word::Kind, KindName(known.kind.clone())),
            request.fact(Word::Price, Money::new(known.price, known.currency)),
        ]
    });
    Ok(screen
        .will_once_typed(effects)
        .with(facts.collect::<Vec<_>>()))
}

pub(super) async fn run(request: &Request<'_>, mut values: Value) -> Result<Outcome, Error> {
    let Request { app, actor, .. } = request;
    let id = request.saved_id("prod")?;
    request.check_unchanged(find(request, &id).await?.map(|known| json!(known)).as_ref())?;
    form::forget(&mut values, &[Word::NewId, Word::Version]);
    catalog::put_products(
        app,
        actor,
        &[product_values::into_product(app, id, values, None)?],
    )
    .await?;
    Ok(Outcome::Done(request.action))
}
