//! A TCP proxy that a test can cut, or point at a restarted server.

use std::io::copy;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

pub struct Proxy {
    pub address: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    target: Option<String>,
    open: Vec<TcpStream>,
}

impl Proxy {
    /// It hangs up on everyone until it is pointed somewhere.
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            address: listener.local_addr().unwrap().to_string(),
            state: Arc::default(),
        };
        let state = Arc::downgrade(&proxy.state);
        spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(state) = state.upgrade() else { return };
                let mut state = state.lock().unwrap();
                if let Some(server) = state
                    .target
                    .as_ref()
                    .and_then(|target| TcpStream::connect(target).ok())
                {
                    pump(&client, &server);
                    pump(&server, &client);
                    state.open.push(client);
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
        let url = url::Url::parse(url).unwrap();
        let port = url
            .port()
            .unwrap_or_else(|| panic!("{url} must name its port"));
        self.state.lock().unwrap().target = Some(format!("{}:{port}", url.host_str().unwrap()));
    }

    pub fn cut(&self) {
        let mut state = self.state.lock().unwrap();
        state.target = None;
        for stream in state.open.drain(..) {
            stream.shutdown(Shutdown::Both).ok();
        }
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

fn pump(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).ok();
    spawn(move || {
        copy(&mut from, &mut to).ok();
        to.shutdown(Shutdown::Both).ok();
    });
}
