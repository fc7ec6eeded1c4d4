//! Decides what one of a gateway's cancels means for a payment's refunds, and so whether money has
//! gone back. Every inquiry shows every cancel again, so most mean nothing new.

use super::refund::{RefundCause, RefundStatus};
use super::report::{Cancel, CancelState};

/// One of the payment's refunds, as we have it.
#[derive(Clone)]
pub(crate) struct KnownRefund<'a> {
    pub id: &'a str,
    /// What the reason of its latest cancel carries. Earlier tries carried only the same `id`.
    pub attempt_tag: String,
    /// The gateway's id for its cancel, once that is known.
    pub cancel_id: Option<&'a str>,
    pub amount: i64,
    pub status: RefundStatus,
    pub cause: RefundCause,
    pub is_stalled: bool,
    pub has_failure: bool,
    /// Whether a person has paid it from the merchant's bank account.
    pub is_by_transfer: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Nothing,
    /// The gateway has returned what a person had returned by bank transfer.
    RefundedTwice,
    /// No pending refund of ours asked for it, as with a cancel in the gateway's console.
    Theirs,
    /// It moves the pending refund at this position.
    Ours(usize, Step),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Made,
    OtherAmountMade,
    Accepted,
    Failed,
}

impl KnownRefund<'_> {
    fn has_id_of(&self, cancel: &Cancel) -> bool {
        self.cancel_id == Some(cancel.id.as_str())
    }

    /// Whether any try at this refund made the cancel.
    fn made(&self, cancel: &Cancel) -> bool {
        self.has_id_of(cancel) || cancel.reason.contains(self.id)
    }

    fn latest_try_made(&self, cancel: &Cancel) -> bool {
        self.has_id_of(cancel) || cancel.reason.contains(&self.attempt_tag)
    }

    fn is_booked_as(&self, cancel: &Cancel) -> bool {
        self.status == RefundStatus::Succeeded && !self.is_by_transfer && self.has_id_of(cancel)
    }

    /// Whether we saw the cancel fail, and have stalled, paid or retried the refund since.
    fn has_given_up_on(&self, cancel: &Cancel) -> bool {
        self.has_failure || self.is_by_transfer || !self.latest_try_made(cancel)
    }
}

pub(crate) fn classify(cancel: &Cancel, refunds: &[KnownRefund<'_>]) -> Meaning {
    let makers: Vec<_> = refunds
        .iter()
        .filter(|refund| refund.made(cancel))
        .collect();
    if makers.iter().any(|refund| refund.is_booked_as(cancel)) {
        return Meaning::Nothing;
    }
    // A cancel that we saw fail stays failed, unless the gateway says otherwise in so many words.
    if cancel.presumed && makers.iter().any(|refund| refund.has_given_up_on(cancel)) {
        return Meaning::Nothing;
    }
    if makers.iter().any(|refund| refund.is_by_transfer) {
        return match cancel.state {
            CancelState::Succeeded => Meaning::RefundedTwice,
            CancelState::Requested | CancelState::Failed => Meaning::Nothing,
        };
    }
    let found = refunds.iter().enumerate().find(|(_, refund)| {
        if makers.is_empty() {
            // A person who is told that a refund has stalled may well make it in the gateway's console.
            refund.is_stalled
                && refund.amount == cancel.amount
                && cancel.state != CancelState::Failed
        } else {
            refund.made(cancel) && refund.status == RefundStatus::Pending
        }
    });
    let Some((at, refund)) = found else {
        return Meaning::Theirs;
    };
    let step = match cancel.state {
        CancelState::Succeeded if refund.amount == cancel.amount => Step::Made,
        CancelState::Succeeded => Step::OtherAmountMade,
        CancelState::Requested => Step::Accepted,
        CancelState::Failed
            if refund.cause == RefundCause::Gateway || refund.latest_try_made(cancel) =>
        {
            Step::Failed
        }
        CancelState::Failed => return Meaning::Nothing,
    };
    Meaning::Ours(at, step)
}

#[cfg(test)]
mod tests {
    use super::CancelState::{Failed, Requested, Succeeded};
    use super::Meaning::{Nothing, Ours, RefundedTwice, Theirs};
    use super::*;

    /// A refund of 1,000 won on its second try, in one of its states.
    fn refund(state: &str) -> KnownRefund<'static> {
        KnownRefund {
            id: "rf_1",
            attempt_tag: "rf_1#2".to_owned(),
            cancel_id: (state == "booked").then_some("c1"),
            amount: 1_000,
            status: match state {
                "booked" | "transferred" => RefundStatus::Succeeded,
                "withdrawn" => RefundStatus::Failed,
                _ => RefundStatus::Pending,
            },
            cause: RefundCause::Automatic,
            is_stalled: state == "stalled",
            has_failure: ["stalled", "withdrawn"].contains(&state),
            is_by_transfer: state == "transferred",
        }
    }

    #[test]
    fn each_cancel_has_one_meaning() {
        let (latest, earlier, console) = ("rf_1#2", "rf_1#1", "고객 요청");
        #[rustfmt::skip]
        let table = [
            // The refund; the cancel's reason, state and amount, and whether its state is presumed.
            ("pending",     latest,  Succeeded, 1_000, false, Ours(0, Step::Made)),
            ("pending",     latest,  Succeeded, 1_000, true,  Ours(0, Step::Made)),
            ("pending",     latest,  Succeeded,   900, false, Ours(0, Step::OtherAmountMade)),
            ("pending",     latest,  Requested, 1_000, false, Ours(0, Step::Accepted)),
            ("pending",     latest,  Failed,    1_000, false, Ours(0, Step::Failed)),
            ("pending",     earlier, Failed,    1_000, false, Nothing),
            ("pending",     earlier, Succeeded, 1_000, false, Ours(0, Step::Made)),
            ("pending",     earlier, Succeeded, 1_000, true,  Nothing),
            ("pending",     console, Succeeded, 1_000, false, Theirs),
            ("stalled",     console, Succeeded, 1_000, false, Ours(0, Step::Made)),
            ("stalled",     console, Succeeded,   900, false, Theirs),
            ("stalled",     console, Failed,    1_000, false, Theirs),
            ("stalled",     latest,  Succeeded, 1_000, true,  Nothing),
            ("booked",      console, Succeeded, 1_000, false, Nothing),
            ("transferred", latest,  Succeeded, 1_000, false, RefundedTwice),
            ("transferred", latest,  Succeeded, 1_000, true,  Nothing),
            ("transferred", latest,  Requested, 1_000, false, Nothing),
            ("withdrawn",   latest,  Succeeded, 1_000, false, Theirs),
        ];
        for (row, (ours, reason, state, amount, presumed, meaning)) in table.into_iter().enumerate()
        {
            let cancel = Cancel {
                id: "c1".to_owned(),
                reason: reason.to_owned(),
                state,
                amount,
                tax_free_amount: 0,
                presumed,
                silent_since: None,
                is_chargeback: None,
            };
            assert_eq!(classify(&cancel, &[refund(ours)]), meaning, "row {row}");
        }
    }
}
