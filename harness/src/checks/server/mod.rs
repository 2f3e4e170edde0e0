//! The `server::` tests, which are about no tool in particular.

mod capabilities;
mod exits;
mod handshake;
mod http;
mod invalid_requests;
mod older_clients;
mod prompts;
mod requests;
mod resources;
mod subscriptions;
mod tools;

use mcp_verdict_core::settings::server_tests::ServerTest;

use self::requests::Requests;
use super::{Check, Listing, Subject};

const SERVE: &str = "Serve what is listed or declared, or take it out.";

pub(super) fn list(listing: &Listing<'_>) -> Vec<Check> {
    let pool = &listing.target.pool;
    let of_test = |test: &ServerTest| {
        let check = match test {
            ServerTest::Handshake => handshake::check,
            ServerTest::ToolsList => tools::check_list,
            ServerTest::Capabilities => capabilities::check,
            ServerTest::Prompts => prompts::check,
            ServerTest::Resources => resources::check,
            ServerTest::UnknownTool => tools::check_unknown_tool,
            ServerTest::MalformedCall => tools::check_malformed_call,
            ServerTest::InvalidRequests => invalid_requests::check,
            ServerTest::Http if !pool.starts_server() => http::check,
            ServerTest::Exits if pool.is_process() => exits::check,
            ServerTest::OlderClients => older_clients::check,
            ServerTest::Http | ServerTest::Exits => return None,
        };
        Some(Check::new(test.name(), Subject::Server, move |driver| {
            check(&mut Requests { driver, sound: 0 })
        }))
    };
    ServerTest::ALL
        .iter()
        .filter(|test| !listing.target.settings.skipped_tests.contains(test))
        .filter_map(of_test)
        .collect()
}
