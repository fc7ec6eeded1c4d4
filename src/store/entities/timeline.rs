//! Lines of an order's or a customer's story. A plain payment's share one row.

use sea_orm::entity::prelude::*;
use serde::Deserialize;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{Note, NoteKind};
use crate::store::packed::Packed;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "timeline")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub order_id: Option<OrderId>,
    pub customer_id: Option<String>,
    /// Of its last line.
    pub kind: String,
    /// That line in English.
    pub detail: String,
    pub actor: String,
    pub at: Timestamp,
    /// A list of each line's [`Note`], oldest first. Release 0.1 kept none.
    pub notes: Option<Packed>,
}

plain_entity!();

pub(crate) struct Line {
    pub kind: String,
    /// In English.
    pub detail: String,
    pub note: Option<Json>,
    pub actor: String,
    pub at: Timestamp,
}

impl Model {
    pub(crate) fn lines(self) -> Vec<Line> {
        let mut notes = match self.notes {
            Some(Packed(Json::Array(notes))) => notes,
            _ => Vec::new(),
        };
        let line = |kind, detail, note| Line {
            kind,
            detail,
            note,
            actor: self.actor.clone(),
            at: self.at,
        };
        let last = line(self.kind.clone(), self.detail, notes.pop());
        let earlier = notes
            .into_iter()
            .map(|stored| match Note::deserialize(&stored) {
                Ok(note) => line(note.kind().to_string(), note.in_english(), Some(stored)),
                Err(_) => line(self.kind.clone(), stored.to_string(), None),
            });
        earlier.chain([last]).collect()
    }
}

impl Line {
    pub(crate) fn kind_in(&self, lang: Lang) -> String {
        let known = self.kind.parse::<NoteKind>();
        known.map_or_else(|_| self.kind.clone(), |kind| lang.label(kind))
    }
}
