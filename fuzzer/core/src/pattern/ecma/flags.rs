//! What changes how the rest of a pattern is read: `(?i)`, `(?s:`, `\Q` and their like.

use super::Parser;

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub(super) dot_all: bool,
    pub(super) ignores_case: bool,
    pub(super) multiline: bool,
    is_verbose: bool,
}

impl Parser<'_> {
    /// Takes flags such as `is-m`, if they stand between `open` and `close`.
    pub(super) fn set_flags(&mut self, open: &str, close: char) -> bool {
        // `u`, `U` and `R` change nothing about whether a generated string matches.
        let are_known =
            |flags: &str| !flags.is_empty() && flags.chars().all(|flag| "imsuxRU-".contains(flag));
        let Some(flags) = self.between(open, close, |flags| are_known(flags).then_some(flags))
        else {
            return false;
        };
        let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
        let Flags { dot_all, ignores_case, multiline, is_verbose } = &mut self.flags;
        for (letter, flag) in
            [('s', dot_all), ('i', ignores_case), ('m', multiline), ('x', is_verbose)]
        {
            *flag = (*flag || on.contains(letter)) && !off.contains(letter);
        }
        self.foreign = Some("(?flags)");
        true
    }

    /// Passes over what matches nothing by itself. False at the end of the pattern.
    pub(super) fn skip_to_syntax(&mut self) -> bool {
        loop {
            let before = self.rest.len();
            if self.is_quoting {
                self.is_quoting = !self.eat(r"\E");
            } else if self.eat(r"\Q") {
                (self.is_quoting, self.foreign) = (true, Some(r"\Q…\E"));
            } else if !self.set_flags("(?", ')') && self.flags.is_verbose {
                self.rest = self.rest.trim_start();
                if self.rest.starts_with('#') {
                    self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
                }
            }
            if self.rest.len() == before {
                return before > 0;
            }
        }
    }
}
