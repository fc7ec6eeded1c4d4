//! Reads the TOML file and lays the environment over it. No error repeats a value, since any
//! value may be a secret.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

use super::{Config, check};
use crate::domain::secret::Secret;

const ENV_PREFIX: &str = "HANBEON_";

#[derive(Debug, thiserror::Error)]
pub(crate) enum ConfigError {
    #[error("cannot read the configuration {}: {source}", path.display())]
    Unreadable {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("the configuration is not valid TOML at line {line}: {problem}")]
    Syntax { line: usize, problem: String },
    #[error("setting `{key}`: {problem}")]
    Setting { key: String, problem: String },
    #[error(
        "setting `{key}`, from {name}: {problem}. In a variable, `__` follows a table's name, and a list is written [\"…\"]"
    )]
    Variable {
        name: String,
        key: String,
        problem: String,
    },
    #[error(
        "the configuration is incomplete: {0}. Settings are read from ./hanbeon.toml or --config FILE, and from HANBEON_ variables"
    )]
    Incomplete(String),
}

impl ConfigError {
    pub(crate) fn setting(key: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Setting {
            key: key.into(),
            problem: problem.into(),
        }
    }
}

impl Config {
    pub(crate) fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        let read = |path: &Path| {
            std::fs::read_to_string(path).map_err(|source| ConfigError::Unreadable {
                path: path.into(),
                source,
            })
        };
        let environment = std::env::vars_os().map(|(name, value)| {
            (
                name.to_string_lossy().into(),
                value.to_string_lossy().into(),
            )
        });
        Self::parse(
            &path.map(read).transpose()?.unwrap_or_default(),
            environment,
        )
    }

    pub(crate) fn parse(
        text: &str,
        environment: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, ConfigError> {
        let mut table: Table = text.parse().map_err(|error: toml::de::Error| {
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            ConfigError::Syntax {
                line: before.matches('\n').count() + 1,
                problem: error.message().to_owned(),
            }
        })?;
        let mut variables = BTreeMap::new();
        for (name, value) in environment {
            if let Some(key) = name.strip_prefix(ENV_PREFIX) {
                set(&mut table, &key.to_lowercase(), value)
                    .map_err(|problem| ConfigError::setting(&name, problem))?;
                variables.insert(key.to_lowercase().replace("__", "."), name);
            }
        }
        let config = serde_path_to_error::deserialize(table).map_err(|error| {
            let problem = without_value(error.inner().message());
            match error.path().to_string() {
                root if root == "." => ConfigError::Incomplete(problem),
                key => match variables.remove(&key) {
                    Some(name) => ConfigError::Variable { name, key, problem },
                    None => ConfigError::setting(key, problem),
                },
            }
        })?;
        check::check(&config)?;
        Ok(config)
    }
}

/// A list is written as in TOML. Anything else is text, so a secret of digits stays a secret.
fn set(table: &mut Table, key: &str, text: String) -> Result<(), &'static str> {
    if let Some((name, rest)) = key.split_once("__") {
        let inner = table.entry(name).or_insert_with(|| Table::new().into());
        return set(
            inner
                .as_table_mut()
                .ok_or("names a table that is not one")?,
            rest,
            text,
        );
    }
    let is_list = text.starts_with('[') && text.ends_with(']');
    let value = if is_list {
        text.parse().map_err(|_| "is not a TOML list")?
    } else {
        Value::String(text)
    };
    table.insert(key.to_owned(), value);
    Ok(())
}

/// serde and url quote the value that they could not use.
fn without_value(message: &str) -> String {
    match message.rsplit_once(", expected ") {
        Some((found, expected))
            if found.starts_with("invalid ") || found.starts_with("unknown variant") =>
        {
            format!("expected {expected}")
        }
        _ => message.split(": \"").next().unwrap_or(message).to_owned(),
    }
}

/// A number, which the environment gives as text.
pub(super) fn whole_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let number = match Value::deserialize(deserializer)? {
        Value::Integer(number) => u32::try_from(number).ok(),
        Value::String(text) => text.parse().ok(),
        _ => None,
    };
    number.ok_or_else(|| D::Error::custom("expected a whole number"))
}

pub(super) fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let value = Value::deserialize(deserializer)?;
    value
        .as_bool()
        .or_else(|| value.as_str()?.parse().ok())
        .ok_or_else(|| D::Error::custom("expected true or false"))
}

/// A whole number above 0.
pub(super) fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let number = whole_number(deserializer).ok().filter(|&number| number > 0);
    number.ok_or_else(|| D::Error::custom("expected a whole number above 0"))
}

pub(super) fn some_number<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<u32>, D::Error> {
    number(deserializer).map(Some)
}

pub(super) fn secret_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Secret, D::Error> {
    let url = url::Url::deserialize(deserializer)?;
    check::web_address(&url).map_err(D::Error::custom)?;
    Ok(Secret::new(url))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"
        public_url = "https://pay.example.com"
        mode = "live"
        database_url = "sqlite://hanbeon.db"
        api_keys = [{ name = "app", key = "at-least-24-characters-long" }]
        encryption_keys = ["MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="]
        [portone]
        api_secret = "hunter2"
        store_id = "store-1"
        webhook_secrets = ["whsec_aHVudGVyMg=="]
        channels = [{ name = "inicis", key = "channel-key-1" }]
    "#;

    fn with(name: &str, value: &str) -> Result<Config, ConfigError> {
        Config::parse(FILE, [(name.to_owned(), value.to_owned())])
    }

    #[test]
    fn the_environment_sets_text_numbers_and_lists() {
        let portone = |name, value| with(name, value).unwrap().portone.unwrap();
        assert_eq!(
            portone("HANBEON_PORTONE__API_SECRET", "0123")
                .api_secret
                .expose(),
            "0123"
        );
        assert_eq!(
            portone("HANBEON_PORTONE__TIMEOUT_MS", "500").timeout_ms,
            500
        );
        let channels = portone(
            "HANBEON_PORTONE__CHANNELS",
            r#"[{ name = "kcp", key = "k" }]"#,
        )
        .channels;
        assert_eq!(channels[0].name, "kcp");
        assert!(with("HANBEON_LISTEN", "[::1]:80").unwrap().listen.is_ipv6());
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let saved = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
        assert_eq!(
            Config::parse(&saved, []).unwrap().portone.unwrap().store_id,
            "store-1"
        );
    }

    #[test]
    fn a_bad_setting_is_named_and_its_value_is_not_shown() {
        for (name, value, key) in [
            (
                "HANBEON_PORTONE__API_SECERT",
                "hunter2",
                "portone.api_secert",
            ),
            (
                "HANBEON_PORTONE__WEBHOOK_SECRETS",
                "hunter2",
                "portone.webhook_secrets",
            ),
            (
                "HANBEON_PORTONE__API_URL",
                "http://hunter2.example.com",
                "portone.api_url",
            ),
            ("HANBEON_PORTONE__CHANNELS", "[]", "portone.channels"),
            (
                "HANBEON_PORTONE__TIMEOUT_MS",
                "600000",
                "portone.timeout_ms",
            ),
            ("HANBEON_SLACK__WEBHOOK_URL", "hunter2", "slack.webhook_url"),
            (
                "HANBEON_DATABASE_URL",
                "mysql://root:hunter2@db",
                "database_url",
            ),
            (
                "HANBEON_API_KEYS",
                r#"[{ name = "app", key = "hunter2" }]"#,
                "api_keys[0].key",
            ),
            ("HANBEON_API_KEYS", "[hunter2]", "HANBEON_API_KEYS"),
            ("HANBEON_ORDER_EXPIRY_HOURS", "0", "order_expiry_hours"),
            ("HANBEON_MODE", "staging", "mode"),
        ] {
            let message = with(name, value).unwrap_err().to_string();
            assert!(
                message.contains(&format!("`{key}`")) && !message.contains("hunter2"),
                "{message}"
            );
        }
    }

    #[test]
    fn broken_toml_is_named_by_line() {
        let message = Config::parse("mode = \"live\"\nkey = hunter2", [])
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("line 2") && !message.contains("hunter2"),
            "{message}"
        );
    }
}
