//! Compares a PG's uploaded settlement file with the books, and books its deposits.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde_json::{Map, Value, json};

use super::form::{Field, Input};
use super::{Action, Outcome, Request, Screen, upload};
use crate::domain::language::say;
use crate::domain::messages::{Complaint, SheetProblem};
use crate::domain::money::Money;
use crate::flows::{Error, reconcile, uploads};
use crate::http::fields;
use crate::http::pages::Word;
use crate::sheets::column_map::{self, ColumnMap, REFUND_WORDS, SALE_WORDS};
use crate::sheets::rows::plain;
use crate::sheets::settlement::{self, Layout};
use crate::sheets::table::{self, Table};
use crate::sheets::{Encoding, SheetError};
use crate::store::deadline;
use crate::store::entities::audit_entry;

const TABLE: &str = "table";
const INICIS: &str = "inicis";
const COLUMNS: [(Word, column_map::Field, &str); 7] = [
    (Word::OrderIdColumn, column_map::Field::OrderId, "주문번호"),
    (Word::AmountColumn, column_map::Field::Amount, "거래금액"),
    (Word::KindColumn, column_map::Field::Kind, "구분"),
    (Word::FeeColumn, column_map::Field::Fee, "수수료"),
    (Word::VatColumn, column_map::Field::Vat, "부가세"),
    (Word::NetColumn, column_map::Field::Net, "지급액"),
    (
        Word::DepositDateColumn,
        column_map::Field::DepositDate,
        "지급일",
    ),
];

fn is_table(request: &Request<'_>) -> bool {
    request.form.get(Word::Layout.as_str()) != Some(INICIS)
}

/// The file's headings besides `wanted`.
async fn other_headings(
    file: &uploads::Upload,
    encoding: Encoding,
    wanted: Vec<String>,
) -> Result<Vec<String>, Error> {
    let table = Table {
        path: file.path.clone(),
        encoding,
        delimiter: None,
    };
    upload::read(move || {
        let wanted: Vec<_> = wanted.iter().map(String::as_str).collect();
        Ok(table::read(&table, &wanted, wanted.len(), &mut |_| Ok(()))?.others)
    })
    .await
}

/// Those of the last table that was reconciled, since the next is most likely from the same PG. A column
/// that it did without stays out only if this file is seen to lack it too.
async fn usual_headings(request: &Request<'_>, file: &uploads::Upload) -> Result<Value, Error> {
    let last = audit_entry::Entity::find()
        .filter(audit_entry::Column::Action.eq(Action::ReconcileFile.as_str()))
        .filter(audit_entry::Column::Detail.contains(Word::AmountColumn.as_str()))
        .order_by_desc(audit_entry::Column::Id)
        .one(request.app.store.reader())
        .await?;
    let mut usual: Map<_, _> = last
        .and_then(|entry| serde_json::from_str(&entry.detail).ok())
        .unwrap_or_default();
    let typed = |word: Word| {
        usual
            .get(word.as_str())
            .and_then(Value::as_str)
            .filter(|text| !text.is_empty())
    };
    let (read, left_out): (Vec<_>, Vec<_>) = COLUMNS
        .into_iter()
        .partition(|&(word, ..)| typed(word).is_some());
    let read: Vec<_> = read
        .into_iter()
        .filter_map(|(word, ..)| typed(word).map(str::to_owned))
        .collect();
    let others = if read.is_empty() || left_out.is_empty() {
        None
    } else {
        other_headings(file, upload::encoding_called(typed(Word::Encoding)), read)
            .await
            .ok()
    };
    for (word, _, heading) in left_out {
        if others
            .as_ref()
            .is_none_or(|others| others.iter().any(|other| plain(other) == heading))
        {
            usual.insert(word.to_string(), json!(heading));
        }
    }
    for (word, all) in [
        (Word::SaleWords, SALE_WORDS),
        (Word::RefundWords, REFUND_WORDS),
    ] {
        usual.entry(word.as_str()).or_insert(json!(all.join(", ")));
    }
    Ok(usual.into())
}

pub(super) async fn screen(request: &Request<'_>) -> Result<Screen, Error> {
    let file = uploads::open(request.app, &request.actor, request.id).await?;
    let lang = request.lang;
    let mut fields = vec![
        Field::required(Word::Layout, Input::Hidden).value(if is_table(request) {
            TABLE
        } else {
            INICIS
        }),
    ];
    if is_table(request) {
        // A form that was posted shows what was typed.
        let usual = if request.is_posted() {
            Value::Null
        } else {
            usual_headings(request, &file).await?
        };
        fields.push(upload::encoding_field(lang).of(&usual));
        fields.extend(COLUMNS.map(|(word, ..)| {
            match word {
                Word::OrderIdColumn => Field::required(word, Input::Text).hint(lang.t(
                    "열의 제목을 파일에 적힌 그대로 입력합니다. 파일에 없는 열은 비웁니다.",
                    "Type each heading as the file has it. Leave out those that it lacks.",
                )),
                Word::AmountColumn => Field::required(word, Input::Text),
                Word::DepositDateColumn => Field::optional(word, Input::Text).hint(lang.t(
                    "비우면 오늘 입금된 것으로 기록합니다.",
                    "Without it, the deposits are booked today.",
                )),
                _ => Field::optional(word, Input::Text),
            }
            .of(&usual)
        }));
        fields.extend(
            [Word::SaleWords, Word::RefundWords]
                .map(|word| Field::optional(word, Input::Text).of(&usual)),
        );
    }
    let routes = request
        .app
        .gateways
        .routes
        .all()
        .iter()
        .map(|route| (route.name.clone(), route.name.clone()));
    fields.push(Field::optional(
        Word::Route,
        Input::Choice(routes.collect()),
    ));
    fields.push(Field::optional(Word::Day, Input::Day).hint(lang.t(
        "한 결제 경로의 하루 매출이 모두 든 파일이면 둘 다 골라 주세요. 파일에서 빠진 매출도 찾아 줍니다.",
        "If the file should have all of one route's sales of a day, choose both. Those that it lacks are then found too.",
    )));
    let effects = if request.is_posted() {
        Some(effects(request, &file).await)
    } else {
        None
    };
    // After a refusal, the headings to choose from.
    let mut headings = None;
    for word in [Word::OrderIdColumn, Word::AmountColumn] {
        if let (Some(Err(_)), None, Some(typed)) =
            (&effects, &headings, request.form.get(word.as_str()))
        {
            let others = other_headings(&file, upload::encoding(request), vec![typed.to_owned()])
                .await
                .ok();
            headings = others.map(|others| {
                (
                    lang.t("파일의 열", "Its columns").to_owned(),
                    format!("{typed}, {}", others.join(", ")),
                )
            });
        }
    }
    let layouts = [
        (lang.t("엑셀·CSV", "Excel or CSV"), TABLE),
        (lang.t("KG이니시스 정산 자료", "KG Inicis's feed"), INICIS),
    ];
    let screen = Screen {
        variants: layouts
            .map(|(label, layout)| (label.to_owned(), (Word::Layout.as_str(), layout.to_owned())))
            .into(),
        ..Screen::of(fields)
    };
    Ok(screen
        .will_once_typed(effects)
        .with([request.fact(Word::File, &file.name)])
        .with(headings))
}

fn as_typed(request: &Request<'_>, file: &uploads::Upload) -> Result<reconcile::File, Error> {
    let typed = |word: Word| request.form.get(word.as_str());
    let words = |word| typed(word).map(|words| words.split(',').map(str::to_owned).collect());
    let headers = COLUMNS
        .iter()
        .filter_map(|&(word, field, _)| Some((field, typed(word)?.to_owned())));
    let covers = match (
        typed(Word::Route),
        fields::optional_day("day", typed(Word::Day))?,
    ) {
        (None, None) => None,
        (None, _) => return Err(Error::invalid("route", Complaint::NotChosen)),
        (_, None) => return Err(Error::invalid("day", Complaint::NotADay)),
        (_, Some(day)) if !reconcile::has_begun(request.app, day) => {
            return Err(Error::invalid("day", Complaint::DayToCome));
        }
        (Some(route), Some(day)) => Some((route.to_owned(), day)),
    };
    Ok(reconcile::File {
        name: file.name.clone(),
        path: file.path.clone(),
        layout: if is_table(request) {
            Layout::Mapped(ColumnMap::of_headers(
                headers,
                words(Word::SaleWords),
                words(Word::RefundWords),
            ))
        } else {
            Layout::Inicis
        },
        encoding: upload::encoding(request),
        covers,
    })
}

async fn effects(request: &Request<'_>, file: &uploads::Upload) -> Result<Vec<String>, Error> {
    let (lang, typed) = (request.lang, as_typed(request, file)?);
    let totals =
        upload::read(move || settlement::check(&typed.path, &typed.layout, typed.encoding)).await?;
    if totals.lines == 0 {
        return Err(upload::bad_file(SheetError::File(SheetProblem::NoRows)));
    }
    let (lines, [sales, refunds, fees, deposits]) = (
        totals.lines,
        [totals.sales, totals.refunds, totals.fees, totals.deposits]
            .map(|won| lang.money(Money::won(won))),
    );
    let booked = match (totals.fees, totals.deposits) {
        (0, 0) => lang
            .t(
                "입금 내역이 없어 장부에는 기록하지 않습니다.",
                "It shows no deposit, so nothing is booked.",
            )
            .to_owned(),
        _ => say!(
            lang,
            "장부와 맞는 줄의 입금과 수수료를 기록합니다. 모두 맞으면 입금 {deposits}, 수수료 {fees}입니다. 이미 기록한 줄은 다시 기록하지 않습니다.",
            "The lines that match are booked: if all do, deposits of {deposits} and fees of {fees}. None is booked twice."
        ),
    };
    let mut effects = vec![
        say!(
            lang,
            "{lines}줄(매출 {sales}, 취소 {refunds})을 장부와 비교하고, 맞지 않는 줄은 인시던트로 올립니다.",
            "Lines to compare: {lines}, with sales of {sales} and refunds of {refunds}. Each that differs opens an incident."
        ),
        booked,
    ];
    if is_table(request)
        && totals.deposits != 0
        && request.form.get(Word::DepositDateColumn.as_str()).is_none()
    {
        effects.push(
            lang.t(
                "주의: 입금일을 읽을 열이 없어, 모두 오늘 입금된 것으로 기록합니다.",
                "Warning: with no column for their day, all deposits are booked today.",
            )
            .to_owned(),
        );
    }
    effects.extend(upload::unread_warning(lang, &totals.unread_columns));
    Ok(effects)
}

pub(super) async fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let file = uploads::open(request.app, &request.actor, request.id).await?;
    let comparing = reconcile::file(request.app, as_typed(request, &file)?, &|_| {});
    let findings = deadline::allow(deadline::BOOKS, comparing)
        .await?
        .findings
        .len();
    upload::discard(request).await;
    Ok(Outcome::Findings(findings))
}
