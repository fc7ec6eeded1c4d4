//! A product as it is sent, and which of its fields each kind takes.

use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::domain::messages::{Complaint, KindName};
use crate::domain::money::{Currency, MAX_AMOUNT};
use crate::domain::policy::RefundPolicy;
use crate::domain::product::{Product, SalePrice};
use crate::flows::checkout::MAX_ITEMS;
use crate::flows::{App, Error};
use crate::http::api::edits;
use crate::http::fields::{self, Time};
use crate::rules::kind::{Field, KindRules};

/// A field that the product's kind does not use is refused, unless it has its default value.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct ProductInput {
    name: String,
    /// `subscription`, `lump_sum`, `lesson_pack`, `trial`, `course`, `bundle`, `extension`, or a type
    /// that a merchant's crate registers.
    kind: String,
    /// In minor units, VAT included. Only a subscription cannot be free.
    price: i64,
    /// KRW (the default), JPY or USD.
    #[schema(value_type = Option<String>)]
    currency: Option<Currency>,
    /// False by default.
    tax_free: Option<bool>,
    subject: Option<String>,
    /// What two purchases compete for. By default the subject, else the product's id.
    scope: Option<String>,
    /// Lessons on each ticket. By default 1 for a trial, else 0. A pack needs at least 1.
    lessons: Option<u16>,
    /// A subscription's months between charges, 1 by default.
    interval_months: Option<u16>,
    /// A lump sum's number of monthly tickets, 1 by default.
    ticket_count: Option<u16>,
    /// How long a pack, a trial's ticket (30 by default) or a course's enrollment (for good) lasts, or
    /// how much an extension adds.
    valid_days: Option<u16>,
    seller_id: Option<String>,
    /// By default `lessons` for a subscription, lump sum, pack or trial, else `course`.
    refund_policy: Option<RefundPolicy>,
    /// True by default. False stops new orders, and subscribers go on renewing.
    on_sale: Option<bool>,
    /// When access and the refund clock start, for those who buy it earlier.
    starts_at: Option<Time>,
    /// How many seats there are.
    capacity: Option<u32>,
    sale: Option<SaleInput>,
    /// Starts a subscription with so many free days, once for each learner and subject.
    trial_days: Option<u16>,
    /// Lessons in those days. By default 1, or 0 for a plan that counts none.
    trial_lessons: Option<u16>,
    /// How many unused lessons of a subscription's or a package's ticket move to the next. 0 by default.
    carry_over: Option<u16>,
    /// For how many days a buyer may put one purchase, or one period, on hold. 0 by default.
    hold_days: Option<u16>,
    /// The ids of a bundle's 2 to 50 courses.
    includes: Option<Vec<String>>,
    /// The path's, if it is sent.
    id: Option<String>,
    /// Its value is ignored. It shows that this is what `GET` gave, whose defaults then follow an edit as they do in a `PATCH`.
    current_price: Option<i64>,
    /// Ignored.
    #[serde(rename = "seats_left")]
    _seats_left: Option<i64>,
}

/// A lower price between two times. An order keeps the price that it was made at.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SaleInput {
    price: i64,
    /// At once by default.
    from: Option<Time>,
    /// Exclusive.
    until: Time,
}

impl ProductInput {
    /// The fields that make `product`. One that is only the default is null, so that it follows a new subject or kind.
    pub(in crate::http) fn fields_of(app: &App, product: &Product) -> Value {
        let (mut fields, usual) = (
            json!(product),
            app.rules.kind_rules(&product.kind).refund_policy,
        );
        for (name, is_default) in [
            ("scope", product.scope == product.subject_or_id()),
            ("refund_policy", product.refund_policy == usual),
            (
                "trial_lessons",
                product.trial_lessons == Some(product.lessons.min(1)),
            ),
        ] {
            fields.get_mut(name).filter(|_| is_default).map(Value::take);
        }
        fields
    }

    /// `GET` spells out the defaults of `known`. Sent back unchanged, they are still only defaults.
    pub(super) fn forget_echoed_defaults(&mut self, app: &App, known: &Product) {
        let own = Self::fields_of(app, known);
        let is_default =
            |name| self.current_price.is_some() && own.get(name).is_none_or(Value::is_null);
        let [scope, policy, lessons] = ["scope", "refund_policy", "trial_lessons"].map(is_default);
        self.scope.take_if(|sent| scope && *sent == known.scope);
        self.refund_policy
            .take_if(|sent| policy && *sent == known.refund_policy);
        self.trial_lessons
            .take_if(|sent| lessons && Some(*sent) == known.trial_lessons);
    }

    /// The scope of a body that `GET` gave and that now has the id `id`, if it is not its subject.
    pub(super) fn echoed_scope(&self, id: &str) -> Option<&String> {
        let is_echoed =
            self.current_price.is_some() && self.id.as_ref().is_none_or(|sent| sent == id);
        self.scope
            .as_ref()
            .filter(|_| is_echoed && self.subject != self.scope)
    }

    /// `known` is the product that it replaces.
    pub(in crate::http) fn into_product(
        self,
        app: &App,
        id: String,
        known: Option<&Product>,
    ) -> Result<Product, Error> {
        edits::check_same_id("id", self.id.as_deref(), &id)?;
        let kinds = app.rules.product_kinds();
        if !kinds.contains(&self.kind.as_str()) {
            let choices = kinds.into_iter().map(str::to_owned).collect();
            return Err(Error::invalid("kind", Complaint::NotOneOf { choices }));
        }
        let kind = app.rules.kind_rules(&self.kind);
        let lessons = self.lessons.unwrap_or(kind.lessons);
        let trial_days = self.trial_days.filter(|&days| days > 0);
        let product = Product {
            scope: (self.scope.or_else(|| self.subject.clone())).unwrap_or_else(|| id.clone()),
            id,
            name: self.name,
            kind: self.kind,
            price: self.price,
            currency: self.currency.unwrap_or(Currency::KRW),
            tax_free: self.tax_free.unwrap_or(false),
            subject: self.subject,
            lessons,
            interval_months: self.interval_months.unwrap_or(1),
            ticket_count: self.ticket_count.unwrap_or(1),
            valid_days: self.valid_days,
            seller_id: self.seller_id,
            refund_policy: self.refund_policy.unwrap_or(kind.refund_policy),
            on_sale: self.on_sale.unwrap_or(true),
            starts_at: self.starts_at.map(Time::whole_seconds),
            capacity: self.capacity,
            sale: self.sale.map(|sale| SalePrice {
                price: sale.price,
                from: sale.from.map(|from| from.0),
                until: sale.until.0,
            }),
            trial_days,
            trial_lessons: match trial_days {
                Some(_) => self.trial_lessons.or(Some(lessons.min(1))),
                None => self.trial_lessons.filter(|&lessons| lessons > 0),
            },
            carry_over: self.carry_over.unwrap_or(0),
            hold_days: self.hold_days.unwrap_or(0),
            includes: self.includes.unwrap_or_default(),
        };
        check_values(&product, &kind)?;
        check_use(&product, &kind, known)?;
        Ok(product)
    }
}

fn check_values(product: &Product, kind: &KindRules) -> Result<(), Error> {
    fields::line("name", &product.name, 100)?;
    fields::line("subject", &product.subject, 64)?;
    fields::line("scope", &product.scope, 64)?;
    if !Currency::SELLABLE.contains(&product.currency) {
        let choices = Currency::SELLABLE.map(String::from).into();
        return Err(Error::invalid("currency", Complaint::NotOneOf { choices }));
    }
    fields::within("price", product.price, kind.least_price..=MAX_AMOUNT)?;
    for (field, number, range) in [
        ("lessons", product.lessons, 0..=1_000),
        ("interval_months", product.interval_months, 1..=36),
        ("carry_over", product.carry_over, 0..=1_000),
        ("hold_days", product.hold_days, 0..=366),
        ("trial_days", product.trial_days.unwrap_or(0), 0..=366),
        // A ticket of no lessons would be read as one without a limit.
        (
            "trial_lessons",
            product.trial_lessons.unwrap_or(1),
            product.lessons.min(1)..=1_000,
        ),
        ("ticket_count", product.ticket_count, 1..=60),
        ("valid_days", product.valid_days.unwrap_or(1), 1..=3_660),
    ] {
        fields::within(field, number, range)?;
    }
    if let Some(sale) = product.sale {
        fields::within("sale.price", sale.price, kind.least_price..=product.price)?;
        if Some(sale.until) <= sale.from {
            return Err(Error::invalid("sale.until", Complaint::BeforeStart));
        }
    }
    if !product.includes.is_empty() {
        fields::distinct_ids("includes", &product.includes, 2..=MAX_ITEMS)?;
    }
    Ok(())
}

fn check_use(product: &Product, kind: &KindRules, known: Option<&Product>) -> Result<(), Error> {
    // A stored product can have a field that its kind ignores, and must not be refused as it stands.
    let had = |name| {
        known.is_some_and(|known| {
            known.kind == product.kind && json!(known).get(name) == json!(product).get(name)
        })
    };
    let has_own_policy = product.refund_policy != kind.refund_policy;
    for (name, field, is_set) in [
        ("tax_free", Field::OwnTerms, product.tax_free),
        ("subject", Field::OwnTerms, product.subject.is_some()),
        ("scope", Field::OwnTerms, product.scope != product.id),
        ("seller_id", Field::OwnTerms, product.seller_id.is_some()),
        ("refund_policy", Field::OwnTerms, has_own_policy),
        ("lessons", Field::Lessons, product.lessons > 0),
        (
            "interval_months",
            Field::IntervalMonths,
            product.interval_months > 1,
        ),
        ("ticket_count", Field::TicketCount, product.ticket_count > 1),
        ("valid_days", Field::ValidDays, product.valid_days.is_some()),
        ("starts_at", Field::StartsAt, product.starts_at.is_some()),
        ("capacity", Field::Capacity, product.capacity.is_some()),
        ("carry_over", Field::CarryOver, product.carry_over > 0),
        ("hold_days", Field::HoldDays, product.hold_days > 0),
        ("trial_days", Field::Trial, product.trial_days.is_some()),
        (
            "trial_lessons",
            Field::Trial,
            product.trial_lessons.is_some(),
        ),
        ("includes", Field::Includes, !product.includes.is_empty()),
    ] {
        if is_set && !kind.uses.contains(&field) && !had(name) {
            return Err(Error::invalid(name, Complaint::not_for(&product.kind)));
        }
        if !is_set && kind.requires.contains(&field) {
            let kind = KindName(product.kind.clone());
            return Err(Error::invalid(name, Complaint::NeededForKind { kind }));
        }
    }
    if product.trial_lessons.is_some() && product.trial_days.is_none() {
        return Err(Error::invalid(
            "trial_days",
            Complaint::NeededForTrialLessons,
        ));
    }
    if product.carry_over > 0 && product.lessons == 0 {
        return Err(Error::invalid("lessons", Complaint::NeededToCarry));
    }
    if product.hold_days > 0
        && kind.uses.contains(&Field::ValidDays)
        && product.valid_days.is_none()
    {
        return Err(Error::invalid("valid_days", Complaint::NeededToHold));
    }
    Ok(())
}
