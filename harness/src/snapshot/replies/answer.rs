//! A reply as lines, with `<*>` for what changes from run to run, and how two of those compare.
//!
//! The order of the lines does not count: a listing that is sorted by a random id would make a snapshot flaky.

use mcp_verdict_core::text::digest;

/// Stands for any text.
pub(crate) const ANY: &str = "<*>";
const MOST_LINES: usize = 24;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Answer {
    pub(crate) lines: Vec<String>,
    pub(crate) rest: Rest,
}

/// What a reply has beyond the lines that are kept.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Rest {
    #[default]
    Nothing,
    /// This many lines. The digest is of the whole reply.
    Digest(usize, u32),
    /// It varies, so anything will do.
    Unknown,
}

/// The lines that only the saved answer has, and those that only the new one has.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Difference {
    pub(crate) saved: Answer,
    pub(crate) new: Answer,
}

impl Answer {
    pub(crate) const UNKNOWN: Self = Self { lines: Vec::new(), rest: Rest::Unknown };

    /// What two recordings of one call agree on.
    pub(crate) fn merged(&self, other: &Self) -> Self {
        let (mut spare, mut places) = (other.lines.clone(), Vec::new());
        for (place, line) in self.lines.iter().enumerate() {
            if !take(&mut spare, |other| other == line) {
                places.push(place);
            }
        }
        let mut merged = self.clone();
        if places.len() == spare.len() && self.rest == other.rest {
            places.iter().zip(&spare).for_each(|(place, other)| {
                merged.lines[*place] = common(&self.lines[*place], other)
            });
            if !places.is_empty() && merged.lines.len() > MOST_LINES {
                merged.rest = Rest::Unknown;
            }
        } else {
            places.iter().rev().for_each(|place| drop(merged.lines.remove(*place)));
            merged.rest = Rest::Unknown;
        }
        merged
    }

    /// As the file has it.
    pub(crate) fn cut(mut self) -> Self {
        if self.lines.len() > MOST_LINES && self.rest == Rest::Nothing {
            self.rest = self.digest();
        }
        self.lines.truncate(MOST_LINES);
        self
    }

    fn digest(&self) -> Rest {
        let mut lines = self.lines.clone();
        lines.sort_unstable();
        Rest::Digest(
            lines.len().saturating_sub(MOST_LINES),
            digest(lines.join("\n").as_bytes()) as u32,
        )
    }

    /// Whether another saved answer says nothing that this one does not allow, in any order.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let mut spare = self.lines.clone();
        let mut unmatched = other.lines.clone();
        unmatched.retain(|line| !take(&mut spare, |own| own == line));
        self.rest == other.rest
            && unmatched.iter().all(|line| take(&mut spare, |own| fits(own, line)))
            && spare.is_empty()
    }

    /// How a new, whole answer differs from this saved one. `None` if it does not.
    pub(crate) fn difference(&self, new: &Self) -> Option<Difference> {
        let (mut missing, mut extra) = (self.lines.clone(), new.lines.clone());
        missing.retain(|line| !take(&mut extra, |other| other == line));
        // The vaguest come last, or they would take the lines that the others need.
        missing.sort_by_key(|line| std::cmp::Reverse(line.replace(ANY, "").len()));
        missing.retain(|line| !take(&mut extra, |other| fits(line, other)));
        missing.retain(|line| !take(&mut extra, |other| fits(other, line)));
        missing.sort_by_key(|line| self.lines.iter().position(|own| own == line));

        let is_steady = new.rest == Rest::Nothing;
        let has_other_rest = match self.rest {
            Rest::Nothing => !extra.is_empty(),
            Rest::Digest(..) => is_steady && self.rest != new.digest(),
            Rest::Unknown => false,
        };
        let mut difference = Difference::default();
        if let (Rest::Digest(..), true) = (self.rest, has_other_rest) {
            (difference.saved.rest, difference.new.rest) = (self.rest, new.digest());
        }
        let is_different = has_other_rest || is_steady && !missing.is_empty();
        if self.rest != Rest::Nothing {
            extra.truncate(missing.len());
        }
        (difference.saved.lines, difference.new.lines) = (missing, extra);
        is_different.then_some(difference)
    }
}

/// Takes the first line that is wanted out of a list, and gives whether there was one.
fn take(lines: &mut Vec<String>, is_wanted: impl Fn(&String) -> bool) -> bool {
    lines.iter().position(is_wanted).map(|place| lines.remove(place)).is_some()
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once(ANY) else { return pattern == line };
    let (middle, end) = rest.rsplit_once(ANY).unwrap_or(("", rest));
    let inside = line.strip_prefix(start).and_then(|line| line.strip_suffix(end));
    inside
        .and_then(|inside| {
            middle.split(ANY).try_fold(inside, |left, part| Some(left.split_once(part)?.1))
        })
        .is_some()
}

/// Runs of letters and digits, and each other character by itself.
pub(crate) fn tokens(line: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next() {
        let length = match rest.find(|letter: char| !letter.is_alphanumeric()) {
            Some(0) if rest.starts_with(ANY) => ANY.len(),
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(rest.len()),
        };
        tokens.push(&rest[..length]);
        rest = &rest[length..];
    }
    tokens
}

/// The pattern that two lines fit.
fn common(one: &str, other: &str) -> String {
    let (one, other) = (tokens(one), tokens(other));
    let is_same = |(one, other): &(&&str, &&str)| one == other;
    if one.len() == other.len() {
        return join_masks(
            &one.iter()
                .zip(&other)
                .map(|pair| if is_same(&pair) { *pair.0 } else { ANY })
                .collect::<String>(),
        );
    }
    let start = one.iter().zip(&other).take_while(is_same).count();
    let end =
        one[start..].iter().rev().zip(other[start..].iter().rev()).take_while(is_same).count();
    join_masks(&[&one[..start], &[ANY], &one[one.len() - end..]].concat().concat())
}

/// Makes one mask of `<*>, <*>`, since the marks between the parts of a date depend on the locale.
pub(crate) fn join_masks(line: &str) -> String {
    let mut parts: Vec<_> = line.split(ANY).collect();
    let last = parts.len() - 1;
    let mut places = 0..;
    parts.retain(|part| {
        [Some(0), Some(last)].contains(&places.next())
            || part.contains(|letter| !" ,.:/+-_()T".contains(letter))
    });
    parts.join(ANY)
}

#[cfg(test)]
mod tests {
    use super::{Answer, Rest};

    fn answer(text: &str) -> Answer {
        Answer { lines: text.split(';').map(str::to_owned).collect(), rest: Rest::Nothing }
    }

    #[test]
    fn only_what_two_recordings_agree_on_is_compared() {
        let saved = answer("id: k7;made 3 of 4;ok").merged(&answer("id: p2;made 3 of 9;ok"));
        assert_eq!(saved, answer("id: <*>;made 3 of <*>;ok"));
        for (new, is_same) in [
            ("ok;id: a-b;made 3 of 12", true),
            ("id: x;made 2 of 4;ok", false),
            ("id: x;made 3 of 4", false),
            ("id: x;made 3 of 4;ok;ok", false),
        ] {
            assert_eq!(saved.difference(&answer(new)).is_none(), is_same, "{new}");
        }
        let growing = answer("head;a").merged(&answer("head;b;c"));
        assert_eq!(
            ["head;d;e;f", "tail"].map(|new| growing.difference(&answer(new)).is_none()),
            [true, false]
        );
    }

    #[test]
    fn a_change_far_down_in_a_long_reply_shows_in_its_digest() {
        let long = |last: &str| answer(&format!("{}{last}", "row;".repeat(100)));
        let saved = long("end").cut();
        assert!(saved.lines.len() < 30 && saved.difference(&long("end")).is_none());
        assert!(saved.difference(&long("other")).is_some());
        assert!(long("a").merged(&long("b")).cut().difference(&long("c")).is_none());
    }
}
