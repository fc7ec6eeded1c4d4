//! A TCP proxy that a test can cut, or point at restarted servers.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread::spawn;

pub struct Proxy {
    pub address: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// They take turns, and one that is down is passed over.
    targets: Vec<String>,
    open: HashMap<usize, TcpStream>,
    cut_after: Option<&'static [u8]>,
    /// Connections that stay open at both ends, and carry nothing.
    silent: HashSet<usize>,
}

impl Proxy {
    /// It hangs up on everyone until it is pointed somewhere.
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            address: listener.local_addr().unwrap().to_string(),
            state: Arc::default(),
        };
        let weak = Arc::downgrade(&proxy.state);
        spawn(move || {
            for (number, client) in listener.incoming().flatten().enumerate() {
                let Some(state) = weak.upgrade() else { return };
                let mut state = state.lock().unwrap();
                let mut in_turn = state
                    .targets
                    .iter()
                    .cycle()
                    .skip(number % state.targets.len().max(1))
                    .take(state.targets.len());
                if let Some(server) = in_turn.find_map(|target| TcpStream::connect(target).ok()) {
                    pump(&client, &server, number, weak.clone(), true);
                    pump(&server, &client, number, weak.clone(), false);
                    state.open.insert(number, client);
                }
            }
        });
        proxy
    }

    /// A proxy to the server in `url`, and the same URL through that proxy.
    pub fn before(url: &str) -> (Self, String) {
        let (proxy, mut url) = (Self::new(), url::Url::parse(url).unwrap());
        proxy.point_at(url.as_str());
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(proxy.address.rsplit(':').next().unwrap().parse().ok())
            .unwrap();
        (proxy, url.into())
    }

    pub fn point_at(&self, url: &str) {
        self.point_at_all([url]);
    }

    pub fn point_at_all<'a>(&self, urls: impl IntoIterator<Item = &'a str>) {
        let address = |url| {
            let url = url::Url::parse(url).unwrap();
            format!(
                "{}:{}",
                url.host_str().unwrap(),
                url.port()
                    .unwrap_or_else(|| panic!("{url} must name its port"))
            )
        };
        self.state.lock().unwrap().targets = urls.into_iter().map(address).collect();
    }

    pub fn cut(&self) {
        let mut state = self.state.lock().unwrap();
        state.targets.clear();
        for (_, stream) in state.open.drain() {
            stream.shutdown(Shutdown::Both).ok();
        }
    }

    /// As a firewall that has forgotten them. New connections work.
    pub fn silence(&self) {
        let mut state = self.state.lock().unwrap();
        state.silent = state.open.keys().copied().collect();
    }

    /// Waits for a client to send `word`. The server gets it, and that client never hears back.
    pub fn cut_after(&self, word: &'static str) {
        self.state.lock().unwrap().cut_after = Some(word.as_bytes());
        super::until(|| self.state.lock().unwrap().cut_after.is_none());
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
        // Its thread ends at the next connection, once the state is gone.
        self.state = Arc::default();
        TcpStream::connect(&self.address).ok();
    }
}

fn pump(
    from: &TcpStream,
    to: &TcpStream,
    number: usize,
    state: Weak<Mutex<State>>,
    is_client: bool,
) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).ok();
    spawn(move || {
        let mut buffer = [0; 16 * 1024];
        let is_silent = || {
            state
                .upgrade()
                .is_some_and(|state| state.lock().unwrap().silent.contains(&number))
        };
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            if is_silent() {
                continue;
            }
            let is_in_it = |word: &mut &[u8]| {
                is_client
                    && buffer[..count]
                        .windows(word.len())
                        .any(|part| part == *word)
            };
            let cuts = state
                .upgrade()
                .is_some_and(|state| state.lock().unwrap().cut_after.take_if(is_in_it).is_some());
            if cuts {
                from.shutdown(Shutdown::Both).ok();
            }
            if to.write_all(&buffer[..count]).is_err() || cuts {
                break;
            }
        }
        if is_silent() {
            return;
        }
        to.shutdown(Shutdown::Both).ok();
        state
            .upgrade()
            .map(|state| state.lock().unwrap().open.remove(&number));
    });
}
