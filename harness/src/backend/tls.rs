//! HTTPS for any host, under a CA that lasts as long as this process. Its key is never written anywhere.

use std::collections::HashMap;
use std::net::TcpStream;
use std::sync::{Arc, LazyLock, Mutex};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::Acceptor;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::sync::lock;

const MOST_HOSTS: usize = 256;

static AUTHORITY: LazyLock<Option<CertifiedIssuer<'static, KeyPair>>> = LazyLock::new(|| {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "mcp-verdict stand-in CA");
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    CertifiedIssuer::self_signed(params, KeyPair::generate().ok()?).ok()
});

/// The CA's certificate, as PEM.
pub(super) fn certificate() -> Option<String> {
    AUTHORITY.as_ref().map(CertifiedIssuer::pem)
}

/// Makes the handshake. `host` is for a client that names none in it.
pub(super) fn accept(
    mut stream: TcpStream,
    host: &str,
) -> Option<StreamOwned<ServerConnection, TcpStream>> {
    let mut acceptor = Acceptor::default();
    let accepted = loop {
        acceptor.read_tls(&mut stream).ok().filter(|bytes| *bytes > 0)?;
        if let Some(accepted) = acceptor.accept().ok()? {
            break accepted;
        }
    };
    let config =
        config_for(accepted.client_hello().server_name().unwrap_or(host.trim_matches(['[', ']'])))?;
    let mut connection = accepted.into_connection(config).ok()?;
    while connection.is_handshaking() {
        connection.complete_io(&mut stream).ok()?;
    }
    Some(StreamOwned::new(connection, stream))
}

#[allow(deprecated, reason = "the other provider takes users a minute of C compilation")]
fn config_for(host: &str) -> Option<Arc<ServerConfig>> {
    static BY_HOST: LazyLock<Mutex<HashMap<String, Arc<ServerConfig>>>> =
        LazyLock::new(Mutex::default);
    let mut known = lock(&BY_HOST);
    if let Some(config) = known.get(host) {
        return Some(Arc::clone(config));
    }
    let (mut params, key) =
        (CertificateParams::new([host.to_owned()]).ok()?, KeyPair::generate().ok()?);
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    // Python 3.13 refuses a certificate without it.
    params.use_authority_key_identifier_extension = true;
    let certificate = params.signed_by(&key, AUTHORITY.as_ref()?).ok()?;
    let config =
        ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .ok()?
            .with_no_client_auth()
            .with_single_cert(
                vec![certificate.der().clone()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            )
            .ok()?;
    if known.len() == MOST_HOSTS {
        known.clear();
    }
    Some(Arc::clone(known.entry(host.to_owned()).or_insert(Arc::new(config))))
}
