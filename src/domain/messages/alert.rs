//! What Slack is told.

use super::{Difference, ErrorCause, Incident, Lines, messages};
use crate::domain::ids::OrderId;
use crate::domain::incident::{IncidentAction, IncidentCause};
use crate::domain::money::Money;
use crate::domain::payment::GatewayApi;
use chrono::NaiveDate;

messages! {
    pub(crate) enum Alert {
        OrderIncident { id: String, cause: IncidentCause, code: String, order_id: OrderId, incident: Incident, action: IncidentAction } => [
            "확인이 필요합니다: {cause}, 주문 {order_id}\n{incident}\n인시던트 {id} [{code}], 할 일: {action}",
            "Needs a person: {cause}, order {order_id}\n{incident}\nIncident {id} [{code}]; action: {action}"
        ],
        OtherIncident { id: String, cause: IncidentCause, code: String, subject: String, incident: Incident, action: IncidentAction } => [
            "확인이 필요합니다: {cause}, {subject}\n{incident}\n인시던트 {id} [{code}], 할 일: {action}",
            "Needs a person: {cause}, {subject}\n{incident}\nIncident {id} [{code}]; action: {action}"
        ],
        PaymentCancelled { order_id: OrderId, customer_id: String, amount: Money, code: String, cause: ErrorCause, gateway: GatewayApi } => [
            "결제가 자동으로 취소됩니다\n주문: {order_id}\n고객: {customer_id}\n금액: {amount}\n원인: {cause} [{code}]\n조치: 이용 권한은 지급하지 않았고, {gateway}에서 전액을 취소하고 있습니다.",
            "Payment cancelled automatically\nOrder: {order_id}\nCustomer: {customer_id}\nAmount: {amount}\nCause: {code} ({cause})\nDone: nothing was granted for this payment, and all of it is being cancelled at {gateway}."
        ],
        MoreOfTheSame { count: usize } => ["같은 원인의 알림이 {count}건 더 있습니다. 콘솔에서 확인해 주세요.", "{count} more alerts have the same cause. See the console."],
        DayReconciled { day: NaiveDate, findings: usize, new: usize, first: Lines<Difference> } => [
            "{day} 대사 결과: 불일치 {findings}건, 그중 새 인시던트 {new}건\n{first}",
            "Reconciliation of {day}: {findings} findings, {new} of them new incidents\n{first}"
        ],
        FileReconciled { file: String, findings: usize, new: usize, first: Lines<Difference> } => [
            "정산 파일({file}) 대사 결과: 불일치 {findings}건, 그중 새 인시던트 {new}건\n{first}",
            "Reconciliation of {file}: {findings} findings, {new} of them new incidents\n{first}"
        ],
    }
}

impl Alert {
    /// What alerts that can be summed up have in common.
    pub(crate) fn cause(&self) -> &str {
        match self {
            Self::OrderIncident { code, .. }
            | Self::OtherIncident { code, .. }
            | Self::PaymentCancelled { code, .. } => code,
            Self::MoreOfTheSame { .. }
            | Self::DayReconciled { .. }
            | Self::FileReconciled { .. } => "reconciliation",
        }
    }
}
