//! Idempotency keys. The answer is kept in the commit that did the work, so there is never a key
//! without its result, and a request that was refused leaves its key unused.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde_json::Value;

use crate::domain::secret::Secret;
use crate::store::cipher::Cipher;
use crate::store::entities::idempotency_key;
use crate::store::{StoreError, Tx};

/// A request's key, and a digest of its path and body.
pub(crate) struct Idempotency {
    pub key: String,
    pub fingerprint: String,
}

pub(crate) enum Earlier {
    None,
    /// The first answer's JSON.
    Answer(String),
    OtherRequest,
}

impl Idempotency {
    /// Waits for any request that is running under this key.
    pub(crate) async fn earlier(&self, tx: &Tx, cipher: &Cipher) -> Result<Earlier, StoreError> {
        tx.lock_named(&format!("idempotency {} {}", tx.by(), self.key))
            .await?;
        Ok(
            match idempotency_key::Entity::find_by_id((tx.by(), self.key.clone()))
                .one(tx.db())
                .await?
            {
                None => Earlier::None,
                Some(row) if row.fingerprint == self.fingerprint => Earlier::Answer(
                    cipher
                        .open(&row.key, &row.sealed_answer)?
                        .expose()
                        .to_owned(),
                ),
                Some(_) => Earlier::OtherRequest,
            },
        )
    }

    pub(crate) async fn keep(
        &self,
        tx: &Tx,
        cipher: &Cipher,
        answer: &Value,
    ) -> Result<(), StoreError> {
        let row = idempotency_key::Model {
            actor: tx.by(),
            key: self.key.clone(),
            fingerprint: self.fingerprint.clone(),
            sealed_answer: cipher.seal(&self.key, &Secret::new(answer.to_string()))?,
            customer_id: answer
                .get("customer_id")
                .and_then(Value::as_str)
                .map(str::to_owned),
            created_at: tx.now,
        };
        tx.insert([row]).await
    }
}

/// Takes the `checkout`, which holds the customer's contact details, out of their kept answers.
pub(crate) async fn forget_contact(
    tx: &Tx,
    cipher: &Cipher,
    customer_id: &str,
) -> Result<(), StoreError> {
    let theirs =
        idempotency_key::Entity::find().filter(idempotency_key::Column::CustomerId.eq(customer_id));
    for mut row in theirs.all(tx.db()).await? {
        let mut answer: Value = cipher
            .open(&row.key, &row.sealed_answer)?
            .expose()
            .parse()
            .map_err(|_| StoreError::Sealed)?;
        answer.get_mut("checkout").map(Value::take);
        row.sealed_answer = cipher.seal(&row.key, &Secret::new(answer.to_string()))?;
        tx.update(&row).await?;
    }
    Ok(())
}
