//! An operator who opens the console's pages.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hyper::Request;

use crate::figures::{below, middle};
use crate::orders::{MAX_HISTORY, Orders, order_id};
use crate::site::{Server, Site};
use crate::{growth, import, indexes};

const PASSWORD: &str = "a-password-for-the-benchmark";

/// Every search and list, with 2 million orders stored.
pub fn run() {
    let site = Site::on_postgres();
    let server = site.serve();
    let mut orders = Orders::new(&site, &server);
    import::subscribers(&site, &server, 1);
    let paid = site.texts("SELECT id FROM orders_paid").remove(0);
    server.call(
        "POST",
        &format!("/v1/orders/{paid}/refunds"),
        &serde_json::json!({ "mode": "manual", "amount": 1_000, "reason": "보상" }),
    );
    drop(server);
    orders.remember(MAX_HISTORY);
    site.run(OTHER_ROWS);
    growth::store_balances(&site);
    site.tidy();
    add_operator(&site);

    let scanned = || indexes::rows_scanned(&site).values().sum::<f64>();
    let (before, server) = (scanned(), site.serve());
    let console = Console::log_in(&server);
    let mut rounds = [(); 3].map(|()| console.browse());
    let cookie = console.cookie;
    drop(server);
    let rows_scanned = scanned() - before;

    // A year's total reads most of its table, so a scan is the right plan for it.
    let (server, today) = (site.serve(), chrono::Utc::now().date_naive());
    let console = Console {
        server: &server,
        cookie,
    };
    for round in &mut rounds {
        round.extend(["payments", "refunds"].map(|list| {
            let page = format!("/{list}?from={}&to={today}", today - chrono::Days::new(360));
            (console.time(&page), format!("/console{page}"))
        }));
    }
    for (at, (_, page)) in rounds[0].iter().enumerate() {
        let mut times = rounds
            .each_ref()
            .map(|round| round[at].0.as_secs_f64() * 1e3);
        println!("{:>7.0} ms  {page}", middle(&mut times, |time| time));
    }
    below(
        "rows of large tables read by sequential scans",
        rows_scanned,
        10_000.0,
    );
}

/// For one paid order in 19, a copy of the one refund and of the one subscription, and rows of the logs. They are only looked at.
const OTHER_ROWS: &str = "
    DELETE FROM jobs;
    CREATE TEMPORARY TABLE chosen AS SELECT p.id AS payment_id, o.id, o.customer_id, o.created_at AS at FROM orders o JOIN payments p ON p.order_id = o.id
      WHERE o.id LIKE 'benchmark%' AND CAST(SUBSTR(o.id, 10) AS BIGINT) % 19 = 0;
    INSERT INTO refunds SELECT copy.* FROM chosen c, (SELECT r FROM refunds r LIMIT 1) one, jsonb_populate_record(one.r, jsonb_build_object(
      'id', 'rf_' || c.id, 'order_id', c.id, 'payment_id', c.payment_id, 'status', 'succeeded', 'created_at', c.at, 'finished_at', c.at)) copy;
    INSERT INTO subscriptions SELECT copy.* FROM chosen c, (SELECT s FROM subscriptions s LIMIT 1) one, jsonb_populate_record(one.s, jsonb_build_object(
      'id', 'sub_' || c.id, 'customer_id', c.customer_id, 'learner_id', c.customer_id, 'created_at', c.at)) copy;
    INSERT INTO incidents (id, cause, subject, order_id, summary, opened_at, resolved_at, resolved_by, resolution)
      SELECT 'inc_' || id, 'partial_cancel', id, id, '부분 취소', at, at, 'system', '확인' FROM chosen;
    INSERT INTO audit_log (at, actor, action, subject, detail)
      SELECT at, 'operator:bench', CASE WHEN n = 1 THEN 'refund' ELSE 'view' END, CASE WHEN n = 1 THEN id ELSE '/console/orders/' || id END, ''
      FROM chosen, generate_series(1, 10) n ORDER BY at";

pub fn add_operator(site: &Site) {
    let mut command = site.command("operator add bench --role admin --password-stdin");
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
        let console = Self { server, cookie };
        console.add_second_factor();
        console
    }

    fn get(&self, page: &str) -> hyper::Response<ureq::Body> {
        let request = Request::get(format!("http://{}/console{page}", self.server.address));
        self.server.send(
            request
                .header("cookie", &self.cookie)
                .body(String::new())
                .unwrap(),
        )
    }

    /// Live mode asks an admin for one.
    fn add_second_factor(&self) {
        let page = self
            .get("/second-factor")
            .body_mut()
            .read_to_string()
            .unwrap();
        let between =
            |start: &str, end: char| page.split_once(start).unwrap().1.split(end).next().unwrap();
        let key = totp_rs::Secret::try_from_base32(between("id=\"key\">", '<')).unwrap();
        let code = totp_rs::Builder::new()
            .with_secret(key)
            .build()
            .unwrap()
            .generate(chrono::Utc::now().timestamp().unsigned_abs());
        let form = serde_urlencoded::to_string([
            ("csrf", between("name=\"csrf\" value=\"", '"')),
            ("code", &code.to_string()),
        ])
        .unwrap();
        let request = Request::post(format!(
            "http://{}/console/second-factor",
            self.server.address
        ));
        assert_eq!(
            self.server
                .send(request.header("cookie", &self.cookie).body(form).unwrap())
                .status(),
            200
        );
    }

    /// Times each search and list, and an order's and a customer's page.
    pub fn browse(&self) -> Vec<(Duration, String)> {
        let order = order_id(1_000_001);
        let (tag, today) = (
            order.trim_start_matches("benchmark"),
            chrono::Utc::now().date_naive(),
        );
        let ago = |days| today - chrono::Days::new(days);
        let week = format!("from={}&to={}", ago(200), ago(194));
        let searches = [
            "김",
            "김민준",
            "민준",
            "없는 사람",
            &format!("0100{}", &tag[4..]),
            &tag[7..],
            &format!("{tag}@example.com"),
            &order,
            &format!("tx-{order}"),
            "강의",
        ];
        let searches = searches.map(|text| {
            format!(
                "/search?{}",
                serde_urlencoded::to_string([("q", text)]).unwrap()
            )
        });
        let lists = [
            "orders",
            "payments",
            "refunds",
            "subscriptions",
            "incidents",
            "reconciliation",
            "settlements",
            "audit",
        ];
        let lists = lists
            .into_iter()
            .flat_map(|list| [format!("/{list}"), format!("/{list}?{week}")]);
        let others = [
            String::new(),
            "/orders?status=failed".to_owned(),
            "/orders?status=refunded".to_owned(),
            "/orders?status=unpaid".to_owned(),
            format!("/orders?after={order}"),
            format!("/orders/{order}"),
            format!("/customers/customer{tag}"),
            "/subscriptions?status=past_due".to_owned(),
            "/incidents?status=resolved".to_owned(),
            "/products".to_owned(),
            "/coupons".to_owned(),
            "/sellers".to_owned(),
            "/sheets".to_owned(),
            format!("/audit?about={order}"),
            "/audit?actor=bench".to_owned(),
            "/audit?action=cancel".to_owned(),
        ];
        let pages = searches.into_iter().chain(lists).chain(others);
        pages
            .map(|page| (self.time(&page), format!("/console{page}")))
            .collect()
    }

    pub fn time(&self, page: &str) -> Duration {
        let (started, answer) = (Instant::now(), self.get(page));
        // A search with one result leads to it.
        let is_found = page.starts_with("/search")
            && answer
                .headers()
                .get("location")
                .is_some_and(|to| to.to_str().unwrap().contains("s/"));
        assert!(
            answer.status() == 200 || is_found,
            "{page}: {}",
            answer.status()
        );
        started.elapsed()
    }
}
