//! TLS and SASL towards Kafka. librdkafka's mock cluster has neither, so a broker is played here as
//! far as the login.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::*;

const SASL_HANDSHAKE: u8 = 17;
const API_VERSIONS: u8 = 18;
const SASL_AUTHENTICATE: u8 = 36;

/// Writes `NAME.pem` and `NAME.key`, and gives the certificate's path.
fn certify(folder: &Path, name: &str) -> String {
    let arguments = format!(
        "req -x509 -days 1 -nodes -newkey rsa:2048 -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
    );
    let made = Command::new("openssl")
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    folder.join(format!("{name}.pem")).display().to_string()
}

/// Answers a client until it logs in, and gives all that it has sent.
fn hear_login(mut stream: StreamOwned<ServerConnection, TcpStream>) -> io::Result<String> {
    let mut heard = String::new();
    loop {
        let mut size = [0; 4];
        stream.read_exact(&mut size)?;
        let mut request = vec![0; u32::from_be_bytes(size).try_into().unwrap()];
        stream.read_exact(&mut request)?;
        heard += &String::from_utf8_lossy(&request);
        let body = match request[1] {
            // No error; versions 0 to 1 of the two SASL calls; no throttling.
            API_VERSIONS => [
                &[0, 0, 3][..],
                &[0, SASL_HANDSHAKE, 0, 0, 0, 1, 0],
                &[0, SASL_AUTHENTICATE, 0, 0, 0, 1, 0],
                &[0; 5],
            ]
            .concat(),
            // No error, and an empty list of other mechanisms.
            SASL_HANDSHAKE => vec![0; 6],
            _ => return Ok(heard),
        };
        let size = u32::try_from(body.len() + 4).unwrap().to_be_bytes();
        stream.write_all(&[&size, &request[4..8], &body].concat())?;
    }
}

/// What a broker hears on its first connection from a hanbeon that trusts `trusted`.
fn first_connection(trusted: &str) -> io::Result<String> {
    let folder = tempfile::tempdir().unwrap();
    let certificate = CertificateDer::from_pem_file(certify(folder.path(), "broker")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.path().join("broker.key")).unwrap();
    certify(folder.path(), "stranger");
    #[allow(
        deprecated,
        reason = "ring is the only provider that the service links"
    )]
    let ring = rustls::crypto::ring::default_provider();
    let tls = ServerConfig::builder_with_provider(ring.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (tell, told) = mpsc::channel();
    std::thread::spawn(move || {
        let connection = ServerConnection::new(Arc::new(tls)).unwrap();
        tell.send(hear_login(StreamOwned::new(
            connection,
            listener.accept().unwrap().0,
        )))
    });
    let authority = folder.path().join(format!("{trusted}.pem"));
    let shop = Shop::build()
        .set("kafka.brokers", &address)
        .set("kafka.topic", "payments")
        .set("kafka.properties.message_timeout_ms", "2000")
        .set("kafka.properties.security_protocol", "sasl_ssl")
        .set(
            "kafka.properties.ssl_ca_location",
            authority.to_str().unwrap(),
        )
        .set("kafka.properties.sasl_mechanism", "SCRAM-SHA-512")
        .set("kafka.properties.sasl_username", "payments-writer")
        .set("kafka.properties.sasl_password", "a-password-for-kafka")
        .open();
    let heard = told.recv_timeout(Duration::from_secs(30)).unwrap();
    assert!(!shop.log().contains("a-password-for-kafka"));
    heard
}

#[test]
fn it_logs_in_by_scram_over_tls() {
    let heard = first_connection("broker").unwrap();
    assert!(
        heard.contains("SCRAM-SHA-512") && heard.contains("n,,n=payments-writer,r="),
        "{heard:?}"
    );
}

#[test]
fn a_broker_with_an_unknown_certificate_hears_nothing() {
    let error = first_connection("stranger").unwrap_err();
    assert!(error.to_string().contains("UnknownCA"), "{error}");
}
