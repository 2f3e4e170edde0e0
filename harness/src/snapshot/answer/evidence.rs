//! What one recording alone can show to vary: the present time, a measured duration, and this machine's own
//! paths and names. A field's name, a unit or a long number is no such evidence.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs};

use mcp_verdict_core::settings::RunSettings;
use regex_automata::meta::Regex;
use serde_json::Value;

use crate::driver::Answered;
use crate::meaning::{names, vocabulary};
use crate::reply::Message;
use crate::reply::wordings::{Wording, wording};

const SECONDS_PER_DAY: i64 = 86_400;
/// A date this near is taken for one that is worked out from today's, such as the end of a trial.
const NEAR_DAYS: i64 = 100;
const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// From the first day of 1970 on.
const WEEKDAYS: [&str; 7] =
    ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];
/// A shorter name of a machine could be any word.
const SHORTEST_HOST: usize = 4;
/// In a longer answer, any number can stand in some field by chance.
const LONGEST_CLOCK: usize = 1000;

macro_rules! time {
    () => {
        r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:(?: |\xE2\x80\xAF)?[AaPp][Mm])?(?:Z| ?(?:GMT|UTC)?[+-]\d\d(?::?\d\d)?| (?:GMT|UTC|[A-Z]{1,3}[SD]?T)\b)?(?: \([^()]*(?:Time|[Zz]eit|UTC|GMT)[^()]*\))?"
    };
}
macro_rules! month {
    () => {
        r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
    };
}

/// These four match at the start of a text only.
pub(super) static DATE: Wording = wording![
    concat!(
        r"^(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?:",
        r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?\.? ",
        month!(),
        r",? \d{4}|\d\d?\.? (?:January|February|March|April|May|June|July|August|September|October|November|December)\b|",
        month!(),
        r" +\d\d?(?:st|nd|rd|th)?\b(?:,? \d{4})?",
        r")(?:(?:T|,? |_| at )(?:",
        time!(),
        r"(?: \d{4})?|\d\d-\d\d-\d\d(?:[-.]\d+)?Z?))?"
    ),
    concat!("^", time!()),
    r"^20\d\d[01]\d[0-3]\d(?:[T_-]?\d{6}Z?)?|^\d{4}-W?\d\d\b",
];
pub(super) static UUID: Wording =
    wording![r"^[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}"];
pub(super) static DURATION: Wording =
    wording![r"^\d+(?:\.\d+)? ?(?:(?:[nmu]|\xC2\xB5)?s|(?:milli)?sec(?:ond)?s?)\b"];
pub(super) static NUMBER: Wording = wording![r"^\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"];
static PATH: Wording = wording![r"\B/[\w.@+~-]+(?:/[\w.@+~-]+)+|\b[A-Z]:(?:\\[\w.@+~-]+){2,}"];

/// No server that we start is older than this.
static OUR_START: LazyLock<Instant> = LazyLock::new(Instant::now);
static MACHINE_NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let host = fs::read_to_string("/proc/sys/kernel/hostname")
        .or_else(|_| env::var("HOSTNAME"))
        .or_else(|_| env::var("COMPUTERNAME"));
    let host =
        host.ok().map(|name| name.trim().to_owned()).filter(|name| name.len() >= SHORTEST_HOST);
    let system = match env::consts::OS {
        "macos" => "darwin Darwin macos",
        "windows" => "win32 Windows windows",
        _ => "linux Linux",
    };
    let processor =
        if cfg!(target_arch = "aarch64") { "aarch64 arm64" } else { "x86_64 x64 amd64" };
    host.into_iter().chain([system, processor].join(" ").split(' ').map(str::to_owned)).collect()
});

/// The values that the references of a whole script have had. `${unique#2}` is the `${unique}` of its second call.
#[derive(Default)]
pub(crate) struct Names {
    pub(super) values: HashMap<String, String>,
    /// The first name comes first.
    pub(super) of_value: HashMap<String, Vec<String>>,
}

impl Names {
    /// `reference` is what stands between the braces.
    pub(crate) fn add(&mut self, reference: &str, call: usize, value: &str) {
        let name = format!("${{{reference}#{call}}}");
        if self.values.insert(name.clone(), value.to_owned()).is_none() {
            self.of_value.entry(value.to_owned()).or_default().push(name);
        }
    }
}

/// The circumstances of one answer.
#[derive(Clone, Default)]
pub(crate) struct Context {
    pub(crate) names: Arc<Names>,
    /// The number of the call that it belongs to.
    pub(super) call: usize,
    pub(super) scratch: String,
    /// The user's own.
    pub(super) masks: Vec<Regex>,
    /// The response, for a saved answer of format 1.
    pub(super) response: Value,
    sent: String,
    took: Duration,
    /// In seconds since 1970.
    now: i64,
    /// Whether the answer has this year and month as numbers, and so may have the other parts of the time.
    has_date_fields: bool,
}

impl Context {
    pub(crate) fn new(answered: &Answered, call: usize, settings: &RunSettings) -> Self {
        LazyLock::force(&OUR_START);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let is_for_tool =
            |tool: &Option<String>| tool.as_ref().is_none_or(|tool| *tool == answered.sent.name);
        let masks = settings.masks.iter().filter(|(tool, _)| is_for_tool(tool));
        let (year, text) = (year_of(now), Message::whole(&answered.response).text);
        let has_field = |number: i64| {
            ["\":", "\": "].iter().any(|colon| text.contains(&format!("{colon}{number},")))
        };
        let is_this_month = |month| {
            (-1..32).contains(&(now / SECONDS_PER_DAY - day_number(year, month, 1)))
                && has_field(month)
        };
        Self {
            names: Arc::default(),
            call,
            scratch: answered.scope.scratch().path().to_string_lossy().into_owned(),
            masks: masks.map(|(_, mask)| mask.clone()).collect(),
            response: answered.response.clone(),
            sent: answered.sent.arguments.clone().unwrap_or_default(),
            took: answered.took,
            now,
            has_date_fields: text.len() < LONGEST_CLOCK
                && has_field(year)
                && (1..=12).any(is_this_month),
        }
    }

    #[cfg(test)]
    pub(super) fn at(now: i64, took: Duration, names: Names) -> Self {
        Self { now, took, names: Arc::new(names), call: 1, ..Self::default() }
    }

    pub(super) fn is_present(&self, date: &str) -> bool {
        let (day, time) = match date.find(':') {
            Some(colon) => date
                .split_at(date[..colon].trim_end_matches(|mark: char| mark.is_ascii_digit()).len()),
            None => (date, ""),
        };
        let minutes = numbers_in(time).take(2).fold(0, |sum, part| 60 * sum + part);
        // With no date, it may be the time in any zone.
        let period = if day.is_empty() { 15 } else { 24 * 60 };
        let is_now = !time.is_empty() && (self.now / 60 - minutes).rem_euclid(period) <= 1;
        !self.sent.contains(date) && (is_now || self.is_near(day, time))
    }

    fn is_near(&self, day: &str, time: &str) -> bool {
        let mut numbers: Vec<_> = numbers_in(day).collect();
        if let Some(packed) = day.get(..8).and_then(|digits| digits.parse::<i64>().ok()) {
            numbers = vec![packed / 10_000, packed / 100 % 100, packed % 100];
        }
        let last = time.rsplit(' ').next().and_then(|word| word.parse().ok());
        let year =
            numbers.iter().position(|number| *number > 1000).map(|place| numbers.remove(place));
        let year =
            year.or(last).or(numbers.get(2).map(|short| 2000 + short)).unwrap_or(year_of(self.now));
        numbers.splice(
            0..0,
            MONTHS.iter().position(|name| day.contains(name)).map(|month| month as i64 + 1),
        );
        let today = self.now / SECONDS_PER_DAY;
        match numbers[..] {
            [] => false,
            // A month or a week.
            [_] => year == year_of(self.now),
            [one, other, ..] => [(one, other), (other, one)].into_iter().any(|(month, day)| {
                (day_number(year, month, day) - today).abs() <= NEAR_DAYS
                    || day_number(year_of(self.now), month, day) == today
            }),
        }
    }

    /// Whether a time with this unit or label is no longer than the call took.
    pub(super) fn is_measured(&self, amount: &str, label: &str) -> bool {
        let digits = NUMBER.find(amount).unwrap_or_default();
        let words = names::words(&format!("{label} {}", &amount[digits.len()..]));
        let (unit, has_unit) = (words.last().map_or("", String::as_str), digits != amount);
        let per_second = match unit {
            "s" | "sec" | "second" | "uptime" => 1.0,
            "n" | "ns" => 1e9,
            "us" | "µ" | "µs" => 1e6,
            _ => 1e3,
        };
        let limit =
            if words.iter().any(|word| word == "uptime") { OUR_START.elapsed() } else { self.took };
        (has_unit || unit == "m" || names::is_among(unit, vocabulary::TIMINGS))
            && digits
                .parse::<f64>()
                .is_ok_and(|number| number <= limit.as_secs_f64() * per_second + 0.5)
    }

    /// As seconds since 1970, in any unit, or as a part of the date.
    pub(super) fn is_present_number(&self, number: &str, is_field: bool) -> bool {
        let whole = number.split('.').next().unwrap_or_default();
        let seconds = whole
            .get(..10)
            .filter(|_| whole.len() % 3 == 1)
            .and_then(|digits| digits.parse::<i64>().ok());
        let is_part =
            |part: i64| part == year_of(self.now) || is_field && self.has_date_fields && part < 60;
        seconds.is_some_and(|seconds| (seconds - self.now).abs() <= NEAR_DAYS * SECONDS_PER_DAY)
            || number.parse().is_ok_and(is_part)
    }

    /// In some time zone.
    pub(super) fn is_present_weekday(&self, word: &str) -> bool {
        let weekday = |hours: i64| {
            WEEKDAYS[((self.now + 3600 * hours) / SECONDS_PER_DAY).rem_euclid(7) as usize]
        };
        [-12, 0, 14].map(weekday).contains(&word)
    }
}

/// The places of this machine's paths, which are those that start in a folder that is there.
pub(super) fn machine_paths(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_there = |path: &str| Path::new(path).components().take(3).collect::<PathBuf>().exists();
    let places = text.contains(['/', '\\']).then(|| PATH.places_in(text)).into_iter().flatten();
    places.filter(move |place| is_there(&text[place.clone()]))
}

/// The places of the names of this machine, its system and its user. The last is often a common word.
pub(super) fn machine_names(text: &str) -> impl Iterator<Item = Range<usize>> {
    static USER: LazyLock<Option<String>> =
        LazyLock::new(|| env::var("USER").or_else(|_| env::var("USERNAME")).ok());
    let places = MACHINE_NAMES.iter().flat_map(|name| text.match_indices(name));
    let is_word = |place: &Range<usize>| {
        !text[..place.start].ends_with(char::is_alphanumeric)
            && !text[place.end..].starts_with(char::is_alphanumeric)
    };
    let user = (USER.as_deref() == Some(text)).then_some(0..text.len());
    places.map(|(start, name)| start..start + name.len()).filter(is_word).chain(user)
}

fn numbers_in(text: &str) -> impl Iterator<Item = i64> {
    text.split(|mark: char| !mark.is_ascii_digit())
        .filter_map(|digits| digits.parse::<i32>().ok())
        .map(i64::from)
}

/// Days since 1970.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    // From March on, so that a leap day ends the year.
    let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}

fn year_of(seconds: i64) -> i64 {
    let today = seconds / SECONDS_PER_DAY;
    let later = 1970 + today / 365;
    later - i64::from(day_number(later, 1, 1) > today)
}
