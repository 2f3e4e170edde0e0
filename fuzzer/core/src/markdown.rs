//! Putting any text into Markdown so that it can be no link, mention or markup.

use crate::text::{printable, printable_lines};

/// A code span.
pub fn code(text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text) + 1);
    format!("{fence} {} {fence}", printable(text))
}

/// A code block.
pub fn block(text: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}text\n{}\n{fence}", printable_lines(text.trim_end()))
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_ends_its_span_or_its_block() {
        assert_eq!(super::code("@team <b>"), "` @team <b> `");
        assert_eq!(super::code("a `` [b](c) `"), "``` a `` [b](c) ` ```");
        assert!(!super::code("a\n\n# b").contains('\n'));
        assert_eq!(super::block("a\n```\n# b\n"), "````text\na\n```\n# b\n````");
    }
}
