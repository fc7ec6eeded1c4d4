//! The service and the sandbox in one process, on loopback, with a database that is deleted on exit.

use std::net::Ipv4Addr;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tempfile::TempDir;
use tokio::net::TcpListener;
use url::Url;

use super::{CliError, listen};
use crate::config::Config;
use crate::domain::actor::{Actor, Role};
use crate::domain::secret::Secret;
use crate::flows::App;
use crate::flows::operators::accounts;
use crate::sandbox;

pub(super) const API_KEY: &str = "demo-key-for-this-machine-only";
pub(super) const OPERATOR: &str = "demo";
pub(super) const PASSWORD: &str = "demo-password";
const BUSINESS: &str = "representative = '예시', registration_number = '123-45-67891', mail_order_number = '제0000-예시-0000호', \
    address = '서울특별시 예시구 예시로 1', phone = '02-000-0000', email = 'help@example.com'";

/// The sandbox is serving, and the service is ready to.
pub(super) struct Local {
    pub app: Arc<App>,
    pub listener: TcpListener,
    pub url: String,
    pub sandbox_url: String,
    pub folder: TempDir,
}

/// For an encryption key, or an endpoint's secret.
pub(super) fn random_key() -> String {
    BASE64_STANDARD.encode(rand::random::<[u8; 32]>())
}

impl Local {
    /// `settings` are more lines for the top of the configuration.
    pub(super) async fn start(
        [port, sandbox_port]: [u16; 2],
        origins: &[Url],
        settings: &str,
    ) -> Result<Self, CliError> {
        let (listener, url) = listen((Ipv4Addr::LOCALHOST, port).into()).await?;
        let (sandbox_listener, sandbox_url) =
            listen((Ipv4Addr::LOCALHOST, sandbox_port).into()).await?;
        tokio::spawn(axum::serve(sandbox_listener, sandbox::start(&url, false)?).into_future());

        let folder = tempfile::tempdir()?;
        let settings = format!(
            "public_url = '{url}'\nmode = 'test'\ndatabase_url = {}\nencryption_keys = ['{}']\n\
             api_keys = [{{ name = 'demo', key = '{API_KEY}' }}]\n\
             business_name = '한번 어학원'\npages = {{ return_origins = {}, support_url = 'mailto:help@example.com' }}\n\
             business = {{ {BUSINESS}, terms_url = '{url}', privacy_url = '{url}' }}\ncash_receipts.route = 'inicis'\n{settings}\n{}",
            toml::Value::from(format!(
                "sqlite://{}",
                folder.path().join("demo.db").display()
            )),
            random_key(),
            toml::Value::from(
                origins
                    .iter()
                    .map(Url::as_str)
                    .chain([url.as_str()])
                    .collect::<Vec<_>>()
            ),
            sandbox::configuration(&sandbox_url, false),
        );
        // The environment is left out, so that no variable can point it at a real gateway.
        let app = App::start(Config::parse(&settings, [])?).await?;
        accounts::add(
            &app,
            &Actor::CommandLine,
            OPERATOR,
            Role::Admin,
            Secret::new(PASSWORD),
        )
        .await?;
        Ok(Self {
            app,
            listener,
            url,
            sandbox_url,
            folder,
        })
    }
}
