//! The `server::` tests, which are about no tool in particular.

mod capabilities;
mod exits;
mod handshake;
mod http;
mod invalid_requests;
mod malformed_call;
mod older_clients;
mod prompts;
mod requests;
mod resources;
mod tool_order;
mod tools_list;
mod unknown_tool;

use mcp_verdict_core::settings::server_tests::ServerTest;

use self::requests::Requests;
use crate::driver::{Driver, Target};
use crate::outcome::{Cause, Outcome};

/// Whether a server that is reached in this way has the test.
pub(crate) fn applies(test: ServerTest, target: &Target) -> bool {
    !target.settings.skipped_tests.contains(&test)
        && match test {
            ServerTest::Exits => target.pool.is_process(),
            ServerTest::Http => !target.pool.starts_server(),
            _ => true,
        }
}

pub(crate) fn check(driver: &mut Driver, test: ServerTest) -> Outcome {
    let check = match test {
        ServerTest::Handshake => handshake::check,
        ServerTest::ToolsList => tools_list::check,
        ServerTest::Capabilities => capabilities::check,
        ServerTest::Prompts => prompts::check,
        ServerTest::Resources => resources::check,
        ServerTest::UnknownTool => unknown_tool::check,
        ServerTest::MalformedCall => malformed_call::check,
        ServerTest::InvalidRequests => invalid_requests::check,
        ServerTest::Http => http::check,
        ServerTest::Exits => exits::check,
        ServerTest::OlderClients => older_clients::check,
    };
    let mut requests = Requests { driver, last: None, warnings: Vec::new() };
    let outcome = match check(&mut requests) {
        Ok(()) => Cause::Proven.into(),
        Err(cause) => Outcome::new(cause, requests.last),
    };
    Outcome { warnings: requests.warnings, ..outcome }
}
