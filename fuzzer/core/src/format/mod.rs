//! The `format` keyword: harmless values that honour it, and the integer widths that it names.

mod syntax;

pub use self::syntax::honours;

/// The `nth` value of a format, or `None` for a format that asks nothing of a string.
/// Where the format has a free part, it is sized to bring the value to `length`.
pub fn sample(format: &str, nth: usize, length: Option<usize>) -> Option<String> {
    let (year, day) = (2024 + nth / 14, 15 + nth % 14);
    let time = format!("{:02}:{:02}:00Z", (12 + nth / 60) % 24, (30 + nth) % 60);
    let around = |before: &str, after: &str, filler: fn(usize, usize) -> String| {
        let free =
            length.map_or(6, |length| length.saturating_sub(before.len() + after.len()).max(1));
        format!("{before}{}{after}", filler(nth, free))
    };
    Some(match format {
        "date-time" => match length.and_then(|length| length.checked_sub(21)) {
            Some(digits @ 1..=9) => format!("{year}-01-{day}T12:30:00.{}Z", "0".repeat(digits)),
            _ => format!("{year}-01-{day}T12:30:00Z"),
        },
        "date" => format!("{year}-01-{day}"),
        "time" => time,
        "duration" => format!("P{}D", nth + 1),
        "uuid" | "guid" | "uuid4" => format!("00000000-0000-4000-8000-{:012x}", nth + 1),
        "ipv4" | "ip" | "ipvanyaddress" => format!("127.0.{}.{}", nth / 254 % 256, nth % 254 + 1),
        "ipv6" if nth == 0 => "::1".to_owned(),
        "ipv6" => format!("::ffff:7f00:{:x}", nth & 0xffff),
        "email" | "idn-email" => match length {
            // Validators of addresses refuse `.invalid`, so it is only for where `example.com` has no room.
            Some(..13) => around("", "@a.invalid", word),
            Some(length @ 77..) => {
                format!("{}@{}.example.com", word(nth, 63), labels(0, length - 76))
            }
            _ => around("", "@example.com", word),
        },
        "hostname" | "idn-hostname" => around("", ".invalid", labels),
        "uri" | "url" | "iri" => match length {
            Some(..25) => around("https://", ".invalid", word),
            _ => around("https://example.invalid/", "", word),
        },
        "uri-reference" | "iri-reference" | "uri-template" | "regex" => around("", "", word),
        "json-pointer" if length.is_some_and(|length| length < 2) => "/".repeat(length?),
        "json-pointer" => around("/", "", word),
        "relative-json-pointer" => around("0/", "", word),
        "byte" | "base64" | "base64url" => {
            word(nth, length.map_or(8, |length| length.div_ceil(4) * 4))
        }
        _ => return None,
    })
}

/// False only for what the validator of the official TypeScript client surely refuses too. It takes a space
/// for the `T`, a zone without its colon or its minutes, and a UUID as a URN.
pub(crate) fn passes_in_clients(format: &str, text: &str) -> bool {
    let with_any_zone = |text: &str| {
        let with_colon = text
            .len()
            .checked_sub(2)
            .and_then(|at| text.split_at_checked(at))
            .map(|(hours, minutes)| format!("{hours}:{minutes}"));
        [text.to_owned(), format!("{text}:00")]
            .into_iter()
            .chain(with_colon)
            .any(|text| honours(format, &text))
    };
    match format {
        "date-time" | "time" => with_any_zone(&text.replacen(' ', "T", 1)),
        "uuid" => honours(format, text.trim_start_matches("urn:uuid:")),
        "uri" | "url" => {
            text.split_once(':').is_some_and(|(scheme, _)| honours("uri", &format!("{scheme}:a")))
                && !text.contains(' ')
        }
        "date" | "email" | "ipv4" | "ipv6" | "duration" => {
            honours(format, text) || format == "duration" && text.starts_with('P')
        }
        // It is content with one line that is base64.
        "byte" => text.split(['\n', '\r']).any(|line| honours(format, line)),
        "hostname" => honours(format, text.strip_suffix('.').unwrap_or(text)),
        "json-pointer" | "relative-json-pointer" | "regex" => honours(format, text),
        "uri-reference" | "uri-template" => !text.contains([' ', '<', '>', '\\']),
        _ => true,
    }
}

/// Whether the format asks anything of a string.
pub fn is_known(format: &str) -> bool {
    sample(format, 0, None).is_some()
}

/// The `nth` plain word of exactly `length` letters.
pub fn word(mut nth: usize, length: usize) -> String {
    let mut letters: Vec<u8> = b"sample".iter().copied().cycle().take(length).collect();
    for letter in letters.iter_mut().rev() {
        if nth == 0 {
            break;
        }
        *letter = b'a' + ((usize::from(*letter - b'a') + nth) % 26) as u8;
        nth /= 26;
    }
    String::from_utf8(letters).unwrap_or_default()
}

/// A word, cut by dots into labels short enough for a host name.
fn labels(nth: usize, length: usize) -> String {
    let dotted =
        |(index, letter)| if index % 50 == 49 && index + 1 < length { '.' } else { letter };
    word(nth, length).chars().enumerate().map(dotted).collect()
}

/// The largest value of an integer format such as `uint32`.
pub fn largest_integer(format: &str) -> Option<i128> {
    let signed = !format.starts_with('u');
    let bits: u32 = match format.strip_prefix(if signed { "int" } else { "uint" })? {
        "" => 64,
        bits => bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?,
    };
    Some((1 << (bits - u32::from(signed))) - 1)
}
