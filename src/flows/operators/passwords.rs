//! Argon2id, off the threads that serve payments.

use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::secret::Secret;
use crate::flows::Error;

/// Each hash takes 19 MiB and a core, and anybody can ask for one by trying to log in.
static HASHING: Semaphore = Semaphore::const_new(1);
const MAX_HASH_WAIT: Duration = Duration::from_secs(10);

async fn one_at_a_time<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let _turn = tokio::time::timeout(MAX_HASH_WAIT, HASHING.acquire())
        .await
        .map_err(|_| Error::Busy)?;
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Error::Busy)
}

pub(super) async fn hash(password: Secret) -> Result<String, Error> {
    let unusable = || Error::unusable(ErrorCode::WeakPassword, "password", Complaint::WeakPassword);
    if !(12..=200).contains(&password.expose().chars().count()) {
        return Err(unusable());
    }
    let hash = one_at_a_time(move || Argon2::default().hash_password(password.expose().as_bytes()))
        .await?;
    Ok(hash.map_err(|_| unusable())?.to_string())
}

/// Without a `hash` it takes just as long, so that the time does not show which names exist.
pub(super) async fn matches(password: Secret, hash: Option<String>) -> Result<bool, Error> {
    one_at_a_time(move || {
        let (argon2, password) = (Argon2::default(), password.expose().as_bytes());
        let Some(hash) = hash.and_then(|hash| PasswordHash::new(&hash).ok()) else {
            std::hint::black_box(argon2.hash_password(password)).ok();
            return false;
        };
        argon2.verify_password(password, &hash).is_ok()
    })
    .await
}
