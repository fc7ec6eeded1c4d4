//! Finance's work: reconciling, paying sellers and their tax, and moving money.

use chrono::{NaiveDate, TimeDelta};

use super::form::{Field, Input};
use super::{Action, Outcome, Request, Screen, desk};
use crate::domain::calendar::day_of;
use crate::domain::language::{Phrase, say};
use crate::domain::ledger::Account;
use crate::domain::messages::Complaint;
use crate::domain::money::{Currency, Money};
use crate::domain::months::Months;
use crate::domain::statement::StatementStatus;
use crate::domain::withholding::WithheldTax;
use crate::flows::books::movements::{self, Movement};
use crate::flows::settlement::set_off::as_payable;
use crate::flows::settlement::transfers::{self, Transfer};
use crate::flows::settlement::withholding::{self, TaxPayment, Withholding};
use crate::flows::settlement::{self, held, payout, sheets};
use crate::flows::{Error, reconcile};
use crate::http::fields;
use crate::http::pages::Word;
use crate::store::{ledger, queries};

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let (lang, app, won) = (request.lang, request.app, |won| {
        request.lang.money(Money::won(won))
    });
    let paid_on = Field::required(Word::PaidOn, Input::Day).value(day_of(app.store.now()));
    Ok(match request.action {
        Action::Reconcile => Screen::of([Field::required(Word::Day, Input::Day)]),
        Action::PayStatement | Action::RetryStatement => of_statement(request, paid_on).await?,
        Action::ReleaseSale => {
            let effect = lang.t("결제사가 확인해 주지 않은 매출을 다음 정산서에 넣습니다. 돈이 들어온 것을 직접 확인했을 때만 하세요.", "The sale goes on the next statement without its gateway's word. Do this only if you have seen the money.");
            Screen::of([Field::reason()])
                .will(Ok(vec![effect.to_owned()]))
                .with(desk::order_facts(request, &app.order(&request.order_id()?).await?).await?)
        }
        Action::PayTax => {
            let (month, tax) = month_and_tax(request)?;
            let owed = Withholding::of(app.store.reader(), month).await?.owed(tax);
            let effects = request.amount().map(|amount| {
                let (month, tax, amount) = (month.say(lang), tax.say(lang), won(amount));
                vec![say!(
                    lang,
                    "{month} {tax} {amount}을 납부한 것으로 기록합니다.",
                    "{amount} of {tax} for {month} is recorded as paid."
                )]
            });
            Screen::of([
                Field::required(Word::Amount, Input::Number).value(owed),
                Field::reference(),
                paid_on,
            ])
            .will(effects)
            .with([(
                lang.t("아직 내지 않은 세금", "Tax still owed").to_owned(),
                won(owed),
            )])
        }
        Action::RecordMovement => {
            let account = |word| {
                Field::required(
                    word,
                    Input::Choice(
                        Account::OF_MONEY
                            .map(|account| (account.to_string(), account.say(lang)))
                            .into(),
                    ),
                )
            };
            let effects = movement(request).map(|moved| {
                let (from, to, left, arrived) = (
                    moved.from.say(lang),
                    moved.to.say(lang),
                    won(moved.amount),
                    won(moved.amount - moved.fee),
                );
                vec![say!(
                    lang,
                    "{from}에서 {left}이 나가고, {to}에 {arrived}이 들어온 것으로 기록합니다.",
                    "{left} is booked out of {from}, and {arrived} into {to}."
                )]
            });
            let balances =
                ledger::balances(app.store.reader(), app.store.now() + TimeDelta::days(1)).await?;
            let balance = |account: Account| {
                let own = balances.iter().find(|row| {
                    row.account == account.to_string() && row.currency == Currency::KRW
                });
                (account.say(lang), won(own.map_or(0, |row| row.balance)))
            };
            Screen::of([
                account(Word::From),
                account(Word::To),
                Field::required(Word::Amount, Input::Number),
                Field::optional(Word::Fee, Input::Number),
                Field::reference(),
                paid_on,
            ])
            .will(effects)
            .with(Account::OF_MONEY.map(balance))
        }
        _ => Screen::of([]),
    })
}

async fn of_statement(request: &Request<'_>, paid_on: Field) -> Result<Screen, Error> {
    let (lang, db, statement) = (
        request.lang,
        request.app.store.reader(),
        as_payable(
            request.app,
            settlement::find(request.app, request.id).await?,
        )
        .await?,
    );
    let facts = [
        Some(request.fact(
            Word::SellerId,
            queries::seller(db, &statement.seller_id).await?.name,
        )),
        Some(request.fact(Word::Period, statement.period(lang))),
        Some(request.fact(Word::Transferred, Money::won(statement.amount))),
        statement
            .account
            .as_ref()
            .map(|account| request.fact(Word::Bank, account)),
    ];
    let screen = if request.action == Action::RetryStatement {
        let effect = lang.t(
            "이 정산서를 다시 지급할 목록에 올립니다. 이미 이체했다면 두 번 지급됩니다.",
            "It becomes due again. If you have transferred it, it will be paid twice.",
        );
        Screen::of([Field::reason()]).will(Ok(vec![effect.to_owned()]))
    } else {
        let row = sheets::row_of(db, statement).await?;
        let due = row.iter().map(|statement| statement.amount).sum();
        let effects = transfer(request, String::new(), due).map(|transfer| {
            let (count, amount) = (row.len(), transfer.amount.unwrap_or(due));
            let amount = lang.money(Money::won(amount));
            vec![say!(lang, "정산서 {count}건, {amount}을 이체한 것으로 기록합니다. 돈을 보내지는 않습니다.", "{amount} is recorded as transferred. Statements that it pays: {count}. No money is sent.")]
        });
        let other = Field::optional(Word::Amount, Input::Number).hint(lang.t(
            "금액이 바뀌기 전에 이미 이체했을 때만, 그때 보낸 금액을 입력하세요. 차액은 다음 정산서에 반영됩니다.",
            "Only if you had transferred it before its amount changed. The next statement makes up the difference.",
        ));
        let was_lowered =
            matches!(&row[..], [only] if only.set_off > 0 || only.status == StatementStatus::Due);
        Screen::of(
            [Field::reference(), paid_on]
                .into_iter()
                .chain(was_lowered.then_some(other)),
        )
        .will(effects)
        .resting_on(due)
    };
    Ok(screen.with(facts.into_iter().flatten()))
}

fn paid_on(request: &Request<'_>) -> Result<Option<NaiveDate>, Error> {
    fields::optional_day("paid_on", request.form.get("paid_on"))
}

fn transfer(request: &Request<'_>, reference: String, shown: i64) -> Result<Transfer, Error> {
    let amount = request
        .form
        .get("amount")
        .map(|_| request.amount())
        .transpose()?;
    Ok(Transfer {
        reference,
        amount,
        shown: Some(shown),
        paid_on: paid_on(request)?,
    })
}

/// The action's id is such as `2027-01:income_tax`.
fn month_and_tax(request: &Request<'_>) -> Result<(Months, WithheldTax), Error> {
    let (month, tax) = request.id.split_once(':').unwrap_or_default();
    Ok((
        fields::month(month)?,
        tax.parse().map_err(|_| Error::NotFound("tax"))?,
    ))
}

fn movement(request: &Request<'_>) -> Result<Movement, Error> {
    let (form, amount) = (request.form, request.amount()?);
    let [from, to] = ["from", "to"].map(|name| movements::account(name, form.text(name)?));
    let fee = form
        .get("fee")
        .map_or(Ok(0), |_| form.number("fee", 0..=amount))?;
    Ok(Movement {
        from: from?,
        to: to?,
        amount,
        fee,
        reference: request.reference()?,
        day: paid_on(request)?,
    })
}

/// `shown` is what a statement's page said was due.
pub(super) async fn run(request: &Request<'_>, shown: i64) -> Result<Outcome, Error> {
    let (
        &Request {
            app,
            id,
            action,
            form,
            ..
        },
        actor,
    ) = (request, &request.actor);
    match action {
        Action::Reconcile => {
            let day = form
                .text("day")?
                .parse()
                .ok()
                .filter(|&day| reconcile::has_begun(app, day));
            let mut outcome = reconcile::day(
                app,
                day.ok_or_else(|| Error::invalid("day", Complaint::DayToCome))?,
                &|_| {},
            )
            .await?;
            return outcome.failed.pop().map_or(
                Ok(Outcome::Findings(outcome.findings.len())),
                |(_, error)| Err(error),
            );
        }
        Action::Settle => {
            return Ok(Outcome::Statements(
                settlement::settle(app, actor).await?.len(),
            ));
        }
        Action::ExportSheet => {
            return Ok(Outcome::Made(
                action,
                format!(
                    "/console/sheets/{}",
                    sheets::make(app, actor, &request.once()?).await?
                ),
            ));
        }
        Action::PayStatement => {
            return transfers::record(
                app,
                actor,
                id,
                transfer(request, request.reference()?, shown)?,
            )
            .await
            .map(|()| Outcome::Statement(id.to_owned()));
        }
        Action::RetryStatement => {
            return payout::retry(app, actor, id)
                .await
                .map(|()| Outcome::Statement(id.to_owned()));
        }
        Action::ReleaseSale => held::release(app, &request.case(), &request.order_id()?).await?,
        Action::PayTax => {
            let (month, tax) = month_and_tax(request)?;
            let paid = TaxPayment {
                tax,
                amount: request.amount()?,
                reference: request.reference()?,
                paid_on: paid_on(request)?,
            };
            withholding::record_payment(app, actor, month, paid).await?;
        }
        _ => movements::record(app, actor, &request.once()?, movement(request)?).await?,
    }
    Ok(Outcome::Done(action))
}
