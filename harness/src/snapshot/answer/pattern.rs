//! One text of a saved answer, such as `made <date> by ${unique#1}`: making it from recordings, and matching it.

use std::ops::Range;

use mcp_verdict_core::text::digest;

use super::Context;
use super::evidence::{DATE, DURATION, NUMBER, UUID, machine_names, machine_paths};
use crate::reply::wordings::Wording;
use crate::secrets;
use crate::unique::{has_unique_word, unique_word_places};

pub(crate) const ANY_TEXT: &str = "<text>";
const ID: &str = "<id>";
pub(super) const NUMERAL: &str = "<number>";
/// A unique word from another script or run.
pub(crate) const OTHER: &str = "<other>";
/// The masks for which only a difference between recordings is evidence.
pub(super) const LOOSE: [&str; 4] = [ANY_TEXT, ID, NUMERAL, OTHER];
/// The last two are a `<` and a `$` that start no mask and no name.
const OTHER_MASKS: [&str; 9] =
    ["<date>", "<uuid>", "<duration>", "<time>", "<path>", "<name>", "<*>", "<<>", "<$>"];
const DIGEST: &str = "<digest ";
/// What a program prints in the place of an id that it lacks.
const NO_IDS: [&str; 6] = ["undefined", "null", "None", "NaN", "nil", "Infinity"];
/// A text is cut after this many words and marks, and not after a length, which an id would change.
const MOST_TOKENS: usize = 100;
const LONGEST_TOKEN: usize = 200;
/// A digest is of all a text (1), of the text less its times, paths and long ids (2), or less all with a digit (3).
pub(super) const LEVELS: [u8; 3] = [1, 2, 3];

/// A raw text, its place in the answer, and its circumstances.
#[derive(Clone, Copy)]
pub(super) struct Text<'t> {
    pub(super) raw: &'t str,
    pub(super) path: &'t str,
    pub(super) context: &'t Context,
}

struct Token<'t> {
    text: &'t str,
    /// The mask for its shape, if recordings should differ here.
    shape: Option<&'static str>,
    /// What stands for it whatever the other recordings have.
    mask: Option<&'t str>,
    /// The lowest level of digest that does not depend on it. At 0 its mask is the same in every run.
    level: u8,
}

impl<'t> Text<'t> {
    /// The places that are known to vary, with their masks and levels.
    fn known_places(self) -> Vec<(Range<usize>, &'t str, u8)> {
        let (Self { raw, context, .. }, mut found) = (self, Vec::new());
        let places_of =
            |part: &'t str| raw.match_indices(part).map(|(at, part)| at..at + part.len());
        found.extend(self.users_places().into_iter().map(|place| (place, ANY_TEXT, 0)));
        // Another machine has another secret there, or none that we know of.
        found.extend(places_of(secrets::MASK).map(|place| (place, ANY_TEXT, 4)));
        found.extend(
            places_of(&context.scratch)
                .filter(|place| !place.is_empty())
                .map(|place| (place, "${scratch}", 0)),
        );
        found.extend(machine_paths(raw).map(|place| (place, "<path>", 2)));
        found.extend(machine_names(raw).map(|place| (place, "<name>", 4)));
        found.extend(unique_word_places(raw).map(|place| {
            match context.names.of_value.get(&raw[place.clone()]) {
                Some(names) => (place, &*names[0], 0),
                None => (place, OTHER, 2),
            }
        }));
        found.sort_by_key(|(place, ..)| place.start);
        found
    }

    /// A `mask` of the settings sees a value after its path, as in `tasks[].title: milk`.
    fn users_places(self) -> Vec<Range<usize>> {
        if self.context.masks.is_empty() {
            return Vec::new();
        }
        let steps = self.path.split('[').map(|step| {
            step.split_once(']').map_or(step.to_owned(), |(_, rest)| format!("[]{rest}"))
        });
        let lead =
            if self.path.is_empty() { String::new() } else { steps.collect::<String>() + ": " };
        let line = format!("{lead}{}", self.raw);
        let places = self.context.masks.iter().flat_map(|mask| mask.find_iter(&line));
        let places = places.map(|found| {
            found.start().saturating_sub(lead.len())..found.end().saturating_sub(lead.len())
        });
        places.filter(|place| !place.is_empty() && self.raw.get(place.clone()).is_some()).collect()
    }

    fn tokens(self) -> Vec<Token<'t>> {
        let (mut tokens, mut at) = (Vec::new(), 0);
        let end = (self.raw.len()..self.raw.len(), "", 0);
        for (place, mask, level) in self.known_places().into_iter().chain([end]) {
            while at < place.start {
                tokens.push(self.token(at..place.start));
                at += tokens.last().map_or(0, |token| token.text.len());
            }
            if at == place.start && !place.is_empty() {
                at = place.end;
                tokens.push(Token {
                    text: &self.raw[place],
                    shape: Some(ID),
                    mask: Some(mask),
                    level,
                });
            }
        }
        tokens
    }

    /// The first token of a stretch of the text.
    fn token(self, stretch: Range<usize>) -> Token<'t> {
        let (before, text, context) =
            (&self.raw[..stretch.start], &self.raw[stretch], self.context);
        let word = &text
            [..text.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(text.len())];
        if word.is_empty() {
            let mask = (text.starts_with(['<', '$']) && piece(text).1)
                .then(|| if text.starts_with('<') { "<<>" } else { "<$>" });
            return Token {
                text: &text[..text.chars().next().map_or(0, char::len_utf8)],
                shape: None,
                mask,
                level: if mask.is_some() { 0 } else { 4 },
            };
        }
        let has_digit = word.contains(|letter: char| letter.is_ascii_digit());
        let whole = |shape: &Wording| {
            let found = (has_digit || word.starts_with(char::is_uppercase) || word.len() == 8)
                .then(|| shape.find(text))??;
            (!text[found.len()..].starts_with(|letter: char| letter.is_ascii_alphanumeric()))
                .then_some(found)
        };
        let label = || {
            let start = before.char_indices().rev().nth(24).map_or(0, |(at, _)| at);
            if before.is_empty() { self.path } else { &before[start..] }
        };
        let (text, shape, mask, level) = if let Some(uuid) = whole(&UUID) {
            (uuid, "<uuid>", None, 2)
        } else if let Some(date) = whole(&DATE) {
            (date, "<date>", context.is_present(date).then_some("<date>"), 2)
        } else if let Some(time) = whole(&DURATION) {
            (time, "<duration>", context.is_measured(time, label()).then_some("<duration>"), 2)
        } else if let Some(number) = whole(&NUMBER) {
            let varies = context.is_present_number(number, number == self.raw)
                || context.is_measured(number, label());
            (number, NUMERAL, varies.then_some("<time>"), if number.len() < 6 { 3 } else { 2 })
        } else {
            let level = if !has_digit {
                4
            } else if word.len() < 6 {
                3
            } else {
                2
            };
            (word, ID, context.is_present_weekday(word).then_some("<name>"), level)
        };
        Token { text, shape: Some(shape), mask, level }
    }

    /// The text as a digest of this level sees it, and the lowest level that would last.
    pub(super) fn coarse(self, level: u8) -> (String, u8) {
        let tokens = self.tokens();
        let spelled = tokens.iter().map(|token| match token.mask {
            Some(mask) if token.level == 0 => mask,
            _ if token.level <= level => "#",
            _ => token.text,
        });
        let lasting =
            tokens.iter().filter(|token| token.mask.is_some()).map(|token| token.level).max();
        (spelled.collect(), lasting.unwrap_or(0))
    }

    /// Whether it has a unique word of its own script, and whether it has one from elsewhere.
    pub(super) fn unique_words(self) -> (bool, bool) {
        let masks: Vec<_> =
            has_unique_word(self.raw).then(|| self.tokens()).into_iter().flatten().collect();
        let is_own =
            |token: &Token<'_>| token.mask.is_some_and(|mask| mask.starts_with("${unique"));
        (masks.iter().any(is_own), masks.iter().any(|token| token.mask == Some(OTHER)))
    }

    pub(super) fn fits(self, pattern: &'t str) -> bool {
        // A `mask` counts from the moment that it is written.
        let masked = || {
            let saved = Self { raw: pattern, ..self };
            let [saved, new] =
                [saved, self].map(|text| (text.raw, text.users_places().into_iter().next()));
            let (Some(old), Some(_)) = (saved.1, new.1) else { return false };
            self.fits_pieces(&[&pattern[..old.start], ANY_TEXT, &pattern[old.end..]].concat())
        };
        self.fits_pieces(pattern) || masked()
    }

    fn fits_pieces(self, mut pattern: &str) -> bool {
        let mut ends = vec![0];
        while let (Some(first), false) = (ends.first().copied(), pattern.is_empty()) {
            let next = piece(pattern).0;
            pattern = &pattern[next.len()..];
            ends = match next {
                ANY_TEXT | "<*>" if pattern.is_empty() => return true,
                ANY_TEXT | "<*>" => {
                    (first..=self.raw.len()).filter(|end| self.raw.is_char_boundary(*end)).collect()
                }
                _ => ends
                    .iter()
                    .flat_map(|at| self.from(*at).lengths(next).into_iter().map(move |n| at + n))
                    .collect(),
            };
            ends.sort_unstable();
            ends.dedup();
        }
        ends.last() == Some(&self.raw.len())
    }

    fn from(self, at: usize) -> Self {
        Self { raw: &self.raw[at..], ..self }
    }

    /// The lengths of the starts of the text that a piece of a pattern stands for.
    fn lengths(self, piece: &str) -> Vec<usize> {
        let Self { raw, context, .. } = self;
        let exactly =
            |text: &str| raw.starts_with(text).then_some(text.len()).into_iter().collect();
        let of_shape = |shape: &Wording, from| {
            shape.find(&raw[from..]).map(|found| from + found.len()).into_iter().collect()
        };
        let run = |is_in: fn(char) -> bool| {
            let letters = raw
                .char_indices()
                .take(5 * LONGEST_TOKEN)
                .take_while(move |(_, letter)| is_in(*letter));
            letters.map(|(at, letter)| at + letter.len_utf8())
        };
        match piece {
            "<date>" => of_shape(&DATE, 0),
            "<uuid>" => of_shape(&UUID, 0),
            "<duration>" => of_shape(&DURATION, 0),
            NUMERAL | "<time>" => of_shape(&NUMBER, usize::from(raw.starts_with('-'))),
            ID | OTHER | "<name>" if NO_IDS.iter().any(|word| raw.starts_with(word)) => Vec::new(),
            ID | OTHER | "<name>" => run(is_in_id).collect(),
            "<path>" if raw.starts_with('/') || raw.get(1..2) == Some(":") => {
                run(|letter| letter != '"').collect()
            }
            "<<>" | "<$>" => exactly(&piece[1..2]),
            "${scratch}" => exactly(&context.scratch),
            _ if piece.starts_with("${") && piece.ends_with('}') => {
                let own = format!("{}#{}}}", &piece[..piece.len() - 1], context.call);
                context
                    .names
                    .values
                    .get(piece)
                    .or(context.names.values.get(&own))
                    .map_or_else(Vec::new, |value| exactly(value))
            }
            _ => match piece.strip_prefix(DIGEST).and_then(|rest| rest.strip_suffix('>')) {
                Some(saved) => has_digest(saved, |level| digest(self.coarse(level).0.as_bytes()))
                    .then_some(raw.len())
                    .into_iter()
                    .collect(),
                None => exactly(piece),
            },
        }
    }
}

fn is_in_id(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-+/=.~".contains(letter)
}

/// The first piece of a pattern, and whether it is a mask or a name.
fn piece(pattern: &str) -> (&str, bool) {
    let through =
        |end: char| pattern.char_indices().take(LONGEST_TOKEN).find(|(_, letter)| *letter == end);
    let special = match LOOSE.iter().chain(&OTHER_MASKS).find(|mask| pattern.starts_with(**mask)) {
        Some(mask) => Some(mask.len()),
        None if pattern.starts_with("${") => through('}').map(|(at, _)| at + 1),
        None => pattern.starts_with(DIGEST).then(|| through('>')).flatten().map(|(at, _)| at + 1),
    };
    let plain = || {
        pattern
            .match_indices(['<', '$'])
            .map(|(at, _)| at)
            .find(|at| *at > 0)
            .unwrap_or(pattern.len())
    };
    (&pattern[..special.unwrap_or_else(plain)], special.is_some())
}

/// The digest at the lowest level on which all recordings agree. `digests` gives theirs, with the level that lasts.
pub(super) fn agreed_digest(digests: impl Fn(u8) -> Vec<(u64, u8)>) -> Option<String> {
    LEVELS.into_iter().find_map(|level| {
        let all = digests(level);
        let agree = all.iter().all(|(digest, lasting)| *digest == all[0].0 && *lasting <= level);
        agree.then(|| format!("{level}:{:08x}", all[0].0 as u32))
    })
}

pub(super) fn has_digest(saved: &str, digest: impl Fn(u8) -> u64) -> bool {
    let level = saved.split(':').next().and_then(|level| level.parse().ok());
    level.is_some_and(|level| saved == format!("{level}:{:08x}", digest(level) as u32))
}

/// The pattern that all the recordings of one text fit.
pub(super) fn common(texts: &[Text<'_>]) -> String {
    let all: Vec<_> = texts.iter().map(|text| text.tokens()).collect();
    let fewest = all.iter().map(Vec::len).min().unwrap_or(0);
    let is_aligned = all.iter().all(|tokens| tokens.len() == fewest);
    let at = |place: &dyn Fn(usize) -> usize| {
        let tokens: Vec<_> = all.iter().map(|tokens| &tokens[place(tokens.len())]).collect();
        tokens
            .iter()
            .all(|token| token.mask.is_some() || token.text.len() <= LONGEST_TOKEN)
            .then(|| column(&tokens, texts))
    };
    let front = (0..fewest.min(MOST_TOKENS))
        .map_while(|nth| at(&|_| nth)?.or(is_aligned.then_some(ANY_TEXT)));
    let mut parts: Vec<_> = front.collect();
    if is_aligned && parts.len() == fewest {
        parts.dedup_by(|one, other| *one == ANY_TEXT && one == other);
        return parts.concat();
    }
    let starts =
        all.iter().map(|tokens| tokens[..parts.len()].iter().map(|token| token.text.len()).sum());
    let tails: Vec<_> = texts.iter().zip(starts).map(|(text, start)| text.from(start)).collect();
    if is_aligned || parts.len() == MOST_TOKENS {
        let of_tail = |tail: &Text<'_>, level| {
            let (text, lasting) = tail.coarse(level);
            (digest(text.as_bytes()), lasting)
        };
        let digest = agreed_digest(|level| tails.iter().map(|tail| of_tail(tail, level)).collect());
        let digest = digest.filter(|_| !parts.contains(&ANY_TEXT));
        return parts.concat()
            + &digest.map_or(ANY_TEXT.to_owned(), |digest| format!("{DIGEST}{digest}>"));
    }
    let back =
        (1..=(fewest - parts.len()).min(MOST_TOKENS)).map_while(|nth| at(&|length| length - nth)?);
    let mut back: Vec<_> = back.collect();
    back.reverse();
    let is_id = |tokens: &Vec<Token<'_>>| {
        let middle = &tokens[parts.len()..tokens.len() - back.len()];
        !middle.is_empty() && middle.iter().all(|token| token.text.chars().all(is_in_id))
    };
    [parts.concat(), if all.iter().all(is_id) { ID } else { ANY_TEXT }.to_owned(), back.concat()]
        .concat()
}

/// What stands for the tokens that the recordings have at one place. `None` if they have nothing in common.
fn column<'t>(tokens: &[&Token<'t>], texts: &[Text<'t>]) -> Option<&'t str> {
    let first = tokens[0];
    if tokens
        .iter()
        .all(|token| token.text == first.text || token.mask.is_some() && token.mask == first.mask)
    {
        return tokens.iter().find_map(|token| token.mask).or(Some(first.text));
    }
    let has_name = |name: &&String| {
        tokens.iter().zip(texts).all(|(token, text)| {
            text.context.names.values.get(*name).is_some_and(|value| value == token.text)
        })
    };
    let name = texts[0].context.names.of_value.get(first.text).into_iter().flatten().find(has_name);
    let is_alike = tokens.iter().all(|token| token.shape == first.shape);
    let is_id =
        tokens.iter().all(|token| token.shape.is_some() && token.text.chars().all(is_in_id));
    name.map(String::as_str)
        .or(first.shape.filter(|shape| is_alike && *shape != ID))
        .or(is_id.then_some(ID))
}
