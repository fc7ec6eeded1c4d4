//! An operator who opens the console's pages.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hyper::Request;

use crate::site::{Server, Site};

const PASSWORD: &str = "a-password-for-the-benchmark";

pub fn add_operator(site: &Site) {
    let mut command = site.command("operator add bench --role viewer --password-stdin");
    let mut adding = command.stdin(Stdio::piped()).spawn().unwrap();
    writeln!(adding.stdin.take().unwrap(), "{PASSWORD}").unwrap();
    assert!(adding.wait().unwrap().success());
}

pub struct Console<'a> {
    server: &'a Server,
    cookie: String,
}

impl<'a> Console<'a> {
    pub fn log_in(server: &'a Server) -> Self {
        let login = Request::post(format!("http://{}/console/login", server.address))
            .header("content-type", "application/x-www-form-urlencoded");
        let answer = server.send(
            login
                .body(format!("name=bench&password={PASSWORD}"))
                .unwrap(),
        );
        let cookie = answer.headers()["set-cookie"]
            .to_str()
            .unwrap()
            .split(';')
            .next()
            .unwrap()
            .to_owned();
        Self { server, cookie }
    }

    pub fn time(&self, page: &str) -> Duration {
        let request = Request::get(format!("http://{}/console{page}", self.server.address))
            .header("cookie", &self.cookie);
        let started = Instant::now();
        assert_eq!(
            self.server
                .send(request.body(String::new()).unwrap())
                .status(),
            200,
            "{page}"
        );
        started.elapsed()
    }
}
