//! The app on an operator's phone.

use totp_rs::{Builder, Secret, Totp};

use super::{Reply, Visitor};

pub const PAGE: &str = "/console/second-factor";

/// The texts of the `<code>` elements that follow `marker`.
pub fn codes_after(html: &str, marker: &str) -> Vec<String> {
    let codes = html
        .split_once(marker)
        .unwrap()
        .1
        .split("</code>")
        .filter_map(|part| part.rsplit_once('>'));
    codes.map(|(_, code)| code.to_owned()).collect()
}

pub fn scan(operator: &Visitor) -> Totp {
    let key = codes_after(&operator.read(PAGE), "id=\"key\"").remove(0);
    Builder::new()
        .with_secret(Secret::try_from_base32(key).unwrap())
        .build()
        .unwrap()
}

pub fn code(app: &Totp, seconds_ahead: u64) -> String {
    app.generate(chrono::Utc::now().timestamp().unsigned_abs() + seconds_ahead)
        .to_string()
}

pub fn enrol(operator: &Visitor, code: &str) -> Reply {
    operator.submit(PAGE, "name=\"code\"", &[("code", code)])
}
