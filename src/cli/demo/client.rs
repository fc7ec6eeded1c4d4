//! The demo's merchant and buyer. They use only the HTTP interfaces that anyone else would.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::API_KEY;
use crate::cli::CliError;
use crate::domain::ids::new_id;
use crate::net;

#[derive(Clone)]
pub(super) struct Client {
    http: reqwest::Client,
    pub service: String,
    pub sandbox: String,
}

impl Client {
    pub(super) fn new(service: String, sandbox: String) -> Result<Self, CliError> {
        let url = service
            .parse()
            .map_err(|_| CliError::Demo(format!("{service} is not a URL")))?;
        Ok(Self {
            http: net::client(&url, Duration::from_secs(60))?,
            service,
            sandbox,
        })
    }

    /// `path` goes to the sandbox if it starts with `/sandbox`, and else to the service.
    pub(super) async fn call(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Value, CliError> {
        let base = if path.starts_with("/sandbox") {
            &self.sandbox
        } else {
            &self.service
        };
        let request = self
            .http
            .request(method, format!("{base}{path}"))
            .bearer_auth(API_KEY);
        let reply = request
            .header("Idempotency-Key", new_id("demo"))
            .json(body)
            .send()
            .await?;
        if reply.status().is_success() {
            Ok(reply.json().await?)
        } else {
            Err(CliError::Demo(format!(
                "{path} answered {}",
                reply.text().await?
            )))
        }
    }

    pub(super) async fn get(&self, path: &str) -> Result<Value, CliError> {
        self.call(Method::GET, path, &json!({})).await
    }

    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<Value, CliError> {
        self.call(Method::POST, path, body).await
    }

    /// Moves the service's clock, then the sandbox's, and lets what follows happen.
    pub(super) async fn move_clocks(&self, to: &Value) -> Result<(), CliError> {
        for path in ["/v1/test/clock", "/sandbox/clock"] {
            self.post(path, &json!({ "to": to })).await?;
        }
        Ok(())
    }
}

/// The value at a JSON pointer, or null.
pub(super) fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

pub(super) fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    at(value, pointer).as_str().unwrap_or_default()
}

/// The entries of a list.
pub(super) fn entries(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    at(list, "/data").as_array().into_iter().flatten()
}
