//! Which flow each action calls, once it has been allowed.

use sea_orm::{EntityTrait, Select};
use serde_json::Value;

use super::action::Action;
use super::forms::keeping_the_rest;
use super::visit::Session;
use crate::domain::actor::{Actor, Role};
use crate::domain::coupon::canonical_code;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Complaint, Failure};
use crate::domain::money::MAX_AMOUNT;
use crate::domain::named_ids::{LearnerId, ProductId};
use crate::domain::payment::Method;
use crate::flows::books::movements::{self, Movement};
use crate::flows::cash_receipts::requests;
use crate::flows::incidents::Assignment;
use crate::flows::operators::{accounts, sessions};
use crate::flows::refunds::request::{self, Mode, NewRefund};
use crate::flows::refunds::stalled;
use crate::flows::settlement::transfers::{self, Transfer};
use crate::flows::settlement::withholding::{self, TaxPayment};
use crate::flows::settlement::{self, held, payout, sheets};
use crate::flows::subscriptions::changes;
use crate::flows::support::{Case, access, billing_date, erase, offline, orders};
use crate::flows::{self, App, Error, catalog, reconcile};
use crate::http::api::{CouponInput, ProductInput};
use crate::http::extract::typed;
use crate::http::fields;
use crate::http::pages::form::Form;
use crate::steps::gifts::Terms;
use crate::store::entities::{coupon, product};

pub(super) struct Request<'a> {
    pub app: &'a App,
    pub session: &'a Session,
    pub actor: &'a Actor,
    pub id: &'a str,
    pub form: &'a Form,
}

impl Request<'_> {
    /// `values` are the form's fields as JSON. Gives the page of what the action has made, if it has one.
    pub(super) async fn run(&self, action: Action, values: Value) -> Result<Option<String>, Error> {
        let &Self {
            app,
            actor,
            id,
            form,
            ..
        } = self;
        let case = &Case {
            actor,
            reason: form.get("reason").unwrap_or_default(),
        };
        let reference = || form.text("reference").map(str::to_owned);
        let paid_on = || fields::optional_day("paid_on", form.get("paid_on"));
        let once = || form.idempotency(id);
        match action {
            Action::Sync => flows::incidents::sync_now(app, actor, &self.order_id()?).await?,
            Action::RetrySync | Action::RetryGrant | Action::RetryJob => {
                flows::incidents::retry(app, actor, id).await?
            }
            Action::Resend => flows::incidents::resend(app, id).await?,
            Action::Resolve => {
                flows::incidents::resolve(app, actor, id, form.text("note")?, None).await?
            }
            Action::AssignCancel | Action::SplitCancel => {
                flows::incidents::resolve(
                    app,
                    actor,
                    id,
                    form.text("note")?,
                    Some(self.assignment(action)?),
                )
                .await?
            }
            Action::Refund | Action::RefundByPolicy => drop(
                request::open(
                    app,
                    actor,
                    &once()?,
                    &self.order_id()?,
                    self.refund(action)?,
                )
                .await?,
            ),
            Action::RefundHeld => {
                flows::incidents::refund_held(app, actor, id, case.reason).await?
            }
            Action::RetryRefund => {
                let refund = flows::refunds::find(app, id).await?;
                let account = form.bank_account()?;
                if account.is_some()
                    && self
                        .cap()
                        .is_some_and(|cap| refund.sealed_account.is_some() || refund.amount > cap)
                {
                    return Err(Error::Conflict(Failure::AccountOverCap));
                }
                stalled::retry(app, actor, id, account).await?;
            }
            Action::RecordTransfer => {
                stalled::record_transfer(app, actor, id, reference()?, Method::Transfer).await?
            }
            Action::WithdrawRefund => stalled::withdraw(app, actor, id, case.reason).await?,
            Action::OfflinePayment => {
                let paid = offline::OfflinePayment {
                    method: Method::Transfer,
                    amount: self.amount()?,
                    reference: reference()?,
                    paid_at: None,
                };
                offline::record(app, case, &[self.order_id()?], &paid).await?;
            }
            Action::RecordCashReceipt => {
                requests::record_elsewhere(app, case, &self.order_id()?, &reference()?).await?
            }
            Action::FailOrder => orders::fail(app, case, &self.order_id()?, &reference()?).await?,
            Action::Give => drop(
                access::give(
                    app,
                    case,
                    &once()?,
                    LearnerId(id),
                    ProductId(form.text("product_id")?),
                    self.terms()?,
                )
                .await?,
            ),
            Action::Extend => drop(access::extend(app, case, id, form.time("valid_until")?).await?),
            Action::Revoke => drop(access::revoke(app, case, id).await?),
            Action::Adjust => drop(
                access::adjust(
                    app,
                    case,
                    &once()?,
                    id,
                    form.number("change", -1_000..=1_000)?,
                )
                .await?,
            ),
            Action::MoveBooking => {
                drop(access::move_booking(app, case, id, form.time("at")?).await?)
            }
            Action::MoveBillingDate => {
                billing_date::move_to(app, case, id, form.time("at")?).await?
            }
            Action::Cancel => changes::cancel(app, actor, id, false, Some(case.reason)).await?,
            Action::UndoCancel => changes::undo_cancel(app, actor, id).await?,
            Action::Pause => changes::pause(app, actor, id, None).await?,
            Action::Resume => changes::resume(app, actor, id).await?,
            Action::PayNow => changes::pay(app, actor, id).await?,
            Action::Erase => drop(erase::erase(app, case, id).await?),
            Action::SaveProduct => {
                let known = self.replaced(product::Entity::find_by_id(id)).await?;
                let values = keeping_the_rest(action, values, known.map(|row| row.product));
                let product = typed::<ProductInput>(values)?.into_product(app, id.to_owned())?;
                catalog::put_product(app, actor, &product).await?;
            }
            Action::SaveCoupon => {
                let known = coupon::Entity::find_by_id(canonical_code(id));
                let known = self.replaced(known).await?.map(|row| row.coupon);
                let values = keeping_the_rest(action, values, known);
                let coupon = typed::<CouponInput>(values)?.into_coupon(id)?;
                flows::coupons::put(app, actor, coupon).await?;
            }
            Action::Reconcile => {
                let day = form
                    .text("day")?
                    .parse()
                    .ok()
                    .filter(|&day| reconcile::has_begun(app, day));
                let day = day.ok_or_else(|| Error::invalid("day", Complaint::DayToCome))?;
                if let Some((_, error)) = reconcile::day(app, day, &|_| {}).await?.failed.pop() {
                    return Err(error);
                }
            }
            Action::Settle => drop(settlement::settle(app, actor).await?),
            Action::ExportSheet => {
                return Ok(Some(format!(
                    "/console/sheets/{}",
                    sheets::make(app, actor, &once()?).await?
                )));
            }
            Action::PayStatement => {
                let amount = form.get("amount").map(|_| self.amount()).transpose()?;
                transfers::record(
                    app,
                    actor,
                    id,
                    Transfer {
                        reference: reference()?,
                        amount,
                        paid_on: paid_on()?,
                    },
                )
                .await?
            }
            Action::ReleaseSale => held::release(app, case, &self.order_id()?).await?,
            Action::PayTax => {
                let (month, tax) = id
                    .split_once(':')
                    .and_then(|(month, tax)| Some((month, tax.parse().ok()?)))
                    .ok_or(Error::NotFound("tax"))?;
                let paid = TaxPayment {
                    tax,
                    amount: self.amount()?,
                    reference: reference()?,
                    paid_on: paid_on()?,
                };
                withholding::record_payment(app, actor, fields::month(month)?, paid).await?
            }
            Action::RecordMovement => {
                let ([from, to], amount) = (
                    ["from", "to"].map(|name| movements::account(name, form.text(name)?)),
                    self.amount()?,
                );
                let fee = form
                    .get("fee")
                    .map_or(Ok(0), |_| form.number("fee", 0..=amount))?;
                let moved = Movement {
                    from: from?,
                    to: to?,
                    amount,
                    fee,
                    reference: reference()?,
                    day: paid_on()?,
                };
                movements::record(app, actor, &once()?, moved).await?
            }
            Action::RetryStatement => payout::retry(app, actor, id).await?,
            Action::ChangePassword => {
                let operator = sessions::check_password(
                    app,
                    &self.session.operator.name,
                    form.secret("password"),
                )
                .await?;
                accounts::update(
                    app,
                    actor,
                    &operator.name,
                    accounts::Update::Password(form.secret("new_password")),
                )
                .await?;
            }
            Action::LogOut => sessions::log_out(app, actor, &self.session.token).await?,
        }
        Ok(None)
    }

    fn order_id(&self) -> Result<OrderId, Error> {
        self.id.parse().map_err(|_| Error::NotFound("order"))
    }

    fn cap(&self) -> Option<i64> {
        (self.session.operator.role == Role::Support)
            .then_some(self.app.config.console.support_refund_cap.into())
    }

    /// The row that the form replaces. A form for something new must replace none.
    async fn replaced<E: EntityTrait>(&self, known: Select<E>) -> Result<Option<E::Model>, Error> {
        let known = known.one(self.app.store.reader()).await?;
        if self.form.get("new").is_some() && known.is_some() {
            return Err(Error::invalid("id", Complaint::IdTaken));
        }
        Ok(known)
    }

    fn amount(&self) -> Result<i64, Error> {
        self.form.number("amount", 1..=MAX_AMOUNT)
    }

    fn refund(&self, action: Action) -> Result<NewRefund, Error> {
        let amount = self.amount()?;
        let optional = |name| self.form.get(name).map(str::to_owned);
        let cap = self.cap();
        let mode = match action {
            Action::RefundByPolicy => Mode::Policy {
                expected_amount: Some(amount),
            },
            _ => Mode::Manual {
                amount,
                end_access: self.form.get("end_access").is_some(),
                cap,
            },
        };
        Ok(NewRefund {
            mode,
            product_id: optional("product_id"),
            reason: optional("reason"),
            account: self.form.bank_account()?,
        })
    }

    /// One product, or an amount for each item with slashes between.
    fn assignment(&self, action: Action) -> Result<Assignment, Error> {
        if action == Action::AssignCancel {
            return Ok(Assignment::Product(
                self.form.text("product_id")?.to_owned(),
            ));
        }
        let amounts = self.form.text("item_amounts")?;
        let parsed: Result<_, _> = amounts
            .split('/')
            .map(|amount| amount.replace(',', "").trim().parse())
            .collect();
        parsed
            .map(Assignment::Amounts)
            .map_err(|_| Error::invalid("item_amounts", Complaint::NotANumber))
    }

    fn terms(&self) -> Result<Terms, Error> {
        let form = self.form;
        Ok(Terms {
            valid_from: self.app.store.now(),
            valid_until: form
                .get("valid_until")
                .map(|_| form.time("valid_until"))
                .transpose()?,
            lessons: form
                .get("lessons")
                .map(|_| form.number("lessons", 0..=1_000))
                .transpose()?,
            lessons_left: None,
        })
    }
}
