//! What an inquiry shows of the route that its buyer used.

use super::Inquiry;
use crate::domain::messages::{ErrorCode, Trouble};
use crate::domain::order::OrderStatus;
use crate::domain::report::Stage;
use crate::steps::LockedOrder;

/// The rejections that a route's set-up can cause. The others are about the order or the learner.
const OF_THE_ROUTE: &[ErrorCode] = &[
    ErrorCode::AmountMismatch,
    ErrorCode::MethodNotAllowed,
    ErrorCode::TestPayment,
];

/// The route and its result, if the inquiry brought one. `locked` is the order afterwards.
pub(super) fn how_the_buyer_fared<'a>(
    inquiry: &'a Inquiry,
    locked: &'a LockedOrder,
) -> Option<(Option<&'a str>, Result<(), Trouble>)> {
    let (order, report) = (&locked.order, inquiry.reports.last()?);
    let moved = order.status != inquiry.order.status;
    let fared = match (order.status, &order.failure, &report.stage) {
        (OrderStatus::Paid | OrderStatus::AwaitingDeposit, ..) if moved => Ok(()),
        (OrderStatus::Refunding, Some(why), _) if moved && OF_THE_ROUTE.contains(&why.code()) => {
            Err(Trouble::Rejected { code: why.code() })
        }
        (.., Stage::Declined(why)) => Err(Trouble::in_window(why)?),
        _ => return None,
    };
    Some((
        report.route.as_deref().or(order.route_at(inquiry.api)),
        fared,
    ))
}
