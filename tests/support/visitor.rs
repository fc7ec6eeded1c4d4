//! Someone who reads pages and submits their forms, without a browser's scripts.

use std::collections::BTreeMap;

use super::{Http, Reply, Shop, Value, json, text};

pub const PASSWORD: &str = "a long enough password";

pub struct Visitor(pub Http);

impl Visitor {
    pub fn of(shop: &Shop) -> Self {
        Self(Http::new(&shop.api.url).with("accept-language", "en-US,ko;q=0.8"))
    }

    pub fn in_korean(&self) -> Self {
        Self(self.0.with("accept-language", "ko-KR,en;q=0.8"))
    }

    /// `page` may be a whole URL.
    #[track_caller]
    pub fn read(&self, page: &str) -> String {
        let reply = self.0.get(page.trim_start_matches(&self.0.url));
        assert_eq!(reply.status, 200, "{page}: {}", reply.text);
        reply.text
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        self.0.send(
            "POST",
            path.trim_start_matches(&self.0.url),
            serde_urlencoded::to_string(fields).unwrap().as_bytes(),
        )
    }

    /// The target and the values of the page's first form whose markup has `marker`.
    #[track_caller]
    pub fn form(&self, page: &str, marker: &str) -> (String, BTreeMap<String, String>) {
        let html = self.read(page);
        let mut forms = html
            .split("<form")
            .skip(1)
            .map(|rest| rest.split("</form>").next().unwrap());
        let form = forms
            .find(|form| form.contains(marker))
            .unwrap_or_else(|| panic!("no form with {marker} in {html}"));
        let attribute = |tag: &str, name| {
            Some(
                tag.split_once(&format!(" {name}=\""))?
                    .1
                    .split('"')
                    .next()?
                    .replace("&amp;", "&"),
            )
        };
        let fields = form.split('<').filter_map(|tag| {
            Some((
                attribute(tag, "name")?,
                attribute(tag, "value").unwrap_or_default(),
            ))
        });
        (
            attribute(form, "action").unwrap_or_else(|| page.to_owned()),
            fields.collect(),
        )
    }

    /// Fills in fields that the form has, and submits it.
    #[track_caller]
    pub fn submit(&self, page: &str, marker: &str, typed: &[(&str, &str)]) -> Reply {
        let (target, mut fields) = self.form(page, marker);
        for &(name, value) in typed {
            assert!(
                fields.insert(name.into(), value.into()).is_some(),
                "the form has no {name}"
            );
        }
        self.post(
            &target,
            &fields
                .iter()
                .map(|(name, value)| (name.as_str(), value.as_str()))
                .collect::<Vec<_>>(),
        )
    }

    /// Where the page's window leads.
    pub fn way_back(&self, page: &str) -> String {
        self.read(page)
            .split("data-back=\"")
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap()
            .to_owned()
    }

    /// The windows that a checkout offers, each as its route and its method.
    pub fn offers(&self, page: &str) -> Vec<String> {
        let html = self.read(page);
        let values = html.split("name=\"offer\" value=\"").skip(1);
        values
            .map(|rest| rest.split('"').next().unwrap().to_owned())
            .collect()
    }

    /// Chooses a method, ticks any box, and presses the button. Gives what the page's script is told.
    #[track_caller]
    pub fn open_window(&self, page: &str, method: &str, typed: &[(&str, &str)]) -> Value {
        let offers = self.offers(page);
        let offer = offers
            .iter()
            .find(|offer| offer.ends_with(&format!(" {method}")));
        let offer = offer.unwrap_or_else(|| panic!("no {method} in {offers:?}"));
        let (target, fields) = self.form(page, "offer");
        let agreed = fields.get("agreed").map_or("", String::as_str);
        self.post(
            &target,
            &[&[("offer", offer.as_str()), ("agreed", agreed)], typed].concat(),
        )
        .ok()
    }

    /// Follows a window's redirect to a checkout, as its script would. Gives the page that it ends on.
    #[track_caller]
    pub fn come_back(&self, page: &str, query: &str) -> String {
        let back = format!("{}/return?{query}", page.trim_start_matches(&self.0.url));
        let reply = self.0.get(&back);
        if reply.status == 303 {
            return reply.header("location").to_owned();
        }
        let result = self.post(&back, &[]).ok();
        assert_eq!(result["next_action"], "none");
        text(&result["page"]).to_owned()
    }

    /// Runs a console action that must succeed.
    #[track_caller]
    pub fn act(&self, page: &str, action: &str, typed: &[(&str, &str)]) {
        let reply = self.submit(page, &format!("/actions/{action}\""), typed);
        assert_eq!(
            reply.header("location"),
            format!("{page}?done"),
            "{}",
            reply.text
        );
    }

    pub fn log_in(&self, name: &str, password: &str) -> Reply {
        self.post("/console/login", &[("name", name), ("password", password)])
    }
}

impl Shop {
    pub fn portal_link(&self, customer: &str) -> String {
        text(
            &self
                .api
                .post(&format!("/v1/customers/{customer}/portal-link"), json!({}))
                .ok()["url"],
        )
        .to_owned()
    }

    /// The customer, who has opened a link to their portal.
    pub fn in_portal(&self, customer: &str) -> Visitor {
        let entered = Http::new(&self.portal_link(customer)).get("");
        assert_eq!(entered.header("location"), "/portal");
        Visitor(Visitor::of(self).0.with(
            "cookie",
            entered.header("set-cookie").split(';').next().unwrap(),
        ))
    }

    /// Adds an operator who is named after their role, and logs them in.
    pub fn operator(&self, role: &str) -> Visitor {
        let mut add = self.command("operator add");
        add.args([role, "--role", role, "--password-stdin"]);
        let password =
            std::fs::File::open(self.file("password", format!("{PASSWORD}\r\n"))).unwrap();
        assert!(add.stdin(password).output().unwrap().status.success());
        let stranger = Visitor::of(self);
        Visitor(
            stranger.0.with(
                "cookie",
                stranger
                    .log_in(role, PASSWORD)
                    .header("set-cookie")
                    .split(';')
                    .next()
                    .unwrap(),
            ),
        )
    }
}
