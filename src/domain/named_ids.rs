//! A type for each kind of id that is passed beside another, so that swapping two does not compile.

macro_rules! named_ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy)]
        pub(crate) struct $name<'a>(pub &'a str);
    )+};
}

named_ids!(
    CustomerId,
    LearnerId,
    CardId,
    ProductId,
    LessonId,
    SubscriptionId
);
