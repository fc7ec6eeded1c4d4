//! A small blocking client, so that tests read without `await`.

use std::time::Duration;

use serde_json::Value;

#[derive(Clone)]
pub struct Http {
    pub url: String,
    headers: Vec<(String, String)>,
    agent: ureq::Agent,
}

#[derive(Debug)]
pub struct Reply {
    /// 0 if there was no answer.
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: Value,
    pub text: String,
    pub bytes: Vec<u8>,
}

impl Http {
    pub fn new(url: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_connections(0);
        let agent = config
            .timeout_global(Some(Duration::from_secs(90)))
            .build()
            .into();
        Self {
            url: url.to_owned(),
            headers: Vec::new(),
            agent,
        }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut http = self.clone();
        http.headers.retain(|(known, _)| known != name);
        http.headers.push((name.to_owned(), value.to_owned()));
        http
    }

    pub fn bearer(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Reply {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.header(name, value)
        });
        let sent = match method {
            "GET" | "DELETE" => self.agent.run(request.body(()).unwrap()),
            _ => self.agent.run(request.body(body).unwrap()),
        };
        let read =
            sent.and_then(|mut reply| Ok((reply.body_mut().with_config().read_to_vec()?, reply)));
        match read {
            Ok((body, reply)) => Reply {
                status: reply.status().as_u16(),
                headers: reply.headers().clone(),
                body: serde_json::from_slice(&body).unwrap_or_default(),
                text: String::from_utf8_lossy(&body).into(),
                bytes: body,
            },
            Err(error) => Reply {
                status: 0,
                headers: ureq::http::HeaderMap::new(),
                body: error.to_string().into(),
                text: String::new(),
                bytes: Vec::new(),
            },
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, b"")
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, b"")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body.to_string().as_bytes())
    }

    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, body.to_string().as_bytes())
    }

    pub fn patch(&self, path: &str, body: Value) -> Reply {
        self.send("PATCH", path, body.to_string().as_bytes())
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).ok()["data"].as_array().unwrap().clone()
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(
            [200, 201].contains(&self.status),
            "{} {}",
            self.status,
            self.body
        );
        self.body
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// `STATUS code`, and the field if the problem names one.
    #[track_caller]
    pub fn problem(self) -> String {
        assert_eq!(
            self.headers
                .get("content-type")
                .map(|kind| kind.to_str().unwrap()),
            Some("application/problem+json"),
            "{self:?}"
        );
        let words = [self.body["code"].as_str(), self.body["field"].as_str()];
        format!(
            "{} {}",
            self.status,
            words.into_iter().flatten().collect::<Vec<_>>().join(" ")
        )
    }
}
