//! One line of an order's or a customer's story.

use sea_orm::entity::prelude::*;
use serde::Deserialize;

use crate::domain::calendar::Timestamp;
use crate::domain::ids::OrderId;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{Note, NoteKind};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "timeline")]
pub(crate) struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub order_id: Option<OrderId>,
    pub customer_id: Option<String>,
    pub kind: String,
    /// In English.
    pub detail: String,
    /// The [`Note`]. Release 0.1 kept none.
    pub data: Option<Json>,
    pub actor: String,
    pub at: Timestamp,
    /// The notes that led up to this one in its transaction, oldest first. [`Model::lines`] spells them out.
    pub earlier: Option<Json>,
}

plain_entity!();

impl Model {
    /// The row as the lines that it stands for.
    pub(crate) fn lines(mut self) -> Vec<Self> {
        let earlier = self.earlier.take();
        let line = |data: &Json| {
            let note = Note::deserialize(data).ok();
            Self {
                kind: note
                    .as_ref()
                    .map_or(self.kind.clone(), |note| note.kind().to_string()),
                detail: note.map_or_else(|| data.to_string(), |note| note.in_english()),
                data: Some(data.clone()),
                ..self.clone()
            }
        };
        let mut lines: Vec<_> = earlier
            .iter()
            .filter_map(Json::as_array)
            .flatten()
            .map(line)
            .collect();
        lines.push(self);
        lines
    }

    pub(crate) fn kind_in(&self, lang: Lang) -> String {
        let known = self.kind.parse::<NoteKind>();
        known.map_or_else(|_| self.kind.clone(), |kind| lang.label(kind))
    }
}
