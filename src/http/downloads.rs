//! Answers that are files: CSV and workbooks.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio_util::io::ReaderStream;

use crate::flows::Error;
use crate::sheets::write;
use crate::store::deadline;

/// How many rows a long file is read by.
pub(super) const PAGE: u64 = 1_000;

/// `name` is ours, and plain ASCII.
fn file(name: &str, content_type: &str, body: Body) -> Response {
    let headers = [
        (CONTENT_TYPE, content_type.to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename={name}")),
    ];
    (headers, body).into_response()
}

pub(super) fn csv(name: &str, body: impl Into<Body>) -> Response {
    file(
        &format!("{name}.csv"),
        "text/csv; charset=utf-8",
        body.into(),
    )
}

pub(super) fn table(name: &str, columns: &[&str], rows: &[impl Serialize]) -> Response {
    csv(
        name,
        [write::header(columns), write::rows(columns, rows)].concat(),
    )
}

/// `page` gives the rows that follow a cursor and the next cursor, or `None` at the end. An error cuts
/// the download off, so that a part is never taken for the whole.
pub(super) fn long_table<C, R, F>(
    name: &str,
    columns: &'static [&str],
    first: C,
    page: impl Fn(C) -> F + Send + 'static,
) -> Response
where
    C: Send + 'static,
    R: Serialize,
    F: Future<Output = Result<Option<(Vec<R>, C)>, Error>> + Send + 'static,
{
    let pages = stream::try_unfold(first, move |after| {
        let page = deadline::allow(deadline::BOOKS, page(after));
        async move {
            Ok::<_, Error>(
                page.await?
                    .map(|(rows, next)| (write::rows(columns, &rows), next)),
            )
        }
    });
    csv(
        name,
        Body::from_stream(stream::iter([Ok(write::header(columns))]).chain(pages)),
    )
}

pub(super) fn workbook(name: &str, written: std::fs::File) -> Response {
    let body = Body::from_stream(ReaderStream::with_capacity(
        tokio::fs::File::from_std(written),
        1 << 16,
    ));
    file(
        &format!("{name}.xlsx"),
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        body,
    )
}
