//! What has happened to a grant since it was made. Quotes and reports go by this, and never by the
//! grant's current values.

use super::calendar::Timestamp;
use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum ChangeKind {
        LessonUsed = "lesson_used",
        LessonGivenBack = "lesson_given_back",
        /// By support, or used before an import.
        LessonsAdjusted = "lessons_adjusted",
        /// Moved between a period's ticket and its upgrade's, so that each bears its share of what was used.
        LessonsPooled = "lessons_pooled",
        /// Unused lessons came from the period before, or went to the next.
        CarriedIn = "carried_in",
        CarriedOut = "carried_out",
        Progress = "progress",
        /// Free days were given, or taken back.
        DaysAdded = "days_added",
        /// An extension's days were added, or taken off.
        Extended = "extended",
        /// The days that were sold now fall at another time.
        Rescheduled = "rescheduled",
        /// A hold lengthened it, or took unused days back.
        Held = "held",
        /// The same happened to what it follows, and it moved as a whole.
        Postponed = "postponed",
        Revoked = "revoked",
        /// A reversed deposit came again.
        Restored = "restored",
    }
}

impl ChangeKind {
    pub(crate) const fn is_by_hold(self) -> bool {
        matches!(self, Self::Held | Self::Postponed)
    }
}

pub(crate) struct Change {
    pub kind: ChangeKind,
    /// How the lessons left changed, or the new progress in percent.
    pub amount: i32,
    /// For a lesson that was booked ahead, the lesson's time.
    pub at: Timestamp,
}

/// A grant's lessons as they were sold, and its changes from the oldest on. A lesson that is booked
/// and still to come is not among them.
pub(crate) struct History {
    pub lessons_sold: i64,
    pub changes: Vec<Change>,
}

/// A moment after every change.
pub(crate) const LATEST: Timestamp = Timestamp::MAX_UTC;

impl History {
    fn before(&self, time: Timestamp) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.at < time)
    }

    fn sum(&self, time: Timestamp, counts: impl Fn(ChangeKind) -> bool) -> i64 {
        let counted = self.before(time).filter(|change| counts(change.kind));
        counted.map(|change| i64::from(change.amount)).sum()
    }

    pub(crate) fn lessons_left(&self, time: Timestamp) -> i64 {
        self.lessons_sold + self.sum(time, |kind| kind != ChangeKind::Progress)
    }

    fn lessons_added(&self, time: Timestamp) -> i64 {
        self.sum(time, |kind| kind == ChangeKind::LessonsAdjusted)
            .max(0)
    }

    /// Of those that were sold. They are used after any that were carried over, and before any that
    /// support added.
    pub(crate) fn lessons_used(&self, time: Timestamp) -> i64 {
        let unused = self.lessons_left(time) - self.lessons_added(time);
        self.lessons_sold - unused.clamp(0, self.lessons_sold)
    }

    /// Of those that were carried over to it.
    pub(crate) fn carried_left(&self, time: Timestamp) -> i64 {
        (self.lessons_left(time) - self.lessons_added(time) - self.lessons_sold).max(0)
    }

    /// Whether it has fewer lessons left than were sold, added and carried over.
    pub(crate) fn has_room(&self) -> bool {
        let carried = self.sum(LATEST, |kind| kind == ChangeKind::CarriedIn);
        self.lessons_left(LATEST) < self.lessons_sold + self.lessons_added(LATEST) + carried
    }

    /// When lessons were last carried over to it.
    pub(crate) fn carried_in_at(&self) -> Option<Timestamp> {
        let mut changes = self.changes.iter();
        Some(
            changes
                .rfind(|change| change.kind == ChangeKind::CarriedIn)?
                .at,
        )
    }

    /// Negative if it bears lessons that were taken on another ticket.
    pub(crate) fn lessons_pooled(&self) -> i64 {
        self.sum(LATEST, |kind| kind == ChangeKind::LessonsPooled)
    }

    /// Those that the learner took, less those given back.
    pub(crate) fn lessons_taken(&self, time: Timestamp) -> i64 {
        -self.sum(time, |kind| {
            matches!(kind, ChangeKind::LessonUsed | ChangeKind::LessonGivenBack)
        })
    }

    pub(crate) fn progress(&self, time: Timestamp) -> i64 {
        let reports = self
            .before(time)
            .filter(|change| change.kind == ChangeKind::Progress);
        reports.last().map_or(0, |change| change.amount.into())
    }
}
