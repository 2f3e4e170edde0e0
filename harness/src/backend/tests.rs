use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

use mcp_verdict_core::recipes::Routes;
use serde_json::{Value, json};

use super::{Backend, MOST_REQUESTS, Script, graphql};

fn backend_with(routes: &[(&str, Value)]) -> Backend {
    let backend = Backend::start(&Arc::default()).unwrap();
    let own = Routes::from_iter(
        routes.iter().map(|(route, answer)| ((*route).to_owned(), answer.clone())),
    );
    backend.begin(Script { own, ..Script::default() });
    backend
}

fn send(backend: &Backend, bytes: impl AsRef<[u8]>) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(backend.address).unwrap(), Vec::new());
    // A refusal can close the connection before all is written.
    let _ = stream.write_all(bytes.as_ref()).and_then(|()| stream.shutdown(Shutdown::Write));
    let _ = stream.read_to_end(&mut answer);
    String::from_utf8(answer).unwrap()
}

fn get(backend: &Backend, path: &str) -> String {
    send(backend, format!("GET {path} HTTP/1.1\r\nHost: api.example\r\n\r\n"))
}

#[test]
fn the_most_exact_route_answers() {
    let backend = backend_with(&[
        ("GET /users/*", json!({"id": 7})),
        ("GET /users/me", json!({"http-status": 403, "why": "no"})),
        ("* /plain", json!("text")),
        ("GET /cut", json!("reset")),
    ]);
    assert!(get(&backend, "/api/v2/users/3?full=1").ends_with("\r\n\r\n{\"id\":7}"));
    let own = get(&backend, "/users/me");
    assert!(own.starts_with("HTTP/1.1 403") && own.ends_with("{\"why\":\"no\"}"), "{own}");
    assert!(get(&backend, "/plain").ends_with("\r\n\r\ntext"));
    assert_eq!(get(&backend, "/cut"), "");
    assert!(get(&backend, "/users/3/posts").contains("\"posts\":[{"));
    let invented =
        backend.end(false).requests.into_iter().map(|request| request.is_answer_invented);
    assert_eq!(invented.collect::<Vec<_>>(), [false, false, false, false, true]);
}

#[test]
fn a_route_has_no_word_that_is_new_in_each_run() {
    let (backend, word) = (backend_with(&[]), crate::unique::unique_word());
    get(&backend, &format!("/pages/{word}"));
    let url = format!("https://api.example/pages/{word}");
    assert_eq!(super::answers::route_of(&backend.end(false).requests[0], &[url]), "GET /pages/*");
}

#[test]
fn a_request_is_read_however_it_is_sent() {
    let backend = backend_with(&[]);
    let form = "POST http://b.example/f HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 11\r\n\r\na=1+2&a=%26";
    let chunks = "PUT /c HTTP/1.1\r\nHost: a.example:80\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n[1\r\n1\r\n]\r\n0\r\nLate: 1\r\n\r\n";
    assert_eq!(send(&backend, [chunks, form].concat()).matches("HTTP/1.1 200").count(), 2);
    let requests = backend.end(false).requests;
    assert_eq!(requests[0].to_string(), "PUT http://a.example/c [1]");
    assert_eq!((requests[1].path(), requests[1].json()), ("/f", json!({"a": ["1 2", "&"]})));
}

#[test]
fn a_bad_request_gets_an_error_and_the_next_one_its_answer() {
    let backend = backend_with(&[]);
    for (request, status) in [
        (&b"\0\0\0\x08\x04\xd2\x16\x2f"[..], 400),
        (b"GET /a b HTTP/1.1\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: many\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 18446744073709551615\r\n\r\n", 413),
        (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffffffff\r\n", 413),
        (&[b'A'; 1 << 20], 431),
    ] {
        assert!(send(&backend, request).starts_with(&format!("HTTP/1.1 {status}")), "{status}");
        assert!(get(&backend, "/").starts_with("HTTP/1.1 200"));
    }
}

#[test]
fn a_later_page_is_empty_and_a_call_s_requests_have_a_limit() {
    let backend = backend_with(&[]);
    let pages: Vec<_> =
        (0..2 * MOST_REQUESTS).map(|page| get(&backend, &format!("/teams?page={page}"))).collect();
    assert!(pages[0].contains("\"teams\":[{") && pages[1].contains("\"teams\":[]"));
    assert!(pages[MOST_REQUESTS].starts_with("HTTP/1.1 400"));
    assert_eq!(backend.end(false).requests.len(), MOST_REQUESTS + 1);

    backend.begin(Script::default());
    assert_eq!(
        [(); 4].map(|()| get(&backend, "/jobs/1").starts_with("HTTP/1.1 200")),
        [true, true, true, false]
    );
}

#[test]
fn a_graphql_answer_has_the_fields_of_its_query() {
    let query = "query Q($id: ID = \"{\") { first: issue(id: $id) @cached { ...Parts labels { nodes { id } } } } # }\n\
                 fragment Parts on Issue { __typename createdAt ... on Bug { isOpen } }";
    let issue = json!({"__typename": "Issue", "createdAt": "2020-02-03T04:05:06Z", "isOpen": false, "labels": {"nodes": [{"id": "1"}]}});
    assert_eq!(graphql::answer(query, &json!({})), json!({"data": {"first": issue}}));
    let given = graphql::answer("{ history { state } }", &json!({"history": [], "state": "OPEN"}));
    assert_eq!(given, json!({"data": {"history": [{"state": "OPEN"}]}}));
    for broken in
        ["{", "{ a {", "{ ...A } fragment A on B { c { ...A } d { ...A } }", "{ é: ... \"\\"]
    {
        assert!(graphql::answer(broken, &json!({}))["data"].is_object(), "{broken}");
    }
}
