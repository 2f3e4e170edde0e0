//! What a new `verdict.toml` has beside its server, and what it may never have.

use mcp_verdict::__cli::may_hold_secret;

/// It is no default, since some servers list other tools for a client that offers these.
pub(super) const CAPABILITIES: &str = "\
# What the server may ask of the client.
capabilities = [\"elicitation\", \"sampling\"]
";

/// Refuses the words of a command if one may hold a secret, since they are to be committed.
pub(super) fn check_for_secrets(words: &[String]) -> Result<(), String> {
    let mut flag = "";
    for (nth, word) in words.iter().enumerate() {
        let is_flag = word.starts_with('-') && !word.contains('=');
        let (name, value) =
            word.split_once('=').filter(|(name, _)| name.starts_with('-')).unwrap_or((flag, word));
        if !is_flag && may_hold_secret(name, value) {
            let place = if name.is_empty() {
                format!("word {} of the command", nth + 1)
            } else {
                format!("the value of `{name}`")
            };
            return Err(format!(
                "nothing was written: {place} may hold a secret, and the command is to be committed. Have the server \
                 read it from a variable, and set that in the environment"
            ));
        }
        flag = if is_flag { word } else { "" };
    }
    Ok(())
}
