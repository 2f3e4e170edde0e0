//! The variables that send a sealed server's HTTP requests to the stand-in.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use super::Backend;

/// Stands for the stand-in's URL in a command, and in what is saved.
pub(crate) const PLACEHOLDER: &str = "${backend}";

const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
#[cfg(feature = "tls")]
const CA_VARIABLES: [&str; 7] = [
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "DENO_CERT",
    "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
];
#[cfg(feature = "tls")]
const SYSTEM_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/// Writes the CA's certificate and the preloads into `folder`. `services` are hosts that the server reaches itself,
/// and `inherited` gives the value that a variable would have had.
pub(crate) fn routing_variables(
    backend: &Backend,
    folder: &Path,
    services: &[&str],
    inherited: &dyn Fn(&str) -> Option<OsString>,
) -> io::Result<Vec<(&'static str, OsString)>> {
    fs::create_dir_all(folder)?;
    let direct = [&["localhost", "127.0.0.1", "::1"], services].concat().join(",");
    let mut variables =
        Vec::from(PROXY_VARIABLES.map(|name| (name, OsString::from(backend.url()))));
    variables.extend(["NO_PROXY", "no_proxy"].map(|name| (name, direct.clone().into())));
    variables.push(("MCP_VERDICT_BACKEND_PORT", backend.address.port().to_string().into()));

    #[cfg(feature = "tls")]
    if let Some(mut bundle) = super::tls::certificate() {
        // A service's own certificate has to be trusted as before. Reading all those costs a server time.
        let own = inherited(CA_VARIABLES[0]).into_iter().chain(SYSTEM_BUNDLES.map(OsString::from));
        bundle.extend(
            own.filter(|_| !services.is_empty()).find_map(|path| fs::read_to_string(path).ok()),
        );
        fs::write(folder.join("ca.pem"), bundle)?;
        variables.extend(CA_VARIABLES.map(|name| (name, folder.join("ca.pem").into())));
    }

    // Node's `fetch` and Python's aiohttp take no proxy from the environment.
    fs::write(folder.join("preload.cjs"), include_str!("preload.cjs"))?;
    fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
    let mut for_node = inherited("NODE_OPTIONS").unwrap_or_default();
    for_node.push(format!(" --require \"{}\"", folder.join("preload.cjs").display()));
    let mut for_python = OsString::from(folder);
    if let Some(paths) = inherited("PYTHONPATH") {
        for_python.extend([":".into(), paths]);
    }
    variables.extend([("NODE_OPTIONS", for_node), ("PYTHONPATH", for_python)]);
    Ok(variables)
}
