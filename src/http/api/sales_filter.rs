//! What the lists of orders and of refunds are filtered by, and how they are read out whole.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};

use crate::domain::calendar::Timestamp;
use crate::flows::{App, Error};
use crate::http::downloads;
use crate::store::entities::order_item;

#[derive(Clone)]
pub(super) struct Items {
    pub product_id: Option<String>,
    pub seller_id: Option<String>,
}

impl Items {
    /// That there is such an item among those that `belongs` ties to the row. A bundle's id finds its courses.
    pub(super) fn exist(&self, belongs: &'static str) -> Condition {
        let field = |name| Expr::cust(format!("(order_items.product ->> '{name}')"));
        let wanted = Condition::all()
            .add_option((self.product_id.as_ref()).map(|id| {
                field("id")
                    .eq(id)
                    .or(ColumnTrait::eq(&order_item::Column::BundleId, id))
            }))
            .add_option(self.seller_id.as_ref().map(|id| field("seller_id").eq(id)));
        let own = order_item::Entity::find().filter(Expr::cust(belongs));
        Condition::all()
            .add_option((!wanted.is_empty()).then(|| Expr::exists(own.filter(wanted).into_query())))
    }

    pub(super) fn has(&self, item: &order_item::Model) -> bool {
        let is_product =
            |id: &String| *id == item.product.id || item.bundle_id.as_ref() == Some(id);
        self.product_id.as_ref().is_none_or(is_product)
            && (self.seller_id.is_none() || self.seller_id == item.product.seller_id)
    }
}

/// A row's time of creation and its id. Neither changes, so a file has each row once.
pub(super) type Cursor = (Timestamp, String);

pub(super) const START: Cursor = (Timestamp::UNIX_EPOCH, String::new());

/// The next rows of a file, oldest first.
pub(super) async fn following<E: EntityTrait>(
    app: &App,
    wanted: Select<E>,
    [time, id]: [E::Column; 2],
    (at, last): Cursor,
) -> Result<Vec<E::Model>, Error> {
    let rest = wanted
        .filter(ColumnTrait::gte(&time, at))
        .filter(ColumnTrait::gt(&time, at).or(ColumnTrait::gt(&id, last)));
    Ok(rest
        .order_by_asc(time)
        .order_by_asc(id)
        .limit(downloads::PAGE)
        .all(app.store.reader())
        .await?)
}
