//! Records a learner's progress in a course.

use super::{App, Error};
use crate::domain::access::GrantKind;
use crate::domain::actor::Actor;
use crate::domain::messages::{Failure, Note};
use crate::domain::named_ids::{LearnerId, ProductId};
use crate::steps::access::history;
use crate::steps::lock_learner;
use crate::store::queries;
use crate::store::resources::Enrollment;

/// Sets the progress of the learner's latest enrollment in `product_id`.
pub(crate) async fn set(
    app: &App,
    actor: &Actor,
    LearnerId(learner_id): LearnerId<'_>,
    ProductId(product_id): ProductId<'_>,
    percent: u8,
) -> Result<Enrollment, Error> {
    let mut tx = app.store.begin(actor).await?;
    lock_learner(&tx, learner_id).await?;
    let mut owned = queries::grants(tx.db(), learner_id).await?.into_iter();
    let mut enrollment = owned
        .rfind(|grant| {
            grant.kind == GrantKind::Enrollment
                && grant.product_id == product_id
                && grant.revoked_at.is_none()
        })
        .ok_or(Error::NotFound("enrollment"))?;
    if enrollment.progress != i32::from(percent) {
        if enrollment.frozen_by.is_some() {
            return Err(Error::Conflict(Failure::EnrollmentFrozen));
        }
        history::set_progress(&tx, &mut enrollment, percent).await?;
        tx.update(&enrollment).await?;
        if let Some(order_id) = &enrollment.order_id {
            tx.note(
                order_id,
                &Note::Progress {
                    percent,
                    product_id: product_id.to_owned(),
                },
            );
        }
    }
    let answer = Enrollment::new(&enrollment, tx.now);
    tx.commit().await?;
    Ok(answer)
}
