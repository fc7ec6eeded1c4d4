//! What went wrong at a gateway, in a rule or in a job. A `detail` is another program's own words.

use super::{ErrorCode, Failure, messages};
use crate::domain::payment::GatewayApi;

messages! {
    pub(crate) enum ErrorCause {
        NotConfigured { gateway: GatewayApi } => ["서버에 {gateway} 설정이 없습니다", "{gateway} is not configured in this process; add its table to the configuration"],
        NoPayouts => ["서버에 토스페이먼츠 지급대행 설정이 없습니다", "a seller has a `toss_seller_id`, and this process has no [toss_payouts] table"],
        Overloaded { gateway: GatewayApi } => ["{gateway}에 보낼 요청이 밀려 있습니다", "too many calls are waiting for {gateway}"],
        Unreachable { gateway: GatewayApi, detail: String } => ["{gateway}에서 응답이 없습니다(기술 정보: {detail})", "{gateway} did not answer: {detail}"],
        Credentials { gateway: GatewayApi, table: String, detail: String } => ["{gateway}에서 인증을 거부했습니다. 서버 설정의 [{table}] 키를 확인해 주세요(기술 정보: {detail})", "{gateway} answered {detail}; check the keys under [{table}] in the configuration"],
        Answered { gateway: GatewayApi, detail: String } => ["{gateway}에서 오류로 응답했습니다(기술 정보: {detail})", "{gateway} answered {detail}"],
        Unreadable { gateway: GatewayApi, field: String } => ["{gateway}의 응답을 읽을 수 없습니다(기술 정보: {field})", "{gateway}'s answer could not be read at `{field}`"],
        Misconfigured => ["결제사가 인증 정보나 상점 설정을 받아들이지 않습니다", "the gateway refuses our credentials or set-up"],
        NoProcessor { order_type: String } => ["서버가 처리할 수 없는 종류({order_type})의 주문입니다", "this process has no processor for `{order_type}` orders"],
        RulePanicked { rule: String, detail: String } => ["결제 규칙({rule})이 비정상 종료되었습니다(기술 정보: {detail})", "the `{rule}` rule panicked: {detail}"],
        ProcessorFailed { processor: String, detail: String } => ["이용 권한을 만드는 규칙({processor})에서 오류가 났습니다(기술 정보: {detail})", "the `{processor}` processor failed: {detail}"],
        GrantsRefused { detail: String } => ["데이터베이스가 이용 권한을 저장하지 못했습니다(기술 정보: {detail})", "the database refused the grants: {detail}"],
        UnknownJob => ["이 버전이 모르는 작업입니다. 서버를 업그레이드해 주세요", "this version does not know the job; upgrade hanbeon"],
        JobPanicked => ["작업이 비정상 종료되었습니다. 서버 로그를 확인해 주세요", "it panicked; see the log"],
        Refused { why: Failure } => ["{why}", "{why}"],
        Other { detail: String } => ["오류가 났습니다(기술 정보: {detail})", "it met an error: {detail}"],
    }
}

messages! {
    /// How a route failed one buyer.
    pub(crate) enum Trouble {
        Declined { words: String } => ["결제 실패(“{words}”)", "the payment failed with \"{words}\""],
        Rejected { code: ErrorCode } => ["결제 자동 취소(“{code}”)", "the payment had to go back (\"{code}\")"],
        Unreadable { field: String } => ["읽을 수 없는 결제사 응답(기술 정보: {field})", "the gateway's answer could not be read at `{field}`"],
    }
}

impl Trouble {
    /// `None` if the words say that the buyer closed the window, which a PG reports as a failure too.
    pub(crate) fn in_window(words: &str) -> Option<Self> {
        let is_closed = ["취소", "cancel"]
            .iter()
            .any(|word| words.to_lowercase().contains(word));
        (!is_closed && !words.is_empty()).then(|| Self::Declined {
            words: words.to_owned(),
        })
    }
}
