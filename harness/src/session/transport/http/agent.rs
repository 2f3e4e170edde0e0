//! The HTTP agent for one origin: its TLS, and its proxy.

use std::net::IpAddr;
use std::sync::Arc;

use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

/// It follows no redirect, and takes any status for an answer.
pub(super) fn agent_for(uri: &Uri) -> Agent {
    #[allow(deprecated, reason = "the other provider takes users a minute of C compilation")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crypto)
        .build();
    let is_direct =
        is_loopback(uri) || Proxy::try_from_env().is_some_and(|any| any.is_no_proxy(uri));
    let proxy = if is_direct { None } else { proxy_for(uri, &|name| std::env::var(name).ok()) };
    let config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
    config.tls_config(tls).proxy(proxy).build().new_agent()
}

/// The scheme's own variable counts first. ureq would take `ALL_PROXY`, even for SOCKS, which is not built in.
fn proxy_for(uri: &Uri, variable: &dyn Fn(&str) -> Option<String>) -> Option<Proxy> {
    let names = match uri.scheme_str() {
        Some("https") => ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"],
        _ => ["HTTP_PROXY", "ALL_PROXY", "HTTPS_PROXY"],
    };
    let values =
        names.into_iter().flat_map(|name| [variable(name), variable(&name.to_lowercase())]);
    let mut proxies = values.flatten().filter_map(|value| Proxy::new(&value).ok());
    proxies.find(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))
}

/// By spelling alone, since looking a name up is already traffic, and its answer can change.
pub(super) fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

pub(super) fn origin(uri: &Uri) -> String {
    let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}", uri.scheme_str().unwrap_or_default(), uri.host().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_scheme_s_proxy_comes_first_and_socks_is_passed_over() {
        let port = |url: &str, variables: &[(&str, &str)]| {
            let variable =
                |name: &str| Some(variables.iter().find(|set| set.0 == name)?.1.to_owned());
            super::proxy_for(&url.parse().unwrap(), &variable).map(|proxy| proxy.port())
        };
        let (socks, all) =
            (("ALL_PROXY", "socks5://localhost:1"), ("all_proxy", "http://localhost:2"));
        let https = ("HTTPS_PROXY", "http://localhost:3");
        assert_eq!(port("https://a.invalid", &[socks, https]), Some(3));
        assert_eq!(port("https://a.invalid", &[all, https]), Some(3));
        assert_eq!(port("http://a.invalid", &[all, https]), Some(2));
        assert_eq!(port("https://a.invalid", &[socks]), None);
    }
}
