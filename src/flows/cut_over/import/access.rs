//! Imports a ticket or an enrollment.

use sea_orm::{ConnectionTrait, EntityTrait};

use super::{Checked, Claim, Effect, Importable, REASON, person, product};
use crate::domain::calendar::{Timestamp, day_of, whole_day};
use crate::domain::event::EventType;
use crate::domain::ids::derived_id;
use crate::domain::messages::Note;
use crate::flows::{App, Error};
use crate::sheets::import::AccessRow;
use crate::steps::gifts::{self, Terms};
use crate::store::entities::grant;
use crate::store::resources::Entitlement;
use crate::store::{Tx, queries};

impl Importable for AccessRow {
    type Proof = ();

    async fn check(&self, app: &App) -> Result<Checked<()>, Error> {
        let db = app.store.reader();
        let draft = draft(app, db, self, app.store.now()).await?;
        let owned = queries::grants(db, &self.customer_id).await?;
        let effect = if owned.iter().any(|owned| owned.id == draft.id) {
            Effect::Unchanged
        } else {
            Effect::New
        };
        if let Some(other) = owned
            .iter()
            .find(|owned| effect == Effect::New && owned.overlaps(&draft))
        {
            return Err(Error::invalid(
                "product_id",
                format!(
                    "the customer holds it for some of that time already, as {}",
                    other.id
                ),
            ));
        }
        Ok(Checked {
            effect,
            claims: vec![Claim {
                column: "product_id",
                name: draft.id,
                owner: None,
            }],
            note: None,
            proof: (),
        })
    }

    async fn write(self, app: &App, tx: &mut Tx, (): ()) -> Result<Effect, Error> {
        let draft = draft(app, tx.db(), &self, tx.now).await?;
        let learner = person(tx, &self.customer_id, Some(self.contact)).await?;
        if grant::Entity::find_by_id(&draft.id)
            .one(tx.db())
            .await?
            .is_some()
        {
            return Ok(Effect::Unchanged);
        }
        let row = gifts::give(tx, &learner, draft, REASON).await?;
        tx.note_about(
            Some(&learner.id),
            None,
            &Note::AccessImported {
                id: row.id.clone(),
                product_id: row.product_id.clone(),
            },
        );
        tx.emit(
            EventType::AccessImported,
            &learner.id,
            Entitlement::new(&row, tx.now),
        );
        Ok(Effect::New)
    }
}

async fn draft(
    app: &App,
    db: &impl ConnectionTrait,
    row: &AccessRow,
    now: Timestamp,
) -> Result<grant::Model, Error> {
    let first_day = row
        .valid_from
        .unwrap_or_else(|| row.valid_through.into_iter().fold(day_of(now), Ord::min));
    let terms = Terms {
        valid_from: whole_day(first_day).start,
        valid_until: row.valid_through.map(|day| whole_day(day).end),
        lessons: row.lessons,
        lessons_left: row.lessons_left,
    };
    let draft = terms
        .draft(
            &app.rules,
            &row.customer_id,
            &product(db, &row.product_id).await?,
            now,
        )
        .map_err(|gift_error| {
            let (column, problem) = gift_error.explained("valid_through");
            Error::invalid(column, problem)
        })?;
    let [from, through] = [row.valid_from, row.valid_through].map(|day| day.unwrap_or_default());
    let id = derived_id(
        draft.kind.id_prefix(),
        &format!("{} {} {from} {through}", row.customer_id, row.product_id),
    );
    Ok(grant::Model {
        id,
        progress: row.progress.unwrap_or(0).into(),
        ..draft
    })
}
