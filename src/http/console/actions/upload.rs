//! The first step of an action that reads a file. The file is kept, and the action's page is about it.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Path, Request as HttpRequest};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::form::{Field, Input};
use super::outcome::Outcome;
use super::perform::{address, forbidden};
use super::{Action, NEW, Request};
use crate::domain::language::{Lang, say};
use crate::domain::messages::{Complaint, SheetProblem};
use crate::flows::{Error, uploads};
use crate::http::State;
use crate::http::console::visit::{Session, Visit};
use crate::http::console::{login, second_factor};
use crate::http::pages::form::Form;
use crate::http::pages::{Page, Word};
use crate::sheets::{Encoding, SheetError};

const MAX_MIB: usize = 10;
/// A browser shows no answer until it has sent everything, so a file that is somewhat too large is read to its end.
pub(in crate::http::console) const MAX_READ_BYTES: usize = (10 * MAX_MIB) << 20;
const TIMEOUT: Duration = Duration::from_secs(120);
const CP949: &str = "cp949";

pub(super) async fn page(request: &Request<'_>, mistake: Option<Complaint>) -> Page {
    let (lang, back) = (request.lang, request.back());
    let hint = match request.action {
        Action::LoadProducts => lang.t(
            "상품 목록을 내려받아 고친 뒤 올리세요. 이름, 종류, 가격 열은 꼭 있어야 하고, 지운 열의 값은 바뀌지 않습니다. 새 상품의 코드는 비워도 됩니다.",
            "Download the list of products, and edit it. It needs the columns 이름, 종류 and 가격, and one that you take out changes nothing. A new product needs no code.",
        ),
        _ => lang.t("PG사 관리자 페이지에서 내려받은 정산 파일을 그대로 올리세요.", "Upload the settlement file as your PG gave it."),
    };
    let body = html! { form.card method="post" enctype="multipart/form-data" action={ "/console/actions/" (request.action) "/file" } {
        (request.visit.hidden(NEW, &back))
        label { (lang.label(Word::File)) input type="file" name="file" required aria-invalid=[mistake.as_ref().map(|_| "true")]; }
        @if let Some(mistake) = mistake { p.mistake role="alert" { (lang.label(mistake)) } }
        p.hint.explains { (hint) " " (lang.t("다음 화면에서 확인하기 전에는 아무것도 바뀌지 않습니다.", "Nothing changes until you confirm on the next page.")) }
        button.primary { (lang.t("올리기", "Upload")) } " " a.button href=(back) { (lang.t("돌아가기", "Go back")) }
    } };
    request.visit.page(&lang.label(request.action), &body).await
}

/// A form's parts. Each is cut off one byte past its limit.
#[derive(Default)]
struct Parts {
    fields: BTreeMap<String, String>,
    file_name: String,
    file: Vec<u8>,
}

impl Parts {
    async fn read(&mut self, mut parts: Multipart) -> Result<(), MultipartError> {
        while let Some(mut part) = parts.next_field().await? {
            let (name, mut text) = (part.name().unwrap_or_default().to_owned(), Vec::new());
            let (bytes, most) = match name.as_str() {
                "file" => {
                    part.file_name()
                        .unwrap_or_default()
                        .clone_into(&mut self.file_name);
                    (&mut self.file, MAX_MIB << 20)
                }
                _ => (&mut text, 4096),
            };
            while let Some(chunk) = part.chunk().await? {
                bytes.extend(chunk.iter().take(most + 1 - bytes.len()));
            }
            if ["csrf", "back", "id"].contains(&name.as_str()) {
                self.fields
                    .insert(name, String::from_utf8_lossy(&text).into_owned());
            }
        }
        Ok(())
    }
}

pub(in crate::http::console) async fn receive(
    app: State,
    Path(name): Path<String>,
    post: HttpRequest,
) -> Page<Response> {
    let (headers, mut parts) = (post.headers().clone(), Parts::default());
    login::check_origin(&app.config, &headers)?;
    let own = address(&name, NEW, "", None);
    // Nothing large is read from someone who may not send it.
    let Some(session) = Session::of(&app, &headers).await? else {
        return Ok(login::then_back_to(&Outcome::NotRun.shown_on(&own)).into_response());
    };
    let action = name
        .parse()
        .ok()
        .filter(|action: &Action| action.takes_a_file())
        .ok_or(Error::NotFound("action"))?;
    if session.must_enrol(&app).await? {
        return Ok(Redirect::to(second_factor::PAGE).into_response());
    } else if !action.is_open_to(session.operator.role) {
        return Err(forbidden());
    }
    let multipart = Multipart::from_request(post, &())
        .await
        .map_err(|_| Error::invalid("file", Complaint::NoFile))?;
    let is_whole = matches!(
        tokio::time::timeout(TIMEOUT, parts.read(multipart)).await,
        Ok(Ok(()))
    );
    let form = Form::of(&parts.fields)?;
    login::check_csrf(&app, &session.token, &form)?;
    let visit = Visit::new(&app, session, own.parse().unwrap_or_default(), &headers);
    let request = Request::new(&visit, &name, &form)?;
    let mistake = match parts.file.len() {
        bytes if bytes > MAX_MIB << 20 => Complaint::FileTooLarge { mib: MAX_MIB },
        _ if !is_whole => Complaint::InFile {
            problem: SheetProblem::CutShort,
        },
        0 => Complaint::NoFile,
        _ => {
            let id = uploads::keep(&app, &request.actor, &parts.file_name, parts.file).await?;
            return Ok(Redirect::to(&address(action, &id, &request.back(), None)).into_response());
        }
    };
    Ok((
        StatusCode::UNPROCESSABLE_ENTITY,
        page(&request, Some(mistake)).await?,
    )
        .into_response())
}

pub(super) fn encoding_field(lang: Lang) -> Field {
    let choices = [
        (
            "",
            lang.t(
                "Excel 통합 문서, 또는 CSV UTF-8",
                "Excel's workbook, or CSV UTF-8",
            ),
        ),
        (
            CP949,
            lang.t("CSV (쉼표로 분리)", "Korean Excel's plain CSV"),
        ),
    ];
    Field::optional(
        Word::Encoding,
        Input::Choice(
            choices
                .map(|(value, text)| (value.to_owned(), text.to_owned()))
                .into(),
        ),
    )
}

pub(super) fn encoding(request: &Request<'_>) -> Encoding {
    encoding_called(request.form.get(Word::Encoding.as_str()))
}

pub(super) fn encoding_called(choice: Option<&str>) -> Encoding {
    match choice {
        Some(CP949) => Encoding::Cp949,
        _ => Encoding::Utf8,
    }
}

pub(super) fn unread_warning(lang: Lang, columns: &[String]) -> Option<String> {
    let unread = columns.join(", ");
    (!columns.is_empty()).then(|| {
        say!(
            lang,
            "주의: 이 열은 읽지 않습니다: {unread}",
            "Warning: these columns are not read: {unread}"
        )
    })
}

pub(super) fn bad_file(error: SheetError) -> Error {
    Error::invalid(Word::File.as_str(), error)
}

/// Runs a reader where it may block.
pub(super) async fn read<T: Send + 'static>(
    reader: impl FnOnce() -> Result<T, SheetError> + Send + 'static,
) -> Result<T, Error> {
    let read = tokio::task::spawn_blocking(reader).await;
    read.unwrap_or(Err(SheetError::File(SheetProblem::Unreadable)))
        .map_err(bad_file)
}

/// Once the action is done. If this fails, the upload's job deletes it.
pub(super) async fn discard(request: &Request<'_>) {
    if let Err(error) = uploads::delete(request.app, request.id).await {
        tracing::warn!(%error, "cannot delete an upload");
    }
}
