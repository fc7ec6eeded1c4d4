//! An operator's second factor: an authenticator app's codes (TOTP), and recovery codes for a lost phone.

use chrono::Utc;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use totp_rs::{Builder, Totp};

use super::commit_as;
use crate::domain::messages::Complaint;
use crate::domain::secret::{Secret, fingerprint};
use crate::flows::{App, Error};
use crate::store::entities::second_factor::{Entity, Model};
use crate::store::entities::{operator, session};
use crate::store::{StoreError, Tx};

const RECOVERY_CODES: usize = 10;
/// The 160 bits that RFC 4226 recommends.
const SECRET_HEX_DIGITS: usize = 40;

/// What an authenticator app is set up with.
pub(crate) struct Offer {
    pub url: String,
    /// For typing in.
    pub key: String,
}

pub(crate) async fn of(db: &impl ConnectionTrait, operator: &str) -> Result<Option<Model>, Error> {
    Ok(Entity::find_by_id(operator).one(db).await?)
}

/// Whether the console stays shut to them until they have one.
pub(crate) async fn is_owed(app: &App, operator: &operator::Model) -> Result<bool, Error> {
    Ok(app.config.is_live()
        && operator.role.moves_money()
        && of(app.store.reader(), &operator.name).await?.is_none())
}

/// The same throughout one login, so that a reload or a mistyped code needs no second scan.
fn secret_for(app: &App, session: &Secret) -> Secret {
    let signed = app
        .cipher
        .sign(&format!("second factor {}", session.expose()));
    Secret::new(
        fingerprint(signed.as_bytes())
            .chars()
            .take(SECRET_HEX_DIGITS)
            .collect::<String>(),
    )
}

fn generator(app: &App, operator: &str, secret: &Secret) -> Result<Totp, Error> {
    let issuer = app.config.business_name.as_deref().unwrap_or("hanbeon");
    // A colon parts the two in the app's address.
    let [issuer, account] = [issuer, operator].map(|name| name.replace(':', " "));
    let named = Builder::new()
        .with_issuer(Some(issuer))
        .with_account_name(account);
    let built = hex::decode(secret.expose())
        .ok()
        .and_then(|bytes| named.with_secret(bytes).build().ok());
    Ok(built.ok_or(StoreError::Missing("second factor"))?)
}

/// The half minute that `code` is of, if that is this one or its neighbour. A phone does not follow the test clock.
fn step_of(generator: &Totp, code: &str) -> Option<i64> {
    generator
        .check(code, Utc::now().timestamp().unsigned_abs())?
        .try_into()
        .ok()
}

/// Without the spaces and hyphens that apps and people add.
fn bare(code: &str) -> String {
    code.replace(|c: char| c.is_whitespace() || c == '-', "")
        .to_lowercase()
}

pub(crate) fn offer(app: &App, operator: &str, session: &Secret) -> Result<Offer, Error> {
    let generator = generator(app, operator, &secret_for(app, session))?;
    let url = generator
        .to_url()
        .map_err(|_| StoreError::Missing("second factor"))?;
    Ok(Offer {
        url,
        key: generator.secret().to_base32(),
    })
}

/// Takes up the offer, given one of its codes. Gives the recovery codes, or `None` if they have a second
/// factor already. Their other logins had only the password, and end.
pub(crate) async fn enrol(
    app: &App,
    operator: &operator::Model,
    session: &Secret,
    code: &str,
) -> Result<Option<Vec<String>>, Error> {
    let (name, secret) = (&operator.name, secret_for(app, session));
    let tx = app.store.begin(&operator.actor()).await?;
    tx.lock_named("operators").await?;
    // A reset may have ended this login meanwhile.
    let is_logged_in = session::Entity::find_by_id(session.fingerprint())
        .one(tx.db())
        .await?
        .is_some();
    if !is_logged_in || of(tx.db(), name).await?.is_some() {
        return Ok(None);
    }
    let last_step = step_of(&generator(app, name, &secret)?, &bare(code))
        .ok_or_else(|| Error::invalid("code", Complaint::WrongCode))?;
    let new_code = |_| rand::random::<[[u8; 2]; 5]>().map(hex::encode).join("-");
    let codes: Vec<_> = (0..RECOVERY_CODES).map(new_code).collect();
    let digests: Vec<_> = codes
        .iter()
        .map(|code| fingerprint(bare(code).as_bytes()))
        .collect();
    tx.insert([Model {
        operator: name.clone(),
        sealed_secret: app.cipher.seal(name, &secret)?,
        last_step,
        recovery_codes: digests.join(" "),
    }])
    .await?;
    let others = session::Entity::delete_many()
        .filter(session::Column::Operator.eq(name))
        .filter(session::Column::Fingerprint.ne(session.fingerprint()));
    others.exec(tx.db()).await?;
    commit_as(tx, "second_factor_added", name, "").await?;
    Ok(Some(codes))
}

/// Uses `code` up, and says whether it lets the operator in. One who has no second factor needs none.
pub(super) async fn admits(app: &App, tx: &Tx, operator: &str, code: &str) -> Result<bool, Error> {
    let Some(mut factor) = of(tx.db(), operator).await? else {
        return Ok(true);
    };
    let (code, kept) = (bare(code), factor.recovery_codes.clone());
    let digest = fingerprint(code.as_bytes());
    let (used, left): (Vec<_>, Vec<_>) =
        kept.split_whitespace().partition(|&known| known == digest);
    factor.recovery_codes = left.join(" ");
    if used.is_empty() {
        let generator = generator(
            app,
            operator,
            &app.cipher.open(operator, &factor.sealed_secret)?,
        )?;
        match step_of(&generator, &code).filter(|&step| step > factor.last_step) {
            Some(step) => factor.last_step = step,
            None => return Ok(false),
        }
    }
    tx.update(&factor).await?;
    Ok(true)
}
