//! Someone who reads pages and submits their forms, without a browser's scripts.

use std::collections::BTreeMap;

use super::{Http, Reply, Shop, Value, json, text};

pub const PASSWORD: &str = "a long enough password";

pub struct Visitor(pub Http);

/// A form's target and its values.
pub type Filled = (String, BTreeMap<String, String>);

/// A page without its frame.
pub fn main_of(html: &str) -> &str {
    html.split_once("<main").map_or(html, |(_, rest)| rest)
}

#[track_caller]
pub fn assert_has(page: &str, sentences: &[&str]) {
    for sentence in sentences {
        assert!(page.contains(sentence), "no {sentence} in {page}");
    }
}

fn unescaped(value: &str) -> String {
    value
        .replace("&quot;", "\"")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

#[track_caller]
fn form_in(html: &str, page: &str, marker: &str) -> Filled {
    let mut forms = html
        .split("<form")
        .skip(1)
        .map(|rest| rest.split("</form>").next().unwrap());
    let form = forms
        .find(|form| form.contains(marker))
        .unwrap_or_else(|| panic!("no form with {marker} in {}", main_of(html)));
    let attribute = |tag: &str, name| {
        Some(unescaped(
            tag.split_once(&format!(" {name}=\""))?
                .1
                .split('"')
                .next()?,
        ))
    };
    let (mut fields, mut last) = (BTreeMap::new(), String::new());
    for tag in form.split('<').map(|rest| rest.split('>').next().unwrap()) {
        let value = attribute(tag, "value")
            .or(tag.contains(" checked").then(|| "on".to_owned()))
            .unwrap_or_default();
        if let Some(name) = attribute(tag, "name") {
            last.clone_from(&name);
            fields.insert(name, value);
        } else if tag.starts_with("option") && tag.contains(" selected") {
            fields.insert(last.clone(), value);
        }
    }
    (
        attribute(form, "action").unwrap_or_else(|| page.to_owned()),
        fields,
    )
}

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
    pub fn form(&self, page: &str, marker: &str) -> Filled {
        form_in(&self.read(page), page, marker)
    }

    /// Fills in fields that the form has, and submits it.
    #[track_caller]
    pub fn submit(&self, page: &str, marker: &str, typed: &[(&str, &str)]) -> Reply {
        self.send(self.form(page, marker), typed)
    }

    #[track_caller]
    pub fn send(&self, (target, mut fields): Filled, typed: &[(&str, &str)]) -> Reply {
        for &(name, value) in typed {
            assert!(
                fields.insert(name.into(), value.into()).is_some(),
                "the form has no {name}: {fields:?}"
            );
        }
        let fields: Vec<_> = fields
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .collect();
        self.post(&target, &fields)
    }

    /// The page that has a console action's form: its own, or `page` for one that runs at once.
    #[track_caller]
    pub fn action_page(&self, page: &str, action: &str) -> String {
        let (html, path) = (self.read(page), format!("/console/actions/{action}?"));
        let query = html
            .split_once(&format!("href=\"{path}"))
            .filter(|_| !page.starts_with(&path));
        query.map_or(page.to_owned(), |(_, rest)| {
            path.clone() + &unescaped(rest.split('"').next().unwrap())
        })
    }

    /// Fills in a console action. Gives its form as it is once it has said what will happen, or the answer if that is final.
    #[track_caller]
    pub fn review(
        &self,
        page: &str,
        action: &str,
        typed: &[(&str, &str)],
    ) -> (Option<Filled>, Reply) {
        let marker = format!("action=\"/console/actions/{action}\"");
        let (target, mut fields) = self.form(&self.action_page(page, action), &marker);
        fields.remove("confirmed");
        let reply = self.send((target, fields), typed);
        (
            (reply.status == 200).then(|| form_in(&reply.text, page, &marker)),
            reply,
        )
    }

    /// The same, and confirms it.
    #[track_caller]
    pub fn try_to(&self, page: &str, action: &str, typed: &[(&str, &str)]) -> Reply {
        match self.review(page, action, typed) {
            (Some(form), _) => self.send(form, &[]),
            (None, reply) => reply,
        }
    }

    /// Sends a file to the console action that `page` has a button for.
    #[track_caller]
    pub fn upload(&self, page: &str, action: &str, name: &str, content: &[u8]) -> Reply {
        let (target, mut fields) = self.form(&self.action_page(page, action), "multipart");
        fields.remove("file");
        let head = |field: &str, more: &str| {
            format!("--cut\r\nContent-Disposition: form-data; name=\"{field}\"{more}\r\n\r\n")
        };
        let mut body: String = fields
            .iter()
            .map(|(field, value)| head(field, "") + value + "\r\n")
            .collect();
        body += &head("file", &format!("; filename=\"{name}\""));
        let sender = self
            .0
            .with("content-type", "multipart/form-data; boundary=cut");
        sender.send(
            "POST",
            &target,
            &[body.as_bytes(), content, b"\r\n--cut--\r\n"].concat(),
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

    /// Runs a console action that must succeed. Gives the page that says how it went.
    #[track_caller]
    pub fn act(&self, page: &str, action: &str, typed: &[(&str, &str)]) -> String {
        let reply = self.try_to(page, action, typed);
        assert!(
            reply.header("location").contains("done="),
            "{action}: {}",
            main_of(&reply.text)
        );
        reply.header("location").to_owned()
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
