use std::path::Path;
use std::process::Command;

use mcp_verdict_fuzzer::Settings;

use super::{Project, ToolSource};
use crate::seal::FATAL_FILE;
use crate::server::Server;
use crate::session::CallError;
use crate::verdict::Status;

/// It has one tool, which tries to write to `$0` and then reports a success.
const SERVER: &str = r#"while read -r line; do
    id=${line#*'"id":'}
    case $line in
        *'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"0"}}';;
        *tools/list*) result='{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}';;
        *tools/call*) (: > "$0"); result='{"content":[]}';;
        *'"id":'*) result='{}';;
        *) continue;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$result}"
done"#;

#[test]
fn a_run_whose_seal_breaks_says_so_and_starts_no_other_server() {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SERVER]).arg(std::env::temp_dir().join(FATAL_FILE));
    let project =
        Project::new(Server::stdio(command), Path::new("tools.json"), Settings::default());
    let runner = project.load(ToolSource::Server).ok().unwrap();
    let results: Vec<_> = (0..runner.tests().len()).map(|index| runner.run(index)).collect();
    assert_eq!(results[0].finding().unwrap().missing_reply().unwrap().error, CallError::SealBroken);
    assert_eq!(results[0].status, Status::Failed);
    assert!(results.iter().all(|result| result.status != Status::Passed));
}
