//! Telling a tool's requests from those that a server sends on the side, such as telemetry or a version check.
//!
//! A side request goes to a host that gets none of the calls' values, and the reply is the same if it fails.

use std::sync::Arc;

use mcp_verdict_core::recipes::{Call, Routes};

use super::learner::Learner;
use crate::backend::answers::route_of;
use crate::backend::{LONGEST_WAIT, PLACEHOLDER, Request};
use crate::driver::Answered;
use crate::snapshot::answer::{Answer, gist};

impl Learner<'_> {
    /// Has the stand-in ignore the side requests of a successful call from now on.
    pub(super) fn without_side_requests(
        &mut self,
        index: usize,
        call: &Call,
        mut answered: Answered,
    ) -> Answered {
        let (values, requests) = (answered.values(), answered.requests.clone());
        let is_needed = |request: &&Request| {
            request.has_any(&values) || request.is_graphql() || request.url.starts_with(PLACEHOLDER)
        };
        self.api_hosts
            .extend(requests.iter().filter(is_needed).map(|request| request.origin().to_owned()));
        let gist_of = |answered: &Answered| gist(&Answer::of_response(&answered.response), true);
        for request in requests.iter().filter(|_| answered.has_succeeded()).collect::<Vec<_>>() {
            let (line, route, timeout) =
                (request.line(), route_of(request, &values), self.driver.timeout);
            if self.state.learned.ignored_requests.contains(&line)
                || self.api_hosts.contains(request.origin())
            {
                continue;
            }
            (self.driver.routes, self.driver.timeout) =
                (Routes::from([(route.clone(), 404.into())]), timeout.min(LONGEST_WAIT));
            let failing = self.send(self.tools[index].info.tool, call);
            (self.driver.routes, self.driver.timeout) = (Routes::new(), timeout);
            if failing.is_ok_and(|failing| gist_of(&failing) == gist_of(&answered)) {
                // It may be a login that any tool can set off.
                let answer = self.tools[index]
                    .answers
                    .routes
                    .remove(&route)
                    .filter(|answer| *answer != true);
                self.state.learned.backend.extend(answer.map(|answer| (route, answer)));
                Arc::make_mut(&mut answered.exchange).requests.retain(|other| other.line() != line);
                self.state.learned.ignored_requests.push(line);
                self.state.learned.ignored_requests.sort();
            } else {
                self.api_hosts.insert(request.origin().to_owned());
            }
        }
        self.save_answers(index);
        answered
    }
}
