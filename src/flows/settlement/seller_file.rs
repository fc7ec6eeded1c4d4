//! A statement as the file that its seller is sent, in Korean. It names no buyer.

use std::fs::File;

use super::lines;
use crate::domain::calendar::day_of;
use crate::domain::language::{Lang, Phrase};
use crate::flows::{App, Error};
use crate::sheets::workbook::{Workbook, cells};
use crate::store::entities::statement;
use crate::store::queries;

pub(crate) async fn write(app: &App, statement: &statement::Model) -> Result<File, Error> {
    let (db, lang, mut book) = (app.store.reader(), Lang::Korean, Workbook::new());
    let seller = queries::seller(db, &statement.seller_id).await?;
    book.sheet("정산서", &[]);
    book.bold(cells![
        format!("{} 정산서", statement.period(lang)),
        app.config.business_name.clone()
    ]);
    for row in [
        cells!["받는 분", seller.name],
        cells!["정산서 번호", statement.id.clone()],
        cells!["상태", statement.status.say(lang)],
        cells!["지급일", statement.paid_at.map(day_of)],
        cells!["계좌", statement.account.clone()],
        cells!["참조 번호", statement.reference.clone()],
    ] {
        book.row(row).await;
    }
    book.section("금액", &["항목", "원"]);
    for (figure, won) in statement.figures() {
        book.row(cells![figure.say(lang), won]).await;
    }
    book.bold(cells!["이체액", statement.amount]);
    if statement.pay() != statement.amount {
        book.row(cells!["세전 지급액", statement.pay()]).await;
    }
    if statement.set_off > 0 {
        book.row(cells!["‘이후 환불로 차감’은 이 기간이 끝난 뒤의 환불입니다. 다음 정산서에 그 환불과 함께 같은 금액이 이월되므로 두 번 차감되지 않습니다."]).await;
    }
    book.section("내역", &["일시", "구분", "상품", "주문번호", "원"]);
    for line in lines::of_statement(db, statement).await? {
        book.row(cells![
            line.at,
            line.kind.say(lang),
            line.product,
            line.order_id,
            line.amount
        ])
        .await;
    }
    Ok(book.finish().await?)
}
